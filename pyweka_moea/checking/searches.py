"""A model's own search, repeated on other rows."""

from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import convert, find_columns
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.objectives.registry import CUSTOM
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.registry import BY_NAME, learn
from pyweka_moea.metrics.folds import fold_numbers
from pyweka_moea.models.front import Front
from pyweka_moea.models.given import known_attributes
from pyweka_moea.models.model import Model
from pyweka_moea.schema.schema import Schema

# A sample leaves one fold out. It has no row twice, which a search would take for more evidence.
FOLDS = 5


def _training_table(schema: Schema, rows: CheckedRows) -> Dataset:
    """The columns that training had, and no others, which might give the outcome away."""
    table = rows.table
    known = [attribute for attribute in known_attributes(schema) if attribute.name != rows.group]
    found = dict(zip(known, find_columns(table, known), strict=True))
    if lacking := [attribute.name for attribute, index in found.items() if index == MISSING]:
        warn(f"{table.source}: the refits lack {len(lacking)} of training's columns, such as {lacking[0]!r}")
    # One that training left out has no labels, so it is all missing.
    columns = {attribute: convert(table, index, attribute) for attribute, index in found.items() if index != MISSING}
    if rows.group is not None and rows.evidence.subjects is not None:
        columns[Attribute(rows.group, "numeric")] = rows.evidence.subjects.astype(float)
    class_index = list(columns).index(schema.target)
    return Dataset("table", tuple(columns), tuple(columns.values()), table.weights, class_index, table.source)


def _settings(front: Front, rows: CheckedRows, purpose: str) -> Settings:
    opening = f"to find {purpose}, the model's search is repeated"
    if front.learner not in BY_NAME:
        raise InputError(f"{opening}, and no search of ours is on record for this one")
    if front.model_.objective.startswith(CUSTOM):
        raise InputError(f"{opening}, and its objective was a function that the model does not hold")
    if not rows.has_outcomes:
        raise InputError(f"{rows.table.source}: {opening}, which needs rows with their outcomes")
    kind = BY_NAME[front.learner].settings
    options = front.options | {"validation": 0, "group": rows.group, "weighting": rows.evidence.weighting}
    return kind(**{field.name: options[field.name] for field in fields(kind) if field.name in options})


@dataclass(frozen=True, eq=False)
class Searches:
    model: Model
    rows: CheckedRows
    table: Dataset
    settings: Settings
    generator: np.random.Generator

    @classmethod
    def of(cls, front: Front, rows: CheckedRows, seed: int, purpose: str) -> Self:
        settings, model = _settings(front, rows, purpose), front.model_
        return cls(model, rows, _training_table(model.schema, rows), settings, np.random.default_rng(seed % 2**32))

    def dealt(self) -> Array:
        """Each row's fold, in a new deal."""
        strata = self.model.family.strata(self.rows.outcomes)
        return fold_numbers(strata, FOLDS, self.generator, self.rows.evidence.subjects)

    def twin(self, among: Array, **changes: Any) -> Front:
        """From the rows in a mask: the best model of no greater size or cost, with a threshold of the same aim."""
        model, seed = self.model, int(self.generator.integers(2**31))
        front = learn(self.table.take(among), self.settings.changed(random_state=seed, **changes), False)
        size = max(model.n_conditions, front.front_[0].n_conditions)
        budget = max(model.cost, front.front_[0].cost) if self.settings.costs else None
        front.choose("best", max_conditions=size, max_cost=budget)
        if (old := model.threshold) and front.model_.schema.class_names == model.schema.class_names:
            with suppress(InputError):  # no threshold reaches that precision in this sample
                front.choose_threshold(**{old.aim: old.asked}, positive=model.schema.class_names[old.positive])
        return front
