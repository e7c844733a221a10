"""How likely each attribute is to be pure noise, judged on its own and by the company that it keeps.

A *topic* is a feature's values, or else whether it has one: `2 * feature`, and one more. Let a test split the rows,
with the gradient G on one side and the Hessian H about its mean, under a model that gives all rows one score. With a
normal prior of precision r on its coefficient, the evidence for an effect is the Bayes factor

    sqrt(r / (r + H)) * exp(G * G / (2 * (r + H)))

A topic's factor is the mean of its tests' factors. The share of topics that matter is not known, so it is averaged
out: in a table where most columns plainly matter, a weak one probably does too.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import Link, Targets
from pyweka_moea.solvers import newton

PRECISION = 4.0
SHARES = np.linspace(0.01, 0.99, 50)  # of the topics that matter, all equally likely beforehand
LARGEST_LOG_FACTOR = 50.0
CAUTION = 2.0  # divides each factor: noise has factors near 1, and would otherwise pass in good company


class Relevance(NamedTuple):
    doubts: Array  # by topic: the probability that it is noise
    evidence: float  # the log of the Bayes factor for any topic mattering at all
    information: float  # the Hessian of all the rows: their number, times the variance of an outcome


def _best_scores(whole: Targets, link: Link) -> Array:
    """`[score, 1]`, of one group."""
    n_scores = link.n_scores(whole)
    design = newton.Design(np.ones((n_scores, 1)), np.arange(n_scores), np.full(n_scores, 1e-9), link=link)
    return newton.fit(design, whole, np.zeros(n_scores)).coefficients[:, None]


def _bayes_factor(sides: Targets, whole: Targets, link: Link) -> float:
    """Of the tests that each part one of `sides` from the `whole`. NaN if there is none."""
    if not (len(sides.weights) and whole.weights[0] > 0):
        return np.nan
    scores = _best_scores(whole, link)
    _, gradients, own, _ = link.derivatives(sides, scores.repeat(len(sides.weights), axis=1))
    hessians = PRECISION + own * (1 - own / link.derivatives(whole, scores).hessians.clip(min=1e-300))
    log_factors = gradients**2 / (2 * hessians) + np.log(PRECISION / hessians) / 2
    return float(np.exp(log_factors.clip(max=LARGEST_LOG_FACTOR)).mean())


def _factors(family: Family, sums: Array, is_ordered: bool, exists: Array) -> tuple[float, float]:
    """Of a feature's two topics, from its `sums[bin, statistic]`. `exists` says which of its bins have a test."""
    present = sums[:-1].sum(axis=0, keepdims=True)
    sides = (sums[:-1].cumsum(axis=0) if is_ordered else sums[:-1])[exists[:-1]]
    missing = sums[-1:][exists[-1:]]
    return (
        _bayes_factor(family.targets(sides), family.targets(present), family.link),
        _bayes_factor(family.targets(missing), family.targets(present + sums[-1]), family.link),
    )


def _likelihoods(factors: Array) -> Array:
    """`[share, topic]`."""
    return 1 - SHARES[:, None] + SHARES[:, None] * factors


def relevance_of(training: Training, is_ordered: Array, exists: list[Array]) -> Relevance:
    """Both arguments are by feature."""
    scores = np.full(len(training.labels), training.family.centre)
    outcomes = training.family.tamed(training.outcomes, scores)
    family = training.family.refitted(outcomes, scores)
    by_feature = []
    for codes, has_order, has_test in zip(training.codes.T, is_ordered, exists, strict=True):
        sums = family.sums(outcomes, codes.astype(np.intp), len(has_test))
        by_feature.append(_factors(family, sums, has_order, has_test))
    factors = np.ravel(by_feature)
    is_tested = ~np.isnan(factors)
    evidence = np.logaddexp.reduce(np.log(_likelihoods(factors[is_tested])).sum(axis=1)) - np.log(len(SHARES))
    likelihoods = _likelihoods(factors[is_tested] / CAUTION)
    by_share = np.log(likelihoods).sum(axis=1)
    posterior = np.exp(by_share - by_share.max())
    doubts = np.zeros(len(factors))
    doubts[is_tested] = posterior @ ((1 - SHARES[:, None]) / likelihoods) / posterior.sum()
    whole = family.targets(family.sums(outcomes, np.zeros(len(scores), np.intp), 1))
    information = family.link.derivatives(whole, _best_scores(whole, family.link)).hessians.mean()
    return Relevance(doubts, float(evidence), float(information))
