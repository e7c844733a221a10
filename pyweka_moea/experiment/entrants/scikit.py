"""Any estimator of scikit-learn's or scikit-survival's. One that is built on ours has its front scored too."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import cloudpickle
import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree, export_text
from sklearn.utils.validation import has_fit_parameter

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.entrants.base import (
    Description,
    Entrant,
    Fitted,
    class_codes,
    declared_order,
    default_name,
    of_numbers,
    require_kind,
    stopwatch,
)
from pyweka_moea.experiment.entrants.filtering import filtered_fold
from pyweka_moea.experiment.entrants.scikit_input import encoder, table_for
from pyweka_moea.experiment.entrants.scikit_options import resolved_text
from pyweka_moea.experiment.task import Task
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.formats.given import OutcomeKind
from pyweka_moea.learners.estimator import FrontEstimator
from pyweka_moea.metrics.survival import COMPETING
from pyweka_moea.weka.scoring import Predictions


def kind_of(estimator: Any) -> OutcomeKind | None:
    """None where it does not say, as for survival."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    return "labels" if is_classifier(estimator) else "numbers" if is_regressor(estimator) else None


def _seeds(estimator: Any) -> dict[str, Any]:
    return {key: value for key, value in estimator.get_params().items() if key.rpartition("__")[2] == "random_state"}


def _printed(estimator: Any) -> str:
    try:
        return str(estimator)
    except ValueError:  # scikit-learn cannot print one whose default for a parameter is an array
        return type(estimator).__name__


def scikit_entrant(name: str | None, estimator: Any, seed: int) -> "ScikitEntrant":
    """An unfitted copy, with `seed` for each `random_state` that is None."""
    if not hasattr(estimator, "predict"):
        raise InputError(f"{name or type(estimator).__name__} does not predict")
    name = name or default_name(" ".join(_printed(estimator).split()), type(estimator).__name__)
    seeds = {key: seed % 2**32 for key, value in _seeds(estimator).items() if value is None}
    return ScikitEntrant(name, clone(estimator).set_params(**seeds), predicts=kind_of(estimator))


def _innermost(fitted: Any) -> Any:
    """The model at the end of a pipeline, or inside a search or another wrapper of one model."""
    if isinstance(fitted, Pipeline):
        return _innermost(fitted[-1])
    inner = getattr(fitted, "best_estimator_", getattr(fitted, "estimator_", None))
    return fitted if inner is None or hasattr(fitted, "estimators_") else _innermost(inner)


def _describe(fitted: Any, names: list[str] | None) -> Description:
    model, size = _innermost(fitted), len(cloudpickle.dumps(fitted))
    if isinstance(model, BaseDecisionTree):
        depths = model.tree_.compute_node_depths()[model.tree_.children_left < 0] - 1
        text = export_text(model, feature_names=names if model is fitted else None)
        return Description(text, len(depths), int(depths.sum()), size)
    if hasattr(ours := getattr(model, "model_", None), "n_conditions"):
        return Description(str(ours), model.model_.n_rules, model.model_.n_conditions, size)
    # `complexity_` is how the imodels package gives a model's size.
    counts = getattr(model, "n_rules_", None), getattr(model, "n_conditions_", getattr(model, "complexity_", None))
    rules, conditions = (None if count is None else int(count) for count in counts)
    return Description(_printed(fitted), rules, conditions, size)


def _survival_y(outcomes: Outcomes) -> Array:
    """As scikit-survival takes it, which has no place for an entry time or a competing event."""
    if outcomes.entries is not None:
        raise InputError("it cannot take entry times; our learners can, when they enter by themselves")
    if (outcomes.values == COMPETING).any():
        warn("it takes a competing event for censoring, so its risks are too high")
    return np.rec.fromarrays([outcomes.values > 0, outcomes.spans_or_ones], dtype=[("event", bool), ("time", float)])


def _risks(fitted: Any, X: Any, horizons: Any) -> Array:
    """Of the event by each horizon, from scikit-survival's curves."""
    times = _innermost(fitted).unique_times_
    curves = fitted.predict_survival_function(X, return_array=True)
    return 1 - np.column_stack([np.ones(len(curves)), curves])[:, np.searchsorted(times, horizons, side="right")]


def _of_numbers(fitted: Any, X: Any, task: Task) -> Predictions:
    if task.roles.time and hasattr(fitted, "predict_survival_function") and not getattr(fitted, "low_memory", False):
        return of_numbers(task, np.column_stack([fitted.predict(X), _risks(fitted, X, task.schema.horizons)]))
    return of_numbers(task, fitted.predict(X))


def _of_classes(fitted: Any, X: Any, task: Task, labels: dict[Any, Any]) -> Predictions:
    """`labels` has the class for each value that the learner was taught. Any other answer leaves a row unclassified."""
    codes = dict(zip(labels, class_codes(task, labels.values()), strict=True))
    answers = np.ravel(fitted.predict(X)).tolist()
    predicted = np.array([codes.get(answer, MISSING) for answer in answers], np.int32)
    if strange := [answer for answer in answers if answer not in codes]:
        warn(f"rows for which it predicts no class, but {strange[0]!r}, count as unclassified: {len(strange)}")
    certain = np.equal.outer(predicted, np.arange(len(task.classes))).astype(float)
    columns = [labels[taught] for taught in np.asarray(getattr(fitted, "classes_", list(labels))).tolist()]
    if hasattr(fitted, "predict_proba"):
        probabilities = declared_order(task, columns, fitted.predict_proba(X))
        if not np.isfinite(probabilities).all():
            raise InputError("its probabilities are not all numbers")
        # A rule learner may give a row that meets no rule a class and no probabilities, or the reverse.
        has_both = (predicted != MISSING) & probabilities.any(axis=1)
        return Predictions(predicted, np.where(has_both[:, None], probabilities.clip(0, 1), certain))
    if not hasattr(fitted, "decision_function"):
        return Predictions(predicted, certain)
    scores = fitted.decision_function(X)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return Predictions(predicted, certain, declared_order(task, columns, rankdata(scores, axis=0) / len(scores)))


def _fit_classes(estimator: Any, X: Any, y: Array, options: dict[str, Array]) -> tuple[Any, dict[Any, Any]]:
    """The fitted learner, and the class for each value that it was taught.

    A declared classifier gets the labels, which its options may name. Some refuse them even so, as XGBoost does. They
    get the classes numbered from 0, and so does a learner that declares nothing.
    """
    labels, numbers = np.unique(y, return_inverse=True)
    refusals = []
    for taught in [y, numbers] if kind_of(estimator) == "labels" else [numbers]:
        fitted = clone(estimator)
        try:
            fitted.fit(X, taught, **options)
            return fitted, dict(zip(np.unique(taught).tolist(), labels.tolist(), strict=True))
        except Exception as refusal:
            refusals.append(refusal)
    raise refusals[0]


@contextmanager
def _its_errors() -> Iterator[None]:
    """Another package's learner may fail in any way, and must not end the comparison."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}") from None


@dataclass(frozen=True)
class ScikitEntrant(Entrant):
    estimator: Any
    shuffled = False

    def key(self, task: Task) -> tuple[str, str, str]:
        scheme, _, options = resolved_text(self.estimator).partition("(")
        package = sys.modules.get(scheme.partition(".")[0])
        return scheme, options.removesuffix(")"), str(getattr(package, "__version__", "unknown"))

    def reseeded(self, step: int) -> Self:
        seeds = {key: (value + step) % 2**32 for key, value in _seeds(self.estimator).items() if isinstance(value, int)}
        return replace(self, estimator=clone(self.estimator).set_params(**seeds))

    def warm_up(self) -> None:
        """Nothing is known of what it needs."""

    def _fit_options(self, task: Task, rows: Array) -> dict[str, Array]:
        options, weights = {}, task.for_peers().weights[rows]
        subjects = task.subjects()
        if subjects is not None and "Group" in type(getattr(self.estimator, "cv", None)).__name__:
            options["groups"] = subjects[rows]
        if (weights != 1).any():
            learner, prefix = self.estimator, ""
            if hasattr(learner, "refit"):  # a search passes its options on
                learner = learner.estimator
            if isinstance(learner, Pipeline):
                learner, prefix = learner[-1], f"{learner.steps[-1][0]}__"
            if has_fit_parameter(learner, "sample_weight"):
                options[f"{prefix}sample_weight"] = weights
            else:
                warn("it takes no row weights, and was trained without them")
        return options

    def fit(self, task: Task, train: Array, test: Array, single_thread: bool = False) -> Fitted:
        require_kind(task, self.predicts)
        if task.roles.time and self.predicts:
            raise InputError("it cannot learn a time to an event; scikit-survival's learners can")
        if task.filter:
            task, train, test, _ = filtered_fold(task, train, test, task.roles.left_out, seed=1)
        train = train[(task.outcomes.weights[train] > 0) & (task.for_peers().weights[train] > 0)]
        with _its_errors():
            X, y, needs_encoding = table_for(self.estimator, task)
            targets = _survival_y(task.outcomes.take(train)) if task.roles.time else np.array(y.iloc[train].tolist())
            options = self._fit_options(task, train)
            watch = stopwatch()
            encode, names = (lambda part: part), None
            if needs_encoding:
                encode, names = encoder(self.estimator, X.iloc[train], drops_a_label=bool(task.roles.time))
            if task.classes:
                fitted, labels = _fit_classes(self.estimator, encode(X.iloc[train]), targets, options)
            else:
                fitted = clone(self.estimator)
                fitted.fit(encode(X.iloc[train]), targets, **options)
            times = watch()

        def predict() -> Predictions:
            with _its_errors():
                rows = encode(X.iloc[test])
                return _of_classes(fitted, rows, task, labels) if task.classes else _of_numbers(fitted, rows, task)

        front = fitted._front if isinstance(fitted, FrontEstimator) else None
        return Fitted(predict, lambda: _describe(fitted, names), times, front, X.iloc[test])
