"""A card's lines on one attribute, as exclusive bins: every value falls in one, and gets its points alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.units import value_text
from pyweka_moea.schema.profile import Profile
from pyweka_moea.structure.condition import Condition, bound_text
from pyweka_moea.structure.spelling import comparisons, spelt

OTHERWISE = "otherwise"  # the labels that no bin above it lists
MISSING_BIN = "missing"
ANY_VALUE = "any value"  # but a special code
CODE = "code"
ROW_LETTERS = 38  # a longer list of labels would push every attribute's points far out
KEPT_TABLES = 1024  # the cards of a front have much in common, and each is asked several times
MOST_LISTED = 3  # more labels than this print as a range, or as `otherwise`


class Bin(NamedTuple):
    condition: Condition
    points: int


def _intervals(index: int, starts: Sequence[float | None], points: list[int]) -> list[Bin]:
    """Neighbouring cells with equal points make a bin."""
    runs = [next(cells) for _, cells in groupby(zip(starts, points, strict=True), lambda cell: cell[1])]
    ends = [start for start, _ in runs[1:]] + [None]
    return [Bin(Condition(index, start, end), level) for (start, level), end in zip(runs, ends, strict=True)]


def _sets(index: int, points: list[int]) -> list[Bin]:
    """Labels with equal points make a bin. Those with fewer points come first."""
    codes: dict[int, list[int]] = {}
    for code, level in enumerate(points):
        codes.setdefault(level, []).append(code)
    return [Bin(Condition(index, values=tuple(codes[level])), level) for level in sorted(codes)]


@lru_cache(KEPT_TABLES)
def _cells_met(attribute: Attribute, conditions: tuple[Condition, ...]) -> tuple[list[float], Array]:
    """The conditions' bounds, and `[condition, cell]` for the cells of a profile with those cuts."""
    cuts = sorted({bound for condition in conditions for bound in condition.bounds})
    values = Profile(tuple(cuts)).values(attribute)
    return cuts, np.array([c.resolved(attribute).holds(values) for c in conditions], bool).reshape(-1, len(values))


@dataclass(frozen=True)
class Bins:
    ordinary: list[Bin]  # intervals in order, or sets of labels
    special: list[Bin]  # one for each code
    missing: Bin
    is_missing_typical: bool  # a missing value just counts as the typical one

    @classmethod
    def of(cls, index: int, attribute: Attribute, lines: Sequence[Bin], start: int = 0) -> Self:
        """From lines that may overlap, and the points that every value gets."""
        return cls._of(index, attribute, tuple(lines), start)

    @classmethod
    @lru_cache(KEPT_TABLES)
    def _of(cls, index: int, attribute: Attribute, lines: tuple[Bin, ...], start: int) -> Self:
        conditions = tuple(line.condition for line in lines)
        cuts, met = _cells_met(attribute, conditions)
        points = (start + np.array([line.points for line in lines], int) @ met).tolist()
        n_ordinary = len(points) - len(attribute.special) - 1
        if not attribute.is_coded:
            ordinary = _intervals(index, [None, *cuts], points[:n_ordinary])
        elif attribute.ordered:
            ordinary = _intervals(index, [None, *map(float, range(1, n_ordinary))], points[:n_ordinary])
        else:
            ordinary = _sets(index, points[:n_ordinary])
        codes = zip(attribute.special, points[n_ordinary:-1], strict=True)
        special = [Bin(Condition(index, special=(code,)), level) for code, level in codes]
        if special and len(ordinary) == 1 and ordinary[0].points:  # `is not missing` would take in the codes
            halves = Condition(index, high=0.0), Condition(index, low=0.0)
            ordinary = [Bin(half, ordinary[0].points) for half in halves]
        is_typical = attribute.typical is not None and not any(c.speaks_of_missing for c in conditions)
        return cls(ordinary, special, Bin(Condition.missing(index), points[-1]), is_typical)

    @property
    def exceptions(self) -> list[Bin]:
        """The bins that stand outside the attribute's order."""
        return self.special if self.is_missing_typical else [*self.special, self.missing]

    @property
    def every(self) -> list[Bin]:
        return self.ordinary + self.exceptions

    @property
    def _has_sets(self) -> bool:
        return not self.ordinary or self.ordinary[0].condition.values is not None

    @property
    def size(self) -> int:
        """In conditions: each bound between bins or label outside the largest set, and each exception with points."""
        if self._has_sets:
            sizes = [len(one.condition.values or ()) for one in self.ordinary]
            n_ordinary = sum(sizes) - max(sizes, default=0)
        else:
            n_ordinary = len(self.ordinary) - 1
        return max(1, n_ordinary + sum(one.points != 0 for one in self.exceptions))

    @property
    def jumps(self) -> list[int]:
        """The points of the fewest lines that give these bins, however the lines were in fact written."""
        levels = [one.points for one in self.ordinary] or [0]
        if self._has_sets:
            base = min(levels, key=abs)
            jumps = [level - base for level in levels]
        else:
            jumps = [after - before for before, after in pairwise(levels)]
        return jumps + [min(abs(one.points - level) for level in levels) for one in self.exceptions]


def _label_text(label: str) -> str:
    """In a bin, a few more words have a meaning."""
    is_reserved = label.lower() in (OTHERWISE, MISSING_BIN, ANY_VALUE) or "to" in label.lower().split()
    return repr(label) if is_reserved else spelt(label)


def _labels_text(condition: Condition, attribute: Attribute, width: float = math.inf) -> str:
    labels = [attribute.values[code] for code in condition.codes(attribute)]
    if attribute.ordered and len(labels) > MOST_LISTED and f"{labels[0]} to {labels[-1]}" not in attribute.codes:
        return f"{_label_text(labels[0])} to {_label_text(labels[-1])}"
    lines: list[str] = []
    for label in map(_label_text, labels):
        if lines and len(lines[-1]) + len(label) < width:
            lines[-1] += f", {label}"
        else:
            lines.append(label)
    return ",\n".join(lines)


def _interval_text(condition: Condition, attribute: Attribute, is_whole: bool) -> str:
    """`under 100`, `100 to under 125` or `125 or more`. Of whole numbers, the second is `100 to 124`."""
    low, high = condition.low, condition.high
    ends = {sign: bound_text(bound, attribute) for sign, bound in comparisons(low, high, attribute)}
    is_whole = is_whole and low not in attribute.special and all(b % 1 == 0 and abs(b) < 1e15 for b in condition.bounds)
    if is_whole and low is not None and high is not None:
        ends = {">=": ends[">="], "<=": value_text(attribute, high - 1)}
    if len(ends) == 1:
        ((sign, bound),) = ends.items()
        return {"<": "under {}", "<=": "up to {}", ">": "over {}", ">=": "{} or more"}[sign].format(bound)
    first = ends.get(">=") or f"over {ends['>']}"
    last = ends.get("<=") or f"under {ends['<']}"
    return first if first == last else f"{first} to {last}"


def bin_text(condition: Condition, attribute: Attribute, profile: Profile | None) -> str:
    if condition.allows_no_value or condition.allows_any_value:
        return MISSING_BIN if condition.allows_no_value else ANY_VALUE
    if condition.special:
        return f"{CODE} {value_text(attribute, condition.special[0])}"
    if attribute.is_coded:
        return _labels_text(condition, attribute)
    if profile and profile.is_flag and len(condition.bounds) == 1 and 0 < condition.bounds[0] <= 1:
        return str(int(condition.high is None))
    return _interval_text(condition, attribute, profile is not None and profile.is_whole)


def label_rows(bins: Bins, attribute: Attribute) -> list[tuple[str, Bin]]:
    """The bins of labels in the order of print, each with its text. A long list goes on in a further line."""
    # A new label is missing, so `otherwise` may stand only for labels that have a missing value's points.
    many = (one for one in bins.ordinary if len(one.condition.values or ()) > MOST_LISTED)
    rest = next((one for one in many if one.points == bins.missing.points), None)
    rows = [(_labels_text(one.condition, attribute, ROW_LETTERS), one) for one in bins.ordinary if one is not rest]
    return [*rows, (OTHERWISE, rest)] if rest else rows
