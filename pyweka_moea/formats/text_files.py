"""Opens text files whatever their compression and encoding."""

import codecs
import gzip
import io
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TextIO, TypeVar, cast

T = TypeVar("T")
_SAMPLE_BYTES = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NON_LATIN_CODE_PAGES = ["cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"]


def open_binary(path: Path) -> BinaryIO:
    with open(path, "rb") as probe:
        compressed = probe.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if compressed else open(path, "rb")


def _unicode_encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if start[offset:200:2].count(0) > len(start[:200]) / 4:
            return encoding
    return "utf-8-sig"


def _legacy_encoding(sample: bytes) -> str:
    """Western text has lone accented letters. Only runs of high bytes are worth a statistical guess."""
    high = [byte > 127 for byte in sample]
    in_runs = sum(a and b and c for a, b, c in zip(high, high[1:], high[2:], strict=False))
    if in_runs > sum(high) / 4:
        from charset_normalizer import from_bytes

        unusual = b"\n".join(line for line in sample.splitlines()[:-1] if not line.isascii())
        if guess := from_bytes(unusual, cp_isolation=_NON_LATIN_CODE_PAGES).best():
            return guess.encoding
    return "cp1252"


def read_text(path: Path, encoding: str | None, read: Callable[[TextIO], T]) -> tuple[T, str | None]:
    """Run `read` on the decoded file. Also returns the encoding if it was a guess that may well be wrong."""

    def attempt(name: str) -> T:
        with io.TextIOWrapper(open_binary(path), encoding=name) as stream:
            return read(stream)

    if encoding:
        return attempt("utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding), None
    with open_binary(path) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    first = _unicode_encoding(sample)
    try:
        return attempt(first), None
    except UnicodeDecodeError:
        if first != "utf-8-sig":
            raise
    guess = _legacy_encoding(sample)
    try:
        return attempt(guess), None if guess == "cp1252" else guess
    except UnicodeDecodeError:
        return attempt("latin-1"), None
