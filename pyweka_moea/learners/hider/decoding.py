"""Turns rules in natural encoding into a RuleList in the data's own units."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.encoding.decoding import interval_condition
from pyweka_moea.learners.encoding.training import Feature, Training
from pyweka_moea.learners.hider.genes import WORD_BITS, Genes
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.model import Rule
from pyweka_moea.models.refit import refit
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.tally import Tally
from pyweka_moea.objectives.registry import OBJECTIVES


def decode_gene(feature: Feature, words: Array) -> Condition:
    if feature.edges is not None:
        return interval_condition(feature, *divmod(int(words[0]) - 1, feature.n_codes))
    mask = sum(int(word) << WORD_BITS * place for place, word in enumerate(words))
    bits = f"{mask:0{feature.n_codes}b}"
    return Condition(feature.index, values=tuple(code for code, bit in enumerate(bits) if bit == "1"))


def decode_rule(training: Training, genes: Genes, rule: Array) -> tuple[Condition, ...]:
    restricted = np.unique(np.searchsorted(genes.start, np.flatnonzero(rule != genes.open_rule), side="right") - 1)
    return tuple(decode_gene(training.features[a], rule[genes.start[a] : genes.start[a + 1]]) for a in restricted)


def rule_list(
    training: Training, conditions: list[tuple[Condition, ...]], labels: Array, deciding: Array, objective: str
) -> RuleList:
    """`labels` ends with the default class; `deciding` is each training row's rule."""
    draft = RuleList(training.schema, tuple(map(Rule, [*conditions, ()], labels.tolist())))
    tally = Tally(np.arange(len(labels)), training.sums(deciding, len(labels)))
    return refit(draft, tally, OBJECTIVES[objective](training.class_weights))
