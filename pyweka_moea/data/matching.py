"""Finds a known attribute in another table: columns by name, nominal values by label."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pyweka_moea.data import spellings
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.dates import time_readings
from pyweka_moea.data.units import has_zone, missing_values, value_of
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, suggestion, warn

_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d*))(?:\.0*)?", re.ASCII)
_BOOLEANS = {"true": "1", "false": "0"}
_DECIMAL = re.compile(r"[+-]?\d{1,15}(\.\d*)?", re.ASCII)
_BYTES = re.compile(r"b'(.*)'")  # how some stored models spell a label that came as bytes
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d:?\d\d)$|\d (?:[+-]\d\d:\d\d|UTC|GMT|\w+/[\w/+-]+)$")
TELLING_ROWS = 10


def name_key(name: str) -> str:
    """A column name without the case, spacing and punctuation that change when people retype it."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _label_key(label: str) -> Hashable:
    """Evens out only what a file format or pandas does to a label: 1.0 for 1, True for TRUE or 1, split accents."""
    if quoted := _BYTES.fullmatch(label):
        label = quoted[1]
    if whole := _WHOLE.fullmatch(label):
        return whole[1]
    return _BOOLEANS.get(label.lower()) or unicodedata.normalize("NFC", label)


def _number_key(label: str) -> Hashable:
    """For a column that was read as numbers, and so has lost its zeros: 7 was 007, and 250.1 was 250.10."""
    key = str(_label_key(label))
    return float(key) if _DECIMAL.fullmatch(key) else key


def _positions(wanted: Sequence[str], exact: Mapping[str, int], key: Callable[[str], Hashable]) -> list[int]:
    """Where each wanted text stands: its exact match, or else its only match by `key`, or else MISSING."""
    loose: dict[Hashable, int] = {}
    if not all(text in exact for text in wanted):
        for text, index in exact.items():
            evened = key(text)
            loose[evened] = MISSING if evened in loose else index
    return [exact[text] if text in exact else loose.get(key(text), MISSING) for text in wanted]


def label_codes(labels: Sequence[str], attribute: Attribute) -> list[int]:
    """Each label's code in the attribute, or MISSING."""
    return _positions(labels, attribute.codes, _label_key)


def find_names(names: Sequence[str], wanted: Sequence[str], claimed: Mapping[str, int] | set[str]) -> list[int]:
    """Each wanted name's position, or MISSING. A column that has a `claimed` name cannot stand in for another."""
    found = _positions(wanted, {name: index for index, name in enumerate(names)}, name_key)
    return [
        MISSING if index != MISSING and names[index] != name and names[index] in claimed else index
        for name, index in zip(wanted, found, strict=True)
    ]


def find_columns(data: Dataset, wanted: Sequence[Attribute]) -> list[int]:
    """Each attribute's column in `data`, or MISSING."""
    names = [attribute.name for attribute in wanted]
    return find_names([attribute.name for attribute in data.attributes], names, set(names))


def require_names(source: str, names: Sequence[str], wanted: Sequence[str], claimed: Mapping[str, int]) -> list[int]:
    """`find_names`, where an absent column is an error."""
    found = find_names(names, wanted, claimed)
    if MISSING in found:
        name, spare = wanted[found.index(MISSING)], [name for name in names if name not in claimed]
        hint = suggestion(name, spare) if spare else ""
        raise InputError(
            f"{source}: the model needs the column {name!r}, which is not here"
            + (f"; {hint}" if hint.endswith("?") else "; add it, with empty cells if its values are unknown")
        )
    return found


def _as_codes(found: Attribute, column: Array, wanted: Attribute) -> tuple[Array, str, int]:
    """The codes, the first label that `wanted` lacks, and how many rows have such a label."""
    labels: Sequence[str] = found.values
    if not found.is_coded:
        numbers, ranks = np.unique(column, return_inverse=True)
        labels = [number_text(number) for number in numbers.tolist() if number == number]
        column = np.where(np.isnan(column), MISSING, ranks)
    elif labels is wanted.values:
        return column, "", 0
    key = _label_key if found.is_coded else _number_key
    positions = _positions(labels, wanted.codes, key)
    codes = np.array([*positions, MISSING], dtype=np.int32).take(column)
    if MISSING not in positions:
        return codes, "", 0
    declared = set(map(key, wanted.missing))
    is_unknown = [code == MISSING and key(label) not in declared for label, code in zip(labels, positions, strict=True)]
    unknown = column[np.array([*is_unknown, False])[column]]
    return codes, labels[unknown[0]] if len(unknown) else "", len(unknown)


def _note_no_zone(source: str, wanted: Attribute) -> None:
    if wanted.unit != "UTC":
        warn(f"{source}: {wanted.name!r} names no time zone, so it is in UTC; in training it was in {wanted.unit}")


def without_missing(attribute: Attribute, column: Array) -> Array:
    """Numbers or dates, with NaN for those that the attribute says are missing."""
    codes = missing_values(attribute)
    return np.where(np.isin(column, codes), np.nan, column) if codes else column


def _check_percentages(source: str, column: Array, wanted: Attribute) -> None:
    """One table has percent signs and the other has none, so its numbers may be fractions."""
    sizes, typical = np.abs(column[~np.isnan(column)]), abs(wanted.typical or 0)
    if not sizes.any():
        return
    if wanted.percent:
        is_doubtful = sizes.max() <= 1 and not 0 < typical <= 1
        is_plain = typical > 2
        message = f"{source}: {wanted.name!r} looks like fractions, and held percentages in training; give 15% as 15"
    else:
        is_doubtful = is_plain = 0 < typical < 1 and np.median(sizes) > 20 * typical
        message = f"{source}: {wanted.name!r} holds percentages, and held fractions in training; give 15% as 0.15"
    if is_doubtful and is_plain and len(sizes) >= TELLING_ROWS:
        raise InputError(message)
    if is_doubtful:
        warn(message)


def _value_spelt(wanted: Attribute, text: str) -> tuple[float, bool]:
    """What a text stands for in a column of numbers or dates, and whether it has a percent sign."""
    text = spellings.clean(text)
    if text in wanted.missing or spellings.is_missing_number(text):
        return np.nan, False
    bare, unit = spellings.split_unit(_BOOLEANS.get(text.lower(), text))
    for mark in (wanted.decimal or ".", ".") if wanted.kind == "numeric" and not wanted.unit else ():
        if (number := spellings.number(bare, mark)) is not None:
            return number, unit == "%"
    try:
        return value_of(wanted, text), False
    except ValueError:
        (times,) = time_readings([text], wanted)  # none or two is a ValueError too
        return times.values[0], False


def _way_to(wanted: Attribute) -> str:
    if wanted.kind == "date":
        return "write dates as 2024-01-31, or give the column a date format in the program that saved it"
    return "write a number there, or leave it empty"


def _texts_as_numbers(
    source: str, found: Attribute, column: Array, wanted: Attribute, first_row: int
) -> tuple[Attribute, Array]:
    numbers = np.full(len(found.values) + 1, np.nan)
    plain = replace(wanted, unit="") if has_zone(wanted) else wanted
    stored = dict(found.label_numbers)
    is_local = has_percent = False
    for code in np.unique(column[column != MISSING]).tolist():
        text = found.values[code]
        try:
            numbers[code], is_percent = (stored[text], False) if text in stored else _value_spelt(plain, text)
        except ValueError:
            raise InputError(
                f"{source}, row {first_row + np.argmax(column == code) + 1}: {found.name!r} holds {text!r}, "
                f"and was {wanted.kind} in training; {_way_to(wanted)}"
            ) from None
        has_percent |= is_percent
        is_local |= has_zone(wanted) and not np.isnan(numbers[code]) and not _ZONE.search(text)
    return replace(plain if is_local else wanted, percent=has_percent), numbers[column]


def _as_numbers(source: str, found: Attribute, column: Array, wanted: Attribute, first_row: int = 0) -> Array:
    if found.is_coded:
        found, column = _texts_as_numbers(source, found, column, wanted, first_row)
    if found.kind != wanted.kind and not np.isnan(column).all():
        raise InputError(
            f"{source}: {found.name!r} is {found.kind} here, and was {wanted.kind} in training; {_way_to(wanted)}"
        )
    if has_zone(wanted) and not has_zone(found) and not np.isnan(column).all():
        _note_no_zone(source, wanted)
    column = without_missing(wanted, column)
    if found.percent != wanted.percent:
        _check_percentages(source, column, wanted)
    return column


def converted(source: str, found: Attribute, column: Array, wanted: Attribute, first_row: int = 0) -> Array:
    """A column in `wanted`'s terms. A label that `wanted` lacks is missing, with a note."""
    if not wanted.is_coded:
        return _as_numbers(source, found, column, wanted, first_row)
    codes, label, count = _as_codes(found, column, wanted)
    if count and wanted.values:  # a model keeps no labels for a column that it left out
        warn(
            f"{source}: {wanted.name!r} has values that training lacked, such as {label!r}; they count as missing",
            like=f"{source}: unknown labels",
            column=wanted.name,
            rows=(count, len(column)),
        )
    return codes


def convert(data: Dataset, index: int, wanted: Attribute) -> Array:
    """`converted`, for a column of a Dataset, with no note on unknown labels."""
    found, column = data.attributes[index], data.columns[index]
    return _as_codes(found, column, wanted)[0] if wanted.is_coded else _as_numbers(data.source, found, column, wanted)


def matched_columns(data: Dataset, attributes: Sequence[Attribute], needed: Sequence[int]) -> dict[int, Array]:
    """The columns for `attributes[i]`, for each needed i. Other columns may be absent, extra or in any order."""
    claimed = {attribute.name: index for index, attribute in enumerate(attributes)}
    names = [attribute.name for attribute in data.attributes]
    found = require_names(data.source, names, [attributes[index].name for index in needed], claimed)
    return {
        index: converted(data.source, data.attributes[theirs], data.columns[theirs], attributes[index], data.first_row)
        for index, theirs in zip(needed, found, strict=True)
    }


def class_codes(data: Dataset, target: Attribute) -> Array:
    """The classes of rows that are to be scored, as codes of `target`. Having none to score is an error."""
    if not len(data):
        raise InputError(f"{data.source}: there are no rows to test on")
    (index,), remedy = find_columns(data, [target]), "to label rows, use predict"
    if index == MISSING:
        raise InputError(f"{data.source}: no row has a class, since there is no column {target.name!r}; {remedy}")
    codes, label, count = _as_codes(data.attributes[index], data.columns[index], target)
    if codes.max() == MISSING:
        cause = f"that training had; the first is {label!r}" if count else f"in {target.name!r}; {remedy}"
        raise InputError(f"{data.source}: no row has a class {cause}")
    if not np.any(data.weights[codes != MISSING] > 0):
        raise InputError(f"{data.source}: no row has both a class and a weight above zero")
    if count:
        warn(f"{data.source}: rows of unknown classes, such as {label!r}, are not scored: {count}")
    if unlabelled := np.count_nonzero(codes == MISSING) - count:
        warn(f"{data.source}: rows with no class are not scored: {unlabelled}")
    return codes


def aligned(data: Dataset, template: Dataset) -> Dataset:
    """`data` with the attributes of `template`, as Weka needs a test set to be."""
    target = template.class_attribute
    needed = [
        index for index in range(len(template.attributes)) if index != template.class_index or not target.is_coded
    ]
    labels = {template.class_index: class_codes(data, target)} if target.is_coded else {}
    columns = matched_columns(data, template.attributes, needed) | labels
    return replace(
        template, columns=tuple(columns[i] for i in sorted(columns)), weights=data.weights, source=data.source
    )
