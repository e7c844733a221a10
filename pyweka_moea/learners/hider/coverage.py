"""Which rows a rule covers, as a bitset of 64 rows a word."""

from typing import NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.compiled.bits import lowest_bit, popcount
from pyweka_moea.compiled.jit import inlined, inner, kernel
from pyweka_moea.compiled.reference import by_reference
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.hider.genes import Genes, copy_words, count_values, has_value, interval_bins, is_open

MOST_PLANES = 24


class Bitsets(NamedTuple):
    """For attribute a, `sets[first[a] + i]` holds the rows with value i or, if numeric, with a bin below i.

    Either way, i = n_codes gives the rows where the attribute is not missing.
    """

    sets: Array
    first: Array
    everyone: Array


class RowWeights(NamedTuple):
    planes: Array  # [bit, word] for whole weights; no planes if any weight is fractional
    weights: Array


def pack(mask: Array) -> Array:
    padded = np.zeros((*mask.shape[:-1], -(-mask.shape[-1] // 64) * 64), bool)
    padded[..., : mask.shape[-1]] = mask
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8")


def unpack(bitset: Array, n_rows: int) -> Array:
    return np.unpackbits(bitset.view(np.uint8), count=n_rows, bitorder="little").view(bool)


@kernel
def _fill(genes: Genes, bitsets: Bitsets, codes: Array) -> None:
    for row in range(len(codes)):
        for attribute in range(codes.shape[1]):
            code, first, n_codes = codes[row, attribute], bitsets.first[attribute], genes.n_codes[attribute]
            if code < n_codes:
                bitsets.sets[first + code + genes.is_numeric[attribute], row >> 6] |= 1 << (row & 63)
                bitsets.sets[first + n_codes, row >> 6] |= 1 << (row & 63)
    for attribute in range(codes.shape[1]):
        if genes.is_numeric[attribute]:
            for index in range(bitsets.first[attribute] + 1, bitsets.first[attribute + 1]):
                for word in range(bitsets.sets.shape[1]):
                    bitsets.sets[index, word] |= bitsets.sets[index - 1, word]


def new_bitsets(training: Training, genes: Genes) -> Bitsets:
    first, everyone = np.cumsum([0, *(genes.n_codes + 1)]), pack(np.ones(len(training.labels), bool))
    remedy = "use the mdl discretizer, or exclude attributes that have very many values"
    limits.check_memory(8.0 * first[-1] * len(everyone), "the row bitsets", remedy)
    bitsets = Bitsets(np.zeros((first[-1], len(everyone)), np.int64), first, everyone)
    _fill(genes, bitsets, training.codes)
    return bitsets


def row_weights(weights: Array) -> RowWeights:
    whole = weights.max() < 2**MOST_PLANES and np.all(weights == np.round(weights))
    bits = np.arange(int(weights.max()).bit_length() if whole else 0)
    return RowWeights(pack((weights.astype(np.int64) >> bits[:, None]) & 1), weights)


@inner
def gene_cover(genes: Genes, bitsets: Bitsets, rule: Array, attribute: int, out: Array) -> None:
    """The rows that one gene allows. The gene must not be open."""
    first, n_codes = bitsets.first[attribute], genes.n_codes[attribute]
    if genes.is_numeric[attribute]:
        low, high = interval_bins(rule[genes.start[attribute]], n_codes)
        before, through = bitsets.sets[first + low], bitsets.sets[first + high + 1]
        for word in range(len(out)):
            out[word] = through[word] ^ before[word]
        return
    # Toggle whichever are fewer: the allowed values into nothing, or the others out of everything.
    mostly_allowed, present = 2 * count_values(genes, rule, attribute) > n_codes, bitsets.sets[first + n_codes]
    for word in range(len(out)):
        out[word] = present[word] * mostly_allowed
    for code in range(n_codes):
        if has_value(genes, rule, attribute, code) != mostly_allowed:
            rows = bitsets.sets[first + code]
            for word in range(len(out)):
                out[word] ^= rows[word]


@inner
def rule_cover(genes: Genes, bitsets: Bitsets, rule: Array, among: Array, out: Array, scratch: Array) -> None:
    copy_words(among, out)
    for attribute in range(len(genes.n_codes)):
        if not is_open(genes, rule, attribute):
            gene_cover(genes, bitsets, rule, attribute, scratch)
            for word in range(len(out)):
                out[word] &= scratch[word]


@inlined
def weight_of(weights: RowWeights, rows: Array, among: Array) -> float:
    """The weight of the rows in both bitsets: one popcount a word for each bit of the weights, if they are whole."""
    whole, fractional = 0, 0.0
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


@kernel
def _route(genes: Genes, bitsets: Bitsets, rules: Array, buffers: Array, deciding: Array) -> None:
    genes, bitsets = by_reference(genes), by_reference(bitsets)
    waiting, covered = buffers[0], buffers[1]
    copy_words(bitsets.everyone, waiting)
    for number in range(len(rules)):
        rule_cover(genes, bitsets, rules[number], waiting, covered, buffers[2])
        for word in range(len(covered)):
            bits = covered[word]
            waiting[word] ^= bits
            while bits:
                deciding[word * 64 + lowest_bit(bits)] = number
                bits &= bits - 1


def deciding_rules(genes: Genes, bitsets: Bitsets, rules: Array, n_rows: int) -> Array:
    """For each row, the first rule that covers it, or len(rules) for the default."""
    deciding = np.full(n_rows, len(rules))
    _route(genes, bitsets, rules, np.empty((3, len(bitsets.everyone)), np.int64), deciding)
    return deciding
