"""The unit of an experiment: one learner on one fold."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted, declared_order
from pyweka_moea.experiment.metrics import POSITIVE_RATES, as_columns
from pyweka_moea.experiment.notes import caught_notes
from pyweka_moea.experiment.outcome import HeldOut, Outcome
from pyweka_moea.experiment.partitions import Partition
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import dumps
from pyweka_moea.weka.jvm import java_errors
from pyweka_moea.weka.scoring import Judgement, Predictions, Trial, experimenter_measures


@dataclass(frozen=True)
class Fold:
    id: str  # a hash of everything that decides the result
    subject: Subject
    entrant: Entrant
    partition: Partition


def rows_for(entrant: Entrant, subject: Subject, partition: Partition) -> tuple[Array, Array]:
    """Weka's folds are shuffled. A learner from elsewhere gets their rows in the table's order, as it would at home."""
    train, test = partition.rows(subject)
    return train if entrant.shuffled or partition.protocol.kind == "splitter" else np.sort(train), test


def judgement_of(subject: Subject, costs: Any = None) -> Judgement:
    return Judgement(subject.instances(np.arange(0)), int(np.count_nonzero(subject.class_weights)), costs)


def held_out(subject: Subject, rows: Array, predictions: Predictions) -> HeldOut:
    order = np.argsort(rows)
    positions = rows[order] - (subject.n_training if subject.n_training < len(subject.data) else 0)
    actual = subject.actual[rows[order]]
    return HeldOut(subject.classes, positions, actual, predictions.predicted[order], predictions.probabilities[order])


def _class_rates(judgement: Judgement) -> dict[str, dict[str, Any]]:
    return {label: {rate: rates[rate] for rate in POSITIVE_RATES} for label, rates in judgement.per_class().items()}


def _front_figures(front: Front, subject: Subject, train: Any, rows: Array) -> list[dict[str, Any]]:
    test, scored = subject.data.take(rows), []
    for position, model in enumerate(front.front_):
        probabilities = declared_order(subject, model.classes_.tolist(), model.predict_proba(test))
        # A readable model has few different answers, so equal rows are scored as one.
        distinct, which = np.unique(np.column_stack([subject.actual[rows], probabilities]), axis=0, return_inverse=True)
        weights = np.bincount(which.ravel(), test.weights)
        trial = Trial(train, distinct[:, 0].astype(np.int32), weights, Predictions.likeliest(distinct[:, 1:]))
        judgement = judgement_of(subject).add(trial)
        figures = judgement.figures() | {"rules": model.n_rules, "conditions": model.n_conditions}
        scored.append({"chosen": position == front.chosen, "figures": figures, "per_class": _class_rates(judgement)})
    return scored


def _model_measures(fitted: Fitted, model: Description, testing: float, testing_cpu: float) -> dict[str, Any]:
    return {
        "Elapsed_Time_training": fitted.seconds,
        "Elapsed_Time_testing": testing,
        "UserCPU_Time_training": fitted.cpu_seconds,
        "UserCPU_Time_testing": testing_cpu,
        "UserCPU_Time_millis_training": 1000 * fitted.cpu_seconds,
        "UserCPU_Time_millis_testing": 1000 * testing_cpu,
        "Serialized_Model_Size": model.serialized_size,
        **{name: None if np.isnan(value) else value for name, value in model.measures.items()},
        "Rules": model.rules,
        "Conditions": model.conditions,
    }


def run_fold(fold: Fold) -> Outcome:
    subject, partition = fold.subject, fold.partition
    with java_errors(f"run {partition.run}, fold {partition.number}"), caught_notes() as notes:
        train_rows, test_rows = rows_for(fold.entrant, subject, partition)
        fitted = fold.entrant.fit(subject, train_rows, single_thread=True)
        started, cpu_started = time.perf_counter(), time.thread_time()
        predictions = fitted.predict(test_rows)
        testing = time.perf_counter() - started, time.thread_time() - cpu_started
        train, model = subject.instances(train_rows), fitted.describe()
        trial = Trial(train, subject.actual[test_rows], subject.data.weights[test_rows], predictions)
        judgement = judgement_of(subject).add(trial)
        measures = {"Date_time": float(time.strftime("%Y%m%d.%H%M", time.gmtime()))}
        weka_measures = experimenter_measures(train, subject.instances(test_rows), predictions)
        figures = {
            "per_class": _class_rates(judgement),
            "front": _front_figures(fitted.front, subject, train, test_rows) if fitted.front else [],
        }
    return Outcome(
        measures | weka_measures | _model_measures(fitted, model, *testing) | as_columns(judgement.losses()),
        model.text,
        dumps(fitted.front) if fitted.front else None,
        held_out(subject, test_rows, predictions),
        figures,
        notes,
    )
