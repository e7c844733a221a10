"""One test on one attribute."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.data.units import value_text
from pyweka_moea.structure.spelling import SIGN, comparisons, spelt

FEW_LABELS = 8  # comparing with each of so few is several times quicker than np.isin


@dataclass(frozen=True)
class Condition:
    """`low <= x < high`, where a bound may be absent, or membership of a set of nominal codes.

    With no bound and no set it is `x is not missing`; with the empty set, on any attribute, it is `x is missing`. The
    bounds of an ordered nominal attribute are codes. With `special` it tests for those codes of a number.
    """

    attribute: int
    low: float | None = None
    high: float | None = None
    values: tuple[int, ...] | None = None
    if_missing: bool = False
    special: tuple[float, ...] = ()
    excluded: tuple[float, ...] = ()  # special codes that the bounds do not take in; `resolved` sets them

    @classmethod
    def missing(cls, attribute: int) -> Self:
        return cls(attribute, values=(), if_missing=True)

    @classmethod
    def not_missing(cls, attribute: int) -> Self:
        return cls(attribute)

    @property
    def allows_no_value(self) -> bool:
        return self.values == ()

    @property
    def allows_any_value(self) -> bool:
        return self.values is None and self.low is None and self.high is None and not self.special

    @property
    def speaks_of_missing(self) -> bool:
        return self.if_missing or self.allows_any_value

    @property
    def bounds(self) -> list[float]:
        return [bound for bound in (self.low, self.high) if bound is not None]

    def resolved(self, attribute: Attribute) -> Self:
        """With what the attribute implies made plain: bounds leave special codes out, and missing may be typical."""
        condition = replace(self, excluded=attribute.special) if attribute.special and self.bounds else self
        if attribute.typical is None or self.speaks_of_missing:
            return condition
        return replace(condition, if_missing=bool(condition.holds(np.array([attribute.typical]))[0]))

    def codes(self, attribute: Attribute) -> tuple[int, ...]:
        """The values of a nominal attribute that satisfy the condition."""
        if self.values is not None:
            return self.values
        return tuple(np.flatnonzero(self.holds(np.arange(len(attribute.values)))).tolist())

    def size(self, attribute: Attribute) -> int:
        """One for each bound; a set counts its values or the others, whichever are fewer; a missing value, one."""
        if self.allows_no_value or self.allows_any_value:
            return 1
        if self.special:
            return len(self.special) + self.if_missing
        if self._is_one_label(attribute):
            return 1 + self.if_missing
        if self.values is None:
            return (self.low is not None) + (self.high is not None) + self.if_missing
        return max(1, min(len(self.values), len(attribute.values) - len(self.values))) + self.if_missing

    def holds(self, column: Array) -> Array:
        absent = np.isnan(column) if column.dtype.kind == "f" else column == MISSING
        if self.special:
            inside = np.isin(column, self.special)
        elif self.values is None:
            inside = column >= (-np.inf if self.low is None else self.low)
            if self.high is not None:
                inside &= column < self.high
            for code in self.excluded:
                inside &= column != code
        elif len(self.values) > FEW_LABELS:
            inside = np.isin(column, self.values)
        else:
            inside = np.zeros(len(column), bool)
            for code in self.values:
                inside |= column == code
        return inside | absent if self.if_missing else inside & ~absent

    def text(self, attribute: Attribute) -> str:
        name = spelt(attribute.name)
        if self.allows_no_value:
            return f"{name} is missing"
        if self.if_missing:
            return f"{replace(self, if_missing=False).text(attribute)} or missing"
        if self.special:
            codes = ", ".join(value_text(attribute, code) for code in self.special)
            return f"{name} = {codes}" if len(self.special) == 1 else f"{name} in {{{codes}}}"
        if self.values is not None or self.allows_any_value or self._is_one_label(attribute):
            return self._set_text(name, attribute)
        (sign, bound), *upper = [(s, bound_text(b, attribute)) for s, b in comparisons(self.low, self.high, attribute)]
        if not upper:
            return f"{name} {sign} {bound}"
        if upper[0][1] == bound:
            return f"{name} = {bound}"
        return f"{bound} {sign.replace('>', '<')} {name} {' '.join(upper[0])}"

    def _is_one_label(self, attribute: Attribute) -> bool:
        return attribute.is_coded and bool(self.bounds) and len(self.codes(attribute)) == 1

    def lists_its_labels(self, attribute: Attribute) -> bool:
        """Whether its text names the labels that meet it, and not the others or a bound."""
        n_codes = len(self.values or ()) if len(attribute.values) > 1 else len(self.codes(attribute))
        if n_codes == len(attribute.values) != 1:  # it reads `is not missing`
            return False
        return self._is_one_label(attribute) or 0 < n_codes <= max(2, len(attribute.values) / 2)

    def _set_text(self, name: str, attribute: Attribute) -> str:
        codes, n_values = self.codes(attribute), len(attribute.values)
        if len(codes) == n_values != 1:
            return f"{name} is not missing"
        negated = not self.lists_its_labels(attribute)
        labels = [bound_text(c, attribute) for c in (sorted(set(range(n_values)) - set(codes)) if negated else codes)]
        if len(labels) == 1:
            return f"{name} {'!=' if negated else '='} {labels[0]}"
        return f"{name} {'not in' if negated else 'in'} {{{', '.join(labels)}}}"


def bound_text(bound: float, attribute: Attribute) -> str:
    if attribute.is_coded:
        label = attribute.values[int(bound)]
        # Among bounds, the sign of a band such as >50 would seem to be the rule's own.
        return repr(label) if attribute.ordered and re.match(SIGN, label) else spelt(label)
    return value_text(attribute, bound)
