"""Rule sets as models. A rule set is `[rule, gene]`, as in the paper: a code for each attribute, then the class."""

from dataclasses import replace
from functools import cache

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.papers.voting.filling import filled_columns
from pyweka_moea.models.model import Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.search.encoding.decoding import interval_condition, set_condition
from pyweka_moea.search.encoding.training import Training
from pyweka_moea.structure.condition import Condition

BLANK = -1  # the gene of an attribute that a rule leaves out


def constant_rule_set(training: Training) -> Array:
    """One rule with no condition, for the costliest class; of equals, for the one with most rows."""
    costs = training.class_costs
    rows = np.bincount(training.labels, training.weights, training.n_classes)
    label = np.argmax(rows * np.isclose(costs, costs.max()))
    return np.array([[*[BLANK] * len(training.features), label]])


def _is_constant(rule_set: Array) -> bool:
    return bool(np.all(rule_set[:, :-1] == BLANK))


class Decoder:
    def __init__(self, training: Training, fill: list[int]) -> None:
        self.training, self.fill, self.columns = training, fill, filled_columns(training, fill)
        self._condition = cache(self._new_condition)  # a wide table's front names each one many times

    def tally(self, rule_set: Array) -> Tally:
        """The rows, summed by each class's points."""
        training = self.training
        scores = np.zeros((training.n_classes, len(training.labels)), np.int32)
        for rule in rule_set.astype(np.uint16):  # a blank becomes a code that no row has
            scores[rule[-1]] += (self.columns == rule[:-1, None]).sum(axis=0, dtype=np.int32)
        scores[rule_set[0, -1]] += _is_constant(rule_set)
        return Tally.of(scores.T, training.labels, training.weights, training.n_classes)

    def _new_condition(self, position: int, code: int) -> Condition:
        feature = self.training.features[position]
        if code == feature.n_codes:
            return Condition.missing(feature.index)
        test = set_condition(feature, [code]) if feature.edges is None else interval_condition(feature, code, code)
        return replace(test, if_missing=code == self.fill[position])

    def draft(self, rule_set: Array, hard: bool) -> VotingRules:
        """`hard` is for the paper's predictions of 0 and 1."""
        rules = tuple(
            Rule(tuple(self._condition(p, code) for p, code in enumerate(codes) if code != BLANK), label)
            for *codes, label in sorted(rule_set.tolist(), key=lambda rule: rule[-1])
        )
        base_class = rules[0].label if _is_constant(rule_set) else None
        return VotingRules(self.training.schema, rules, sharpness=None if hard else 1.0, base_class=base_class)


def hard_outcomes(tally: Tally) -> Array:
    """All the probability for the class with most points, or the first of equals."""
    return np.eye(tally.keys.shape[1])[tally.keys.argmax(axis=1)]
