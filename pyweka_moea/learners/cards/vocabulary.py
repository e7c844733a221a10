"""The tests that a line may make.

A feature has a bin for each of its codes, and a last one for a missing value. A test gives each bin a *height*: 1 if
it passes and 0 if not, or on a ramp anything between. A line's *term* for a row is the product of its tests' heights.
"""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.decoding import interval_condition, set_condition
from pyweka_moea.encoding.training import Training
from pyweka_moea.learners.cards import pricing
from pyweka_moea.learners.cards.histograms import NEGATED, OR_MISSING, VARIANTS, BinArrays
from pyweka_moea.learners.cards.slopes import ramps_of
from pyweka_moea.learners.steering import Steering
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE

RAMP_HEIGHT = 4.0  # a ramp stands for several steps, so the prior lets it rise so many times as far as one


class Kind(IntEnum):
    CUT = 0  # this code or a higher one
    RAMP = 1  # rises evenly from the first code's median to the second's
    LABELS = 2
    MISSING = 3


class Test(NamedTuple):
    feature: int
    kind: Kind
    codes: tuple[int, ...]
    is_negated: bool = False  # a missing value still fails
    or_missing: bool = False

    @property
    def size(self) -> int:
        """In conditions."""
        return SLOPE_SIZE if self.kind == Kind.RAMP else len(self.codes) + self.or_missing


class Line(NamedTuple):
    """A ramp or a group of labels stands alone. The lines of one test on one feature make up its *table*."""

    score: int
    tests: tuple[Test, ...]

    @property
    def size(self) -> int:
        return sum(test.size for test in self.tests)


class Vocabulary:
    def __init__(self, training: Training, steering: Steering, least_rows: float, has_ramps: bool) -> None:
        self.training = training
        self.features = features = training.features
        self.weights = [  # by feature and bin
            np.bincount(column, training.weights, feature.n_codes + 1)
            for column, feature in zip(training.codes.T, features, strict=True)
        ]
        # A feature of two labels counts as ordered, since it has a single cut.
        self.is_ordered = [f.edges is not None or (f.n_codes <= 2 and not f.special) for f in features]
        any_rows = training.weights.min() / 2
        self.costs = [
            self._costs(position, any_rows if position in steering.required else least_rows)
            for position in range(len(features))
        ]
        self.ramps = [
            ramps_of(training, position, weights[:-1], least_rows if has_ramps else math.inf)
            for position, weights in enumerate(self.weights)
        ]
        self.bins = BinArrays(
            firsts=np.cumsum([0, *map(len, self.weights)]),
            is_ordered=np.array(self.is_ordered, bool),
            n_variants=np.array(list(map(self._n_variants, range(len(features)))), np.int64),
            directions=steering.directions,
            costs=np.concatenate([np.zeros(0), *self.costs]),
            medians=np.concatenate([np.zeros(0), *(ramps.medians for ramps in self.ramps)]),
            first_ramps=np.cumsum([0, *(len(ramps.ends) for ramps in self.ramps)]),
            ramp_ends=np.concatenate([np.zeros((0, 2), np.int64), *(ramps.ends for ramps in self.ramps)]),
            ramp_costs=np.concatenate([np.zeros(0), *(ramps.costs for ramps in self.ramps)]),
        )
        self.heights = cache(self._heights)
        self.conditions = cache(self._conditions)
        self.usual_form = cache(self._usual_form)
        self.exceptions = cache(self._exceptions)
        self.cost = cache(self._cost)

    def _n_variants(self, position: int) -> int:
        feature = self.features[position]
        if feature.special:
            return 1  # no condition says "not this code"
        return VARIANTS if feature.tests_missing and self.weights[position][-1] > 0 else 1 + NEGATED

    def _costs(self, position: int, least_rows: float) -> Array:
        """By bin, of its plain test. Infinite if either side has too few rows with a value."""
        feature = self.features[position]
        weights = self.weights[position][:-1]
        least_rows *= 1 - 1e-9
        inside = weights[::-1].cumsum()[::-1] if self.is_ordered[position] else weights
        exists = (weights > 0) & (np.minimum(inside, weights.sum() - inside) >= least_rows)
        exists[0] &= not feature.special  # that code is any ordinary value
        n_tests = int(exists.sum())
        cost = pricing.choice_cost(n_tests) if self.is_ordered[position] else pricing.group_cost(n_tests, 1)
        costs = np.full(len(weights), cost)
        if feature.edges is not None and not self.training.schema.attributes[feature.index].is_coded:
            costs += pricing.unroundness_costs(feature.edges)
        tests_missing = feature.tests_missing and min(self.weights[position][-1], weights.sum()) >= least_rows
        return np.append(np.where(exists, costs, np.inf), 0.0 if tests_missing else np.inf)

    def _cost(self, test: Test) -> float:
        if test.kind == Kind.RAMP:
            ramps = self.ramps[test.feature]
            return float(ramps.costs[(ramps.ends == test.codes).all(axis=1)][0])
        cost = float(self.costs[test.feature][test.codes[0]])
        if len(test.codes) > 1 or cost == math.inf:
            return pricing.group_cost(int(np.count_nonzero(self.weights[test.feature][:-1])), len(test.codes))
        return cost

    @cached_property
    def n_tries(self) -> float:
        """How many tries at luck a feature gives on average. A test counts for less as it costs more."""
        costs = (np.append(own[:-1], ramps.costs) for own, ramps in zip(self.costs, self.ramps, strict=True))
        tries = [float(np.exp(-own).sum()) for own in costs]
        return sum(tries) / max(1, sum(one > 0 for one in tries))

    def test_at(self, position: int, code: int, variant: int = 0) -> Test:
        kind = Kind.CUT if self.is_ordered[position] else Kind.LABELS
        if code == self.features[position].n_codes:
            kind = Kind.MISSING
        return Test(position, kind, (code,), bool(variant & NEGATED), bool(variant & OR_MISSING))

    def ramp_at(self, position: int, number: int) -> Test:
        return Test(position, Kind.RAMP, tuple(self.ramps[position].ends[number].tolist()))

    def _exceptions(self, position: int) -> list[Test]:
        """For the attribute's missing values and special codes, which stand outside its order."""
        tests = [self.test_at(position, self.features[position].n_codes)]
        if not self.features[position].tests_missing:
            tests = [self.test_at(position + 1, code) for code in range(len(self.costs[position + 1]))]
        return [test for test in tests if self.costs[test.feature][test.codes[0]] < math.inf]

    def _heights(self, test: Test) -> Array:
        if test.kind == Kind.RAMP:
            medians = self.ramps[test.feature].medians
            low, high = medians[list(test.codes)]
            heights = RAMP_HEIGHT * ((medians - low) / (high - low)).clip(0, 1).astype(np.float32)
        else:
            heights = np.full(len(self.weights[test.feature]), test.is_negated, np.float32)
            heights[slice(test.codes[0], None) if test.kind == Kind.CUT else list(test.codes)] = not test.is_negated
        if test.kind != Kind.MISSING:
            heights[-1] = test.or_missing
        return heights

    def tables(self, lines: Sequence[Line]) -> Iterator[tuple[list[int], list[Test]]]:
        """For each score and attribute: the positions of its lines of one test, and those tests, in their order."""
        tables: dict[tuple[int, int], list[tuple[Test, int]]] = {}
        for number, (score, (test, *others)) in enumerate(lines):
            if not others:
                tables.setdefault((score, self.features[test.feature].index), []).append((test, number))
        for table in map(sorted, tables.values()):
            yield [number for _, number in table], [test for test, _ in table]

    def cells(self, tests: list[Test]) -> Array:
        """`[line, cell]`: of one attribute's lines, the heights from 0 to 1 in each row that its table may print."""
        features = sorted({test.feature for test in tests})
        cells = block_diag(*([self.heights(t) for t in tests if t.feature == feature] for feature in features))
        if len(features) == 1 and not self.weights[features[0]][-1]:
            cells = cells[:, :-1]
        return cells / cells.max(axis=1, keepdims=True)

    def _usual_form(self, test: Test) -> Test:
        """On a line of its own, a test says the same turned round. The shorter form is used, and then the rarer."""
        weights = self.weights[test.feature]
        opposite = test._replace(is_negated=not test.is_negated, or_missing=False)
        if test.or_missing or (test.kind == Kind.MISSING and test.is_negated):
            return opposite
        if weights[-1] > 0 or test.kind == Kind.RAMP:
            return test
        plain = test._replace(is_negated=False)
        return plain._replace(
            is_negated=test.kind == Kind.CUT and bool(self.heights(plain) @ weights > weights.sum() / 2)
        )

    def _condition(self, position: int, tests: list[Test]) -> Condition:
        feature = self.features[position]
        passes = np.prod([self.heights(test) for test in tests], axis=0)
        codes = np.flatnonzero(passes[:-1])
        if feature.edges is not None:
            return interval_condition(
                feature, codes.min(initial=feature.n_codes), codes.max(initial=0), bool(passes[-1])
            )
        if 1 < len(codes) <= feature.n_codes / 2:  # these print, so none may be a label that training lacked
            codes = codes[self.weights[position][codes] > 0]
        return set_condition(feature, codes.tolist(), bool(passes[-1]))

    def _conditions(self, tests: tuple[Test, ...]) -> tuple[Condition, ...]:
        """In the data's own units. Tests on one feature make one condition."""
        positions = dict.fromkeys(test.feature for test in tests)
        return tuple(self._condition(p, [test for test in tests if test.feature == p]) for p in positions)
