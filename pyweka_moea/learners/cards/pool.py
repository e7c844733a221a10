"""Lines as the arrays by which `selection` prices them."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pyweka_moea.learners.cards import pricing
from pyweka_moea.learners.cards.problem import CardProblem
from pyweka_moea.learners.cards.selection import FREE, REQUIRED, VOUCHED_FOR, Pool
from pyweka_moea.learners.cards.vocabulary import Kind, Line, Test


class _Facts(NamedTuple):
    size: int
    length: int
    cost: float
    attributes: list[int]
    jumps: list[tuple[int, int, int, int]]  # the run, the place along it, the side, and the direction


class PoolMaker:
    def __init__(self, problem: CardProblem) -> None:
        self.problem = problem
        self.vocabulary = vocabulary = problem.vocabulary
        # Whether an attribute has a value is a choice of its own, and is numbered one above the attribute.
        self.standings = np.full(2 * len(problem.rows.training.schema.attributes) + 1, VOUCHED_FOR)
        for position, costs in enumerate(vocabulary.costs):
            for code in np.flatnonzero(costs < np.inf)[[0, -1]].tolist() if costs.min() < np.inf else ():
                self.standings[self._attribute(vocabulary.test_at(position, code))] = FREE
        self.standings[[2 * index for rule in problem.written for index in rule.attributes]] = VOUCHED_FOR
        self.standings[[2 * vocabulary.features[position].index for position in problem.required]] = REQUIRED
        self._facts = cache(self._facts_of)
        self._clash = cache(self._do_clash)

    def _attribute(self, test: Test) -> int:
        is_apart = test.kind == Kind.MISSING and test.feature not in self.problem.required
        return 2 * self.vocabulary.features[test.feature].index + is_apart

    def _facts_of(self, line: Line) -> _Facts:
        vocabulary = self.vocabulary
        attributes = sorted(set(map(self._attribute, line.tests)))
        attributes += [len(self.standings) - 1] * (self.problem.most_per_line - len(attributes))
        jumps = []
        for test in line.tests:
            if test.kind in (Kind.CUT, Kind.RAMP):
                run = line.score * len(vocabulary.features) + test.feature
                way = -1 if test.is_negated else 1, int(vocabulary.bins.directions[test.feature])
                # A cut lies just below its bin, and a ramp rises from the middle of one bin to that of another.
                places = [2 * test.codes[0] - 1] if test.kind == Kind.CUT else [2 * code for code in test.codes]
                jumps += [(run, place, *way) for place in places]
        length = sum(min(test.size, pricing.LONGEST_GROUP) for test in line.tests)
        cost = pricing.line_cost(list(map(vocabulary.cost, line.tests)), self.problem.rows.n_scores)
        return _Facts(line.size, length, cost, attributes, jumps)

    def _do_clash(self, one: Test, other: Test) -> bool:
        """Of one table. A slope stands alone, a label is in one group, and each bin has enough rows."""
        if Kind.MISSING in (one.kind, other.kind):
            return False
        if one.kind == other.kind == Kind.CUT:
            between = self.vocabulary.weights[one.feature][slice(*sorted(one.codes + other.codes))]
            return bool(between.sum() < self.problem.least_rows)
        return one.kind != Kind.LABELS or not set(one.codes).isdisjoint(other.codes)

    def pool(self, lines: Sequence[Line]) -> Pool:
        facts = list(map(self._facts, lines))
        tables: dict[tuple[int, int], list[tuple[int, Test]]] = {}
        for number, (score, tests) in enumerate(lines):
            if len(tests) == 1:
                tables.setdefault((score, tests[0].feature), []).append((number, tests[0]))
        clashes = np.zeros((len(lines), len(lines)), bool)
        for table in tables.values():
            for (first, one), (second, other) in combinations(table, 2):
                clashes[first, second] = clashes[second, first] = self._clash(one, other)
        jumps = sorted((*jump, number) for number, own in enumerate(facts) for jump in own.jumps)
        return Pool(
            sizes=np.array([own.size for own in facts], np.int64),
            lengths=np.array([own.length for own in facts], np.int64),
            costs=np.array([own.cost for own in facts], float),
            attributes=np.array([own.attributes for own in facts], np.int64).reshape(-1, self.problem.most_per_line),
            standings=self.standings,
            clashes=clashes,
            jumps=np.array([(n, run, side, way) for run, _, side, way, n in jumps], np.int64).reshape(-1, 4),
            uses=np.zeros(len(self.standings), np.int64),
        )
