"""What both model forms share."""

import html
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from pyweka_moea.data.dataset import Array
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.schema import Schema


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    label: int
    counts: tuple[float, ...] = ()  # in a rule list: the training weight of each class that this rule decides
    probabilities: tuple[float, ...] = ()


@dataclass(frozen=True, repr=False)
class Model(ABC):
    """One classifier, as plain data. `X` is a DataFrame, an array or a Dataset; columns are matched by name."""

    schema: Schema
    rules: tuple[Rule, ...]
    training_accuracy: float
    training_loss: float  # the first objective, in [0, 1], lower being better

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @property
    def n_conditions(self) -> int:
        return sum(c.size(self.schema.attributes[c.attribute]) for rule in self.rules for c in rule.conditions)

    @property
    def classes_(self) -> Array:
        """The classes seen in training, sorted: the columns of `predict_proba`."""
        return self.schema.class_labels[self.schema.sorted_order]

    def predict(self, X: Any) -> Array:
        return self.schema.class_labels[self._distribution(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Array:
        return self._distribution(X)[:, self.schema.sorted_order]

    @abstractmethod
    def explain(self, X: Any) -> list[str]:
        """For each row, one line that says what decided its class."""

    @abstractmethod
    def to_frame(self) -> Any:
        """The model as a DataFrame."""

    @abstractmethod
    def _distribution(self, X: Any) -> Array:
        """Probabilities in the schema's class order. The predicted class has strictly the greatest."""

    def _columns(self, X: Any) -> tuple[dict[int, Array], int]:
        return self.schema.columns(X, sorted({c.attribute for rule in self.rules for c in rule.conditions}))

    def _text(self, condition: Condition) -> str:
        return condition.text(self.schema.attributes[condition.attribute])

    def _premise(self, rule: Rule) -> str:
        return " AND ".join(map(self._text, rule.conditions))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(n_rules={self.n_rules}, n_conditions={self.n_conditions}, "
            f"training_accuracy={self.training_accuracy:.4f})"
        )

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'
