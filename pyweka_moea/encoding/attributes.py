"""What a model remembers of a training column."""

import re
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.data.evidence import is_present
from pyweka_moea.data.values import number_text
from pyweka_moea.families.objectives.objective import surprise

# The numbers that surveys, bureaus and statistical packages set aside, such as -9, 98, 999.9, 7777 and -999.
_LONG_CODE = re.compile(r"-?(9+[5-9]|9+\.9+|77+|88+)")
_SHORT_CODES = range(-9, 0)
MOST_CODES = 6
FAR = 2.0  # a code so many times the values' range beyond them is plain, however rare it is
NEAR = 0.25  # one so near is plain if it is common
COMMON_SHARE = 0.02
COMMON_ROWS = 5
# A search leaves gaps wherever they fall unless it can afford a rule for them. With so many, it can always judge.
ENOUGH_CONTRAST = 200  # rows with a gap that would be expected outside the commonest class or stratum
COMMON_GAPS = 0.25  # of the rows


def as_nominal(attribute: Attribute, column: Array) -> tuple[Attribute, Array]:
    """A string attribute's labels are the texts that occur, in order."""
    if attribute.kind == "nominal":
        return attribute, column
    used = sorted(np.unique(column[column != MISSING]).tolist(), key=attribute.values.__getitem__)
    recode = np.full(len(attribute.values) + 1, MISSING, np.int32)
    recode[used] = np.arange(len(used))
    return replace(attribute, kind="nominal", values=tuple(attribute.values[code] for code in used)), recode[column]


def _median(values: Array, weights: Array) -> float:
    """The lower one, so that it is a value that occurs."""
    if weights.min() == weights.max():
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    order = values.argsort()
    running = weights[order].cumsum()
    return float(values[order[running.searchsorted(running[-1] * (0.5 - 1e-12))]])


def _are_gaps_evidence(is_gap: Array, weights: Array, strata: Array) -> bool:
    """Whether the rows that lack a value are enough to learn from, or plainly differ in their outcomes."""
    shares = np.bincount(strata, weights) / weights.sum()
    of_gaps = np.bincount(strata[is_gap], weights[is_gap], len(shares))
    n_gaps = of_gaps.sum()
    if n_gaps * (1 - shares.max()) >= ENOUGH_CONTRAST or n_gaps >= COMMON_GAPS * weights.sum():
        return True
    saved = surprise(of_gaps, shares) - surprise(of_gaps, of_gaps / n_gaps)
    price = np.log(weights.sum()) / 2 + len(shares) - 2  # the BIC's for one share, and the AIC's for each further one
    return bool(n_gaps >= COMMON_ROWS and saved > price)


def with_typical(attribute: Attribute, column: Array, weights: Array, strata: Array | None = None) -> Attribute:
    """If the column has no missing value, a later one will count as its median, or its commonest label.

    Given the outcomes' `strata`, so it will if the missing values are too few to tell anything.
    """
    is_gap = ~is_present(attribute, column)
    ordinary = ~is_gap & ~np.isin(column, attribute.special) & np.isfinite(column)
    if not ordinary.any():
        return replace(attribute, typical=None)
    if is_gap.any():
        is_ticked_or_blank = np.ptp(column[ordinary]) == 0
        if strata is None or is_ticked_or_blank or _are_gaps_evidence(is_gap, weights, strata):
            return replace(attribute, typical=None)
    if not ordinary.all():
        column = column[ordinary]
        weights = weights[ordinary]
    if attribute.is_coded and not attribute.ordered:
        totals = np.bincount(column, weights)
        commonest = np.flatnonzero(totals >= totals.max() * (1 - 1e-12)).tolist()
        return replace(attribute, typical=float(min(commonest, key=attribute.values.__getitem__)))
    return replace(attribute, typical=_median(column, weights) + 0.0)


def filled(attribute: Attribute, column: Array) -> Array:
    """With the typical value, if there is one, in each gap."""
    is_given = is_present(attribute, column)
    if attribute.typical is None or is_given.all():
        return column
    return np.where(is_given, column, column.dtype.type(attribute.typical))


def is_long_code(value: float) -> bool:
    return bool(_LONG_CODE.fullmatch(number_text(value)))


def _n_long_codes(values: Array, counts: Array) -> int:
    """How many of the first values are spelt as codes, and stand far from the rest."""
    n_codes = next((place for place, value in enumerate(values) if not is_long_code(value)), len(values))
    for n in range(min(n_codes, MOST_CODES, len(values) - 2), 0, -1):
        apart = abs(values[n - 1] - values[n]) / abs(values[n] - values[-1])
        rows = counts[:n].sum()
        if (apart >= FAR and rows >= 2) or (
            apart >= NEAR and rows >= max(2 * COMMON_ROWS, COMMON_SHARE * counts.sum())
        ):
            return n
    return 0


def _n_negative_codes(values: Array, counts: Array) -> int:
    """A few negative values of an amount that is otherwise never negative, if they do not just continue its scale."""
    n = int(np.searchsorted(values, 0))
    if not 0 < n <= MOST_CODES or len(values) < n + 10 or counts[:n].max() < COMMON_ROWS:
        return 0
    if not all(value in _SHORT_CODES or is_long_code(value) for value in values[:n]):
        return 0
    is_apart = values[n] - values[n - 1] >= 4 * max(1, np.median(np.diff(values[n : n + 10])))
    return n if is_apart or counts[:n].max() >= 5 * counts[n : n + 10].max() else 0


def special_codes(attribute: Attribute, column: Array, weights: Array) -> list[float]:
    """The numbers in a column that plainly are codes, and not amounts."""
    if attribute.kind != "numeric" or attribute.unit:
        return []
    least = np.fmin.reduce(column)
    if not (least in _SHORT_CODES or is_long_code(least) or is_long_code(np.fmax.reduce(column))):
        return []
    finite = np.isfinite(column)
    values, ranks = np.unique(column[finite], return_inverse=True)
    counts = np.bincount(ranks, weights[finite])
    n_high = _n_long_codes(values[::-1], counts[::-1]) if len(values) and values[-1] > 0 else 0
    rest = values[: len(values) - n_high], counts[: len(values) - n_high]
    n_low = (_n_negative_codes(*rest) or _n_long_codes(*rest)) if least < 0 else 0
    return [*values[:n_low].tolist(), *values[len(values) - n_high :].tolist()]
