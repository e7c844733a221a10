"""The unit of an experiment: one learner on one fold."""

import re
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.experiment.columns import POSITIVE_RATES, as_columns
from pyweka_moea.experiment.entrants.base import Description, Elapsed, Entrant, Fitted, of_model, stopwatch
from pyweka_moea.experiment.judging import TrialFigures, judge
from pyweka_moea.experiment.partitions import Partition
from pyweka_moea.experiment.predictions import FoldPredictions, Search
from pyweka_moea.experiment.store import FoldResult
from pyweka_moea.experiment.task import Task
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.jit.compiling import kernels_loaded
from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import dumps
from pyweka_moea.weka.jvm import java_errors
from pyweka_moea.weka.scoring import Predictions, Trial, experimenter_measures


@dataclass(frozen=True)
class FoldJob:
    id: str  # a hash of everything that decides the result
    task: Task
    entrant: Entrant
    partition: Partition


def kind_of(note: str) -> str:
    """A note without its counts, which differ from fold to fold."""
    return re.sub(r"[\d.,]+", "", note)


@contextmanager
def caught_notes() -> Iterator[list[str]]:
    """Yield a list that holds the block's warnings, a line for each kind, once it has ended."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    firsts: dict[str, str] = {}
    for line in (" ".join(str(warning.message).split()) for warning in caught):
        firsts.setdefault(kind_of(line), line)
    notes += firsts.values()


def rows_for(entrant: Entrant, task: Task, partition: Partition) -> tuple[Array, Array]:
    """Weka's folds are shuffled. A learner from elsewhere gets their rows in the table's order, as it would at home."""
    train, test = partition.rows(task)
    is_as_dealt = entrant.shuffled or task.filter or partition.protocol.kind == "splitter"
    return train if is_as_dealt else np.sort(train), test


def timed_fit(entrant: Entrant, task: Task, train: Array, test: Array, single_thread: bool = False) -> Fitted:
    """A fit that had to compile or load a kernel is made again, since that time is not the learner's."""
    if task.classes:
        entrant.warm_up()  # which is quicker than fitting twice
    loaded = kernels_loaded()
    fitted = entrant.fit(task, train, test, single_thread)
    return fitted if kernels_loaded() == loaded else entrant.fit(task, train, test, single_thread)


def trial_of(task: Task, train: Array, test: Array, predictions: Predictions) -> Trial:
    return Trial(task.instances(train) if task.is_scored_by_weka else None, task.outcomes.take(test), predictions)


def held_out(task: Task, rows: Array, predictions: Predictions) -> FoldPredictions:
    order = np.argsort(rows)
    positions = rows[order] - (task.n_training if task.n_training < len(task.data) else 0)
    outcomes = task.outcomes.take(rows[order])
    names = [f"probability_{label}" for label in task.classes] or list(task.outputs)
    predicted = predictions.predicted[order]
    outputs = predictions.outputs[order]
    if outcomes.spans is not None:
        names.append("Time" if task.roles.time else "Exposure")
        outputs = np.column_stack([outputs, outcomes.spans])
    if outcomes.entries is not None:
        names.append("Entry")
        outputs = np.column_stack([outputs, outcomes.entries])
    if task.roles.exposure:
        predicted = predicted * outcomes.spans_or_ones
    elif not task.classes:  # the first output is the prediction itself
        names, outputs = names[1:], outputs[:, 1:]
    return FoldPredictions(task.classes, names, positions, outcomes.values, predicted, outputs)


def _class_rates(judgement: TrialFigures) -> dict[str, dict[str, Any]]:
    return {label: {rate: rates[rate] for rate in POSITIVE_RATES} for label, rates in judgement.per_class.items()}


def _merged(trial: Trial) -> Trial:
    """A readable classifier has few different answers, so equal rows can be scored as one."""
    cells = np.column_stack([trial.outcomes.values, trial.predictions.outputs])
    distinct, which = np.unique(cells, axis=0, return_inverse=True)
    outcomes = Outcomes(distinct[:, 0].astype(np.int32), np.bincount(which.ravel(), trial.outcomes.weights))
    return Trial(trial.train, outcomes, Predictions.likeliest(distinct[:, 1:]))


def _front_figures(task: Task, fitted: Fitted, front: Front, trial: Trial) -> list[dict[str, Any]]:
    scored = []
    for position, model in enumerate(front.front_):
        own = replace(trial, predictions=of_model(task, model, fitted.test_rows))
        judgement = judge(task, [_merged(own) if task.classes else own])
        figures = judgement.figures | {"rules": model.n_rules, "conditions": model.n_conditions}
        scored.append({"chosen": position == front.chosen, "figures": figures, "per_class": _class_rates(judgement)})
    return scored


def _model_measures(model: Description, training: Elapsed, testing: Elapsed) -> dict[str, Any]:
    return {
        "Elapsed_Time_training": training.seconds,
        "Elapsed_Time_testing": testing.seconds,
        "UserCPU_Time_training": training.cpu_seconds,
        "UserCPU_Time_testing": testing.cpu_seconds,
        "UserCPU_Time_millis_training": 1000 * training.cpu_seconds,
        "UserCPU_Time_millis_testing": 1000 * testing.cpu_seconds,
        "Serialized_Model_Size": model.serialized_size,
        **{name: None if np.isnan(value) else value for name, value in model.measures.items()},
        "Rules": model.rules,
        "Conditions": model.conditions,
    }


def search_figures(front: Front | None) -> dict[str, Any]:
    if front is None:
        return {}
    hypervolume = front.hypervolume_steps[-1][1] if front.hypervolume_steps else None
    return {"hypervolume": hypervolume, "evaluations": front.evaluations, "front_size": len(front.front_)}


def run_fold(fold: FoldJob) -> FoldResult:
    task, partition = fold.task, fold.partition
    entrant = fold.entrant.reseeded(partition.seed_step)
    with java_errors(f"run {partition.run}, fold {partition.number}"), caught_notes() as notes:
        train, test = rows_for(entrant, task, partition)
        fitted = timed_fit(entrant, task, train, test, single_thread=True)
        watch = stopwatch(time.thread_time)
        predictions = fitted.predict()
        testing = watch()
        trial = trial_of(task, train, test, predictions)
        judgement = judge(task, [trial])
        model = fitted.describe()
        measures: dict[str, Any] = {"Date_time": float(time.strftime("%Y%m%d.%H%M", time.gmtime()))}
        measures |= {"Number_of_training_instances": len(train), "Number_of_testing_instances": len(test)}
        if task.is_scored_by_weka:
            measures |= experimenter_measures(trial.train, task.instances(test), predictions)
        measures |= _model_measures(model, fitted.times, testing)
        own = as_columns(judgement.figures | search_figures(fitted.front))
        measures |= {column: value for column, value in own.items() if column not in measures}
        measures["Testing_rows"] = int(np.count_nonzero(trial.outcomes.weights))
        figures: dict[str, Any] = {"per_class": _class_rates(judgement), "front": []}
        if front := fitted.front:
            figures |= {"front": _front_figures(task, fitted, front, trial), "search": asdict(Search.of(front))}
    front_text = dumps(front) if front else None
    return FoldResult(measures, model.text, front_text, held_out(task, test, predictions), figures, notes)
