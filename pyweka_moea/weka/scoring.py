"""Any learner's predictions, scored by Weka's `Evaluation`."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.errors import InputError
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.weka.jvm import java, java_errors

# Our names for Weka's per-class methods.
_RATES = {
    "tp_rate": "truePositiveRate",
    "fp_rate": "falsePositiveRate",
    "precision": "precision",
    "recall": "recall",
    "f_measure": "fMeasure",
    "mcc": "matthewsCorrelationCoefficient",
    "roc_area": "areaUnderROC",
    "prc_area": "areaUnderPRC",
}
RATES = tuple(_RATES)
_ERRORS = {
    "correlation": "correlationCoefficient",
    "mae": "meanAbsoluteError",
    "rmse": "rootMeanSquaredError",
    "relative_absolute_error": "relativeAbsoluteError",
    "root_relative_squared_error": "rootRelativeSquaredError",
}
# Words that mark the Experimenter's measures of probabilities, as against those of predicted classes.
_OF_PROBABILITIES = ("error", "SF_", "KB_")


@dataclass(frozen=True)
class Predictions:
    """A row for each test row. Classes are numbered as the table declares them."""

    predicted: Array  # a class, or MISSING where the learner gave none; or else the first output
    outputs: Array  # each class's probability, or what a model of another family gives
    ranks: Array | None = None  # from 0 to 1, for a learner that orders rows and has no probabilities

    @classmethod
    def likeliest(cls, probabilities: Array) -> "Predictions":
        return cls(np.where(probabilities.max(axis=1) > 0, probabilities.argmax(axis=1), MISSING), probabilities)

    def views(self) -> tuple[Array, Array, Array]:
        """What Weka must see to score the classes, the probabilities and the ranking: mostly one and the same array.

        Weka predicts the likeliest class, and the first of equals. Other learners may not.
        """
        decided = self.outputs
        overruled = np.flatnonzero((self.predicted != decided.argmax(axis=1)) & (self.predicted != MISSING))
        if len(overruled):
            decided = decided.copy()
            decided[overruled, self.predicted[overruled]] = np.nextafter(decided[overruled].max(axis=1), 2)
        return decided, self.outputs, self.outputs if self.ranks is None else self.ranks


@dataclass(frozen=True)
class Trial:
    """One training set, and how its test rows came out."""

    train: Any  # Weka's Instances, which give the prior probabilities
    outcomes: Outcomes
    predictions: Predictions


def _defined(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


def _evaluation(trials: Sequence[Trial], views: Sequence[Array], costs: Any = None) -> Any:
    """Weka's Evaluation of each trial's test rows, for which it is shown that trial's view."""
    evaluation = java("weka.classifiers.Evaluation")(trials[0].train, costs)
    for trial, view in zip(trials, views, strict=True):
        is_known = trial.outcomes.weights > 0
        known = trial.outcomes.take(is_known)
        evaluation.setPriors(trial.train)
        java("pywekamoea.Replay").score(evaluation, known.values.astype(float), known.weights, view[is_known].ravel())
    return evaluation


class NumberEvaluation:
    """The pooled figures of some trials on a numeric class."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._evaluation = _evaluation(trials, [trial.predictions.predicted for trial in trials])

    def figures(self) -> dict[str, float | None]:
        return {name: _defined(getattr(self._evaluation, method)()) for name, method in _ERRORS.items()}

    def summary(self) -> str:
        return str(self._evaluation.toSummaryString("=== Summary ===\n", False))


class ClassEvaluation:
    """The pooled figures of some trials on classes. What Weka leaves undefined is None."""

    def __init__(self, trials: Sequence[Trial], costs: Any = None) -> None:
        header = trials[0].train
        self._classes = [str(header.classAttribute().value(code)) for code in range(header.numClasses())]
        self._has_costs = costs is not None
        decided, probabilities, ranks = zip(*(trial.predictions.views() for trial in trials), strict=True)
        self._by_class = _evaluation(trials, decided, costs)
        self._by_probability, self._by_rank = (
            self._by_class if all(map(operator.is_, views, decided)) else _evaluation(trials, views)
            for views in (probabilities, ranks)
        )

    def _source(self, rate: str) -> Any:
        return self._by_rank if rate.endswith("_area") else self._by_class

    def _weighted(self, rate: str) -> float | None:
        method = _RATES[rate].removesuffix("Coefficient")
        return _defined(getattr(self._source(rate), f"weighted{method[0].upper()}{method[1:]}")())

    def _mean_with_zeros(self, rate: str) -> float | None:
        """Weka has no mean if a class is never predicted. Here that class counts as 0, as in scikit-learn."""
        totals = np.sum(self.confusion_matrix(), axis=1)
        rates = np.nan_to_num([getattr(self._by_class, _RATES[rate])(code) for code in range(len(totals))])
        return float(np.average(rates, weights=totals)) if totals.any() else None

    def figures(self) -> dict[str, float | None]:
        """Rates are Weka's weighted averages over the classes."""
        figures = {"percent_correct": _defined(self._by_class.pctCorrect())}
        figures |= {rate: self._weighted(rate) for rate in RATES}
        figures["rmse"] = _defined(self._by_probability.rootMeanSquaredError())
        figures["kappa"] = _defined(self._by_class.kappa())
        if self._has_costs:
            figures["total_cost"] = _defined(self._by_class.totalCost())
            figures["average_cost"] = _defined(self._by_class.avgCost())
        return figures | {f"mean_{rate}": self._mean_with_zeros(rate) for rate in ("precision", "f_measure", "mcc")}

    def per_class(self) -> dict[str, dict[str, float | None]]:
        return {
            label: {rate: _defined(getattr(self._source(rate), method)(code)) for rate, method in _RATES.items()}
            for code, label in enumerate(self._classes)
        }

    def confusion_matrix(self) -> list[list[float]]:
        return [list(map(float, row)) for row in self._by_class.confusionMatrix()]

    def summary(self) -> str:
        """The text that the Explorer prints."""
        evaluation = self._by_class
        parts = evaluation.toSummaryString("=== Summary ===\n", False), evaluation.toClassDetailsString()
        return "\n".join(map(str, (*parts, evaluation.toMatrixString())))


def _replayed(train: Any, test: Any, view: Array) -> dict[str, float | None]:
    evaluator = java("pywekamoea.Replay")(np.ascontiguousarray(view)).evaluator(train)
    pairs = zip(evaluator.getResultNames(), evaluator.getResult(train, test), strict=True)
    return {str(name): _defined(value) for name, value in pairs if name != "Summary"}


def experimenter_measures(train: Any, test: Any, predictions: Predictions) -> dict[str, float | None]:
    """A row of the Experimenter's results. Its times and model size are not the learner's, and must be replaced."""
    if train.classAttribute().isNumeric():
        return _replayed(train, test, predictions.outputs[:, :1])
    decided, probabilities, ranks = predictions.views()
    measures = _replayed(train, test, decided)
    if probabilities is not decided:
        again = _replayed(train, test, probabilities)
        measures |= {name: again[name] for name in again if any(word in name for word in _OF_PROBABILITIES)}
    if ranks is not decided:
        measures |= {name: value for name, value in _replayed(train, test, ranks).items() if "_under_" in name}
    return measures


def _read_costs(given: str) -> Any:
    try:
        text = given if given.lstrip().startswith("[") else Path(given).read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"{given}: cannot read: {getattr(error, 'strerror', None) or error}") from None
    if not text.lstrip().startswith("["):
        return java("weka.classifiers.CostMatrix")(java("java.io.StringReader")(text))
    rows = [row.replace(",", " ").split() for row in text.strip().strip("[]").split(";")]
    if any(len(row) != len(rows) for row in rows):  # Weka would fill the gaps, or drop the excess
        raise InputError(f"{given}: a cost matrix needs as many costs in each row as it has rows")
    return java("weka.classifiers.CostMatrix").parseMatlab(f"[{'; '.join(map(' '.join, rows))}]")


def cost_matrix(given: str, n_classes: int) -> Any:
    """From a file that Weka saved, or from text such as "[0 1; 5 0]", with a row for each actual class."""
    with java_errors(f"{given}: not a cost matrix"):
        costs = _read_costs(given)
        if costs.size() != n_classes:
            raise InputError(f"{given}: the cost matrix is for {costs.size()} classes, and there are {n_classes}")
        cells = [costs.getCell(actual, predicted) for actual in range(n_classes) for predicted in range(n_classes)]
    for cell in cells:
        if not isinstance(cell, float) or not math.isfinite(cell):
            raise InputError(f"{given}: a cost must be a number, not {str(cell)!r}")
    return costs
