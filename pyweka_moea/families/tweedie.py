"""An amount that is skewed and never negative, such as a price, a cost or a claim: its mean is exp(score).

The variance is `dispersion * mean ** power`. With a power below 2 an amount may be zero, and a power of 2 is the gamma
distribution. Over an exposure, the mean is of the amount for each unit, which is an insurer's pure premium.

A row's statistics are w, w * amount and w * exposure. With B(k, s) = (exp(k * s) - 1) / k, which is s where k = 0,

    loss = exposure * B(2 - power, s) - amount * B(1 - power, s)

in nats, once amounts are in units of their average and the loss is divided by the dispersion.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.skew import is_amount
from pyweka_moea.errors import InputError, option
from pyweka_moea.families.family import quantile_strata, weighted_quantiles
from pyweka_moea.families.links import LARGEST_EXPONENT, Derivatives, Link, Targets
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.ranges import COVERAGE, LEVELS, RangedFamily
from pyweka_moea.metrics import figures
from pyweka_moea.metrics.figures import Figures, Predicted
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.printing.numbers import amount_text, digits_text, ratios, span_text

LEAST_DISPERSION = 1e-4  # so that an exact fit does not make any further condition look priceless
LARGEST_ERROR = 4.0  # that counts as evidence, in standard deviations: less would hide a heavy tail's real causes


def _box_cox(power: float, scores: Array) -> Array:
    return np.expm1(power * scores) / power if power else scores


@dataclass(frozen=True)
class TweedieLink(Link):
    power: float

    def derivatives(self, targets: Targets, scores: Array) -> Derivatives:
        scores = scores.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
        up, down = 2 - self.power, 1 - self.power
        losses = targets.weights * _box_cox(up, scores) - targets.hits * _box_cox(down, scores)
        expected = targets.weights * np.exp(up * scores)
        observed = targets.hits * np.exp(down * scores)
        return Derivatives(float(losses.sum(dtype=np.float64)), expected - observed, up * expected - down * observed)

    def best_scores(self, targets: Targets) -> Array:
        return np.log(targets.hits[0] / targets.weights)


@dataclass(frozen=True, kw_only=True)
class Tweedie(RangedFamily):
    """`centre` is the log of the average amount. A range's margins are shares of the mean."""

    NAME = "tweedie"
    SUMMARY = "a skewed amount"
    LINK_NAME = "exp"
    TAKES: ClassVar[tuple[str, ...]] = ("exposure", "power")
    WHY_CHOSEN = "is skewed and never negative, so it is learnt as an amount, whose causes multiply"
    HAS_RELATIVITIES = True
    NOUN = "mean"
    LOSS_TITLE = "deviance"
    TARGET_ROLE = "Amount"
    SPAN_ROLE = "Exposure"

    power: float = 1.5
    has_exposure: bool = False
    mean_exposure: float = 1.0
    dispersion: float = 1.0  # of a row with the mean exposure

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        """Over an exposure, whole numbers are counts."""
        if "power" in given or data.class_attribute.kind != "numeric":
            return "power" in given
        values = data.columns[data.class_index]
        data = data.take(np.isfinite(values) & (data.weights > 0))
        return bool(np.any(values % 1 > 0)) if "exposure" in given else is_amount(data)

    def faults(self, outcomes: Outcomes) -> Iterator[tuple[Array, str]]:
        amounts, exposures = outcomes.values, outcomes.spans_or_ones
        remedy = f"for any number, give {option('family', 'normal')}"
        yield (amounts < 0) | np.isinf(amounts), "the amount {target} is negative or infinite; " + remedy
        if self.power == 2:
            yield amounts == 0, "the amount {target} is zero, which needs the family tweedie with a power below 2"
        yield (exposures < 0) | np.isinf(exposures), "the exposure {span} is negative or infinite"
        yield (exposures == 0) & (amounts > 0), "the exposure {span} is zero, and yet {target} is not"

    def fitted_to(self, outcomes: Outcomes) -> Self:
        if not 1 <= self.power <= 2:
            raise InputError(f"the power must be from 1 to 2, not {self.power:g}")
        rows, amount, exposure = self.statistics(outcomes).sum(axis=0).tolist()
        if not amount > 0:
            raise InputError("every amount is zero, so there is no mean to learn")
        family = replace(self, centre=math.log(amount / exposure), mean_exposure=exposure / rows)
        return family.refitted(outcomes, np.full(len(outcomes), family.centre))

    @property
    def link(self) -> Link:
        return TweedieLink(self.power)

    @property
    def n_statistics(self) -> int:
        return 3

    def statistics(self, outcomes: Outcomes) -> Array:
        columns = [np.ones(len(outcomes)), outcomes.values, outcomes.spans_or_ones]
        return outcomes.weights[:, None] * np.column_stack(columns)

    def targets(self, sums: Array) -> Targets:
        unit = self.mean_exposure * self.dispersion
        return Targets(sums[None, :, 1] / (math.exp(self.centre) * unit), sums[:, 2] / unit)

    def weight_of_a_row(self) -> float:
        """Or, where rows tell little, of as many as tell what one event does."""
        return max(1.0, 1 / self.dispersion)

    def observed(self, sums: Array) -> Array:
        return ratios(sums[..., 1], sums[..., 2])

    def strata(self, outcomes: Outcomes) -> Array:
        return quantile_strata(np.nan_to_num(ratios(outcomes.values, outcomes.spans_or_ones)), outcomes.weights)

    def recentred(self, scores: Array, sums: Array) -> Array:
        """Under a link that is not canonical, the likeliest offset would miss the total by a little."""
        scores = scores - scores.max()
        return scores + math.log(sums[:, 1].sum() / (sums[:, 2] @ np.exp(scores)))

    def estimate(self, sums: Array) -> Array:
        return self.recentred(super().estimate(sums), sums)

    def deviances(self, amounts: Array, exposures: Array, means: Array) -> Array:
        """Each row's, in the amounts' own unit."""
        shares = np.nan_to_num(ratios(amounts, exposures * means))
        logs = np.log(shares, out=np.zeros(len(shares)), where=shares > 0)
        up, down = 2 - self.power, 1 - self.power
        at_zero = 1 / up if up else math.inf
        units = np.where(shares > 0, shares * _box_cox(down, logs) - _box_cox(up, logs), at_zero)
        return 2 * exposures * means**up * units

    def loss(self, outcomes: Outcomes, scores: Array) -> float:
        """The mean deviance, with amounts in units of their average."""
        amounts = outcomes.values / math.exp(self.centre)
        deviances = self.deviances(amounts, outcomes.spans_or_ones, np.exp(self.standard(scores)))
        return float(np.average(deviances, weights=outcomes.weights)) / self.mean_exposure

    def figure(self, loss: float) -> float:
        return loss * self.mean_exposure * math.exp((2 - self.power) * self.centre)

    def nats(self, outcomes: Outcomes, scores: Array) -> float:
        return self.loss(outcomes, scores) * float(outcomes.weights.sum()) / (2 * self.dispersion)

    def refitted(self, outcomes: Outcomes, scores: Array) -> Self:
        """The dispersion is the gradients' variance over their expected Hessian, as a ratio of sums."""
        means = np.exp(self.standard(scores))
        exposures = outcomes.spans_or_ones / self.mean_exposure
        errors = outcomes.values / (math.exp(self.centre) * self.mean_exposure) - exposures * means
        variance = outcomes.weights @ (errors * means ** (1 - self.power)) ** 2
        information = outcomes.weights @ (exposures * means ** (2 - self.power))
        return replace(self, dispersion=max(float(variance / information), LEAST_DISPERSION))

    def winsorised(self, outcomes: Outcomes, scores: Array) -> Outcomes:
        exposures = outcomes.spans_or_ones / self.mean_exposure
        means = np.exp(self.standard(scores))
        # A claim is no smaller for a short exposure, so such a row may reach as far as any.
        variances = self.refitted(outcomes, scores).dispersion * np.maximum(exposures, 1) * means**self.power
        most = (exposures * means + LARGEST_ERROR * np.sqrt(variances)) * math.exp(self.centre) * self.mean_exposure
        return replace(outcomes, values=np.minimum(outcomes.values, most))

    @property
    def has_ranges(self) -> bool:
        """An amount's spread depends on its exposure, so a mean for each unit has none."""
        return not self.has_exposure

    @property
    def output_names(self) -> tuple[str, ...]:
        return super().output_names if self.has_ranges else ("rate",)

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        return super().outputs(scores, details) if self.has_ranges else np.exp(scores).T

    def means(self, scores: Array) -> Array:
        return np.exp(scores)

    def errors(self, values: Array, means: Array) -> Array:
        return values / means - 1

    def ends(self, means: Array, margins: Array) -> Array:
        return means * (1 + margins.clip(-1))

    def band_details(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> Array:
        """Where many amounts are zero, the range starts at zero, and leaves out only the largest."""
        if not self.has_ranges:
            return np.zeros((n_bands, 0))
        margins = super().band_details(outcomes, scores, bands, n_bands)
        errors = self.errors(outcomes.values, self.means(scores))
        for band, (rows, own) in enumerate(outcomes.by_group(bands, n_bands)):
            if own.weights @ (own.values == 0) > LEVELS[0] * own.weights.sum():
                margins[band] = -1, max(0.0, weighted_quantiles(errors[rows], own.weights, [COVERAGE])[0])
        return margins

    def widened(self, details: Array, factor: float) -> Array:
        """A range that starts at zero grows upwards alone."""
        widened = super().widened(details, factor).clip(-1)
        from_zero = details[:, 0] == -1
        widened[from_zero] = (factor * (1 + details[from_zero]) - 1).clip([-1, 0])
        return widened

    def widening_needed(self, values: Array, outputs: Array) -> Array:
        return np.where(outputs[:, 1] == 0, values / outputs[:, 2], super().widening_needed(values, outputs))

    def observed_text(self, sums: Array) -> str:
        return f"mean {digits_text(float(self.observed(sums)))}"

    def predicted_cells(self, least: Array, most: Array, details: Array) -> dict[str, str]:
        cells = {"mean": span_text(least[0], most[0], digits_text)}
        if self.has_ranges:
            cells["80 % lie within"] = f"{1 + details[0]:.2f} to {1 + details[1]:.2f} times it"
        return cells

    def observed_cells(self, sums: Array, details: Array) -> dict[str, str]:
        return {"rows": amount_text(sums[0]), "observed": digits_text(float(self.observed(sums)))}

    def rule_comments(self, outputs: Array, sums: Array, details: Array) -> list[str]:
        if self.has_ranges:
            return [f"80 % lie in {digits_text(outputs[1])} to {digits_text(outputs[2])}"]
        return [f"an amount of {digits_text(sums[1], 4)} in an exposure of {digits_text(sums[2], 4)}"]

    def formula(self, score: str) -> list[str]:
        return [f"The mean is exp({score}).", *self.list_formula()]

    def list_formula(self) -> list[str]:
        return ["The mean is for one unit of exposure."] if self.has_exposure else []

    @property
    def reporting(self) -> Reporting:
        return Reporting(
            "deviance_explained",
            self._figures,
            self._calibration_slope,
            _observed_and_expected,
            legend=f"The deviance is Tweedie's with a power of {self.power:g}, for each row.",
            peers=("ZeroR",) if self.has_exposure else ("M5Rules", "M5P", "LinearRegression", "ZeroR"),
            has_weka_figures=not self.has_exposure,
        )

    def _calibration_slope(self, rows: Predicted, weights: Array) -> Influenced:
        """Poisson's regression, with each row weighted as this variance would have it."""
        means = rows.predictions[:, :1] / rows.predictions[:, 0].mean()
        factors = means[:, 0] ** (1 - self.power)
        exposures = _exposures(rows) / _exposures(rows).mean()
        amounts = rows.values / (rows.predictions[:, 0].mean() * _exposures(rows).mean())
        weighted = rows._replace(values=amounts * factors, spans=exposures * factors, predictions=means)
        return figures.count_slope(weighted, weights)

    def _figures(self, sample: Sample, rows: Predicted) -> Figures:
        exposures, means = _exposures(rows), rows.predictions[:, 0]
        as_numbers = {} if self.has_exposure else figures.number_figures(sample, rows)
        observed = sample.mean(rows.values, exposures)
        if means.min() <= 0 or not observed.value > 0:  # another learner's means may have no deviance
            return as_numbers | dict.fromkeys(("deviance_explained", "deviance"), Interval())
        deviance = sample.mean(self.deviances(rows.values, exposures, means))
        base_deviance = sample.mean(self.deviances(rows.values, exposures, np.full(len(means), observed.value)))
        left = sample.positive_interval(deviance.over(base_deviance))
        expected = sample.mean(means * exposures, exposures)
        as_numbers.pop("mean_error", None)
        return as_numbers | {
            "deviance_explained": Interval(1 - left.value, 1 - left.high, 1 - left.low),
            "deviance": sample.positive_interval(deviance),
            "base_deviance": base_deviance.value,
            "calibration_slope": sample.interval(self._calibration_slope(rows, sample.weights)),
            "observed": sample.positive_interval(observed),
            "expected": expected.value,
            "observed_to_expected": sample.positive_interval(observed.over(expected)),
        }


@dataclass(frozen=True, kw_only=True)
class Gamma(Tweedie):
    NAME = "gamma"
    SUMMARY = "an amount above zero"
    TAKES = ("exposure",)
    TARGET_ROLE = "Gamma amount"

    power: float = 2.0

    @staticmethod
    def suits(data: Dataset, given: Collection[str]) -> bool:
        """Never by default: a later row with a zero could not be checked."""
        return False


def _exposures(rows: Predicted) -> Array:
    return np.ones(len(rows.values)) if rows.spans is None else rows.spans


def _observed_and_expected(sample: Sample, rows: Predicted, output: int) -> tuple[Interval, float]:
    exposures = _exposures(rows)
    expected = sample.mean(rows.predictions[:, output] * exposures, exposures)
    return sample.positive_interval(sample.mean(rows.values, exposures)), expected.value
