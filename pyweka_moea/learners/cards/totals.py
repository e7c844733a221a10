"""Chooses whole points from a pool for a card with a `max_total`, since rounding to so few points would lose much.

With the quadratic loss of `selection` and the best scale, points p gain (pulls @ p) ** 2 / (2 * p @ hessian @ p). A
move takes one of a line's points or all of them, and gives them to another line. It may also only take, or only give.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inner, kernel
from pyweka_moea.learners.cards.selection import FORBIDDEN, LEAST_GAIN, Pool, Prices, priced
from pyweka_moea.learners.cards.vocabulary import Line, Vocabulary

STARTS = 5  # totals from which the moves set out, since they cannot make a scale much finer
NATS_PER_POINT = 0.03  # between cards that fit alike, smaller numbers are easier to add


class Points(NamedTuple):
    hessian: Array
    pulls: Array
    most_total: int
    most_points: int  # of one attribute
    cells: Array  # [line, cell]: 1 in the rows of its attribute's table to which the line gives points
    first_cells: Array  # by table, and then one past the last
    held: Array  # by line
    is_on: Array  # scratch


@inner
def loss_of(pull: float, square: float) -> float:
    return -pull * pull / (2 * square) if pull > 0 and square > 0 else 0.0


@inner
def span_of(points: Points, table: int) -> float:
    """The points of an attribute's riskiest bin, less those of its safest."""
    least = np.inf
    most = -np.inf
    for cell in range(points.first_cells[table], points.first_cells[table + 1]):
        level = 0.0
        for line in range(len(points.held)):
            level += points.held[line] * points.cells[line, cell]
        least = min(least, level)
        most = max(most, level)
    return most - least


@inner
def price_of(pool: Pool, prices: Prices, points: Points, raised: int) -> float:
    """Infinite if the points break a limit, or if the line that has just been given some clashes with another."""
    for line in range(len(points.held)):
        points.is_on[line] = points.held[line] != 0
        if raised >= 0 and points.is_on[line] and pool.clashes[raised, line]:
            return np.inf
    total = 0.0
    for table in range(len(points.first_cells) - 1):
        span = span_of(points, table)
        total += span
        if total > points.most_total or span > points.most_points:
            return np.inf
    return priced(pool, prices, points.is_on, points.held)[0] + NATS_PER_POINT * total


@inner
def best_gift(pool: Pool, prices: Prices, points: Points, amount: float, best: float) -> tuple[float, int, float]:
    """The loss and price after the best gift of so many points or of none, if below `best`; its line; its points."""
    held = points.held
    pull = square = 0.0
    for line in range(len(held)):
        if held[line]:
            pull += points.pulls[line] * held[line]
            for other in range(len(held)):
                square += held[line] * points.hessian[line, other] * held[other]
    price = price_of(pool, prices, points, -1)
    best = min(best, loss_of(pull, square) + price)
    least_price = price if price < FORBIDDEN else 0.0  # only a gift that mends a fault can lower the price
    best_line = 0
    best_amount = 0.0
    for line in range(len(held)):
        cross = 0.0
        for other in range(len(held)):
            cross += points.hessian[line, other] * held[other]
        for gift in (amount, -amount):
            new_square = square + gift * (2 * cross + gift * points.hessian[line, line])
            loss = loss_of(pull + gift * points.pulls[line], new_square)
            if loss + least_price < best:
                held[line] += gift
                total = loss + price_of(pool, prices, points, line)
                held[line] -= gift
                if total < best:
                    best, best_line, best_amount = total, line, gift
    return best, best_line, best_amount


@kernel
def descend(pool: Pool, prices: Prices, points: Points) -> float:
    """Make moves while they gain. Returns the loss and the price."""
    held = points.held
    best = np.inf
    is_moving = True
    while is_moving:
        is_moving = False
        for line in range(-1, len(held)):
            for takes_all in range(1 if line < 0 else int(min(abs(held[line]), 2))):
                taken = 0.0 if line < 0 else held[line] if takes_all else np.sign(held[line])
                held[line] -= taken
                total, receiver, gift = best_gift(pool, prices, points, max(1.0, abs(taken)), best)
                if total < best - LEAST_GAIN:
                    best = total
                    held[receiver] += gift
                    is_moving = True
                    break
                held[line] += taken
    return best


def cells_of(vocabulary: Vocabulary, lines: Sequence[Line]) -> tuple[Array, Array]:
    """As `Points` has them. Bins that no line tells apart share a cell."""
    blocks = []
    for numbers, tests in vocabulary.tables(lines):
        own = np.unique(vocabulary.cells(tests), axis=1)
        blocks.append(np.zeros((len(lines), own.shape[1])))
        blocks[-1][numbers] = own
    return np.hstack([np.zeros((len(lines), 0)), *blocks]), np.cumsum([0, *(block.shape[1] for block in blocks)])


def best_points(pool: Pool, prices: Prices, points: Points, coefficients: Array) -> Array:
    """By line. The moves set out from the points held, and from these real coefficients at several scales."""
    by_attribute = np.bincount(pool.attributes[:, 0], np.abs(coefficients), 1).clip(min=1e-12)
    finest = min(points.most_total / by_attribute.sum(), points.most_points / by_attribute.max())
    starts = [points.held, *(np.trunc(coefficients * finest * (1 - turn / STARTS)) for turn in range(STARTS))]
    totals = [descend(pool, prices, points._replace(held=start)) for start in starts]
    return starts[int(np.argmin(totals))]
