"""Supervised discretizers.

Each takes `counts[value, class]`, the weight of each class at each distinct value in ascending order, and returns
the positions of its cuts: position i falls between values i - 1 and i.
"""

import heapq
import math
from collections.abc import Callable

import numpy as np

from pyweka_moea.data.dataset import Array

ONE_R_BUCKET = 6
FINE_BINS = 128


def class_counts(ranks: Array, labels: Array, weights: Array, n_values: int, n_classes: int) -> Array:
    cells = ranks.astype(np.int64) * n_classes + labels
    return np.bincount(cells, weights, n_values * n_classes).reshape(n_values, n_classes)


def boundaries(counts: Array) -> Array:
    """Every position except those between two values that are pure in the same class."""
    pure_in = np.where((counts > 0).sum(axis=1) == 1, counts.argmax(axis=1), -1)
    return np.flatnonzero((pure_in[1:] != pure_in[:-1]) | (pure_in[1:] < 0)) + 1


def _information(counts: Array) -> Array:
    """Entropy in bits times total weight, along the last axis."""

    def x_log_x(x: Array) -> Array:
        return x * np.log2(np.where(x > 0, x, 1))

    return x_log_x(counts.sum(axis=-1)) - x_log_x(counts).sum(axis=-1)


def mdl(counts: Array) -> Array:
    """Fayyad and Irani's recursive entropy split. It cuts as Weka's `Discretize` does with weights as repeats."""
    cuts, pending = [], [(0, len(counts))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        running = np.cumsum(counts[start:stop], axis=0)
        whole, below = running[-1], running[:-1]
        split = _information(below) + _information(whole - below)
        best = int(np.argmax(split <= split.min() + 1e-10))
        parts = np.array([whole, below[best], whole - below[best]])
        present = (parts > 1e-12).sum(axis=1).tolist()
        entropy = _information(parts) / np.maximum(parts.sum(axis=1), 1e-300)
        gain = entropy[0] - split[best] / whole.sum()
        delta = math.log2(3 ** present[0] - 2) - np.dot(present, entropy * [1, -1, -1])
        if gain > 0 and gain > (math.log2(max(whole.sum() - 1, 1)) + delta) / whole.sum():
            cuts.append(start + best + 1)
            pending += [(start, cuts[-1]), (cuts[-1], stop)]
    return np.array(sorted(cuts), dtype=np.int64)


def _goodness(counts: list[float]) -> float:
    return max(counts) / (1 + sum(counts) - max(counts))


def _fused(left: list[float], right: list[float]) -> list[float] | None:
    """The union's counts, if USD allows these neighbours to fuse."""
    tied = left.count(max(left)) > 1 or right.count(max(right)) > 1
    if not tied and left.index(max(left)) != right.index(max(right)):
        return None
    union = [a + b for a, b in zip(left, right, strict=True)]
    return union if _goodness(union) >= (_goodness(left) + _goodness(right)) / 2 else None


def usd(counts: Array) -> Array:
    """Unparametrized supervised discretization: fuse neighbours, best union first, while goodness holds up."""
    starts = np.concatenate([[0], boundaries(counts)])
    intervals = dict(enumerate(np.add.reduceat(counts, starts).tolist()))
    after, before = list(range(1, len(starts) + 1)), list(range(-1, len(starts)))
    queue: list[tuple[float, int, int, int, list[float]]] = []

    def offer(left: int) -> None:
        if left in intervals and after[left] in intervals:
            right = after[left]
            if union := _fused(intervals[left], intervals[right]):
                heapq.heappush(queue, (-_goodness(union), left, right, after[right], union))

    for left in range(len(starts)):
        offer(left)
    while queue:
        _, left, right, end, union = heapq.heappop(queue)
        if left in intervals and after[left] == right and after[right] == end:
            intervals[left] = union
            del intervals[right]
            after[left], before[end] = end, left
            offer(before[left])
            offer(left)
    return starts[sorted(intervals)[1:]]


def one_r(counts: Array) -> Array:
    """Holte's 1R: close an interval once a class has six rows in it and the next value is not purely that class."""
    cuts: list[int] = []
    majorities: list[int] = []
    bucket = np.zeros(counts.shape[1])
    for position, row in enumerate(counts):
        leader = int(bucket.argmax())
        if bucket[leader] >= ONE_R_BUCKET and row[leader] < row.sum():
            cuts.append(position)
            majorities.append(leader)
            bucket[:] = 0
        bucket += row
    majorities.append(int(bucket.argmax()))
    return np.array(cuts, dtype=np.int64)[np.diff(majorities) != 0]


def fine(counts: Array) -> Array:
    """Every class boundary, thinned to about `FINE_BINS` where there are more. The search chooses among them."""
    candidates = boundaries(counts)
    if len(candidates) < FINE_BINS:
        return candidates
    # Half by weight, for the bulk of the rows; half by position, for long thin tails.
    shares = np.arange(1, FINE_BINS // 2) / (FINE_BINS // 2)
    weight_below = np.cumsum(counts.sum(axis=1))[candidates - 1]
    by_weight = np.searchsorted(weight_below, shares * counts.sum()).clip(max=len(candidates) - 1)
    # Thinning would lose the clean edge between two classes, which has few boundaries around it.
    margins = np.diff(weight_below, prepend=0, append=counts.sum())
    long_runs = np.flatnonzero(np.maximum(margins[:-1], margins[1:]) >= counts.sum() / FINE_BINS)
    by_position = (shares * len(candidates)).astype(np.int64)
    return candidates[np.unique(np.concatenate([by_weight, by_position, long_runs]))]


DISCRETIZERS: dict[str, Callable[[Array], Array]] = {"mdl": mdl, "usd": usd, "1r": one_r, "fine": fine}
