"""Points by steps along one attribute."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.units import DURATION, value_of, value_text
from pyweka_moea.structure.condition import Condition, bound_text
from pyweka_moea.structure.spelling import spelt

MOST_STEPS = 200
SIZE = 2  # in conditions: its two ends
LEVEL = "level"  # a step along ordered labels
OR_PART = " or part"


def _decimal(number: float) -> Decimal:
    return Decimal(repr(float(number)))


def _step_unit(attribute: Attribute) -> tuple[Attribute, int]:
    """How a step is written, and how many of the attribute's own units make one of those."""
    if attribute.kind == "date":
        return Attribute(attribute.name, "numeric", unit=DURATION), 1000
    return Attribute(attribute.name, "numeric", unit="" if attribute.is_coded else attribute.unit), 1


def step_of(attribute: Attribute, text: str) -> float:
    """The inverse of how a step prints."""
    unit, factor = _step_unit(attribute)
    text = text.removesuffix(OR_PART)
    return value_of(unit, "1" if text == LEVEL else text.removesuffix(f" {LEVEL}s")) * factor


@dataclass(frozen=True)
class Slope:
    """Counts the thresholds `low + step`, `low + 2 * step` ... `high` that a value reaches, so it is flat outside them.

    One that `falls` counts the thresholds that a value is below. So it gives what the rising one leaves, and a card
    need not subtract.

    The thresholds are the decimals as written, so that every language compares a value with the very same numbers.
    An ordered nominal attribute's ends are codes.
    """

    attribute: int
    low: float
    high: float
    step: float
    falls: bool = False

    @cached_property
    def n_steps(self) -> int:
        """A ValueError says why the ends and the step make no slope."""
        if not (self.low < self.high and self.step > 0):
            raise ValueError("a slope goes from a lower value to a higher, in steps above zero")
        steps = (_decimal(self.high) - _decimal(self.low)) / _decimal(self.step)
        if steps > MOST_STEPS:
            raise ValueError(f"a slope has at most {MOST_STEPS} steps")
        if abs(steps - round(steps)) > 1e-9 or steps < 0.5:
            raise ValueError("the steps of a slope must reach its end exactly")
        return round(steps)

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        inner = (float(_decimal(self.low) + number * _decimal(self.step)) for number in range(1, self.n_steps))
        return *inner, float(self.high)

    def conditions(self) -> list[Condition]:
        """One for each step, the first step first. A row's term is how many of them it meets."""
        if self.falls:
            return [Condition(self.attribute, high=threshold) for threshold in reversed(self.thresholds)]
        return [Condition(self.attribute, low=threshold) for threshold in self.thresholds]

    def _steps_at(self, values: Array) -> Array:
        reached = np.searchsorted(self.thresholds, values, side="right").astype(np.uint8)
        return self.n_steps - reached if self.falls else reached

    def terms(self, column: Array, attribute: Attribute) -> Array:
        """Each row's steps. A special code has none, nor has a missing value unless it counts as a typical one."""
        terms = self._steps_at(column)
        typical = 0 if attribute.typical is None else self._steps_at(np.array(attribute.typical))
        terms[column < 0 if attribute.is_coded else np.isnan(column)] = typical
        for code in attribute.special:
            terms[column == code] = 0
        return terms

    def text(self, attribute: Attribute, in_table: bool = False, is_whole: bool = False) -> str:
        """In its attribute's table it lacks the name. Whole numbers in steps of 1 leave no part of a step."""
        unit, factor = _step_unit(attribute)
        step = value_text(unit, self.step / factor)
        if attribute.is_coded:
            step = LEVEL if self.step == 1 else f"{step} {LEVEL}s"
        if self.falls and not (self.step == 1 and (attribute.is_coded or (is_whole and self.low % 1 == 0))):
            step += OR_PART
        low, high = bound_text(self.low, attribute), bound_text(self.high, attribute)
        ends = f"from {high} down to {low}" if self.falls else f"from {low} to {high}"
        return f"for each {step} {ends}" if in_table else f"for each {step} of {spelt(attribute.name)} {ends}"
