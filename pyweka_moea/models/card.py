"""What the two kinds of scorecard share: each line adds its points times a row's term, which is a whole number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.export.scoring import Scoring
from pyweka_moea.models.card_text import ALWAYS, Entry, bin_entries, entry_lines, points_text
from pyweka_moea.models.model import Model, Rule, require
from pyweka_moea.models.tally import Tally
from pyweka_moea.printing.numbers import counted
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
    is_prior_by_line: bool = False  # of a draft: as release 0.2 had it, so that its text gives the same scale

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

    @cached_property
    def _known_bins(self) -> dict[tuple[int, int], Bins]:
        return {}

    def bins_of(self, label: int, index: int) -> Bins:
        """An attribute's bins, apart from its slopes and the lines that it shares with others."""
        if (label, index) not in self._known_bins:
            lines = [Bin(rule.conditions[0], rule.points) for rule in self._steps.get((label, index), ())]
            self._known_bins[label, index] = Bins.of(index, self.schema.attributes[index], lines)
        return self._known_bins[label, index]

    @cached_property
    def n_conditions(self) -> int:
        """A bound between two bins of one attribute counts once."""
        size = sum(self._size(rule) for rule in self.rules if not is_step(rule))
        for group, rules in self._steps.items():
            as_written = sum(map(self._size, rules))
            size += as_written if as_written == 1 else min(as_written, self.bins_of(*group).size)
        return size

    @property
    def prior_points(self) -> Array:
        """The points on which the prior of the scale rests. Steps and the bins that they print as give the same."""
        if self.is_prior_by_line:
            return np.array([rule.points for rule in self.rules if rule.conditions], float)
        points = [r.points * most_steps(r) ** 0.5 for r in self.rules if is_tested(r) and not is_step(r)]
        for group, rules in self._steps.items():
            is_plain = len(rules) == 1 and self._size(rules[0]) == 1
            points += [rules[0].points] if is_plain else self.bins_of(*group).jumps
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

    @cached_property
    def _by_label(self) -> dict[int, list[Rule]]:
        rules: dict[int, list[Rule]] = {}
        for rule in self.shown_rules:
            rules.setdefault(rule.label, []).append(rule)
        return dict(sorted(rules.items()))

    def _slopes(self, label: int, index: int) -> list[Rule]:
        return [r for r in self._by_label[label] if r.slope and r.slope.attribute == index and not r.conditions]

    def _own_attributes(self, label: int) -> list[int]:
        """Those with bins or a slope of their own. The widest range of points comes first."""

        def reach(index: int) -> int:
            levels = [one.points for one in self.bins_of(label, index).every]
            return max(levels) - min(levels) + sum(abs(r.points) * most_steps(r) for r in self._slopes(label, index))

        own = {r.attributes[0] for r in self._by_label[label] if is_own(r)}
        return sorted(sorted(own), key=reach, reverse=True)

    def _other_rules(self, label: int) -> list[Rule]:
        return [rule for rule in self._by_label[label] if not is_own(rule)]

    @cached_property
    def as_printed(self) -> Self:
        """The same totals from lines that do not overlap: one for each bin that has points."""
        rules = []
        for label in self._by_label:
            for index in self._own_attributes(label):
                rules += self._slopes(label, index)
                rules += [Rule((c,), label, points=points) for c, points in self.bins_of(label, index).every if points]
            rules += self._other_rules(label)
        return replace(self, rules=tuple(rules))

    @property
    def printed_attributes(self) -> list[int]:
        """Those in use, in the order of print."""
        return list(dict.fromkeys(i for rule in (*self.as_printed.rules, *self.rules) for i in rule.attributes))

    def _met_lines(self, columns: dict[int, Array], n_rows: int, naming_classes: bool) -> list[str]:
        """For each row: the printed lines that give it points, the most first."""
        card = self.as_printed
        patterns, of_row = np.unique(card.keys(columns, n_rows), axis=0, return_inverse=True)
        names = [f" for {self.schema.class_names[rule.label]}:" if naming_classes else "" for rule in card.rules]
        texts = [f"(at {r.points:+d} {card.line_text(r)})" if r.slope else card.line_text(r) for r in card.rules]
        listings = []
        for gains in patterns[:, card.key_columns] * np.array([rule.points for rule in card.rules], int):
            lines = [line for line in np.argsort(-gains, kind="stable") if gains[line]]
            listings.append("; ".join(f"{gains[i]:+d}{names[i]} {texts[i]}" for i in lines) or "no line is met")
        return [listings[pattern] for pattern in of_row.ravel()]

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
                rate = float(family.observed(np.array(rule.counts)))
            records.append((self.line_text(rule), label, rule.points, covered, rate))
        frame = pd.DataFrame(records, columns=["conditions", "class", "points", "covered", "rate"])
        return frame.drop(columns="class") if self.schema.is_scalar else frame

    def _evidence(self, sums: Array, label: int) -> str:
        rows = float(self.family.rows(sums))
        if not rows or len(sums) < len(self.schema.seen):
            return counted(rows, "row")
        return f"{counted(rows, 'row')}, {self.schema.family_for(label, self.family).observed_text(sums)}"

    def _entry(self, rule: Rule) -> Entry:
        if rule.slope:
            reach = f"0 to {points_text(rule.points * rule.slope.n_steps)} in all"
            return Entry("", f"{rule.points:+d} {self.premise(rule)}", "", reach)
        evidence = "" if self.is_stale else self._evidence(np.array(rule.counts), rule.label)
        return Entry("", self.line_text(rule), points_text(rule.points), evidence)

    def _entries(self, label: int, with_zeros: bool) -> list[Entry]:
        """By bins, if the card knows how many rows each has."""
        rules = self._by_label[label]
        if self.is_stale or not all(index in self.schema.profiles for rule in rules for index in rule.attributes):
            return list(map(self._entry, rules))
        entries: list[Entry] = []
        for index in self._own_attributes(label):
            entries += map(self._entry, self._slopes(label, index))
            bins = self.bins_of(label, index)
            entries += bin_entries(self.schema, index, bins, lambda sums: self._evidence(sums, label), with_zeros)
        return entries + list(map(self._entry, self._other_rules(label))) or [Entry("", ALWAYS, "0", "")]

    def _card_lines(self, label: int, with_zeros: bool = True) -> list[str]:
        heading = [] if self.schema.is_scalar else [f"Points for {self.class_text(label)}:"]
        return heading + entry_lines(self._entries(label, with_zeros))

    def _instructions(self, aim: str) -> list[str]:
        lines = [f"# Add up the points that a row gets. {aim}" + " Counts are of training rows." * (not self.is_stale)]
        if any(rule.slope for rule in self.rules):
            lines.append("# `for each` counts whole steps up from the first value, and stops at the second.")
        return lines
