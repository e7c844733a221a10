"""From a card of the search to a scorecard: round slopes, whole points, and counts from all the training rows."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.fitting import newton
from pyweka_moea.fitting.whole_points import whole_points
from pyweka_moea.learners.cards import slopes
from pyweka_moea.learners.cards.problem import TOLERANCE, Card, CardProblem, FittedCard, Lines
from pyweka_moea.learners.cards.rows import CardRows
from pyweka_moea.learners.cards.vocabulary import NEGATED, NO_TEST
from pyweka_moea.learners.cards.wording import CardDecoder, PrintedLine, in_reading_order, with_sets
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.structure.slope import Slope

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
    """Points are fitted on the problem's rows, which may be a sample of `all_rows`."""

    def __init__(self, problem: CardProblem, all_rows: CardRows, price: float) -> None:
        self.price = price  # of a condition
        self.problem = problem
        self.rows = problem.rows
        self.all_rows = all_rows
        self.vocabulary = problem.rows.vocabulary
        self.family = problem.rows.family  # under which the cards' nats compare
        self.decoder = CardDecoder(all_rows)
        # The cards of a front share most of their lines.
        self._coverage = cache(self._rows_meeting)
        self._value_sample = cache(lambda position: slopes.value_sample(self.rows.training, position))
        self._staircases = cache(self._ways_to_print)

    def _rows_meeting(self, test: int) -> float:
        return float(self.rows.met(np.array([[test]]))[0] @ self.rows.training.weights)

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

    def _with_slopes(self, fitted: FittedCard) -> tuple[FittedCard, dict[int, Slope], float | None]:
        """The card fitted with round steps for its ramps, those slopes by line, and the scale that suits them."""
        card, patterns, design, fit = fitted
        is_ramp = self.vocabulary.is_ramp(card.lines.tests[:, 0])
        if not is_ramp.any():
            return fitted, {}, None
        intercepts = design.labels
        with_intercept = fit.hessian[np.arange(len(intercepts)), intercepts]
        hessians = fit.hessian.diagonal() - with_intercept**2 / fit.hessian[intercepts, intercepts]
        strengths = np.column_stack([np.abs(card.coefficients), hessians])
        ramps = np.flatnonzero(is_ramp).tolist()
        choices = [self._staircases(ramp) for ramp in card.lines.tests[ramps, 0].tolist()]
        plain = strengths[self.rows.n_scores :][~is_ramp[self.rows.n_scores :]]
        most_points = self.problem.settings.max_points
        chosen, scale = slopes.chosen_slopes(
            choices, strengths[ramps], plain, most_points, SLOPE_SPAN * most_points, self.price
        )

        terms = design.terms.copy()
        n_steps = np.ones(len(terms))
        for line, slope, met in zip(ramps, chosen, self.rows.met(card.lines.tests[ramps]), strict=True):
            terms[line] = met * self.rows.steps(slope)
            n_steps[line] = slope.n_steps
        design = design._replace(terms=terms, ridges=design.ridges * n_steps**2)
        fit = newton.fit(design, patterns.targets, card.coefficients / n_steps, TOLERANCE)
        card = card._replace(coefficients=fit.coefficients)
        # A typed line fixes the scale, whatever would suit the slopes.
        is_scale_free = not np.nan_to_num(self.problem.typed).any()
        return (
            FittedCard(card, patterns, design, fit),
            dict(zip(ramps, chosen, strict=True)),
            scale if is_scale_free else None,
        )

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
        terms = self.all_rows.met(np.array([[*line.tests, NO_TEST]]))[0]
        if line.slope:
            terms *= self.all_rows.steps(line.slope)
        rule = Rule(self.decoder.conditions(line.tests), line.label, points=line.points, slope=line.slope)
        return PrintedLine(rule, terms)

    def _lines(self, card: Card, slope_of: dict[int, Slope], points: list[int]) -> list[PrintedLine]:
        problem = self.problem
        training = self.all_rows.training
        scored = []
        for line in (*range(self.rows.n_scores), *range(problem.n_fixed, len(points))):
            tests = card.lines.tests[line, line in slope_of :].tolist()
            label = int(card.lines.labels[line]) + (training.schema.positive or 0)
            if points[line]:
                scored.append(
                    ScoredLine(tuple(t for t in tests if t != NO_TEST), slope_of.get(line), label, points[line])
                )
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
        if not training.schema.has_classes:
            model = estimate(draft, tally)
            scores = model.scores(keys)
            return FinishedCard(model, self.family.nats(self.family.tamed(training.outcomes, scores), scores))
        objective = LogLoss(training.class_weights)
        model = estimate(draft, tally, objective)
        if objective.is_weighted:
            return FinishedCard(model, objective.nats(tally.sums, model.predictions(keys)))
        return FinishedCard(model, model.training_loss * self.all_rows.total_weight)

    def finished(self, card: Card) -> FinishedCard:
        fitted = self.problem.fitted(*self._as_steps(card))
        fitted = self.problem.with_own_family(fitted, 1, tames=False)  # a mean includes the extreme rows
        (card, patterns, design, fit), slope_of, scale = self._with_slopes(fitted)
        n_real = int(self.rows.n_scores == 1)  # the intercept of a single score becomes the offset
        lower, upper = self._bounds(card, slope_of)
        whole, scale = whole_points(design, patterns.targets, fit, lower[n_real:], upper[n_real:], scale)
        points = [0] * n_real + whole.tolist()
        model, nats = self._counted(self._lines(card, slope_of, points), scale)
        return FinishedCard(model, nats + self.vocabulary.card_cost(card.lines.tests[np.array(points) != 0]))
