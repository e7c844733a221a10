"""The lines of rule text that are no rules: notes that say how the rules are used, and prose that is only printed."""

import re
from dataclasses import dataclass

from pyweka_moea.errors import InputError
from pyweka_moea.models.operating_point import checked_aim
from pyweka_moea.structure.schema import Schema
from pyweka_moea.text.conditions import class_of
from pyweka_moea.text.grammar import phrases

_POSITIVE = re.compile(
    r"(?:The positive class is|The first rule that fits a row gives its risk of) (?!each class\.$)(.+?)\.?",
    re.IGNORECASE,
)
_POINTS_FOR = re.compile(r"Points for (.+):", re.IGNORECASE)
_VERDICT = re.compile(r"The (?:weighted )?log-odds are .*?\. (The card predicts .*)")
_WEIGHTS = re.compile(r"Class weights: (.+?)\.?", re.IGNORECASE)
_THRESHOLD = re.compile(
    r"Threshold: (?P<class>.+?)(?: when its probability is at least (?P<probability>[^ ,]+?)"
    r"| from a total of (?P<total>[+-]?[0-9]{1,9}))?"
    r"(?:,? for a (?P<aim>recall|precision|cost) of (?P<asked>[^ ]+?))?\.?",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(?<![ \t])[ \t]+#[^'\"]*$")  # with a quote after it, it may be part of a name
_PROSE = (
    "The first rule that fits a row ",
    "Add up the points of the lines ",
    "Each class's probability is in proportion",
    "Of equal totals, ",
    "In brackets: ",
    "Counts and rates are the true ones.",
    "On the training rows, ",
    "These rules were changed by hand",
    "Release 0.1 stored these counts",
)
_TABLE_HEADING = re.compile(r"The front \(> marks .*|total +risk( .*)?")
_TABLE_ROW = re.compile(
    r"model +rules +conditions .*|>? *\d+ +\d+ +\d+ +(unknown|[-\d]).*|[-\d.<>= |to]+%[-\d.<>= |to%]*"
)
_VOTING = ("These rules vote:", "No attribute tells the classes apart:")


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


@dataclass
class Notes:
    positive: int | None = None
    class_weights: tuple[float, ...] = ()
    threshold: WrittenThreshold | None = None
    points_for: int | None = None  # the class of the latest heading over a scorecard's lines
    verdict: tuple[int, str] | None = None  # the line that said from which total a card predicted, and its words
    _is_in_table: bool = False

    def take(self, line: str, number: int, schema: Schema) -> bool:
        """Whether the line is a note or prose. What a note says is kept."""
        line = _COMMENT.sub("", line)
        if line.startswith(_VOTING):
            raise InputError(
                "voting rules cannot be read back: their print lacks the scale that turns votes into probabilities. "
                "Edit a rule list or a scorecard"
            )
        self._is_in_table = bool(_TABLE_HEADING.fullmatch(line) or (self._is_in_table and _TABLE_ROW.fullmatch(line)))
        if match := _POSITIVE.fullmatch(line):
            self._take_positive(_one_of_two(match[1], schema, "a positive class"))
        elif match := _POINTS_FOR.fullmatch(line):
            self.points_for = _one_class(match[1], schema)
            if len(schema.seen) == 2 and self.positive is None:
                self.positive = self.points_for
        elif match := _VERDICT.fullmatch(line):
            self.verdict = number, match[1]
        elif match := _WEIGHTS.fullmatch(line):
            self._take_weights(match[1], schema)
        elif match := _THRESHOLD.fullmatch(line):
            self._take_threshold(match, number, schema)
        return bool(match) or self._is_in_table or line.startswith(_PROSE)

    def _take_positive(self, label: int) -> None:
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
