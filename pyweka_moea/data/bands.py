"""Labels that are bands of a number, such as `660-664`, `< 1 year` and `85+`, and so have an order."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from pyweka_moea.data.spellings import CURRENCY

FEWEST_BANDS = 3
MOST_BANDS = 500
NOTHING = ("none", "nil", "never")  # beside 1-2 and 3-5, these are the lowest band
_MULTIPLES = {"k": 1e3, "m": 1e6}
_DAYS_IN = {"day": 1, "week": 7, "wk": 7, "month": 30.4375, "mo": 30.4375, "year": 365.25, "yr": 365.25}
_AMOUNT = re.compile(
    r"(?P<digits>(?:(?<![^(\[<>= ])(?<![\dkm] )-)?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)"
    r"(?P<multiple>[km]\b)?(?P<plus>\+?)"
    r"(?P<unit> ?%| (?!(?:to|or|and|through|plus|but)\b)[a-z]+|y(?:ears|rs?)?\b)?"
)
# Each shape has N for its amounts.
_BELOW = re.compile(
    r"(?:x ?)?(?:<=?|≤|under|below|less than|fewer than|younger than|up to|at most) ?N|\(-inf ?(?:-|to) ?N[])]"
)
_UP_TO = re.compile(r"N (?:or|and) (?:less|fewer|under|below|younger|lower)")
_ABOVE = re.compile(
    r"(?:x ?)?(?:>=?|≥|over|above|more than|greater than|older than|at least) ?N|[(\[]N ?(?:-|to) ?inf[])]"
)
_FROM = re.compile(r"N ?(?:\+|plus|(?:or|and|&) (?:more|over|above|older|higher|up))(?: [a-z]+)?")
_RANGE = re.compile(r"[(\[]?N ?(?:[-–—]|to|through|<=? ?x ?<=?)(?: ?<| (?:under|less than))? ?N[])]?")


class Band(NamedTuple):
    low: float
    high: float
    unit: str


def _band(label: str) -> Band | None:
    text = re.sub(rf"(?:{CURRENCY}) ?", "", label).lower().removesuffix(" old")
    text = "0" if text in NOTHING else re.sub(r"^age[ds]? ", "", text)
    if text.startswith(("(", "[")):
        text = re.sub(r", ?", " to ", text)  # an interval, as pandas and R write one
    amounts = list(_AMOUNT.finditer(text))
    if not 0 < len(amounts) <= 2:
        return None
    shape = _AMOUNT.sub(r"N\g<plus>", text)
    numbers = [float(amount["digits"].replace(",", "")) for amount in amounts]
    values = []
    for amount, value in zip(amounts, numbers, strict=True):
        # In `10-20k` and `1-2 years`, what follows the second amount goes for both.
        unit = (amount["unit"] or amounts[-1]["unit"] or "").strip().removesuffix("s")
        multiple = amount["multiple"] or (amounts[-1]["multiple"] if value <= numbers[-1] else "")
        values.append(value * _MULTIPLES.get(multiple, 1) * _DAYS_IN.get(unit, 1))
    unit = "time" if unit in _DAYS_IN else unit
    if _BELOW.fullmatch(shape) or _UP_TO.fullmatch(shape):
        return Band(-math.inf, values[0], unit)
    if _ABOVE.fullmatch(shape) or _FROM.fullmatch(shape):
        return Band(values[0], math.inf, unit)
    return Band(values[0], values[-1], unit) if shape == "N" or _RANGE.fullmatch(shape) else None


def band_order(labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels from lowest to highest, if each is a band or an amount with a unit, and no two overlap."""
    if not FEWEST_BANDS <= len(labels) <= MOST_BANDS or all(label.isdecimal() for label in labels):
        return None
    bands = {}
    for label in labels:
        band = _band(label) if len(label) <= 60 else None
        if band is None or band.low > band.high:
            return None
        bands[label] = band
    units = {band.unit for band in bands.values()} - {""}
    if len(units) > 1 or not (units or any(band.low < band.high for band in bands.values())):
        return None
    if units == {"time"}:  # a bare amount is in the unit that most of the others name
        named = [unit for label in labels for unit in _DAYS_IN if unit in label.lower()]
        days = _DAYS_IN[max(named, key=named.count)]
        bands = {label: b if b.unit else Band(b.low * days, b.high * days, "time") for label, b in bands.items()}
    order = sorted(labels, key=bands.__getitem__)
    pairs = itertools.pairwise(bands[label] for label in order)
    return tuple(order) if all(lower.high <= upper.low and lower != upper for lower, upper in pairs) else None
