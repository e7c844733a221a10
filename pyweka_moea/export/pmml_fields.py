"""Attributes as PMML fields, and conditions as predicates on them."""

import re
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from pyweka_moea.data.dataset import Attribute, unused_name
from pyweka_moea.data.units import CLOCK, DURATION
from pyweka_moea.data.values import DAY_MS, number_text
from pyweka_moea.errors import InputError, warn
from pyweka_moea.export.scoring import Premise, is_boolean
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema
from pyweka_moea.structure.spelling import comparisons

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_OPERATORS = {">=": "greaterOrEqual", ">": "greaterThan", "<": "lessThan", "<=": "lessOrEqual"}
# PMML4S garbles an element's text at a `]` or an entity. So these have neither, and users' text stays in attributes.
_TIME = r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?"
_DATE = rf"^(\d+)-(\d\d)-(\d\d)(?:(?:T| ){_TIME})? ?(?:Z|(\+|-)(\d\d):?(\d\d)?)?$"
# Each part of a text, as a replacement that gives a number even where the part is absent.
_CLOCK_PARTS = {"hour": "$1", "minute": "$2", "second": "0$3"}
_DATE_PARTS = {"year": "$1", "month": "$2", "day": "$3", "hour": "0$4", "minute": "0$5", "second": "0$6"} | {
    "zone hours": "$7" + "00$8",
    "zone minutes": "$7" + "00$9",
}
_TRUTHS = {"true": ("true", "True", "TRUE", "1"), "false": ("false", "False", "FALSE", "0")}
_DAYS_BEFORE_1970 = 719_469


def spelt_in_xml(value: Any) -> str:
    if isinstance(value, str) and _NOT_XML.search(value):
        raise InputError(f"PMML cannot hold {value!r}: XML has no way to write its control characters")
    return (
        str(value).lower()
        if isinstance(value, bool)
        else number_text(value)
        if isinstance(value, float)
        else str(value)
    )


def element(tag: str, *children: Element, **attributes: Any) -> Element:
    made = Element(tag, {key: spelt_in_xml(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def constant(value: str | float) -> Element:
    made = element("Constant", dataType="string" if isinstance(value, str) else "double")
    made.text = spelt_in_xml(value)
    return made


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def apply(function: str, *arguments: Any) -> Element:
    return element("Apply", *(a if isinstance(a, Element) else constant(a) for a in arguments), function=function)


def _joined(operator: str, predicates: list[Element]) -> Element:
    return (
        predicates[0] if len(predicates) == 1 else element("CompoundPredicate", *predicates, booleanOperator=operator)
    )


def _weighted_sum(*terms: tuple[float, Element]) -> Element:
    return apply("sum", *(term if factor == 1 else apply("*", factor, term) for factor, term in terms))


def _if_known(name: str, expression: Element) -> Element:
    """Missing where the field is. A strict scorer refuses a missing argument to most functions."""
    return apply("if", apply("isNotMissing", field(name)), expression)


class Fields:
    """Dates and times come as ISO text and are turned into numbers here, since PMML4S cannot compare PMML's own."""

    def __init__(self, schema: Schema, used: list[int]) -> None:
        self.attributes = {index: schema.attributes[index] for index in used}
        self.taken = {schema.target.name, *(attribute.name for attribute in self.attributes.values())}
        if "" in self.taken:
            raise InputError("PMML needs a name for the class and for each column")
        self.derived: list[Element] = []
        self.compared = {index: self._number_field(attribute) for index, attribute in self.attributes.items()}

    def new_name(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted, self.taken))
        return name

    def _derive(self, wanted: str, expression: Element) -> str:
        name = self.new_name(wanted)
        self.derived.append(element("DerivedField", expression, name=name, optype="continuous", dataType="double"))
        return name

    def _parts(self, name: str, pattern: str, parts: dict[str, str]) -> dict[str, Element]:
        texts = {part: apply("replace", field(name), pattern, replacement) for part, replacement in parts.items()}
        return {part: field(self._derive(f"{name} ({part})", text)) for part, text in texts.items()}

    def _milliseconds(self, name: str) -> Element:
        """Years are counted from March, so that a leap day is the last of its year."""
        part = self._parts(name, _DATE, _DATE_PARTS)
        months = apply("-", _weighted_sum((12, part["year"]), (1, part["month"])), 3)
        year = field(self._derive(f"{name} (year from March)", apply("floor", apply("/", months, 12))))
        month = _weighted_sum((1, months), (-12, year))
        leap_days = [(sign, apply("floor", apply("/", year, n))) for sign, n in ((1, 4), (-1, 100), (1, 400))]
        days_to_month = apply("floor", apply("/", apply("+", apply("*", 153, month), 2), 5))
        days = _weighted_sum((365, year), *leap_days, (1, days_to_month), (1, part["day"]))
        # Half a microsecond makes up for a decimal fraction that binary holds a little short.
        within_minute = apply("floor", apply("+", apply("*", 1000, part["second"]), 0.0005))
        return _weighted_sum(
            (DAY_MS, apply("-", days, _DAYS_BEFORE_1970)),
            (3_600_000, apply("-", part["hour"], part["zone hours"])),
            (60_000, apply("-", part["minute"], part["zone minutes"])),
            (1, within_minute),
        )

    def _number_field(self, attribute: Attribute) -> str:
        name = attribute.name
        if attribute.kind == "date":
            given = field(self._derive(f"{name} (as a number)", field(name)))
            either = apply("if", apply("matches", field(name), _DATE), self._milliseconds(name), given)
            return self._derive(f"{name} (ms since 1970)", _if_known(name, either))
        if attribute.unit == CLOCK:
            part = self._parts(name, f"^{_TIME}$", _CLOCK_PARTS)
            seconds = _weighted_sum((3600, part["hour"]), (60, part["minute"]), (1, part["second"]))
            return self._derive(f"{name} (seconds)", _if_known(name, seconds))
        if attribute.unit == DURATION:
            warn(f"the PMML takes {name!r} to be a number of seconds")
        return name

    def declarations(self) -> list[Element]:
        declared = []
        for attribute in self.attributes.values():
            is_number = attribute.kind == "numeric" and attribute.unit != CLOCK
            kind = "double" if is_number else "string"
            values = [element("Value", value=label) for label in _spellings(attribute, range(len(attribute.values)))]
            scale = "continuous" if is_number else "categorical"
            declared.append(element("DataField", *values, name=attribute.name, optype=scale, dataType=kind))
        return declared

    def inputs(self) -> list[Element]:
        """A label that training did not know is missing."""
        return [
            element("MiningField", name=a.name, invalidValueTreatment="asMissing" if a.is_coded else "returnInvalid")
            for a in self.attributes.values()
        ]

    def _test(self, condition: Condition) -> Element:
        attribute, compared = self.attributes[condition.attribute], self.compared[condition.attribute]
        if condition.allows_no_value:
            present = []
        elif condition.allows_any_value:
            present = [element("SimplePredicate", field=attribute.name, operator="isNotMissing")]
        elif attribute.is_coded:
            labels = _spellings(attribute, condition.codes(attribute))
            present = [element("SimplePredicate", field=compared, operator="equal", value=label) for label in labels]
        else:
            bounds = comparisons(condition.low, condition.high, attribute)
            tests = [element("SimplePredicate", field=compared, operator=_OPERATORS[s], value=b) for s, b in bounds]
            present = [_joined("and", tests)]
        absent = [element("SimplePredicate", field=attribute.name, operator="isMissing")] * condition.if_missing
        return _joined("or", absent + present or [element("False")])

    def predicate(self, premise: Premise) -> Element:
        return _joined("and", list(map(self._test, premise)) or [element("True")])


def _spellings(attribute: Attribute, codes: Iterable[int]) -> list[str]:
    """Booleans are text too, since PMML4S takes a missing one for false."""
    labels = [attribute.values[code] for code in codes]
    return [text for label in labels for text in _TRUTHS[label.lower()]] if is_boolean(attribute) else labels
