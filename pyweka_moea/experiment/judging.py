"""The figures of some trials: Weka's for classes and numbers, and the rest from `metrics`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pyweka_moea.experiment.task import Task
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.figures import class_losses
from pyweka_moea.metrics.names import describe
from pyweka_moea.metrics.reporting import figures_of
from pyweka_moea.weka.scoring import ClassEvaluation, NumberEvaluation, Trial

Figures = dict[str, float | None]


@dataclass(frozen=True)
class TrialFigures:
    """A figure that is undefined is None."""

    figures: Figures
    per_class: dict[str, Figures] = field(default_factory=dict)
    evaluation: ClassEvaluation | NumberEvaluation | None = None


def _pooled(trials: Sequence[Trial]) -> tuple[Outcomes, Any]:
    """The outcomes of the rows that have one, and their predicted outputs."""
    outcomes = Outcomes.joined([trial.outcomes for trial in trials])
    is_known = outcomes.weights > 0
    return outcomes.take(is_known), np.concatenate([trial.predictions.outputs for trial in trials])[is_known]


def _class_figures(task: Task, trials: Sequence[Trial]) -> Figures:
    outcomes, probabilities = _pooled(trials)
    losses = class_losses(probabilities, outcomes.values, len(task.schema.seen))
    return {
        name: float(np.average(of_rows, weights=outcomes.weights)) if len(outcomes) else None
        for name, of_rows in zip(("log_loss", "brier"), losses, strict=True)
    }


def _scalar_figures(task: Task, trials: Sequence[Trial]) -> Figures:
    outcomes, outputs = _pooled(trials)
    if seen := list(task.schema.seen):  # the family numbers only the classes that have training rows
        is_seen = np.isin(outcomes.values, seen)
        outcomes = replace(outcomes, values=np.searchsorted(seen, outcomes.values)).take(is_seen)
        outputs = outputs[is_seen][:, seen]
    if not len(outcomes) or np.isnan(outputs[:, 0]).any():
        return {}
    with np.errstate(all="ignore"):  # a small fold leaves some undefined
        every = figures_of(task.schema.reporting, outcomes, outputs, horizons=task.schema.horizons)
    names = [name for name in every if not name.endswith(("_low", "_high")) and describe(name).is_compared]
    figures: Figures = {name: float(every[name]) if math.isfinite(every[name]) else None for name in names}
    if "concordance" in figures and len(trials) > 1:
        # Each fold's model has its own scale, so rows are compared only within a fold, if folds are large enough.
        by_fold: list[Any] = [_scalar_figures(task, [trial]).get("concordance") for trial in trials]
        if None not in by_fold:
            figures["concordance"] = float(np.mean(by_fold))
    return figures


def judge(task: Task, trials: Sequence[Trial], costs: Any = None) -> TrialFigures:
    """With the trials' test rows pooled, as in Weka's Explorer."""
    if task.schema.has_classes:
        classes = ClassEvaluation(trials, costs)
        own = _scalar_figures(task, trials) if task.schema.is_scalar else {}
        return TrialFigures(own | classes.figures() | _class_figures(task, trials), classes.per_class(), classes)
    if not task.is_scored_by_weka:
        return TrialFigures(_scalar_figures(task, trials))
    numbers = NumberEvaluation(trials)
    return TrialFigures(_scalar_figures(task, trials) | numbers.figures(), {}, numbers)
