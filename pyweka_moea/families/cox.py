"""The time to an event, under proportional hazards: the risk by time t is 1 - exp(-H(t) * exp(score)).

Given the baseline's cumulative hazard H, the likelihood is that of a count: the event, over the exposure H(time). So a
row's statistics are w, w * event and w * H(time). Fitting scores and `refitted` in turn reaches Cox's estimate, with
Breslow's baseline and his treatment of tied times.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.families.family import STRATA, ScalarFamily, quantile_strata
from pyweka_moea.families.links import EXPONENTIAL, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics import curves, figures
from pyweka_moea.metrics.intervals import poisson_interval
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.metrics.survival import LifeTable
from pyweka_moea.printing.numbers import amount_text, counted, observed_percent_text, percent_text, ratios, span_text

MOST_STORED_TIMES = 400  # beside the horizons; between them the stored baseline is a step behind
HAZARD_DIGITS = 5
UNKNOWN = -1.0  # a Kaplan-Meier estimate past a band's follow-up, which JSON could not hold as NaN
REPORTING = Reporting(
    "concordance",
    figures.survival_figures,
    figures.survival_slope,
    curves.survival_calibration,
    legend="Harrell's C compares rows of the same fold.",
)


def events_and_at_risk(outcomes: Outcomes, hazard_ratios: Array | float = 1.0) -> tuple[Array, Array, Array]:
    """The times with an event, the events at each, and the summed hazard ratios of the rows still followed then."""
    times, ranks = outcomes.ranked_spans
    events = np.bincount(ranks, outcomes.weights * outcomes.values, len(times))
    at_risk = np.bincount(ranks, outcomes.weights * hazard_ratios, len(times))[::-1].cumsum()[::-1]
    return times[events > 0], events[events > 0], at_risk[events > 0]


def step_values(times: Any, values: Any, at: Any) -> Array:
    """Of a step function that starts at 0."""
    return np.append(0.0, values)[np.searchsorted(times, at, side="right")]


@dataclass(frozen=True, kw_only=True)
class Cox(ScalarFamily):
    """Its outputs are the log hazard ratio, and the risk by each horizon. A band's details are Kaplan-Meier's risks."""

    NAME = "cox"
    SUMMARY = "the time to an event"
    TAKES = ("time", "event", "horizons", "positive")
    LINK_NAME = "survival"
    NOUN = "hazard ratio"
    LOSS_TITLE = "partial log-loss"
    TARGET_ROLE = "Event"
    SPAN_ROLE = "Time"

    horizons: tuple[float, ...] = ()
    follow_up: float = 0.0  # the longest time in training, past which there is no baseline
    times: tuple[float, ...] = ()  # with `hazards`, arrays until the family is stored
    hazards: tuple[float, ...] = ()  # cumulative

    def fitted_to(self, outcomes: Outcomes) -> Self:
        if not outcomes.weights @ outcomes.values > 0:
            raise InputError("no row has the event, so there is no risk to learn")
        family = replace(self, follow_up=float(outcomes.spans_or_ones.max()))
        return family.refitted(outcomes, np.zeros(len(outcomes)))

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        times, events = outcomes.spans_or_ones, outcomes.values
        yield (times < 0) | np.isinf(times), "the time {span} is negative or infinite"
        is_third = (events != 0) & (events != 1) & ~np.isnan(events)
        yield is_third, "the event {target} must be 1, or 0 for none; competing risks are not offered"

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        return "time" in given or "event" in given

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
        return "score", *(f"risk_{number_text(horizon)}" for horizon in self.horizons)

    def cumulative_hazards(self, at: Any) -> Array:
        return step_values(self.times, self.hazards, at)

    def statistics(self, outcomes: Outcomes) -> Array:
        times, ranks = outcomes.ranked_spans
        events = outcomes.values * (outcomes.spans_or_ones <= self.follow_up)  # no later one has a baseline
        columns = [np.ones(len(outcomes)), events, self.cumulative_hazards(times)[ranks]]
        return outcomes.weights[:, None] * np.column_stack(columns)

    def targets(self, sums: Array) -> Targets:
        return Targets(sums[None, :, 1], sums[:, 2])

    def observed(self, sums: Array) -> Array:
        """The events, as a multiple of those that the baseline expects."""
        return ratios(sums[..., 1], sums[..., 2])

    def interval(self, value: float, sums: Array, worth: float) -> tuple[float, float]:
        return poisson_interval(value, worth * sums[2])

    def strata(self, outcomes: Outcomes) -> Array:
        """Rows with no event come first, and then those with a late one."""
        has_event, strata = outcomes.values > 0, np.zeros(len(outcomes), int)
        if has_event.any():
            times = outcomes.spans_or_ones[has_event]
            strata[has_event] = 1 + quantile_strata(-times, outcomes.weights[has_event], STRATA - 1)
        return strata - strata.min()

    def estimate(self, sums: Array) -> Array:
        """The average row's is 0. Otherwise scores and baseline, which are fitted in turn, would drift apart."""
        scores = super().estimate(sums)
        return scores - np.average(scores, weights=self.rows(sums))

    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        """Minus the log of the partial likelihood."""
        _, events, at_risk = events_and_at_risk(outcomes, np.exp(scores))
        return float(events @ np.log(at_risk) - (outcomes.weights * outcomes.values) @ scores)

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        return self.nats(outcomes, scores) / float(outcomes.weights.sum())

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        times, events, at_risk = events_and_at_risk(outcomes, np.exp(scores))
        baseline: dict[str, Any] = {"times": times, "hazards": np.cumsum(events / at_risk)}
        return replace(self, **baseline)

    def stored(self) -> Self:
        times = np.asarray(self.times)
        if len(times) > MOST_STORED_TIMES:
            times = np.union1d(times[np.linspace(0, len(times) - 1, MOST_STORED_TIMES).astype(int)], self.horizons)
        hazards = (float(f"{hazard:.{HAZARD_DIGITS}g}") for hazard in self.cumulative_hazards(times).tolist())
        return replace(self, times=tuple(times.tolist()), hazards=tuple(hazards))

    def band_details(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> Array:
        groups = (own for _, own in outcomes.by_group(bands, n_bands))
        tables = (LifeTable.of(own.spans_or_ones, own.values, own.weights) for own in groups)
        return np.nan_to_num([table.risks(self.horizons) for table in tables], nan=UNKNOWN)

    def checked_times(self, times: Any) -> Array:
        try:
            checked = np.array(times, float).reshape(-1)
        except (TypeError, ValueError):
            raise InputError(f"a time must be a number, not {times!r}") from None
        for time in checked[~((checked >= 0) & (checked <= self.follow_up))]:
            end = number_text(self.follow_up)
            raise InputError(f"the time {time:g} is not within the training rows' follow-up, from 0 to {end}")
        return checked

    def risks(self, scores: Array, times: Any) -> Array:
        """`[row, time]`: the probability of the event by then."""
        return -np.expm1(-np.outer(np.exp(scores), self.cumulative_hazards(times)))

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        return np.column_stack([scores[0], self.risks(scores[0], self.horizons)])

    def predictions(self, outputs: Array, spans: Array | None) -> Array:
        """The log hazard ratio: higher is sooner."""
        return outputs[:, 0]

    def observed_text(self, sums: Array) -> str:
        return counted(sums[1], "event")

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        ends = zip(self.horizons, least[1:], most[1:], strict=True)
        return {f"risk by {number_text(horizon)}": span_text(low, high, percent_text) for horizon, low, high in ends}

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        risks = ", ".join(observed_percent_text(np.nan if risk == UNKNOWN else risk) for risk in details)
        return {"rows": amount_text(sums[0]), "events": amount_text(sums[1]), "Kaplan-Meier": risks}

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        risks = zip(outputs[1:], self.horizons, strict=True)
        listed = ", ".join(f"{percent_text(risk)} by {number_text(horizon)}" for risk, horizon in risks)
        observed = self.observed_cells(sums, details)["Kaplan-Meier"]
        return [f"risk {listed}", f"Kaplan-Meier {observed}", self.observed_text(sums)]

    def formula(self, score: str) -> list[str]:
        return [f"The hazard ratio is exp({score}).", *self.list_formula()]

    def list_formula(self) -> list[str]:
        hazards = zip(self.cumulative_hazards(self.horizons).tolist(), self.horizons, strict=True)
        listed = ", ".join(f"{number_text(hazard)} by {number_text(horizon)}" for hazard, horizon in hazards)
        return [f"The risk is 1 - exp(-H * hazard ratio), where H is {listed}."]
