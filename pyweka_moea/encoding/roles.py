"""What a table's columns stand for: which is predicted and as what, and which stay out of the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Dataset, checked_weights, require_nominal_class
from pyweka_moea.data.evidence import column_position
from pyweka_moea.encoding.classes import in_class_order, seen_classes, with_positive
from pyweka_moea.encoding.follow_up import SurvivalRoles, horizons_of, timing_of, with_numbers
from pyweka_moea.errors import InputError
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.family import Family
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import FAMILIES, FAMILY_SETTINGS
from pyweka_moea.schema.schema import Schema


@dataclass(frozen=True)
class Roles:
    """The settings that say what a table's columns, classes and weights stand for."""

    exclude: Sequence[str] | None = None
    class_weight: str | dict[str, float] | None = None
    group: str | None = None
    positive: str | None = None
    weighting: str = "auto"
    family: str = "auto"
    objective: Any = None  # if it is one that only classes have
    order: Sequence[str] | None = None  # of the classes, where rule text gives it
    power: float | None = None
    exposure: str | None = None
    time: str | None = None
    event: str | None = None
    horizons: Sequence[float] | None = None
    special: dict[str, list[float]] | None = None
    competing: Sequence[str] | None = None
    entry: str | None = None
    origin: str | None = None
    is_proportional: bool = False  # one hazard ratio must serve at all times

    @classmethod
    def of(cls, settings: Any) -> Self:
        """A learner need not have them all. One that has no choice of family learns classes."""
        own = {f.name: getattr(settings, f.name) for f in fields(cls) if hasattr(settings, f.name)}
        if own.get("objective") in ("accuracy", "log_loss"):
            del own["objective"]
        own.setdefault("family", Classes.NAME)
        # Risks that are fitted for each horizon need not keep the order that `monotone` gives the scores.
        own.setdefault("is_proportional", any((getattr(settings, "monotone", None) or {}).values()))
        return cls(**own)

    @property
    def left_out(self) -> set[str]:
        """The columns that no rule may use."""
        names = (*(self.exclude or ()), self.group, self.exposure, self.time, self.entry, self.origin)
        return {name for name in names if name is not None}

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


def _scalar_schema(data: Dataset, roles: Roles, family: str) -> tuple[Dataset, Schema]:
    span = timing = None
    if "time" in FAMILIES[family].TAKES:
        data, timing = timing_of(data, SurvivalRoles(*(getattr(roles, name) for name in SurvivalRoles._fields)))
        span = timing.time
    else:
        data = with_numbers(data, data.class_index, "predicted as a number")
    if roles.exposure:
        position = column_position(data, roles.exposure, "take the exposure from")
        data = with_numbers(data, position, "the exposure")
        span = data.attributes[position]
    inputs = tuple(a for a in data.attributes if a.name not in (data.class_attribute.name, roles.time))
    return data, Schema(inputs, data.class_attribute, (), family=family, power=roles.power, span=span, timing=timing)


def _class_question(data: Dataset, roles: Roles, family: str) -> Question:
    is_ordered = family != Classes.NAME
    data = in_class_order(usable_rows(data), roles.order) if is_ordered else usable_rows(data)
    seen, labels = seen_classes(data)
    inputs = data.attributes[: data.class_index] + data.attributes[data.class_index + 1 :]
    schema = Schema(inputs, data.class_attribute, tuple(seen.tolist()))
    if is_ordered and len(seen) > 2:
        schema = replace(schema, family=family)
    else:  # the odds of two classes are always proportional
        positive = schema.class_names[-1] if is_ordered else roles.positive
        schema = with_positive(schema, positive, np.bincount(labels, data.weights), data.source)
    outcomes = Outcomes(labels, data.weights)
    return Question(data, schema, outcomes, schema.family_of(outcomes))


def question_of(data: Dataset, roles: Roles) -> Question:
    """What cannot be asked of this table is an InputError."""
    family = roles.family_for(data)
    for setting in (setting for setting in roles.given if setting not in FAMILIES[family].TAKES):
        takers = " or ".join(name for name, other in FAMILIES.items() if setting in other.TAKES)
        raise InputError(f"{data.source}: {setting} is for the family {takers}, and this is {family}")
    if FAMILIES[family].GIVES_LABELS:
        return _class_question(data, roles, family)
    data, schema = _scalar_schema(checked_weights(data, note=False), roles, family)
    outcomes, usable = schema.outcomes(data)
    if not usable.any():
        raise InputError(f"{data.source}: no row has both a value for {schema.target.name!r} and a weight above zero")
    if not usable.all():
        data = data.take(usable)
        outcomes = outcomes.take(usable)
    if schema.timing:
        horizons = horizons_of(outcomes, roles.horizons, schema.timing, data.source)
        schema = replace(schema, horizons=horizons, is_proportional=roles.is_proportional)
    try:
        return Question(data, schema, outcomes, schema.family_of(outcomes))
    except InputError as error:
        raise InputError(f"{data.source}: {error}") from None
