"""What a rule would gain at each place in the list. One pass over its rows prices them all exactly."""

import numpy as np

from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import feature_of
from pyweka_moea.learners.lists.constraints import is_owed
from pyweka_moea.learners.lists.rows import list_rows
from pyweka_moea.learners.lists.scoring import worth_of
from pyweka_moea.learners.lists.state import State, n_rules
from pyweka_moea.learners.lists.work import ROWS, SUMS, WORDS

TIE = 1e-9
REWARD_PER_ROW = 10.0  # for bringing in a required feature: more than any rule could gain or lose


@inlined
def reward(state: State) -> float:
    total = 0.0
    for place in range(n_rules(state) + 1):
        total += state.decided[state.order[place]]
    return REWARD_PER_ROW * total


@inner
def count_taken(state: State, slot: int) -> None:
    """Fill `taken` for the rule in a slot outside the list."""
    for place in range(n_rules(state) + 1):
        owner = state.order[place]
        if state.taken_weight[owner] != 0:
            state.taken_weight[owner] = 0.0
            for label in range(state.taken.shape[1]):
                state.taken[owner, label] = 0.0
    count = list_rows(state.cover[slot], state.listed)
    for index in range(count):
        row = state.listed[index]
        state.taken[state.owner[row], state.rows.labels[row]] += state.rows.weights[row]
        state.taken_weight[state.owner[row]] += state.rows.weights[row]
    state.work[ROWS] += count
    state.work[WORDS] += state.cover.shape[1]


@inner
def best_place(state: State, slot: int, first: int, last: int, prefer_early: bool) -> tuple[float, int]:
    """The most that inserting a slot's rule can gain at a place from first to last, and where."""
    count_taken(state, slot)
    won, left = state.by_class[0], state.by_class[1]
    for label in range(len(won)):
        won[label] = 0.0
    best, found, others_change, decided = -np.inf, last, 0.0, 0.0
    for index in range(state.size[slot]):
        feature = feature_of(state.rules[slot, index])
        if is_owed(state, feature) and (index == 0 or feature != feature_of(state.rules[slot, index - 1])):
            others_change += reward(state)
    gained = others_change
    for place in range(n_rules(state), first - 1, -1):
        owner = state.order[place]
        if state.taken_weight[owner] > 0:
            decided += state.taken_weight[owner]
            for label in range(len(won)):
                won[label] += state.taken[owner, label]
                left[label] = state.sums[owner, label] - state.taken[owner, label]
            others_change += worth_of(state.scoring, left, state.label[owner])
            others_change -= worth_of(state.scoring, state.sums[owner], state.label[owner])
            gained = others_change + worth_of(state.scoring, won, state.label[slot])
            state.work[SUMS] += 4 * len(won)
        is_allowed = place <= last and decided > 0 and decided >= state.limits.min_coverage
        if is_allowed and gained > best + (-TIE if prefer_early else TIE):
            best, found = gained, place
    state.work[SUMS] += n_rules(state)
    return best, found
