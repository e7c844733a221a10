"""What is plotted: the outcome of a band of rows against its prediction, and the decision curve."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.figures import Predicted, count_rate
from pyweka_moea.metrics.intervals import Interval, Sample
from pyweka_moea.metrics.survival import LifeTable

THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 100) / 100])


def life_table(sample: Sample, rows: Predicted) -> LifeTable:
    assert rows.spans is not None
    return LifeTable.of(rows.spans, rows.values, sample.weights, rows.entries)


def class_calibration(sample: Sample, rows: Predicted, output: int) -> tuple[Interval, float]:
    return sample.rate(rows.values == output), sample.mean(rows.predictions[:, output]).value


def number_calibration(sample: Sample, rows: Predicted, output: int) -> tuple[Interval, float]:
    return sample.interval(sample.mean(rows.values)), sample.mean(rows.predictions[:, output]).value


def count_calibration(sample: Sample, rows: Predicted, output: int) -> tuple[Interval, float]:
    exposures = np.ones(len(rows.values)) if rows.spans is None else rows.spans
    expected = sample.mean(rows.predictions[:, output] * exposures, exposures)
    return count_rate(sample, rows.values, exposures), expected.value


def decision_curve(weights: Array, rows: Predicted, output: int) -> dict[str, Array]:
    """Vickers and Elkin's net benefit of acting on the rows whose risk reaches each threshold, and of acting on all.

    It is the share of rows acted on, times `rate - (1 - rate) * odds of the threshold`, where the rate is that of the
    event among them. With censored times it is the life table's.
    """
    order = np.argsort(-rows.predictions[:, output], kind="stable")
    rows, weights = rows.take(order), weights[order]
    ends = np.append(np.searchsorted(-rows.predictions[:, output], -THRESHOLDS, side="right"), len(weights))
    shares = np.append(0, weights.cumsum())[ends] / weights.sum()
    if rows.spans is None:
        caught = np.append(0, (weights * (rows.values == output)).cumsum())[ends] / weights.sum()
    else:
        everyone = LifeTable.of(rows.spans, rows.values, weights, rows.entries)
        tables = (
            (end, replace(everyone, weights=weights * (np.arange(len(weights)) < end))) for end in set(ends) - {0}
        )
        rates = {end: table.risks([rows.horizons[output - 1]])[0] for end, table in tables}
        caught = shares * [rates.get(end, 0.0) for end in ends]
    odds = THRESHOLDS / (1 - THRESHOLDS)
    alarmed = shares - caught
    return {
        "threshold": THRESHOLDS,
        "net_benefit": caught[:-1] - alarmed[:-1] * odds,
        "treat_all": caught[-1] - alarmed[-1] * odds,
    }
