"""The `validated` pick: cross-validation inside the training rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.search.encoding.training import Training

FOLDS = 5
# From the rows to learn from and the rows to test on: each model's size, its test rows' sums, and its outcomes.
Trial = Callable[[Training, Training], Sequence[tuple[int, Array, Array]]]


def _dealt_by_row(training: Training, generator: np.random.Generator) -> Iterator[Array]:
    order = np.lexsort((generator.random(len(training.labels)), training.labels))
    weights = training.weights[order]
    cards = np.where(weights == np.round(weights), weights, 1)
    end = np.cumsum(cards)
    for fold in range(FOLDS):
        dealt = np.ceil((end - fold) / FOLDS) - np.ceil((end - cards - fold) / FOLDS)
        held = np.empty(len(order))
        held[order] = dealt * (weights / cards)
        yield held


def _dealt_by_group(training: Training, groups: Array, generator: np.random.Generator) -> Iterator[Array]:
    _, groups = np.unique(groups, return_inverse=True)
    mean_labels = np.bincount(groups, training.labels * training.weights) / np.bincount(groups, training.weights)
    folds = np.argsort(np.lexsort((generator.random(len(mean_labels)), mean_labels))) % FOLDS
    return (training.weights * (folds[groups] == fold) for fold in range(FOLDS))


def held_out_weights(training: Training, generator: np.random.Generator) -> Iterator[Array]:
    """Stratified folds. A group stays in one piece; otherwise a row of whole weight is dealt like that many rows."""
    if training.groups is None:
        return _dealt_by_row(training, generator)
    return _dealt_by_group(training, training.groups, generator)


def validated(
    sizes: Sequence[int], training: Training, objective: Objective, trial: Trial, generator: np.random.Generator
) -> int:
    """The size that does best when fronts learnt on four fifths of the rows predict the other fifth."""
    tests: list[list[tuple[Array, Array]]] = [[] for _ in sizes]
    for held in held_out_weights(training, generator):
        kept = training.weights - held
        if not held.any() or not kept.any():
            continue
        inner = trial(training.reweighted(kept), training.reweighted(held))
        if not inner:
            continue
        no_larger = np.searchsorted([size for size, _, _ in inner], sizes, side="right") - 1
        for results, index in zip(tests, no_larger.clip(0), strict=True):
            results.append(inner[index][1:])
    if not tests[0]:
        return len(sizes) - 1
    return int(np.argmin([objective.loss(*map(np.concatenate, zip(*results, strict=True))) for results in tests]))
