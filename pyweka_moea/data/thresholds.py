"""Short, round numbers for cuts."""

import math
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.units import PERIOD_MONTHS, zone_offset

_DATE_STEPS = (86_400_000, 3_600_000, 60_000, 1000)
_SECOND_STEPS = (86_400, 3600, 900, 60, 1)
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all that a float holds exactly
_CUTS_AT_ONCE = 16_384  # so that the working arrays stay in the cache
_EXACT_DIGITS = 15


def rounded(numbers: Array, decimals: Array) -> Array:
    """Python's `round` for each number, with decimals of its own."""
    scale, is_fraction = _POWERS_OF_TEN.take(np.abs(decimals), mode="clip"), decimals >= 0
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = np.where(is_fraction, numbers * scale, numbers / scale)
        whole = np.rint(scaled)
        result = np.where(is_fraction, whole / scale, whole * scale)
        # Scaling may have moved a number across a half, and then only exact arithmetic can tell.
        is_sure = (0.5 - np.abs(scaled - whole) > 1e-15 * np.abs(scaled)) & (np.abs(decimals) < len(_POWERS_OF_TEN))
    unsure = np.flatnonzero(~is_sure)
    result[unsure] = list(map(round, numbers[unsure].tolist(), decimals[unsure].tolist()))
    return result


def _round_block(below: Array, above: Array) -> Array:
    middle, reach = below / 2 + above / 2, above / 4 - below / 4
    cuts = np.where((below < middle) & (middle <= above), middle, above)
    waiting = np.flatnonzero((below < middle) & (middle < above) & (reach >= 1e-300) & (reach <= 1e300))
    decimals = -np.ceil(np.log10(reach[waiting] * 4)).astype(np.int64) - 1
    for _ in range(5):
        low, high, centre = below[waiting], above[waiting], middle[waiting]
        candidate = rounded(centre, decimals) + 0.0
        fits = (np.abs(candidate - centre) <= reach[waiting]) & (low < candidate) & (candidate <= high)
        gap, step = high - low, 10.0 ** -decimals.clip(min=0)
        near = np.flatnonzero((decimals >= 0) & (np.abs(gap - step) <= 1e-3 * np.maximum(gap, step)))
        if len(near):
            for end in (low, high):
                near = near[rounded(end[near], decimals[near]) == end[near]]
            candidate[near], fits[near] = high[near], True
        cuts[waiting[fits]] = candidate[fits]
        waiting, decimals = waiting[~fits], decimals[~fits] + 1
        if not len(waiting):
            break
    return cuts


def round_threshold(below: Any, above: Any) -> Any:
    """A round t with below < t <= above, so that `x >= t` splits two neighbouring values. It takes arrays too.

    It keeps to the middle half of the gap, since a cut at the very edge generalises worse. Where the values are
    neighbours on their own decimal grid, such as 3 and 4, nothing can fall between them, and t is the upper one.
    """
    lows, highs = (np.atleast_1d(np.asarray(end, np.float64)) for end in (below, above))
    cuts = np.empty(len(lows))
    for start in range(0, len(cuts), _CUTS_AT_ONCE):
        block = slice(start, start + _CUTS_AT_ONCE)
        cuts[block] = _round_block(lows[block], highs[block])
    return cuts if np.ndim(below) else float(cuts[0])


def _period_start(months: int, below: float, above: float) -> float:
    """The start of the period halfway from one period to a later one."""
    first, last = np.array([below, above]).astype("datetime64[ms]").astype("datetime64[M]").astype(np.int64) // months
    return float(np.datetime64(int((first + last + 1) // 2 * months), "M").astype("datetime64[ms]").astype(np.int64))


def round_time_threshold(attribute: Attribute, below: float, above: float) -> float:
    """The same for dates, times and durations: a midnight if one fits, else an hour, a minute or a second."""
    if not max(abs(below), abs(above)) < 1e18:
        return round_threshold(below, above)
    if attribute.unit in PERIOD_MONTHS:
        start = _period_start(PERIOD_MONTHS[attribute.unit], below, above)
        if below < start <= above:
            return start
    middle = below / 2 + above / 2
    offset = zone_offset(attribute, middle)
    for step in _DATE_STEPS if attribute.kind == "date" else _SECOND_STEPS:
        nearest = math.floor((middle + offset) / step + 0.5) * step
        for local in (nearest, nearest + step):  # on the day when clocks go back, noon is past the middle
            candidate = float(local - zone_offset(attribute, local - offset))
            if below < candidate <= above:
                return candidate
    return above if attribute.kind == "date" else round_threshold(below, above)


def significant_digits(number: float) -> int:
    return len(repr(abs(float(number))).partition("e")[0].replace(".", "").strip("0"))


def digit_counts(numbers: Array) -> Array:
    """The significant digits of each finite number: none for zero, and 16 for any more than 15."""
    counts = np.where(numbers == 0, 0, _EXACT_DIGITS + 1)
    for start in range(0, len(numbers), _CUTS_AT_ONCE):
        block = np.abs(numbers[start : start + _CUTS_AT_ONCE])
        waiting = np.flatnonzero((block > 0) & (block < 1e308))
        exponents = np.floor(np.log10(block[waiting])).astype(np.int64)
        for digits in range(1, _EXACT_DIGITS + 1):
            is_exact = rounded(block[waiting], digits - 1 - exponents) == block[waiting]
            counts[start + waiting[is_exact]] = digits
            waiting, exponents = waiting[~is_exact], exponents[~is_exact]
            if not len(waiting):
                break
    return counts


def as_typed(numbers: Array) -> Array:
    """Narrow floats as the short decimals that they stand for: float32 holds 1.8 as 1.79999995, below a cut at 1.8."""
    wide = numbers.astype(np.float64)
    waiting = np.flatnonzero(np.isfinite(wide) & (wide != 0))
    exponents = np.floor(np.log10(np.abs(wide[waiting]))).astype(np.int64)
    sure_digits = np.finfo(numbers.dtype).precision
    for digits in range(sure_digits, sure_digits + 3):
        short = rounded(wide[waiting], digits - 1 - exponents)
        with np.errstate(over="ignore"):
            is_same = short.astype(numbers.dtype) == numbers[waiting]
        wide[waiting[is_same]] = short[is_same]
        waiting, exponents = waiting[~is_same], exponents[~is_same]
        if not len(waiting):
            break
    return wide
