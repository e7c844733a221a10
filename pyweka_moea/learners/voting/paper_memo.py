"""Remembers the loss of recent points tables. A converged population breeds the same few children again and again."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.jit import inlined

ENTRIES = 1 << 17


class Memo(NamedTuple):
    keys: Array  # [class, value]: a table's fingerprint is the sum of its points' keys
    offsets: Array
    fingerprints: Array
    losses: Array


def new_memo(domain: Array) -> Memo:
    n_values = domain[:-1]
    keys = np.random.default_rng(0).integers(0, 2**64, (domain[-1], n_values.sum()), dtype=np.uint64)
    offsets = (np.cumsum(n_values) - n_values).astype(np.uint32)
    return Memo(keys, offsets, np.zeros(ENTRIES, np.uint64), np.zeros(ENTRIES))


@inlined
def fingerprint_of(memo: Memo, rules: Array) -> np.uint64:
    """Equal for rule sets with equal points, whatever their order; two others collide once in 2**64."""
    total = np.uint64(0)
    for position in range(len(rules)):
        keys = memo.keys[rules[position, len(memo.offsets)]]
        for gene in range(len(memo.offsets)):
            total += keys[memo.offsets[gene] + rules[position, gene]]
    return total


@inlined
def recall(memo: Memo, fingerprint: np.uint64) -> float:
    """The remembered loss, or -1."""
    entry = fingerprint % np.uint64(ENTRIES)
    return memo.losses[entry] if memo.fingerprints[entry] == fingerprint else -1.0


@inlined
def remember(memo: Memo, fingerprint: np.uint64, loss: float) -> None:
    entry = fingerprint % np.uint64(ENTRIES)
    memo.fingerprints[entry], memo.losses[entry] = fingerprint, loss
