"""Figures of a model's predictions, as scikit-learn and Weka define them. One that is undefined is NaN."""

from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.checking.rows import Rows
from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Z_95

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn, so that one sure mistake is not infinite


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


class Ranking(NamedTuple):
    """Rows by one class's probability, highest first: the weight of that class at each level, and of the others."""

    levels: Array
    hits: Array
    others: Array

    @classmethod
    def of(cls, shares: Array, rows: Rows, label: int) -> Self:
        levels, level_of = np.unique(-shares[:, label], return_inverse=True)
        is_hit = rows.labels == label
        return cls(-levels, np.bincount(level_of, rows.weights * is_hit), np.bincount(level_of, rows.weights * ~is_hit))

    def roc_area(self) -> tuple[float, float]:
        """The area, and DeLong's standard error of it."""
        n_hits, n_others = self.hits.sum(), self.others.sum()
        if not (n_hits and n_others):
            return np.nan, np.nan
        beats = 1 - (self.others.cumsum() - self.others / 2) / n_others
        is_beaten = (self.hits.cumsum() - self.hits / 2) / n_hits
        area = float(self.hits @ beats / n_hits)
        spreads = self.hits @ (beats - area) ** 2 / n_hits, self.others @ (is_beaten - area) ** 2 / n_others
        return area, (ratio(spreads[0], n_hits - 1) + ratio(spreads[1], n_others - 1)) ** 0.5

    def prc_area(self) -> float:
        """Average precision: steps, with no line drawn between the points."""
        return ratio(self.hits @ (self.hits.cumsum() / (self.hits + self.others).cumsum()), self.hits.sum())


def confusion_of(decisions: Array, rows: Rows) -> Array:
    """`[actual, predicted]`."""
    n = rows.n_classes
    return np.bincount(rows.labels * n + decisions, rows.weights, n * n).reshape(n, n)


def figures_of(shares: Array, confusion: Array, rows: Rows, positive: int | None) -> dict[str, float]:
    """Areas, recall and precision are the positive class's; with none, the classes' mean, weighted by their rows."""
    totals, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    labels = np.flatnonzero(totals).tolist() if positive is None else [positive]
    rankings = [Ranking.of(shares, rows, label) for label in labels]

    def mean(values: list[float]) -> float:
        return float(np.average(values, weights=totals[labels])) if positive is None else values[0]

    area, error = mean([ranking.roc_area()[0] for ranking in rankings]), np.nan
    if positive is not None:
        error = rankings[0].roc_area()[1]
    true_shares = shares[np.arange(len(shares)), rows.labels]
    squares = (shares**2).sum(axis=1) - 2 * true_shares + 1
    return {
        "rows": float(totals.sum()),
        "roc_area": area,
        "roc_area_low": float(np.clip(area - Z_95 * error, 0, 1)),
        "roc_area_high": float(np.clip(area + Z_95 * error, 0, 1)),
        "prc_area": mean([ranking.prc_area() for ranking in rankings]),
        "log_loss": 0.0 - float(np.average(np.log(true_shares.clip(LEAST_PROBABILITY)), weights=rows.weights)),
        "brier": float(np.average(squares, weights=rows.weights)) / (2 if rows.n_classes == 2 else 1),
        "percent_correct": 100 * ratio(confusion.trace(), totals.sum()),
        "recall": mean([ratio(confusion[label, label], totals[label]) for label in labels]),
        "precision": mean([ratio(confusion[label, label], predicted[label]) for label in labels]),
    }
