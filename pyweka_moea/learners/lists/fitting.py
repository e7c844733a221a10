"""Fits the trial rule to its place in a list, by changing whichever clause gains most.

One pass over the rows prices every clause on every feature: a row that satisfies the rule speaks to all features, and
a row that fails exactly one clause speaks to that clause's feature alone.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed, unsigned
from pyweka_moea.jit.decorators import inner
from pyweka_moea.learners.lists.best_clause import ANY, Terms, best_clause, most_worth
from pyweka_moea.learners.lists.conditions import MOST_CONDITIONS, clause_end, feature_of
from pyweka_moea.learners.lists.constraints import is_owed
from pyweka_moea.learners.lists.placing import reward
from pyweka_moea.learners.lists.rows import copy_words, list_rows
from pyweka_moea.learners.lists.stakes import set_stakes
from pyweka_moea.learners.lists.state import NOWHERE, TRIAL, State, refresh_cover
from pyweka_moea.learners.lists.work import CELLS, CODES, ROWS, WORDS

SAMPLED_ROWS = 60  # of each sign, enough to steer a growing rule; fitting then reads them all
LEAST_GAIN = 1e-7
CODES_PER_FEATURE = 8  # the work of starting on a feature


class Bench(NamedTuple):
    stakes: Array  # [slot, class]
    row_stakes: Array  # of the rows in `state.listed`
    worth: Array  # of each feature's codes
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


def new_bench(state: State) -> Bench:
    return Bench(
        np.empty_like(state.sums),
        np.empty(len(state.owner)),
        np.empty(state.rows.first_code[-1]),
        np.zeros_like(state.uses),
        np.empty(3 * MOST_CONDITIONS, np.int64),
        np.empty(MOST_CONDITIONS, np.int64),
    )


@inner
def _gather(state: State, bench: Bench, among: Array) -> tuple[int, float, float]:
    """List the rows that have a stake. Returns how many they are, and their gains and losses."""
    # Named here, the arrays stay in registers. Through `state`, each would be looked up again for every row.
    listed, owner, weights, labels = state.listed, state.owner, state.rows.weights, state.rows.labels
    stakes, row_stakes = bench.stakes, bench.row_stakes
    count, net, gross, n_listed = 0, 0.0, 0.0, list_rows(among, listed)
    for index in range(n_listed):
        row = listed[index]
        stake = weights[row] * stakes[owner[row], labels[row]]
        listed[unsigned(count)], row_stakes[unsigned(count)] = row, stake
        count += stake != 0
        net += stake
        gross += abs(stake)
    state.work[ROWS] += n_listed
    state.work[WORDS] += len(among)
    return count, (gross + net) / 2, (gross - net) / 2


@inner
def _price_covered(state: State, bench: Bench, count: int, loss_weight: float, growing: bool) -> float:
    """A growing rule reads a sample of its gaining rows and of its losing ones. Returns the total worth."""
    first, worth, n_losing = state.rows.first_code, bench.worth, 0
    for code in range(len(worth)):
        worth[code] = 0.0
    for index in range(count if growing else 0):
        n_losing += bench.row_stakes[index] < 0
    gaining_stride = 1 + growing * ((count - n_losing) // SAMPLED_ROWS)
    losing_stride = 1 + n_losing // SAMPLED_ROWS
    total, n_read, gaining_wait, losing_wait = 0.0, 0, 0, 0
    for index in range(count):
        stake = bench.row_stakes[index]
        if stake < 0:
            losing_wait -= 1
            if losing_wait > 0:
                continue
            stake, losing_wait = stake * loss_weight * losing_stride, losing_stride
        else:
            gaining_wait -= 1
            if gaining_wait > 0:
                continue
            stake, gaining_wait = stake * gaining_stride, gaining_stride
        codes = state.rows.codes[state.listed[index]]
        for feature in range(len(codes)):
            worth[unsigned(first[feature] + codes[feature])] += stake
        total += stake
        n_read += 1
    state.work[CELLS] += n_read * len(state.uses)
    return total


@inner
def _price_feature(state: State, bench: Bench, among: Array, feature: int) -> None:
    listed, owner, weights, labels = state.listed, state.owner, state.rows.weights, state.rows.labels
    stakes, codes, worth = bench.stakes, state.rows.codes[:, feature], bench.worth[state.rows.first_code[feature] :]
    count = list_rows(among, listed)
    for index in range(count):
        row = listed[index]
        worth[codes[row]] += weights[row] * stakes[owner[row], labels[row]]
    state.work[ROWS] += count
    state.work[WORDS] += len(among)


@inner
def _price_near_misses(state: State, bench: Bench) -> None:
    rule = state.rules[TRIAL, : state.size[TRIAL]]
    covered, near, failing = state.buffers[0], state.buffers[1], state.buffers[2]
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
        feature = feature_of(rule[start])
        for word in range(len(near)):
            failing[word] = near[word] & ~state.allowed[start, word]
        _price_feature(state, bench, failing, feature)
        start = clause_end(rule, start)


@inner
def _best_edit(state: State, bench: Bench, aim: Aim, total: float) -> tuple[int, int]:
    """The feature whose clause should become the first so many conditions of `bench.winner`, or NOWHERE."""
    rows, chosen, chosen_length, best = state.rows, NOWHERE, 0, LEAST_GAIN
    leaning = 1 if state.label[TRIAL] == state.limits.positive else -1
    for feature in range(len(rows.n_codes)):
        size, worth = bench.clause_size[feature], bench.worth[rows.first_code[feature] : rows.first_code[feature + 1]]
        if aim.greed > 0 and size > 0:
            continue
        now, room = total - aim.price * size, aim.room - state.size[TRIAL] + size
        is_needed = aim.greed == 0 and is_owed(state, feature)
        if is_needed and size == 0:
            now -= reward(state)
        if size > 0 and not is_needed:
            without = 0.0
            for code in range(len(worth)):
                without += worth[code]
            if without - now > best:
                chosen, chosen_length, best = feature, 0, without - now
        if room > 0 and most_worth(worth, rows.is_numeric[feature]) - aim.price - now > best:
            keep = ANY if aim.seed == NOWHERE else signed(rows.codes[aim.seed, feature])
            terms = Terms(feature, aim.price, room, keep, leaning * state.limits.directions[feature])
            value, length = best_clause(rows, worth, terms, bench.proposal)
            state.work[CODES] += 2 * (len(worth) + CODES_PER_FEATURE)
            if value - now > best:
                chosen, chosen_length, best = feature, length, value - now
                copy_words(bench.proposal[:length], bench.winner)
    state.work[CODES] += len(bench.worth) + CODES_PER_FEATURE * len(rows.n_codes)
    return chosen, chosen_length


@inner
def _replace_clause(state: State, feature: int, clause: Array) -> None:
    rule, size = state.rules[TRIAL], 0
    for index in range(state.size[TRIAL]):
        if feature_of(rule[index]) != feature:
            rule[size] = rule[index]
            size += 1
    copy_words(clause, rule[size:])
    state.size[TRIAL] = size + len(clause)


@inner
def fit_rule(state: State, bench: Bench, aim: Aim) -> float:
    """Edit the trial rule until no edit gains, keeping its cover current. Returns the stakes of the rows it wins."""
    growing, won = aim.greed > 0, 0.0
    for feature in range(len(bench.clause_size)):
        bench.clause_size[feature] = 0
    for index in range(state.size[TRIAL]):
        bench.clause_size[feature_of(state.rules[TRIAL, index])] += 1
    for edits in range(aim.most_edits + 1):
        refresh_cover(state, signed(TRIAL))
        if edits == 0 or (state.scoring.by_likelihood and not growing):
            set_stakes(state, aim.place, growing, bench.stakes)
        count, won, lost = _gather(state, bench, state.cover[TRIAL])
        if edits == aim.most_edits or won == 0 or (growing and lost == 0):
            break
        # While growing, losses are scaled to about the gains, so that a step towards purity counts before it pays.
        loss_weight = aim.greed * (won / lost if won < lost or state.scoring.by_likelihood else 1.0) if growing else 1.0
        total = _price_covered(state, bench, count, loss_weight, growing)
        if not growing:
            _price_near_misses(state, bench)
        feature, length = _best_edit(state, bench, aim, total)
        if feature == NOWHERE:
            break
        _replace_clause(state, signed(feature), bench.winner[:length])
        bench.clause_size[feature] = length
    return won
