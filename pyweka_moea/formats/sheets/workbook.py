"""The rows of an xlsx file as text, each with its number."""

import datetime
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import CLOCK, value_text
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, InputWarning, suggestion, warn
from pyweka_moea.formats.sheets.delimited import Row

_TIME = Attribute("", "numeric", unit=CLOCK)


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        seconds = value.total_seconds()
        return value_text(_TIME, seconds) if seconds >= 0 else str(value)
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else label_text(value)


def _opened(stream: BinaryIO, values: bool) -> Any:
    import openpyxl

    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=values)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong extent, which would cut rows off
    return workbook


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


def _rows(stream: BinaryIO, source: str, name: str | None) -> Iterator[Row]:
    sheet = _data_sheet(_opened(stream, values=True), source, name)
    blanks: set[str] = set()
    for line, row in enumerate(sheet.iter_rows(), 1):
        # Cells that the file lists with no value: they have a style, or a formula that was never worked out.
        blanks.update(c.coordinate for c in row if c.value is None and c.data_type == "n" and hasattr(c, "coordinate"))
        yield line, [_cell_text(cell.value) for cell in row]
    if blanks:
        written = itertools.chain.from_iterable(_opened(stream, values=False)[sheet.title].iter_rows())
        if unsolved := [cell.coordinate for cell in written if cell.data_type == "f" and cell.coordinate in blanks]:
            warn(
                f"{source}: formulas with no stored value, such as cell {unsolved[0]}'s, are read as missing: "
                f"{len(unsolved)}; open the workbook in a spreadsheet and save it to work them out"
            )


def workbook_rows(path: Path, source: str, name: str | None) -> Iterator[Row]:
    try:
        with open(path, "rb") as stream, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            yield from _rows(stream, source, name)
    except (InputError, InputWarning, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile, XML or its own checks raise
        raise InputError(f"{source}: not an xlsx workbook, or a damaged one ({error})") from None
