"""Fits the tabu search's work counter to measured CPU time, and prints the coefficients beside those in use.

Only their proportions matter: they make a unit of work take about as long on one shape of table as on another.
"""

import itertools
import time

import numpy as np
import pandas as pd
from common import show
from scipy.optimize import nnls

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.jit.rng import new_rng
from pyweka_moea.learners.papers.voting import tabu
from pyweka_moea.learners.papers.voting.filling import filled_columns, modes
from pyweka_moea.learners.papers.voting.grid import new_grid
from pyweka_moea.learners.papers.voting.seeding import fit_guide, reshape
from pyweka_moea.search.encoding.training import prepare

ROWS, ATTRIBUTES, VALUES, CLASSES, RULES_A_CLASS = (150, 1000, 10_000), (6, 30), (3, 10), (2, 6), (1, 5)
WORK = 3e7
COEFFICIENTS = [
    *("PER_STEP", "PER_ROW", "PER_ROW_AND_CLASS", "PER_TABLE_CELL"),
    *("PER_CLOSE_ROW", "PER_CLOSE_ROW_AND_ATTRIBUTE", "PER_CLOSE_ROW_AND_CLASS"),
]


def additive_table(n_rows, n_attributes, n_values, n_classes, generator):
    codes = generator.integers(0, n_values, (n_attributes, n_rows), dtype=np.int32)
    effects = generator.normal(size=(n_attributes, n_values, n_classes))
    scores = effects[np.arange(n_attributes)[:, None], codes].sum(axis=0) + generator.normal(size=(n_rows, n_classes))
    sizes = [*[n_values] * n_attributes, n_classes]
    attributes = tuple(Attribute(f"a{i}", "nominal", tuple(map(str, range(size)))) for i, size in enumerate(sizes))
    return Dataset("", attributes, (*codes, scores.argmax(axis=1).astype(np.int32)), np.ones(n_rows))


def timed_search(shape, generator):
    """How often each coefficient was counted, and the nanoseconds."""
    *table_shape, rules_a_class = shape
    training = prepare(additive_table(*table_shape, generator), None)
    grid = new_grid(training, filled_columns(training, modes(training)), False, generator)
    fit_guide(grid, generator)
    (n_rows, n_attributes), n_classes, rng = grid.by_row.shape, training.n_classes, new_rng(generator)
    points = np.zeros(grid.guide.shape, np.int32)
    reshape(grid, points, np.full(n_classes, rules_a_class), float(rules_a_class), 0.5, 0, rng)
    board, confusion, halt = tabu.new_board(grid, points), np.zeros((n_classes, n_classes)), np.zeros(1, np.uint8)
    start = time.process_time_ns()
    steps, close = tabu.tabu_search(grid, board, np.eye(n_classes), 0, 1.0, WORK, confusion, rng, halt)
    nanoseconds = time.process_time_ns() - start
    by_step = [1, n_rows, n_rows * n_classes, points.size]
    return [*np.multiply(steps, by_step), *np.multiply(close, [1, n_attributes, n_classes])], nanoseconds


if __name__ == "__main__":
    generator, shapes = (
        np.random.default_rng(1),
        list(itertools.product(ROWS, ATTRIBUTES, VALUES, CLASSES, RULES_A_CLASS)),
    )
    timed_search(shapes[0], generator)  # loads the kernels
    counts, times = map(np.array, zip(*(timed_search(shape, generator) for shape in shapes), strict=True))
    relative = counts / times[:, None]  # so that every shape's error counts alike
    in_use = [getattr(tabu, name) for name in COEFFICIENTS]
    table = pd.DataFrame({"in use": in_use, "fitted": nnls(relative, np.ones(len(times)))[0]}, COEFFICIENTS)
    show(table)
    print(f"Nanoseconds for a unit of work, over {len(shapes)} shapes:\n")
    show((1 / (relative @ table)).quantile([0, 0.1, 0.5, 0.9, 1]))
