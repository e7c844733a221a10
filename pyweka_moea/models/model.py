"""What every form of model shares. A form says how its rules combine, and prints, stores and exports itself."""

import html
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pyweka_moea.data.dataset import Array
from pyweka_moea.export.pmml import pmml_document
from pyweka_moea.export.scoring import Scoring
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.operating_point import OperatingPoint
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.structure import json_checks as checks
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema
from pyweka_moea.structure.spelling import spelt

STALE = "These rules were changed by hand, so their training figures are unknown. `refit` counts them again."
WEIGHTED = "Counts and rates are the true ones. Predicted probabilities are weighted by class."


@dataclass(frozen=True)
class Rule:
    """Its conditions are the structure. The rest is its outcome, of which each form uses a part."""

    conditions: tuple[Condition, ...]
    label: int
    counts: tuple[float, ...] = ()  # in a list: the training weight of each class that this rule decides
    probabilities: tuple[float, ...] = ()
    points: int = 0  # in a scorecard: what the class `label` gains


class Arithmetic(NamedTuple):
    """A model as plain numbers, for predicting outside Python.

    FIRST_MATCH: the probabilities are the `outcomes` of the first rule that is met. Otherwise, scores begin at `start`
    and gain a rule's `outcomes` for each of its conditions that is met (VOTE), or once if all are (SUM). Probabilities
    are then the softmax of `sharpness` times the scores; a sharpness of 0 gives the highest score all of it.
    """

    combination: Literal["FIRST_MATCH", "VOTE", "SUM"]
    outcomes: Array  # [rule, class]
    start: Array
    sharpness: float = 0.0


@dataclass(frozen=True, repr=False)
class Model(ABC):
    """One classifier, as plain data. `X` is a DataFrame, an array or a Dataset; columns are matched by name.

    Made of a schema and rules alone it is a draft, which `refit` completes.
    """

    FORM: ClassVar[str]

    schema: Schema
    rules: tuple[Rule, ...]
    training_accuracy: float = 0.0
    training_loss: float = 0.0  # of the objective, lower being better
    objective: str = field(default="accuracy", kw_only=True)
    class_weights: tuple[float, ...] = field(default=(), kw_only=True)  # by which the probabilities lean, if they do
    threshold: OperatingPoint | None = field(default=None, kw_only=True)
    is_stale: bool = field(default=False, kw_only=True)  # the rules were edited after they were counted

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @cached_property
    def n_conditions(self) -> int:
        return sum(self._size(condition) for rule in self.rules for condition in rule.conditions)

    @cached_property
    def used_attributes(self) -> list[int]:
        return sorted({condition.attribute for rule in self.rules for condition in rule.conditions})

    @property
    def classes_(self) -> Array:
        """The classes seen in training, sorted: the columns of `predict_proba`."""
        return self.schema.class_labels[self.schema.sorted_order]

    @property
    def has_probabilities(self) -> bool:
        return True

    def predict(self, X: Any) -> Array:
        return self.schema.class_labels[self.decide(self.distribution(X))]

    def predict_proba(self, X: Any) -> Array:
        return self.distribution(X)[:, self.schema.sorted_order]

    def distribution(self, X: Any) -> Array:
        """Probabilities in the schema's class order."""
        return self.predictions(self.keys(*self.columns(X)))

    def decide(self, shares: Array) -> Array:
        """Each row's class, from its probabilities in the schema's order."""
        return shares.argmax(axis=1) if self.threshold is None else self.threshold.decide(shares)

    def columns(self, X: Any) -> tuple[dict[int, Array], int]:
        return self.schema.columns(X, self.used_attributes)

    @abstractmethod
    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        """What the rules make of each row: all that its prediction depends on."""

    @abstractmethod
    def predictions(self, keys: Array) -> Array:
        """The probabilities for these keys, in the schema's class order."""

    @abstractmethod
    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """The same rules, with the counts and probabilities of these rows. Only `refit` calls it."""

    @abstractmethod
    def bands(self) -> Bands | None:
        """The training rows by their probabilities, if the model knows them."""

    @abstractmethod
    def arithmetic(self) -> Arithmetic: ...

    @abstractmethod
    def explain(self, X: Any) -> list[str]:
        """For each row, one line that says what decided its class."""

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        """Columns that `predict --explain` adds beside the text."""
        return {}

    @abstractmethod
    def to_frame(self) -> Any:
        """The model as a DataFrame."""

    def scoring(self) -> Scoring:
        subject = self.schema.positive if self.threshold is None else self.threshold.positive
        premises = [rule.conditions for rule in self.rules]
        return Scoring(self.FORM, self.schema, premises, *self.arithmetic(), self.decide, subject)

    def to_sql(self, output: str = "class", dialect: str | None = None, *, of: Any = None) -> str:
        """A SQL expression for each row's class, probability, rule or points. NULL is the missing value.

        `dialect` is sqlite, duckdb, postgres or mysql; with none it is plain SQL, which the first three all run.
        A probability or points are `of` the positive class of two, or the predicted one of more, unless one is named.
        """
        from pyweka_moea.export.sql import sql_expression

        return sql_expression(self.scoring(), output, dialect, of)

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives the class, the probabilities, and the rule or the points."""
        return pmml_document(self.scoring())

    @abstractmethod
    def to_json(self) -> checks.Json:
        """The entries of a model file that are this form's own, `rules` among them."""

    @classmethod
    @abstractmethod
    def from_json(cls, entry: checks.Json, schema: Schema) -> Self:
        """The inverse of `to_json`."""

    @abstractmethod
    def _lines(self) -> list[str]:
        """The printed model."""

    def _size(self, condition: Condition) -> int:
        return condition.size(self.schema.attributes[condition.attribute])

    def condition_text(self, condition: Condition) -> str:
        return condition.text(self.schema.attributes[condition.attribute])

    def premise(self, rule: Rule) -> str:
        """Beside an AND, `or missing` stands in brackets."""
        texts = list(map(self.condition_text, rule.conditions))
        return " AND ".join(f"({text})" if len(texts) > 1 and text.endswith(" or missing") else text for text in texts)

    def class_text(self, label: int) -> str:
        return f"{spelt(self.schema.target.name)} = {spelt(self.schema.class_names[label])}"

    def _rule_json(self, rule: Rule) -> checks.Json:
        conditions = [c.to_json(self.schema.attributes[c.attribute]) for c in rule.conditions]
        return {"if": conditions, "then": self.schema.class_names[rule.label]}

    def _notes(self) -> list[str]:
        """What a reader, or `refit`, must know besides the rules."""
        notes = [STALE] if self.is_stale else []
        if self.class_weights and self.has_probabilities:
            weights = zip(self.schema.class_names, self.class_weights, strict=True)
            listed = ", ".join(f"{spelt(name)} {weight / min(self.class_weights):.6g}" for name, weight in weights)
            notes.append(f"{WEIGHTED}\nClass weights: {listed}.")
        if self.threshold:
            notes.append(self.threshold.text(self.class_text(self.threshold.positive)))
        return notes

    def __str__(self) -> str:
        return "\n\n".join(["\n".join(self._lines()), *self._notes()])

    def __repr__(self) -> str:
        accuracy = "" if self.is_stale else f", training_accuracy={self.training_accuracy:.4f}"
        return f"{type(self).__name__}(n_rules={self.n_rules}, n_conditions={self.n_conditions}{accuracy})"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'


def rule_from_json(entry: checks.Json, schema: Schema) -> Rule:
    """The conditions and the class, which every form stores alike."""
    conditions = []
    for test in entry["if"]:
        checks.require(test["attribute"] in schema.positions, f"{test['attribute']!r} is not a known attribute")
        index = schema.positions[test["attribute"]]
        conditions.append(Condition.from_json(test, index, schema.attributes[index]))
    return Rule(tuple(conditions), checks.position(entry["then"], schema.class_names, "class"))


def amount_text(weight: float) -> str:
    return f"{weight:.2f}".rstrip("0").rstrip(".")
