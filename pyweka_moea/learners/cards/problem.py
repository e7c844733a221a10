"""What a search works within: the rows, the user's limits, and how a set of lines is fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.errors import InputError
from pyweka_moea.learners.cards.pooling import Scores, scores_for
from pyweka_moea.learners.cards.pricing import NATS_PER_LOG_CLASSES, SizePrice
from pyweka_moea.learners.cards.rows import CardRows, Patterns
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.vocabulary import NO_TEST, new_vocabulary
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.model import Rule
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import tied_basis
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE

LEAST_TOLERANCE = 0.02
TOLERANCE_PER_ROW = 1e-5
SETTLED = 0.01  # the coefficients have settled when none moves further than this in a turn
RIDGE = 2.0  # the precision of a normal prior on a line's coefficient
USUAL_COVERAGE = 10  # rows; a table of under 200 gets a twentieth of them, but not less than a handful
HANDFUL = 5
BYTES_PER_CELL = 40  # of the arrays by class and row that a fit holds at once


class Lines(NamedTuple):
    tests: Array  # [line, turn]
    labels: Array  # the score to which each line adds

    def take(self, chosen: Array | slice) -> "Lines":
        return Lines(self.tests[chosen], self.labels[chosen])


def joined(*parts: Lines) -> Lines:
    return Lines(np.concatenate([part.tests for part in parts]), np.concatenate([part.labels for part in parts]))


class Card(NamedTuple):
    """Lines with real coefficients."""

    lines: Lines
    coefficients: Array
    hessian: Array
    size: int
    loss: float  # in nats, with the ridge's and the lines' costs


class FittedCard(NamedTuple):
    """A card with all that it takes to price its neighbours."""

    card: Card
    patterns: Patterns
    design: newton.Design
    fit: newton.Fit


@dataclass(frozen=True, eq=False)
class CardProblem:
    """Every card opens with the fixed lines: an intercept for each score, and then those that the user wrote."""

    rows: CardRows  # on which lines and points are chosen: perhaps a sample, or with classes pooled
    all_rows: CardRows
    scores: Scores
    settings: ScorecardSettings
    fixed: Lines
    written: tuple[Rule, ...]
    typed: Array  # the fixed lines' points; NaN where they are to be fitted
    required: tuple[int, ...]  # features that a free line must test
    least_rows: float
    ridge: float = RIDGE

    @property
    def n_fixed(self) -> int:
        return len(self.typed)

    @property
    def tolerance(self) -> float:
        """In nats: a fit this close to its optimum ranks cards well enough."""
        return max(LEAST_TOLERANCE, TOLERANCE_PER_ROW * self.all_rows.total_weight)

    def ridges(self, tests: Array) -> Array:
        """Of free lines."""
        return self.ridge * self.rows.vocabulary.tests.ridges[tests[:, 0]]

    def size_price(self, losses: Sequence[float]) -> SizePrice:
        """Given the losses of a front, smallest card first."""
        information = self.rows.vocabulary.relevance.information
        explained = losses[0] - min(losses)
        least = self.rows.family.LEAST_PRICE + NATS_PER_LOG_CLASSES * math.log(self.rows.n_scores)
        return SizePrice.of(least, self.all_rows.total_weight, information, explained)

    def design(self, lines: Lines, terms: Array) -> newton.Design:
        ridges = self.ridges(lines.tests)
        ridges[: self.rows.n_scores] = newton.INTERCEPT_RIDGE
        for line, rule in enumerate(self.written, self.rows.n_scores):
            ridges[line] *= rule.slope.n_steps if rule.slope else 1
        typed = np.append(self.typed, np.full(len(ridges) - self.n_fixed, np.nan)) if self.written else None
        basis = None if typed is None else tied_basis(typed)
        return newton.Design(terms, lines.labels, ridges, basis=basis, link=self.rows.family.link)

    def fitted(self, lines: Lines, guess: Array, patterns: Patterns | None = None) -> FittedCard:
        vocabulary = self.rows.vocabulary
        patterns = patterns or self.rows.patterns(lines.tests)
        design = self.design(lines, patterns.terms)
        fit = newton.fit(design, patterns.targets, guess, self.tolerance)
        size = int(vocabulary.tests.sizes[lines.tests].sum())
        card = Card(lines, fit.coefficients, fit.hessian, size, fit.loss + vocabulary.card_cost(lines.tests))
        return FittedCard(card, patterns, design, fit)

    def with_own_family(self, current: FittedCard, most_turns: int) -> FittedCard:
        """Suit the family to the card, and the card to that, in turn."""
        for _ in range(most_turns if self.rows.is_family_fitted else 0):
            card = current.card
            scores = newton.scores_of(current.design, card.coefficients, 1)[0, current.patterns.of_row]
            self.rows.suit_family(scores)
            current = self.fitted(card.lines, card.coefficients)
            if np.abs(current.card.coefficients - card.coefficients).max() < SETTLED:
                break
        return current

    def holders(self, tests: Array, feature: int) -> Array:
        """Which of these lines test the feature."""
        return (self.rows.vocabulary.tests.features[tests] == feature).any(axis=1)

    def sample(self, most_rows: int, generator: np.random.Generator) -> "CardProblem":
        """The same on about so many rows. Each class gets an equal part of them, so a rare one keeps all its rows."""
        training = self.rows.training
        if len(self.rows) <= most_rows:
            return self
        parts = training.weights / np.bincount(training.labels, training.weights)[training.labels]
        chances = (most_rows / training.n_classes * parts).clip(max=1)
        is_kept = generator.random(len(chances)) < chances
        kept = training.reweighted(training.weights * is_kept)
        return replace(self, rows=CardRows(kept, self.rows.vocabulary, (self.rows.stands_for / chances)[is_kept]))


def _written_rule(rule: Any, training: Training, steering: Steering) -> tuple[Rule, float, int]:
    """One of the user's lines; its points, or NaN; and the sign that they must have, or 0."""
    positive = training.schema.positive
    where = f"start, line {rule.line}"
    is_tested = bool(rule.conditions or rule.slope)
    if rule.form != "scorecard" and not is_tested:
        raise InputError(f"{where}: a scorecard has no ELSE; its lines read `+2 condition`, or the condition alone")
    if rule.label is None and training.family.n_scores > 1:
        raise InputError(f"{where}: with more than two classes, a line needs a heading such as `Points for CLASS:`")
    turned = -1 if positive is not None and rule.label not in (None, positive) else 1
    points = turned * rule.points if rule.points is not None else np.nan if is_tested else 0
    signs = steering.pushes(rule.conditions, rule.slope) | ({turned} if rule.form == "rule list" else set())
    if len(signs) > 1 or any(sign * points < 0 for sign in signs):
        raise InputError(f"{where}: the line moves the prediction in a way that monotone forbids")
    label = (rule.label or 0) if positive is None else positive
    return Rule(rule.conditions, label, slope=rule.slope), points, sum(signs)


def _least_rows(training: Training, min_coverage: float | None) -> float:
    if min_coverage is None:
        total = training.weights.sum()
        min_coverage = min(USUAL_COVERAGE, max(HANDFUL, total / 20), total / 4)
    return max(float(min_coverage), float(training.weights.min()) / 2)  # a line that no row meets is never wanted


def new_problem(training: Training, steering: Steering, settings: ScorecardSettings) -> CardProblem:
    needed = BYTES_PER_CELL * training.n_classes * len(training.labels)
    limits.check_memory(needed, "a scorecard for so many rows and classes", "use fewer of either, or a rule list")
    written = [_written_rule(rule, training, steering) for rule in steering.start]
    rules = tuple(rule for rule, _, _ in written)
    attributes = training.schema.attributes
    sizes = [sum(c.size(attributes[c.attribute]) for c in r.conditions) + SLOPE_SIZE * bool(r.slope) for r in rules]
    least_rows = _least_rows(training, settings.min_coverage)
    vocabulary = new_vocabulary(training, steering, least_rows, sizes, [sign for _, _, sign in written])
    scores = scores_for(training, settings.max_conditions, (rule.label for rule in rules))
    rows = all_rows = CardRows(training, vocabulary)
    if scores.pooled:
        rows = CardRows(scores.pooled_training(training), vocabulary, training.class_weights[training.labels])
    tests = np.full((rows.n_scores + len(rules), settings.max_conditions_per_rule), NO_TEST)
    tests[rows.n_scores :, 0] = list(map(vocabulary.written_test, range(len(rules))))
    fixed = Lines(tests, np.array([*range(rows.n_scores), *(scores.labels.index(rule.label) for rule in rules)]))
    typed = np.array([np.nan] * rows.n_scores + [points for _, points, _ in written])
    return CardProblem(rows, all_rows, scores, settings, fixed, rules, typed, steering.required, least_rows)
