"""The tests that a line may make, as whole numbers.

Each feature has a bin for each of its codes, and a last one for a missing value. A bin has four tests:
`4 * bin + NEGATED + OR_MISSING`. The plain one says "at most this code" of an ordered feature, "this code" of another,
and "is missing" in the last bin. After the features' bins comes one for each line that the user wrote.

A line is a row of tests in falling order, padded with NO_TEST.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.search.encoding.training import Training

NEGATED, OR_MISSING, VARIANTS = 1, 2, 4
NO_TEST = -1  # every array by test has a last entry for it
# Costs in nats steer the search towards lines that are easy to read and likely to hold.
NATS_PER_FINENESS = 0.35
NATS_PER_JOINT = 3.0  # for each AND
NEIGHBOURING_CUTS = 4  # on each side: a cut is round if no number between them is rounder
ROUND_UNITS = (1.0, 0.5, 0.1, 0.05, 0.01, 0.001)


class Vocabulary(NamedTuple):
    first_bins: Array  # by feature, and then one past the last
    is_ordered: Array  # by feature. One of two values counts as ordered, since it has a single cut
    # By test:
    features: Array  # -1 where there is none
    sizes: Array
    costs: Array  # nats that a test must earn beyond the price of its size; infinite if there is no such test
    signs: Array  # what the points of a line with this test must be like, under `monotone`; 0 is free
    opposites: Array  # the test that the other training rows meet

    def written_test(self, position: int) -> int:
        return VARIANTS * (int(self.first_bins[-1]) + position)

    def line_sizes(self, lines: Array) -> Array:
        return self.sizes[lines].sum(axis=1)

    def line_costs(self, lines: Array) -> Array:
        return self.costs[lines].sum(axis=1) + NATS_PER_JOINT * (lines[:, 1:] != NO_TEST).sum(axis=1)

    def line_signs(self, lines: Array) -> tuple[Array, Array]:
        """Whether each line's points may not be negative, and whether they may not be positive."""
        signs = self.signs[lines]
        return signs.max(axis=1) > 0, signs.min(axis=1) < 0


def _fineness(cuts: Array, below: Array, above: Array) -> Array:
    """The log of how many numbers between `below` and `above` are as round as the cut."""
    with np.errstate(all="ignore"):
        span = above - below
        units = 10.0 ** np.ceil(np.log10(span))[:, None] * ROUND_UNITS
        multiples = cuts[:, None] / units
        divides = np.abs(multiples - np.rint(multiples)) < 1e-6
        divides[:, -1] = True
        return np.nan_to_num(np.log(span / units[np.arange(len(cuts)), divides.argmax(axis=1)])).clip(min=0)


def _cut_costs(training: Training, first_bins: Array, owners: Array, n_codes: Array) -> Array:
    """By bin. A cut that is not round takes longer to state, and is more often a fit to noise."""
    cuts = np.zeros(len(owners))
    for first, feature in zip(first_bins.tolist(), training.features, strict=False):
        if feature.edges is not None:
            cuts[first : first + feature.n_codes] = feature.edges[1:]
    bins = np.arange(len(owners))
    below = np.maximum(bins - NEIGHBOURING_CUTS, first_bins[owners])
    above = np.minimum(bins + NEIGHBOURING_CUTS, first_bins[owners] + n_codes - 1)
    return NATS_PER_FINENESS * np.minimum(_fineness(cuts, cuts[below], cuts[above]), np.log((n_codes - 1).clip(min=1)))


def new_vocabulary(
    training: Training, directions: Array, written_sizes: Sequence[int], written_signs: Sequence[int]
) -> Vocabulary:
    widths = np.array([feature.n_codes + 1 for feature in training.features], np.int64)
    is_ordered = np.array([f.edges is not None or f.n_codes <= 2 for f in training.features], bool)
    first_bins, owners = np.append(0, widths.cumsum()), np.arange(len(widths)).repeat(widths)
    codes, n_codes = np.arange(len(owners)) - first_bins[owners], widths[owners] - 1
    has_missing = (training.codes.max(axis=0) == widths - 1)[owners]
    is_missing = codes == n_codes
    exists = np.where(is_missing, has_missing, codes < n_codes - is_ordered[owners])
    for position, feature in enumerate(training.features):
        if is_ordered[position] and training.schema.attributes[feature.index].is_coded:
            # A cut prints the label above it, which must be one that the rows have.
            is_seen = np.bincount(training.codes[:, position], minlength=feature.n_codes)[1 : feature.n_codes] > 0
            exists[first_bins[position] : first_bins[position] + len(is_seen)] &= is_seen
    takes_missing = exists & has_missing & ~is_missing

    variants = np.arange(VARIANTS)
    or_missing, negated = variants & OR_MISSING > 0, variants & NEGATED > 0
    usable = np.where(or_missing, takes_missing[:, None], exists[:, None])
    costs = np.where(usable, (_cut_costs(training, first_bins, owners, n_codes) * ~is_missing)[:, None], np.inf)
    signs = np.outer(directions[owners] * ~is_missing, np.where(negated, 1, -1))
    flips = np.where(takes_missing, NEGATED | OR_MISSING, NEGATED).repeat(VARIANTS)

    def by_test(of_features: Array, of_written: Sequence[int], otherwise: int) -> Array:
        return np.concatenate([of_features.ravel(), np.array(of_written, np.int64).repeat(VARIANTS), [otherwise]])

    none = [-1] * len(written_sizes)
    return Vocabulary(
        first_bins,
        is_ordered,
        by_test(owners.repeat(VARIANTS), none, -1),
        by_test(np.tile(1 + or_missing, len(owners)), written_sizes, 0),
        by_test(costs, [0] * len(none), 0),
        by_test(signs, written_signs, 0),
        by_test(np.arange(len(flips)) ^ flips, none, NO_TEST),
    )


def in_order(lines: Array) -> Array:
    return -np.sort(-lines, axis=-1)
