"""The one way from a Python caller's X, y and weights to a Dataset."""

from typing import Any, Literal, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.formats.wrapper import is_instances

OutcomeKind = Literal["labels", "numbers", "times"]


class Labelled(NamedTuple):
    data: Dataset  # the outcome's columns are last
    labels: list[Any] | None = None  # what each class's code stands for: text, a boolean or a whole number


def whole_table(X: Any, y: Any = None, sample_weight: Any = None) -> Dataset | None:
    """A Dataset, or Weka's Instances, which bring their own outcome and weights. None for any other table."""
    if not (isinstance(X, Dataset) or is_instances(X)):
        return None
    if y is not None or sample_weight is not None:
        raise InputError(f"expected X and y, or a {type(X).__name__} alone, which has its own class and weights")
    from pyweka_moea.formats.loading import load

    return X if isinstance(X, Dataset) else load(X)


def unpacked(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
    """X, y and the weights, also of a whole table."""
    data = whole_table(X, y, sample_weight)
    return (X, y, sample_weight) if data is None else (*data.to_pandas(), data.weights)


def has_times(y: Any) -> bool:
    """Whether it has a field or a column for the event, and one for the time."""
    return bool(getattr(getattr(y, "dtype", None), "names", None)) or np.shape(y)[1:] == (2,)


def labelled(X: Any, y: Any, sample_weight: Any, kind: OutcomeKind, widen: bool = True) -> Labelled:
    """To `widen` is to read float32 as the decimals that it stands for."""
    from pyweka_moea.formats.frames import from_xy
    from pyweka_moea.formats.outcomes import with_times

    if kind == "times":
        return Labelled(with_times(X, y, sample_weight, widen))
    data, labels = from_xy(X, y, sample_weight, widen, numeric_target=kind == "numbers")
    return Labelled(data, labels or None)
