"""Cuts numeric columns into bins, with one sort of each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.discretize import DISCRETIZERS, MIXED, class_counts, even_cuts, fine_cuts
from pyweka_moea.data.thresholds import round_threshold, round_time_threshold
from pyweka_moea.encoding.round_cuts import round_cuts

COLUMNS_AT_ONCE = 200
STRATA_BINS = 64


class BinRanges(NamedTuple):
    """The least and the greatest training value in each bin."""

    least: Array
    greatest: Array
    cuts: Array | None = None  # between the bins, where the discretizer chose the very number; NaN elsewhere

    @property
    def n_codes(self) -> int:
        return len(self.least)


def _summable(weights: Array) -> Array:
    """The weights on a binary grid fine enough to keep them, and coarse enough that any order gives the same sums."""
    step = 2.0 ** (math.frexp(float(weights.max()) * len(weights))[1] - 53)
    return np.maximum(np.rint(weights / step), 1) * step


def _without_infinities(ordered: Array) -> Array:
    """Stand-ins beyond all the finite values, so that a finite threshold can fall on either side of an infinity."""
    beyond = min(3 * float(np.abs(ordered[np.isfinite(ordered)]).max(initial=1.0)), np.finfo(float).max)
    return ordered.clip(-beyond, beyond)


class Binner:
    """Cuts any column of one table. With no discretizer, each distinct number has a bin of its own.

    Where the labels `are_strata` of a number or a time, the outcome still varies within a run of one label.
    """

    def __init__(
        self, discretizer: str | None, labels: Array, n_classes: int, weights: Array, are_strata: bool = False
    ) -> None:
        self.discretizer = discretizer
        self.n_classes = n_classes
        self.are_strata = are_strata
        self.labels = labels.astype(np.int16)
        self._every_row = np.arange(len(labels) + 1)
        self.weights = None if weights.min() == weights.max() == 1 else _summable(weights)

    def cut(self, column: Array) -> tuple[BinRanges, Array]:
        """The bins, and each row's. A missing value's code is the number of bins."""
        column = np.ascontiguousarray(column)
        if math.isnan(column.min()):  # NumPy sorts several times more slowly where there is a NaN
            present = (column == column).nonzero()[0]
            if not len(present):
                return BinRanges(column[:0], column[:0]), np.zeros(len(column), np.uint16)
            order = present[column[present].argsort()]
        else:
            order = column.argsort()
        ordered = column.take(order)
        if ordered[0] == -math.inf or ordered[-1] == math.inf:
            ordered = _without_infinities(ordered)
        is_first = np.empty(len(order) + 1, bool)
        is_first[0] = is_first[-1] = True
        np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:-1])
        # Distinct value i fills the sorted rows from bounds[i] up to bounds[i + 1].
        bounds = self._every_row[: len(is_first)] if is_first.all() else is_first.nonzero()[0]
        if self.discretizer == "round":
            weights = np.ones(len(order)) if self.weights is None else self.weights[order]
            positions, cuts = round_cuts(ordered, bounds, self.labels[order], weights, self.n_classes)
        else:
            positions = self._positions(order, bounds)
            cuts = None
        bounds = np.concatenate([bounds[:1], bounds[positions], bounds[-1:]])
        starts = bounds[:-1]
        stops = bounds[1:]
        codes = np.empty(len(column), np.uint16)
        if len(order) < len(column):
            codes[:] = min(len(starts), 0xFFFF)
        codes[order] = np.arange(len(starts), dtype=np.uint16).repeat(stops - starts)
        return BinRanges(ordered[starts], ordered[stops - 1], cuts), codes

    def _positions(self, order: Array, bounds: Array) -> Array:
        n_values = len(bounds) - 1
        if self.discretizer is None:
            return np.arange(1, n_values)
        labels = self.labels.take(order)
        weights = None if self.weights is None else self.weights[order]
        if self.discretizer != "fine":
            ranks = np.arange(n_values).repeat(bounds[1:] - bounds[:-1])
            counts = class_counts(
                ranks, labels, np.ones(len(order)) if weights is None else weights, n_values, self.n_classes
            )
            return DISCRETIZERS[self.discretizer](counts)
        # `fine` needs no table of counts, which would be values times classes in size.
        if n_values < len(order):
            changes = np.zeros(len(order), np.int32)
            np.cumsum(labels[1:] != labels[:-1], out=changes[1:])
            labels = np.where(changes[bounds[:-1]] == changes[bounds[1:] - 1], labels[bounds[:-1]], MIXED)
        weight_below = bounds if weights is None else np.append(0, weights.cumsum())[bounds]
        is_plain = weights is None and n_values == len(order)
        cuts = fine_cuts(labels, None if is_plain else weight_below, self.n_classes)
        return np.union1d(cuts, even_cuts(weight_below, STRATA_BINS)) if self.are_strata else cuts


def edges_of(attributes: Sequence[Attribute], bins: Sequence[BinRanges]) -> list[Array]:
    """For each attribute: its least value, a round threshold between each two bins, and its greatest value."""
    batches = (slice(start, start + COLUMNS_AT_ONCE) for start in range(0, len(bins), COLUMNS_AT_ONCE))
    return [edges for batch in batches for edges in _batch_edges(attributes[batch], bins[batch])]


def _batch_edges(attributes: Sequence[Attribute], bins: Sequence[BinRanges]) -> list[Array]:
    """Many columns are rounded in one call, since a wide table has millions of cuts."""
    below = np.concatenate([b.greatest[:-1] for b in bins])
    above = np.concatenate([b.least[1:] for b in bins])
    plain = round_threshold(below, above)
    start = 0
    edges = []
    for attribute, (least, greatest, chosen) in zip(attributes, bins, strict=True):
        cuts = plain[start : start + len(least) - 1]
        start += len(cuts)
        if attribute.kind == "date" or attribute.unit:
            neighbours = zip(greatest[:-1].tolist(), least[1:].tolist(), strict=True)
            cuts = [round_time_threshold(attribute, *pair) for pair in neighbours]
        elif chosen is not None:
            cuts = np.where(np.isnan(chosen), cuts, chosen)
        edges.append(np.concatenate([least[:1], cuts, greatest[-1:]]) + 0.0)
    return edges
