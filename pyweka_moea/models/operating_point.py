"""A threshold on the positive class's probability, chosen by what its user wants from it."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.models.tally import Bands

AIMS = ("probability", "recall", "precision", "cost")
_SLACK = 1e-12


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

    def text(self, class_name: str) -> str:
        reason = "" if self.aim == "probability" else f", for a {self.aim} of {number_text(self.asked)}"
        least = f"{self.probability:.6g}" if self.aim == "cost" else number_text(self.probability)
        lines = [f"Threshold: {class_name} when its probability is at least {least}{reason}."]
        if self.recall is not None:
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


def _by_rate(bands: Bands, positive: int, aim: str, asked: float) -> float:
    """The highest threshold with that recall, or the lowest with that precision (failing that, the most precise)."""
    used = bands.sums.sum(axis=1) > 0
    levels, level_of = np.unique(-bands.predictions[used, positive], return_inverse=True)
    caught = np.bincount(level_of, bands.sums[used, positive]).cumsum()
    if aim == "recall":
        last = int(np.argmax(caught >= (asked - _SLACK) * caught[-1]))
    else:
        precisions = caught / np.bincount(level_of, bands.sums[used].sum(axis=1)).cumsum()
        last = int(np.flatnonzero(precisions >= min(asked, precisions.max()) - _SLACK)[-1])
    return round_threshold(float(-levels[last + 1]), float(-levels[last])) if last + 1 < len(levels) else 0.0


def operating_point(
    bands: Bands | None, class_weights: tuple[float, ...], positive: int, aim: str, asked: float
) -> OperatingPoint:
    if aim == "probability":
        probability = asked
    elif aim == "cost":
        # Weighted probabilities already lean towards a class, and the cost must not count that twice.
        leaning = class_weights[positive] / class_weights[1 - positive] if class_weights else 1.0
        probability = leaning / (leaning + asked)
    elif bands is None:
        raise InputError(f"this model has no true training counts from which to reach a {aim}; fit or refit it")
    else:
        probability = _by_rate(bands, positive, aim, asked)
    if bands is None:
        return OperatingPoint(positive, probability, aim, asked)
    flagged = bands.sums[bands.predictions[:, positive] >= probability].sum(axis=0)
    recall = float(flagged[positive] / max(bands.sums[:, positive].sum(), 1e-300))
    precision = float(flagged[positive] / flagged.sum()) if flagged.any() else None
    return OperatingPoint(positive, probability, aim, asked, recall, precision)
