"""The rows of a workbook as text, each with its number.

openpyxl reads xlsx, because it tells which cells are percentages or formulas. calamine reads the other kinds.
"""

import datetime
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.matching import name_key
from pyweka_moea.data.spellings import FRACTION, STORED
from pyweka_moea.data.units import CLOCK, value_text
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, library_errors, option, suggestion, warn
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.sheets.delimited import Row
from pyweka_moea.formats.sheets.layout import MOST_TITLE_ROWS

SURVEYED_ROWS = 1000
_TIME = Attribute("", "numeric", unit=CLOCK)
_ISO_DURATION = re.compile(r"-?P(?:(?P<days>\d+)D)?T(?P<hours>\d+)H(?P<minutes>\d+)M(?P<seconds>\d+(?:\.\d+)?)S")
_PERCENT_FORMAT = re.compile(r"""(?:"[^"]*"|\\.|_.|[^"\\_%])*%""")  # a sign in quotes is only shown, and does not scale


def cell_text(value: Any, number_format: str | None = None) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        seconds = value.total_seconds()
        return value_text(_TIME, seconds) if seconds >= 0 else str(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and number_format and _PERCENT_FORMAT.match(number_format):
        return FRACTION + label_text(value)
    if isinstance(value, float) and value % 1:
        return STORED + label_text(value)
    return "" if value is None else label_text(value)


def _data_sheet(sheets: Mapping[str, Iterable[Sequence[Any]]], hidden: set[str], source: str, reading: Reading) -> str:
    """The sheet that has the columns which the user or the model names, or else the largest table."""
    if reading.sheet is not None:
        if reading.sheet not in sheets:
            raise InputError(f"{source}: there is no sheet {reading.sheet!r}; {suggestion(reading.sheet, sheets)}")
        return reading.sheet
    wanted = {name_key(name) for name in [reading.class_name, *(a.name for a in reading.known)] if name}
    named, sizes = {}, {}
    for title in [title for title in sheets if title not in hidden] or list(sheets):
        rows = [[v for v in row if v not in (None, "")] for row in itertools.islice(sheets[title], SURVEYED_ROWS)]
        sizes[title] = [len(row) for row in rows if len(row) > 1]
        # A codebook names the columns too, but one to a row.
        headers = [[name_key(str(value)) for value in row] for row in rows[:MOST_TITLE_ROWS]]
        as_wide = [row for row in headers if len(row) >= max(sizes[title], default=0) - 1][:1]
        named[title] = max((len(wanted.intersection(row)) for row in as_wide), default=0)
    chosen = max(sizes, key=lambda title: (named[title], sum(sizes[title])))
    if sum(len(sizes[title]) > 2 and named[title] == named[chosen] for title in sizes) > 1:
        warn(f"{source}: several sheets hold tables, and {chosen!r} was read; name another with {option('sheet')}")
    return chosen


def _opened(stream: BinaryIO, values: bool) -> Any:
    import openpyxl

    workbook = openpyxl.load_workbook(stream, read_only=True, data_only=values)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong extent, which would cut rows off
    return workbook


def _xlsx_rows(stream: BinaryIO, source: str, reading: Reading) -> Iterator[Row]:
    workbook = _opened(stream, values=True)
    sheets = {sheet.title: sheet.iter_rows(values_only=True) for sheet in workbook.worksheets}
    hidden = {sheet.title for sheet in workbook.worksheets if sheet.sheet_state != "visible"}
    sheet = workbook[_data_sheet(sheets, hidden, source, reading)]
    blanks: set[str] = set()
    for line, row in enumerate(sheet.iter_rows(), 1):
        # Cells that the file lists with no value: they have a style, or a formula that was never worked out.
        blanks.update(c.coordinate for c in row if c.value is None and c.data_type == "n" and hasattr(c, "coordinate"))
        yield line, [cell_text(cell.value, cell.number_format) for cell in row]
    if blanks:
        written = itertools.chain.from_iterable(_opened(stream, values=False)[sheet.title].iter_rows())
        if unsolved := [cell.coordinate for cell in written if cell.data_type == "f" and cell.coordinate in blanks]:
            warn(
                f"{source}: formulas with no stored value, such as cell {unsolved[0]}'s, are read as missing: "
                f"{len(unsolved)}; open the workbook in a spreadsheet and save it to work them out"
            )


def xlsx_rows(path: Path, source: str, reading: Reading) -> Iterator[Row]:
    warnings.filterwarnings("ignore", module="openpyxl")  # it speaks of styles and extensions, which we do not read
    with library_errors(source, "an xlsx workbook"), open(path, "rb") as stream:
        yield from _xlsx_rows(stream, source, reading)


def _with_duration(value: Any) -> Any:
    """calamine leaves OpenDocument's time as it is stored, PT30H00M00S, unless it is a time of day."""
    match = _ISO_DURATION.fullmatch(value) if isinstance(value, str) else None
    if not match:
        return value
    span = datetime.timedelta(**{unit: float(count) for unit, count in match.groupdict("0").items()})
    return -span if value.startswith("-") else span


def other_workbook_rows(path: Path, source: str, reading: Reading) -> Iterator[Row]:
    """xls, xlsb and OpenDocument."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with library_errors(source, "a workbook"), open(path, "rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
        hidden = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    for line, row in enumerate(sheets[_data_sheet(sheets, hidden, source, reading)], 1):
        yield line, [cell_text(_with_duration(value)) for value in row]
