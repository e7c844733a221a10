"""Changes a column's kind, order or missing values as the user asks, and finds the column to predict."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_moea.data.bands import band_order
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, Typed
from pyweka_moea.data.matching import convert, label_codes, without_missing
from pyweka_moea.data.units import value_text
from pyweka_moea.data.values import DAY_MS, date_text
from pyweka_moea.errors import InputError, listed, option, warn
from pyweka_moea.formats.options import Reading

MOST_NUMERIC_LABELS = 20
_TARGET_NAME = re.compile(r"target|label|class|outcome|response|y", re.IGNORECASE)
_DATE_WORDS = {"date", "day", "dt", "dob", "born", "birth", "on", "at", "since", "start", "end", "when", "expiry"}
_SERIAL_OF_1970, _DAYS_FROM_1960_TO_1970 = 25_569, 3653
_RECENT_SERIALS = (36_526, 49_310)  # the years 2000 to 2034


def as_labels(attribute: Attribute, column: Array) -> Typed:
    if attribute.is_coded:
        return replace(attribute, kind="nominal"), column
    numbers, codes = np.unique(column, return_inverse=True)
    labels = tuple(value_text(attribute, number) for number in numbers if number == number)
    nominal = Attribute(attribute.name, "nominal", labels, missing=attribute.missing)
    return nominal, np.where(np.isnan(column), MISSING, codes).astype(np.int32)


def looks_like_labels(column: Array, named: bool) -> bool:
    """A few whole numbers, such as 0 and 1. A column that the user named as the class gets more credit."""
    most = MOST_NUMERIC_LABELS if named else min(MOST_NUMERIC_LABELS, max(2, len(column) // 3))
    if len(np.unique(column[:1000])) > most + 3:  # the quick way to a no; NaN and the infinities do not count
        return False
    values = np.unique(column[np.isfinite(column)])
    return 0 < len(values) <= most and not np.any(values % 1) and (len(values) < len(column) or len(values) <= 2)


def as_numbers(data: Dataset, index: int) -> Typed:
    attribute = data.attributes[index]
    numeric = replace(attribute, kind="numeric", values=(), ordered=False, unit="")
    if not attribute.is_coded:
        return numeric, data.columns[index]
    try:
        return numeric, convert(data, index, numeric)
    except InputError as error:
        raise InputError(str(error).replace("and was numeric in training", "which is not a number")) from None


def relabelled(attribute: Attribute, column: Array, labels: Sequence[str]) -> Typed:
    """The same rows under another list of labels. One that the list lacks becomes missing."""
    changed = replace(attribute, values=tuple(labels))
    codes = [changed.codes.get(label, MISSING) for label in attribute.values]
    return changed, np.array([*codes, MISSING], np.int32).take(column)


def in_order(source: str, attribute: Attribute, column: Array, order: Sequence[str]) -> Typed:
    """With no `order`, labels keep the one that they were declared in, unless they are bands."""
    attribute, column = as_labels(attribute, column)
    labels = list(order or band_order(attribute.values) or attribute.values)
    for position, code in enumerate(label_codes(labels, attribute)):
        labels[position] = labels[position] if code == MISSING else attribute.values[code]
    if len(set(labels)) < len(labels):
        raise InputError(f"{source}: the order of {attribute.name!r} names a label twice")
    if lacking := [label for label in attribute.values if label not in labels]:
        raise InputError(f"{source}: the order of {attribute.name!r} leaves out {listed(lacking)}; list every label")
    return relabelled(replace(attribute, ordered=True), column, labels)


def with_missing(attribute: Attribute, column: Array, missing: Sequence[str]) -> Typed:
    """The attribute keeps these spellings, so that a model knows them in any later table."""
    attribute = replace(attribute, missing=tuple(dict.fromkeys([*attribute.missing, *missing])))
    if not attribute.is_coded:
        return attribute, without_missing(attribute, column)
    dropped = set(label_codes(missing, attribute))
    return relabelled(attribute, column, [label for code, label in enumerate(attribute.values) if code not in dropped])


def _with_columns(data: Dataset, changed: dict[int, Typed]) -> Dataset:
    pairs = [changed.get(index, pair) for index, pair in enumerate(zip(data.attributes, data.columns, strict=True))]
    return replace(data, attributes=tuple(a for a, _ in pairs), columns=tuple(c for _, c in pairs))


def as_asked(data: Dataset, reading: Reading) -> Dataset:
    def position(name: str) -> int:
        return data.with_class(name).class_index

    if reading.missing:
        pairs = zip(data.attributes, data.columns, strict=True)
        data = _with_columns(data, {index: with_missing(*pair, reading.missing) for index, pair in enumerate(pairs)})
    changed = {index: as_numbers(data, index) for index in map(position, reading.numeric)}
    for index in map(position, reading.nominal):
        changed[index] = as_labels(data.attributes[index], data.columns[index])
    for name, order in reading.order.items():
        index = position(name)
        changed[index] = in_order(data.source, data.attributes[index], data.columns[index], order)
    data = _with_columns(data, changed)
    return data if reading.class_name is None else data.with_class(reading.class_name)


def _has_two_values(attribute: Attribute, column: Array) -> bool:
    if attribute.is_coded:
        return len(attribute.values) == 2
    return looks_like_labels(column, named=True) and len(np.unique(column[~np.isnan(column)])) == 2


def _likeliest_target(data: Dataset) -> int:
    """The last column, unless that holds amounts and one with two values has a name that says it all."""
    last, pairs = len(data.attributes) - 1, list(zip(data.attributes, data.columns, strict=True))
    name = data.attributes[last].name
    named = [index for index, (attribute, _) in enumerate(pairs) if _TARGET_NAME.fullmatch(attribute.name)]
    if last in named:
        return last
    holds_amounts = not data.attributes[last].is_coded and not _has_two_values(*pairs[last])
    if len(named) == 1 and holds_amounts and _has_two_values(*pairs[named[0]]):
        chosen = data.attributes[named[0]].name
        remedy = f"{option('target')} names another"
        warn(f"{data.source}: the column to predict is {chosen!r}, and not the last, {name!r}; {remedy}")
        return named[0]
    if holds_amounts and looks_like_labels(data.columns[last], named=True) and _has_two_values(*pairs[0]):
        named.append(0)
    # Beside a column of labels, y is most often a coordinate.
    for other in [pairs[index][0].name for index in named if holds_amounts or pairs[index][0].name.lower() != "y"][:1]:
        remedy = f"if you meant {other!r}, give {option('target')}"
        warn(f"{data.source}: the column to predict is the last, {name!r}; {remedy}")
    return last


def with_declared_target(data: Dataset, reading: Reading) -> Dataset:
    """ARFF's class is its last attribute, which is in doubt only if it holds numbers."""
    is_settled = reading.class_name is not None or reading.known or data.class_attribute.is_coded
    return data if is_settled else replace(data, class_index=_likeliest_target(data))


def with_target(data: Dataset, reading: Reading) -> Dataset:
    """For a table that names no class. One of a few whole numbers becomes labels, and bands lose their order."""
    is_named = reading.class_name is not None
    if reading.class_name is not None:
        data = data.with_class(reading.class_name)
    elif not reading.known:
        data = replace(data, class_index=_likeliest_target(data))
    attribute, column = data.class_attribute, data.columns[data.class_index]
    if reading.attribute_named(attribute.name) or attribute.kind == "date":
        return data
    if attribute.is_coded:
        is_declared = any(data.with_class(name).class_index == data.class_index for name in reading.order)
        return _with_columns(data, {data.class_index: (replace(attribute, ordered=is_declared), column)})
    if looks_like_labels(without_missing(replace(attribute, missing=tuple(reading.missing)), column), is_named):
        return _with_columns(data, {data.class_index: as_labels(attribute, column)})
    return data


def note_date_serials(source: str, attribute: Attribute, column: Array, from_1960: bool) -> None:
    """Recent serials are rarely round, as salaries of their size are. Older ones need a name that suggests a date."""
    if attribute.kind != "numeric" or attribute.unit:
        return
    days = column[:1000][~np.isnan(column[:1000])]
    if not len(days) or days.min() < 10_000 or days.max() > 80_000:
        return
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", attribute.name)
    is_named = any(word.lower() in _DATE_WORDS or word.lower().endswith(("date", "ed")) for word in words)
    is_recent = _RECENT_SERIALS[0] <= days.min() and days.max() <= _RECENT_SERIALS[1]
    if is_named or (is_recent and len(np.unique(days)) > 10 and np.mean(days % 10 == 0) < 0.5):
        what, start = "a spreadsheet's date serials", _SERIAL_OF_1970
        if from_1960 and days.max() < _RECENT_SERIALS[0]:  # from 1960, a later one would lie past 2059
            what, start = "days since 1960", _DAYS_FROM_1960_TO_1970
        day = date_text((days[0] // 1 - start) * DAY_MS)
        warn(
            f"{source}: column {attribute.name!r} looks like {what}, where {days[0] // 1:.0f} is "
            f"{day}, and is read as numbers; format it as dates there, or say so with {option('numeric')}",
            like=f"{source}: date serials",
            column=attribute.name,
        )
