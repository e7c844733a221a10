"""What a condition must earn to be on the card that the default pick takes."""

from collections.abc import Sequence

import numpy as np

from pyweka_moea.learners.scorecard.vocabulary import VARIANTS, Vocabulary
from pyweka_moea.objectives.picks import penalised

USUAL_PRICE = 1.5  # nats
LEAST_PRICE = 0.8  # the climb goes on past the pick, until a condition earns only this


def penalised_pick(sizes: Sequence[int], nats: Sequence[float], vocabulary: Vocabulary) -> int:
    """The first card, unless another beats it by more than the best of so many tests would on noise."""
    n_tests = np.isfinite(vocabulary.costs[::VARIANTS]).sum()
    if penalised(sizes, nats, max(USUAL_PRICE, float(np.log(n_tests)))) == 0:
        return 0
    return penalised(sizes, nats, USUAL_PRICE)
