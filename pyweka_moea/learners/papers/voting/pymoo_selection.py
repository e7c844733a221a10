"""ENORA's selection for any pymoo problem, as Jimenez et al. print it in Algorithms 1 to 4.

selection.py is the same for a loss and a size, and is quick. This one is for reading, and for changing.
`objectives` is pymoo's F: a row for each individual, and a column for each objective that is made small.
"""

import math
from typing import Any

import numpy as np
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.selection import Selection
from pymoo.core.survival import Survival

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError


def slots(objectives: Array, population_size: int, corner: str) -> Array:
    """The paper names the slots and does not define them, so this is a reconstruction.

    Scale each objective to h in [0, 1], with 0 at the `corner`. Of l objectives, each neighbouring pair has an angle
    a_j = arctan(h_(j+1) / h_j). With d = floor(N ^ (1 / (l-1))), the slot is the sum of d^j * floor(d * a_j / (pi/2)).
    """
    n_angles = objectives.shape[1] - 1
    d = int(population_size ** (1 / max(n_angles, 1)) + 1e-9)  # a whole root may come out just too low
    spans = np.ptp(objectives, axis=0)
    origin = objectives.max(axis=0) if corner == "worst" else objectives.min(axis=0)
    h = abs(objectives - origin) / np.where(spans > 0, spans, 1)
    angles = np.where(h[:, :-1] > 0, np.arctan2(h[:, 1:], h[:, :-1]), math.pi / 2)
    return np.minimum(d * (angles / (math.pi / 2)), d - 1).astype(int) @ d ** np.arange(n_angles)


def _dominates(objectives: Array) -> Array:
    """`[one, other]`: whether one is no worse in any objective, and better in some."""
    one, other = objectives[:, None], objectives[None, :]
    return np.asarray((one <= other).all(axis=2) & (one < other).any(axis=2))


def ranks(objectives: Array, population_size: int, corner: str) -> Array:
    """Each individual's level of non-domination in its slot, from 0."""
    slot = slots(objectives, population_size, corner)
    dominates = _dominates(objectives) & (slot[:, None] == slot[None, :])
    rank = np.zeros(len(objectives), int)
    remaining = np.ones(len(objectives), bool)
    while remaining.any():
        remaining = dominates[remaining].any(axis=0)  # those whom one of the remaining dominates
        rank += remaining
    return rank


def _in_order(objectives: Array) -> Array:
    """By the first objective, then by the next, and of equals the oldest first."""
    return np.lexsort(objectives.T[::-1])


def crowding_distances(objectives: Array) -> Array:
    """Algorithm 4, except that only one at each end of an objective is infinitely far, and not all its equals."""
    distances = np.zeros(len(objectives))
    ties = _in_order(objectives)
    for values in objectives.T:
        order = ties[np.argsort(values[ties], kind="stable")]
        if np.ptp(values) > 0:
            distances[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / np.ptp(values)
        distances[order[[0, -1]]] = math.inf
    return distances


class _Slotted:
    def __init__(self, corner: str = "auto") -> None:
        super().__init__()
        if corner not in ("auto", "worst", "best"):
            raise InputError(f"corner must be 'auto', 'worst' or 'best', not {corner!r}")
        self.corner = corner

    def corner_for(self, problem: Problem) -> str:
        return getattr(problem, "slot_corner", "best") if self.corner == "auto" else self.corner


class EnoraSurvival(_Slotted, Survival):
    """ENORA's survival: by level of non-domination within a slot of the objective space, and then by crowding.

    The slots fan out from the "worst" or the "best" `corner` of the population's box. "auto" is the worst for a
    RuleProblem, as in `enora`: from the best, each slot keeps a bad model of the largest size. For other problems it is
    the best: from the worst, half the slots of ZDT1 miss its front.

    It takes any number of objectives. Where a problem has constraints, pymoo keeps the feasible individuals first.
    Each survivor gets the `rank` and `crowding` that it has among the survivors. pymoo takes those of rank 0 for the
    result, so a survivor that is dominated, even from another slot, has its level plus one.
    """

    def _do(self, problem: Problem, pop: Population, *arguments: Any, n_survive: int, **options: Any) -> Population:
        """Line 19 of Algorithm 1. It leaves ties open, and we take the newest copy of each point before any second."""
        objectives, corner = pop.get("F"), self.corner_for(problem)
        rank, crowding = ranks(objectives, n_survive, corner), crowding_distances(objectives)
        newer_copies = np.triu((objectives[:, None] == objectives[None, :]).all(axis=2), 1).sum(axis=1)
        best = sorted(_in_order(objectives), key=lambda i: (rank[i], -crowding[i], newer_copies[i]))
        kept = np.sort(best[:n_survive])  # so that the oldest stay first
        survivors, objectives = pop[kept], objectives[kept]
        is_dominated = _dominates(objectives).any(axis=0)
        survivors.set(rank=ranks(objectives, n_survive, corner) + is_dominated, crowding=crowding_distances(objectives))
        return survivors


class EnoraSelection(_Slotted, Selection):
    """ENORA's binary tournament for parents, with the `corner` of `EnoraSurvival`. A lesser violation wins first."""

    def _do(
        self, problem: Problem, pop: Population, n_select: int, n_parents: int, *, random_state: Any, **options: Any
    ) -> Array:
        objectives, violation = pop.get("F"), pop.get("CV")[:, 0]
        rank, crowding = ranks(objectives, len(pop), self.corner_for(problem)), crowding_distances(objectives)

        def tournament() -> int:
            """Algorithms 2 and 3."""
            i = random_state.integers(len(pop))
            j = random_state.integers(len(pop))
            return i if (violation[i], rank[i], -crowding[i]) < (violation[j], rank[j], -crowding[j]) else j

        return np.array([[tournament() for _ in range(n_parents)] for _ in range(n_select)])
