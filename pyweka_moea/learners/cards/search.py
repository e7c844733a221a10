"""The search for lines: a climb as the price of a condition falls, then visits that improve the front's cards."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.learners.archive import Archive, Candidate
from pyweka_moea.learners.cards.kernels import ScanLimits
from pyweka_moea.learners.cards.moves import NOTHING, Moves, made, priced_moves
from pyweka_moea.learners.cards.pricing import SizePrice
from pyweka_moea.learners.cards.problem import Card, CardProblem, FittedCard, joined
from pyweka_moea.learners.cards.proposals import Proposer, best_children
from pyweka_moea.learners.cards.rows import Sharer
from pyweka_moea.learners.cards.vocabulary import NO_TEST, VARIANTS
from pyweka_moea.learners.threads import time_is_up

PARENTS = 12  # in a step, at an effort of 1
MOST_PARENTS = 200
HOPEFULS = 16  # the best candidates of one step, which the next prices again
CLASSIC_CONDITIONS = 6  # the climb starts with lines of one test, since long ones taken early are hard to undo
STEPS_PER_CONDITION = 4  # the most that the climb takes
LEAST_PRICE_PART = 0.5  # the climb goes on past the pick, until a condition earns only this part of its price
TYPICAL_SIZE = 15  # smaller cards are priced as this one, so that the front goes on past a short pick
PATIENCE = 2  # steps in a row that find nothing, after which the climb ends
FIRST_STEPS = 3  # are taken even if time is up, so that the card is not empty
VISITS = 10  # at an effort of 1
STEPS_TO_A_LIMIT = 45  # a climb that `max_conditions` cuts short of so many steps leaves the rest to visits
MOST_VISITS_TO_A_CARD = 20
TRIES = 3  # moves that are truly fitted before a step gives up
WORTH_ANOTHER_TRY = 1.25  # a move is tried after one that worked if it promises this many times as much
SWAP_PART = 0.25  # of the price: what a move that adds no condition must gain to delay the climb
LEAST_GAIN = 0.1  # nats, for a visit
FAMILY_TURNS = 6
PERFECTING_STEPS = 6  # Newton's, of each row's own score


class ScorecardSearch:
    def __init__(self, problem: CardProblem, generator: np.random.Generator, sharer: Sharer) -> None:
        self.problem = problem
        self.effort = problem.settings.effort
        self.generator = generator
        self.sharer = sharer
        self.n_parents = 0
        self.hopefuls = problem.fixed.take(slice(0))
        self.volumes: list[float] = []
        self.report: Callable[[float], None] = lambda steps: None
        self._open_archive()

    def _open_archive(self) -> None:
        """Its losses run from 0 for perfect scores to 1 for scores of 0, which keeps them in the hypervolume's box."""
        targets = self.problem.rows.targets
        link = self.problem.rows.family.link
        scores = np.zeros((self.problem.rows.n_scores, len(targets.weights)))
        at_zero = link.loss(targets, scores)
        for _ in range(PERFECTING_STEPS):
            _, gradients, hessians, _ = link.derivatives(targets, scores)
            scores -= (gradients / hessians.clip(min=1e-30)).clip(-2, 2)
        self.perfect = min(at_zero, link.loss(targets, scores))
        self.guessing = max(1e-9, at_zero - self.perfect)
        self.archive = Archive(0, self.problem.settings.max_conditions)

    def _offer(self, card: Card) -> None:
        self.archive.offer(Candidate(card.size, (card.loss - self.perfect) / self.guessing, card))

    def front(self) -> list[Card]:
        return [candidate.genome for candidate in self.archive.front()]

    def size_price(self) -> SizePrice:
        """As far as the front can tell yet."""
        return self.problem.size_price([card.loss for card in self.front()])

    def _with_required(self, current: FittedCard, feature: int) -> FittedCard:
        """With the best line of one condition on the feature; failing that, one too rare or going the wrong way."""
        problem = self.problem
        proposer = Proposer(problem, current, self.generator, self.sharer)
        roots = proposer.roots(np.array([feature]))
        for least_rows, keeps_signs in ((problem.least_rows, True), (problem.least_rows, False), (1e-300, False)):
            gains, tests = proposer.scan(roots, ScanLimits(problem.ridge, least_rows, 0.0, keeps_signs), 1)
            if tests.max() != NO_TEST:
                best = [gains.max(axis=1).argmax()]
                line = best_children(roots.lines.take(np.array(best)), gains[best], tests[best], 1)
                return problem.fitted(joined(current.card.lines, line), np.append(current.card.coefficients, 0.0))
        training = problem.rows.training
        name = training.schema.attributes[training.features[feature].index].name
        raise InputError(f"cannot require {name!r}: the training rows all have the same value of it")

    def _moves(self, current: FittedCard, price: float) -> Moves:
        self.volumes.append(self.archive.hypervolume())
        self.report(len(self.volumes))
        proposer = Proposer(self.problem, current, self.generator, self.sharer)
        proposed = proposer.propose(self.hopefuls, self.n_parents, price)
        sets = proposer.redrawn.replaced[proposer.redrawn.replaced.sum(axis=1) > 1]
        moves = priced_moves(self.problem, current, proposer.derivatives, proposed, sets, self.sharer)
        promise = np.delete((moves.gains - price * moves.growths).max(axis=1), NOTHING)
        self.hopefuls = proposed.take(np.argsort(-promise, kind="stable")[:HOPEFULS])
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
                    best = result
                    least = merit(result.card)
        return best

    def _climb(self, current: FittedCard, enough: float) -> FittedCard:
        """Tidy the card while that pays at the price, and then lower the price until one more condition does."""
        price = self.guessing
        failures = 0
        for step in range(STEPS_PER_CONDITION * self.problem.settings.max_conditions):
            card = current.card
            if failures >= PATIENCE or card.size > enough or (len(self.volumes) >= FIRST_STEPS and time_is_up()):
                break
            fair_price = self.size_price().of_one_more(max(card.size, TYPICAL_SIZE))
            least_price = LEAST_PRICE_PART * fair_price
            moves = self._moves(current, price if step else fair_price)
            grows = moves.growths > 0
            rates = np.where(grows, moves.gains / np.maximum(moves.growths, 1), -np.inf)
            if rates.max() > -np.inf:
                price = max(min(price, rates.max()), least_price)
            savings = np.where(grows, -np.inf, moves.gains - price * moves.growths)
            better = self._best(moves, savings, partial(_saving, price, card), SWAP_PART * price)
            better = better or self._best(moves, rates, partial(_rate, card), least_price)
            if not better:  # the quadratic model underrates a line on pure rows, so swaps for it can use up the tries
                rates[:, NOTHING + 1 :] = -np.inf
                better = self._best(moves, rates, partial(_rate, card), least_price)
            if not better:
                failures += 1
                continue
            current = better
            failures = 0
            if current.card.size > card.size:
                price = min(price, _rate(card, current.card))
            elif step % STEPS_PER_CONDITION == 0:  # merge the patterns that only dropped lines told apart
                current = self.problem.fitted(current.card.lines, current.card.coefficients)
        return current

    def _climb_with_codes(self) -> None:
        """Climb again from the pick, with a line for each special code of an attribute that has several lines.

        A code scores as a ramp's low end does. So the best ramp and the code's own line may pay only together.
        """
        problem = self.problem
        vocabulary = problem.rows.vocabulary
        price = self.size_price()
        card = min(self.front(), key=lambda card: card.loss + price.of_card(card.size))
        lines = card.lines
        for position, feature in enumerate(problem.rows.training.features):
            holders = np.flatnonzero(problem.holders(card.lines.tests, position - 1)) if feature.special else ()
            if position and len(holders) > 1:
                codes = VARIANTS * np.arange(*vocabulary.first_bins[position : position + 2])[:-1]
                codes = codes[np.isfinite(vocabulary.tests.costs[codes]) & ~np.isin(codes, card.lines.tests)]
                added = problem.fixed.take(card.lines.labels[holders[:1]].repeat(len(codes)))
                added.tests[:, 0] = codes
                lines = joined(lines, added)
        n_added = len(lines.labels) - len(card.lines.labels)
        if 0 < n_added <= problem.settings.max_conditions - card.size:
            self._climb(problem.fitted(lines, np.append(card.coefficients, np.zeros(n_added))), math.inf)

    def _rescored(self, current: FittedCard) -> FittedCard:
        """Losses under another family do not compare, so the archive starts again from its front."""
        cards = self.front()
        self._open_archive()
        for card in cards:
            self._offer(self.problem.fitted(card.lines, card.coefficients).card)
        return self.problem.fitted(current.card.lines, current.card.coefficients)

    def _visit(self, card: Card) -> None:
        """Make those of the card's moves that promise to beat the front at their size."""
        price = self.size_price().of_one_more(max(card.size, TYPICAL_SIZE))
        moves = self._moves(self.problem.fitted(card.lines, card.coefficients), price)
        front = self.front()
        sizes = card.size + moves.growths
        held = np.full(max(front[-1].size, sizes.max()) + 1, front[0].loss)
        for other in front:
            held[other.size :] = other.loss
        past_the_front = np.maximum(sizes - front[-1].size, 0)
        promised = held[sizes] - card.loss + moves.gains - LEAST_PRICE_PART * price * past_the_front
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
        problem = self.problem
        n_visits = math.ceil(VISITS * self.effort)
        current = problem.fitted(problem.fixed, np.zeros(problem.n_fixed))
        for feature in problem.required:
            current = self._with_required(current, feature)
        self._offer(current.card)
        if problem.rows.training.features and problem.rows.training.n_classes > 1:
            with progress.bar("searching", 2 * problem.settings.max_conditions + n_visits) as self.report:
                current = self._climb(current, current.card.size + CLASSIC_CONDITIONS)
                current = problem.with_own_family(current, FAMILY_TURNS)
                self.n_parents = min(MOST_PARENTS, math.ceil(PARENTS * self.effort ** (1 / 3)))
                current = self._climb(self._rescored(current), math.inf)
                if problem.rows.is_family_fitted:
                    current = self.problem.with_own_family(current, FAMILY_TURNS)
                    self._climb(self._rescored(current), math.inf)
                if problem.settings.slopes:
                    self._climb_with_codes()
                if self.front()[-1].size >= problem.settings.max_conditions - 1:
                    n_visits = max(n_visits, math.ceil(STEPS_TO_A_LIMIT * self.effort) - len(self.volumes))
                self._polish(n_visits)
        return np.maximum.accumulate([*self.volumes, self.archive.hypervolume()])  # rescoring may lower it


def _saving(price: float, before: Card, after: Card) -> float:
    return before.loss - after.loss - price * (after.size - before.size)


def _rate(before: Card, after: Card) -> float:
    return (before.loss - after.loss) / max(1, after.size - before.size)
