"""From a table to a front of rule lists."""

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.learners.encoding.training import Training, prepare
from pyweka_moea.learners.hider.coverage import deciding_rules, new_bitsets
from pyweka_moea.learners.hider.decoding import decode_rule, rule_list
from pyweka_moea.learners.hider.genes import new_genes
from pyweka_moea.learners.rulelist.search import RuleListSearch, Solution
from pyweka_moea.learners.rulelist.settings import RuleListSettings
from pyweka_moea.learners.validation import FOLDS, validated
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model
from pyweka_moea.objectives.picks import quick_picks


def _predict(solution: Solution, rows: Training) -> Array:
    genes, genome = new_genes(rows.features), solution.rule_list
    return genome.labels[deciding_rules(genes, new_bitsets(rows, genes), genome.rules, len(rows.labels))]


def learn(data: Dataset, settings: RuleListSettings, generator: np.random.Generator) -> Front:
    training = prepare(data, settings.discretizer, settings.exclude or (), settings.class_weight, settings.group)
    training = training.without_constants()
    search = RuleListSearch(training, settings, generator)
    volumes, front = search.run(), search.front()

    def trial(part: Training, test: Training) -> list[tuple[int, Array, Array]]:
        inner = RuleListSearch(part, settings, generator)
        inner.run(1 / FOLDS)
        classes = np.eye(test.n_classes)
        return [(c.size, test.sums(_predict(c.genome, test), len(classes)), classes) for c in inner.front()]

    sizes, rows = [c.size for c in front], training.weights.sum()
    picks = quick_picks(sizes, [c.loss for c in front], search.unexplained(front), search.nats * rows / (rows + 20))
    pick = "penalised" if settings.pick == "auto" else settings.pick
    if pick == "validated":
        picks[pick] = validated(sizes, training, search.objective, trial, generator)
    models: list[Model] = []
    for candidate in front:
        genome = candidate.genome.rule_list
        conditions = [decode_rule(training, search.table.genes, rule) for rule in genome.rules]
        models.append(rule_list(training, conditions, genome.labels, search.deciding(genome), settings.objective))
    return Front(models, picks[pick], picks, steps_of(volumes))
