"""From a card of the search to a scorecard with whole points, counted on all the training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.fitting.whole_points import whole_points
from pyweka_moea.learners.cards.problem import Card, CardProblem, Lines
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST
from pyweka_moea.learners.cards.wording import CardDecoder, PrintedLine, in_reading_order, with_sets
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Rule
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.tally import Tally


class FinishedCard(NamedTuple):
    model: Scorecard
    nats: float  # that it leaves unexplained, with its lines' costs


class ScoredLine(NamedTuple):
    """A free line with its points."""

    tests: tuple[int, ...]
    label: int
    points: int
    met: Array


class Finisher:
    def __init__(self, problem: CardProblem) -> None:
        self.problem, self.rows, self.vocabulary = problem, problem.rows, problem.rows.vocabulary
        self.decoder, self.objective = CardDecoder(problem.rows), LogLoss(problem.rows.training.class_weights)
        self._rows_meeting: dict[int, float] = {}

    def _coverage(self, test: int) -> float:
        if test not in self._rows_meeting:
            bits = self.rows.covers(np.array([[test]])).view(np.uint8)
            met = np.unpackbits(bits, count=len(self.rows), bitorder="little")
            self._rows_meeting[test] = float(met @ self.rows.training.weights)
        return self._rows_meeting[test]

    def _as_steps(self, card: Card) -> tuple[Lines, Array]:
        """A line with one test says the same turned round. Make those on one feature face one way: the rarer."""
        vocabulary, (tests, labels), coefficients = self.vocabulary, card.lines, card.coefficients.copy()
        tests = tests.copy()
        steps: dict[tuple[int, int], list[int]] = {}  # the lines, by class and feature
        for line in np.flatnonzero((tests != NO_TEST).sum(axis=1) == 1).tolist():
            test = int(tests[line, 0])
            if line >= self.problem.n_fixed and vocabulary.opposites[test] == test ^ NEGATED:
                steps.setdefault((int(labels[line]), int(vocabulary.features[test])), []).append(line)
        for (label, feature), lines in steps.items():
            plain = [test & ~NEGATED for test in tests[lines, 0].tolist()]
            is_common = sum(map(self._coverage, plain)) > len(plain) * self.rows.total_weight / 2
            for line, test in zip(lines, plain, strict=True):
                wanted = test | NEGATED if is_common and vocabulary.is_ordered[feature] else test
                if tests[line, 0] != wanted:
                    coefficients[label] += coefficients[line]
                    tests[line, 0], coefficients[line] = wanted, -coefficients[line]
        return Lines(tests, labels), coefficients

    def _bounds(self, card: Card) -> tuple[Array, Array]:
        """The least and the most points of each line."""
        problem, tests, most = self.problem, card.lines.tests, self.problem.settings.max_points
        rises, falls = self.vocabulary.line_signs(tests)
        lower, upper = np.where(rises, 0.0, -most), np.where(falls, 0.0, most)
        allowed = np.abs(card.coefficients.clip(lower, upper))
        must_count = [*range(self.rows.n_scored, problem.n_fixed)]
        must_count += [np.where(problem.holders(tests, f), allowed, -1).argmax() for f in problem.required]
        for line in must_count:
            is_up = rises[line] or (not falls[line] and card.coefficients[line] >= 0)
            lower[line], upper[line] = (1, most) if is_up else (-most, -1)
        typed = np.flatnonzero(~np.isnan(problem.typed))
        lower[typed] = upper[typed] = problem.typed[typed]
        return lower, upper

    def _without_cancelling(self, lines: list[ScoredLine]) -> list[ScoredLine]:
        """`+3 a` and `-3 a AND b` are `+3 a AND not b`."""
        left = {(line.tests, line.label): line for line in lines}
        for line in lines:
            for test in line.tests if (line.tests, line.label) in left else ():
                rest, opposite = tuple(t for t in line.tests if t != test), int(self.vocabulary.opposites[test])
                wider, tests = left.get((rest, line.label)), tuple(sorted((*rest, opposite), reverse=True))
                if not rest or not wider or wider.points != -line.points or (tests, line.label) in left:
                    continue
                if self._may_stand(np.array(tests), wider.points):
                    del left[rest, line.label], left[line.tests, line.label]
                    left[tests, line.label] = wider._replace(tests=tests, met=wider.met & ~line.met)
                    break
        return list(left.values())

    def _may_stand(self, line: Array, points: int) -> bool:
        is_short = self.vocabulary.sizes[line].sum() <= self.problem.settings.max_conditions_per_rule
        return bool(is_short and (self.vocabulary.signs[line] * points >= 0).all())

    def finished(self, card: Card) -> FinishedCard:
        problem, training = self.problem, self.rows.training
        card, patterns, design, fit = problem.fitted(*self._as_steps(card))
        schema, n_scored, met = training.schema, self.rows.n_scored, patterns.met > 0
        n_real = int(training.n_classes <= 2)  # of two classes, the intercept becomes the offset
        lower, upper = self._bounds(card)
        whole, scale = whole_points(design, patterns.targets, fit, lower[n_real:], upper[n_real:])
        points, labels = [0] * n_real + whole.tolist(), (card.lines.labels + (schema.positive or 0)).tolist()
        tests = [tuple(test for test in line if test != NO_TEST) for line in card.lines.tests.tolist()]
        free = [*range(n_scored), *range(problem.n_fixed, len(points))]
        scored = self._without_cancelling(
            [ScoredLine(tests[i], labels[i], points[i], met[i]) for i in free if points[i]]
        )
        entries = [PrintedLine(Rule(self.decoder.conditions(s.tests), s.label, points=s.points), s.met) for s in scored]
        entries = in_reading_order(with_sets(entries, schema, problem.settings.max_conditions_per_rule))
        entries[:0] = [
            PrintedLine(replace(r, points=points[i]), met[i]) for i, r in enumerate(problem.written, n_scored)
        ]

        keys = np.array([met[0], *(entry.met for entry in entries if entry.rule.conditions)]).T
        tally = Tally(keys, training.sums(patterns.of_row, len(keys)))
        model = estimate(new_card(schema, [entry.rule for entry in entries], scale=scale), tally, self.objective)
        if self.objective.is_weighted:
            nats = self.objective.nats(tally.sums, model.predictions(keys))
        else:
            nats = model.training_loss * self.rows.total_weight
        return FinishedCard(model, nats + float(self.vocabulary.line_costs(card.lines.tests) @ (np.array(points) != 0)))
