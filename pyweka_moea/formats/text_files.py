"""Opens text files whatever their compression and encoding."""

import codecs
import gzip
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import charset_normalizer

from pyweka_moea import limits
from pyweka_moea.errors import InputError, warn

UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
CODE_PAGES = ["cp1252", "latin_1", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]
# Tables are not prose: `°C`, `µg` or a column of `ação` look messy even when they are read rightly.
HEAD_STARTS = {"utf_8": 3.0, "cp1252": 1.3}
_BLOCK_BYTES = 1024


def open_binary(path: Path) -> BinaryIO:
    with open(path, "rb") as probe:
        compressed = probe.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if compressed else open(path, "rb")


def _mess(match: Any) -> float:
    return match.chaos - max(HEAD_STARTS.get(name, 0) for name in match.could_be_from_charset)


def encoding_of(path: Path, source: str) -> str:
    with open_binary(path) as stream:
        # Plain ASCII tells encodings apart no better for there being more of it.
        blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
        evidence = next(blocks, b"") + b"".join(block for block in blocks if not block.isascii())
    matches = charset_normalizer.from_bytes(
        evidence, cp_isolation=UNICODE + CODE_PAGES, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(matches, key=_mess)  # Latin-1 decodes anything, so there is one
    encoding = next(name for name in UNICODE + CODE_PAGES if name in best.could_be_from_charset)
    if encoding not in UNICODE:
        warn(f"{source}: the text is not Unicode, and was read as {encoding}; if letters look wrong, give --encoding")
    return encoding


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii")


def open_text(path: Path, encoding: str) -> TextIO:
    is_plain = codecs.lookup(encoding).name == "utf-8"
    return io.TextIOWrapper(open_binary(path), encoding="utf-8-sig" if is_plain else encoding)


def next_line(stream: TextIO, source: str) -> str:
    line = stream.readline(limits.MAX_LINE_CHARACTERS)
    if len(line) >= limits.MAX_LINE_CHARACTERS:
        raise InputError(f"{source}: a line passes the limit of {limits.MAX_LINE_CHARACTERS:,} characters")
    return line


def lines_of(stream: TextIO, source: str) -> Iterator[str]:
    return iter(lambda: next_line(stream, source), "")
