"""Finds the attributes of many labels whose risk follows the order of their names, as that of grades does.

Such an attribute is treated as ordered. A bound then does the work of a long list of labels, and rare labels take
their points from their neighbours.
"""

import math
import re
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.encoding.training import Training
from pyweka_moea.schema.label_order import MANY_LABELS, in_name_order
from pyweka_moea.solvers import newton

LEAST_TREND = 11.0  # a chi-square that chance passes once in a thousand tables
BEND = 0.25  # of the trend's chi-square, which may be left over: a risk can rise without rising evenly
_GRADE = re.compile(r".*\d.*|\w[+-]?")


def _are_grades(labels: tuple[str, ...]) -> bool:
    """Numbered or lettered, but for one such as "unknown". The alphabet gives words no order that a reader expects."""
    return sum(not _GRADE.fullmatch(label) for label in labels) <= 1


def _follows_names(training: Training, position: int) -> bool:
    """Cochran and Armitage's test: the labels show a trend, and little else that chance would not give."""
    attribute = training.schema.attributes[training.features[position].index]
    link = training.family.link
    sums = training.sums(training.codes[:, position].astype(np.intp), len(attribute.values) + 1)
    sums = sums[[attribute.codes[label] for label in in_name_order(attribute).values]]
    targets = training.family.targets(sums[training.family.rows(sums) > 0])
    n_labels = len(targets.weights)
    if n_labels < MANY_LABELS:
        return False
    scores = newton.intercepts(link, targets).coefficients[:, None].repeat(n_labels, axis=1)
    _, gradients, hessians, _ = link.derivatives(targets, scores)
    hessians = hessians + 1e-9
    places = np.arange(n_labels) - (hessians @ np.arange(n_labels) / hessians.sum(axis=1))[:, None]
    trend = ((gradients * places).sum(axis=1) ** 2 / (hessians * places**2).sum(axis=1)).sum()
    left_over = (gradients**2 / hessians).sum() - trend
    freedom = len(scores) * (n_labels - 2)
    by_chance = freedom + 3 * math.sqrt(2 * freedom)
    return bool(trend > LEAST_TREND * len(scores) and left_over < min(by_chance, trend + freedom) + BEND * trend)


def with_label_orders(data: Dataset, training: Training) -> Dataset:
    """The very same table, if no attribute's risk follows its names."""
    for position, feature in enumerate(training.features):
        attribute = training.schema.attributes[feature.index]
        may_be_ordered = attribute.is_coded and not attribute.ordered and _are_grades(attribute.values)
        if may_be_ordered and feature.n_codes >= MANY_LABELS and _follows_names(training, position):
            ordered = in_name_order(attribute)
            (column,) = replace(training.schema, attributes=(ordered,)).columns(data, [0])[0].values()
            attributes, columns = list(data.attributes), list(data.columns)
            place = [one.name for one in attributes].index(attribute.name)
            attributes[place], columns[place] = ordered, column
            data = replace(data, attributes=tuple(attributes), columns=tuple(columns))
    return data
