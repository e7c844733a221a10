"""The search for a card's lines.

A *round* improves one card. It proposes a pool of lines from the loss's derivatives, selects from the pool as if the
loss were quadratic, and then truly fits that choice. The search climbs from the empty card, with a round for each
limit on the length, and then gives a few more rounds to the card that will be picked.
"""

import math
from functools import cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.archive import Archive, Candidate, non_dominated
from pyweka_moea.learners.cards import pricing
from pyweka_moea.learners.cards.pool import PoolMaker
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard
from pyweka_moea.learners.cards.proposals import Proposer
from pyweka_moea.learners.cards.selection import FREE, LEAST_GAIN, Pool, Prices, Sweeps, priced, select
from pyweka_moea.learners.cards.totals import Points, best_points, cells_of
from pyweka_moea.learners.cards.turns import in_turn
from pyweka_moea.learners.cards.vocabulary import Line
from pyweka_moea.learners.threads import time_is_up
from pyweka_moea.minimising import covariance as covariance_of
from pyweka_moea.solvers import newton
from pyweka_moea.solvers.whole_points import SMALLEST_SCALE

GROWTH = 0.12  # of the limit from one round to the next, at an effort of 1: 41 conditions are much like 40
LENIENCY = 0.5  # the part of the price that the climb asks, so that the front goes on past the pick
WHOLE_LENIENCY = 0.1  # points that were spent on a few lines are hard to share out later, so this climb asks less
# Held-out figures come from the folds' cards of like size. Closer cards make them truer, and take time to finish.
EVERY_LENGTH_UP_TO = 8
LONGEST_STRIDE = 0.06  # in loss, as a part of all that the front gains
POLISHING_ROUNDS = 4  # at an effort of 1
RUNNERS_UP = 10  # the best lines that a round left out, which the next one is offered again
FIRST_ROUNDS = 3  # are taken even if time is up, so that the card is not empty


class Quadratic(NamedTuple):
    """The loss as a function of the pool's coefficients, while the fixed lines adjust to them."""

    hessian: Array
    pulls: Array  # minus the gradient where all are 0
    fixed: Array  # the fixed lines' coefficients there
    adjustment: Array  # [fixed line, line]: how those move

    @classmethod
    def at(cls, fit: newton.Fit, n_fixed: int, basis: Array | None) -> "Quadratic":
        pulls = fit.hessian @ fit.coefficients - fit.gradient
        covariance = covariance_of(fit.hessian[:n_fixed, :n_fixed], basis)
        cross = fit.hessian[n_fixed:, :n_fixed]
        adjustment = -covariance @ cross.T
        fixed = covariance @ pulls[:n_fixed]
        return cls(
            fit.hessian[n_fixed:, n_fixed:] + cross @ adjustment, pulls[n_fixed:] - cross @ fixed, fixed, adjustment
        )


class ScorecardSearch:
    def __init__(self, problem: CardProblem, generator: np.random.Generator) -> None:
        self.problem = problem
        self.generator = generator
        self.pools = PoolMaker(problem)
        self._own_pool = cache(self.pools.pool)
        self.runners_up: list[Line] = []
        self.cards: list[FittedCard] = []  # after each round
        self.first = problem.fitted((), np.zeros(problem.n_fixed))
        self.most = problem.settings.max_conditions - problem.written_size
        self._information = problem.rows.information
        luck = problem.rows.luck
        n_free = int(np.count_nonzero(self.pools.standings == FREE))
        by_attributes = pricing.by_attributes(n_free, problem.rows.n_scores)
        self._luck_prices = Prices(np.zeros(0), by_attributes, luck, luck * pricing.PER_TURN, self.most)

    def _by_length(self, most: int) -> Array:
        return pricing.by_length(most, self.problem.total_weight, self._information, self.problem.rows.information)

    def _charged_by_length(self, most: int) -> Array:
        """A limit on the total already keeps the card short."""
        return np.zeros(most + 1) if self.problem.settings.max_total else self._by_length(most)

    @property
    def prices(self) -> Prices:
        """Of the default pick, under the family as it was last fitted."""
        return self._luck_prices._replace(by_length=self._charged_by_length(self.most))

    def condition_price(self, length: int) -> float:
        """Of one more condition on a card of this length."""
        return float(np.diff(self._charged_by_length(length + 1))[-1])

    def _lenient(self, longest: int) -> Prices:
        by_length = LENIENCY * self.condition_price(longest) * np.arange(longest + 1)
        leniency = WHOLE_LENIENCY if self.problem.settings.max_total else LENIENCY
        return self._luck_prices._replace(by_length=by_length, luck=leniency * self._luck_prices.luck)

    def _priced(self, card: FittedCard, prices: Prices) -> tuple[float, int]:
        """Its loss and its price, and how many attributes it chose for itself."""
        coefficients = card.coefficients[self.problem.n_fixed :]
        price, _, _, n_free = priced(self._own_pool(card.lines), prices, np.ones(len(card.lines), bool), coefficients)
        return card.loss + price, n_free

    def _total(self, card: FittedCard, prices: Prices) -> float:
        return self._priced(card, prices)[0]

    def length(self, card: FittedCard) -> int:
        return int(self._own_pool(card.lines).lengths.sum())

    def _selected(
        self, card: FittedCard, lines: list[Line], pool: Pool, loss: Quadratic, prices: Prices, is_bold: bool
    ) -> FittedCard:
        sweeps = Sweeps.of(loss.hessian, loss.pulls)
        select(pool, prices, sweeps, len(card.lines), is_bold)
        promise = sweeps.pulls[:-1] ** 2 / (2 * sweeps.diagonal[:-1]) - pool.costs
        best = np.argsort(-promise / pool.lengths, kind="stable")
        self.runners_up = [lines[n] for n in best[~sweeps.is_on[best]][:RUNNERS_UP]]
        coefficients = sweeps.pulls[:-1] * sweeps.is_on
        points: tuple[int, ...] = ()
        if most_total := self.problem.settings.max_total:
            held = np.append(card.points, np.zeros(len(lines) - len(card.lines)))
            limits = most_total, self.problem.settings.max_points
            cells = cells_of(self.problem.vocabulary, lines)
            space = Points(loss.hessian, loss.pulls, *limits, *cells, held, sweeps.is_on)
            whole = best_points(pool, prices, space, coefficients if is_bold else np.zeros(len(lines)))
            coefficients = whole * max(SMALLEST_SCALE, loss.pulls @ whole / max(whole @ loss.hessian @ whole, 1e-12))
            points = tuple(int(one) for one in whole if one)
        is_on = coefficients != 0 if most_total else sweeps.is_on
        chosen = tuple(lines[n] for n in np.flatnonzero(is_on))
        if (chosen, points) == card.key:
            return card
        guess = np.append(loss.fixed + loss.adjustment @ coefficients, coefficients[is_on])
        return self.problem.fitted(chosen, guess, points)

    def _proposed(self, card: FittedCard) -> list[Line]:
        problem = self.problem
        design = problem.design(card.lines)
        by_row = newton.derivatives(design, problem.rows.targets, card.coefficients)
        price = LENIENCY * self.condition_price(self.length(card))
        return Proposer(problem, card, design.terms, by_row, price, self.generator).lines(self.runners_up)

    def _round(self, card: FittedCard, prices: Prices, only_drops: bool = False) -> FittedCard:
        problem = self.problem
        lines = list(card.lines) if only_drops else self._proposed(card)
        coefficients = np.append(card.coefficients, np.zeros(len(lines) - len(card.lines)))
        design = problem.design(lines)
        with in_turn(False):
            fit = newton.expansion(design, problem.rows.targets, coefficients)
        loss = Quadratic.at(fit, problem.n_fixed, problem.basis(0))
        pool = self.pools.pool(lines)
        held = self._total(card, prices)
        # Where rows are predicted almost surely, the quadratic underrates the lines that do it. Then those are kept.
        for is_bold in (True, False):
            new = self._selected(card, lines, pool, loss, prices, is_bold)
            if new is card or self._total(new, prices) < held - LEAST_GAIN:
                card = new
                break
        self.cards.append(card)
        self.report(len(self.cards))
        return card

    def _with_own_family(self, card: FittedCard) -> FittedCard:
        """Fit the variance, dispersion or baseline to the card, and the card to that."""
        problem = self.problem
        if not problem.rows.is_family_fitted:
            return card
        problem.rows.refit_family(problem.scores_of(card))
        return problem.refitted(card)

    def _is_late(self) -> bool:
        return len(self.cards) > FIRST_ROUNDS and time_is_up()

    def _climb(self) -> None:
        problem = self.problem
        growth = GROWTH / min(problem.settings.effort, 1) ** (2 / 3)
        longest = len(problem.required)
        card = self.first
        if problem.required:
            card = self._round(card, self._lenient(longest))
        else:
            self.cards.append(card)
        while longest < self.most and not self._is_late():
            longest = min(self.most, longest + max(1, round(growth * (longest + 3))))
            length = self.length(card)
            card = self._with_own_family(card)
            card = self._round(card, self._lenient(longest))
            if self.length(card) <= length <= longest - problem.most_per_line:
                break  # even the longest line had room, and none paid

    def _believable(self) -> list[FittedCard]:
        """Every card, if one of them overcomes the doubt that there is anything to find. Else those that chose nothing.

        Luck fakes one attribute more easily than several, so a card's attributes share the doubt.
        """
        prices = self._luck_prices._replace(by_length=self._by_length(self.most))
        doubt = prices.luck * pricing.doubt(self.problem.vocabulary.n_tries)
        totals, n_free = np.array([self._priced(card, prices) for card in self.cards]).T
        best = (totals + doubt / np.where(n_free, n_free, np.inf)).argmin()
        return self.cards if n_free[best] else list(compress(self.cards, n_free == 0))

    def _best(self, prices: Prices) -> FittedCard:
        return min(self._believable(), key=lambda card: self._total(card, prices))

    def _compare_under(self, card: FittedCard) -> None:
        """Losses under different fits of the family do not compare, so all are taken again under this card's."""
        if self.problem.rows.is_family_fitted:
            self._with_own_family(card)
            distinct = {card.key: card for card in self.cards}
            refitted = {key: self.problem.refitted(card) for key, card in distinct.items()}
            self.cards = [refitted[card.key] for card in self.cards]

    def _polish(self, prices: Prices) -> None:
        card = self._best(prices)
        for _ in range(math.ceil(POLISHING_ROUNDS * self.problem.settings.effort)):
            if not self._is_late():
                card = self._round(card, prices)

    def _fill_gaps(self) -> None:
        """Drop lines from a larger card, where the front lacks a short length or makes a long stride in loss."""
        front = non_dominated(Candidate(self.length(card), card.loss, card) for card in self.cards)
        stride = LONGEST_STRIDE * (front[0].loss - front[-1].loss)
        for shorter, (length, _, card) in pairwise(front):
            while not self._is_late():
                longest = length - 1 if shorter.loss - card.loss > stride else min(length - 1, EVERY_LENGTH_UP_TO)
                if longest <= shorter.size:
                    break
                prices = self._luck_prices._replace(by_length=np.zeros(longest + 1), luck=0.0)
                card = self._round(card, prices, only_drops=True)
                length = min(longest, self.length(card))

    def run(self) -> tuple[list[FittedCard], FittedCard, Array]:
        """The front, smallest card first; the default pick; and the hypervolume after each round."""
        problem = self.problem
        if not problem.vocabulary.features or problem.rows.training.n_classes == 1:
            self.cards.append(self.first)
        else:
            with progress.bar("searching", self.most // 2 + POLISHING_ROUNDS * problem.settings.effort) as self.report:
                self._climb()
                # A card that fits noise would make the family agree with it, so the comparison starts from none.
                self._compare_under(self.cards[0])
                self._compare_under(self._best(self.prices))
                if self.length(self.cards[-1]) >= self.most - 1:
                    self._polish(self._lenient(self.most))
                self._polish(self.prices)
                self._fill_gaps()
        archive = Archive(0, problem.settings.max_conditions)
        volumes = []
        for card in self.cards:
            # What is left of the likelihood ratio for each row, as in Cox and Snell's R2, keeps losses from 0 to 1.
            gain = self.cards[0].loss - card.loss
            archive.offer(Candidate(problem.size(card), math.exp(-2 * gain / problem.total_weight), card))
            volumes.append(archive.hypervolume())
        return [candidate.genome for candidate in archive.front()], self._best(self.prices), np.array(volumes)
