"""Changes a column's kind, or its missing values, as the user asks."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import convert
from pyweka_moea.data.units import value_text
from pyweka_moea.errors import InputError
from pyweka_moea.formats.options import Reading

MOST_NUMERIC_LABELS = 20


def as_labels(attribute: Attribute, column: Array) -> tuple[Attribute, Array]:
    if attribute.is_coded:
        return replace(attribute, kind="nominal"), column
    numbers, codes = np.unique(column, return_inverse=True)
    labels = tuple(value_text(attribute, number) for number in numbers if number == number)
    return Attribute(attribute.name, "nominal", labels), np.where(np.isnan(column), MISSING, codes).astype(np.int32)


def looks_like_labels(column: Array, named: bool) -> bool:
    """A few whole numbers, such as 0 and 1. A column that the user named as the class gets more credit."""
    values = np.unique(column[np.isfinite(column)])
    most = 5 * MOST_NUMERIC_LABELS if named else min(MOST_NUMERIC_LABELS, max(2, len(column) // 3))
    return 0 < len(values) <= most and not np.any(values % 1) and (len(values) < len(column) or len(values) <= 2)


def _as_numbers(data: Dataset, index: int) -> tuple[Attribute, Array]:
    name = data.attributes[index].name
    if not data.attributes[index].is_coded:
        return Attribute(name, "numeric"), data.columns[index]
    try:
        return Attribute(name, "numeric"), convert(data, index, Attribute(name, "numeric"))
    except InputError as error:
        raise InputError(str(error).replace("and was numeric in training", "which is not a number")) from None


def _without(missing: Sequence[str], attribute: Attribute, column: Array) -> tuple[Attribute, Array]:
    if attribute.is_coded:
        kept = replace(attribute, values=tuple(label for label in attribute.values if label not in missing))
        return kept, np.array([*(kept.codes.get(v, MISSING) for v in attribute.values), MISSING], np.int32)[column]
    for text in missing if attribute.kind == "numeric" and not attribute.unit else ():
        with suppress(ValueError):
            column = np.where(column == float(text), np.nan, column)
    return attribute, column


def _with_columns(data: Dataset, changed: dict[int, tuple[Attribute, Array]]) -> Dataset:
    pairs = [changed.get(index, pair) for index, pair in enumerate(zip(data.attributes, data.columns, strict=True))]
    return replace(data, attributes=tuple(a for a, _ in pairs), columns=tuple(c for _, c in pairs))


def as_asked(data: Dataset, reading: Reading) -> Dataset:
    if missing := reading.missing:
        pairs = zip(data.attributes, data.columns, strict=True)
        data = _with_columns(data, {index: _without(missing, *pair) for index, pair in enumerate(pairs)})
    nominal, numeric = ([data.with_class(n).class_index for n in names] for names in (reading.nominal, reading.numeric))
    changed = {index: as_labels(data.attributes[index], data.columns[index]) for index in nominal}
    data = _with_columns(data, changed | {index: _as_numbers(data, index) for index in numeric})
    return data if reading.class_name is None else data.with_class(reading.class_name)
