"""Ordered classes, under proportional odds: the odds of a class above the k-th are exp(score - cut[k]).

A row's statistics are its weight in each class. The probability of a class between two cuts a and b is

    expit(score - a) * expit(b - score) * (1 - exp(a - b))

so the loss is a sum of logistic ones, each between two neighbouring classes, and a term in the gaps between the cuts.
Fitting scores and `refitted` in turn reaches the likeliest of both.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Dataset
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.data.values import number_text, printable
from pyweka_moea.errors import option
from pyweka_moea.families.classes import REPORTING, Classes
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.links import LOGISTIC, Derivatives, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.ordinal import ordinal_figures, ordinal_slope
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.minimising import Point, minimum
from pyweka_moea.printing.numbers import amount_text, observed_percent_text, ratios, span_text

CUT_DECIMALS = 4  # the cuts print, and what prints is the model
TINY = 1e-6  # of a row in each class, so that a sample that lacks one still has cuts in order
MISFIT_CHANCE = 1e-3  # how often a table whose odds are proportional is told that they are not
LEAST_MISFIT = 0.005  # nats a row: with very many rows, any misfit is beyond chance


def _neighbours(hits: Array) -> Targets:
    """`[cut, group]`: of the two classes at each cut, the weight of the upper one and of both."""
    return Targets(hits[None, 1:], hits[1:] + hits[:-1])


@dataclass(frozen=True)
class CumulativeLogit(Link):
    cuts: tuple[float, ...]

    def by_cut(self, targets: Targets, scores: Array) -> Derivatives:
        """With `[cut, group]` in place of `[score, group]`."""
        cuts = np.array(self.cuts, scores.dtype)
        loss, gradients, hessians, _ = LOGISTIC.derivatives(_neighbours(targets.hits), (scores - cuts[:, None])[None])
        of_gaps = targets.hits[1:-1].sum(axis=1) @ np.log(-np.expm1(-np.diff(self.cuts)))
        return Derivatives(loss - float(of_gaps), gradients[0], hessians[0])

    def derivatives(self, targets: Targets, scores: Array) -> Derivatives:
        loss, gradients, hessians, _ = self.by_cut(targets, scores)
        return Derivatives(loss, gradients.sum(axis=0, keepdims=True), hessians.sum(axis=0, keepdims=True))


def likeliest_cuts(sums: Array, scores: Array, start: Array) -> Point:
    """For groups with these scores."""
    hits = sums.T + TINY / len(sums)
    targets, inner = Targets(hits, hits.sum(axis=0)), hits[1:-1].sum(axis=1)
    gaps_of = np.diff(np.eye(len(start)), axis=0)  # [gap, cut]

    def at(cuts: Array) -> Point:
        if np.any(np.diff(cuts) <= 0):
            return Point(cuts, np.inf, cuts, gaps_of)
        loss, gradients, hessians, _ = CumulativeLogit(tuple(cuts)).by_cut(targets, scores[None])
        odds = np.exp(-np.diff(cuts)) / -np.expm1(-np.diff(cuts))
        gradient = -gradients.sum(axis=1) - (inner * odds) @ gaps_of
        hessian = np.diag(hessians.sum(axis=1) + TINY) + (gaps_of.T * inner * odds * (1 + odds)) @ gaps_of
        return Point(cuts, loss, gradient, hessian)

    return minimum(at, start)


@dataclass(frozen=True, kw_only=True)
class Ordinal(ScalarFamily):
    """Its outputs are the classes' probabilities, lowest class first."""

    NAME = "ordinal"
    SUMMARY = "ordered classes"
    WHY_CHOSEN = "is declared ordered, so one score gives all its classes' probabilities"
    LINK_NAME = "cumulative"
    GIVES_LABELS = True
    NOUN = "odds ratio"
    LOSS_TITLE = "log-loss"
    TARGET_ROLE = "Ordered classes"

    class_names: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.cuts and not (len(self.cuts) == len(self.class_names) - 1 and np.all(np.diff(self.cuts) > 0)):
            raise ValueError("the cuts do not rise from each class to the next")

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        """Two classes have an order anyway, and the settings of classes speak for a score for each."""
        if not data.class_attribute.ordered or set(given) & set(Classes.TAKES):
            return False
        return len(set(np.unique(data.columns[data.class_index]).tolist()) - {MISSING}) > 2

    def fitted_to(self, outcomes: Outcomes) -> Self:
        running = (np.bincount(outcomes.values, outcomes.weights, self.n_statistics) + TINY).cumsum()
        return replace(self, cuts=tuple(np.log(running[:-1] / (running[-1] - running[:-1])).tolist()))

    @property
    def link(self) -> Link:
        return CumulativeLogit(self.cuts)

    @property
    def reporting(self) -> Reporting:
        return REPORTING._replace(leading="concordance", figures=ordinal_figures, calibration_slope=ordinal_slope)

    @property
    def n_statistics(self) -> int:
        return len(self.class_names)

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(f"probability_{name}" for name in self.class_names)

    def statistics(self, outcomes: Outcomes) -> Array:
        return self.sums(outcomes, np.arange(len(outcomes)), len(outcomes))

    def sums(self, outcomes: Outcomes, groups: Array, n_groups: int) -> Array:
        return class_counts(groups, outcomes.values, outcomes.weights, n_groups, self.n_statistics)

    def rows(self, sums: Array) -> Array:
        return sums.sum(axis=-1)

    def targets(self, sums: Array) -> Targets:
        return Targets(np.ascontiguousarray(sums.T), sums.sum(axis=1))

    def observed(self, sums: Array) -> Array:
        """The mean rank of the rows' classes, from 1."""
        return ratios(sums @ np.arange(1, self.n_statistics + 1), self.rows(sums))

    def strata(self, outcomes: Outcomes) -> Array:
        return outcomes.values

    def estimate(self, sums: Array) -> Array:
        """The average row's is 0. Otherwise scores and cuts, which are fitted in turn, would drift together."""
        scores = super().estimate(sums)
        return scores - np.average(scores, weights=self.rows(sums))

    def _likeliest(self, outcomes: Outcomes, scores: Array) -> Point:
        levels, groups = np.unique(scores, return_inverse=True)
        return likeliest_cuts(self.sums(outcomes, groups, len(levels)), levels, np.array(self.cuts))

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        return replace(self, cuts=tuple(self._likeliest(outcomes, scores).coefficients.tolist()))

    def for_shrunk(self, scores: Array, sums: Array, factor: float) -> Self:
        """Cuts that stayed far apart would leave the outer classes too few rows."""
        return replace(self, cuts=tuple(likeliest_cuts(sums, scores, np.array(self.cuts)).coefficients)).stored()

    def stored(self) -> Self:
        least_gaps = np.arange(len(self.cuts)) * 10.0**-CUT_DECIMALS
        cuts = np.maximum.accumulate(np.round(self.cuts, CUT_DECIMALS) - least_gaps) + least_gaps
        return replace(self, cuts=tuple((cuts.round(CUT_DECIMALS) + 0.0).tolist()))

    def numbers(self) -> dict[str, Any]:
        return {"cuts": self.cuts}

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        return self.link.loss(self.targets(self.statistics(outcomes)), scores[None]) / float(outcomes.weights.sum())

    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        """Each model is allowed its own cuts."""
        return self._likeliest(outcomes, scores).loss

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        ends = np.array([-np.inf, *self.cuts, np.inf])
        above_lower = -np.logaddexp(0, ends[:-1] - scores[0][:, None])
        below_upper = -np.logaddexp(0, scores[0][:, None] - ends[1:])
        return np.exp(above_lower + below_upper) * -np.expm1(-np.diff(ends))

    def misfits(self, outcomes: Outcomes, scores: Array, groupings: Mapping[str, Array]) -> Iterator[str]:
        """The likelihood ratio of cuts of its own for each group of an attribute, against a shift of its own."""
        from scipy.stats import chi2

        levels, level_of_row = np.unique(scores, return_inverse=True)
        cuts, gains = np.array(self.cuts), {}
        for name, groups in groupings.items():
            gain, parts = 0.0, list(filter(lambda part: len(part[0]), outcomes.by_group(groups, groups.max() + 1)))
            for rows, own in parts:
                sums = self.sums(own, level_of_row[rows], len(levels))
                targets = self.targets(sums + TINY / len(sums))
                shifted = self.link.loss(targets, levels[None] + self.link.best_shift(targets, levels))
                gain += shifted - likeliest_cuts(sums, levels, cuts).loss
            by_chance = chi2.isf(MISFIT_CHANCE / len(groupings), len(parts) * (len(cuts) - 1)) / 2
            if gain > max(by_chance, LEAST_MISFIT * outcomes.weights.sum()):
                gains[name] = gain
        if gains:
            yield (
                f"the odds are not proportional: {max(gains, key=gains.__getitem__)!r} moves the classes in a way that "
                f"one total cannot; for a total for each class, give {option('family', 'classes')}"
            )

    def observed_text(self, sums: Array) -> str:
        return f"mean rank {self.observed(sums):.2f}"

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        ends = zip(self.class_names, least, most, strict=True)
        return {f"P({printable(name)})": span_text(low, high, _percent_text) for name, low, high in ends}

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        shares = (observed_percent_text(share).removesuffix(" %") for share in ratios(sums, self.rows(sums)))
        return {"rows": amount_text(sums.sum()), "observed %": " ".join(f"{share:>2}" for share in shares)}

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        shares = zip(self.class_names, outputs, strict=True)
        return [", ".join(f"{printable(name)} {_percent_text(share)}" for name, share in shares)]

    def formula(self, score: str) -> list[str]:
        return [f"The odds ratio is exp({score}).", *self.list_formula()]

    def list_formula(self) -> list[str]:
        cuts = zip(self.class_names, self.cuts, strict=False)
        listed = ", ".join(f"{number_text(cut)} for {printable(name)}" for name, cut in cuts)
        return [f"The odds of a higher class than each are the odds ratio / exp(c), where c is {listed}."]


def _percent_text(probability: float) -> str:
    """Whole, so that a row of many classes fits the page."""
    text = f"{100 * probability:.0f}"
    return {"0": "< 1", "100": "> 99"}.get(text, text) + " %"
