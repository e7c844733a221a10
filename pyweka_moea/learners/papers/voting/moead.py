"""MOEA/D on the paper's chromosome: each member of the population serves one weighting of the objectives.

Subproblem i minimises the Tchebycheff distance max(w * loss, (1 - w) * size), with w = i / (N - 1), after both
objectives are scaled to run from 0 to 1. A child of two neighbours replaces those neighbours that are no nearer.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting.losses import Loss
from pyweka_moea.learners.papers.voting.population import Population, admit, assess, bury, hypervolume
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.variation import Variation, breed_one

NEIGHBOUR_PROBABILITY = 0.9  # that parents come from the neighbourhood, and not from the whole population
MOST_REPLACED = 2  # by one child, which would otherwise fill its neighbourhood at once
TIE_BREAK = 1e-3  # times the sum of the two terms; with whole sizes, the greater term alone often ties
UTOPIA = 0.1  # how far below the best loss so far the distance is taken from, as a share of the losses' range


class Subproblems(NamedTuple):
    kept: Array  # each subproblem's member, and then the archive: the best member ever of each size
    loss_range: Array  # the losses that are scaled to 0 and to 1
    n_neighbours: int


def new_state(population: Population, settings: VotingSettings) -> Subproblems:
    """An empty entry of the archive points at the last place, whose loss is infinite."""
    nobody = len(population.loss) - 1
    population.loss[nobody] = np.inf
    kept = np.full(population.n_members + population.most_size + 1, nobody, np.uint32)
    return Subproblems(kept, np.zeros(2), min(settings.neighbours, population.n_members))


@inlined
def distance(population: Population, state: Subproblems, subproblem: int, member: int) -> float:
    weight = subproblem / (population.n_members - 1)
    loss = (population.loss[member] - state.loss_range[0]) / (state.loss_range[1] - state.loss_range[0])
    size = (population.size[member] - population.least_size) / max(population.most_size - population.least_size, 1)
    return max(weight * loss, (1 - weight) * size) + TIE_BREAK * (loss + size)


@inner
def archive(population: Population, state: Subproblems, child: int) -> None:
    entry = population.n_members + int(population.size[child])
    if population.loss[child] <= population.loss[state.kept[entry]]:
        state.kept[entry] = child
        admit(population, child)


@inlined
def _rescale(population: Population, state: Subproblems) -> None:
    best = np.inf
    worst = -np.inf
    for member in state.kept[: population.n_members]:
        best = min(best, population.loss[member])
        worst = max(worst, population.loss[member])
    spread = max(worst - best, 1e-9)
    state.loss_range[0] = best - UTOPIA * spread
    state.loss_range[1] = best + spread


@inlined
def _start(population: Population, state: Subproblems, loss: Loss) -> None:
    """The smallest go to the subproblems that care most for size, as the paper's operators remove no rule."""
    for child in population.vacant[: population.n_members]:
        assess(population, loss, child)
        archive(population, state, child)
    subproblem = 0
    for size in range(population.most_size + 1):
        for child in population.vacant[: population.n_members]:
            if population.size[child] == size:
                state.kept[subproblem] = child
                subproblem += 1


@inlined
def _visit(population: Population, state: Subproblems, variation: Variation, loss: Loss, subproblem: int) -> None:
    """Breed one child for a subproblem, and let it replace neighbours that are no nearer."""
    rng = population.rng
    count = state.n_neighbours if uniform(rng) < NEIGHBOUR_PROBABILITY else population.n_members
    first = min(max(subproblem - count // 2, 0), population.n_members - count)
    child = population.vacant[subproblem]
    breed_one(population, variation, child, state.kept[first : first + count], below(rng, count))
    assess(population, loss, child)
    archive(population, state, child)
    offset = below(rng, count)
    n_replaced = 0
    for step in range(count):
        neighbour = first + offset + step - (count if offset + step >= count else 0)
        held = distance(population, state, neighbour, state.kept[neighbour])
        if distance(population, state, neighbour, child) <= held:
            state.kept[neighbour] = child
            admit(population, child)
            n_replaced += 1
            if n_replaced == MOST_REPLACED:
                break


@kernel
def evolve(
    population: Population,
    state: Subproblems,
    variation: Variation,
    loss: Loss,
    first: int,
    volumes: Array,
    halt: Array,
) -> int:
    population = by_reference(population)
    state = by_reference(state)
    for step in range(len(volumes)):
        if halt[0] and first + step:
            return step
        if first + step == 0:
            _start(population, state, loss)
        else:
            _rescale(population, state)
            for subproblem in range(population.n_members):
                _visit(population, state, variation, loss, subproblem)
        bury(population, state.kept)
        volumes[step] = hypervolume(population, state.kept[population.n_members :])
    return len(volumes)


def survivors(population: Population, state: Subproblems) -> Array:
    archived = state.kept[population.n_members :]
    return archived[np.isfinite(population.loss[archived])]
