"""From a card's real coefficients to round slopes and whole points, within `max_points`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.cards import slopes
from pyweka_moea.learners.cards.class_starts import lifts, line_floors, most_start
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard
from pyweka_moea.learners.cards.vocabulary import RAMP_HEIGHT, Kind, Line, Test
from pyweka_moea.models.card import most_steps
from pyweka_moea.solvers.newton import Design
from pyweka_moea.solvers.whole_points import shares_of_a_range, whole_points
from pyweka_moea.structure.slope import Slope


class RoundedCard(NamedTuple):
    points: list[int]  # by line
    slopes: dict[int, Slope]  # by the number of the line
    scale: float


class _InSteps(NamedTuple):
    """A card whose ramps have become slopes, so that every term is a whole number."""

    lines: tuple[Line, ...]
    design: Design
    guess: Array  # at its coefficients
    floors: Array
    bounds: Array  # [least or most, line]: of the points
    near: float | None  # the scale that suits the slopes


def _is_ramp(line: Line) -> bool:
    return line.tests[0].kind == Kind.RAMP


class Rounder:
    """Arrays by line have the fixed lines first. A line's *rise* is the most that it adds to a score, or takes away."""

    def __init__(self, problem: CardProblem, price: float) -> None:
        self.problem = problem
        self.price = price  # of a condition
        self.vocabulary = problem.vocabulary
        self._value_sample = cache(lambda position: slopes.value_sample(problem.rows.training, position))
        self._staircases = cache(self._ways_to_print)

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
        max_points = self.problem.settings.max_points
        most = np.full(len(rises), float(max_points))
        for numbers, tests in self.vocabulary.tables(card.lines):
            if len(tests) > 1:
                own = self.problem.n_fixed + np.array(numbers)
                most[own] = shares_of_a_range(self.vocabulary.cells(tests), rises[own], max_points)
        return most

    def _finest_scale(self, card: FittedCard, rises: Array, floors: Array) -> float:
        """At which the classes' starts lie within their bound."""
        problem = self.problem
        intercepts = rises[: problem.rows.n_scores] + problem.scores.offsets
        return float(np.ptp(intercepts + lifts(problem, card.lines, floors * rises))) / most_start(problem)

    def _slopes(
        self, card: FittedCard, heights: Array, most: Array, finest: float
    ) -> tuple[dict[int, Slope], float | None]:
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
        chosen, scale = slopes.chosen_slopes(choices, lines[tested], heights[tested] > 1, self.price, finest)
        is_scale_typed = np.nan_to_num(problem.typed).any()
        return dict(zip(ramps, chosen, strict=True)), None if is_scale_typed else scale

    def _bounds(self, card: FittedCard, signs: Array, most: Array) -> Array:
        """The least and the most points of each line. The user's own get some, and so does each required feature."""
        problem = self.problem
        least = np.zeros(len(most))
        least[: problem.n_fixed] = 1
        features = self.vocabulary.features
        for position in problem.required:
            holds = [features[position].index in {features[t.feature].index for t in line.tests} for line in card.lines]
            strengths = np.where(holds, (most * np.abs(card.coefficients))[problem.n_fixed :], -1)
            least[problem.n_fixed + strengths.argmax()] = 1
        bounds = np.sort([signs * least, signs * np.maximum(least, most)], axis=0)
        width = most_start(problem)
        bounds[:, : problem.rows.n_scores] = np.array([[0], [width]]) - width // 2
        typed = np.flatnonzero(~np.isnan(problem.typed))
        bounds[:, typed] = problem.typed[typed]
        return bounds

    def _in_steps(self, card: FittedCard) -> tuple[_InSteps, dict[int, Slope]]:
        problem = self.problem
        heights = np.array([1.0] * problem.n_fixed + [RAMP_HEIGHT if _is_ramp(line) else 1.0 for line in card.lines])
        signs = self._signs(card)
        rises = signs * np.abs(card.coefficients) * heights
        most, floors = self._most_points(card, rises), line_floors(problem, card.lines, rises)
        slope_of, near = self._slopes(card, heights, most, self._finest_scale(card, rises, floors))
        design, guess = problem.design(card.lines), card.coefficients.copy()
        for number, rule in enumerate(problem.written, problem.rows.n_scores):
            most[number] //= most_steps(rule)
        for number, slope in slope_of.items():
            design.terms[number] = problem.rows.steps(card.lines[number - problem.n_fixed].tests[0].feature, slope)
            design.ridges[number] *= (slope.n_steps / RAMP_HEIGHT) ** 2
            guess[number] *= RAMP_HEIGHT / slope.n_steps
            most[number] //= slope.n_steps
            floors[number] = round(floors[number] * slope.n_steps)
        return _InSteps(card.lines, design, guess, floors, self._bounds(card, signs, most), near), slope_of

    def _points_of_one_score(self, card: _InSteps) -> tuple[Array, float]:
        """Its intercept becomes an offset, which needs no points."""
        fit, targets = self.problem.fit(card.design, card.guess), self.problem.rows.targets
        lower, upper = card.bounds[:, 1:]
        per_point = slopes.PRICE_PER_POINT * self.price
        points, scale = whole_points(card.design, targets, fit, lower, upper, card.near, per_point)
        return np.append(0, points), scale

    def _points_of_classes(self, card: _InSteps) -> tuple[Array, float]:
        """Terms count from their floors, so that the intercepts are the starts. Those count from their middle."""
        problem, n_scores = self.problem, self.problem.rows.n_scores
        design = card.design._replace(terms=card.design.terms - card.floors[:, None].astype(np.float32))
        guess = card.guess.copy()
        guess[:n_scores] += lifts(problem, card.lines, card.floors * guess)
        fit = problem.fit(design, guess)
        starts = fit.coefficients[:n_scores] + problem.scores.offsets
        origins = ((starts.min() + starts.max()) / 2 - problem.scores.offsets).tolist()
        lower, upper = card.bounds
        per_point = slopes.PRICE_PER_POINT * self.price
        points, scale = whole_points(design, problem.rows.targets, fit, lower, upper, card.near, per_point, origins)
        points[:n_scores] -= lifts(problem, card.lines, card.floors * points).astype(int)
        return points, scale

    def rounded(self, card: FittedCard) -> RoundedCard:
        if card.points:
            return RoundedCard([0, *card.points], {}, card.coefficients[-1] / card.points[-1])
        in_steps, slope_of = self._in_steps(card)
        has_one_score = self.problem.rows.n_scores == 1
        points, scale = self._points_of_one_score(in_steps) if has_one_score else self._points_of_classes(in_steps)
        return RoundedCard(points.tolist(), slope_of, scale)
