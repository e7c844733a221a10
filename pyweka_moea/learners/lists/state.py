"""A rule list under search. Each row knows the rule that decides it, so an edit touches only the rows it covers."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import lowest_bit, signed, unsigned
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS, feature_of, rule_cover
from pyweka_moea.learners.lists.rows import Rows, copy_words, list_rows
from pyweka_moea.learners.lists.scoring import Scoring
from pyweka_moea.learners.lists.work import COUNTERS, ROWS, WORDS

DEFAULT, OLD, TRIAL = 0, 1, 2  # slots: the default rule, one just taken out, and one being fitted
FIRST_FREE = 3
NOWHERE = -1


class Limits(NamedTuple):
    rule_size: int
    min_coverage: float
    required: Array  # the features that must appear
    directions: Array  # for each feature: 1 or -1 if it may only raise or lower the risk, or else 0
    positive: int  # the class whose risk `directions` are about, or NOWHERE if there are none
    prior_hits: float  # its part of the imaginary rows that smooth a model's risks
    least_risk: float  # what the user's own rules, which stand above the list, leave to it
    most_risk: float


class Genome(NamedTuple):
    """A list outside the search. `labels` and `sums` end with the default rule's."""

    rules: Array  # [rule, condition]
    sizes: Array
    labels: Array
    sums: Array  # [rule, class]: the weight of the rows that each rule decides


class State(NamedTuple):
    """Rules live in slots and never move. `order` lists them, then DEFAULT, then the free slots."""

    rows: Rows
    scoring: Scoring
    limits: Limits
    rules: Array
    size: Array
    label: Array  # the class that a rule predicts or, by likelihood, was grown to find
    cover: Array
    sums: Array
    decided: Array  # the total of `sums`
    order: Array
    place: Array  # the inverse of `order`; DEFAULT's place is the number of rules
    owner: Array  # each row's deciding slot
    uses: Array  # how many of the list's conditions are on each feature
    work: Array
    # Scratch space.
    taken: Array  # [slot, class]: the rows of each slot that a newcomer covers
    taken_weight: Array
    by_class: Array
    listed: Array
    allowed: Array
    buffers: Array


def new_state(rows: Rows, scoring: Scoring, limits: Limits, capacity: int) -> State:
    n_slots, n_words, n_classes = capacity + FIRST_FREE, len(rows.everyone), len(scoring.prior)
    return State(
        rows,
        scoring,
        limits,
        rules=np.empty((n_slots, MOST_CONDITIONS), np.int64),
        size=np.zeros(n_slots, np.int64),
        label=np.zeros(n_slots, np.int64),
        cover=np.empty((n_slots, n_words), np.int64),
        sums=np.zeros((n_slots, n_classes)),
        decided=np.zeros(n_slots),
        order=np.append(DEFAULT, np.arange(FIRST_FREE, n_slots)),
        place=np.zeros(n_slots, np.int64),
        owner=np.zeros(len(rows.labels), np.uint16),
        uses=np.zeros(len(rows.n_codes), np.int64),
        work=np.zeros(len(COUNTERS), np.int64),
        taken=np.zeros((n_slots, n_classes)),
        taken_weight=np.zeros(n_slots),
        by_class=np.empty((3, n_classes)),
        listed=np.empty(len(rows.labels), np.uint32),
        allowed=np.empty((MOST_CONDITIONS, n_words), np.int64),
        buffers=np.empty((3, n_words), np.int64),
    )


def new_genome(state: State) -> Genome:
    """Room for any list that the state can hold."""
    return Genome(*map(np.empty_like, (state.rules, state.size, state.label, state.sums)))


def first_rules(genome: Genome, count: int) -> Genome:
    """A copy of the first rules. The next one's class and sums become the default's."""
    rules, sizes, labels, sums = genome
    return Genome(
        rules[:count].copy(), sizes[:count].copy(), labels[: count + 1].copy(), np.maximum(sums[: count + 1], 0)
    )


@inlined
def n_rules(state: State) -> int:
    """Without the default rule."""
    return state.place[DEFAULT]


@inner
def list_size(state: State) -> int:
    size = 0
    for place in range(n_rules(state)):
        size += state.size[state.order[place]]
    return size


@inner
def refresh_cover(state: State, slot: int) -> None:
    rule_cover(state.rows, state.rules[slot, : state.size[slot]], state.cover[slot], state.allowed, state.buffers[0])
    state.work[WORDS] += 3 * state.size[slot] * state.cover.shape[1]


@inner
def copy_slot(state: State, source: int, target: int) -> None:
    copy_words(state.rules[source, : state.size[source]], state.rules[target])
    copy_words(state.cover[source], state.cover[target])
    state.label[target], state.size[target] = state.label[source], state.size[source]


@inlined
def _hand_over(state: State, row: int, slot: int) -> None:
    weight, label, owner = state.rows.weights[row], state.rows.labels[row], state.owner[row]
    state.sums[owner, label] -= weight
    state.decided[owner] -= weight
    state.sums[slot, label] += weight
    state.decided[slot] += weight
    state.owner[row] = slot


@inner
def put_in(state: State, source: int, place: int) -> None:
    """Insert a copy of the rule in slot `source`."""
    slot = state.order[n_rules(state) + 1]
    copy_slot(state, source, slot)
    for later in range(n_rules(state) + 1, place, -1):
        state.order[later] = state.order[later - 1]
        state.place[state.order[later]] = later
    state.order[place], state.place[slot], state.decided[slot] = slot, place, 0.0
    for label in range(state.sums.shape[1]):
        state.sums[slot, label] = 0.0
    for index in range(state.size[slot]):
        state.uses[feature_of(state.rules[slot, index])] += 1
    count = list_rows(state.cover[slot], state.listed)
    for index in range(count):
        row = state.listed[index]
        if state.place[state.owner[row]] > place:
            _hand_over(state, row, slot)
    state.work[ROWS] += count


@inner
def take_out(state: State, place: int, target: int) -> None:
    """Move a rule to the slot `target`. Its rows fall to the next rules that cover them."""
    slot, last = state.order[place], n_rules(state)
    copy_slot(state, slot, target)
    for later in range(place, last):
        state.order[later] = state.order[later + 1]
        state.place[state.order[later]] = later
    state.order[last] = slot
    for index in range(state.size[slot]):
        state.uses[feature_of(state.rules[slot, index])] -= 1
    visits = 0
    for word in range(state.cover.shape[1]):
        bits, orphans, later = state.cover[slot, word], 0, place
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
def load(state: State, genome: Genome) -> None:
    """Fill a new state with a list."""
    state.label[DEFAULT] = genome.labels[len(genome.rules)]
    copy_words(state.rows.everyone, state.cover[DEFAULT])
    for row in range(len(state.owner)):
        state.sums[DEFAULT, state.rows.labels[row]] += state.rows.weights[row]
        state.decided[DEFAULT] += state.rows.weights[row]
    for place in range(len(genome.rules)):
        copy_words(genome.rules[place], state.rules[TRIAL])
        state.size[TRIAL], state.label[TRIAL] = genome.sizes[place], genome.labels[place]
        refresh_cover(state, signed(TRIAL))
        put_in(state, signed(TRIAL), place)


@inner
def store(state: State, genome: Genome) -> int:
    """The inverse of `load`. Returns the number of rules."""
    for place in range(n_rules(state) + 1):
        slot = state.order[place]
        copy_words(state.rules[slot, : state.size[slot]], genome.rules[place])
        genome.sizes[place], genome.labels[place] = state.size[slot], state.label[slot]
        for label in range(state.sums.shape[1]):
            genome.sums[place, label] = state.sums[slot, label]
    return n_rules(state)
