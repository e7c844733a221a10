"""One pandas or NumPy column as an attribute and its values."""

import datetime
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Typed
from pyweka_moea.data.units import CLOCK, DURATION, offset_name, zone_named
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError


def _coded(name: str, codes: Array, values: Sequence[Any], keep_order: bool = False, ordered: bool = False) -> Typed:
    texts = [value if type(value) is str else label_text(value) for value in values]
    # SciPy's ARFF reader gives bytes, and leaves a missing label as it stands in the file.
    present = [
        text for text, value in zip(texts, values, strict=True) if not (text == "?" and isinstance(value, bytes))
    ]
    attribute = Attribute(
        name, "nominal", tuple(dict.fromkeys(present) if keep_order else sorted(set(present))), ordered
    )
    return attribute, np.array([*(attribute.codes.get(text, MISSING) for text in texts), MISSING], np.int32)[codes]


def _categorical(name: str, cells: Any) -> Typed:
    return _coded(name, cells.codes, cells.categories.tolist(), keep_order=True, ordered=bool(cells.ordered))


def _zone_name(zone: Any, moment: Any) -> str:
    if zone is None:
        return ""
    name = str(getattr(zone, "key", None) or getattr(zone, "zone", zone))
    try:
        zone_named(name)
    except ValueError:
        return "UTC" if pd.isna(moment) else offset_name(moment.utcoffset())
    return name


def _dates(name: str, moments: Any, unit: str | None = None) -> Typed:
    """`moments` is a DatetimeIndex."""
    stamps = (moments if moments.tz is None else moments.tz_convert(None)).to_numpy().astype("datetime64[ms]")
    if unit is None:
        unit = "" if moments.tz is None else _zone_name(moments.tz, moments.max())
    return Attribute(name, "date", unit=unit), np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64))


def _periods(name: str, periods: Any) -> Typed:
    """A period is its first moment. Financial years and quarters are named by their first month."""
    frequency = periods.freqstr
    unit = {"Y-DEC": "year", "Q-DEC": "quarter"}.get(frequency, "month" if frequency[0] in "YQM" else "")
    return _dates(name, periods.to_timestamp(), unit)


def _number(value: Any) -> float:
    return float(Decimal(value) if isinstance(value, int) else value)  # a vast whole number is an infinity


def _seconds(value: Any) -> float:
    return (value.hour * 3600 + value.minute * 60 + value.second) + value.microsecond / 1e6


def _objects(name: str, cells: Any) -> Typed:
    try:
        codes, unique = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(f"column {name!r}: each argument must be a string or a number ({error})") from None
    values = unique.tolist()
    kinds = set(map(type, values))

    def all_are(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if all_are(numbers.Number) and not kinds & {bool, np.bool_}:
        if any(issubclass(kind, complex) for kind in kinds):
            raise InputError(f"column {name!r}: Complex data not supported")
        attribute, column = Attribute(name, "numeric"), np.array([*map(_number, values)])
    elif all_are(datetime.date, np.datetime64):
        zones = {_zone_name(getattr(value, "tzinfo", None), value) for value in values}
        attribute, column = _dates(name, pd.to_datetime(values, utc=True), zones.pop() if len(zones) == 1 else "UTC")
    elif all_are(datetime.time):
        attribute, column = Attribute(name, "numeric", unit=CLOCK), np.array([_seconds(value) for value in values])
    elif all_are(datetime.timedelta):
        attribute, column = from_series(name, pd.Series(pd.to_timedelta(values)))
    elif all_are(pd.Period) and len({value.freqstr for value in values}) == 1:
        attribute, column = _periods(name, pd.PeriodIndex(values))
    else:
        return _coded(name, codes, values)
    return attribute, np.append(column, np.nan)[codes]


def from_arrow(name: str, cells: Any) -> Typed:
    import pyarrow

    kind = cells.type
    if pyarrow.types.is_time(kind):  # Python's times have no nanoseconds
        nanoseconds = cells.cast(pyarrow.time64("ns")).cast(pyarrow.int64())
        return Attribute(name, "numeric", unit=CLOCK), nanoseconds.to_numpy(zero_copy_only=False) / 1e9
    series = cells.to_pandas(date_as_object=False)
    return from_series(name, series.map(str, "ignore") if pyarrow.types.is_nested(kind) else series)


def from_series(name: str, series: Any) -> Typed:
    """`series` may be a NumPy array too."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        return Attribute(name, "numeric"), np.asarray(getattr(series, "values", series), dtype=np.float64)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(name, series.array)
    if isinstance(dtype, pd.PeriodDtype):
        return _periods(name, pd.PeriodIndex(series))
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow

        return from_arrow(name, pyarrow.array(series))
    if dtype.kind == "c":
        raise InputError(f"column {name!r}: Complex data not supported")
    if dtype.kind == "M":
        return _dates(name, pd.DatetimeIndex(series))
    if dtype.kind == "m":
        return Attribute(name, "numeric", unit=DURATION), pd.TimedeltaIndex(series).total_seconds().to_numpy()
    if dtype.kind in "iuf":
        return Attribute(name, "numeric"), series.to_numpy(dtype=np.float64, na_value=np.nan)
    return _objects(name, getattr(series, "values", series))
