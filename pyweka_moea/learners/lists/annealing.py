"""Simulated annealing of one rule list."""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.lists.constraints import drop_unfit, misplaced, n_owed
from pyweka_moea.learners.lists.fitting import Workspace
from pyweka_moea.learners.lists.moves import ADD, draw_move, make_trial
from pyweka_moea.learners.lists.placing import TIE, best_place
from pyweka_moea.learners.lists.scoring import rule_score
from pyweka_moea.learners.lists.state import (
    NOWHERE,
    OLD,
    STEPS,
    SUMS,
    TRIAL,
    Genome,
    ListState,
    list_size,
    n_rules,
    nanoseconds,
    put_in,
    store,
    take_out,
)

DEARER = 1.15  # past the cap, conditions grow dearer until one goes
CHEAPER = 0.93  # within it, the price drifts back


class Schedule(NamedTuple):
    price: float  # of one condition, in units of the score
    cap: int  # the most conditions in the result
    overshoot: int  # conditions by which the list may pass its cap on the way to a better one
    heat: float  # the first temperature, in prices
    most_steps: int
    most_nanoseconds: float


@inlined
def _noise(temperature: float, rng: Array) -> float:
    """Gumbel noise: the best of several noisy values is a draw from their Boltzmann distribution."""
    return -temperature * math.log(-math.log(uniform(rng)))


@inner
def _step(state: ListState, workspace: Workspace, price: float, cap: int, temperature: float, rng: Array) -> None:
    move = draw_move(state, rng)
    old_place = signed(NOWHERE)
    if move != ADD:
        old_place = below(rng, n_rules(state))
        take_out(state, old_place, signed(OLD))
    room = min(state.limits.rule_size, cap - list_size(state))
    has_trial = room > 0 and make_trial(state, workspace, move, old_place, price, room, rng)

    # Three outcomes compete: no rule, the old rule at its best place, and the trial rule at its own.
    best = _noise(temperature, rng)
    winner = signed(NOWHERE)
    new_place = signed(NOWHERE)
    for slot, competes in ((signed(OLD), move != ADD), (signed(TRIAL), has_trial)):
        if competes:
            gained, place = best_place(state, slot, signed(0), n_rules(state), below(rng, 2) == 0)
            value = gained - price * state.size[slot] + _noise(temperature, rng)
            if value > best:
                best = value
                winner = slot
                new_place = place
    if winner != NOWHERE:
        put_in(state, winner, new_place)

    if misplaced(state) != NOWHERE:  # undo the step
        if winner != NOWHERE:
            take_out(state, new_place, signed(TRIAL))
        if move != ADD:
            put_in(state, signed(OLD), old_place)
    drop_unfit(state)


@inner
def _list_score(state: ListState) -> float:
    score = 0.0
    for place in range(n_rules(state) + 1):
        score += rule_score(state.scoring, state.sums[state.order[place]], state.label[state.order[place]])
    state.work[SUMS] += (n_rules(state) + 1) * state.sums.shape[1]
    return score


@inner
def anneal(state: ListState, workspace: Workspace, schedule: Schedule, best: Genome, rng: Array, halt: Array) -> int:
    """Write the best list within the limits into `best`. Returns its number of rules, or NOWHERE if there was none."""
    n_best = NOWHERE
    best_value = -np.inf
    price = schedule.price
    drop_unfit(state)
    for step in range(schedule.most_steps + 1):
        size = list_size(state)
        value = _list_score(state) - schedule.price * size
        if value >= best_value - TIE and size <= schedule.cap and n_owed(state) == 0 and misplaced(state) == NOWHERE:
            n_best = store(state, best)
            best_value = value
        done = max(step / schedule.most_steps, nanoseconds(state) / schedule.most_nanoseconds)
        if (done >= 1 and step > 0) or halt[0]:
            break
        price = max(schedule.price, price * CHEAPER) if size <= schedule.cap else price * DEARER
        state.work[STEPS] += 1
        _step(
            state, workspace, price, schedule.cap + schedule.overshoot, schedule.heat * price * max(0.0, 1 - done), rng
        )
    return n_best
