"""The figures of predictions, for each family. One that is undefined is NaN."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics import calibration
from pyweka_moea.metrics.intervals import Z_95, Influenced, Interval, Sample, poisson_interval, ratio
from pyweka_moea.metrics.names import BY_CHANCE
from pyweka_moea.metrics.ranking import ScoreLevels

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that one sure mistake is not infinite
Figures = dict[str, Interval | float]


class Predicted(NamedTuple):
    """What happened to some rows, and what was predicted. `figures_of` explains the fields."""

    values: Array
    spans: Array | None
    predictions: Array
    positive: int | None = None
    decisions: Array | None = None
    threshold: float | None = None
    horizons: Sequence[float] = ()
    entries: Array | None = None

    @property
    def is_called(self) -> Array:
        return np.asarray(self.decisions) == self.positive

    def take(self, rows: Array) -> "Predicted":
        return self._replace(
            values=self.values[rows],
            spans=None if self.spans is None else self.spans[rows],
            entries=None if self.entries is None else self.entries[rows],
            predictions=self.predictions[rows],
            decisions=None if self.decisions is None else self.decisions[rows],
        )


def _logarithm(probabilities: Array) -> Array:
    return np.log(probabilities.clip(LEAST_PROBABILITY))


def _log_rates(rates: Array) -> Array:
    """A rate has a unit, so it is too small only beside the others."""
    return np.log(rates.clip(LEAST_PROBABILITY * (rates.max(initial=0) or 1.0)))


def net_benefit(sample: Sample, hits: Array, others: Array, is_called: Array, threshold: float) -> Interval:
    """True positives a row, less the false positives at the odds of the threshold."""
    if not 0 <= threshold < 1:
        return Interval()
    return sample.interval(sample.mean(is_called * (hits - others * threshold / (1 - threshold))))


def observed_and_expected(sample: Sample, observed: Influenced, shown: Interval, expected: Influenced) -> Figures:
    quotient = sample.positive_interval(observed.over(expected))
    if observed.value == 0 and expected.value > 0:
        quotient = Interval(0.0, 0.0, shown.high / expected.value)
    return {"observed": shown, "expected": expected.value, "observed_to_expected": quotient}


def roc_area_in(sample: Sample, levels: ScoreLevels) -> Influenced:
    return levels.roc_area(sample.effective_rows(levels.row_hits > 0), sample.effective_rows(levels.row_others > 0))


def class_slope(rows: Predicted, weights: Array) -> Influenced:
    if rows.positive is None:
        return calibration.softmax_slope(_logarithm(rows.predictions), rows.values.astype(np.intp), weights)
    risks = rows.predictions[:, rows.positive]
    log_odds = _logarithm(risks) - _logarithm(1 - risks)
    return calibration.glm_slope(
        calibration.logistic, log_odds, rows.values == rows.positive, np.ones(len(risks)), weights
    )


def number_slope(rows: Predicted, weights: Array) -> Influenced:
    return calibration.linear_slope(rows.predictions[:, 0], rows.values, weights)


def count_slope(rows: Predicted, weights: Array) -> Influenced:
    exposures = np.ones(len(weights)) if rows.spans is None else rows.spans
    scores = _log_rates(rows.predictions[:, 0])
    return calibration.glm_slope(calibration.exponential, scores, rows.values, exposures, weights)


def _positive_class(sample: Sample, rows: Predicted, decisions: Array) -> Figures:
    risks = rows.predictions[:, rows.positive]
    is_hit = rows.values == rows.positive
    is_called = decisions == rows.positive
    levels = ScoreLevels.of(risks, is_hit, ~is_hit, sample.weights)
    area = sample.interval(roc_area_in(sample, levels), 0, 1)
    regression = (_logarithm(risks) - _logarithm(1 - risks), is_hit, np.ones(len(risks)), sample.weights)
    recall = sample.rate(is_called, is_hit)
    precision = sample.rate(is_hit, is_called)
    return {
        "roc_area": area,
        "gini": Interval(*(2 * value - 1 for value in area)),
        "ks": sample.interval(levels.ks(), 0, 1),
        "prc_area": sample.interval(levels.prc_area(), 0, 1),
        "calibration_slope": sample.interval(class_slope(rows, sample.weights)),
        "calibration_intercept": sample.interval(calibration.glm_intercept(calibration.logistic, *regression)),
        **observed_and_expected(sample, sample.mean(is_hit), sample.rate(is_hit), sample.mean(risks)),
        "recall": recall,
        "precision": precision,
        "sensitivity": recall,
        "specificity": sample.rate(~is_called, ~is_hit),
        "positive_predictive_value": precision,
        "negative_predictive_value": sample.rate(~is_hit, ~is_called),
        "called_positive": sample.rate(is_called),
        "net_benefit": net_benefit(
            sample, is_hit, ~is_hit, is_called, 0.5 if rows.threshold is None else rows.threshold
        ),
    }


def _mean_over_classes(sample: Sample, rows: Predicted, decisions: Array) -> Figures:
    """Each class against the rest, weighted by its rows, as in Weka's last line."""
    names = ("roc_area", "prc_area", "recall", "precision")
    values = np.zeros(len(names))
    influences = np.zeros((len(names), len(decisions)))
    for label in np.unique(rows.values):
        is_hit = rows.values == label
        is_called = decisions == label
        levels = ScoreLevels.of(rows.predictions[:, label], is_hit, ~is_hit, sample.weights)
        share = sample.mean(is_hit)
        rates = [sample.mean(is_hit & is_called, among) for among in (is_hit, is_called)]
        for index, figure in enumerate([levels.roc_area(), levels.prc_area(), *rates]):
            values[index] += share.value * figure.value
            influences[index] += share.value * figure.influence + figure.value * share.influence
    means = zip(names, map(Influenced, values, influences), strict=True)
    slope = class_slope(rows, sample.weights)
    figures: Figures = {name: sample.interval(mean, 0, 1) for name, mean in means}
    return figures | {"calibration_slope": sample.interval(slope)}


def class_losses(probabilities: Array, labels: Array, n_classes: int) -> tuple[Array, Array]:
    """Each row's log-loss and Brier score. Of two classes, the Brier score is that of either one."""
    own = probabilities[np.arange(len(labels)), labels]
    squares = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * own + 1
    return 0.0 - _logarithm(own), squares / (2 if n_classes == 2 else 1)


def class_figures(sample: Sample, rows: Predicted) -> Figures:
    rows = rows._replace(values=rows.values.astype(np.intp))
    labels = rows.values
    n_classes = rows.predictions.shape[1]
    decisions = rows.predictions.argmax(axis=1) if rows.decisions is None else rows.decisions
    losses, squares = class_losses(rows.predictions, labels, n_classes)
    base_losses = 0.0 - _logarithm(np.bincount(labels, sample.weights) / sample.weights.sum())[labels]
    return {
        **(_mean_over_classes if rows.positive is None else _positive_class)(sample, rows, decisions),
        "log_loss": sample.interval(sample.mean(losses), 0),
        "base_log_loss": sample.mean(base_losses).value,
        "log_loss_gain": sample.interval(sample.mean(base_losses - losses)),
        "brier": sample.interval(sample.mean(squares), 0),
        "percent_correct": Interval(*(100 * value for value in sample.rate(decisions == labels))),
    }


def _r2(sample: Sample, squared_error: Influenced, variance: Influenced, mean: Influenced) -> Interval:
    """Near 0 the rows have hardly any influence on it, and the square of the mean's own error is what counts."""
    left, low, high = sample.positive_interval(squared_error.over(variance))
    of_the_mean = left * Z_95**2 * ratio(sample.variance(mean.influence), variance.value)
    below, above = math.hypot(high - left, of_the_mean), math.hypot(left - low, of_the_mean)
    return Interval(1 - left, 1 - left - below, float(np.minimum(1 - left + above, 1)))


def number_figures(sample: Sample, rows: Predicted) -> Figures:
    sample = replace(sample, has_long_tails=True)
    means = rows.predictions[:, 0]
    errors = rows.values - means
    observed = sample.mean(rows.values)
    squared_error = sample.mean(errors**2)
    variance = sample.mean((rows.values - observed.value) ** 2 * (np.ptp(rows.values) > 0))
    coverage = Interval()
    if rows.predictions.shape[1] == 3 and not np.isnan(rows.predictions).any():
        coverage = sample.rate((rows.predictions[:, 1] <= rows.values) & (rows.values <= rows.predictions[:, 2]))
    return {
        "r2": _r2(sample, squared_error, variance, observed),
        "rmse": Interval(*np.sqrt(sample.positive_interval(squared_error))),
        "base_rmse": math.sqrt(variance.value),
        "mae": sample.positive_interval(sample.mean(np.abs(errors))),
        "range_coverage": coverage,
        "calibration_slope": sample.interval(number_slope(rows, sample.weights)),
        "observed": sample.interval(observed),
        "expected": sample.mean(means).value,
        "mean_error": sample.interval(sample.mean(errors)),
    }


def count_rate(sample: Sample, counts: Array, exposures: Array) -> Interval:
    """Counts for each unit of exposure, with Poisson's score interval, widened for any overdispersion."""
    rate = sample.mean(counts, exposures)
    if math.isnan(rate.value):
        return Interval()
    exposure = sample.mean(exposures).value * sample.effective_rows()
    dispersion = max(1.0, sample.variance(rate.influence) * exposure / rate.value) if rate.value else 1.0
    return Interval(rate.value, *poisson_interval(rate.value, exposure / dispersion))


def count_figures(sample: Sample, rows: Predicted) -> Figures:
    sample = replace(sample, has_long_tails=True)
    counts = rows.values.astype(float)
    exposures = np.ones(len(counts)) if rows.spans is None else rows.spans
    rates = rows.predictions[:, 0]
    observed = sample.mean(counts, exposures)

    def deviance_of(means: Array) -> Influenced:
        return sample.mean(2 * (counts * (_logarithm(counts) - _logarithm(means)) - counts + means))

    deviance = deviance_of(rates * exposures)
    base_deviance = deviance_of(observed.value * exposures)
    regression = (_log_rates(rates), counts, exposures, sample.weights)
    lorenz_area = ScoreLevels.of(rates, counts, exposures, sample.weights).roc_area()
    expected = sample.mean(rates * exposures, exposures)
    return {
        "deviance_explained": sample.interval(deviance.over(base_deviance).scaled(-1, plus=1), most=1),
        "deviance": sample.positive_interval(deviance),
        "base_deviance": base_deviance.value,
        "gini": sample.interval(lorenz_area.scaled(2, plus=-1), -1, 1),
        "calibration_slope": sample.interval(count_slope(rows, sample.weights)),
        "calibration_intercept": sample.interval(calibration.glm_intercept(calibration.exponential, *regression)),
        **observed_and_expected(sample, observed, count_rate(sample, counts, exposures), expected),
    }


def beats_base_rate(figures: dict[str, float]) -> bool:
    """Whether the model is better, beyond chance, than giving every row the same prediction."""
    names = ("log_loss_gain", "r2", "deviance_explained", "concordance")
    return any(figures.get(f"{name}_low", math.nan) > BY_CHANCE[name] for name in names)
