"""From a table to a front of scorecards."""

import math
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.learners.archive import Candidate, knee, non_dominated
from pyweka_moea.learners.cards.finishing import FinishedCard, Finisher
from pyweka_moea.learners.cards.pricing import penalised_pick
from pyweka_moea.learners.cards.problem import Card, CardProblem, new_problem
from pyweka_moea.learners.cards.rows import Sharer
from pyweka_moea.learners.cards.search import ScorecardSearch
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.steering import steered_training
from pyweka_moea.learners.threads import limited_to, seconds_left, thread_count
from pyweka_moea.models.front import Front, steps_of

# Lines and points are chosen on a sample of a larger table. The scale and the counts come from all of it.
MOST_ROWS = 40_000
FEWEST_ROWS = 2_000
MOST_CELLS = 5_000_000  # rows times the features and scores: it keeps a step to a fraction of a second
SEARCH_PART = 0.7  # of a time limit; the rest is for making points whole
SIZE_RATIO = 1.09  # between a front's cards: the small ones are all kept, but 41 conditions are much like 40
LOW_EFFORT = 0.16  # below it, as in validation's folds, finishing so many would cost as much as the search
LOW_EFFORT_RATIO = 1.5
ALIKE_PART = 0.02  # of the best card's gain: cards further apart need held-out figures of their own
ALIKE_NATS = 5.0
GRACE_SECONDS = 0.2  # past the limit, after which the cards that are not yet finished are left out


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _thinned(cards: list[Card], gains: list[float], ratio: float) -> list[Card]:
    """From cards in order of gain: the first two, the largest, and one of those that are alike in size and in gain."""
    step = max(ALIKE_NATS, ALIKE_PART * max(gains, default=0))
    kinds = [(round(math.log(max(1, card.size), ratio)), gain // step) for card, gain in zip(cards, gains, strict=True)]
    largest = max((card.size for card in cards), default=0)
    return [card for i, card in enumerate(cards) if i < 2 or card.size == largest or kinds.index(kinds[i]) == i]


def _front(problem: CardProblem, generator: np.random.Generator) -> tuple[list[FinishedCard], Array]:
    """The scorecards, smallest first, and the hypervolume after each step."""
    settings = problem.settings
    width = len(problem.rows.training.features) + problem.rows.n_scores
    most_rows = min(MOST_ROWS, MOST_CELLS / width) * max(LOW_EFFORT, settings.effort) ** 0.5
    with Sharer(thread_count(settings.n_jobs)) as sharer, limited_to(seconds_left() * SEARCH_PART):
        search = ScorecardSearch(problem.sample(max(FEWEST_ROWS, int(most_rows)), generator), generator, sharer)
        volumes = search.run()
    first, *others = search.front()
    price = search.size_price()
    finisher = Finisher(search.problem, price.per_condition)
    finished: list[FinishedCard] = []
    others.sort(key=lambda card: card.loss + price.of_card(card.size))
    others = _thinned(others, [0.0] * len(others), SIZE_RATIO)
    if settings.effort < LOW_EFFORT:
        gains = [first.loss - card.loss - price.of_card(card.size) for card in others]
        others = _thinned(others, gains, LOW_EFFORT_RATIO)
    for card in [first, *others]:
        if len(finished) >= 2 and seconds_left() < -GRACE_SECONDS:
            break
        finished.append(finisher.finished(card))
    candidates = (Candidate(done.model.n_conditions, done.model.training_loss, done) for done in finished)
    return [candidate.genome for candidate in non_dominated(candidates)], volumes


def learn(data: Dataset, settings: ScorecardSettings, generator: np.random.Generator) -> Front:
    problem = new_problem(*steered_training(data, settings), settings)
    # The order of a threaded product's sums, and so the model, would depend on the number of threads.
    with _libraries().limit(limits=1, user_api="blas"):
        front, volumes = _front(problem, generator)
    models, nats = zip(*front, strict=True)
    sizes = [model.n_conditions for model in models]
    # Past a card that gets every row right, further lines only say the same thing louder.
    enough = next((n for n, model in enumerate(models, 1) if model.training_accuracy > 1 - 1e-12), len(models))
    vocabulary = problem.rows.vocabulary
    evidence = vocabulary.relevance.evidence
    price = problem.size_price(nats[:enough])
    picks = {
        "knee": knee(sizes, [model.training_loss for model in models]),
        "penalised": penalised_pick(sizes[:enough], nats[:enough], price, vocabulary.n_cuts_and_labels, evidence),
        "best": len(models) - 1,
    }
    return Front(list(models), picks.get(settings.pick, picks["penalised"]), picks, steps_of(volumes))
