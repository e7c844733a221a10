"""All that an export needs of a model: plain numbers, and the decisions that follow from them."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema

Premise = tuple[Condition, ...]


def is_boolean(attribute: Attribute) -> bool:
    """Files and frames give a boolean column the labels true and false, in some case."""
    return sorted(label.lower() for label in attribute.values) in (["false"], ["true"], ["false", "true"])


@dataclass(frozen=True)
class Scoring:
    form: str
    schema: Schema
    premises: list[Premise]
    combination: Literal["FIRST_MATCH", "VOTE", "SUM"]  # with the next three, as in `Arithmetic`
    outcomes: Array
    start: Array
    sharpness: float
    decide: Callable[[Array], Array]
    subject: int | None  # the class whose probability is given when no other is named

    @property
    def is_list(self) -> bool:
        return self.combination == "FIRST_MATCH"

    @property
    def n_classes(self) -> int:
        return len(self.schema.seen)

    @cached_property
    def lines(self) -> dict[Premise, Array]:
        """Of a model that adds points: each class's whole points for meeting each premise."""
        lines: dict[Premise, Array] = {}
        for premise, gains in zip(self.premises, self.outcomes.astype(np.int64), strict=True):
            for part in [(condition,) for condition in premise] if self.combination == "VOTE" else [premise]:
                lines[part] = lines.get(part, 0) + gains
        return lines

    def total(self, label: int) -> dict[Premise, int]:
        return {premise: int(gains[label]) for premise, gains in self.lines.items() if gains[label]}

    def lead(self, label: int, other: int) -> dict[Premise, int]:
        """One class's total less another's."""
        leads = {premise: int(gains[label] - gains[other]) for premise, gains in self.lines.items()}
        return {premise: lead for premise, lead in leads.items() if lead}

    def head_start(self, label: int, other: int) -> float:
        """The log-odds of one class against another at equal totals."""
        return float(self.sharpness * (self.start[label] - self.start[other]))

    def probabilities_at(self, label: int, lead: int) -> Array:
        """Of two classes: the probabilities when this one leads by so many points."""
        scores = (self.sharpness or 1.0) * (lead * (np.arange(2) == label) + self.start)
        odds = np.exp(scores - scores.max())
        return odds / odds.sum() if self.sharpness else np.eye(2)[scores.argmax()]

    def least_winning_lead(self, label: int) -> int:
        """Of two classes: the lead from which this one is predicted. It is whole, so no rounding can move a row."""

        def wins(lead: int) -> bool:
            return bool(self.decide(self.probabilities_at(label, lead)[None])[0] == label)

        reach = sum(map(abs, self.lead(label, 1 - label).values()))
        return bisect_left(range(-reach, reach + 1), True, key=wins) - reach
