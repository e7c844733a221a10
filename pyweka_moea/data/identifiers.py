"""Columns that name rows or subjects, and so would let a model learn its training rows by heart."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset

IDENTIFIER_MIN_VALUES = 20
IDENTIFIER_SHARE = 0.9
MANY_VALUES_SHARE = 0.1
SUBJECT_MIN_VALUES = 10
SERIAL_LEAST = 100  # distinct numbers that all stay below this are more often a depth or an age
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^id[\W_]|^(index|row|row.?(no|number))$)|[a-z]I[Dd]$")
_SUBJECT_NAME = re.compile(r"(?i)(patient|subject|participant|customer|client|user)[\W_]?(id|no|nbr|number|#)?")
_FIRST_ROWS = 64  # enough to see that most numeric columns are not whole, or not all distinct
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Suspects(NamedTuple):
    """Columns that stay in use, but that a user should look at."""

    subjects: list[str]  # named like an identifier, with values that come again
    many_valued: list[str]  # text with few rows for each value
    all_distinct: list[str]  # whole numbers, of which no two are equal


def _inputs(data: Dataset, left_out: Collection[str]) -> Iterator[tuple[int, Attribute, Array]]:
    for index, (attribute, column) in enumerate(zip(data.attributes, data.columns, strict=True)):
        if index != data.class_index and attribute.name not in left_out and not attribute.ordered:
            yield index, attribute, column


def _cell_hashes(index: int, column: Array) -> Array:
    bits = np.where(column == column, column + 0.0, np.nan).view(np.uint64) + np.uint64(index + 1)
    for _ in range(3):
        bits ^= bits >> np.uint64(32)
        bits *= _MIXER
    return bits


def row_hashes(data: Dataset, left_out: Collection[str]) -> Array:
    """Equal for rows that are equal but for the columns left out. A row's hash is the sum of its cells'."""
    hashes = np.zeros(len(data), np.uint64)
    for index, (attribute, column) in enumerate(zip(data.attributes, data.columns, strict=True)):
        if attribute.name not in left_out:
            hashes += _cell_hashes(index, column)
    return hashes


def _n_distinct(values: Array) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(values))


def _present(attribute: Attribute, column: Array) -> Array:
    return column != MISSING if attribute.is_coded else ~np.isnan(column)


def _is_whole(attribute: Attribute, column: Array) -> bool:
    if attribute.kind != "numeric" or attribute.unit:
        return False
    return not any((np.floor(part) < part).any() for part in (column[:_FIRST_ROWS], column))


def find_identifiers(data: Dataset, left_out: Collection[str] = ()) -> list[str]:
    """Text, or whole numbers under a name such as `id`, with nearly as many values as rows, whatever their weights."""
    names, hashes = [], None
    for index, attribute, column in _inputs(data, left_out):
        if attribute.is_coded:
            if len(attribute.values) <= IDENTIFIER_MIN_VALUES:
                continue
        elif not (_IDENTIFIER_NAME.search(attribute.name) and _is_whole(attribute, column)):
            continue
        present = _present(attribute, column)
        n_values = _n_distinct(column[present])
        if n_values <= IDENTIFIER_MIN_VALUES:
            continue
        if n_values < IDENTIFIER_SHARE * np.count_nonzero(present):
            # Copies of a row count once, like a weight. But where the other columns cannot tell the rows apart,
            # equal rows are no copies: this column is all that the table knows.
            hashes = row_hashes(data, left_out) if hashes is None else hashes
            if n_values < IDENTIFIER_SHARE * _n_distinct(hashes[present]):
                continue
            by_others = (
                hashes - _cell_hashes(index, column) - _cell_hashes(data.class_index, data.columns[data.class_index])
            )
            if 2 * _n_distinct(by_others[present]) < n_values:
                continue
        names.append(attribute.name)
    return names


def find_suspects(data: Dataset, left_out: Collection[str]) -> Suspects:
    """`left_out` should hold the identifiers too."""
    suspects = Suspects([], [], [])
    for _, attribute, column in _inputs(data, left_out):
        if len(attribute.values) < SUBJECT_MIN_VALUES if attribute.is_coded else not _is_whole(attribute, column):
            continue
        is_named = bool(_IDENTIFIER_NAME.search(attribute.name) or _SUBJECT_NAME.fullmatch(attribute.name))
        first = column[:_FIRST_ROWS]
        if not (attribute.is_coded or is_named) and _n_distinct(first) < len(first):
            continue
        values = column[_present(attribute, column)]
        n_values = _n_distinct(values)
        if is_named and SUBJECT_MIN_VALUES <= n_values < len(values):
            suspects.subjects.append(attribute.name)
        elif n_values <= IDENTIFIER_MIN_VALUES:
            pass
        elif attribute.is_coded and n_values > MANY_VALUES_SHARE * len(values):
            suspects.many_valued.append(attribute.name)
        elif n_values == len(values) and values.max() >= SERIAL_LEAST:
            suspects.all_distinct.append(attribute.name)
    return suspects
