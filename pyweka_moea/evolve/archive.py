"""The best solution found at each size."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.evolve.selection import measure


class Candidate(NamedTuple):
    size: int
    loss: float
    genome: Any


def non_dominated(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One candidate for each point of the Pareto front, smallest first."""
    pool = list({(c.size, round(c.loss, 12)): c for c in candidates}.items())
    sizes, losses = np.array([point for point, _ in pool]).T
    levels, _ = measure(losses, sizes, 0, 0)
    return sorted((c for (_, c), level in zip(pool, levels, strict=True) if level == 0), key=lambda c: c.size)


class Archive:
    """Dominated sizes are kept too: they are where a search for a better model of that size starts."""

    def __init__(self, least_size: int, most_size: int) -> None:
        self.least_size, self.most_size = least_size, most_size
        self.by_size: dict[int, Candidate] = {}

    def offer(self, candidate: Candidate) -> bool:
        """Keep the candidate unless its size has a better one. True if it moves the front."""
        moves = all(c.size > candidate.size or c.loss > candidate.loss + 1e-12 for c in self.by_size.values())
        held = self.by_size.get(candidate.size)
        if held is None or candidate.loss <= held.loss + 1e-12:  # an equal takes over, so the search drifts on plateaus
            self.by_size[candidate.size] = candidate
        return moves

    def front(self) -> list[Candidate]:
        return non_dominated(self.by_size.values())

    def hypervolume(self) -> float:
        sizes, losses = np.array([(c.size, c.loss) for c in self.by_size.values()]).T
        return measure(losses, sizes, self.least_size, self.most_size)[1]
