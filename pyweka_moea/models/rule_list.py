"""An ordered rule list: the first rule that a row satisfies decides. The last rule has no conditions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.model import Arithmetic, Model, Rule, amount_text, rule_from_json
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.structure import json_checks as checks
from pyweka_moea.structure.schema import Schema, rarer_class


@dataclass(frozen=True, repr=False)
class RuleList(Model):
    """A row's key is the position of the rule that decides it."""

    FORM = "rule list"

    @cached_property
    def _probabilities(self) -> Array:
        return np.array([rule.probabilities for rule in self.rules])

    @cached_property
    def decisions(self) -> list[int]:
        """The class that each rule predicts, which a threshold may change."""
        return self.decide(self._probabilities).tolist()

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        positions, waiting = np.full(n_rows, -1), np.arange(n_rows)
        for position, rule in enumerate(self.rules):
            rows = waiting
            for condition in rule.conditions:
                rows = rows[condition.holds(columns[condition.attribute][rows])]
                if not len(rows):
                    break
            positions[rows] = position
            waiting = waiting[positions[waiting] < 0]
            if not len(waiting):
                break
        return positions

    def predictions(self, keys: Array) -> Array:
        return self._probabilities[keys]

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        sums = np.zeros((len(self.rules), tally.sums.shape[1]))
        sums[tally.keys] = tally.sums
        shares = objective.outcomes(sums, np.array([rule.label for rule in self.rules]))
        outcomes = zip(self.rules, shares.argmax(axis=1).tolist(), sums.tolist(), shares.tolist(), strict=True)
        return replace(self, rules=tuple(Rule(r.conditions, k, tuple(n), tuple(p)) for r, k, n, p in outcomes))

    def bands(self) -> Bands:
        return Bands(self._probabilities, np.array([rule.counts for rule in self.rules]))

    def arithmetic(self) -> Arithmetic:
        return Arithmetic("FIRST_MATCH", self._probabilities, np.zeros(len(self.schema.seen)))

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
        """A row for each rule, with the training weight that it decides and gets wrong."""
        import pandas as pd

        return pd.DataFrame([self._record(position) for position in range(len(self.rules))])

    def _record(self, position: int) -> dict[str, Any]:
        rule, label = self.rules[position], self.decisions[position]
        covered = np.nan if self.is_stale else sum(rule.counts)
        return {
            "rule": position + 1,
            "conditions": self.premise(rule),
            "class": self.schema.class_labels[label],
            "covered": covered,
            "wrong": covered - rule.counts[label],
            "probability": rule.probabilities[label],
        }

    def to_json(self) -> checks.Json:
        return {
            "rules": [self._rule_json(r) | {"counts": r.counts, "probabilities": r.probabilities} for r in self.rules]
        }

    @classmethod
    def from_json(cls, entry: checks.Json, schema: Schema) -> Self:
        rules = []
        for number, stored in enumerate(entry["rules"], 1):
            rule, is_last = rule_from_json(stored, schema), number == len(entry["rules"])
            checks.require(bool(rule.conditions) != is_last, "the last rule, and only it, must have no conditions")
            counts, shares = (checks.amounts(stored[key], len(schema.seen)) for key in ("counts", "probabilities"))
            checks.require(0 < max(shares) <= 1, f"the probabilities of rule {number} are not between 0 and 1")
            likeliest = shares.index(max(shares))
            checks.require(likeliest == rule.label, f"the class of rule {number} is not its most probable; use refit")
            rules.append(Rule(rule.conditions, rule.label, counts, shares))
        return cls(schema, tuple(rules))

    def _heading(self) -> str:
        heading = "The first rule that fits a row decides." + ("" if self.is_stale else " Counts are of training rows.")
        positive = self.schema.positive
        if positive is None or positive == rarer_class(self.schema.class_names, self.bands().sums.sum(axis=0)):
            return heading
        return f"{heading}\nThe positive class is {self.class_text(positive)}."

    def _outcome(self, position: int) -> str:
        return self.class_text(self.decisions[position])

    def _evidence(self, position: int) -> str:
        counts = self.rules[position].counts
        wrong = max(0.0, sum(counts) - counts[self.decisions[position]])
        return f"covers {amount_text(sum(counts))}, {amount_text(wrong)} wrong"

    def _sentence(self, position: int) -> str:
        rule = self.rules[position]
        opening = f"IF {self.premise(rule)} THEN" if rule.conditions else "ELSE"
        return f"R{position + 1}: {opening} {self._outcome(position)}"

    def _lines(self) -> list[str]:
        lines = [self._heading(), ""]
        for position in range(len(self.rules)):
            lines.append(self._sentence(position) + ("" if self.is_stale else f"  ({self._evidence(position)})"))
        return lines
