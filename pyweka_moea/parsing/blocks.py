"""A card's bins and slopes, read against the schema."""

import re
from dataclasses import dataclass, field, replace

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.errors import InputError
from pyweka_moea.parsing.conditions import attribute_position, bound_of, code_of, compared, label_position
from pyweka_moea.parsing.grammar import Phrase, phrases
from pyweka_moea.schema.bins import ANY_VALUE, CODE, MISSING_BIN, OTHERWISE, Bins
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import OR_PART, Slope, step_of
from pyweka_moea.structure.spelling import just_above

_SHAPES = {  # of an interval, with the sign of each bound
    r"(?:under|below) (.+)": ["<"],
    r"up to (.+)": ["<="],
    r"over (.+) to under (.+)": [">", "<"],
    r"over (.+) to (.+)": [">", "<="],
    r"(?:over|above) (.+)": [">"],
    r"(.+) or more": [">="],
    r"(.+) to under (.+)": [">=", "<"],
    r"(.+) to (.+)": [">=", "<="],
    rf"(?:{CODE} )?(.+)": ["="],
}


def _cuts_at(phrase: Phrase, word: str) -> list[tuple[Phrase, Phrase]]:
    """Each way to part a phrase at a word."""
    positions = [i for i, token in enumerate(phrase.tokens[1:-1], 1) if token.lower() == word]
    return [(phrase.part(0, position), phrase.part(position + 1)) for position in positions]


def _codes(phrase: Phrase, attribute: Attribute) -> range:
    """One label, or `first to last` of ordered ones."""
    if attribute.ordered and label_position(phrase.text, attribute.values) is None:
        for first, last in _cuts_at(phrase, "to")[:1]:
            return range(code_of(first, attribute), code_of(last, attribute) + 1)
    code = code_of(phrase, attribute)
    return range(code, code + 1)


def _overlap(one: Condition, other: Condition) -> bool:
    if one.bounds and other.bounds:
        lows = [c.low for c in (one, other) if c.low is not None]
        highs = [c.high for c in (one, other) if c.high is not None]
        return not lows or not highs or max(lows) < min(highs)
    return one == other or bool(set(one.values or ()) & set(other.values or ()))


@dataclass
class Block:
    """The bins of one attribute, as far as they have been read."""

    index: int
    attribute: Attribute
    bins: list[Condition] = field(default_factory=list)

    def _labelled(self, text: str) -> Condition:
        if text.lower() == OTHERWISE:
            codes = set(range(len(self.attribute.values))).difference(*(one.values or () for one in self.bins))
        else:
            codes = {code for phrase in phrases(text) for code in _codes(phrase, self.attribute)}
        if not codes:
            raise InputError(f"no value of {self.attribute.name!r} is in this bin")
        return Condition(self.index, values=tuple(sorted(codes)))

    def _interval(self, text: str) -> Condition:
        match = next(filter(None, (re.fullmatch(shape, text, re.IGNORECASE) for shape in _SHAPES)))
        bounds = [phrases(bound) for bound in match.groups()]
        if any(len(bound) > 1 for bound in bounds):
            raise InputError(f"{text!r} is no bin of {self.attribute.name!r}; a number needs a decimal point")
        sides = list(zip(_SHAPES[match.re.pattern], (bound[0] for bound in bounds), strict=True))
        return compared(self.index, self.attribute, sides)

    def _conditions(self, text: str) -> list[Condition]:
        if text.lower() == MISSING_BIN:
            return [Condition.missing(self.index)]
        if text.lower() == ANY_VALUE:
            return [one.condition for one in Bins.of(self.index, self.attribute, [], start=1).ordinary]
        return [self._labelled(text) if self.attribute.is_coded else self._interval(text)]

    def add(self, text: str) -> int:
        """How many conditions the bin took."""
        conditions = self._conditions(text)
        if any(_overlap(condition, earlier) for condition in conditions for earlier in self.bins):
            raise InputError(f"this bin of {self.attribute.name!r} overlaps one above it")
        self.bins += conditions
        return len(conditions)

    def closed(self) -> list[Condition]:
        """`100 to 124` before `125 or more` runs up to 125, so that 124.5 has a bin."""
        starts = [one.low for one in self.bins if one.low is not None and one.low % 1 == 0]
        ends = {just_above(start - 1, self.attribute): start for start in starts}
        return [replace(one, high=ends.get(one.high, one.high)) if one.high is not None else one for one in self.bins]


def slope_of(step: str, phrase: Phrase, schema: Schema) -> Slope:
    """From the phrase `age from 40 to 80`. Names and labels may hold those words, so each reading is tried."""
    readings = []
    for name, rest in _cuts_at(phrase, "from"):
        for first, last in _cuts_at(rest, "to"):
            if len(first.tokens) > 1 and first.tokens[-1].lower() == "down":
                readings.append((name, last, first.part(0, -1), True))
            readings.append((name, first, last, False))
    complaints = []
    for name, low, high, falls in sorted(readings, key=lambda reading: reading[0].text not in schema.positions):
        try:
            index = attribute_position(name.text, schema)
            attribute = schema.attributes[index]
            ends = float(bound_of(low, attribute)), float(bound_of(high, attribute))
            slope = Slope(index, *ends, step_of(attribute, step), falls)
            if falls and slope.step != 1 and not step.endswith(OR_PART):
                raise ValueError(f"going down, a part of a step counts as one; write `for each {step}{OR_PART}`")
            if slope.n_steps and attribute.is_coded and slope.step % 1:
                raise ValueError("a step along labels must be whole")
            return slope
        except ValueError as error:
            complaints.append(str(error))
    raise InputError(next(iter(complaints), "a slope reads `+1 for each 5 of age from 40 to 80`"))
