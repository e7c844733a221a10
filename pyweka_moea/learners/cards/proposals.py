"""Lines that might improve a card: the best children of some parents, and some of its tables drawn afresh."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.links import Derivatives
from pyweka_moea.learners.cards import histograms
from pyweka_moea.learners.cards.histograms import GRADIENT, HESSIAN, RAMP, VARIANTS, WEIGHT, Limits, Parents, Scan
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard
from pyweka_moea.learners.cards.turns import in_turn
from pyweka_moea.learners.cards.vocabulary import RAMP_HEIGHT, Kind, Line, Test

T = TypeVar("T")

# Each of these trades the time of a round against how much it can find.
NEW_LINES = 16  # of one test
TABLES = 3  # that are drawn afresh
JOINT_PARENTS = 8
CHILDREN = 2  # of any parent but the whole table
GROUPED_FEATURES = 2  # whose labels are grouped
MOST_FEATURES = 64  # on which those parents seek children

RUNNER_UP_PARENTS = 3  # so that a long line can grow before it enters
STEPS_FOR_A_SLOPE = 3  # the cuts that are offered in a slope's place; later rounds can add more
FEWEST_GROUPED_LABELS = 5  # with fewer, lines of one label are as short
MOST_GROUPS = 4  # that one round offers


class Parent(NamedTuple):
    line: Line  # with no tests, it has all the rows
    replaced: tuple[int, ...] = ()  # the positions of the card's lines that a child would replace
    is_on_card: bool = True  # then a child gains only by splitting it


class Proposer:
    """For one round from one card. `terms` are of all its lines, and `by_row` is the derivatives of its loss."""

    def __init__(
        self,
        problem: CardProblem,
        card: FittedCard,
        terms: Array,
        by_row: Derivatives,
        price: float,
        lots: np.random.Generator,
    ) -> None:
        self.problem = problem
        self.vocabulary = problem.vocabulary
        self.card = card
        self.terms = terms
        self.by_row = by_row
        self.limits = Limits(problem.rows.ridge, problem.least_rows, price, problem.rows.ridge / RAMP_HEIGHT**2)
        self.lots = lots
        self.used = [test.feature for line in card.lines for test in line.tests]
        self.tables: dict[tuple[int, int], list[int]] = {}  # the positions of their lines, by score and feature
        for number, (score, tests) in enumerate(card.lines):
            if len(tests) == 1 and tests[0].kind != Kind.MISSING:
                self.tables.setdefault((score, tests[0].feature), []).append(number)

    def _some(self, choices: Sequence[T], most: int) -> list[T]:
        return [choices[number] for number in self.lots.permutation(len(choices))[:most]]

    def scan(self, parents: list[Parent], is_scanned: Array) -> Scan:
        problem = self.problem
        bins = self.vocabulary.bins
        scores = [parent.line.score for parent in parents]
        gradients, hessians = self.by_row.gradients[scores], self.by_row.hessians[scores]
        totals = hessians.sum(axis=1, dtype=float)
        for number, parent in enumerate(parents):
            if lines := [problem.n_fixed + line for line in parent.replaced]:
                removed = hessians[number] * (self.card.coefficients[lines].astype(np.float32) @ self.terms[lines])
                # The intercept takes over their mean.
                gradients[number] -= removed - hessians[number] * np.float32(
                    removed.sum() / (totals[number] + self.limits.ridge)
                )
        arrays = Parents(
            covers=np.array([problem.rows.terms(parent.line.tests) for parent in parents]),
            gradients=gradients,
            hessians=hessians,
            is_scanned=is_scanned,
            is_root=np.array([not parent.line.tests for parent in parents]),
            has_room=np.array([parent.line.size + 2 <= problem.most_per_line for parent in parents]),
            signs=np.array([sum(problem.signs(parent.line)) for parent in parents]),
            outside=np.where([parent.is_on_card for parent in parents], 0.0, totals),
        )
        shape = len(parents), len(bins.is_ordered), RAMP + 1
        sums = np.zeros((len(parents), bins.firsts[-1], 3))
        scan = Scan(sums, np.full(shape, -np.inf), np.zeros(shape, np.int64), np.zeros(shape[1], np.int64))
        training = problem.rows.training
        with in_turn(False):
            histograms.best_children(training.codes, training.weights, bins, arrays, self.limits, scan)
        return scan

    def _child(self, parent: Line, feature: int, kind: int, number: int) -> Line:
        vocabulary = self.vocabulary
        if kind == RAMP:
            return Line(parent.score, (vocabulary.ramp_at(feature, number),))
        return Line(
            parent.score, tuple(sorted((*parent.tests, vocabulary.test_at(feature, *divmod(number, VARIANTS)))))
        )

    def _children(self, parents: list[Parent], scan: Scan, places: Array) -> Iterator[Line]:
        """At these flat positions in the scan's gains."""
        places = places[scan.gains.take(places) > -np.inf]
        found = np.column_stack([*np.unravel_index(places, scan.gains.shape), scan.tests.take(places)])
        return (self._child(parents[parent].line, *test) for parent, *test in found.tolist())

    def _histogram(self, scan: Scan, parent: int, feature: int) -> Array:
        """Without the bin of missing values."""
        firsts = self.vocabulary.bins.firsts
        return scan.histograms[parent, firsts[feature] : firsts[feature + 1] - 1]

    def _cuts(self, feature: int, histogram: Array, own: list[Test]) -> Iterator[Test]:
        """Some of the table's cuts stay. The others are placed anew, and one more."""
        vocabulary = self.vocabulary
        cuts = [test.codes[0] for test in own if test.kind == Kind.CUT]
        kept = self._some(cuts, int(self.lots.integers(len(cuts) + 1)))
        is_cut = np.zeros(len(histogram), bool)
        is_cut[kept] = True
        direction = vocabulary.bins.directions[feature]
        for _ in range(len(cuts) + 1 - len(kept) if cuts else STEPS_FOR_A_SLOPE):
            if code := histograms.add_best_cut(histogram, vocabulary.costs[feature], is_cut, direction, self.limits):
                yield from (vocabulary.test_at(feature, code, variant) for variant in (0, histograms.NEGATED))

    def _groups(self, feature: int, histogram: Array) -> Iterator[Test]:
        """Labels are put in the order of their risk, and cut as a number's bins are. The longest group is the rest."""
        labels = np.flatnonzero(histogram[:, WEIGHT])
        labels = labels[
            np.argsort(histogram[labels, GRADIENT] / (histogram[labels, HESSIAN] + self.limits.ridge), kind="stable")
        ]
        is_cut = np.zeros(len(labels), bool)
        for _ in range(MOST_GROUPS - 1):
            if histograms.add_best_cut(histogram[labels], np.zeros(len(labels)), is_cut, 0, self.limits):
                groups = sorted(np.split(labels, np.flatnonzero(is_cut)), key=len)
                yield from (Test(feature, Kind.LABELS, tuple(sorted(group.tolist()))) for group in groups[:-1])

    def _can_be_grouped(self, position: int) -> bool:
        feature = self.vocabulary.features[position]
        return feature.edges is None and not feature.special and feature.n_codes >= FEWEST_GROUPED_LABELS

    def _redrawn(self, scan: Scan, number: int, parent: Parent, feature: int) -> Iterator[Line]:
        histogram = self._histogram(scan, number, feature)
        tests: list[Test] = []
        if self._can_be_grouped(feature):
            tests += self._groups(feature, histogram)
        elif self.vocabulary.is_ordered[feature]:
            tests += self._cuts(feature, histogram, [self.card.lines[line].tests[0] for line in parent.replaced])
        if scan.gains[number, feature, RAMP] > -np.inf:
            tests.append(self.vocabulary.ramp_at(feature, scan.tests[number, feature, RAMP]))
        return (Line(parent.line.score, (test,)) for test in tests)

    def _joint_parents(self, number: int, line: Line) -> Iterator[Parent]:
        """The line itself, and the line with each of its tests dropped or turned round."""
        score, tests = line
        if tests[0].kind == Kind.RAMP:
            feature, _, (low, high), *_ = tests[0]  # a ramp joins nothing, so a cut along it stands in
            code, variant = self.lots.integers([low + 1, 0], [high + 1, 2]).tolist()
            if self.vocabulary.costs[feature][code] < np.inf:
                yield Parent(Line(score, (self.vocabulary.test_at(feature, code, variant),)))
            return
        yield Parent(line)
        for turn, test in enumerate(tests):
            rest = tests[:turn] + tests[turn + 1 :]
            if rest:
                yield Parent(Line(score, rest), (number,), is_on_card=False)
            if not self.vocabulary.features[test.feature].special:
                turned = test._replace(is_negated=not test.is_negated, or_missing=False)
                yield Parent(Line(score, tuple(sorted((*rest, turned)))), is_on_card=not rest)

    def _can_grow(self, parent: Parent) -> bool:
        if not self.problem.has_joint_lines:
            return False
        tests = parent.line.tests
        is_single = all(len(test.codes) == 1 for test in tests)
        return is_single and parent.line.size < self.problem.most_per_line and len(self.problem.signs(parent.line)) < 2

    def _promising_features(self, gains: Array) -> Array:
        promise = gains.max(axis=(0, 2)).clip(min=1) * self.lots.random(gains.shape[1])
        is_chosen = np.zeros(len(promise), bool)
        is_chosen[[*np.argsort(-promise, kind="stable")[:MOST_FEATURES], *self.used]] = True
        return is_chosen

    def _new_lines(self, roots: list[Parent], scan: Scan) -> Iterator[Line]:
        """Of one test each."""
        gains = scan.gains
        is_negated = gains[:, :, 1] > gains[:, :, 0]  # most cuts say the same turned round, so one way is enough
        gains[:, :, 0][is_negated] = gains[:, :, 1][~is_negated] = -np.inf
        yield from self._children(roots, scan, np.argsort(-gains, axis=None, kind="stable")[:NEW_LINES])
        for feature in set(self.problem.required).difference(self.used):
            yield from self.problem.lines_to_require(feature)
        many_labels = filter(self._can_be_grouped, range(gains.shape[1]))
        for feature, root in self._some(list(product(many_labels, range(len(roots)))), GROUPED_FEATURES):
            yield from self._redrawn(scan, root, roots[root], feature)

    def _changes(self, runners_up: Sequence[Line], is_promising: Array) -> Iterator[Line]:
        """Tables drawn afresh, and joint lines."""
        tables = self._some(list(self.tables), TABLES)
        parents = [Parent(Line(score, ()), tuple(self.tables[score, feature])) for score, feature in tables]
        waiting = [Parent(line, is_on_card=False) for line in runners_up]
        parents += list(filter(self._can_grow, waiting))[:RUNNER_UP_PARENTS]
        some_lines = self._some(list(enumerate(self.card.lines)), JOINT_PARENTS)
        kin = [parent for number, line in some_lines for parent in self._joint_parents(number, line)]
        parents += self._some(list(filter(self._can_grow, kin)), JOINT_PARENTS)
        if not parents:
            return
        scan = self.scan(parents, np.tile(is_promising, (len(parents), 1)))
        for number, (_, feature) in enumerate(tables):
            yield from self._redrawn(scan, number, parents[number], feature)
            scan.gains[number, feature] = -np.inf  # its children are those that might stand in for the table
        best = np.argsort(-scan.gains.reshape(len(parents), -1), kind="stable")[:, :CHILDREN]
        yield from self._children(parents, scan, best + scan.gains[0].size * np.arange(len(parents))[:, None])

    def _relatives(self) -> Iterator[Line]:
        """A table's lines for missing values and codes, and a joint line without one of its tests."""
        for score, tests in self.card.lines:
            if len(tests) == 1:
                yield from (Line(score, (test,)) for test in self.vocabulary.exceptions(tests[0].feature))
            elif self.lots.random() < 0.5:  # half of them keep the pool small
                yield from (Line(score, tests[:n] + tests[n + 1 :]) for n in range(len(tests)))

    def lines(self, runners_up: Sequence[Line]) -> list[Line]:
        """The card's own, and then each other line once."""
        problem = self.problem
        roots = [Parent(Line(score, ())) for score in range(bool(problem.scores.pooled), problem.rows.n_scores)]
        scan = self.scan(roots, np.ones((len(roots), len(self.vocabulary.features)), bool))
        new_lines = list(self._new_lines(roots, scan))
        changes = self._changes(runners_up, self._promising_features(scan.gains))
        proposed = map(problem.admitted, [*runners_up, *new_lines, *changes, *self._relatives()])
        return list(dict.fromkeys([*self.card.lines, *filter(None, proposed)]))
