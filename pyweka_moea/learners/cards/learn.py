"""From a table to a front of scorecards."""

from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.learners.cards.finishing import FinishedCard, Finisher
from pyweka_moea.learners.cards.pricing import penalised_pick
from pyweka_moea.learners.cards.problem import CardProblem, new_problem
from pyweka_moea.learners.cards.search import ScorecardSearch
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.cards.sharing import Sharer
from pyweka_moea.learners.steering import steered_training
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.search.archive import Candidate, knee, non_dominated
from pyweka_moea.search.threads import limited_to, seconds_left, thread_count

# Lines are chosen on a sample of a larger table, and their points fitted on all of it.
MOST_ROWS, FEWEST_ROWS = 50_000, 2_000
MOST_CELLS = 5_000_000  # rows times the features and classes: it keeps a step to a fraction of a second
SEARCH_SHARE = 0.7  # of a time limit; the rest is for making points whole
GRACE_SECONDS = 0.2  # past the limit, after which the cards that are not yet finished are left out


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _front(problem: CardProblem, effort: float, generator: np.random.Generator) -> tuple[list[FinishedCard], Array]:
    """The scorecards, smallest first, and the hypervolume after each step."""
    training = problem.rows.training
    most_rows = min(MOST_ROWS, MOST_CELLS / (len(training.features) + training.n_classes)) * max(1, effort) ** 0.5
    with Sharer(thread_count(problem.settings.n_jobs)) as sharer, limited_to(seconds_left() * SEARCH_SHARE):
        search = ScorecardSearch(problem.sample(max(FEWEST_ROWS, int(most_rows)), generator), effort, generator, sharer)
        volumes = search.run()
    first, *others = search.front()
    finisher = Finisher(replace(problem, ridge=search.problem.ridge))
    finished: list[FinishedCard] = []
    for card in [first, *sorted(others, key=lambda card: card.loss + problem.price * card.size)]:
        if len(finished) >= 2 and seconds_left() < -GRACE_SECONDS:
            break
        finished.append(finisher.finished(card))
    candidates = (Candidate(done.model.n_conditions, done.model.training_loss, done) for done in finished)
    return [candidate.genome for candidate in non_dominated(candidates)], volumes


def learn(data: Dataset, settings: ScorecardSettings, generator: np.random.Generator) -> Front:
    problem = new_problem(*steered_training(data, settings), settings)
    pick = "penalised" if settings.pick in ("auto", "validated") else settings.pick
    # The order of a threaded product's sums, and so the model, would depend on the number of threads.
    with _libraries().limit(limits=1, user_api="blas"):
        front, volumes = _front(problem, settings.effort, generator)
        models, nats = zip(*front, strict=True)
        sizes = [model.n_conditions for model in models]
        # Past a card that gets every row right, further lines only say the same thing louder.
        enough = next((n for n, model in enumerate(models, 1) if model.training_accuracy > 1 - 1e-12), len(models))
        picks = {
            "knee": knee(sizes, [model.training_loss for model in models]),
            "penalised": penalised_pick(sizes[:enough], nats[:enough], problem.rows),
            "best": len(models) - 1,
        }
    return Front(list(models), picks[pick], picks, steps_of(volumes))
