"""The kinds of table that an experiment takes, each as a Dataset."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.matching import aligned
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike
from pyweka_moea.formats.given import OutcomeKind, has_times, labelled, whole_table
from pyweka_moea.formats.kinds import MOST_NUMERIC_LABELS
from pyweka_moea.formats.wrapper import is_instances

Reader = Callable[[Any, Sequence[Attribute], str | None], Dataset]  # from a path, known attributes and the class
MOST_INTEGER_CLASSES = 100  # more would take a count for classes, and fewer would take many classes for a number


class GivenTable(NamedTuple):
    data: Dataset
    own: tuple[Any, Any] | None = None  # the caller's own X and y, for scikit-learn's learners
    time: str | None = None  # the column of times, if y had them


def is_frame(item: Any) -> bool:
    return hasattr(item, "columns") and not isinstance(item, Dataset)


def is_xy(item: Any) -> bool:
    """Rather than a training and a test table. A y may be a frame too: of one column, or of a status and a time."""
    if not isinstance(item, tuple | list) or len(item) != 2 or not hasattr(item[0], "shape"):
        return False
    X, y = item
    if not is_frame(y):
        return not is_table(y)
    return len(y.columns) == 1 or (len(y.columns) == 2 and set(y.columns) != set(getattr(X, "columns", ())))


def is_table(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | Dataset) or is_instances(item) or is_frame(item) or is_xy(item)


def label_of(item: Any) -> str:
    if is_instances(item):
        return str(item.relationname)
    if isinstance(item, Dataset) and item.source == Dataset.source:
        return item.name
    path: PathLike = item.source if isinstance(item, Dataset) else item
    return Path(str(path).removesuffix(".gz")).stem if isinstance(path, str | os.PathLike) else "table"


def _kind_of(y: Any, wanted: OutcomeKind | None) -> OutcomeKind:
    """Unless something says which is `wanted`, a few whole numbers are the codes of classes."""
    if has_times(y):
        return "times"
    values = np.asarray(y)
    if values.dtype.kind not in "iuf":
        return "labels"
    if wanted or getattr(y, "dtype", None) == "category":
        return wanted or "labels"
    distinct = np.unique(values[np.isfinite(values)])
    most = MOST_NUMERIC_LABELS if values.dtype.kind == "f" else MOST_INTEGER_CLASSES
    return "numbers" if len(distinct) > most or np.any(distinct % 1) else "labels"


def _parted(frame: Any, label: str, class_name: str | None) -> tuple[Any, Any]:
    """A frame as X and y."""
    import pandas as pd

    from pyweka_moea.formats.frames import from_table

    whole = replace(from_table(frame), source=label)
    place = (whole.with_class(class_name) if class_name else whole).class_index
    frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame({c: list(frame[c]) for c in frame.columns})
    return frame.drop(columns=frame.columns[place]), frame.iloc[:, place]


def _from_xy(X: Any, y: Any, label: str, wanted: OutcomeKind | None) -> GivenTable:
    import pandas as pd

    try:
        kind = _kind_of(y, wanted)
        data, labels = labelled(X, y, None, kind)
    except (InputError, TypeError) as error:
        raise InputError(f"{label}: {error}") from None
    own_X = X if isinstance(X, pd.DataFrame) else data.to_pandas()[0]
    own_y = np.array([*labels, None], dtype=object)[data.columns[-1]] if labels else data.columns[-1]
    time = data.attributes[-2].name if kind == "times" else None
    return GivenTable(replace(data, name=label, source=label), (own_X, pd.Series(own_y)), time)


def given_table(
    item: Any,
    label: str,
    read: Reader,
    class_name: str | None,
    wanted: OutcomeKind | None,
    training: Dataset | None = None,
) -> GivenTable:
    """A test table is read as its `training` table was."""
    if isinstance(item, str | os.PathLike):
        return GivenTable(read(item, (), class_name) if training is None else read(item, training.attributes, None))
    if (data := whole_table(item)) is not None:
        return GivenTable(data.with_class(class_name) if class_name else data)
    if is_frame(item):
        return _from_xy(*_parted(item, label, class_name), label, wanted)
    table = _from_xy(item[0], item[1], label, wanted)
    if training is None:
        return table
    *inputs, target = table.data.attributes  # a test table's y is the target, whatever its name
    target = replace(target, name=training.class_attribute.name)
    return table._replace(data=replace(table.data, attributes=(*inputs, target)))


def _stacked_own(train: GivenTable, test: GivenTable) -> tuple[Any, Any] | None:
    if train.own is None or test.own is None:
        return None
    import pandas as pd

    X, y = (pd.concat(parts, ignore_index=True) for parts in zip(train.own, test.own, strict=True))
    categorical = dict.fromkeys(train.own[0].select_dtypes("category"), "category")
    return X[train.own[0].columns].astype(categorical), y


def stacked(train: GivenTable, test: GivenTable) -> GivenTable:
    """Both tables' rows. Unlike a new label, a new text in a string attribute is not a missing value."""
    if not len(test.data):
        raise InputError(f"{test.data.source}: there are no rows to test on")
    texts = {attribute.name: attribute.values for attribute in test.data.attributes}
    attributes = [
        replace(a, values=tuple(dict.fromkeys((*a.values, *texts.get(a.name, ()))))) if a.kind == "string" else a
        for a in train.data.attributes
    ]
    first = replace(train.data, attributes=tuple(attributes))
    return GivenTable(end_to_end(first, aligned(test.data, first)), _stacked_own(train, test), train.time)


def end_to_end(first: Dataset, second: Dataset) -> Dataset:
    """Of tables that have the same attributes."""
    columns = tuple(map(np.concatenate, zip(first.columns, second.columns, strict=True)))
    return replace(first, columns=columns, weights=np.concatenate([first.weights, second.weights]))
