"""Reads rule text against a schema."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.families.registry import SCALAR_FAMILIES
from pyweka_moea.models.band_list import BandList
from pyweka_moea.models.card import MOST_POINTS, Card
from pyweka_moea.models.card_text import ALWAYS, BY_NAME, PLUS, UNLESS
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.parsing.blocks import Block, slope_of
from pyweka_moea.parsing.conditions import attribute_position, class_of, condition_of, label_position
from pyweka_moea.parsing.grammar import QUOTED, Phrase, name_in, parsed, without_comment
from pyweka_moea.parsing.notes import Legend, _number, roles_in, with_codes
from pyweka_moea.schema.label_order import in_name_order
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope
from pyweka_moea.structure.spelling import just_above, spelt

_CAN_GO_ON = re.compile(r"[ \t]*(?:[^ ]+ )?(?:if|[+-][0-9]+)[ \t][^#]+", re.IGNORECASE)
_LOOSE_POINTS = (
    re.compile(r"(?P<points>[+-]?[0-9]{1,7})(?: points?)?:? (?P<premise>.+)"),
    re.compile(r"(?P<premise>.*?[^ \t:]):?[ \t]+(?P<points>[+-][0-9]{1,7})(?: points?)?"),
)
_ENTRY = re.compile(r"(?P<text>.+):(?:(?P<gap>[ \t]+)(?P<points>[+-]?[0-9.]+))?")
_NAMED_BIN = re.compile(rf"({QUOTED}|[^'\"].*?)(?:  +|\t+)(\S.*)")
_SLOPE = re.compile(r"(?:([+-]?[0-9.]+)(?: points?)?[ \t]+)?for each (.+?) of (.+)", re.IGNORECASE)
_SLOPE_IN_BLOCK = re.compile(rf"(?:{PLUS} )?for each (.+?) (from .+)", re.IGNORECASE)
_UNLESS = re.compile(rf"{UNLESS}[ \t]+(.+)", re.IGNORECASE)
_AGAINST = re.compile(r"Points against (.+?)(?:, in units of ([0-9.]+(?:e[+-]?[0-9]+)?))?:", re.IGNORECASE)
_BAND_OUTCOME = re.compile(rf"({'|'.join(f.NOUN for f in SCALAR_FAMILIES.values())})\b.*", re.IGNORECASE)
_WRITTEN_POINTS = re.compile(r"([+-][\d.]+)( points?)?|([\d.]+) points?", re.IGNORECASE)
_ANY_POINTS = "+0 "  # before a premise, so that the start of its first name is not taken for points


@dataclass(frozen=True)
class WrittenRule:
    line: int
    form: str  # the form of model that has lines of this shape
    conditions: tuple[Condition, ...]  # none for ELSE, or for `always`
    label: int | None = None  # a position in `schema.seen`, where the line or its heading names a class
    points: int | None = None
    slope: Slope | None = None
    unit: float = 1  # what one of its points was written as; below 0 where more points are safer


def _points(text: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,7}(\.0*)?", text) or abs(float(text)) > MOST_POINTS:
        raise InputError(f"points are whole numbers, of at most {MOST_POINTS:,}, not {text!r}")
    return int(float(text))


def _parts(line: str) -> dict[str, Any]:
    children: Any = parsed(line).children
    return {getattr(part, "type", None) or part.data: part for part in children}


@dataclass
class _Reader:
    schema: Schema
    notes: Legend = field(default_factory=Legend)
    rules: list[WrittenRule] = field(default_factory=list)
    number: int = 0  # of the line in hand
    block: Block | None = None
    binned: list[WrittenRule] = field(default_factory=list)  # a line for each of the block's bins
    unit: float = 1

    def _written_points(self, text: str | None) -> int | None:
        if not text or abs(self.unit) == 1:
            return _points(text) * int(self.unit) if text else None
        multiple = _number(text) / self.unit
        if not abs(multiple) <= MOST_POINTS or abs(multiple - round(multiple)) > 1e-6:
            raise InputError(f"{text} is no multiple of the heading's unit; edit a card in whole points")
        return round(multiple)

    def _card_line(self, conditions: tuple[Condition, ...], points: str | None) -> WrittenRule:
        if self.notes.points_for is None and self.schema.n_scores > 1:
            raise InputError("with more than two classes, points need a heading such as `Points for CLASS:`")
        label = self.notes.points_for
        return WrittenRule(self.number, Card.FORM, conditions, label, self._written_points(points), unit=self.unit)

    def _check_follows(self, rule: WrittenRule) -> None:
        for previous in self.rules[-1:]:
            if not previous.conditions and previous.form != Card.FORM:
                raise InputError(f"no row can reach this rule, since line {previous.line} is the ELSE")
            if rule.form != previous.form:
                raise InputError(
                    f"this is a line of a {rule.form}, and line {previous.line} is one of a {previous.form}"
                )

    def close_block(self) -> None:
        """A bin of no points needs no line, but for a missing value's, which says that it is not typical."""
        for rule, condition in zip(self.binned, self.block.closed() if self.block else (), strict=True):
            if rule.points != 0 or condition.allows_no_value:
                self.rules.append(replace(rule, conditions=(condition,)))
        self.block = None
        self.binned = []

    def _add(self, rule: WrittenRule) -> None:
        self.close_block()
        self._check_follows(rule)
        self.rules.append(rule)

    def _conditions(self, tests: list[Any], line: str) -> tuple[Condition, ...]:
        is_always = [str(token).lower() for test in tests for token in test.scan_values(bool)] == [ALWAYS]
        return () if is_always else tuple(condition_of(test, line, self.schema) for test in tests)

    def _rule(self, line: str) -> WrittenRule:
        parts = _parts(line)
        conditions = self._conditions(parts["premise"].children if "premise" in parts else [], line)
        if "outcome" not in parts:
            return self._card_line(conditions, parts.get("POINTS", "").strip())
        outcome = parts["outcome"].children[0]
        phrase = None if isinstance(outcome, str) else Phrase(line, outcome.children)
        if phrase and label_position(phrase.text, self.schema.class_names) is None:
            points = _WRITTEN_POINTS.fullmatch(phrase.source)
            if conditions and points:
                return self._card_line(conditions, points[1] or points[3])
            phrase = None if phrase.source.lower() == "risk" else phrase
        if self.schema.is_scalar:
            noun = SCALAR_FAMILIES[self.schema.family].NOUN
            if phrase and not phrase.source.lower().startswith(noun):
                raise InputError(
                    f"a rule for this target ends `THEN {noun}`; a first line such as `Count: claims` says that it is "
                    "something else"
                )
            return WrittenRule(self.number, BandList.FORM, conditions)
        if phrase is None:
            return WrittenRule(self.number, RiskList.FORM, conditions)
        return WrittenRule(self.number, RuleList.FORM, conditions, label=class_of(phrase, self.schema))

    def _take_rule(self, line: str) -> None:
        self._add(self._rule(line))

    def _take_entry(self, premise: str, points: str | None) -> None:
        if slope := _SLOPE.fullmatch(premise):
            return self._take_slope(points, slope[2], slope[3])
        unless = _UNLESS.fullmatch(premise)
        rule = self._rule(_ANY_POINTS + (unless[1] if unless else premise))
        if self.unit < 0 and not rule.conditions:  # a scale's starting score is worked out again
            return self._add(rule)
        gain = self._written_points(points)
        if not unless:
            return self._add(replace(rule, points=gain))
        self._add(replace(rule, points=gain and -gain))
        return self._add(replace(rule, conditions=(), points=gain or 0))

    def _take_slope(self, points: str | None, step: str, rest: str) -> None:
        self._add(self._slope_line(points, step, rest))

    def _slope_line(self, points: str | None, step: str, rest: str) -> WrittenRule:
        line = _ANY_POINTS + rest
        first, *others = _parts(line)["premise"].children
        slope = slope_of(step, Phrase(line, list(first.scan_values(bool))), self.schema)
        rule = replace(self._card_line(self._conditions(others, line), points), slope=slope)
        if abs(rule.points or 0) * slope.n_steps > MOST_POINTS:
            raise InputError(f"a slope may give at most {MOST_POINTS:,} points in all")
        return rule

    def _take_bin(self, name: str | None, text: str | None, points: str | None) -> None:
        """With a name it opens a block, and without one it adds to the open block."""
        block = self.block
        if name is not None:
            index = attribute_position(name_in(name), self.schema)
            block = Block(index, self.schema.attributes[index])
        assert block is not None
        slope = _SLOPE_IN_BLOCK.fullmatch(text or "")
        if slope:
            rule = self._slope_line(points, slope[1], f"{spelt(block.attribute.name)} {slope[2]}")
        else:
            rule = self._card_line((), points)
        self._check_follows(rule)
        n_conditions = 0 if slope or text is None else block.add(text)
        if block is not self.block:
            self.close_block()
            self.block = block
        self.binned += [rule] * n_conditions
        if slope:
            self.rules.append(rule)

    def _readings(self, line: str, is_indented: bool) -> Iterator[Callable[[], None]]:
        """The ways to take a line. That in which a model would have printed it comes first."""
        bare = without_comment(line)
        entry = _ENTRY.fullmatch(bare)
        if (slope := _SLOPE.fullmatch(bare)) and (slope[1] or not entry):
            yield partial(self._take_slope, *slope.groups())
        text, gap, points = entry.groups() if entry else ("", "", "")
        if entry and not points and name_in(text) in self.schema.positions:
            yield partial(self._take_bin, text, None, None)
        if named := _NAMED_BIN.fullmatch(text):
            yield partial(self._take_bin, named[1], named[2], points)
        if entry and self.block and is_indented:
            yield partial(self._take_bin, None, text, points)
        if entry and (gap != " " or slope or _UNLESS.fullmatch(text)):
            yield partial(self._take_entry, text, points)
        yield partial(self._take_rule, line)
        for match in filter(None, (pattern.fullmatch(bare) for pattern in _LOOSE_POINTS)):
            yield partial(self._take_entry, match["premise"], match["points"])
        if entry:
            yield partial(self._take_entry, text, points)
            for space in re.finditer(" ", text[:200]):
                yield partial(self._take_bin, text[: space.start()], text[space.end() :], points)
        if entry and self.block:
            yield partial(self._take_bin, None, text, points)

    def take(self, raw: str) -> None:
        line = raw.lstrip(" \t")
        if against := _AGAINST.fullmatch(without_comment(line)):
            line, self.unit = f"Points for {against[1]}:", -_number(against[2] or "1")
            if len(self.schema.seen) != 2 or not self.unit:
                raise InputError("points count against one class of two, in units above 0")
        if line.startswith(BY_NAME) or self.notes.take(line, self.number, self.schema):
            self.close_block()
            return None
        complaints = []
        for reading in self._readings(line, is_indented=line != raw):
            try:
                return reading()
            except InputError as error:
                complaints.append(error)
        raise complaints[0]


def _goes_on(above: str, line: str) -> bool:
    if above.endswith(",") and without_comment(above) == above and line.startswith((" ", "\t")):
        return True
    return bool(re.match(r"[ \t]*(and|then)[ \t]", line, re.IGNORECASE) and _CAN_GO_ON.fullmatch(above))


def _lines(text: str) -> dict[int, str]:
    """By number, without comments and blanks. A line goes on from the one above after a comma, or with AND or THEN."""
    lines: dict[int, str] = {}
    for number, raw in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        line, above = raw.rstrip(" \t"), next(reversed(lines), None)
        if above and _goes_on(lines[above], line):
            lines[above] += " " + line.lstrip(" \t")
        else:
            lines[number] = line
    # A label such as `% of income` may open a bin, which its points then close.
    return {n: line for n, line in lines.items() if not re.match(r"[ \t]*($|#|% (?!.*:  +[+-]?\d+(  |$)))", line)}


@contextmanager
def _naming(source: str, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}, line {number}: {error}") from None


def _parted(text: str, source: str) -> tuple[dict[str, Any], dict[int, str]]:
    """What the opening lines say is predicted, and the other lines."""
    roles: dict[str, Any] = {}
    lines = _lines(text)
    for number, line in list(lines.items()):
        with _naming(source, number):
            said = roles_in(line.lstrip(" \t"))
        if not said:
            break
        roles |= said
        del lines[number]
    return roles, lines


def read_roles(text: str, source: str) -> dict[str, Any]:
    return _parted(text, source)[0]


def names_classes(text: str) -> bool:
    """Whether it has a heading for a class, or is a list whose rules give no mean, rate or hazard ratio."""
    lines = [without_comment(line).strip() for line in _lines(text).values()]
    outcomes = [match[1] for line in lines if (match := re.search(r"(?:^|\s)(?:then|else)\s+(?!if\s)(.+)", line, re.I))]
    gives_classes = not all(
        _BAND_OUTCOME.fullmatch(outcome) or _WRITTEN_POINTS.fullmatch(outcome) for outcome in outcomes
    )
    return gives_classes or any(line.lower().startswith(("points for ", "points against ")) for line in lines)


def _with_order(line: str, schema: Schema) -> Schema:
    if not line.startswith(BY_NAME):
        return schema
    index = attribute_position(name_in(without_comment(line).removeprefix(BY_NAME).strip(" ")), schema)
    attributes = (in_name_order(a) if i == index and a.is_coded else a for i, a in enumerate(schema.attributes))
    return replace(schema, attributes=tuple(attributes))


def with_written_codes(text: str, schema: Schema, source: str) -> Schema:
    for number, line in _lines(text).items():
        with _naming(source, number):
            schema = _with_order(line, with_codes(line.lstrip(" \t"), schema))
    return schema


def _on_flag(condition: Condition, schema: Schema, data: Dataset) -> Condition:
    """On a column of 0 and 1, `x = 1` is how the bound `x >= 1` prints."""
    attribute = schema.attributes[condition.attribute]
    if attribute.kind != "numeric" or condition.low not in (0, 1):
        return condition
    if condition.high not in (just_above(condition.low, attribute), 1):  # a bin runs up to the next
        return condition
    column = schema.columns(data, [condition.attribute])[0][condition.attribute]
    if not (np.isin(column, (0, 1, *attribute.special)) | np.isnan(column)).all():
        return condition
    return replace(condition, high=None) if condition.low else replace(condition, low=None, high=1.0)


def read_text(text: str, schema: Schema, source: str, data: Dataset | None = None) -> tuple[list[WrittenRule], Legend]:
    """The rules, which are all of one form, and what the other lines say. A mistake is named by its line."""
    reader = _Reader(schema)
    for reader.number, line in _parted(text, source)[1].items():
        with _naming(source, reader.number):
            reader.take(line)
    reader.close_block()
    rules = reader.rules
    if data is not None:
        rules = [replace(rule, conditions=tuple(_on_flag(c, schema, data) for c in rule.conditions)) for rule in rules]
    return rules, reader.notes


def read_rules(text: str, schema: Schema, source: str, data: Dataset | None = None) -> list[WrittenRule]:
    return read_text(text, schema, source, data)[0]
