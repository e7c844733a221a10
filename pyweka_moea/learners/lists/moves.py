"""The ways in which the annealer changes a list. Each ends in a trial rule, to be weighed against the alternatives."""

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.lists.conditions import clause_cover, clause_end
from pyweka_moea.learners.lists.constraints import n_owed
from pyweka_moea.learners.lists.fitting import Aim, Workspace, fit_rule
from pyweka_moea.learners.lists.rows import copy_words
from pyweka_moea.learners.lists.scoring import DOWN, UP, by_likelihood, has_mean, mean_of, predict
from pyweka_moea.learners.lists.state import NOWHERE, OLD, ROWS, TRIAL, ListState, n_rules

ADD = 0  # grow a new rule around a row that the list gets wrong
REPLACE = 1  # the same, having taken a rule out
REFIT = 2  # take a rule out, and fit it again to what the others leave
REGROW = 3  # take a rule out, forget some of its clauses, and grow it again

ADD_FRACTION = 0.4  # of the steps; the other moves share the rest, and REGROW counts twice
KEPT_FRACTIONS = (0.8, 0.5)  # of a regrown rule's clauses: a nudge, or a fresh look
BORROWING_CHANCE = 0.5  # a new rule often differs little from one that the list has
BORROWED_FRACTION = 0.7  # of that rule's clauses; with all, the new rule could only narrow it
LATEST_PLACE_CHANCE = 0.6  # just above the rule that errs, a new rule disturbs least; higher up, it may serve more
MOST_GREED = 3.0  # how much more a growing rule may fear its losses than it values its gains
GROWING_PRICE = 0.3  # the most, in prices: growth should overshoot, since fitting prunes
LEAST_PROMISE = 0.5  # in prices: a grown rule that wins less is not worth fitting
MOST_EDITS = 12  # rules settle in far fewer; this only bounds the loop
MOST_RISK_CLAUSES = 3  # grown in one step by likelihood, where purity never comes to end the growth
PROBES = 200  # random tries for a wrong row, after which a scan is quicker


@inlined
def draw_move(state: ListState, rng: Array) -> int:
    is_full = n_rules(state) + 1 == len(state.order)
    if n_rules(state) == 0 or (not is_full and uniform(rng) < ADD_FRACTION):
        return ADD
    return (REPLACE, REFIT, REGROW, REGROW)[below(rng, 4)]


@inner
def _correction(state: ListState, row: int, rng: Array) -> int:
    """What a rule for this row should seek, or NOWHERE if the list has the row right.

    By likelihood, a row is wrong with a chance that grows with its residual.
    """
    scoring = state.scoring
    statistics = state.rows.statistics
    slot = state.owner[row]
    label = signed(statistics.columns[row])
    if has_mean(scoring):
        residual = statistics.amounts[row] - statistics.exposures[row] * mean_of(scoring, state.sums[slot])
        is_wrong = uniform(rng) * scoring.large_residual * state.rows.weights[row] < abs(residual)
        label = UP if residual > 0 else DOWN
    elif by_likelihood(scoring):
        predict(scoring, state.sums[slot], state.spare_sums[0])
        is_wrong = uniform(rng) > state.spare_sums[0, label]
    else:
        is_wrong = state.label[slot] != label
    return label if is_wrong else NOWHERE


@inner
def _wrong_row(state: ListState, rng: Array) -> tuple[int, int]:
    """A row that the list gets wrong, and its correction; or NOWHERE."""
    n_rows = len(state.owner)
    start = below(rng, n_rows)
    for attempt in range(PROBES + n_rows):
        row = below(rng, n_rows) if attempt < PROBES else (start + attempt) % n_rows
        state.work[ROWS] += 1
        sought = _correction(state, row, rng)
        if sought != NOWHERE:
            return row, sought
    return signed(NOWHERE), signed(NOWHERE)


@inner
def _start_from(state: ListState, source: int, fraction: float, seed: int, rng: Array) -> None:
    """Start the trial rule from a fraction of a slot's clauses: only ones that the seed row meets, if there is one."""
    rule = state.rules[source, : state.size[source]]
    start = signed(0)
    size = 0
    while start < len(rule):
        stop = clause_end(rule, start)
        is_kept = uniform(rng) < fraction
        if is_kept and seed != NOWHERE:
            clause_cover(state.rows, rule[start:stop], state.buffers[1], state.buffers[0])
            is_kept = (state.buffers[1, seed >> 6] >> (seed & 63)) & 1 == 1
        if is_kept:
            copy_words(rule[start:stop], state.rules[TRIAL, size:])
            size += stop - start
        start = stop
    state.size[TRIAL] = size


@inner
def make_trial(
    state: ListState, workspace: Workspace, move: int, place: int, price: float, room: int, rng: Array
) -> bool:
    """`place` is where the rule in OLD stood, unless the move is ADD. False if no rule came of it."""
    source = signed(OLD)
    fraction = 1.0
    seed = signed(NOWHERE)
    state.label[TRIAL] = state.label[OLD]
    if move == REGROW:
        fraction = KEPT_FRACTIONS[below(rng, len(KEPT_FRACTIONS))]
    elif move in (ADD, REPLACE):
        seed, sought = _wrong_row(state, rng)
        if seed == NOWHERE:
            return False
        state.label[TRIAL] = sought
        latest = state.place[state.owner[seed]]
        place = latest if uniform(rng) < LATEST_PLACE_CHANCE else below(rng, latest + 1)
        fraction = 0.0
        if n_rules(state) > 0 and uniform(rng) < BORROWING_CHANCE:
            source = state.order[below(rng, n_rules(state))]
            fraction = BORROWED_FRACTION
    _start_from(state, source, fraction, seed, rng)

    if move != REFIT:
        draw = uniform(rng)
        greed = 1 + (MOST_GREED - 1) * (draw * draw)
        depth = 1 + below(rng, MOST_RISK_CLAUSES) if by_likelihood(state.scoring) else MOST_EDITS
        won = fit_rule(state, workspace, Aim(place, GROWING_PRICE * price * uniform(rng), room, depth, seed, greed))
        if won < LEAST_PROMISE * price and not by_likelihood(state.scoring) and n_owed(state) == 0:
            return False
    fit_rule(state, workspace, Aim(place, price, room, signed(MOST_EDITS), signed(NOWHERE), 0.0))
    return 0 < state.size[TRIAL] <= room
