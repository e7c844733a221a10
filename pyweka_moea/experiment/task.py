"""A table as learners are tested on it: what is predicted, which rows are kept for testing, and which go together."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.evidence import subject_numbers, without
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.schema.schema import Schema

_converted: dict[str, dict[frozenset[str] | None, Any]] = {}  # the latest table as Weka's Instances, in each form


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    id: str  # a hash of the contents
    data: Dataset  # the training rows, then those of a fixed test table
    n_training: int
    schema: Schema
    roles: Roles  # the same in every fold
    outputs: tuple[str, ...]  # the names of what is predicted for a row: the classes, or such as a rate
    positive: str = ""  # the class that is reported on
    filter: str | None = None
    given: tuple[Any, Any] | None = None  # the caller's own X and y, for scikit-learn's learners

    @property
    def training(self) -> Dataset:
        return self.data.take(slice(self.n_training))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outputs if self.schema.has_classes else ()

    @property
    def is_scored_by_weka(self) -> bool:
        return self.schema.reporting.has_weka_figures

    @cached_property
    def outcomes(self) -> Outcomes:
        """Classes are numbered as the table declares them. A row with no outcome has no weight."""
        if self.schema.has_classes:
            codes = self.data.columns[self.data.class_index]
            return Outcomes(codes, self.data.weights * (codes != MISSING))
        outcomes, is_known = self.schema.outcomes(self.data)
        return replace(outcomes, weights=outcomes.weights * is_known)

    @property
    def class_weights(self) -> Array:
        """The training weight of each declared class."""
        training = self.outcomes.take(slice(self.n_training))
        return np.bincount(training.values.clip(0), training.weights, len(self.classes))

    @property
    def strata(self) -> Array:
        """What the folds should share evenly: the classes, or ranges of the outcome."""
        if self.schema.has_classes:
            return self.outcomes.values
        is_known = self.outcomes.weights > 0
        known = self.outcomes.take(is_known)
        strata = np.full(len(self.data), MISSING, np.int32)
        strata[is_known] = self.schema.family_of(known).strata(known)
        return strata

    def subjects(self) -> Array | None:
        return None if self.roles.group is None else subject_numbers(self.data, self.roles.group)

    def _with_empty(self, names: Collection[str]) -> Dataset:
        data = self.data
        empty = np.full(len(data), np.nan)
        attributes = [Attribute(a.name, "numeric") if a.name in names else a for a in data.attributes]
        columns = [empty if a.name in names else c for a, c in zip(data.attributes, data.columns, strict=True)]
        return replace(data, attributes=tuple(attributes), columns=tuple(columns))

    def for_peers(self) -> Dataset:
        """The table for another package's learner, which cannot be told of roles.

        It lacks the columns that no model may use. A count becomes a rate, and its exposure a weight.
        """
        data = self.data
        if self.roles.exposure:
            exposures = np.nan_to_num(self.outcomes.spans_or_ones)
            columns = list(data.columns)
            columns[data.class_index] = self.outcomes.values / np.where(exposures > 0, exposures, np.nan)
            data = replace(data, columns=tuple(columns), weights=data.weights * exposures)
        for name in self.roles.left_out:
            data = without(data, name)
        return data

    def instances(self, rows: Array, blanked: Collection[str] | None = None) -> Any:
        """Some rows of `for_peers` as Weka holds them, or else of the whole table with the `blanked` columns empty."""
        from pyweka_moea.weka.instances import to_instances
        from pyweka_moea.weka.jvm import java

        if self.id not in _converted:
            _converted.clear()
        forms = _converted.setdefault(self.id, {})
        form = frozenset(blanked) if blanked else None
        if form not in forms:
            forms[form] = to_instances(self._with_empty(form) if form else self.for_peers())
        return java("pywekamoea.Tables").take(forms[form], rows.astype(np.int32))
