"""What Python callers may pass as a model, and as rows for one."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.formats.given import labelled, whole_table
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.storage import load_model
from pyweka_moea.schema.schema import Schema


def front_of(model: Any) -> Front:
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    if isinstance(model, Model):
        return Front([model], 0, {})
    front = model if isinstance(model, Front) else getattr(model, "_fitted", None)
    if front is None and hasattr(type(model), "_fitted"):
        raise InputError(f"this {type(model).__name__} is not fitted yet")
    if not isinstance(front, Front):
        kind = type(model).__name__
        raise InputError(f"expected a fitted estimator, a model or a model file of this package, and got a {kind}")
    return front


def known_attributes(schema: Schema) -> list[Attribute]:
    """The columns of a file that must be read as they were in training."""
    return [*schema.attributes, schema.target, *([schema.span] if schema.span else [])]


def _outcome_columns(schema: Schema, y: Any, n_rows: int) -> dict[str, tuple[Attribute, Array]]:
    """A caller's `y`, under the model's names for its columns."""
    no_inputs = np.zeros((n_rows, 1))
    if schema.span is None or schema.exposure is not None:
        data, _ = labelled(no_inputs, y, None, "labels" if schema.has_classes else "numbers")
        return {schema.target.name: (data.attributes[-1], data.columns[-1])}
    data, _ = labelled(no_inputs, y, None, "times")
    *_, times, statuses = zip(data.attributes, data.columns, strict=True)
    return {schema.span.name: times, schema.target.name: statuses}


def table_of(front: Front, X: Any, y: Any, sample_weight: Any, by_position: bool = False) -> Dataset:
    """A caller's rows, with any outcome under the model's name for it."""
    schema = front.model_.schema
    if isinstance(X, str | os.PathLike):
        from pyweka_moea.formats.loading import load_like

        X = load_like(X, known_attributes(schema))
    if (whole := whole_table(X, y, sample_weight)) is not None:
        return whole
    from pyweka_moea.formats.frames import as_table, from_xy, has_names

    data, _ = from_xy(X, np.zeros(as_table(X).shape[0], int), sample_weight, keep_text=True)
    names = [attribute.name for attribute in data.attributes[:-1]]
    if by_position or not has_names(as_table(X)):
        if len(names) != len(schema.attributes):
            raise InputError(f"X has {len(names)} columns, and the model was fitted on {len(schema.attributes)}")
        names = [attribute.name for attribute in schema.attributes]
    columns = dict(zip(names, zip(data.attributes, data.columns, strict=True), strict=False))
    columns |= {} if y is None else _outcome_columns(schema, y, len(data))
    attributes = tuple(replace(attribute, name=name) for name, (attribute, _) in columns.items())
    return Dataset(data.name, attributes, tuple(column for _, column in columns.values()), data.weights)
