"""A small boosted model of a number or a rate, by which the search for a list tells the signal from the noise.

Each tree takes a Newton step. With G and H for a node's summed gradient and Hessian, its step is -G / (H + ridge), and
that gains G * G / (H + ridge) / 2 nats.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.jit.bits import unsigned
from pyweka_moea.jit.decorators import kernel
from pyweka_moea.learners.lists.rows import ListRows
from pyweka_moea.learners.threads import time_is_up

MOST_TREES = 50  # more would denoise a little better, and take as long as the search
LEARNING_RATE = 0.3  # as high as is steady, so that few trees serve
RIDGE = 5.0  # in rows, or in expected events
LONGEST_STEP = 2.0  # in standard scores; Newton's step overshoots where a rate is far too low
LEAST_GAINS = (0.2, 1.0, 1.0)  # of a split at each depth, in prices: an interaction needs clearer evidence


class Node(NamedTuple):
    members: Array  # positions among the rows
    gradients: Array  # of all the rows
    hessians: Array
    ridge: float


@kernel
def best_split(rows: ListRows, node: Node, histogram: Array) -> tuple[float, int, int]:
    """The gain, feature and code of the best test: up to that code for a number, and equal to it otherwise."""
    total_gradient = total_hessian = 0.0
    for row in node.members:
        gradient = node.gradients[row]
        hessian = node.hessians[row]
        total_gradient += gradient
        total_hessian += hessian
        codes = rows.codes[row]
        for feature in range(len(codes)):
            cell = unsigned(rows.first_code[feature] + codes[feature])
            histogram[cell, 0] += gradient
            histogram[cell, 1] += hessian
    unsplit = total_gradient * total_gradient / (total_hessian + node.ridge)
    best = (0.0, 0, 0)
    for feature in range(len(rows.n_codes)):
        gradient = hessian = 0.0
        for code in range(rows.n_codes[feature] + 1):
            if not rows.is_numeric[feature]:
                gradient = hessian = 0.0
            gradient += histogram[rows.first_code[feature] + code, 0]
            hessian += histogram[rows.first_code[feature] + code, 1]
            rest = total_gradient - gradient
            split = gradient * gradient / (hessian + node.ridge) + rest * rest / (total_hessian - hessian + node.ridge)
            if (split - unsplit) / 2 > best[0]:
                best = ((split - unsplit) / 2, feature, code)
    return best


def _leaves(rows: ListRows, node: Node, least_gains: list[float]) -> list[Array]:
    if not least_gains:
        return [node.members]
    gain, feature, code = best_split(rows, node, np.zeros((rows.first_code[-1], 2)))
    if gain < least_gains[0]:
        return [node.members]
    codes = rows.codes[node.members, feature]
    passes = codes <= code if rows.is_numeric[feature] else codes == code
    children = (node._replace(members=node.members[side]) for side in (passes, ~passes))
    return [leaf for child in children for leaf in _leaves(rows, child, least_gains[1:])]


def boosted(rows: ListRows, outcomes: Outcomes, family: ScalarFamily, price: float) -> Array:
    """Each row's natural score. `price` is a condition's, in nats."""
    scores = np.zeros(len(outcomes))
    for _ in range(MOST_TREES):
        winsorised = family.winsorised(outcomes, family.natural(scores))
        family = family.refitted(winsorised, family.natural(scores))
        targets = family.targets(family.statistics(winsorised))
        _, (gradients,), (hessians,), _ = family.link.derivatives(targets, scores[None])
        root = Node(np.arange(len(scores)), gradients, hessians, RIDGE * family.weight_of_a_row())
        leaves = _leaves(rows, root, [price * least for least in LEAST_GAINS])
        if len(leaves) == 1 or time_is_up():
            break
        for leaf in leaves:
            step = -gradients[leaf].sum() / (hessians[leaf].sum() + root.ridge)
            scores[leaf] += LEARNING_RATE * min(max(step, -LONGEST_STEP), LONGEST_STEP)
    return family.natural(scores)
