"""From a table to a front of scorecards."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.learners.archive import EQUAL, Candidate, knee, non_dominated
from pyweka_moea.learners.cards import turns
from pyweka_moea.learners.cards.finishing import Finisher
from pyweka_moea.learners.cards.problem import CardProblem, FittedCard, new_problem
from pyweka_moea.learners.cards.search import ScorecardSearch
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.threads import limited_to, one_blas_thread, seconds_left, time_is_up
from pyweka_moea.models.front import Front, steps_of
from pyweka_moea.models.model import Model

# Lines and points are chosen on a sample of a larger table. The scale and the counts come from all of it.
MOST_ROWS = 40_000
FEWEST_ROWS = 2_000
MOST_CELLS = 5_000_000  # rows times the features and scores: it keeps a step to a fraction of a second
SEARCH_PART = 0.7  # of a time limit; the rest is for making points whole
LEAST_EFFORT = 0.16  # below it the sample gets no smaller
GRACE_SECONDS = 0.2  # past the limit, after which the cards that are not yet finished are left out


class _Found(NamedTuple):
    """A search's cards, of which only the pick has been made a scorecard."""

    finisher: Finisher
    cards: list[FittedCard]
    picked: FittedCard
    pick: Model
    volumes: Array  # the hypervolume after each round


def _searched(problem: CardProblem, generator: np.random.Generator) -> _Found:
    width = len(problem.vocabulary.features) + problem.rows.n_scores
    most_rows = min(MOST_ROWS, MOST_CELLS / width) * math.sqrt(max(LEAST_EFFORT, problem.settings.effort))
    with limited_to(seconds_left() * SEARCH_PART):
        problem = problem.sample(max(FEWEST_ROWS, int(most_rows)), generator)
        search = ScorecardSearch(problem, generator)
        cards, picked, volumes = search.run()
    finisher = Finisher(problem, search.condition_price(search.length(picked)))
    if problem.rows.is_family_fitted:
        # A mean includes the extreme rows, so they count for less only while lines are chosen.
        problem.rows.refit_family(problem.scores_of(picked), is_robust=False)
    return _Found(finisher, cards, picked, finisher.finished(picked), volumes)


def _finished(found: _Found) -> tuple[list[Model], Model]:
    """The front of scorecards, smallest first, and the pick among them."""
    finisher, cards, picked, pick, _ = found
    models = [
        finisher.finished(card)
        for card in cards
        if card.key != picked.key and (card is cards[0] or seconds_left() > -GRACE_SECONDS)
    ]
    most = finisher.problem.settings.max_conditions
    if pick.n_conditions > most:  # with points from 0, a row for missing values can count one more
        pick = next((model for model in reversed(models) if model.n_conditions <= most), pick)
    # A card that fits better within the pick's size does so by lines that luck could explain.
    smaller = [m for m in models if m.n_conditions < pick.n_conditions and m.training_loss > pick.training_loss + EQUAL]
    larger = [m for m in models if pick.n_conditions < m.n_conditions <= most]
    candidates = (Candidate(m.n_conditions, m.training_loss, m) for m in (*smaller, pick, *larger))
    front = [candidate.genome for candidate in non_dominated(candidates)]
    # Past a card that gets every row right, further lines only say the same thing louder.
    return front, next(model for model in front if model is pick or model.training_accuracy > 1 - EQUAL)


def learn(data: Dataset, settings: ScorecardSettings, generator: np.random.Generator) -> Front:
    with turns.in_turn(len(data) <= turns.MOST_ROWS), one_blas_thread():
        found = _searched(new_problem(data, settings), generator)
        # Under the wrong link, joint lines gain by bending it, and not because their attributes act together.
        has_joint_lines = any(len(line.tests) > 1 for line in found.picked.lines)
        if has_joint_lines and not found.pick.family.keeps_its_link and not time_is_up():
            found = _searched(replace(new_problem(data, settings), has_joint_lines=False), generator)
        models, pick = _finished(found)
    sizes = [model.n_conditions for model in models]
    picks = {
        "knee": knee(sizes, [model.training_loss for model in models]),
        "penalised": sizes.index(pick.n_conditions),
        "best": len(models) - 1,
    }
    return Front(models, picks.get(settings.pick, picks["penalised"]), picks, steps_of(found.volumes))
