"""Sorted orders of a population. At a hundred individuals, counting with vector instructions beats searching."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner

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
