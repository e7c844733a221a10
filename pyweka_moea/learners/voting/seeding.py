"""Starting points for the tabu search: rules added and deleted under the guidance of a linear model."""

import math

import numpy as np

from pyweka_moea.compiled.jit import inner, kernel
from pyweka_moea.compiled.rng import below, uniform
from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.voting.tabu import Grid

LEARNING_RATE = 0.7


@kernel
def _descend(grid: Grid, sample: Array, squares: Array, odds: Array) -> None:
    """Softmax regression by Adagrad, into `grid.guide`."""
    for row in sample:
        values, highest, total = grid.by_row[row], -np.inf, 0.0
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
            if abs(slope) > 0.01:
                for value in values:
                    squares[label, value] += slope * slope
                    grid.guide[label, value] += LEARNING_RATE * slope / math.sqrt(squares[label, value])


def fit_guide(grid: Grid, generator: np.random.Generator) -> None:
    """The smooth model sees patterns that no single move leads to, such as counting the crosses in tic-tac-toe."""
    n_draws = int(np.clip(40 * len(grid.labels), 2000, 6e6 / len(grid.guide) / len(grid.choices) + 2000))
    draws = generator.multinomial(min(n_draws, 30_000), grid.costs / grid.costs.sum())
    sample = generator.permutation(np.repeat(np.arange(len(draws)), draws))
    _descend(grid, sample, np.ones(grid.guide.shape), np.zeros(len(grid.guide)))
    for start, stop in zip(grid.first, grid.first[1:] - 1, strict=False):
        block = grid.guide[:, start:stop]
        used = block.any(axis=0)
        if used.any():
            block[:, used] -= block[:, used].mean(axis=1, keepdims=True)
    grid.guide[:] /= max(np.abs(grid.guide).max(), 1e-12)


@inner
def _most_wanting(table: Array, guide: Array, sign: int, scale: float, noise: float, rng: Array) -> int:
    """The value that most lacks a point (sign 1), or that can best spare one (sign -1)."""
    chosen, best = 0, -np.inf
    for value in range(len(table)):
        want = sign * (scale * guide[value] - table[value]) + noise * uniform(rng)
        if want > best and table[value] + sign >= 0:
            chosen, best = value, want
    return chosen


@kernel
def reshape(grid: Grid, points: Array, rules: Array, scale: float, noise: float, kicks: int, rng: Array) -> None:
    """Add or delete rules until each class has `rules[class]`, then move `kicks` points at random."""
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
    while kicks > 0:
        label, attribute = below(rng, len(points)), below(rng, len(grid.choices))
        old = grid.first[attribute] + below(rng, grid.choices[attribute])
        if points[label, old] > 0:
            points[label, old] -= 1
            points[label, grid.first[attribute] + below(rng, grid.choices[attribute])] += 1
            kicks -= 1


@kernel
def fit_within(grid: Grid, points: Array, most_conditions: int, scale: float, rng: Array) -> int:
    """Blank the least telling conditions until few enough are left. Returns how many more there is room for."""
    while True:
        room, least, found = most_conditions, np.inf, (0, 0, 0)
        for label in range(len(points)):
            for attribute in range(len(grid.choices)):
                for value in range(grid.first[attribute], grid.first[attribute + 1] - 1):
                    if points[label, value] > 0:
                        room -= points[label, value] * grid.conditions[value]
                        merit = scale * grid.guide[label, value] - points[label, value] + uniform(rng)
                        if merit < least:
                            least, found = merit, (label, value, grid.first[attribute + 1] - 1)
        if room >= 0:
            return room
        points[found[0], found[1]] -= 1
        points[found[0], found[2]] += 1
