"""What every objective offers.

A model sorts rows into groups: by their rule, say, or their total. An objective sees only `sums[group, class]`, the
weight of the rows, and `outcomes[group, class]`, the probabilities that the model gives them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from pyweka_moea.data.dataset import Array

SMOOTHING_ROWS = 2.0


def smoothed(sums: Array) -> Array:
    """Each group's class shares, pulled towards those of all the rows, so that none is 0 or 1."""
    prior = sums.sum(axis=0) / sums.sum()
    return (sums + SMOOTHING_ROWS * prior) / (sums.sum(axis=1, keepdims=True) + SMOOTHING_ROWS)


def tilted(shares: Array, class_weights: Array) -> Array:
    odds = shares * class_weights
    return odds / odds.sum(axis=-1, keepdims=True)


def surprise(sums: Array, outcomes: Array) -> float:
    """The nats that it takes to send the rows' classes, given these probabilities."""
    return -float((sums * np.log(np.maximum(outcomes, 1e-300))).sum())


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    class_weights: Array  # what a row of each class counts for in the loss
    positive: int | None = None  # of two classes, the one that is sought

    NAME: ClassVar[str]
    TITLE: ClassVar[str]  # of `figure`
    UNIT: ClassVar[str] = ""

    @cached_property
    def is_weighted(self) -> bool:
        return bool(self.class_weights.max() > (1 + 1e-9) * self.class_weights.min())

    @abstractmethod
    def loss(self, sums: Array, outcomes: Array) -> float:
        """Lower is better."""

    @abstractmethod
    def nats(self, sums: Array, outcomes: Array) -> float:
        """What the model leaves unexplained. Weights on classes add no evidence, so this counts real rows."""

    def for_search(self, actual: Array) -> Self:
        """This objective on the scale that searches assume: 0 if all of `actual[class]` is right, 1 if all is wrong."""
        return self

    def leaning(self, sums: Array, labels: Array) -> Array:
        """The class weights under which the likeliest class is also the best one for this objective."""
        return self.class_weights

    def outcomes(self, sums: Array, labels: Array) -> Array:
        """The best probabilities for these sums. `labels` are the groups' classes, if the objective is about labels."""
        return tilted(smoothed(sums), self.leaning(sums, labels))

    @staticmethod
    def figure(loss: float) -> float:
        """The loss as people quote it."""
        return loss
