"""All that an export needs of a model: plain numbers, and the decisions that follow from them."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.families.family import Family
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema
from pyweka_moea.structure.slope import Slope

Premise = tuple[Condition, ...]


def is_boolean(attribute: Attribute) -> bool:
    """Files and frames give a boolean column the labels true and false, in some case."""
    return sorted(label.lower() for label in attribute.values) in (["false"], ["true"], ["false", "true"])


class Term(NamedTuple):
    """How many times a row gets a line's points: once if it meets the premise, or once for each step of the slope."""

    premise: Premise
    slope: Slope | None = None


class Reason(NamedTuple):
    """A row loses `(sum of the points of the premises that it meets - least) / unit` points by this attribute.

    Reasons rank by that loss where it is above 0. Of equal ones, the first listed comes first.
    """

    attribute: int
    points: Array  # for each premise, whole
    least: int
    unit: int


@dataclass(frozen=True)
class Scoring:
    """FIRST_MATCH: the outputs are the `outcomes` of the first premise that is met.

    Otherwise totals gain a premise's `outcomes` for each condition that is met (VOTE), or once if all are (SUM).
    Classes' probabilities are the softmax of `sharpness * (totals + start)`; a sharpness of 0 gives the highest all of
    it. Another family has one total, and its outputs follow from the score `sharpness * total + offset` and from the
    details of the total's band.
    """

    form: str
    schema: Schema
    premises: list[Premise]  # with special codes left out and typical values filled in; one for each step of a slope
    family: Family
    decide: Callable[[Array], Array]
    subject: int | None  # the class whose probability is given when no other is named
    combination: Literal["FIRST_MATCH", "VOTE", "SUM"]
    outcomes: Array  # [premise, output or total]
    start: Array
    sharpness: float = 0.0
    offset: float = 0.0
    band_starts: tuple[int, ...] = ()  # the least total of each band but the first
    band_details: tuple[tuple[float, ...], ...] = ()
    score_line: tuple[float, float] | None = None  # on the trade's scale: the score at 0 points, and for each point
    reasons: Sequence[Reason] = ()
    slopes: Mapping[int, Slope] = field(default_factory=dict)  # by the position of the premise of their first step

    @cached_property
    def terms(self) -> dict[int, Term]:
        """One for each rule, by the position of its first premise."""
        terms = {}
        position = 0
        while position < len(self.premises):
            slope = self.slopes.get(position)
            terms[position] = Term(self.premises[position][slope is not None :], slope)
            position += slope.n_steps if slope else 1
        return terms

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
