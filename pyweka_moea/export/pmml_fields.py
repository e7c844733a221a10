"""Attributes as PMML fields, and conditions as predicates on them."""

import re
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from pyweka_moea.data.dataset import Attribute, unused_name
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.data.units import CLOCK, DURATION, missing_values
from pyweka_moea.data.values import DAY_MS, number_text
from pyweka_moea.errors import InputError, warn
from pyweka_moea.export.scoring import Premise
from pyweka_moea.export.values import (
    COMPARISONS,
    TRUTHS,
    label_numbers,
    misjudged_float32,
    note_percentage,
    signs_and_bounds,
)
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_OPERATORS = {">=": "greaterOrEqual", ">": "greaterThan", "<": "lessThan", "<=": "lessOrEqual"}
_OPERATORS |= {"=": "equal", "<>": "notEqual"}
# PMML4S garbles an element's text at a `]` or an entity. So these have neither, and users' text stays in attributes.
_TIME = r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?"
_CLOCK = f"^{_TIME}$"
_DATE = rf"^(\d+)-(\d\d)-(\d\d)(?:(?:T| ){_TIME})? ?(?:Z|(\+|-)(\d\d):?(\d\d)?)?$"
# Each part of a text, as a replacement that gives a number even where the part is absent.
_CLOCK_PARTS = {"hour": "$1", "minute": "$2", "second": "0$3"}
_DATE_PARTS = {"year": "$1", "month": "$2", "day": "$3", "hour": "0$4", "minute": "0$5", "second": "0$6"} | {
    "zone hours": "$7" + "00$8",
    "zone minutes": "$7" + "00$9",
}
_FLOAT32_DIGITS = 6
_FRAME_DECIMALS = 10  # all that reach the engine from a pandas DataFrame
_DAYS_BEFORE_1970 = 719_469


def spelt_in_xml(value: Any) -> str:
    if isinstance(value, str) and _NOT_XML.search(value):
        raise InputError(f"PMML cannot hold {value!r}: XML has no way to write its control characters")
    if isinstance(value, bool):
        return str(value).lower()
    return number_text(value) if isinstance(value, float) else str(value)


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


def _simple(name: str, sign: str, value: str | float) -> Element:
    return element("SimplePredicate", field=name, operator=_OPERATORS[sign], value=value)


def _float32_forms(sign: str, bound: float) -> list[float]:
    """The doubles as which a misjudged 32-bit float arrives. An engine cannot tell them from true doubles."""
    held = misjudged_float32(sign, bound)
    if held is None or (held.is_integer() and significant_digits(bound) > _FLOAT32_DIGITS):
        return []  # such a whole number is likelier to be a count
    forms = dict.fromkeys([held, round(held, _FRAME_DECIMALS)])
    return [form for form in forms if COMPARISONS[sign](form, bound) == COMPARISONS[sign](held, bound)]


def _compared(name: str, sign: str, bound: float) -> Element:
    """As Python compares: a 32-bit float goes with the decimal that it stands for."""
    forms = _float32_forms(sign, bound)
    if forms and COMPARISONS[sign](forms[0], bound):
        return _joined("and", [_simple(name, sign, bound), *(_simple(name, "<>", form) for form in forms)])
    return _joined("or", [_simple(name, sign, bound), *(_simple(name, "=", form) for form in forms)])


def _weighted_sum(*terms: tuple[float, Element]) -> Element:
    return apply("sum", *(term if factor == 1 else apply("*", factor, term) for factor, term in terms))


def if_known(name: str, expression: Element) -> Element:
    """Missing where the field is. A strict scorer refuses a missing argument to most functions."""
    return apply("if", apply("isNotMissing", field(name)), expression)


class Fields:
    """Dates and times come as ISO text and are turned into numbers here, since PMML4S cannot compare PMML's own."""

    def __init__(self, schema: Schema, used: Iterable[int]) -> None:
        self.attributes = {index: schema.attributes[index] for index in sorted(used)}
        self.taken = {schema.target.name, *(attribute.name for attribute in self.attributes.values())}
        if "" in self.taken:
            raise InputError("PMML needs a name for the target and for each column")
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

    def _seconds(self, name: str) -> Element:
        part = self._parts(name, _CLOCK, _CLOCK_PARTS)
        return _weighted_sum((3600, part["hour"]), (60, part["minute"]), (1, part["second"]))

    def _number_field(self, attribute: Attribute) -> str:
        """The field that conditions compare. A date or a time may come as its number, too."""
        name = attribute.name
        note_percentage(attribute, "PMML")
        if attribute.kind == "date":
            pattern, parsed, unit = _DATE, self._milliseconds(name), "ms since 1970"
        elif attribute.unit == CLOCK:
            pattern, parsed, unit = _CLOCK, self._seconds(name), "seconds"
        else:
            if attribute.unit == DURATION:
                warn(f"the PMML takes {name!r} to be a number of seconds")
            return name
        given = field(self._derive(f"{name} (as a number)", field(name)))
        either = apply("if", apply("matches", field(name), pattern), parsed, given)
        number = self._derive(f"{name} ({unit})", if_known(name, either))
        if codes := missing_values(attribute):
            kept = apply("if", apply("isNotIn", field(number), *codes), field(number))
            return self._derive(f"{name} (if not missing)", if_known(number, kept))
        return number

    def declarations(self) -> list[Element]:
        declared = []
        for attribute in self.attributes.values():
            values = [element("Value", value=label) for label in _spellings(attribute, range(len(attribute.values)))]
            missing: Iterable[str | float] = attribute.missing
            kind = {"optype": "categorical", "dataType": "string"}
            if attribute.kind == "numeric" and attribute.unit != CLOCK:
                missing = [form for code in missing_values(attribute) for form in (code, *_float32_forms("=", code))]
                kind = {"optype": "continuous", "dataType": "double"}
            values += [element("Value", value=value, property="missing") for value in missing]
            declared.append(element("DataField", *values, name=attribute.name, **kind))
        return declared

    def inputs(self) -> list[Element]:
        """A label that training did not know is missing."""
        return [
            element("MiningField", name=a.name, invalidValueTreatment="asMissing" if a.is_coded else "returnInvalid")
            for a in self.attributes.values()
        ]

    def _present(self, condition: Condition) -> list[Element]:
        """The ways in which a value that is not missing meets the condition."""
        attribute = self.attributes[condition.attribute]
        name = self.compared[condition.attribute]
        is_known = element("SimplePredicate", field=name, operator="isNotMissing")
        if condition.allows_no_value:
            return []
        if condition.special:
            return [_compared(name, "=", code) for code in condition.special]
        if not attribute.is_coded:
            tests = [_compared(name, sign, bound) for sign, bound in signs_and_bounds(condition, attribute)]
            return [_joined("and", tests or [is_known])]
        codes = condition.codes(attribute)
        others = sorted(set(range(len(attribute.values))) - set(codes))
        if len(others) + 1 < len(codes):
            return [_joined("and", [is_known, *(_simple(name, "<>", text) for text in _spellings(attribute, others))])]
        return [_simple(name, "=", text) for text in _spellings(attribute, codes)]

    def _test(self, condition: Condition) -> Element:
        is_missing = element("SimplePredicate", field=self.compared[condition.attribute], operator="isMissing")
        tests = [is_missing] if condition.if_missing else []
        return _joined("or", tests + self._present(condition) or [element("False")])

    def predicate(self, premise: Premise) -> Element:
        return _joined("and", list(map(self._test, premise)) or [element("True")])


def _number_spellings(number: str) -> list[str]:
    """As an engine may write a number or a boolean that it gets for a text field."""
    spellings = [number, number + "0"] if "." in number else [number, number + ".0", number + ".00"]
    if number in TRUTHS:
        word = TRUTHS[number]
        spellings += [word, word.title(), word.upper()]
    if not 1e-3 <= abs(float(number)) < 1e7 and number != "0":  # Java's way
        spellings.append(np.format_float_scientific(float(number), trim="0", exp_digits=1).upper().replace("+", ""))
    return spellings


def _spellings(attribute: Attribute, codes: Iterable[int]) -> list[str]:
    """Labels are always text, since PMML4S takes a missing boolean for false and cannot compare numbers as labels."""
    numbers = label_numbers(attribute)
    spellings = []
    for code in codes:
        others = _number_spellings(numbers[code]) if code in numbers else []
        spellings += [attribute.values[code], *(text for text in others if text not in attribute.codes)]
    return spellings
