"""Finds the most promising test to add to a parent line, on each feature, from histograms of the loss's derivatives.

A child line whose rows sum to the gradient G and the Hessian H gains about G * G / (2 * (H - H * H / R + ridge)). R is
the Hessian of a line already on the card that holds those rows: the parent, or else the intercept.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import lowest_bit, unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.learners.cards.vocabulary import NEGATED, OR_MISSING, VARIANTS, Vocabulary

GRADIENT, HESSIAN, WEIGHT = range(3)  # a histogram's columns
STIFFENING = 1 / 6  # half of Bernstein's term: without it, a few surprising rows would promise far more than they give
Sums = tuple[float, float, float]


class Derivatives(NamedTuple):
    """Of each row's loss, under the current card."""

    gradients: Array  # [score, row]
    hessians: Array
    weights: Array  # [row]
    patterns: Array  # [row]


class Parents(NamedTuple):
    covers: Array  # [parent, word]
    labels: Array
    removed: Array  # [parent, pattern]: the score of the card's line that a child would replace
    room: Array  # the conditions that a child may add
    signs: Array  # what a child's points must be like, if the parent's tests say so
    outside: Array  # the Hessian of the rows outside the parent that a child would be measured against


class ScanLimits(NamedTuple):
    ridge: float
    least_rows: float
    price: float  # of the second condition that "or missing" takes
    keeps_signs: bool = True  # whether `monotone` holds


@inner
def fill_histogram(
    codes: Array, rows: Derivatives, parents: Parents, parent: int, features: Array, first_bins: Array, histogram: Array
) -> None:
    """Sum the parent's rows by bin, as if the replaced line were gone from the card."""
    for feature in features:
        for position in range(first_bins[feature], first_bins[feature + 1]):
            for column in range(histogram.shape[1]):
                histogram[position, column] = 0.0
    label = parents.labels[parent]
    for word in range(parents.covers.shape[1]):
        bits = parents.covers[parent, word]
        while bits:
            row = unsigned(64 * word + lowest_bit(bits))
            bits &= bits - unsigned(1)
            hessian = rows.hessians[label, row]
            gradient = rows.gradients[label, row] - hessian * parents.removed[parent, unsigned(rows.patterns[row])]
            weight = rows.weights[row]
            for turn in range(len(features)):
                feature = unsigned(features[turn])
                position = unsigned(first_bins[feature] + codes[row, feature])
                histogram[position, GRADIENT] += gradient
                histogram[position, HESSIAN] += hessian
                histogram[position, WEIGHT] += weight


@inlined
def _plus(sums: Sums, histogram: Array, position: int) -> Sums:
    gradient, hessian, weight = sums
    cell = unsigned(position)
    return gradient + histogram[cell, GRADIENT], hessian + histogram[cell, HESSIAN], weight + histogram[cell, WEIGHT]


@inner
def best_test(
    histogram: Array,
    vocabulary: Vocabulary,
    feature: int,
    variant: int,
    parents: Parents,
    parent: int,
    limits: ScanLimits,
) -> tuple[float, int]:
    """The feature's test of this variant with the greatest gain, less its cost. -1 if none is allowed."""
    first = vocabulary.first_bins[feature]
    missing = vocabulary.first_bins[feature + 1] - 1
    present = (0.0, 0.0, 0.0)
    for position in range(first, missing):
        present = _plus(present, histogram, position)
    whole = _plus(present, histogram, missing)
    per_reference = 1 / (whole[HESSIAN] + parents.outside[parent] + limits.ridge)
    parent_sign = parents.signs[parent]
    best_gain = -np.inf
    best = -1
    plain = (0.0, 0.0, 0.0)
    for position in range(first, missing + 1):
        is_cut = vocabulary.is_ordered[feature] and position < missing
        plain = _plus(plain if is_cut else (0.0, 0.0, 0.0), histogram, position)
        sums = plain
        if variant & NEGATED and position == missing:
            sums = present
        elif variant & NEGATED:
            sums = (present[0] - plain[0], present[1] - plain[1], present[2] - plain[2])
        gradient, hessian, weight = _plus(sums, histogram, missing) if variant & OR_MISSING else sums
        test = unsigned(VARIANTS * position + variant)
        stiffness = hessian * (1 - hessian * per_reference) + limits.ridge + STIFFENING * abs(gradient)
        gain = gradient * gradient / (2 * stiffness) - vocabulary.costs[test]
        if gain > best_gain and limits.least_rows <= weight <= whole[WEIGHT] - limits.least_rows:
            sign = vocabulary.signs[test]
            if (sign * parent_sign >= 0 and (sign + parent_sign) * gradient <= 0) or not limits.keeps_signs:
                best_gain = gain
                best = VARIANTS * position + variant
    return best_gain, best


@kernel
def best_tests(
    codes: Array,
    rows: Derivatives,
    parents: Parents,
    vocabulary: Vocabulary,
    features: Array,
    limits: ScanLimits,
    histogram: Array,
    gains: Array,
    tests: Array,
) -> None:
    """Fill `[parent, position in features, whether negated]` with the best test and its gain, if it beats that held."""
    for parent in range(len(parents.labels)):
        fill_histogram(codes, rows, parents, parent, features, vocabulary.first_bins, histogram)
        for turn in range(len(features)):
            has_missing = histogram[vocabulary.first_bins[features[turn] + 1] - 1, WEIGHT] > 0
            for variant in range(VARIANTS if has_missing and parents.room[parent] > 1 else OR_MISSING):
                gain, test = best_test(histogram, vocabulary, features[turn], variant, parents, parent, limits)
                gain -= limits.price * (variant >= OR_MISSING)
                if gain > gains[parent, turn, variant & NEGATED]:
                    gains[parent, turn, variant & NEGATED] = gain
                    tests[parent, turn, variant & NEGATED] = test
