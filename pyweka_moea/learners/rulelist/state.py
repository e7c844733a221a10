"""A rule list under search. Each row knows the rule that decides it, so an edit touches only the rows it covers."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.bits import lowest_bit, signed, unsigned
from pyweka_moea.compiled.jit import inlined, inner
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.hider.coverage import Bitsets, rule_cover
from pyweka_moea.learners.hider.genes import Genes, copy_words, gene_size, is_open

DEFAULT, SPARE, TRIAL = 0, 1, 2  # slots: the default rule, and two for rules that are not in the list
FIRST_FREE = 3
N_RULES, SIZE = range(2)
GAIN, WORK = range(2)


class Table(NamedTuple):
    genes: Genes
    bitsets: Bitsets
    codes: Array
    labels: Array
    weights: Array
    costs: Array


class Limits(NamedTuple):
    rule_size: int
    min_coverage: float


class State(NamedTuple):
    """Rules live in slots and never move; `order` lists the slots in the list's order, then the free ones."""

    rules: Array
    cover: Array
    label: Array
    size: Array
    place: Array  # the inverse of `order`; the default rule's place is the number of rules
    decided: Array  # the weight of the rows that each slot decides
    order: Array
    owner: Array  # each row's deciding slot
    gain: Array  # [predicted class, actual class]
    counts: Array  # N_RULES, SIZE
    totals: Array  # GAIN, and WORK in nanoseconds' worth of operations
    by_place: Array
    buffers: Array


def new_state(table: Table, gain: Array, capacity: int) -> State:
    n_slots, n_words = capacity + FIRST_FREE, len(table.bitsets.everyone)
    return State(
        np.empty((n_slots, len(table.genes.open_rule)), np.int64),
        np.empty((n_slots, n_words), np.int64),
        np.zeros(n_slots, np.uint32),
        np.zeros(n_slots, np.int64),
        np.zeros(n_slots, np.uint32),
        np.zeros(n_slots),
        np.arange(FIRST_FREE, n_slots),
        np.zeros(len(table.labels), np.uint16),
        np.ascontiguousarray(gain.T),
        np.zeros(2, np.int64),
        np.zeros(2),
        np.zeros((capacity + 1, 2)),
        np.empty((3, n_words), np.int64),
    )


@inlined
def stake(table: Table, state: State, row: int, label: int) -> float:
    """What is gained if a row gets this class in place of its present one."""
    actual = table.labels[row]
    return table.costs[row] * (state.gain[label, actual] - state.gain[state.label[state.owner[row]], actual])


@inlined
def _hand_over(table: Table, state: State, row: int, slot: int) -> None:
    state.totals[GAIN] += stake(table, state, row, state.label[slot])
    state.decided[state.owner[row]] -= table.weights[row]
    state.decided[slot] += table.weights[row]
    state.owner[row] = slot


@inlined
def copy_slot(state: State, source: int, target: int) -> None:
    copy_words(state.rules[source], state.rules[target])
    copy_words(state.cover[source], state.cover[target])
    state.label[target], state.size[target] = state.label[source], state.size[source]


@inner
def refresh(table: Table, state: State, slot: int) -> None:
    """Work out a slot's cover and size from its genes."""
    rule, size = state.rules[slot], 0
    rule_cover(table.genes, table.bitsets, rule, table.bitsets.everyone, state.cover[slot], state.buffers[0])
    for attribute in range(len(table.genes.n_codes)):
        if not is_open(table.genes, rule, attribute):
            size += gene_size(table.genes, rule, attribute)
    state.size[slot] = size


@inner
def put_in(table: Table, state: State, source: int, place: int) -> None:
    """Insert a copy of the rule in slot `source`."""
    count = state.counts[N_RULES]
    slot = state.order[count]
    copy_slot(state, source, slot)
    for later in range(count, place, -1):
        state.order[later] = state.order[later - 1]
        state.place[state.order[later]] = later
    state.order[place], state.place[slot], state.decided[slot] = slot, place, 0.0
    state.counts[N_RULES] = state.place[DEFAULT] = count + 1
    state.counts[SIZE] += state.size[slot]
    for word in range(state.cover.shape[1]):
        bits = state.cover[slot, word]
        while bits:
            row = unsigned(word * 64 + lowest_bit(bits))
            if state.place[state.owner[row]] > place:
                _hand_over(table, state, row, slot)
            bits &= bits - 1


@inner
def take_out(table: Table, state: State, place: int) -> None:
    """Move a rule to the SPARE slot. Its rows fall to the next rules that cover them."""
    slot, count, work = state.order[place], state.counts[N_RULES] - 1, 0
    copy_slot(state, slot, signed(SPARE))
    for later in range(place, count):
        state.order[later] = state.order[later + 1]
        state.place[state.order[later]] = later
    state.order[count] = slot
    state.counts[N_RULES] = state.place[DEFAULT] = count
    state.counts[SIZE] -= state.size[slot]
    for word in range(state.cover.shape[1]):
        bits, orphans, later = state.cover[slot, word], 0, place
        while bits:
            orphans |= (bits & -bits) * (state.owner[unsigned(word * 64 + lowest_bit(bits))] == slot)
            bits &= bits - 1
            work += 8
        while orphans:
            heir = state.order[later] if later < count else DEFAULT
            bits = orphans & state.cover[heir, word] if later < count else orphans
            orphans ^= bits
            later += 1
            work += 3
            while bits:
                _hand_over(table, state, unsigned(word * 64 + lowest_bit(bits)), heir)
                bits &= bits - 1
    state.totals[WORK] += work


@inner
def best_place(table: Table, state: State, slot: int, min_coverage: float, earliest: bool) -> tuple[float, int]:
    """The most that inserting a slot's rule can gain, and where: the earliest or the latest of equal places."""
    count, by_place, work = state.counts[N_RULES], state.by_place, 0
    for place in range(count + 1):
        by_place[place, 0] = by_place[place, 1] = 0.0
    for word in range(state.cover.shape[1]):
        bits = state.cover[slot, word]
        while bits:
            row = unsigned(word * 64 + lowest_bit(bits))
            by_place[state.place[state.owner[row]], 0] += stake(table, state, row, state.label[slot])
            by_place[state.place[state.owner[row]], 1] += table.weights[row]
            bits &= bits - 1
            work += 5
    best, found, gained, decided = -np.inf, count, 0.0, 0.0
    for place in range(count, -1, -1):
        gained += by_place[place, 0]
        decided += by_place[place, 1]
        if decided >= min_coverage and gained > best + (-1e-9 if earliest else 1e-9):
            best, found = gained, place
    state.totals[WORK] += work + 4 * count + 6 * state.cover.shape[1]
    return best, found


@inner
def drop_starved(table: Table, state: State, min_coverage: float) -> None:
    """Remove the rules that decide too few rows, or none. That can only feed the rules after them."""
    place = 0
    while place < state.counts[N_RULES]:
        if state.decided[state.order[place]] < max(min_coverage - 1e-7, 1e-7):
            take_out(table, state, signed(place))
        else:
            place += 1


@inner
def load(table: Table, state: State, rules: Array, labels: Array) -> None:
    """Fill a new state with a list. `labels` ends with the default class."""
    state.label[DEFAULT] = labels[len(rules)]
    for row in range(len(table.labels)):
        state.decided[DEFAULT] += table.weights[row]
        state.totals[GAIN] += table.costs[row] * state.gain[state.label[DEFAULT], table.labels[row]]
    for number in range(len(rules)):
        copy_words(rules[number], state.rules[TRIAL])
        state.label[TRIAL] = labels[number]
        refresh(table, state, signed(TRIAL))
        put_in(table, state, signed(TRIAL), number)


@inner
def store(state: State, rules: Array, labels: Array) -> int:
    """The inverse of `load`. Returns the number of rules."""
    count = state.counts[N_RULES]
    for place in range(count):
        copy_words(state.rules[state.order[place]], rules[place])
        labels[place] = state.label[state.order[place]]
    labels[count] = state.label[DEFAULT]
    return count
