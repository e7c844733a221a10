"""A Python caller's X with a `y` that is a time to an event, as a Dataset."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, Typed, unused_name
from pyweka_moea.data.matching import converted
from pyweka_moea.errors import InputError, no_notes, warn
from pyweka_moea.formats.frames import from_table, from_xy

FEW_STATUSES = 10


def _status_signs(field: Typed) -> tuple[bool, ...]:
    """What speaks for its being the status and not the time, the weightiest first."""
    attribute, column = field
    values = np.unique(column[~np.isnan(column)])
    is_flag = attribute.is_coded or set(values) <= {0, 1}
    is_few = attribute.kind != "date" and not attribute.unit and len(values) <= FEW_STATUSES
    return is_few and is_flag, is_few, attribute.name.lower() in ("status", "event")


def _as_numbers(attribute: Attribute, column: Any) -> Typed:
    """True and False are 1 and 0."""
    if not attribute.is_coded or not {label.lower() for label in attribute.values} <= {"true", "false"}:
        return attribute, column
    numeric = Attribute(attribute.name, "numeric")
    return numeric, converted("y", attribute, column, numeric)


def time_and_status(y: Any) -> tuple[Typed, Typed]:
    """From a structured array or a DataFrame. The status is the first, unless the second plainly is."""
    names = list(y.columns if hasattr(y, "columns") else getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(names) != 2:
        raise InputError("y must be a structured array or a DataFrame with two fields: the event, and the time")
    fields = from_table(y, names=["event", "time"])
    first, second = map(_as_numbers, fields.attributes, fields.columns)
    return (first, second) if _status_signs(second) > _status_signs(first) else (second, first)


def _is_copy(own: Typed, field: Typed) -> bool:
    if own[0].name != field[0].name:
        return False
    try:
        with no_notes():
            return np.array_equal(converted("X", *own, field[0]), field[1], equal_nan=True)
    except InputError:
        return False


def with_times(X: Any, y: Any, sample_weight: Any = None, widen: bool = True) -> Dataset:
    """The time and then the status are last. Where X has another column of such a name, they take a new one."""
    fields = time_and_status(y)
    data, _ = from_xy(X, np.zeros(len(fields[0][1]), int), sample_weight, widen=widen)
    inputs = []
    for own in zip(data.attributes[:-1], data.columns[:-1], strict=True):
        if any(_is_copy(own, field) for field in fields):
            warn(f"{data.source}: {own[0].name!r} in X is the same as in y, so no rule may use it")
        else:
            inputs.append(own)
    for attribute, column in fields:
        name = unused_name(attribute.name, [other.name for other, _ in inputs])
        inputs.append((replace(attribute, name=name), column))
    attributes, columns = zip(*inputs, strict=True)
    return replace(data, attributes=attributes, columns=columns, class_index=-1)
