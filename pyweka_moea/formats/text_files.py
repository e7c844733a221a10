"""Opens text files whatever their compression and encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import charset_normalizer
import numpy as np

from pyweka_moea import limits
from pyweka_moea.errors import InputError, option, warn

UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
CODE_PAGES = ["cp1252", "latin_1", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]
# Tables are not prose: `°C`, `µg` or a column of `ação` look messy even when they are read rightly.
HEAD_STARTS = {"utf_8": 3.0, "cp1252": 1.3}
_BLOCK_BYTES = 1024
_ENOUGH_BYTES = 1 << 20
_SEARCHED_BYTES = 1 << 28  # a second's work; a first accent that comes later and is not UTF-8 is refused
_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY&SY": bz2.open, rb"\xfd7zXZ": lzma.open}


def open_binary(path: Path) -> BinaryIO:
    with open(path, "rb") as probe:
        start = probe.read(10)
    opener = next((opener for signature, opener in _COMPRESSIONS.items() if re.match(signature, start)), open)
    return cast(BinaryIO, opener(path, "rb"))


def count_lines(path: Path, encoding: str) -> Iterator[int]:
    """A running count of the lines that are not empty."""
    count = 0
    with open_text(path, encoding) as stream:
        while block := stream.read(_ENOUGH_BYTES):
            is_end = np.frombuffer(block.encode(errors="replace"), np.uint8) == ord("\n")
            count += int(np.count_nonzero(is_end[1:] & ~is_end[:-1]))
            yield count


def _telling_bytes(stream: BinaryIO) -> bytearray:
    """Plain ASCII tells encodings apart no better for there being more of it, and nor does a long text."""
    evidence = bytearray(stream.read(_BLOCK_BYTES))
    for stretch in iter(lambda: stream.read(1024 * _BLOCK_BYTES), b""):
        for start in range(0, 0 if stretch.isascii() else len(stretch), _BLOCK_BYTES):
            if not (block := stretch[start : start + _BLOCK_BYTES]).isascii():
                evidence += block
            if len(evidence) > _ENOUGH_BYTES and evidence[-4:].isascii():
                return evidence
        if stream.tell() > _SEARCHED_BYTES and stretch[-4:].isascii():
            break
    return evidence


def _mess(match: Any) -> float:
    return match.chaos - max(HEAD_STARTS.get(name, 0) for name in match.could_be_from_charset)


def encoding_of(path: Path, source: str) -> str:
    with open_binary(path) as stream:
        evidence = bytes(_telling_bytes(stream))
    matches = charset_normalizer.from_bytes(
        evidence, cp_isolation=UNICODE + CODE_PAGES, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(matches, key=_mess)  # Latin-1 decodes anything, so there is one
    encoding = next(name for name in UNICODE + CODE_PAGES if name in best.could_be_from_charset)
    if encoding not in UNICODE:
        remedy = f"if letters look wrong, give {option('encoding')}"
        warn(f"{source}: the text is not Unicode, and was read as {encoding}; {remedy}")
    return encoding


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii")


def open_text(path: Path, encoding: str) -> TextIO:
    is_plain = codecs.lookup(encoding).name == "utf-8"
    return io.TextIOWrapper(open_binary(path), encoding="utf-8-sig" if is_plain else encoding)


def next_line(stream: TextIO, source: str, begun: int = 0) -> str:
    """The next line, or the rest of one of which `begun` characters have been read."""
    line = stream.readline(max(limits.MAX_LINE_CHARACTERS - begun, 0))
    if begun + len(line) >= limits.MAX_LINE_CHARACTERS:
        limit = f"the limit of {limits.MAX_LINE_CHARACTERS:,} characters"
        raise InputError(f"{source}: a line passes {limit}; put each row on a line of its own")
    return line


def next_block(stream: TextIO, size: int, source: str) -> str:
    """Whole lines, of about this many characters in all."""
    block = stream.read(min(size, limits.MAX_LINE_CHARACTERS - 1))
    return block + next_line(stream, source, begun=len(block) - block.rfind("\n") - 1)


def lines_of(stream: TextIO, source: str) -> Iterator[str]:
    return iter(lambda: next_line(stream, source), "")
