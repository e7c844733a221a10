"""How sure a figure is, counting evidence in independent rows.

A figure comes with each row's *influence*: its derivative by that row's weight. The figure's variance is the sum,
over independent units, of each unit's squared weighted influence. That is the sandwich estimate, and one formula
serves counts, sampling weights and subjects with several rows.

An interval reaches 1.96 standard errors each way, and further where the variance is itself unsure: by Student's t with
few subjects, and under a long tail also on the side to which the figure is skewed.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array

Z_95 = 1.959963984540054
Z_99 = 2.5758293035489004
# Where one row makes nearly all of a variance, the series for a long tail would give an interval that says nothing.
FEWEST_DEGREES = 3.0
MOST_LEAN = 1.5  # standard errors


class Interval(NamedTuple):
    """A figure with its 95 % interval. What is undefined is NaN."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def named(cls, figures: dict[str, float], name: str) -> Self:
        """The inverse of `flattened`."""
        return cls(*(figures.get(name + end, math.nan) for end in ("", "_low", "_high")))


class Influenced(NamedTuple):
    """A figure with each row's influence on it."""

    value: float
    influence: Array

    def over(self, whole: "Influenced") -> "Influenced":
        if not whole.value > 0:
            return undefined(len(self.influence))
        value = self.value / whole.value
        return Influenced(value, (self.influence - value * whole.influence) / whole.value)

    def scaled(self, factor: float, plus: float = 0.0) -> "Influenced":
        return Influenced(self.value * factor + plus, self.influence * factor)


def undefined(n_rows: int) -> Influenced:
    return Influenced(math.nan, np.zeros(n_rows))


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else math.nan


def t_95(degrees: float) -> float:
    """Student's 97.5 % point, by Fisher's series in 1 / degrees. It is within 1 % from two degrees of freedom."""
    return Z_95 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.5558 / degrees**3 + 1.5895 / degrees**4


def wilson_interval(hits: float, rows: float) -> tuple[float, float]:
    """Wilson's 95 % score interval, which stays honest for few rows and for rates near 0 or 1."""
    if rows <= 0:
        return 0.0, 1.0
    centre = hits + Z_95**2 / 2
    reach = Z_95 * math.sqrt(max(0.0, hits * (1 - hits / rows)) + Z_95**2 / 4)
    return max(0.0, (centre - reach) / (rows + Z_95**2)), min(1.0, (centre + reach) / (rows + Z_95**2))


def poisson_interval(rate: float, exposure: float) -> tuple[float, float]:
    """The 95 % score interval of a rate of events."""
    if exposure <= 0:
        return 0.0, math.inf
    centre = rate * exposure + Z_95**2 / 2
    reach = Z_95 * math.sqrt(rate * exposure + Z_95**2 / 4)
    return max(0.0, (centre - reach) / exposure), (centre + reach) / exposure


def differ(one: Interval, other: Interval) -> bool:
    """Whether two independent figures differ by more than chance makes them once in a hundred times.

    This is Newcombe's method: the variance of each comes from the side of its interval that faces the other.
    """
    lower, upper = sorted((one, other))
    reach = math.hypot(lower.high - lower.value, upper.value - upper.low)
    return bool(upper.value - lower.value > reach * Z_99 / Z_95)


class SubjectRows(NamedTuple):
    """The original rows, which must be summed by subject even after they have been merged."""

    subjects: Array
    weights: Array
    merged_into: Array


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows' weights, and how much independent evidence they hold."""

    weights: Array
    squares: Array  # what multiplies a row's squared influence: its count, or its sampling weight squared
    by_subject: SubjectRows | None = None
    has_long_tails: bool = False  # as numbers and counts may have, whose figures a few rows can then decide

    @classmethod
    def of(cls, weights: Array, subjects: Array | None = None, sampling: bool = False) -> Self:
        """With `subjects` or `sampling`, only the ratios of the weights matter to an interval."""
        weights = np.asarray(weights, float)
        if subjects is None:
            return cls(weights, weights**2 if sampling else weights)
        codes = np.unique(subjects, return_inverse=True)[1]
        return cls(weights, weights**2, SubjectRows(codes, weights, np.arange(len(weights))))

    def merged(self, group_of_row: Array, n_groups: int) -> Self:
        """One row for each group. Figures are unchanged if a group's rows have one outcome and one prediction."""
        rows = self.by_subject
        return replace(
            self,
            weights=np.bincount(group_of_row, self.weights, n_groups),
            squares=np.bincount(group_of_row, self.squares, n_groups),
            by_subject=rows and rows._replace(merged_into=group_of_row[rows.merged_into]),
        )

    def take(self, selected: Array) -> Self:
        """The rows where a mask is true."""
        rows = self.by_subject
        if rows is not None:
            kept = selected[rows.merged_into]
            positions = selected.cumsum() - 1
            rows = SubjectRows(rows.subjects[kept], rows.weights[kept], positions[rows.merged_into[kept]])
        return replace(self, weights=self.weights[selected], squares=self.squares[selected], by_subject=rows)

    def _units(self, influence: Array) -> tuple[Array, Array]:
        """The weighted influences of the independent units, and how many units have each."""
        rows = self.by_subject
        if rows is None:
            sizes = np.divide(self.squares, self.weights, out=np.ones(len(influence)), where=self.weights > 0)
            return sizes * influence, self.weights / sizes
        sums = np.bincount(rows.subjects, rows.weights * influence[rows.merged_into])
        return sums, np.ones(len(sums))

    def variance(self, influence: Array) -> float:
        if self.by_subject is None:
            return float(self.squares @ influence**2)
        sums, _ = self._units(influence)
        return float(sums @ sums)

    @cached_property
    def _plain_reach(self) -> float:
        """In standard errors. The figure was fitted to these very subjects, so their variance is too small too."""
        if self.by_subject is None:
            return Z_95
        n_subjects = self.effective_rows()
        return t_95(n_subjects - 1) * math.sqrt(n_subjects / (n_subjects - 1)) if n_subjects > 1.01 else math.nan

    def reaches(self, influence: Array) -> tuple[float, float]:
        """How far a figure's 95 % interval reaches below it, and above."""
        error = math.sqrt(self.variance(influence))
        reach, lean = self._plain_reach, 0.0
        if self.has_long_tails and error > 0:
            units, counts = self._units(influence / error)
            squares = counts * units**2
            degrees = max(2 / float(squares @ units**2), FEWEST_DEGREES)  # Satterthwaite's
            reach = max(reach, t_95(degrees))
            lean = float(squares @ units) * (2 * reach**2 + 1) / 6  # Cornish and Fisher's term for skewness
            lean = min(max(lean, -MOST_LEAN), MOST_LEAN)
        return error * (reach + max(-lean, 0)), error * (reach + max(lean, 0))

    def effective_rows(self, among: Array | None = None) -> float:
        """Kish's effective number of rows or subjects, of all or of those in a mask."""
        among = np.ones(len(self.weights)) if among is None else among.astype(float)
        variance = self.variance(among)
        return float(self.weights @ among) ** 2 / variance if variance else 0.0

    def total(self, values: Array) -> Influenced:
        values = np.asarray(values, float)
        return Influenced(float(self.weights @ values), values)

    def mean(self, values: Array, per: Array | None = None) -> Influenced:
        """The weighted sum of `values` over that of `per`, which is 1 for each row unless it is given."""
        return self.total(values).over(self.total(np.ones(len(values)) if per is None else per))

    def interval(self, figure: Influenced, least: float = -math.inf, most: float = math.inf) -> Interval:
        below, above = self.reaches(figure.influence)
        low, high = (min(max(end, least), most) for end in (figure.value - below, figure.value + above))
        return Interval(figure.value, low, high)

    def positive_interval(self, figure: Influenced) -> Interval:
        """Taken in the logarithm, for a figure that cannot be negative. At zero, nothing bounds it."""
        if not figure.value > 0:
            return Interval(figure.value)
        below, above = (math.exp(min(reach / figure.value, 700)) for reach in self.reaches(figure.influence))
        return Interval(figure.value, figure.value / below, figure.value * above)

    def rate_interval(self, rate: Influenced, among: Array | None = None) -> Interval:
        """Wilson's interval, for as many independent rows as would give the rate its variance."""
        if math.isnan(rate.value):
            return Interval()
        value = min(max(rate.value, 0.0), 1.0)
        variance = self.variance(rate.influence) * (self._plain_reach / Z_95) ** 2
        if 1e-12 < value < 1 - 1e-12 and variance > 1e-20:
            # A few subjects may vary very little by chance, but they never hold more evidence than their rows.
            rows = min(value * (1 - value) / variance, replace(self, by_subject=None).effective_rows(among))
        else:
            rows = self.effective_rows(among)
        return Interval(value, *wilson_interval(value * rows, rows))

    def rate(self, hits: Array, among: Array | None = None) -> Interval:
        """The share of hits, of all rows or of those in a mask."""
        return self.rate_interval(self.mean(hits if among is None else hits & among, among), among)


def flattened(figures: dict[str, Any]) -> dict[str, float]:
    """Plain numbers by name, with an interval's ends under the name and `_low` or `_high`."""
    flat: dict[str, float] = {}
    for name, figure in figures.items():
        if isinstance(figure, Interval):
            flat |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
        else:
            flat[name] = figure
    return {name: float(value) for name, value in flat.items()}
