"""A card for many classes prints a starting total for each, and `max_points` bounds it like any other line.

A class's *start* is its total in a row that gets the least from all its lines, and a line's *floor* is its term in that
row. Once every term counts from its floor, a start is just an intercept, which can be rounded within bounds. Only the
differences between starts matter.
"""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.cards.problem import CardProblem
from pyweka_moea.learners.cards.vocabulary import Line
from pyweka_moea.models.card import is_joint, is_tested, most_steps


def most_start(problem: CardProblem) -> int:
    """Points that the user typed are kept, so the starts may range as widely as those do."""
    return max(problem.settings.max_points, int(np.ptp(np.nan_to_num(problem.typed))))


def line_floors(problem: CardProblem, lines: tuple[Line, ...], rises: Array) -> Array:
    """Of the fixed lines and then of these. A ramp's is a part of its whole rise."""
    floors = np.zeros(len(rises))
    if problem.rows.n_scores == 1:  # its offset does not print as points
        return floors
    for number, rule in enumerate(problem.written, problem.rows.n_scores):
        if not is_tested(rule) or (is_joint(rule) and rises[number] < 0):
            floors[number] = most_steps(rule)
    floors[problem.n_fixed :] = rises[problem.n_fixed :] < 0
    vocabulary = problem.vocabulary
    for numbers, tests in vocabulary.tables(lines):
        own, cells = problem.n_fixed + np.array(numbers), vocabulary.cells(tests)
        is_kept = vocabulary.features[tests[0].feature].index in problem.written_attributes
        floors[own] = 0 if is_kept else cells[:, (rises[own] @ cells).argmin()]
    return floors


def lifts(problem: CardProblem, lines: tuple[Line, ...], at_floors: Array) -> Array:
    """By score: its start less its intercept, from what each line gives at its floor."""
    return np.bincount(problem.line_scores(lines), at_floors)
