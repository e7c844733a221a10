"""Calibration: a regression of the outcomes on a model's own scores, whose slope should be 1 and intercept 0."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined
from pyweka_moea.minimising import Point, minimum

LEAST_SPREAD = 1e-9  # scores that differ by less are one score, and have no slope
TOLERANCE = 1e-12  # nats a row; it leaves a coefficient within a millionth
SETTLED = 1e-3  # a longer step is left only where a coefficient heads for infinity


@dataclass(frozen=True)
class _Fit(Point):
    by_row: Array  # [row, coefficient]: the gradient of the loss of a row of weight 1


# From scores: the cumulant function of a canonical GLM, then its derivatives, which are the mean and the variance.
Cumulant = Callable[[Array], tuple[Array, Array, Array]]


def logistic(scores: Array) -> tuple[Array, Array, Array]:
    cumulant = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))  # several times as quick as np.logaddexp
    return cumulant, np.exp(scores - cumulant), np.exp(scores - 2 * cumulant)


def exponential(scores: Array) -> tuple[Array, Array, Array]:
    mean = np.exp(scores)
    return mean, mean, mean


def _last_coefficient(at: Callable[[Array], _Fit], start: list[float], weights: Array) -> Influenced:
    """At the least loss. It is undefined where the scores separate the outcomes."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        best = minimum(at, np.array(start), tolerance=TOLERANCE * weights.sum())
        inverse = np.linalg.inv(best.hessian)
        step = -inverse @ best.gradient
        if np.abs(step).max() < SETTLED and best.hessian.diagonal().min() > TOLERANCE * weights.sum():
            return Influenced(float(best.coefficients[-1] + step[-1]), -best.by_row @ inverse[-1])
    return undefined(len(weights))


def _glm(cumulant: Cumulant, design: Array, offset: Array, hits: Array, spans: Array, weights: Array) -> Influenced:
    def at(coefficients: Array) -> _Fit:
        scores = offset + design @ coefficients
        partition, mean, variance = cumulant(scores)
        by_row = design * (spans * mean - hits)[:, None]
        hessian = (design.T * (weights * spans * variance)) @ design
        return _Fit(coefficients, weights @ (spans * partition - hits * scores), weights @ by_row, hessian, by_row)

    return _last_coefficient(at, [0.0] * design.shape[1], weights)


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

    def at(factor: Array) -> _Fit:
        odds = np.exp(factor * scores)
        total = odds.sum(axis=1)
        odds *= scores
        mean = odds.sum(axis=1) / total
        variance = np.einsum("ij,ij->i", odds, scores) / total - mean**2
        by_row = (mean - own)[:, None]
        loss = weights @ (np.log(total) - factor * own)
        return _Fit(factor, loss, weights @ by_row, np.array([[weights @ variance]]), by_row)

    return _last_coefficient(at, [1.0], weights)
