"""Small checks for reading a model file. Each raises ValueError, which the reader reports as damage."""

import math
from typing import Any

Json = dict[str, Any]


def present(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value is not None and value != ()}


def require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(what)


def number(value: Any) -> float:
    require(isinstance(value, int | float) and math.isfinite(value), f"{value!r} is not a number")
    return float(value)


def amounts(values: Any, length: int) -> tuple[float, ...]:
    """A figure for each class, none of them negative."""
    figures = tuple(map(number, values))
    require(len(figures) == length and min(figures) >= 0, f"{values!r} is not a figure for each class")
    require(max(figures) < 1e100, f"{max(figures)} is too large for a count or a weight")
    return figures


def texts(values: Any) -> tuple[str, ...]:
    require(isinstance(values, list) and all(isinstance(v, str) for v in values), f"{values!r} is not a list of names")
    require(len(set(values)) == len(values), "a name or value is listed twice")
    return tuple(values)


def position(value: Any, among: Any, what: str) -> int:
    require(value in among and not isinstance(value, float), f"{value!r} is not a known {what}")
    return among.index(value)
