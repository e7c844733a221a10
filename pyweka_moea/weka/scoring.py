"""Any learner's predictions, scored by Weka's `Evaluation`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array
from pyweka_moea.weka.jvm import java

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
LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn, so that a confident mistake has a finite log-loss
# Words that mark the Experimenter's measures of probabilities, as against those of predicted classes.
_OF_PROBABILITIES = ("error", "SF_", "KB_")


@dataclass(frozen=True)
class Predictions:
    """A row for each test row. Classes are numbered as the table declares them."""

    predicted: Array  # MISSING where the learner gave no class
    probabilities: Array
    ranks: Array | None = None  # from 0 to 1, for a learner that orders rows and has no probabilities

    @classmethod
    def likeliest(cls, probabilities: Array) -> "Predictions":
        return cls(np.where(probabilities.max(axis=1) > 0, probabilities.argmax(axis=1), MISSING), probabilities)

    def views(self) -> tuple[Array, Array, Array]:
        """What Weka must see to score the classes, the probabilities and the ranking: mostly one and the same array.

        Weka predicts the likeliest class, and the first of equals. Other learners may not.
        """
        decided = self.probabilities
        overruled = np.flatnonzero((self.predicted != decided.argmax(axis=1)) & (self.predicted != MISSING))
        if len(overruled):
            decided = decided.copy()
            decided[overruled, self.predicted[overruled]] = np.nextafter(decided[overruled].max(axis=1), 2)
        return decided, self.probabilities, self.probabilities if self.ranks is None else self.ranks


@dataclass(frozen=True)
class Trial:
    """One training set, and how its test rows came out."""

    train: Any  # Weka's Instances, which give the prior probabilities
    actual: Array
    weights: Array
    predictions: Predictions


def _defined(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(value)


class Judgement:
    """The pooled figures of some trials. What Weka leaves undefined is None."""

    def __init__(self, header: Any, n_classes_used: int, costs: Any = None) -> None:
        self._classes = [str(header.classAttribute().value(code)) for code in range(header.numClasses())]
        self._has_costs = costs is not None
        # Of two classes, the Brier score is that of either one.
        self._brier_scale = 0.5 if n_classes_used <= 2 else 1.0
        self._by_class, self._by_probability, self._by_rank = (
            java("weka.classifiers.Evaluation")(header, costs) for _ in range(3)
        )
        self._log_loss = self._squared_error = self._weight = 0.0

    def add(self, trial: Trial) -> "Judgement":
        known = trial.actual != MISSING
        actual, weights = trial.actual[known].astype(np.int32), trial.weights[known]
        evaluations = self._by_class, self._by_probability, self._by_rank
        for evaluation, view in zip(evaluations, trial.predictions.views(), strict=True):
            evaluation.setPriors(trial.train)
            java("pywekamoea.Replay").score(evaluation, actual, weights, view[known].ravel())
        probabilities = trial.predictions.probabilities[known]
        of_actual = probabilities[np.arange(len(actual)), actual]
        self._log_loss -= weights @ np.log(of_actual.clip(LEAST_PROBABILITY, 1))
        self._squared_error += weights @ ((probabilities**2).sum(axis=1) - 2 * of_actual + 1)
        self._weight += weights.sum()
        return self

    def _source(self, rate: str) -> Any:
        return self._by_rank if rate.endswith("_area") else self._by_class

    def _weighted(self, rate: str) -> float | None:
        method = _RATES[rate].removesuffix("Coefficient")
        return _defined(getattr(self._source(rate), f"weighted{method[0].upper()}{method[1:]}")())

    def losses(self) -> dict[str, float | None]:
        sums = {"log_loss": self._log_loss, "brier": self._squared_error * self._brier_scale}
        return {name: float(total / self._weight) if self._weight else None for name, total in sums.items()}

    def figures(self) -> dict[str, float | None]:
        """Rates are Weka's weighted averages over the classes."""
        figures = {"percent_correct": _defined(self._by_class.pctCorrect())}
        figures |= {rate: self._weighted(rate) for rate in RATES}
        figures["rmse"] = _defined(self._by_probability.rootMeanSquaredError())
        figures["kappa"] = _defined(self._by_class.kappa())
        if self._has_costs:
            figures["total_cost"] = _defined(self._by_class.totalCost())
            figures["average_cost"] = _defined(self._by_class.avgCost())
        return figures | self.losses()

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
    evaluator = java("weka.experiment.ClassifierSplitEvaluator")()
    evaluator.setClassifier(java("pywekamoea.Replay")(np.ascontiguousarray(view)))
    pairs = zip(evaluator.getResultNames(), evaluator.getResult(train, test), strict=True)
    return {str(name): _defined(value) for name, value in pairs if name != "Summary"}


def experimenter_measures(train: Any, test: Any, predictions: Predictions) -> dict[str, float | None]:
    """A row of the Experimenter's results. Its times and model size are not the learner's, and must be replaced."""
    decided, probabilities, ranks = predictions.views()
    measures = _replayed(train, test, decided)
    if probabilities is not decided:
        again = _replayed(train, test, probabilities)
        measures |= {name: again[name] for name in again if any(word in name for word in _OF_PROBABILITIES)}
    if ranks is not decided:
        measures |= {name: value for name, value in _replayed(train, test, ranks).items() if "_under_" in name}
    return measures
