"""The objectives by name, and a user's own function as one of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.families.objectives import labels
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.objectives.objective import Objective

LossFunction = Callable[[Array], float]

CUSTOM = "custom:"  # a model stores this and the function's name, never the function
STEP = 0.01  # the share of a class that is moved, to see how the loss answers
FLAT = 1e-6  # the cost of a mistake, in average mistakes, below which the loss does not answer at all

_KINDS: tuple[type[Objective], ...] = (
    labels.Accuracy,
    labels.BalancedAccuracy,
    labels.Mcc,
    labels.F1,
    labels.GeometricMean,
    labels.RocArea,
    labels.Rmse,
    LogLoss,
)
OBJECTIVES = {kind.NAME: kind for kind in _KINDS}
LABEL_OBJECTIVES = {kind.NAME: kind for kind in _KINDS if issubclass(kind, labels.LabelObjective)}


@dataclass(frozen=True, eq=False)
class UserObjective(labels.LabelObjective):
    """Any function of `confusion[actual, predicted]`, to be made small. Its loss is (function - zero) / unit."""

    zero: float = 0.0
    unit: float = 1.0

    IS_LINEAR = False
    FUNCTION: ClassVar[LossFunction | None]

    def of_confusion(self, confusion: Array) -> float:
        function = type(self).FUNCTION
        if function is None:
            raise InputError(f"the objective {self.TITLE} was a Python function, which a model file does not hold")
        value = function(confusion.copy())
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(
                f"the objective {self.TITLE} must give a finite number, and gave {value} for the confusion matrix "
                f"{confusion.tolist()}"
            )
        return (float(value) - self.zero) / self.unit

    def for_search(self, actual: Array) -> Self:
        if np.count_nonzero(actual) < 2:
            return self
        all_wrong = actual[:, None] * (1 - np.eye(len(actual))) / (len(actual) - 1)
        best = self.of_confusion(np.diag(actual))
        worst = self.of_confusion(all_wrong)
        if worst <= best:
            raise InputError(
                f"the objective {self.TITLE} is made small, but gives {best:g} when every prediction is right and "
                f"{worst:g} when every one is wrong; give a loss, such as one minus a score"
            )
        return replace(self, zero=best, unit=worst - best)

    def leaning(self, sums: Array, labels: Array) -> Array:
        """A loss such as the worst recall is flat in all classes but one, which does not make the others worthless."""
        leaning = super().leaning(sums, labels)
        return self.class_weights if (leaning < FLAT * self.class_weights).any() else leaning

    def _gradient(self, actual: Array, confusion: Array | None) -> Array:
        """By finite differences, each of which sends a little of one actual class to one predicted class."""
        confusion = labels.softened(actual, confusion)
        loss = self.of_confusion(confusion)
        gain = np.empty(confusion.shape)
        for label, predicted in np.ndindex(gain.shape):
            moved = confusion.copy()
            moved[label] *= 1 - STEP
            moved[label, predicted] += STEP * actual[label]
            gain[label, predicted] = (loss - self.of_confusion(moved)) / (STEP * actual[label])
        return gain


def objective_named(objective: str | LossFunction) -> type[Objective]:
    """The class for a name, a function, or the name under which a model stores a function."""
    if callable(objective):
        function: LossFunction | None = objective
        title = getattr(objective, "__name__", type(objective).__name__)
    elif objective.startswith(CUSTOM):
        function = None
        title = objective.removeprefix(CUSTOM)
    else:
        return OBJECTIVES[objective]
    return type("UserObjective", (UserObjective,), {"NAME": CUSTOM + title, "TITLE": title, "FUNCTION": function})
