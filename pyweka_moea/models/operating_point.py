"""A threshold on the positive class's probability, chosen by what its user wants from it."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.metrics.names import with_interval
from pyweka_moea.models.held_out import HeldOut
from pyweka_moea.models.tally import Bands
from pyweka_moea.printing.numbers import ratios

AIMS = ("probability", "recall", "precision", "cost")
_SLACK = 1e-12
Expectation = Callable[[Array], Array]  # from confusion matrices on the training rows, those on new rows


@dataclass(frozen=True)
class OperatingPoint:
    """A row gets the class `positive` exactly when that class's probability is at least `probability`."""

    positive: int
    probability: float
    aim: str
    asked: float
    recall: float | None = None  # on the training rows, where the model knows them
    precision: float | None = None

    @property
    def falls_short(self) -> bool:
        return self.aim == "precision" and (self.precision or 0) < self.asked - _SLACK

    def decide(self, probabilities: Array) -> Array:
        return np.where(probabilities[:, self.positive] >= self.probability, self.positive, 1 - self.positive)

    def text(self, class_name: str, held_out: HeldOut | None = None) -> str:
        reason = "" if self.aim == "probability" else f", for a {self.aim} of {number_text(self.asked)}"
        least = f"{self.probability:.6g}" if self.aim == "cost" else number_text(self.probability)
        lines = [f"Threshold: {class_name} when its probability is at least {least}{reason}."]
        if held_out and held_out.at_threshold:
            recall, precision = (with_interval(held_out.named(), name) for name in ("recall", "precision"))
            lines.append(f"# On new rows, expect a recall of {recall} and a precision of {precision}.")
        elif self.recall is not None:
            precision = "undefined" if self.precision is None else f"{self.precision:.3f}"
            lines.append(f"# On the training rows, recall is {self.recall:.3f} and precision is {precision}.")
        return "\n".join(lines)


def checked_aim(**aims: Any) -> tuple[str, float] | None:
    """The one aim that was given, if any."""
    given = [(aim, value) for aim, value in aims.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"a threshold follows from one aim, not from both {given[0][0]} and {given[1][0]}")
    for aim, value in given:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if aim == "cost" and not (is_number and 0 < value < math.inf):
            raise InputError(f"cost is that of a miss, in false alarms, and must be above 0, not {value!r}")
        if aim != "cost" and not (is_number and 0 <= value <= 1):
            raise InputError(f"{aim} must be between 0 and 1, not {value!r}")
        return aim, float(value)
    return None


def _rates(confusions: Array) -> tuple[Array, Array]:
    """Recall and precision, from `[..., actual, predicted]` with 1 for the class that is sought."""
    hits = confusions[..., 1, 1]
    return ratios(hits, confusions[..., 1, :].sum(axis=-1)), ratios(hits, confusions[..., 1].sum(axis=-1))


def training_confusions(bands: Bands, positive: int, thresholds: Array) -> Array:
    """`[threshold, actual, predicted]`, with 1 for the class `positive`."""
    order = np.argsort(-bands.predictions[:, positive])
    running = np.vstack([[0, 0], bands.sums[order][:, [1 - positive, positive]].cumsum(axis=0)])
    called = running[np.searchsorted(-bands.predictions[order, positive], -thresholds, side="right")]
    return np.stack([running[-1] - called, called], axis=2)


def _by_rate(bands: Bands, positive: int, aim: str, asked: float, expected: Expectation | None) -> float:
    """The highest threshold with that recall, or the lowest with that precision (failing that, the most precise).

    A small model has few thresholds, and always reaching the expected recall would overshoot it by far. So the
    nearest one is taken, of those that reach it on the training rows.
    """
    levels = np.unique(bands.predictions[bands.sums.any(axis=1), positive])[::-1]
    confusions = training_confusions(bands, positive, levels)
    recalls, precisions = np.nan_to_num(_rates(expected(confusions) if expected else confusions))
    if aim == "recall":
        reaches = np.nan_to_num(_rates(confusions)[0]) >= asked - _SLACK
        last = int(np.where(reaches, np.abs(recalls - asked), np.inf).argmin())
    else:
        last = int(np.flatnonzero(precisions >= min(asked, precisions.max()) - _SLACK)[-1])
    return round_threshold(float(levels[last + 1]), float(levels[last])) if last + 1 < len(levels) else 0.0


def operating_point(
    bands: Bands | None,
    class_weights: tuple[float, ...],
    positive: int,
    aim: str,
    asked: float,
    expected: Expectation | None = None,
) -> OperatingPoint:
    """A recall or precision is reached on the training rows, unless `expected` says what new rows will give."""
    if aim == "probability":
        probability = asked
    elif aim == "cost":
        # Weighted probabilities already lean towards a class, and the cost must not count that twice.
        leaning = class_weights[positive] / class_weights[1 - positive] if class_weights else 1.0
        probability = leaning / (leaning + asked)
    elif bands is None:
        raise InputError(f"this model has no true training counts from which to reach a {aim}; fit or refit it")
    else:
        probability = _by_rate(bands, positive, aim, asked, expected)
    if bands is None:
        return OperatingPoint(positive, probability, aim, asked)
    (recall,), (precision,) = _rates(training_confusions(bands, positive, np.array([probability])))
    known_precision = None if math.isnan(precision) else float(precision)
    return OperatingPoint(positive, probability, aim, asked, float(np.nan_to_num(recall)), known_precision)
