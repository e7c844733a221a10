"""Parsed phrases as conditions and classes, read against the schema."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import value_of
from pyweka_moea.errors import InputError, option, suggestion
from pyweka_moea.parsing.grammar import Phrase
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import just_above

_USUAL_SIGN = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_MOST_SIGNS = 8

Side = tuple[str, Phrase]  # a sign, and what stands to its right once the attribute is on its left


def nearest(word: str, known: Sequence[str]) -> str:
    return suggestion(next((name for name in known if name.casefold() == word.casefold()), word), known)


def label_position(text: str, labels: Sequence[str]) -> int | None:
    """Files and frames spell true and false in several cases."""
    if text not in labels and text.lower() in ("true", "false"):
        text = next((label for label in labels if label.lower() == text.lower()), text)
    return labels.index(text) if text in labels else None


def attribute_position(name: str, schema: Schema) -> int:
    if name == schema.target.name and name not in schema.positions:
        raise InputError(
            f"{name!r} is the {'class' if schema.has_classes else 'target'}, so a condition cannot test it"
        )
    if name not in schema.positions:
        raise InputError(f"there is no attribute {name!r}; {nearest(name, list(schema.positions))}")
    return schema.positions[name]


def code_of(phrase: Phrase, attribute: Attribute) -> int:
    code = label_position(phrase.text, attribute.values)
    if code is None:
        hint = nearest(phrase.text, attribute.values)
        if re.search(r"\sor\s", phrase.source, re.IGNORECASE):
            hint = "for OR, write `in {one, other}` or a second rule"
        raise InputError(f"{attribute.name!r} has no value {phrase.text!r}; {hint}")
    return code


def bound_of(phrase: Phrase, attribute: Attribute) -> float:
    if attribute.is_coded:
        if not attribute.ordered:
            raise InputError(f"the values of {attribute.name!r} have no order; test it with =, != or in {{...}}")
        return code_of(phrase, attribute)
    try:
        bound = value_of(attribute, phrase.text) + 0.0
    except ValueError as error:
        raise InputError(f"in the condition on {attribute.name!r}, {error}") from None
    if not math.isfinite(just_above(bound, attribute)) or (attribute.kind == "date" and abs(bound) > 2**52):
        raise InputError(f"the bound {phrase.text!r} on {attribute.name!r} is out of range")
    return bound


def _among(index: int, attribute: Attribute, labels: list[Phrase], is_negated: bool) -> Condition:
    if attribute.special and not is_negated:
        special = sorted({bound_of(label, attribute) for label in labels})
        if set(special) <= set(attribute.special):
            return Condition(index, special=tuple(special))
    if not attribute.is_coded:
        raise InputError(
            f"{attribute.name!r} is {attribute.kind}: test it with < or >=, or make it labels with {option('nominal')}"
        )
    codes = {code_of(label, attribute) for label in labels}
    if is_negated:
        codes = set(range(len(attribute.values))) - codes
    if not codes:
        raise InputError(f"no value of {attribute.name!r} meets this condition")
    return Condition(index, values=tuple(sorted(codes)))


def compared(index: int, attribute: Attribute, sides: list[Side]) -> Condition:
    sign, value = sides[0]
    if sign == "=" and attribute.ordered and len(attribute.values) > 1:
        code = code_of(value, attribute)
        if code in (0, len(attribute.values) - 1):  # it is how a bound beside the first or the last label prints
            return Condition(index, low=float(code)) if code else Condition(index, high=1.0)
    if sign == "!=" or (sign == "=" and (attribute.is_coded or bound_of(value, attribute) in attribute.special)):
        return _among(index, attribute, [value], sign == "!=")
    low = high = None
    for sign, value in sides:
        bound = float(bound_of(value, attribute))
        if sign in (">=", ">", "="):
            low = just_above(bound, attribute) if sign == ">" else bound
        if sign in ("<", "<=", "="):
            high = bound if sign == "<" else just_above(bound, attribute)
    least, beyond = (0, len(attribute.values)) if attribute.is_coded else (-math.inf, math.inf)
    if (least if low is None else low) >= (beyond if high is None else high):
        raise InputError(f"no value of {attribute.name!r} meets this condition")
    return Condition(index, low, None if high == beyond else high)


def _readings(phrase: Phrase) -> Iterator[tuple[Phrase, list[Side]]]:
    """Each way to cut a comparison into an attribute and its bounds, the way in which a model prints it first."""
    positions = phrase.signs()[:_MOST_SIGNS]
    signs = {position: _USUAL_SIGN.get(phrase.tokens[position], str(phrase.tokens[position])) for position in positions}
    n_spaced = sum(phrase.is_spaced(position) for position in positions)
    cuts = [*((position,) for position in positions), *map(sorted, combinations(positions, 2))]
    for cut in sorted(cuts, key=lambda cut: set(cut) != set(positions[:n_spaced])):
        first, last = cut[0], cut[-1]
        before, after = phrase.part(0, first), phrase.part(last + 1)
        if first == last:
            yield before, [(signs[first], after)]
            yield after, [(_MIRRORED[signs[first]], before)]
        elif signs[first][0] == signs[last][0] in "<>":
            yield phrase.part(first + 1, last), [(_MIRRORED[signs[first]], before), (signs[last], after)]


def _comparison(phrase: Phrase, schema: Schema) -> Condition:
    readings = [(name, sides) for name, sides in _readings(phrase) if name.tokens and all(v.tokens for _, v in sides)]
    if not readings:
        raise InputError(
            f"{phrase.source!r} is not a condition, such as `x < 5`, `x = a`, `x in {{a, b}}` or `x is missing`"
        )
    complaints = []
    for name, sides in readings:
        if name.text in schema.positions:
            index = schema.positions[name.text]
            try:
                return compared(index, schema.attributes[index], sides)
            except InputError as error:
                complaints.append(error)
    if complaints:
        raise complaints[0]
    plain = [name for name, _ in readings if not name.signs() and re.search(r"[^\W\d]", name.text)]
    return Condition(attribute_position((plain or [readings[0][0]])[0].text, schema))


def condition_of(test: Any, line: str, schema: Schema) -> Condition:
    opening = [part for part in test.children if part == "("]
    body, *or_missing = test.children[len(opening) :]
    subject, *rest = body.children
    is_bracketed = bool(or_missing) and or_missing[0].endswith(")")
    phrase = Phrase(line, subject.children if is_bracketed else opening + subject.children)  # a name may begin with one
    if body.data == "comparison":
        try:
            condition = _comparison(phrase, schema)
        except InputError:
            if is_bracketed or not (opening and phrase.source.endswith(")")):
                raise
            condition = _comparison(Phrase(line[: phrase.tokens[-1].end_pos - 1], subject.children), schema)
    else:
        index, is_negated = attribute_position(phrase.text, schema), "not" in rest[0].lower()
        if body.data == "absence":
            condition = Condition.not_missing(index) if is_negated else Condition.missing(index)
        else:
            condition = _among(
                index, schema.attributes[index], [Phrase(line, p.children) for p in rest[1:]], is_negated
            )
    if or_missing and condition.allows_any_value:
        raise InputError(f"every row meets the condition on {schema.attributes[condition.attribute].name!r}")
    return replace(condition, if_missing=True) if or_missing else condition


def class_of(phrase: Phrase, schema: Schema) -> int:
    """`bad` or `class = bad`. The class attribute goes by its name, or by the word `class`."""
    label, equals = phrase, [position for position in phrase.signs() if phrase.tokens[position] in ("=", "==")]
    is_assignment = equals and 0 < equals[0] < len(phrase.tokens) - 1
    if is_assignment and label_position(phrase.text, schema.class_names) is None:
        name, label = phrase.part(0, equals[0]).text, phrase.part(equals[0] + 1)
        if name != schema.target.name and name in schema.positions:
            raise InputError(
                f"the table's class is {schema.target.name!r}, not {name!r}; name it with {option('target')}"
            )
        # An unnamed y is called `class`, whatever the rules call it.
        if name != schema.target.name and "class" not in (name.lower(), schema.target.name):
            raise InputError(f"the table's class is {schema.target.name!r}, not {name!r}")
    position = label_position(label.text, schema.class_names)
    if position is None and label.text in schema.target.values:
        raise InputError(f"no row of the table has the class {label.text!r}")
    if position is None:
        raise InputError(f"there is no class {label.text!r}; {nearest(label.text, schema.class_names)}")
    return position
