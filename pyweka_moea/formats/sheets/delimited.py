"""The rows of a CSV or TSV file as text, each with its line number."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TextIO

from pyweka_moea import limits
from pyweka_moea.errors import InputError
from pyweka_moea.formats.sheets import cells
from pyweka_moea.formats.text_files import lines_of

Row = tuple[int, list[str]]
SEPARATORS = "\t;|,"  # in order of preference: where both fit every row, commas are decimal marks
SAMPLE_LINES = 200
_ESCAPE = re.compile(r"\\(u001E|[nrt\\'\"%])|''")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "u001E": "\x1e", None: "'"}


class _Quotes:
    """Rewrites a line for Python's reader, which knows one kind of quote and forgets which cells had it."""

    def __init__(self, separator: str) -> None:
        mark = re.escape(separator)
        start, end = rf"(?<![^{mark}])" + (" *+" if separator != " " else ""), rf" *?(?={mark}|$)"
        words = "|".join(map(re.escape, sorted(cells.MISSING_WORDS)))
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
            text = cells.literal(_ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text))
        elif kind != "bare":
            text = text.replace('""' if kind == "double" else '\\"', '"')
            text = cells.LITERAL + text if text in cells.MISSING_WORDS else text
        return '"' + text.replace('"', '""') + '"'

    def evened(self, line: str) -> str:
        is_unusual = ('"' in line or "'" in line) and self._unusual.search(line)
        return self._cell.sub(self._rewritten, line) if is_unusual else line


def _rows(lines: Iterable[str], separator: str, source: str) -> Iterator[Row]:
    quotes, line, raw, width = _Quotes(separator), 1, "", 0

    def evened() -> Iterator[str]:
        nonlocal raw
        for number, raw in enumerate(lines, 1):
            yield quotes.evened(raw) if number == line else raw  # other lines start inside a cell

    reader = csv.reader(evened(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) < width and "'" in raw and reader.line_num == line:
                # Apostrophes that only look like a pair of quotes, as in 'tis,the dogs'.
                plain = next(csv.reader([raw], delimiter=separator, skipinitialspace=True))
                row = plain if len(plain) == width else row
            width = len(row) or width
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        is_open = "expected" in str(error)
        raise InputError(f"{source}, line {line}: {'a quote is left open' if is_open else error}") from None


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


def delimited_rows(stream: TextIO, source: str) -> tuple[str, Iterator[Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines = lines_of(stream, source)
    sample = list(itertools.islice(lines, SAMPLE_LINES))
    if sum(line.count(control) for line in sample for control in "\0\1\2\3\4") > 3 + len(sample) / 20:
        raise InputError(
            f"{source}: this is not text, nor a whole xlsx workbook; save an old or encrypted one as xlsx or CSV"
        )
    declared = re.fullmatch(r'"?sep=([^"\'\\\n])"?\s*', sample[0], re.IGNORECASE) if sample else None
    if declared:
        sample[0] = "\n"
    separator = declared[1] if declared else _separator(sample)
    return separator, _rows(itertools.chain(sample, lines), separator, source)
