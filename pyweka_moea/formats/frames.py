"""pandas and NumPy tables as Datasets."""

import datetime
import numbers
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError


def _coded(name: str, codes: Array, values: Sequence[Any], keep_order: bool) -> tuple[Attribute, Array]:
    texts = [label_text(value) for value in values]
    labels = tuple(dict.fromkeys(texts) if keep_order else sorted(set(texts)))
    position = {label: code for code, label in enumerate(labels)}
    recode = np.array([*(position[text] for text in texts), MISSING], dtype=np.int32)
    return Attribute(name, "nominal", labels), recode[codes]


def from_series(name: str, series: Any) -> tuple[Attribute, Array]:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _coded(name, series.cat.codes.to_numpy(), list(series.cat.categories), keep_order=True)
    present = series.dropna() if series.dtype == object else ()
    if len(present) and all(isinstance(value, datetime.date) for value in present):
        series = pd.to_datetime(series, utc=True)
    elif len(present) and all(isinstance(v, numbers.Number) and not isinstance(v, bool) for v in present):
        series = pd.to_numeric(series)
    kind = series.dtype.kind
    if kind == "c":
        raise InputError(f"column {name!r}: Complex data not supported")
    if kind == "M":
        stamps = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[ms]")
        return Attribute(name, "date"), np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))
    if kind == "m":
        series, kind = series.dt.total_seconds(), "f"
    if kind in "iuf":
        return Attribute(name, "numeric"), series.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        codes, values = pd.factorize(series)
    except TypeError as error:
        raise TypeError(f"column {name!r}: each argument must be a string or a number ({error})") from None
    return _coded(name, codes, list(values), keep_order=False)


def has_names(table: Any) -> bool:
    """Whether a table's columns have names to match by, as scikit-learn judges it."""
    return hasattr(table, "columns") and all(isinstance(name, str) for name in table.columns)


def from_table(table: Any, names: Sequence[str] | None = None) -> Dataset:
    """A DataFrame or 2-D array as a Dataset. Unnamed columns take `names`, or x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        frame = table
    elif has_names(table):
        frame = pd.DataFrame({name: list(table[name]) for name in table.columns})
    else:
        cells = table.toarray() if hasattr(table, "toarray") else table
        cells = np.asarray(cells, dtype=object if isinstance(cells, list | tuple) else None)
        if cells.ndim != 2:
            raise InputError(f"expected a table of rows and columns, and got {cells.ndim} dimensions")
        frame = pd.DataFrame(cells)
    limits.check_table("the table", *frame.shape)
    if has_names(table):
        names = list(frame.columns)
    elif names is None:
        names = [f"x{index}" for index in range(frame.shape[1])]
    elif len(names) != frame.shape[1]:
        raise InputError(f"the table has {frame.shape[1]} unnamed columns, and the model was fitted on {len(names)}")
    if len(set(names)) < len(names):
        raise InputError(f"two columns are named {Counter(names).most_common(1)[0][0]!r}")
    pairs = [from_series(name, frame.iloc[:, index]) for index, name in enumerate(names)]
    return Dataset("table", tuple(a for a, _ in pairs), tuple(c for _, c in pairs), np.ones(len(frame)))
