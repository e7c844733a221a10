"""Finishes a rule list: no idle rule or condition, and thresholds in mid-gap."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.compiled.bits import lowest_bit, signed, unsigned
from pyweka_moea.compiled.jit import inlined, inner, kernel
from pyweka_moea.compiled.reference import by_reference
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.hider.coverage import rule_cover
from pyweka_moea.learners.hider.genes import (
    copy_words,
    count_values,
    flip_value,
    has_value,
    interval_bins,
    interval_gene,
    is_open,
    loosen,
)
from pyweka_moea.learners.rulelist.annealing import Genome
from pyweka_moea.learners.rulelist.state import Table


class Cuts(NamedTuple):
    """Laid out like the bitsets: entry i of an attribute is the lower edge of its bin i."""

    edges: Array
    digits: Array


class _Pass(NamedTuple):
    """One walk from the last rule to the first. No later change can alter which rows reach an earlier rule."""

    reach: Array  # [rule, word]
    fallback: Array  # the class that the later rules give each row
    gain: Array
    trial: Array
    covered: Array
    scratch: Array
    kept: Array


def new_cuts(training: Training) -> Cuts:
    parts = [np.zeros(f.n_codes + 1) if f.edges is None else f.edges for f in training.features]
    edges = np.concatenate([np.zeros(0), *parts])
    return Cuts(edges, np.array([significant_digits(edge) for edge in edges.tolist()], np.int64))


@inner
def _trial_worth(table: Table, walk: _Pass, place: int, label: int) -> tuple[float, float]:
    """What the trial rule gains at a place, and the weight of the rows that it decides."""
    rule_cover(table.genes, table.bitsets, walk.trial, walk.reach[place], walk.covered, walk.scratch)
    gained, decided = 0.0, 0.0
    for word in range(len(walk.covered)):
        bits = walk.covered[word]
        while bits:
            row = unsigned(word * 64 + lowest_bit(bits))
            actual = table.labels[row]
            gained += table.costs[row] * (walk.gain[actual, label] - walk.gain[actual, walk.fallback[row]])
            decided += table.weights[row]
            bits &= bits - 1
    return gained, decided


@inlined
def _shorten(table: Table, rule: Array, attribute: int, way: int) -> bool:
    """Ways 0 to 2 drop a gene or a bound; way 3 + v takes value v off the list that a nominal gene prints."""
    genes = table.genes
    if way < 3:
        return loosen(genes, rule, attribute, way)
    allowed = count_values(genes, rule, attribute)
    others = genes.n_codes[attribute] - allowed
    listed = allowed == others or has_value(genes, rule, attribute, way - 3) == (allowed < others)
    flip_value(genes, rule, attribute, way - 3)
    return listed and min(allowed, others) > 1


@inner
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
def _centred(table: Table, cuts: Cuts, rows: Array, attribute: int, gene: int) -> int:
    """The gene with its bounds moved within the gaps between the rows that they separate."""
    n_bins, offset = table.genes.n_codes[attribute], table.bitsets.first[attribute]
    first, last = interval_bins(gene, n_bins)
    under, lowest, highest, over = 0, last, first, n_bins - 1
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            code = signed(table.codes[word * 64 + lowest_bit(bits), attribute])
            if code < first:
                under = max(under, code)
            elif code > last:
                over = min(over, code)
            else:
                lowest, highest = min(lowest, code), max(highest, code)
            bits &= bits - 1
    if first > 0:
        first = _central_cut(cuts, offset + under + 1, offset + lowest) - offset
    if last < n_bins - 1:
        last = _central_cut(cuts, offset + highest + 1, offset + over) - offset - 1
    return interval_gene(first, last, n_bins)


@kernel
def _tidy(table: Table, walk: _Pass, cuts: Cuts, genome: Genome, min_coverage: float) -> None:
    table, walk = by_reference(table), by_reference(walk)
    genes, trial, covered = table.genes, walk.trial, walk.covered
    for place in range(len(genome.rules)):
        rule_cover(genes, table.bitsets, genome.rules[place], walk.reach[place], covered, walk.scratch)
        for word in range(len(covered)):
            walk.reach[place + 1, word] = walk.reach[place, word] ^ covered[word]
    for place in range(len(genome.rules) - 1, -1, -1):
        rule, label = genome.rules[place], genome.labels[place]
        copy_words(rule, trial)
        gained, decided = _trial_worth(table, walk, place, label)
        for attribute in range(len(genes.n_codes)):
            if is_open(genes, rule, attribute):
                continue
            word = genes.start[attribute]
            for way in range(3 if genes.is_numeric[attribute] else 3 + genes.n_codes[attribute]):
                copy_words(rule, trial)
                if _shorten(table, trial, attribute, way):
                    shorter = _trial_worth(table, walk, place, label)
                    if shorter[0] >= gained - 1e-9 and shorter[1] >= min_coverage:
                        gained, decided = shorter
                        copy_words(trial, rule)
            if genes.is_numeric[attribute] and not is_open(genes, rule, attribute):
                gene, rule[word] = rule[word], genes.open_rule[word]
                rule_cover(genes, table.bitsets, rule, walk.reach[place], covered, walk.scratch)
                rule[word] = _centred(table, cuts, covered, attribute, gene)
        walk.kept[place] = gained > 1e-9 and decided >= min_coverage
        rule_cover(genes, table.bitsets, rule, table.bitsets.everyone, covered, walk.scratch)
        for word in range(len(covered) * walk.kept[place]):
            bits = covered[word]
            while bits:
                walk.fallback[word * 64 + lowest_bit(bits)] = label
                bits &= bits - 1


def tidy(table: Table, cuts: Cuts, genome: Genome, gain: Array, min_coverage: float) -> Genome:
    """One pass, which never loses on the objective. What it removes may leave more for another pass."""
    rules, labels, everyone = genome.rules.copy(), genome.labels, table.bitsets.everyone
    reach, fallback = np.tile(everyone, (len(labels), 1)), np.full(len(table.labels), labels[-1], np.uint16)
    kept = np.ones(len(labels), bool)
    walk = _Pass(reach, fallback, gain, table.genes.open_rule.copy(), everyone.copy(), everyone.copy(), kept)
    _tidy(table, walk, cuts, Genome(rules, labels), min_coverage - 1e-7)
    rules, labels = rules[kept[:-1]], labels[kept]
    # A rule that has lost every condition is the new default.
    count = int(np.append((rules == table.genes.open_rule).all(axis=1), True).argmax())
    return Genome(rules[:count], labels[: count + 1])
