"""Rank, crowding, tournament and survival for two minimised objectives (Jimenez et al., Algorithms 1 to 4).

ENORA and NSGA-II differ only in `assign_slots`: NSGA-II has a single slot.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.bits import unsigned
from pyweka_moea.compiled.jit import inlined, inner, kernel
from pyweka_moea.compiled.rng import below
from pyweka_moea.data.dataset import Array


class Ranking(NamedTuple):
    """Everything but the orders is indexed by individual. The orders list the individuals being ranked."""

    loss: Array
    size: Array
    slot: Array
    level: Array
    crowding: Array
    novelty: Array
    by_loss: Array
    by_size: Array
    by_merit: Array
    slot_start: Array
    slot_levels: Array
    level_last: Array
    alive: Array
    printed_crowding: bool


def new_ranking(capacity: int, printed_crowding: bool = False) -> Ranking:
    real = ("loss", "size", "crowding", "novelty")
    arrays = (np.zeros(capacity, float if name in real else np.uint32) for name in Ranking._fields[:-1])
    return Ranking._make((*arrays, printed_crowding))


@inlined
def insert_sorted(order: Array, count: int, member: int, first: Array, second: Array) -> None:
    """Insert into order[:count], which ascends by (first, second), behind its equals."""
    major, minor = first[member], second[member]
    low, span = 0, count
    while span > 0:
        half = span >> 1
        other = order[unsigned(low + half)]
        behind = (first[other] < major) | ((first[other] == major) & (second[other] <= minor))
        low = low + span - half if behind else low
        span = half
    for position in range(count, low, -1):
        order[unsigned(position)] = order[unsigned(position - 1)]
    order[low] = member


@inlined
def enter(ranking: Ranking, count: int, member: int) -> None:
    """Add an evaluated individual to the `count` that are being ranked."""
    insert_sorted(ranking.by_loss, count, member, ranking.loss, ranking.size)
    insert_sorted(ranking.by_size, count, member, ranking.size, ranking.loss)


@inlined
def assign_slots(ranking: Ranking, count: int, n_slots: int) -> None:
    """ENORA's radial slots: equal angles seen from the worst corner of the population's box of objectives."""
    most_loss, most_size = ranking.loss[ranking.by_loss[count - 1]], ranking.size[ranking.by_size[count - 1]]
    loss_span = most_loss - ranking.loss[ranking.by_loss[0]]
    size_span = most_size - ranking.size[ranking.by_size[0]]
    slot, loss, size = 0, math.nan, math.nan
    for position in range(count):
        member = ranking.by_loss[position]
        if n_slots > 1 and (ranking.loss[member] != loss or ranking.size[member] != size):  # copies are neighbours
            slot, loss, size = n_slots - 1, ranking.loss[member], ranking.size[member]
            if loss < most_loss:
                height = (most_size - size) / size_span if size_span > 0 else 0.0
                angle = math.atan(height / ((most_loss - loss) / loss_span))
                slot = min(int(n_slots * angle / (math.pi / 2)), n_slots - 1)
        ranking.slot[member] = slot


@inlined
def assign_levels(ranking: Ranking, count: int, n_slots: int) -> None:
    """Non-domination levels within each slot.

    In order of loss, a level dominates a newcomer exactly when the level's latest member does.
    """
    for slot in range(n_slots + 1):
        ranking.slot_start[slot] = 0
        ranking.slot_levels[slot] = 0
    if n_slots > 1:
        for position in range(count):
            ranking.slot_start[ranking.slot[ranking.by_loss[position]] + 1] += 1
        for slot in range(n_slots):
            ranking.slot_start[slot + 1] += ranking.slot_start[slot]
    for position in range(count):
        member = ranking.by_loss[position]
        slot, loss, size = ranking.slot[member], ranking.loss[member], ranking.size[member]
        level = 0
        while level < ranking.slot_levels[slot]:
            last = ranking.level_last[unsigned(ranking.slot_start[slot] + level)]
            if ranking.size[last] > size or (ranking.size[last] == size and ranking.loss[last] == loss):
                break
            level += 1
        ranking.level_last[unsigned(ranking.slot_start[slot] + level)] = member
        ranking.slot_levels[slot] = max(ranking.slot_levels[slot], level + 1)
        ranking.level[member] = level


@inlined
def add_crowding(crowding: Array, order: Array, count: int, objective: Array, printed: bool) -> None:
    """Algorithm 4 for one objective, over the whole population.

    Only the two ends of the order are infinite. As `printed` in its line 8, so are all who share an end's value; with
    a whole number of rules they are many, and their copies push out the middle of the front.
    """
    least, most = objective[order[0]], objective[order[count - 1]]
    crowding[order[0]] = crowding[order[count - 1]] = math.inf
    for position in range(1, count - 1):
        member = order[unsigned(position)]
        if printed and (objective[member] == least or objective[member] == most):
            crowding[member] = math.inf
        elif most > least:
            gap = objective[order[unsigned(position + 1)]] - objective[order[unsigned(position - 1)]]
            crowding[member] += gap / (most - least)


@inner
def rank(ranking: Ranking, count: int, n_slots: int) -> None:
    assign_slots(ranking, count, n_slots)
    assign_levels(ranking, count, n_slots)
    for position in range(count):
        ranking.crowding[ranking.by_loss[position]] = 0.0
    add_crowding(ranking.crowding, ranking.by_loss, count, ranking.loss, ranking.printed_crowding)
    add_crowding(ranking.crowding, ranking.by_size, count, ranking.size, ranking.printed_crowding)


@inlined
def is_better(ranking: Ranking, one: int, other: int) -> bool:
    """Algorithm 3."""
    level, rival = ranking.level[one], ranking.level[other]
    return (level < rival) | ((level == rival) & (ranking.crowding[one] > ranking.crowding[other]))


@inlined
def tournament(ranking: Ranking, count: int, rng: Array) -> int:
    """Algorithm 2."""
    one, other = ranking.by_loss[below(rng, count)], ranking.by_loss[below(rng, count)]
    return one if is_better(ranking, one, other) else other


@inlined
def _keep_alive(order: Array, count: int, alive: Array) -> None:
    kept = 0
    for position in range(count):
        member = order[position]
        order[unsigned(kept)] = member
        kept += alive[member]


@inner
def survive(ranking: Ranking, count: int, keep: int, n_slots: int) -> None:
    """Keep the best `keep` of `count`, mark them in `alive`, and rank them among themselves.

    The paper leaves ties open. We share the places evenly among the tied points, newest individual first: left to
    chance, copies of one point drive out all the others within a few hundred generations.
    """
    rank(ranking, count, n_slots)
    in_level = ranking.level_last
    for level in range(count):
        in_level[level] = 0
    for position in range(count):
        in_level[ranking.level[ranking.by_loss[position]]] += 1
    last_level, room = 0, keep
    while in_level[last_level] < room:
        room -= in_level[last_level]
        last_level += 1
    # Only the level that does not fit whole needs its crowding compared.
    contenders, tied, copies, previous = ranking.by_merit, 0, 0, ranking.by_loss[0]
    for position in range(count - 1, -1, -1):
        member = ranking.by_loss[position]
        ranking.alive[member] = ranking.level[member] < last_level
        if ranking.level[member] == last_level:
            same = (ranking.loss[member] == ranking.loss[previous]) & (ranking.size[member] == ranking.size[previous])
            copies, previous = (copies + 1) * same * (tied > 0), member
            ranking.novelty[member] = -copies
            insert_sorted(contenders, tied, member, ranking.crowding, ranking.novelty)
            tied += 1
    for position in range(tied - room, tied):
        ranking.alive[contenders[position]] = 1
    _keep_alive(ranking.by_loss, count, ranking.alive)
    _keep_alive(ranking.by_size, count, ranking.alive)
    rank(ranking, keep, n_slots)


@inlined
def hypervolume(ranking: Ranking, count: int, least_size: float, most_size: float) -> float:
    """The dominated share of the box loss in [0, 1] by size in [least, most]. NaN if the box is flat."""
    area, best = 0.0, 1.0
    for position in range(count):
        member = ranking.by_size[position]
        if ranking.loss[member] < best and ranking.size[member] < most_size:
            area += (best - ranking.loss[member]) * (most_size - ranking.size[member])
            best = ranking.loss[member]
    return area / (most_size - least_size) if most_size > least_size else math.nan


@kernel
def _measure(ranking: Ranking, count: int, least_size: float, most_size: float) -> float:
    for member in range(count):
        enter(ranking, member, member)
    assign_levels(ranking, count, 1)
    return hypervolume(ranking, count, least_size, most_size)


def measure(loss: Array, size: Array, least_size: float, most_size: float) -> tuple[Array, float]:
    """The non-domination levels and the hypervolume of a set of points."""
    ranking = new_ranking(len(loss) + 1)
    ranking.loss[:-1], ranking.size[:-1] = loss, size
    volume = _measure(ranking, len(loss), float(least_size), float(most_size))
    return ranking.level[:-1], volume
