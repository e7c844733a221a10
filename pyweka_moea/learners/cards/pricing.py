"""What a card must earn, in nats: something for luck, and something for its length.

The best of many choices gains something by luck alone. So a card pays for each choice that made it: of its attributes
among all, and of each line's tests among an attribute's. That is a prior over cards, and it is weighed against what the
card as a whole explains, so an attribute gets no credit for what another already says.
"""

import math

import numpy as np

from pyweka_moea.data.dataset import Array

# More of any of these gives fewer false lines, and loses more weak true ones.
PER_LOG_ATTRIBUTE_CHOICES = 1.15
PER_LOG_CHOICES = 0.4  # less than 1, since neighbouring cuts are much the same choice
PER_LOG_GROUPS = 0.65  # groups of labels overlap too, but less
PER_INNER_END = 1.7  # of a slope that stops short of the attribute's range
PER_JOINT = 3.5  # for each AND
PER_TURN = 10.0  # for each change of direction after the first: overwhelming evidence
FEWEST_RIVALS = 8  # each is priced as one of at least so many: that two of three matter says little of the third
LEAST_ODDS = 1.35  # against any attribute; if some were free, a tiny table's card would take them all

PER_LOG_UNROUNDNESS = 0.4  # trades a little fit for round thresholds
NEIGHBOURING_CUTS = 4  # on each side: a cut is round if no number between them is rounder
ROUND_UNITS = (1.0, 0.5, 0.1, 0.05, 0.01, 0.001)

# A line can be surely real and still too slight to print, so the price of length goes by what there is to explain.
PART_OF_INFORMATION = 0.1
MOST_INFORMATION_PER_ROW = 0.2  # about that of two even classes, so that other outcomes get cards as long
LONG_CARD = 20  # one more condition on a card of this length costs half as much as the first
LONGEST_GROUP = 3  # a group of labels reads as one row, so it adds at most this to the length


def choice_cost(n_choices: int) -> float:
    return PER_LOG_CHOICES * math.log(max(1, n_choices))


def group_cost(n_labels: int, n_in_group: int) -> float:
    """Labels are not neighbours, so the first costs in full."""
    first, whole = (math.log(max(1, math.comb(n_labels, size))) for size in (1, n_in_group))
    return first + PER_LOG_GROUPS * (whole - first)


def unroundness_costs(edges: Array) -> Array:
    """By bin, of the cut below it. It goes by how many numbers near the cut are as round."""
    cuts = edges[:-1]
    codes = np.arange(len(cuts))
    with np.errstate(all="ignore"):
        span = edges[np.minimum(codes + NEIGHBOURING_CUTS, len(cuts))] - edges[np.maximum(codes - NEIGHBOURING_CUTS, 1)]
        units = 10.0 ** np.ceil(np.log10(span))[:, None] * ROUND_UNITS
        multiples = cuts[:, None] / units
        divides = np.abs(multiples - np.rint(multiples)) < 1e-6
        divides[:, -1] = True
        log_as_round = np.nan_to_num(np.log(span / units[codes, divides.argmax(axis=1)]))
    return PER_LOG_UNROUNDNESS * log_as_round.clip(0, math.log(max(1, len(cuts) - 1)))


def line_cost(test_costs: list[float], n_scores: int) -> float:
    return choice_cost(n_scores) + sum(test_costs) + PER_JOINT * (len(test_costs) - 1)


def by_attributes(n_attributes: int, n_scores: int) -> Array:
    """By how many a card uses: about the log of the ways to choose them, as in Scott and Berger's prior.

    So an attribute is dear where few of many matter, and cheap where most do. With many classes, luck can try it for
    each. Every line pays a part of that choice, and the attribute pays the rest once.
    """
    used = np.arange(n_attributes)
    odds = (max(n_attributes, FEWEST_RIVALS) - used) / (used + 1) * n_scores ** (1 - PER_LOG_CHOICES)
    return np.append(0, PER_LOG_ATTRIBUTE_CHOICES * np.log(odds.clip(min=LEAST_ODDS)).cumsum())


def doubt(n_tries: float) -> float:
    """That there is anything to find. It grows with the tries that luck has at an attribute."""
    return PER_LOG_ATTRIBUTE_CHOICES * math.log1p(n_tries)


def by_length(most: int, rows: float, information: float, fitted_information: float) -> Array:
    """From 0 to `most`. The information is the empty card's Hessian, before and after the family is fitted to a card.

    As a number's variance falls, the same slight gain in R2 is ever more nats. The price rises with them.
    """
    at_stake = min(1.0, MOST_INFORMATION_PER_ROW * rows / max(information, 1e-9)) * fitted_information
    return PART_OF_INFORMATION * at_stake * np.log1p(np.arange(most + 1) / LONG_CARD)
