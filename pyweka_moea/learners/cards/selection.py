"""Chooses the best lines from a pool, with the loss taken as quadratic in their coefficients.

That is the choice of a subset in least squares, for which Goodnight's sweep is the tool. Border the Hessian with the
lines' *pulls*, which are minus their gradients on the empty card. Sweeping a line takes it on to the card, or off it
again, and all the others adjust. Either way the loss falls by `pull * pull / (2 * diagonal)`, and the pull of a line on
the card is its coefficient. A sweep is a change of rank one, so only the changes are kept, on a stack.

The search is local. It forces each line on or off in turn, mends the card greedily, and keeps what is better.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inner, kernel

FORBIDDEN = 1e11  # nats: more than any line gains, and still exact to a thousandth
LACKING = 10 * FORBIDDEN  # a required attribute must be there, even if it can only go the wrong way
LEAST_GAIN = 0.01  # nats, which is more than rounding gives
FREE, VOUCHED_FOR, REQUIRED = range(3)  # an attribute's standing
LINE, RUN, SIDE, DIRECTION = range(4)  # the columns of `jumps`


class Pool(NamedTuple):
    sizes: Array  # by line, in conditions
    lengths: Array  # by line: the size by which it is priced
    costs: Array
    attributes: Array  # [line, turn], padded with the last attribute, which is vouched for
    standings: Array  # by attribute
    clashes: Array  # [line, line]: whether the two may not stand on one card
    # Where a line's term changes along an ordered attribute, up or down. Each run has one attribute's, in their order.
    jumps: Array
    uses: Array  # scratch, by attribute: how many of the card's lines test it


class Prices(NamedTuple):
    by_length: Array  # up to the longest card that is allowed
    by_attributes: Array  # by the number of free ones that are used
    luck: float  # the part of that price, and of the lines' costs, which counts
    per_turn: float  # for each change of direction along an attribute, after the first
    most_size: int


@inner
def size_price(prices: Prices, size: int, length: int) -> float:
    longest = len(prices.by_length) - 1
    return prices.by_length[min(length, longest)] + FORBIDDEN * max(0, length - longest, size - prices.most_size)


@inner
def shape_price(jumps: Array, prices: Prices, is_on: Array, coefficients: Array) -> float:
    price = 0.0
    run = -1
    turns = 0
    was_rising = False
    for jump in range(len(jumps)):
        if is_on[jumps[jump, LINE]]:
            rise = coefficients[jumps[jump, LINE]] * jumps[jump, SIDE]
            if jumps[jump, RUN] != run:
                run = jumps[jump, RUN]
                turns = 0
            elif was_rising != (rise > 0):
                price += prices.per_turn * (turns > 0)
                turns += 1
            was_rising = rise > 0
            price += FORBIDDEN * (rise * jumps[jump, DIRECTION] < 0)
    return price


@kernel
def priced(pool: Pool, prices: Prices, is_on: Array, coefficients: Array) -> tuple[float, int, int, int]:
    """The price of a card, its size, its length, and how many free attributes it uses."""
    price = 0.0
    size = length = n_free = 0
    for attribute in range(len(pool.uses)):
        pool.uses[attribute] = 0
    for line in range(len(is_on)):
        if is_on[line]:
            size += pool.sizes[line]
            length += pool.lengths[line]
            price += prices.luck * pool.costs[line]
            for turn in range(pool.attributes.shape[1]):
                pool.uses[pool.attributes[line, turn]] += 1
    for attribute in range(len(pool.uses)):
        if pool.uses[attribute] and pool.standings[attribute] == FREE:
            n_free += 1
        elif not pool.uses[attribute] and pool.standings[attribute] == REQUIRED:
            price += LACKING
    price += prices.luck * prices.by_attributes[n_free] + size_price(prices, size, length)
    return price + shape_price(pool.jumps, prices, is_on, coefficients), size, length, n_free


class Sweeps(NamedTuple):
    """Vectors have an entry for each line, and then one for the border. Its diagonal is twice the loss."""

    matrix: Array  # before any sweep
    diagonal: Array
    pulls: Array
    is_on: Array
    n_clashes: Array  # by line, with those on the card
    is_held: Array  # by line: whether the card must be mended without sweeping it
    changes: Array  # [depth, line]
    pivots: Array  # by depth
    swept: Array  # by depth: the line

    @classmethod
    def of(cls, hessian: Array, pulls: Array) -> "Sweeps":
        n = len(pulls)
        depth = 4 * n + 8
        matrix = np.zeros((n + 1, n + 1))
        matrix[:n, :n] = hessian
        matrix[n, :n] = matrix[:n, n] = pulls
        by_line = np.zeros(n, bool), np.zeros(n, np.int64), np.zeros(n, bool)
        stack = np.empty((depth, n + 1)), np.empty(depth), np.empty(depth, np.int64)
        return cls(matrix, matrix.diagonal().copy(), matrix[n].copy(), *by_line, *stack)


@inner
def apply(sweeps: Sweeps, clashes: Array, depth: int, direction: float) -> None:
    """Make the stack's change at that depth if the direction is 1, or undo it if it is -1."""
    line = sweeps.swept[depth]
    change = sweeps.changes[depth]
    factor = direction / sweeps.pivots[depth]
    border = change[len(change) - 1]
    for other in range(len(change)):
        sweeps.diagonal[other] -= factor * change[other] * change[other]
        sweeps.pulls[other] -= factor * change[other] * border
    sign = -1 if sweeps.is_on[line] else 1
    sweeps.diagonal[line] -= 2 * sign
    sweeps.is_on[line] = sign > 0
    for other in range(len(clashes)):
        sweeps.n_clashes[other] += sign * clashes[line, other]


@inner
def sweep(sweeps: Sweeps, clashes: Array, depth: int, line: int) -> int:
    """Returns the new depth."""
    change = sweeps.changes[depth]
    for other in range(len(change)):
        change[other] = sweeps.matrix[line, other]
    for before in range(depth):
        earlier = sweeps.changes[before]
        factor = earlier[line] / sweeps.pivots[before]
        for other in range(len(change)):
            change[other] -= factor * earlier[other]
    change[line] = sweeps.diagonal[line] + (1 if sweeps.is_on[line] else -1)
    sweeps.pivots[depth] = sweeps.diagonal[line]
    sweeps.swept[depth] = line
    apply(sweeps, clashes, depth, 1.0)
    return depth + 1


@inner
def most_promising(pool: Pool, prices: Prices, sweeps: Sweeps, size: int, length: int, n_free: int) -> int:
    """The line whose sweep would gain most if no shape changed; -1 if none would gain."""
    held = size_price(prices, size, length) + prices.luck * prices.by_attributes[n_free]
    best_gain = LEAST_GAIN
    best = -1
    for line in range(len(sweeps.is_on)):
        if sweeps.is_held[line] or sweeps.n_clashes[line]:
            continue
        sign = -1 if sweeps.is_on[line] else 1
        gain = sweeps.pulls[line] * sweeps.pulls[line] / (2 * sweeps.diagonal[line])
        gain += held - size_price(prices, size + sign * pool.sizes[line], length + sign * pool.lengths[line])
        n_after = n_free
        for turn in range(pool.attributes.shape[1]):
            attribute = pool.attributes[line, turn]
            if pool.uses[attribute] == (1 - sign) // 2:  # the line is its first, or its last
                n_after += sign * (pool.standings[attribute] == FREE)
                gain += sign * LACKING * (pool.standings[attribute] == REQUIRED)
        gain -= prices.luck * (sign * pool.costs[line] + prices.by_attributes[n_after])
        if gain > best_gain:
            best_gain = gain
            best = line
    return best


@inner
def mended(pool: Pool, prices: Prices, sweeps: Sweeps, depth: int, forced: int, n_kept: int) -> tuple[float, int]:
    """Sweep the forced line, if there is one, and then others while that gains. Returns loss plus price, and depth."""
    for line in range(len(sweeps.is_on)):
        sweeps.is_held[line] = line == forced or line < n_kept
        if forced >= 0 and sweeps.is_on[line] and pool.clashes[forced, line]:
            depth = sweep(sweeps, pool.clashes, depth, line)
    best = np.inf
    line = forced
    while True:
        if line >= 0:
            depth = sweep(sweeps, pool.clashes, depth, line)
        price, size, length, n_free = priced(pool, prices, sweeps.is_on, sweeps.pulls)
        total = price + sweeps.diagonal[len(sweeps.is_on)] / 2
        if line >= 0 and not total < best:  # it spoilt a shape
            depth -= 1
            apply(sweeps, pool.clashes, depth, -1.0)
            sweeps.is_held[line] = True
            line = -1
            continue
        best = total
        line = most_promising(pool, prices, sweeps, size, length, n_free)
        if line < 0 or depth >= len(sweeps.swept) - 1:
            return best, depth


@kernel
def select(pool: Pool, prices: Prices, sweeps: Sweeps, n_on_card: int, is_bold: bool) -> None:
    """Start from the pool's first lines. Unless it is bold, it keeps them and only adds. The choice is in `sweeps`."""
    n_lines = len(sweeps.is_on)
    depth = 0
    for line in range(n_on_card):
        depth = sweep(sweeps, pool.clashes, depth, line)
    best, depth = mended(pool, prices, sweeps, depth, -1, 0 if is_bold else n_on_card)
    line = failures = 0
    while is_bold and failures < n_lines and depth < len(sweeps.swept) - n_lines - 2:
        total, new_depth = mended(pool, prices, sweeps, depth, line, 0)
        if total < best - LEAST_GAIN:
            best = total
            depth = new_depth
            failures = 0
        else:
            for undone in range(new_depth - 1, depth - 1, -1):
                apply(sweeps, pool.clashes, undone, -1.0)
        failures += 1
        line = (line + 1) % n_lines
