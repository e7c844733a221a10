"""The figures of predicted risks against times to an event. They allow for censoring, entry and competing events."""

from dataclasses import replace
from functools import partial

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.figures import Figures, Predicted, observed_and_expected, roc_area_in
from pyweka_moea.metrics.hazards import baseline_hazards, cox_slope
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample
from pyweka_moea.metrics.names import at_horizon
from pyweka_moea.metrics.ranking import ScoreLevels, concordance
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.metrics.survival import LifeTable

RISKS = (1e-12, 1 - 1e-12)  # within which a risk has a hazard


def _table(weights: Array, rows: Predicted, start: float | None = None) -> LifeTable:
    """`start` is the time from which the predicted risks count, if it is known."""
    assert rows.spans is not None
    return LifeTable.of(rows.spans, rows.values, weights, rows.entries, [] if start is None else [start])


def _expected_risk(sample: Sample, table: LifeTable, risks: Array, horizon: float) -> Influenced:
    """What the table's own estimate should be, if the predicted risks are right.

    Rows that enter late are not the cohort that started, and a subject may have many. So the table's estimate is
    corrected by the factor that its hazard has over the predicted ones of the rows at risk.
    """
    mean = sample.mean(risks)
    if table.entries is None:
        return mean
    baseline = baseline_hazards(table, -np.log1p(-risks.clip(*RISKS)))
    factor, (observed,) = baseline[table.times <= horizon].sum(), table.risks([horizon])
    if not (factor > 0 and observed < 1):
        return mean
    return mean._replace(value=float(1 - (1 - observed) ** (1 / factor)))


def _by_horizon(sample: Sample, table: LifeTable, risks: Array, horizon: float) -> Figures:
    failed, lasted = table.known_by(horizon)
    observed, expected = table.risk(horizon), _expected_risk(sample, table, risks, horizon)
    brier = sample.interval(sample.mean(failed * (1 - risks) ** 2 + lasted * risks**2, failed + lasted), 0)
    figures: Figures = {
        "roc_area": sample.interval(roc_area_in(sample, ScoreLevels.of(risks, failed, lasted, sample.weights)), 0, 1),
        "brier": brier if table.reaches(horizon) else Interval(),
        **observed_and_expected(sample, observed, sample.rate_interval(observed), expected),
    }
    if np.isnan(risks).any():  # a peer that gives only a score
        figures = dict.fromkeys(figures, Interval())
    return {at_horizon(name, horizon): figure for name, figure in figures.items()}


def _figures(sample: Sample, rows: Predicted, start: float | None) -> Figures:
    assert rows.spans is not None
    table, scores = _table(sample.weights, rows, start), rows.predictions[:, 0]
    share = sample.effective_rows() / sample.weights.sum()  # ties are between independent rows
    slope = cox_slope(replace(table, weights=share * table.weights), scores)
    figures: Figures = {
        "events": sample.total(table.is_event).value,
        "concordance": sample.interval(
            concordance(scores, rows.spans, rows.values, sample.weights, rows.entries), 0, 1
        ),
        "calibration_slope": sample.interval(slope._replace(influence=share * slope.influence)),
    }
    for column, horizon in enumerate(rows.horizons, 1):
        figures |= _by_horizon(sample, table, rows.predictions[:, column], horizon)
    return figures


def _slope(rows: Predicted, weights: Array) -> Influenced:
    return cox_slope(_table(weights, rows), rows.predictions[:, 0])


def _calibration(sample: Sample, rows: Predicted, output: int, start: float | None) -> tuple[Interval, float]:
    table, horizon = _table(sample.weights, rows, start), rows.horizons[output - 1]
    expected = _expected_risk(sample, table, rows.predictions[:, output], horizon)
    return sample.rate_interval(table.risk(horizon)), expected.value


def survival_reporting(start: float | None) -> Reporting:
    figures, calibration = partial(_figures, start=start), partial(_calibration, start=start)
    return Reporting("concordance", figures, _slope, calibration, legend="Harrell's C compares rows of the same fold.")
