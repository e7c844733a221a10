"""How an attribute's training rows were spread, in cells that no model of the front cuts through."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.families.family import Family, Outcomes, weighted_quantiles
from pyweka_moea.structure.condition import Condition

TENTHS = np.arange(1, 10) / 10
MOST_SORTED_ROWS = 20_000  # the tenths of a longer column are those of a sample, taken by rank


def _tenths(values: Array, weights: Array) -> Array:
    """Round numbers between the values, so that no row's own value need be stored."""
    if len(values) > MOST_SORTED_ROWS:
        values = np.sort(values)[:: len(values) // MOST_SORTED_ROWS]
        weights = np.ones(len(values))
    distinct = np.unique(values)
    above = np.unique(np.searchsorted(distinct, weighted_quantiles(values, weights, TENTHS), side="right"))
    above = above[above < len(distinct)]
    return round_threshold(distinct[above - 1], distinct[above]) if len(above) else np.zeros(0)


@dataclass(frozen=True)
class Profile:
    """The cells are the labels, or the intervals that `cuts` make; then each special code; last, a missing value."""

    cuts: tuple[float, ...] = ()
    sums: tuple[tuple[float, ...], ...] = ()  # [cell, statistic], of the family before it has a model
    is_whole: bool = False  # every training value was a whole number
    is_flag: bool = False  # every one was 0 or 1

    @classmethod
    def of(cls, attribute: Attribute, column: Array, bounds: Iterable[float], family: Family, rows: Outcomes) -> Self:
        """A number is cut at these bounds, and at its tenths, by which to tell later whether it has drifted."""
        cuts, is_whole, is_flag = [], False, False
        if not attribute.is_coded:
            is_plain = np.isfinite(column) & ~np.isin(column, attribute.special)
            values = column[is_plain]
            cuts = sorted({*bounds, *(_tenths(values, rows.weights[is_plain]).tolist() if len(values) else ())})
            is_whole = attribute.kind == "numeric" and not attribute.unit and bool((values == np.floor(values)).all())
            is_flag = is_whole and len(values) > 0 and values.min() == 0 and values.max() == 1
        profile = cls(tuple(cuts))
        sums = family.sums(rows, profile.cells(attribute, column), len(profile.values(attribute)))
        return cls(profile.cuts, tuple(map(tuple, sums.tolist())), is_whole, bool(is_flag))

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
