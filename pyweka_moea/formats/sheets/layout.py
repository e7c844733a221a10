"""Finds the table in a sheet: its header below any titles, and its rows among blank lines, notes and totals."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import cast

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data import spellings
from pyweka_moea.data.dates import moment_of
from pyweka_moea.errors import InputError, option, warn
from pyweka_moea.formats import arrow
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.sheets.delimited import CLOSING_LINES, Row, RowBlock

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 30
MOST_SUBHEADINGS = 3
CELLS_AT_ONCE = 200_000
_TOTALS = re.compile(r"(?:(?:grand |sub-?)?totals?|sum):?", re.IGNORECASE)
_CLOSING = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|sources?|notes?)\b|\(\d+ rows?\b", re.IGNORECASE)
_IMPORT_ID = '{"ImportId"'  # how Qualtrics starts each cell of its third header row


def _is_number(text: str) -> bool:
    return spellings.number(text, ".") is not None or spellings.number(text, ",") is not None


def _is_amount(text: str) -> bool:
    return spellings.is_number(text) or (any(map(str.isdigit, text)) and moment_of(text, "dmy") is not None)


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
            alike.append(spellings.is_missing_number(row[index]))
        elif len(set(column)) <= len(column) / 2:
            alike.append(row[index] in column)
    return bool(alike) and all(alike)


def _is_remark(row: list[str], below: list[list[str]]) -> bool:
    """Whether a line such as "# Age, sex" is no header, since the next row without a # has only words of its own."""
    if not row[0].startswith("# "):
        return False
    names, *rest = [other for other in below if other[0].split()[:1] != ["#"]] or [[""]]
    is_unique = not any(text == other for cells in rest for text, other in zip(names, cells, strict=False))
    return all(names) and is_unique and not any(map(_is_amount, names))


def _find_header(rows: list[list[str]]) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    counts = Counter(index for row in rows for index in _filled(row))
    used = {index for index, count in counts.items() if count > 1 or len(rows) < 3}
    for position, row in enumerate(rows[:MOST_TITLE_ROWS]):
        is_comment = row[0].startswith("#") and (len(_filled(row)) < len(used) or _is_remark(row, rows[position + 1 :]))
        # pandas leaves the name of its index column blank.
        named = used - {min(used)} if len(used) > 2 else used
        if named <= _filled(row) and not is_comment:
            if not _is_data(row, rows[position + 1 :]):
                return position, True
            break
    wide = (position for position, row in enumerate(rows) if len(_filled(row)) > len(used) / 2)
    first = next(wide, 0)
    return first, not _is_data(rows[first], rows[first + 1 :])


def _is_subheading(row: list[str], below: list[list[str]], known: set[int]) -> bool:
    """Whether a row holds units or questions: words over the numbers and dates, and no label that comes again.

    `known` are the columns in which a model had numbers, since a table of one or two rows could not show them.
    """
    if below and "-" in row and set(row) <= {"", "-"}:
        return True
    over_numbers = []
    for index, text in enumerate(row):
        if spellings.is_missing_number(text):
            continue
        column = [other[index] for other in below if index < len(other)]
        column = [cell for cell in column if not spellings.is_missing_number(cell)]
        # The next row or two may be more of the header, and repeat this one.
        if text in (column if len(column) < 5 else column[MOST_SUBHEADINGS:]):
            return False
        first = column[:20]
        if len(first) >= (1 if index in known else 3) and sum(map(_is_amount, first)) >= 0.75 * len(first):
            over_numbers.append(text)
    return bool(over_numbers) and not any(_is_amount(text) or _is_number(text.split()[0]) for text in over_numbers)


def _has_row_names(header: list[str], below: list[list[str]]) -> bool:
    """R's write.table starts each row with its name, and gives that column no heading."""
    if len(below) < 3 or not all(len(row) == len(header) + 1 and row[-1] for row in below):
        return False
    firsts = [row[0] for row in below]
    is_counted = firsts == [str(number + 1) for number in range(len(below))]
    return is_counted or (len(set(firsts)) == len(firsts) and not any(map(_is_number, firsts)))


def _first_text(row: list[str]) -> str:
    return next((text.strip() for text in row if text.strip()), "")


class Layout:
    """`ragged` rows may stop at their last filled cell, as a workbook's do. A given header ends all guessing."""

    def __init__(self, rows: Iterator[Row | RowBlock], source: str, ragged: bool, reading: Reading) -> None:
        self.source = source
        self.ragged = ragged
        self.reading = reading
        self.lost_line: int | None = None  # the first that holds something, and is no part of the table
        rows = self._from_header(rows)
        sample: list[Row] = []
        for item in rows:
            if isinstance(item, RowBlock):
                rows = itertools.chain([item], rows)
                break
            sample.append(item)
            if len(sample) == SAMPLE_ROWS:
                break
        if not sample:
            where = f" from line {reading.header} on" if reading.header else ""
            raise InputError(f"{source}: the file is empty{where}")
        limits.check_table(source, 0, max(len(row) for _, row in sample))
        typed, start = self.opening(sample)
        first_rows = [row for _, row in sample[start:]]
        width = len(first_rows[0] if typed is None else typed)
        if ragged:
            width = max([width, *map(len, first_rows)])
        self.header = [f"x{index}" for index in range(width)] if typed is None else (typed + [""] * width)[:width]
        self._body = self._without_closing(itertools.chain(sample[start:], rows))

    def leave_out(self, line: int) -> None:
        self.lost_line = min(line, self.lost_line or line)

    def _from_header(self, items: Iterator[Row | RowBlock]) -> Iterator[Row | RowBlock]:
        """The rows that hold something, from the header's line if that is given."""
        n_rows = 0
        for item in items:
            if isinstance(item, RowBlock) and n_rows >= SAMPLE_ROWS / 2 and not self._has_odd_rows(item):
                yield item
                continue
            for line, row in item.rows() if isinstance(item, RowBlock) else [item]:
                if not "".join(row).strip():
                    continue
                if line < (self.reading.header or 0) or (row == ["#"] and not n_rows and not self.ragged):
                    self.leave_out(line)
                else:
                    n_rows += 1
                    yield line, row

    @staticmethod
    def _has_odd_rows(block: RowBlock) -> bool:
        """Whether a row is empty, or the last may be one of totals."""
        is_empty = np.ones(len(block.lines), bool)
        for cells in block.columns:
            is_empty[is_empty] = ~arrow.matches(arrow.where(cells, is_empty), r"[^\s\pZ]")
            if not is_empty.any():
                return bool(_CLOSING.match(_first_text([cells[-1].as_py() for cells in block.columns])))
        return True

    def note(self, line: int, text: str) -> None:
        remedy = f"{option('header')} names the header's line, and keeps every row below it"
        warn(f"{self.source}, line {line}: {text}; {remedy}")

    def opening(self, sample: list[Row]) -> tuple[list[str] | None, int]:
        """The header as typed, if there is one, and where in the sample the data starts."""
        if self.reading.header is not None:
            if self.reading.header and sample[0][0] != self.reading.header:
                cause = f"there is no header on this line; try {option('header', sample[0][0])}"
                raise InputError(f"{self.source}, line {self.reading.header}: {cause}")
            return (sample[0][1], 1) if self.reading.header else (None, 0)
        texts = [[spellings.clean(text) for text in row] for _, row in sample]
        start, has_header = self._by_known_names(texts, *_find_header(texts))
        if start:
            self.leave_out(sample[0][0])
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
        count = self._count_subheadings(texts[start], below)
        if count:
            first, last = sample[start + 1][0], sample[start + count][0]
            self.leave_out(first)
            several = f"the rows from here to line {last} look like more of the header, and were left out"
            self.note(first, several if count > 1 else "the row looks like units, and was left out")
        return header, start + 1 + count

    def _by_known_names(self, rows: list[list[str]], start: int, has_header: bool) -> tuple[int, bool]:
        """A model knows its columns' names, so it finds the header that had to be pointed out in training."""
        names = {attribute.name for attribute in self.reading.known}
        counts = [len(names.intersection(row)) for row in rows]
        guessed = rows[start] if has_header else []
        if max(counts) > sum(self.reading.attribute_named(text) is not None for text in guessed):
            return counts.index(max(counts)), True
        was_headless = names == {f"x{index}" for index in range(len(rows[0]))}
        return (0, False) if was_headless and not any(counts) else (start, has_header)

    def _count_subheadings(self, names: list[str], below: list[list[str]]) -> int:
        for position, row in enumerate(below[:MOST_SUBHEADINGS]):
            if row[0].startswith(_IMPORT_ID):
                return position + 1
        attributes = map(self.reading.attribute_named, names)
        known = {index for index, attribute in enumerate(attributes) if attribute and not attribute.is_coded}
        count = 0
        while count < min(MOST_SUBHEADINGS, len(below)) and _is_subheading(below[count], below[count + 1 :], known):
            count += 1
        return count

    def _is_closing(self, row: list[str], above: list[str], follows_one: bool) -> bool:
        """`above` is the last ordinary row. A label such as "Total knee replacement" in a full row closes nothing."""
        first = _first_text(row)
        if not (follows_one or _CLOSING.match(first)):
            return False
        position = [text.strip() for text in row].index(first)
        is_misplaced = position < len(above) and _is_amount(spellings.clean(above[position]))
        is_lone = len(_filled(row)) == 1 and len(self.header) > 2
        is_uneven = len(row) != len(self.header) and not self.ragged
        is_worded = not _is_amount(spellings.clean(first))
        return bool(_TOTALS.fullmatch(first)) or (is_worded and (is_misplaced or is_lone or is_uneven))

    def _without_closing(self, items: Iterator[Row | RowBlock]) -> Iterator[Row | RowBlock]:
        """Rows that look like totals or a footnote are held back, and left out if no ordinary row follows them."""
        held: list[Row] = []
        above: list[str] = []
        for item in items:
            if isinstance(item, RowBlock):
                above = [cells[-1].as_py() for cells in item.columns]
            elif (
                self.reading.header is None
                and len(held) < CLOSING_LINES
                and self._is_closing(item[1], above, bool(held))
            ):
                held.append(item)
                continue
            else:
                above = item[1]
            yield from held
            held.clear()
            yield item
        if held:
            several = "the closing rows look like totals or notes, and were left out"
            self.note(held[0][0], several if len(held) > 1 else "the last row looks like totals, and was left out")
            self.leave_out(held[0][0])

    def _is_table(self, block: RowBlock) -> bool:
        """Whether the block has the header's width, and does not repeat it."""
        if len(block.columns) != len(self.header):
            return False
        return not arrow.compute.equal(block.columns[-1], arrow.text(self.header[-1])).true_count

    def _evened(self, rows: Iterator[Row]) -> Iterator[Row]:
        width = len(self.header)
        least = max(_filled(self.header), default=width - 1) + 1
        for line, row in rows:
            is_comment = len(row) < width and row[0].startswith(("#", "```"))
            if is_comment or (self.reading.header is None and row == self.header):
                self.leave_out(line)
            elif len(row) == width:
                yield line, row
            elif len(row) == 1 and width > 2 and len(row[0].split()) > 2 and not self.ragged:
                message = f"{self.source}, line {line}: {row[0][:60]!r} is a remark and no row, and was left out"
                warn(message, like=f"{self.source}: remarks", repeats="such lines")
                self.leave_out(line)
            elif (len(row) < least and not self.ragged) or any(text.strip() for text in row[width:]):
                values = "1 value" if len(row) == 1 else f"{len(row)} values"
                remedy = f"correct it, or give the header's line with {option('header')}"
                cause = f"the row has {values}, and the header has {least}"
                raise InputError(f"{self.source}, line {line}: {cause}; {remedy}")
            else:
                yield line, (row + [""] * width)[:width]

    def _gathered(self, rows: Iterator[Row]) -> Iterator[RowBlock]:
        rows = self._evened(rows)
        while some := list(itertools.islice(rows, max(1, CELLS_AT_ONCE // len(self.header)))):
            columns = zip(*(row for _, row in some), strict=True)
            yield RowBlock(np.array([line for line, _ in some]), list(map(arrow.from_texts, columns)))

    def blocks(self) -> Iterator[RowBlock]:
        """The table's rows, once."""
        for kind, items in itertools.groupby(self._body, type):
            if kind is RowBlock:
                for block in cast(Iterator[RowBlock], items):
                    yield from [block] if self._is_table(block) else self._gathered(block.rows())
            else:
                yield from self._gathered(cast(Iterator[Row], items))
