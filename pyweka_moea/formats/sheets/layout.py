"""Finds the table in a sheet: its header below any titles, and its rows among blank lines, notes and totals."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, distinct_names
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats.sheets import cells
from pyweka_moea.formats.sheets.delimited import Row

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 30
CELLS_AT_ONCE = 200_000
_TOTALS = {"total", "totals", "grand total", "sum", "total:"}


@dataclass
class Sheet:
    names: list[str]
    headings: list[str]  # the names as they were typed
    columns: list[Array]
    lines: Array
    left_out: list[int]  # the lines that hold something, and are no part of the table


def _is_number(text: str) -> bool:
    return cells.number(text, ".") is not None or cells.number(text, ",") is not None


def _filled(row: list[str]) -> set[int]:
    return {index for index, text in enumerate(row) if text}


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is like those below it: numbers over numbers, and labels that come again."""
    if row[:3] == ["0", "1", "2"][: len(row)] and all(text == str(index) for index, text in enumerate(row)):
        return False
    alike = []
    for index in _filled(row):
        column = [other[index] for other in below if index < len(other) and other[index] and other != row]
        if column and _is_number(row[index]):
            alike.append(any(map(_is_number, column)))
        elif sum(map(_is_number, column)) > len(column) / 2:
            alike.append(cells.is_missing_number(row[index]))
        elif len(set(column)) <= len(column) / 2:
            alike.append(row[index] in column)
    return bool(alike) and all(alike)


def _find_header(rows: list[list[str]]) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    counts = Counter(index for row in rows for index in _filled(row))
    used = {index for index, count in counts.items() if count > 1 or len(rows) < 3}
    for position, row in enumerate(rows[:MOST_TITLE_ROWS]):
        is_comment = row[0].startswith("#") and len(_filled(row)) < len(used)
        # pandas leaves the name of its index column blank.
        named = used - {min(used)} if len(used) > 2 else used
        if named <= _filled(row) and not is_comment:
            if not _is_data(row, rows[position + 1 :]):
                return position, True
            break
    wide = (position for position, row in enumerate(rows) if len(_filled(row)) > len(used) / 2)
    first = next(wide, 0)
    return first, not _is_data(rows[first], rows[first + 1 :])


def _is_units_row(row: list[str], below: list[list[str]]) -> bool:
    numeric = [i for i in range(len(row)) if all(i < len(other) and _is_number(other[i]) for other in below[:5])]
    if len(below) < 3 or not numeric or any(character.isdigit() for i in numeric for character in row[i][:1]):
        return False
    repeated = any(row[i] == other[i] for other in below for i in _filled(row) if i < len(other))
    return not repeated and any(not cells.is_missing_number(row[i]) and not _is_number(row[i]) for i in numeric)


def _has_row_names(header: list[str], below: list[list[str]]) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading."""
    if len(below) < 3 or not all(len(row) == len(header) + 1 and row[-1] for row in below):
        return False
    firsts = [row[0] for row in below]
    is_counted = firsts == [str(number + 1) for number in range(len(below))]
    return is_counted or (len(set(firsts)) == len(firsts) and not any(map(_is_number, firsts)))


class _Finder:
    """`ragged` rows may stop at their last filled cell, as a workbook's do. A given header ends all guessing."""

    def __init__(self, source: str, ragged: bool, header_line: int | None) -> None:
        self.source, self.ragged, self.header_line = source, ragged, header_line
        self.left_out: list[int] = []

    def note(self, line: int, text: str) -> None:
        warn(f"{self.source}, line {line}: {text}; --header names the header's line, and keeps every row below it")

    def opening(self, sample: list[Row]) -> tuple[list[str] | None, int]:
        """The header as typed, if there is one, and where in the sample the data starts."""
        if self.header_line is not None:
            if self.header_line and sample[0][0] != self.header_line:
                raise InputError(f"{self.source}, line {self.header_line}: there is no header on this line")
            return (sample[0][1], 1) if self.header_line else (None, 0)
        texts = [[cells.clean(text) for text in row] for _, row in sample]
        start, has_header = _find_header(texts)
        self.left_out += [line for line, _ in sample[:start]]
        line, header = sample[start]
        if not has_header:
            self.note(line, "the first row looks like data, so the columns are named x0, x1 and so on")
            return None, start
        above, below = texts[:start], texts[start + 1 :]
        has_numbers = any(_is_number(text) for row in below[:5] for text in row)
        if any(len(_filled(row)) > 1 and (not has_numbers or any(map(_is_number, row))) for row in above):
            self.note(line, "this looks like the header, so the rows above it were left out")
        if not self.ragged and _has_row_names(header, below):
            warn(f"{self.source}, line {line}: each row has a value more than the header, which is read as 'index'")
            header = ["", *header]
        if below and _is_units_row(below[0], below[1:]):
            self.note(sample[start + 1][0], "the row looks like units, and was left out")
            self.left_out.append(sample[start + 1][0])
            return header, start + 2
        return header, start + 1

    def body(self, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
        width, held, guessing = len(header), None, self.header_line is None
        least = max(_filled(header), default=width - 1) + 1
        for line, row in rows:
            if (len(row) < width and row[0].startswith(("#", "```"))) or (guessing and row == header):
                self.left_out.append(line)
                continue
            if held:
                yield held
            if (len(row) < least and not self.ragged) or any(text.strip() for text in row[width:]):
                raise InputError(
                    f"{self.source}, line {line}: the row has {len(row)} values, and the header has {least}"
                )
            held = line, row if len(row) == width else (row + [""] * width)[:width]
        if held and guessing and next(text for text in held[1] if text.strip()).strip().lower() in _TOTALS:
            self.note(held[0], "the last row looks like totals, and was left out")
            self.left_out.append(held[0])
        elif held:
            yield held

    def from_header(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows that hold something, from the header's line if that is given."""
        for line, row in rows:
            if "".join(row).strip():
                if line < (self.header_line or 0):
                    self.left_out.append(line)
                else:
                    yield line, row


def text_columns(rows: Iterator[Row], width: int, source: str) -> tuple[Array, list[int]]:
    """Rows of one width as an array of text, and their lines."""
    blocks: list[Array] = [np.empty((0, width), np.dtypes.StringDType())]
    lines: list[int] = []
    while block := list(itertools.islice(rows, max(1, CELLS_AT_ONCE // width))):
        lines += [line for line, _ in block]
        limits.check_table(source, len(lines), width)
        blocks.append(np.array([row for _, row in block], dtype=np.dtypes.StringDType()))
    return np.concatenate(blocks), lines


def find_table(rows: Iterator[Row], source: str, ragged: bool, header_line: int | None) -> Sheet:
    finder = _Finder(source, ragged, header_line)
    rows = finder.from_header(rows)
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{source}: the file is empty" + (f" from line {header_line} on" if header_line else ""))
    limits.check_table(source, 0, max(len(row) for _, row in sample))
    typed, start = finder.opening(sample)
    first_rows = [row for _, row in sample[start:]]
    width = len(first_rows[0] if typed is None else typed)
    if ragged:
        width = max([width, *map(len, first_rows)])
    header = [f"x{index}" for index in range(width)] if typed is None else (typed + [""] * width)[:width]
    table, lines = text_columns(finder.body(itertools.chain(sample[start:], rows), header), width, source)
    names = [cells.clean(heading) for heading in header]
    kept = [index for index, name in enumerate(names) if name or np.any(np.strings.strip(table[:, index]) != "")]
    if not kept:
        raise InputError(f"{source}: the file is empty")
    names = [names[index] or ("index" if index == 0 else f"column {index + 1}") for index in kept]
    headings, columns = [header[index] for index in kept], [table[:, index] for index in kept]
    return Sheet(distinct_names(names, source), headings, columns, np.array(lines), finder.left_out)
