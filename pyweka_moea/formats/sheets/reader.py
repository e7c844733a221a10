"""CSV, TSV and xlsx files, which declare no types, to Datasets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import name_key
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.formats.sheets.columns import TextColumn, Typed
from pyweka_moea.formats.sheets.layout import find_table
from pyweka_moea.formats.sheets.rows import Row, delimited_rows, workbook_rows

MOST_NUMERIC_LABELS = 20


def as_labels(attribute: Attribute, column: Array) -> Typed:
    """A numeric column as a nominal one."""
    numbers, codes = np.unique(column, return_inverse=True)
    labels = tuple(number_text(number) for number in numbers if number == number)
    return Attribute(attribute.name, "nominal", labels), np.where(np.isnan(column), MISSING, codes).astype(np.int32)


def _looks_like_labels(column: Array, named: bool) -> bool:
    """A few whole numbers, such as 0 and 1. A column that the user named as the class gets more credit."""
    values = np.unique(column[np.isfinite(column)])
    most = 5 * MOST_NUMERIC_LABELS if named else min(MOST_NUMERIC_LABELS, max(2, len(column) // 3))
    return 0 < len(values) <= most and not np.any(values % 1) and (len(values) < len(column) or len(values) <= 2)


@dataclass(frozen=True)
class SheetReader:
    path: Path
    source: str
    known: Sequence[Attribute]
    class_name: str | None
    decimal: str | None

    def read_delimited(self, stream: TextIO) -> Dataset:
        separator, rows = delimited_rows(stream, self.source)
        return self._dataset(rows, "." if separator == "," else None, ragged=False)

    def read_workbook(self, sheet: str | None) -> Dataset:
        return self._dataset(workbook_rows(self.path, self.source, sheet), ".", ragged=True)

    def _dataset(self, rows: Iterator[Row], likely_mark: str | None, ragged: bool) -> Dataset:
        sheet = find_table(rows, self.source, ragged)
        if not sheet.names:
            raise InputError(f"{self.source}: the file is empty")
        exact, loose = {a.name: a for a in self.known}, {name_key(a.name): a for a in self.known}
        columns = [
            TextColumn(name, raw, sheet.lines, self.source, exact.get(name) or loose.get(name_key(name)))
            for name, raw in zip(sheet.names, sheet.columns, strict=True)
        ]
        evident = {column.evident_mark() for column in columns} - {None}
        mark = self.decimal or (evident.pop() if len(evident) == 1 and not ragged else likely_mark)
        typed = [column.typed(mark) for column in columns]
        target = sheet.names.index(self.class_name) if self.class_name in sheet.names else len(typed) - 1
        attribute, column = typed[target]
        is_open = columns[target].known is None and attribute.kind == "numeric"
        if is_open and _looks_like_labels(column, named=self.class_name is not None):
            typed[target] = as_labels(attribute, column)
        attributes, values = zip(*typed, strict=True)
        name = Path(self.path.name.removesuffix(".gz")).stem
        return Dataset(name, attributes, values, np.ones(len(sheet.lines)), source=self.source)
