"""Repeats a whole fit without each fold of the training rows: cuts, search and pick."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.evidence import ranks_of, subject_numbers, weighting_of
from pyweka_moea.encoding.merging import merge_rows
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import InputError, no_notes
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.learners.threads import TaskThreads, limited_to, seconds_left, thread_count
from pyweka_moea.metrics.folds import fold_numbers, held_out_counts
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model

Search = Callable[..., Front]  # a learner's `learn(data, settings, generator)`

FOLDS = 5
FOLD_EFFORT = 0.15  # of the fit's own: more effort finds better training figures, but much the same held-out ones
FEWEST_ROWS = 20  # with fewer, held-out figures would be noise
# Once so much has been held out, further folds would hardly narrow the intervals.
ENOUGH_ROWS = 4000
ENOUGH_OF_THE_RAREST = 200
FEWEST_OF_THE_RAREST = 10_000  # rows that a fold keeps, if its learner asks for only a part of a large table
MOST_ROWS_HELD = 20_000  # in one fold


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
        positions = self.front.within(model.cost) or [0]
        sizes = np.array([self.front.front_[position].n_conditions for position in positions])
        distances = np.abs(np.log((sizes + 0.1) / (model.n_conditions + 0.1)))
        if model.n_conditions < self.front.model_.n_conditions:
            distances[sizes > max(model.n_conditions, sizes[0])] = np.inf
        return positions[np.flatnonzero(distances == distances.min())[-1]]


def _canonical(question: Question, roles: Roles) -> tuple[Array, Array]:
    """The rows in an order of their own, and their weights. Equal rows are merged if the weights are counts."""
    data = question.data
    ignored = set(roles.exclude or ()) - {roles.group, roles.exposure, roles.time}

    def keys() -> Iterator[Array]:
        yield question.strata.astype(np.int64)
        if roles.group is not None:
            yield subject_numbers(data, roles.group)
        for attribute, column in zip(data.attributes, data.columns, strict=True):
            if attribute.name not in ignored:
                yield ranks_of(attribute, column)
        if weighting_of(data, roles.weighting) == "sampling":
            yield np.unique(data.weights, return_inverse=True)[1]
            yield np.arange(len(data))

    return merge_rows(keys(), data.weights)


@dataclass(frozen=True, eq=False)
class Deal:
    """The training rows, and how much of each one's weight each fold holds out."""

    table: Dataset
    outcomes: Outcomes
    subjects: Array | None
    held: list[Array]
    stride: int = 1  # a fold learns from one row in so many


def deal(
    question: Question, roles: Roles, n_folds: int, generator: np.random.Generator, most_rows: float = math.inf
) -> Deal:
    """Stratified folds, and only as many of them as the table needs. A count is dealt like that many rows."""
    rows, weights = _canonical(question, roles)
    table = replace(question.data.take(rows), weights=weights)
    strata = question.strata[rows]
    subjects = None if roles.group is None else subject_numbers(question.data, roles.group)[rows]
    n_parts = max(n_folds, len(rows) // MOST_ROWS_HELD)
    if subjects is None and weighting_of(question.data, roles.weighting) == "counts":
        units = weights
        shares = held_out_counts(strata, weights, n_parts, generator)
    else:
        units = np.ones(len(rows)) if subjects is None else 1 / np.bincount(subjects)[subjects]
        numbers = fold_numbers(strata, n_parts, generator, subjects)
        shares = (weights * (numbers == fold) for fold in range(n_parts))
    if (units.sum() if subjects is None else len(rows)) < FEWEST_ROWS:
        n_folds = 0
    needed = max(ENOUGH_ROWS / units.sum(), ENOUGH_OF_THE_RAREST / np.bincount(strata, units).min())
    held = list(islice(shares, min(n_folds, math.ceil(n_parts * needed - 1e-9))))
    stride = min(len(rows) / most_rows, np.bincount(strata).min() / FEWEST_OF_THE_RAREST)
    return Deal(table, question.outcomes.take(rows), subjects, held, max(1, int(stride)))


def _fold_settings(settings: Any, n_jobs: int) -> Any:
    changes: dict[str, Any] = {"n_jobs": n_jobs}
    if hasattr(settings, "effort"):
        changes["effort"] = settings.effort * FOLD_EFFORT
    return replace(settings, **changes | getattr(settings, "_for_folds", dict)())


def _fold(dealt: Deal, held: Array, search: Callable[[Dataset], Front], seconds: float, halt: Array) -> Fold | None:
    """None if the other rows cannot answer the question, as when they lack a required attribute or any event."""
    kept = (dealt.table.weights - held) * (np.arange(len(held)) % dealt.stride == 0)
    if halt[0] or not held.any() or not kept.any():
        return None
    try:
        with limited_to(seconds, halt), no_notes():
            front = search(replace(dealt.table, weights=kept).take(kept > 0))
    except InputError:
        return None
    rows = np.flatnonzero(held)
    outcomes = replace(dealt.outcomes.take(rows), weights=held[rows])
    return Fold(front, dealt.table.take(rows), outcomes, None if dealt.subjects is None else dealt.subjects[rows])


def run_folds(question: Question, settings: Any, search: Search, n_folds: int) -> list[Fold]:
    """`settings` must be settled, so that every fold answers one question. Folds run side by side."""
    dealer, searcher = np.random.default_rng(settings.random_state % 2**32).spawn(2)
    dealt = deal(question, Roles.of(settings), n_folds, dealer, getattr(settings, "_MOST_FOLD_ROWS", math.inf))
    if not dealt.held:
        return []
    n_cores = thread_count(settings.n_jobs)
    n_threads = min(n_cores, len(dealt.held))
    settings = _fold_settings(settings, n_cores // n_threads)
    seconds = seconds_left() / math.ceil(len(dealt.held) / n_threads)
    tasks = [
        partial(_fold, dealt, held, partial(search, settings=settings, generator=generator), seconds)
        for held, generator in zip(dealt.held, searcher.spawn(len(dealt.held)), strict=True)
    ]
    with TaskThreads(n_threads) as threads:
        return [fold for fold in threads.results(tasks) if fold]
