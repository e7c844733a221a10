"""The `penalised` pick among voting rule sets."""

import math

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.papers.voting.decoding import BLANK, Decoder
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.search.archive import penalised
from pyweka_moea.search.encoding.gaps import tells_class

# Both are well below a full description, since many different rule sets give much the same points.
NATS_PER_CONDITION = 2.0  # where the search chose which attributes to name
NATS_PER_RULE_ATTRIBUTE = 0.3  # where a rule has to name them all
CHANCE_NATS = 3.0  # luck shortens a full description by this much less than once in twenty times


def _full_description(rule_set: Array, decoder: Decoder, is_sparse: bool) -> float:
    """The nats that name each gene's value and, where rules may leave attributes out, its attribute and class."""
    named = rule_set[:, :-1] != BLANK
    which = math.log(len(decoder.columns) * decoder.training.n_classes) if is_sparse else 0.0
    return float(named.sum(axis=0) @ (np.log(decoder.columns.max(axis=1) + 1.0) + which))


def _beats_chance(rule_sets: list[Array], unexplained: list[float], decoder: Decoder, is_sparse: bool) -> bool:
    """Whether some model repays its full description, or some attribute tells about the class by itself."""
    for rule_set, nats in zip(rule_sets[1:], unexplained[1:], strict=True):
        if unexplained[0] - nats > _full_description(rule_set, decoder, is_sparse) + CHANCE_NATS:
            return True
    sums = (decoder.training.sums(column, int(column.max()) + 1) for column in decoder.columns)
    return any(tells_class(by_value, len(decoder.columns)) for by_value in sums)


def shortest_description(
    rule_sets: list[Array], models: list[VotingRules], unexplained: list[float], decoder: Decoder, is_sparse: bool
) -> int:
    """The prices rank models that have rules, but cannot tell signal from noise: a test of its own does that."""
    first = int(models[0].base_class is not None)
    if first and (len(models) == 1 or not _beats_chance(rule_sets, unexplained, decoder, is_sparse)):
        return 0
    sizes = [model.n_conditions if is_sparse else model.n_rules for model in models[first:]]
    price = NATS_PER_CONDITION if is_sparse else NATS_PER_RULE_ATTRIBUTE * len(decoder.columns)
    return first + penalised(sizes, unexplained[first:], price)
