"""A count of events over an exposure, such as claims over years insured.

A row's statistics are w, w * count and w * exposure. Its loss in nats is w * (mean - count * log(mean)) / dispersion,
where mean = exposure * exp(score). Counts that vary more than Poisson's are weaker evidence by their dispersion.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.families.family import ScalarFamily, quantile_strata
from pyweka_moea.families.links import EXPONENTIAL, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics import curves, figures
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.printing.numbers import amount_text, counted, digits_text, ratios, span_text

REPORTING = Reporting(
    "deviance_explained",
    figures.count_figures,
    figures.count_slope,
    curves.count_calibration,
    legend="The deviance is Poisson's, for each row.",
    peers=("ZeroR",),
)


@dataclass(frozen=True, kw_only=True)
class Poisson(ScalarFamily):
    """Its output is the rate for one unit of exposure. `centre` is the log of the average rate."""

    NAME = "poisson"
    SUMMARY = "a count"
    TAKES = ("exposure",)
    LINK_NAME = "exp"
    NOUN = "rate"
    LOSS_TITLE = "deviance"
    TARGET_ROLE = "Count"
    SPAN_ROLE = "Exposure"

    dispersion: float = 1.0

    def fitted_to(self, outcomes: Outcomes) -> Self:
        events = outcomes.weights @ outcomes.values
        if not events > 0:
            raise InputError("every count is zero, so there is no rate to learn")
        centre = math.log(events / (outcomes.weights @ outcomes.spans_or_ones))
        return replace(self, centre=centre).refitted(outcomes, np.full(len(outcomes), centre))

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        counts, exposures = outcomes.values, outcomes.spans_or_ones
        yield (counts < 0) | np.isinf(counts), "the count {target} is negative or infinite"
        yield (exposures < 0) | np.isinf(exposures), "the exposure {span} is negative or infinite"
        yield (exposures == 0) & (counts > 0), "the exposure {span} is zero, and yet {target} counts something"

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        return "exposure" in given

    @property
    def reporting(self) -> Reporting:
        return REPORTING

    @property
    def n_statistics(self) -> int:
        return 3

    @property
    def link(self) -> Link:
        return EXPONENTIAL

    @property
    def output_names(self) -> tuple[str, ...]:
        return ("rate",)

    def statistics(self, outcomes: Outcomes) -> Array:
        columns = [np.ones(len(outcomes)), outcomes.values, outcomes.spans_or_ones]
        return outcomes.weights[:, None] * np.column_stack(columns)

    def targets(self, sums: Array) -> Targets:
        return Targets(sums[None, :, 1] / self.dispersion, sums[:, 2] * math.exp(self.centre) / self.dispersion)

    def observed(self, sums: Array) -> Array:
        return ratios(sums[..., 1], sums[..., 2])

    def strata(self, outcomes: Outcomes) -> Array:
        return quantile_strata(np.nan_to_num(ratios(outcomes.values, outcomes.spans_or_ones)), outcomes.weights)

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        """The mean Poisson deviance."""
        counts, means = outcomes.values, outcomes.spans_or_ones * np.exp(scores)
        log_ratios = np.log(np.divide(counts, means, out=np.ones(len(counts)), where=counts > 0))
        return float(2 * np.average(counts * log_ratios - counts + means, weights=outcomes.weights))

    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        return self.loss(outcomes, scores) * float(outcomes.weights.sum()) / (2 * self.dispersion)

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        """The dispersion is a ratio of sums: Pearson's mean of ratios is ruled by rows of tiny exposure."""
        means = outcomes.spans_or_ones * np.exp(scores)
        dispersion = outcomes.weights @ (outcomes.values - means) ** 2 / (outcomes.weights @ means)
        return replace(self, dispersion=max(1.0, float(dispersion)))

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        return np.exp(scores).T

    def observed_text(self, sums: Array) -> str:
        return f"rate {digits_text(float(self.observed(sums)))}"

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        return {"rate": span_text(least[0], most[0], digits_text)}

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        observed = digits_text(float(self.observed(sums)))
        return {"rows": amount_text(sums[0]), "events": amount_text(sums[1]), "observed": observed}

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        return [f"{counted(sums[1], 'event')} in an exposure of {digits_text(sums[2], 4)}"]

    def formula(self, score: str) -> list[str]:
        return [f"The rate is exp({score})."]
