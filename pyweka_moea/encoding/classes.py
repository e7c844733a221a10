"""The classes of a training table: which occur, which is positive, and what each counts for."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import label_codes
from pyweka_moea.errors import InputError, listed, option, suggestion
from pyweka_moea.formats.kinds import in_order
from pyweka_moea.schema.schema import Schema, positive_class

LEAST_CLASS_WEIGHT = 1e-9  # of the largest; it stands in for zero, since objectives divide by class weights


def seen_classes(data: Dataset) -> tuple[Array, Array]:
    """The codes of the classes that occur, and each row's position among them. Every row must have a class."""
    codes = data.columns[data.class_index]
    occurs = np.bincount(codes) > 0
    seen = np.flatnonzero(occurs)
    if len(seen) > limits.MAX_CLASSES:
        raise InputError(
            f"{data.source}: the class {data.class_attribute.name!r} has {len(seen):,} values, past the limit of "
            f"{limits.MAX_CLASSES:,}; name another attribute with {option('target')}"
        )
    return seen, (np.cumsum(occurs) - 1).astype(np.uint16)[codes]


def _has_plain_order(labels: Sequence[str]) -> bool:
    """Words that are merely sorted, such as high, low and medium, say nothing of their order."""
    numbers = [float(found[0]) for label in labels if (found := re.search(r"-?\d+(\.\d+)?", label))]
    if list(labels) != sorted(labels) or max(map(len, labels)) == 1:
        return True
    return len(numbers) == len(labels) and bool(np.all(np.diff(numbers) > 0))


def in_class_order(data: Dataset, order: Sequence[str] | None) -> Dataset:
    """With its classes ordered as given, or else as they were declared."""
    target, index = data.class_attribute, data.class_index
    if not (order or target.ordered or len(target.values) < 3 or _has_plain_order(target.values)):
        how = option("order", f"{target.name}=LOWEST,...,HIGHEST", python="an ordered categorical")
        raise InputError(f"{data.source}: the order of {listed(target.values)} is not known; give {how}")
    attributes, columns = list(data.attributes), list(data.columns)
    attributes[index], columns[index] = in_order(data.source, target, columns[index], order or target.values)
    return replace(data, attributes=tuple(attributes), columns=tuple(columns))


def _named_weights(choice: dict[str, float], target: Attribute, seen: Array) -> Array:
    codes = label_codes(list(choice), target)
    # As in scikit-learn, a class that is not there is taken for a slip only if some class is left with no weight.
    if MISSING in codes and not set(seen.tolist()) <= set(codes):
        name = list(choice)[codes.index(MISSING)]
        raise InputError(f"class_weight names {name!r}, which is not a class; {suggestion(name, target.values)}")
    by_code = dict(zip(codes, choice.values(), strict=True))
    factors = np.array([by_code.get(code, 1.0) for code in seen.tolist()])
    if not factors.any():
        raise InputError("class_weight gives every class a weight of zero")
    return factors


def class_weights(choice: str | dict[str, float] | None, target: Attribute, seen: Array, totals: Array) -> Array:
    """What a row of each seen class counts for, scaled to leave the total weight as it is."""
    if choice is None:
        return np.ones(len(seen))
    factors = _named_weights(choice, target, seen) if isinstance(choice, dict) else 1 / totals.clip(min=1e-300)
    factors = np.ldexp(factors, -np.frexp(factors.max())[1])  # an exact scaling, against overflow
    factors = np.maximum(factors, LEAST_CLASS_WEIGHT * factors.max())
    return factors * totals.sum() / (factors @ totals)


def with_positive(schema: Schema, positive: str | None, totals: Array, source: str) -> Schema:
    if positive is None:
        return replace(schema, positive=positive_class(schema.class_names, totals))
    if len(totals) > 2:
        raise InputError(f"{source}: positive names one of two classes, and there are {len(totals)}")
    position = schema.class_position(positive)
    return replace(schema, positive=position if len(totals) == 2 else None)
