"""Finds the most promising test to add to a parent line, on each feature, from histograms of the loss's derivatives."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import lowest_bit, unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.learners.cards.vocabulary import NEGATED, OR_MISSING, VARIANTS, Vocabulary

SLOPE, CURVATURE, WEIGHT = 0, 1, 2  # a histogram's columns
STIFFENING = 1 / 6  # half of Bernstein's term: without it, a few surprising rows would promise far more than they give


class Table(NamedTuple):
    """The rows, and what the current card makes of them."""

    codes: Array  # [row, feature]
    amounts: Array  # [row]: its cost, weight and class
    patterns: Array  # [row]
    met: Array  # [line, pattern]
    shares: Array  # [scored class, pattern]
    coefficients: Array  # [line]


class Parents(NamedTuple):
    covers: Array  # [parent, word]
    labels: Array
    replaced: Array  # the card's line that a child would replace, or -1
    room: Array  # the conditions that a child may add
    signs: Array  # what a child's points must be like, if the parent's tests say so
    outside: Array  # the curvature of the rows outside the parent that a child would be measured against


class Terms(NamedTuple):
    ridge: float
    least_rows: float
    price: float  # of the second condition that "or missing" takes
    keeps_signs: bool = True  # whether `monotone` holds


@inner
def fill_histogram(
    table: Table, parents: Parents, parent: int, features: Array, first_bins: Array, histogram: Array
) -> None:
    """Sum the parent's rows by bin, as if the replaced line were gone from the card."""
    for feature in features:
        for position in range(first_bins[feature], first_bins[feature + 1]):
            histogram[position, SLOPE] = histogram[position, CURVATURE] = histogram[position, WEIGHT] = 0.0
    label, replaced = parents.labels[parent], parents.replaced[parent]
    for word in range(parents.covers.shape[1]):
        bits = parents.covers[parent, word]
        while bits:
            row = unsigned(64 * word + lowest_bit(bits))
            bits &= bits - unsigned(1)
            pattern, cost, weight = unsigned(table.patterns[row]), table.amounts[row, 0], table.amounts[row, 1]
            share = np.float64(table.shares[label, pattern])
            slope, curvature = cost * ((table.amounts[row, 2] == label) - share), cost * share * (1 - share)
            if replaced >= 0:
                slope += curvature * table.coefficients[replaced] * np.float64(table.met[replaced, pattern])
            for turn in range(len(features)):
                feature = unsigned(features[turn])
                position = unsigned(first_bins[feature] + table.codes[row, feature])
                histogram[position, SLOPE] += slope
                histogram[position, CURVATURE] += curvature
                histogram[position, WEIGHT] += weight


@inlined
def _plus(sums: tuple[float, float, float], histogram: Array, position: int) -> tuple[float, float, float]:
    slope, curvature, weight = sums
    cell = unsigned(position)
    return slope + histogram[cell, SLOPE], curvature + histogram[cell, CURVATURE], weight + histogram[cell, WEIGHT]


@inner
def best_test(
    histogram: Array, vocabulary: Vocabulary, feature: int, variant: int, parents: Parents, parent: int, terms: Terms
) -> tuple[float, int]:
    """The feature's test of this variant with the greatest second-order gain, less its cost. -1 if none is allowed."""
    first, gap = vocabulary.first_bins[feature], vocabulary.first_bins[feature + 1] - 1
    present = (0.0, 0.0, 0.0)
    for position in range(first, gap):
        present = _plus(present, histogram, position)
    whole = _plus(present, histogram, gap)
    per_reference = 1 / (whole[CURVATURE] + parents.outside[parent] + terms.ridge)
    parent_sign, is_ordered = parents.signs[parent], vocabulary.is_ordered[feature]
    best_gain, best, plain = -np.inf, -1, (0.0, 0.0, 0.0)
    for position in range(first, gap + 1):
        plain = _plus(plain if is_ordered and position < gap else (0.0, 0.0, 0.0), histogram, position)
        sums = plain
        if variant & NEGATED:
            sums = (present[0] - plain[0], present[1] - plain[1], present[2] - plain[2]) if position < gap else present
        slope, curvature, weight = _plus(sums, histogram, gap) if variant & OR_MISSING else sums
        test = unsigned(VARIANTS * position + variant)
        stiffness = curvature * (1 - curvature * per_reference) + terms.ridge + STIFFENING * abs(slope)
        gain = slope * slope / (2 * stiffness) - vocabulary.costs[test]
        if gain > best_gain and terms.least_rows <= weight <= whole[WEIGHT] - terms.least_rows:
            sign = vocabulary.signs[test]
            if (sign * parent_sign >= 0 and (sign + parent_sign) * slope >= 0) or not terms.keeps_signs:
                best_gain, best = gain, VARIANTS * position + variant
    return best_gain, best


@kernel
def best_tests(
    table: Table,
    parents: Parents,
    vocabulary: Vocabulary,
    features: Array,
    terms: Terms,
    histogram: Array,
    gains: Array,
    tests: Array,
) -> None:
    """Fill `[parent, position in features, whether negated]` with the best test and its gain, if it beats that held."""
    for parent in range(len(parents.labels)):
        fill_histogram(table, parents, parent, features, vocabulary.first_bins, histogram)
        for turn in range(len(features)):
            has_gaps = histogram[vocabulary.first_bins[features[turn] + 1] - 1, WEIGHT] > 0
            for variant in range(VARIANTS if has_gaps and parents.room[parent] > 1 else OR_MISSING):
                gain, test = best_test(histogram, vocabulary, features[turn], variant, parents, parent, terms)
                gain -= terms.price * (variant >= OR_MISSING)
                if gain > gains[parent, turn, variant & NEGATED]:
                    gains[parent, turn, variant & NEGATED], tests[parent, turn, variant & NEGATED] = gain, test
