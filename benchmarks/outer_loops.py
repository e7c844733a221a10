"""The memetic search's outer loop, one subproblem for each size, against ENORA and NSGA-II around the same tabu search.

Each gets the same number of tasks of the same work. Figures are the mean training hypervolume of 5 seeds.
"""

import numpy as np
import pandas as pd
from common import PAPER_SIX, in_parallel, parser, paths, show, table

from pyweka_moea.evolve.selection import enter, new_ranking, survive
from pyweka_moea.learners.encoding.training import prepare
from pyweka_moea.learners.voting.filling import filled_columns, modes
from pyweka_moea.learners.voting.memetic import FRESH_SHARE, NEIGHBOUR_SHARE, ROUNDS, MemeticSearch
from pyweka_moea.learners.voting.settings import VotingSettings

POPULATION = 24


class PopulationSearch(MemeticSearch):
    """Parents come from tournaments in a population. The archive still keeps every size's best, for the result."""

    population, n_slots = (), 1

    def _survivors(self):
        ranking, count = new_ranking(2 * POPULATION + 1, self.max_rules, self.n_slots), len(self.population)
        ranking.loss[:count], ranking.size[:count] = np.array([(c.loss, c.size) for c in self.population]).T
        enter(ranking, 0, np.arange(count, dtype=np.uint32))
        survive(ranking, count, min(count, POPULATION))
        alive = sorted(np.flatnonzero(ranking.alive), key=lambda i: (ranking.level[i], -ranking.crowding[i]))
        return [self.population[member] for member in alive]

    def _child(self, size, work):
        choice, parent = self.generator.random(), None
        if self.population and choice >= FRESH_SHARE:
            size, _, parent = self.population[self.generator.integers(len(self.population), size=2).min()]
            size += self.generator.choice([-2, -1, 1, 2]) * (choice < FRESH_SHARE + NEIGHBOUR_SHARE)
        return self.task(int(np.clip(size, self.sizes[0], self.sizes[-1])), parent, work)

    def propose(self, round_number):
        self.population = self._survivors() if self.population else []
        sizes, work = self.subproblems(round_number)
        return [self._child(size, work) for size in sizes]


def final_hypervolume(task):
    path, loop, seed = task
    training = prepare(table(path), "mdl")
    columns, generator = filled_columns(training, modes(training)), np.random.default_rng(seed)
    kind = MemeticSearch if loop == "per size" else PopulationSearch
    search = kind(training, columns, VotingSettings(), training.n_classes + 10, generator)
    search.n_slots = POPULATION if loop == "ENORA" else 1
    for number in range(ROUNDS):
        for job in search.propose(number):
            candidate = job(np.zeros(1, np.uint8))
            search.archive.offer(candidate)
            if kind is PopulationSearch:
                search.population.append(candidate)
    return search.archive.hypervolume()


if __name__ == "__main__":
    files = paths(parser(__doc__).parse_args().data, PAPER_SIX)
    tasks = [(path, loop, seed) for path in files for loop in ("per size", "ENORA", "NSGA-II") for seed in range(5)]
    rows = [
        (path.stem, loop, v) for (path, loop, _), v in zip(tasks, in_parallel(final_hypervolume, tasks), strict=True)
    ]
    means = pd.DataFrame(rows, columns=["data", "loop", "volume"]).pivot_table("volume", "data", "loop", sort=False)
    means.loc["mean"] = means.mean()
    show(means, 4)
