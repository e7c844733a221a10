"""Which rows a rule covers, as a bitset of 64 rows a word."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.jit.bits import lowest_bit, pack, popcount, signed
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.learners.papers.hider.genes import WORD_BITS, Genes, copy_words, has_value, interval_bins, is_open
from pyweka_moea.learners.threads import haltable

MOST_VALUE_SETS = 126  # a nominal attribute with more values is quicker looked up row by row, and needs no memory


class Bitsets(NamedTuple):
    """For attribute a, `sets[first[a] + i]` holds the rows with value i or, if numeric, with a bin below i.

    Either way, i = n_codes gives the rows where the attribute is not missing. An attribute may have no sets.
    """

    sets: Array
    first: Array
    everyone: Array
    codes: Array  # [row, attribute]


class RowWeights(NamedTuple):
    planes: Array  # [bit, word] for whole weights; no planes if any weight is fractional
    weights: Array


@inlined
def has_sets(bitsets: Bitsets, attribute: int) -> bool:
    return bitsets.first[attribute + 1] > bitsets.first[attribute]


@kernel
def _fill(genes: Genes, bitsets: Bitsets, halt: Array) -> None:
    for row in range(len(bitsets.codes)):
        if halt[0]:
            return
        for attribute in range(len(genes.n_codes)):
            code = bitsets.codes[row, attribute]
            first = bitsets.first[attribute]
            n_codes = genes.n_codes[attribute]
            if code < n_codes and has_sets(bitsets, attribute):
                bitsets.sets[first + code + genes.is_numeric[attribute], row >> 6] |= signed(1) << (row & 63)
                bitsets.sets[first + n_codes, row >> 6] |= signed(1) << (row & 63)
    for attribute in range(len(genes.n_codes)):
        for index in range(bitsets.first[attribute] + 1, bitsets.first[attribute + 1]):
            if genes.is_numeric[attribute] and not halt[0]:
                for word in range(bitsets.sets.shape[1]):
                    bitsets.sets[index, word] |= bitsets.sets[index - 1, word]


def new_bitsets(training: Training, genes: Genes) -> Bitsets:
    n_sets = (genes.n_codes + 1) * (genes.is_numeric | (genes.n_codes <= MOST_VALUE_SETS))
    first = np.cumsum([0, *n_sets])
    everyone = pack(np.ones(len(training.labels), bool))
    remedy = "use the natural encoding with the mdl discretizer, or exclude attributes that have very many values"
    limits.check_memory(float(first[-1]) * everyone.nbytes, "the row bitsets", remedy)
    bitsets = Bitsets(np.zeros((first[-1], len(everyone)), np.int64), first, everyone, training.codes)
    haltable(partial(_fill, genes, bitsets))
    return bitsets


@inlined
def _keep_interval(genes: Genes, bitsets: Bitsets, rule: Array, attribute: int, rows: Array) -> None:
    low, high = interval_bins(rule[genes.start[attribute]], genes.n_codes[attribute])
    before = bitsets.sets[bitsets.first[attribute] + low]
    through = bitsets.sets[bitsets.first[attribute] + high + 1]
    for word in range(len(rows)):
        rows[word] &= through[word] ^ before[word]


@inlined
def _keep_values(genes: Genes, bitsets: Bitsets, rule: Array, attribute: int, rows: Array) -> None:
    """Take out of `rows` those with each value that a nominal gene does not allow, and those with no value."""
    missing = bitsets.first[attribute] + genes.n_codes[attribute]
    present = bitsets.sets[missing]
    for word in range(len(rows)):
        rows[word] &= present[word]
    for position in range(genes.start[attribute], genes.start[attribute + 1]):
        forbidden = rule[position] ^ genes.open_rule[position]
        while forbidden:
            bit = (position - genes.start[attribute]) * WORD_BITS + lowest_bit(forbidden)
            others = bitsets.sets[missing - 1 - bit]
            for word in range(len(rows)):
                rows[word] &= ~others[word]
            forbidden &= forbidden - 1


@inlined
def _keep_allowed(genes: Genes, bitsets: Bitsets, rule: Array, attribute: int, rows: Array) -> None:
    """Take out of `rows` those that a nominal gene does not allow, one by one."""
    for word in range(len(rows)):
        bits = rows[word]
        while bits:
            code = signed(bitsets.codes[word * 64 + lowest_bit(bits), attribute])
            allowed = code < genes.n_codes[attribute] and has_value(genes, rule, attribute, code)
            rows[word] ^= (bits & -bits) * (not allowed)
            bits &= bits - 1


@inner
def rule_cover(genes: Genes, bitsets: Bitsets, rule: Array, among: Array, out: Array) -> None:
    copy_words(among, out)
    for attribute in range(len(genes.n_codes)):
        if is_open(genes, rule, attribute):
            continue
        if genes.is_numeric[attribute]:
            _keep_interval(genes, bitsets, rule, attribute, out)
        elif has_sets(bitsets, attribute):
            _keep_values(genes, bitsets, rule, attribute, out)
        else:
            _keep_allowed(genes, bitsets, rule, attribute, out)


@inlined
def weight_of(weights: RowWeights, rows: Array, among: Array) -> float:
    """The weight of the rows in both bitsets: one popcount a word for each bit of the weights, if they are whole."""
    whole = 0
    fractional = 0.0
    for bit in range(len(weights.planes)):
        plane = weights.planes[bit]
        for word in range(len(rows)):
            whole += popcount(rows[word] & among[word] & plane[word]) << bit
    if len(weights.planes) == 0:
        for word in range(len(rows)):
            bits = rows[word] & among[word]
            while bits:
                fractional += weights.weights[word * 64 + lowest_bit(bits)]
                bits &= bits - 1
    return whole + fractional
