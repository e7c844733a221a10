"""What is predicted, as one object: each row's additive statistics, the estimate from their sums, and the link.

A search works on *standard* scores, for which 0 is the average row and the loss is in nats, whatever the target's unit.
A model holds *natural* scores, `centre + spread * standard`: the number itself, the log of a rate, or log-odds.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.families.links import Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.reporting import Reporting

SMOOTHING = 0.5  # pulls a group's estimate to the average: expected events, or rows times the unexplained variance
STRATA = 4


def weighted_quantiles(values: Array, weights: Array, levels: Sequence[float] | Array) -> Array:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def quantile_strata(values: Array, weights: Array, n_strata: int = STRATA) -> Array:
    """Each row's stratum, from 0 with none empty, by the order of the values."""
    cuts = weighted_quantiles(values, weights, np.arange(1, n_strata) / n_strata)
    cuts = np.minimum(cuts, np.nextafter(values.max(), -np.inf))  # so that a common greatest value is a stratum
    return np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """`sums` is always `[group, statistic]`, and `scores` here are natural unless they are called standard.

    A family starts with only those of its fields that the schema knows by name, such as `horizons`.
    """

    NAME: ClassVar[str]
    SUMMARY: ClassVar[str]  # what it predicts, in a few words
    WHY_CHOSEN: ClassVar[str] = ""  # follows the target's name in a note, where the choice of `auto` may surprise
    LINK_NAME: ClassVar[str]  # as exports know it
    TAKES: ClassVar[tuple[str, ...]] = ()  # the settings that some other family refuses
    GIVES_LABELS: ClassVar[bool] = False
    HAS_RELATIVITIES: ClassVar[bool] = False  # whether a card shows the factor by which its points multiply the mean

    centre: float = 0.0
    spread: float = 1.0

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        """Whether `auto` may choose it for this table's target, where the user has given these of the settings."""
        return False

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        """Which rows cannot be so, and why. The reason may name `{target}` and `{span}`."""
        return iter(())

    def fitted_to(self, outcomes: Outcomes) -> Self:
        """To rows that have no model yet. Rows from which nothing can be learnt are an InputError."""
        return self

    @property
    @abstractmethod
    def link(self) -> Link: ...

    @property
    @abstractmethod
    def reporting(self) -> Reporting: ...

    @property
    @abstractmethod
    def n_statistics(self) -> int: ...

    @property
    def has_ranges(self) -> bool:
        return False

    @property
    def mean_bounds(self) -> tuple[float, ...]:
        """The least and the greatest prediction, if the link has any."""
        return ()

    @property
    def n_scores(self) -> int:
        return 1

    @abstractmethod
    def statistics(self, outcomes: Outcomes) -> Array:
        """`[row, statistic]`, which add up over rows."""

    def sums(self, outcomes: Outcomes, groups: Array, n_groups: int) -> Array:
        return np.column_stack([np.bincount(groups, column, n_groups) for column in self.statistics(outcomes).T])

    @abstractmethod
    def rows(self, sums: Array) -> Array:
        """The weight of each group's rows."""

    @abstractmethod
    def targets(self, sums: Array) -> Targets:
        """What the link's loss takes, for standard scores."""

    @abstractmethod
    def observed(self, sums: Array) -> Array:
        """Each group's plain rate or mean. NaN where it has no rows."""

    @abstractmethod
    def strata(self, outcomes: Outcomes) -> Array:
        """Each row's stand-in for a class, from 0, by which to deal folds, draw samples and place cuts."""

    @abstractmethod
    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        """`[row, output]` from `scores[score, row]`, and from the `band_details` of each row's band."""

    def natural(self, standard_scores: Array) -> Array:
        return self.centre + self.spread * standard_scores

    def standard(self, scores: Array) -> Array:
        return (scores - self.centre) / self.spread

    def recentred(self, scores: Array, sums: Array) -> Array:
        """The groups' scores, all moved alike until they expect what the groups had."""
        targets = self.targets(sums)
        standard = self.standard(scores)
        standard = standard - np.average(standard, weights=targets.weights)
        return self.natural(standard + self.link.best_shift(targets, standard))

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        """With the variance, dispersion or baseline hazard that these rows have under their scores."""
        return self

    @property
    def keeps_its_link(self) -> bool:
        """False once the training rows have shown that its link does not serve, and it predicts in another way."""
        return True

    def winsorised(self, outcomes: Outcomes, scores: Array) -> Outcomes:
        """The outcomes as evidence: any that the likelihood would take far too seriously are drawn to their scores."""
        return outcomes

    def band_details(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> Array:
        """`[band, detail]`: what a band shows of its rows that sums cannot give."""
        return np.zeros((n_bands, 0))

    def banded(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> tuple[Self, Array]:
        """The family, with anything that it learns from the bands together, and their `band_details`."""
        return self, self.band_details(outcomes, scores, bands, n_bands)

    def widened(self, details: Array, factor: float) -> Array:
        """The bands' details, with any range so many times as wide."""
        return details

    def stored(self) -> Self:
        """As a model keeps it: plain, and no longer than predictions need."""
        return self

    @abstractmethod
    def observed_text(self, sums: Array) -> str:
        """One group's outcome, for a comment."""

    @abstractmethod
    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        """A band's predictions by heading, from the outputs at its two ends."""

    @abstractmethod
    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        """What a band's training rows had, by heading."""

    @abstractmethod
    def formula(self, score: str) -> list[str]:
        """Sentences that give the very prediction from the text of a score."""


@dataclass(frozen=True, kw_only=True)
class ScalarFamily(Family):
    """A family with one score for a row. Unless it says otherwise, its first statistic is the row's weight."""

    NOUN: ClassVar[str]  # what a list's rule gives, as it prints after THEN
    LOSS_TITLE: ClassVar[str]
    TARGET_ROLE: ClassVar[str]  # the words by which rule text names the columns
    SPAN_ROLE: ClassVar[str] = ""

    @abstractmethod
    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        """For each unit of weight. Lower is better."""

    @abstractmethod
    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        """What the scores leave unexplained, up to a constant: the measure by which sizes are compared."""

    @property
    @abstractmethod
    def output_names(self) -> tuple[str, ...]: ...

    def predictions(self, outputs: Array, spans: Array | None) -> Array:
        """What `predict` gives, if not a label: the first output, times any exposure."""
        return outputs[:, 0] * (1.0 if spans is None else spans)

    @abstractmethod
    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        """What a list's rule says beside its value."""

    def list_formula(self) -> list[str]:
        """Sentences that give the prediction from a rule's value, if that is not the prediction itself."""
        return []

    def checked_statistics(self, outcomes: Outcomes, scores: Array, details: Array) -> Array:
        """Of new rows, under all that a model predicts for them."""
        return self.statistics(outcomes.under(scores))

    def numbers(self) -> dict[str, Any]:
        """What a model file holds of it."""
        return asdict(self)

    def misfits(self, outcomes: Outcomes, scores: Array, groupings: Mapping[str, Array]) -> Iterator[str]:
        """Notes on what it assumes and these rows plainly deny. `groupings` part the rows by each attribute."""
        return iter(())

    def figure(self, loss: float) -> float:
        """The loss as people quote it."""
        return loss

    def rows(self, sums: Array) -> Array:
        return sums[..., 0]

    def estimate(self, sums: Array) -> Array:
        """Each group's score, as if it also had a little of the average row."""
        hits, weights = self.targets(sums)
        average = hits.sum(axis=1, keepdims=True) / weights.sum()
        return self.natural(self.link.best_scores(Targets(hits + SMOOTHING * average, weights + SMOOTHING)))

    def for_shrunk(self, scores: Array, sums: Array, factor: float) -> Self:
        """The family that goes with groups' scores which have been drawn together by this factor."""
        return self

    def weight_of_a_row(self) -> float:
        """In `targets`: that of one row, or of one expected event."""
        return 1.0

    def value(self, score: float) -> float:
        """What a list's rule prints for its score."""
        return float(np.exp(score))

    def short(self, score: float) -> float:
        """The nearest score whose value has few digits, since what prints is the model."""
        return float(np.log(float(f"{self.value(score):.4g}")))
