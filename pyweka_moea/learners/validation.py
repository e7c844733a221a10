"""Repeats a whole fit without each fold of the training rows: cuts, search and pick."""

import math
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError, no_notes
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.learners.dealing import Deal
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.threads import TaskThreads, limited_to, seconds_left, thread_count
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model

Search = Callable[[Dataset, Any, np.random.Generator], Front]  # a learner's `learn`, whose second is its settings

FOLDS = 5
FOLD_EFFORT = 0.15  # of the fit's own: more effort finds better training figures, but much the same held-out ones
FEWEST_OF_THE_RAREST = 10_000  # rows that a fold keeps, if its learner asks for only a part of a large table
SEARCH_SHARE = 0.6  # of a time limit is for the fit itself, and the rest for the folds


@dataclass(frozen=True, eq=False)
class Fold:
    """The front that was learnt without some rows, and those rows."""

    front: Front
    table: Dataset
    outcomes: Outcomes
    subjects: Array | None
    _keys: dict[int, Array] = field(default_factory=dict)

    @cached_property
    def _columns(self) -> dict[int, Array]:
        used = sorted({index for model in self.front.front_ for index in model.used_attributes})
        with no_notes():  # a label that only this fold has is no news to the user
            return self.front.model_.schema.columns(self.table, used)[0]

    def keys(self, position: int) -> Array:
        """What the rules of that model make of each held-out row."""
        if position not in self._keys:
            self._keys[position] = self.front.front_[position].keys(self._columns, len(self.table))
        return self._keys[position]

    def like(self, model: Model) -> int:
        """The position of the model that is nearest in size. Short of the pick, a larger one would flatter it."""
        sizes = {place: self.front.front_[place].n_conditions for place in self.front.within(model.cost) or [0]}
        if model.n_conditions < self.front.model_.n_conditions:
            most = max(model.n_conditions, min(sizes.values()))
            sizes = {place: size for place, size in sizes.items() if size <= most}
        return min(reversed(sizes), key=lambda place: abs(math.log((sizes[place] + 0.1) / (model.n_conditions + 0.1))))


def _fold_settings(settings: Settings, n_jobs: int) -> Settings:
    return settings.changed(**{"n_jobs": n_jobs, "effort": settings.effort * FOLD_EFFORT} | settings._for_folds())


def _front_without(
    dealt: Deal,
    held: Array,
    search: Search,
    settings: Settings,
    generator: np.random.Generator,
    seconds: float,
    halt: Array,
) -> Front | None:
    """None if the other rows cannot answer the question, as when they lack a required attribute or any event."""
    most_rows = settings._MOST_FOLD_ROWS
    stride = max(1, int(min(len(held) / most_rows, np.bincount(dealt.strata).min() / FEWEST_OF_THE_RAREST)))
    kept = (dealt.table.weights - held) * (np.arange(len(held)) % stride == 0)
    if halt[0] or not held.any() or not kept.any():
        return None
    try:
        with limited_to(seconds, halt), no_notes():
            return search(replace(dealt.table, weights=kept).take(kept > 0), settings, generator)
    except InputError:
        return None


def _folds(dealt: Deal, fronts: list[Front | None], generator: np.random.Generator) -> list[Fold]:
    """A single split's rows make two folds, so that each half can be corrected by what the other shows."""
    pairs = [(front, held) for front, held in zip(fronts, dealt.held, strict=True) if front]
    if len(pairs) == 1:
        ((front, held),) = pairs
        pairs = [(front, half) for half in dealt.shares(held, 2, generator) if half.any()]
    folds = []
    for front, held in pairs:
        rows = np.flatnonzero(held)
        outcomes = replace(dealt.outcomes.take(rows), weights=held[rows])
        subjects = None if dealt.subjects is None else dealt.subjects[rows]
        folds.append(Fold(front, dealt.table.take(rows), outcomes, subjects))
    return folds


def run_folds(
    dealt: Deal,
    settings: Settings,
    search: Search,
    generator: np.random.Generator,
    beside: Callable[[], Front] | None = None,
) -> tuple[Any, list[Fold]]:
    """The result of the fit that runs `beside` the folds, if any, and the folds. The settings must be settled."""
    n_cores = thread_count(settings.n_jobs)
    n_threads = min(n_cores, len(dealt.held) + 1)
    own_seconds = SEARCH_SHARE * seconds_left() if beside else 0.0
    fold_share = 1 - SEARCH_SHARE if beside else 1.0
    fold_seconds = fold_share * seconds_left() / math.ceil(len(dealt.held) / n_threads)

    def own_fit(halt: Array) -> Front | None:
        with limited_to(own_seconds, halt):
            return beside() if beside else None

    context = copy_context()  # the fit gives its notes and shows its progress as it would in this thread
    fold_settings = _fold_settings(settings, n_cores // n_threads)
    tasks: list[Callable[[Array], Front | None]] = [lambda halt: context.run(own_fit, halt)]
    for held, own in zip(dealt.held, generator.spawn(len(dealt.held)), strict=True):
        tasks.append(partial(_front_without, dealt, held, search, fold_settings, own, fold_seconds))
    with TaskThreads(n_threads) as threads:
        front, *fronts = threads.results(tasks)
    return front, _folds(dealt, fronts, generator)
