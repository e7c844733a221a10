"""An ordered rule list: the first rule that a row satisfies decides. The last rule has no conditions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import printable
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.sql import case_expression


def _amount(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, repr=False)
class RuleList(Model):
    def predict_rule(self, X: Any) -> Array:
        """The number of the rule that decides each row, from 1, as the model prints it."""
        columns, n_rows = self._columns(X)
        numbers, waiting = np.zeros(n_rows, np.int64), np.arange(n_rows)
        for number, rule in enumerate(self.rules, 1):
            rows = waiting
            for condition in rule.conditions:
                rows = rows[condition.holds(columns[condition.attribute][rows])]
            numbers[rows] = number
            waiting = waiting[numbers[waiting] == 0]
        return numbers

    def _distribution(self, X: Any) -> Array:
        return np.array([rule.probabilities for rule in self.rules])[self.predict_rule(X) - 1]

    def explain(self, X: Any) -> list[str]:
        """For each row, the rule that decided."""
        lines = [f"R{number}: {self._sentence(rule)}" for number, rule in enumerate(self.rules, 1)]
        return [lines[number - 1] for number in self.predict_rule(X)]

    def to_frame(self) -> Any:
        """A row for each rule, with the training weight that it decides and gets wrong."""
        import pandas as pd

        records = [
            {
                "rule": number,
                "conditions": self._premise(rule),
                "class": self.schema.class_labels[rule.label],
                "covered": sum(rule.counts),
                "wrong": sum(rule.counts) - rule.counts[rule.label],
                "probability": rule.probabilities[rule.label],
            }
            for number, rule in enumerate(self.rules, 1)
        ]
        return pd.DataFrame(records)

    def to_sql(self) -> str:
        """A standard SQL CASE expression that gives the same predictions. NULL is the missing value."""
        return case_expression(self)

    def _sentence(self, rule: Rule) -> str:
        outcome = f"{printable(self.schema.target.name)} = {printable(self.schema.class_names[rule.label])}"
        return f"IF {self._premise(rule)} THEN {outcome}" if rule.conditions else f"ELSE {outcome}"

    def __str__(self) -> str:
        lines = ["The first rule that fits a row decides. Counts are of training rows.", ""]
        for number, rule in enumerate(self.rules, 1):
            covered = sum(rule.counts)
            counts = f"covers {_amount(covered)}, {_amount(covered - rule.counts[rule.label])} wrong"
            lines.append(f"R{number}: {self._sentence(rule)}  ({counts})")
        return "\n".join(lines)
