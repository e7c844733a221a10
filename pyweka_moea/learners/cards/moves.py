"""Prices every way to add a line, drop some, or both, given that all the other lines adjust.

The loss is taken as quadratic in the coefficients. Let the card have the coefficients b, and let C be the inverse of
its Hessian. A candidate line has a gradient g and a Hessian h of its own, and a row k of second derivatives with the
card's lines. Then:

    blend = k @ C                   the mixture of the card's lines that is most like the candidate
    u = h - blend @ k               the part of its Hessian that they cannot explain: a Schur complement
    adding it gains g * g / (2 * u) at the coefficient -g / u, while the others move by blend * g / u

For a set D of the card's lines, let P be the inverse of C[D, D]. Then:

    dropping them loses b[D] @ P @ b[D] / 2
    the candidate's g falls by blend[D] @ P @ b[D], and its u rises by blend[D] @ P @ blend[D]

A move gains what its candidate then does, less what its drop loses. Tables of moves are `[candidate, drop]`. The first
candidate is the empty line, and the first drop the empty set, so that a move may also only drop or only add.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea import minimising
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.cards import kernels
from pyweka_moea.learners.cards.problem import Card, CardProblem, FittedCard, Lines, joined
from pyweka_moea.learners.cards.rows import Sharer
from pyweka_moea.solvers import newton

NOTHING = 0  # the position of the empty line, and of the empty set
LARGEST_GUESS = 4.0  # for a new line's coefficient: on a nearly pure line the quadratic model overshoots
# A line is redundant if, in rows, it differs from a sum of the card's lines by less than this part of `min_coverage`.
LEAST_NOVELTY = 0.5
LEAST_RAMP_NOVELTY = 0.02  # a ramp differs a little in many rows


class Drops(NamedTuple):
    """Sets of a card's lines."""

    members: Array  # [drop, turn], padded with line 0
    is_member: Array  # [drop, turn]: False for the padding
    has_line: Array  # [drop, line]

    @classmethod
    def of(cls, has_line: Array) -> "Drops":
        members = np.argsort(~has_line, axis=1, kind="stable")[:, : max(1, has_line.sum(axis=1).max())]
        return cls(members, has_line[np.arange(len(members))[:, None], members], has_line)

    def precisions(self, covariance: Array) -> Array:
        """`[drop, turn, turn]`: P, with zeros for the padding."""
        is_pair = self.is_member[:, :, None] & self.is_member[:, None, :]
        blocks = covariance[self.members[:, :, None], self.members[:, None, :]]
        return np.linalg.inv(np.where(is_pair, blocks, np.eye(self.members.shape[1]))) * is_pair

    def handed_over(self, blends: Array, precisions: Array) -> Array:
        """`[candidate, drop]`: blend[D] @ P @ blend[D]."""
        parts = blends.T[self.members]
        return (precisions @ parts * parts).sum(axis=1).T


class Moves(NamedTuple):
    current: FittedCard
    candidates: Lines
    drops: Drops
    gains: Array  # minus infinity where the move is not allowed
    growths: Array  # in conditions
    coefficients: Array  # of the added line
    blends: Array  # [candidate, line]
    covariance: Array


class CandidateSums(NamedTuple):
    by_pattern: Array  # [candidate, pattern]: mass times term
    curvatures: Array  # the same of the Hessian
    totals: Array  # [kernels' column, candidate]


def _sums(
    problem: CardProblem, rows: kernels.Derivatives, n_patterns: int, lines: Lines, sharer: Sharer
) -> CandidateSums:
    covers = problem.rows.covers(lines.tests)
    first_tests = lines.tests[:, 0].copy()
    by_pattern = np.zeros((len(covers), n_patterns), np.float32)
    curvatures = np.zeros_like(by_pattern)
    totals = np.empty((len(covers), kernels.N_TOTALS))

    def sum_part(part: slice) -> None:
        some = covers[part], first_tests[part], lines.labels[part], by_pattern[part], curvatures[part], totals[part]
        kernels.sum_lines(rows, problem.rows.vocabulary, *some)

    sharer.share(sum_part, len(covers), len(problem.rows))
    return CandidateSums(by_pattern, curvatures, totals.T)


def _first_use_costs(problem: CardProblem, card: Card, candidates: Lines, drops: Drops) -> Array:
    """`[candidate, drop]`: those of the topics that the move brings in, less those of the topics that it leaves."""
    vocabulary = problem.rows.vocabulary
    topics = vocabulary.tests.topics[np.concatenate([card.lines.tests, candidates.tests])]
    distinct, positions = np.unique(topics, return_inverse=True)
    uses = np.zeros((len(topics), len(distinct)))
    uses[np.arange(len(topics))[:, None], positions] = 1
    n_lines = len(card.coefficients)
    is_kept = ~drops.has_line @ uses[:n_lines] > 0
    costs = vocabulary.first_use_costs[distinct]
    return uses[n_lines:] @ (costs * ~is_kept).T + is_kept @ costs - is_kept[NOTHING] @ costs


def _is_redundant(problem: CardProblem, moves: Moves, sums: CandidateSums) -> Array:
    """`[candidate, drop]`: whether the lines that stay can nearly add up to the candidate.

    The prior would reward such a line for sharing their points. What they miss is a Schur complement again, with each
    row's mass in place of its Hessian.
    """
    _, patterns, design, _ = moves.current
    gram = ((design.terms * patterns.targets.weights) @ design.terms.T).astype(np.float64)
    gram *= design.labels[:, None] == design.labels
    np.fill_diagonal(gram, gram.diagonal() * (1 + newton.DAMPING) + newton.INTERCEPT_RIDGE)
    inverse = np.linalg.inv(gram)
    shared = sums.by_pattern @ design.terms.T * (moves.candidates.labels[:, None] == design.labels)
    blends = shared @ inverse
    missed = sums.totals[kernels.SQUARED_MASS] - (blends * shared).sum(axis=1)
    missed = missed[:, None] + moves.drops.handed_over(blends, moves.drops.precisions(inverse))
    is_ramp = problem.rows.vocabulary.is_ramp(moves.candidates.tests[:, 0])
    least_rows = problem.least_rows * np.where(is_ramp, LEAST_RAMP_NOVELTY, LEAST_NOVELTY)
    mass_of_a_row = sums.totals[kernels.MASS] / sums.totals[kernels.WEIGHT].clip(min=1e-300)
    rounding = 10 * newton.DAMPING * gram[0, 0]
    return missed < np.maximum(least_rows * mass_of_a_row, rounding)[:, None]


def _is_forbidden(problem: CardProblem, moves: Moves, sums: CandidateSums) -> Array:
    card = moves.current.card
    tests = moves.candidates.tests
    weights = sums.totals[kernels.WEIGHT]
    is_forbidden = _is_redundant(problem, moves, sums)
    is_forbidden[np.minimum(weights, problem.rows.total_weight - weights) < problem.least_rows] = True
    is_forbidden |= problem.rows.vocabulary.tests.signs[tests].sum(axis=1)[:, None] * moves.coefficients < 0
    is_forbidden[NOTHING] = False
    is_forbidden[NOTHING, NOTHING] = True
    is_forbidden |= moves.growths > problem.settings.max_conditions - card.size
    for feature in problem.required:
        stays = ~moves.drops.has_line @ problem.holders(card.lines.tests, feature)
        is_forbidden |= ~(problem.holders(tests, feature)[:, None] | stays)
    return is_forbidden


def priced_moves(
    problem: CardProblem, current: FittedCard, rows: kernels.Derivatives, proposed: Lines, sets: Array, sharer: Sharer
) -> Moves:
    """Each free line may be dropped alone, and so may each of `sets[set, line]`."""
    card, patterns, design, fit = current
    vocabulary = problem.rows.vocabulary
    candidates = joined(problem.fixed.take(slice(1)), proposed)
    alone = np.eye(len(card.coefficients), dtype=bool)[problem.n_fixed :]
    drops = Drops.of(np.vstack([np.zeros(alone.shape[1], bool), alone, sets]))
    sums = _sums(problem, rows, patterns.terms.shape[1], candidates, sharer)

    ridges = problem.ridges(candidates.tests)
    hessians = sums.totals[kernels.HESSIAN] + ridges
    if problem.rows.n_scores == 1:
        cross = (sums.curvatures @ design.terms.T).astype(np.float64)
    else:
        cross = newton.cross_hessian(
            sums.by_pattern / patterns.targets.weights, candidates.labels, design, fit.by_group
        )
    covariance = minimising.covariance(fit.hessian, design.basis)
    blends = cross @ covariance
    gradients = sums.totals[kernels.GRADIENT] - blends @ fit.gradient  # the card's own fit stopped a little short
    unexplained = np.maximum(hessians - (blends * cross).sum(axis=1), ridges)

    precisions = drops.precisions(covariance)
    dropped = card.coefficients[drops.members]
    pulls = (precisions @ dropped[:, :, None])[:, :, 0]  # [drop, turn]: P @ b[D]
    gradients = gradients[:, None] - (blends[:, drops.members] * pulls).sum(axis=2)
    coefficients = -gradients / (unexplained[:, None] + drops.handed_over(blends, precisions))
    gains = -gradients * coefficients / 2 - vocabulary.line_costs(candidates.tests)[:, None]
    gains[NOTHING] = 0
    gains += drops.has_line @ vocabulary.line_costs(card.lines.tests) - (pulls * dropped).sum(axis=1) / 2
    gains -= _first_use_costs(problem, card, candidates, drops)

    growths = vocabulary.line_sizes(candidates.tests)[:, None] - drops.has_line @ vocabulary.line_sizes(
        card.lines.tests
    )
    moves = Moves(current, candidates, drops, gains, growths, coefficients, blends, covariance)
    gains[_is_forbidden(problem, moves, sums)] = -np.inf
    return moves


def _keeps_its_way(problem: CardProblem, card: Card) -> Array:
    """By line: whether it is fixed, or its coefficient agrees with `monotone`."""
    agrees = problem.rows.vocabulary.tests.signs[card.lines.tests].sum(axis=1) * card.coefficients >= 0
    agrees[: problem.n_fixed] = True
    return agrees


def _monotone(problem: CardProblem, result: FittedCard) -> FittedCard | None:
    """The card less the lines that go against `monotone`, unless that turns others against it."""
    lines = result.card.lines
    kept = _keeps_its_way(problem, result.card)
    for feature in problem.required:
        if not problem.holders(lines.tests[kept], feature).any():
            kept |= problem.holders(lines.tests, feature)  # it will get the one point that does least harm
    if kept.all():
        return result
    result = problem.fitted(lines.take(kept), result.card.coefficients[kept])
    return result if _keeps_its_way(problem, result.card).all() else None


def made(problem: CardProblem, moves: Moves, move: int) -> FittedCard | None:
    """The card after the move at this flat position, truly fitted from the quadratic model's guess."""
    card, patterns, _, _ = moves.current
    candidate, drop = divmod(move, moves.gains.shape[1])
    added = [] if candidate == NOTHING else [candidate]
    new_coefficients = moves.coefficients[added, drop].clip(-LARGEST_GUESS, LARGEST_GUESS)
    guess = card.coefficients - new_coefficients @ moves.blends[added]
    is_dropped = moves.drops.has_line[drop]
    if drop != NOTHING:
        covariance = moves.covariance[is_dropped]
        guess -= np.linalg.solve(covariance[:, is_dropped], guess[is_dropped]) @ covariance
        patterns = patterns._replace(terms=patterns.terms[~is_dropped])
    new = moves.candidates.take(np.array(added, int))
    if added:
        patterns = problem.rows.with_lines(patterns, new.tests)
    lines = joined(card.lines.take(~is_dropped), new)
    return _monotone(problem, problem.fitted(lines, np.append(guess[~is_dropped], new_coefficients), patterns))
