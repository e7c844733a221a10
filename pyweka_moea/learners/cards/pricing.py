"""What a line must earn, in nats, to be on a card.

The best of many tests gains something by luck alone. So a test costs more the more like it there were to choose from,
and the first use of an attribute that may be noise costs most. The search counts these costs as loss. The default
pick then takes the card with the least sum of that loss and a price for its size.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.archive import penalised
from pyweka_moea.learners.cards.relevance import Relevance

NATS_PER_JOINT = 3.0  # for each AND
NATS_PER_FINENESS = 0.35
NATS_PER_INNER_END = 0.5  # of a slope that stops short of the attribute's range
NATS_PER_DOUBT = 1.9  # for an attribute that is surely noise, times the log of its tests
HALVING_INFORMATION = 100  # with only so much, a first use costs half
STEPS_IN_A_FULL_RAMP = 16
CODE_RIDGE = 0.25  # of a cut's: a special code's line must also make up for the slope that it stands outside
FREE_LABELS = 10  # more than so many raise the cost of each
NEIGHBOURING_CUTS = 4  # on each side: a cut is round if no number between them is rounder
ROUND_UNITS = (1.0, 0.5, 0.1, 0.05, 0.01, 0.001)

# A condition can be surely real and still too slight to print, so the price rises with the rows and with the signal.
ROWS_AT_ONE_NAT = 1500
NATS_PER_LOG_CLASSES = 0.2  # of more than two, any could have had the line
PART_OF_EXPLAINED = 0.0012
# One more condition clutters a short card more than a long one, so the log of the size has a price too. It goes by
# the information, since a rare class has little to gain.
PART_OF_INFORMATION = 0.044
MOST_INFORMATION_PER_ROW = 0.2
SMALL_CARD = 3
SURE_NATS = 3.0  # odds of twenty to one


def cut_costs(cuts: Array, below: Array, above: Array, n_cuts: Array) -> Array:
    """By the log of how many numbers between `below` and `above` are as round as the cut."""
    with np.errstate(all="ignore"):
        span = above - below
        units = 10.0 ** np.ceil(np.log10(span))[:, None] * ROUND_UNITS
        multiples = cuts[:, None] / units
        divides = np.abs(multiples - np.rint(multiples)) < 1e-6
        divides[:, -1] = True
        fineness = np.nan_to_num(np.log(span / units[np.arange(len(cuts)), divides.argmax(axis=1)]))
    return NATS_PER_FINENESS * fineness.clip(0, np.log(n_cuts.clip(min=1)))


def label_costs(n_labels: Array) -> Array:
    return np.log((n_labels / FREE_LABELS).clip(min=1))


def first_use_costs(relevance: Relevance, n_tests: Array) -> Array:
    """By topic. On very few rows the prior already takes away most of what luck gives."""
    unshrunk = relevance.information / (relevance.information + HALVING_INFORMATION)
    return NATS_PER_DOUBT * unshrunk * relevance.doubts * np.log1p(n_tests)


def ramp_ridges(row_shares: Array) -> Array:
    """As parts of a cut's, by the share of the rows between a ramp's ends.

    A ramp stands for several steps, and the sum of n coefficients has n times the prior variance of one. A tighter
    prior would pay for steps beside a slope that only share its points.
    """
    return 1 / (1 + STEPS_IN_A_FULL_RAMP * row_shares)


class SizePrice(NamedTuple):
    """A card of s conditions pays `per_condition * s + per_log_size * log(s + SMALL_CARD)`."""

    per_condition: float
    per_log_size: float

    @classmethod
    def of(cls, least: float, rows: float, information: float, explained: float) -> "SizePrice":
        """`explained` is what the best card so far gains over the smallest."""
        per_condition = max(least, math.sqrt(rows / ROWS_AT_ONE_NAT), PART_OF_EXPLAINED * explained)
        return cls(per_condition, PART_OF_INFORMATION * min(information, MOST_INFORMATION_PER_ROW * rows))

    def of_card(self, size: int) -> float:
        return self.per_condition * size + self.per_log_size * math.log(size + SMALL_CARD)

    def of_one_more(self, size: int) -> float:
        return self.of_card(size + 1) - self.of_card(size)


def penalised_pick(sizes: Sequence[int], nats: Sequence[float], price: SizePrice, n_tests: int, evidence: float) -> int:
    """The usual price is too low to tell whether there is any signal, so a strict one decides that first.

    The `evidence` that some attribute matters on its own settles that as well.
    """
    strict_price = math.log(max(1, n_tests))  # about what the best of so many tests gains on pure noise
    strict = penalised(sizes, nats, strict_price)
    strict_gain = nats[0] - nats[strict] - strict_price * (sizes[strict] - sizes[0])
    if max(evidence, strict_gain) < SURE_NATS:
        return strict
    return int(np.argmin(np.add(nats, [price.of_card(size) for size in sizes])))
