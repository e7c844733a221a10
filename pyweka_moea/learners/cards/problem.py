"""What a search works within: the rows, the user's limits, and how a set of lines is fitted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.training import Training
from pyweka_moea.errors import InputError, option
from pyweka_moea.learners.cards.label_orders import with_label_orders
from pyweka_moea.learners.cards.pooling import ClassScores, scores_for
from pyweka_moea.learners.cards.rows import CardRows
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.vocabulary import Kind, Line, Vocabulary
from pyweka_moea.learners.steering import Steering, steered_training
from pyweka_moea.models.card import is_own, is_tested, most_steps
from pyweka_moea.models.model import Rule
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import tied_basis
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE

if TYPE_CHECKING:
    from pyweka_moea.parsing.reader import WrittenRule

# The prior's tails are heavy, so that two lines which share one coefficient gain at most so many nats by it.
TAIL = 1.0
LEAST_TOLERANCE = 0.02  # nats: a fit this close to its optimum ranks cards well enough
TOLERANCE_PER_ROW = 1e-5  # single precision can tell no less
USUAL_COVERAGE = 10  # rows; a table of under 200 gets a twentieth of them, but not less than a handful
HANDFUL = 5
FEWEST_POINTS_FOR_SLOPES = 4  # with fewer, a slope would be no more than a few steps
BYTES_PER_CELL = 40  # of the arrays by class and row that a fit holds at once


class FittedCard(NamedTuple):
    lines: tuple[Line, ...]
    coefficients: Array  # real ones, of the fixed lines and then of these
    hessian: Array
    loss: float  # in nats, with the prior's
    points: tuple[int, ...] = ()  # of these lines, if the search itself makes them whole

    @property
    def key(self) -> tuple[tuple[Line, ...], tuple[int, ...]]:
        return self.lines, self.points


@dataclass(frozen=True, eq=False)
class CardProblem:
    """Every card opens with the fixed lines: an intercept for each score, and then those that the user wrote."""

    rows: CardRows  # on which lines and points are chosen: perhaps a sample, or with classes pooled
    all_rows: CardRows
    scores: ClassScores
    settings: ScorecardSettings
    written: tuple[Rule, ...]
    written_signs: tuple[int, ...]  # what their points must be like; 0 is free
    typed: Array  # the fixed lines' points; NaN where they are to be fitted
    required: tuple[int, ...]  # features that some other line must test
    least_rows: float
    most_per_line: int
    has_joint_lines: bool = True

    @property
    def vocabulary(self) -> Vocabulary:
        return self.rows.vocabulary

    @property
    def n_fixed(self) -> int:
        return len(self.typed)

    @cached_property
    def total_weight(self) -> float:
        return float(self.all_rows.training.weights.sum())

    @cached_property
    def written_size(self) -> int:
        attributes = self.rows.training.schema.attributes
        size = sum(c.size(attributes[c.attribute]) for rule in self.written for c in rule.conditions)
        return size + SLOPE_SIZE * sum(rule.slope is not None for rule in self.written)

    @cached_property
    def written_attributes(self) -> set[int]:
        """Their lines print as they are, and not from zero."""
        return {index for rule in self.written for index in rule.attributes}

    def size(self, card: FittedCard) -> int:
        return self.written_size + sum(line.size for line in card.lines)

    def signs(self, line: Line) -> set[int]:
        """What `monotone` wants the line's points to be like. Both signs are a conflict."""
        directions = self.vocabulary.bins.directions
        bounds = (test for test in line.tests if test.kind != Kind.MISSING)
        return {int(directions[test.feature]) * (-1 if test.is_negated else 1) for test in bounds} - {0}

    @cached_property
    def admitted(self) -> Callable[[Line], Line | None]:
        return cache(self._admitted)

    def _admitted(self, line: Line) -> Line | None:
        """The line in its usual form, unless it says a thing twice or spoils a table."""
        features = self.vocabulary.features
        if len(line.tests) > 1:
            sides = [(test.feature, test.is_negated) for test in line.tests if test.kind == Kind.CUT]
            is_joint = len({features[test.feature].index for test in line.tests}) > 1
            return line if is_joint and len(set(sides)) == len(sides) else None
        test = self.vocabulary.usual_form(line.tests[0])
        for rule in filter(is_own, self.written if test.kind in (Kind.CUT, Kind.RAMP) else ()):
            is_same_table = (
                rule.attributes[0] == features[test.feature].index and rule.label == self.scores.labels[line.score]
            )
            if is_same_table and (rule.slope or test.kind == Kind.RAMP):
                return None
        return Line(line.score, (test,))

    def lines_to_require(self, position: int) -> Iterator[Line]:
        """Each line of one condition on the feature, however rare it is and whichever way it goes."""
        vocabulary = self.vocabulary
        codes = np.flatnonzero(vocabulary.costs[position] < np.inf).tolist()
        if not codes:
            name = self.rows.training.schema.attributes[vocabulary.features[position].index].name
            raise InputError(f"cannot require {name!r}: the training rows all have the same value of it")
        for code in codes[:: 1 + len(codes) // 50]:
            yield Line(self.rows.n_scores - 1, (vocabulary.test_at(position, code),))

    def basis(self, n_lines: int) -> Array | None:
        """In which the typed points keep their proportions, on a card with so many further lines."""
        return tied_basis(np.append(self.typed, np.full(n_lines, np.nan))) if self.written else None

    def line_scores(self, lines: Sequence[Line]) -> Array:
        written = (self.scores.labels.index(rule.label) for rule in self.written)
        return np.array([*range(self.rows.n_scores), *written, *(line.score for line in lines)])

    def design(self, lines: Sequence[Line]) -> newton.Design:
        rows = self.rows
        terms = [rows.terms(())] * rows.n_scores + [*rows.training.marks, *(rows.terms(line.tests) for line in lines)]
        ridges = [newton.INTERCEPT_RIDGE] * rows.n_scores
        ridges += [rows.ridge * most_steps(r) if is_tested(r) else newton.INTERCEPT_RIDGE for r in self.written]
        ridge = rows.least_ridge if self.settings.max_total else rows.ridge  # few whole points cannot follow noise far
        return newton.Design(
            terms=np.array(terms, np.float32),
            labels=self.line_scores(lines),
            ridges=np.array(ridges + [ridge] * len(lines)),
            basis=self.basis(len(lines)),
            link=rows.family.link,
            tail=TAIL,
        )

    def fit(self, design: newton.Design, guess: Array) -> newton.Fit:
        return newton.fit(design, self.rows.targets, guess, max(LEAST_TOLERANCE, TOLERANCE_PER_ROW * self.total_weight))

    def fitted(self, lines: tuple[Line, ...], guess: Array, points: tuple[int, ...] = ()) -> FittedCard:
        """With `points`, the guess must be in their proportions, which the fit keeps."""
        design = self.design(lines)
        if points:
            design = design._replace(basis=tied_basis(np.append(self.typed, points)))
        fit = self.fit(design, guess)
        return FittedCard(lines, fit.coefficients, fit.hessian, fit.loss, points)

    def refitted(self, card: FittedCard) -> FittedCard:
        return self.fitted(card.lines, card.coefficients, card.points)

    def scores_of(self, card: FittedCard) -> Array:
        """By row, of a card with one score."""
        return newton.scores_of(self.design(card.lines), card.coefficients, 1)[0]

    def sample(self, most_rows: int, generator: np.random.Generator) -> "CardProblem":
        """The same on about so many rows. Each class gets an equal part of them, so a rare one keeps all its rows."""
        training = self.rows.training
        if len(self.rows) <= most_rows:
            return self
        parts = training.weights / np.bincount(training.labels, training.weights)[training.labels]
        chances = (most_rows / training.n_classes * parts).clip(max=1)
        is_kept = generator.random(len(chances)) < chances
        kept = training.reweighted(training.weights * is_kept)
        return replace(self, rows=CardRows(kept, self.vocabulary, (self.rows.stands_for / chances)[is_kept]))


def _written_rule(rule: "WrittenRule", training: Training, steering: Steering) -> tuple[Rule, float, int]:
    """One of the user's lines; its points, or NaN; and the sign that they must have, or 0."""
    positive = training.schema.positive
    where = f"start, line {rule.line}"
    has_test = bool(rule.conditions or rule.slope)
    if rule.form != "scorecard" and not has_test:
        raise InputError(f"{where}: a scorecard has no ELSE; its lines read `+2 condition`, or the condition alone")
    if rule.label is None and training.family.n_scores > 1:
        raise InputError(f"{where}: with more than two classes, a line needs a heading such as `Points for CLASS:`")
    turned = -1 if positive is not None and rule.label not in (None, positive) else 1
    points = turned * rule.points if rule.points is not None else np.nan if has_test else 0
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


def _check_total(training: Training, steering: Steering, max_total: int) -> None:
    name = option("max_total")
    if training.family.n_scores > 1:
        raise InputError(
            f"{name} is for a card with one total, and there are {training.family.n_scores} classes; "
            f"if they have an order, give {option('family', 'ordinal')}"
        )
    if steering.start:
        raise InputError(f"{name} cannot be kept on lines from {option('start')}; use {option('require')} instead")
    if len(steering.required) > max_total:
        raise InputError(f"{option('require')} needs a total of at least {len(steering.required)}, and {name} is less")


def new_problem(data: Dataset, settings: ScorecardSettings) -> CardProblem:
    training, steering = steered_training(data, settings)
    if (ordered := with_label_orders(data, training)) is not data:
        training, steering = steered_training(ordered, settings)
    if settings.max_total:
        _check_total(training, steering, settings.max_total)
    needed = BYTES_PER_CELL * training.n_classes * len(training.labels)
    limits.check_memory(needed, "a scorecard for so many rows and classes", "use fewer of either, or a rule list")
    written = [_written_rule(rule, training, steering) for rule in steering.start]
    rules = tuple(rule for rule, _, _ in written)
    least_rows = _least_rows(training, settings.min_coverage)
    most_per_line = 1 if settings.max_total else settings.max_conditions_per_rule
    has_slopes = settings.slopes and most_per_line >= SLOPE_SIZE and settings.max_points >= FEWEST_POINTS_FOR_SLOPES
    vocabulary = Vocabulary(training, steering, least_rows, has_slopes)
    scores = scores_for(training, settings.max_conditions, (rule.label for rule in rules))
    rows = all_rows = CardRows(training, vocabulary)
    if scores.pooled:
        rows = CardRows(scores.pooled_training(training), vocabulary, training.class_weights[training.labels])
    typed = np.array([np.nan] * rows.n_scores + [points for _, points, _ in written])
    signs = tuple(sign for _, _, sign in written)
    return CardProblem(
        rows, all_rows, scores, settings, rules, signs, typed, steering.required, least_rows, most_per_line
    )
