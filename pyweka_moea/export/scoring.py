"""All that an export needs of a model: plain numbers, and the decisions that follow from them."""

import numbers
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.family import Family, ScalarFamily
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope

Premise = tuple[Condition, ...]
OF_A_CLASS = ("probability", "points", "total")  # the outputs for which a user may name a class
USUAL_REASONS = 4
MOST_REASONS = 100


class Term(NamedTuple):
    """How many times a row gets a line's points: once if it meets the premise, or once for each step of the slope."""

    premise: Premise
    slope: Slope | None = None

    def rungs(self, schema: Schema) -> list[tuple[Condition, int]]:
        """Tests on the slope's attribute, each with its steps. The first that holds decides, or there are none."""
        assert self.slope is not None
        index = self.slope.attribute
        attribute = schema.attributes[index]
        if attribute.is_coded:
            thresholds = self.slope.thresholds
            ends = list(pairwise([None, *thresholds]))[::-1] if self.slope.falls else pairwise([*thresholds, None])
            return [(schema.resolved(Condition(index, *pair)), steps) for steps, pair in enumerate(ends, 1)]
        rungs = [(Condition.missing(index), typical_steps(self.slope, attribute))]
        if attribute.special:
            rungs.append((Condition(index, special=attribute.special), 0))
        return rungs + [(condition, steps) for steps, condition in enumerate(self.slope.conditions(), 1)][::-1]


Lines = dict[Term, int]  # the points that each term gives


def reach(lines: Lines) -> int:
    """No total is further from 0."""
    return sum(abs(points) * (term.slope.n_steps if term.slope else 1) for term, points in lines.items())


def typical_steps(slope: Slope, attribute: Attribute) -> int:
    """Those of a missing number."""
    return int(slope.terms(np.array([np.nan]), attribute)[0])


def checked_n_reasons(n: Any) -> int:
    if not isinstance(n, numbers.Integral) or not 1 <= int(n) <= MOST_REASONS:
        raise InputError(f"the number of reasons must be a whole number from 1 to {MOST_REASONS}, not {n!r}")
    return int(n)


class Reason(NamedTuple):
    """A row loses `(sum of the points of the premises that it meets - least) / unit` points by this attribute.

    Reasons rank by that loss where it is above 0. Of equal ones, the first listed comes first.
    """

    attribute: int
    points: Array  # for each premise, whole
    least: int
    unit: int


def worded(schema: Schema, reasons: Sequence[Reason], wording: Mapping[str, str] | None) -> dict[str, Reason]:
    """By the attribute's name, or the user's text for it. Attributes with the same text make one reason."""
    for name, text in (wording or {}).items():
        if name not in schema.positions:
            raise InputError(f"the wording names {name!r}: no such attribute; {suggestion(name, schema.positions)}")
        if not isinstance(text, str) or not text:
            raise InputError(f"the wording for {name!r} must be some text, not {text!r}")
    by_text: dict[str, Reason] = {}
    for reason in reasons:
        name = schema.attributes[reason.attribute].name
        text = (wording or {}).get(name, name)
        if earlier := by_text.get(text):
            reason = earlier._replace(points=earlier.points + reason.points, least=earlier.least + reason.least)
        by_text[text] = reason
    return by_text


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

    @cached_property
    def used_attributes(self) -> list[int]:
        tested = {condition.attribute for premise in self.premises for condition in premise}
        return sorted(tested if self.schema.exposure is None else {*tested, self.schema.exposure})

    @property
    def output_names(self) -> tuple[str, ...]:
        """Of a family that is not classes."""
        return self.family.output_names if isinstance(self.family, ScalarFamily) else ()

    @property
    def hazard_terms(self) -> list[list[tuple[float, list[float]]]]:
        """For each horizon, as `Cox.hazard_terms` has them: a power, and a hazard for all the bands or for each."""
        if not isinstance(self.family, Cox):
            return []
        details = np.array(self.band_details, ndmin=2)
        terms = (self.family.hazard_terms(horizon, details) for horizon in self.family.horizons)
        return [[(power, hazards.tolist()) for power, hazards in own] for own in terms]

    @property
    def has_reasons(self) -> bool:
        """Whether it is a card with one total."""
        return self.combination == "SUM" and self.family.n_scores == 1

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

    def _lines_of(self, points: Array) -> Lines:
        """From the points of each premise."""
        lines: Lines = {}
        for position, term in self.terms.items():
            for part in [Term((condition,)) for condition in term.premise] if self.combination == "VOTE" else [term]:
                lines[part] = lines.get(part, 0) + int(points[position])
        return {term: gain for term, gain in lines.items() if gain}

    def total(self, label: int) -> Lines:
        return self._lines_of(self.outcomes[:, label])

    def lead(self, label: int, other: int) -> Lines:
        """One class's total less another's."""
        return self._lines_of(self.outcomes[:, label] - self.outcomes[:, other])

    def lost(self, reason: Reason) -> Lines:
        """The attribute's share of each line, in the reason's parts of a point."""
        return self._lines_of(reason.points)

    def worded_reasons(self, wording: Mapping[str, str] | None) -> dict[str, Reason]:
        if not self.has_reasons:
            kind = f"the form {self.form!r}" if self.is_list else "a total for each class"
            raise InputError(f"reasons need a scorecard with one total, and this model has {kind}")
        return worded(self.schema, self.reasons, wording)

    def head_start(self, label: int, other: int) -> float:
        """The log-odds of one class against another at equal totals."""
        return float(self.sharpness * (self.start[label] - self.start[other]))

    def probabilities_at(self, label: int, lead: int) -> Array:
        """Of two classes: the probabilities when this one leads by so many points."""
        scores = (self.sharpness or 1.0) * (lead * (np.arange(2) == label) + self.start)
        odds = np.exp(scores - scores.max())
        return odds / odds.sum() if self.sharpness else np.eye(2)[scores.argmax()]

    @cached_property
    def class_starts(self) -> list[tuple[int, int]]:
        """Of a card for ordered classes: each class that is ever predicted, and the least total at which it is."""
        totals = np.arange(-(most := reach(self.total(0))), most + 1)
        labels = self.decide(self.family.outputs((self.sharpness * totals + self.offset)[None]))
        firsts = np.flatnonzero(np.diff(labels, prepend=-1))
        return list(zip(labels[firsts].tolist(), totals[firsts].tolist(), strict=True))

    def least_winning_lead(self, label: int) -> int:
        """Of two classes: the lead from which this one is predicted. It is whole, so no rounding can move a row."""

        def wins(lead: int) -> bool:
            return bool(self.decide(self.probabilities_at(label, lead)[None])[0] == label)

        most = reach(self.lead(label, 1 - label))
        return bisect_left(range(-most, most + 1), True, key=wins) - most
