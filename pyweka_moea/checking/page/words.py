"""Conditions in plain words, and as the page tests them."""

from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import CLOCK, DURATION, has_zone, value_text, zone_offset
from pyweka_moea.data.values import DAY_MS, printable
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import comparisons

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


def condition_words(condition: Condition, attribute: Attribute) -> str:
    """What follows the attribute's name."""
    if condition.allows_no_value or condition.allows_any_value:
        return "is missing" if condition.allows_no_value else "is known"
    if attribute.is_coded:
        words = _of_labels(condition, attribute)
    else:
        signs = _OF_TIMES if attribute.kind == "date" or attribute.unit == CLOCK else _OF_NUMBERS
        bounds = [
            (signs[s], value_text(attribute, b)) for s, b in comparisons(condition.low, condition.high, attribute)
        ]
        is_exact = len(bounds) == 2 and bounds[0][1] == bounds[1][1]
        words = "is " + (bounds[0][1] if is_exact else " and ".join(map(" ".join, bounds)))
    return f"{words} (or is missing)" if condition.if_missing else words


def _on_the_clock(bound: float | None, attribute: Attribute) -> float | None:
    """A reader types a date in its attribute's own time zone."""
    return None if bound is None else bound + zone_offset(attribute, bound)


def condition_entry(condition: Condition, attribute: Attribute) -> dict[str, Any]:
    is_set = attribute.is_coded or condition.allows_no_value
    return {
        "attribute": condition.attribute,
        "words": condition_words(condition, attribute),
        "codes": condition.codes(attribute) if is_set else None,
        "low": _on_the_clock(condition.low, attribute),
        "high": _on_the_clock(condition.high, attribute),
        "orMissing": condition.if_missing,
    }


def field_entry(attribute: Attribute, conditions: list[Condition]) -> dict[str, Any]:
    """How a case's value is asked for. `input` is the type of an HTML input."""
    kind, hint = "time" if attribute.unit == CLOCK else "number", "seconds" if attribute.unit == DURATION else ""
    if attribute.kind == "date":
        bounds = (_on_the_clock(bound, attribute) for c in conditions for bound in (c.low, c.high))
        kind = "datetime-local" if any((bound or 0) % DAY_MS for bound in bounds) else "date"
        hint = attribute.unit if has_zone(attribute) else ""
    labels = list(map(printable, attribute.values)) if attribute.is_coded else None
    return {"name": printable(attribute.name), "input": kind, "hint": hint, "labels": labels}
