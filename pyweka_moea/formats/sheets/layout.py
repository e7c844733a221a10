"""Finds the table in a sheet: its header below any titles, and its rows among blank lines, notes and totals."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats.sheets import cells
from pyweka_moea.formats.sheets.rows import Row

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 30
ROWS_AT_ONCE = 20_000
_TOTALS = {"total", "totals", "grand total", "sum", "total:"}


@dataclass
class Sheet:
    names: list[str]
    columns: list[Array]
    lines: Array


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


def _body(rows: Iterator[Row], header: list[str], source: str, ragged: bool) -> Iterator[Row]:
    width, held = len(header), None
    least = max(_filled(header), default=width - 1) + 1
    for line, row in rows:
        is_note = len(row) < width and row[0].startswith(("#", "```"))
        if is_note or row == header:
            continue
        if held:
            yield held
        if (len(row) < least and not ragged) or any(text.strip() for text in row[width:]):
            cause = "a quote is left open" if "\n" in row[-1] else f"the header has {least}"
            raise InputError(f"{source}, line {line}: the row has {len(row)} values, and {cause}")
        held = line, row if len(row) == width else (row + [""] * width)[:width]
    if held and next(text for text in held[1] if text.strip()).strip().lower() in _TOTALS:
        warn(f"{source}, line {held[0]}: the last row looks like totals, and was left out")
    elif held:
        yield held


def _names(header: list[str], source: str, line: int) -> list[str]:
    names = [name or ("index" if index == 0 else f"column {index + 1}") for index, name in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{source}, line {line}: two columns are named {name!r}")
    return names


def find_table(rows: Iterator[Row], source: str, ragged: bool) -> Sheet:
    """`ragged` rows may stop at their last filled cell, as a workbook's do."""
    rows = (row for row in rows if "".join(row[1]).strip())
    sample = list(itertools.islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{source}: the file is empty")
    texts = [[cells.clean(text) for text in row] for _, row in sample]
    start, has_header = _find_header(texts)
    line, width = sample[start][0], max(len(row) for row in (texts[start:] if ragged else [texts[start]]))
    header = (texts[start] + [""] * width)[:width]
    if not has_header:
        warn(f"{source}, line {line}: the first row looks like data, so the columns are named x0, x1 and so on")
        header = [f"x{index}" for index in range(width)]
    start += has_header
    if start < len(texts) and _is_units_row(texts[start], texts[start + 1 :]):
        warn(f"{source}, line {sample[start][0]}: the row looks like units, and was left out")
        start += 1

    body, blocks, lines = _body(itertools.chain(sample[start:], rows), header, source, ragged), [], []
    while block := list(itertools.islice(body, max(1, ROWS_AT_ONCE * 10 // width))):
        lines += [line for line, _ in block]
        limits.check_table(source, len(lines), width)
        blocks.append(np.array([row for _, row in block], dtype=np.dtypes.StringDType()))
    table = np.concatenate(blocks) if blocks else np.empty((0, width), np.dtypes.StringDType())
    kept = [index for index, name in enumerate(header) if name or np.any(np.strings.strip(table[:, index]) != "")]
    names = _names(header, source, line)
    return Sheet([names[index] for index in kept], [table[:, index] for index in kept], np.array(lines))
