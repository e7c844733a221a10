"""What a rule would gain at each place in the list. One pass over its rows prices them all exactly."""

import numpy as np

from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import feature_of
from pyweka_moea.learners.lists.constraints import is_owed
from pyweka_moea.learners.lists.rows import add_row, clear, held, list_rows
from pyweka_moea.learners.lists.scoring import rule_score
from pyweka_moea.learners.lists.state import ROWS, SUMS, WORDS, ListState, n_rules

TIE = 1e-9
REWARD_PER_ROW = 10.0  # for bringing in a required feature: more than any rule could gain or lose


@inlined
def reward(state: ListState) -> float:
    total = 0.0
    for place in range(n_rules(state) + 1):
        total += state.decided[state.order[place]]
    return REWARD_PER_ROW * total


@inner
def count_taken(state: ListState, slot: int) -> None:
    """Fill `taken` for the rule in a slot outside the list."""
    for place in range(n_rules(state) + 1):
        listed_slot = state.order[place]
        if state.taken_weight[listed_slot] != 0:
            state.taken_weight[listed_slot] = 0.0
            clear(state.taken[listed_slot])
    count = list_rows(state.cover[slot], state.listed)
    statistics = held(state.rows.statistics)
    for index in range(count):
        row = state.listed[index]
        owner = state.owner[row]
        add_row(statistics, row, 1.0, state.taken[owner])
        state.taken_weight[owner] += state.rows.weights[row]
    state.work[ROWS] += count
    state.work[WORDS] += state.cover.shape[1]


@inner
def best_place(state: ListState, slot: int, first: int, last: int, prefer_early: bool) -> tuple[float, int]:
    """The most that inserting a slot's rule can gain at a place from first to last, and where."""
    count_taken(state, slot)
    won = state.spare_sums[0]
    left = state.spare_sums[1]
    clear(won)
    best = -np.inf
    found = last
    others_change = decided = 0.0
    for index in range(state.size[slot]):
        feature = feature_of(state.rules[slot, index])
        if is_owed(state, feature) and (index == 0 or feature != feature_of(state.rules[slot, index - 1])):
            others_change += reward(state)
    gained = others_change
    for place in range(n_rules(state), first - 1, -1):
        owner = state.order[place]
        if state.taken_weight[owner] > 0:
            decided += state.taken_weight[owner]
            for column in range(len(won)):
                won[column] += state.taken[owner, column]
                left[column] = state.sums[owner, column] - state.taken[owner, column]
            others_change += rule_score(state.scoring, left, state.label[owner])
            others_change -= rule_score(state.scoring, state.sums[owner], state.label[owner])
            gained = others_change + rule_score(state.scoring, won, state.label[slot])
            state.work[SUMS] += 4 * len(won)
        is_allowed = place <= last and decided > 0 and decided >= state.limits.min_coverage
        if is_allowed and gained > best + (-TIE if prefer_early else TIE):
            best = gained
            found = place
    state.work[SUMS] += n_rules(state)
    return best, found
