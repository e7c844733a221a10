"""The rows of a CSV or TSV file as text. Arrow splits the plain stretches, and Python's reader all the rest."""

import csv
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow
from pyarrow import compute
from pyarrow import csv as arrow_csv

from pyweka_moea import limits
from pyweka_moea.data import spellings
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.formats import arrow
from pyweka_moea.formats.text_files import lines_of, next_block

Row = tuple[int, list[str]]
SEPARATORS = "\t;|,"  # in order of preference: where both fit every row, commas are decimal marks
SAMPLE_LINES = 200
MOST_COMMENT_LINES = 10_000  # they are held in memory
CLOSING_LINES = 30  # where notes and totals stand
BLOCK_CHARACTERS = 1 << 22
_ESCAPE = re.compile(r"\\(u001E|[nrt\\'\"%])|''")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "u001E": "\x1e", None: "'"}


class RowBlock(NamedTuple):
    """Rows of one width, by columns."""

    lines: Array
    columns: list[arrow.Cells]

    def rows(self) -> Iterator[Row]:
        rows = zip(*(cells.to_pylist() for cells in self.columns), strict=True)
        return zip(self.lines.tolist(), map(list, rows), strict=True)


class _Quotes:
    """Rewrites a line for Python's reader, which knows one kind of quote and forgets which cells had it."""

    def __init__(self, separator: str) -> None:
        mark = re.escape(separator)
        start, end = rf"(?<![^{mark}])" + (" *+" if separator != " " else ""), rf" *?(?={mark}|$)"
        words = "|".join(map(re.escape, sorted(spellings.MISSING_WORDS)))
        self._unusual = re.compile(rf"""'|\\"|"(?:(?:{words})"|(?<=[^{mark}"]")[^{mark}"\n])""")
        self._cell = re.compile(
            rf"""{start}(?:"(?P<double>(?:[^"]|"")*+)"{end}"""
            rf"""|"(?P<escaped>(?:[^"\\]|\\.)*+)"{end}"""  # as R's write.table has it
            rf"""|'(?P<single>(?:[^'\\]|\\.|'')*+)'{end}"""  # as Weka has it
            rf"""|(?P<open>"(?:[^"]|"")*+\Z)"""
            rf"""|(?P<bare>"[^{mark}\n]*))"""  # such as "Big" Joe
        )

    @staticmethod
    def _rewritten(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        text = match[kind]
        if kind == "open":
            return text
        if kind == "single":
            text = spellings.literal(_ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text))
        elif kind != "bare":
            text = text.replace('""' if kind == "double" else '\\"', '"')
            text = spellings.LITERAL + text if text in spellings.MISSING_WORDS else text
        return '"' + text.replace('"', '""') + '"'

    def evened(self, line: str) -> str:
        is_unusual = ('"' in line or "'" in line) and self._unusual.search(line)
        return self._cell.sub(self._rewritten, line) if is_unusual else line


def _rows(
    lines: Iterable[str], separator: str, source: str, first: int = 1, last: float = math.inf
) -> Generator[Row, None, int]:
    """The rows that start on lines `first` to `last`. Returns the number of the line that follows them."""
    quotes, line, raw, width = _Quotes(separator), first, "", 0

    def evened() -> Iterator[str]:
        nonlocal raw
        for number, raw in enumerate(lines, first):
            yield quotes.evened(raw) if number == line else raw  # other lines start inside a cell

    reader = csv.reader(evened(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) < width and "'" in raw and first + reader.line_num - 1 == line:
                # Apostrophes that only look like a pair of quotes, as in 'tis,the dogs'.
                plain = next(csv.reader([raw], delimiter=separator, skipinitialspace=True))
                row = plain if len(plain) == width else row
            width = len(row) or width
            yield line, row
            line = first + reader.line_num
            if line > last:
                break
    except csv.Error as error:
        cause = "a quote is left open; close it, and double any within a cell" if "expected" in str(error) else error
        raise InputError(f"{source}, line {line}: {cause}") from None
    return line


def _is_plain(block: str, separator: str) -> bool:
    """Whether each line is a row, and its quotes mean to Arrow what they mean to `_rows`."""
    if separator == " " or not separator.isascii():
        return False
    if '"' not in block and "'" not in block:
        return True
    mark, whole = rf"\x{ord(separator):02x}", arrow.from_texts([block])
    words = "|".join(map(re.escape, spellings.MISSING_WORDS))
    if arrow.matches(whole, rf"""(?m)(?:^|{mark}) *'|\\"|"(?:{words})\"""")[0]:
        return False
    cell = rf'(?:"(?:[^"\n]|"")*"|[^" \n{mark}][^"\n{mark}]*|)'
    return '"' not in block or bool(arrow.matches(whole, rf"^(?:{cell}[\n{mark}])*$")[0])


def _plain_block(block: str, separator: str, first: int) -> RowBlock | None:
    if not _is_plain(block, separator) or block.startswith("\ufeff"):
        return None
    width = len(next(csv.reader([block[: block.index("\n")]], delimiter=separator)))
    names, content = list(map(str, range(width))), block.encode(errors="backslashreplace")
    try:
        table = arrow_csv.read_csv(
            pyarrow.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, arrow.TEXT), check_utf8=False),
        )
    except ValueError:
        return None
    if not width or table.num_rows != content.count(b"\n"):
        return None
    columns = list(map(arrow.joined, table.columns))
    if " " in block and '"' not in block:
        columns = [compute.ascii_ltrim(cells, " ") for cells in columns]
    return RowBlock(np.arange(first, first + table.num_rows), columns)


def _rows_and_blocks(sample: list[str], stream: TextIO, separator: str, source: str) -> Iterator[Row | RowBlock]:
    """The first lines and the last always come as rows, since the table's layout shows in them."""

    def as_rows(lines: list[str], first: int) -> Generator[Row, None, int]:
        further = lines_of(stream, source)  # a quoted cell may run on
        return _rows(itertools.chain(lines, further), separator, source, first, first + len(lines) - 1)

    line = yield from as_rows(sample, 1)
    while text := next_block(stream, BLOCK_CHARACTERS, source):
        is_last = len(text) < BLOCK_CHARACTERS or not text.endswith("\n")
        plain = text.rsplit("\n", CLOSING_LINES)[0] + "\n" if is_last else text
        if len(plain) <= len(text) and (block := _plain_block(plain, separator, line)):
            yield block
            line += len(block.lines)
            text = text[len(plain) :]
        if text:
            line = yield from as_rows(io.StringIO(text, newline="\n").readlines(), line)


def _separator(sample: list[str]) -> str:
    """The separator that gives the most rows of one width."""

    def evenness(separator: str) -> int:
        widths: Counter[int] = Counter()
        if any(separator in line for line in sample):
            with suppress(InputError):  # the sample may end inside a cell, and the real reading names any other fault
                for _, row in _rows(sample, separator, ""):
                    widths[len(row)] += 1
        return max((count for width, count in widths.items() if width > 1), default=0)

    scores = {separator: evenness(separator) for separator in SEPARATORS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    filled = [line.strip() for line in sample if line.strip()]
    # R's header may be one name short.
    return " " if all(" " in line for line in filled) and evenness(" ") >= max(1, len(filled) - 1) else ","


def _without_comments(lines: list[str], below: str, separator: str) -> list[str]:
    """Lines that start with #, each cut down to that sign, but for the last ones that are as wide as the table.

    Those may be its header or its first rows. In the others, separators and quotes mean nothing.
    """

    def widths(line: str) -> set[int]:
        """With and without any empty cells at its end."""
        return {len(next(csv.reader([text], delimiter=separator))) for text in (line, line.rstrip(separator + "\n"))}

    end = len(lines)
    while end and (lines[end - 1] == "\n" or widths(lines[end - 1]) & widths(below)):
        end -= 1
    return [line if line == "\n" else "#\n" for line in lines[:end]] + lines[end:]


def delimited_rows(stream: TextIO, source: str) -> tuple[str, Iterator[Row | RowBlock]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    sample: list[str] = []
    n_hashed = 0  # the first lines that are blank or start with #
    for line in lines_of(stream, source):
        if n_hashed == len(sample) < MOST_COMMENT_LINES and line.startswith(("#", "\n")):
            n_hashed += 1
        sample.append(line)
        if len(sample) == n_hashed + SAMPLE_LINES:
            break
    if sum(line.count(control) for line in sample for control in "\0\1\2\3\4") > 3 + len(sample) / 20:
        raise InputError(f"{source}: this is not text, nor a table in a format that we read; save it as CSV or Parquet")
    declared = re.fullmatch(r'"?sep=([^"\'\\\n])"?\s*', sample[0], re.IGNORECASE) if sample else None
    if declared:
        sample[0] = "\n"
    separator = declared[1] if declared else _separator(sample[n_hashed:] or sample)
    if n_hashed < len(sample):
        sample[:n_hashed] = _without_comments(sample[:n_hashed], sample[n_hashed], separator)
    return separator, _rows_and_blocks(sample, stream, separator, source)
