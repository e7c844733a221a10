"""Finds a known attribute in another table: columns by name, nominal values by label."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, suggestion, warn


def name_key(name: str) -> str:
    """A column name without the case, spacing and punctuation that change when people retype it."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _label_key(label: str) -> Hashable:
    """Evens out only what a file format or pandas does to a label: 1.0 for 1, True for TRUE, split accents."""
    if re.fullmatch(r"[+-]?\d{1,15}(\.\d*)?", label):
        return float(label)
    return label.lower() if label.lower() in ("true", "false") else unicodedata.normalize("NFC", label)


def _positions(wanted: Sequence[str], among: Sequence[str], key: Callable[[str], Hashable]) -> list[int]:
    """Where each wanted text stands: its exact match, or else its only match by `key`, or else MISSING."""
    exact = {text: index for index, text in enumerate(among)}
    loose: dict[Hashable, int] = {}
    if not all(text in exact for text in wanted):
        for index, text in enumerate(among):
            loose[key(text)] = MISSING if key(text) in loose else index
    return [exact[text] if text in exact else loose.get(key(text), MISSING) for text in wanted]


def find_columns(data: Dataset, wanted: Sequence[Attribute]) -> list[int]:
    """Each attribute's column in `data`, or MISSING."""
    names = [attribute.name for attribute in data.attributes]
    wanted_names = [attribute.name for attribute in wanted]
    claimed = set(wanted_names)
    found = _positions(wanted_names, names, name_key)
    # A column that is one attribute's exact match cannot stand in for another.
    return [
        MISSING if index != MISSING and names[index] != name and names[index] in claimed else index
        for name, index in zip(wanted_names, found, strict=True)
    ]


def convert(data: Dataset, index: int, wanted: Attribute) -> Array:
    """A column in `wanted`'s terms. A label that `wanted` lacks is missing."""
    found, column = data.attributes[index], data.columns[index]
    if wanted.is_coded:
        labels: Sequence[str] = found.values
        if not found.is_coded:
            numbers, codes = np.unique(column, return_inverse=True)
            labels, column = [number_text(n) for n in numbers], np.where(np.isnan(column), MISSING, codes)
        return np.array([*_positions(labels, wanted.values, _label_key), MISSING], dtype=np.int32)[column]
    if not found.is_coded:
        if found.kind != wanted.kind and not np.isnan(column).all():
            raise InputError(f"{data.source}: {found.name!r} is {found.kind} here, and was {wanted.kind} in training")
        return column
    numbers = np.full(len(found.values) + 1, np.nan)
    for code in np.unique(column[column != MISSING]):
        text = found.values[code]
        try:
            numbers[code] = float(text) if wanted.kind == "numeric" else np.datetime64(text, "ms").astype(np.int64)
        except ValueError:
            raise InputError(
                f"{data.source}, row {np.argmax(column == code) + 1}: {found.name!r} holds {text!r}, "
                f"and was {wanted.kind} in training"
            ) from None
    return numbers[column]


def matched_columns(data: Dataset, attributes: Sequence[Attribute], needed: Sequence[int]) -> dict[int, Array]:
    """The columns for `attributes[i]`, for each needed i. Other columns may be absent, extra or in any order."""
    found = find_columns(data, attributes)
    for index in needed:
        if found[index] == MISSING:
            name = attributes[index].name
            spare = [a.name for position, a in enumerate(data.attributes) if position not in found]
            hint = suggestion(name, spare) if spare else ""
            raise InputError(
                f"{data.source}: the model needs the column {name!r}, which is not here"
                + (f"; {hint}" if hint.endswith("?") else "")
            )
    return {index: convert(data, found[index], attributes[index]) for index in needed}


def aligned(data: Dataset, template: Dataset) -> Dataset:
    """`data` with the attributes of `template`, as Weka needs a test set to be."""
    columns = matched_columns(data, template.attributes, range(len(template.attributes)))
    theirs = find_columns(data, template.attributes)[template.class_index]
    labels = data.columns[theirs]
    if data.attributes[theirs].is_coded and template.class_attribute.is_coded:
        unknown = labels[(labels != MISSING) & (columns[template.class_index] == MISSING)]
        if len(unknown):
            label = data.attributes[theirs].values[unknown[0]]
            warn(f"{data.source}: rows of unknown classes, such as {label!r}, are not scored: {len(unknown)}")
    return replace(template, columns=tuple(columns.values()), weights=data.weights, source=data.source)
