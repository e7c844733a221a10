"""Model format 4, declared. A key that is not listed here, or a value of another type, is an error.

Earlier versions used a part of the same keys. Names and labels are the user's own.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from pyweka_moea.models.held_out import HeldOut

FORMAT = "pyweka-moea model"
VERSION = 4

Figure = Annotated[float, Meta(gt=-1e100, lt=1e100)]
Positive = Annotated[float, Meta(gt=1e-100, lt=1e100)]
Share = Annotated[float, Meta(ge=0, le=1)]
Position = Annotated[int, Meta(ge=0)]
Total = Annotated[int, Meta(gt=-(2**40), lt=2**40)]
Bound = float | str  # an ordered attribute's is a label


class Entry(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class ProfileEntry(Entry):
    cuts: tuple[float, ...] = ()
    sums: tuple[tuple[Figure, ...], ...] = ()
    is_whole: bool = False
    is_flag: bool = False
    ends: tuple[float, float] | None = None


class AttributeEntry(Entry):
    name: str
    kind: Literal["numeric", "nominal", "date"]
    values: tuple[str, ...] = ()
    ordered: bool = False
    unit: str = ""
    missing: tuple[str, ...] = ()
    special: tuple[float, ...] = ()
    typical: Bound | None = None
    percent: bool = False
    decimal: Literal["", ".", ","] = ""
    date_order: str = ""
    profile: ProfileEntry | None = None


class ClassEntry(Entry):
    name: str
    values: tuple[str, ...]
    seen: tuple[str, ...]
    labels: tuple[bool | int | float, ...] | None = None
    positive: str | None = None
    missing: tuple[str, ...] = ()
    family: str = "classes"


class OutcomeEntry(Entry):
    """In place of the class: a number, a count or a time to an event."""

    family: str
    target: AttributeEntry
    span: AttributeEntry | None = None
    event: str | None = None
    horizons: tuple[Positive, ...] = ()
    power: Annotated[float, Meta(ge=1, le=2)] | None = None
    competing: tuple[str, ...] | None = None
    entry: AttributeEntry | None = None
    origin: AttributeEntry | None = None
    in_days: bool = False
    is_proportional: bool = False


class ConditionEntry(Entry):
    attribute: str
    at_least: Bound | None = None
    below: Bound | None = None
    one_of: tuple[str, ...] | None = None
    none_of: tuple[str, ...] | None = None
    special: tuple[float, ...] | None = None
    or_missing: bool = False
    missing: bool | None = None


class SlopeEntry(Entry):
    attribute: str
    low: Bound = field(name="from")
    high: Bound = field(name="to")
    step: float


class RuleEntry(Entry, kw_only=True):
    conditions: list[ConditionEntry] = field(name="if")
    slope: SlopeEntry | None = None
    then: str | None = None
    points: Total | None = None
    score: Figure | None = None
    counts: tuple[Figure, ...] | None = None
    probabilities: tuple[Share, ...] | None = None
    details: tuple[Figure, ...] | None = None


class Sealed(Entry, kw_only=True):
    """The rules, and the figures that were counted for them. A digest of these shows whether they were edited."""

    scale: Positive | None = None
    offset: Figure | None = None
    by_total: tuple[tuple[Total | Figure, ...], ...] = ()
    band_starts: tuple[Total, ...] = ()
    band_details: tuple[tuple[Figure, ...], ...] = ()
    sharpness: Positive | None = None
    base_class: Position | None = None
    leads: tuple[tuple[Total, Figure, Figure], ...] = ()
    family: dict[str, Figure | tuple[float, ...] | str | bool] | None = None
    rules: Annotated[list[RuleEntry], Meta(min_length=1)]


class ModelEntry(Sealed, kw_only=True):
    form: str
    objective: str | None = None
    training_accuracy: Figure
    training_loss: Figure
    class_weights: tuple[Positive, ...] = ()
    threshold: dict[str, Any] | None = None  # an OperatingPoint's fields, with its class by name
    shrinkage: Positive = 1.0
    widening: Positive = 1.0
    rescaling: dict[str, float] | None = None
    held_out: HeldOut | None = None
    seal: str | None = None


class Document(Entry, kw_only=True):
    format: str
    format_version: Annotated[int, Meta(ge=1, le=VERSION)]
    package_version: str
    was_unsealed: bool = False
    learner: str
    source: str = ""
    options: dict[str, Any]
    attributes: list[AttributeEntry]
    identifiers: tuple[str, ...]
    classes: ClassEntry | None = field(name="class", default=None)
    outcome: OutcomeEntry | None = None
    weighting: str = ""
    costs: tuple[tuple[tuple[str, ...], Annotated[float, Meta(ge=0)]], ...] = ()
    chosen: Position
    picks: dict[str, Position]
    front: Annotated[list[ModelEntry], Meta(min_length=1)]
    hypervolume: list[tuple[Total, Figure]]
    evaluations: Position | None = None
    spending: tuple[Position, ...] = ()
