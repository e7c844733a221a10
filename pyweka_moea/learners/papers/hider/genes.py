"""Natural encoding (Aguilar-Ruiz et al., Section IV): one natural number for each attribute of a rule.

A numeric attribute with m bins numbers its intervals through the upper triangle of an m by m table, from 1: the row
is the first bin and the column the last. A nominal attribute's gene is a bit mask with the last value in the lowest
bit; past 63 values it is stored in several words. A gene that allows the whole domain is "open": it is no condition,
so a missing value satisfies it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Feature
from pyweka_moea.jit.bits import popcount, signed
from pyweka_moea.jit.decorators import inlined

WORD_BITS = 63  # of a signed word, so that a gene is never negative


class Genes(NamedTuple):
    n_codes: Array
    is_numeric: Array
    start: Array  # each gene's first word, and the total
    open_rule: Array


def new_genes(features: Sequence[Feature]) -> Genes:
    words = [
        [f.n_codes]
        if f.edges is not None
        else [(1 << min(WORD_BITS, left)) - 1 for left in range(f.n_codes, 0, -WORD_BITS)]
        for f in features
    ]
    return Genes(
        np.array([feature.n_codes for feature in features], np.int64),
        np.array([feature.edges is not None for feature in features], bool),
        np.cumsum([0, *map(len, words)]),
        np.array([word for gene in words for word in gene], np.int64),
    )


@inlined
def interval_gene(first: int, last: int, n_bins: int) -> int:
    return first * n_bins + last + 1


@inlined
def interval_bins(gene: int, n_bins: int) -> tuple[int, int]:
    """Equation 7, counting from 0: the gene's row and column."""
    first = signed(np.uint32(gene - 1) // np.uint32(n_bins))
    return first, gene - 1 - first * n_bins


@inlined
def has_value(genes: Genes, rule: Array, attribute: int, code: int) -> bool:
    bit = genes.n_codes[attribute] - 1 - code
    return (rule[genes.start[attribute] + bit // WORD_BITS] >> bit % WORD_BITS) & 1 == 1


@inlined
def flip_value(genes: Genes, rule: Array, attribute: int, code: int) -> None:
    """Equation 3."""
    bit = genes.n_codes[attribute] - 1 - code
    rule[genes.start[attribute] + bit // WORD_BITS] ^= 1 << bit % WORD_BITS


@inlined
def copy_words(source: Array, target: Array) -> None:
    for word in range(len(source)):
        target[word] = source[word]


@inlined
def copy_gene(genes: Genes, source: Array, target: Array, attribute: int) -> None:
    for word in range(genes.start[attribute], genes.start[attribute + 1]):
        target[word] = source[word]


@inlined
def is_open(genes: Genes, rule: Array, attribute: int) -> bool:
    difference = 0
    for word in range(genes.start[attribute], genes.start[attribute + 1]):
        difference |= rule[word] ^ genes.open_rule[word]
    return difference == 0


@inlined
def count_values(genes: Genes, rule: Array, attribute: int) -> int:
    count = 0
    for word in range(genes.start[attribute], genes.start[attribute + 1]):
        count += popcount(rule[word])
    return count
