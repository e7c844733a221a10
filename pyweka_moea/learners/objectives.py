"""First objectives, each as a loss in [0, 1] of hard predictions, defined as Weka's `Evaluation` defines them."""

import math

import numpy as np

from pyweka_moea.compiled.jit import inner, kernel
from pyweka_moea.data.dataset import Array

ACCURACY, RMSE, BALANCED_ACCURACY, ROC_AREA, MCC = range(5)
CODES = {"accuracy": ACCURACY, "rmse": RMSE, "balanced_accuracy": BALANCED_ACCURACY, "roc_area": ROC_AREA, "mcc": MCC}


@inner
def loss_of(objective: int, hits: Array, predicted: Array, actual: Array) -> float:
    """From each class's weight of right predictions, of all predictions (ROC_AREA and MCC only) and of rows."""
    total, right, n_classes = 0.0, 0.0, 0
    for label in range(len(actual)):
        total += actual[label]
        right += hits[label]
        n_classes += actual[label] > 0
    if objective == ACCURACY:
        return max(0.0, 1 - right / total)
    if objective == RMSE:
        return math.sqrt(2 * max(0.0, 1 - right / total) / len(actual))
    merit = 0.0
    for label in range(len(actual)):
        positives, negatives = actual[label], total - actual[label]
        if positives <= 0:
            continue
        if objective == BALANCED_ACCURACY:
            merit += hits[label] / positives / n_classes
        elif objective == ROC_AREA:
            false_rate = (predicted[label] - hits[label]) / negatives if negatives > 0 else 0.0
            merit += positives / total * (1 + hits[label] / positives - false_rate) / 2
        else:
            spread = positives * negatives * predicted[label] * (total - predicted[label])
            agreement = hits[label] * total - positives * predicted[label]
            mcc = agreement / math.sqrt(spread) if spread > 1e-14 * total**4 else 0.0
            merit += positives / total * (1 + mcc) / 2
    return max(0.0, 1 - merit)


@kernel
def _loss(objective: int, hits: Array, predicted: Array, actual: Array) -> float:
    return loss_of(objective, hits, predicted, actual)


def confusion_loss(objective: str, confusion: Array) -> float:
    """The loss of `confusion[actual, predicted]`."""
    return _loss(CODES[objective], confusion.diagonal().copy(), confusion.sum(axis=0), confusion.sum(axis=1))


def gain_matrix(objective: str, actual: Array, confusion: Array | None = None) -> Array:
    """`gain[actual, predicted]` of one unit of weight, so that local search can sum an objective row by row.

    It is exact for all but MCC, which is not linear: there it is the gradient at `confusion`. It is scaled so that
    an average mistake costs one.
    """
    n_classes, total = len(actual), actual.sum()
    if objective in ("accuracy", "rmse") or np.count_nonzero(actual) < 2:
        return np.eye(n_classes)
    positives, negatives = np.maximum(actual, 1e-9 * total), total - actual
    if objective == "balanced_accuracy":
        per_hit, per_prediction = 1 / positives, np.zeros(n_classes)
    elif objective == "roc_area" or confusion is None:
        per_hit, per_prediction = total / negatives, -actual / negatives
    else:
        predicted = confusion.sum(axis=0).clip(0.01 * total, 0.99 * total)
        agreement = confusion.diagonal() * total - actual * confusion.sum(axis=0)
        scale = actual / np.sqrt(positives * negatives * predicted * (total - predicted))
        per_hit = scale * total
        per_prediction = -scale * (actual + agreement * (total - 2 * predicted) / (2 * predicted * (total - predicted)))
    gain = np.diag(per_hit) + per_prediction
    regret = (gain.diagonal()[:, None] - gain).sum(axis=1) / (n_classes - 1)
    return gain / (regret @ actual / total)
