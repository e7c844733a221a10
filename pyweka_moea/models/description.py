"""A schema and its models as JSON values, in the user's own names."""

import hashlib
import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import check_unit
from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.models.forms import FORMS
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import OperatingPoint, operating_point
from pyweka_moea.structure import json_checks as checks
from pyweka_moea.structure.json_checks import Json
from pyweka_moea.structure.schema import Schema, rarer_class

FORMAT = "pyweka-moea model"
VERSION = 2


def json_text(document: Json) -> str:
    # Python strings may hold lone surrogates, which UTF-8 cannot.
    return re.sub("[\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", _layout(document)) + "\n"


def _layout(value: Any, indent: str = "") -> str:
    """JSON with each condition, attribute or list of numbers on one line."""
    members = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if not any(isinstance(m, dict) or (isinstance(m, list) and m and isinstance(m[0], dict)) for m in members):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    keys = [f"{_layout(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    body = ",\n".join(f"{indent} {key}{_layout(m, indent + ' ')}" for key, m in zip(keys, members, strict=True))
    return f"{{\n{body}\n{indent}}}" if isinstance(value, dict) else f"[\n{body}\n{indent}]"


def _attribute_to_json(attribute: Attribute) -> Json:
    return checks.present(
        name=attribute.name,
        kind=attribute.kind,
        values=attribute.values,
        ordered=attribute.ordered or None,
        unit=attribute.unit or None,
    )


def _attribute_from_json(entry: Json) -> Attribute:
    checks.position(entry["kind"], ("numeric", "nominal", "date"), "kind of attribute")
    values = checks.texts(entry.get("values", []))
    attribute = Attribute(entry["name"], entry["kind"], values, bool(entry.get("ordered")), entry.get("unit", ""))
    check_unit(attribute)
    return attribute


def schema_to_json(schema: Schema) -> Json:
    return {
        "attributes": [_attribute_to_json(attribute) for attribute in schema.attributes],
        "identifiers": schema.identifiers,
        "class": checks.present(
            name=schema.target.name,
            values=schema.target.values,
            seen=schema.class_names,
            labels=schema.labels,
            positive=None if schema.positive is None else schema.class_names[schema.positive],
        ),
    }


def schema_from_json(document: Json) -> Schema:
    attributes, entry = tuple(map(_attribute_from_json, document["attributes"])), document["class"]
    checks.texts([attribute.name for attribute in attributes]) + checks.texts([entry["name"]])
    target, names = Attribute(entry["name"], "nominal", checks.texts(entry["values"])), checks.texts(entry["seen"])
    seen = tuple(checks.position(name, target.values, "class") for name in names)
    labels = tuple(entry["labels"]) if "labels" in entry else None
    if labels is not None:
        checks.require(len(set(map(checks.number, labels))) == len(labels) == len(seen), "labels and classes differ")
    positive = checks.position(entry["positive"], names, "class") if "positive" in entry else None
    checks.require(positive is None or len(seen) == 2, "only one of two classes can be positive")
    return Schema(attributes, target, seen, labels, checks.texts(document["identifiers"]), positive)


def _seal(own_entries: Json) -> str:
    """A digest of the rules with their counts, taken of the parsed values so that reformatting a file keeps it."""
    return hashlib.sha256(json.dumps(own_entries, sort_keys=True).encode()).hexdigest()[:16]


def model_to_json(model: Model) -> Json:
    own = model.to_json()
    shared = checks.present(
        form=model.FORM,
        objective=model.objective,
        training_accuracy=model.training_accuracy,
        training_loss=model.training_loss,
        class_weights=model.class_weights,
        threshold=model.threshold and model.threshold.to_json(model.schema.class_names),
        seal=None if model.is_stale else _seal(own),
    )
    return shared | own


def model_from_json(entry: Json, schema: Schema, is_sealed: bool) -> Model:
    checks.position(entry["form"], list(FORMS), "form of model")
    checks.position(entry.get("objective", "accuracy"), list(OBJECTIVES), "objective")
    model = FORMS[entry["form"]].from_json(entry, schema)
    checks.require(len(model.rules) > 0, "a model has no rules")
    weights = checks.amounts(entry["class_weights"], len(schema.seen)) if "class_weights" in entry else ()
    checks.require(all(1e-100 < weight < 1e100 for weight in weights), "a class weight is out of range")
    is_stale, threshold = is_sealed and entry.get("seal") != _seal(model.to_json()), None
    if "threshold" in entry:
        # Recall and precision are worked out again, so that they are true of an edited threshold too.
        stored, bands = OperatingPoint.from_json(entry["threshold"], schema.class_names), model.bands()
        point = operating_point(None if is_stale else bands, (), stored.positive, "probability", stored.probability)
        threshold = stored if point.recall == stored.recall and point.precision == stored.precision else point
    return replace(
        model,
        training_accuracy=checks.number(entry["training_accuracy"]),
        training_loss=checks.number(entry["training_loss"]),
        objective=entry.get("objective", "accuracy"),
        class_weights=weights,
        threshold=threshold,
        is_stale=is_stale,
    )


def from_version_1(models: list[Model], options: Json) -> list[Model]:
    """Version 1 kept the objective and class weights among the options alone, and had no positive class."""
    schema, bands, choice = models[0].schema, models[0].bands(), options.get("class_weight")
    totals = None if bands is None else bands.sums.sum(axis=0)
    weights: tuple[float, ...] = ()
    if isinstance(choice, dict):
        weights = tuple(checks.number(choice.get(name, 1.0)) for name in schema.class_names)
    elif choice and totals is not None and totals.all():
        weights = tuple(np.mean(totals).item() / total for total in totals.tolist())
    checks.require(all(0 < weight < np.inf for weight in weights), "a class weight is out of range")
    if not all(1e-100 < weight < 1e100 for weight in weights):  # version 1 had no limit, and only ratios count
        weights = tuple(max(weight / max(weights), 1e-99) for weight in weights)
    if totals is not None:
        schema = replace(schema, positive=rarer_class(schema.class_names, totals))
    objective = options.get("objective", "accuracy")
    checks.position(objective, list(OBJECTIVES), "objective")
    return [replace(model, schema=schema, objective=objective, class_weights=weights) for model in models]
