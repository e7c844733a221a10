"""How well scores put rows in order: the ROC and PRC areas, Kolmogorov-Smirnov's distance and Harrell's C."""

import math
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined
from pyweka_moea.metrics.survival import LifeTable, quotients, sums_from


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


def _weight_below(ranks: Array, weights: Array, own_ranks: Array, ends: Array) -> Array:
    """For each of `own_ranks`, the weight among the first `ends` rows with a lower rank, and half of that with its own.

    This is a wavelet matrix. Each pass moves the rows with a 0 in one bit of the rank ahead of those with a 1, and each
    query follows the range of rows that agree with it in the bits so far. A rank's bits number log n at most.
    """
    starts = np.zeros(len(ends), np.intp)
    below = np.zeros(len(ends))
    for bit in reversed(range(int(max(ranks.max(initial=0), own_ranks.max(initial=0))).bit_length())):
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


def _outlasting(steps: Array, ranks: Array, weights: Array, own_steps: Array, own_ranks: Array) -> Array:
    """`[2, query]`: the weight of the rows with a greater step than its own and a lower rank, and with any rank."""
    order = np.argsort(-steps, kind="stable")
    ends = np.searchsorted(-steps[order], -own_steps)
    below = _weight_below(ranks[order], weights[order], own_ranks, ends)
    return np.array([below, np.append(0, weights[order].cumsum())[ends]])


def concordance(scores: Array, times: Array, events: Array, weights: Array, entries: Array | None = None) -> Influenced:
    """Harrell's C: of the pairs of a row that has the event and one still at risk then, the share in the right order.

    A row censored at the time of an event outlives it. Two events at one time are no pair.
    """
    table = LifeTable.of(times, events, weights, entries)
    ranks = np.unique(scores, return_inverse=True)[1]
    failed = np.flatnonzero(table.is_event)
    steps, ones = 2 * table.exits + ~table.is_event, np.ones(len(ranks))
    # A risk set is the rows that leave later, less those that enter later, plus those with an earlier competing event.
    # Each part has an order in which its rows follow the event's, and a weight for either side of a pair.
    parts = [(steps, steps, ones, ones)]
    if table.entries is not None:
        parts.append((steps, 2 * table.entries + 1, ones, -ones))
    if table.competes.any():
        cohort = table.cohort[table.exits]
        parts.append((-steps, -steps, cohort, quotients(table.competes, cohort)))
    as_first, as_second = np.zeros((2, 2, len(ranks)))
    for first_steps, second_steps, first, second in parts:
        later = _outlasting(second_steps, ranks, weights * second, first_steps[failed], ranks[failed])
        as_first[:, failed] += first[failed] * later
        turned = ranks.max() - ranks
        earlier = _outlasting(-first_steps[failed], turned[failed], (weights * first)[failed], -second_steps, turned)
        as_second += second * earlier
    right, pairs = map(Influenced, (as_first @ weights).tolist(), as_first + as_second)
    return right.over(pairs)
