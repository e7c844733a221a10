"""Tabu search on a points table, with every neighbour's gain known exactly at each step.

A move takes one point of one class from one value of an attribute to another value. No row has both values, so the
move's gain is `lower[class, old] + raise[class, new]`, and only rows within a point of changing class contribute.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import inlined, inner, kernel
from pyweka_moea.jit.rng import random_bits, uniform
from pyweka_moea.learners.papers.voting.grid import ValueGrid

VISITED_ENTRIES = 1 << 13  # more than most searches' steps, in 64 KB; a collision only forgets a table
NO_MOVE = -1

# The work counter, in about a nanosecond each. These were fitted to measured time on 48 shapes of table. They decide
# where a search stops, so changing one changes what a seed gives.
PER_STEP = 100
PER_ROW = 0.8
PER_ROW_AND_CLASS = 0.2
PER_TABLE_CELL = 5
PER_CLOSE_ROW = 4
PER_CLOSE_ROW_AND_ATTRIBUTE = 1.2
PER_CLOSE_ROW_AND_CLASS = 1.5


class Board(NamedTuple):
    points: Array  # [class, value]
    best_points: Array
    scores: Array  # [class, row]: points << shift, with the class in the low bits so that the first of equals wins
    top: Array
    runner_up: Array
    close_rows: Array
    raised: Array
    lowered: Array
    visited: Array
    shift: int


def new_board(grid: ValueGrid, points: Array) -> Board:
    n_classes = len(points)
    n_rows = len(grid.labels)
    return Board(
        points.copy(),
        points.copy(),
        np.empty((n_classes, n_rows), np.int32),
        np.empty(n_rows, np.int32),
        np.empty(n_rows, np.int32),
        np.empty(n_rows + 1, np.uint32),
        np.empty(points.shape),
        np.empty(points.shape),
        np.zeros(VISITED_ENTRIES, np.uint64),
        (n_classes - 1).bit_length(),
    )


@inner
def score_rows(grid: ValueGrid, board: Board, points: Array) -> None:
    for label in range(len(points)):
        scores = board.scores[label]
        table = points[label]
        for row in range(len(scores)):
            total = 0
            for value in grid.by_row[row]:
                total += table[value]
            scores[row] = (total << board.shift) + len(points) - 1 - label


@inner
def _rank_rows(board: Board) -> None:
    top = board.top
    runner_up = board.runner_up
    first = board.scores[0]
    second = board.scores[1]
    for row in range(len(top)):
        top[row] = max(first[row], second[row])
        runner_up[row] = min(first[row], second[row])
    for label in range(2, len(board.scores)):
        scores = board.scores[label]
        for row in range(len(top)):
            runner_up[row] = max(runner_up[row], min(top[row], scores[row]))
            top[row] = max(top[row], scores[row])


@inlined
def _class_of(board: Board, score: int) -> np.uint64:
    return unsigned(len(board.scores) - 1 - (score & ((1 << board.shift) - 1)))


@inner
def price_moves(grid: ValueGrid, board: Board, gain: Array) -> int:
    """Fill `raised` and `lowered`. Returns the number of rows that a point could change."""
    point = 1 << board.shift
    n_close = 0
    _rank_rows(board)
    for row in range(len(board.top)):
        board.close_rows[unsigned(n_close)] = row
        n_close += board.top[row] - board.runner_up[row] < point
    for label in range(len(board.raised)):
        for value in range(board.raised.shape[1]):
            board.raised[label, value] = board.lowered[label, value] = 0.0
    for row in board.close_rows[:n_close]:
        winner = _class_of(board, board.top[row])
        second = _class_of(board, board.runner_up[row])
        gains = gain[grid.labels[row]]
        values = grid.by_row[row]
        change = grid.costs[row] * (gains[second] - gains[winner])
        lowered = board.lowered[winner]
        raised = board.raised[second]
        for value in values:
            lowered[value] += change
            raised[value] += change
        for label in range(len(gains) if len(gains) > 2 else 0):  # other classes that a point would make win
            if board.top[row] - point < board.scores[label, row] < board.runner_up[row]:
                change = grid.costs[row] * (gains[label] - gains[winner])
                raised = board.raised[label]
                for value in values:
                    raised[value] += change
    return n_close


@inlined
def _best_move(grid: ValueGrid, board: Board, key: np.uint64, room: int, noise: float, rng: Array) -> tuple[int, ...]:
    """The best move to a table not yet visited, as (class, attribute, old value, new value), or NO_MOVE."""
    move = (NO_MOVE, 0, 0, 0)
    best = -np.inf
    for label in range(len(board.points)):
        raised = board.raised[label]
        keys = grid.keys[label]
        for attribute in range(len(grid.choices)):
            start = grid.first[attribute]
            for old in range(start, start + grid.choices[attribute]):
                if board.points[label, unsigned(old)] == 0:
                    continue
                base = board.lowered[label, unsigned(old)] + noise * uniform(rng)
                for new in range(start, start + grid.choices[attribute]):
                    if base + raised[unsigned(new)] > best:
                        reached = key + keys[new] - keys[old]
                        fits = grid.conditions[new] - grid.conditions[old] <= room
                        if fits and reached != key and board.visited[reached % unsigned(VISITED_ENTRIES)] != reached:
                            move = (label, attribute, old, new)
                            best = base + raised[new]
    return move


@inlined
def _play(grid: ValueGrid, board: Board, label: int, attribute: int, old: int, new: int) -> None:
    board.points[label, old] -= 1
    board.points[label, new] += 1
    scores = board.scores[label]
    column = grid.by_attribute[attribute]
    point = np.int32(1 << board.shift)
    old_value = np.uint32(old)
    new_value = np.uint32(new)
    for row in range(len(scores)):
        scores[row] += np.int32(point * (column[row] == new_value)) - np.int32(point * (column[row] == old_value))


@inlined
def _copy(source: Array, target: Array) -> None:
    for label in range(len(source)):
        for value in range(source.shape[1]):
            target[label, value] = source[label, value]


@kernel
def tabu_search(
    grid: ValueGrid,
    board: Board,
    gain: Array,
    room: int,
    noise: float,
    work: float,
    confusion: Array,
    rng: Array,
    halt: Array,
) -> tuple[int, int]:
    """Leave the best table seen in `best_points`, and its confusion matrix in `confusion`.

    `room` is how many conditions may be added, and `noise` how much chance may add to a move's gain. The search ends
    when it has counted `work`. Returns what it counted: the steps, and their close rows.
    """
    score_rows(grid, board, board.points)
    n_classes, n_rows = board.scores.shape
    step_work = PER_STEP + n_rows * (PER_ROW + PER_ROW_AND_CLASS * n_classes) + PER_TABLE_CELL * board.points.size
    close_work = PER_CLOSE_ROW + PER_CLOSE_ROW_AND_ATTRIBUTE * len(grid.choices) + PER_CLOSE_ROW_AND_CLASS * n_classes
    key = random_bits(rng)
    ahead = 0.0  # this table's gain over the best so far
    used = 0
    steps = 0
    close_rows = 0
    while steps * step_work + close_rows * close_work < work and not halt[0]:
        board.visited[key % unsigned(VISITED_ENTRIES)] = key
        steps += 1
        close_rows += price_moves(grid, board, gain)
        label, attribute, old, new = _best_move(grid, board, key, room - used, noise, rng)
        if label == NO_MOVE:
            break
        ahead += board.lowered[label, old] + board.raised[label, new]
        used += grid.conditions[new] - grid.conditions[old]
        key += grid.keys[label, new] - grid.keys[label, old]
        _play(grid, board, label, attribute, old, new)
        if ahead >= 0:
            _copy(board.points, board.best_points)
            ahead = 0.0
    score_rows(grid, board, board.best_points)
    _rank_rows(board)
    for row in range(n_rows):
        confusion[grid.labels[row], _class_of(board, board.top[row])] += grid.costs[row]
    return steps, close_rows
