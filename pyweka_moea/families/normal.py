"""A number, under squared error.

With z = (y - centre) / spread, a row's statistics are w, w * z and w * z * z. Its loss in nats is
w * (z - s) ** 2 / (2 * variance), where the variance is what the model leaves of z's.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.values import number_text
from pyweka_moea.families.family import quantile_strata
from pyweka_moea.families.links import IDENTITY, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.ranges import RangedFamily
from pyweka_moea.metrics import curves, figures
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.printing.numbers import amount_text, digits_text, ratios, span_text

LEAST_VARIANCE = 1e-4  # so that an exact fit does not make any further condition look priceless
LARGEST_NUMBER = 1e90
WINSORISING_LIMIT = 2.5  # the largest error that counts as evidence, in root mean squares
SETTLED = 0.98  # the extreme errors inflate that measure, so it is taken again until it falls less than this
REPORTING = Reporting(
    "r2",
    figures.number_figures,
    figures.number_slope,
    curves.number_calibration,
    legend="RAE and RRSE are relative to predicting the mean. A model's range should hold 80 % of the rows.",
    peers=("M5Rules", "M5P", "LinearRegression", "ZeroR"),
    has_weka_figures=True,
)


@dataclass(frozen=True, kw_only=True)
class Normal(RangedFamily):
    NAME = "normal"
    SUMMARY = "a number"
    LINK_NAME = "identity"
    NOUN = "mean"
    LOSS_TITLE = "RMSE"
    TARGET_ROLE = "Number"

    variance: float = 1.0
    least: float = -LARGEST_NUMBER  # a range stays within the training rows' numbers
    greatest: float = LARGEST_NUMBER
    bounds_mean: bool = False  # and so does the mean, except in the models that 0.3.0 stored

    def fitted_to(self, outcomes: Outcomes) -> Self:
        least, greatest = float(outcomes.values.min()), float(outcomes.values.max())
        if least == greatest:
            return replace(self, centre=least, least=least, greatest=greatest, bounds_mean=True)
        centre = float(np.average(outcomes.values, weights=outcomes.weights))
        spread = math.sqrt(np.average((outcomes.values - centre) ** 2, weights=outcomes.weights))
        return replace(self, centre=centre, spread=spread or 1.0, least=least, greatest=greatest, bounds_mean=True)

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        yield np.abs(outcomes.values) > LARGEST_NUMBER, "{target} is infinite, or too large to average"

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        return data.class_attribute.kind == "numeric"

    @property
    def reporting(self) -> Reporting:
        return REPORTING

    @property
    def n_statistics(self) -> int:
        return 3

    @property
    def link(self) -> Link:
        return IDENTITY

    def statistics(self, outcomes: Outcomes) -> Array:
        standard = self.standard(outcomes.values)
        return outcomes.weights[:, None] * np.column_stack([np.ones(len(outcomes)), standard, standard**2])

    def targets(self, sums: Array) -> Targets:
        return Targets(sums[None, :, 1] / self.variance, sums[:, 0] / self.variance)

    def weight_of_a_row(self) -> float:
        return 1 / self.variance

    def observed(self, sums: Array) -> Array:
        return self.natural(ratios(sums[..., 1], sums[..., 0]))

    def strata(self, outcomes: Outcomes) -> Array:
        return quantile_strata(outcomes.values, outcomes.weights)

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        """The mean squared error, as a share of the target's variance."""
        return float(np.average(((outcomes.values - scores) / self.spread) ** 2, weights=outcomes.weights))

    def figure(self, loss: float) -> float:
        return self.spread * math.sqrt(loss)

    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        """Each model is allowed its own variance."""
        return float(outcomes.weights.sum()) * math.log(max(self.loss(outcomes, scores), LEAST_VARIANCE)) / 2

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        return replace(self, variance=max(self.loss(outcomes, scores), LEAST_VARIANCE))

    def winsorised(self, outcomes: Outcomes, scores: Array) -> Outcomes:
        """Under a long tail, a rule that caught two or three extreme rows by chance would seem to explain much."""
        errors = outcomes.values - scores
        before, variance = math.inf, self.loss(outcomes, scores)
        while LEAST_VARIANCE < variance < SETTLED * before:
            reach = WINSORISING_LIMIT * self.spread * math.sqrt(variance)
            outcomes = replace(outcomes, values=scores + errors.clip(-reach, reach))
            before, variance = variance, self.loss(outcomes, scores)
        return outcomes

    @property
    def mean_bounds(self) -> tuple[float, ...]:
        return (self.least, self.greatest) if self.bounds_mean else ()

    def means(self, scores: Array) -> Array:
        """Points that no training row had together could otherwise add up to a negative price."""
        return scores.clip(self.least, self.greatest) if self.mean_bounds else scores

    def errors(self, values: Array, means: Array) -> Array:
        return values - means

    def ends(self, means: Array, margins: Array) -> Array:
        return (means + margins).clip(self.least, self.greatest)

    def _decimals(self, digits: int) -> int:
        """As many as give the target's spread so many digits."""
        return digits - 1 - math.floor(math.log10(self.spread))

    def value(self, score: float) -> float:
        return score

    def short(self, score: float) -> float:
        return round(float(score), self._decimals(4)) + 0.0

    def _text(self, number: float) -> str:
        decimals = self._decimals(3)
        if math.isnan(number) or abs(decimals) > 9:
            return digits_text(number, 4)
        return f"{round(float(number), decimals) + 0.0:.{max(decimals, 0)}f}"

    def observed_text(self, sums: Array) -> str:
        return f"mean {self._text(float(self.observed(sums)))}"

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        below, above = (("" if end < 0 else "+") + self._text(end) for end in details)
        return {"mean": span_text(least[0], most[0], self._text), "80 % lie within": f"{below} to {above}"}

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        return [f"80 % lie in {self._text(outputs[1])} to {self._text(outputs[2])}"]

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        return {"rows": amount_text(sums[0]), "observed": self._text(float(self.observed(sums)))}

    def formula(self, score: str) -> list[str]:
        if not self.mean_bounds:
            return [f"The mean is {score}."]
        return [f"The mean is {score}, kept within {number_text(self.least)} to {number_text(self.greatest)}."]
