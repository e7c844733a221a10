"""From a table to a front of rule lists."""

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.evolve.archive import Candidate
from pyweka_moea.learners.encoding.training import Training, prepare
from pyweka_moea.learners.hider.coverage import deciding_rules, new_bitsets
from pyweka_moea.learners.hider.decoding import decode_rule, rule_list
from pyweka_moea.learners.hider.genes import new_genes
from pyweka_moea.learners.picking import FOLDS, cheap_picks, small_table_discount, validated
from pyweka_moea.learners.rulelist.search import RuleListSearch, Solution
from pyweka_moea.learners.rulelist.settings import RuleListSettings
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model


def _predict(solution: Solution, rows: Training) -> Array:
    genes, genome = new_genes(rows.features), solution.rule_list
    return genome.labels[deciding_rules(genes, new_bitsets(rows, genes), genome.rules, len(rows.labels))]


def learn(data: Dataset, settings: RuleListSettings, generator: np.random.Generator) -> Front:
    training = prepare(data, settings.discretizer, settings.exclude or (), settings.class_weight)
    search = RuleListSearch(training, settings, generator)
    volumes, front = search.run(), search.front()

    def inner_front(part: Training) -> list[Candidate]:
        inner = RuleListSearch(part, settings, generator)
        inner.run(1 / FOLDS)
        return inner.front()

    picks = cheap_picks(front, training, settings.objective, search.nats * small_table_discount(training))
    pick = "penalised" if settings.pick == "auto" else settings.pick
    if pick == "validated":
        picks[pick] = validated(front, training, settings.objective, inner_front, _predict, generator)
    models: list[Model] = []
    for candidate in front:
        genome = candidate.genome.rule_list
        conditions = [decode_rule(training, search.table.genes, rule) for rule in genome.rules]
        models.append(rule_list(training, conditions, genome.labels, search.deciding(genome), settings.objective))
    return Front(models, picks[pick], picks, steps_of(volumes))
