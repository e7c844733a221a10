"""Ways to pick one model from a front. All of them use the training data alone."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.evolve.archive import Candidate
from pyweka_moea.learners.encoding.training import Training
from pyweka_moea.learners.objectives import confusion_loss

FOLDS = 5
HALF_PRICE_ROWS = 20


def knee(front: Sequence[Candidate]) -> int:
    """The point farthest below the straight line between the front's two ends."""
    sizes, losses = np.array([(c.size, c.loss) for c in front]).T
    return int(np.argmax(np.interp(sizes, sizes[[0, -1]], losses[[0, -1]]) - losses + 1e-12 * (sizes == sizes[-1])))


def error_rate(loss: float, objective: str, n_classes: int) -> float:
    return loss**2 * n_classes / 2 if objective == "rmse" else loss


def mistake_nats(rate: float, rows: float, n_classes: int) -> float:
    """The length of a message that lists a model's mistakes and their right classes."""
    rate = min(rate, 1 - 1 / n_classes)
    if rate <= 0:
        return 0.0
    return rows * (rate * math.log((n_classes - 1) / rate) - (1 - rate) * math.log1p(-rate))


def condition_nats(training: Training) -> float:
    """The length of a message that names one of the conditions on offer, and says where it goes."""
    on_offer = sum(f.n_codes * (1 if f.edges is None and f.n_codes == 2 else 2) for f in training.features)
    return 1 + math.log(max(on_offer, 1))


def small_table_discount(training: Training) -> float:
    """The share of its length that a condition is charged: on few rows, even a true rule cannot repay it all."""
    rows = training.weights.sum()
    return rows / (rows + HALF_PRICE_ROWS)


def penalised(front: Sequence[Candidate], training: Training, objective: str, nats_per_size: float) -> int:
    """Minimum description length. A mistake costs more where mistakes are rare, so clean data earns larger models."""
    rows, n_classes = training.weights.sum(), training.n_classes
    lengths = [
        mistake_nats(error_rate(c.loss, objective, n_classes), rows, n_classes) + nats_per_size * c.size for c in front
    ]
    return int(np.argmin(lengths))


def held_out_weights(training: Training, generator: np.random.Generator) -> Iterator[Array]:
    """Stratified folds. A row of whole weight is dealt out like that many rows; any other row stays in one piece."""
    order = np.lexsort((generator.random(len(training.labels)), training.labels))
    weights = training.weights[order]
    cards = np.where(weights == np.round(weights), weights, 1)
    end = np.cumsum(cards)
    for fold in range(FOLDS):
        dealt = np.ceil((end - fold) / FOLDS) - np.ceil((end - cards - fold) / FOLDS)
        held = np.empty(len(order))
        held[order] = dealt * (weights / cards)
        yield held


def validated(
    front: Sequence[Candidate],
    training: Training,
    objective: str,
    search: Callable[[Training], Sequence[Candidate]],
    predict: Callable[[Any, Training], Array],
    generator: np.random.Generator,
) -> int:
    """The size that does best when fronts learnt on four fifths of the rows predict the other fifth."""
    confusions = np.zeros((len(front), training.n_classes, training.n_classes))
    for held in held_out_weights(training, generator):
        kept = training.weights - held
        if not held.any() or not kept.any():
            continue
        inner, test = search(training.reweighted(kept)), training.reweighted(held)
        scored = np.array([test.confusion(predict(candidate.genome, test)) for candidate in inner])
        no_larger = np.searchsorted([c.size for c in inner], [c.size for c in front], side="right") - 1
        confusions += scored[no_larger.clip(0)]
    if not confusions.any():
        return len(front) - 1
    return int(np.argmin([confusion_loss(objective, confusion) for confusion in confusions]))


def cheap_picks(front: Sequence[Candidate], training: Training, objective: str, nats: float) -> dict[str, int]:
    return {"knee": knee(front), "penalised": penalised(front, training, objective, nats), "best": len(front) - 1}
