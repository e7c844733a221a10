"""Rank, crowding, tournament and survival for two minimised objectives (Jimenez et al., Algorithms 1 to 4).

ENORA and NSGA-II differ only in `assign_slots`: NSGA-II has a single slot.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below

FREE = 2**32 - 1  # a place in an order that no one has yet


class Lineup(NamedTuple):
    """Scratch space: the individuals side by side with their two keys."""

    members: Array
    major: Array
    minor: Array


def new_lineup(capacity: int) -> Lineup:
    return Lineup(np.zeros(capacity, np.uint32), np.zeros(capacity), np.zeros(capacity))


@inlined
def _place_of(lineup: Lineup, count: int, index: int) -> int:
    major, minor, ahead = lineup.major[index], lineup.minor[index], 0
    for other in range(count):
        wins_tie = (lineup.minor[other] < minor) | ((lineup.minor[other] == minor) & (other < index))
        ahead += (lineup.major[other] < major) | ((lineup.major[other] == major) & wins_tie)
    return ahead


@inner
def merge(order: Array, n_sorted: int, newcomers: Array, major: Array, minor: Array, lineup: Lineup) -> None:
    """Add to `order[:n_sorted]`, which ascends by (major, minor). Each newcomer goes behind its equals."""
    count = n_sorted + len(newcomers)
    for index in range(count):
        member = order[index] if index < n_sorted else newcomers[unsigned(index - n_sorted)]
        lineup.members[index], lineup.major[index], lineup.minor[index] = member, major[member], minor[member]
        order[index] = FREE
    for index in range(n_sorted, count):
        order[unsigned(_place_of(lineup, count, index))] = lineup.members[index]
    waiting = 0
    for place in range(count):
        is_free, next_sorted = order[place] == FREE, lineup.members[unsigned(waiting)]
        order[place] = next_sorted if is_free else order[place]
        waiting += is_free


@inlined
def counting_sort(members: Array, whole_numbers: Array, starts: Array, order: Array) -> None:
    """Put the members into `order` by their whole number, equals as they stand. `starts` is scratch space."""
    for number in range(len(starts)):
        starts[number] = 0
    for member in members:
        starts[unsigned(int(whole_numbers[member]) + 1)] += 1
    for number in range(1, len(starts)):
        starts[number] += starts[number - 1]
    for member in members:
        number = unsigned(int(whole_numbers[member]))
        order[starts[number]] = member
        starts[number] += 1


class Ranking(NamedTuple):
    """The orders list the individuals being ranked. The arrays before them are indexed by individual."""

    loss: Array
    size: Array  # a whole number
    crowding: Array
    novelty: Array
    slot: Array
    level: Array
    alive: Array
    by_loss: Array
    by_size: Array
    by_merit: Array
    slot_start: Array
    slot_levels: Array
    level_last: Array
    size_start: Array
    borders: Array  # between the slots, as slopes
    lineup: Lineup
    printed_crowding: bool


def new_ranking(loss: Array, size: Array, most_size: int, n_slots: int, printed_crowding: bool = False) -> Ranking:
    """`loss` and `size` must have more places than there are individuals, and than there are slots."""
    reals = np.zeros((2, len(loss)))
    wholes = np.zeros((9, len(loss)), np.uint32)
    borders = np.tan(np.arange(1, n_slots) / n_slots * (math.pi / 2))
    size_start = np.zeros(most_size + 2, np.uint32)
    return Ranking._make((loss, size, *reals, *wholes, size_start, borders, new_lineup(len(loss)), printed_crowding))


@inlined
def enter(ranking: Ranking, count: int, newcomers: Array) -> None:
    """Add evaluated individuals to the `count` that are being ranked."""
    merge(ranking.by_loss, count, newcomers, ranking.loss, ranking.size, ranking.lineup)
    counting_sort(ranking.by_loss[: count + len(newcomers)], ranking.size, ranking.size_start, ranking.by_size)


@inlined
def assign_slots(ranking: Ranking, count: int) -> None:
    """ENORA's radial slots: equal angles seen from the worst corner of the population's box of objectives."""
    most_loss, most_size = ranking.loss[ranking.by_loss[count - 1]], ranking.size[ranking.by_size[count - 1]]
    loss_span = most_loss - ranking.loss[ranking.by_loss[0]]
    size_span = max(most_size - ranking.size[ranking.by_size[0]], 1.0)
    for member in ranking.by_loss[:count]:
        slope, slot = math.inf, 0
        if ranking.loss[member] < most_loss:
            slope = (most_size - ranking.size[member]) / size_span / ((most_loss - ranking.loss[member]) / loss_span)
        for border in range(len(ranking.borders)):
            slot += slope >= ranking.borders[border]
        ranking.slot[member] = slot


@inlined
def assign_levels(ranking: Ranking, count: int) -> None:
    """Non-domination levels within each slot.

    In order of loss, a level dominates a newcomer exactly when the level's latest member does.
    """
    n_slots = len(ranking.borders) + 1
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
def rank(ranking: Ranking, count: int) -> None:
    if len(ranking.borders):
        assign_slots(ranking, count)
    assign_levels(ranking, count)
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
def survive(ranking: Ranking, count: int, keep: int) -> None:
    """Keep the best `keep` of `count`, mark them in `alive`, and rank them among themselves.

    The paper leaves ties open. We share the places evenly among the tied points, newest individual first: left to
    chance, copies of one point drive out all the others within a few hundred generations.
    """
    rank(ranking, count)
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
            contenders[tied] = member
            tied += 1
    merge(contenders, 0, contenders[:tied], ranking.crowding, ranking.novelty, ranking.lineup)
    for position in range(tied - room, tied):
        ranking.alive[contenders[position]] = 1
    _keep_alive(ranking.by_loss, count, ranking.alive)
    _keep_alive(ranking.by_size, count, ranking.alive)
    rank(ranking, keep)
