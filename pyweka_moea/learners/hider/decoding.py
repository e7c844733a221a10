"""Turns rules in natural encoding into a RuleList in the data's own units."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.learners.encoding.training import Feature, Training
from pyweka_moea.learners.hider.genes import WORD_BITS, Genes
from pyweka_moea.learners.objectives import confusion_loss
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.model import Rule
from pyweka_moea.models.rule_list import RuleList

SMOOTHING_ROWS = 2.0


def interval_condition(feature: Feature, first: int, last: int) -> Condition:
    assert feature.edges is not None
    low = float(feature.edges[first]) if first > 0 else None
    return Condition(feature.index, low, float(feature.edges[last + 1]) if last < feature.n_codes - 1 else None)


def decode_gene(feature: Feature, words: Array) -> Condition:
    if feature.edges is not None:
        return interval_condition(feature, *divmod(int(words[0]) - 1, feature.n_codes))
    mask = sum(int(word) << WORD_BITS * place for place, word in enumerate(words))
    bits = f"{mask:0{feature.n_codes}b}"
    return Condition(feature.index, values=tuple(code for code, bit in enumerate(bits) if bit == "1"))


def decode_rule(training: Training, genes: Genes, rule: Array) -> tuple[Condition, ...]:
    restricted = np.unique(np.searchsorted(genes.start, np.flatnonzero(rule != genes.open_rule), side="right") - 1)
    return tuple(decode_gene(training.features[a], rule[genes.start[a] : genes.start[a + 1]]) for a in restricted)


def smoothed(costs: Array, labels: Array, prior: Array) -> Array:
    """Each rule's class shares, pulled towards the prior by two rows.

    Weka predicts the most probable class, so a rule's own class must lead. Where smoothing or the objective says
    otherwise, it is levelled with the classes above it and put a hair ahead.
    """
    shares = (costs + SMOOTHING_ROWS * prior) / (costs.sum(axis=1, keepdims=True) + SMOOTHING_ROWS)
    for row, label in zip(shares, labels, strict=True):
        ahead = row >= row[label] - 1e-9
        if ahead.sum() > 1:
            row[ahead] = row[ahead].mean()
            row[label] *= 1.001
            row /= row.sum()
    return shares


def rule_list(
    training: Training, conditions: list[tuple[Condition, ...]], labels: Array, deciding: Array, objective: str
) -> RuleList:
    """`labels` ends with the default class; `deciding` is each training row's rule."""
    counts = class_counts(deciding, training.labels, training.weights, len(labels), training.n_classes)
    prior = training.class_costs / training.class_costs.sum()
    probabilities = smoothed(counts * training.class_weights, labels, prior)
    rules = tuple(
        Rule(premise, label, tuple(count), tuple(shares))
        for premise, label, count, shares in zip(
            [*conditions, ()], labels.tolist(), counts.tolist(), probabilities.tolist(), strict=True
        )
    )
    accuracy = float(counts[np.arange(len(labels)), labels].sum() / counts.sum())
    return RuleList(training.schema, rules, accuracy, confusion_loss(objective, training.confusion(labels[deciding])))
