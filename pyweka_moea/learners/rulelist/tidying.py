"""Finishes a rule list: no idle rule or condition, the best class for each rule, and thresholds in mid-gap."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.evolve.bits import lowest_bit
from pyweka_moea.evolve.jit import inlined, inner, kernel
from pyweka_moea.learners.genes import (
    copy_gene,
    copy_words,
    count_values,
    flip_value,
    gene_size,
    has_value,
    interval_bins,
    interval_gene,
    is_open,
    loosen,
)
from pyweka_moea.learners.rulelist.annealing import Genome
from pyweka_moea.learners.rulelist.state import (
    N_RULES,
    SPARE,
    TRIAL,
    State,
    Table,
    copy_slot,
    load,
    put_in,
    refresh,
    stake,
    store,
    take_out,
)
from pyweka_moea.learners.training import Training


class Cuts(NamedTuple):
    """Laid out like the bitsets: entry i of an attribute is the lower edge of its bin i."""

    edges: Array
    digits: Array


def new_cuts(training: Training) -> Cuts:
    parts = [np.zeros(f.n_codes + 1) if f.edges is None else f.edges for f in training.features]
    edges = np.concatenate([np.zeros(0), *parts])
    return Cuts(edges, np.array([significant_digits(edge) for edge in edges.tolist()], np.int64))


@inner
def _worth_at(table: Table, state: State, slot: int, place: int) -> tuple[float, float]:
    """What a slot's rule would gain at a place, and the weight that it would decide."""
    gained, decided = 0.0, 0.0
    for word in range(state.cover.shape[1]):
        bits = state.cover[slot, word]
        while bits:
            row = word * 64 + lowest_bit(bits)
            if state.place[state.owner[row]] >= place:
                gained += stake(table, state, np.uint64(row), state.label[slot])
                decided += table.weights[row]
            bits &= bits - 1
    return gained, decided


@inlined
def _shorten(table: Table, rule: Array, attribute: int, way: int) -> bool:
    """Ways 0 to 2 drop a gene or a bound; way 3 + v takes value v off the list that a nominal gene prints."""
    genes = table.genes
    if way < 3:
        return loosen(genes, rule, attribute, way)
    twice, n_codes = 2 * count_values(genes, rule, attribute), genes.n_codes[attribute]
    listed = twice == n_codes or has_value(genes, rule, attribute, way - 3) == (twice < n_codes)
    if not listed or gene_size(genes, rule, attribute) < 2:
        return False
    flip_value(genes, rule, attribute, way - 3)
    return True


@inlined
def _simplify(table: Table, state: State, place: int, min_coverage: float) -> bool:
    """Simplify the rule at a place as far as costs nothing, or drop it. True if anything changed."""
    take_out(table, state, place)
    spare, trial, genes, changed = np.int64(SPARE), np.int64(TRIAL), table.genes, False
    gained, decided = _worth_at(table, state, spare, place)
    for attribute in range(len(genes.n_codes)):
        if is_open(genes, state.rules[SPARE], attribute):
            continue
        for way in range(3 if genes.is_numeric[attribute] else 3 + genes.n_codes[attribute]):
            copy_words(state.rules[SPARE], state.rules[TRIAL])
            if _shorten(table, state.rules[TRIAL], attribute, way):
                state.label[TRIAL] = state.label[SPARE]
                refresh(table, state, trial)
                shorter = _worth_at(table, state, trial, place)
                if shorter[0] >= gained - 1e-9 and shorter[1] >= min_coverage - 1e-7:
                    copy_slot(state, trial, spare)
                    gained, decided, changed = shorter[0], shorter[1], True
    if gained <= 1e-9 or decided < min_coverage - 1e-7:
        return True
    put_in(table, state, spare, place)
    return changed


@inlined
def _central_cut(cuts: Cuts, least: int, most: int) -> int:
    """Of cuts that split the rows alike, the shortest number in the middle half, or else the most central."""
    middle, reach = cuts.edges[least] / 2 + cuts.edges[most] / 2, cuts.edges[most] / 4 - cuts.edges[least] / 4
    chosen, best = least, np.inf
    for cut in range(least, most + 1 if reach > 0 else least):
        distance = abs(cuts.edges[cut] - middle) / reach
        awkwardness = distance / 2 + (cuts.digits[cut] if distance <= 1 else 100)
        if awkwardness < best:
            chosen, best = cut, awkwardness
    return chosen


@inlined
def _centre(table: Table, state: State, cuts: Cuts, place: int, attribute: int) -> None:
    """Move a numeric gene's bounds within the gaps between the rows that they separate. No row changes rule."""
    slot, genes, n_bins = state.order[place], table.genes, table.genes.n_codes[attribute]
    first, last = interval_bins(state.rules[slot, genes.start[attribute]], n_bins)
    copy_words(state.rules[slot], state.rules[TRIAL])
    copy_gene(genes, genes.open_rule, state.rules[TRIAL], attribute)
    refresh(table, state, np.int64(TRIAL))
    under, lowest, highest, over = 0, last, first, n_bins - 1
    for word in range(state.cover.shape[1]):
        bits = state.cover[TRIAL, word]
        while bits:
            row = word * 64 + lowest_bit(bits)
            code = np.int64(table.codes[row, attribute])
            if state.place[state.owner[row]] >= place and code < n_bins:
                if code < first:
                    under = max(under, code)
                elif code > last:
                    over = min(over, code)
                else:
                    lowest, highest = min(lowest, code), max(highest, code)
            bits &= bits - 1
    offset = table.bitsets.first[attribute]
    if first > 0:
        first = _central_cut(cuts, offset + under + 1, offset + lowest) - offset
    if last < n_bins - 1:
        last = _central_cut(cuts, offset + highest + 1, offset + over) - offset - 1
    state.rules[slot, genes.start[attribute]] = interval_gene(first, last, n_bins)


@kernel
def tidy(table: Table, state: State, cuts: Cuts, min_coverage: float, start: Genome, out: Genome) -> int:
    """One pass of simplifying, then of centring. Writes the list to `out` and returns its number of rules."""
    load(table, state, start.rules, start.labels)
    changed = True
    while changed:
        changed = False
        for place in range(state.counts[N_RULES] - 1, -1, -1):
            changed |= _simplify(table, state, place, min_coverage)
    for place in range(state.counts[N_RULES]):
        for attribute in range(len(table.genes.n_codes)):
            rule = state.rules[state.order[place]]
            if table.genes.is_numeric[attribute] and not is_open(table.genes, rule, attribute):
                _centre(table, state, cuts, place, attribute)
    return store(state, out.rules, out.labels)
