"""Whether a numeric target behaves as an amount, whose causes multiply, or as a number, whose causes add."""

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.groups import coarse_groups

SKEWED = 0.25  # Kelly's skewness: lower, and the log link lost on real tables as often as it won
SPREAD_RATIO = 1.5  # of the errors at high and at low predictions: a few hundred rows seldom give it by chance
PASSES = 3  # of backfitting; further ones hardly change the errors' shape
N_GROUPS = 10


def _quantiles(values: Array, weights: Array, levels: list[float]) -> Array:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def _skewness(values: Array, weights: Array) -> float:
    """Kelly's, from -1 to 1. Unlike the third moment, it does not follow one wild value."""
    low, median, high = _quantiles(values, weights, [0.1, 0.5, 0.9])
    return (high + low - 2 * median) / (high - low) if high > low else float(high == 0)


def _group_means(groups: Array, values: Array, weights: Array) -> Array:
    return (np.bincount(groups, weights * values) / np.bincount(groups, weights).clip(1e-300))[groups]


def _additive_errors(data: Dataset) -> Array:
    """What a rough additive model leaves: a mean for each label, and for a number a line and a mean for each tenth."""
    weights = data.weights
    groupings = coarse_groups(data, N_GROUPS).values()
    lines = []
    for attribute, column in zip(data.attributes, data.columns, strict=True):
        if attribute.is_coded or attribute is data.class_attribute or not (is_known := np.isfinite(column)).any():
            continue
        centred = np.where(is_known, column - np.average(column[is_known], weights=weights[is_known]), 0)
        if centred.any():
            lines.append(centred / np.abs(centred).max())
    errors = data.columns[data.class_index]
    errors = errors - np.average(errors, weights=weights)
    for _ in range(PASSES):
        for line in lines:
            errors = errors - line * (weights * line @ errors) / (weights @ line**2)
        for groups in groupings:
            errors = errors - _group_means(groups, errors, weights)
    return errors


def is_amount(data: Dataset) -> bool:
    """Never negative, and skewed in a way that added causes do not explain: its errors are skewed, or grow with it.

    Every row must have a target and some weight.
    """
    values, weights = data.columns[data.class_index], data.weights
    if len(np.unique(values)) <= 2 or values.min() < 0 or _skewness(values, weights) < SKEWED:
        return False
    errors = _additive_errors(data)
    means = values - errors
    low, high = _quantiles(means, weights, [0.2, 0.8])
    spreads = [_quantiles(np.abs(errors[rows]), weights[rows], [0.5])[0] for rows in (means <= low, means >= high)]
    return bool(spreads[1] > SPREAD_RATIO * spreads[0]) or _skewness(errors, weights) >= SKEWED
