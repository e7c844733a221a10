"""Cox's likelihood on a life table's risk sets, for times that may be tied.

A row's hazard at a time is x = h * exp(score), where h is the baseline's. Lasting through that time costs x nats. Of d
rows that have the event at one time, one is taken to have it at the very end, and the others at some moment within it:

    log-likelihood = (log(x) - x) / d + (1 - 1 / d) * log(1 - exp(-x))

With no ties that is Cox's likelihood, with a few it comes to Efron's, and with whole years to Prentice and Gloeckler's
for grouped times. Its gradient by the score is 1 - x + spared, where `spared` is the hazard that the row did not live
to meet.
"""

from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Z_99, Influenced, undefined
from pyweka_moea.metrics.survival import LifeTable, quotients

MOST_STEPS = 40
SETTLED = 1e-7
HAZARDS = (1e-8, 500.0)  # beyond them the formulas round to nothing, or overflow
LEAST_SPREAD = 1e-9  # scores that differ by less are one score, and have no slope
SPLITS = np.arange(1, 10) / 10  # the shares of the evidence after which an effect is tried for a turn


class Ties(NamedTuple):
    """The rows that share the time of their event."""

    rows: Array
    times: Array  # positions in the life table
    within: Array  # 1 - 1 / d

    @classmethod
    def of(cls, table: LifeTable) -> Self:
        rows = np.flatnonzero(table.is_event & (table.failed[table.exits] > 1))
        return cls(rows, table.exits[rows], 1 - 1 / table.failed[table.exits[rows]])

    def spared(self, baseline: Array, ratios: Array) -> tuple[Array, Array]:
        """For each of the rows, and its derivative by the score."""
        hazards = np.maximum(baseline[self.times] * ratios[self.rows], HAZARDS[0])
        share = hazards / np.expm1(np.minimum(hazards, HAZARDS[1]))
        spared = share + hazards - 1
        return self.within * spared, self.within * (hazards - share * spared)

    def sums(self, table: LifeTable, values: Array) -> Array:
        return np.bincount(self.times, table.weights[self.rows] * values, len(table.times))


def baseline_hazards(table: LifeTable, ratios: Array) -> Array:
    """The likeliest at each time, given each row's hazard ratio. Newton's steps rise to it from Breslow's."""
    at_risk = np.maximum(table.at_risk(ratios), table.leaving(ratios * table.is_event))
    baseline = quotients(table.failed, at_risk)
    ties = Ties.of(table)
    for _ in range(MOST_STEPS if len(ties.rows) else 0):
        spared, slopes = (ties.sums(table, values) for values in ties.spared(baseline, ratios))
        step = quotients(table.failed + spared - baseline * at_risk, baseline * at_risk - slopes)
        baseline = baseline * (1 + step)
        if step.max() ** 2 < SETTLED:
            break
    return baseline


def exposures(table: LifeTable, baseline: Array, ratios: Array) -> Array:
    """The baseline hazard that each row met. Times its hazard ratio, that is the events expected of it."""
    met = table.while_at_risk(baseline)
    ties = Ties.of(table)
    met[ties.rows] -= ties.spared(baseline, ratios)[0] / ratios[ties.rows]
    return met.clip(0)


def partial_nats(table: LifeTable, scores: Array) -> float:
    """Minus the log-likelihood under the likeliest baseline. With no ties it is that of Cox's partial likelihood."""
    ratios = np.exp(scores)
    baseline = baseline_hazards(table, ratios)
    rows = np.flatnonzero(table.is_event & (table.weights > 0))
    hazards = baseline[table.exits[rows]] * ratios[rows]
    within = 1 - 1 / np.maximum(table.failed[table.exits[rows]], 1)
    of_events = (1 - within) * np.log(hazards) + within * (hazards + np.log(-np.expm1(-hazards)))
    nats = baseline @ table.at_risk(ratios) - table.weights[rows] @ of_events
    return float(nats - np.minimum(table.failed, 1).sum())


class _Derivatives(NamedTuple):
    """By one column's coefficient, with the baseline following it."""

    by_row: Array  # the gradient, for a row of weight 1
    by_time: Array
    information: Array  # at each time


def _derivatives(table: LifeTable, scores: Array, column: Array) -> _Derivatives:
    ratios = np.exp(scores)
    baseline = baseline_hazards(table, ratios)
    ties = Ties.of(table)
    spared, slopes = ties.spared(baseline, ratios)
    events = table.is_event.astype(float)
    events[ties.rows] += spared
    expected = [baseline * table.at_risk(ratios * column**power) for power in range(3)]
    whole, first, second = (expected[n] - ties.sums(table, slopes * column[ties.rows] ** n) for n in range(3))
    means = quotients(first, whole)
    met = column * table.while_at_risk(baseline) - table.while_at_risk(baseline * means)
    by_row = events * (column - means[table.exits]) - ratios * met
    return _Derivatives(by_row, table.leaving(events * column) - expected[1], (second - first * means).clip(0))


def cox_slope(table: LifeTable, scores: Array) -> Influenced:
    """Cox's regression on a model's log hazard ratios. It is undefined where they put every event in order."""
    spread = float(np.std(scores))
    if spread < LEAST_SPREAD:
        return undefined(len(scores))
    column = (scores - scores.mean()) / spread
    slope, most = min(spread, 2.0), 1.0
    step = 0.0
    for _ in range(MOST_STEPS):
        with np.errstate(all="ignore"):
            by_row, by_time, by_times = _derivatives(table, slope * column, column)
        information = by_times.sum()
        if not information > 1e-10 * table.weights.sum():
            break
        if step * by_time.sum() < 0:  # it went past the best
            most = abs(step) / 2
        step = float(np.clip(by_time.sum() / information, -most, most))
        slope += step
        if abs(step) < SETTLED:
            return Influenced(slope, by_row / information).scaled(1 / spread)
    return undefined(len(scores))


class Reversal(NamedTuple):
    time: float
    raises_first: bool


def _score_tests(
    gradient: Array, information: Array, other_gradient: Array, other_information: Array, shared: Array
) -> Array:
    """Of one coefficient, where another is free. As standard normal deviates."""
    follows = shared / (other_information + SETTLED)
    return quotients(gradient - follows * other_gradient, np.sqrt((information - follows * shared).clip(0)))


def reversal(table: LifeTable, other_scores: Array, column: Array) -> Reversal | None:
    """Where a column's effect is one way up to some time and the other way after it, both beyond chance.

    Each side has a score test, in which the other scores may be scaled as one. The weights count independent rows.
    """
    own, others, joint = (
        _derivatives(table, other_scores, one) for one in (column, other_scores, column + other_scores)
    )
    shared = (joint.information - own.information - others.information) / 2
    totals = np.cumsum([own.by_time, own.information, others.by_time, others.information, shared], axis=1)
    splits = np.searchsorted(totals[1], SPLITS * totals[1, -1])
    early, late = _score_tests(*totals[:, splits]), _score_tests(*(totals[:, -1:] - totals[:, splits]))
    evidence = np.minimum(np.abs(early), np.abs(late)) * (early * late < 0)
    best = evidence.argmax()
    return Reversal(float(table.times[splits[best]]), bool(early[best] > 0)) if evidence[best] > Z_99 else None
