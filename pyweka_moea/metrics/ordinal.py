"""The figures of ordered classes. A row's value is the position of its class, lowest first."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.figures import Figures, Predicted, class_figures, class_slope
from pyweka_moea.metrics.intervals import Influenced, Sample, undefined
from pyweka_moea.metrics.ranking import concordance


def ordinal_slope(rows: Predicted, weights: Array) -> Influenced:
    """The mean of the logistic slopes at each cut, weighted by how evenly it parts the rows."""
    slopes, shares = [], []
    for cut, below in enumerate(rows.predictions.cumsum(axis=1).T[:-1]):
        is_above = rows.values > cut
        sides = Predicted(is_above, None, np.column_stack([below, 1 - below]).clip(0, 1), positive=1)
        if np.isfinite((slope := class_slope(sides, weights)).value):
            slopes.append(slope)
            shares.append((weights @ is_above) * (weights @ ~is_above))
    if not slopes:
        return undefined(len(weights))
    values, influences = zip(*slopes, strict=True)
    return Influenced(float(np.average(values, weights=shares)), np.average(influences, axis=0, weights=shares))


def _quadratic_kappa(sample: Sample, actual: Array, predicted: Array) -> Influenced:
    """One less the mean squared distance in ranks, over what unrelated predictions with these shares would have."""
    actual, predicted = (ranks - sample.mean(actual).value for ranks in (actual, predicted))
    squares, lean = sample.mean(actual**2 + predicted**2), sample.mean(predicted).value
    by_chance = Influenced(squares.value, squares.influence - 2 * lean * sample.mean(actual).influence)
    return sample.mean((actual - predicted) ** 2).over(by_chance).scaled(-1, plus=1)


def ordinal_figures(sample: Sample, rows: Predicted) -> Figures:
    """The concordance is of the expected rank. The ranked probability score is the mean Brier score of the cuts."""
    ranks = np.arange(rows.predictions.shape[1])
    decisions = rows.predictions.argmax(axis=1) if rows.decisions is None else rows.decisions
    errors = (rows.predictions.cumsum(axis=1) - (rows.values[:, None] <= ranks))[:, :-1]
    expected_ranks = (rows.predictions @ ranks).round(12)
    in_order = concordance(expected_ranks, ranks[-1] - rows.values, np.ones(len(errors)), sample.weights)
    return class_figures(sample, rows) | {
        "ranked_probability_score": sample.interval(sample.mean((errors**2).mean(axis=1)), 0, 1),
        "concordance": sample.interval(in_order, 0, 1),
        "quadratic_kappa": sample.interval(_quadratic_kappa(sample, rows.values, decisions), -1, 1),
        "calibration_slope": sample.interval(ordinal_slope(rows, sample.weights)),
    }
