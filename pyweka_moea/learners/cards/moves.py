"""Prices every way to add a line, drop one, or both, given that all the other lines adjust.

The loss is taken as quadratic in the coefficients. Let the card have the coefficients b, and let C be the inverse of
its Hessian. A candidate line has a gradient g and a Hessian h of its own, and a row k of second derivatives with the
card's lines. Then:

    blend = k @ C                        the mixture of the card's lines that is most like the candidate
    u = h - blend @ k                    the part of its Hessian that they cannot explain: a Schur complement
    adding it gains g * g / (2 * u)      at the coefficient -g / u, while the others move by blend * g / u
    dropping line d loses b[d] * b[d] / (2 * C[d, d])

Once d is dropped, the candidate inherits its part of it: g falls by blend[d] * b[d] / C[d, d], and u rises by
blend[d] * blend[d] / C[d, d]. A swap gains what the candidate then does, less what dropping d loses.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.fitting import newton
from pyweka_moea.learners.cards.problem import Card, CardProblem, FittedCard, Lines, joined
from pyweka_moea.learners.cards.rows import sum_by_group
from pyweka_moea.learners.cards.sharing import Sharer

LARGEST_GUESS = 4.0  # for a new line's coefficient: on a nearly pure line the quadratic model overshoots
# Tables of moves are [candidate, free line], with a last row for adding nothing and a last column for dropping nothing.
SOME = slice(-1)
NOTHING = -1


class Moves(NamedTuple):
    current: FittedCard
    candidates: Lines
    gains: Array  # minus infinity where the move is not allowed
    growths: Array  # in conditions
    coefficients: Array  # of the added line
    blends: Array  # [candidate, line]
    covariance: Array


class CandidateSums(NamedTuple):
    """Of each candidate's rows."""

    by_pattern: Array  # their costs
    weights: Array
    hits: Array  # the cost of those in the candidate's class


def _sums(problem: CardProblem, current: FittedCard, candidates: Lines, sharer: Sharer) -> CandidateSums:
    rows = problem.rows
    labels = candidates.labels
    covers = rows.covers(candidates.tests)
    sums = np.zeros((len(labels), current.patterns.met.shape[1]), np.float32)
    totals = np.empty((len(labels), 2))

    def sum_part(part: slice) -> None:
        sum_by_group(covers[part], labels[part], current.patterns.of_row, rows.amounts, sums[part], totals[part])

    sharer.share(sum_part, len(labels), len(rows))
    return CandidateSums(sums, *totals.T)


def _overshoot(gradients: Array, hessians: Array, skews: Array) -> Array:
    """How far the quadratic gain exceeds a Poisson one with the same third derivative. For rare events it is far."""
    reach = np.maximum(-skews * gradients / hessians, 1e-3)
    return gradients**2 / hessians * (0.5 - ((1 + reach) * np.log1p(reach) - reach) / reach**2)


def _twins(problem: CardProblem, moves: Moves, sums: CandidateSums) -> Array:
    """`[candidate, line]`: whether it differs in a handful of rows from the line, or from the line's opposite."""
    _, patterns, design, _ = moves.current
    shared = sums.by_pattern @ design.terms.T
    covered = design.terms @ patterns.targets.weights
    everyone = covered[0]
    differing = shared[:, :1] + covered - 2 * shared
    is_twin = np.minimum(differing, everyone - differing) < max(problem.least_rows - 0.5, newton.DAMPING * everyone)
    is_twin &= moves.candidates.labels[:, None] == design.labels
    is_twin[:, : problem.rows.n_scored] = False
    return is_twin


def _forbid(problem: CardProblem, moves: Moves, sums: CandidateSums) -> None:
    card = moves.current.card
    tests = moves.candidates.tests
    free = slice(problem.n_fixed, None)
    gains = moves.gains
    gains[NOTHING, NOTHING] = -np.inf
    gains[moves.growths > problem.settings.max_conditions - card.size] = -np.inf
    is_rare = np.minimum(sums.weights, problem.rows.total_weight - sums.weights) < problem.least_rows
    gains[SOME][is_rare] = -np.inf
    signs = problem.rows.vocabulary.signs[tests].sum(axis=1)
    gains[SOME][signs[:, None] * moves.coefficients[SOME] < 0] = -np.inf
    is_twin = _twins(problem, moves, sums)  # a twin may only replace its line
    n_twins = is_twin.sum(axis=1)
    gains[SOME, SOME][n_twins[:, None] > is_twin[:, free]] = -np.inf
    gains[SOME, NOTHING][n_twins > 0] = -np.inf
    for feature in problem.required:
        holders = np.flatnonzero(problem.holders(card.lines.tests[free], feature))
        if len(holders) == 1:
            gains[np.append(~problem.holders(tests, feature), True), holders[0]] = -np.inf


def priced_moves(problem: CardProblem, current: FittedCard, candidates: Lines, sharer: Sharer) -> Moves:
    card, _, design, fit = current
    tests, labels = candidates
    vocabulary = problem.rows.vocabulary
    sums = _sums(problem, current, candidates, sharer)
    own_score = np.arange(len(labels)), labels

    cross = newton.cross_hessian(sums.by_pattern, labels, design, np.ones(1, np.float32), fit.means)
    hessians = cross[own_score] + problem.ridge  # a term of 0 or 1 is its own square
    covariance = newton.covariance(design, fit.hessian)
    blends = cross @ covariance
    gradients = (sums.by_pattern @ fit.means.T)[own_score] - sums.hits - blends @ fit.gradient
    unexplained = np.maximum(hessians - (blends * cross).sum(axis=1), problem.ridge)
    skews = (sums.by_pattern @ design.link.skews(fit.means).T)[own_score] / hessians
    charges = vocabulary.line_costs(tests) + _overshoot(gradients, unexplained, skews)

    free = slice(problem.n_fixed, None)
    variances = covariance.diagonal()[free]
    dropped = card.coefficients[free]
    parts = np.zeros((len(labels), len(dropped) + 1))
    parts[:, SOME] = blends[:, free] / variances
    gradients = gradients[:, None] - parts * np.append(dropped, 0)
    coefficients = np.zeros((len(labels) + 1, len(dropped) + 1))
    coefficients[SOME] = -gradients / (unexplained[:, None] + parts**2 * np.append(variances, 0))
    gains = np.zeros_like(coefficients)
    gains[SOME] = -gradients * coefficients[SOME] / 2 - charges[:, None]
    gains[:, SOME] += vocabulary.line_costs(card.lines.tests[free]) - dropped**2 / (2 * variances)
    added_sizes = np.append(vocabulary.line_sizes(tests), 0)
    growths = added_sizes[:, None] - np.append(vocabulary.line_sizes(card.lines.tests[free]), 0)
    moves = Moves(current, candidates, gains, growths, coefficients, blends, covariance)
    _forbid(problem, moves, sums)
    return moves


def _keeps_its_way(problem: CardProblem, card: Card) -> Array:
    """By line: whether it is fixed, or its log-odds agree with `monotone`."""
    agrees = problem.rows.vocabulary.signs[card.lines.tests].sum(axis=1) * card.coefficients >= 0
    agrees[: problem.n_fixed] = True
    return agrees


def made(problem: CardProblem, moves: Moves, move: int) -> FittedCard | None:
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
