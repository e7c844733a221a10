"""Merges equal rows, in an order that does not depend on the order they came in."""

from collections.abc import Iterable

import numpy as np

from pyweka_moea.data.dataset import Array


def merge_rows(columns: Iterable[Array], weights: Array) -> tuple[Array, Array]:
    """One row of each distinct kind, in lexicographic order, and each kind's weight. Columns hold codes from 0."""
    key, span = np.zeros(len(weights), np.int64), 1
    for column in columns:
        width = int(column.max()) + 1
        if span * width >= 2**62:
            order = key.argsort()
            ranks = np.cumsum(np.diff(key[order], prepend=-1) != 0)
            if ranks[-1] == len(weights):  # every row is told apart already
                return order, weights[order]
            key[order], span = ranks, int(ranks[-1]) + 1
        key *= width
        key += column
        span *= width
    # A sum of fractions depends on its order.
    order = np.lexsort((weights, key)) if np.any(weights != np.rint(weights)) else key.argsort()
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    return order[starts], np.add.reduceat(weights[order], starts)
