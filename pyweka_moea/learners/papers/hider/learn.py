"""Sequential covering (Aguilar-Ruiz et al., Figure 5)."""

from functools import partial

import numpy as np

from pyweka_moea import limits, progress
from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.training import Training, training_for
from pyweka_moea.families.objectives.labels import Accuracy
from pyweka_moea.jit.bits import pack, weight_planes
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.hider.coverage import RowWeights, new_bitsets
from pyweka_moea.learners.papers.hider.decoding import conditions_of, generalised, tests_of, with_own_features
from pyweka_moea.learners.papers.hider.evolution import FIRST_COPY, Generations, Problem, Rates, evolve
from pyweka_moea.learners.papers.hider.genes import new_genes
from pyweka_moea.learners.papers.hider.operators import Axes
from pyweka_moea.learners.papers.hider.settings import HiderSettings
from pyweka_moea.learners.threads import haltable
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Rule
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.tally import Tally


def new_problem(training: Training) -> Problem:
    genes = new_genes(training.features)
    bitsets = new_bitsets(training, genes)
    halves = [np.zeros(0) if f.edges is None else f.edges / 2 for f in training.features]  # halved against overflow
    scaled = [(edges - edges[:1]) / (edges[-1:] - edges[:1]) for edges in halves]
    return Problem(
        genes,
        Axes(np.concatenate([np.zeros(0), *scaled]), np.cumsum([0, *map(len, scaled)])),
        bitsets,
        RowWeights(weight_planes(training.weights), training.weights),
        pack(training.labels == np.arange(training.n_classes)[:, None]),
        bitsets.everyone.copy(),
        np.zeros_like(bitsets.everyone),
    )


def new_population(training: Training, n_words: int, size: int) -> Generations:
    limits.check_memory(16.0 * size * (n_words + 2 * len(training.features)), "the population", "lower population_size")
    return Generations(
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
    size = settings.population_size
    rates = Rates(
        hybrid=settings.encoding == "hybrid",
        error_penalty=settings.error_penalty,
        relaxing=settings.relaxing_coefficient,
        mutation=settings.mutation_rate,
        opening=settings.open_rate,
        n_copies=round(settings.replication * (size - FIRST_COPY)),
    )
    population = new_population(training, len(problem.genes.open_rule), size)
    examples = generator.choice(len(left), size, p=left / left.sum())
    population.labels[:size] = training.labels[examples]
    run = partial(evolve, problem, rates, population, training.codes[examples], settings.generations)
    best = haltable(partial(run, new_rng(generator)))
    return population.rules[best], int(population.labels[best])


def learn(data: Dataset, settings: HiderSettings, generator: np.random.Generator) -> Front:
    discretizer = settings.discretizer if settings.encoding == "natural" else None
    training = with_own_features(training_for(data, settings, discretizer=discretizer), data)
    problem = new_problem(training)
    left = training.weights.copy()
    total = training.weights.sum()
    rules: list[Rule] = []
    deciding = np.zeros(len(left), np.int64)
    with progress.bar("hider", total) as report:
        for _ in range(limits.MAX_RULES - 1):
            if not training.features or left.sum() <= settings.stop_fraction * total:
                break
            genome, label = _next_rule(training, problem, left, settings, generator)
            tests, covered = generalised(training, tests_of(training, problem.genes, genome), np.flatnonzero(left))
            if not tests or not len(covered):
                break  # the default rule does as well
            rules.append(Rule(conditions_of(training, tests), label))
            left[covered] = 0
            deciding[left > 0] += 1
            problem.remaining[:] = pack(left > 0)
            report(total - left.sum())
    rules.append(Rule((), int(np.bincount(training.labels, left if left.any() else training.weights).argmax())))
    tally = Tally(np.arange(len(rules)), training.sums(deciding, len(rules)))
    model = estimate(RuleList(training.schema, tuple(rules)), tally, Accuracy(training.class_weights))
    return Front([model], 0, {"best": 0})
