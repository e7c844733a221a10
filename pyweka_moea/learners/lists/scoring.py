"""All that the kernels know of the objective. A rule's score, to be made large, follows from the sums of its rows.

    Kind           Sums                  Score
    LABELS         each class's weight   the sum of weight * gain[the rule's class, that class]
    PROBABILITIES  each class's weight   the sum of weight * log(probability)
    MEANS          hits, exposure        hits * mean - exposure * mean ** 2 / 2
    RATES          hits, exposure        hits * log(mean) - exposure * mean

The last two are the identity link and the exponential one, with hits and exposure as a family's `Targets`. Their mean
is hits / exposure. Means and probabilities are smoothed by adding `prior` to the sums.
"""

import math
from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inlined, inner

LABELS, PROBABILITIES, MEANS, RATES = range(4)
HITS, EXPOSURE = range(2)  # the sums of a mean or a rate
DOWN, UP = range(2)  # its rules seek one of these, where others seek a class


class ListScoring(NamedTuple):
    kind: int
    gain: Array  # [predicted class, actual class], with the class weights in it
    class_weights: Array
    prior: Array
    large_residual: float = 0.0  # of hits, for a unit of weight: a row so far from its mean is surely wrong


@inlined
def by_likelihood(scoring: ListScoring) -> bool:
    """Whether a rule's prediction follows from its rows. Otherwise each rule carries its class."""
    return scoring.kind != LABELS


@inlined
def has_mean(scoring: ListScoring) -> bool:
    return scoring.kind >= MEANS


@inlined
def mean_of(scoring: ListScoring, sums: Array) -> float:
    return (sums[HITS] + scoring.prior[HITS]) / (sums[EXPOSURE] + scoring.prior[EXPOSURE])


@inlined
def unit_scores(scoring: ListScoring, mean: float) -> tuple[float, float]:
    """What one hit and one unit of exposure score under this mean."""
    if scoring.kind == MEANS:
        return mean, -mean * mean / 2
    return math.log(mean), -mean


@inner
def predict(scoring: ListScoring, sums: Array, out: Array) -> None:
    """The probabilities of a rule with these sums, or else its mean, in the place of the hits."""
    if has_mean(scoring):
        out[HITS] = mean_of(scoring, sums)
        return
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
    elif scoring.kind == PROBABILITIES:
        total = 0.0
        for label in range(len(sums)):
            total += scoring.class_weights[label] * (sums[label] + scoring.prior[label])
        for label in range(len(sums)):
            if sums[label] > 0:
                weight = scoring.class_weights[label]
                score += weight * sums[label] * math.log(weight * (sums[label] + scoring.prior[label]) / total)
    else:
        per_hit, per_exposure = unit_scores(scoring, mean_of(scoring, sums))
        score = sums[HITS] * per_hit + sums[EXPOSURE] * per_exposure
    return score


@inlined
def label_gains(scoring: ListScoring, old: int, new: int, out: Array) -> None:
    """What a unit of each class gains if it is predicted as `new` in place of `old`."""
    for label in range(len(out)):
        out[label] = scoring.gain[new, label] - scoring.gain[old, label]


@inlined
def likelihood_gains(scoring: ListScoring, old: Array, new: Array, out: Array) -> None:
    """What a unit of each sum gains if its prediction changes from `old` to `new`."""
    if has_mean(scoring):
        before = unit_scores(scoring, old[HITS])
        after = unit_scores(scoring, new[HITS])
        out[HITS] = after[HITS] - before[HITS]
        out[EXPOSURE] = after[EXPOSURE] - before[EXPOSURE]
    else:
        for label in range(len(out)):
            out[label] = scoring.class_weights[label] * math.log(new[label] / old[label])


@inlined
def gradient_gains(scoring: ListScoring, old: Array, sought: int, out: Array) -> None:
    """The rate at which a unit of each sum gains as its prediction moves from `old` towards what is sought."""
    if has_mean(scoring):
        out[HITS] = 1.0 if sought == UP else -1.0
        out[EXPOSURE] = -out[HITS] * old[HITS]
    else:
        for label in range(len(out)):
            out[label] = scoring.class_weights[label] * ((label == sought) - old[sought])
