"""One of several classes. A row's statistics are its weight in each class."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import LOGISTIC, SOFTMAX, Link, Targets, softmax
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics import curves, figures
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.printing.numbers import amount_text, observed_percent_text, percent_text, ratios, span_text

REPORTING = Reporting(
    "roc_area",
    figures.class_figures,
    figures.class_slope,
    curves.class_calibration,
    legend="TP to PRC are means over all the classes, weighted by their rows.",
    peers=("PART", "JRip", "OneR", "ZeroR"),
    has_weka_figures=True,
)


@dataclass(frozen=True)
class Classes(Family):
    """Of two classes, searches score the positive one alone. Rates and risks are that class's."""

    NAME = "classes"
    SUMMARY = "classes"
    TAKES = ("positive", "class_weight", "objective")
    GIVES_LABELS = True
    LINK_NAME = "softmax"

    n_classes: int
    positive: int | None = None

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        return data.class_attribute.kind != "numeric"

    @property
    def reporting(self) -> Reporting:
        return REPORTING

    @property
    def n_statistics(self) -> int:
        return self.n_classes

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def link(self) -> Link:
        return SOFTMAX if self.n_classes > 2 else LOGISTIC

    def statistics(self, outcomes: Outcomes) -> Array:
        return self.sums(outcomes, np.arange(len(outcomes)), len(outcomes))

    def sums(self, outcomes: Outcomes, groups: Array, n_groups: int) -> Array:
        return class_counts(groups, outcomes.values, outcomes.weights, n_groups, self.n_classes)

    def rows(self, sums: Array) -> Array:
        return sums.sum(axis=-1)

    def targets(self, sums: Array) -> Targets:
        hits = sums.T if self.positive is None else sums.T[[self.positive]]
        return Targets(np.ascontiguousarray(hits), sums.sum(axis=1))

    def observed(self, sums: Array) -> Array:
        return ratios(sums[..., self.positive or 0], self.rows(sums))

    def strata(self, outcomes: Outcomes) -> Array:
        return outcomes.values

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        """The probabilities, from a score for every class."""
        return softmax(scores).T

    def observed_text(self, sums: Array) -> str:
        return observed_percent_text(float(self.observed(sums)))

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        return {"risk": span_text(least[self.positive or 0], most[self.positive or 0], percent_text)}

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        return {"rows": amount_text(sums.sum()), "observed": self.observed_text(sums)}

    def formula(self, score: str) -> list[str]:
        return [f"The log-odds are {score}."]
