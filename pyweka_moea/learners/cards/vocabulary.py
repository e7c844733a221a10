"""The tests that a line may make, as whole numbers.

Each feature has a bin for each of its codes, and a last one for a missing value. A bin has four tests:
`4 * bin + NEGATED + OR_MISSING`. The plain one says "at most this code" of an ordered feature, "this code" of another,
and "is missing" in the last bin. After the bins' tests come one for each line that the user wrote, and then the ramps.

A line is a row of tests in falling order, padded with NO_TEST. So its ramp, if it has one, comes first.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.learners.cards import pricing
from pyweka_moea.learners.cards.relevance import Relevance, relevance_of
from pyweka_moea.learners.cards.slopes import knots_of
from pyweka_moea.learners.steering import Steering
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE

NEGATED = 1
OR_MISSING = 2
VARIANTS = 4
NO_TEST = -1  # every array by test has a last entry for it
NO_FEATURE = -1  # and every array by topic for this


class Tests(NamedTuple):
    """Arrays by test."""

    features: Array
    topics: Array  # twice the feature, and one more if the test only asks whether its value is missing
    sizes: Array
    costs: Array  # nats that a test must earn beyond the price of its size; infinite if there is no such test
    ridges: Array  # of a line that has this test first, as a part of the usual
    signs: Array  # what the points of a line with this test must be like, under `monotone`; 0 is free
    opposites: Array  # the test that the other training rows meet, or NO_TEST
    siblings: Array  # a test to try in its place: the same turned round, or for a ramp a cut in its middle


class Ramps(NamedTuple):
    firsts: Array  # by feature, and then one past the last: the test that is its first ramp
    ends: Array  # [test - firsts[0], end]: the two bins
    medians: Array  # by bin, held within the feature's knots; a missing value has the least


class Vocabulary(NamedTuple):
    first_bins: Array  # by feature, and then one past the last
    is_ordered: Array  # by feature. One of two values counts as ordered, since it has a single cut
    first_use_costs: Array  # by topic
    relevance: Relevance
    tests: Tests
    ramps: Ramps

    def written_test(self, position: int) -> int:
        return VARIANTS * int(self.first_bins[-1]) + position

    @property
    def n_cuts_and_labels(self) -> int:
        return int(np.isfinite(self.tests.costs[: self.written_test(0) : VARIANTS]).sum())

    def is_ramp(self, tests: Array) -> Array:
        return tests >= self.ramps.firsts[0]

    def ramp_ends(self, tests: Array | int) -> Array:
        """`[test, end]`, in the attributes' units."""
        return self.ramps.medians[self.ramps.ends[tests - self.ramps.firsts[0]]]

    def line_sizes(self, lines: Array) -> Array:
        return self.tests.sizes.take(lines.T).sum(axis=0)

    def line_costs(self, lines: Array) -> Array:
        n_joints = np.ascontiguousarray(lines.T[1:] != NO_TEST).sum(axis=0)
        return self.tests.costs.take(lines.T).sum(axis=0) + pricing.NATS_PER_JOINT * n_joints

    def card_cost(self, lines: Array) -> float:
        topics = list(set(self.tests.topics[lines].ravel().tolist()))
        return float(self.line_costs(lines).sum() + self.first_use_costs[topics].sum())

    def line_signs(self, lines: Array) -> tuple[Array, Array]:
        """Whether each line's points may not be negative, and whether they may not be positive."""
        signs = self.tests.signs[lines]
        return signs.max(axis=1) > 0, signs.min(axis=1) < 0


class FeatureBins:
    """Arrays by bin, from which the tests are made."""

    def __init__(self, training: Training) -> None:
        features = training.features
        self.training = training
        widths = np.array([feature.n_codes + 1 for feature in features], np.int64)
        self.firsts = np.append(0, widths.cumsum())
        self.is_ordered = np.array([f.edges is not None or (f.n_codes <= 2 and not f.special) for f in features], bool)
        self.owners = np.arange(len(widths)).repeat(widths)
        self.codes = np.arange(len(self.owners)) - self.firsts[self.owners]
        self.n_codes = widths[self.owners] - 1
        self.is_missing = self.codes == self.n_codes
        by_feature = (
            np.bincount(column, training.weights, n) for column, n in zip(training.codes.T, widths, strict=True)
        )
        self.weights = np.concatenate([np.zeros(0), *by_feature])

    def of(self, position: int) -> slice:
        """The feature's bins, but for that of missing values."""
        return slice(self.firsts[position], self.firsts[position + 1] - 1)

    def by_feature(self, values: Sequence[bool] | Array) -> Array:
        return np.asarray(values, bool)[self.owners]

    def tell_values_apart(self, least_rows: Array) -> Array:
        """Whether a bin's plain test has enough values on each side. Otherwise it only tells who has a value."""
        present = self.weights * ~self.is_missing
        running = present.cumsum()
        before = np.append(0, running)[self.firsts[self.owners]]
        inside = np.where(self.by_feature(self.is_ordered), running - before, present)
        outside = running[self.firsts[self.owners + 1] - 1] - before - inside
        return np.minimum(inside, outside) >= least_rows * (1 - 1e-9)

    def costs(self, exists: Array) -> Array:
        cuts = np.zeros(len(self.owners))
        for position, feature in enumerate(self.training.features):
            if feature.edges is not None:
                cuts[self.of(position)] = feature.edges[1:]
        bins = np.arange(len(cuts))
        below = np.maximum(bins - pricing.NEIGHBOURING_CUTS, bins - self.codes)
        above = np.minimum(bins + pricing.NEIGHBOURING_CUTS, bins - self.codes + self.n_codes - 1)
        of_cuts = pricing.cut_costs(cuts, cuts[below], cuts[above], self.n_codes - 1)
        of_labels = pricing.label_costs(np.bincount(self.owners, exists))[self.owners]
        return np.where(self.by_feature(self.is_ordered), of_cuts, of_labels) * ~self.is_missing


def _bin_tests(bins: FeatureBins, steering: Steering, least_rows: float) -> Tests:
    features = bins.training.features
    is_companion = bins.by_feature([bool(feature.special) for feature in features])
    has_missing = bins.by_feature(bins.weights[bins.is_missing] > 0)
    tests_missing = has_missing & bins.by_feature([feature.tests_missing for feature in features])
    is_required = np.isin(bins.owners, steering.required)
    # A cut prints the label above it, which must be one that the rows have.
    is_seen = np.where(bins.by_feature(bins.is_ordered), np.roll(bins.weights, -1), bins.weights) > 0
    exists = is_seen & bins.tell_values_apart(np.where(is_required, bins.training.weights.min() / 2, least_rows))
    exists &= ~(is_companion & (bins.codes == 0))
    exists = np.where(bins.is_missing, tests_missing, exists)

    or_missing = np.arange(VARIANTS) & OR_MISSING > 0
    negated = np.arange(VARIANTS) & NEGATED > 0
    takes_missing = exists & tests_missing & ~bins.is_missing
    is_code = is_companion & ~bins.is_missing  # no condition says "not this code"
    usable = np.where(or_missing, takes_missing[:, None], exists[:, None]) & ~np.outer(is_code, negated)
    tests = np.arange(usable.size)
    turned = tests ^ np.where(takes_missing, NEGATED | OR_MISSING, NEGATED).repeat(VARIANTS)
    siblings = np.where(usable.ravel()[turned], turned, NO_TEST)
    return Tests(
        features=bins.owners.repeat(VARIANTS),
        topics=(2 * bins.owners + bins.is_missing).repeat(VARIANTS),
        sizes=np.tile(1 + or_missing, len(exists)),
        costs=np.where(usable, bins.costs(exists)[:, None], np.inf).ravel(),
        ridges=np.where(is_code, pricing.CODE_RIDGE, 1.0).repeat(VARIANTS),
        signs=np.outer(steering.directions[bins.owners] * ~bins.is_missing, np.where(negated, 1, -1)).ravel(),
        opposites=np.where((has_missing & ~tests_missing).repeat(VARIANTS), NO_TEST, siblings),
        siblings=siblings,
    )


def _ramps(bins: FeatureBins, first_test: int, least_rows: float) -> tuple[Ramps, Array]:
    """And the cost of each."""
    medians = np.zeros(len(bins.owners))
    ends = [np.zeros((0, 2), np.int64)]
    costs = [np.zeros(0)]
    for position in range(len(bins.is_ordered)):
        own = bins.of(position)
        if knots := knots_of(bins.training, position, bins.weights[own], least_rows):
            outermost = np.array([knots.ramps.min(), knots.ramps.max()])
            medians[own] = knots.medians.clip(*knots.medians[outermost])
            medians[own.stop] = knots.medians[outermost[0]]
            ends.append(own.start + knots.ramps)
            costs.append(pricing.NATS_PER_INNER_END * (knots.ramps != outermost).sum(axis=1))
    all_ends = np.concatenate(ends)
    firsts = first_test + np.searchsorted(bins.owners[all_ends[:, 0]], np.arange(len(bins.firsts)))
    return Ramps(firsts, all_ends, medians), np.concatenate(costs)


def new_vocabulary(
    training: Training, steering: Steering, least_rows: float, written_sizes: list[int], written_signs: list[int]
) -> Vocabulary:
    bins = FeatureBins(training)
    of_bins = _bin_tests(bins, steering, least_rows)
    nothing = np.full(len(written_sizes), NO_TEST)
    sizes, signs = np.array([written_sizes, written_signs], np.int64)
    written = Tests(nothing, nothing, sizes, np.zeros(len(nothing)), np.ones(len(nothing)), signs, nothing, nothing)
    ramps, ramp_costs = _ramps(bins, len(of_bins.sizes) + len(nothing), least_rows)
    owners = bins.owners[ramps.ends[:, 0]]
    middles = VARIANTS * (ramps.ends.sum(axis=1) // 2) + NEGATED
    below_middles = bins.weights.cumsum() - bins.weights / 2
    of_ramps = Tests(
        features=owners,
        topics=2 * owners,
        sizes=np.full(len(owners), SLOPE_SIZE),
        costs=ramp_costs,
        ridges=pricing.ramp_ridges(np.diff(below_middles[ramps.ends]).ravel() / training.weights.sum()),
        signs=steering.directions[owners],
        opposites=np.full(len(owners), NO_TEST),
        siblings=np.where(np.isfinite(of_bins.costs[middles]), middles, NO_TEST),
    )
    no_test: tuple[Any, ...] = ([NO_FEATURE], [NO_FEATURE], [0], [0.0], [1.0], [0], [NO_TEST], [NO_TEST])
    tests = Tests(*(np.concatenate(parts) for parts in zip(of_bins, written, of_ramps, no_test, strict=True)))

    exists = np.isfinite(of_bins.costs[::VARIANTS])
    relevance = relevance_of(training, bins.is_ordered, np.split(exists, bins.firsts[1:])[:-1])
    costs = pricing.first_use_costs(relevance, np.bincount(of_bins.topics[::VARIANTS], exists))
    given = {part.attribute for rule in steering.start for part in (*rule.conditions, rule.slope) if part}
    is_given = [f.index in given or position in steering.required for position, f in enumerate(training.features)]
    costs[np.array(is_given, bool).repeat(2)] = 0  # the user vouches for these
    return Vocabulary(bins.firsts, bins.is_ordered, np.append(costs, 0), relevance, tests, ramps)


def in_order(lines: Array) -> Array:
    return -np.sort(-lines, axis=-1)
