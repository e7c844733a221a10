"""Conditions in plain words, and as the page tests them."""

from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import CLOCK, DURATION, has_zone, missing_values, value_text, zone_offset
from pyweka_moea.data.values import DAY_MS, printable
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.schema.profile import Profile
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition, bound_text
from pyweka_moea.structure.spelling import comparisons, spelt

_OF_NUMBERS = {">=": "at least", ">": "above", "<": "below", "<=": "at most"}
_OF_TIMES = {">=": "not before", ">": "after", "<": "before", "<=": "not after"}


def _listed(labels: list[str], joint: str) -> str:
    *others, last = (f"“{printable(label) if label else ''}”" for label in labels)
    return f"{', '.join(others)} {joint} {last}" if others else last


def _of_labels(condition: Condition, attribute: Attribute) -> str:
    codes = condition.codes(attribute)
    others = [label for code, label in enumerate(attribute.values) if code not in codes]
    if not codes or not others:
        return "is known" if codes else "is never met"
    if len(others) < len(codes):
        return f"is {'not' if len(others) == 1 else 'neither'} {_listed(others, 'nor')}"
    return f"is {_listed([attribute.values[code] for code in codes], 'or')}"


def _condition_words(condition: Condition, attribute: Attribute, is_flag: bool) -> str:
    """What follows the attribute's name."""
    if condition.allows_no_value or condition.allows_any_value:
        return "is missing" if condition.allows_no_value else "is known"
    if condition.special:
        words = "is the code " + " or ".join(value_text(attribute, code) for code in condition.special)
    elif attribute.is_coded:
        words = _of_labels(condition, attribute)
    elif is_flag and len(condition.bounds) == 1 and 0 < condition.bounds[0] <= 1:
        words = f"is {int(condition.high is None)}"
    else:
        signs = _OF_TIMES if attribute.kind == "date" or attribute.unit == CLOCK else _OF_NUMBERS
        bounds = [
            (signs[s], value_text(attribute, b)) for s, b in comparisons(condition.low, condition.high, attribute)
        ]
        is_exact = len(bounds) == 2 and bounds[0][1] == bounds[1][1]
        words = "is " + (bounds[0][1] if is_exact else " and ".join(map(" ".join, bounds)))
    return f"{words} (or is missing)" if condition.if_missing else words


def rule_words(rule: Rule, schema: Schema) -> list[str]:
    """Plain words and attributes' names in turn."""
    words = [""]
    if rule.slope:
        attribute = schema.attributes[rule.slope.attribute]
        step, _, ends = rule.slope.text(attribute).partition(f" of {spelt(attribute.name)} ")
        words = [f"{step} of ", printable(attribute.name), f" {ends}"]
    for condition in rule.conditions:
        attribute, profile = schema.attributes[condition.attribute], schema.profiles.get(condition.attribute)
        words[-1] += ", and " if len(words) > 1 else ""
        is_flag = profile is not None and profile.is_flag
        words += [printable(attribute.name), f" {_condition_words(condition, attribute, is_flag)}"]
    return words


def reading_notes(model: Model) -> list[str]:
    """What one must know to use the rules by hand."""
    attributes = [model.schema.attributes[index] for index in model.used_attributes]
    notes = []
    if any(rule.slope for rule in model.rules):
        notes.append("“For each” counts whole steps from the first value, and stops at the second.")
    if any(rule.slope and rule.slope.falls for rule in model.rules):
        notes.append("Going down, a part of a step counts as one.")
    typical = [f"{printable(a.name)} {bound_text(a.typical, a)}" for a in attributes if a.typical is not None]
    if typical:
        notes.append(f"A missing value counts as: {'; '.join(typical)}.")
    if len(typical) < len(attributes):
        notes.append(f"{'Any other' if typical else 'A'} missing value fits a line only where the line says so.")
    if any(attribute.special for attribute in attributes):
        codes = (f"{printable(a.name)} {_codes_text(a)}" for a in attributes if a.special)
        notes.append(f"These codes are not amounts, and fit only a line that names them: {'; '.join(codes)}.")
    return notes


def _codes_text(attribute: Attribute) -> str:
    return ", ".join(value_text(attribute, code) for code in attribute.special)


def _on_the_clock(bound: float | None, attribute: Attribute) -> float | None:
    """A reader types a date in its attribute's own time zone."""
    return None if bound is None else bound + zone_offset(attribute, bound)


def condition_entry(condition: Condition, attribute: Attribute) -> dict[str, Any]:
    """Of a resolved condition. A value meets it if it is among `values`, or else within the bounds."""
    is_set = attribute.is_coded or condition.allows_no_value
    return {
        "attribute": condition.attribute,
        "values": condition.codes(attribute) if is_set else condition.special or None,
        "low": _on_the_clock(condition.low, attribute),
        "high": _on_the_clock(condition.high, attribute),
        "excluded": condition.excluded,
        "orMissing": condition.if_missing,
    }


def _range_entry(attribute: Attribute, profile: Profile | None) -> dict[str, Any] | None:
    if profile is None or profile.ends is None:
        return None
    least, greatest = (_on_the_clock(end, attribute) for end in profile.ends)
    text = " to ".join(value_text(attribute, end) for end in profile.ends)
    return {"least": least, "greatest": greatest, "text": text}


def field_entry(attribute: Attribute, profile: Profile | None, conditions: list[Condition]) -> dict[str, Any]:
    """How a case's value is asked for. `input` is the type of an HTML input; a browser's `number` drops commas."""
    kind = "time" if attribute.unit == CLOCK else "text"
    hint = "seconds" if attribute.unit == DURATION else "%" if attribute.percent else ""
    if attribute.kind == "date":
        bounds = (_on_the_clock(bound, attribute) for c in conditions for bound in (c.low, c.high))
        kind = "datetime-local" if any((bound or 0) % DAY_MS for bound in bounds) else "date"
        hint = attribute.unit if has_zone(attribute) else ""
    return {
        "name": printable(attribute.name),
        "input": kind,
        "hint": hint,
        "labels": list(map(printable, attribute.values)) if attribute.is_coded else None,
        "missing": missing_values(attribute),
        "special": attribute.special,
        "range": _range_entry(attribute, profile),
    }
