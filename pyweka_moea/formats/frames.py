"""pandas, polars, Arrow, NumPy and SciPy tables as Datasets."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import narwhals
import numpy as np
import pandas as pd

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Attribute, Dataset, distinct_names, unused_name
from pyweka_moea.data.matching import converted, require_names
from pyweka_moea.data.thresholds import as_typed
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError
from pyweka_moea.formats.series import from_series

SOURCE = "the table"
FEW_ROWS = 8  # so few are quickest to look up one by one
MANY_CATEGORIES = 500  # more than this take longer to match than to drop


def as_table(table: Any) -> Any:
    """A pandas or Narwhals DataFrame, a 2-D array, or a sparse matrix by columns."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "tocsc"):
        table = table.tocsc() if table.ndim == 2 else table
    elif not isinstance(table, np.ndarray):
        frame = narwhals.from_native(table, pass_through=True)
        if isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
            return frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
        table = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
    elif isinstance(table, np.ma.MaskedArray):
        gap = np.array(np.nan if table.dtype.kind in "iuf" else None)
        table = np.where(np.ma.getmaskarray(table), gap, table.data)
    else:
        table = np.asarray(table)  # a matrix's column would have two dimensions
    if table.ndim != 2:
        raise InputError(
            f"expected a table of rows and columns, and got {table.ndim} dimensions. "
            "Reshape your data: one row is X.reshape(1, -1), and one column X.reshape(-1, 1)"
        )
    return table


def has_names(table: Any) -> bool:
    """Whether a table's columns have names to match by, as scikit-learn judges it."""
    if isinstance(table, pd.DataFrame):
        return table.columns.inferred_type == "string"
    return isinstance(table, narwhals.DataFrame)


def _cells(table: Any, position: int) -> Any:
    """A column as a pandas Series or a NumPy array."""
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, position]
    if isinstance(table, narwhals.DataFrame):
        cells = table[:, position]
        kind = cells.dtype
        is_plain = kind.is_float() or kind.is_integer() or (kind == narwhals.String and len(cells) <= FEW_ROWS)
        return cells.to_numpy() if is_plain and not cells.null_count() else cells.to_pandas()
    return table[:, position] if isinstance(table, np.ndarray) else table[:, [position]].toarray()[:, 0]


def _all_cells(table: Any) -> Iterator[Any]:
    if isinstance(table, pd.DataFrame):
        return (cells for _, cells in table.items())  # twice as quick as by position
    return (_cells(table, position) for position in range(table.shape[1]))


def _column(cells: Any, name: str, widen: bool) -> tuple[Attribute, Array]:
    narrow = getattr(cells.dtype, "numpy_dtype", getattr(cells.dtype, "subtype", cells.dtype))
    attribute, column = from_series(name, cells)
    if widen and narrow in (np.float32, np.float16):
        column = as_typed(column.astype(narrow))
    return attribute, column


def _all_numbers(table: Any, widen: bool) -> Array | None:
    """A table of plain numbers as one array, which spares a wide table a slow call for each column."""
    if isinstance(table, narwhals.DataFrame):
        return None
    dtypes = set(table.dtypes.tolist()) if isinstance(table, pd.DataFrame) else {table.dtype}
    for dtype in dtypes:
        if not isinstance(dtype, np.dtype) or dtype.kind not in "iuf" or (widen and dtype in (np.float32, np.float16)):
            return None
    if hasattr(table, "tocsc"):
        return table.astype(np.float64).toarray(order="F")
    is_long = len(table) > table.shape[1]  # its columns are quick to take one by one, and need no copy then
    return None if is_long and isinstance(table, pd.DataFrame) else np.asarray(table, dtype=np.float64)


def _check_width(table: Any, width: int) -> None:
    if table.shape[1] != width:
        raise InputError(f"the table has {table.shape[1]} unnamed columns, and the model was fitted on {width}")


def from_table(table: Any, names: Sequence[str] | None = None, widen: bool = True) -> Dataset:
    """A frame, 2-D array or sparse matrix as a Dataset. Unnamed columns take `names`, or x0, x1 and so on.

    To `widen` is to read float32 as the decimals that it stands for, as rules with given thresholds need.
    """
    table = as_table(table)
    limits.check_table(SOURCE, *table.shape)
    if has_names(table):
        names = distinct_names(list(np.asarray(table.columns, dtype=object)), SOURCE)
    elif names is None:
        names = [f"x{index}" for index in range(table.shape[1])]
    _check_width(table, len(names))
    if (numbers := _all_numbers(table, widen)) is not None:
        attributes, columns = tuple(Attribute(name, "numeric") for name in names), tuple(numbers.T)
    else:
        pairs = [_column(cells, name, widen) for cells, name in zip(_all_cells(table), names, strict=True)]
        attributes, columns = tuple(a for a, _ in pairs), tuple(c for _, c in pairs)
    return Dataset("table", attributes, columns, np.ones(table.shape[0]))


def _needed_cells(table: Any, wanted: list[str], claimed: Mapping[str, int]) -> list[Any]:
    if not has_names(table):
        _check_width(table, len(claimed))
        return [_cells(table, claimed[name]) for name in wanted]
    if isinstance(table, pd.DataFrame) and table.columns.is_unique and all(name in table.columns for name in wanted):
        return [table[name] for name in wanted]
    names = distinct_names(list(table.columns), SOURCE)
    return [_cells(table, position) for position in require_names(SOURCE, names, wanted, claimed)]


def _in_terms_of(wanted: Attribute, cells: Any) -> Array:
    if wanted.is_coded and len(cells) <= FEW_ROWS and cells.dtype.kind in "OU":
        codes = [wanted.codes.get(label) if type(label) is str else None for label in getattr(cells, "array", cells)]
        if None not in codes:
            return np.array(codes, np.int32)
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) > MANY_CATEGORIES + len(cells):
        cells = cells.cat.remove_unused_categories()
    return converted(SOURCE, *_column(cells, wanted.name, widen=True), wanted)


def needed_columns(
    table: Any, attributes: Sequence[Attribute], positions: Mapping[str, int], needed: Sequence[int]
) -> tuple[dict[int, Array], int]:
    """The columns for `attributes[i]`, for each needed i, and the number of rows. No other column is looked at."""
    table = as_table(table)
    found = _needed_cells(table, [attributes[index].name for index in needed], positions)
    return {i: _in_terms_of(attributes[i], cells) for i, cells in zip(needed, found, strict=True)}, table.shape[0]


def _as_series(y: Any) -> Any:
    if isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(y)
    series = narwhals.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, narwhals.Series):
        return series.to_pandas()
    from sklearn.utils.validation import column_or_1d

    # NumPy would turn the NaN in a list of texts into the label "nan".
    has_text = isinstance(y, list | tuple) and any(isinstance(label, str) for label in y)
    return pd.Series(column_or_1d(np.array(y, dtype=object) if has_text else y, warn=True))


def from_labels(y: Any, taken: Sequence[str] = ()) -> tuple[Attribute, Array, list[Any]]:
    """The class attribute, its codes, and each code's label: text, a boolean or a whole number."""
    series = _as_series(y)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, unique = series.cat.codes.to_numpy(), series.cat.categories
    else:
        codes, unique = pd.factorize(series, sort=True)
    labels = unique.tolist()
    if labels and all(isinstance(label, pd.Interval | pd.Period | datetime.date) for label in labels):
        labels = [str(label) for label in labels]
    if not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise InputError("y mixes text with other labels")
        numbers = np.array(labels)
        if numbers.ndim != 1 or numbers.dtype.kind not in "biuf" or not np.isfinite(numbers).all():
            raise InputError("Unknown label type: y must hold text, booleans or whole numbers")
        if numbers.dtype.kind == "f" and np.any(numbers % 1):
            raise InputError("Unknown label type: continuous. y must hold text, booleans or whole numbers")
    name = series.name if isinstance(series.name, str) and series.name else "class"
    attribute = Attribute(unused_name(name, taken), "nominal", tuple(map(label_text, labels)))
    return attribute, codes.astype(np.int32), labels


def from_xy(X: Any, y: Any, sample_weight: Any = None, widen: bool = True) -> tuple[Dataset, list[Any]]:
    """A table with its class last, and the label that each of the class's codes stands for."""
    inputs = from_table(X, widen=widen)
    target, codes, labels = from_labels(y, [attribute.name for attribute in inputs.attributes])
    weights = inputs.weights if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    for name, column in (("y", codes), ("sample_weight", weights)):
        if column.shape != (len(inputs),):
            raise InputError(f"{name} has the shape {column.shape}, and X has {len(inputs)} rows")
    return Dataset("table", (*inputs.attributes, target), (*inputs.columns, codes), weights), labels
