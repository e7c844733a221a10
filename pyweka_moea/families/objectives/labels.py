"""Objectives of hard predictions: each a loss in [0, 1], defined as Weka's `Evaluation` defines it."""

import math
from abc import abstractmethod

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective, surprise

HAIR = 1.001  # by how much a rule's own class leads the classes that it was levelled with


def confusion_of(sums: Array, labels: Array) -> Array:
    """`confusion[actual, predicted]`."""
    return sums.T @ (labels[:, None] == np.arange(sums.shape[1]))


def regrets(gain: Array) -> Array:
    """What an average mistake on each actual class loses."""
    return (gain.diagonal()[:, None] - gain).sum(axis=1) / max(len(gain) - 1, 1)


class LabelObjective(Objective):
    IS_LINEAR = True  # so that `gain` is exact, and the same at every confusion matrix

    @staticmethod
    @abstractmethod
    def of_confusion(confusion: Array) -> float:
        """The loss of a confusion matrix whose rows already carry the class weights."""

    @staticmethod
    @abstractmethod
    def _slopes(actual: Array, confusion: Array | None) -> tuple[Array, Array]:
        """For each class, what a right prediction of it gains, and what any prediction of it gains."""

    @classmethod
    def gain(cls, actual: Array, confusion: Array | None = None) -> Array:
        """`gain[actual, predicted]` of one unit of weight, so that local search can sum the objective row by row.

        Where the objective is not linear, this is its gradient at `confusion`. An average mistake costs one.
        """
        if np.count_nonzero(actual) < 2:
            return np.eye(len(actual))
        per_hit, per_prediction = cls._slopes(np.maximum(actual, 1e-9 * actual.sum()), confusion)
        gain = np.diag(per_hit) + per_prediction
        return gain / (regrets(gain) @ actual / actual.sum())

    def loss(self, sums: Array, outcomes: Array) -> float:
        return max(0.0, self.of_confusion(confusion_of(sums * self.class_weights, outcomes.argmax(axis=1))))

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
        shares = super().outcomes(sums, labels)
        ahead = shares >= shares[np.arange(len(labels)), labels, None] - 1e-9
        for group in np.flatnonzero(ahead.sum(axis=1) > 1):
            row = shares[group]
            row[ahead[group]] = row[ahead[group]].mean()
            row[labels[group]] *= HAIR
            row /= row.sum()
        return shares


class Accuracy(LabelObjective):
    NAME, TITLE, UNIT = "accuracy", "accuracy", " %"

    @staticmethod
    def of_confusion(confusion: Array) -> float:
        return float(1 - confusion.trace() / confusion.sum())

    @staticmethod
    def _slopes(actual: Array, confusion: Array | None) -> tuple[Array, Array]:
        return np.ones(len(actual)), np.zeros(len(actual))

    def leaning(self, sums: Array, labels: Array) -> Array:
        return self.class_weights

    def nats(self, sums: Array, outcomes: Array) -> float:
        """The length of a list of the mistakes and their right classes, if all mistakes cost the same."""
        if self.is_weighted:
            return super().nats(sums, outcomes)
        rows, n_classes = sums.sum(), sums.shape[1]
        rate = min(1 - sums[np.arange(len(sums)), outcomes.argmax(axis=1)].sum() / rows, 1 - 1 / n_classes)
        if rate <= 1e-15:
            return 0.0
        return rows * (rate * math.log((n_classes - 1) / rate) - (1 - rate) * math.log1p(-rate))

    @staticmethod
    def figure(loss: float) -> float:
        return 100 * (1 - loss)


class Rmse(Accuracy):
    NAME, TITLE, UNIT = "rmse", "RMSE", ""

    @staticmethod
    def of_confusion(confusion: Array) -> float:
        return math.sqrt(2 * max(0.0, Accuracy.of_confusion(confusion)) / len(confusion))

    @staticmethod
    def figure(loss: float) -> float:
        return loss


class BalancedAccuracy(LabelObjective):
    NAME, TITLE, UNIT = "balanced_accuracy", "balanced accuracy", " %"

    @staticmethod
    def of_confusion(confusion: Array) -> float:
        actual = confusion.sum(axis=1)
        return float(1 - np.mean(confusion.diagonal()[actual > 0] / actual[actual > 0]))

    @staticmethod
    def _slopes(actual: Array, confusion: Array | None) -> tuple[Array, Array]:
        return 1 / actual, np.zeros(len(actual))

    @staticmethod
    def figure(loss: float) -> float:
        return 100 * (1 - loss)


class RocArea(LabelObjective):
    NAME, TITLE = "roc_area", "ROC area"

    @staticmethod
    def of_confusion(confusion: Array) -> float:
        hits, actual, total = confusion.diagonal(), confusion.sum(axis=1), confusion.sum()
        false_rates = (confusion.sum(axis=0) - hits) / np.maximum(total - actual, 1e-9 * total)
        return float(1 - (actual + hits - actual * false_rates).sum() / total / 2)

    @staticmethod
    def _slopes(actual: Array, confusion: Array | None) -> tuple[Array, Array]:
        others = actual.sum() - actual
        return actual.sum() / others, -actual / others

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - loss


class Mcc(LabelObjective):
    NAME, TITLE = "mcc", "MCC"
    IS_LINEAR = False

    @staticmethod
    def of_confusion(confusion: Array) -> float:
        shares = confusion / confusion.sum()
        actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
        spread = actual * (1 - actual) * predicted * (1 - predicted)
        defined = spread > 1e-14
        each = (shares.diagonal() - actual * predicted)[defined] / np.sqrt(spread[defined])
        return float(1 - actual[defined] @ each) / 2

    @staticmethod
    def _slopes(actual: Array, confusion: Array | None) -> tuple[Array, Array]:
        if confusion is None:
            return RocArea._slopes(actual, None)  # a model of one class has no gradient
        total = actual.sum()
        predicted = confusion.sum(axis=0).clip(0.01 * total, 0.99 * total)
        agreement = confusion.diagonal() * total - actual * confusion.sum(axis=0)
        scale = actual / np.sqrt(actual * (total - actual) * predicted * (total - predicted))
        crowding = agreement * (total - 2 * predicted) / (2 * predicted * (total - predicted))
        return scale * total, -scale * (actual + crowding)

    @staticmethod
    def figure(loss: float) -> float:
        return 1 - 2 * loss
