"""The objectives of hard predictions, compiled for the evolutionary searches."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.labels import LabelObjective
from pyweka_moea.jit.callback import address_of, call_back
from pyweka_moea.jit.decorators import inner
from pyweka_moea.learners.papers.voting.scores import RowBits, Scores, count_confusion

# Those before ROC_AREA need only each class's right predictions. Any other objective is called in Python.
COMPILED = ("accuracy", "rmse", "balanced_accuracy", "geometric_mean", "roc_area", "mcc", "f1")
ACCURACY, RMSE, BALANCED_ACCURACY, GEOMETRIC_MEAN, ROC_AREA, MCC, F1, IN_PYTHON = range(len(COMPILED) + 1)
REMEMBERED_CELLS = 1 << 17  # of the confusion matrices whose loss Python need not work out again


class Loss(NamedTuple):
    kind: int
    positive: int  # -1 for none
    address: int  # of the function in Python, or 0


@contextmanager
def compiled_loss(objective: LabelObjective, scores: Scores) -> Iterator[Loss]:
    """The objective for kernels that run within this block, with these scores."""
    positive = -1 if objective.positive is None else objective.positive
    if objective.NAME in COMPILED:
        yield Loss(COMPILED.index(objective.NAME), positive, 0)
        return
    shape = scores.confusion.shape

    @lru_cache(REMEMBERED_CELLS // scores.confusion.size)
    def loss_of_cells(cells: bytes) -> float:
        return objective.of_confusion(np.frombuffer(cells).reshape(shape))

    with address_of(lambda: loss_of_cells(scores.confusion.tobytes())) as address:
        yield Loss(IN_PYTHON, positive, address)


@inner
def _built_in(loss: Loss, confusion: Array, predicted: Array, actual: Array) -> float:
    total = 0.0
    right = 0.0
    n_classes = 0
    for label in range(len(actual)):
        total += actual[label]
        right += confusion[label, label]
        n_classes += actual[label] > 0
    if loss.kind == ACCURACY:
        return 1 - right / total
    if loss.kind == RMSE:
        return math.sqrt(2 * max(0.0, 1 - right / total) / len(actual))
    merit = 1.0 if loss.kind == GEOMETRIC_MEAN else 0.0
    for label in range(len(actual)):
        hits = confusion[label, label]
        positives = actual[label]
        negatives = total - positives
        if positives <= 0:
            continue
        if loss.kind == BALANCED_ACCURACY:
            merit += hits / positives / n_classes
        elif loss.kind == GEOMETRIC_MEAN:
            merit *= (hits / positives) ** (1 / n_classes)
        elif loss.kind == ROC_AREA:
            false_rate = (predicted[label] - hits) / negatives if negatives > 0 else 0.0
            merit += positives / total * (1 + hits / positives - false_rate) / 2
        elif loss.kind == MCC:
            spread = positives * negatives * predicted[label] * (total - predicted[label])
            agreement = hits * total - positives * predicted[label]
            mcc = agreement / math.sqrt(spread) if spread > 1e-14 * total**4 else 0.0
            merit += positives / total * (1 + mcc) / 2
        elif loss.positive < 0:
            merit += 2 * hits / (positives + predicted[label]) / n_classes
        elif label == loss.positive:
            merit = 2 * hits / (positives + predicted[label])
    return 1 - merit


@inner
def evaluate(loss: Loss, scores: Scores, rows: RowBits, member: int) -> float:
    count_confusion(scores, rows, member, loss.kind < ROC_AREA)
    if loss.kind == IN_PYTHON:
        return call_back(loss.address)
    return max(0.0, _built_in(loss, scores.confusion, scores.predicted, rows.actual))
