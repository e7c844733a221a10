"""Training rows as bitsets, and as patterns: the groups of rows that meet the same lines."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.links import LOGISTIC, SOFTMAX, Targets
from pyweka_moea.jit.bits import lowest_bit, unsigned
from pyweka_moea.jit.decorators import kernel
from pyweka_moea.learners.cards.histograms import Derivatives
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST, OR_MISSING, VARIANTS, Vocabulary
from pyweka_moea.search.encoding.training import Training

BATCH_CELLS = 2**22  # of the tests whose rows are found in one go


class Patterns(NamedTuple):
    of_row: Array
    met: Array  # [line, pattern]
    targets: Targets


@kernel
def split_groups(covers: Array, groups: Array, n_groups: int, numbers: Array, examples: Array) -> int:
    """Split the groups by each bitset in turn, and number them by their first rows, which go to `examples`."""
    for line in range(len(covers)):
        for half in range(2 * n_groups):
            numbers[half] = -1
        n_groups = 0
        for row in range(len(groups)):
            is_met = covers[line, unsigned(row >> 6)] >> unsigned(row & 63) & unsigned(1)
            half = unsigned(2 * groups[row]) + is_met
            if numbers[half] < 0:
                numbers[half], examples[n_groups] = n_groups, row
                n_groups += 1
            groups[row] = numbers[half]
    return n_groups


@kernel
def sum_by_group(covers: Array, labels: Array, groups: Array, amounts: Array, sums: Array, totals: Array) -> None:
    """Of the rows in each bitset: the cost in each group, and in `totals` the weight and the cost of its class.

    `amounts[row]` holds a row's cost, weight and class.
    """
    for line in range(len(covers)):
        weight = hits = 0.0
        for word in range(covers.shape[1]):
            bits = covers[line, word]
            while bits:
                row = unsigned(64 * word + lowest_bit(bits))
                bits &= bits - unsigned(1)
                sums[line, unsigned(groups[row])] += amounts[row, 0]
                weight += amounts[row, 1]
                hits += amounts[row, 0] * (amounts[row, 2] == labels[line])
        totals[line, 0], totals[line, 1] = weight, hits


def packed(flags: Array) -> Array:
    """`[set, word]` from `[set, row]`."""
    words = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    words[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return words.view("<u8")


class CardRows:
    """Of two classes, the positive one is scored class 0 and the other has no score.

    In a sample, a row's cost is that of all the rows that it `stands_for`, and its weight is its own.
    """

    def __init__(self, training: Training, vocabulary: Vocabulary, stands_for: Array | float = 1.0) -> None:
        self.training, self.vocabulary, positive = training, vocabulary, training.schema.positive
        self.n_scored = training.n_classes if positive is None else 1
        self.labels = training.labels.astype(np.int64) if positive is None else 1 * (training.labels != positive)
        self.costs, self.total_weight = training.costs * stands_for, float(training.weights.sum())
        self.link = SOFTMAX if self.n_scored > 1 else LOGISTIC
        self.amounts = np.column_stack([self.costs, training.weights, self.labels])
        self._columns = np.ascontiguousarray(training.codes.T)
        # A test's bitset is made when it is first asked for: most tests of a wide table never are.
        self._bitsets = packed(np.array([np.ones(len(self)), *training.marks], bool))
        self._slots = np.full(len(vocabulary.sizes), -1)
        self._slots[[NO_TEST, *map(vocabulary.written_test, range(len(training.marks)))]] = range(len(self._bitsets))
        self._n_bitsets = len(self._bitsets)

    def __len__(self) -> int:
        return len(self.labels)

    def derivatives(self, patterns: Patterns, means: Array) -> Derivatives:
        means = means.astype(np.float64).take(patterns.of_row, axis=1)
        gradients = self.costs * (means - (self.labels == np.arange(self.n_scored)[:, None]))
        return Derivatives(gradients, self.costs * self.link.variances(means), self.training.weights, patterns.of_row)

    def _meet(self, tests: Array) -> Array:
        features, first_bins = self.vocabulary.features[tests], self.vocabulary.first_bins
        codes = (tests // VARIANTS - first_bins[features]).astype(np.uint16)[:, None]
        missing_codes = (first_bins[features + 1] - first_bins[features] - 1).astype(np.uint16)[:, None]
        columns, is_cut = self._columns[features], self.vocabulary.is_ordered[features, None] & (codes < missing_codes)
        is_negated, or_missing = tests[:, None] & NEGATED > 0, tests[:, None] & OR_MISSING > 0
        plain, missing = packed((columns == codes) | (columns < codes * is_cut)), packed(columns == missing_codes)
        return np.where(is_negated, self._bitsets[0] & ~plain & ~missing, plain) | (missing * or_missing)

    def covers(self, lines: Array) -> Array:
        """`[line, word]`: the rows that meet each line."""
        fresh, batch = np.unique(lines[self._slots[lines] < 0]), 1 + BATCH_CELLS // len(self)
        if self._n_bitsets + len(fresh) > len(self._bitsets):
            room = np.empty((self._n_bitsets + len(fresh), self._bitsets.shape[1]), np.uint64)
            self._bitsets = np.vstack([self._bitsets, room])
        for first in range(0, len(fresh), batch):
            tests = fresh[first : first + batch]
            self._slots[tests] = self._n_bitsets + np.arange(len(tests))
            self._bitsets[self._slots[tests]] = self._meet(tests)
            self._n_bitsets += len(tests)
        return np.bitwise_and.reduce(self._bitsets[self._slots[lines.T]])

    def _split(self, covers: Array, groups: Array, n_groups: int) -> tuple[Array, Targets]:
        """Splits `groups` in place. Returns a row of each, and their targets."""
        numbers, examples = np.empty(2 * len(self), np.int32), np.zeros(len(self), np.int64)
        n_groups = split_groups(covers, groups, n_groups, numbers, examples)
        sums = np.bincount(self.labels * n_groups + groups, self.costs, max(2, self.n_scored) * n_groups)
        sums = sums.reshape(-1, n_groups).astype(np.float32)
        return examples[:n_groups], Targets(sums[: self.n_scored], sums.sum(axis=0))

    def _met(self, covers: Array, examples: Array) -> Array:
        return (covers.view(np.uint8)[:, examples >> 3] >> (examples & 7).astype(np.uint8) & 1).astype(np.float32)

    def patterns(self, lines: Array) -> Patterns:
        covers, groups = self.covers(lines), np.zeros(len(self), np.int32)
        examples, targets = self._split(covers, groups, 1)
        return Patterns(groups, self._met(covers, examples), targets)

    def patterns_after(self, patterns: Patterns, kept: Array, added: Array) -> Patterns:
        """The patterns of the kept lines and the added ones, though those of a dropped line stay apart."""
        if not len(added):
            return patterns._replace(met=patterns.met[kept])
        covers, groups = self.covers(added), patterns.of_row.copy()
        examples, targets = self._split(covers, groups, patterns.met.shape[1])
        met = np.vstack([patterns.met[kept].take(patterns.of_row[examples], axis=1), self._met(covers, examples)])
        return Patterns(groups, met, targets)
