"""What a table's columns stand for: which is predicted and as what, and which stay out of the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, checked_weights, require_nominal_class
from pyweka_moea.data.evidence import column_position
from pyweka_moea.data.matching import convert, label_codes
from pyweka_moea.data.values import number_text
from pyweka_moea.encoding.classes import seen_classes, with_positive
from pyweka_moea.encoding.round_cuts import roundest
from pyweka_moea.errors import InputError, listed, suggestion
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.family import Family, weighted_quantiles
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import FAMILIES, FAMILY_SETTINGS
from pyweka_moea.schema.schema import Schema, affirmative_class

EVENT_WORDS = {"1", "true", "yes", "event", "dead", "died", "death", "deceased", "failed", "failure"}
HORIZON_WINDOWS = ((0.15, 0.4, 0.65), (0.35, 0.6, 0.85))  # the shares of the events between which each one lies


@dataclass(frozen=True)
class Roles:
    """The settings that say what a table's columns, classes and weights stand for."""

    exclude: Sequence[str] | None = None
    class_weight: str | dict[str, float] | None = None
    group: str | None = None
    positive: str | None = None
    weighting: str = "auto"
    family: str = "auto"
    power: float | None = None
    exposure: str | None = None
    time: str | None = None
    event: str | None = None
    horizons: Sequence[float] | None = None
    special: dict[str, list[float]] | None = None

    @classmethod
    def of(cls, settings: Any) -> Self:
        """A learner need not have them all."""
        return cls(**{f.name: getattr(settings, f.name) for f in fields(cls) if hasattr(settings, f.name)})

    @property
    def left_out(self) -> set[str]:
        """The columns that no rule may use."""
        return {name for name in (*(self.exclude or ()), self.group, self.exposure, self.time) if name is not None}

    @property
    def given(self) -> list[str]:
        """Those of the settings that are set, and that only some families take."""
        return [name for name in FAMILY_SETTINGS if getattr(self, name)]

    def family_for(self, data: Dataset) -> str:
        if self.family != "auto":
            return self.family
        return [name for name, family in FAMILIES.items() if family.suits(data, self.given)][-1]


class Question(NamedTuple):
    """What is asked of a table."""

    data: Dataset  # the rows that have an outcome and some weight; the class is the target, or the event
    schema: Schema  # its attributes are the table's own, not yet as a model knows them
    outcomes: Outcomes
    family: Family

    @property
    def strata(self) -> Array:
        return self.family.strata(self.outcomes)


def usable_rows(data: Dataset) -> Dataset:
    """The rows that have a class and some weight."""
    data = checked_weights(data, note=False)
    require_nominal_class(data)
    usable = (data.columns[data.class_index] != MISSING) & (data.weights > 0)
    return data if usable.all() else data.take(usable)


def _with_numbers(data: Dataset, position: int, role: str) -> Dataset:
    """A reader takes a few whole numbers for labels, so a column with a role is turned back."""
    attribute = data.attributes[position]
    if attribute.kind == "numeric":
        return data
    refusal = InputError(f"{data.source}: {attribute.name!r} is {role}, so it must hold numbers, not labels or dates")
    if not attribute.is_coded:
        raise refusal
    numeric = Attribute(attribute.name, "numeric", missing=attribute.missing)
    try:
        column = convert(data, position, numeric)
    except InputError:
        raise refusal from None
    attributes = (*data.attributes[:position], numeric, *data.attributes[position + 1 :])
    return replace(
        data, attributes=attributes, columns=(*data.columns[:position], column, *data.columns[position + 1 :])
    )


def _with_event(data: Dataset, positive: str | None) -> tuple[Dataset, str | None]:
    """The table, and the label that means the event, unless its column holds 1 and 0."""
    target = data.class_attribute
    if not target.is_coded or (positive is None and all(label.isdecimal() for label in target.values)):
        if positive not in (None, "1"):
            raise InputError(f"{data.source}: {target.name!r} holds numbers, of which 1 is the event, not {positive}")
        return _with_numbers(data, data.class_index, "the event"), None
    labels = [target.values[code] for code in np.unique(data.columns[data.class_index]) if code != MISSING]
    if len(labels) > 2:
        raise InputError(
            f"{data.source}: the event {target.name!r} has the values {listed(labels)}, and may have two; "
            "competing risks are not offered"
        )
    if positive is not None:
        (code,) = label_codes([positive], target)
        if code == MISSING:
            raise InputError(
                f"{data.source}: {target.name!r} has no label {positive!r}; {suggestion(positive, labels)}"
            )
        return data, target.values[code]
    events = [label for label in target.values if label.lower() in EVENT_WORDS]
    if len(labels) == 2 and (place := affirmative_class(labels)) is not None:
        events = [labels[place]]
    if len(events) != 1:
        raise InputError(
            f"{data.source}: which of {listed(labels)} in {target.name!r} is the event? Name it with positive"
        )
    return data, events[0]


def _horizons(outcomes: Outcomes, given: Sequence[float] | None, source: str) -> tuple[float, ...]:
    """By default, round times by which about a quarter, a half and three quarters of the events have come."""
    follow_up = outcomes.spans_or_ones.max()
    for horizon in given or ():
        if not 0 < horizon <= follow_up:
            raise InputError(
                f"{source}: the horizon {number_text(horizon)} must be above 0 and within the follow-up, which ends at "
                f"{number_text(follow_up)}"
            )
    events = outcomes.take(outcomes.values > 0)
    if given or not len(events):
        return tuple(given or ())
    early, late = (weighted_quantiles(events.spans_or_ones, events.weights, levels) for levels in HORIZON_WINDOWS)
    rounded = roundest(early, late)
    return tuple(np.unique(np.where(np.isnan(rounded), late, rounded)).tolist()) if late.min() > 0 else (follow_up,)


def _scalar_schema(data: Dataset, roles: Roles, family: str) -> tuple[Dataset, Schema]:
    event = None
    if family == Cox.NAME:
        if roles.time is None:
            raise InputError(f"{data.source}: a time to an event needs the column of times; name it with time")
        data = data if roles.event is None else data.with_class(roles.event)
        if roles.time == data.class_attribute.name:
            raise InputError(f"{data.source}: {roles.time!r} is the time; name the column of events with event")
        data, event = _with_event(data, roles.positive)
    else:
        data = _with_numbers(data, data.class_index, "predicted as a number")
    span = None
    if name := roles.time or roles.exposure:
        role = "the time" if roles.time else "the exposure"
        position = column_position(data, name, f"take {role} from")
        data = _with_numbers(data, position, role)
        span = data.attributes[position]
    inputs = tuple(a for a in data.attributes if a.name not in (data.class_attribute.name, roles.time))
    return data, Schema(inputs, data.class_attribute, (), family=family, power=roles.power, span=span, event=event)


def _class_question(data: Dataset, roles: Roles) -> Question:
    data = usable_rows(data)
    seen, labels = seen_classes(data)
    inputs = data.attributes[: data.class_index] + data.attributes[data.class_index + 1 :]
    schema = Schema(inputs, data.class_attribute, tuple(seen.tolist()))
    schema = with_positive(schema, roles.positive, np.bincount(labels, data.weights), data.source)
    outcomes = Outcomes(labels, data.weights)
    return Question(data, schema, outcomes, schema.family_of(outcomes))


def question_of(data: Dataset, roles: Roles) -> Question:
    """What cannot be asked of this table is an InputError."""
    family = roles.family_for(data)
    for setting in (setting for setting in roles.given if setting not in FAMILIES[family].TAKES):
        takers = " or ".join(name for name, other in FAMILIES.items() if setting in other.TAKES)
        raise InputError(f"{data.source}: {setting} is for the family {takers}, and this is {family}")
    if family == Classes.NAME:
        return _class_question(data, roles)
    data, schema = _scalar_schema(checked_weights(data, note=False), roles, family)
    outcomes, usable = schema.outcomes(data)
    if not usable.any():
        raise InputError(f"{data.source}: no row has both a value for {schema.target.name!r} and a weight above zero")
    if not usable.all():
        data = data.take(usable)
        outcomes = outcomes.take(usable)
    if family == Cox.NAME:
        schema = replace(schema, horizons=_horizons(outcomes, roles.horizons, data.source))
    try:
        return Question(data, schema, outcomes, schema.family_of(outcomes))
    except InputError as error:
        raise InputError(f"{data.source}: {error}") from None
