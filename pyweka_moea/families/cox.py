"""The time to an event. Under proportional hazards, the risk by time t is 1 - exp(-H(t) * exp(score)).

Given the baseline's cumulative hazard H, the likelihood is that of a count: the event, over the exposure that is the
part of H which the row met. So a row's statistics are w, w * event and w * exposure, whatever its entry, its ties and
the events that compete. Fitting scores and `refitted` in turn reaches the estimate of Cox, or of Fine and Gray.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.families.family import STRATA, ScalarFamily, quantile_strata
from pyweka_moea.families.links import EXPONENTIAL, LARGEST_EXPONENT, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.periods import experience, fitted_periods
from pyweka_moea.metrics.hazards import baseline_hazards, exposures, partial_nats
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.metrics.survival import LifeTable, quotients
from pyweka_moea.metrics.survival_figures import survival_reporting
from pyweka_moea.printing.numbers import amount_text, counted, observed_percent_text, percent_text, ratios, span_text

MOST_STORED_TIMES = 400  # beside the horizons; between them the stored baseline is a little behind
HAZARD_DIGITS = 5
POWER_DECIMALS = 2  # of a power or a factor, which print
LAST_PERIOD = 0.9  # the share of the event times to which it is fitted, since the rest have too few rows at risk
SPARED_SHRINKAGE = 0.5  # of a slight one, periods are spared so much: with all of it, their risks are too much alike
UNKNOWN = -1.0  # a risk past a band's follow-up, which JSON could not hold as NaN


def _short(values: Array) -> tuple[float, ...]:
    return tuple(float(f"{value:.{HAZARD_DIGITS}g}") for value in values.tolist())


class HazardTerm(NamedTuple):
    """A part of a row's cumulative hazard: `hazard * exp(score) ** power`."""

    power: float
    hazard: Array  # one for all the bands, or one for each


@dataclass(frozen=True, kw_only=True)
class Cox(ScalarFamily):
    """Its outputs are the log hazard ratio, and the risk by each horizon.

    A band's details are its rows' own risk by each horizon, and then any factor that it has for each period. A period
    ends at each horizon, and the last at the end of the follow-up.
    """

    NAME = "cox"
    SUMMARY = "the time to an event"
    TAKES = ("time", "event", "horizons", "positive", "competing", "entry", "origin")
    LINK_NAME = "survival"
    NOUN = "hazard ratio"
    LOSS_TITLE = "partial log-loss"
    TARGET_ROLE = "Event"
    SPAN_ROLE = "Time"

    horizons: tuple[float, ...] = ()
    time_unit: str = ""
    is_proportional: bool = False  # whatever the rows say
    has_competing: bool = False
    start: float = 0.0  # the earliest entry in training, from which risks count
    follow_up: float = 0.0  # the longest time in training, past which there is no baseline
    times: tuple[float, ...] = ()  # with `hazards`, arrays until the family is stored
    hazards: tuple[float, ...] = ()  # cumulative
    # Where one hazard ratio does not serve: each period's hazard at a score of 0, and its power of the hazard ratio.
    period_hazards: tuple[float, ...] = ()
    powers: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        n_periods = len(self.powers) and len(self.horizons) + 1
        if len(self.times) != len(self.hazards) or not len(self.powers) == len(self.period_hazards) == n_periods:
            raise ValueError("the baseline hazard does not fit its times")

    def fitted_to(self, outcomes: Outcomes) -> Self:
        if not outcomes.weights @ (outcomes.values > 0) > 0:
            raise InputError("no row has the event, so there is no risk to learn")
        start = 0.0 if outcomes.entries is None else float(outcomes.entries.min())
        family = replace(self, start=start, follow_up=float(outcomes.spans_or_ones.max()))
        family = replace(family, has_competing=bool(outcomes.life_table.competes.any()))
        return family.refitted(outcomes, np.zeros(len(outcomes)))

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        times = outcomes.spans_or_ones
        yield (times < 0) | np.isinf(times), "the time {span} is negative or infinite"

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        return "time" in given or "event" in given

    @property
    def reporting(self) -> Reporting:
        return survival_reporting(self.start if self.follow_up else None)

    @property
    def n_statistics(self) -> int:
        return 3

    @property
    def link(self) -> Link:
        return EXPONENTIAL

    @property
    def output_names(self) -> tuple[str, ...]:
        return "score", *(f"risk_{number_text(horizon)}" for horizon in self.horizons)

    @cached_property
    def _steps(self) -> tuple[Array, Array]:
        return np.asarray(self.times), np.append(0.0, self.hazards)

    def cumulative_hazards(self, at: Any) -> Array:
        """The baseline's."""
        times, hazards = self._steps
        return hazards[times.searchsorted(at, side="right")]

    def _hazards_in(self, table: LifeTable) -> Array:
        return np.diff(self.cumulative_hazards(table.times), prepend=0.0)

    def statistics(self, outcomes: Outcomes) -> Array:
        table = outcomes.life_table
        ratios = np.ones(len(outcomes)) if outcomes.scores is None else np.exp(outcomes.scores)
        events = table.is_event & (outcomes.spans_or_ones <= self.follow_up)  # no later one has a baseline
        columns = [np.ones(len(outcomes)), events, exposures(table, self._hazards_in(table), ratios)]
        return outcomes.weights[:, None] * np.column_stack(columns)

    def checked_statistics(self, outcomes: Outcomes, scores: Array, details: Array) -> Array:
        statistics = self.statistics(outcomes.under(scores))
        if self.powers:
            table = outcomes.life_table
            periods = np.searchsorted(self.horizons, table.times)
            hazards = (
                self._hazards_in(table)
                * quotients(np.array(self.period_hazards), np.diff(self._period_starts))[periods]
            )
            ratios = self._factors(details) * np.exp(
                np.outer(self.powers, scores).clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
            )
            expected = sum(own * exposures(table, hazards * (periods == k), own) for k, own in enumerate(ratios))
            statistics[:, 2] = outcomes.weights * expected / np.exp(scores)
        return statistics

    @property
    def keeps_its_link(self) -> bool:
        return not self.powers

    def winsorised(self, outcomes: Outcomes, scores: Array) -> Outcomes:
        return outcomes.under(scores)

    def targets(self, sums: Array) -> Targets:
        return Targets(sums[None, :, 1], sums[:, 2])

    def observed(self, sums: Array) -> Array:
        """The events, as a multiple of those that the baseline expects."""
        return ratios(sums[..., 1], sums[..., 2])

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
        return partial_nats(outcomes.life_table, scores)

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        return self.nats(outcomes, scores) / float(outcomes.weights.sum())

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        table = outcomes.life_table
        hazards = baseline_hazards(table, np.exp(scores))
        baseline: dict[str, Any] = {"times": table.times[hazards > 0], "hazards": hazards[hazards > 0].cumsum()}
        return replace(self, **baseline, period_hazards=(), powers=())

    def for_shrunk(self, scores: Array, sums: Array, factor: float) -> Self:
        """The search overstated each period's effect by as much, and not by as many times. Each keeps its events."""
        if not self.powers:
            return self
        overstated = (1 - factor) * (1 - SPARED_SHRINKAGE * factor)
        powers = ((np.array(self.powers) - overstated) / factor).round(POWER_DECIMALS)
        before = np.exp(np.outer(self.powers, self.recentred(scores / factor, sums))) @ sums[:, 2]
        hazards = self.period_hazards * before / (np.exp(np.outer(powers, scores)) @ sums[:, 2])
        return replace(self, period_hazards=_short(hazards), powers=tuple(powers.tolist()))

    def stored(self) -> Self:
        """The times are spread evenly over their ranks and over the risk, so that no large jump is lost."""
        times = np.asarray(self.times)
        if len(times) > MOST_STORED_TIMES:
            risks = -np.expm1(-np.asarray(self.hazards))
            progress = (np.arange(1, len(times) + 1) / len(times) + risks / risks[-1]) / 2
            is_kept = np.diff(np.floor(progress * MOST_STORED_TIMES), prepend=-1) > 0
            times = np.union1d(times[is_kept], self.horizons)
        return replace(self, times=tuple(times.tolist()), hazards=_short(self.cumulative_hazards(times)))

    def banded(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> tuple[Self, Array]:
        late = np.quantile(self.times, LAST_PERIOD, method="higher")
        ends = np.array([*self.horizons, max([late, *self.horizons])])
        risks, experiences = [], []
        for rows, own in outcomes.by_group(bands, n_bands):
            table = LifeTable.of(own.spans_or_ones, own.values, own.weights, own.entries, [self.start, *ends])
            risks.append(table.risks(self.horizons))
            experiences.append(experience(table, scores[rows], self._hazards_in(table), ends))
        details = np.nan_to_num(risks, nan=UNKNOWN)
        if self.is_proportional or n_bands == 1 or (periods := fitted_periods(experiences)) is None:
            return self, details
        hazards = _short(periods.levels * np.diff(self._period_starts))
        family = replace(self, period_hazards=hazards, powers=tuple(periods.powers.round(POWER_DECIMALS).tolist()))
        factors = periods.factors.round(POWER_DECIMALS).clip(10.0**-POWER_DECIMALS)
        return family, np.hstack([details, factors])

    @property
    def _period_starts(self) -> Array:
        """The baseline's cumulative hazard at each, and at the last one's end."""
        return np.append(0.0, self.cumulative_hazards([*self.horizons, self.follow_up]))

    def _factors(self, details: Array) -> Array:
        """`[period, band]`, or ones."""
        factors = details[:, len(self.horizons) :].T
        return factors if len(factors) else np.ones((len(self.powers), 1))

    def hazard_terms(self, time: float, details: Array) -> list[HazardTerm]:
        """They add up to the cumulative hazard by that time. Every risk, here and in an export, comes from them."""
        baseline = float(self.cumulative_hazards(time))
        if not self.powers:
            return [HazardTerm(1.0, np.array([baseline]))]
        starts = self._period_starts
        hazards = quotients(baseline - starts[:-1], np.diff(starts)).clip(0, 1) * self.period_hazards
        terms = zip(self.powers, hazards.tolist(), self._factors(details), strict=True)
        return [HazardTerm(power, hazard * own) for power, hazard, own in terms if hazard]

    def hazards_by(self, times: Any, scores: Array, details: Array) -> Array:
        """`[row, time]`: the cumulative hazard."""
        hazards = np.zeros((len(times), len(scores)))
        for by_then, time in zip(hazards, times, strict=True):
            for power, hazard in self.hazard_terms(time, details):
                by_then += hazard * np.exp(np.minimum(power * scores, LARGEST_EXPONENT))
        return hazards.T

    def checked_times(self, times: Any) -> Array:
        try:
            checked = np.array(times, float).reshape(-1)
        except (TypeError, ValueError):
            raise InputError(f"a time must be a number, not {times!r}") from None
        for time in checked[~((checked >= 0) & (checked <= self.follow_up))]:
            end = number_text(self.follow_up)
            raise InputError(f"the time {time:g} is not within the training rows' follow-up, from 0 to {end}")
        return checked

    def risks(self, scores: Array, times: Any, details: Array | None = None) -> Array:
        """`[row, time]`: the probability of the event by then."""
        return -np.expm1(-self.hazards_by(times, scores, np.zeros((1, 0)) if details is None else details))

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        return np.column_stack([scores[0], self.risks(scores[0], self.horizons, details)])

    def predictions(self, outputs: Array, spans: Array | None) -> Array:
        """The log hazard ratio: higher is sooner."""
        return outputs[:, 0]

    def observed_text(self, sums: Array) -> str:
        return counted(sums[1], "event")

    def _by(self, time: float) -> str:
        return f"by {number_text(time)} {self.time_unit}".rstrip()

    def _factor_cells(self, details: Array) -> dict[str, str]:
        factors = details[len(self.horizons) : -1].tolist()
        return {"factors": ", ".join(f"{factor:.{POWER_DECIMALS}f}" for factor in factors)} if factors else {}

    def _own_risks(self, details: Array) -> dict[str, str]:
        risks = (np.nan if risk == UNKNOWN else risk for risk in details[: len(self.horizons)])
        return {self.estimate_name: ", ".join(map(observed_percent_text, risks))}

    @property
    def estimate_name(self) -> str:
        return "Aalen-Johansen" if self.has_competing else "Kaplan-Meier"

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        ends = zip(self.horizons, least[1:], most[1:], strict=True)
        cells = {
            f"risk {self._by(horizon)}": span_text(min(risks), max(risks), percent_text) for horizon, *risks in ends
        }
        return cells | self._factor_cells(details)

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        return {"rows": amount_text(sums[0]), "events": amount_text(sums[1])} | self._own_risks(details)

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        risks = zip(outputs[1:], self.horizons, strict=True)
        listed = ", ".join(f"{percent_text(risk)} {self._by(horizon)}" for risk, horizon in risks)
        cells = {"risk": listed} | self._factor_cells(details) | self._own_risks(details)
        return [*map(" ".join, cells.items()), self.observed_text(sums)]

    def formula(self, score: str) -> list[str]:
        return [f"The hazard ratio is exp({score}).", *self.list_formula()]

    def list_formula(self) -> list[str]:
        if self.powers:
            periods = zip(self.period_hazards, self.powers, self.horizons, strict=False)
            terms = (f"{number_text(h)} * hazard ratio^{number_text(p)} {self._by(time)}" for h, p, time in periods)
            formula = (
                "One hazard ratio does not serve at all times, so the risk is fitted for each horizon. "
                f"It is 1 - exp(-H), where H is {', plus '.join(terms)}. Any factors multiply these terms in turn."
            )
        else:
            hazards = zip(self.cumulative_hazards(self.horizons).tolist(), self.horizons, strict=True)
            listed = ", ".join(f"{number_text(hazard)} {self._by(horizon)}" for hazard, horizon in hazards)
            formula = f"The risk is 1 - exp(-H * hazard ratio), where H is {listed}."
        since = f"Risks are for those who are still without the event at {number_text(self.start)} {self.time_unit}."
        return [formula, since] if self.start > 0 else [formula]
