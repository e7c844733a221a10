"""Model files: versioned JSON in the user's own names. docs/formats.md describes the format."""

import json
import math
import re
from pathlib import Path
from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, write_text
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.schema import Schema
from pyweka_moea.models.voting_rules import VotingRules

FORMAT = "pyweka-moea model"
VERSION = 1
Json = dict[str, Any]


def _present(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value is not None and value != ()}


def _dump_condition(condition: Condition, schema: Schema) -> Json:
    attribute = schema.attributes[condition.attribute]
    return _present(
        attribute=attribute.name,
        at_least=condition.low,
        below=condition.high,
        one_of=condition.values and [attribute.values[code] for code in condition.values],
        or_missing=condition.if_missing or None,
    )


def _dump_model(model: Model) -> Json:
    schema = model.schema
    rules = [
        {"if": [_dump_condition(c, schema) for c in rule.conditions], "then": schema.class_names[rule.label]}
        | _present(counts=rule.counts, probabilities=rule.probabilities)
        for rule in model.rules
    ]
    entry = {"form": "rule list", "training_accuracy": model.training_accuracy, "training_loss": model.training_loss}
    if isinstance(model, VotingRules):
        entry |= _present(form="voting rules", sharpness=model.sharpness, base_class=model.base_class)
    return entry | {"rules": rules}


def _layout(value: Any, indent: str = "") -> str:
    """JSON with each condition, attribute or list of numbers on one line."""
    members = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    if not any(isinstance(m, dict) or (isinstance(m, list) and m and isinstance(m[0], dict)) for m in members):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    keys = [f"{_layout(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    body = ",\n".join(f"{indent} {key}{_layout(m, indent + ' ')}" for key, m in zip(keys, members, strict=True))
    return f"{{\n{body}\n{indent}}}" if isinstance(value, dict) else f"[\n{body}\n{indent}]"


def dumps(front: Front) -> str:
    schema = front.model_.schema
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "package_version": front.version,
        "learner": front.learner,
        "options": front.options,
        "attributes": [_present(name=a.name, kind=a.kind, values=a.values) for a in schema.attributes],
        "identifiers": schema.identifiers,
        "class": _present(
            name=schema.target.name, values=schema.target.values, seen=schema.class_names, labels=schema.labels
        ),
        "chosen": front.chosen,
        "picks": front.picks,
        "front": [_dump_model(model) for model in front.front_],
        "hypervolume": front.hypervolume_steps,
    }
    # Python strings may hold lone surrogates, which UTF-8 cannot.
    return re.sub("[\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", _layout(document)) + "\n"


def save_front(front: Front, path: PathLike) -> None:
    write_text(path, dumps(front))


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _number(value: Any) -> float:
    _require(isinstance(value, int | float) and math.isfinite(value), f"{value!r} is not a number")
    return float(value)


def _texts(values: Any) -> tuple[str, ...]:
    _require(isinstance(values, list) and all(isinstance(v, str) for v in values), f"{values!r} is not a list of names")
    _require(len(set(values)) == len(values), "a name or value is listed twice")
    return tuple(values)


def _position(value: Any, among: Any, what: str) -> int:
    _require(value in among and not isinstance(value, float), f"{value!r} is not a known {what}")
    return among.index(value)


def _read_schema(document: Json) -> Schema:
    attributes = tuple(Attribute(a["name"], a["kind"], _texts(a.get("values", []))) for a in document["attributes"])
    entry = document["class"]
    _texts([attribute.name for attribute in attributes]) + _texts([entry["name"]])
    for attribute in attributes:
        _position(attribute.kind, ("numeric", "nominal", "date"), "kind of attribute")
    target = Attribute(entry["name"], "nominal", _texts(entry["values"]))
    seen = tuple(_position(name, target.values, "class") for name in _texts(entry["seen"]))
    labels = tuple(entry["labels"]) if "labels" in entry else None
    if labels is not None:
        _require(len([_number(label) for label in labels]) == len(seen), "the labels do not match the classes")
    return Schema(attributes, target, seen, labels, _texts(document["identifiers"]))


def _read_condition(entry: Json, schema: Schema, names: list[str]) -> Condition:
    index = _position(entry["attribute"], names, "attribute")
    attribute, if_missing = schema.attributes[index], bool(entry.get("or_missing"))
    if attribute.is_coded:
        codes = tuple(_position(value, attribute.values, "value") for value in _texts(entry["one_of"]))
        _require(0 < len(codes) < len(attribute.values), f"a condition on {attribute.name!r} has no values or all")
        return Condition(index, values=codes, if_missing=if_missing)
    low, high = (_number(entry[key]) if key in entry else None for key in ("at_least", "below"))
    _require(low is not None or high is not None, f"a condition on {attribute.name!r} has no bound")
    return Condition(index, low, high, if_missing=if_missing)


def _read_model(entry: Json, schema: Schema) -> Model:
    names, n_classes = [attribute.name for attribute in schema.attributes], len(schema.seen)
    rules = tuple(
        Rule(
            tuple(_read_condition(condition, schema, names) for condition in rule["if"]),
            _position(rule["then"], schema.class_names, "class"),
            tuple(map(_number, rule.get("counts", ()))),
            tuple(map(_number, rule.get("probabilities", ()))),
        )
        for rule in entry["rules"]
    )
    _require(len(rules) > 0, "a model has no rules")
    shared = (schema, rules, _number(entry["training_accuracy"]), _number(entry["training_loss"]))
    if _position(entry["form"], ("rule list", "voting rules"), "form of model"):
        sharpness = _number(entry["sharpness"]) if "sharpness" in entry else None
        _require(sharpness is None or sharpness > 0, "the sharpness is not positive")
        base_class = _position(entry["base_class"], range(n_classes), "class") if "base_class" in entry else None
        return VotingRules(*shared, sharpness, base_class)
    for number, rule in enumerate(rules, 1):
        _require(bool(rule.conditions) == (number < len(rules)), "the last rule, and only it, must have no conditions")
        _require(len(rule.counts) == len(rule.probabilities) == n_classes, "a rule lacks a figure for some class")
        likeliest = rule.probabilities.index(max(rule.probabilities))
        _require(likeliest == rule.label, f"the class of rule {number} is not its most probable")
    return RuleList(*shared)


def loads(text: str | bytes, source: str) -> Front:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not a model file, or a damaged one: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{source}: not a model file: it is not JSON text") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{source}: not a pyweka-moea model file")
    version = document.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(f"{source}: model format {version} is newer than this release reads ({VERSION}); upgrade")
    try:
        _require(version == VERSION, f"{version!r} is not a format version")
        schema = _read_schema(document)
        models = [_read_model(entry, schema) for entry in document["front"]]
        positions = range(len(models))
        steps = [(int(generation), _number(volume)) for generation, volume in document["hypervolume"]]
        _require(steps == sorted(steps), "the hypervolume's generations are out of order")
        return Front(
            models,
            _position(document["chosen"], positions, "model"),
            {name: _position(index, positions, "model") for name, index in document["picks"].items()},
            steps,
            str(document["learner"]),
            dict(document["options"]),
            str(document["package_version"]),
        )
    except KeyError as error:
        raise InputError(f"{source}: the model file is damaged: {error} is missing") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{source}: the model file is damaged: {error}") from None


def load_model(path: PathLike) -> Front:
    """Open a saved front. It needs neither Numba nor Java, and runs no code from the file."""
    try:
        return loads(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
