"""All that the kernels know of the objective. A rule's score, to be made large, follows from the sums of its rows.

| Kind          | Sums                    | Score                                            |
| LABELS        | each class's weight     | sum of weight * gain[the rule's class, class]    |
| PROBABILITIES | each class's weight     | sum of weight * log(smoothed probability)        |
"""

import math
from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, inner

LABELS, PROBABILITIES = range(2)


class ListScoring(NamedTuple):
    kind: int
    gain: Array  # [predicted class, actual class], with the class weights in it
    class_weights: Array
    prior: Array  # the sums of the imaginary rows that smooth a rule's prediction


@inlined
def by_likelihood(scoring: ListScoring) -> bool:
    """Whether a rule's prediction follows from its rows. Otherwise each rule carries its class."""
    return scoring.kind != LABELS


@inner
def predict(scoring: ListScoring, sums: Array, out: Array) -> None:
    """The smoothed probabilities of a rule with these sums."""
    total = 0.0
    for label in range(len(sums)):
        out[label] = scoring.class_weights[label] * (max(sums[label], 0.0) + scoring.prior[label])
        total += out[label]
    for label in range(len(sums)):
        out[label] /= total


@inner
def rule_score(scoring: ListScoring, sums: Array, predicted: int) -> float:
    score = 0.0
    if scoring.kind == LABELS:
        for label in range(len(sums)):
            score += sums[label] * scoring.gain[predicted, label]
        return score
    total = 0.0
    for label in range(len(sums)):
        total += scoring.class_weights[label] * (sums[label] + scoring.prior[label])
    for label in range(len(sums)):
        if sums[label] > 0:
            weight = scoring.class_weights[label]
            score += weight * sums[label] * math.log(weight * (sums[label] + scoring.prior[label]) / total)
    return score


@inlined
def label_gains(scoring: ListScoring, old: int, new: int, out: Array) -> None:
    """What a unit of each class gains if it is predicted as `new` in place of `old`."""
    for label in range(len(out)):
        out[label] = scoring.gain[new, label] - scoring.gain[old, label]


@inlined
def likelihood_gains(scoring: ListScoring, old: Array, new: Array, out: Array) -> None:
    """What a unit of each sum gains if its prediction changes from `old` to `new`."""
    for label in range(len(out)):
        out[label] = scoring.class_weights[label] * math.log(new[label] / old[label])


@inlined
def gradient_gains(scoring: ListScoring, old: Array, sought: int, out: Array) -> None:
    """The rate at which a unit of each sum gains as its prediction moves from `old` towards the class sought."""
    for label in range(len(out)):
        out[label] = scoring.class_weights[label] * ((label == sought) - old[sought])
