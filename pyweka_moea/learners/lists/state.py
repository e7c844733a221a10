"""A rule list under search. Each row knows the rule that decides it, so an edit touches only the rows it covers."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import lowest_bit, signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS, feature_of, rule_cover
from pyweka_moea.learners.lists.rows import ListRows, add_row, clear, copy_words, list_rows
from pyweka_moea.learners.lists.scoring import ListScoring

DEFAULT, OLD, TRIAL = range(3)  # slots: the default rule, one just taken out, and one being fitted
FIRST_FREE = 3
NOWHERE = -1

# Searches stop by counting work, never time, so that a seed gives one result on any machine.
COUNTERS = ("steps", "rows visited", "cells priced", "codes scanned", "words combined", "sums touched")
STEPS, ROWS, CELLS, CODES, WORDS, SUMS = range(len(COUNTERS))
# What one of each takes, as benchmarks/calibrate_rule_lists.py measures it. A change here changes results.
NANOSECONDS = (700.0, 3.8, 0.6, 1.3, 0.5, 0.9)


class ListLimits(NamedTuple):
    rule_size: int
    min_coverage: float
    required: Array  # the features that must appear
    directions: Array  # for each feature: 1 or -1 if it may only raise or lower the risk, or else 0
    positive: int = NOWHERE  # the class whose risk `directions` are about, or UP; NOWHERE if there are none
    prior_hits: float = 0.0  # with `prior_weight`, the imaginary rows that smooth a model's risks or means
    prior_weight: float = 0.0
    least_risk: float = -np.inf  # or mean: what the user's own rules, which stand above the list, leave to it
    most_risk: float = np.inf


class Genome(NamedTuple):
    """A list outside the search. `labels` and `sums` end with the default rule's."""

    rules: Array  # [rule, condition]
    sizes: Array
    labels: Array
    sums: Array  # [rule, column]: of the rows that each rule decides


class ListState(NamedTuple):
    """Rules live in slots and never move. `order` lists them, then DEFAULT, then the free slots."""

    rows: ListRows
    scoring: ListScoring
    limits: ListLimits
    rules: Array
    size: Array
    label: Array  # the class that a rule predicts or, by likelihood, what it was grown to find
    cover: Array
    sums: Array
    decided: Array  # the weight of each slot's rows
    order: Array
    place: Array  # the inverse of `order`; DEFAULT's place is the number of rules
    owner: Array  # each row's deciding slot
    uses: Array  # how many of the list's conditions are on each feature
    work: Array
    # Scratch space.
    taken: Array  # [slot, column]: the sums of the rows of each slot that a newcomer covers
    taken_weight: Array
    spare_sums: Array
    listed: Array
    allowed: Array
    buffers: Array


def new_state(rows: ListRows, scoring: ListScoring, limits: ListLimits, capacity: int) -> ListState:
    n_slots = capacity + FIRST_FREE
    n_words = len(rows.everyone)
    n_sums = len(scoring.prior)
    order = np.arange(FIRST_FREE - 1, n_slots)
    order[0] = DEFAULT
    return ListState(
        rows,
        scoring,
        limits,
        rules=np.empty((n_slots, MOST_CONDITIONS), np.int64),
        size=np.zeros(n_slots, np.int64),
        label=np.zeros(n_slots, np.int64),
        cover=np.empty((n_slots, n_words), np.int64),
        sums=np.zeros((n_slots, n_sums)),
        decided=np.zeros(n_slots),
        order=order,
        place=np.zeros(n_slots, np.int64),
        owner=np.zeros(len(rows.weights), np.uint16),
        uses=np.zeros(len(rows.n_codes), np.int64),
        work=np.zeros(len(COUNTERS), np.int64),
        taken=np.zeros((n_slots, n_sums)),
        taken_weight=np.zeros(n_slots),
        spare_sums=np.empty((3, n_sums)),
        listed=np.empty(len(rows.weights), np.uint32),
        allowed=np.empty((MOST_CONDITIONS, n_words), np.int64),
        buffers=np.empty((3, n_words), np.int64),
    )


def new_genome(state: ListState) -> Genome:
    """Room for any list that the state can hold."""
    return Genome(*map(np.empty_like, (state.rules, state.size, state.label, state.sums)))


def first_rules(genome: Genome, count: int) -> Genome:
    """A copy of the first rules. The next one's class and sums become the default's."""
    rules, sizes, labels, sums = genome
    return Genome(rules[:count].copy(), sizes[:count].copy(), labels[: count + 1].copy(), sums[: count + 1].copy())


@inlined
def n_rules(state: ListState) -> int:
    """Without the default rule."""
    return state.place[DEFAULT]


@inlined
def nanoseconds(state: ListState) -> float:
    total = 0.0
    for counter in range(len(state.work)):
        total += NANOSECONDS[counter] * state.work[counter]
    return total


@inner
def list_size(state: ListState) -> int:
    size = 0
    for place in range(n_rules(state)):
        size += state.size[state.order[place]]
    return size


@inner
def refresh_cover(state: ListState, slot: int) -> None:
    rule_cover(state.rows, state.rules[slot, : state.size[slot]], state.cover[slot], state.allowed, state.buffers[0])
    state.work[WORDS] += 3 * state.size[slot] * state.cover.shape[1]


@inner
def copy_slot(state: ListState, source: int, target: int) -> None:
    copy_words(state.rules[source, : state.size[source]], state.rules[target])
    copy_words(state.cover[source], state.cover[target])
    state.label[target] = state.label[source]
    state.size[target] = state.size[source]


@inlined
def _hand_over(state: ListState, row: int, slot: int) -> None:
    weight = state.rows.weights[row]
    owner = state.owner[row]
    add_row(state.rows.statistics, row, -1.0, state.sums[owner])
    state.decided[owner] -= weight
    add_row(state.rows.statistics, row, 1.0, state.sums[slot])
    state.decided[slot] += weight
    state.owner[row] = slot


@inner
def put_in(state: ListState, source: int, place: int) -> None:
    """Insert a copy of the rule in slot `source`."""
    slot = state.order[n_rules(state) + 1]
    copy_slot(state, source, slot)
    for later in range(n_rules(state) + 1, place, -1):
        state.order[later] = state.order[later - 1]
        state.place[state.order[later]] = later
    state.order[place] = slot
    state.place[slot] = place
    state.decided[slot] = 0.0
    clear(state.sums[slot])
    for index in range(state.size[slot]):
        state.uses[feature_of(state.rules[slot, index])] += 1
    count = list_rows(state.cover[slot], state.listed)
    for index in range(count):
        row = state.listed[index]
        if state.place[state.owner[row]] > place:
            _hand_over(state, row, slot)
    state.work[ROWS] += count


@inner
def take_out(state: ListState, place: int, target: int) -> None:
    """Move a rule to the slot `target`. Its rows fall to the next rules that cover them."""
    slot = state.order[place]
    last = n_rules(state)
    copy_slot(state, slot, target)
    for later in range(place, last):
        state.order[later] = state.order[later + 1]
        state.place[state.order[later]] = later
    state.order[last] = slot
    for index in range(state.size[slot]):
        state.uses[feature_of(state.rules[slot, index])] -= 1
    visits = 0
    for word in range(state.cover.shape[1]):
        bits = state.cover[slot, word]
        orphans = 0
        later = place
        while bits:
            orphans |= (bits & -bits) * (state.owner[unsigned(word * 64 + lowest_bit(bits))] == slot)
            bits &= bits - 1
            visits += 2
        while orphans:
            heir = state.order[later]
            bits = orphans & state.cover[heir, word]
            orphans ^= bits
            later += 1
            visits += 1
            while bits:
                _hand_over(state, unsigned(word * 64 + lowest_bit(bits)), heir)
                bits &= bits - 1
    state.work[ROWS] += visits


@inner
def load(state: ListState, genome: Genome) -> None:
    """Fill a new state with a list."""
    state.label[DEFAULT] = genome.labels[len(genome.rules)]
    copy_words(state.rows.everyone, state.cover[DEFAULT])
    for row in range(len(state.owner)):
        add_row(state.rows.statistics, unsigned(row), 1.0, state.sums[DEFAULT])
        state.decided[DEFAULT] += state.rows.weights[row]
    for place in range(len(genome.rules)):
        copy_words(genome.rules[place], state.rules[TRIAL])
        state.size[TRIAL] = genome.sizes[place]
        state.label[TRIAL] = genome.labels[place]
        refresh_cover(state, signed(TRIAL))
        put_in(state, signed(TRIAL), place)


@inner
def store(state: ListState, genome: Genome) -> int:
    """The inverse of `load`. Returns the number of rules."""
    for place in range(n_rules(state) + 1):
        slot = state.order[place]
        copy_words(state.rules[slot, : state.size[slot]], genome.rules[place])
        genome.sizes[place] = state.size[slot]
        genome.labels[place] = state.label[slot]
        for column in range(state.sums.shape[1]):
            genome.sums[place, column] = state.sums[slot, column]
    return n_rules(state)
