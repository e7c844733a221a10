"""How well scores put rows in order: the ROC and PRC areas, Kolmogorov-Smirnov's distance and Harrell's C."""

import math
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined


def sums_from(values: Array) -> Array:
    """The sum of each value and all that follow it."""
    return values[::-1].cumsum()[::-1]


class ScoreLevels(NamedTuple):
    """Rows by score, highest first, with the weight of the hits and of the others at each level.

    A row is usually one or the other. With counts as hits and exposures as others, the ROC curve is the Lorenz curve.
    """

    levels: Array
    hits: Array
    others: Array
    level_of_row: Array
    row_hits: Array
    row_others: Array

    @classmethod
    def of(cls, scores: Array, hits: Array, others: Array, weights: Array) -> Self:
        levels, level_of_row = np.unique(-scores, return_inverse=True)
        sums = (np.bincount(level_of_row, weights * amounts) for amounts in (hits, others))
        return cls(-levels, next(sums), next(sums), level_of_row, hits, others)

    def _figure(self, value: float, by_hit: Array, by_other: Array) -> Influenced:
        influence = self.row_hits * by_hit[self.level_of_row] + self.row_others * by_other[self.level_of_row]
        return Influenced(float(value), influence)

    def roc_area(self, effective_hits: float = math.inf, effective_others: float = math.inf) -> Influenced:
        """Given how many independent hits and others there are, the variance is DeLong's, which divides by n - 1."""
        n_hits = self.hits.sum()
        n_others = self.others.sum()
        if not (n_hits and n_others):
            return undefined(len(self.level_of_row))
        beats = 1 - (self.others.cumsum() - self.others / 2) / n_others
        is_beaten = (self.hits.cumsum() - self.hits / 2) / n_hits
        area = self.hits @ beats / n_hits
        widen_hits, widen_others = (
            (1 - 1 / n) ** -0.5 if n > 1 + 1e-9 else math.nan for n in (effective_hits, effective_others)
        )
        return self._figure(area, widen_hits * (beats - area) / n_hits, widen_others * (is_beaten - area) / n_others)

    def prc_area(self) -> Influenced:
        """Average precision: steps, with no line drawn between the points."""
        n_hits = self.hits.sum()
        if not n_hits:
            return undefined(len(self.level_of_row))
        called = (self.hits + self.others).cumsum().clip(np.finfo(float).tiny)
        precision = self.hits.cumsum() / called
        area = self.hits @ precision / n_hits
        by_hit = precision - area + sums_from(self.hits * (1 - precision) / called)
        by_other = -sums_from(self.hits * precision / called)
        return self._figure(area, by_hit / n_hits, by_other / n_hits)

    def ks(self) -> Influenced:
        """The widest distance between the hits' and the others' distributions of score."""
        n_hits = self.hits.sum()
        n_others = self.others.sum()
        if not (n_hits and n_others):
            return undefined(len(self.level_of_row))
        caught = self.hits.cumsum() / n_hits
        alarmed = self.others.cumsum() / n_others
        widest = np.abs(caught - alarmed).argmax()
        is_called = np.arange(len(caught)) <= widest
        distance = caught[widest] - alarmed[widest]
        figure = self._figure(distance, (is_called - caught[widest]) / n_hits, (alarmed[widest] - is_called) / n_others)
        return figure.scaled(math.copysign(1, distance))


def _weight_below(ranks: Array, weights: Array, ends: Array) -> Array:
    """For each row, the weight among the first `ends[row]` rows with a lower rank, and half of that with its own.

    This is a wavelet matrix. Each pass moves the rows with a 0 in one bit of the rank ahead of those with a 1, and each
    row follows the range of rows that agree with it in the bits so far. A rank's bits number log n at most.
    """
    own_ranks = ranks
    starts = np.zeros(len(ranks), np.intp)
    below = np.zeros(len(ranks))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_zero = (ranks >> bit) & 1 == 0
        zeros_before = np.concatenate([[0], is_zero.cumsum()])
        weight_before = np.concatenate([[0], (weights * is_zero).cumsum()])
        has_one = (own_ranks >> bit) & 1 == 1
        below += has_one * (weight_before[ends] - weight_before[starts])
        starts, ends = (
            np.where(has_one, zeros_before[-1] + edge - zeros_before[edge], zeros_before[edge])
            for edge in (starts, ends)
        )
        order = np.argsort(~is_zero, kind="stable")
        ranks = ranks[order]
        weights = weights[order]
    weight_before = np.concatenate([[0], weights.cumsum()])
    return below + (weight_before[ends] - weight_before[starts]) / 2


def concordance(scores: Array, times: Array, events: Array, weights: Array) -> Influenced:
    """Harrell's C: of the pairs in which one row is known to fail first, the share where its score is the higher.

    A row censored at the time of an event outlives it. Two events at one time are no pair.
    """
    steps = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    order = np.argsort(steps, kind="stable")
    steps = steps[order]
    ranks = np.unique(scores, return_inverse=True)[1][order]
    is_event = events[order] != 0
    weights = weights[order]

    n_later = len(steps) - np.searchsorted(steps, steps, "right")
    pairs_as_first = is_event * np.concatenate([[0], weights[::-1].cumsum()])[n_later]
    right_as_first = is_event * _weight_below(ranks[::-1], weights[::-1], n_later[::-1])[::-1]
    n_earlier = np.searchsorted(steps, steps, "left")
    pairs_as_second = np.concatenate([[0], (weights * is_event).cumsum()])[n_earlier]
    right_as_second = _weight_below(ranks.max() - ranks, weights * is_event, n_earlier)

    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    right = Influenced(float(weights @ right_as_first), (right_as_first + right_as_second)[place])
    return right.over(Influenced(float(weights @ pairs_as_first), (pairs_as_first + pairs_as_second)[place]))
