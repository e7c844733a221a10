"""Fits the trial rule to its place in a list, by changing whichever clause gains most.

A row's gain is what the list's score would rise by if the trial rule decided it. One pass over the rows prices every
clause on every feature: a row that satisfies the rule speaks to all features, and a row that fails exactly one clause
speaks to that clause's feature alone.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inner
from pyweka_moea.learners.lists.best_clause import ANY, ClauseRequest, best_clause, gain_bound, total_gain
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS, clause_end, feature_of
from pyweka_moea.learners.lists.constraints import is_owed
from pyweka_moea.learners.lists.placing import count_taken, reward
from pyweka_moea.learners.lists.rows import clear, copy_words, held, list_rows, row_gain
from pyweka_moea.learners.lists.scoring import by_likelihood, gradient_gains, label_gains, likelihood_gains, predict
from pyweka_moea.learners.lists.state import (
    CELLS,
    CODES,
    NOWHERE,
    ROWS,
    SUMS,
    TRIAL,
    WORDS,
    ListState,
    n_rules,
    refresh_cover,
)

SAMPLED_ROWS = 60  # of each sign, enough to steer a growing rule; fitting then reads them all
LEAST_GAIN = 1e-7
CODES_PER_FEATURE = 8  # the work of starting on a feature
SUMS_PER_LOGARITHM = 5


class Workspace(NamedTuple):
    unit_gains: Array  # [slot, column]: the gain of one unit of each sum among the rows that a slot decides
    row_gains: Array  # of the rows in `state.listed`
    code_gains: Array  # of each feature's codes
    clause_size: Array  # by feature, in the trial rule
    proposal: Array
    winner: Array


class Aim(NamedTuple):
    place: int
    price: float  # of one condition
    room: int  # the most conditions
    most_edits: int
    seed: int  # a row that the rule must cover, or NOWHERE
    greed: float  # above zero, the rule only gains clauses, towards purity; at zero, it is fitted to the objective


def new_workspace(state: ListState) -> Workspace:
    return Workspace(
        np.empty_like(state.sums),
        np.empty(len(state.owner)),
        np.empty(state.rows.first_code[-1]),
        np.zeros_like(state.uses),
        np.empty(3 * MOST_CONDITIONS, np.int64),
        np.empty(MOST_CONDITIONS, np.int64),
    )


@inner
def _set_unit_gains(state: ListState, place: int, growing: bool, gains: Array) -> None:
    """Rows that do not reach the place gain nothing.

    By likelihood, a growing rule has no prediction yet, so it follows the gradient. Once grown, its gains are exact for
    the predictions that every rule would have with it in the list.
    """
    scoring = state.scoring
    new = state.spare_sums[0]
    old = state.spare_sums[1]
    sums = state.spare_sums[2]
    is_exact = by_likelihood(scoring) and not growing
    if is_exact:
        count_taken(state, signed(TRIAL))
        clear(sums)
        for later in range(place, n_rules(state) + 1):
            for column in range(len(sums)):
                sums[column] += state.taken[state.order[later], column]
        predict(scoring, sums, new)
    for position in range(n_rules(state) + 1):
        slot = state.order[position]
        if position < place:
            clear(gains[slot])
        elif is_exact:
            for column in range(len(sums)):
                sums[column] = state.sums[slot, column] - state.taken[slot, column]
            predict(scoring, sums, old)
            likelihood_gains(scoring, old, new, gains[slot])
        elif by_likelihood(scoring):
            predict(scoring, state.sums[slot], old)
            gradient_gains(scoring, old, state.label[TRIAL], gains[slot])
        else:
            label_gains(scoring, state.label[slot], state.label[TRIAL], gains[slot])
    state.work[SUMS] += (n_rules(state) + 1) * len(sums) * (SUMS_PER_LOGARITHM if by_likelihood(scoring) else 1)


@inner
def _gather(state: ListState, workspace: Workspace, among: Array) -> tuple[int, float, float]:
    """List the rows that would gain or lose. Returns how many they are, and their gains and losses."""
    statistics = held(state.rows.statistics)
    listed = state.listed
    owner = state.owner
    unit_gains = workspace.unit_gains
    row_gains = workspace.row_gains
    n_listed = list_rows(among, listed)
    count = 0
    net = gross = 0.0
    for index in range(n_listed):
        row = listed[index]
        gain = row_gain(statistics, row, unit_gains[owner[row]])
        listed[unsigned(count)] = row
        row_gains[unsigned(count)] = gain
        count += gain != 0
        net += gain
        gross += abs(gain)
    state.work[ROWS] += n_listed
    state.work[WORDS] += len(among)
    return count, (gross + net) / 2, (gross - net) / 2


@inner
def _price_covered(state: ListState, workspace: Workspace, count: int, loss_weight: float, growing: bool) -> float:
    """A growing rule reads a sample of its gaining rows and of its losing ones. Returns the total gain."""
    first = state.rows.first_code
    code_gains = workspace.code_gains
    clear(code_gains)
    n_losing = 0
    for index in range(count if growing else 0):
        n_losing += workspace.row_gains[index] < 0
    gaining_stride = 1 + growing * ((count - n_losing) // SAMPLED_ROWS)
    losing_stride = 1 + n_losing // SAMPLED_ROWS
    total = 0.0
    n_read = gaining_wait = losing_wait = 0
    for index in range(count):
        gain = workspace.row_gains[index]
        if gain < 0:
            losing_wait -= 1
            if losing_wait > 0:
                continue
            gain = gain * loss_weight * losing_stride
            losing_wait = losing_stride
        else:
            gaining_wait -= 1
            if gaining_wait > 0:
                continue
            gain *= gaining_stride
            gaining_wait = gaining_stride
        codes = state.rows.codes[state.listed[index]]
        for feature in range(len(codes)):
            code_gains[unsigned(first[feature] + codes[feature])] += gain
        total += gain
        n_read += 1
    state.work[CELLS] += n_read * len(state.uses)
    return total


@inner
def _price_feature(state: ListState, workspace: Workspace, among: Array, feature: int) -> None:
    listed = state.listed
    owner = state.owner
    statistics = held(state.rows.statistics)
    unit_gains = workspace.unit_gains
    codes = state.rows.codes[:, feature]
    code_gains = workspace.code_gains[state.rows.first_code[feature] :]
    count = list_rows(among, listed)
    for index in range(count):
        row = listed[index]
        code_gains[codes[row]] += row_gain(statistics, row, unit_gains[owner[row]])
    state.work[ROWS] += count
    state.work[WORDS] += len(among)


@inner
def _price_near_misses(state: ListState, workspace: Workspace) -> None:
    rule = state.rules[TRIAL, : state.size[TRIAL]]
    covered = state.buffers[0]
    near = state.buffers[1]
    failing = state.buffers[2]
    copy_words(state.rows.everyone, covered)
    copy_words(state.rows.everyone, near)
    start = signed(0)
    while start < len(rule):
        for word in range(len(near)):
            near[word] = (near[word] & state.allowed[start, word]) | covered[word]
            covered[word] &= state.allowed[start, word]
        start = clause_end(rule, start)
    start = signed(0)
    while start < len(rule):
        for word in range(len(near)):
            failing[word] = near[word] & ~state.allowed[start, word]
        _price_feature(state, workspace, failing, feature_of(rule[start]))
        start = clause_end(rule, start)


@inner
def _best_edit(state: ListState, workspace: Workspace, aim: Aim, total: float) -> tuple[int, int]:
    """The feature whose clause should become the first so many conditions of `workspace.winner`, or NOWHERE."""
    rows = state.rows
    direction = 1 if state.label[TRIAL] == state.limits.positive else -1
    chosen = NOWHERE
    chosen_length = 0
    best = LEAST_GAIN
    for feature in range(len(rows.n_codes)):
        size = workspace.clause_size[feature]
        if aim.greed > 0 and size > 0:
            continue
        gains = workspace.code_gains[rows.first_code[feature] : rows.first_code[feature + 1]]
        now = total - aim.price * size
        is_needed = aim.greed == 0 and is_owed(state, feature)
        if is_needed and size == 0:
            now -= reward(state)
        if size > 0 and not is_needed and total_gain(gains) - now > best:  # the clause is better gone
            chosen = feature
            chosen_length = 0
            best = total_gain(gains) - now
        room = aim.room - state.size[TRIAL] + size
        if room > 0 and gain_bound(gains, rows.is_numeric[feature]) - aim.price - now > best:
            keep = ANY if aim.seed == NOWHERE else signed(rows.codes[aim.seed, feature])
            request = ClauseRequest(feature, aim.price, room, keep, direction * state.limits.directions[feature])
            value, length = best_clause(rows, gains, request, workspace.proposal)
            state.work[CODES] += 2 * (len(gains) + CODES_PER_FEATURE)
            if value - now > best:
                chosen = feature
                chosen_length = length
                best = value - now
                copy_words(workspace.proposal[:length], workspace.winner)
    state.work[CODES] += len(workspace.code_gains) + CODES_PER_FEATURE * len(rows.n_codes)
    return chosen, chosen_length


@inner
def _replace_clause(state: ListState, feature: int, clause: Array) -> None:
    rule = state.rules[TRIAL]
    size = 0
    for index in range(state.size[TRIAL]):
        if feature_of(rule[index]) != feature:
            rule[size] = rule[index]
            size += 1
    copy_words(clause, rule[size:])
    state.size[TRIAL] = size + len(clause)


@inner
def fit_rule(state: ListState, workspace: Workspace, aim: Aim) -> float:
    """Edit the trial rule until no edit gains, keeping its cover current. Returns the gain of the rows that it wins."""
    growing = aim.greed > 0
    won = 0.0
    clear(workspace.clause_size)
    for index in range(state.size[TRIAL]):
        workspace.clause_size[feature_of(state.rules[TRIAL, index])] += 1
    for edits in range(aim.most_edits + 1):
        refresh_cover(state, signed(TRIAL))
        if edits == 0 or (by_likelihood(state.scoring) and not growing):
            _set_unit_gains(state, aim.place, growing, workspace.unit_gains)
        count, won, lost = _gather(state, workspace, state.cover[TRIAL])
        if edits == aim.most_edits or won == 0 or (growing and lost == 0):
            break
        loss_weight = aim.greed if growing else 1.0
        if growing and (won < lost or by_likelihood(state.scoring)):
            loss_weight *= won / lost  # so that a step towards purity counts before it pays
        total = _price_covered(state, workspace, count, loss_weight, growing)
        if not growing:
            _price_near_misses(state, workspace)
        feature, length = _best_edit(state, workspace, aim, total)
        if feature == NOWHERE:
            break
        _replace_clause(state, signed(feature), workspace.winner[:length])
        workspace.clause_size[feature] = length
    return won
