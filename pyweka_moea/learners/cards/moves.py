"""Prices every way to add a line, drop one, or both, given that all the other lines adjust.

The loss is taken as quadratic in the log-odds. A new line then gains its slope squared, over twice the part of its
curvature that the card's lines cannot explain: a Schur complement of the Hessian.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.fitting import newton
from pyweka_moea.learners.cards.problem import Card, Fitted, Lines, Problem, joined
from pyweka_moea.learners.cards.rows import sum_by_group
from pyweka_moea.learners.cards.sharing import Sharer

LARGEST_GUESS = 4.0  # in log-odds, for a new line: on a nearly pure one the quadratic model overshoots


class Moves(NamedTuple):
    """Tables are `[candidate, free line]`, with a last row for adding nothing and column for dropping nothing."""

    current: Fitted
    candidates: Lines
    gains: Array  # minus infinity where the move is not allowed
    growths: Array  # in conditions
    coefficients: Array  # of the added line
    blends: Array  # [candidate, line]: the mixture of the card's lines that is most like the candidate
    covariance: Array


class Sums(NamedTuple):
    """Of each candidate's rows."""

    by_pattern: Array  # their costs
    weights: Array
    hits: Array  # the cost of those in the candidate's class


def _sums(problem: Problem, current: Fitted, candidates: Lines, sharer: Sharer) -> Sums:
    rows, patterns, labels = problem.rows, current.patterns, candidates.labels
    covers = rows.covers(candidates.tests)
    sums, totals = np.zeros((len(labels), patterns.met.shape[1]), np.float32), np.empty((len(labels), 2))

    def sum_part(part: slice) -> None:
        sum_by_group(covers[part], labels[part], patterns.of_row, rows.amounts, sums[part], totals[part])

    sharer.share(sum_part, len(labels), len(rows))
    return Sums(sums, *totals.T)


def _overshoot(slopes: Array, curvatures: Array, skews: Array) -> Array:
    """How far the quadratic gain exceeds a Poisson one with the same third derivative. For rare events it is far."""
    reach = np.maximum(skews * slopes / curvatures, 1e-3)
    return slopes**2 / curvatures * (0.5 - ((1 + reach) * np.log1p(reach) - reach) / reach**2)


def _forbid(problem: Problem, moves: Moves, sums: Sums) -> None:
    (card, patterns, design, _), (tests, labels), gains = moves.current, moves.candidates, moves.gains
    free, least = slice(problem.n_fixed, None), problem.least_rows
    gains[moves.growths > problem.settings.max_conditions - card.size] = gains[-1, -1] = -np.inf
    gains[:-1][np.minimum(sums.weights, problem.rows.total_weight - sums.weights) < least] = -np.inf
    signs = problem.rows.vocabulary.signs[tests].sum(axis=1)
    gains[:-1][signs[:, None] * moves.coefficients[:-1] < 0] = -np.inf
    # A line that differs in a handful of rows from one on the card, or from its opposite, may only replace it.
    shared, covered = sums.by_pattern @ design.terms.T, design.terms @ patterns.targets.weights
    differing = shared[:, :1] + covered - 2 * shared
    is_twin = np.minimum(differing, covered[0] - differing) < max(least - 0.5, newton.DAMPING * covered[0])
    is_twin &= labels[:, None] == design.labels
    is_twin[:, : problem.rows.n_scored] = False
    n_twins = is_twin.sum(axis=1)
    gains[:-1, :-1][n_twins[:, None] > is_twin[:, free]] = gains[:-1, -1][n_twins > 0] = -np.inf
    for feature in problem.required:
        holders = np.flatnonzero(problem.holders(card.lines.tests[free], feature))
        if len(holders) == 1:
            gains[np.append(~problem.holders(tests, feature), True), holders[0]] = -np.inf


def priced_moves(problem: Problem, current: Fitted, candidates: Lines, sharer: Sharer) -> Moves:
    (card, _, design, fit), (tests, labels) = current, candidates
    vocabulary, free, shares = problem.rows.vocabulary, slice(problem.n_fixed, None), fit.means
    sums, own_class = _sums(problem, current, candidates, sharer), (np.arange(len(labels)), labels)
    cross = newton.cross_hessian(sums.by_pattern, labels, design, np.ones(1, np.float32), shares)
    curvatures = cross[own_class] + problem.ridge  # against the intercept of its class, a line's curvature is its own
    covariance = newton.covariance(design, fit.hessian)
    blends = cross @ covariance
    slopes = sums.hits - (sums.by_pattern @ shares.T)[own_class] + blends @ fit.gradient
    unexplained = np.maximum(curvatures - (blends * cross).sum(axis=1), problem.ridge)
    skews = (sums.by_pattern @ (shares * (1 - shares) * (1 - 2 * shares)).T)[own_class] / curvatures
    charges = vocabulary.line_costs(tests) + _overshoot(slopes, unexplained, skews)

    # Dropping a line hands the candidate its part of that line's slope and curvature.
    variances, own = covariance.diagonal()[free], card.coefficients[free]
    parts, coefficients = np.zeros((len(labels), len(own) + 1)), np.zeros((len(labels) + 1, len(own) + 1))
    parts[:, :-1] = blends[:, free] / variances
    slopes = slopes[:, None] + parts * np.append(own, 0)
    coefficients[:-1] = slopes / (unexplained[:, None] + parts**2 * np.append(variances, 0))
    gains = np.zeros_like(coefficients)
    gains[:-1] = slopes * coefficients[:-1] / 2 - charges[:, None]
    gains[:, :-1] += vocabulary.line_costs(card.lines.tests[free]) - own**2 / (2 * variances)
    added, dropped = (np.append(vocabulary.line_sizes(lines), 0) for lines in (tests, card.lines.tests[free]))
    moves = Moves(current, candidates, gains, added[:, None] - dropped, coefficients, blends, covariance)
    _forbid(problem, moves, sums)
    return moves


def _keeps_its_way(problem: Problem, card: Card) -> Array:
    """By line: whether it is fixed, or its log-odds agree with `monotone`."""
    agrees = problem.rows.vocabulary.signs[card.lines.tests].sum(axis=1) * card.coefficients >= 0
    agrees[: problem.n_fixed] = True
    return agrees


def made(problem: Problem, moves: Moves, move: int) -> Fitted | None:
    """The card after the move at this flat position, truly fitted, less the lines that it turns against `monotone`."""
    (card, patterns, _, _), (added, dropped) = moves.current, divmod(move, moves.gains.shape[1])
    new, dropped = moves.candidates.take(slice(added, added + 1)), problem.n_fixed + dropped
    new_odds = moves.coefficients.flat[move : move + len(new.labels)].clip(-LARGEST_GUESS, LARGEST_GUESS)
    guess = card.coefficients - new_odds @ moves.blends[added : added + 1]
    if dropped < len(guess):
        guess -= moves.covariance[dropped] * guess[dropped] / moves.covariance[dropped, dropped]
    kept = np.arange(len(guess)) != dropped
    lines, guess = joined(card.lines.take(kept), new), np.append(guess[kept], new_odds)
    result = problem.fitted(lines, guess, problem.rows.patterns_after(patterns, kept, new.tests))
    kept = _keeps_its_way(problem, result.card)
    for feature in problem.required:
        if not problem.holders(lines.tests[kept], feature).any():
            kept |= problem.holders(lines.tests, feature)  # it will get the one point that does least harm
    if kept.all():
        return result
    result = problem.fitted(lines.take(kept), result.card.coefficients[kept])
    return result if _keeps_its_way(problem, result.card).all() else None
