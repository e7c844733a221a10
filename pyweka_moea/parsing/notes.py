"""The lines of rule text that are no rules, and say what is predicted or how the rules are used."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.errors import InputError
from pyweka_moea.families.registry import SCALAR_FAMILIES
from pyweka_moea.migrations import rule_text as earlier
from pyweka_moea.models.card_tables import Rescaling
from pyweka_moea.models.operating_point import checked_aim
from pyweka_moea.parsing.conditions import attribute_position, bound_of, class_of, code_of
from pyweka_moea.parsing.grammar import Phrase, name_in, phrases, without_comment
from pyweka_moea.schema.schema import Schema
from pyweka_moea.schema.timing import PROPORTIONAL

_TARGET_ROLES = {family.TARGET_ROLE.lower(): name for name, family in SCALAR_FAMILIES.items()}
_ROLE = re.compile(
    rf"({'|'.join(_TARGET_ROLES)}|order|power|exposure|time|competing|entry|origin|horizons|hazards): (\S.*)",
    re.IGNORECASE,
)
_POSITIVE = re.compile(r"The positive class is (.+?)\.?|Risk of (.+):", re.IGNORECASE)
_POINTS_FOR = re.compile(r"Points for (.+):", re.IGNORECASE)
_WEIGHTS = re.compile(r"Class weights: (.+?)\.?", re.IGNORECASE)
_THRESHOLD = re.compile(
    r"Threshold: (?P<class>.+?)(?: when its probability is at least (?P<probability>[^ ,]+?)"
    r"| from a total of (?P<total>[+-]?[0-9]{1,9}))?"
    r"(?:,? for a (?P<aim>recall|precision|cost) of (?P<asked>[^ ]+?))?\.?",
    re.IGNORECASE,
)
_FACTOR = re.compile(r"(shrinkage|widening): ([^ ]+?)\.?", re.IGNORECASE)
_SCALE = re.compile(r"Scale: (\S+) points at odds of (\S+) to 1,? and (\S+) to double them\.?", re.IGNORECASE)
_CODES = re.compile(r"(special codes|missing codes|typical value) of (?:(.+?):  |(.+?): )(.+)", re.IGNORECASE)
_VOTING = ("These rules vote:", earlier.NO_VOTES)


@dataclass(frozen=True)
class WrittenThreshold:
    line: int
    positive: int
    probability: float | None
    total: int | None
    aim: tuple[str, float] | None  # what the probability was chosen for


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{text!r} is not a number") from None


def roles_in(line: str) -> dict[str, Any]:
    """What a line such as `Count: claims` or `Time: days` says is predicted, in the words of a learner's settings."""
    match = _ROLE.fullmatch(without_comment(line))
    if not match or re.search(r": +[+-]?\d+$", match[2]):  # a line of a card
        return {}
    role, text = match[1].lower(), match[2]
    if role == "order":
        return {role: [phrase.text for phrase in phrases(text)]}
    if role == "power":
        return {role: _number(text)}
    if role == "horizons":
        return {role: sorted({_number(phrase.text) for phrase in phrases(text)})}
    if role == "hazards":
        if text.lower() != PROPORTIONAL:
            raise InputError(f"the line reads `Hazards: {PROPORTIONAL}`; without it, the rows decide whether they are")
        return {"is_proportional": True}
    if role == "competing":
        return {role: [phrase.text for phrase in phrases(text)]}
    if role not in _TARGET_ROLES:
        return {role: name_in(text)}
    phrase = phrases(text)[0]
    for sign in (
        position for position in phrase.signs() if phrase.tokens[position] == "=" and phrase.is_spaced(position)
    ):
        return {
            "family": _TARGET_ROLES[role],
            "target": phrase.part(0, sign).text,
            "positive": phrase.part(sign + 1).text,
        }
    return {"family": _TARGET_ROLES[role], "target": name_in(text)}


def with_codes(line: str, schema: Schema) -> Schema:
    """The schema, with any special codes, missing codes or typical value that the line gives an attribute."""
    match = _CODES.fullmatch(without_comment(line))
    if not match:
        return schema
    index = attribute_position(name_in(match[2] or match[3]), schema)
    attribute = _coded(schema.attributes[index], match[1].lower(), phrases(match[4]))
    return replace(schema, attributes=(*schema.attributes[:index], attribute, *schema.attributes[index + 1 :]))


def _coded(attribute: Attribute, kind: str, values: list[Phrase]) -> Attribute:
    texts = [phrase.text for phrase in values]
    if kind == "typical value":
        if len(values) > 1:
            raise InputError(f"{attribute.name!r} can have only one typical value")
        return replace(attribute, typical=float((code_of if attribute.is_coded else bound_of)(values[0], attribute)))
    if kind == "missing codes":
        return replace(attribute, missing=tuple(dict.fromkeys([*attribute.missing, *texts])))
    if attribute.kind != "numeric":
        raise InputError(f"only a number has special codes, and {attribute.name!r} is {attribute.kind}")
    return replace(attribute, special=tuple(sorted({*attribute.special, *map(_number, texts)})))


@dataclass
class Legend:
    positive: int | None = None
    class_weights: tuple[float, ...] = ()
    threshold: WrittenThreshold | None = None
    factors: dict[str, float] = field(default_factory=dict)  # the shrinkage and the widening
    rescaling: Rescaling | None = None
    points_for: int | None = None  # the class of the latest heading over a scorecard's lines
    cut_off: tuple[int, int] | None = None  # a line of release 0.2 that said from which total a card predicted
    has_earlier_prose: bool = False
    _is_in_table: bool = False

    def take(self, line: str, number: int, schema: Schema) -> bool:
        """Whether the line is no rule. What it says is kept."""
        line = without_comment(line)
        if line.startswith(_VOTING):
            raise InputError(
                "voting rules cannot be read back: their print lacks the scale that turns votes into probabilities. "
                "Edit a rule list or a scorecard"
            )
        if match := _POSITIVE.fullmatch(line):
            self._take_positive(match[1] or match[2], schema)
        elif match := _POINTS_FOR.fullmatch(line):
            self.points_for = None if schema.is_scalar else _one_class(match[1], schema)
            if len(schema.seen) == 2 and self.positive is None:
                self.positive = self.points_for
        elif match := _WEIGHTS.fullmatch(line):
            self._take_weights(match[1], schema)
        elif match := _THRESHOLD.fullmatch(line):
            self._take_threshold(match, number, schema)
        elif match := _FACTOR.fullmatch(line):
            self.factors[match[1].lower()] = factor = _number(match[2])
            if not 0.01 <= factor <= 100:
                raise InputError(f"a {match[1].lower()} is between 0.01 and 100, not {match[2]}")
        elif match := _SCALE.fullmatch(line):
            self.rescaling = Rescaling(*map(_number, match.groups()))
        return bool(match or _CODES.fullmatch(line)) or self._take_earlier_prose(line, number, schema)

    def _take_earlier_prose(self, line: str, number: int, schema: Schema) -> bool:
        self._is_in_table = earlier.is_table_line(line, self._is_in_table)
        if match := earlier.RISK_HEADING.fullmatch(line):
            self._take_positive(match[1], schema)
        elif (match := earlier.VERDICT.fullmatch(line)) and match[1]:
            self.cut_off = number, int(match[1])
        is_prose = bool(match) or self._is_in_table or line.startswith(earlier.PROSE)
        self.has_earlier_prose |= is_prose
        return is_prose

    def _take_positive(self, text: str, schema: Schema) -> None:
        label = _one_of_two(text, schema, "a positive class")
        if self.positive not in (None, label):
            raise InputError("an earlier line makes the other class the positive one")
        self.positive = label

    def _take_weights(self, text: str, schema: Schema) -> None:
        if self.class_weights:
            raise InputError("the class weights are given twice")
        weights = [1.0] * len(schema.seen)
        for phrase in phrases(text):
            if len(phrase.tokens) < 2:
                raise InputError("class weights read `Class weights: good 1, bad 5`")
            weight = _number(phrase.part(-1).text)
            if not 1e-100 < weight < 1e100:
                raise InputError(f"a class weight must be above 0 and of a usable size, not {weight}")
            weights[class_of(phrase.part(0, -1), schema)] = weight
        self.class_weights = tuple(weights)

    def _take_threshold(self, match: re.Match[str], number: int, schema: Schema) -> None:
        if self.threshold:
            raise InputError(f"line {self.threshold.line} has set the threshold already")
        if not (match["probability"] or match["total"] or match["aim"]):
            raise InputError(
                "a threshold reads `Threshold: bad when its probability is at least 0.2` or "
                "`Threshold: bad for a recall of 0.9`"
            )
        probability = _number(match["probability"]) if match["probability"] else None
        checked_aim(probability=probability)
        aim = checked_aim(**{match["aim"].lower(): _number(match["asked"])}) if match["aim"] else None
        positive, total = _one_of_two(match["class"], schema, "a threshold"), match["total"]
        self.threshold = WrittenThreshold(number, positive, probability, int(total) if total else None, aim)


def _one_of_two(text: str, schema: Schema, what: str) -> int:
    if len(schema.seen) != 2:
        raise InputError(f"{what} needs two classes, and the table has {len(schema.seen)}")
    return _one_class(text, schema)


def _one_class(text: str, schema: Schema) -> int:
    named = phrases(text)
    if len(named) > 1:
        raise InputError(f"{text!r} is not one class")
    return class_of(named[0], schema)
