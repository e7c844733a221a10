"""Whether some rows' outcomes depart from what the model predicts for those same rows, in any family.

Add `shift * direction` to the rows' scores. With each row's gradient g and Hessian h of the family's loss,

    U = -sum(direction * g)        I = sum(direction**2 * h)

and the best shift is about U / I. If the model is right, U is near 0, whatever the mix of the rows. This is Rao's score
test. A direction of ones tests the level of the predictions, the scores themselves test their spread, and a rule's
rows test that rule. The variance of U has three parts:

    V                    the chance of these rows: I, or the sandwich estimate if that is greater
    V * new / trained    the chance of the training rows like them, which the model took for the truth
    (I * tolerance)**2   what is too small to matter, however many rows show it
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import Derivatives, Targets
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample

MOST_NEWTON_STEPS = 20
SETTLED = 3e-3  # the last step, whose square is about the error that is left
RIDGE = 1e-9  # of a column's information, so that columns which the rows cannot tell apart have an inverse
MOST_INFLATION = 1e5  # of a coefficient's variance by the other columns; past it, the rows say nothing of it


def critical_z(false_alarms: float, n_tests: int) -> float:
    """Chance takes any of so many tests past it, to either side, no more often than `false_alarms`."""
    return NormalDist().inv_cdf(1 - false_alarms / (2 * max(n_tests, 1)))


@dataclass(frozen=True, eq=False)
class Residuals:
    family: Family  # with one score
    targets: Targets  # of each row, at a weight of 1
    scores: Array  # standard
    sample: Sample
    new_per_trained: Array  # for each row: how many independent rows are like it here, for each one in training
    unit: float  # a tolerance of 1, in standard scores: a log of odds or of a rate, or a number's usual error

    def _at(self, scores: Array) -> Derivatives:
        return self.family.link.derivatives(self.targets, scores[None])

    @cached_property
    def _derivatives(self) -> Derivatives:
        return self._at(self.scores)

    @cached_property
    def _summands(self) -> Array:
        """Under a direction's squares they sum to I, to I's part of the variance, and to I times `new / trained`."""
        weights, (hessians,) = self.sample.weights, self._derivatives.hessians
        return np.array([weights, self.sample.squares, weights * self.new_per_trained]) * hessians

    def z(self, direction: Array, tolerance: float) -> float:
        """U over its standard deviation. It is positive where the outcomes ask for more of the direction."""
        information, as_modelled, as_trained = self._summands @ direction**2
        if not information > 0:
            return 0.0
        residuals = direction * self._derivatives.gradients[0]
        variance = max(as_modelled, self.sample.variance(residuals)) * (1 + as_trained / information)
        return float(-(self.sample.weights @ residuals) / math.sqrt(variance + (information * tolerance) ** 2))

    def level_z(self, tolerance: float, among: Array | None = None) -> float:
        """Positive where the predictions are too low, for all the rows or for those in a mask."""
        return self.z(np.ones(len(self.scores)) if among is None else among.astype(float), tolerance * self.unit)

    def spread_z(self, tolerance: float) -> float:
        """Negative where the predictions are too extreme. The tolerance is of the calibration slope."""
        return self.z(self.own_parts(np.array([np.ones(len(self.scores)), self.scores]))[1], tolerance)

    def _inverse(self, design: Array, hessians: Array) -> tuple[Array, Array]:
        """Of the information, and whether the rows can tell each coefficient from the others."""
        information = (design * (self.sample.weights * hessians)) @ design.T
        sizes = np.sqrt(np.diag(information))
        sizes[sizes == 0] = np.inf
        inverse = np.linalg.inv(information / np.outer(sizes, sizes) + RIDGE * np.eye(len(sizes)))
        return inverse / np.outer(sizes, sizes), np.diag(inverse) < MOST_INFLATION

    def own_parts(self, design: Array) -> Array:
        """Each direction of `design[direction, row]`, less what the others account for: its test leaves them free."""
        inverse, is_known = self._inverse(design, self._derivatives.hessians[0])
        return np.divide(inverse, np.diag(inverse)[:, None], where=is_known[:, None], out=0 * inverse) @ design

    def corrections(self, design: Array) -> list[Interval]:
        """What a regression on these rows adds to each direction's coefficient, in natural scores."""
        coefficients, longest = np.zeros(len(design)), 2 * self.unit + np.ptp(self.scores)
        for _ in range(MOST_NEWTON_STEPS):
            _, (gradients,), (hessians,), _ = self._at(self.scores + coefficients @ design)
            inverse, is_known = self._inverse(design, hessians)
            step = -inverse @ (design @ (self.sample.weights * gradients))
            coefficients += step / max(1.0, np.abs(step @ design).max() / longest)
            if np.abs(step).max() < SETTLED * self.unit:
                break
        is_known &= np.abs(step) < SETTLED * self.unit  # one that parts the outcomes wholly never settles
        figures = map(Influenced, coefficients * self.family.spread, -self.family.spread * inverse @ design * gradients)
        return [self.sample.interval(one) if ok else Interval() for one, ok in zip(figures, is_known, strict=True)]
