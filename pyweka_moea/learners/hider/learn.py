"""Sequential covering (Aguilar-Ruiz et al., Figure 5)."""

import numpy as np

from pyweka_moea import limits, progress
from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.learners.encoding.training import Training, prepare
from pyweka_moea.learners.hider.coverage import new_bitsets, pack, row_weights, unpack
from pyweka_moea.learners.hider.decoding import decode_rule, rule_list
from pyweka_moea.learners.hider.evolution import Population, Problem, Rates, evolve, generalise
from pyweka_moea.learners.hider.genes import new_genes
from pyweka_moea.learners.hider.hybrid import Axes
from pyweka_moea.learners.hider.settings import HiderSettings
from pyweka_moea.models.front import Front

WORDS_BETWEEN_RETURNS = 1e8


def new_problem(training: Training) -> Problem:
    genes = new_genes(training.features)
    bitsets = new_bitsets(training, genes)
    halves = [np.zeros(0) if f.edges is None else f.edges / 2 for f in training.features]  # halved against overflow
    scaled = [(edges - edges[:1]) / (edges[-1:] - edges[:1]) for edges in halves]
    return Problem(
        genes,
        Axes(np.concatenate([np.zeros(0), *scaled]), np.cumsum([0, *map(len, scaled)])),
        bitsets,
        row_weights(training.weights),
        pack(training.labels == np.arange(training.n_classes)[:, None]),
        bitsets.everyone.copy(),
        np.zeros((3, len(bitsets.everyone)), np.int64),
    )


def new_population(training: Training, n_words: int, size: int) -> Population:
    limits.check_memory(16.0 * size * (n_words + 2 * len(training.features)), "the population", "lower population_size")
    return Population(
        np.zeros((2 * size, n_words), np.int64),
        np.zeros((2 * size, len(training.features), 2)),
        np.zeros(2 * size, np.int64),
        np.zeros(2 * size),
        np.zeros(size + 1),
        np.zeros(size, np.int64),
        np.zeros(training.n_classes + 1, np.int64),
    )


def _next_rule(
    training: Training, problem: Problem, left: Array, settings: HiderSettings, generator: np.random.Generator
) -> tuple[Array, int]:
    size, end = settings.population_size, settings.generations + 1
    n_copies = round(settings.replication * (size - 2))
    hybrid = settings.encoding == "hybrid"
    rates = Rates(hybrid, settings.error_penalty, settings.mutation_rate, settings.open_rate, n_copies)
    population = new_population(training, len(problem.genes.open_rule), size)
    examples = generator.choice(len(left), size, p=left / left.sum())
    population.labels[:size] = training.labels[examples]
    stride = max(1, int(WORDS_BETWEEN_RETURNS / size / (len(problem.remaining) + 50) / (len(training.features) + 2)))
    codes, rng = training.codes[examples], new_rng(generator)
    for first in range(0, end, stride):
        best = evolve(problem, rates, population, codes, first, min(first + stride, end), rng)
    rule = population.rules[best].copy()
    generalise(problem, rule, rule.copy())
    return rule, population.labels[best]


def learn(data: Dataset, settings: HiderSettings, generator: np.random.Generator) -> Front:
    discretizer = settings.discretizer if settings.encoding == "natural" else None
    training = prepare(data, discretizer, settings.exclude or (), group=settings.group)
    training = training.without_constants()
    problem, left, total = new_problem(training), training.weights.copy(), training.weights.sum()
    labels: list[int] = []
    conditions, deciding = [], np.zeros(len(left), np.int64)
    with progress.bar("hider", total) as report:
        while training.features and left.sum() > settings.stop_fraction * total:
            rule, label = _next_rule(training, problem, left, settings, generator)
            covered, premise = unpack(problem.buffers[0], len(left)), decode_rule(training, problem.genes, rule)
            if not premise or not covered.any() or len(labels) + 1 == limits.MAX_RULES:
                break  # the default rule does as well
            conditions.append(premise)
            labels.append(label)
            left[covered] = 0
            deciding[left > 0] += 1
            problem.remaining[:] &= ~problem.buffers[0]
            report(total - left.sum())
    default = np.bincount(training.labels, left if left.any() else training.weights).argmax()
    return Front([rule_list(training, conditions, np.array([*labels, default]), deciding, "accuracy")], 0, {"best": 0})
