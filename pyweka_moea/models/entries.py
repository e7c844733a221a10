"""A schema and its models to the entries of a model file, and back. What cannot be so raises ValueError."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict as struct_fields

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import check_unit
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.objectives.registry import CUSTOM, OBJECTIVES
from pyweka_moea.families.registry import FAMILIES, SCALAR_FAMILIES
from pyweka_moea.models import document
from pyweka_moea.models.card_tables import Rescaling
from pyweka_moea.models.document import AttributeEntry, ConditionEntry, ModelEntry, RuleEntry, Sealed, SlopeEntry
from pyweka_moea.models.forms import forms_for
from pyweka_moea.models.model import Model, Rule, require
from pyweka_moea.models.operating_point import AIMS, OperatingPoint, operating_point
from pyweka_moea.schema.profile import Profile
from pyweka_moea.schema.schema import Schema
from pyweka_moea.schema.timing import Timing
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope

T = TypeVar("T")
FORM_FIELDS = [name for name in Sealed.__struct_fields__ if name not in ("family", "rules")]
MOST_LISTED_LABELS = 20  # a larger set that has most of the labels is stored as those that it lacks


def _builtins(entry: document.Entry) -> Any:
    return msgspec.to_builtins(entry, enc_hook=lambda numpy_value: numpy_value.tolist())


def json_text(entry: document.Document) -> str:
    # Python strings may hold lone surrogates, which UTF-8 cannot.
    return re.sub("[\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", _layout(_builtins(entry))) + "\n"


def _layout(value: Any, indent: str = "") -> str:
    """JSON with each condition, attribute or list of numbers on one line."""
    members = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if not any(isinstance(m, dict) or (isinstance(m, list) and m and isinstance(m[0], dict)) for m in members):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    keys = [f"{_layout(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    body = ",\n".join(f"{indent} {key}{_layout(m, indent + ' ')}" for key, m in zip(keys, members, strict=True))
    return f"{{\n{body}\n{indent}}}" if isinstance(value, dict) else f"[\n{body}\n{indent}]"


def _known(name: Any, among: Mapping[str, T], what: str) -> T:
    require(isinstance(name, str) and name in among, f"{name!r} is not a known {what}")
    return among[name]


def _distinct(names: Sequence[Any]) -> dict[Any, int]:
    require(len(set(names)) == len(names), "a name or value is listed twice")
    return {name: position for position, name in enumerate(names)}


def _plain(values: Mapping[str, Any], kind: type[T]) -> T:
    """A dataclass from its fields."""
    for key in set(values) - set(kind.__dataclass_fields__):  # type: ignore[attr-defined]
        raise ValueError(f"{key!r} is not a known key")
    return msgspec.convert(values, kind)


def _stored(value: float | None, attribute: Attribute) -> Any:
    if value is None:
        return None
    return attribute.values[int(value)] if attribute.is_coded else float(value)


def _number(stored: Any, attribute: Attribute) -> Any:
    if stored is not None and attribute.is_coded:
        return float(_known(stored, attribute.codes, f"value of {attribute.name!r}"))
    require(not isinstance(stored, str), f"{stored!r} is not a number")
    return stored


def _attribute_entry(attribute: Attribute, profile: Profile | None = None) -> AttributeEntry:
    values = {one.name: getattr(attribute, one.name) for one in fields(attribute) if one.compare}
    values |= {"kind": "nominal" if attribute.is_coded else attribute.kind}
    values |= {"typical": _stored(attribute.typical, attribute)}
    return AttributeEntry(**values, profile=document.ProfileEntry(**vars(profile)) if profile else None)


def _attribute(entry: AttributeEntry) -> Attribute:
    _distinct(entry.values)
    attribute = Attribute(**{name: value for name, value in struct_fields(entry).items() if name != "profile"})
    check_unit(attribute)
    require(not (attribute.is_coded and attribute.special), f"{entry.name!r} has labels, and so no special codes")
    return replace(attribute, typical=_number(entry.typical, attribute))


def _profile(entry: document.ProfileEntry, attribute: Attribute, widths: set[int]) -> Profile:
    profile = Profile(**{name: value for name, value in struct_fields(entry).items() if value is not None})
    is_whole = len(profile.sums) == len(profile.values(attribute)) and list(profile.cuts) == sorted(profile.cuts)
    is_even = any(all(len(sums) == width for sums in profile.sums) for width in widths)
    require(is_whole and is_even, f"the profile of {attribute.name!r} does not fit it")
    return profile


def schema_entries(schema: Schema) -> dict[str, Any]:
    """The fields of a Document that the schema gives."""
    attributes = [_attribute_entry(a, schema.profiles.get(index)) for index, a in enumerate(schema.attributes)]
    shared = {"attributes": attributes, "identifiers": schema.identifiers, "weighting": schema.weighting}
    shared["costs"] = schema.costs
    target = schema.target
    if schema.has_classes:
        positive = None if schema.positive is None else schema.class_names[schema.positive]
        entry = document.ClassEntry(target.name, target.values, schema.class_names, schema.labels, positive)
        return shared | {"classes": msgspec.structs.replace(entry, missing=target.missing, family=schema.family)}
    span = _attribute_entry(schema.span) if schema.span else None
    outcome = document.OutcomeEntry(schema.family, _attribute_entry(target), span, schema.event, schema.horizons)
    outcome.power = schema.power
    if timing := schema.timing:
        outcome.entry, outcome.origin = (
            _attribute_entry(one) if one else None for one in (timing.entry, timing.origin)
        )
        outcome.competing, outcome.in_days = timing.competing, timing.in_days
        outcome.is_proportional = schema.is_proportional
    return shared | {"outcome": outcome}


def _timing(stored: document.OutcomeEntry, status: Attribute, time: Attribute) -> Timing:
    event = stored.event or "1"
    for label in (event, *(stored.competing or ())):
        require(label in (status.codes if status.is_coded else ["1"]), f"{label!r} is not a known status")
    entry, origin = (_attribute(one) if one else None for one in (stored.entry, stored.origin))
    return Timing(status, event, time, stored.competing, entry, origin, stored.in_days)


def _class_schema(attributes: tuple[Attribute, ...], entry: document.ClassEntry) -> Schema:
    target = Attribute(entry.name, "nominal", entry.values, ordered=entry.family != "classes", missing=entry.missing)
    require(_known(entry.family, FAMILIES, "family").GIVES_LABELS, f"the family {entry.family} has no classes")
    codes = _distinct(entry.values)
    seen = tuple(_known(name, codes, "class") for name in _distinct(entry.seen))
    require(seen and (entry.labels is None or len(_distinct(entry.labels)) == len(seen)), "labels and classes differ")
    positive = None if entry.positive is None else _known(entry.positive, _distinct(entry.seen), "class")
    require(positive is None or len(seen) == 2, "only one of two classes can be positive")
    return Schema(attributes, target, seen, entry.labels, positive=positive, family=entry.family)


def schema_of(stored: document.Document) -> Schema:
    attributes = tuple(map(_attribute, stored.attributes))
    _distinct([attribute.name for attribute in attributes])
    if outcome := stored.outcome:
        require(stored.classes is None, "it has both a class and another outcome")
        _known(outcome.family, SCALAR_FAMILIES, "family")
        target, span = _attribute(outcome.target), _attribute(outcome.span) if outcome.span else None
        timing = _timing(outcome, target, span) if span and outcome.horizons else None
        schema = Schema(attributes, target, (), family=outcome.family, span=span, timing=timing)
        schema = replace(
            schema, horizons=outcome.horizons, power=outcome.power, is_proportional=outcome.is_proportional
        )
    elif stored.classes:
        schema = _class_schema(attributes, stored.classes)
    else:
        raise ValueError("'class' is missing")
    widths = {schema.unfitted_family.n_statistics, 1}  # a profile of very many classes counts only rows
    entries = enumerate(stored.attributes)
    profiles = {index: _profile(entry.profile, attributes[index], widths) for index, entry in entries if entry.profile}
    schema = replace(schema, identifiers=stored.identifiers, weighting=stored.weighting, costs=stored.costs)
    return replace(schema, profiles=profiles)


def _condition_entry(condition: Condition, attribute: Attribute) -> ConditionEntry:
    if condition.allows_no_value or condition.allows_any_value:
        return ConditionEntry(attribute.name, missing=condition.allows_no_value)
    entry = ConditionEntry(attribute.name, _stored(condition.low, attribute), _stored(condition.high, attribute))
    entry.special = tuple(map(float, condition.special)) or None
    entry.or_missing = bool(condition.if_missing)
    codes = condition.values or ()
    if len(codes) > max(MOST_LISTED_LABELS, len(attribute.values) / 2):
        lacking = sorted(set(range(len(attribute.values))).difference(codes))
        entry.none_of = tuple(attribute.values[code] for code in lacking)
    elif codes:
        entry.one_of = tuple(attribute.values[code] for code in codes)
    return entry


def _condition(entry: ConditionEntry, schema: Schema) -> Condition:
    index = _known(entry.attribute, schema.positions, "attribute")
    attribute = schema.attributes[index]
    bounds = _number(entry.at_least, attribute), _number(entry.below, attribute)
    tests = [entry.missing, entry.one_of, entry.none_of, entry.special, None if bounds == (None, None) else bounds]
    require(sum(test is not None for test in tests) == 1, f"a condition on {attribute.name!r} must have one test")
    if entry.missing is not None:
        return Condition.missing(index) if entry.missing else Condition.not_missing(index)
    if entry.special is not None:
        require(entry.special and set(entry.special) <= set(attribute.special), f"{entry.special} are no special codes")
        return Condition(index, special=entry.special, if_missing=entry.or_missing)
    if bounds != (None, None):
        require(attribute.ordered or not attribute.is_coded, f"the values of {attribute.name!r} have no order")
        return Condition(index, *bounds, if_missing=entry.or_missing)
    labels = _distinct(entry.one_of or entry.none_of or ())
    codes = tuple(_known(label, attribute.codes, f"value of {attribute.name!r}") for label in labels)
    if entry.none_of is not None:
        codes = tuple(sorted(set(range(len(attribute.values))).difference(codes)))
    require(codes, f"a condition on {attribute.name!r} has no values")
    return Condition(index, values=codes, if_missing=entry.or_missing)


def _slope(entry: SlopeEntry, schema: Schema) -> Slope:
    index = _known(entry.attribute, schema.positions, "attribute")
    attribute = schema.attributes[index]
    require(attribute.ordered or not attribute.is_coded, f"the values of {attribute.name!r} have no order")
    first, last = _number(entry.low, attribute), _number(entry.high, attribute)
    slope = Slope(index, min(first, last), max(first, last), entry.step, falls=first > last)
    require(slope.n_steps and not (attribute.is_coded and entry.step % 1), "a step along labels must be whole")
    return slope


def _rule_entry(rule: Rule, model: Model) -> RuleEntry:
    attributes = model.schema.attributes
    entry = RuleEntry(
        conditions=[_condition_entry(condition, attributes[condition.attribute]) for condition in rule.conditions],
        then=None if model.schema.is_scalar else model.schema.class_names[rule.label],
        **{name: getattr(rule, name) for name in model.RULE_FIELDS},
    )
    if slope := rule.slope:
        ends = [
            _stored(end, attributes[slope.attribute]) for end in sorted((slope.low, slope.high), reverse=slope.falls)
        ]
        entry.slope = SlopeEntry(attributes[slope.attribute].name, ends[0], ends[1], float(slope.step))
    return entry


def _rule(entry: RuleEntry, schema: Schema, form: type[Model], classes: dict[str, int]) -> Rule:
    outcome = {name: getattr(entry, name) for name in ("points", "score", "counts", "probabilities", "details")}
    outcome = {name: value for name, value in outcome.items() if value is not None}
    for name in outcome.keys() - form.RULE_FIELDS:
        raise ValueError(f"a rule of the form {form.FORM!r} has no {name}")
    require("points" in outcome or "points" not in form.RULE_FIELDS, "a line has no points")
    label = _known(entry.then, classes, "class") if classes or entry.then is not None else 0
    conditions = tuple(_condition(condition, schema) for condition in entry.conditions)
    return Rule(conditions, label, slope=_slope(entry.slope, schema) if entry.slope else None, **outcome)


def _seal(entry: Sealed) -> str:
    """It is taken of parsed values, so that reformatting a file keeps it."""
    sealed = {name: getattr(entry, name) for name in Sealed.__struct_fields__}
    sealed["by_total"] = tuple((int(total), *map(float, sums)) for total, *sums in entry.by_total)
    parsed = msgspec.convert(_builtins(Sealed(**sealed)), Sealed)
    return hashlib.sha256(json.dumps(msgspec.to_builtins(parsed), sort_keys=True).encode()).hexdigest()[:16]


def model_entry(model: Model) -> ModelEntry:
    point, rescaling = model.threshold, getattr(model, "rescaling", None)
    threshold = asdict(point) | {"positive": model.schema.class_names[point.positive]} if point else None
    entry = ModelEntry(
        form=model.FORM,
        objective=model.objective,
        training_accuracy=float(model.training_accuracy),
        training_loss=float(model.training_loss),
        class_weights=model.class_weights,
        threshold=threshold and {name: value for name, value in threshold.items() if value is not None},
        shrinkage=model.shrinkage,
        widening=model.widening,
        rescaling=rescaling and asdict(rescaling),
        held_out=model.held_out,
        family=model.fitted_family.numbers() if model.fitted_family else None,
        rules=[_rule_entry(rule, model) for rule in model.rules],
        **{name: getattr(model, name) for name in FORM_FIELDS if hasattr(model, name)},
    )
    entry.seal = None if model.is_stale else _seal(entry)
    return entry


def _threshold(entry: dict[str, Any], model: Model, classes: dict[str, int]) -> OperatingPoint:
    """Figures that are not those of the stored probability, as after an edit, are worked out again."""
    require(len(classes) == 2, "a threshold needs two classes")
    stored = _plain(entry | {"positive": _known(entry.get("positive"), classes, "class")}, OperatingPoint)
    require(stored.aim in AIMS, f"{stored.aim!r} is not a known aim")
    point = operating_point(None if model.is_stale else model.bands(), (), stored.positive, AIMS[0], stored.probability)
    if model.is_stale:
        return replace(point, aim=stored.aim, asked=stored.asked)
    rates = [(point.recall, stored.recall), (point.precision, stored.precision)]
    return stored if all(abs((now or 0) - (then or 0)) < 1e-9 for now, then in rates) else point


def _family(numbers: dict[str, Any], schema: Schema) -> ScalarFamily:
    return _plain(asdict(schema.unfitted_family) | numbers, SCALAR_FAMILIES[schema.family])


def model_of(entry: ModelEntry, schema: Schema, is_sealed: bool) -> Model:
    form = _known(entry.form, forms_for(schema), "form of model")
    classes = {} if schema.is_scalar else _distinct(schema.class_names)
    objective = entry.objective or "accuracy"
    is_known = objective in OBJECTIVES or objective.startswith(CUSTOM) if classes else objective == schema.family
    require(is_known, f"{objective!r} is not a known objective")
    require(len(entry.class_weights) in (0, len(classes)), "there is not a weight for each class")
    require((entry.family is not None) == schema.is_scalar, "only a model that is not of classes has a family")
    own = {name: getattr(entry, name) for name in FORM_FIELDS if getattr(entry, name) not in (None, ())}
    if entry.rescaling is not None:
        require(len(classes) == 2, "only a scorecard for two classes can be rescaled")
        own["rescaling"] = _plain(entry.rescaling, Rescaling)
    for name in own.keys() - {one.name for one in fields(form)}:
        raise ValueError(f"a model of the form {form.FORM!r} has no {name}")
    is_stale = is_sealed and entry.seal != _seal(entry)
    model = form(
        schema,
        tuple(_rule(rule, schema, form, classes) for rule in entry.rules),
        entry.training_accuracy,
        entry.training_loss,
        objective=objective,
        class_weights=entry.class_weights,
        is_stale=is_stale,
        fitted_family=None if entry.family is None else _family(entry.family, schema),
        held_out=None if is_stale else entry.held_out,
        shrinkage=entry.shrinkage,
        widening=entry.widening,
        **own,
    )
    model.check()
    for rule in model.rules:
        if any(schema.attributes[index].kind == "date" for index in rule.attributes):
            model.premise(rule)  # a date too far off to print is damage too
    return model if entry.threshold is None else replace(model, threshold=_threshold(entry.threshold, model, classes))
