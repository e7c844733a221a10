"""What the two kinds of scorecard share: each line adds its points times a row's term, which is a whole number."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.export.scoring import Scoring
from pyweka_moea.models.card_text import ALWAYS
from pyweka_moea.models.model import Model, Rule, require
from pyweka_moea.models.tally import Tally
from pyweka_moea.schema.bins import Bin, Bins
from pyweka_moea.structure.condition import Condition

MOST_POINTS = 10_000  # on one line; the table of totals grows with them
TIE_BREAK = 1e-9  # in log-odds, falling from class to class, so that the first of equal totals is the likeliest
BLOCK_ROWS = 65_536


def blocks(rows: Array) -> list[slice]:
    """A product turns each byte of a key into eight, so it takes a block at a time."""
    return [slice(first, first + BLOCK_ROWS) for first in range(0, max(1, len(rows)), BLOCK_ROWS)]


def most_steps(rule: Rule) -> int:
    return rule.slope.n_steps if rule.slope else 1


def is_tested(rule: Rule) -> bool:
    return bool(rule.conditions or rule.slope)


def is_own(rule: Rule) -> bool:
    """Whether it is one condition or one slope, and so one attribute's alone."""
    return len(rule.conditions) + (rule.slope is not None) == 1


def is_joint(rule: Rule) -> bool:
    return len(rule.conditions) + (rule.slope is not None) > 1


def is_step(rule: Rule) -> bool:
    """Such lines make up an attribute's bins."""
    return len(rule.conditions) == 1 and rule.slope is None


@dataclass(frozen=True, repr=False)
class Card(Model):
    """A row's key is its terms: a first column of ones for the lines that test nothing, then one for each other line.

    A line's `counts` are of the training rows that get points from it. At least one line tests nothing.
    """

    FORM = "scorecard"
    RULE_FIELDS = ("points", "counts")

    scale: float = 1.0
    offset: float = 0.0
    given_prior: tuple[float, ...] | None = None  # of a draft: `prior_points`, where they are not its own lines'

    def __post_init__(self) -> None:
        """Lines that were rewritten after the rows were counted take their counts from the profiles."""
        if self.knows_its_bins and self.training_sums and not all(rule.counts for rule in self.rules):
            object.__setattr__(self, "rules", tuple(map(self._with_counts, self.rules)))

    def _with_counts(self, rule: Rule) -> Rule:
        if rule.counts or not is_own(rule):
            return rule
        condition = rule.slope.conditions()[0] if rule.slope else rule.conditions[0]
        return replace(rule, counts=tuple(self.sums_where(condition).tolist()))

    @property
    def knows_its_bins(self) -> bool:
        """Whether it knows the training rows of each bin. A draft does not, nor an edited card, nor an old one."""
        profiles = self.schema.profiles
        return bool(profiles) and not self.is_stale and all(i in profiles for r in self.rules for i in r.attributes)

    @property
    def training_sums(self) -> tuple[float, ...]:
        return next((rule.counts for rule in self.rules if not is_tested(rule)), ())

    def sums_where(self, condition: Condition) -> Array:
        """Of the training rows that meet a bin's condition."""
        index = condition.attribute
        return self.schema.profiles[index].sums_where(condition, self.schema.attributes[index])

    @cached_property
    def key_columns(self) -> Array:
        """For each line, the column of the keys that has its terms."""
        tested = np.array([is_tested(rule) for rule in self.rules], bool)
        return tested.cumsum() * tested

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        terms = np.ones((1 + self.key_columns.max(initial=0), n_rows), np.uint8)
        for rule, premise, column in zip(self.rules, self.premises, self.key_columns, strict=True):
            if slope := rule.slope:
                terms[column] = slope.terms(columns[slope.attribute], self.schema.attributes[slope.attribute])
            for condition in premise:
                terms[column] *= condition.holds(columns[condition.attribute])
        return terms.T

    def _counted(self, tally: Tally, label: int) -> Self:
        """With each line's counts, and a line for `label` that tests nothing if there was none."""
        sums = tally.sums
        counts = np.sum([(tally.keys[block].T > 0).astype(float) @ sums[block] for block in blocks(sums)], axis=0)
        by_column = list(map(tuple, counts.tolist()))
        columns = zip(self.rules, self.key_columns.tolist(), strict=True)
        rules = [Rule(r.conditions, r.label, by_column[n], points=r.points, slope=r.slope) for r, n in columns]
        if all(map(is_tested, rules)):
            rules.append(Rule((), label, by_column[0]))
        return replace(self, rules=tuple(rules))

    @cached_property
    def _steps(self) -> dict[tuple[int, int], list[Rule]]:
        """The lines of one condition, by class and attribute."""
        steps: dict[tuple[int, int], list[Rule]] = {}
        for rule in filter(is_step, self.rules):
            steps.setdefault((rule.label, rule.conditions[0].attribute), []).append(rule)
        return steps

    def steps_of(self, label: int, index: int) -> list[Rule]:
        return self._steps.get((label, index), [])

    def slopes_of(self, label: int, index: int) -> list[Rule]:
        return [r for r in self.rules if r.slope and (r.label, r.slope.attribute, r.conditions) == (label, index, ())]

    def start_of(self, label: int) -> int:
        """The points that every row gets."""
        return sum(rule.points for rule in self.rules if rule.label == label and not is_tested(rule))

    @cached_property
    def _known_bins(self) -> dict[tuple[int, int], Bins]:
        return {}

    def bins_of(self, label: int, index: int) -> Bins:
        """An attribute's bins, apart from its slopes and the lines that it shares with others."""
        if (label, index) not in self._known_bins:
            lines = [Bin(rule.conditions[0], rule.points) for rule in self.steps_of(label, index)]
            self._known_bins[label, index] = Bins.of(index, self.schema.attributes[index], lines)
        return self._known_bins[label, index]

    @cached_property
    def n_conditions(self) -> int:
        """A bound between two bins of one attribute counts once."""
        size = sum(self._size(rule) for rule in self.rules if not is_step(rule))
        for group, rules in self._steps.items():
            as_written = sum(self._size(rule) for rule in rules if rule.points)
            size += as_written if as_written <= 1 else min(as_written, self.bins_of(*group).size)
        return size

    @property
    def prior_points(self) -> Array:
        """The points on which the prior of the scale rests. Steps and the bins that they print as give the same."""
        if self.given_prior is not None:
            return np.array(self.given_prior, float)
        points = [r.points * most_steps(r) ** 0.5 for r in self.rules if is_tested(r) and not is_step(r)]
        points += (jump for group in self._steps for jump in self.bins_of(*group).jumps)
        return np.array(points, float)

    def check(self) -> None:
        require(1e-100 < self.scale < 1e100 and abs(self.offset) < 1e100, "the scale or the offset is out of range")
        for rule in self.rules:
            require(abs(rule.points) * most_steps(rule) <= MOST_POINTS, f"a line gives over {MOST_POINTS:,} points")

    def _expanded(self) -> Iterator[tuple[tuple[Condition, ...], Rule]]:
        """Each line's premise as it is tested. A slope has one for each step."""
        for rule, premise in zip(self.rules, self.premises, strict=True):
            steps = [(self.schema.resolved(step),) for step in rule.slope.conditions()] if rule.slope else [()]
            yield from ((step + premise, rule) for step in steps)

    def scoring(self) -> Scoring:
        firsts = accumulate(map(most_steps, self.rules), initial=0)
        slopes = {first: rule.slope for first, rule in zip(firsts, self.rules, strict=False) if rule.slope}
        return replace(super().scoring(), slopes=slopes)

    def line_text(self, rule: Rule) -> str:
        return self.premise(rule) or ALWAYS

    @property
    def shown_rules(self) -> list[Rule]:
        """All but a line that gives every row nothing, unless the card has no other."""
        return [rule for rule in self.rules if is_tested(rule) or rule.points] or [self.rules[0]]

    @property
    def labels(self) -> list[int]:
        """The classes that have lines."""
        return sorted({rule.label for rule in self.shown_rules})

    def own_attributes(self, label: int) -> list[int]:
        """Those with bins or a slope of their own. The widest range of points comes first."""

        def reach(index: int) -> int:
            bins = self.bins_of(label, index)
            span = sum(rule.points * most_steps(rule) for rule in self.slopes_of(label, index))
            levels = [one.points for one in bins.every] + [one.points + span for one in bins.ordinary]
            return max(levels) - min(levels)

        own = {rule.attributes[0] for rule in self.rules if rule.label == label and is_own(rule)}
        return sorted(sorted(own), key=reach, reverse=True)

    @cached_property
    def as_printed(self) -> Self:
        """The same totals from lines that do not overlap: one for each bin that has points."""
        if self.is_stale:
            return self
        rules = []
        for label in self.labels:
            for index in self.own_attributes(label):
                rules += self.slopes_of(label, index)
                rules += [Rule((c,), label, points=points) for c, points in self.bins_of(label, index).every if points]
            rules += [rule for rule in self.rules if rule.label == label and is_joint(rule)]
        return replace(self, rules=(*rules, *(rule for rule in self.rules if not is_tested(rule))))

    @property
    def printed_attributes(self) -> list[int]:
        """Those in use, in the order of print."""
        return list(dict.fromkeys(i for rule in (*self.as_printed.rules, *self.rules) for i in rule.attributes))

    def on_scale(self) -> tuple["Card", float, float]:
        """The card whose points are shown, what one of them is worth, and the score from which they count."""
        return self, 1, 0

    @abstractmethod
    def lifted(self, kept: Collection[int] = (), most_start: int = MOST_POINTS) -> Self:
        """Of a draft: with its own keys, but made to get the scale and the offset that `from_zero` will need.

        Of several starting totals, none will then print as more than `most_start`.
        """

    @abstractmethod
    def from_zero(self, kept: Collection[int] = ()) -> Self:
        """The same predictions, with 0 for the safest bin of each attribute but those `kept`."""

    def to_frame(self) -> Any:
        """A row for each line, with the training weight that gets points from it, and the rate or mean there."""
        import pandas as pd

        records = []
        for rule in self.shown_rules:
            label = None if self.schema.is_scalar else self.schema.class_labels[rule.label]
            covered = rate = np.nan
            if not self.is_stale:
                family = self.schema.family_for(rule.label, self.family)
                covered = float(family.rows(np.array(rule.counts)))
                if len(rule.counts) >= len(self.schema.seen):  # the bins of very many classes know only their rows
                    rate = float(family.observed(np.array(rule.counts)))
            records.append((self.line_text(rule), label, rule.points, covered, rate))
        frame = pd.DataFrame(records, columns=["conditions", "class", "points", "covered", "rate"])
        return frame.drop(columns="class") if self.schema.is_scalar else frame

    def instructions(self, aim: str) -> list[str]:
        counts = "" if self.is_stale else " Counts are of training rows."
        lines = [f"# Add up the points that a row gets. {aim}{counts}"]
        if self.family.HAS_RELATIVITIES and not self.is_stale:
            lines.append(
                "# Or multiply the prediction for a total of 0 by the row's factors (x), and a slope's at each step."
            )
        if any(rule.slope for rule in self.rules):
            lines.append("# `for each` counts whole steps from the first value, and stops at the second.")
        return lines
