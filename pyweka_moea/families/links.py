"""The loss of scores, in nats and up to a constant, with its derivatives. It is all that a search knows of a family.

A link gives them for groups of rows that share their scores, from each group's `Targets`. With a canonical link,

    loss = weight * A(s) - hits * s
    gradient = weight * mean - hits       where mean = A'(s)
    Hessian = weight * variance           where variance = A''(s)

Scores and their derivatives are `[score, group]`. Only the softmax has more than one. Arrays keep their precision.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.minimising import Point, minimum

LARGEST_EXPONENT = 60.0  # single precision holds exp of it, with room to sum


class Targets(NamedTuple):
    """All that a loss needs of each group of rows. Both parts add up over rows."""

    hits: Array  # [any number, group]: the weight of a class, the sum of the numbers, or the events
    weights: Array  # [group]: the rows, or for events what the rows would expect at a score of 0


class Derivatives(NamedTuple):
    """Of the loss, by each group's scores."""

    loss: float
    gradients: Array
    hessians: Array  # of each score with itself; never negative
    couplings: Array | None = None  # the second derivative between two scores is minus the product of theirs


def softmax(scores: Array) -> Array:
    """`[class, row]`. It sums class by class, so that the number of rows cannot change the order of the sum."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / sum(odds)


class Link(ABC):
    def n_scores(self, targets: Targets) -> int:
        return 1

    @abstractmethod
    def derivatives(self, targets: Targets, scores: Array) -> Derivatives: ...

    def loss(self, targets: Targets, scores: Array) -> float:
        return self.derivatives(targets, scores).loss

    def best_scores(self, targets: Targets) -> Array:
        """Of a link with one score: each group's own, which must be finite."""

        def at(scores: Array) -> Point:
            loss, (gradients,), (hessians,), _ = self.derivatives(targets, scores[None])
            return Point(scores, loss, gradients, np.diag(hessians))

        return minimum(at, np.zeros(len(targets.weights))).coefficients

    def best_shift(self, targets: Targets, scores: Array) -> float:
        """Of a link with one score: what to add to every group's."""

        def at(shift: Array) -> Point:
            loss, gradients, hessians, _ = self.derivatives(targets, scores[None] + shift)
            return Point(shift, loss, gradients.sum(axis=1), hessians.sum(keepdims=True))

        return float(minimum(at, np.zeros(1)).coefficients[0])


class CanonicalLink(Link):
    def derivatives(self, targets: Targets, scores: Array) -> Derivatives:
        loss, means = self.loss_and_means(targets, scores)
        return Derivatives(loss, targets.weights * means - targets.hits, targets.weights * self.variances(means))

    def best_scores(self, targets: Targets) -> Array:
        return self.scores(targets.hits[0] / targets.weights)

    @abstractmethod
    def loss_and_means(self, targets: Targets, scores: Array) -> tuple[float, Array]: ...

    @abstractmethod
    def variances(self, means: Array) -> Array: ...

    @abstractmethod
    def scores(self, means: Array) -> Array:
        """The scores that give these means."""


class Logistic(CanonicalLink):
    """Two classes, of which the positive one has the score: A(s) = log(1 + exp(s))."""

    def loss_and_means(self, targets: Targets, scores: Array) -> tuple[float, Array]:
        top = np.maximum(scores[0], 0)  # taken out of the exponent, against overflow
        shifted = scores - top
        odds = np.exp(shifted)
        total = odds[0] + np.exp(-top)
        missed = (targets.weights - targets.hits[0]) * top - targets.hits[0] * shifted[0]
        return float((targets.weights * np.log(total) + missed).sum(dtype=np.float64)), odds / total

    def variances(self, means: Array) -> Array:
        return means * (1 - means)

    def scores(self, means: Array) -> Array:
        return np.log(means / (1 - means))


class Softmax(Logistic):
    """A score for each class: A(s) = log(sum(exp(s))). Between two classes the Hessian is -weight * mean * mean."""

    def n_scores(self, targets: Targets) -> int:
        return len(targets.hits)

    def derivatives(self, targets: Targets, scores: Array) -> Derivatives:
        loss, means = self.loss_and_means(targets, scores)
        expected = targets.weights * means
        return Derivatives(loss, expected - targets.hits, expected * (1 - means), np.sqrt(targets.weights) * means)

    def loss_and_means(self, targets: Targets, scores: Array) -> tuple[float, Array]:
        shifted = scores - scores.max(axis=0)
        odds = np.exp(shifted)
        total = odds.sum(axis=0)
        missed = -(targets.hits * shifted).sum(axis=0)
        return float((targets.weights * np.log(total) + missed).sum(dtype=np.float64)), odds / total

    def scores(self, means: Array) -> Array:
        return np.log(means)


class Identity(CanonicalLink):
    """A number: A(s) = s * s / 2."""

    def loss_and_means(self, targets: Targets, scores: Array) -> tuple[float, Array]:
        return float((scores * (targets.weights * scores / 2 - targets.hits)).sum(dtype=np.float64)), scores

    def variances(self, means: Array) -> Array:
        return np.ones_like(means)

    def scores(self, means: Array) -> Array:
        return means


class Exponential(CanonicalLink):
    """A rate of events, or a hazard ratio: A(s) = exp(s)."""

    def loss_and_means(self, targets: Targets, scores: Array) -> tuple[float, Array]:
        scores = np.minimum(scores, LARGEST_EXPONENT)
        means = np.exp(scores)
        return float((targets.weights * means - targets.hits * scores).sum(dtype=np.float64)), means

    def variances(self, means: Array) -> Array:
        return means

    def scores(self, means: Array) -> Array:
        return np.log(means)


LOGISTIC = Logistic()
SOFTMAX = Softmax()
IDENTITY = Identity()
EXPONENTIAL = Exponential()
