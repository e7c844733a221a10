"""Supervised discretizers.

Each takes `counts[value, class]`, the weight of each class at each distinct value in ascending order, and returns
the positions of its cuts: position i falls between values i - 1 and i.
"""

import heapq
import itertools
import math
from collections.abc import Callable

import numpy as np

from pyweka_moea.data.dataset import Array

ONE_R_BUCKET = 6
FINE_BINS = 128
FINE_BINS_PER_CLASS = 4
MIXED = -1
CLEAR_RUN_ODDS = 1000  # how unlikely chance must be, over the whole column, to give a run that is kept as clear
CLEAR_RUN_REACH = 3  # a run is compared with this many times its own length on each side
LONG_RUN = 4  # chance often makes a shorter one
STRIPED_FRACTION = 0.9  # chance makes at least half of the runs short, so if so many are long, all are clear
MOST_CLEAR_RUNS = 2_000
FEW_VALUES = 1_024  # a search can afford a cut at each of so many


def class_counts(ranks: Array, labels: Array, weights: Array, n_values: int, n_classes: int) -> Array:
    cells = ranks.astype(np.int64) * n_classes + labels
    return np.bincount(cells, weights, n_values * n_classes).reshape(n_values, n_classes)


def _pure_in(counts: Array) -> Array:
    """Each value's only class, or MIXED."""
    return np.where((counts > 0).sum(axis=1) == 1, counts.argmax(axis=1), MIXED)


def _run_bounds(pure_in: Array) -> Array:
    """The boundaries, with both ends of the column: run i holds the values from bounds[i] up to bounds[i + 1]."""
    is_bound = np.empty(len(pure_in) + 1, bool)
    later = pure_in[1:]
    is_bound[0] = is_bound[-1] = True
    np.logical_or(later != pure_in[:-1], later == MIXED, out=is_bound[1:-1])
    return is_bound.nonzero()[0]


def boundaries(counts: Array) -> Array:
    """Every position except those between two values that are pure in the same class."""
    return _run_bounds(_pure_in(counts))[1:-1]


def _information(counts: Array) -> Array:
    """Entropy in bits times total weight, along the last axis."""

    def x_log_x(x: Array) -> Array:
        return x * np.log2(np.where(x > 0, x, 1))

    return x_log_x(counts.sum(axis=-1)) - x_log_x(counts).sum(axis=-1)


def mdl(counts: Array) -> Array:
    """Fayyad and Irani's recursive entropy split. It cuts as Weka's `Discretize` does with weights as repeats."""
    cuts = []
    pending = [(0, len(counts))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        running = np.cumsum(counts[start:stop], axis=0)
        whole = running[-1]
        below = running[:-1]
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
    after = list(range(1, len(starts) + 1))
    before = list(range(-1, len(starts)))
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
            after[left] = end
            before[end] = left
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


def _clear_runs(classes: Array, ends: Array, lengths: Array) -> Array:
    """The runs of one class that are far too long for chance, given how common their class is around them.

    Run i is of `classes[i]`, and reaches from `ends[i]` to `ends[i + 1]`.
    """
    is_mixed = classes == MIXED
    needed = math.log(CLEAR_RUN_ODDS * len(classes))
    is_long = (lengths >= LONG_RUN) & ~is_mixed
    if np.count_nonzero(is_long) >= STRIPED_FRACTION * len(classes):
        long = is_long.nonzero()[0]
        return long[np.argsort(-lengths[long], kind="stable")[:MOST_CLEAR_RUNS]]
    # Most runs are too short to be clear even if nothing within reach is of their class.
    least = next(n for n in itertools.count(LONG_RUN) if n * math.log(2 * CLEAR_RUN_REACH * n + 2) >= needed)
    long = (is_long & (lengths >= least)).nonzero()[0]
    if not len(long):
        return long
    length = lengths[long]
    labels = classes[long]
    first = np.maximum(ends.searchsorted(ends[long] - CLEAR_RUN_REACH * length, side="right"), 1) - 1
    stop = np.minimum(ends.searchsorted(ends[long + 1] + CLEAR_RUN_REACH * length), len(classes))
    around = ends[stop] - ends[first] - length
    alike = np.zeros(len(long))
    below = np.zeros_like(ends)
    for label in np.bincount(labels).nonzero()[0].tolist():
        # A mixed value may be all but pure in the run's class, so it is no evidence against it.
        np.multiply(lengths, (classes == label) | is_mixed, out=below[1:])
        below.cumsum(out=below)
        mine = (labels == label).nonzero()[0]
        alike[mine] = below[stop[mine]] - below[first[mine]] - length[mine]
    surprise = length * np.log((around + 2) / (alike + 1))
    clear = (surprise >= needed).nonzero()[0]
    return long[clear[np.argsort(-surprise[clear], kind="stable")[:MOST_CLEAR_RUNS]]]


def even_cuts(weight_below: Array, n_bins: int) -> Array:
    """About `n_bins` of the inner positions: half by weight, for the bulk of the rows, and half by rank, for tails."""
    n_cuts = len(weight_below) - 2
    if n_cuts < n_bins:
        return np.arange(1, n_cuts + 1)
    levels = np.arange(1, n_bins // 2) / (n_bins // 2)
    marks = levels * weight_below[-1]
    if weight_below.dtype.kind != "f":
        marks = np.ceil(marks).astype(weight_below.dtype)  # or the search would convert every weight
    by_weight = np.minimum(weight_below[1:-1].searchsorted(marks), n_cuts - 1)
    return 1 + np.concatenate([by_weight, (levels * n_cuts).astype(np.int64)])


def fine_cuts(pure_in: Array, weight_below: Array | None, n_classes: int) -> Array:
    """`fine`, from each value's only class or MIXED, and the weight below each position, if any value's is not one."""
    bounds = _run_bounds(pure_in)
    n_bins = max(FINE_BINS, FINE_BINS_PER_CLASS * n_classes)
    n_cuts = len(bounds) - 2
    if n_cuts < n_bins:
        return bounds[1:-1]
    ends = bounds if weight_below is None else weight_below[bounds]
    weights = ends[1:] - ends[:-1]
    kept = np.zeros(len(ends), bool)
    kept[even_cuts(ends, n_bins)] = True
    # Thinning would lose the clean edge between two classes, which has few boundaries around it.
    heavy = (weights >= ends[-1] / n_bins).nonzero()[0]
    if len(pure_in) > FEW_VALUES and ends is not bounds:
        # Among many values a run is measured in values, or heavy weights would make every one of them clear.
        ends = bounds
        weights = bounds[1:] - bounds[:-1]
    for runs in (heavy, _clear_runs(pure_in[bounds[:-1]], ends, weights)):
        kept[runs] = kept[runs + 1] = True
    return bounds[1:-1][kept[1:-1]]


def fine(counts: Array) -> Array:
    """Every class boundary, for the search to choose among. Where there are more than `FINE_BINS`, and more than a few
    for each class, they are thinned to about that many, but both ends of any clear run of one class stay."""
    return fine_cuts(_pure_in(counts), np.append(0, np.cumsum(counts.sum(axis=1))), counts.shape[1])


DISCRETIZERS: dict[str, Callable[[Array], Array]] = {"mdl": mdl, "usd": usd, "1r": one_r, "fine": fine}
