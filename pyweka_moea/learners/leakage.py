"""Finds columns that give the outcome away, as one does that was filled in after the outcome was known.

With the rows in the order of such a column, neighbours have nearly the same outcome. That holds for a copy under other
labels, for a logarithm and for any other function, and no model need be fitted to see it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.evidence import is_present, ranks_of
from pyweka_moea.encoding.roles import Question

FEWEST_ROWS = 100  # in fewer, an honest column may happen to be perfect
MOST_ROWS = 20_000  # a sample of so many tells as much
GIVEN_AWAY = 0.04  # neighbours' differences, over any two rows'; more would name honest columns that are just strong
FOLLOWS_TIME = 0.3  # a date's rank correlation with the follow-up of censored rows, which no earlier date raises


def _ranks(values: Array) -> Array:
    _, levels, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[levels]


def _is_given_away(in_order: Array, are_labels: bool) -> bool:
    if are_labels:
        shares = np.unique(in_order, return_counts=True)[1] / len(in_order)
        changes = np.count_nonzero(np.diff(in_order)) - (len(shares) - 1)  # even a copy changes once for each label
        return bool(changes / len(in_order) < GIVEN_AWAY * (1 - shares @ shares))
    ranks = _ranks(in_order)
    return bool(np.mean(np.diff(ranks) ** 2) < GIVEN_AWAY * 2 * ranks.var())


def _is_exit_date(attribute: Attribute, column: Array, times: Array, is_censored: Array) -> bool:
    """Of the rows that are still event-free, those that entered later were followed for less long, and never longer."""
    rows = is_censored & is_present(attribute, column)
    if attribute.kind != "date" or rows.sum() < 2 or not (np.ptp(column[rows]) and np.ptp(times[rows])):
        return False
    correlation = np.corrcoef(_ranks(column[rows]), _ranks(times[rows]))[0, 1]
    return bool(correlation > max(FOLLOWS_TIME, 3 / np.sqrt(rows.sum())))


def giveaways(question: Question, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each such column among these, and the name of what it gives away."""
    data, schema = question.data, question.schema
    if len(data) < FEWEST_ROWS or len(schema.attributes) < 2:
        return
    rows = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]  # a sorted file must not make ties look alike
    outcomes = question.outcomes.take(rows)
    columns = {
        attribute.name: (attribute, column) for attribute, column in zip(data.attributes, data.columns, strict=True)
    }
    for name in names:
        attribute, column = columns[name][0], columns[name][1][rows]
        order = np.argsort(ranks_of(attribute, column), kind="stable")
        values, spans = outcomes.values[order], outcomes.spans_or_ones[order]
        if _is_given_away(values, schema.has_classes or bool(schema.horizons)):
            yield name, schema.target.name
        elif schema.span and schema.horizons:
            if _is_given_away(spans, False) or _is_exit_date(attribute, column[order], spans, values == 0):
                yield name, schema.span.name
        elif schema.span and _is_given_away(values / spans.clip(np.finfo(float).tiny), False):
            yield name, schema.target.name
