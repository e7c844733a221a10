"""The rows of a CSV, TSV or xlsx file as text, each with its line number."""

import csv
import datetime
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from pyweka_moea import limits
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, suggestion, warn

Row = tuple[int, list[str]]
SEPARATORS = "\t;|,"  # in order of preference: where both fit every row, commas are decimal marks
SAMPLE_LINES = 200


def _separator(sample: list[str]) -> str:
    """The separator that gives the most rows of one width."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(sample, delimiter=separator, skipinitialspace=True))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(SEPARATORS, key=evenness)
    filled = sum(bool(line.strip()) for line in sample)
    return best if evenness(best) or evenness(" ") < filled else " "


def delimited_rows(stream: TextIO, source: str) -> tuple[str, Iterator[Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines = iter(lambda: stream.readline(limits.MAX_LINE_CHARACTERS), "")
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    if sum(line.count("\0") + line.count("\x01") + line.count("\x02") for line in sample) > 3 + len(sample) / 20:
        raise InputError(f"{source}: this is not text; the formats are ARFF, CSV, TSV and xlsx")
    declared = re.fullmatch(r'"?sep=(.)"?\s*', sample[0], re.IGNORECASE) if sample else None
    if declared:
        sample[0] = "\n"
    separator = declared[1] if declared else _separator(sample)

    def rows() -> Iterator[Row]:
        reader, line = csv.reader(itertools.chain(sample, lines), delimiter=separator, skipinitialspace=True), 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{source}, line {line}: {error}") from None

    return separator, rows()


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else label_text(value)


def _data_sheet(workbook: Any, source: str, name: str | None) -> Any:
    if name is not None:
        if name not in workbook.sheetnames:
            raise InputError(f"{source}: there is no sheet {name!r}; {suggestion(name, workbook.sheetnames)}")
        return workbook[name]

    def table_rows(sheet: Any) -> int:
        rows = itertools.islice(sheet.iter_rows(values_only=True), 1000)
        return sum(len(row) - row.count(None) > 1 for row in rows) * (sheet.sheet_state == "visible")

    sizes = {sheet: table_rows(sheet) for sheet in workbook.worksheets}
    chosen = max(sizes, key=sizes.__getitem__)
    if sum(size > 2 for size in sizes.values()) > 1:
        warn(f"{source}: several sheets hold tables, and {chosen.title!r} was read; name another with --sheet")
    return chosen


def workbook_rows(path: Path, source: str, name: str | None) -> Iterator[Row]:
    import openpyxl

    try:
        with open(path, "rb") as stream, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong extent, which would cut rows off
            for line, row in enumerate(_data_sheet(workbook, source, name).iter_rows(values_only=True), 1):
                yield line, [_cell_text(value) for value in row]
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, TypeError, IndexError) as error:
        raise InputError(f"{source}: not an xlsx workbook, or a damaged one ({error})") from None
