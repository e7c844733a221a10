"""Real log-odds for a card's lines, by Newton's method.

Arrays have a row for each line or class, and a column for each group of rows. Of two classes only the positive one has
a score, and is class 0 here. An intercept is a line that every row meets.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array

RIDGE = 0.5  # the precision of a normal prior on a line's log-odds, which keeps them finite on clean data
INTERCEPT_RIDGE = 1e-3  # only enough to settle what all classes' intercepts have in common
DAMPING = 1e-5  # of the Hessian's diagonal: more than single precision's error, so that it stays positive definite
MOST_STEPS, MOST_HALVINGS = 50, 12
LONGEST_STEP = 6.0  # in log-odds; the quadratic model says nothing of what lies further off


class Targets(NamedTuple):
    hits: Array  # [scored class, group]: the weight of that class
    weights: Array  # [group]

    @classmethod
    def of(cls, sums: Array, positive: int | None) -> "Targets":
        return cls(np.ascontiguousarray(sums.T if positive is None else sums.T[[positive]]), sums.sum(axis=1))


class Design(NamedTuple):
    met: Array  # [line, group]: 1 where the group meets the line, in the targets' precision
    labels: Array  # the scored class of each line
    ridges: Array
    basis: Array | None = None  # [line, parameter], if some lines' log-odds must keep their proportions


class Fit(NamedTuple):
    log_odds: Array
    loss: float  # in nats, with the ridge's
    shares: Array  # [scored class, group]
    hessian: Array
    slopes: Array  # what is left of them


def loss_and_shares(design: Design, targets: Targets, log_odds: Array) -> tuple[float, Array]:
    by_class = np.zeros((len(targets.hits), len(log_odds)), design.met.dtype)
    by_class[design.labels, np.arange(len(log_odds))] = log_odds
    scores = by_class @ design.met
    top = scores.max(axis=0) if len(scores) > 1 else np.maximum(scores[0], 0)
    scores -= top
    odds = np.exp(scores)
    if len(scores) > 1:
        total, missed = odds.sum(axis=0), -(targets.hits * scores).sum(axis=0)
    else:
        total, missed = odds[0] + np.exp(-top), (targets.weights - targets.hits[0]) * top - targets.hits[0] * scores[0]
    nats = (targets.weights * np.log(total) + missed).sum(dtype=np.float64)
    return float(nats + design.ridges @ log_odds**2 / 2), odds / total


def slopes(met: Array, labels: Array, targets: Targets, shares: Array) -> Array:
    """How fast the loss falls as each line's log-odds rise."""
    return (met @ (targets.hits - targets.weights * shares).T)[np.arange(len(labels)), labels].astype(np.float64)


def curvatures(met: Array, labels: Array, design: Design, weights: Array, shares: Array) -> Array:
    """The loss's second derivatives between these lines and the design's."""
    expected = weights * shares
    variances = expected * (1 - shares)
    if len(shares) == 1:
        return (met @ (design.met * variances).T).astype(np.float64)
    within = met @ (design.met * variances[design.labels]).T
    across = (met * shares[labels]) @ (design.met * expected[design.labels]).T
    return np.where(labels[:, None] == design.labels, within, -across).astype(np.float64)


def covariance(design: Design, hessian: Array) -> Array:
    """The Hessian's inverse, within the directions in which the log-odds may move."""
    if design.basis is None:
        return np.linalg.inv(hessian)
    return design.basis @ np.linalg.solve(design.basis.T @ hessian @ design.basis, design.basis.T)


def fit(design: Design, targets: Targets, log_odds: Array, tolerance: float = 1e-9) -> Fit:
    """Improve on these log-odds until a step would gain fewer nats than the tolerance."""
    loss, shares = loss_and_shares(design, targets, log_odds)
    for _ in range(MOST_STEPS):
        hessian = curvatures(design.met, design.labels, design, targets.weights, shares)
        hessian.flat[:: len(hessian) + 1] = hessian.diagonal() * (1 + DAMPING) + design.ridges
        downhill = slopes(design.met, design.labels, targets, shares) - design.ridges * log_odds
        step = covariance(design, hessian) @ downhill
        if step @ downhill / 2 < tolerance:
            break
        step *= min(1.0, LONGEST_STEP / np.abs(step).max())
        for _ in range(MOST_HALVINGS):
            tried = loss_and_shares(design, targets, log_odds + step)
            if tried[0] < loss:
                break
            step /= 2
        else:
            break
        log_odds, (loss, shares) = log_odds + step, tried
    return Fit(log_odds, loss, shares, hessian, downhill)
