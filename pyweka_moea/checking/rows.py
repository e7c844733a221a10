"""The rows on which a front is checked, in its schema's terms."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Dataset, checked_weights
from pyweka_moea.data.matching import class_codes
from pyweka_moea.errors import InputError, warn
from pyweka_moea.models.front import Front
from pyweka_moea.structure.condition import Condition


@dataclass(frozen=True, eq=False)
class Rows:
    table: Dataset  # every column that came, and only the rows that are scored
    columns: dict[int, Array]  # those that some model of the front needs
    labels: Array  # positions in `schema.seen`
    n_classes: int

    @property
    def weights(self) -> Array:
        return self.table.weights

    @property
    def name(self) -> str:
        return "" if self.table.source == Dataset.source else Path(self.table.source).name

    def meeting(self, premise: tuple[Condition, ...]) -> Array:
        met = np.ones(len(self.labels), bool)
        for condition in premise:
            met &= condition.holds(self.columns[condition.attribute])
        return met

    def counts(self, selected: Any = slice(None)) -> Array:
        """Each class's weight among the selected rows."""
        return np.bincount(self.labels[selected], self.weights[selected], self.n_classes)


def require_one_table(X: Any, y: Any, sample_weight: Any) -> None:
    if isinstance(X, Dataset) != (y is None) or (y is None and sample_weight is not None):
        raise InputError("expected X and y, or a Dataset alone, as `load` gives")


def table_of(front: Front, X: Any, y: Any, sample_weight: Any, by_position: bool = False) -> Dataset:
    """A caller's rows, with the class under the model's name for it."""
    if isinstance(X, str | os.PathLike):
        from pyweka_moea.formats.loading import load_like

        X = load_like(X, [*front.model_.schema.attributes, front.model_.schema.target])
    require_one_table(X, y, sample_weight)
    if y is None:
        return X
    from pyweka_moea.formats.frames import as_table, from_xy, has_names

    schema, data = front.model_.schema, from_xy(X, y, sample_weight)[0]
    names = [attribute.name for attribute in data.attributes[:-1]]
    if by_position or not has_names(as_table(X)):
        if len(names) != len(schema.attributes):
            raise InputError(f"X has {len(names)} columns, and the model was fitted on {len(schema.attributes)}")
        names = [attribute.name for attribute in schema.attributes]
    kept = [index for index, name in enumerate(names) if name != schema.target.name]
    attributes = [replace(data.attributes[index], name=names[index]) for index in kept]
    target = replace(data.class_attribute, name=schema.target.name)
    return Dataset(data.name, (*attributes, target), (*(data.columns[i] for i in kept), data.columns[-1]), data.weights)


def scored_rows(front: Front, data: Dataset) -> Rows:
    schema, data = front.model_.schema, checked_weights(data)
    positions = np.full(len(schema.target.values) + 1, MISSING)
    positions[list(schema.seen)] = range(len(schema.seen))
    codes = class_codes(data, schema.target)
    labels = positions[codes]
    if unseen := np.count_nonzero((codes != MISSING) & (labels == MISSING)):
        warn(f"{data.source}: rows of classes that training had no row of are left out: {unseen}")
    kept = (labels != MISSING) & (data.weights > 0)
    if not kept.any():
        raise InputError(f"{data.source}: no row has a class that training had")
    columns, _ = schema.columns(data, sorted({index for model in front.front_ for index in model.used_attributes}))
    return Rows(
        data.take(kept), {index: column[kept] for index, column in columns.items()}, labels[kept], len(schema.seen)
    )
