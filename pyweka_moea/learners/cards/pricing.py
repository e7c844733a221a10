"""What a condition must earn, in nats, to be on the card that the default pick takes."""

import math
from collections.abc import Sequence

import numpy as np

from pyweka_moea.learners.cards.rows import CardRows
from pyweka_moea.learners.cards.vocabulary import VARIANTS
from pyweka_moea.search.archive import penalised

# On many rows a condition can be surely real and still too slight to print, so the price rises with their square root.
ROWS_AT_ONE_NAT = 800
LOWEST_PRICE = 0.8
SURE_NATS = 3.0  # odds of twenty to one
FREE_TESTS = 1000  # the prior and the lines' costs allow for choosing among so many; more raise the price


def _n_tests(rows: CardRows) -> int:
    return max(1, int(np.isfinite(rows.vocabulary.costs[::VARIANTS]).sum()))


def condition_price(rows: CardRows) -> float:
    return max(LOWEST_PRICE, math.sqrt(rows.total_weight / ROWS_AT_ONE_NAT), math.log(_n_tests(rows) / FREE_TESTS))


def penalised_pick(sizes: Sequence[int], nats: Sequence[float], rows: CardRows) -> int:
    """The usual price is too low to tell whether there is any signal, so a strict one decides that first."""
    strict_price = math.log(_n_tests(rows))  # about what the best of so many tests gains on pure noise
    strict = penalised(sizes, nats, strict_price)
    if nats[0] - nats[strict] - strict_price * (sizes[strict] - sizes[0]) < SURE_NATS:
        return strict
    return penalised(sizes, nats, condition_price(rows))
