"""The rows on which a front is checked, in its schema's terms."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, checked_weights, unused_name
from pyweka_moea.data.evidence import Evidence, independent_rows, is_present, weighted_by
from pyweka_moea.data.matching import find_columns, find_names
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.intervals import Sample
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Rule
from pyweka_moea.schema.schema import Schema

T = TypeVar("T")


def numbered(keys: Array) -> tuple[Array, Array]:
    """A row for each distinct key, in the keys' order, and each row's position among those."""
    if keys.dtype.kind != "i" or int(keys.max()) - int(keys.min()) > 4 * len(keys):
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    keys = np.subtract(keys, keys.min(), dtype=np.intp)  # few whole numbers need no sorting
    row_of_key = np.full(keys.max() + 1, MISSING)
    row_of_key[keys] = np.arange(len(keys))
    is_used = row_of_key != MISSING
    return row_of_key[is_used], (is_used.cumsum() - 1)[keys]


@dataclass(frozen=True, eq=False)
class CheckedRows:
    table: Dataset  # every column that came, and only the rows that are scored
    kept: Array  # which of the caller's rows those are
    columns: dict[int, Array]  # those that some model of the front needs
    outcomes: Outcomes
    has_outcomes: bool  # if not, all are 0
    evidence: Evidence
    group: str | None
    _known: dict[Hashable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return "" if self.table.source == Dataset.source else Path(self.table.source).name

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.table.weights, self.evidence.subjects, self.evidence.weighting == "sampling")

    @cached_property
    def rows_per_weight(self) -> float:
        """The independent rows in a unit of weight, where a subject's rows may all be alike, as attributes are."""
        return self.sample.effective_rows() / self.table.weights.sum()

    @cached_property
    def outcome_numbers(self) -> Array:
        """Equal for rows of one outcome."""
        numbers = np.zeros(len(self), int)
        for column in self.outcomes.measurements:
            numbers = numbered(numbered(column)[1] * (numbers.max() + 1) + numbers)[1]
        return numbers

    @cached_property
    def independent_outcomes(self) -> Outcomes:
        """With weights that count independent rows, as in training."""
        return replace(self.outcomes, weights=self.evidence.weights)

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The models of a front share most of their lines and attributes."""
        if key not in self._known:
            self._known[key] = work_out()
        return self._known[key]

    def terms(self, rule: Rule, schema: Schema) -> Array:
        """For each row: whether it meets the rule, times its steps if the rule has a slope."""

        def work_out() -> Array:
            terms = np.ones(len(self), np.uint8)
            if slope := rule.slope:
                terms = slope.terms(self.columns[slope.attribute], schema.attributes[slope.attribute])
            for condition in rule.conditions:
                terms *= schema.resolved(condition).holds(self.columns[condition.attribute])
            return terms

        return self.remembered((rule.conditions, rule.slope), work_out)


def column_as_in_training(front: Front, data: Dataset, option: str) -> str | None:
    """The table's column of weights or of subjects, if the fit had one."""
    name = front.options.get(option)
    if name is None:
        return None
    names = [attribute.name for attribute in data.attributes]
    (position,) = find_names(names, [name], set())
    if position == MISSING:
        warn(f"{data.source}: training took its {option} from {name!r}, which is not here, so these rows have none")
        return None
    return names[position]


def _with_target(data: Dataset, schema: Schema) -> tuple[Dataset, bool]:
    """The table with the model's target as its class, which is added if need be, and whether any row has a value."""
    (position,) = find_columns(data, [schema.target])
    if position != MISSING:
        has_values = bool(is_present(data.attributes[position], data.columns[position]).any())
        return replace(data, class_index=position), has_values
    target = Attribute(unused_name(schema.target.name, [a.name for a in data.attributes]), "numeric")
    columns = (*data.columns, np.full(len(data), np.nan))
    return replace(data, attributes=(*data.attributes, target), columns=columns, class_index=-1), False


def checked_rows(front: Front, data: Dataset, weight: str | None, weighting: str, group: str | None) -> CheckedRows:
    schema = front.model_.schema
    data, has_outcomes = _with_target(data, schema)
    if weight is None and np.all(data.weights == 1):
        weight = column_as_in_training(front, data, "weight")
    data = checked_weights(data if weight is None else weighted_by(data, weight))
    outcomes, kept = Outcomes(np.zeros(len(data), int), data.weights), data.weights > 0
    if has_outcomes:
        outcomes, kept = schema.outcomes(data)
    if not kept.any():
        lacking = "an outcome like those of training, and a weight above zero" if has_outcomes else "a weight"
        raise InputError(f"{data.source}: " + (f"no row has {lacking}" if len(data) else "there are no rows to check"))
    is_noted = schema.has_classes and len(schema.seen) == len(schema.target.values)  # by the matching of classes
    if (left_out := np.count_nonzero(~kept & (data.weights > 0))) and not is_noted:
        warn(f"{data.source}: {left_out} of {len(data)} rows are left out, having no outcome like those of training")
    columns, _ = schema.columns(data, sorted({index for model in front.front_ for index in model.used_attributes}))
    columns = {index: column[kept] for index, column in columns.items()}
    group = column_as_in_training(front, data, "group") if group is None else group
    table = data.take(kept)
    weighting = front.options.get("weighting", weighting) if weighting == "auto" else weighting
    evidence = independent_rows(table, weighting, group)
    return CheckedRows(table, kept, columns, outcomes.take(kept), has_outcomes, evidence, group)
