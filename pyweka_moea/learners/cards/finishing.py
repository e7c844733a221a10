"""From a card of the search to a scorecard: round slopes, whole points, and counts from all the training rows."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.learners.cards import slopes
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard
from pyweka_moea.learners.cards.vocabulary import RAMP_HEIGHT, Kind, Line, Test
from pyweka_moea.models.card import most_steps
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers.whole_points import shares_of_a_range, whole_points
from pyweka_moea.structure.slope import Slope

KEPT_LINES = 100  # whose terms for all the rows are kept, since the cards of a front share most of their lines


class PrintedLine(NamedTuple):
    rule: Rule
    terms: Array  # by row


def _is_ramp(line: Line) -> bool:
    return line.tests[0].kind == Kind.RAMP


class Finisher:
    """Arrays by line have the fixed lines first. A ramp's coefficient here is its whole rise."""

    def __init__(self, problem: CardProblem, price: float) -> None:
        self.problem = problem
        self.price = price  # of a condition
        self.vocabulary = problem.vocabulary
        self._value_sample = cache(lambda position: slopes.value_sample(problem.rows.training, position))
        self._staircases = cache(self._ways_to_print)
        self._terms = lru_cache(KEPT_LINES)(lambda tests: problem.all_rows.terms(tests).astype(np.uint8))

    def _ways_to_print(self, ramp: Test) -> slopes.Staircases:
        index = self.vocabulary.features[ramp.feature].index
        low, high = self.vocabulary.ramps[ramp.feature].medians[list(ramp.codes)].tolist()
        attribute = self.problem.rows.training.schema.attributes[index]
        return slopes.staircases(attribute, index, self._value_sample(ramp.feature), low, high)

    def _signs(self, card: FittedCard) -> Array:
        """Those of the real coefficients, which keeps each table's shape, unless the user's limits say otherwise."""
        problem = self.problem
        wanted = [*[0] * problem.rows.n_scores, *problem.written_signs, *(sum(problem.signs(x)) for x in card.lines)]
        return np.where(wanted, wanted, np.where(card.coefficients < 0, -1, 1))

    def _most_points(self, card: FittedCard, rises: Array) -> Array:
        """That each line may span, so that no attribute's table spans more than `max_points`."""
        problem = self.problem
        most = np.full(len(rises), float(problem.settings.max_points))
        for numbers, tests in self.vocabulary.tables(card.lines):
            if len(tests) > 1:
                own = problem.n_fixed + np.array(numbers)
                most[own] = shares_of_a_range(self.vocabulary.cells(tests), rises[own], problem.settings.max_points)
        return most

    def _slopes(self, card: FittedCard, heights: Array, most: Array) -> tuple[dict[int, Slope], float | None]:
        """Round steps for each ramp, and the scale of a point that suits them."""
        problem = self.problem
        ramps = {n: line.tests[0] for n, line in enumerate(card.lines, problem.n_fixed) if _is_ramp(line)}
        if not ramps:
            return {}, None
        intercepts = problem.line_scores(card.lines)
        with_intercept = card.hessian[np.arange(len(intercepts)), intercepts]
        hessians = card.hessian.diagonal() - with_intercept**2 / card.hessian[intercepts, intercepts]
        lines = np.column_stack([np.abs(card.coefficients) * heights, hessians / heights**2, most])
        tested = slice(problem.rows.n_scores, None)
        choices = list(map(self._staircases, ramps.values()))
        chosen, scale = slopes.chosen_slopes(choices, lines[tested], heights[tested] > 1, self.price)
        is_scale_typed = np.nan_to_num(problem.typed).any()
        return dict(zip(ramps, chosen, strict=True)), None if is_scale_typed else scale

    def _bounds(self, card: FittedCard, signs: Array, most: Array) -> tuple[Array, Array]:
        """The least and the most points of each line. The user's own get some, and so does each required feature."""
        problem = self.problem
        least = np.zeros(len(most))
        least[: problem.n_fixed] = 1
        features = self.vocabulary.features
        for position in problem.required:
            holds = [features[position].index in {features[t.feature].index for t in line.tests} for line in card.lines]
            strengths = np.where(holds, (most * np.abs(card.coefficients))[problem.n_fixed :], -1)
            least[problem.n_fixed + strengths.argmax()] = 1
        least[: problem.rows.n_scores] = -most[: problem.rows.n_scores]
        lower, upper = np.sort([signs * least, signs * np.maximum(least, most)], axis=0)
        typed = np.flatnonzero(~np.isnan(problem.typed))
        lower[typed] = upper[typed] = problem.typed[typed]
        return lower, upper

    def _whole_points(self, card: FittedCard) -> tuple[list[int], dict[int, Slope], float, float]:
        """Each line's points, the slopes among the lines, the scale, and the first intercept."""
        problem = self.problem
        if card.points:
            return [0, *card.points], {}, card.coefficients[-1] / card.points[-1], card.coefficients[0]
        heights = np.array([1.0] * problem.n_fixed + [RAMP_HEIGHT if _is_ramp(line) else 1.0 for line in card.lines])
        signs = self._signs(card)
        most = self._most_points(card, signs * np.abs(card.coefficients) * heights)
        slope_of, near = self._slopes(card, heights, most)
        design = problem.design(card.lines)
        guess = card.coefficients.copy()
        for number, rule in enumerate(problem.written, problem.rows.n_scores):
            most[number] //= most_steps(rule)
        for number, slope in slope_of.items():
            design.terms[number] = problem.rows.steps(card.lines[number - problem.n_fixed].tests[0].feature, slope)
            design.ridges[number] *= (slope.n_steps / RAMP_HEIGHT) ** 2
            guess[number] *= RAMP_HEIGHT / slope.n_steps
            most[number] //= slope.n_steps
        fit = problem.fit(design, guess)
        n_real = int(problem.rows.n_scores == 1 or bool(problem.scores.pooled))  # an offset needs no points
        lower, upper = self._bounds(card, signs, most)
        bounds = lower[n_real:], upper[n_real:]
        whole, scale = whole_points(
            design, problem.rows.targets, fit, *bounds, near, slopes.PRICE_PER_POINT * self.price
        )
        return [0] * n_real + whole.tolist(), slope_of, scale, fit.coefficients[0]

    def _printed(self, line: Line, points: int, slope: Slope | None) -> list[PrintedLine]:
        label = self.problem.scores.labels[line.score]
        if slope:
            steps = self.problem.all_rows.steps(line.tests[0].feature, slope)
            return [PrintedLine(Rule((), label, points=points, slope=slope), steps)]
        parts = [line.tests]
        if len(line.tests) == 1:  # a group has a line for each label, so that none is too long
            parts = [(line.tests[0]._replace(codes=(code,)),) for code in line.tests[0].codes]
        return [PrintedLine(Rule(self.vocabulary.conditions(x), label, points=points), self._terms(x)) for x in parts]

    def _counted(self, lines: list[PrintedLine], scale: float) -> Model:
        rows = self.problem.all_rows
        training = rows.training
        keys = np.array([self._terms(()), *(terms for rule, terms in lines if rule.attributes)], np.uint8).T
        tally = Tally(keys, rows.statistics, np.arange(len(rows)), training.outcomes, training.family)
        as_written = {index for rule in self.problem.written for index in rule.attributes}
        rules = [line.rule for line in lines] or [Rule((), training.schema.positive or 0)]
        draft = new_card(training.schema, rules, scale=scale).lifted(as_written)
        return estimate(draft, tally, LogLoss(training.class_weights)).from_zero(as_written)

    def finished(self, card: FittedCard) -> Model:
        problem = self.problem
        points, slope_of, scale, intercept = self._whole_points(card)
        n_scores = problem.rows.n_scores
        written = zip(problem.written, points[n_scores:], problem.all_rows.training.marks, strict=False)
        lines = [*enumerate(Line(score, ()) for score in range(n_scores)), *enumerate(card.lines, problem.n_fixed)]
        free = [one for n, line in lines if points[n] for one in self._printed(line, points[n], slope_of.get(n))]
        most = problem.settings.max_points
        for label, log_share in problem.scores.pooled.items():
            if start := max(-most, min(most, round((intercept + log_share) / scale))):
                free.append(PrintedLine(Rule((), label, points=start), self._terms(())))
        printed = [PrintedLine(replace(rule, points=n), terms) for rule, n, terms in written]
        free.sort(
            key=lambda line: (line.rule.label, not line.rule.attributes, -abs(line.rule.points) * most_steps(line.rule))
        )
        return self._counted(printed + free, scale)
