"""Narrows a very wide table to its most telling features, since each step of the search reads them all."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.search.encoding.training import Training

MOST_FEATURES = 1000


def _best_split(counts: Array, is_numeric: bool) -> float:
    """The most that one condition lowers the Gini impurity, from `counts[code, class]` with the missing code last."""
    totals = counts.sum(axis=0)
    inside = np.concatenate([counts[:-1].cumsum(axis=0), counts[-1:]]) if is_numeric else counts
    weights = inside.sum(axis=1)
    whole = totals.sum()
    surplus = inside - np.outer(weights, totals / whole)
    return float(((surplus**2).sum(axis=1) / np.maximum(weights * (whole - weights), 1e-9 * whole**2)).max())


def telling_features(training: Training, required: tuple[int, ...]) -> Array:
    """The positions of the features to search, in order."""
    if len(training.features) <= MOST_FEATURES or not len(training.labels):
        return np.arange(len(training.features))
    costs = training.costs
    merits = np.zeros(len(training.features))
    for position, feature in enumerate(training.features):
        codes = training.codes[:, position]
        counts = class_counts(codes, training.labels, costs, feature.n_codes + 1, training.n_classes)
        merits[position] = _best_split(counts, feature.edges is not None)
    merits[list(required)] = np.inf
    return np.sort(np.argsort(-merits, kind="stable")[: max(MOST_FEATURES, len(required))])
