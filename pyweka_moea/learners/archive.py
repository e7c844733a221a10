"""The best solution found at each size, and the picks from a front that need no further search."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

EQUAL = 1e-12  # losses this close differ only by rounding


class Candidate(NamedTuple):
    size: int
    loss: float
    genome: Any


def non_dominated(candidates: Iterable[Candidate]) -> list[Candidate]:
    """One candidate for each point of the Pareto front, smallest first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (c.size, c.loss)):
        if not front or candidate.loss < front[-1].loss - EQUAL:
            front.append(candidate)
    return front


class Archive:
    """Dominated sizes are kept too: they are where a search for a better model of that size starts."""

    def __init__(self, least_size: int, most_size: int) -> None:
        self.least_size = least_size
        self.most_size = most_size
        self.by_size: dict[int, Candidate] = {}

    def offer(self, candidate: Candidate) -> bool:
        """Keep the candidate unless its size has a better one. True if it moves the front."""
        moves = all(c.size > candidate.size or c.loss > candidate.loss + EQUAL for c in self.by_size.values())
        held = self.by_size.get(candidate.size)
        if held is None or candidate.loss <= held.loss + EQUAL:  # an equal takes over, so the search drifts on plateaus
            self.by_size[candidate.size] = candidate
        return moves

    def front(self) -> list[Candidate]:
        return non_dominated(self.by_size.values())

    def hypervolume(self) -> float:
        """The dominated share of the box of losses from 0 to 1 and the sizes allowed. NaN if the box is flat."""
        area = 0.0
        worst = 1.0
        for candidate in self.front():
            if candidate.loss < worst and candidate.size < self.most_size:
                area += (worst - candidate.loss) * (self.most_size - candidate.size)
                worst = candidate.loss
        return area / (self.most_size - self.least_size) if self.most_size > self.least_size else math.nan


def knee(sizes: Sequence[int], losses: Sequence[float]) -> int:
    """The point farthest below the straight line between the front's two ends; the last, if none is below."""
    depths = np.interp(sizes, [sizes[0], sizes[-1]], [losses[0], losses[-1]]) - np.array(losses)
    depths[-1] += 1e-12
    return int(depths.argmax())


def penalised(sizes: Sequence[int], nats: Sequence[float], nats_per_size: float) -> int:
    """Minimum description length: the model's size, plus the nats that it leaves unexplained."""
    return int(np.argmin(np.array(nats) + nats_per_size * np.array(sizes)))
