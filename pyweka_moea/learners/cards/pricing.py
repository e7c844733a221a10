"""What a line must earn, in nats, to be on a card.

The best of many tests gains something by luck alone. So a test costs more the more like it there were to choose from,
and the first use of an attribute costs most. The search counts these costs as loss. The default pick then takes the
card with the least `loss + price * conditions`.
"""

import math
from collections.abc import Sequence

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.search.archive import penalised

NATS_PER_JOINT = 3.0  # for each AND
NATS_PER_FINENESS = 0.35
NATS_PER_INNER_END = 0.5  # of a slope that stops short of the attribute's range
NATS_PER_DOUBT = 1.3  # for the first use of an attribute, times the probability that it is noise
FREE_LABELS = 10  # more than so many raise the cost of each
NEIGHBOURING_CUTS = 4  # on each side: a cut is round if no number between them is rounder
ROUND_UNITS = (1.0, 0.5, 0.1, 0.05, 0.01, 0.001)

# A condition can be surely real and still too slight to print, so the price rises with the rows and with the signal.
LOWEST_PRICE = 0.8
ROWS_AT_ONE_NAT = 800
PART_OF_EXPLAINED = 0.001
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


def first_use_costs(doubts: Array, n_tests: Array) -> Array:
    return NATS_PER_DOUBT * doubts * np.log1p(n_tests)


def condition_price(rows: float, explained: float) -> float:
    """`explained` is what the best card so far gains over the smallest."""
    return max(LOWEST_PRICE, math.sqrt(rows / ROWS_AT_ONE_NAT), PART_OF_EXPLAINED * explained)


def penalised_pick(sizes: Sequence[int], nats: Sequence[float], rows: float, n_tests: int, evidence: float) -> int:
    """The usual price is too low to tell whether there is any signal, so a strict one decides that first."""
    strict_price = math.log(max(1, n_tests))  # about what the best of so many tests gains on pure noise
    strict = penalised(sizes, nats, strict_price)
    if max(evidence, nats[0] - nats[strict] - strict_price * (sizes[strict] - sizes[0])) < SURE_NATS:
        return strict
    return penalised(sizes, nats, condition_price(rows, nats[0] - min(nats)))
