"""Finishes a rule list: no idle rule or condition, "was measured" said outright, and central thresholds."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inner
from pyweka_moea.learners.lists.conditions import (
    AT_LEAST,
    BELOW,
    CODE_MASK,
    MISSING,
    PRESENT,
    clause_end,
    feature_of,
    kind_of,
    packed,
)
from pyweka_moea.learners.lists.constraints import drop_unfit, misplaced
from pyweka_moea.learners.lists.placing import TIE, best_place
from pyweka_moea.learners.lists.rows import copy_words, list_rows
from pyweka_moea.learners.lists.state import (
    NOWHERE,
    OLD,
    TRIAL,
    Genome,
    ListState,
    copy_slot,
    list_size,
    n_rules,
    put_in,
    refresh_cover,
    store,
    take_out,
)

MEASURED_FRACTION = 0.85  # a bound means "was measured" if saying that keeps this much of the bound's gain
OFF_CENTRE = 100  # more awkward than any number of digits


class Cuts(NamedTuple):
    """Over all codes, as `ListRows.first_code` lays them out: each bin's lower edge, and its significant digits."""

    edges: Array
    digits: Array


@inner
def _try_without(state: ListState, place: int, start: int, stop: int, instead: int) -> float:
    """Make the trial rule OLD less some conditions, with one instead unless that is NOWHERE. Returns its gain."""
    rule = state.rules[OLD, : state.size[OLD]]
    trial = state.rules[TRIAL]
    size = start
    copy_words(rule[:start], trial)
    if instead != NOWHERE:
        trial[size] = instead
        size += 1
    copy_words(rule[stop:], trial[size:])
    state.size[TRIAL] = size + len(rule) - stop
    state.label[TRIAL] = state.label[OLD]
    refresh_cover(state, signed(TRIAL))
    return best_place(state, signed(TRIAL), place, place, True)[0]


@inner
def _adopt_trial(state: ListState, place: int) -> bool:
    """Let the trial rule take the place of OLD, if the list would stay monotone."""
    is_allowed = True
    if state.limits.positive != NOWHERE:
        put_in(state, signed(TRIAL), place)
        is_allowed = misplaced(state) == NOWHERE
        take_out(state, place, signed(TRIAL))
    if is_allowed:
        copy_slot(state, signed(TRIAL), signed(OLD))
    return is_allowed


@inner
def _shorten(state: ListState, place: int, price: float) -> float:
    """Drop each clause or condition of OLD that gains nothing. Returns what the rule then gains."""
    gained = _try_without(state, place, signed(0), signed(0), signed(NOWHERE))
    start = signed(0)
    while start < state.size[OLD]:  # each turn moves on, or leaves fewer conditions
        size = state.size[OLD]
        stop = clause_end(state.rules[OLD, : state.size[OLD]], start)
        feature = feature_of(state.rules[OLD, start])
        last_kind = kind_of(state.rules[OLD, stop - 1])
        without = _try_without(state, place, start, stop, signed(NOWHERE))
        if without >= gained - TIE and _adopt_trial(state, place):
            gained = without
            continue
        if state.rows.has_missing[feature] and state.rows.is_numeric[feature] and last_kind not in (PRESENT, MISSING):
            measured = _try_without(state, place, start, stop, packed(feature, signed(PRESENT), signed(0)))
            is_close = gained - measured <= min(price, (1 - MEASURED_FRACTION) * (gained - without))
            if is_close and _adopt_trial(state, place):
                gained = measured
                start = start + 1
                continue
        for index in range(start, stop if stop > start + 1 else start):
            shorter = _try_without(state, place, index, index + 1, signed(NOWHERE))
            if shorter >= gained - TIE and _adopt_trial(state, place):
                gained = shorter
                break
        if state.size[OLD] == size:
            start = stop
    return gained


@inner
def _central_cut(cuts: Cuts, least: int, most: int) -> int:
    """Of cuts that split the rows alike, the shortest number in the middle half, or else the most central."""
    middle = cuts.edges[least] / 2 + cuts.edges[most] / 2
    reach = cuts.edges[most] / 4 - cuts.edges[least] / 4
    chosen = least
    best = np.inf
    for cut in range(least, most + 1 if reach > 0 else least):
        distance = abs(cuts.edges[cut] - middle) / reach
        awkwardness = distance / 2 + (cuts.digits[cut] if distance <= 1 else OFF_CENTRE)
        if awkwardness < best:
            chosen = cut
            best = awkwardness
    return chosen


@inner
def _centre_bounds(state: ListState, cuts: Cuts, place: int) -> None:
    """Move each bound of OLD within the gap between the rows that it separates."""
    rule = state.rules[OLD, : state.size[OLD]]
    start = signed(0)
    while start < len(rule):
        stop = clause_end(rule, start)
        feature = feature_of(rule[start])
        n_bins = state.rows.n_codes[feature]
        offset = state.rows.first_code[feature]
        for index in range(start, stop):
            kind = kind_of(rule[index])
            cut = rule[index] & CODE_MASK
            if kind not in (AT_LEAST, BELOW):
                continue
            if index == start:
                _try_without(state, place, start, stop, signed(NOWHERE))
            under = 0
            over = n_bins - 1
            for position in range(list_rows(state.cover[TRIAL], state.listed)):
                row = state.listed[position]
                if state.place[state.owner[row]] >= place:
                    code = signed(state.rows.codes[row, feature])
                    if code < cut:
                        under = max(under, code)
                    else:
                        over = min(over, code)
            rule[index] = packed(feature, kind, _central_cut(cuts, offset + under + 1, offset + over) - offset)
        start = stop
    refresh_cover(state, signed(OLD))


@inner
def tidy(state: ListState, cuts: Cuts, price: float, out: Genome, halt: Array) -> int:
    """Write the tidied list into `out`, and return its number of rules. One may be left with no conditions."""
    # Every pass but the first and the last removes a condition. Only the first moves bounds, which can leave one idle.
    for number in range(list_size(state) + 2):
        size = list_size(state)
        for place in range(n_rules(state) - 1, -1, -1):
            take_out(state, place, signed(OLD))
            is_useful = _shorten(state, place, price) > TIE
            if number == 0:
                _centre_bounds(state, cuts, place)
            if is_useful or misplaced(state) != NOWHERE:
                put_in(state, signed(OLD), place)
        drop_unfit(state)
        if (number > 0 and list_size(state) == size) or halt[0]:
            break
    return store(state, out)
