"""Narrows a table to what the search can use: the best of very many features, and many labels only if they tell."""

import math
from collections.abc import Sequence

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.data.discretize import FINE_BINS, class_counts
from pyweka_moea.encoding.roles import Question
from pyweka_moea.encoding.training import Training
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.model import Model

MOST_FEATURES = 1000  # each step of the search reads them all
MANY_LABELS = FINE_BINS  # with more, a column offers more conditions than a numeric one
CLEAR_NATS = 3.0  # by which one label's evidence must pass what the best of so many would have by chance
CLEAR_DEVIATIONS = 4.0  # by which the labels together must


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


def with_many_labels(training: Training, steering: Steering) -> set[int]:
    """The attributes with many labels, but for any that the user's limits name."""
    named = {training.features[position].index for position in steering.required}
    named |= {condition.attribute for rule in steering.start for condition in rule.conditions}
    return {f.index for f in training.features if f.edges is None and f.n_codes > MANY_LABELS} - named


def labels_tell(labels: Array, rules: Array, strata: Array, weights: Array) -> bool:
    """Whether rows' strata differ by label, among the rows of one rule. Either of two tests will do.

    For one label, the evidence is the binomial's log-likelihood ratio. For all together, it is the sum of the products
    of residuals over the pairs of rows that share a label, whose mean is zero if labels tell nothing.
    """
    rows = np.bincount(labels, weights)
    rule_rows = np.bincount(rules, weights).clip(min=1e-300)
    n_strata = int(strata.max()) + 1
    most_nats = products = variance = 0.0
    for stratum in range(n_strata):
        is_in = strata == stratum
        rates = (np.bincount(rules, weights * is_in) / rule_rows)[rules]
        observed = np.bincount(labels, weights * is_in)
        expected = np.bincount(labels, weights * rates)
        sides = np.array([[observed, rows - observed], [expected, rows - expected]]).clip(min=1e-9)
        most_nats = max(most_nats, (sides[0] * np.log(sides[0] / sides[1])).sum(axis=0).max())
        squares = np.bincount(labels, weights * (is_in - rates) ** 2)
        products += ((observed - expected) ** 2 - squares).sum()
        variance += 2 * (squares**2).sum()
    variance *= n_strata / max(n_strata - 1, 1)  # a row's residuals sum to zero, so the strata are not independent
    by_chance = math.log(np.count_nonzero(rows) * n_strata)
    return most_nats > by_chance + CLEAR_NATS or products > CLEAR_DEVIATIONS * math.sqrt(variance)


def telling_labels(question: Question, training: Training, attributes: set[int], models: Sequence[Model]) -> set[int]:
    """The attributes whose labels clearly tell something that one of these lists leaves out."""
    strata = question.strata
    weights = question.outcomes.weights * (training.weights.sum() / question.outcomes.weights.sum())
    deciding = [model.keys(*model.columns(question.data)) for model in models]
    columns, _ = training.schema.columns(question.data, sorted(attributes))
    return {
        index
        for index, column in columns.items()
        if any(labels_tell(column - MISSING, rules, strata, weights) for rules in deciding)
    }
