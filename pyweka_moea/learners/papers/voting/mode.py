"""Multi-objective differential evolution on the paper's chromosome: DE/rand/1/bin, with the selection of GDE3.

The donor is base + F * (one - other). That holds for the number of rules. Labels have no difference but "the same" or
"not", so a donor's gene is the base's, except that where the other two differ it is drawn anew with probability F.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting.genomes import (
    INTEGER_MUTATION,
    Genomes,
    copy_genes,
    last_mutation,
    mutate_gene,
    note_edit,
)
from pyweka_moea.learners.papers.voting.losses import Loss
from pyweka_moea.learners.papers.voting.population import Population, assess, beget, bury, hypervolume
from pyweka_moea.learners.papers.voting.selection import Ranking, enter, new_ranking, survive
from pyweka_moea.learners.papers.voting.settings import VotingSettings


class Differential(NamedTuple):
    ranking: Ranking
    contenders: Array
    crossover_rate: float
    scale_factor: float


def new_state(population: Population, settings: VotingSettings) -> Differential:
    ranking = new_ranking(len(population.loss), population.most_size, n_slots=1)
    return Differential(ranking, np.zeros_like(population.vacant), settings.crossover_rate, settings.scale_factor)


@inlined
def _three_others(members: Array, target: int, rng: Array) -> tuple[int, int, int]:
    while True:
        base = members[below(rng, len(members))]
        one = members[below(rng, len(members))]
        other = members[below(rng, len(members))]
        if base != one and base != other and one != other and target != base and target != one and target != other:
            return base, one, other


@inlined
def genes_skipped(rate: float, rng: Array) -> int:
    """Before the next one that is crossed. One draw does for them all."""
    return int(min(math.log(uniform(rng)) / np.log1p(-rate), 1e9))


@inlined
def _cross_genes(
    genomes: Genomes, state: Differential, trial: int, base: int, one: int, other: int, rng: Array
) -> None:
    rules = genomes.rules
    width = rules.shape[2]
    index = genes_skipped(state.crossover_rate, rng)
    while index < genomes.n_rules[trial] * width:
        position, gene = divmod(index, width)
        value = rules[base, position, gene]
        if rules[one, position, gene] != rules[other, position, gene] and uniform(rng) < state.scale_factor:
            value = below(rng, genomes.alphabet.domain[gene])
        if value != rules[trial, position, gene]:
            rules[trial, position, gene] = value
            note_edit(genomes, trial, position)
        index += 1 + genes_skipped(state.crossover_rate, rng)


@inlined
def _cross_size(genomes: Genomes, state: Differential, trial: int, base: int, one: int, other: int, rng: Array) -> None:
    """Rounded at random. It moves by up to one more, or a population of one size could never leave it."""
    donor = genomes.n_rules[base] + state.scale_factor * (genomes.n_rules[one] - genomes.n_rules[other])
    n_classes = genomes.alphabet.domain[len(genomes.alphabet.domain) - 1]
    n_rules = min(max(int(donor + uniform(rng)) + below(rng, 3) - 1, n_classes), genomes.rules.shape[1])
    for position in range(min(n_rules, genomes.n_rules[trial]), max(n_rules, genomes.n_rules[trial])):
        note_edit(genomes, trial, position)
    genomes.n_rules[trial] = n_rules


@inlined
def _make_trial(population: Population, state: Differential, trial: int, target: int) -> None:
    """The rules past an individual's number lie dormant, and are inherited too."""
    genomes = population.genomes
    rng = population.rng
    base, one, other = _three_others(state.ranking.members[: population.n_members], target, rng)
    beget(population, trial, target)
    copy_genes(genomes.rules[target], genomes.rules[trial], genomes.rules[target].size)
    if uniform(rng) < state.crossover_rate:
        _cross_size(genomes, state, trial, base, one, other, rng)
    _cross_genes(genomes, state, trial, base, one, other, rng)
    if genomes.n_edited[trial] == 0:  # whole numbers soon agree exactly, and then differences alone would stall
        operator = INTEGER_MUTATION + below(rng, last_mutation(genomes) - INTEGER_MUTATION + 1)
        mutate_gene(genomes, trial, operator, rng)


@inlined
def is_no_worse(population: Population, one: int, other: int) -> bool:
    return population.loss[one] <= population.loss[other] and population.size[one] <= population.size[other]


@kernel
def evolve(population: Population, state: Differential, loss: Loss, first: int, volumes: Array, halt: Array) -> int:
    population = by_reference(population)
    state = by_reference(state)
    ranking = state.ranking
    count = population.n_members
    for step in range(len(volumes)):
        if halt[0] and first + step:
            return step
        is_first = first + step == 0
        n_contenders = 0
        for index in range(count):
            trial = population.vacant[index]
            target = ranking.members[index]
            if not is_first:
                _make_trial(population, state, trial, target)
            assess(population, loss, trial)
            # A trial that is no worse replaces its target. If neither dominates, both go on.
            replaces = is_first or is_no_worse(population, trial, target)
            if not replaces:
                state.contenders[n_contenders] = target
                n_contenders += 1
            if replaces or not is_no_worse(population, target, trial):
                state.contenders[n_contenders] = trial
                n_contenders += 1
        enter(ranking, 0, state.contenders[:n_contenders], population.loss, population.size)
        survive(ranking, n_contenders, count)
        bury(population, ranking.members[:count])
        volumes[step] = hypervolume(population, ranking.survivors[:count])
    return len(volumes)


def survivors(population: Population, state: Differential) -> Array:
    return state.ranking.survivors[: population.n_members]
