"""Figures as they print."""

import math
from collections.abc import Callable

import numpy as np


def amount_text(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".")


def counted(weight: float, noun: str) -> str:
    text = amount_text(weight)
    return f"{text} {noun}{'' if text == '1' else 's'}"


def percent_text(probability: float) -> str:
    if math.isnan(probability):
        return "-"
    text = f"{100 * probability:.1f}"
    return {"0.0": "< 0.1", "100.0": "> 99.9"}.get(text, text) + " %"


def observed_percent_text(rate: float) -> str:
    """A counted rate may truly be 0 or 100."""
    return "-" if math.isnan(rate) else f"{100 * rate:.0f} %"


def digits_text(number: float, digits: int = 3) -> str:
    """So many significant digits, with no exponent unless it saves many zeros."""
    if math.isnan(number):
        return "-"
    rounded = float(f"{number:.{digits}g}") + 0.0
    return np.format_float_positional(rounded, trim="-") if 1e-6 <= abs(rounded) < 1e15 else f"{rounded:.{digits}g}"


def span_text(least: float, most: float, text: Callable[[float], str]) -> str:
    """`3 to 5 %`, or one figure where both print alike."""
    first, last = text(least), text(most)
    return last if first == last else f"{first.removesuffix(' %')} to {last}"


def ratios(parts: np.ndarray, wholes: np.ndarray) -> np.ndarray:
    """NaN where the whole is nothing."""
    return parts / np.where(wholes > 0, wholes, np.nan)
