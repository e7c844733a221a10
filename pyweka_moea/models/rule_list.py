"""Ordered lists: the first rule that a row satisfies decides. The last rule has no conditions."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.model import Model, Rule, require
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.printing.numbers import amount_text
from pyweka_moea.schema.schema import positive_class


@dataclass(frozen=True, repr=False)
class FirstMatch(Model):
    """A row's key is the position of the rule that decides it."""

    @property
    @abstractmethod
    def _outputs(self) -> Array:
        """`[rule, output]`."""

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        positions = np.full(n_rows, -1)
        waiting = np.arange(n_rows)
        for position, premise in enumerate(self.premises):
            rows = waiting
            for condition in premise:
                rows = rows[condition.holds(columns[condition.attribute][rows])]
                if not len(rows):
                    break
            positions[rows] = position
            waiting = waiting[positions[waiting] < 0]
            if not len(waiting):
                break
        return positions

    def predictions(self, keys: Array) -> Array:
        return self._outputs[keys]

    def bands(self) -> Bands:
        return Bands(self._outputs, np.array([rule.counts for rule in self.rules]))

    def check(self) -> None:
        for number, rule in enumerate(self.rules, 1):
            is_last = number == len(self.rules)
            require(bool(rule.conditions) != is_last, "the last rule, and only it, must have no conditions")
            require(rule.slope is None, f"rule {number} has a slope, which only a scorecard can")

    def _arithmetic(self) -> dict[str, Any]:
        return {"combination": "FIRST_MATCH", "outcomes": self._outputs, "start": np.zeros(self._outputs.shape[1])}

    def predict_rule(self, X: Any) -> Array:
        """The number of the rule that decides each row, from 1, as the model prints it."""
        return self.keys(*self.columns(X)) + 1

    def explain(self, X: Any) -> list[str]:
        """For each row, the rule that decided."""
        lines = [self._sentence(position) for position in range(len(self.rules))]
        return [lines[position] for position in self.keys(*self.columns(X))]

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        return {"rule": self.predict_rule(X)}

    def to_frame(self) -> Any:
        """A row for each rule, with what it gives and what its training rows had."""
        import pandas as pd

        rules = enumerate(self.rules)
        return pd.DataFrame([{"rule": i + 1, "conditions": self.premise(rule)} | self._record(i) for i, rule in rules])

    @abstractmethod
    def _record(self, position: int) -> dict[str, Any]: ...

    @abstractmethod
    def _heading(self) -> list[str]: ...

    @abstractmethod
    def _outcome(self, position: int) -> str:
        """What follows THEN."""

    @abstractmethod
    def _evidence(self, position: int) -> str:
        """The rule's comment."""

    def _sentence(self, position: int) -> str:
        rule = self.rules[position]
        opening = f"IF {self.premise(rule)} THEN" if rule.conditions else "ELSE"
        return f"R{position + 1}: {opening} {self._outcome(position)}"

    def _lines(self, every_total: bool) -> list[str]:
        lines = [*self._heading(), ""]
        for position in range(len(self.rules)):
            lines.append(self._sentence(position) + ("" if self.is_stale else f"  # {self._evidence(position)}"))
        return lines


@dataclass(frozen=True, repr=False)
class RuleList(FirstMatch):
    """Each rule gives a class."""

    FORM = "rule list"
    RULE_FIELDS = ("counts", "probabilities")

    @cached_property
    def _outputs(self) -> Array:
        if self.is_stale:
            return np.eye(len(self.schema.seen))[[rule.label for rule in self.rules]]
        return np.array([rule.probabilities for rule in self.rules])

    @cached_property
    def decisions(self) -> list[int]:
        """The class that each rule predicts, which a threshold may change."""
        return self.decide(self._outputs).tolist()

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        sums = np.zeros((len(self.rules), tally.sums.shape[1]))
        sums[tally.keys] = tally.sums
        probabilities = objective.outcomes(sums, np.array([rule.label for rule in self.rules]))
        return replace(self, rules=self._rules_with(sums, probabilities))

    def _rules_with(self, sums: Array, probabilities: Array) -> tuple[Rule, ...]:
        labels = probabilities.argmax(axis=1).tolist()
        outcomes = zip(self.rules, labels, sums.tolist(), probabilities.tolist(), strict=True)
        return tuple(Rule(rule.conditions, label, tuple(n), tuple(p)) for rule, label, n, p in outcomes)

    def check(self) -> None:
        super().check()
        for number, rule in enumerate(() if self.is_stale else self.rules, 1):
            is_whole = len(rule.counts) == len(rule.probabilities) == len(self.schema.seen) and min(rule.counts) >= 0
            require(is_whole, f"rule {number} lacks a count and a probability for each class")
            require(max(rule.probabilities) > 0, f"the probabilities of rule {number} are all 0")
            is_likeliest = rule.probabilities.index(max(rule.probabilities)) == rule.label
            require(is_likeliest, f"the class of rule {number} is not its most probable; use refit")

    def _record(self, position: int) -> dict[str, Any]:
        rule, label = self.rules[position], self.decisions[position]
        record = {"class": self.schema.class_labels[label]}
        if self.is_stale:
            return record | dict.fromkeys(["covered", "wrong", "probability"], np.nan)
        covered = sum(rule.counts)
        wrong = covered - rule.counts[label]
        return record | {"covered": covered, "wrong": wrong, "probability": rule.probabilities[label]}

    def _heading(self) -> list[str]:
        if self.is_stale:
            return ["# The first rule that fits a row decides."]
        heading = "# The first rule that fits a row decides. Counts are of training rows."
        positive = self.schema.positive
        if positive is None or positive == positive_class(self.schema.class_names, self.bands().sums.sum(axis=0)):
            return [heading]
        return [heading, f"The positive class is {self.class_text(positive)}."]

    def _outcome(self, position: int) -> str:
        return self.class_text(self.decisions[position])

    def _evidence(self, position: int) -> str:
        counts = self.rules[position].counts
        wrong = max(0.0, sum(counts) - counts[self.decisions[position]])
        return f"covers {amount_text(sum(counts))}, {amount_text(wrong)} wrong"
