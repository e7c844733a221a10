"""Single values as text."""

from typing import Any

import numpy as np

DAY_MS = 86_400_000


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number, in Python and in Java."""
    if number in (np.inf, -np.inf):
        return "Infinity" if number > 0 else "-Infinity"
    return repr(float(number)).removesuffix(".0")


def date_text(milliseconds: float) -> str:
    """ISO 8601 with a space, and no finer than the instant needs."""
    stamp = int(milliseconds)
    unit: Any = "D" if stamp % DAY_MS == 0 else "s" if stamp % 1000 == 0 else "ms"
    return str(np.datetime_as_string(np.datetime64(stamp, "ms"), unit=unit)).replace("T", " ")


def label_text(value: Any) -> str:
    """A Python value as a nominal label. 2 and 2.0 are one label, since a gap turns a pandas column into floats."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def printable(text: str) -> str:
    """Users' text for one line of a terminal: control characters are shown, not obeyed."""
    if not text:
        return "''"
    return "".join(c if c.isprintable() or c == "\xa0" else repr(c)[1:-1] for c in text)
