"""What the trial rule gains by deciding a row, from the row's class and the rule that decides it now."""

import math

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inner
from pyweka_moea.learners.lists.placing import count_taken
from pyweka_moea.learners.lists.scoring import probabilities
from pyweka_moea.learners.lists.state import TRIAL, State, n_rules
from pyweka_moea.learners.lists.work import SUMS

SUMS_PER_LOGARITHM = 5


@inner
def set_stakes(state: State, place: int, growing: bool, stakes: Array) -> None:
    """Fill `stakes[slot, class]` for one unit of weight. Rows that do not reach the place have none.

    By likelihood, a growing rule has no probabilities yet: it seeks the rows where its class is more common than
    predicted. Once grown, its stakes are exact for the probabilities that every rule would have with it in the list.
    """
    scoring, own, other, left = state.scoring, state.by_class[0], state.by_class[1], state.by_class[2]
    n_classes, sought = len(own), state.label[TRIAL]
    by_ratio = scoring.by_likelihood and not growing
    if by_ratio:
        count_taken(state, signed(TRIAL))
        for label in range(n_classes):
            left[label] = 0.0
            for later in range(place, n_rules(state) + 1):
                left[label] += state.taken[state.order[later], label]
        probabilities(scoring, left, own)
    for position in range(n_rules(state) + 1):
        slot = state.order[position]
        if scoring.by_likelihood and position >= place:
            for label in range(n_classes):
                left[label] = state.sums[slot, label] - by_ratio * state.taken[slot, label]
            probabilities(scoring, left, other)
        for label in range(n_classes):
            if position < place:
                stakes[slot, label] = 0.0
            elif not scoring.by_likelihood:
                stakes[slot, label] = scoring.gain[sought, label] - scoring.gain[state.label[slot], label]
            elif growing:
                stakes[slot, label] = scoring.class_weights[label] * ((label == sought) - other[sought])
            else:
                stakes[slot, label] = scoring.class_weights[label] * math.log(own[label] / other[label])
    state.work[SUMS] += (n_rules(state) + 1) * n_classes * (SUMS_PER_LOGARITHM if scoring.by_likelihood else 1)
