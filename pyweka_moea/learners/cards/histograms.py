"""The loops over rows. They only sum the gradients and Hessians that they are given, so every family shares them.

A *parent* is some rows, and a *child* those of them that pass one more test. Let the child's terms have the gradient G
and the Hessian H, and let K be their second derivative with a line that is free to adjust, whose own Hessian is R. Then
a line for the child gains about G * G / (2 * (H - K * K / R + ridge)). That is only good enough to propose it.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel

GRADIENT, HESSIAN, WEIGHT = range(3)  # a histogram's columns
NEGATED = 1
OR_MISSING = 2
VARIANTS = 4  # of a bin's test, which is numbered `VARIANTS * code + NEGATED + OR_MISSING`
RAMP = 2  # after the plain and the negated, the third kind of best test
STIFFENING = 1 / 6  # half of Bernstein's term: without it, a few surprising rows would promise far more than they give
Sums = tuple[float, float, float]


class BinArrays(NamedTuple):
    """Of all the features, end to end."""

    firsts: Array  # by feature, and then one past the last
    is_ordered: Array  # by feature
    n_variants: Array  # by feature
    directions: Array  # by feature, under `monotone`
    costs: Array  # by bin; infinite if it has no test
    medians: Array  # by bin
    first_ramps: Array  # by feature, and then one past the last
    ramp_ends: Array  # [ramp, end]: two codes, in rising order of the first and then of the second
    ramp_costs: Array


class Parents(NamedTuple):
    covers: Array  # [parent, row]
    gradients: Array  # [parent, row], as if the lines that a child would replace were gone
    hessians: Array  # [parent, row]
    is_scanned: Array  # [parent, feature]
    is_root: Array  # one that has all the rows
    has_room: Array  # for two more conditions
    signs: Array  # what a child's points must be like, if the parent's tests say so
    outside: Array  # the Hessian of the other rows of the line that adjusts: the parent itself, or the intercept


class Limits(NamedTuple):
    ridge: float
    least_rows: float
    price: float  # of the second condition that a ramp or an "or missing" takes
    ramp_ridge: float


@inlined
def plus(sums: Sums, histogram: Array, code: int, factor: float) -> Sums:
    cell = unsigned(code)
    return (
        sums[GRADIENT] + factor * histogram[cell, GRADIENT],
        sums[HESSIAN] + factor * histogram[cell, HESSIAN],
        sums[WEIGHT] + factor * histogram[cell, WEIGHT],
    )


@inlined
def gain_of(gradient: float, stiffness: float, sign: int) -> float:
    """Minus infinity if the coefficient would go against the sign."""
    if sign * gradient > 0:
        return -np.inf
    return gradient * gradient / (2 * stiffness)


@inner
def best_test(
    histogram: Array,
    costs: Array,
    is_ordered: bool,
    variant: int,
    signs: tuple[int, int],
    outside: float,
    limits: Limits,
) -> tuple[float, int]:
    """The greatest gain less cost among a feature's tests of one variant, and that test's code."""
    missing = len(costs) - 1
    present = (0.0, 0.0, 0.0)
    for code in range(missing):
        present = plus(present, histogram, code, 1.0)
    whole = plus(present, histogram, missing, 1.0)
    parent_sign, direction = signs
    own_sign = -direction if variant & NEGATED else direction
    best_gain = -np.inf
    best = 0
    plain = (0.0, 0.0, 0.0)
    for code in range(missing - (variant >= OR_MISSING), -1, -1):
        plain = plus(plain if is_ordered and code < missing - 1 else (0.0, 0.0, 0.0), histogram, code, 1.0)
        among = whole if code == missing else present  # or a bound could stand in for `is missing`
        others = (among[0] - plain[0], among[1] - plain[1], among[2] - plain[2])
        sign = 0 if code == missing else own_sign
        if min(plain[WEIGHT], others[WEIGHT]) < limits.least_rows or sign * parent_sign < 0:
            continue
        gradient, hessian, _ = plus(
            others if variant & NEGATED else plain, histogram, missing, 1.0 if variant & OR_MISSING else 0.0
        )
        stiffness = hessian - hessian * hessian / (whole[HESSIAN] + outside + limits.ridge) + limits.ridge
        gain = gain_of(gradient, stiffness + STIFFENING * abs(gradient), sign + parent_sign) - costs[code]
        if gain > best_gain:
            best_gain = gain
            best = code
    return best_gain, best


@inner
def best_ramp(
    histogram: Array, medians: Array, ends: Array, costs: Array, direction: int, ridge: float
) -> tuple[float, int]:
    """The same of its ramps, among the rows that have a value. Those with one low end share a sweep up the bins."""
    present = (0.0, 1e-9, 0.0)
    for code in range(len(medians) - 1):
        present = plus(present, histogram, code, 1.0)
    best_gain = -np.inf
    best = 0
    low = reached = -1
    inside = above = (0.0, 0.0, 0.0)  # up to the high end, times the distance from the low one; and past it
    squares = 0.0  # the Hessian inside, times the distance squared
    for ramp in range(len(costs)):
        if ends[ramp, 0] != low:
            low = reached = ends[ramp, 0]
            inside = above = (0.0, 0.0, 0.0)
            squares = 0.0
            for code in range(low + 1, len(medians) - 1):
                above = plus(above, histogram, code, 1.0)
        while reached < ends[ramp, 1]:
            reached += 1
            distance = medians[reached] - medians[low]
            inside = plus(inside, histogram, reached, distance)
            above = plus(above, histogram, reached, -1.0)
            squares += histogram[reached, HESSIAN] * distance * distance
        span = medians[reached] - medians[low]
        cross = inside[HESSIAN] / span + above[HESSIAN]
        gradient = inside[GRADIENT] / span + above[GRADIENT] - cross * present[GRADIENT] / present[HESSIAN]
        stiffness = squares / (span * span) + above[HESSIAN] - cross * cross / present[HESSIAN]
        gain = gain_of(gradient, stiffness + ridge, direction) - costs[ramp]
        if gain > best_gain:
            best_gain = gain
            best = ramp
    return best_gain, best


@inner
def fill(
    histogram: Array, codes: Array, weights: Array, firsts: Array, parents: Parents, parent: int, features: Array
) -> None:
    for row in range(len(codes)):
        if parents.covers[parent, row]:
            gradient = parents.gradients[parent, row]
            hessian = parents.hessians[parent, row]
            weight = weights[row]
            for turn in range(len(features)):
                feature = unsigned(features[turn])
                cell = unsigned(firsts[feature] + codes[row, feature])
                histogram[cell, GRADIENT] += gradient
                histogram[cell, HESSIAN] += hessian
                histogram[cell, WEIGHT] += weight


class Scan(NamedTuple):
    histograms: Array  # [parent, bin, column]
    gains: Array  # [parent, feature, kind], less the test's cost
    tests: Array  # the same: a bin's test, or the position of a ramp among the feature's
    features: Array  # scratch


@kernel
def best_children(codes: Array, weights: Array, bins: BinArrays, parents: Parents, limits: Limits, scan: Scan) -> None:
    """Add to the histograms, and keep each test that beats the gain held."""
    for parent in range(len(parents.covers)):
        n_features = 0
        for feature in range(len(bins.is_ordered)):
            if parents.is_scanned[parent, feature]:
                scan.features[n_features] = feature
                n_features += 1
        fill(scan.histograms[parent], codes, weights, bins.firsts, parents, parent, scan.features[:n_features])
        for feature in scan.features[:n_features]:
            own = slice(bins.firsts[feature], bins.firsts[feature + 1])
            histogram = scan.histograms[parent, own]
            gains = scan.gains[parent, feature]
            tests = scan.tests[parent, feature]
            signs = parents.signs[parent], bins.directions[feature]
            may_take_missing = parents.has_room[parent] and not parents.is_root[parent]
            for variant in range(min(bins.n_variants[feature], VARIANTS if may_take_missing else OR_MISSING)):
                gain, code = best_test(
                    histogram,
                    bins.costs[own],
                    bins.is_ordered[feature],
                    variant,
                    signs,
                    parents.outside[parent],
                    limits,
                )
                gain -= limits.price * (variant // OR_MISSING)
                if gain > gains[variant & NEGATED]:
                    gains[variant & NEGATED] = gain
                    tests[variant & NEGATED] = VARIANTS * code + variant
            if parents.is_root[parent]:
                ramps = slice(bins.first_ramps[feature], bins.first_ramps[feature + 1])
                gain, tests[RAMP] = best_ramp(
                    histogram,
                    bins.medians[own],
                    bins.ramp_ends[ramps],
                    bins.ramp_costs[ramps],
                    signs[1],
                    limits.ramp_ridge,
                )
                gains[RAMP] = gain - limits.price


@kernel
def add_best_cut(histogram: Array, costs: Array, is_cut: Array, direction: int, limits: Limits) -> int:
    """Mark the bin at which the best further cut lies, and return it; 0 if there is none."""
    best_gain = -np.inf
    best = start = 0
    while start < len(is_cut):
        stop = start + 1
        whole = plus((0.0, 1e-9, 0.0), histogram, start, 1.0)
        while stop < len(is_cut) and not is_cut[stop]:
            whole = plus(whole, histogram, stop, 1.0)
            stop += 1
        above = whole
        for code in range(start + 1, stop):
            above = plus(above, histogram, code - 1, -1.0)
            share = above[HESSIAN] / whole[HESSIAN]
            gradient = above[GRADIENT] - share * whole[GRADIENT]
            gain = gain_of(gradient, above[HESSIAN] * (1 - share) + limits.ridge, direction) - costs[code]
            if gain > best_gain and min(above[WEIGHT], whole[WEIGHT] - above[WEIGHT]) >= limits.least_rows:
                best_gain = gain
                best = code
        start = stop
    is_cut[best] = True
    return best
