"""The training rows as the kernels see them: codes, statistics, and bitsets of 64 rows a word."""

from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.jit.bits import lowest_bit, unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.learners.lists.scoring import EXPOSURE

MOST_SETS = 512  # a feature with more codes would fill memory with bitsets, so it lists its rows instead


class RowStatistics(NamedTuple):
    """What each row adds to its rule's sums: its weight to its class's, or else its hits and its exposure."""

    columns: Array
    amounts: Array
    exposures: Array  # empty for classes


class ListRows(NamedTuple):
    codes: Array  # [row, feature]; a missing value's code is the feature's `n_codes`
    weights: Array
    statistics: RowStatistics
    n_codes: Array
    is_numeric: Array
    is_special: Array  # code 0 of such a feature is any ordinary number, which no condition can name
    tests_missing: Array
    has_missing: Array  # and may test for it
    first_code: Array  # where each feature starts in an array over all codes, the missing ones included
    first_set: Array
    sets: Array  # for each feature: the rows that have a value; then those with each value, or below each bin
    everyone: Array
    by_code: Array  # for each feature that has no such sets, the rows in order of their codes
    code_start: Array  # over all codes: where each one's rows start in `by_code`


@kernel
def _fill_sets(rows: ListRows) -> None:
    for row in range(len(rows.weights)):
        word = row >> 6
        bit = np.int64(1) << (row & 63)
        rows.everyone[word] |= bit
        for feature in range(len(rows.n_codes)):
            code = rows.codes[row, feature]
            if code == rows.n_codes[feature]:
                rows.has_missing[feature] = rows.tests_missing[feature]
                continue
            first = rows.first_set[feature]
            rows.sets[first, word] |= bit
            index = first + 1 + code + rows.is_numeric[feature]
            if index < rows.first_set[feature + 1]:
                rows.sets[index, word] |= bit
    for feature in range(len(rows.n_codes)):
        if rows.is_numeric[feature]:
            for index in range(rows.first_set[feature] + 2, rows.first_set[feature + 1]):
                for word in range(len(rows.everyone)):
                    rows.sets[index, word] |= rows.sets[index - 1, word]


def _listed_by_code(codes: Array, n_codes: Array, first_code: Array) -> tuple[Array, Array]:
    by_code = np.zeros(0, np.int64)
    code_start = np.zeros(first_code[-1], np.int64)
    for feature in np.flatnonzero(n_codes > MOST_SETS):
        counts = np.bincount(codes[:, feature], minlength=n_codes[feature] + 1)
        code_start[first_code[feature] : first_code[feature + 1]] = len(by_code) + counts.cumsum() - counts
        by_code = np.append(by_code, np.argsort(codes[:, feature], kind="stable"))
    return by_code, code_start


def new_rows(training: Training) -> ListRows:
    """With the statistics of classes."""
    features = training.features
    n_codes = np.array([feature.n_codes for feature in features], np.int64)
    first_set = np.cumsum([0, *(1 + n_codes * (n_codes <= MOST_SETS))])
    first_code = np.cumsum([0, *(n_codes + 1)])
    n_words = -(-len(training.weights) // 64)
    limits.check_memory(8.0 * first_set[-1] * n_words, "the row bitsets", "use the mdl discretizer, or fewer rows")
    rows = ListRows(
        np.ascontiguousarray(training.codes),
        training.weights,
        RowStatistics(training.labels, training.weights, np.zeros(0)),
        n_codes,
        np.array([feature.edges is not None for feature in features], bool),
        np.array([bool(feature.special) for feature in features], bool),
        np.array([feature.tests_missing for feature in features], bool),
        np.zeros(len(n_codes), bool),
        first_code,
        first_set,
        np.zeros((first_set[-1], n_words), np.int64),
        np.zeros(n_words, np.int64),
        *_listed_by_code(training.codes, n_codes, first_code),
    )
    _fill_sets(rows)
    return rows


@inlined
def held(statistics: RowStatistics) -> RowStatistics:
    """For a loop over rows. This copy stays in registers, where the state's would be looked up again for each row."""
    return RowStatistics(statistics.columns, statistics.amounts, statistics.exposures)


@inlined
def add_row(statistics: RowStatistics, row: int, sign: float, sums: Array) -> None:
    sums[statistics.columns[row]] += sign * statistics.amounts[row]
    if len(statistics.exposures):
        sums[EXPOSURE] += sign * statistics.exposures[row]


@inlined
def row_gain(statistics: RowStatistics, row: int, unit_gains: Array) -> float:
    gain = statistics.amounts[row] * unit_gains[statistics.columns[row]]
    if len(statistics.exposures):
        gain += statistics.exposures[row] * unit_gains[EXPOSURE]
    return gain


@inner
def list_rows(bitset: Array, out: Array) -> int:
    """Write the numbers of a bitset's rows, and return how many they are."""
    count = 0
    for word in range(len(bitset)):
        bits = bitset[word]
        while bits:
            out[unsigned(count)] = word * 64 + lowest_bit(bits)
            count += 1
            bits &= bits - 1
    return count


@inlined
def clear(array: Array) -> None:
    for index in range(len(array)):
        array[index] = 0


@inner
def copy_words(source: Array, target: Array) -> None:
    for word in range(len(source)):
        target[word] = source[word]
