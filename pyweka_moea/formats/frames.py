"""pandas, polars, Arrow, NumPy and SciPy tables as Datasets."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import narwhals
import numpy as np
import pandas as pd

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Attribute, Dataset, Typed, as_remembered, distinct_names, unused_name
from pyweka_moea.data.matching import converted, require_names
from pyweka_moea.data.thresholds import as_typed
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, merged_notes, warn
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.series import from_series
from pyweka_moea.formats.text_columns import FEW_VALUES, SAMPLE_VALUES, Origin, TextColumn

SOURCE = "the table"
FEW_ROWS = 8  # so few are quickest to look up one by one
MANY_CATEGORIES = 500  # more than this take longer to match than to drop
_READ_AS = {"numeric": "numbers", "date": "dates", "nominal": "bands in their order"}


def as_table(table: Any) -> Any:
    """A pandas or Narwhals DataFrame, a 2-D array, or a sparse matrix by columns."""
    if isinstance(table, pd.DataFrame):
        return table
    is_records = isinstance(table, list | tuple) and len(table) > 0 and all(isinstance(r, Mapping) for r in table)
    if is_records or (isinstance(table, np.ndarray) and table.dtype.names):
        return pd.DataFrame(table)
    if isinstance(table, Mapping) and not hasattr(table, "tocsc"):  # a sparse matrix may be a dictionary
        return pd.DataFrame(table if any(map(np.ndim, table.values())) else [table])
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
    """Whether a table's columns have names to match by. Mere numbers are none."""
    if isinstance(table, pd.DataFrame):
        return table.columns.inferred_type == "string" or any(isinstance(name, str) for name in table.columns)
    return isinstance(table, narwhals.DataFrame)


def _names(table: Any) -> list[str]:
    return distinct_names([str(name) for name in np.asarray(table.columns, dtype=object)], SOURCE)


def _to_pandas(cells: Any) -> Any:
    """By the column's own library: Narwhals takes Arrow's through NumPy, which loses nulls, order and time zones."""
    if not cells.implementation.is_pyarrow():
        return cells.to_pandas()
    native = cells.to_native()
    is_too_fine = native.type == "time64[ns]"  # for Python's times
    return native.to_pandas(types_mapper=pd.ArrowDtype if is_too_fine else None).rename(cells.name)


def _cells(table: Any, position: int) -> Any:
    """A column as a pandas Series or a NumPy array."""
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, position]
    if isinstance(table, narwhals.DataFrame):
        cells = table[:, position]
        kind = cells.dtype
        is_plain = kind.is_float() or kind.is_integer() or (kind == narwhals.String and len(cells) <= FEW_ROWS)
        return cells.to_numpy() if is_plain and not cells.null_count() else _to_pandas(cells)
    return table[:, position] if isinstance(table, np.ndarray) else table[:, [position]].toarray()[:, 0]


def _all_cells(table: Any) -> Iterator[Any]:
    if isinstance(table, pd.DataFrame):
        return (cells for _, cells in table.items())  # twice as quick as by position
    return (_cells(table, position) for position in range(table.shape[1]))


def _column(cells: Any, name: str, widen: bool) -> Typed:
    narrow = getattr(cells.dtype, "numpy_dtype", getattr(cells.dtype, "subtype", cells.dtype))
    attribute, column = from_series(name, cells)
    if widen and narrow in (np.float32, np.float16):
        column = as_typed(column.astype(narrow))
    return attribute, column


def _read_text(attribute: Attribute, column: Array) -> Typed:
    """Text that plainly holds numbers, dates or bands becomes them, as in a file. Any other stays as it is."""
    cells = [*attribute.values, ""]
    if sum(any(map(str.isdigit, cell)) for cell in cells[:SAMPLE_VALUES]) < min(len(cells), SAMPLE_VALUES) / 2:
        return attribute, column
    if all(map(str.isdecimal, attribute.values)):  # pandas would have read them as numbers, so they are text by choice
        return attribute, column
    origin = Origin(SOURCE, range(1, len(column) + 1))
    text = TextColumn(attribute.name, cells, column % len(cells), origin, Reading(needed=()))
    try:
        found, values = text.typed()
    except InputError as error:
        problem = str(error).partition(";")[0]
        warn(f"{problem}, so the column is read as labels; convert it first", like="text kept", column=attribute.name)
        return attribute, column
    is_plain_number = found.kind == "numeric" and not found.unit
    if (found.is_coded and not found.ordered) or (is_plain_number and len(text.values) <= FEW_VALUES):
        return attribute, column
    warn(
        f"{SOURCE}: column {attribute.name!r} holds text such as {text.values[0]!r}, and is read as "
        f"{_READ_AS[found.kind]}; a categorical stays labels",
        like=f"text as {found.kind}",
        column=attribute.name,
        routine=True,
    )
    return found, values


def _input_column(cells: Any, name: str, widen: bool, keep_text: bool) -> Typed:
    attribute, column = _column(cells, name, widen)
    dtype = getattr(cells.dtype, "pyarrow_dtype", cells.dtype)
    is_declared = isinstance(dtype, pd.CategoricalDtype) or hasattr(dtype, "index_type")  # Arrow's dictionary
    return (attribute, column) if keep_text or is_declared or not attribute.is_coded else _read_text(attribute, column)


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


def from_table(table: Any, names: Sequence[str] | None = None, widen: bool = True, keep_text: bool = False) -> Dataset:
    """A frame, 2-D array or sparse matrix as a Dataset. Unnamed columns take `names`, or x0, x1 and so on.

    To `widen` is to read float32 as the decimals that it stands for, as rules with given thresholds need.
    `keep_text` suits rows for a model that exists, since matching then reads each text as that model needs it.
    """
    table = as_table(table)
    limits.check_table(SOURCE, *table.shape)
    if has_names(table):
        names = _names(table)
    elif names is None:
        names = [f"x{index}" for index in range(table.shape[1])]
    _check_width(table, len(names))
    if (numbers := _all_numbers(table, widen)) is not None:
        pairs = [(Attribute(name, "numeric"), column) for name, column in zip(names, numbers.T, strict=True)]
    else:
        with merged_notes():
            named = zip(_all_cells(table), names, strict=True)
            pairs = [_input_column(cells, name, widen, keep_text) for cells, name in named]
    attributes = tuple(as_remembered(attribute, table) for attribute, _ in pairs)
    return Dataset("table", attributes, tuple(column for _, column in pairs), np.ones(table.shape[0]))


def _needed_cells(table: Any, wanted: list[str], claimed: Mapping[str, int]) -> list[Any]:
    is_pandas = isinstance(table, pd.DataFrame)
    if is_pandas and table.columns.is_unique and all(name in table.columns for name in wanted) and has_names(table):
        return [table[name] for name in wanted]
    # A stored model may have been fitted on such odd names by position, and then calls them x0, x1 and so on.
    is_odd = is_pandas and table.columns.inferred_type != "string"
    if not has_names(table) or (is_odd and all(name == f"x{index}" for name, index in claimed.items())):
        _check_width(table, len(claimed))
        return [_cells(table, claimed[name]) for name in wanted]
    return [_cells(table, position) for position in require_names(SOURCE, _names(table), wanted, claimed)]


def _in_terms_of(wanted: Attribute, cells: Any) -> Array:
    if wanted.is_coded and len(cells) <= FEW_ROWS and cells.dtype.kind in "OU":
        codes = [wanted.codes.get(label) if type(label) is str else None for label in getattr(cells, "array", cells)]
        if None not in codes:
            return np.array(codes, np.int32)
    if isinstance(cells.dtype, pd.CategoricalDtype) and len(cells.dtype.categories) > MANY_CATEGORIES + len(cells):
        cells = cells.cat.remove_unused_categories()
    found, column = _column(cells, wanted.name, widen=True)
    return converted(SOURCE, as_remembered(found, cells) if wanted.percent else found, column, wanted)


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
        return _to_pandas(series)
    from sklearn.utils.validation import column_or_1d

    # NumPy would turn the NaN in a list of texts into the label "nan".
    has_text = isinstance(y, list | tuple) and any(isinstance(label, str | bytes) for label in y)
    return pd.Series(column_or_1d(np.array(y, dtype=object) if has_text else y, warn=True))


def from_labels(y: Any, taken: Sequence[str] = ()) -> tuple[Attribute, Array, list[Any]]:
    """The class attribute, its codes, and each code's label: text, a boolean or a whole number."""
    series = _as_series(y)
    if isinstance(series.dtype, pd.ArrowDtype):
        series = series.array.__arrow_array__().to_pandas().rename(series.name)
    if series.dtype.kind in "OS" and pd.api.types.infer_dtype(series, skipna=True) == "bytes":
        series = series.astype(object).map(label_text, na_action="ignore").replace("?", None)
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, unique = series.cat.codes.to_numpy(), series.cat.categories
    else:
        codes, unique = pd.factorize(series, sort=True)
    labels, is_ordered = unique.tolist(), bool(getattr(series.dtype, "ordered", False))
    if labels and all(isinstance(label, pd.Interval | pd.Period | datetime.date | bytes) for label in labels):
        labels = [label_text(label) for label in labels]
    if not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise InputError("y mixes text with other labels")
        numbers = np.array(labels)
        if numbers.ndim != 1 or numbers.dtype.kind not in "biuf" or not np.isfinite(numbers).all():
            raise InputError("Unknown label type: y must hold text, booleans or whole numbers")
        if numbers.dtype.kind == "f" and np.any(numbers % 1):
            raise InputError("Unknown label type: continuous. y must hold text, booleans or whole numbers")
    attribute = Attribute(_target_name(series, "class", taken), "nominal", tuple(map(label_text, labels)), is_ordered)
    return as_remembered(attribute, series), codes.astype(np.int32), labels


def _target_name(series: Any, otherwise: str, taken: Sequence[str]) -> str:
    return unused_name(series.name if isinstance(series.name, str) and series.name else otherwise, taken)


def _from_numbers(y: Any, taken: Sequence[str]) -> Typed:
    series = _as_series(y)
    attribute, column = _column(series, _target_name(series, "y", taken), widen=True)
    numeric = as_remembered(Attribute(attribute.name, "numeric"), series)
    if attribute.kind == "date":
        raise InputError("y must hold numbers, not dates")
    try:
        return numeric, converted("y", attribute, column, numeric) if attribute.is_coded else column
    except InputError as error:
        raise InputError(str(error).replace("and was numeric in training", "and must hold numbers")) from None


def from_xy(
    X: Any, y: Any, sample_weight: Any = None, widen: bool = True, keep_text: bool = False, numeric_target: bool = False
) -> tuple[Dataset, list[Any]]:
    """A table with its target last, and the label that each of a class's codes stands for."""
    inputs = from_table(X, widen=widen, keep_text=keep_text)
    taken = [attribute.name for attribute in inputs.attributes]
    target, values, labels = (*_from_numbers(y, taken), []) if numeric_target else from_labels(y, taken)
    weights = inputs.weights if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = inputs.weights * weights
    for name, column in (("y", values), ("sample_weight", weights)):
        if column.shape != (len(inputs),):
            raise InputError(f"{name} has the shape {column.shape}, and X has {len(inputs)} rows")
    return Dataset("table", (*inputs.attributes, target), (*inputs.columns, values), weights), labels
