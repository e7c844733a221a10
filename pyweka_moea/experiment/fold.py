"""The unit of an experiment: one learner on one fold."""

import time
from dataclasses import dataclass
from typing import Any

from pyweka_moea.bridge.splits import Protocol
from pyweka_moea.data.dataset import Dataset
from pyweka_moea.learners.registry import warm_up
from pyweka_moea.models.storage import dumps

_last_table: dict[str, Any] = {}


@dataclass(frozen=True)
class Fold:
    id: str  # a hash of everything that decides the result
    table_id: str
    data: Dataset
    learner: str
    protocol: Protocol
    run: int
    number: int


@dataclass(frozen=True)
class Outcome:
    measures: dict[str, Any]
    model: str
    front: str | None  # a model file's text, for our learners


def run_fold(fold: Fold) -> Outcome:
    from pyweka_moea.bridge.classifiers import java_classifier
    from pyweka_moea.bridge.folds import score_fold, split
    from pyweka_moea.bridge.instances import to_instances
    from pyweka_moea.bridge.jvm import java_errors

    warm_up(fold.learner)
    with java_errors(f"run {fold.run}, fold {fold.number}"):
        instances = _last_table.get(fold.table_id)
        if instances is None:
            _last_table.clear()
            instances = _last_table[fold.table_id] = to_instances(fold.data)
        train, test = split(instances, fold.protocol, fold.run, fold.number)
        measures, front, model = score_fold(java_classifier(fold.learner), train, test)
    stamp = float(time.strftime("%Y%m%d.%H%M", time.gmtime()))
    return Outcome({"Date_time": stamp, **measures}, model, dumps(front) if front else None)
