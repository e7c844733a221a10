"""One learner on one table, with its folds pooled, as Weka's Explorer judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.experiment.columns import positive_figures
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.fold import held_out, rows_for, search_figures, timed_fit, trial_of
from pyweka_moea.experiment.judging import judge
from pyweka_moea.experiment.partitions import Partition
from pyweka_moea.experiment.predictions import FoldPredictions
from pyweka_moea.experiment.task import Task
from pyweka_moea.weka.scoring import ClassEvaluation


@dataclass(frozen=True)
class LearnerEvaluation:
    figures: dict[str, Any]  # None where one is undefined
    folds: list[FoldPredictions]
    summary: str  # as the Explorer prints it


def evaluate(entrant: Entrant, task: Task, partitions: Sequence[Partition], costs: Any = None) -> LearnerEvaluation:
    """Sizes and time are those of the model fitted on all the training rows."""
    protocol = partitions[0].protocol
    whole = timed_fit(entrant, task, np.arange(task.n_training), partitions[0].rows(task)[1])
    model = whole.describe()
    trials = []
    folds = []
    for partition in partitions:
        train, test = rows_for(entrant, task, partition)
        fitted = whole if protocol.kind in ("training", "file") else entrant.fit(task, train, test)
        predictions = fitted.predict()
        trials.append(trial_of(task, train, test, predictions))
        folds.append(held_out(task, test, predictions))
    judgement = judge(task, trials, costs)
    figures: dict[str, Any] = {
        "evaluated_on": str(protocol),
        **judgement.figures,
        "rules": model.rules,
        "conditions": model.conditions,
        "serialized_size": model.serialized_size,
        "train_seconds": whole.times.seconds,
        "cpu_seconds": whole.times.cpu_seconds,
        **search_figures(whole.front),
    }
    if isinstance(judgement.evaluation, ClassEvaluation):
        figures |= {"positive": task.positive, **positive_figures(judgement.per_class, task.positive)}
        figures |= {"per_class": judgement.per_class, "confusion_matrix": judgement.evaluation.confusion_matrix()}
    summary = judgement.evaluation.summary() if judgement.evaluation else ""
    return LearnerEvaluation(figures | {"model": model.text}, folds, summary)
