"""Newton's method for any convex loss: cards' coefficients, cut points and calibration all use this one loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from pyweka_moea.data.dataset import Array

MOST_ITERATIONS = 50  # a few are the rule; more only where a coefficient heads for infinity
MOST_HALVINGS = 12  # a step so much shorter than Newton's would gain nothing that matters
LONGEST_STEP = 6.0  # the quadratic model says nothing of what lies further off


class Evaluated(Protocol):
    """A loss, in nats, and its derivatives at some coefficients."""

    @property
    def coefficients(self) -> Array: ...

    @property
    def loss(self) -> float: ...

    @property
    def gradient(self) -> Array: ...

    @property
    def hessian(self) -> Array: ...


@dataclass(frozen=True)
class Point:
    coefficients: Array
    loss: float
    gradient: Array
    hessian: Array


E = TypeVar("E", bound=Evaluated)


def covariance(hessian: Array, basis: Array | None) -> Array:
    """The Hessian's inverse, within the directions in which the coefficients may move."""
    if basis is None:
        return np.linalg.inv(hessian)
    return basis @ np.linalg.solve(basis.T @ hessian @ basis, basis.T)


def minimum(at: Callable[[Array], E], start: Array, basis: Array | None = None, tolerance: float = 1e-9) -> E:
    """Improve on the start until a step would gain fewer nats than the tolerance."""
    best = at(start)
    for _ in range(MOST_ITERATIONS):
        step = -covariance(best.hessian, basis) @ best.gradient
        if -step @ best.gradient / 2 < tolerance:
            break
        step *= min(1.0, LONGEST_STEP / np.abs(step).max())
        tries = (at(best.coefficients + step / 2**halvings) for halvings in range(MOST_HALVINGS))
        better = next((tried for tried in tries if tried.loss < best.loss), None)
        if better is None:
            break
        best = better
    return best
