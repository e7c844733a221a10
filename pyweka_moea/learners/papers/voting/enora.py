"""The paper's (mu + lambda) loop (Jimenez et al., Algorithm 1), for ENORA and NSGA-II."""

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.learners.papers.voting.genomes import cross, mutate
from pyweka_moea.learners.papers.voting.losses import Loss
from pyweka_moea.learners.papers.voting.population import Population, assess, beget, bury, hypervolume
from pyweka_moea.learners.papers.voting.selection import Ranking, enter, new_ranking, survive, tournament
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.learners.papers.voting.variation import Variation, differential_trial


def new_state(population: Population, settings: VotingSettings) -> Ranking:
    n_slots = population.n_members if settings.algorithm == "enora" else 1
    return new_ranking(len(population.loss), population.most_size, n_slots, settings.crowding == "printed")


@inlined
def _breed(population: Population, ranking: Ranking) -> None:
    """Algorithms 2 and 6. In an odd population, the last child lands in a spare place and is dropped."""
    rng = population.rng
    for index in range(0, population.n_members, 2):
        one = population.vacant[index]
        other = population.vacant[index + 1]
        for child in (one, other):
            beget(population, child, ranking.members[unsigned(tournament(ranking, population.n_members, rng))])
        cross(population.genomes, one, other, rng)
        for child in (one, other):
            mutate(population.genomes, child, rng)


@kernel
def evolve(
    population: Population, ranking: Ranking, variation: Variation, loss: Loss, first: int, volumes: Array, halt: Array
) -> int:
    population = by_reference(population)
    ranking = by_reference(ranking)
    count = population.n_members
    children = population.vacant[:count]
    for step in range(len(volumes)):
        if halt[0] and first + step:
            return step
        n_parents = count if first + step else 0
        if n_parents and variation.is_differential:
            for child in children:
                parent = tournament(ranking, count, population.rng)
                differential_trial(population, variation, child, ranking.members[:count], parent)
        elif n_parents:
            _breed(population, ranking)
        for child in children:
            assess(population, loss, child)
        enter(ranking, n_parents, children, population.loss, population.size)
        survive(ranking, n_parents + count, count)
        bury(population, ranking.members[:count])
        volumes[step] = hypervolume(population, ranking.survivors[:count])
    return len(volumes)


def survivors(population: Population, ranking: Ranking) -> Array:
    return ranking.survivors[: population.n_members]
