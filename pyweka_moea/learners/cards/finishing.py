"""From a card of the search to a scorecard, whose scale and counts come from all the training rows."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.learners.cards.class_starts import most_start
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard
from pyweka_moea.learners.cards.rounding import Rounder
from pyweka_moea.learners.cards.vocabulary import Line
from pyweka_moea.models.card import most_steps
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.structure.slope import Slope

KEPT_LINES = 100  # whose terms for all the rows are kept, since the cards of a front share most of their lines


class PrintedLine(NamedTuple):
    rule: Rule
    terms: Array  # by row


class Finisher:
    def __init__(self, problem: CardProblem, price: float) -> None:
        self.problem = problem
        self.vocabulary = problem.vocabulary
        self._rounder = Rounder(problem, price)
        self._terms = lru_cache(KEPT_LINES)(lambda tests: problem.all_rows.terms(tests).astype(np.uint8))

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
        as_written = self.problem.written_attributes
        rules = [line.rule for line in lines] or [Rule((), training.schema.positive or 0)]
        draft = new_card(training.schema, rules, scale=scale).lifted(as_written, most_start(self.problem))
        return estimate(draft, tally, LogLoss(training.class_weights)).from_zero(as_written)

    def finished(self, card: FittedCard) -> Model:
        problem = self.problem
        points, slope_of, scale = self._rounder.rounded(card)
        n_scores = problem.rows.n_scores
        written = zip(problem.written, points[n_scores:], problem.all_rows.training.marks, strict=False)
        lines = enumerate(card.lines, problem.n_fixed)
        free = [one for n, line in lines if points[n] for one in self._printed(line, points[n], slope_of.get(n))]
        starts = problem.scores.starts(points[:n_scores], scale)
        free += [PrintedLine(Rule((), label, points=n), self._terms(())) for label, n in starts.items() if n]
        printed = [PrintedLine(replace(rule, points=n), terms) for rule, n, terms in written]
        free.sort(
            key=lambda line: (line.rule.label, not line.rule.attributes, -abs(line.rule.points) * most_steps(line.rule))
        )
        return self._counted(printed + free, scale)
