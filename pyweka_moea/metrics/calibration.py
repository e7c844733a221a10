"""Calibration: a regression of the outcomes on a model's own scores, whose slope should be 1 and intercept 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined
from pyweka_moea.metrics.ranking import sums_from

MOST_STEPS = 60
LEAST_SPREAD = 1e-9  # scores that differ by less are one score, and have no slope


class Likelihood(NamedTuple):
    """A log-likelihood at some coefficients."""

    value: float
    gradients: Array  # [row, coefficient], for a row of weight 1
    information: Array  # minus the Hessian


# From scores: the cumulant function of a canonical GLM, then its derivatives, which are the mean and the variance.
Cumulant = Callable[[Array], tuple[Array, Array, Array]]


def logistic(scores: Array) -> tuple[Array, Array, Array]:
    cumulant = np.logaddexp(0, scores)
    return cumulant, np.exp(scores - cumulant), np.exp(scores - 2 * cumulant)


def exponential(scores: Array) -> tuple[Array, Array, Array]:
    mean = np.exp(scores)
    return mean, mean, mean


def _maximise(likelihood: Callable[[Array], Likelihood], start: list[float], weights: Array) -> Influenced:
    """The last coefficient, by Newton's method. It is undefined where the scores separate the outcomes."""
    coefficients = np.array(start)
    with np.errstate(all="ignore"):
        now = likelihood(coefficients)
        for _ in range(MOST_STEPS):
            if not np.isfinite(now.information).all() or np.linalg.eigvalsh(now.information)[0] < 1e-10 * weights.sum():
                break
            inverse = np.linalg.inv(now.information)
            step = inverse @ (weights @ now.gradients)
            if np.abs(step).max() < 1e-8:
                return Influenced(float(coefficients[-1] + step[-1]), now.gradients @ inverse[-1])
            while not (trial := likelihood(coefficients + step)).value >= now.value - 1e-12 * (1 + abs(now.value)):
                step /= 2
            coefficients += step
            now = trial
    return undefined(len(weights))


def _glm(cumulant: Cumulant, design: Array, offset: Array, hits: Array, spans: Array, weights: Array) -> Influenced:
    def likelihood(coefficients: Array) -> Likelihood:
        scores = offset + design @ coefficients
        partition, mean, variance = cumulant(scores)
        information = design.T @ (design * (weights * spans * variance)[:, None])
        return Likelihood(
            weights @ (hits * scores - spans * partition), design * (hits - spans * mean)[:, None], information
        )

    return _maximise(likelihood, [0.0] * design.shape[1], weights)


def glm_slope(cumulant: Cumulant, scores: Array, hits: Array, spans: Array, weights: Array) -> Influenced:
    spread = float(np.std(scores))
    if spread < LEAST_SPREAD:
        return undefined(len(scores))
    design = np.column_stack([np.ones(len(scores)), (scores - scores.mean()) / spread])
    return _glm(cumulant, design, scores, hits, spans, weights).scaled(1 / spread, plus=1)


def glm_intercept(cumulant: Cumulant, scores: Array, hits: Array, spans: Array, weights: Array) -> Influenced:
    """With the slope held at 1: calibration in the large."""
    return _glm(cumulant, np.ones((len(scores), 1)), scores, hits, spans, weights)


def linear_slope(means: Array, values: Array, weights: Array) -> Influenced:
    if np.ptp(means) <= LEAST_SPREAD * np.ptp(values):
        return undefined(len(means))
    across = means - np.average(means, weights=weights)
    up = values - np.average(values, weights=weights)
    return Influenced(float(weights @ (across * up)), across * up).over(
        Influenced(float(weights @ across**2), across**2)
    )


def softmax_slope(scores: Array, labels: Array, weights: Array) -> Influenced:
    """The one factor on every class's log-probability, `scores[row, class]`, that fits best."""
    if np.ptp(scores, axis=0).max() < LEAST_SPREAD:
        return undefined(len(labels))
    scores = scores - scores.max(axis=1, keepdims=True)
    own = scores[np.arange(len(labels)), labels]

    def likelihood(factor: Array) -> Likelihood:
        odds = np.exp(factor * scores)
        total = odds.sum(axis=1)
        odds *= scores
        mean = odds.sum(axis=1) / total
        variance = np.einsum("ij,ij->i", odds, scores) / total - mean**2
        value = weights @ (factor * own - np.log(total))
        return Likelihood(value, (own - mean)[:, None], np.array([[weights @ variance]]))

    return _maximise(likelihood, [1.0], weights)


def cox_slope(scores: Array, times: Array, events: Array, weights: Array) -> Influenced:
    """Cox's regression on the log hazard ratio, with Breslow's treatment of ties."""
    spread = float(np.std(scores))
    if spread < LEAST_SPREAD:
        return undefined(len(scores))
    scores = (scores - scores.mean()) / spread
    time_of_row = np.unique(times, return_inverse=True)[1]
    failed = np.bincount(time_of_row, weights * events)

    def likelihood(slope: Array) -> Likelihood:
        hazards = np.exp(slope * scores)
        at_risk, first, second = (sums_from(np.bincount(time_of_row, weights * hazards * scores**k)) for k in range(3))
        mean = first / at_risk
        baseline = failed / at_risk
        expected = scores * baseline.cumsum()[time_of_row] - (baseline * mean).cumsum()[time_of_row]
        gradients = events * (scores - mean[time_of_row]) - hazards * expected
        value = slope[0] * (weights @ (events * scores)) - failed @ np.log(at_risk)
        return Likelihood(value, gradients[:, None], np.array([[failed @ (second / at_risk - mean**2)]]))

    return _maximise(likelihood, [min(spread, 2.0)], weights).scaled(1 / spread)
