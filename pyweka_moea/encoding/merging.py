"""Merges equal rows, in an order that does not depend on the order they came in."""

from collections.abc import Iterable

import numpy as np

from pyweka_moea.data.dataset import Array


def _is_first(ordered: Array) -> Array:
    return np.concatenate([[True], ordered[1:] != ordered[:-1]])


def merge_rows(columns: Iterable[Array], weights: Array) -> tuple[Array, Array]:
    """One row of each distinct kind, in lexicographic order, and each kind's weight. Columns hold codes from 0."""
    key, span = np.zeros(len(weights), np.int64), 1
    for column in columns:
        width = int(column.max()) + 1
        if span * width >= 2**62:
            order = key.argsort()
            is_first = _is_first(key[order])
            if is_first.all():  # every row is told apart already
                return order, weights[order]
            key[order], span = is_first.cumsum(), int(is_first.sum()) + 1
        key *= width
        key += column
        span *= width
    # A sum of fractions depends on its order.
    order = np.lexsort((weights, key)) if np.any(weights != np.rint(weights)) else key.argsort()
    starts = np.flatnonzero(_is_first(key[order]))
    return order[starts], np.add.reduceat(weights[order], starts)
