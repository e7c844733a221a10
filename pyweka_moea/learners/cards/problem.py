"""What a search works within: the rows, the user's limits, and how a set of lines is fitted."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.fitting import newton
from pyweka_moea.fitting.whole_points import tied_basis
from pyweka_moea.learners.cards.pricing import condition_price
from pyweka_moea.learners.cards.rows import CardRows, Patterns
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.vocabulary import NO_TEST, new_vocabulary
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.model import Rule
from pyweka_moea.search.encoding.training import Training

TOLERANCE = 0.02  # nats: a fit this close to its optimum ranks cards well enough
FIRST_RIDGE = 2.0  # until the search has seen how strong the table's effects are
USUAL_COVERAGE, HANDFUL = 10, 5  # rows; a table of under 200 gets a twentieth of them, but not less than a handful
BYTES_PER_CELL = 40  # of the arrays by class and row that a fit holds at once


class Lines(NamedTuple):
    tests: Array  # [line, turn]
    labels: Array  # each line's scored class

    def take(self, chosen: Array | slice) -> "Lines":
        return Lines(self.tests[chosen], self.labels[chosen])


def joined(*parts: Lines) -> Lines:
    return Lines(np.concatenate([part.tests for part in parts]), np.concatenate([part.labels for part in parts]))


class Card(NamedTuple):
    """Lines with real log-odds."""

    lines: Lines
    coefficients: Array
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
    """Every card opens with the fixed lines: an intercept for each scored class, and then those that the user wrote."""

    rows: CardRows
    settings: ScorecardSettings
    fixed: Lines
    written: tuple[Rule, ...]
    typed: Array  # the fixed lines' points; NaN where they are to be fitted
    required: tuple[int, ...]  # features that a free line must test
    least_rows: float
    price: float  # of a condition, at the default pick
    ridge: float

    @property
    def n_fixed(self) -> int:
        return len(self.typed)

    def fitted(self, lines: Lines, guess: Array, patterns: Patterns | None = None) -> FittedCard:
        patterns, vocabulary = patterns or self.rows.patterns(lines.tests), self.rows.vocabulary
        ridges = np.full(len(guess), self.ridge)
        ridges[: self.rows.n_scored] = newton.INTERCEPT_RIDGE
        basis = tied_basis(np.append(self.typed, np.full(len(guess) - self.n_fixed, np.nan))) if self.written else None
        design = newton.Design(patterns.met, lines.labels, ridges, basis, self.rows.link)
        fit = newton.fit(design, patterns.targets, guess, TOLERANCE)
        size, cost = vocabulary.sizes[lines.tests].sum(), vocabulary.line_costs(lines.tests).sum()
        return FittedCard(Card(lines, fit.coefficients, int(size), fit.loss + float(cost)), patterns, design, fit)

    def holders(self, tests: Array, feature: int) -> Array:
        """Which of these lines test the feature."""
        return (self.rows.vocabulary.features[tests] == feature).any(axis=1)

    def on(self, training: Training, stands_for: Array | float = 1.0) -> "CardProblem":
        """The same on some of the rows."""
        return replace(self, rows=CardRows(training, self.rows.vocabulary, stands_for))

    def sample(self, most_rows: int, generator: np.random.Generator) -> "CardProblem":
        """The same on about so many rows. Each class gets an equal share of them, so a rare one keeps all its rows."""
        training = self.rows.training
        if len(self.rows) <= most_rows:
            return self
        shares = training.weights / np.bincount(training.labels, training.weights)[training.labels]
        chances = (most_rows / training.n_classes * shares).clip(max=1)
        is_kept = generator.random(len(chances)) < chances
        return self.on(training.reweighted(training.weights * is_kept), 1 / chances[is_kept])


def _written_rule(rule: Any, training: Training, steering: Steering) -> tuple[Rule, float, int]:
    """One of the user's lines; its points, or NaN; and the sign that they must have, or 0."""
    positive, where = training.schema.positive, f"start, line {rule.line}"
    if rule.form != "scorecard" and not rule.conditions:
        raise InputError(f"{where}: a scorecard has no ELSE; its lines read `+2 condition`, or the condition alone")
    if rule.label is None and training.n_classes > 2:
        raise InputError(f"{where}: with more than two classes, a line needs a heading such as `Points for CLASS:`")
    turned = -1 if positive is not None and rule.label not in (None, positive) else 1
    points = turned * rule.points if rule.points is not None else np.nan if rule.conditions else 0
    signs = steering.pushes(rule.conditions) | ({turned} if rule.form == "rule list" else set())
    if len(signs) > 1 or any(sign * points < 0 for sign in signs):
        raise InputError(f"{where}: the line moves the risk in a way that monotone forbids")
    return Rule(rule.conditions, (rule.label or 0) if positive is None else positive), points, sum(signs)


def new_problem(training: Training, steering: Steering, settings: ScorecardSettings) -> CardProblem:
    needed = BYTES_PER_CELL * training.n_classes * len(training.labels)
    limits.check_memory(needed, "a scorecard for so many rows and classes", "use fewer of either, or a rule list")
    written = [_written_rule(rule, training, steering) for rule in steering.start]
    rules, attributes = tuple(rule for rule, _, _ in written), training.schema.attributes
    sizes = [sum(condition.size(attributes[condition.attribute]) for condition in rule.conditions) for rule in rules]
    rows = CardRows(training, new_vocabulary(training, steering.directions, sizes, [sign for _, _, sign in written]))
    tests = np.full((rows.n_scored + len(rules), settings.max_conditions_per_rule), NO_TEST)
    tests[rows.n_scored :, 0] = list(map(rows.vocabulary.written_test, range(len(rules))))
    labels = np.array([*range(rows.n_scored), *(rule.label if rows.n_scored > 1 else 0 for rule in rules)])
    typed = np.array([np.nan] * rows.n_scored + [points for _, points, _ in written])
    least_rows = settings.min_coverage
    if least_rows is None:
        least_rows = min(USUAL_COVERAGE, max(HANDFUL, rows.total_weight / 20), rows.total_weight / 4)
    least_rows = max(float(least_rows), training.weights.min() / 2)  # a line that no row meets is never wanted
    fixed, price = Lines(tests, labels), condition_price(rows)
    return CardProblem(rows, settings, fixed, rules, typed, steering.required, least_rows, price, FIRST_RIDGE)
