"""A table: a schema, and one NumPy column for each attribute."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pyweka_moea.errors import InputError, option, suggestion, warn

Array = NDArray[Any]
Kind = Literal["numeric", "nominal", "string", "date"]
MISSING = -1
MOST_WEIGHT = 2.0**53  # past this a float cannot count rows
READINGS = "pyweka_moea"  # the key in a DataFrame's `attrs` for how its columns were read
REMEMBERED = ("missing", "percent", "decimal", "date_order")


@dataclass(frozen=True)
class Attribute:
    """A column's name and kind. `values` are a nominal attribute's labels, or the texts of a string attribute."""

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    ordered: bool = False  # the labels rise in the order given, so rules cut them like numbers
    unit: str = ""  # how a number or date is written, such as "clock" or a time zone: see units.py
    missing: tuple[str, ...] = ()  # further spellings of a missing value, such as "-999", that the user named
    special: tuple[float, ...] = ()  # numbers that are codes, not amounts: each has a bin of its own
    typical: float | None = None  # the number, or label's code, that a missing value counts as if training had none
    # How the training table spelt its values. They matter only in reading another table's text.
    percent: bool = False  # 15.2 was written 15.2%
    decimal: str = ""  # the decimal mark, where it could have been either
    date_order: str = ""  # "dmy" or "mdy", where dates were written like 01/02/2024
    # The number that the file holds for each label, where it has value labels. No model keeps them.
    label_numbers: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)

    @property
    def is_coded(self) -> bool:
        """Whether the column holds indexes into `values` (-1 is missing) rather than floats (NaN is missing)."""
        return self.kind in ("nominal", "string")

    @cached_property
    def codes(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.values)}

    @property
    def dtype(self) -> type:
        return np.int32 if self.is_coded else np.float64


Typed = tuple[Attribute, Array]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table with one weight a row. Dates are milliseconds since 1970 in UTC."""

    name: str
    attributes: tuple[Attribute, ...]
    columns: tuple[Array, ...]
    weights: Array
    class_index: int = -1
    source: str = "the table"
    first_row: int = 0  # how many rows of the source come before these, if it is taken in blocks

    def __post_init__(self) -> None:
        if self.class_index < 0:
            object.__setattr__(self, "class_index", len(self.attributes) - 1)

    def __len__(self) -> int:
        return len(self.weights)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {len(self)} rows, {len(self.attributes)} attributes)"

    @property
    def class_attribute(self) -> Attribute:
        return self.attributes[self.class_index]

    def with_class(self, name: str) -> "Dataset":
        """The same table with another attribute as its class."""
        names = [attribute.name for attribute in self.attributes]
        if name not in names:
            raise InputError(f"{self.source}: there is no attribute {name!r}; {suggestion(name, names)}")
        return replace(self, class_index=names.index(name))

    def take(self, rows: Any) -> "Dataset":
        """The rows that an index array, a mask or a slice selects."""
        return replace(self, columns=tuple(column[rows] for column in self.columns), weights=self.weights[rows])

    def to_pandas(self) -> tuple[Any, Any]:
        """(X, y): a DataFrame and the class as a Series. Nominal attributes become categoricals."""
        frame = to_frame(self)
        return frame, frame.pop(self.class_attribute.name)


def _series(attribute: Attribute, column: Array) -> Any:
    """The pandas type from which `from_series` gets the same attribute."""
    import pandas as pd

    if attribute.is_coded:
        series = pd.Series(pd.Categorical.from_codes(column, list(attribute.values), attribute.ordered))
        return series.astype(object) if attribute.kind == "string" else series
    if attribute.kind == "date":
        stamps = np.where(np.isnan(column), np.iinfo(np.int64).min, np.nan_to_num(column).astype(np.int64))
        series = pd.Series(stamps.view("datetime64[ms]"))
        if attribute.unit in ("year", "quarter", "month"):
            return series.dt.to_period(attribute.unit[0].upper())
        return series.dt.tz_localize("UTC").dt.tz_convert(attribute.unit) if attribute.unit else series
    if not attribute.unit:
        return pd.Series(column, copy=True)
    spans = pd.Series(pd.to_timedelta(column, unit="s"))
    is_time_of_day = attribute.unit == "clock" and not np.any(column >= 86_400)
    return (pd.Timestamp(0) + spans).dt.time if is_time_of_day else spans


def to_frame(data: Dataset) -> Any:
    import pandas as pd

    frame = pd.DataFrame({a.name: _series(a, column) for a, column in zip(data.attributes, data.columns, strict=True)})
    readings = {a.name: {key: getattr(a, key) for key in REMEMBERED if getattr(a, key)} for a in data.attributes}
    if any(readings.values()):
        # As one text, since pandas copies `attrs` deeply at every step.
        frame.attrs[READINGS] = json.dumps({name: reading for name, reading in readings.items() if reading})
    return frame


@lru_cache(maxsize=4)
def _readings(text: str) -> dict[str, dict[str, Any]]:
    return dict(json.loads(text))


def as_remembered(attribute: Attribute, table: Any) -> Attribute:
    """A column of a frame from `to_pandas`, with what its file said of how to read it."""
    reading = _readings(getattr(table, "attrs", {}).get(READINGS, "{}")).get(attribute.name)
    if not reading:
        return attribute
    changes: dict[str, Any] = {**reading, "missing": tuple(reading.get("missing", ()))}
    return replace(attribute, **changes)


def checked_weights(data: Dataset, note: bool = True) -> Dataset:
    """Refuse weights that mean nothing, and scale down those whose sums would overflow."""
    bad = ~np.isfinite(data.weights) | (data.weights < 0)
    if bad.any():
        row = int(bad.argmax())
        cause = f"the weight {data.weights[row]} is negative or not finite"
        raise InputError(f"{data.source}, row {row + 1}: {cause}; a weight of 0 leaves a row out")
    heaviest = float(data.weights.max(initial=0))
    if heaviest * len(data) <= MOST_WEIGHT:
        return data
    if note:
        warn(f"{data.source}: the weights are too large to count rows, so they were divided by the largest")
    return replace(data, weights=data.weights / heaviest)


def require_nominal_class(data: Dataset) -> None:
    target = data.class_attribute
    if len(data) == 0:
        raise InputError(f"{data.source}: there are no rows to learn from")
    if target.kind != "nominal":
        nominal = sorted((a for a in data.attributes if a.kind == "nominal"), key=lambda a: len(a.values))
        hint = f", such as {nominal[0].name!r}" if nominal else ""
        raise InputError(
            f"{data.source}: the class {target.name!r} is {target.kind}, and must be nominal; "
            f"name another attribute with {option('target')}{hint}, "
            f"or read this one as labels with {option('nominal')}"
        )
    if not np.any((data.columns[data.class_index] != MISSING) & (data.weights > 0)):
        raise InputError(
            f"{data.source}: no row has both a value for the class {target.name!r} and a weight above zero"
        )


def unused_name(name: str, taken: Any) -> str:
    """`name`, or `name_2`, `name_3` and so on if it is taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def distinct_names(names: list[str], place: str) -> list[str]:
    """The names, with each repeat renamed under a note."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    numbers: dict[str, int] = {}
    distinct, renamed = [], []
    for name in names:
        new_name = name
        while name in numbers and new_name in taken:
            numbers[name] += 1
            new_name = f"{name}_{numbers[name]}"
        if new_name != name:
            renamed.append((name, new_name))
        numbers.setdefault(name, 1)
        taken.add(new_name)
        distinct.append(new_name)
    (name, new_name), others = renamed[0], len(renamed) - 1
    more = f", and {others} more likewise" if others else ""
    warn(f"{place}: two columns are named {name!r}; the second is renamed {new_name!r}{more}")
    return distinct
