"""The table as genes, and rule sets as models.

A rule set is `[rule, gene]`, as in the paper: a code for each attribute, then the class. A number's codes are its
intervals, and then its special codes. A missing value takes its attribute's *fill*: the commonest code, or one more
code of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.decoding import interval_condition, ordinary_condition, set_condition
from pyweka_moea.encoding.gaps import telling_gaps
from pyweka_moea.encoding.training import Feature, Training, training_for
from pyweka_moea.learners.papers.voting.settings import RuleSetSettings
from pyweka_moea.models.model import Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.structure.condition import Condition

BLANK = -1  # the gene of an attribute that a rule leaves out


@dataclass(frozen=True, eq=False)
class NumberWithCodes(Feature):
    """A number and its special codes as one gene, so that a rule has one condition on it."""

    intervals: tuple[Condition, ...] = ()


def _with_codes_joined(training: Training, data: Dataset) -> Training:
    """The encoder gives a number with special codes a feature for the codes, behind one for its cuts if it has any."""
    if not any(feature.special for feature in training.features):
        return training
    features: list[Feature] = []
    columns: list[Array] = []
    for feature, column in zip(training.features, training.codes.T, strict=True):
        if feature.special:
            if features and features[-1].index == feature.index:
                cut = features.pop()
                intervals = tuple(interval_condition(cut, code, code) for code in range(cut.n_codes))
                bins = columns.pop()
            else:
                intervals = (ordinary_condition(feature, training.schema, data),)
                bins = np.zeros_like(column)
            column = np.where(column == 0, bins, column + (len(intervals) - 1))
            n_codes = len(intervals) + len(feature.special)
            feature = NumberWithCodes(feature.index, n_codes, special=feature.special, intervals=intervals)
        features.append(feature)
        columns.append(column)
    return replace(training, features=tuple(features), codes=np.column_stack(columns))


def condition_of(feature: Feature, code: int) -> Condition:
    if code == feature.n_codes:
        return Condition.missing(feature.index)
    if isinstance(feature, NumberWithCodes):
        return (*feature.intervals, *(Condition(feature.index, special=(value,)) for value in feature.special))[code]
    return set_condition(feature, [code]) if feature.edges is None else interval_condition(feature, code, code)


def condition_sizes(feature: Feature) -> list[int]:
    """What each code counts for: an interval has one bound or two."""
    return [max(1, len(condition_of(feature, code).bounds)) for code in range(feature.n_codes)]


class RuleDecoder:
    def __init__(self, data: Dataset, settings: RuleSetSettings) -> None:
        training = _with_codes_joined(training_for(data, settings), data)
        features = training.features
        # The first of equals, as in Weka's ReplaceMissingValues.
        fill = [
            int(np.bincount(column, training.weights, feature.n_codes)[: feature.n_codes].argmax())
            for feature, column in zip(features, training.codes.T, strict=True)
        ]
        for position in () if settings.follows_paper else telling_gaps(training):
            fill[position] = features[position].n_codes
        kept = [position for position, feature in enumerate(features) if feature.n_codes > 1 or fill[position] > 0]
        self.fill = [fill[position] for position in kept]
        self.columns = training.codes.T[kept]  # [attribute, row], with no missing value
        for column, position in zip(self.columns, kept, strict=True):
            column[column == features[position].n_codes] = fill[position]
        self.training = replace(
            training,
            features=tuple(features[position] for position in kept),
            codes=self.columns.T,
        )
        self._is_hard = settings.follows_paper
        self._conditions: dict[tuple[int, int], Condition] = {}  # a wide table's front names each one many times

    @property
    def has_choices(self) -> bool:
        return bool(self.training.features) and self.training.n_classes > 1

    def constant_rule_set(self) -> Array:
        """One rule with no condition, for the costliest class; of equals, for the one with most rows."""
        training = self.training
        costs = training.class_costs
        rows = np.bincount(training.labels, training.weights, training.n_classes)
        label = np.argmax(rows * np.isclose(costs, costs.max()))
        return np.array([[*[BLANK] * len(training.features), label]])

    def tally(self, rule_set: Array) -> Tally:
        """The rows, summed by each class's points."""
        training = self.training
        scores = np.zeros((training.n_classes, len(training.labels)), np.int32)
        for rule in rule_set.astype(np.uint16):  # a blank becomes a code that no row has
            scores[rule[-1]] += (self.columns == rule[:-1, None]).sum(axis=0, dtype=np.int32)
        scores[rule_set[0, -1]] += _is_constant(rule_set)
        return Tally.of(scores.T, training.labels, training.weights, training.n_classes)

    def _condition(self, position: int, code: int) -> Condition:
        if (position, code) not in self._conditions:
            condition = condition_of(self.training.features[position], code)
            self._conditions[position, code] = replace(condition, if_missing=code == self.fill[position])
        return self._conditions[position, code]

    def draft(self, rule_set: Array) -> VotingRules:
        rules = tuple(
            Rule(tuple(self._condition(p, code) for p, code in enumerate(codes) if code != BLANK), label)
            for *codes, label in sorted(rule_set.tolist(), key=lambda rule: rule[-1])
        )
        base_class = rules[0].label if _is_constant(rule_set) else None
        return VotingRules(self.training.schema, rules, sharpness=None if self._is_hard else 1.0, base_class=base_class)


def _is_constant(rule_set: Array) -> bool:
    return bool(np.all(rule_set[:, :-1] == BLANK))


def hard_outcomes(tally: Tally) -> Array:
    """All the probability for the class with most points, or the first of equals."""
    return np.eye(tally.keys.shape[1])[tally.keys.argmax(axis=1)]
