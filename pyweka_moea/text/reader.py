"""Reads rule text against a schema."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.models.scorecard import ALWAYS, MOST_POINTS
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema
from pyweka_moea.text.conditions import class_of, condition_of, label_position
from pyweka_moea.text.grammar import Phrase, parsed
from pyweka_moea.text.notes import Notes

_CAN_GO_ON = re.compile(r"(?:[^ ]+ )?(?:if|[+-][0-9]+)[ \t][^#]+", re.IGNORECASE)
_LOOSE_POINTS = (
    re.compile(r"(?P<points>[+-]?[0-9]{1,7})(?: points?)?:? (?P<premise>.+)"),
    re.compile(r"(?P<premise>.*?[^ \t:]):?[ \t]+(?P<points>[+-][0-9]{1,7})(?: points?)?"),
)


@dataclass(frozen=True)
class WrittenRule:
    line: int
    form: str  # the form of model that has lines of this shape
    conditions: tuple[Condition, ...]  # none for ELSE, or for `always`
    label: int | None = None  # a position in `schema.seen`, where the line or its heading names a class
    points: int | None = None


def _points(text: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,7}(\.0*)?", text) or abs(float(text)) > MOST_POINTS:
        raise InputError(f"points are whole numbers, of at most {MOST_POINTS:,}, not {text!r}")
    return int(float(text))


def _card_line(
    number: int, conditions: tuple[Condition, ...], points: str, schema: Schema, notes: Notes
) -> WrittenRule:
    if notes.points_for is None and len(schema.seen) > 2:
        raise InputError("with more than two classes, points need a heading such as `Points for CLASS:`")
    return WrittenRule(number, "scorecard", conditions, notes.points_for, _points(points) if points else None)


def _rule(line: str, number: int, schema: Schema, notes: Notes) -> WrittenRule:
    children: Any = parsed(line).children
    parts = {getattr(part, "type", None) or part.data: part for part in children}
    tests = parts["premise"].children if "premise" in parts else []
    is_always = [str(token).lower() for test in tests for token in test.scan_values(bool)] == [ALWAYS]
    conditions = () if is_always else tuple(condition_of(test, line, schema) for test in tests)
    if "outcome" not in parts:
        return _card_line(number, conditions, parts.get("POINTS", "").strip(), schema, notes)
    outcome = parts["outcome"].children[0]
    phrase = None if isinstance(outcome, str) else Phrase(line, outcome.children)
    if phrase and label_position(phrase.text, schema.class_names) is None:
        if phrase.source.lower() == "risk":
            phrase = None
        elif conditions and (match := re.fullmatch(r"([+-][\d.]+)( points?)?|([\d.]+) points?", phrase.source, re.I)):
            return _card_line(number, conditions, match[1] or match[3], schema, notes)
    if phrase is None:
        return WrittenRule(number, "risk list", conditions)
    return WrittenRule(number, "rule list", conditions, label=class_of(phrase, schema))


def _rule_or_loose_points(line: str, number: int, schema: Schema, notes: Notes) -> WrittenRule:
    """Points with no sign, or after the conditions, count as points only where the line has no other sense."""
    try:
        return _rule(line, number, schema, notes)
    except InputError:
        for match in filter(None, (pattern.fullmatch(line) for pattern in _LOOSE_POINTS)):
            with suppress(InputError):
                return _rule(f"{int(match['points']):+d} {match['premise']}", number, schema, notes)
        raise


def _check_follows(rule: WrittenRule, previous: WrittenRule) -> None:
    if not previous.conditions and previous.form != "scorecard":
        raise InputError(f"no row can reach this rule, since line {previous.line} is the ELSE")
    if rule.form != previous.form:
        raise InputError(f"this is a line of a {rule.form}, and line {previous.line} is one of a {previous.form}")


def _lines(text: str) -> dict[int, str]:
    """By number. One that opens with AND or THEN goes on from the line above, unless a comment might swallow it."""
    lines: dict[int, str] = {}
    for number, raw in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        line, above = raw.strip(" \t"), next(reversed(lines), None)
        if above and re.match(r"(and|then)[ \t]", line, re.IGNORECASE) and _CAN_GO_ON.fullmatch(lines[above]):
            lines[above] += f" {line}"
        else:
            lines[number] = line
    return lines


def read_text(text: str, schema: Schema, source: str) -> tuple[list[WrittenRule], Notes]:
    """The rules, which are all of one form, and what the other lines say. A mistake is named by its line."""
    rules: list[WrittenRule] = []
    notes = Notes()
    for number, line in _lines(text).items():
        try:
            if not line or line.startswith(("#", "% ")) or notes.take(line, number, schema):
                continue
            rule = _rule_or_loose_points(line, number, schema, notes)
            if rules:
                _check_follows(rule, rules[-1])
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
        rules.append(rule)
    return rules, notes


def read_rules(text: str, schema: Schema, source: str) -> list[WrittenRule]:
    return read_text(text, schema, source)[0]
