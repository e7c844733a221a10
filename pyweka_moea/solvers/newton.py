"""Real coefficients for a card's lines, by Newton's method.

A line has a term for each group of rows: 0 or 1, or the steps of a slope. An intercept is a line whose term is always
1. Each line adds `coefficient * term` to one score; only a card for many classes has more than one. With the link's
loss for those scores, the fit makes this small:

    loss(scores) + sum(squares / (1 + sqrt(1 + squares / tail)))     where squares = ridges * coefficients**2

With an infinite `tail` the prior is normal. With a finite one, its cost for a large coefficient grows only linearly.

Arrays by group keep the precision of the terms, which is single in the search.
"""

import math
from functools import partial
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
    tail: float = math.inf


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


def derivatives(design: Design, targets: Targets, coefficients: Array) -> Derivatives:
    return design.link.derivatives(targets, scores_of(design, coefficients, design.link.n_scores(targets)))


def _prior(design: Design, coefficients: Array) -> tuple[float, Array]:
    """Its nats, and the ridges of the normal prior that has the same gradient here."""
    squares = design.ridges * coefficients**2
    loosening = np.sqrt(1 + squares / design.tail)
    return float((squares / (1 + loosening)).sum()), design.ridges / loosening


def loss_of(design: Design, targets: Targets, coefficients: Array) -> float:
    return derivatives(design, targets, coefficients).loss + _prior(design, coefficients)[0]


def _squared(terms: Array, factors: Array) -> Array:
    """A product of a matrix with itself takes half the work of any other."""
    scaled = terms * factors
    return (scaled @ scaled.T).astype(np.float64)


def expansion(design: Design, targets: Targets, coefficients: Array) -> Fit:
    by_group = derivatives(design, targets, coefficients)
    terms, labels = design.terms, design.labels
    gradient = (terms @ by_group.gradients.T)[np.arange(len(terms)), labels]
    if by_group.couplings is None:
        hessian = _squared(terms, np.sqrt(by_group.hessians))
    else:
        within = _squared(terms, np.sqrt(by_group.hessians)[labels])
        hessian = np.where(labels[:, None] == labels, within, -_squared(terms, by_group.couplings[labels]))
    nats, ridges = _prior(design, coefficients)
    hessian.flat[:: len(hessian) + 1] = hessian.diagonal() * (1 + DAMPING) + ridges
    return Fit(coefficients, by_group.loss + nats, gradient + ridges * coefficients, hessian, by_group)


def fit(design: Design, targets: Targets, start: Array, tolerance: float = 1e-9) -> Fit:
    return minimum(partial(expansion, design, targets), start, design.basis, tolerance)


def intercepts(link: Link, targets: Targets) -> Fit:
    """Of the card with no other lines, on all the groups as one."""
    n_scores = link.n_scores(targets)
    design = Design(np.ones((n_scores, 1)), np.arange(n_scores), np.full(n_scores, INTERCEPT_RIDGE), link=link)
    whole = Targets(targets.hits.sum(axis=1, keepdims=True), targets.weights.sum(keepdims=True))
    return fit(design, whole, np.zeros(n_scores), 1e-4)
