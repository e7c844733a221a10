"""What a model knows of its training table."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import class_codes, label_codes, matched_columns
from pyweka_moea.data.values import label_text, number_text
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.family import Family
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import FAMILIES, SCALAR_FAMILIES
from pyweka_moea.formats.given import whole_table
from pyweka_moea.metrics.reporting import Reporting
from pyweka_moea.schema.profile import Profile
from pyweka_moea.schema.timing import Timing
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import spelt

AFFIRMATIVES = {"1": ("0", "-1"), "+1": ("-1",), "1.0": ("0.0", "-1.0"), "true": ("false",), "yes": ("no",)}
AFFIRMATIVES |= {"t": ("f",), "y": ("n",)}


def rarer_class(names: Sequence[str], totals: Array) -> int | None:
    """Of two. Of equals it is the later in sorted order, as in scikit-learn."""
    if len(names) != 2:
        return None
    return int(names[1] > names[0]) if np.isclose(totals[0], totals[1], rtol=1e-12) else int(totals.argmin())


def affirmative_class(names: Sequence[str]) -> int | None:
    """Where 1, true or yes stands, if the two labels are such a pair."""
    words = [name.strip().lower() for name in names]
    return next((place for place in (0, 1) if words[1 - place] in AFFIRMATIVES.get(words[place], ())), None)


def positive_class(names: Sequence[str], totals: Array) -> int | None:
    """The positive class of two, unless the user names it: 1, true or yes, and else the rarer."""
    if len(names) != 2:
        return None
    affirmative = affirmative_class(names)
    return rarer_class(names, totals) if affirmative is None else affirmative


@dataclass(frozen=True)
class Schema:
    """Models number their classes by position in `seen`: the declared classes that had training rows.

    Where no label is predicted, `seen` is empty.
    """

    attributes: tuple[Attribute, ...]
    target: Attribute
    seen: tuple[int, ...]
    labels: tuple[Any, ...] | None = None  # the seen classes as numbers or booleans, if that is how `fit` got them
    identifiers: tuple[str, ...] = ()  # columns left out because nearly every row has its own value
    positive: int | None = None  # of two classes
    family: str = Classes.NAME
    power: float | None = None  # of an amount's variance, if the user gave one
    span: Attribute | None = None  # a count's exposure, which is among the attributes too, or the time to the event
    horizons: tuple[float, ...] = ()  # the times by which a survival model gives the risk
    timing: Timing | None = None  # of a time to an event
    is_proportional: bool = False  # one hazard ratio must serve at all times
    weighting: str = ""  # what the training counts are of, if not of plain rows
    profiles: dict[int, Profile] = field(default_factory=dict, hash=False)  # of the attributes that the front uses
    costs: tuple[tuple[tuple[str, ...], float], ...] = ()  # attributes that are learnt together, and what that costs

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"profiles": {}} | state)  # a pickle may be older than profiles
        if self.horizons and self.span and "timing" not in state:
            self.__dict__["timing"] = Timing(self.target, state["event"] or "1", self.span)

    @property
    def event(self) -> str | None:
        """The status that is the event."""
        return self.timing.event if self.timing else None

    def time_text(self, time: float) -> str:
        """A horizon, with its unit and its column."""
        return f"{number_text(time)} {self.timing.unit}" if self.timing else number_text(time)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {attribute.name: index for index, attribute in enumerate(self.attributes)}

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(self.target.values[code] for code in self.seen)

    @cached_property
    def class_labels(self) -> Array:
        return np.array(self.class_names, dtype=object) if self.labels is None else np.array(self.labels)

    @cached_property
    def sorted_order(self) -> Array:
        """scikit-learn expects classes, and the columns of probabilities, in sorted order."""
        return np.argsort(self.class_labels)

    def class_position(self, label: Any, what: str = "positive") -> int:
        """Where a class that the user names stands among those seen."""
        name = label_text(label)
        (code,) = label_codes([name], self.target)
        if code not in self.seen:
            raise InputError(f"{what} names {name!r}, which is not a class; {suggestion(name, self.class_names)}")
        return self.seen.index(code)

    @property
    def has_classes(self) -> bool:
        """Whether a model gives a label, and a probability for each."""
        return bool(self.seen)

    @property
    def is_scalar(self) -> bool:
        """Whether a model has a fitted family, which makes its outputs from one score."""
        return self.family in SCALAR_FAMILIES

    @property
    def unfitted_family(self) -> Family:
        """It knows what is asked, and nothing of the rows."""
        kind = FAMILIES[self.family]
        known: dict[str, Any] = vars(self) | {"n_classes": len(self.seen), "class_names": self.class_names}
        known["has_exposure"] = self.exposure is not None
        known["time_unit"] = self.timing and self.timing.unit
        return kind(**{one.name: known[one.name] for one in fields(kind) if known.get(one.name) is not None})

    @property
    def n_scores(self) -> int:
        return self.unfitted_family.n_scores

    @property
    def reporting(self) -> Reporting:
        return self.unfitted_family.reporting

    def family_of(self, outcomes: Outcomes) -> Family:
        """The family, fitted to these training rows before they have a model."""
        return self.unfitted_family.fitted_to(outcomes)

    def family_for(self, label: int, family: Family) -> Family:
        """The family, with this class as the one whose rate it gives."""
        return family if self.is_scalar else Classes(len(self.seen), label)

    @property
    def exposure(self) -> int | None:
        """Where a count's exposure stands among the attributes."""
        return None if self.span is None or self.horizons else self.positions.get(self.span.name)

    def cost_of(self, indices: Iterable[int]) -> float:
        """What it costs to learn these attributes. Those that come together are paid for once."""
        names = {self.attributes[index].name for index in indices}
        cost = math.fsum(cost for together, cost in self.costs if names.intersection(together))
        return round(cost, 9)  # so that 0.1 + 0.2 is 0.3

    def condition_text(self, condition: Condition) -> str:
        """A bound on a column of 0 and 1 prints as the value that meets it."""
        attribute, profile = self.attributes[condition.attribute], self.profiles.get(condition.attribute)
        if profile and profile.is_flag and len(condition.bounds) == 1 and 0 < condition.bounds[0] <= 1:
            text = f"{spelt(attribute.name)} = {int(condition.high is None)}"
            return f"{text} or missing" if condition.if_missing else text
        return condition.text(attribute)

    def resolved(self, condition: Condition) -> Condition:
        return condition.resolved(self.attributes[condition.attribute])

    def outcomes(self, data: Dataset) -> tuple[Outcomes, Array]:
        """Every row's outcome, from the columns of these names, and whether it has one and some weight.

        An outcome that cannot be, such as a negative time, is an InputError.
        """
        if self.has_classes:
            positions = np.full(len(self.target.values) + 1, MISSING)
            positions[list(self.seen)] = range(len(self.seen))
            labels = positions[class_codes(data, self.target)]
            return Outcomes(labels, data.weights), (labels != MISSING) & (data.weights > 0)
        roles = [self.target] if self.span is None else [self.target, self.span]
        if self.timing:
            outcomes = self.timing.outcomes(data)
        else:
            columns = matched_columns(data, roles, range(len(roles)))
            outcomes = Outcomes(columns[0], data.weights, columns.get(1))
        for is_faulty, reason in self.unfitted_family.faults(outcomes):
            if is_faulty.any():
                reason = reason.format(target=repr(self.target.name), span=repr(roles[-1].name))
                raise InputError(f"{data.source}, row {is_faulty.argmax() + 1}: {reason}")
        return outcomes, ~np.isnan(outcomes.values) & ~np.isnan(outcomes.spans_or_ones) & (data.weights > 0)

    def columns(self, table: Any, needed: Sequence[int]) -> tuple[dict[int, Array], int]:
        """The needed columns of a Dataset, DataFrame or array in this schema's terms, and the number of rows."""
        if (data := whole_table(table)) is not None:
            return matched_columns(data, self.attributes, needed), len(data)
        from pyweka_moea.formats.frames import needed_columns

        return needed_columns(table, self.attributes, self.positions, needed)
