"""Voting rules: each rule gives its class one point for every condition that a row meets."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import printable
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.model import Model


def tie_offsets(n_classes: int) -> Array:
    """Less than a point, falling from class to class, so that the first of equals has the greatest score."""
    return -0.5 * np.arange(n_classes) / max(n_classes - 1, 1)


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, repr=False)
class VotingRules(Model):
    sharpness: float | None = None  # log-odds for each point of lead; None gives the paper's hard 0/1 predictions
    base_class: int | None = None  # where no attribute is usable, this class starts with one point

    def _points(self) -> dict[Condition, Array]:
        table: dict[Condition, Array] = {}
        for rule in self.rules:
            for condition in rule.conditions:
                table.setdefault(condition, np.zeros(len(self.schema.seen), np.int64))[rule.label] += 1
        order = sorted(table, key=lambda c: (c.attribute, c.values or (), -np.inf if c.low is None else c.low))
        return {condition: table[condition] for condition in order}

    def _met(self, X: Any) -> tuple[Array, Array]:
        """Which lines of the points table each row meets, and each row's totals."""
        columns, n_rows = self._columns(X)
        points = self._points()
        met, totals = np.zeros((len(points), n_rows), bool), np.zeros((n_rows, len(self.schema.seen)), np.int64)
        for line, (condition, gains) in enumerate(points.items()):
            met[line] = condition.holds(columns[condition.attribute])
            totals[met[line]] += gains
        if self.base_class is not None:
            totals[:, self.base_class] += 1
        return met.T, totals

    def _distribution(self, X: Any) -> Array:
        _, totals = self._met(X)
        if self.sharpness is None:
            return np.eye(totals.shape[1])[totals.argmax(axis=1)]
        return softmax(self.sharpness * (totals + tie_offsets(totals.shape[1])))

    def explain(self, X: Any) -> list[str]:
        """For each row: the winner, the runner-up, and the points that set them apart."""
        met, totals = self._met(X)
        names, lines = self.schema.class_names, [(self._text(c), gains) for c, gains in self._points().items()]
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

        points = self._points()
        return pd.DataFrame(list(points.values()), list(map(self._line, points)), list(self.schema.class_names))

    def _line(self, condition: Condition) -> str:
        return self._text(condition) + (" (or missing)" if condition.if_missing else "")

    def __str__(self) -> str:
        names, target = list(map(printable, self.schema.class_names)), printable(self.schema.target.name)
        if self.base_class is not None:
            return f"No attribute tells the classes apart: every row gets {target} = {names[self.base_class]}."
        lines = ["These rules vote: each gives its class one point for every condition that a row meets.", ""]
        for number, rule in enumerate(self.rules, 1):
            lines.append(f"R{number}: IF {self._premise(rule)} THEN {target} = {names[rule.label]}")
        lines += ["", "The same model as points. Add up each column; the highest wins, or the first of equals.", ""]
        table = [("", names)]
        table += [(self._line(c), [str(gain or ".") for gain in gains]) for c, gains in self._points().items()]
        width = max(len(text) for text, _ in table)
        for text, cells in table:
            lines.append("  ".join([text.ljust(width), *map(str.rjust, cells, map(len, names))]))
        return "\n".join(lines)
