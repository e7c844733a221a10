"""From a card of the search to a scorecard: round slopes, whole points, and counts from all the training rows."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.learners.cards import slopes
from pyweka_moea.learners.cards.problem import Card, CardProblem, Lines
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST
from pyweka_moea.learners.cards.wording import CardDecoder, PrintedLine, in_reading_order, with_sets
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import whole_points
from pyweka_moea.structure.slope import Slope

KEPT_LINES = 100
SLOPE_SPAN = 5  # from end to end a slope gives at most so many times `max_points`


class FinishedCard(NamedTuple):
    model: Model
    nats: float  # that it leaves unexplained, with its lines' costs


class ScoredLine(NamedTuple):
    """A free line with its points."""

    tests: tuple[int, ...]  # but for its ramp
    slope: Slope | None
    label: int
    points: int


class Finisher:
    def __init__(self, problem: CardProblem, price: float) -> None:
        self.price = price  # of a condition
        self.problem = problem
        self.rows = problem.rows
        self.all_rows = problem.all_rows
        self.vocabulary = problem.rows.vocabulary
        self.family = problem.rows.family  # under which the cards' nats compare
        self.decoder = CardDecoder(problem.all_rows)
        # The cards of a front share most of their lines.
        self._coverage = cache(self._rows_meeting)
        self._value_sample = cache(lambda position: slopes.value_sample(self.rows.training, position))
        self._terms = lru_cache(KEPT_LINES)(self._terms_of_all_rows)
        self._staircases = cache(self._ways_to_print)

    def _rows_meeting(self, test: int) -> float:
        return float(self.rows.met(np.array([[test]]))[0] @ self.rows.training.weights)

    def _terms_of_all_rows(self, tests: tuple[int, ...], slope: Slope | None) -> Array:
        met = self.all_rows.met(np.array([[*tests, NO_TEST]]))[0]
        return met * self.all_rows.steps(slope) if slope else met

    def _ways_to_print(self, ramp: int) -> slopes.Staircases:
        position = int(self.vocabulary.tests.features[ramp])
        index = self.rows.training.features[position].index
        low, high = self.vocabulary.ramp_ends(ramp).tolist()
        attribute = self.rows.training.schema.attributes[index]
        return slopes.staircases(attribute, index, self._value_sample(position), low, high)

    def _as_steps(self, card: Card) -> tuple[Lines, Array]:
        """A line with one test says the same turned round. Make those on one feature face one way: the rarer."""
        vocabulary = self.vocabulary
        tests = card.lines.tests.copy()
        labels = card.lines.labels
        coefficients = card.coefficients.copy()
        steps: dict[tuple[int, int], list[int]] = {}  # the lines, by score and feature
        for line in np.flatnonzero((tests != NO_TEST).sum(axis=1) == 1).tolist():
            test = int(tests[line, 0])
            if line >= self.problem.n_fixed and vocabulary.tests.opposites[test] == test ^ NEGATED:
                steps.setdefault((int(labels[line]), int(vocabulary.tests.features[test])), []).append(line)
        for (label, feature), lines in steps.items():
            plain = [test & ~NEGATED for test in tests[lines, 0].tolist()]
            is_common = sum(map(self._coverage, plain)) > len(plain) * self.rows.total_weight / 2
            for line, test in zip(lines, plain, strict=True):
                wanted = test | NEGATED if is_common and vocabulary.is_ordered[feature] else test
                if tests[line, 0] != wanted:
                    tests[line, 0] = wanted
                    coefficients[label] += coefficients[line]
                    coefficients[line] *= -1
        return Lines(tests, labels), coefficients

    def _slopes(self, card: Card) -> tuple[dict[int, Slope], float | None]:
        """Round steps for each line that has a ramp, and the scale of a point that suits them."""
        is_ramp = self.vocabulary.is_ramp(card.lines.tests[:, 0])
        if not is_ramp.any():
            return {}, None
        intercepts = card.lines.labels
        with_intercept = card.hessian[np.arange(len(intercepts)), intercepts]
        hessians = card.hessian.diagonal() - with_intercept**2 / card.hessian[intercepts, intercepts]
        strengths = np.column_stack([np.abs(card.coefficients), hessians])
        ramps = np.flatnonzero(is_ramp).tolist()
        choices = [self._staircases(ramp) for ramp in card.lines.tests[ramps, 0].tolist()]
        plain = strengths[self.rows.n_scores :][~is_ramp[self.rows.n_scores :]]
        most = self.problem.settings.max_points
        chosen, scale = slopes.chosen_slopes(choices, strengths[ramps], plain, most, SLOPE_SPAN * most, self.price)
        is_scale_typed = np.nan_to_num(self.problem.typed).any()
        return dict(zip(ramps, chosen, strict=True)), None if is_scale_typed else scale

    def _fitted(self, lines: Lines, guess: Array, slope_of: dict[int, Slope]) -> tuple[newton.Design, newton.Fit]:
        """With each slope's steps in place of its ramp."""
        terms = self.rows.met(lines.tests)
        n_steps = np.ones(len(terms))
        for line, slope in slope_of.items():
            terms[line] *= self.rows.steps(slope)
            n_steps[line] = slope.n_steps
        design = self.problem.design(lines, terms.astype(np.float32))
        design = design._replace(ridges=design.ridges * n_steps**2)
        fit = newton.fit(design, self.rows.targets, guess / n_steps, self.problem.tolerance)
        if self.rows.is_family_fitted:
            # A mean includes the extreme rows, so they are tamed only while lines are chosen.
            self.rows.suit_family(newton.scores_of(design, fit.coefficients, 1)[0], tames=False)
            fit = newton.fit(design, self.rows.targets, fit.coefficients, self.problem.tolerance)
        return design, fit

    def _bounds(self, card: Card, slope_of: dict[int, Slope]) -> tuple[Array, Array]:
        """The least and the most points of each line."""
        problem = self.problem
        tests = card.lines.tests
        most = np.full(len(tests), float(problem.settings.max_points))
        for line, slope in slope_of.items():
            most[line] = np.clip(SLOPE_SPAN * most[line] // slope.n_steps, 1, most[line])
        rises, falls = self.vocabulary.line_signs(tests)
        lower = np.where(rises, 0.0, -most)
        upper = np.where(falls, 0.0, most)
        allowed = np.abs(card.coefficients.clip(lower, upper))
        must_count = [*range(self.rows.n_scores, problem.n_fixed)]
        must_count += [np.where(problem.holders(tests, feature), allowed, -1).argmax() for feature in problem.required]
        for line in must_count:
            is_up = rises[line] or (not falls[line] and card.coefficients[line] >= 0)
            lower[line], upper[line] = (1, most[line]) if is_up else (-most[line], -1)
        typed = np.flatnonzero(~np.isnan(problem.typed))
        lower[typed] = upper[typed] = problem.typed[typed]
        return lower, upper

    def _may_stand(self, line: ScoredLine) -> bool:
        tests = list(line.tests)
        is_short = self.vocabulary.tests.sizes[tests].sum() <= self.problem.settings.max_conditions_per_rule
        return bool(is_short and (self.vocabulary.tests.signs[tests] * line.points >= 0).all())

    def _without_cancelling(self, lines: list[ScoredLine]) -> list[ScoredLine]:
        """`+3 a` and `-3 a AND b` are `+3 a AND not b`."""
        left = {(line.tests, line.label): line for line in lines if not line.slope}
        for line in list(left.values()):
            for test in line.tests if (line.tests, line.label) in left else ():
                rest = tuple(other for other in line.tests if other != test)
                opposite = int(self.vocabulary.tests.opposites[test])
                wider = left.get((rest, line.label))
                if not rest or opposite == NO_TEST or not wider or wider.points != -line.points:
                    continue
                both = wider._replace(tests=tuple(sorted((*rest, opposite), reverse=True)))
                if (both.tests, line.label) not in left and self._may_stand(both):
                    del left[rest, line.label], left[line.tests, line.label]
                    left[both.tests, line.label] = both
                    break
        return [*left.values(), *(line for line in lines if line.slope)]

    def _printed(self, line: ScoredLine) -> PrintedLine:
        rule = Rule(self.decoder.conditions(line.tests), line.label, points=line.points, slope=line.slope)
        return PrintedLine(rule, self._terms(line.tests, line.slope))

    def _lines(self, card: Card, slope_of: dict[int, Slope], points: list[int]) -> list[PrintedLine]:
        problem = self.problem
        training = self.all_rows.training
        scored = []
        for line in (*range(self.rows.n_scores), *range(problem.n_fixed, len(points))):
            tests = card.lines.tests[line, line in slope_of :].tolist()
            tests = tuple(test for test in tests if test != NO_TEST)
            label = problem.scores.labels[card.lines.labels[line]]
            if points[line]:
                scored.append(ScoredLine(tests, slope_of.get(line), label, points[line]))
        free = list(map(self._printed, self._without_cancelling(scored)))
        free = with_sets(free, training.schema, problem.settings.max_conditions_per_rule)
        written = zip(problem.written, points[self.rows.n_scores :], training.marks, strict=False)
        return [*(PrintedLine(replace(rule, points=n), terms) for rule, n, terms in written), *in_reading_order(free)]

    def _counted(self, lines: list[PrintedLine], scale: float) -> FinishedCard:
        training = self.all_rows.training
        tested = [terms for rule, terms in lines if rule.conditions or rule.slope]
        keys = np.array([np.ones(len(self.all_rows), np.uint8), *tested], np.uint8).T
        tally = Tally(keys, self.all_rows.statistics, self.all_rows.each_row, training.outcomes, training.family)
        draft = new_card(training.schema, [line.rule for line in lines], scale=scale)
        if isinstance(self.family, ScalarFamily):
            model = estimate(draft, tally)
            scores = model.scores(keys)
            return FinishedCard(model, self.family.nats(self.family.tamed(training.outcomes, scores), scores))
        objective = LogLoss(training.class_weights)
        model = estimate(draft, tally, objective)
        if objective.is_weighted:
            probabilities, sums = model.tallied(tally)
            return FinishedCard(model, objective.nats(sums, probabilities))
        return FinishedCard(model, model.training_loss * self.all_rows.total_weight)

    def finished(self, card: Card) -> FinishedCard:
        slope_of, near = self._slopes(card)
        lines, guess = self._as_steps(card)
        design, fit = self._fitted(lines, guess, slope_of)
        card = card._replace(lines=lines, coefficients=fit.coefficients)
        pooled = self.problem.scores.pooled
        n_real = int(self.rows.n_scores == 1 or bool(pooled))  # the offset, or the pool's intercept, needs no points
        lower, upper = self._bounds(card, slope_of)
        whole, scale = whole_points(design, self.rows.targets, fit, lower[n_real:], upper[n_real:], near)
        points = [0] * n_real + whole.tolist()
        printed = self._lines(card, slope_of, points)
        most = self.problem.settings.max_points
        for label, log_share in pooled.items():
            if start := max(-most, min(most, round((fit.coefficients[0] + log_share) / scale))):
                printed.append(PrintedLine(Rule((), label, points=start), np.ones(1, np.uint8)))
        model, nats = self._counted(printed, scale)
        return FinishedCard(model, nats + self.vocabulary.card_cost(lines.tests[np.array(points) != 0]))
