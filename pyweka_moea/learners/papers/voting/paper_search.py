"""The paper's (mu + lambda) loop (Jimenez et al., Algorithm 1), for ENORA and NSGA-II, with nothing added."""

from typing import NamedTuple

import numpy as np

from pyweka_moea import limits, progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.jit.decorators import inlined, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.selection import Ranking, enter, hypervolume, new_ranking, survive, tournament
from pyweka_moea.learners.papers.voting.losses import CODES
from pyweka_moea.learners.papers.voting.paper_memory import Memory, child_key, entry_of, new_memory
from pyweka_moea.learners.papers.voting.paper_operators import Genomes, clone, cross, initial_genomes, mutate
from pyweka_moea.learners.papers.voting.paper_scores import (
    LANES,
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
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.search.encoding.training import Training

CELLS_BETWEEN_RETURNS = 2e9  # about a tenth of a second, so that Ctrl-C and the progress bar are prompt


class Run(NamedTuple):
    population: int
    objective: int
    rng: Array
    vacant: Array
    parent: Array
    lacks_scores: Array  # a child whose loss was remembered gets its scores only if it survives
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


@inlined
def _find_loss(
    run: Run, genomes: Genomes, scores: Scores, rows: Rows, memory: Memory, ranking: Ranking, child: int
) -> bool:
    """Take the child's loss from its parent, or from memory, or else evaluate it. True if it was evaluated."""
    parent = run.parent[child]
    key = memory.key[child] = child_key(memory, genomes, child, parent)
    entry = entry_of(key)
    share(scores, child, parent)
    run.lacks_scores[child] = False
    if key == memory.key[parent]:
        ranking.loss[child] = ranking.loss[parent]
    elif key == memory.known_keys[entry]:
        ranking.loss[child], run.lacks_scores[child] = memory.known_losses[entry], True
    else:
        inherit(scores, rows.columns, genomes, child, parent)
        ranking.loss[child] = evaluate(scores, rows, child, run.objective)
        memory.known_keys[entry], memory.known_losses[entry] = key, ranking.loss[child]
        return True
    return False


@kernel
def _evolve(
    run: Run, genomes: Genomes, scores: Scores, rows: Rows, memory: Memory, ranking: Ranking, first: int, last: int
) -> int:
    """Run generations first to last - 1. Generation 0 only evaluates. Returns the number of real evaluations."""
    run, genomes, scores = by_reference(run), by_reference(genomes), by_reference(scores)
    rows, memory, ranking = by_reference(rows), by_reference(memory), by_reference(ranking)
    size, evaluations = run.population, 0
    for generation in range(first, last):
        n_parents = size if generation else 0
        if generation:
            _breed(run, genomes, ranking)
        for child in run.vacant[:size]:
            evaluations += _find_loss(run, genomes, scores, rows, memory, ranking, child)
            ranking.size[child] = genomes.n_rules[child]
        enter(ranking, n_parents, run.vacant[:size])
        survive(ranking, n_parents + size, size)
        for child in run.vacant[:size]:
            if run.lacks_scores[child] and ranking.alive[child]:
                inherit(scores, rows.columns, genomes, child, run.parent[child])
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
    cells = population * training.n_classes * (len(training.labels) + LANES * training.n_classes)
    limits.check_memory(4 * (cells + population * max_rules * len(columns)), "the population", "lower population_size")
    domain = np.array([*(feature.n_codes for feature in training.features), training.n_classes])
    genomes = initial_genomes(domain, max_rules, population + 1, generator)
    capacity = len(genomes.n_rules)
    nobody = capacity - 1  # has no rules and no points, and is the parent of the initial population
    genomes.n_rules[nobody] = 0
    rows, memory = lay_out(training, columns), new_memory(genomes)
    scores, n_slots = new_scores(rows, capacity, max_rules), population if algorithm == "enora" else 1
    ranking = new_ranking(capacity, max_rules, n_slots, printed_crowding=settings.crowding == "printed")
    run = Run(
        population,
        objective=CODES[settings.objective],
        rng=new_rng(generator),
        vacant=np.arange(capacity + 1, dtype=np.uint32),
        parent=np.full(capacity, nobody, np.uint32),
        lacks_scores=np.zeros(capacity, bool),
        hypervolumes=np.zeros(generations + 1),
    )

    work = population * (len(rows.weights) * (len(columns) + training.n_classes) + 50 * population + 5000)
    stride, evaluations = max(1, int(CELLS_BETWEEN_RETURNS / work)), 0
    with progress.bar(algorithm, generations + 1) as report:
        for first in range(0, generations + 1, stride):
            last = min(first + stride, generations + 1)
            evaluations += _evolve(run, genomes, scores, rows, memory, ranking, first, last)
            report(last)
    living = ranking.by_size[:population]
    rule_sets = [genomes.rules[member, : genomes.n_rules[member]] for member in living]
    return PaperResult(rule_sets, ranking.loss[living], run.hypervolumes, evaluations)
