"""What every form of model shares. A form says how its rules combine, and prints and exports itself."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError, warn
from pyweka_moea.export.pmml import pmml_document
from pyweka_moea.export.scoring import USUAL_REASONS, Scoring
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.family import Family, ScalarFamily
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.families.objectives.registry import objective_named
from pyweka_moea.models import note_lines
from pyweka_moea.models.held_out import HeldOut
from pyweka_moea.models.operating_point import OperatingPoint
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition, bound_text
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE
from pyweka_moea.structure.slope import Slope
from pyweka_moea.structure.spelling import commented, spelt

FACTOR_DECIMALS = 2  # a factor prints, and what prints is the model


@dataclass(frozen=True)
class Rule:
    """Its conditions and slope are the structure. The rest is its outcome, of which each form uses a part."""

    conditions: tuple[Condition, ...]
    label: int = 0
    counts: tuple[float, ...] = ()  # the family's sums over the training rows that the rule decides, or that meet it
    probabilities: tuple[float, ...] = ()
    points: int = 0  # on a card: what the class `label` gains, for each step if there is a slope
    slope: Slope | None = None
    score: float = 0.0  # in a list that is not for classes
    details: tuple[float, ...] = ()  # there too: the family's `band_details`

    @property
    def attributes(self) -> list[int]:
        """Each once, as they print."""
        return list(dict.fromkeys(part.attribute for part in (self.slope, *self.conditions) if part))


class Measure(NamedTuple):
    """What the search made small, as people quote it, on the training rows."""

    title: str
    figure: float
    unit: str = ""


@dataclass(frozen=True, repr=False)
class Model(ABC):
    """One model, as plain data. `X` is a DataFrame, an array or a Dataset; columns are matched by name.

    Made of a schema and rules alone it is a draft, which `estimate` completes.
    """

    FORM: ClassVar[str]
    RULE_FIELDS: ClassVar[tuple[str, ...]] = ()  # the parts of a rule's outcome that the form stores

    schema: Schema
    rules: tuple[Rule, ...]
    training_accuracy: float = 0.0
    training_loss: float = 0.0  # of the objective, lower being better
    objective: str = field(default="accuracy", kw_only=True)
    class_weights: tuple[float, ...] = field(default=(), kw_only=True)  # by which the probabilities lean, if they do
    threshold: OperatingPoint | None = field(default=None, kw_only=True)
    is_stale: bool = field(default=False, kw_only=True)  # the rules were edited after they were counted
    fitted_family: ScalarFamily | None = field(default=None, kw_only=True)
    held_out: HeldOut | None = field(default=None, kw_only=True, hash=False)
    shrinkage: float = field(default=1.0, kw_only=True)
    widening: float = field(default=1.0, kw_only=True)

    def __getstate__(self) -> dict[str, Any]:
        """What is cached stays out of a pickle."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Without what an earlier release had cached beside the fields."""
        self.__dict__.update({one.name: state[one.name] for one in fields(self) if one.name in state})

    @property
    def n_rules(self) -> int:
        return len(self.rules)

    @cached_property
    def n_conditions(self) -> int:
        return sum(map(self._size, self.rules))

    def _size(self, rule: Rule) -> int:
        sizes = (condition.size(self.schema.attributes[condition.attribute]) for condition in rule.conditions)
        return sum(sizes) + SLOPE_SIZE * (rule.slope is not None)

    @cached_property
    def used_attributes(self) -> list[int]:
        return sorted({index for rule in self.rules for index in rule.attributes})

    @cached_property
    def cost(self) -> float:
        """What it costs to learn the attributes that it uses, under the fit's `costs`."""
        return self.schema.cost_of(self.used_attributes)

    @property
    def structure(self) -> list[Rule]:
        """The rules without their outcomes."""
        return [Rule(rule.conditions, slope=rule.slope) for rule in self.rules]

    @cached_property
    def premises(self) -> list[tuple[Condition, ...]]:
        """Each rule's conditions as they are tested: with special codes left out, and typical values filled in."""
        return [tuple(map(self.schema.resolved, rule.conditions)) for rule in self.rules]

    @property
    def family(self) -> Family:
        return self.fitted_family or self.schema.unfitted_family

    @property
    def scalar_family(self) -> ScalarFamily:
        if self.fitted_family is None:
            raise InputError("this model predicts classes, and not a number, a count or a time to an event")
        return self.fitted_family

    @property
    def classes_(self) -> Array:
        """The classes seen in training, sorted: the columns of `predict_proba`."""
        return self.schema.class_labels[self.schema.sorted_order]

    @property
    def has_probabilities(self) -> bool:
        return self.schema.has_classes

    @property
    def is_read_for_risks(self) -> bool:
        """Or for its numbers, and not for its classes alone."""
        return self.objective == "log_loss" or self.schema.is_scalar

    @property
    def measure(self) -> Measure:
        loss = np.nan if self.is_stale else self.training_loss
        if self.fitted_family:
            return Measure(self.fitted_family.LOSS_TITLE, self.fitted_family.figure(loss))
        objective = objective_named(self.objective)
        return Measure(objective.TITLE, objective.figure(loss), objective.UNIT)

    def predict(self, X: Any) -> Array:
        """The class, the number, the expected count, or the log of the hazard ratio."""
        outputs = self.distribution(X)
        if self.schema.has_classes:
            return self.schema.class_labels[self.decide(outputs)]
        exposure = self.schema.exposure
        spans = None if exposure is None else self.schema.columns(X, [exposure])[0][exposure]
        if spans is not None and (is_faulty := (spans < 0) | np.isinf(spans)).any():
            source, first = (X.source, X.first_row) if isinstance(X, Dataset) else (Dataset.source, 0)
            name = self.schema.attributes[exposure or 0].name
            raise InputError(
                f"{source}, row {first + is_faulty.argmax() + 1}: the exposure {name!r} is negative or infinite"
            )
        return self.scalar_family.predictions(outputs, spans)

    def predict_proba(self, X: Any) -> Array:
        if not self.schema.has_classes:
            raise InputError(f"this model gives a {self.scalar_family.NOUN}, and has no classes to give probabilities")
        return self.distribution(X)[:, self.schema.sorted_order]

    def predict_range(self, X: Any) -> Array:
        """For each row, the two ends of a range that holds the number for 80 % of new rows."""
        if not self.family.has_ranges:
            raise InputError(f"only a model of a number gives a range, and this one's family is {self.schema.family}")
        return self.distribution(X)[:, 1:]

    def predict_risk(self, X: Any, time: Any) -> Array:
        """The probability of the event by that time. For several times, there is a column for each."""
        if not isinstance(self.family, Cox):
            raise InputError("only a model of the time to an event gives the risk by a time")
        keys = self.keys(*self.columns(X))
        risks = self.family.risks(self.scores(keys), self.family.checked_times(time), self.details(keys))
        return risks if np.ndim(time) else risks[:, 0]

    def distribution(self, X: Any) -> Array:
        """`[row, output]`: probabilities in the schema's class order, or what the family's `output_names` name."""
        return self.predictions(self.keys(*self.columns(X)))

    def decide(self, probabilities: Array) -> Array:
        """Each row's class, from its probabilities in the schema's order."""
        return probabilities.argmax(axis=1) if self.threshold is None else self.threshold.decide(probabilities)

    def require_counted(self) -> None:
        if self.is_stale:
            raise InputError(
                "this model's rules were changed by hand, and its figures are those of the old rules; count them "
                "again with `pyweka-moea refit MODEL.json DATA -o NEW.json`, or `refit` in Python"
            )

    def columns(self, X: Any) -> tuple[dict[int, Array], int]:
        self.require_counted()
        columns, n_rows = self.schema.columns(X, self.used_attributes)
        for index, typical in self._typical_texts.items():
            attribute = self.schema.attributes[index]
            if n_absent := np.count_nonzero(Condition.missing(index).holds(columns[index])):
                message = f"{attribute.name!r} was never missing in training, or too seldom; it counts as {typical}"
                warn(message, like="typical", column=attribute.name, rows=(int(n_absent), n_rows))
        return columns, n_rows

    @cached_property
    def _typical_texts(self) -> dict[int, str]:
        """What a missing value counts as, in the attributes whose training gaps were too few to tell."""
        used = {index: self.schema.attributes[index] for index in self.used_attributes}
        return {index: bound_text(one.typical, one) for index, one in used.items() if one.typical is not None}

    @abstractmethod
    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        """What the rules make of each row: all that its prediction depends on."""

    @abstractmethod
    def predictions(self, keys: Array) -> Array:
        """`[key, output]`, as in `distribution`."""

    def scores(self, keys: Array) -> Array:
        """Where a row has one score: the number, the log of the rate or of the hazard ratio, or the log-odds."""
        raise NotImplementedError

    def details(self, keys: Array) -> Array:
        """`[key, detail]`: the family's `band_details` of each key's band."""
        raise NotImplementedError

    @abstractmethod
    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """The same rules, with the counts and predictions of these rows. Only `estimate` calls it."""

    @abstractmethod
    def bands(self) -> Bands | None:
        """The training rows by their predictions, if the model knows them."""

    def tallied(self, tally: Tally) -> Bands:
        """The tally that it was just given, by prediction."""
        return Bands(self.predictions(tally.keys), tally.sums)

    def shrunk(self, factor: float) -> Self:
        """With the scores' spread multiplied by the factor, and their average prediction kept. A threshold is dropped.

        Points, counts and training figures stay. A form that is read for its classes is left as it is.
        """
        factor = max(round(factor, FACTOR_DECIMALS), 10.0**-FACTOR_DECIMALS)
        changes = self._shrinking(factor) if factor != 1 else {}
        return replace(self, **changes, shrinkage=self.shrinkage * factor, threshold=None) if changes else self

    def _shrinking(self, factor: float) -> dict[str, Any]:
        """The fields that `shrunk` changes."""
        return {}

    def widened(self, factor: float) -> Self:
        """With a number's ranges so many times as wide."""
        factor = round(factor, FACTOR_DECIMALS)
        changes = self._widening(factor) if factor != 1 and self.family.has_ranges else {}
        return replace(self, **changes, widening=self.widening * factor) if changes else self

    def _widening(self, factor: float) -> dict[str, Any]:
        return {}

    @abstractmethod
    def check(self) -> None:
        """Of a model from a file: a ValueError says what cannot be so."""

    @abstractmethod
    def explain(self, X: Any) -> list[str]:
        """For each row, one line that says what decided its prediction."""

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        """Columns that `predict --explain` adds beside the text."""
        return {}

    @abstractmethod
    def to_frame(self) -> Any:
        """The model as a DataFrame."""

    def bins(self) -> Any:
        raise InputError(f"a table of bins needs a scorecard with one total, and this is a model of {self._kind}")

    def reasons(self, X: Any, n: int = 4, wording: Mapping[str, str] | None = None) -> Any:
        raise InputError(f"reasons need a scorecard with one total, and this is a model of {self._kind}; use explain")

    def rescaled(self, points: float = 600, odds: float = 50, pdo: float = 20) -> Self:
        raise InputError(f"rescaling needs a scorecard for two classes, and this is a model of {self._kind}")

    @property
    def _kind(self) -> str:
        return f"the form {self.FORM!r}, with {len(self.schema.seen) or 'no'} classes"

    @abstractmethod
    def _arithmetic(self) -> dict[str, Any]:
        """The fields of a `Scoring` that depend on the form."""

    def scoring(self) -> Scoring:
        """The model as plain numbers, for predicting outside Python."""
        self.require_counted()
        subject = self.schema.positive if self.threshold is None else self.threshold.positive
        own: dict[str, Any] = {"premises": self.premises} | self._arithmetic()
        return Scoring(self.FORM, self.schema, family=self.family, decide=self.decide, subject=subject, **own)

    def to_sql(
        self,
        output: str = "predicted",
        dialect: str | None = None,
        *,
        of: Any = None,
        reasons: int = USUAL_REASONS,
        wording: Mapping[str, str] | None = None,
    ) -> str:
        """A SQL expression for one output of each row. NULL is the missing value.

        `output` is predicted, probability, rule, points, total, one of the family's (low, high, rate, score, risk_365),
        or reason_1, reason_2 and so on; `reasons` gives so many of those as named columns, in the user's `wording`.
        `dialect` is sqlite, duckdb, postgres or mysql; with none it is plain SQL, which the first three all run.
        A probability or points are `of` the positive class of two, or the predicted one of more, unless one is named.
        """
        from pyweka_moea.export.sql import sql_expression

        return sql_expression(self.scoring(), str(output), dialect, of, reasons, wording)

    def to_pmml(self, *, reasons: int | None = None, wording: Mapping[str, str] | None = None) -> str:
        """A PMML 4.4 document with every output. A card with one total gives 4 reason codes, or so many `reasons`."""
        return pmml_document(self.scoring(), reasons, wording)

    @abstractmethod
    def _lines(self, every_total: bool) -> list[str]:
        """The printed rules. `refit` obeys every line that is no comment."""

    def condition_text(self, condition: Condition) -> str:
        return self.schema.condition_text(condition)

    def premise(self, rule: Rule) -> str:
        """Beside an AND, `or missing` stands in brackets."""
        texts = [rule.slope.text(self.schema.attributes[rule.slope.attribute])] if rule.slope else []
        texts += map(self.condition_text, rule.conditions)
        return " AND ".join(f"({text})" if len(texts) > 1 and text.endswith(" or missing") else text for text in texts)

    def class_text(self, label: int) -> str:
        return f"{spelt(self.schema.target.name)} = {spelt(self.schema.class_names[label])}"

    def _role_lines(self) -> list[str]:
        """What is predicted, if it is not a class."""
        return note_lines.role_lines(self.schema, self.fitted_family) if self.fitted_family else []

    def _typical_lines(self) -> list[str]:
        return note_lines.typical_lines(self.schema, self._typical_texts)

    def held_out_lines(self) -> list[str]:
        """What to expect on new rows, if that is known."""
        unit = self.schema.timing.unit if self.schema.timing else ""
        return self.held_out.lines(self.is_read_for_risks, unit) if self.held_out else []

    def _notes(self) -> list[str]:
        """What a reader, or `refit`, must know besides the rules."""
        lines = note_lines.count_lines(self.schema, self.is_stale)
        if self.held_out and self.held_out.uneven:
            lines += commented(self.held_out.uneven.text())
        lines += self._typical_lines()
        for index in self.used_attributes:
            lines += note_lines.code_lines(self.schema.attributes[index])
        lines += note_lines.factor_lines(self.shrinkage, self.widening)
        if self.class_weights and self.has_probabilities:
            lines += note_lines.class_weight_lines(self.schema, self.class_weights)
        if self.threshold:
            lines.append(self.threshold.text(self.class_text(self.threshold.positive), self.held_out))
        return lines

    def text(self, every_total: bool = False) -> str:
        """The model as it prints. A card's table gathers its totals into bands, unless `every_total` is set."""
        parts = (self._role_lines() + self._lines(every_total), self._notes())
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        is_known = not (self.schema.is_scalar or self.is_stale)
        accuracy = f", training_accuracy={self.training_accuracy:.4f}" if is_known else ""
        return f"{type(self).__name__}(n_rules={self.n_rules}, n_conditions={self.n_conditions}{accuracy})"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'


def require(holds: Any, what: str) -> None:
    if not holds:
        raise ValueError(what)
