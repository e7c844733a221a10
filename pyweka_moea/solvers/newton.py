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
from pyweka_moea.families.links import LOGISTIC, Derivatives, Link, Targets
from pyweka_moea.minimising import minimum

RIDGE = 0.5  # the precision of a normal prior on a line's coefficient, which keeps it finite on clean data
INTERCEPT_RIDGE = 1e-3  # only enough to settle what all classes' intercepts have in common
DAMPING = 1e-5  # of the Hessian's diagonal: more than single precision's error, so that it stays positive definite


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
    gradient: Array
    hessian: Array
    by_group: Derivatives


def scores_of(design: Design, coefficients: Array, n_scores: int) -> Array:
    """`[score, group]`."""
    if n_scores == 1:
        return coefficients.astype(design.terms.dtype)[None] @ design.terms
    by_score = np.zeros((n_scores, len(coefficients)), design.terms.dtype)
    by_score[design.labels, np.arange(len(coefficients))] = coefficients
    return by_score @ design.terms


def _derivatives(design: Design, targets: Targets, coefficients: Array) -> Derivatives:
    return design.link.derivatives(targets, scores_of(design, coefficients, design.link.n_scores(targets)))


def loss_of(design: Design, targets: Targets, coefficients: Array) -> float:
    return float(_derivatives(design, targets, coefficients).loss + design.ridges @ coefficients**2 / 2)


def cross_hessian(terms: Array, labels: Array, design: Design, by_group: Derivatives) -> Array:
    """`[line, design's line]`: the loss's second derivatives between these lines and the design's."""
    if by_group.couplings is None:
        return (terms @ (design.terms * by_group.hessians).T).astype(np.float64)
    within = terms @ (design.terms * by_group.hessians[design.labels]).T
    across = (terms * by_group.couplings[labels]) @ (design.terms * by_group.couplings[design.labels]).T
    return np.where(labels[:, None] == design.labels, within, -across).astype(np.float64)


def fit(design: Design, targets: Targets, start: Array, tolerance: float = 1e-9) -> Fit:
    def at(coefficients: Array) -> Fit:
        by_group = _derivatives(design, targets, coefficients)
        gradient = (design.terms @ by_group.gradients.T)[np.arange(len(coefficients)), design.labels]
        hessian = cross_hessian(design.terms, design.labels, design, by_group)
        hessian.flat[:: len(hessian) + 1] = hessian.diagonal() * (1 + DAMPING) + design.ridges
        loss = float(by_group.loss + design.ridges @ coefficients**2 / 2)
        return Fit(coefficients, loss, gradient + design.ridges * coefficients, hessian, by_group)

    return minimum(at, start, design.basis, tolerance)
