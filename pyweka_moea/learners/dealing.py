"""Which training rows validation holds out: a few folds at random, or the latest rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.evidence import column_position, ranks_of, subject_numbers, weighting_of
from pyweka_moea.data.time_order import TimeSplit
from pyweka_moea.encoding.merging import merge_rows
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import InputError
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.folds import fold_numbers, held_out_counts
from pyweka_moea.structure.condition import Condition

FEWEST_ROWS = 20  # with fewer, held-out figures would be noise
# Once so much has been held out, further folds would cost time and hardly narrow the intervals.
ENOUGH_ROWS = 4000
ENOUGH_OF_THE_RAREST = 200
MOST_ROWS_HELD = 20_000  # in one fold


@dataclass(frozen=True, eq=False)
class Deal:
    """The training rows in an order of their own, and how much of each one's weight each fold holds out."""

    table: Dataset
    outcomes: Outcomes
    strata: Array
    subjects: Array | None
    has_counts: bool
    held: tuple[Array, ...] = ()
    latest: str = ""  # the condition that the held-out rows meet, if they are the latest

    def shares(self, weights: Array, n_parts: int, generator: np.random.Generator) -> Iterator[Array]:
        """Stratified parts of these weights. A count is dealt like that many rows, and a subject's rows as one."""
        if self.has_counts and self.subjects is None:
            return held_out_counts(self.strata, weights, n_parts, generator)
        rows = weights > 0
        numbers = np.full(len(weights), -1)
        subjects = None if self.subjects is None else self.subjects[rows]
        numbers[rows] = fold_numbers(self.strata[rows], n_parts, generator, subjects)
        return (weights * (numbers == part) for part in range(n_parts))


def _in_order(question: Question, roles: Roles, time: str | None = None) -> Deal:
    """The order in which the rows came must not show. Equal rows are merged if the weights are counts."""
    data = question.data
    ignored = set(roles.exclude or ()) - (replace(roles, exclude=None).left_out | {time})
    subjects = None if roles.group is None else subject_numbers(data, roles.group)
    has_counts = weighting_of(data, roles.weighting) == "counts"

    def keys() -> Iterator[Array]:
        yield question.strata.astype(np.int64)
        if subjects is not None:
            yield subjects
        for attribute, column in zip(data.attributes, data.columns, strict=True):
            if attribute.name not in ignored:
                yield ranks_of(attribute, column)
        if not has_counts:
            yield np.unique(data.weights, return_inverse=True)[1]
            yield np.arange(len(data))

    rows, weights = merge_rows(keys(), data.weights)
    table = replace(data.take(rows), weights=weights)
    subjects = None if subjects is None else subjects[rows]
    return Deal(table, question.outcomes.take(rows), question.strata[rows], subjects, has_counts)


def deal(question: Question, roles: Roles, n_folds: int, generator: np.random.Generator) -> Deal:
    """At random, into only as many of the folds as the table needs."""
    dealt = _in_order(question, roles)
    weights, subjects = dealt.table.weights, dealt.subjects
    rows = weights if dealt.has_counts else np.ones(len(weights))
    if rows.sum() < FEWEST_ROWS:
        return dealt
    units = rows if subjects is None else 1 / np.bincount(subjects)[subjects]
    needed = max(ENOUGH_ROWS / units.sum(), ENOUGH_OF_THE_RAREST / np.bincount(dealt.strata, units).min())
    n_parts = max(n_folds, len(weights) // MOST_ROWS_HELD)
    n_needed = min(n_folds, math.ceil(n_parts * needed - 1e-9))
    return replace(dealt, held=tuple(islice(dealt.shares(weights, n_parts, generator), n_needed)))


def deal_by_time(question: Question, roles: Roles, split: TimeSplit) -> Deal:
    """One fold, of the latest rows."""
    dealt = _in_order(question, roles, split.column)
    table = dealt.table
    is_earlier, is_later = split.sides(table, table.weights if dealt.has_counts else None)
    if not (is_earlier.any() and is_later.any()):
        raise InputError(f"{table.source}: validation by {split.column!r} leaves no earlier rows, or no later ones")
    position = column_position(table, split.column, "order the rows by")
    latest = Condition(position, low=float(table.columns[position][is_later].min())).text(table.attributes[position])
    table = replace(table, weights=table.weights * (is_earlier | is_later))
    return replace(dealt, table=table, held=(table.weights * is_later,), latest=latest)
