"""A table as learners are tested on it: its rows, which of them are kept for testing, and which belong together."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, require_nominal_class
from pyweka_moea.data.matching import aligned
from pyweka_moea.errors import InputError, suggestion, warn
from pyweka_moea.files import PathLike
from pyweka_moea.formats.loading import load_like
from pyweka_moea.structure.schema import rarer_class

Reader = Callable[[Any, Sequence[Attribute], str | None], Dataset]  # from a path, known attributes and the class
_converted: dict[str, dict[bool, Any]] = {}  # the latest table as Weka's Instances, with its group and without


@dataclass(frozen=True, eq=False)
class Subject:
    label: str
    id: str  # a hash of the contents
    data: Dataset  # the training rows, then those of a fixed test table
    n_training: int
    group: str | None = None
    given: tuple[Any, Any] | None = None  # the caller's own X and y, for scikit-learn's learners

    @property
    def actual(self) -> Array:
        return self.data.columns[self.data.class_index]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.data.class_attribute.values

    @property
    def class_weights(self) -> Array:
        """The training weight of each declared class."""
        actual, weights = self.actual[: self.n_training], self.data.weights[: self.n_training]
        return np.bincount(actual[actual != MISSING], weights[actual != MISSING], len(self.classes))

    @property
    def rarest_class(self) -> str:
        seen = np.flatnonzero(self.class_weights)
        names, weights = [self.classes[code] for code in seen], self.class_weights[seen]
        return names[rarer_class(names, weights) or 0 if len(names) == 2 else int(weights.argmin())]

    def groups(self) -> Array:
        """A number for each row's group. A row with none stands alone."""
        index = self.data.with_class(str(self.group)).class_index
        column = self.data.columns[index]
        blank = column == MISSING if self.data.attributes[index].is_coded else np.isnan(column)
        return np.where(blank, len(column) + np.arange(len(column)), np.unique(column, return_inverse=True)[1])

    def instances(self, rows: Array, with_group: bool = False) -> Any:
        from pyweka_moea.weka.instances import to_instances
        from pyweka_moea.weka.jvm import java

        with_group = with_group or self.group is None
        if self.id not in _converted:
            _converted.clear()
        forms = _converted.setdefault(self.id, {})
        if with_group not in forms:
            forms[with_group] = to_instances(self.data if with_group else without(self.data, self.group))
        return java("pywekamoea.Tables").take(forms[with_group], rows.astype(np.int32))


def without(data: Dataset, name: str | None) -> Dataset:
    kept = [index for index, attribute in enumerate(data.attributes) if attribute.name != name]
    attributes, columns = tuple(data.attributes[i] for i in kept), tuple(data.columns[i] for i in kept)
    return replace(data, attributes=attributes, columns=columns, class_index=kept.index(data.class_index))


def check_group(data: Dataset, group: str) -> None:
    names = [attribute.name for attribute in data.attributes]
    if group not in names:
        raise InputError(f"{data.source}: there is no attribute {group!r} to group by; {suggestion(group, names)}")
    if group == data.class_attribute.name:
        raise InputError(f"{data.source}: {group!r} is the class, and cannot be the group too")


def is_frame(item: Any) -> bool:
    return hasattr(item, "columns") and not isinstance(item, Dataset)


def is_xy(item: Any) -> bool:
    if not isinstance(item, tuple | list) or len(item) != 2 or not hasattr(item[0], "shape"):
        return False
    return not is_table(item[1]) or (is_frame(item[1]) and len(item[1].columns) == 1)


def is_table(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | Dataset) or is_frame(item) or is_xy(item)


def _from_memory(item: Any, label: str, class_name: str | None) -> tuple[Dataset, tuple[Any, Any]]:
    import pandas as pd

    from pyweka_moea.formats.frames import from_table, from_xy

    if is_frame(item):
        whole = replace(from_table(item), source=label)
        place = (whole.with_class(class_name) if class_name else whole).class_index
        frame = item if isinstance(item, pd.DataFrame) else pd.DataFrame({c: list(item[c]) for c in item.columns})
        item = frame.drop(columns=frame.columns[place]), frame.iloc[:, place]
    X, y = item
    try:
        data, labels = from_xy(X, y)
    except (InputError, TypeError) as error:
        raise InputError(f"{label}: {error}") from None
    y = pd.Series(np.array([*labels, None], dtype=object)[data.columns[-1]])
    return replace(data, name=label, source=label), (X if isinstance(X, pd.DataFrame) else data.to_pandas()[0], y)


def _with_texts_of(test: Dataset, train: Dataset) -> Dataset:
    """`train`, knowing the texts in `test` too: unlike a new label, a new text is not a missing value."""
    texts = {attribute.name: attribute.values for attribute in test.attributes}
    attributes = [
        replace(a, values=tuple(dict.fromkeys((*a.values, *texts.get(a.name, ()))))) if a.kind == "string" else a
        for a in train.attributes
    ]
    return replace(train, attributes=tuple(attributes))


def _contents_id(data: Dataset, *more: Any) -> str:
    digest = hashlib.sha256(repr((data.name, data.attributes, data.class_index, *more)).encode())
    for column in (*data.columns, data.weights):
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()


def label_of(item: Any) -> str:
    if isinstance(item, Dataset) and item.source == Dataset.source:
        return item.name
    path: PathLike = item.source if isinstance(item, Dataset) else item
    return Path(str(path).removesuffix(".gz")).stem if isinstance(path, str | os.PathLike) else "table"


@dataclass(frozen=True)
class Preparation:
    """What is done to every table. `filter` is a Weka filter, set up on the training table."""

    class_name: str | None = None
    filter: str | None = None
    group: str | None = None
    read: Reader = load_like

    def _table(self, item: Any, label: str, known: Sequence[Attribute]) -> tuple[Dataset, tuple[Any, Any] | None]:
        if isinstance(item, Dataset):
            return item.with_class(self.class_name) if self.class_name else item, None
        if isinstance(item, str | os.PathLike):
            return self.read(item, known, None if known else self.class_name), None
        return _from_memory(item, label, self.class_name)

    def _with_test(self, train: Dataset, test: Dataset) -> list[Dataset]:
        if not len(test):
            raise InputError(f"{test.source}: there are no rows to test on")
        train = _with_texts_of(test, train)
        return [train, aligned(test, train)]

    def subject(self, label: str, item: Any, test_item: Any = None) -> Subject:
        from pyweka_moea.weka.instances import filtered

        train, given = self._table(item, label, ())
        tables = [train]
        if test_item is not None:
            test, test_given = self._table(test_item, label, train.attributes)
            if test_given and is_xy(test_item):  # its y is the class, whatever its name
                target = replace(test.class_attribute, name=train.class_attribute.name)
                test = replace(test, attributes=(*test.attributes[:-1], target))
            tables, given = self._with_test(train, test), _stacked(given, test_given)
        if self.filter:
            tables, given = filtered(self.filter, *tables), None
            tables = self._with_test(*tables) if len(tables) > 1 else tables
        require_nominal_class(tables[0])
        if self.group is not None:
            check_group(tables[0], self.group)
        columns = tuple(map(np.concatenate, zip(*(table.columns for table in tables), strict=True)))
        data = replace(tables[0], columns=columns, weights=np.concatenate([table.weights for table in tables]))
        contents = _contents_id(data, len(tables[0]), self.group)
        subject = Subject(label, contents, data, len(tables[0]), self.group, given)
        if self.group is not None and (alone := int((subject.groups()[: len(tables[0])] >= len(data)).sum())):
            warn(f"{data.source}: rows with no {self.group!r} are each a group of their own: {alone}")
        return subject


def _stacked(train: tuple[Any, Any] | None, test: tuple[Any, Any] | None) -> tuple[Any, Any] | None:
    if train is None or test is None:
        return None
    import pandas as pd

    X = pd.concat([train[0], test[0]], ignore_index=True)[train[0].columns]
    categorical = dict.fromkeys(train[0].select_dtypes("category"), "category")
    return X.astype(categorical), pd.concat([train[1], test[1]], ignore_index=True)
