"""Any scikit-learn classifier."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.tree import BaseDecisionTree, export_text
from sklearn.utils.validation import has_fit_parameter

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.entrants.base import Description, Entrant, Fitted, class_codes, declared_order, default_name
from pyweka_moea.experiment.entrants.scikit_input import encoder, table_for
from pyweka_moea.experiment.entrants.scikit_options import resolved_text
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.weka.scoring import Predictions


def scikit_entrant(name: str | None, estimator: Any, seed: int) -> "ScikitEntrant":
    """An unfitted copy, with `seed` for each `random_state` that is None."""
    if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator) or not hasattr(estimator, "predict"):
        raise InputError(f"{name or type(estimator).__name__} is not a classifier")
    shown, estimator = " ".join(repr(estimator).split()), clone(estimator)
    for key, value in estimator.get_params().items():
        if key.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{key: seed % 2**32})
    return ScikitEntrant(name or default_name(shown, type(estimator).__name__), estimator)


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
    complexity = getattr(model, "complexity_", None)
    return Description(str(fitted), None, None if complexity is None else int(complexity), size)


def _predictions(fitted: Any, X: Any, subject: Subject) -> Predictions:
    labels, positions = np.unique(np.ravel(fitted.predict(X)), return_inverse=True)
    predicted = class_codes(subject, labels.tolist())[positions]
    classes = np.asarray(fitted.classes_).tolist()
    if hasattr(fitted, "predict_proba"):
        probabilities = declared_order(subject, classes, fitted.predict_proba(X))
        if not np.isfinite(probabilities).all():
            raise InputError("its probabilities are not all numbers")
        return Predictions(predicted, probabilities.clip(0, 1))
    certain = np.eye(len(subject.classes))[predicted]
    if not hasattr(fitted, "decision_function"):
        return Predictions(predicted, certain)
    scores = fitted.decision_function(X)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    return Predictions(predicted, certain, declared_order(subject, classes, rankdata(scores, axis=0) / len(scores)))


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

    def key(self, subject: Subject) -> tuple[str, str, str]:
        scheme, _, options = resolved_text(self.estimator).partition("(")
        package = sys.modules.get(scheme.partition(".")[0])
        return scheme, options.removesuffix(")"), str(getattr(package, "__version__", "unknown"))

    def _fit_options(self, subject: Subject, rows: Array) -> dict[str, Array]:
        options, weights = {}, subject.data.weights[rows]
        if subject.group and "Group" in type(getattr(self.estimator, "cv", None)).__name__:
            options["groups"] = subject.groups()[rows]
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

    def fit(self, subject: Subject, rows: Array, single_thread: bool = False) -> Fitted:
        rows = rows[subject.actual[rows] != MISSING]
        with _its_errors():
            fitted = clone(self.estimator)
            X, y, needs_encoding = table_for(fitted, subject)
            labels, options = np.array(y.iloc[rows].tolist()), self._fit_options(subject, rows)
            started, cpu_started = time.perf_counter(), time.process_time()
            encode, names = encoder(fitted, X.iloc[rows]) if needs_encoding else (lambda part: part, None)
            fitted.fit(encode(X.iloc[rows]), labels, **options)
            seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started

        def predict(test: Array) -> Predictions:
            with _its_errors():
                return _predictions(fitted, encode(X.iloc[test]), subject)

        return Fitted(predict, lambda: _describe(fitted, names), seconds, cpu_seconds)
