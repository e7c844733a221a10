"""The losses of points tables that were evaluated lately. A settled population breeds the same children over and over.

A table's key is the sum of a random number for each of its points, so the order of the rules does not matter.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined
from pyweka_moea.learners.papers.voting.paper_operators import Genomes

ENTRIES = 1 << 15  # few enough to stay in the processor's cache; a newer table takes an older one's place


class Memory(NamedTuple):
    gene_keys: Array  # for each value of each gene; a point's key is its value's times its class's
    first: Array  # each gene's first value
    key: Array  # of each individual
    known_keys: Array
    known_losses: Array


def new_memory(genomes: Genomes) -> Memory:
    """The keys only tell tables apart, so they do not draw on the search's random numbers."""
    odd_numbers = np.random.default_rng(0).integers(0, 2**64, genomes.domain.sum(), dtype=np.uint64) | np.uint64(1)
    first = np.cumsum(genomes.domain) - genomes.domain
    keys = np.zeros(len(genomes.n_rules), np.uint64)
    return Memory(odd_numbers, first, keys, np.zeros(ENTRIES, np.uint64), np.zeros(ENTRIES))


@inlined
def rule_key(memory: Memory, rule: Array) -> np.uint64:
    total, last = unsigned(0), len(rule) - 1
    for gene in range(last):
        total += memory.gene_keys[unsigned(memory.first[gene] + rule[gene])]
    return total * memory.gene_keys[unsigned(memory.first[last] + rule[last])]


@inlined
def child_key(memory: Memory, genomes: Genomes, child: int, parent: int) -> np.uint64:
    key = memory.key[parent]
    for position in genomes.edited[child, : genomes.n_edited[child]]:
        key += rule_key(memory, genomes.rules[child, position])
        if position < genomes.n_rules[parent]:
            key -= rule_key(memory, genomes.rules[parent, position])
    return key


@inlined
def entry_of(key: np.uint64) -> np.uint64:
    """By the high bits, which a product mixes best."""
    return (key >> unsigned(32)) % unsigned(ENTRIES)
