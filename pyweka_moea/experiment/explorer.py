"""One learner on one table, with its folds pooled, as Weka's Explorer judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.fold import held_out, judgement_of, rows_for
from pyweka_moea.experiment.metrics import positive_figures
from pyweka_moea.experiment.outcome import HeldOut
from pyweka_moea.experiment.partitions import Partition
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.weka.scoring import Trial


@dataclass(frozen=True)
class Evaluated:
    figures: dict[str, Any]  # None where Weka leaves one undefined
    folds: list[HeldOut]
    summary: str  # as the Explorer prints it


def evaluate(
    entrant: Entrant, subject: Subject, partitions: Sequence[Partition], positive: str | None = None, costs: Any = None
) -> Evaluated:
    """Sizes and time are those of the model fitted on all the training rows."""
    whole, judgement, folds = entrant.fit(subject, np.arange(subject.n_training)), judgement_of(subject, costs), []
    model, protocol = whole.describe(), partitions[0].protocol
    for partition in partitions:
        train, test = rows_for(entrant, subject, partition)
        fitted = whole if protocol.kind in ("training", "file") else entrant.fit(subject, train)
        predictions = fitted.predict(test)
        judgement.add(Trial(subject.instances(train), subject.actual[test], subject.data.weights[test], predictions))
        folds.append(held_out(subject, test, predictions))
    per_class, positive = judgement.per_class(), subject.rarest_class if positive is None else positive
    figures = {
        "evaluated_on": str(protocol),
        **judgement.figures(),
        "positive": positive,
        **positive_figures(per_class, positive),
        "rules": model.rules,
        "conditions": model.conditions,
        "serialized_size": model.serialized_size,
        "train_seconds": whole.seconds,
        "cpu_seconds": whole.cpu_seconds,
        "per_class": per_class,
        "confusion_matrix": judgement.confusion_matrix(),
        "model": model.text,
    }
    return Evaluated(figures, folds, judgement.summary())
