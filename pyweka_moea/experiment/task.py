"""A table as learners are tested on it: what is predicted, which rows are kept for testing, and which go together."""

import hashlib
from collections import namedtuple
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.evidence import subject_numbers, without
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.schema.schema import Schema

_converted: dict[str, dict[tuple[frozenset[str], bool], Any]] = {}  # the latest table as Instances, in each form
# The fields by which every release has hashed a table, so that their results can be paired.
_HashedAttribute = namedtuple("Attribute", "name kind values ordered unit")  # type: ignore[name-match]
_HASHED_ROLES = [
    *("exclude", "class_weight", "group", "positive", "weighting", "family"),
    *("exposure", "time", "event", "horizons", "special"),
]


def table_id(data: Dataset, n_training: int, roles: Roles, fold_filter: str | None, has_classes: bool) -> str:
    """A hash of the rows, and of what is asked of them. A later role counts only where it is set."""
    later = [name for name, value in vars(roles).items() if name not in _HASHED_ROLES and value not in (None, False)]
    spelt = ", ".join(f"{name}={getattr(roles, name)!r}" for name in _HASHED_ROLES + later)
    is_plain = has_classes and not (roles.left_out or fold_filter)
    asked = None if is_plain else f"(Roles({spelt}), {fold_filter!r})"
    attributes = tuple(_HashedAttribute(a.name, a.kind, a.values, a.ordered, a.unit) for a in data.attributes)
    digest = hashlib.sha256(f"({data.name!r}, {attributes}, {data.class_index}, {n_training}, {asked})".encode())
    for column in (*data.columns, data.weights):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()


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

    def _with_rates(self) -> Dataset:
        """A count becomes a rate, and its exposure a weight."""
        data = self.data
        if not self.roles.exposure:
            return data
        exposures = np.nan_to_num(self.outcomes.spans_or_ones)
        columns = list(data.columns)
        columns[data.class_index] = self.outcomes.values / np.where(exposures > 0, exposures, np.nan)
        return replace(data, columns=tuple(columns), weights=data.weights * exposures)

    def for_peers(self) -> Dataset:
        """For another package's learner, which cannot be told of roles: rates, and only the columns that it may use."""
        return reduce(without, self.roles.left_out, self._with_rates())

    def instances(self, rows: Array, blanked: Collection[str] = (), as_rates: bool = True) -> Any:
        """Some rows of `for_peers` as Weka holds them, or else of the whole table with the `blanked` columns empty."""
        from pyweka_moea.weka.instances import to_instances
        from pyweka_moea.weka.jvm import java

        if self.id not in _converted:
            _converted.clear()
        forms = _converted.setdefault(self.id, {})
        form = frozenset(blanked), as_rates
        if form not in forms:
            whole = self._with_rates() if as_rates else self.data
            forms[form] = to_instances(_with_empty(whole, blanked) if blanked else self.for_peers())
        return java("pywekamoea.Tables").take(forms[form], rows.astype(np.int32))


def _with_empty(data: Dataset, names: Collection[str]) -> Dataset:
    empty = np.full(len(data), np.nan)
    attributes = [Attribute(a.name, "numeric") if a.name in names else a for a in data.attributes]
    columns = [empty if a.name in names else c for a, c in zip(data.attributes, data.columns, strict=True)]
    return replace(data, attributes=tuple(attributes), columns=tuple(columns))
