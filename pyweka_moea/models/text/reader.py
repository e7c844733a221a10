"""Reads rule text against a schema."""

import re
from dataclasses import dataclass
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.schema import Schema
from pyweka_moea.models.text.conditions import class_of, condition_of, label_position
from pyweka_moea.models.text.grammar import Phrase, parsed
from pyweka_moea.models.text.notes import Notes

MOST_POINTS = 1_000_000


@dataclass(frozen=True)
class WrittenRule:
    line: int
    form: str  # the form of model that has lines of this shape
    conditions: tuple[Condition, ...]  # none for ELSE
    label: int | None = None  # a position in `schema.seen`, where the line names a class
    points: int | None = None


def _points(text: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,7}(\.0*)?", text) or abs(float(text)) > MOST_POINTS:
        raise InputError(f"points are whole numbers, of at most {MOST_POINTS:,}, not {text!r}")
    return int(float(text))


def _rule(line: str, number: int, schema: Schema) -> WrittenRule:
    parts: dict[str, Any] = {getattr(part, "data", None) or part.type: part for part in parsed(line).children}  # type: ignore[union-attr]
    tests = parts["premise"].children if "premise" in parts else []
    conditions = tuple(condition_of(test, line, schema) for test in tests)
    if "outcome" not in parts:
        points = _points(parts["POINTS"].strip()) if "POINTS" in parts else None
        return WrittenRule(number, "scorecard", conditions, points=points)
    outcome = parts["outcome"].children[0]
    phrase = None if isinstance(outcome, str) else Phrase(line, outcome.children)
    if phrase and label_position(phrase.text, schema.class_names) is None:
        if phrase.source.lower() == "risk":
            phrase = None
        elif conditions and (match := re.fullmatch(r"([+-][\d.]+)( points?)?|([\d.]+) points?", phrase.source, re.I)):
            return WrittenRule(number, "scorecard", conditions, points=_points(match[1] or match[3]))
    if phrase is None:
        return WrittenRule(number, "risk list", conditions)
    return WrittenRule(number, "rule list", conditions, label=class_of(phrase, schema))


def _check_follows(rule: WrittenRule, previous: WrittenRule) -> None:
    if not previous.conditions:
        raise InputError(f"no row can reach this rule, since line {previous.line} is the ELSE")
    if rule.form != previous.form:
        raise InputError(f"this is a line of a {rule.form}, and line {previous.line} is one of a {previous.form}")


def read_text(text: str, schema: Schema, source: str) -> tuple[list[WrittenRule], Notes]:
    """The rules, which are all of one form, and what the other lines say. A mistake is named by its line."""
    rules: list[WrittenRule] = []
    notes = Notes()
    for number, raw in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        line = raw.strip(" \t")
        try:
            if not line or line.startswith(("#", "% ")) or notes.take(line, number, schema):
                continue
            rule = _rule(line, number, schema)
            if rules:
                _check_follows(rule, rules[-1])
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
        rules.append(rule)
    return rules, notes


def read_rules(text: str, schema: Schema, source: str) -> list[WrittenRule]:
    return read_text(text, schema, source)[0]
