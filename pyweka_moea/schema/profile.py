"""How an attribute's training rows were spread, in cells that no model of the front cuts through."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import DAY_MS
from pyweka_moea.families.family import Family
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.structure.condition import Condition

TENTHS = np.arange(1, 10) / 10
FIRST_LOOK = 100  # rows, which mostly show that a column is not whole
MOST_SORTED_ROWS = 20_000  # the tenths of a longer column are those of a sample, taken by rank


def _is_plain(attribute: Attribute, column: Array) -> Array:
    return np.isfinite(column) & ~np.isin(column, attribute.special)


def _ends(attribute: Attribute, column: Array) -> tuple[float, float] | None:
    """Rounded outwards, so that no row's own need be stored."""
    if attribute.is_coded or not len(values := column[_is_plain(attribute, column)]):
        return None
    least, most = float(values.min()), float(values.max())
    if not 1e-290 < most - least < math.inf:
        return least, most
    step = DAY_MS if attribute.kind == "date" else 10.0 ** (math.floor(math.log10(most - least)) - 1)
    first, last = math.floor(least / step + 1e-9) * step, math.ceil(most / step - 1e-9) * step
    return float(f"{first:.13g}"), float(f"{last:.13g}")


def _gaps_at_tenths(attribute: Attribute, column: Array, weights: Array) -> Array:
    """`[below or above, tenth]`: the neighbouring values."""
    if attribute.is_coded or not (is_plain := _is_plain(attribute, column)).any():
        return np.zeros((2, 0))
    values = column[is_plain]
    weights = weights[is_plain]
    if len(values) > MOST_SORTED_ROWS:
        values = np.sort(values)[:: len(values) // MOST_SORTED_ROWS]
        weights = np.ones(len(values))
    distinct, ranks = np.unique(values, return_inverse=True)
    running = np.bincount(ranks, weights).cumsum()
    above = np.unique(np.searchsorted(running / running[-1], TENTHS)) + 1
    above = above[above < len(distinct)]
    return distinct[np.array([above - 1, above])]


def tenths(attributes: Sequence[Attribute], columns: dict[int, Array], weights: Array) -> dict[int, list[float]]:
    """Round numbers between each column's values, so that no row's own need be stored. One call rounds them all."""
    gaps = {index: _gaps_at_tenths(attributes[index], column, weights) for index, column in columns.items()}
    cuts = iter(round_threshold(*np.hstack([np.zeros((2, 0)), *gaps.values()])).tolist())
    return {index: list(islice(cuts, own.shape[1])) for index, own in gaps.items()}


@dataclass(frozen=True)
class Profile:
    """The cells are the labels, or the intervals that `cuts` make; then each special code; last, a missing value."""

    cuts: tuple[float, ...] = ()
    sums: tuple[tuple[float, ...], ...] = ()  # [cell, statistic], of the family before it has a model
    is_whole: bool = False  # every training value was a whole number
    is_flag: bool = False  # every one was 0 or 1
    ends: tuple[float, float] | None = None  # round numbers between which every training value lay

    @classmethod
    def of(cls, attribute: Attribute, column: Array, bounds: Iterable[float], family: Family, rows: Outcomes) -> Self:
        """A number is cut at these bounds: the rules', and its `tenths`, by which to tell later whether it drifts."""
        cuts, is_whole, is_flag = [], False, False
        if not attribute.is_coded:
            has_fractions = np.any(np.modf(column[:FIRST_LOOK][_is_plain(attribute, column[:FIRST_LOOK])])[0])
            values = column[:FIRST_LOOK] if has_fractions else column
            values = values[_is_plain(attribute, values)]
            cuts = sorted(bounds)
            is_whole = attribute.kind == "numeric" and not attribute.unit and bool((values == np.floor(values)).all())
            is_flag = is_whole and len(values) > 0 and values.min() == 0 and values.max() == 1
        profile = cls(tuple(cuts))
        sums = family.sums(rows, profile.cells(attribute, column), len(profile.values(attribute)))
        return cls(profile.cuts, tuple(map(tuple, sums.tolist())), is_whole, bool(is_flag), _ends(attribute, column))

    def cells(self, attribute: Attribute, column: Array) -> Array:
        """Each row's cell."""
        if attribute.is_coded:
            return np.where(column < 0, len(attribute.values), column)
        cells = np.searchsorted(self.cuts, column, side="right")
        for cell, code in enumerate(attribute.special, len(self.cuts) + 1):
            cells[column == code] = cell
        cells[np.isnan(column)] = len(self.cuts) + 1 + len(attribute.special)
        return cells

    def values(self, attribute: Attribute) -> Array:
        """A column with a value for each cell. An interval's is its least, unless that is a special code."""
        if attribute.is_coded:
            return np.append(np.arange(len(attribute.values)), -1)
        least = np.array([-np.inf, *self.cuts])
        least = np.where(np.isin(least, attribute.special), np.nextafter(least, np.inf), least)
        return np.concatenate([least, attribute.special, [np.nan]])

    def sums_where(self, condition: Condition, attribute: Attribute) -> Array:
        """Of the training rows that meet a condition whose bounds are among the cuts."""
        return np.array(self.sums)[condition.resolved(attribute).holds(self.values(attribute))].sum(axis=0)
