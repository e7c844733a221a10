"""Voting rules: each rule gives its class one point for every condition that a row meets."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.links import softmax
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.model import Model, Rule, require
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.printing.tables import aligned
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import spelt

CALIBRATION_CELLS = 100_000
SHARPNESS_RANGE, HALVINGS = (1e-3, 50.0), 12  # enough for three digits


def tie_offsets(n_classes: int) -> Array:
    """Less than a point, falling from class to class, so that the first of equals has the greatest score."""
    return -0.5 * np.arange(n_classes) / max(n_classes - 1, 1)


def likeliest_sharpness(tally: Tally, class_weights: Array) -> float:
    """The softmax scale of greatest likelihood. Targets are smoothed by one row, so that it is finite on clean data."""
    step = max(1, tally.sums.size // CALIBRATION_CELLS)
    leads, costs = tally.keys[::step] + tie_offsets(len(class_weights)), tally.sums[::step] * class_weights
    weights, smoothing = costs.sum(axis=1), 1 / (tally.sums.sum() + 1)
    target = (1 - smoothing) * (costs * leads).sum() + smoothing * weights @ leads.mean(axis=1)
    low, high = SHARPNESS_RANGE
    for _ in range(HALVINGS):
        middle = (low * high) ** 0.5
        too_sharp = weights @ (softmax(middle * leads.T).T * leads).sum(axis=1) > target
        low, high = (low, middle) if too_sharp else (middle, high)
    return float(f"{(low * high) ** 0.5:.3g}")


@dataclass(frozen=True, repr=False)
class VotingRules(Model):
    """A row's key is each class's points. `if_missing` marks the value that stands in for a missing one."""

    FORM = "voting rules"

    sharpness: float | None = None  # log-odds for each point of lead; None gives the paper's hard 0/1 predictions
    base_class: int | None = None  # in a model with no condition, this class starts with one point
    leads: tuple[tuple[int, float, float], ...] = ()  # of two classes: the second's lead, and each one's weight

    @property
    def has_probabilities(self) -> bool:
        return self.sharpness is not None

    def _size(self, rule: Rule) -> int:
        """Standing in for a missing value is no further condition."""
        return super()._size(Rule(tuple(replace(condition, if_missing=False) for condition in rule.conditions)))

    def _resolved(self, condition: Condition) -> Condition:
        """The conditions themselves say what a missing value counts as."""
        return condition.resolved(replace(self.schema.attributes[condition.attribute], typical=None))

    @cached_property
    def premises(self) -> list[tuple[Condition, ...]]:
        return [tuple(map(self._resolved, rule.conditions)) for rule in self.rules]

    @cached_property
    def _typical_texts(self) -> dict[int, str]:
        return dict.fromkeys(super()._typical_texts, "the commonest value")

    def _typical_lines(self) -> list[str]:
        """The table of points marks the condition that a missing value meets."""
        return []

    def _points(self) -> dict[Condition, Array]:
        table: dict[Condition, Array] = {}
        for rule in self.rules:
            for condition in rule.conditions:
                table.setdefault(condition, np.zeros(len(self.schema.seen), np.int64))[rule.label] += 1
        order = sorted(table, key=lambda c: (c.attribute, c.values or (), -np.inf if c.low is None else c.low))
        return {condition: table[condition] for condition in order}

    def _met(self, columns: dict[int, Array], n_rows: int) -> tuple[Array, Array]:
        """Which lines of the points table each row meets, and each row's totals."""
        points = self._points()
        met, totals = np.zeros((len(points), n_rows), bool), np.zeros((n_rows, len(self.schema.seen)), np.int64)
        for line, (condition, gains) in enumerate(points.items()):
            met[line] = self._resolved(condition).holds(columns[condition.attribute])
            totals[met[line]] += gains
        if self.base_class is not None:
            totals[:, self.base_class] += 1
        return met.T, totals

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        return self._met(columns, n_rows)[1]

    def predictions(self, keys: Array) -> Array:
        if self.sharpness is None:
            return np.eye(keys.shape[1])[keys.argmax(axis=1)]
        leads = keys - keys.max(axis=1, keepdims=True)  # so that equal leads give equal probabilities, to the last bit
        return softmax(self.sharpness * (leads + tie_offsets(keys.shape[1])).T).T

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """A draft with no sharpness keeps its hard predictions."""
        if self.sharpness is None:
            return self
        leads: list[tuple[int, float, float]] = []
        if len(self.schema.seen) == 2:
            values, groups = np.unique(tally.keys[:, 1] - tally.keys[:, 0], return_inverse=True)
            first, second = (np.bincount(groups, sums).tolist() for sums in tally.sums.T)
            leads += zip(values.tolist(), first, second, strict=True)
        leaning = objective.leaning(tally.sums, tally.keys.argmax(axis=1))
        return replace(self, sharpness=likeliest_sharpness(tally, leaning), leads=tuple(leads))

    def bands(self) -> Bands | None:
        if not self.leads:
            return None
        table = np.array(self.leads)
        return Bands(self.predictions(np.outer(table[:, 0], [0, 1])), table[:, 1:])

    def _arithmetic(self) -> dict[str, Any]:
        one_hot = np.eye(len(self.schema.seen))
        start = tie_offsets(len(one_hot)) + (0 if self.base_class is None else one_hot[self.base_class])
        votes = one_hot[[rule.label for rule in self.rules]]
        return {"combination": "VOTE", "outcomes": votes, "start": start, "sharpness": self.sharpness or 0.0}

    def check(self) -> None:
        require((self.base_class or 0) < len(self.schema.seen), f"{self.base_class} is not a known class")
        require(not self.leads or len(self.schema.seen) == 2, "only two classes have counts by lead")
        require(not any(rule.slope for rule in self.rules), "a rule has a slope, which only a scorecard can")

    def condition_text(self, condition: Condition) -> str:
        return super().condition_text(condition if condition.allows_no_value else replace(condition, if_missing=False))

    def explain(self, X: Any) -> list[str]:
        """For each row: the winner, the runner-up, and the points that set them apart."""
        met, totals = self._met(*self.columns(X))
        names, lines = self.schema.class_names, [(self.condition_text(c), gains) for c, gains in self._points().items()]
        if self.base_class is not None or len(names) == 1:
            return [f"{names[self.base_class or 0]}: every row gets this class"] * len(totals)
        explanations = []
        for row_met, row_totals in zip(met, totals, strict=True):
            first, second = np.argsort(-row_totals, kind="stable")[:2]
            leads = [(lines[i][1][first] - lines[i][1][second], lines[i][0]) for i in np.flatnonzero(row_met)]
            reasons = "; ".join(f"{lead:+d} {text}" for lead, text in sorted(leads, key=lambda x: -x[0]) if lead)
            verb = "beats" if row_totals[first] > row_totals[second] else "is listed before"
            verdict = f"{names[first]} ({row_totals[first]}) {verb} {names[second]} ({row_totals[second]})"
            explanations.append(f"{verdict}: {reasons}" if reasons else verdict)
        return explanations

    def to_frame(self) -> Any:
        """The points table: a row for each condition, and a column for each class."""
        import pandas as pd

        if self.base_class is not None:
            head_start = np.eye(len(self.schema.seen), dtype=np.int64)[[self.base_class]]
            return pd.DataFrame(head_start, ["always"], list(self.schema.class_names))
        points = self._points()
        return pd.DataFrame(list(points.values()), list(map(self._line, points)), list(self.schema.class_names))

    def _line(self, condition: Condition) -> str:
        stands_in = condition.if_missing and not condition.allows_no_value
        return self.condition_text(condition) + (" (or missing)" if stands_in else "")

    def _lines(self, every_total: bool) -> list[str]:
        names, target = list(map(spelt, self.schema.class_names)), spelt(self.schema.target.name)
        if self.base_class is not None:
            return [f"There is no rule to vote: every row gets {target} = {names[self.base_class]}."]
        lines = ["These rules vote: each gives its class one point for every condition that a row meets.", ""]
        for number, (rule, times) in enumerate(Counter(self.rules).items(), 1):
            name = f"R{number}" if times == 1 else f"R{number} (votes {times} times)"
            lines.append(f"{name}: IF {self.premise(rule)} THEN {target} = {names[rule.label]}")
        lines += ["", "# The same model as points. Add up each column; the highest wins, or the first of equals.", ""]
        table = [[self._line(c), *(str(gain or ".") for gain in gains)] for c, gains in self._points().items()]
        return lines + [f"# {line}" for line in aligned([["", *names], *table], n_words=1)]
