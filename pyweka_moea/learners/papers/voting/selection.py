"""Rank, crowding, tournament and survival for two minimised objectives (Jimenez et al., Algorithms 1 to 4).

ENORA and NSGA-II differ only in `assign_slots`: NSGA-II has a single slot. The individuals stand in order of loss and
then size. At a hundred of them, counting with vector instructions finds a place sooner than searching does.
"""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below

CELLS_PER_SLOT = 4  # enough that no cell holds two borders


class Lineup(NamedTuple):
    """Individuals side by side, to be ordered by `major` and then `minor`. No two have the same `minor`."""

    members: Array
    major: Array
    minor: Array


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
    size_start: Array
    borders: Array  # between the slots, as tangents, and then NaN
    cell_slot: Array  # a table that finds the slot to within one
    slot_start: Array
    slot_levels: Array
    level_size: Array  # of each level's latest member
    lineup: Lineup
    printed_crowding: bool


def new_ranking(capacity: int, most_size: int, n_slots: int, printed_crowding: bool = False) -> Ranking:
    """`capacity` must be more than the individuals, and than the slots."""
    borders = np.tan(np.arange(1, n_slots) / n_slots * (math.pi / 2))
    cells = np.arange(CELLS_PER_SLOT * n_slots + 1) / (CELLS_PER_SLOT * n_slots)
    return Ranking(
        members=np.zeros(capacity, np.uint32),
        loss=np.zeros(capacity),
        size=np.zeros(capacity),
        tangent=np.zeros(capacity),
        slot=np.zeros(capacity, np.uint32),
        level=np.zeros(capacity, np.uint32),
        crowding=np.zeros(capacity),
        survives=np.zeros(capacity, np.uint32),
        by_size=np.zeros(capacity, np.uint32),
        survivors=np.zeros(capacity, np.uint32),
        size_start=np.zeros(most_size + 2, np.uint32),
        borders=np.append(borders, np.nan),
        cell_slot=np.searchsorted(1 - 1 / (1 + borders), cells - 1e-12).astype(np.uint32),
        slot_start=np.zeros(capacity + 1, np.uint32),
        slot_levels=np.zeros(capacity, np.uint32),
        level_size=np.zeros(capacity),
        lineup=Lineup(np.zeros(capacity, np.uint32), np.zeros(capacity), np.zeros(capacity)),
        printed_crowding=printed_crowding,
    )


@inlined
def comes_before(major: float, minor: float, other_major: float, other_minor: float) -> bool:
    return (major < other_major) | ((major == other_major) & (minor < other_minor))


@inlined
def place_of(lineup: Lineup, count: int, index: int) -> int:
    majors = lineup.major
    minors = lineup.minor
    major = majors[unsigned(index)]
    minor = minors[unsigned(index)]
    ahead = 0
    for other in range(count):
        ahead += comes_before(majors[other], minors[other], major, minor)
    return ahead


@inlined
def sort_by_size(ranking: Ranking, count: int) -> None:
    """A counting sort, in which equals keep their order."""
    starts = ranking.size_start
    sizes = ranking.size
    by_size = ranking.by_size
    for size in range(len(starts)):
        starts[size] = 0
    for position in range(count):
        starts[unsigned(int(sizes[position]) + 1)] += 1
    for size in range(1, len(starts)):
        starts[size] += starts[unsigned(size - 1)]
    for position in range(count):
        size = unsigned(int(sizes[position]))
        by_size[starts[size]] = position
        starts[size] += 1


@inner
def enter(ranking: Ranking, n_ranked: int, newcomers: Array, loss: Array, size: Array) -> None:
    """Add to those that are being ranked. Each newcomer goes behind its equals. `loss` and `size` are by individual."""
    lineup = ranking.lineup
    members = ranking.members
    sources = ranking.by_size  # free until the end
    count = n_ranked + len(newcomers)
    for index in range(count):
        member = members[index] if index < n_ranked else newcomers[unsigned(index - n_ranked)]
        lineup.members[index] = member
        lineup.major[index] = loss[member]
        lineup.minor[index] = size[member] * count + index
        sources[index] = count
    for index in range(n_ranked, count):
        sources[unsigned(place_of(lineup, count, index))] = index
    waiting = 0
    for position in range(count):
        is_free = sources[position] == count
        member = lineup.members[unsigned(waiting if is_free else signed(sources[position]))]
        waiting += is_free
        members[position] = member
        ranking.loss[position] = loss[member]
        ranking.size[position] = size[member]
    sort_by_size(ranking, count)


@inlined
def assign_slots(ranking: Ranking, count: int) -> None:
    """ENORA's radial slots: equal angles seen from the worst corner of the population's box of objectives."""
    losses = ranking.loss
    sizes = ranking.size
    tangents = ranking.tangent
    most_loss = losses[count - 1]
    most_size = sizes[ranking.by_size[count - 1]]
    loss_span = most_loss - losses[0]
    size_span = max(most_size - sizes[ranking.by_size[0]], 1.0)
    for position in range(count):
        tangent = (most_size - sizes[position]) / size_span / ((most_loss - losses[position]) / loss_span)
        tangents[position] = tangent if losses[position] < most_loss else math.inf
    cell_slot = ranking.cell_slot
    borders = ranking.borders
    slots = ranking.slot
    for position in range(count):
        slot = cell_slot[unsigned(int((1 - 1 / (1 + tangents[position])) * (len(cell_slot) - 1)))]
        slots[position] = slot + (tangents[position] >= borders[slot])


@inlined
def assign_levels(ranking: Ranking, count: int) -> None:
    """Non-domination levels within each slot.

    In order of loss, a level dominates a new point exactly when the level's latest member is no larger.
    """
    n_slots = len(ranking.borders)
    starts = ranking.slot_start
    n_levels = ranking.slot_levels
    slots = ranking.slot
    losses = ranking.loss
    sizes = ranking.size
    level_size = ranking.level_size
    levels = ranking.level
    for slot in range(n_slots):
        starts[slot + 1] = 0
        n_levels[slot] = 0
    if n_slots > 1:
        for position in range(count):
            starts[unsigned(slots[position] + 1)] += 1
        for slot in range(n_slots):
            starts[slot + 1] += starts[slot]
    level = 0
    for position in range(count):
        before = unsigned(max(position - 1, 0))
        if (position == 0) | (losses[position] != losses[before]) | (sizes[position] != sizes[before]):
            slot = slots[position]
            level = 0
            while level < n_levels[slot] and level_size[unsigned(starts[slot] + level)] <= sizes[position]:
                level += 1
            level_size[unsigned(starts[slot] + level)] = sizes[position]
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
    """Over the whole population, not level by level."""
    crowding = ranking.crowding
    printed = ranking.printed_crowding
    losses = ranking.loss
    least = losses[0]
    most = losses[count - 1]
    for position in range(1, count - 1):
        gap = losses[unsigned(position + 1)] - losses[unsigned(position - 1)]
        crowding[unsigned(position)] = crowding_term(losses[unsigned(position)], gap, least, most, printed)
    crowding[0] = crowding[count - 1] = math.inf
    sizes = ranking.size
    order = ranking.by_size
    least = sizes[order[0]]
    most = sizes[order[count - 1]]
    for index in range(1, count - 1):
        position = order[unsigned(index)]
        gap = sizes[order[unsigned(index + 1)]] - sizes[order[unsigned(index - 1)]]
        crowding[position] += crowding_term(sizes[position], gap, least, most, printed)
    crowding[order[0]] = crowding[order[count - 1]] = math.inf


@inner
def rank(ranking: Ranking, count: int) -> None:
    if len(ranking.borders) > 1:
        assign_slots(ranking, count)
    assign_levels(ranking, count)
    assign_crowding(ranking, count)


@inlined
def tournament(ranking: Ranking, count: int, rng: Array) -> int:
    """Algorithms 2 and 3: the lower level wins, and then the less crowded."""
    one = unsigned(below(rng, count))
    other = unsigned(below(rng, count))
    wins = comes_before(ranking.level[one], ranking.crowding[other], ranking.level[other], ranking.crowding[one])
    return ranking.members[one if wins else other]


@inlined
def _index_at(lineup: Lineup, count: int, place: int) -> int:
    """Who would have this place, if the lineup were put in order. Each try rules out those beyond it."""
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
                low_major = major
                low_minor = minor
            else:
                high_major = major
                high_minor = minor
    return 0


@inlined
def _mark_survivors(ranking: Ranking, count: int, keep: int) -> None:
    """The paper leaves ties open. We share the places evenly among the tied points, newest individual first.

    Left to chance, copies of one point drive out all the others within a few hundred generations.
    """
    levels = ranking.level
    last_level = -1
    room = keep
    in_level = 0
    while in_level < room:
        room -= in_level
        last_level += 1
        in_level = 0
        for position in range(count):
            in_level += levels[position] == last_level
    # Only the level that does not fit whole needs its crowding compared.
    lineup = ranking.lineup
    n_tied = 0
    copies = 0
    for step in range(count):
        position = unsigned(count - 1 - step)
        after = unsigned(count - max(step, 1))
        is_copy = (ranking.loss[position] == ranking.loss[after]) & (ranking.size[position] == ranking.size[after])
        copies = (copies + 1) * (is_copy & (step > 0))
        ranking.survives[position] = levels[position] < last_level
        lineup.members[unsigned(n_tied)] = position
        lineup.major[unsigned(n_tied)] = ranking.crowding[position]
        lineup.minor[unsigned(n_tied)] = n_tied - copies * count
        n_tied += levels[position] == last_level
    weakest = unsigned(_index_at(lineup, n_tied, n_tied - room))
    for index in range(n_tied):
        is_out = comes_before(lineup.major[index], lineup.minor[index], lineup.major[weakest], lineup.minor[weakest])
        ranking.survives[lineup.members[index]] = not is_out


@inner
def survive(ranking: Ranking, count: int, keep: int) -> None:
    """Keep the best `keep` of `count`, and rank them among themselves."""
    rank(ranking, count)
    _mark_survivors(ranking, count, keep)
    kept = 0
    for position in range(count):
        ranking.members[unsigned(kept)] = ranking.members[position]
        ranking.loss[unsigned(kept)] = ranking.loss[position]
        ranking.size[unsigned(kept)] = ranking.size[position]
        kept += signed(ranking.survives[position])
    sort_by_size(ranking, keep)
    rank(ranking, keep)
    for index in range(keep):
        ranking.survivors[index] = ranking.members[ranking.by_size[index]]
