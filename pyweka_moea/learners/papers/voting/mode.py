"""The selection of GDE3: each individual has one child and meets it alone, then NSGA-II's survival trims them."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.learners.papers.voting.losses import Loss
from pyweka_moea.learners.papers.voting.population import Population, assess, bury, hypervolume
from pyweka_moea.learners.papers.voting.selection import Ranking, enter, new_ranking, survive
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.variation import Variation, breed_one


class Contest(NamedTuple):
    ranking: Ranking
    contenders: Array  # the parents and children that are left after they have met


def new_state(population: Population, settings: VotingSettings) -> Contest:
    return Contest(new_ranking(len(population.loss), population.most_size, n_slots=1), np.zeros_like(population.vacant))


@inlined
def is_no_worse(population: Population, one: int, other: int) -> bool:
    return population.loss[one] <= population.loss[other] and population.size[one] <= population.size[other]


@kernel
def evolve(
    population: Population, state: Contest, variation: Variation, loss: Loss, first: int, volumes: Array, halt: Array
) -> int:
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
                breed_one(population, variation, trial, ranking.members[:count], index)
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


def survivors(population: Population, state: Contest) -> Array:
    return state.ranking.survivors[: population.n_members]
