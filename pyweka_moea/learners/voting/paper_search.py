"""The paper's (mu + lambda) loop (Jimenez et al., Algorithm 1), for ENORA and NSGA-II, with nothing added."""

from typing import NamedTuple

import numpy as np

from pyweka_moea import limits, progress
from pyweka_moea.compiled.jit import inlined, kernel
from pyweka_moea.compiled.reference import by_reference
from pyweka_moea.compiled.rng import new_rng
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.evolve.selection import Ranking, enter, hypervolume, new_ranking, survive, tournament
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.voting.losses import CODES
from pyweka_moea.learners.voting.paper_operators import Genomes, clone, cross, initial_genomes, mutate
from pyweka_moea.learners.voting.paper_scores import (
    MAX_SCORE,
    Rows,
    Scores,
    evaluate,
    inherit,
    lay_out,
    new_scores,
    reclaim,
    share,
)
from pyweka_moea.learners.voting.settings import VotingSettings

CELLS_BETWEEN_RETURNS = 2e9  # about a tenth of a second, so that Ctrl-C and the progress bar are prompt


class Run(NamedTuple):
    population: int
    n_slots: int
    objective: int
    rng: Array
    vacant: Array
    parent: Array
    hypervolumes: Array  # entry 0 is the initial population's


@inlined
def _breed(run: Run, genomes: Genomes, ranking: Ranking) -> None:
    """Algorithms 2 and 6. In an odd population, the last child lands in a spare place and is dropped."""
    for index in range(0, run.population, 2):
        one, other = run.vacant[index], run.vacant[index + 1]
        for child in (one, other):
            run.parent[child] = tournament(ranking, run.population, run.rng)
            clone(genomes, child, run.parent[child])
        cross(genomes, one, other, run.rng)
        for child in (one, other):
            mutate(genomes, child, run.rng)


@kernel
def _evolve(run: Run, genomes: Genomes, scores: Scores, rows: Rows, ranking: Ranking, first: int, last: int) -> int:
    """Run generations first to last - 1. Generation 0 only evaluates. Returns the number of real evaluations."""
    run, genomes, scores = by_reference(run), by_reference(genomes), by_reference(scores)
    rows, ranking = by_reference(rows), by_reference(ranking)
    size, evaluations = run.population, 0
    for generation in range(first, last):
        n_parents = size if generation else 0
        if generation:
            _breed(run, genomes, ranking)
        for index in range(size):
            child = run.vacant[index]
            parent = run.parent[child]
            share(scores, child, parent)
            ranking.loss[child], ranking.size[child] = ranking.loss[parent], genomes.n_rules[child]
            if genomes.touched[child] and inherit(scores, rows.columns, genomes, child, parent):
                ranking.loss[child] = evaluate(scores, rows, child, run.objective)
                evaluations += 1
            enter(ranking, n_parents + index, child)
        survive(ranking, n_parents + size, size, run.n_slots)
        reclaim(scores, ranking.by_loss[:size])
        n_vacant = 0
        for member in range(len(genomes.n_rules)):
            run.vacant[n_vacant] = member
            n_vacant += 1 - ranking.alive[member]
        run.hypervolumes[generation] = hypervolume(ranking, size, len(rows.actual), genomes.rules.shape[1])
    return evaluations


class PaperResult(NamedTuple):
    rule_sets: list[Array]  # the final population
    losses: Array
    hypervolumes: Array
    evaluations: int


def paper_search(
    training: Training, columns: Array, settings: VotingSettings, max_rules: int, generator: np.random.Generator
) -> PaperResult:
    algorithm, population, generations = settings.algorithm, settings.population_size, settings.generations
    if max_rules * len(columns) > MAX_SCORE:
        raise InputError(
            f"{max_rules} rules over {len(columns)} attributes pass the limit of {MAX_SCORE:,} points; lower max_rules"
        )
    cells = population * training.n_classes * (len(training.labels) + 32 * training.n_classes)
    limits.check_memory(4 * (cells + population * max_rules * len(columns)), "the population", "lower population_size")
    domain = np.array([*(feature.n_codes for feature in training.features), training.n_classes])
    genomes = initial_genomes(domain, max_rules, population + 1, generator)
    capacity = len(genomes.n_rules)
    nobody = capacity - 1  # has no rules and no points, and is the parent of the initial population
    genomes.n_rules[nobody] = 0
    rows = lay_out(training, columns)
    scores, ranking = new_scores(rows, capacity), new_ranking(capacity, settings.crowding == "printed")
    run = Run(
        population,
        n_slots=population if algorithm == "enora" else 1,
        objective=CODES[settings.objective],
        rng=new_rng(generator),
        vacant=np.arange(capacity + 1),
        parent=np.full(capacity, nobody),
        hypervolumes=np.zeros(generations + 1),
    )

    work = population * (len(rows.weights) * (len(columns) + training.n_classes) + 50 * population + 5000)
    stride, evaluations = max(1, int(CELLS_BETWEEN_RETURNS / work)), 0
    with progress.bar(algorithm, generations + 1) as report:
        for first in range(0, generations + 1, stride):
            last = min(first + stride, generations + 1)
            evaluations += _evolve(run, genomes, scores, rows, ranking, first, last)
            report(last)
    living = ranking.by_size[:population]
    rule_sets = [genomes.rules[member, : genomes.n_rules[member]] for member in living]
    return PaperResult(rule_sets, ranking.loss[living], run.hypervolumes, evaluations)
