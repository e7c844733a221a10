"""Real coefficients for a card's lines, by Newton's method.

A line has a term for each group of rows: 0 or 1, or the steps of a slope. An intercept is a line whose term is always
1. Each line adds `coefficient * term` to one score; only a card for many classes has more than one. With the link's
loss for those scores, the fit makes this small:

    loss(scores) + sum(ridges * coefficients**2) / 2

Arrays by group keep the precision of the terms, which is single in the search.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families import links
from pyweka_moea.families.links import LOGISTIC, Link

RIDGE = 0.5  # the precision of a normal prior on a line's coefficient, which keeps it finite on clean data
INTERCEPT_RIDGE = 1e-3  # only enough to settle what all classes' intercepts have in common
DAMPING = 1e-5  # of the Hessian's diagonal: more than single precision's error, so that it stays positive definite
MOST_ITERATIONS = 50
MOST_HALVINGS = 12
LONGEST_STEP = 6.0  # the quadratic model says nothing of what lies further off


class Targets(links.Targets):
    @classmethod
    def of(cls, sums: Array, positive: int | None) -> "Targets":
        return cls(np.ascontiguousarray(sums.T if positive is None else sums.T[[positive]]), sums.sum(axis=1))


class Design(NamedTuple):
    terms: Array  # [line, group]
    labels: Array  # the score to which each line adds
    ridges: Array
    basis: Array | None = None  # [line, parameter], if some lines' coefficients must keep their proportions
    link: Link = LOGISTIC


class Fit(NamedTuple):
    """The loss, its gradient and its Hessian include the ridge's."""

    coefficients: Array
    loss: float  # in nats
    means: Array  # [score, group]
    gradient: Array
    hessian: Array


def scores_of(design: Design, coefficients: Array, n_scores: int) -> Array:
    """`[score, group]`."""
    if n_scores == 1:
        return coefficients.astype(design.terms.dtype)[None] @ design.terms
    by_score = np.zeros((n_scores, len(coefficients)), design.terms.dtype)
    by_score[design.labels, np.arange(len(coefficients))] = coefficients
    return by_score @ design.terms


def loss_and_means(design: Design, targets: links.Targets, coefficients: Array) -> tuple[float, Array]:
    link = links.SOFTMAX if len(targets.hits) > 1 else design.link
    nats, means = link.loss_and_means(targets, scores_of(design, coefficients, len(targets.hits)))
    return float(nats + design.ridges @ coefficients**2 / 2), means


def _gradient(design: Design, targets: links.Targets, means: Array) -> Array:
    by_score = design.terms @ (targets.weights * means - targets.hits).T
    by_line = by_score[:, 0] if len(means) == 1 else by_score[np.arange(len(by_score)), design.labels]
    return by_line.astype(np.float64)


def cross_hessian(terms: Array, labels: Array, design: Design, weights: Array, means: Array) -> Array:
    """`[line, design's line]`: the loss's second derivatives between these lines and the design's.

    For lines a and b of one score it is sum(weight * variance * a * b). Between two classes' lines it is
    -sum(weight * one mean * the other mean * a * b).
    """
    variances = weights * design.link.variances(means)
    if len(means) == 1:
        return (terms @ (design.terms * variances).T).astype(np.float64)
    within = terms @ (design.terms * variances[design.labels]).T
    across = (terms * means[labels]) @ (design.terms * (weights * means)[design.labels]).T
    return np.where(labels[:, None] == design.labels, within, -across).astype(np.float64)


def covariance(design: Design, hessian: Array) -> Array:
    """The Hessian's inverse, within the directions in which the coefficients may move."""
    if design.basis is None:
        return np.linalg.inv(hessian)
    return design.basis @ np.linalg.solve(design.basis.T @ hessian @ design.basis, design.basis.T)


def fit(design: Design, targets: links.Targets, coefficients: Array, tolerance: float = 1e-9) -> Fit:
    """Improve on these coefficients until a step would gain fewer nats than the tolerance."""
    loss, means = loss_and_means(design, targets, coefficients)
    for _ in range(MOST_ITERATIONS):
        gradient = _gradient(design, targets, means) + design.ridges * coefficients
        hessian = cross_hessian(design.terms, design.labels, design, targets.weights, means)
        hessian.flat[:: len(hessian) + 1] = hessian.diagonal() * (1 + DAMPING) + design.ridges
        step = -covariance(design, hessian) @ gradient
        if -step @ gradient / 2 < tolerance:
            break
        step *= min(1.0, LONGEST_STEP / np.abs(step).max())
        for _ in range(MOST_HALVINGS):
            new_loss, new_means = loss_and_means(design, targets, coefficients + step)
            if new_loss < loss:
                break
            step /= 2
        else:
            break
        coefficients = coefficients + step
        loss = new_loss
        means = new_means
    return Fit(coefficients, loss, means, gradient, hessian)
