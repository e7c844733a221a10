"""The objectives of hard predictions, compiled for the paper's searches."""

import math

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.decorators import inner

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
