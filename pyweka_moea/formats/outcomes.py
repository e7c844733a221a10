"""A Python caller's X with a `y` that is a time to an event, as a Dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from pyweka_moea.data.dataset import Array, Attribute, Dataset, unused_name
from pyweka_moea.data.evidence import without
from pyweka_moea.errors import InputError
from pyweka_moea.formats.frames import from_xy


def _numbers(values: Any, what: str) -> Array:
    cells = values if isinstance(values, pd.Series) else pd.Series(column_or_1d(values, warn=True))
    try:
        return pd.to_numeric(cells).to_numpy(np.float64, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} must hold numbers: {error}") from None


def _inputs(X: Any, n_rows: int, sample_weight: Any, widen: bool) -> Dataset:
    data, _ = from_xy(X, np.zeros(n_rows, int), sample_weight, widen=widen)
    return replace(data, attributes=data.attributes[:-1], columns=data.columns[:-1])


def _with_last(data: Dataset, name: str, column: Array) -> Dataset:
    attribute = Attribute(unused_name(name, [a.name for a in data.attributes]), "numeric")
    return replace(data, attributes=(*data.attributes, attribute), columns=(*data.columns, column), class_index=-1)


def _events_and_times(y: Any) -> dict[str, Array]:
    """By name, from scikit-survival's structured array, or from a DataFrame of two columns.

    The event is the first, unless only the second can be.
    """
    names = list(y.columns if hasattr(y, "columns") else getattr(getattr(y, "dtype", None), "names", None) or ())
    if len(names) != 2:
        raise InputError("y must be a structured array or a DataFrame with two fields: the event, and the time")
    fields = {str(name): _numbers(y[name], f"{name!r} in y") for name in names}
    first, second = (np.mean(np.isin(column, (0, 1))) if len(column) else 0 for column in fields.values())
    return dict(reversed(fields.items())) if second > first else fields


def with_times(X: Any, y: Any, sample_weight: Any = None, widen: bool = True) -> Dataset:
    """The time and then the event are last. Columns of X with their names would give them away, and are dropped."""
    (event, events), (time, times) = _events_and_times(y).items()
    data = _with_last(_inputs(X, len(times), sample_weight, widen), "", times)
    data = without(without(data, time), event)
    data = replace(data, attributes=(*data.attributes[:-1], Attribute(time, "numeric")))
    return _with_last(data, event, events)
