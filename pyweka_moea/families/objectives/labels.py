"""Objectives of hard predictions: each a loss in [0, 1]. Those that Weka's `Evaluation` has are defined as there."""

import math
from abc import abstractmethod

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective, surprise

HAIR = 1.001  # by how much a rule's own class leads the classes that it was levelled with
SOFTENING = 0.05


def confusion_of(sums: Array, labels: Array) -> Array:
    """`confusion[actual, predicted]`."""
    return sums.T @ (labels[:, None] == np.arange(sums.shape[1]))


def regrets(gain: Array) -> Array:
    """What an average mistake on each actual class loses."""
    return (gain.diagonal()[:, None] - gain).sum(axis=1) / max(len(gain) - 1, 1)


def softened(actual: Array, confusion: Array | None) -> Array:
    """A confusion matrix with no empty cell, where a gradient is defined. With none given, that of a middling model."""
    middling = (np.diag(actual) + np.outer(actual, actual) / actual.sum()) / 2
    return middling if confusion is None else (1 - SOFTENING) * confusion + SOFTENING * middling


class LabelObjective(Objective):
    IS_LINEAR = True  # so that `gain` is exact, and the same at every confusion matrix

    @abstractmethod
    def of_confusion(self, confusion: Array) -> float:
        """The loss of a confusion matrix whose rows already carry the class weights."""

    @abstractmethod
    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        """`gain`, in any unit. A constant in one row does not matter, as no model changes a row's sum."""

    def gain(self, actual: Array, confusion: Array | None = None) -> Array:
        """`gain[actual, predicted]` of one unit of weight, so that local search can sum the objective row by row.

        Where the objective is not linear, this is its gradient at `confusion`. An average mistake costs one.
        """
        if np.count_nonzero(actual) < 2:
            return np.eye(len(actual))
        gain = self._gradient(np.maximum(actual, 1e-9 * actual.sum()), confusion)
        average_regret = regrets(gain) @ actual / actual.sum()
        if average_regret <= 0:  # on a plateau, fewer mistakes are as good a way off it as any
            return np.eye(len(actual))
        return gain / average_regret

    def loss(self, sums: Array, outcomes: Array) -> float:
        loss = self.of_confusion(confusion_of(sums * self.class_weights, outcomes.argmax(axis=1)))
        return 0.0 if -1e-12 < loss < 0 else loss  # rounding alone must not make it negative

    def nats(self, sums: Array, outcomes: Array) -> float:
        """The length of the true classes, given the predicted ones."""
        confusion = confusion_of(sums, outcomes.argmax(axis=1))
        return surprise(confusion, confusion / np.maximum(confusion.sum(axis=0), 1e-300))

    def leaning(self, sums: Array, labels: Array) -> Array:
        costs = sums * self.class_weights
        gain = self.gain(costs.sum(axis=0), confusion_of(costs, labels) if np.ptp(labels) else None)
        return self.class_weights * regrets(gain).clip(min=1e-9)

    def outcomes(self, sums: Array, labels: Array) -> Array:
        """Weka predicts the likeliest class, so each group's own must lead. If it does not, it is put a hair ahead."""
        probabilities = super().outcomes(sums, labels)
        ahead = probabilities >= probabilities[np.arange(len(labels)), labels, None] - 1e-9
        for group in np.flatnonzero(ahead.sum(axis=1) > 1):
            row = probabilities[group]
            row[ahead[group]] = row[ahead[group]].mean()
            row[labels[group]] *= HAIR
            row /= row.sum()
        return probabilities


class Accuracy(LabelObjective):
    NAME = "accuracy"
    TITLE = "accuracy"
    UNIT = " %"

    def of_confusion(self, confusion: Array) -> float:
        return float(1 - confusion.trace() / confusion.sum())

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        return np.eye(len(actual))

    def leaning(self, sums: Array, labels: Array) -> Array:
        return self.class_weights

    def nats(self, sums: Array, outcomes: Array) -> float:
        """The length of a list of the mistakes and their right classes, if all mistakes cost the same."""
        if self.is_weighted:
            return super().nats(sums, outcomes)
        rows = sums.sum()
        n_classes = sums.shape[1]
        rate = min(1 - sums[np.arange(len(sums)), outcomes.argmax(axis=1)].sum() / rows, 1 - 1 / n_classes)
        if rate <= 1e-15:
            return 0.0
        return rows * (rate * math.log((n_classes - 1) / rate) - (1 - rate) * math.log1p(-rate))

    @staticmethod
    def figure(loss: float) -> float:
        return 100 * (1 - loss)


class Rmse(Accuracy):
    NAME = "rmse"
    TITLE = "RMSE"
    UNIT = ""

    def of_confusion(self, confusion: Array) -> float:
        return math.sqrt(2 * max(0.0, super().of_confusion(confusion)) / len(confusion))

    @staticmethod
    def figure(loss: float) -> float:
        return loss


class BalancedAccuracy(LabelObjective):
    NAME = "balanced_accuracy"
    TITLE = "balanced accuracy"
    UNIT = " %"

    def of_confusion(self, confusion: Array) -> float:
        actual = confusion.sum(axis=1)
        return float(1 - np.mean(confusion.diagonal()[actual > 0] / actual[actual > 0]))

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        return np.diag(1 / actual)

    @staticmethod
    def figure(loss: float) -> float:
        return 100 * (1 - loss)


class RocArea(LabelObjective):
    NAME = "roc_area"
    TITLE = "ROC area"

    def of_confusion(self, confusion: Array) -> float:
        hits = confusion.diagonal()
        actual = confusion.sum(axis=1)
        total = confusion.sum()
        false_rates = (confusion.sum(axis=0) - hits) / np.maximum(total - actual, 1e-9 * total)
        return float(1 - (actual + hits - actual * false_rates).sum() / total / 2)

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        others = actual.sum() - actual
        return np.diag(actual.sum() / others) - actual / others

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - loss


class Mcc(LabelObjective):
    NAME = "mcc"
    TITLE = "MCC"
    IS_LINEAR = False

    def of_confusion(self, confusion: Array) -> float:
        joint = confusion / confusion.sum()
        actual = joint.sum(axis=1)
        predicted = joint.sum(axis=0)
        spread = actual * (1 - actual) * predicted * (1 - predicted)
        defined = spread > 1e-14
        each = (joint.diagonal() - actual * predicted)[defined] / np.sqrt(spread[defined])
        return float(1 - actual[defined] @ each) / 2

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        if confusion is None:
            return RocArea(self.class_weights)._gradient(actual, None)  # a model of one class has no gradient
        total = actual.sum()
        predicted = confusion.sum(axis=0).clip(0.01 * total, 0.99 * total)
        agreement = confusion.diagonal() * total - actual * confusion.sum(axis=0)
        scale = actual / np.sqrt(actual * (total - actual) * predicted * (total - predicted))
        overuse = agreement * (total - 2 * predicted) / (2 * predicted * (total - predicted))
        return np.diag(scale * total) - scale * (actual + overuse)

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - 2 * loss


class F1(LabelObjective):
    """The positive class's F1. With more than two classes, the mean of each one's."""

    NAME = "f1"
    TITLE = "F1"
    IS_LINEAR = False

    def importance(self, actual: Array) -> Array:
        """What each class's F1 counts for."""
        if self.positive is None:
            return (actual > 0) / np.count_nonzero(actual)
        return np.eye(len(actual))[self.positive]

    def of_confusion(self, confusion: Array) -> float:
        actual = confusion.sum(axis=1)
        each = 2 * confusion.diagonal() / np.maximum(actual + confusion.sum(axis=0), 1e-300)
        return float(1 - self.importance(actual) @ each)

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        confusion = softened(actual, confusion)
        both = actual + confusion.sum(axis=0)
        per_hit = self.importance(actual) / both
        return np.diag(per_hit) - per_hit * confusion.diagonal() / both

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - loss


class GeometricMean(LabelObjective):
    """The geometric mean of the classes' recalls."""

    NAME = "geometric_mean"
    TITLE = "geometric mean"
    IS_LINEAR = False

    def of_confusion(self, confusion: Array) -> float:
        actual = confusion.sum(axis=1)
        recalls = confusion.diagonal()[actual > 0] / actual[actual > 0]
        return float(1 - np.prod(recalls ** (1 / len(recalls))))

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        """That of its logarithm, which has a direction even while some class is never found."""
        return np.diag(1 / softened(actual, confusion).diagonal())

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - loss
