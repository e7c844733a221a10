"""Training rows as bitsets, and as patterns: the groups of rows that have the same term on every line."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.links import Targets
from pyweka_moea.learners.cards.kernels import Derivatives, split_groups
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST, OR_MISSING, VARIANTS, Vocabulary
from pyweka_moea.learners.threads import TaskThreads
from pyweka_moea.structure.slope import Slope

BATCH_CELLS = 2**22  # of the tests whose rows are found in one go
LEAST_SHARED_CELLS = 1_000_000  # about a millisecond's work, below which handing it over costs more than it saves
PARTS_PER_THREAD = 2  # lines differ in their rows, so equal parts take unequal times


class Sharer(TaskThreads):
    """Shares the lines of one step among threads. Each line's result is its own, so the threads cannot change it."""

    def __init__(self, n_threads: int) -> None:
        super().__init__(n_threads)
        self.n_threads = n_threads

    def share(self, work: Callable[[slice], None], n_lines: int, cells_per_line: int) -> None:
        n_parts = min(n_lines, PARTS_PER_THREAD * self.n_threads, 1 + n_lines * cells_per_line // LEAST_SHARED_CELLS)
        if self.n_threads == 1 or n_parts <= 1:
            work(slice(None))
        else:
            parts = [slice(n_lines * part // n_parts, n_lines * (part + 1) // n_parts) for part in range(n_parts)]
            self.results([partial(lambda part, halt: work(part), part) for part in parts])


class Patterns(NamedTuple):
    """They are numbered by their first rows. A slope tells nearly all rows apart, so with one each row is a pattern."""

    of_row: Array
    terms: Array  # [line, pattern]
    targets: Targets


def _packed(flags: Array) -> Array:
    """`[set, word]` from `[set, row]`."""
    n_bytes = -(-flags.shape[1] // 8)
    words = np.zeros((len(flags), -(-n_bytes // 8) * 8), np.uint8)
    words[:, :n_bytes] = np.packbits(flags, axis=1, bitorder="little")
    return words.view("<u8")


def _single(targets: Targets) -> Targets:
    return Targets(*(np.ascontiguousarray(array, np.float32) for array in targets))


class CardRows:
    """In a sample, a row counts in the loss for all the rows that it `stands_for`, and its weight is its own."""

    def __init__(self, training: Training, vocabulary: Vocabulary, stands_for: Array | float = 1.0) -> None:
        self.training = training
        self.vocabulary = vocabulary
        self.stands_for = stands_for
        self.total_weight = float(training.weights.sum())
        self._outcomes = replace(training.outcomes, weights=training.costs * stands_for)
        self.each_row = np.arange(len(self), dtype=np.int32)
        self.family = training.family
        self.suit_family(np.zeros(len(self)))
        self.is_family_fitted = self.family is not training.family  # whether it has a part that depends on the card
        self.n_scores = self.family.link.n_scores(self.targets)
        self._steps: dict[Slope, Array] = {}
        self._columns = np.ascontiguousarray(training.codes.T)
        written = [vocabulary.written_test(position) for position in range(len(training.marks))]
        self._written_steps = {test: mark for test, mark in zip(written, training.marks, strict=True) if mark.max() > 1}
        # A test's bitset is made when it is first asked for: most tests of a wide table never are.
        self._bitsets = _packed(np.array([np.ones(len(self)), *training.marks], bool))
        self._n_bitsets = len(self._bitsets)
        self._slots = np.full(len(vocabulary.tests.sizes), -1)
        self._slots[vocabulary.ramps.firsts[0] :] = 0
        self._slots[[NO_TEST, *written]] = range(self._n_bitsets)

    def __len__(self) -> int:
        return len(self.training.labels)

    @cached_property
    def statistics(self) -> Array:
        return self.training.family.statistics(self.training.outcomes)

    def suit_family(self, standard_scores: Array, tames: bool = True) -> None:
        """Fit the variance, dispersion or baseline hazard. That changes every loss, so earlier cards no longer hold."""
        scores = self.family.natural(standard_scores.astype(np.float64))
        self.outcomes = self.family.tamed(self._outcomes, scores) if tames else self._outcomes
        self.family = self.family.refitted(self.outcomes, scores)
        self.targets = _single(self.family.targets(self.family.statistics(self.outcomes)))

    def derivatives(self, patterns: Patterns, scores: Array) -> Derivatives:
        """Of each row, from the patterns' scores."""
        _, gradients, hessians, _ = self.family.link.derivatives(self.targets, scores.take(patterns.of_row, axis=1))
        training = self.training
        return Derivatives(training.codes, training.weights, self.targets.weights, patterns.of_row, gradients, hessians)

    def _meet(self, tests: Array) -> Array:
        features = self.vocabulary.tests.features[tests]
        first_bins = self.vocabulary.first_bins
        columns = self._columns[features]
        codes = (tests // VARIANTS - first_bins[features]).astype(np.uint16)[:, None]
        missing_codes = (first_bins[features + 1] - first_bins[features] - 1).astype(np.uint16)[:, None]
        is_cut = self.vocabulary.is_ordered[features, None] & (codes < missing_codes)
        plain = _packed((columns == codes) | (columns < codes * is_cut))
        missing = _packed(columns == missing_codes)
        met = np.where(tests[:, None] & NEGATED > 0, self._bitsets[0] & ~plain & ~missing, plain)
        return met | (missing * (tests[:, None] & OR_MISSING > 0))

    def covers(self, lines: Array) -> Array:
        """`[line, word]`: the rows that meet each line's conditions. Every row meets a ramp."""
        is_fresh = self._slots[lines] < 0
        if is_fresh.any():
            self._add_bitsets(np.unique(lines[is_fresh]))
        first, *others = self._slots[lines.T]
        covers = self._bitsets.take(first, axis=0)
        for slots in others:
            covers &= self._bitsets.take(slots, axis=0)
        return covers

    def _add_bitsets(self, fresh: Array) -> None:
        if self._n_bitsets + len(fresh) > len(self._bitsets):
            room = np.empty((self._n_bitsets + len(fresh), self._bitsets.shape[1]), np.uint64)
            self._bitsets = np.vstack([self._bitsets, room])
        batch = 1 + BATCH_CELLS // len(self)
        for first in range(0, len(fresh), batch):
            tests = fresh[first : first + batch]
            self._slots[tests] = self._n_bitsets + np.arange(len(tests))
            self._bitsets[self._slots[tests]] = self._meet(tests)
            self._n_bitsets += len(tests)

    def met(self, lines: Array) -> Array:
        """`[line, row]`, a byte each: the terms of all but the ramps."""
        met = np.unpackbits(self.covers(lines).view(np.uint8), axis=1, count=len(self), bitorder="little")
        for line, test in enumerate(lines[:, 0].tolist() if self._written_steps else ()):
            met[line] = self._written_steps.get(test, met[line])
        return met

    def steps(self, slope: Slope) -> Array:
        """How many of the slope's steps each row reaches."""
        if slope not in self._steps:
            features = self.training.features
            values = next(v for p, v in self.training.numbers.items() if features[p].index == slope.attribute)
            self._steps[slope] = np.zeros(len(self), np.uint8)
            for threshold in slope.thresholds:
                self._steps[slope] += values >= threshold
        return self._steps[slope]

    def _terms(self, lines: Array) -> Array:
        vocabulary = self.vocabulary
        terms = self.met(lines).astype(np.float32)
        for line in np.flatnonzero(vocabulary.is_ramp(lines[:, 0])):
            feature = vocabulary.tests.features[lines[line, 0]]
            low, high = vocabulary.ramp_ends(lines[line, 0])
            medians = vocabulary.ramps.medians[vocabulary.first_bins[feature] : vocabulary.first_bins[feature + 1]]
            heights = ((medians - low) / (high - low)).clip(0, 1).astype(np.float32)
            terms[line] *= heights.take(self._columns[feature])
        return terms

    def patterns(self, lines: Array) -> Patterns:
        everyone = Patterns(np.zeros(len(self), np.int32), np.zeros((0, 1), np.float32), self.targets)
        return self.with_lines(everyone, lines)

    def with_lines(self, patterns: Patterns, added: Array) -> Patterns:
        """The patterns, split by further lines."""
        n_patterns = patterns.terms.shape[1]
        if n_patterns == len(self):
            return Patterns(self.each_row, np.vstack([patterns.terms, self._terms(added)]), self.targets)
        if self._written_steps or self.vocabulary.is_ramp(added[:, 0]).any():
            terms = np.vstack([patterns.terms.take(patterns.of_row, axis=1), self._terms(added)])
            return Patterns(self.each_row, terms, self.targets)
        groups = patterns.of_row.copy()
        examples = np.zeros(len(self), np.int64)
        n_patterns = split_groups(self.covers(added), groups, n_patterns, np.empty(2 * len(self), np.int32), examples)
        examples = examples[:n_patterns]
        earlier = patterns.terms.take(patterns.of_row[examples], axis=1)
        terms = np.vstack([earlier, self.met(added).take(examples, axis=1)], dtype=np.float32)
        return Patterns(
            groups, terms, _single(self.family.targets(self.family.sums(self.outcomes, groups, n_patterns)))
        )
