"""One test on one attribute."""

from dataclasses import dataclass

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.data.values import date_text, number_text, printable


@dataclass(frozen=True)
class Condition:
    """Either `low <= x < high`, where a bound may be absent, or membership of a set of nominal codes."""

    attribute: int
    low: float | None = None
    high: float | None = None
    values: tuple[int, ...] | None = None
    if_missing: bool = False  # voting rules read a missing value as the training mode

    def size(self, attribute: Attribute) -> int:
        """One for each bound; a set counts its values or the others, whichever are fewer."""
        if self.values is None:
            return (self.low is not None) + (self.high is not None)
        return min(len(self.values), len(attribute.values) - len(self.values))

    def holds(self, column: Array) -> Array:
        if self.values is not None:
            return np.where(column == MISSING, self.if_missing, np.isin(column, self.values))
        inside = column >= (-np.inf if self.low is None else self.low)
        if self.high is not None:
            inside &= column < self.high
        return np.where(np.isnan(column), self.if_missing, inside)

    def text(self, attribute: Attribute) -> str:
        name = printable(attribute.name)
        if self.values is None:
            spell = date_text if attribute.kind == "date" else number_text
            if self.low is not None and self.high is not None:
                return f"{spell(self.low)} <= {name} < {spell(self.high)}"
            return f"{name} >= {spell(self.low)}" if self.low is not None else f"{name} < {spell(self.high or 0)}"
        negated = 2 * len(self.values) > len(attribute.values)
        codes = sorted(set(range(len(attribute.values))) - set(self.values)) if negated else self.values
        labels = [printable(attribute.values[code]) for code in codes]
        if len(labels) == 1:
            return f"{name} {'!=' if negated else '='} {labels[0]}"
        listed = ", ".join(f"'{label}'" if "," in label else label for label in labels)
        return f"{name} {'not in' if negated else 'in'} {{{listed}}}"
