"""Writes CSV, TSV and xlsx in which text stays text."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from pyweka_moea.data.spellings import FORMULA, LITERAL, clean, is_code
from pyweka_moea.data.units import has_zone
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arrow import Cells
from pyweka_moea.formats.originals import MILLISECOND, Column, Stack, label_of

WORKBOOK_ROWS, WORKBOOK_COLUMNS, WORKBOOK_CHARACTERS = 1_048_575, 16_384, 32_767
_WORKBOOK_DATES = (-2_203_891_200_000, 253_402_300_800_000)  # from March 1900 to the year 9999
_HARMLESS = bytes(range(ord("0"), ord("9") + 1)) + b"._/abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def is_live(cell: str) -> bool:
    """Whether a spreadsheet would run the cell."""
    return bool(FORMULA.match(cell.removeprefix(LITERAL))) and not cell.removeprefix(LITERAL).startswith("'")


def _needs_care(texts: Cells, separator: str) -> Any:
    """Which cells may need quotes or an apostrophe, or None if a glance at the bytes shows that none does."""
    if not bytes(arrow.content(texts)).translate(None, _HARMLESS.replace(separator.encode(), b"")):
        return None
    return arrow.matches(
        texts, rf"""^[\s\pZ\x0b\x1c-\x1f\x85{LITERAL}'=@+＝＠＋－]|^-[\d.]*[^\d.]|["\r\n\x{{{ord(separator):x}}}]"""
    )


def first_formula(column: Column) -> str | None:
    texts = column.texts()
    mask = _needs_care(texts, '"')
    suspects = [] if mask is None else arrow.where(texts, mask).unique().to_pylist()
    return next(filter(is_live, [column.heading, *suspects]), None)


def write_csv(stack: Stack, stream: BinaryIO, separator: str) -> None:
    """Neither Python's writer nor Arrow's can be told to quote one cell, as the label NA must be."""
    needs_quotes = re.compile(rf"""^[\s']|["\r\n{re.escape(separator)}]""").search

    def fields(texts: Cells, is_given: bool) -> Cells:
        def field(cell: str) -> str:
            is_literal, text = cell.startswith(LITERAL), cell.removeprefix(LITERAL)
            if is_given and is_live(cell):
                message = f"{stack.source}: formula-like cells, such as {clean(cell)!r}, get an apostrophe"
                warn(message, like="formulas", routine=True)
            # A spreadsheet runs a cell that starts like a formula, and shows one behind an apostrophe as text.
            if is_live(cell) or (is_literal and FORMULA.match(text)):
                text = "'" + text
            return '"' + text.replace('"', '""') + '"' if is_literal or needs_quotes(text) else text

        mask = _needs_care(texts, separator)
        return texts if mask is None else arrow.replaced(texts, mask, arrow.mapped(arrow.where(texts, mask), field))

    for number, (columns, _) in enumerate(stack.blocks()):
        if number == 0:
            headings = fields(arrow.from_texts([column.heading for column in columns]), stack.n_given > 0)
            stream.write((separator.join(headings.to_pylist()) + "\r\n").encode())
        block = [fields(column.texts(), index < stack.n_given) for index, column in enumerate(columns)]
        if len(block) == 1:  # an empty line would be no row
            block = [arrow.mapped(block[0], lambda cell: cell or '""')]
        stream.write(arrow.lines(block, separator, "\r\n"))


def _workbook_values(column: Column, source: str) -> list[Any]:
    """Numbers and dates as such, where a workbook can hold them, and all else as text."""
    attribute = column.attribute
    is_time = attribute.kind == "numeric" and attribute.unit
    if column.numbers is None or is_time or has_zone(attribute) or column.tick < MILLISECOND:
        return list(map(label_of, column.texts().to_pylist()))
    if attribute.kind == "date":
        first, last = _WORKBOOK_DATES
        pairs = zip(column.numbers.tolist(), column.texts().to_pylist(), strict=True)
        return [
            datetime(1970, 1, 1) + timedelta(milliseconds=n) if first <= n < last else label_of(t) for n, t in pairs
        ]
    texts = column.number_texts("", source).to_pylist()
    return [(text or None) if not text or is_code(text) or "Inf" in text else float(text) for text in texts]


def write_workbook(stack: Stack, path: Path, output: str) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Table")
    headings = [clean(column.heading) for column in next(stack.blocks())[0]]
    if stack.n_rows > WORKBOOK_ROWS or len(headings) > WORKBOOK_COLUMNS:
        limit = f"{WORKBOOK_ROWS:,} rows and {WORKBOOK_COLUMNS:,} columns"
        raise InputError(f"{output}: a workbook holds at most {limit}; write a .csv or .parquet")

    def cell_of(text: str, data_type: str) -> Any:
        written = Cell(sheet, row=1, column=1, value=text)
        written.data_type = data_type
        return written

    def cell(value: Any) -> Any:
        if isinstance(value, float) and float(f"{value:.16g}") != value:  # openpyxl would drop the 17th digit
            return cell_of(repr(value), "n")
        if not isinstance(value, str):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: repr(found[0])[1:-1], value)[:WORKBOOK_CHARACTERS]
        if text != value:
            warn(f"{output}: a workbook cannot hold texts such as {value[:40]!r} as typed; a .csv can", like="texts")
        return cell_of(text, "s")  # or =1+1 would be a formula

    sheet.append(list(map(cell, headings)))
    for columns, _ in stack.blocks():
        for row in zip(*(_workbook_values(column, stack.source) for column in columns), strict=True):
            sheet.append(list(map(cell, row)))
    workbook.save(path)
