"""Starting points for the tabu search: rules added and deleted under the guidance of a linear model."""

import math

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.jit.rng import below, uniform
from pyweka_moea.learners.papers.voting.grid import ValueGrid

LEARNING_RATE = 0.7  # Adagrad shrinks it by itself; a first step of this size moves a weight by about a half
LEAST_SLOPE = 0.01  # a row that is predicted this well is skipped, which spares most updates on clean data
PASSES = 40  # over a small table, whose weights need that many to settle
FEWEST_DRAWS = 2000  # fewer would be quicker, and leave the guide too noisy to start from
MOST_DRAWS = 30_000  # the guide is rounded to a few points, so more rows would not show
USUAL_UPDATES = 6e6  # beyond the fewest draws: a few hundredths of a second
MOST_UPDATES = 5e7  # even for the fewest draws, since Ctrl-C has to wait for them


@kernel
def _descend(grid: ValueGrid, sample: Array, squares: Array, odds: Array) -> None:
    """Softmax regression by Adagrad, into `grid.guide`."""
    for row in sample:
        values = grid.by_row[row]
        highest = -np.inf
        total = 0.0
        for label in range(len(odds)):
            odds[label] = 0.0
            for value in values:
                odds[label] += grid.guide[label, value]
            highest = max(highest, odds[label])
        for label in range(len(odds)):
            odds[label] = math.exp(odds[label] - highest)
            total += odds[label]
        for label in range(len(odds)):
            slope = (label == grid.labels[row]) - odds[label] / total
            if abs(slope) > LEAST_SLOPE:
                for value in values:
                    squares[label, value] += slope * slope
                    grid.guide[label, value] += LEARNING_RATE * slope / math.sqrt(squares[label, value])


def fit_guide(grid: ValueGrid, generator: np.random.Generator) -> None:
    """The smooth model sees patterns that no single move leads to, such as counting the crosses in tic-tac-toe."""
    updates_a_draw = len(grid.guide) * len(grid.choices)
    affordable = min(FEWEST_DRAWS + USUAL_UPDATES / updates_a_draw, MOST_UPDATES / updates_a_draw)
    n_draws = int(min(max(PASSES * len(grid.labels), FEWEST_DRAWS), affordable, MOST_DRAWS))
    draws = generator.multinomial(n_draws, grid.costs / grid.costs.sum())
    sample = generator.permutation(np.repeat(np.arange(len(draws)), draws))
    _descend(grid, sample, np.ones(grid.guide.shape), np.zeros(len(grid.guide)))
    # Only differences within an attribute matter, so its weights are centred on those of its blank, which are 0.
    n_values = np.diff(grid.first)
    means = np.add.reduceat(grid.guide, grid.first[:-1], axis=1) / (n_values - 1)
    grid.guide[:] -= np.repeat(means, n_values, axis=1)
    grid.guide[:, grid.first[1:] - 1] = 0
    grid.guide[:] /= np.abs(grid.guide).max() or 1.0


@inner
def _most_wanting(table: Array, guide: Array, sign: int, scale: float, noise: float, rng: Array) -> int:
    """The value that most lacks a point (sign 1), or that can best spare one (sign -1)."""
    chosen = 0
    best = -np.inf
    for value in range(len(table)):
        want = sign * (scale * guide[value] - table[value]) + noise * uniform(rng)
        if want > best and table[value] + sign >= 0:
            chosen = value
            best = want
    return chosen


@inlined
def _kick(table: Array, rng: Array) -> None:
    """Move a point to a random value, from the first value that has one, counting round from a random place."""
    start = below(rng, len(table))
    for step in range(len(table)):
        old = (start + step) % len(table)
        if table[old] > 0:
            table[old] -= 1
            table[below(rng, len(table))] += 1
            return


@kernel
def reshape(grid: ValueGrid, points: Array, rules: Array, scale: float, noise: float, kicks: int, rng: Array) -> None:
    """Add or delete rules until each class has `rules[class]`, then move `kicks` points at random.

    The points follow `scale` times the guide, which chance may outweigh by up to `noise` points.
    """
    for label in range(len(points)):
        for attribute in range(len(grid.choices)):
            start = grid.first[attribute]
            table = points[label, start : start + grid.choices[attribute]]
            guide = grid.guide[label, start : start + grid.choices[attribute]]
            lacking = rules[label]
            for count in table:
                lacking -= count
            sign = 1 if lacking > 0 else -1
            for _ in range(abs(lacking)):
                table[_most_wanting(table, guide, sign, scale, noise, rng)] += sign
    for _ in range(kicks):
        label = below(rng, len(points))
        attribute = below(rng, len(grid.choices))
        table = points[label, grid.first[attribute] : grid.first[attribute] + grid.choices[attribute]]
        _kick(table, rng)


@kernel
def fit_within(grid: ValueGrid, points: Array, kept: Array, most_conditions: int, scale: float, rng: Array) -> int:
    """Copy the most telling points into `kept`, which is zero, and the rest as blanks. Returns the room left."""
    room = most_conditions
    for _ in range(most_conditions):
        best = -np.inf
        best_label = 0
        best_value = 0
        for label in range(len(points)):
            for value in range(points.shape[1]):
                if kept[label, value] < points[label, value] and 0 < grid.conditions[value] <= room:
                    merit = scale * grid.guide[label, value] - kept[label, value] + uniform(rng)
                    if merit > best:
                        best = merit
                        best_label = label
                        best_value = value
        if best == -np.inf:
            break
        kept[best_label, best_value] += 1
        room -= grid.conditions[best_value]
    for label in range(len(points)):
        for attribute in range(len(grid.choices)):
            blank = grid.first[attribute + 1] - 1
            for value in range(grid.first[attribute], blank + 1):
                kept[label, blank] += points[label, value] - (kept[label, value] if value < blank else 0)
    return room
