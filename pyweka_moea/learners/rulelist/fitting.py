"""Fits one rule to its place in a list, by changing whichever gene gains most.

One pass over the rows prices every gene of every attribute: a row that meets all conditions speaks to all attributes,
and a row that fails exactly one speaks to that attribute alone.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.bits import lowest_bit, signed, unsigned
from pyweka_moea.compiled.jit import inlined, inner
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.hider.coverage import gene_cover
from pyweka_moea.learners.hider.genes import copy_gene, copy_words, gene_size, is_open
from pyweka_moea.learners.rulelist.best_gene import best_interval, best_set
from pyweka_moea.learners.rulelist.state import TRIAL, WORK, State, Table, stake

MOST_EDITS = 12
SAMPLED_ROWS = 1500


class Bench(NamedTuple):
    worth: Array  # for each attribute's codes, laid out like the bitsets
    rows: Array
    stakes: Array
    proposal: Array
    winner: Array


class Aim(NamedTuple):
    place: int
    price: float  # of one condition
    room: int  # the most conditions
    seed: int  # a row that the rule must cover, or -1
    greed: float  # above zero, the rule is being grown towards purity; at zero, it is fitted to the objective itself


def new_bench(table: Table) -> Bench:
    n_rows, rule = len(table.labels), table.genes.open_rule
    return Bench(
        np.empty(len(table.bitsets.sets)),
        np.empty(n_rows + 1, np.uint32),
        np.empty(n_rows + 1),
        rule.copy(),
        rule.copy(),
    )


@inlined
def _find_near_rows(table: Table, state: State) -> int:
    """Set the trial rule's cover, and put the rows that fail at most one gene in `buffers[1]`. Returns its size."""
    rule, covered, allowed, near = state.rules[TRIAL], state.cover[TRIAL], state.buffers[0], state.buffers[1]
    copy_words(table.bitsets.everyone, covered)
    copy_words(table.bitsets.everyone, near)
    size = 0
    for attribute in range(len(table.genes.n_codes)):
        if not is_open(table.genes, rule, attribute):
            size += gene_size(table.genes, rule, attribute)
            gene_cover(table.genes, table.bitsets, rule, attribute, allowed)
            for word in range(len(near)):
                near[word] = (near[word] & allowed[word]) | covered[word]
                covered[word] &= allowed[word]
    return size


@inner
def _gather(table: Table, state: State, bench: Bench, among: Array, place: int) -> tuple[int, float, float]:
    """List the rows that reach the place and care about the rule's class. Returns how many, and their gain and loss."""
    count, won, lost, work, label = 0, 0.0, 0.0, 0, state.label[TRIAL]
    for word in range(len(among)):
        bits = among[word]
        while bits:
            row = unsigned(word * 64 + lowest_bit(bits))
            value = stake(table, state, row, label) * (state.place[state.owner[row]] >= place)
            bench.rows[unsigned(count)], bench.stakes[unsigned(count)] = row, value
            count += value != 0
            won += max(value, 0.0)
            lost -= min(value, 0.0)
            bits &= bits - 1
            work += 4
    state.totals[WORK] += work + 4 * len(among)
    return count, won, lost


@inlined
def _price_covered(table: Table, bench: Bench, count: int, loss_weight: float, stride: int) -> tuple[float, int]:
    """Only every stride-th losing row is read, and stands for those skipped. Returns the total and the rows read."""
    total, n_read, wait, first, worth = 0.0, 0, 0, table.bitsets.first, bench.worth
    for index in range(count):
        value = bench.stakes[index]
        if value < 0:
            wait -= 1
            if wait > 0:
                continue
            value, wait = value * loss_weight * stride, stride
        codes = table.codes[bench.rows[index]]
        for attribute in range(len(codes)):
            worth[unsigned(first[attribute] + codes[attribute])] += value
        total += value
        n_read += 1
    return total, n_read


@inlined
def _price_near_misses(table: Table, state: State, bench: Bench, place: int) -> None:
    rule, failing = state.rules[TRIAL], state.buffers[0]
    for attribute in range(len(table.genes.n_codes)):
        if not is_open(table.genes, rule, attribute):
            gene_cover(table.genes, table.bitsets, rule, attribute, failing)
            for word in range(len(failing)):
                failing[word] = state.buffers[1, word] & ~failing[word]
            worth = bench.worth[table.bitsets.first[attribute] :]
            for index in range(_gather(table, state, bench, failing, place)[0]):
                worth[table.codes[bench.rows[index], attribute]] += bench.stakes[index]


@inlined
def _best_edit(table: Table, state: State, bench: Bench, aim: Aim, total: float) -> int:
    """The attribute whose gene should become `bench.winner`'s, or -1."""
    genes, rule = table.genes, state.rules[TRIAL]
    chosen, best = -1, 1e-7
    for attribute in range(len(genes.n_codes)):
        first, n_codes = table.bitsets.first[attribute], genes.n_codes[attribute]
        worth, size = bench.worth[first : first + n_codes], gene_size(genes, rule, attribute)
        present, room = total - aim.price * size, aim.room - state.size[TRIAL] + size
        keep = signed(table.codes[aim.seed, attribute]) if aim.seed >= 0 else -1
        if aim.greed > 0 and size > 0:
            continue  # growing only adds genes, so it need not price the rows outside them
        for form in range(3):
            value = -np.inf
            if form == 0:
                if size > 0:
                    value = bench.worth[first + n_codes]
                    for code in range(n_codes):
                        value += worth[code]
                    copy_gene(genes, genes.open_rule, bench.proposal, attribute)
            elif room < 1 or keep == n_codes:
                break
            elif not genes.is_numeric[attribute]:
                value = best_set(genes, worth, aim.price, room, keep, attribute, form == 2, bench.proposal)
            elif form == 1:
                value, bench.proposal[genes.start[attribute]] = best_interval(worth, aim.price, room, keep)
            if value - present > best:
                chosen, best = attribute, value - present
                copy_gene(genes, bench.proposal, bench.winner, attribute)
    return chosen


@inner
def fit_rule(table: Table, state: State, bench: Bench, aim: Aim) -> float:
    """Edit the trial rule until no edit gains, keeping its slot current. Returns the gain of the rows it wins."""
    n_attributes, worth, won = len(table.genes.n_codes), bench.worth, 0.0
    for edits in range(MOST_EDITS + 1):
        state.size[TRIAL] = _find_near_rows(table, state)
        count, won, lost = _gather(table, state, bench, state.cover[TRIAL], aim.place)
        growing = aim.greed > 0
        if edits == MOST_EDITS or won == 0 or (growing and lost == 0):
            break
        # While growing, losses are scaled to about the gains, so that a step towards purity counts before it pays.
        loss_weight = min(aim.greed * won / lost, aim.greed) if growing else 1.0
        for code in range(len(worth)):
            worth[code] = 0.0
        total, n_read = _price_covered(table, bench, count, loss_weight, 1 + growing * (count // SAMPLED_ROWS))
        if not growing:
            _price_near_misses(table, state, bench, aim.place)
        state.totals[WORK] += 200 + n_read * (3 + 1.1 * n_attributes) + 50 * n_attributes + 2.5 * len(bench.worth)
        attribute = _best_edit(table, state, bench, aim, total)
        if attribute < 0:
            break
        copy_gene(table.genes, bench.winner, state.rules[TRIAL], attribute)
    return won
