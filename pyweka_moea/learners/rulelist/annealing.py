"""Simulated annealing of one rule list. A step grows a new rule, or takes one out and refits, moves or drops it."""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.bits import signed
from pyweka_moea.compiled.jit import inlined, kernel
from pyweka_moea.compiled.reference import by_reference
from pyweka_moea.compiled.rng import below, uniform
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.hider.genes import allows, copy_gene, copy_words, is_open
from pyweka_moea.learners.rulelist.fitting import Aim, Bench, fit_rule
from pyweka_moea.learners.rulelist.state import (
    GAIN,
    N_RULES,
    SIZE,
    SPARE,
    TRIAL,
    WORK,
    Limits,
    State,
    Table,
    best_place,
    drop_starved,
    load,
    put_in,
    store,
    take_out,
)

NEW_RULE_SHARE = 0.4
OVERSHOOT = 3  # conditions by which the list may pass its cap on the way to a better one


class Schedule(NamedTuple):
    price: float  # of one condition, in mistakes
    cap: int  # the most conditions in the result
    heat: float  # the first temperature, in prices
    work: float
    most_steps: int


class Genome(NamedTuple):
    rules: Array
    labels: Array  # ends with the default class


@inlined
def _wrong_row(table: Table, state: State, rng: Array) -> int:
    """A misclassified row, or -1. Probing at random favours none of them; a scan ends the hunt when they are rare."""
    n_rows = len(table.labels)
    start = below(rng, n_rows)
    for attempt in range(n_rows + 200):
        row = below(rng, n_rows) if attempt < 200 else (start + attempt) % n_rows
        if state.label[state.owner[row]] != table.labels[row]:
            state.totals[WORK] += 4 * attempt
            return row
    state.totals[WORK] += 4 * n_rows
    return -1


@inlined
def _start_from(table: Table, state: State, slot: int, keep_share: float, seed: int, rng: Array) -> None:
    """Start the trial rule from some of a slot's conditions: only ones that the seed row meets, if there is one."""
    genes, source = table.genes, state.rules[slot]
    copy_words(genes.open_rule, state.rules[TRIAL])
    for attribute in range(len(genes.n_codes) if keep_share > 0 else 0):
        kept = not is_open(genes, source, attribute) and uniform(rng) < keep_share
        if kept and (seed < 0 or allows(genes, source, attribute, signed(table.codes[seed, attribute]))):
            copy_gene(genes, source, state.rules[TRIAL], attribute)


@inlined
def _gumbel(temperature: float, rng: Array) -> float:
    return -temperature * math.log(-math.log(uniform(rng)))


@inlined
def _step(
    table: Table, state: State, bench: Bench, limits: Limits, price: float, cap: int, temperature: float, rng: Array
) -> None:
    count = state.counts[N_RULES]
    replacing = count > 0 and (count == len(state.order) or uniform(rng) > NEW_RULE_SHARE)
    place, seed, keep_share, model, greed = 0, -1, 0.0, signed(SPARE), 1 + 2 * uniform(rng) ** 2
    if replacing:
        place = below(rng, count)
        take_out(table, state, place)
        state.label[TRIAL] = state.label[SPARE]
        keep_share = (1.0, 0.8, 0.5, 0.0)[below(rng, 4)]
    if keep_share == 0:
        seed = _wrong_row(table, state, rng)
        if seed >= 0:
            state.label[TRIAL] = table.labels[seed]
            latest = signed(state.place[state.owner[seed]])
            place = latest if uniform(rng) < 0.6 else below(rng, latest + 1)
            if state.counts[N_RULES] > 0 and uniform(rng) < 0.5:
                model, keep_share = state.order[below(rng, state.counts[N_RULES])], 0.7

    # Three outcomes compete, each with its own noise: no rule, the old rule at its best place, and the new one.
    best, slot, where = _gumbel(temperature, rng), -1, 0
    room = min(limits.rule_size, cap - state.counts[SIZE])
    for rival in range(SPARE if replacing else TRIAL, TRIAL + 1):
        if rival == TRIAL:
            if room < 1 or (seed < 0 and keep_share == 0):
                break
            _start_from(table, state, model, keep_share, seed, rng)
            if keep_share < 1:
                won = fit_rule(table, state, bench, Aim(place, 0.3 * price * uniform(rng), room, seed, greed))
                if won < 0.5 * price:
                    break
            fit_rule(table, state, bench, Aim(place, price, room, signed(-1), 0.0))
            if not 0 < state.size[TRIAL] <= room:
                break
        gained, found = best_place(table, state, rival, limits.min_coverage, below(rng, 2) == 0)
        value = gained - price * state.size[rival] + _gumbel(temperature, rng)
        if value > best:
            best, slot, where = value, rival, found
    if slot >= 0:
        put_in(table, state, signed(slot), signed(where))
        drop_starved(table, state, limits.min_coverage)


@kernel
def anneal(
    table: Table,
    state: State,
    bench: Bench,
    limits: Limits,
    schedule: Schedule,
    start: Genome,
    best: Genome,
    rng: Array,
    halt: Array,
) -> int:
    """Write the best list within the cap into `best`, and return its number of rules."""
    table, state, bench = by_reference(table), by_reference(state), by_reference(bench)
    best.labels[0] = start.labels[len(start.rules)]
    n_best, best_value, price = 0, -np.inf, schedule.price
    load(table, state, start.rules, start.labels)
    drop_starved(table, state, limits.min_coverage)
    for step in range(schedule.most_steps + 1):
        value = state.totals[GAIN] - schedule.price * state.counts[SIZE]
        within = state.counts[SIZE] <= schedule.cap
        if within and value >= best_value - 1e-9:
            n_best, best_value = store(state, best.rules, best.labels), value
        done = max(state.totals[WORK] / schedule.work, step / schedule.most_steps)
        if done >= 1 or halt[0]:
            break
        # Past the cap, conditions grow dearer until one goes.
        price = max(schedule.price, price * 0.93) if within else price * 1.15
        state.totals[WORK] += 300
        _step(table, state, bench, limits, price, schedule.cap + OVERSHOOT, schedule.heat * price * (1 - done), rng)
    return n_best
