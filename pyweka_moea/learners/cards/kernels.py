"""The loops over rows. They only sum the derivatives that they are given, so every family shares them.

A line's *term* is 0 for a row that misses one of its conditions. Otherwise it is the height of its ramp, or 1 if it has
none. The line's gradient G sums `gradient * term` over the rows, and its Hessian H sums `hessian * term * term`.

`best_tests` finds the most promising test to add to a parent line, on each feature, from histograms. A child gains
about G * G / (2 * (H - K * K / R + ridge)), measured against a line that is on the card and holds its rows: the parent,
or else the intercept. R is that line's Hessian, and K the second derivative between the two.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import lowest_bit, unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST, OR_MISSING, VARIANTS, Vocabulary

GRADIENT, HESSIAN, WEIGHT = range(3)  # a histogram's columns
MASS, SQUARED_MASS = range(3, 5)  # and the further ones of a line's totals
N_TOTALS = 5
RAMP = 2  # after the plain and the negated, the third kind of best test
N_KINDS = 3
STIFFENING = 1 / 6  # half of Bernstein's term: without it, a few surprising rows would promise far more than they give
Sums = tuple[float, float, float]
Ramp = tuple[int, int, float, float]  # its feature, that feature's first bin, its low end, and one over its span


class Derivatives(NamedTuple):
    """The rows, and the derivatives of their losses under the current card."""

    codes: Array  # [row, feature]
    weights: Array  # [row]: how many rows it is, for `min_coverage`
    masses: Array  # [row]: its weight in the loss
    patterns: Array  # [row]
    gradients: Array  # [score, row]
    hessians: Array


class Parents(NamedTuple):
    covers: Array  # [parent, word]
    first_tests: Array
    labels: Array
    features: Array  # [parent, turn]: those on which to seek a child
    removed: Array  # [parent, pattern]: the score of the card's lines that a child would replace
    room: Array  # the conditions that a child may add
    signs: Array  # what a child's points must be like, if the parent's tests say so
    outside: Array  # the Hessian of the rows outside the parent that a child would be measured against


class ScanLimits(NamedTuple):
    ridge: float
    least_rows: float
    price: float  # of the second condition that a ramp or an "or missing" takes
    keeps_signs: bool = True  # whether `monotone` holds


@inlined
def _ramp(vocabulary: Vocabulary, test: int) -> Ramp:
    """All zeros if the test is no ramp."""
    ramps = vocabulary.ramps
    if test < ramps.firsts[0]:
        return 0, 0, 0.0, 0.0
    feature = vocabulary.tests.features[test]
    low = ramps.medians[ramps.ends[test - ramps.firsts[0], 0]]
    high = ramps.medians[ramps.ends[test - ramps.firsts[0], 1]]
    return feature, vocabulary.first_bins[feature], low, 1 / (high - low)


@inlined
def _height(ramp: Ramp, medians: Array, codes: Array, row: int) -> float:
    feature, first_bin, low, per_span = ramp
    if per_span == 0:
        return 1.0
    return min(max((medians[unsigned(first_bin + codes[row, unsigned(feature)])] - low) * per_span, 0.0), 1.0)


@kernel
def split_groups(covers: Array, groups: Array, n_groups: int, numbers: Array, examples: Array) -> int:
    """Split the groups by each bitset in turn, and number them by their first rows, which go to `examples`."""
    for line in range(len(covers)):
        for half in range(2 * n_groups):
            numbers[half] = -1
        n_groups = 0
        for row in range(len(groups)):
            is_met = covers[line, unsigned(row >> 6)] >> unsigned(row & 63) & unsigned(1)
            half = unsigned(2 * groups[row]) + is_met
            if numbers[half] < 0:
                numbers[half] = n_groups
                examples[n_groups] = row
                n_groups += 1
            groups[row] = numbers[half]
    return n_groups


@kernel
def sum_lines(
    rows: Derivatives,
    vocabulary: Vocabulary,
    covers: Array,
    first_tests: Array,
    labels: Array,
    by_pattern: Array,
    curvatures: Array,
    totals: Array,
) -> None:
    """Add each line's `mass * term` to `by_pattern[line, pattern]`, its `hessian * term` to `curvatures`."""
    for line in range(len(covers)):
        ramp = _ramp(vocabulary, first_tests[line])
        label = unsigned(labels[line])
        gradient = hessian = weight = mass = squared_mass = 0.0
        for word in range(covers.shape[1]):
            bits = covers[line, word]
            while bits:
                row = unsigned(64 * word + lowest_bit(bits))
                bits &= bits - unsigned(1)
                term = _height(ramp, vocabulary.ramps.medians, rows.codes, row)
                by_pattern[line, unsigned(rows.patterns[row])] += rows.masses[row] * term
                curvatures[line, unsigned(rows.patterns[row])] += rows.hessians[label, row] * term
                gradient += rows.gradients[label, row] * term
                hessian += rows.hessians[label, row] * term * term
                weight += rows.weights[row] * term
                mass += rows.masses[row] * term
                squared_mass += rows.masses[row] * term * term
        totals[line, GRADIENT] = gradient
        totals[line, HESSIAN] = hessian
        totals[line, WEIGHT] = weight
        totals[line, MASS] = mass
        totals[line, SQUARED_MASS] = squared_mass


@inner
def fill_histogram(rows: Derivatives, vocabulary: Vocabulary, parents: Parents, parent: int, histogram: Array) -> None:
    """Sum the parent's rows by bin, as if the lines to be replaced were gone from the card."""
    features = parents.features[parent]
    first_bins = vocabulary.first_bins
    for feature in features:
        for position in range(first_bins[feature], first_bins[feature + 1]):
            for column in range(histogram.shape[1]):
                histogram[position, column] = 0.0
    ramp = _ramp(vocabulary, parents.first_tests[parent])
    label = unsigned(parents.labels[parent])
    for word in range(parents.covers.shape[1]):
        bits = parents.covers[parent, word]
        while bits:
            row = unsigned(64 * word + lowest_bit(bits))
            bits &= bits - unsigned(1)
            term = _height(ramp, vocabulary.ramps.medians, rows.codes, row)
            if term == 0:
                continue
            removed = parents.removed[parent, unsigned(rows.patterns[row])]
            gradient = (rows.gradients[label, row] - rows.hessians[label, row] * removed) * term
            hessian = rows.hessians[label, row] * term * term
            weight = rows.weights[row] * term
            for turn in range(len(features)):
                feature = unsigned(features[turn])
                position = unsigned(first_bins[feature] + rows.codes[row, feature])
                histogram[position, GRADIENT] += gradient
                histogram[position, HESSIAN] += hessian
                histogram[position, WEIGHT] += weight


@inlined
def _plus(sums: Sums, histogram: Array, position: int, factor: float) -> Sums:
    cell = unsigned(position)
    return (
        sums[GRADIENT] + factor * histogram[cell, GRADIENT],
        sums[HESSIAN] + factor * histogram[cell, HESSIAN],
        sums[WEIGHT] + factor * histogram[cell, WEIGHT],
    )


class Scan(NamedTuple):
    """One parent on one feature."""

    first_bin: int
    missing_bin: int
    present: Sums  # of the rows that have a value
    weight: float  # of all the parent's rows
    per_reference: float  # one over R
    sign: int  # the parent's


@inlined
def _gain(scan: Scan, limits: ScanLimits, sums: Sums, own_hessian: float, sign: int) -> float:
    """Of a child whose `sums` have K for their Hessian; its own includes its ridge. Minus infinity if not allowed."""
    gradient, cross, weight = sums
    if not limits.least_rows <= weight <= scan.weight - limits.least_rows:
        return -np.inf
    if limits.keeps_signs and (sign * scan.sign < 0 or (sign + scan.sign) * gradient > 0):
        return -np.inf
    stiffness = own_hessian - cross * cross * scan.per_reference + STIFFENING * abs(gradient)
    return gradient * gradient / (2 * stiffness)


@inner
def best_test(
    histogram: Array, vocabulary: Vocabulary, is_ordered: bool, variant: int, scan: Scan, limits: ScanLimits
) -> tuple[float, int]:
    """The feature's test of this variant with the greatest gain less its cost, and that gain."""
    present = scan.present
    best_gain = -np.inf
    best = NO_TEST
    plain = (0.0, 0.0, 0.0)
    for position in range(scan.first_bin, scan.missing_bin + 1):
        is_missing = position == scan.missing_bin
        plain = _plus(plain if is_ordered and not is_missing else (0.0, 0.0, 0.0), histogram, position, 1.0)
        others = present if is_missing else (present[0] - plain[0], present[1] - plain[1], present[2] - plain[2])
        if not is_missing and min(plain[WEIGHT], others[WEIGHT]) < limits.least_rows:
            continue  # within this parent the test would only tell who has a value
        sums = others if variant & NEGATED else plain
        if variant & OR_MISSING:
            sums = _plus(sums, histogram, scan.missing_bin, 1.0)
        test = VARIANTS * position + variant
        gain = _gain(scan, limits, sums, sums[HESSIAN] + limits.ridge, vocabulary.tests.signs[unsigned(test)])
        gain -= vocabulary.tests.costs[unsigned(test)]
        if gain > best_gain:
            best_gain = gain
            best = test
    return best_gain, best


@inner
def best_ramp(
    histogram: Array, vocabulary: Vocabulary, feature: int, scan: Scan, limits: ScanLimits
) -> tuple[float, int]:
    """The same of its ramps. Those with one low end share a sweep up the bins."""
    ramps = vocabulary.ramps
    best_gain = -np.inf
    best = NO_TEST
    low = reached = -1
    inside = above = (0.0, 0.0, 0.0)  # up to the high end, times the distance from the low one; and past it
    squares = 0.0  # the Hessian inside, times the distance squared
    for test in range(ramps.firsts[feature], ramps.firsts[feature + 1]):
        if ramps.ends[test - ramps.firsts[0], 0] != low:
            low = reached = ramps.ends[test - ramps.firsts[0], 0]
            inside = above = (0.0, 0.0, 0.0)
            squares = 0.0
            for position in range(low + 1, scan.missing_bin):
                above = _plus(above, histogram, position, 1.0)
        while reached < ramps.ends[test - ramps.firsts[0], 1]:
            reached += 1
            distance = ramps.medians[reached] - ramps.medians[low]
            inside = _plus(inside, histogram, reached, distance)
            above = _plus(above, histogram, reached, -1.0)
            squares += histogram[reached, HESSIAN] * distance * distance
        per_span = 1 / (ramps.medians[reached] - ramps.medians[low])
        sums = (inside[0] * per_span + above[0], inside[1] * per_span + above[1], inside[2] * per_span + above[2])
        if sums[WEIGHT] > scan.present[WEIGHT] - limits.least_rows:
            continue
        hessian = squares * per_span * per_span + above[HESSIAN] + limits.ridge * vocabulary.tests.ridges[test]
        gain = _gain(scan, limits, sums, hessian, vocabulary.tests.signs[test])
        gain -= vocabulary.tests.costs[test]
        if gain > best_gain:
            best_gain = gain
            best = test
    return best_gain, best


@kernel
def best_tests(
    rows: Derivatives,
    vocabulary: Vocabulary,
    parents: Parents,
    limits: ScanLimits,
    histogram: Array,
    gains: Array,
    tests: Array,
) -> None:
    """Fill `[parent, turn, kind]` with the best test and its gain, where that beats the gain held."""
    for parent in range(len(parents.labels)):
        fill_histogram(rows, vocabulary, parents, parent, histogram)
        has_room = parents.room[parent] > 1
        for turn in range(parents.features.shape[1]):
            feature = parents.features[parent, turn]
            first_bin = vocabulary.first_bins[feature]
            missing_bin = vocabulary.first_bins[feature + 1] - 1
            present = (0.0, 0.0, 0.0)
            for position in range(first_bin, missing_bin):
                present = _plus(present, histogram, position, 1.0)
            whole = _plus(present, histogram, missing_bin, 1.0)
            per_reference = 1 / (whole[HESSIAN] + parents.outside[parent] + limits.ridge)
            scan = Scan(first_bin, missing_bin, present, whole[WEIGHT], per_reference, parents.signs[parent])
            for variant in range(VARIANTS if has_room and histogram[missing_bin, WEIGHT] > 0 else OR_MISSING):
                gain, test = best_test(histogram, vocabulary, vocabulary.is_ordered[feature], variant, scan, limits)
                gain -= limits.price * (variant >= OR_MISSING)
                if gain > gains[parent, turn, variant & NEGATED]:
                    gains[parent, turn, variant & NEGATED] = gain
                    tests[parent, turn, variant & NEGATED] = test
            if has_room and parents.first_tests[parent] < vocabulary.ramps.firsts[0]:
                gain, test = best_ramp(histogram, vocabulary, feature, scan, limits)
                gains[parent, turn, RAMP] = gain - limits.price
                tests[parent, turn, RAMP] = test
