"""The training rows as the memetic search sees them: every value that some row has, numbered through all attributes."""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.learners.papers.voting.decoding import BLANK, condition_sizes


class ValueGrid(NamedTuple):
    """Each attribute ends with a blank value that no row has: a rule that takes it leaves the attribute out."""

    by_row: Array  # [row, attribute]
    by_attribute: Array
    first: Array  # each attribute's first value, and the total
    choices: Array  # how many values a rule may take; the blank is not always among them
    codes: Array  # each value as a gene of a rule set
    conditions: Array  # what each value adds to the size, if conditions are limited
    labels: Array
    costs: Array
    keys: Array  # [class, value]; a table's key is the sum of its points' keys
    guide: Array  # [class, value]: the weights of a linear model, for seeding


def new_grid(training: Training, columns: Array, is_sparse: bool, generator: np.random.Generator) -> ValueGrid:
    """In the paper's rules, a label that no row has can switch an attribute off. The blank does that in its place."""
    by_attribute = np.empty(columns.shape, np.uint32)
    first = [0]
    codes: list[Array] = []
    conditions: list[Array] = []
    choices = []
    for feature, column, numbered in zip(training.features, columns, by_attribute, strict=True):
        is_used = np.bincount(column, minlength=feature.n_codes) > 0
        used = np.flatnonzero(is_used)
        numbered[:] = (first[-1] + np.cumsum(is_used) - 1)[column]
        first.append(first[-1] + len(used) + 1)
        codes += [used, np.array([BLANK])]
        choices.append(len(used) + (is_sparse or not is_used.all()))
        conditions += [np.append(condition_sizes(feature), 1)[used], np.array([0])]  # "is missing" counts one
    # Tables share a key if they differ only at blanks, or equally in all classes.
    keys = generator.integers(0, 2**64, (training.n_classes, first[-1]), dtype=np.uint64)
    keys[:, np.array(first[1:]) - 1] = 0
    keys[0] -= keys.sum(axis=0)
    return ValueGrid(
        np.ascontiguousarray(by_attribute.T),
        by_attribute,
        np.array(first),
        np.array(choices),
        np.concatenate(codes),
        np.concatenate(conditions) * is_sparse,
        training.labels,
        training.costs,
        keys,
        np.zeros(keys.shape),
    )


def rule_set_of(grid: ValueGrid, points: Array) -> Array:
    """A points table as rules. Blanks come last in a class, and a rule of nothing but blanks is dropped."""
    rules = []
    for label, table in enumerate(points):
        genes = np.repeat(grid.codes, table).reshape(len(grid.choices), -1).T
        genes = genes[(genes != BLANK).any(axis=1)]
        rules.append(np.column_stack([genes, np.full(len(genes), label)]))
    return np.concatenate(rules)
