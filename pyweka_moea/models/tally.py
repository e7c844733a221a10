"""Rows, summed by what a model makes of them."""

from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.discretize import class_counts


class Tally(NamedTuple):
    """Rows with one key get one prediction. A key is a rule's position, or a total of points for each class."""

    keys: Array
    sums: Array  # [key, class]: the weight of the rows

    @classmethod
    def of(cls, keys: Array, labels: Array, weights: Array, n_classes: int) -> Self:
        """From each row's key, which may be a whole number or a row of them."""
        columns = keys.reshape(len(keys), -1).T
        order = np.lexsort(columns[::-1])
        is_first = np.ones(len(keys), bool)
        is_first[1:] = np.diff(columns[:, order]).any(axis=0)
        groups = np.cumsum(is_first) - 1
        sums = class_counts(groups, labels[order], weights[order], int(is_first.sum()), n_classes)
        return cls(keys[order[is_first]], sums)


class Bands(NamedTuple):
    """The training rows, in groups that each get one set of probabilities."""

    shares: Array  # [group, class]
    sums: Array
