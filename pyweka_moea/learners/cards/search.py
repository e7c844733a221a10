"""The search for lines: a climb as the price of a condition falls, then visits that improve the front's cards."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.learners.cards.histograms import ScanLimits
from pyweka_moea.learners.cards.moves import Moves, made, priced_moves
from pyweka_moea.learners.cards.problem import Card, CardProblem, FittedCard, Lines, joined
from pyweka_moea.learners.cards.proposals import ParentLines, Proposer
from pyweka_moea.learners.cards.sharing import Sharer
from pyweka_moea.learners.cards.vocabulary import NO_TEST
from pyweka_moea.search.archive import Archive, Candidate
from pyweka_moea.search.threads import time_is_up

PARENTS, MOST_PARENTS = 12, 200  # in a step, at an effort of 1 and at most
HOPEFULS = 24  # the best candidates of one step, which the next prices again
CLASSIC_CONDITIONS = 6  # the climb starts with lines of one test, since long ones taken early are hard to undo
# The prior's precision is this over the mean squared log-odds: weak effects are shrunk hard, and strong ones little.
RIDGE_BY_STRENGTH, RIDGE_RANGE = 4.0, (0.7, 12.0)
STEPS_PER_CONDITION = 4  # the most that the climb takes
LEAST_PRICE_SHARE = 0.4  # the climb goes on past the pick, until a condition earns only this share of its price
PATIENCE = 3  # steps in a row that find nothing, after which the climb ends
FIRST_STEPS = 3  # are taken even if time is up, so that the card is not empty
VISITS = 15  # at an effort of 1
MOST_VISITS_TO_A_CARD = 20
TRIES = 3  # moves that are truly fitted before a step gives up
WORTH_ANOTHER_TRY = 1.25  # a move is tried after one that worked if it promises this many times as much
SWAP_SHARE = 0.25  # of the price: what a move that adds no condition must gain to delay the climb
LEAST_GAIN = 0.1  # nats, for a visit


class ScorecardSearch:
    def __init__(self, problem: CardProblem, effort: float, generator: np.random.Generator, sharer: Sharer) -> None:
        self.problem, self.effort, self.generator, self.sharer = problem, effort, generator, sharer
        self.proposer, self.hopefuls = Proposer(problem, 0, generator, sharer), problem.fixed.take(slice(0))
        self.archive = Archive(0, problem.settings.max_conditions)
        # The archive's losses are shares of that of guessing, which keeps them inside the hypervolume's box.
        self.guessing = problem.rows.costs.sum() * math.log(max(2, problem.rows.training.n_classes))
        self.least_price = LEAST_PRICE_SHARE * problem.price
        self.volumes: list[float] = []
        self.report: Callable[[float], None] = lambda steps: None

    def front(self) -> list[Card]:
        return [candidate.genome for candidate in self.archive.front()]

    def _offer(self, card: Card) -> None:
        self.archive.offer(Candidate(card.size, card.loss / self.guessing, card))

    def _with_required(self, current: FittedCard, feature: int) -> FittedCard:
        """With the best line on the feature; failing that, with one that is too rare or goes the wrong way."""
        problem, proposer, roots = self.problem, self.proposer, self.proposer.roots(current)
        for least_rows, keeps_signs in ((problem.least_rows, True), (problem.least_rows, False), (1e-300, False)):
            limits = ScanLimits(
                problem.ridge, least_rows, self.guessing, keeps_signs
            )  # a price that rules out "or missing"
            gains, tests = proposer.scan(current, ParentLines.of(roots, is_on_card=True), np.array([feature]), limits)
            if tests.max() != NO_TEST:
                line = Lines(*map(np.copy, roots.take(np.array([gains.max(axis=1).argmax()]))))
                line.tests[0, 0] = tests.flat[gains.argmax()]
                return problem.fitted(joined(current.card.lines, line), np.append(current.card.coefficients, 0.0))
        training = problem.rows.training
        name = training.schema.attributes[training.features[feature].index].name
        raise InputError(f"cannot require {name!r}: the training rows all have the same value of it")

    def _moves(self, current: FittedCard, price: float) -> Moves:
        self.volumes.append(self.archive.hypervolume())
        self.report(len(self.volumes))
        candidates = self.proposer.propose(current, self.hopefuls, price)
        moves = priced_moves(self.problem, current, candidates, self.sharer)
        promise = (moves.gains[:-1] - price * moves.growths[:-1]).max(axis=1)
        self.hopefuls = candidates.take(np.argsort(-promise, kind="stable")[:HOPEFULS])
        return moves

    def _best(self, moves: Moves, promised: Array, merit: Callable[[Card], float], least: float) -> FittedCard | None:
        """Make the most promising moves, and return the card of greatest true merit, if that is above `least`."""
        best = None
        for _ in range(TRIES):
            move = int(promised.argmax())
            if promised.flat[move] <= least * (WORTH_ANOTHER_TRY if best else 1):
                break
            promised.flat[move] = -np.inf
            if result := made(self.problem, moves, move):
                self._offer(result.card)
                if merit(result.card) > least:
                    best, least = result, merit(result.card)
        return best

    def _climb(self, current: FittedCard, enough: float) -> Card:
        """Tidy the card while that pays at the price, and then lower the price until one more condition does."""
        price, failures = self.guessing, 0
        for step in range(STEPS_PER_CONDITION * self.problem.settings.max_conditions):
            is_late = len(self.volumes) >= FIRST_STEPS and time_is_up()
            if failures >= PATIENCE or current.card.size > enough or is_late:
                break
            card, moves = current.card, self._moves(current, price if step else self.problem.price)
            grows = moves.growths > 0
            rates = np.where(grows, moves.gains / np.maximum(moves.growths, 1), -np.inf)
            if rates.max() > -np.inf:
                price = max(min(price, rates.max()), self.least_price)
            savings = np.where(grows, -np.inf, moves.gains - price * moves.growths)
            better = self._best(moves, savings, partial(_saving, price, card), SWAP_SHARE * price)
            better = better or self._best(moves, rates, partial(_rate, card), self.least_price)
            if not better:  # the quadratic model underrates a line on pure rows, so swaps for it can use up the tries
                rates[:, :-1] = -np.inf
                better = self._best(moves, rates, partial(_rate, card), self.least_price)
            current, failures = (better, 0) if better else (current, failures + 1)
            if current.card.size > card.size:
                price = min(price, _rate(card, current.card))
            elif better and step % STEPS_PER_CONDITION == 0:  # merge the patterns that only dropped lines told apart
                current = self.problem.fitted(current.card.lines, current.card.coefficients)
        return current.card

    def _widen(self, classic: Card) -> FittedCard:
        """Allow longer lines, and suit the prior to the size of the classic card's log-odds."""
        strengths = classic.coefficients[self.problem.rows.n_scored :] ** 2
        ridge = np.clip(RIDGE_BY_STRENGTH * (1 + len(strengths)) / (1 + strengths.sum()), *RIDGE_RANGE)
        problem, cards = replace(self.problem, ridge=float(ridge)), self.front()
        n_parents = min(MOST_PARENTS, math.ceil(PARENTS * self.effort ** (1 / 3)))
        self.problem, self.proposer = problem, Proposer(problem, n_parents, self.generator, self.sharer)
        self.archive.by_size.clear()
        for card in cards:
            self._offer(problem.fitted(card.lines, card.coefficients).card)
        return problem.fitted(classic.lines, classic.coefficients)

    def _visit(self, card: Card) -> None:
        """Make those of the card's moves that promise to beat the front at their size."""
        moves = self._moves(self.problem.fitted(card.lines, card.coefficients), self.problem.price)
        front, sizes = self.front(), card.size + moves.growths
        held = np.full(max(front[-1].size, sizes.max()) + 1, front[0].loss)
        for other in front:
            held[other.size :] = other.loss
        promised = held[sizes] - card.loss + moves.gains - self.least_price * np.maximum(sizes - front[-1].size, 0)
        for size in np.unique(sizes[promised > LEAST_GAIN]):
            self._best(moves, np.where(sizes == size, promised, -np.inf), lambda c: held[c.size] - c.loss, LEAST_GAIN)

    def _polish(self, n_visits: int) -> None:
        """Cards that are new or small are visited soonest: they have the most to gain, and cost the least."""
        visits: Counter[float] = Counter()  # by loss, which tells a card from the one that it replaced
        for _ in range(n_visits):
            waiting = [card for card in self.front() if visits[card.loss] < MOST_VISITS_TO_A_CARD]
            if not waiting or time_is_up():
                break
            waits = [(1 + visits[card.loss]) ** 2 * (1 + card.size) for card in waiting]
            card = waiting[np.argmin(waits * self.generator.exponential(size=len(waits)))]
            visits[card.loss] += 1
            self._visit(card)

    def run(self) -> Array:
        """Fill the archive. Returns the hypervolume after each step."""
        problem, n_visits = self.problem, math.ceil(VISITS * self.effort)
        first = problem.fitted(problem.fixed, np.zeros(problem.n_fixed))
        for feature in problem.required:
            first = self._with_required(first, feature)
        self._offer(first.card)
        if len(self.proposer.features) and problem.rows.training.n_classes > 1:
            with progress.bar("searching", 2 * problem.settings.max_conditions + n_visits) as self.report:
                classic = self._climb(first, first.card.size + CLASSIC_CONDITIONS)
                self._climb(self._widen(classic), math.inf)
                self._polish(n_visits)
        return np.maximum.accumulate([*self.volumes, self.archive.hypervolume()])  # a new prior may lower it


def _saving(price: float, before: Card, after: Card) -> float:
    return before.loss - after.loss - price * (after.size - before.size)


def _rate(before: Card, after: Card) -> float:
    return (before.loss - after.loss) / max(1, after.size - before.size)
