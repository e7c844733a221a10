"""A user's table as it was typed, to be given back with more columns."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, unused_name
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import warn
from pyweka_moea.formats.arff.typed import TypedRows
from pyweka_moea.formats.arff.writer import arff_lines
from pyweka_moea.formats.loading import Opened
from pyweka_moea.formats.sheets import cells
from pyweka_moea.formats.sheets.layout import text_columns
from pyweka_moea.formats.sheets.writer import TEXT, cell_texts, csv_lines, is_live
from pyweka_moea.formats.text_files import is_utf8, open_binary, open_text

_ARFF_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|Infinity)", re.ASCII)


class Column(NamedTuple):
    """`attribute.values` are the labels that were declared, if any; `numbers` are for numeric columns and dates."""

    attribute: Attribute
    heading: str
    texts: Array
    numbers: Array | None

    @classmethod
    def of(cls, attribute: Attribute, values: Array, texts: Array | None = None) -> Self:
        texts = cell_texts(attribute, values) if texts is None else texts
        return cls(attribute, cells.literal(attribute.name), texts, None if attribute.is_coded else values)


@dataclass(frozen=True)
class Original:
    name: str
    source: str
    columns: tuple[Column, ...]
    weights: Array
    loss: str | None = None  # what writing over the file would lose
    separator: str | None = None
    has_byte_order_mark: bool = False

    def with_column(self, attribute: Attribute, values: Array) -> Self:
        name = unused_name(attribute.name, [column.attribute.name for column in self.columns])
        return replace(self, columns=(*self.columns, Column.of(replace(attribute, name=name), values)))

    def csv_lines(self, separator: str) -> Iterator[str]:
        for column in self.columns:
            if live := next(filter(is_live, [column.heading, *column.texts.tolist()]), None):
                warn(f"{self.source}: formula-like cells, such as {cells.clean(live)!r}, get an apostrophe")
                break
        return csv_lines([column.heading for column in self.columns], [c.texts for c in self.columns], separator)

    def arff_lines(self) -> Iterator[str]:
        pairs, spelt, changed = [], {}, []
        for index, (attribute, _, texts, numbers) in enumerate(self.columns):
            if numbers is None or (attribute.kind == "numeric" and attribute.unit):
                pairs.append(_as_labels(attribute, texts))
                continue
            pairs.append((attribute, numbers))
            if attribute.kind == "numeric":
                spelt[index] = _arff_numbers(texts, numbers)
                changed += texts[(texts != spelt[index]) & (texts != "")][:1].tolist()
        if changed:
            warn(f"{self.source}: ARFF cannot hold numbers such as {cells.clean(changed[0])!r} as typed; a .csv can")
        attributes, values = zip(*pairs, strict=True)
        return arff_lines(Dataset(self.name, attributes, values, self.weights), spelt)


def _as_labels(attribute: Attribute, texts: Array) -> tuple[Attribute, Array]:
    typed, labels, code_of = texts.tolist(), dict(attribute.codes), {}
    for text in sorted(set(typed)):
        code_of[text] = MISSING if text.strip() in cells.BLANKS else labels.setdefault(cells.clean(text), len(labels))
    kind = attribute.kind if attribute.is_coded else "string"
    return Attribute(attribute.name, kind, tuple(labels)), np.array([code_of[text] for text in typed], np.int32)


def _arff_numbers(texts: Array, numbers: Array) -> Array:
    """Each number as typed, where Weka reads that as the same number."""
    return np.array(
        [
            text
            if _ARFF_NUMBER.fullmatch(text) and (number != number or float(text) == number)
            else ("?" if number != number else number_text(number))
            for text, number in zip(texts.tolist(), numbers.tolist(), strict=True)
        ],
        dtype=TEXT,
    )


def _arff_columns(table: Opened) -> tuple[list[Column], int | None]:
    data = table.whole
    with open_text(table.path, table.encoding or "utf-8") as stream:
        rows = TypedRows(stream, data.source)
        tokens, _ = text_columns(iter(rows), len(data.attributes), data.source)
    columns = []
    for attribute, values, typed in zip(data.attributes, data.columns, tokens.T, strict=True):
        is_number = attribute.kind == "numeric"
        texts = np.where(np.isnan(values), "", np.strings.strip(typed, "'\"")) if is_number else None
        columns.append(Column.of(attribute, values, texts))
    return columns, rows.first_lost_line


def original_of(table: Opened) -> Original:
    data, sheet = table.whole, table.sheet
    if sheet is None:
        columns, lost_line = _arff_columns(table)
    else:
        columns, lost_line = [], min(sheet.left_out, default=None)
        for attribute, values, heading, texts in zip(
            data.attributes, data.columns, sheet.headings, sheet.columns, strict=True
        ):
            columns.append(Column.of(replace(attribute, values=()), values, texts)._replace(heading=heading))
    loss = f"line {lost_line} as it stands" if lost_line else None
    if table.encoding is None or not is_utf8(table.encoding):
        loss = f"its encoding, {table.encoding}" if table.encoding else "the workbook"
    with open_binary(table.path) as stream:
        has_mark = stream.read(3) == codecs.BOM_UTF8
    return Original(data.name, data.source, tuple(columns), data.weights, loss, table.separator, has_mark)


def _stacked_column(parts: Sequence[Column | None], lengths: Sequence[int]) -> Column:
    given = [part for part in parts if part is not None]
    sized = list(zip(parts, lengths, strict=True))
    texts = np.concatenate([np.full(n, "", dtype=TEXT) if part is None else part.texts for part, n in sized])
    first, kinds = given[0], {(part.attribute.kind, part.attribute.unit) for part in given}
    if len(kinds) == 1 and first.numbers is not None:
        numbers = [np.full(n, np.nan) if part is None or part.numbers is None else part.numbers for part, n in sized]
        return first._replace(texts=texts, numbers=np.concatenate(numbers))
    declared = tuple(dict.fromkeys(label for part in given for label in part.attribute.values))
    kind = first.attribute.kind if len(kinds) == 1 else "nominal"
    return Column(Attribute(first.attribute.name, kind, declared), first.heading, texts, None)


def stacked(tables: Sequence[Original]) -> Original:
    """The rows of all, by column name, and a column that says which table each came from."""
    if len(tables) == 1:
        return tables[0]
    by_name = [{column.attribute.name: column for column in table.columns} for table in tables]
    lengths = [len(table.weights) for table in tables]
    names = dict.fromkeys(name for columns in by_name for name in columns)
    columns = tuple(_stacked_column([columns.get(name) for columns in by_name], lengths) for name in names)
    origin = Attribute("table", "nominal", tuple(dict.fromkeys(table.source for table in tables)))
    whole = Original(tables[0].name, "the tables", columns, np.concatenate([table.weights for table in tables]))
    return whole.with_column(origin, np.repeat([origin.codes[table.source] for table in tables], lengths))
