"""An objective as the kernels see it: what a rule is worth, from the weight of each class among its rows."""

import math
from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inner


class Scoring(NamedTuple):
    by_likelihood: bool  # worth is a log-likelihood; otherwise it is linear, by `gain`
    gain: Array  # [predicted class, actual class], with the class weights in it
    class_weights: Array
    prior: Array  # the imaginary rows of each class that smooth a rule's probabilities


@inner
def probabilities(scoring: Scoring, sums: Array, out: Array) -> None:
    total = 0.0
    for label in range(len(sums)):
        out[label] = scoring.class_weights[label] * (max(sums[label], 0.0) + scoring.prior[label])
        total += out[label]
    for label in range(len(sums)):
        out[label] /= total


@inner
def worth_of(scoring: Scoring, sums: Array, predicted: int) -> float:
    worth, total = 0.0, 0.0
    if not scoring.by_likelihood:
        for label in range(len(sums)):
            worth += sums[label] * scoring.gain[predicted, label]
        return worth
    for label in range(len(sums)):
        total += scoring.class_weights[label] * (sums[label] + scoring.prior[label])
    for label in range(len(sums)):
        if sums[label] > 0:
            weight = scoring.class_weights[label]
            worth += weight * sums[label] * math.log(weight * (sums[label] + scoring.prior[label]) / total)
    return worth
