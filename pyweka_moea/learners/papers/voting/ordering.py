"""Putting about a hundred individuals in order, for the selection's kernels.

A generation takes some microseconds, and a sort that compares would spend most of them on branches that the processor
cannot foresee. Counting who is ahead of an entry has no branch and takes vector instructions, so at this size it wins.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined

VACANT = 2**32 - 1  # no entry has this number


class Lineup(NamedTuple):
    """Entries that are ordered by `major` and then by `minor`. No two have the same `minor`."""

    entries: Array
    major: Array
    minor: Array


def new_lineup(capacity: int) -> Lineup:
    return Lineup(np.zeros(capacity, np.uint32), np.zeros(capacity), np.zeros(capacity))


@inlined
def comes_before(major: float, minor: float, other_major: float, other_minor: float) -> bool:
    """`(major, minor) < (other_major, other_minor)`, without the branches of `and` and `or`."""
    return (major < other_major) | ((major == other_major) & (minor < other_minor))


@inlined
def place_of(lineup: Lineup, count: int, index: int) -> int:
    """How many of the first `count` entries come before this one."""
    majors = lineup.major
    minors = lineup.minor
    major = majors[unsigned(index)]
    minor = minors[unsigned(index)]
    ahead = 0
    for other in range(count):
        ahead += comes_before(majors[other], minors[other], major, minor)
    return ahead


@inlined
def index_at(lineup: Lineup, count: int, place: int) -> int:
    """The entry that would have this place. Each one that is tried narrows the range, as in quickselect."""
    low_major = low_minor = -math.inf
    high_major = high_minor = math.inf
    for index in range(count):
        major = lineup.major[index]
        minor = lineup.minor[index]
        if comes_before(low_major, low_minor, major, minor) & comes_before(major, minor, high_major, high_minor):
            ahead = place_of(lineup, count, index)
            if ahead == place:
                return index
            if ahead < place:
                low_major, low_minor = major, minor
            else:
                high_major, high_minor = major, minor
    return 0


@inlined
def merge(lineup: Lineup, n_ordered: int, count: int, ordered: Array) -> None:
    """Write all `count` entries in order, where the first `n_ordered` are in order already."""
    entries = lineup.entries
    for place in range(count):
        ordered[place] = VACANT
    for index in range(n_ordered, count):
        ordered[unsigned(place_of(lineup, count, index))] = entries[unsigned(index)]
    waiting = 0  # the next of those in order, which fill the places that are left
    for place in range(count):
        entry = entries[unsigned(waiting)]
        is_vacant = ordered[place] == VACANT
        ordered[place] = entry if is_vacant else ordered[place]
        waiting += is_vacant


@inlined
def counting_sort(keys: Array, count: int, starts: Array, order: Array) -> None:
    """Write the indexes of small whole keys in order, equals as they came. `starts` has room for each key, and one."""
    for key in range(len(starts)):
        starts[key] = 0
    for index in range(count):
        starts[unsigned(int(keys[index]) + 1)] += 1
    for key in range(1, len(starts)):
        starts[key] += starts[unsigned(key - 1)]
    for index in range(count):
        key = unsigned(int(keys[index]))
        order[starts[key]] = index
        starts[key] += 1
