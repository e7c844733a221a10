"""Rank, crowding, tournament and survival for a loss and a size (Jimenez et al., Algorithms 1 to 4).

    rank(I)     = I's level of non-domination among those in its slot
    crowding(I) = the sum over the objectives of (next value up - next value down) / (greatest - least)
    I is better than J if its rank is lower, or else if its crowding distance is greater

ENORA has a slot for each individual, and NSGA-II has one slot for all. Nothing else differs.

These kernels keep the individuals in order of loss and then size, so that ranks and distances each take one pass. A
*position* is a place in that order. pymoo_selection.py has the same steps as the paper prints them, and the tests hold
the two to the same survivors. Two habits are for the compiler alone: `unsigned` spares an index the check for a
negative one, and an array that is given a local name is looked up once and not in each turn of a loop.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below
from pyweka_moea.learners.papers.voting.ordering import Lineup, comes_before, counting_sort, index_at, merge, new_lineup

CELLS_PER_SLOT = 4  # of the table that finds a slot; with fewer, one cell could hold two borders


class Slots(NamedTuple):
    """Equal angles, each with its own levels of non-domination."""

    borders: Array  # the tangent at which each slot ends; NaN for the last, which has no end
    by_cell: Array  # the first slot in each equal step of t / (1 + t), where t is the tangent
    n_levels: Array
    first_level: Array  # where each slot's levels start in `least_size`
    least_size: Array  # of each level's members so far


class Ranking(NamedTuple):
    """The arrays down to `survives` are indexed by position."""

    members: Array
    loss: Array
    size: Array  # a whole number
    tangent: Array  # of the angle that decides the slot
    slot: Array
    level: Array
    crowding: Array
    survives: Array
    by_size: Array  # the positions, in order of size
    survivors: Array  # the individuals, in order of size
    size_starts: Array  # room for the sort by size
    lineup: Lineup  # room for the other sorts
    slots: Slots
    printed_crowding: bool


def _new_slots(n_slots: int, capacity: int) -> Slots:
    borders = np.tan(np.arange(1, n_slots) / n_slots * (math.pi / 2))
    cells = np.arange(CELLS_PER_SLOT * n_slots + 1) / (CELLS_PER_SLOT * n_slots)
    by_cell = np.searchsorted(1 - 1 / (1 + borders), cells - 1e-12).astype(np.uint32)
    n_levels, first_level = np.zeros((2, n_slots + 1), np.uint32)
    return Slots(np.append(borders, np.nan), by_cell, n_levels, first_level, np.zeros(capacity))


def new_ranking(capacity: int, most_size: int, n_slots: int, printed_crowding: bool = False) -> Ranking:
    """`capacity` must be more than the individuals."""
    return Ranking(
        **{name: np.zeros(capacity) for name in ("loss", "size", "tangent", "crowding")},
        **{name: np.zeros(capacity, np.uint32) for name in ("members", "slot", "level", "survives")},
        by_size=np.zeros(capacity, np.uint32),
        survivors=np.zeros(capacity, np.uint32),
        size_starts=np.zeros(most_size + 2, np.uint32),
        lineup=new_lineup(capacity),
        slots=_new_slots(n_slots, capacity),
        printed_crowding=printed_crowding,
    )


@inner
def enter(ranking: Ranking, n_parents: int, children: Array, loss: Array, size: Array) -> None:
    """Line 18 of Algorithm 1: the children join the parents. `loss` and `size` are indexed by individual."""
    members, losses, sizes = ranking.members, ranking.loss, ranking.size
    entries, major, minor = ranking.lineup.entries, ranking.lineup.major, ranking.lineup.minor
    count = n_parents + len(children)
    for index in range(count):
        member = members[index] if index < n_parents else children[unsigned(index - n_parents)]
        entries[index] = member
        major[index] = loss[member]
        minor[index] = size[member] * count + index  # by size, and of equals the oldest first
    merge(ranking.lineup, n_parents, count, members)
    for position in range(count):
        losses[position] = loss[members[position]]
        sizes[position] = size[members[position]]
    counting_sort(sizes, count, ranking.size_starts, ranking.by_size)


@inlined
def are_equal(losses: Array, sizes: Array, one: int, other: int) -> bool:
    """Whether two positions hold the same point of the objective space."""
    one, other = unsigned(one), unsigned(other)
    return (losses[one] == losses[other]) & (sizes[one] == sizes[other])


@inlined
def assign_slots(ranking: Ranking, count: int) -> None:
    """An individual's angle is seen from the worst corner of the population's box, with both its sides scaled to 1."""
    losses, sizes, tangents, slots = ranking.loss, ranking.size, ranking.tangent, ranking.slot
    most_loss = losses[count - 1]
    most_size = sizes[ranking.by_size[count - 1]]
    loss_span = most_loss - losses[0]
    size_span = max(most_size - sizes[ranking.by_size[0]], 1.0)
    for position in range(count):
        tangent = (most_size - sizes[position]) / size_span / ((most_loss - losses[position]) / loss_span)
        tangents[position] = tangent if losses[position] < most_loss else math.inf
    # An arc tangent is slow, so a table gives the slot or the one before it, and that one's border decides.
    by_cell, borders = ranking.slots.by_cell, ranking.slots.borders
    for position in range(count):
        slot = by_cell[unsigned(int((1 - 1 / (1 + tangents[position])) * (len(by_cell) - 1)))]
        slots[position] = slot + (tangents[position] >= borders[slot])


@inlined
def _empty_slots(ranking: Ranking, count: int) -> None:
    """A slot has no more levels than members, so that is the room which it gets."""
    slots, first_level, n_levels = ranking.slot, ranking.slots.first_level, ranking.slots.n_levels
    for slot in range(len(first_level)):
        first_level[slot] = n_levels[slot] = 0
    if len(ranking.slots.borders) > 1:
        for position in range(count):
            first_level[unsigned(slots[position] + 1)] += 1
        for slot in range(len(first_level) - 1):
            first_level[slot + 1] += first_level[slot]


@inlined
def assign_levels(ranking: Ranking, count: int) -> None:
    """Non-dominated sorting within each slot.

    All who came earlier have no greater loss. So a level dominates a new point exactly when it has a member that is
    no larger, and the point joins the first level that does not.
    """
    _empty_slots(ranking, count)
    losses, sizes, slots, levels = ranking.loss, ranking.size, ranking.slot, ranking.level
    first_level, n_levels, least_size = ranking.slots.first_level, ranking.slots.n_levels, ranking.slots.least_size
    level = 0
    for position in range(count):
        if position == 0 or not are_equal(losses, sizes, position, position - 1):  # a copy shares the level before it
            slot = slots[position]
            size = sizes[position]
            level = 0
            while level < n_levels[slot] and least_size[unsigned(first_level[slot] + level)] <= size:
                level += 1
            least_size[unsigned(first_level[slot] + level)] = size
            n_levels[slot] = max(n_levels[slot], level + 1)
        levels[position] = level


@inlined
def crowding_term(value: float, gap: float, least: float, most: float, printed: bool) -> float:
    """Algorithm 4 for one objective, between its two ends.

    As `printed` in its line 8, all who share an end's value are infinite too. With a whole number of rules they are
    many, and their copies push out the middle of the front.
    """
    if printed & ((value == least) | (value == most)):
        return math.inf
    return gap / (most - least) if most > least else 0.0


@inlined
def assign_crowding(ranking: Ranking, count: int) -> None:
    """Algorithm 4: over the whole population, not level by level. First along the losses, then along the sizes."""
    crowding = ranking.crowding
    printed = ranking.printed_crowding
    losses = ranking.loss
    least, most = losses[0], losses[count - 1]
    for position in range(1, count - 1):
        gap = losses[unsigned(position + 1)] - losses[unsigned(position - 1)]
        crowding[unsigned(position)] = crowding_term(losses[unsigned(position)], gap, least, most, printed)
    crowding[0] = crowding[count - 1] = math.inf

    sizes = ranking.size
    order = ranking.by_size
    least, most = sizes[order[0]], sizes[order[count - 1]]
    for index in range(1, count - 1):
        position = order[unsigned(index)]
        gap = sizes[order[unsigned(index + 1)]] - sizes[order[unsigned(index - 1)]]
        crowding[position] += crowding_term(sizes[position], gap, least, most, printed)
    crowding[order[0]] = crowding[order[count - 1]] = math.inf


@inner
def rank(ranking: Ranking, count: int) -> None:
    """All that Algorithm 3 compares."""
    if len(ranking.slots.borders) > 1:
        assign_slots(ranking, count)
    assign_levels(ranking, count)
    assign_crowding(ranking, count)


@inlined
def tournament(ranking: Ranking, count: int, rng: Array) -> int:
    """Algorithms 2 and 3: the position of the better of two, which is the lower level and then the greater distance."""
    one = unsigned(below(rng, count))
    other = unsigned(below(rng, count))
    levels, crowding = ranking.level, ranking.crowding
    wins = comes_before(levels[one], -crowding[one], levels[other], -crowding[other])
    return signed(one if wins else other)


@inlined
def _last_level(ranking: Ranking, count: int, keep: int) -> tuple[int, int]:
    """The worst level that has survivors, and how many places the better levels leave for it."""
    levels = ranking.level
    level = 0
    room = keep
    while True:
        n_members = 0
        for position in range(count):
            n_members += levels[position] == level
        if n_members >= room:
            return level, room
        room -= n_members
        level += 1


@inlined
def _line_up(ranking: Ranking, count: int, level: int) -> int:
    """Put a level's positions in the lineup, whose order is then from worst to best. Returns how many they are.

    The paper leaves equal distances open. We take the newest copy of every point, then the second newest, and so on.
    Left to chance, copies of one point drive out all the others within a few hundred generations.
    """
    losses, sizes, levels, crowding = ranking.loss, ranking.size, ranking.level, ranking.crowding
    entries, major, minor = ranking.lineup.entries, ranking.lineup.major, ranking.lineup.minor
    n_lined_up = 0
    newer_copies = -1
    for position in range(count - 1, -1, -1):
        is_copy = are_equal(losses, sizes, position, min(position + 1, count - 1))
        newer_copies = (newer_copies + 1) * is_copy
        # To spare a branch, everyone is written down, and the next one overwrites those of other levels.
        entries[unsigned(n_lined_up)] = position
        major[unsigned(n_lined_up)] = crowding[unsigned(position)]
        minor[unsigned(n_lined_up)] = n_lined_up - newer_copies * count
        n_lined_up += levels[unsigned(position)] == level
    return n_lined_up


@inlined
def _mark_survivors(ranking: Ranking, count: int, keep: int) -> None:
    """Whole levels survive while they fit. Of the next level, those with the greatest distances do."""
    last_level, room = _last_level(ranking, count, keep)
    levels, survives = ranking.level, ranking.survives
    for position in range(count):
        survives[position] = levels[position] < last_level
    n_rivals = _line_up(ranking, count, last_level)
    positions, major, minor = ranking.lineup.entries, ranking.lineup.major, ranking.lineup.minor
    weakest = unsigned(index_at(ranking.lineup, n_rivals, n_rivals - room))
    for index in range(n_rivals):
        survives[positions[index]] = not comes_before(major[index], minor[index], major[weakest], minor[weakest])


@inlined
def _close_up(ranking: Ranking, count: int) -> None:
    """Move the survivors to the first positions. Here too everyone is written, and the losers are overwritten."""
    members, losses, sizes, survives = ranking.members, ranking.loss, ranking.size, ranking.survives
    n_kept = 0
    for position in range(count):
        members[unsigned(n_kept)] = members[position]
        losses[unsigned(n_kept)] = losses[position]
        sizes[unsigned(n_kept)] = sizes[position]
        n_kept += signed(survives[position])
    counting_sort(sizes, n_kept, ranking.size_starts, ranking.by_size)


@inner
def survive(ranking: Ranking, count: int, keep: int) -> None:
    """Line 19 of Algorithm 1: keep the best `keep` of `count`. They are then ranked anew, for the tournaments."""
    rank(ranking, count)
    _mark_survivors(ranking, count, keep)
    _close_up(ranking, count)
    rank(ranking, keep)
    survivors, members, by_size = ranking.survivors, ranking.members, ranking.by_size
    for index in range(keep):
        survivors[index] = members[by_size[index]]
