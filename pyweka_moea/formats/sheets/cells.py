"""Numbers, dates and missing values as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pyweka_moea.data import units
from pyweka_moea.data.dataset import Attribute

# Stands before a cell whose quotes say that it is a label, exactly as it is. Unicode keeps it for such inner use.
LITERAL = "\ufdd0"
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=@＝＠]|\s*[+\-＋－](?!(?:[\d.,$€£% ]*(?:[eE][+-]?\d+)?|[iI]nf(?:inity)?)$))")

BLANKS = {"", "?"}
_USUAL_GAPS = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "#N/A"}
MISSING_WORDS = _USUAL_GAPS | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
_PLAIN_GAPS = {text.lower() for text in BLANKS | _USUAL_GAPS} | {"nat"}
# "none", "-" and the like are missing only among numbers and dates: elsewhere they are ordinary labels.
_MISSING_NUMBER = _PLAIN_GAPS | {text.lower() for text in MISSING_WORDS} | {"none", "nil", "missing", "unknown", "n.a."}
_MISSING_NUMBER |= {"-", "--", "–", "—", ".", ".."}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_AFFIXED = re.compile(r"(-?)([$€£¥]?) ?(.*?\d)( ?[%$€£]| [^\W\d_][^\s\d]{0,3}|)")
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y", "%Y-%m-%d")
_EITHER_WAY = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_PERIODS = {"month": re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])"), "quarter": re.compile(r"[12]\d{3}-?Q[1-4]")}
_LONGEST_NUMBER = 400


class Times(NamedTuple):
    """A column of dates, times of day or durations. The attribute has its kind and unit, and no name."""

    attribute: Attribute
    values: list[float]


def literal(label: str) -> str:
    """A label as a cell, marked if it would otherwise be read as something else."""
    return LITERAL + label if label in BLANKS or label in MISSING_WORDS or clean(label) != label else label


def clean(text: str) -> str:
    if text.startswith(LITERAL):
        return text[1:]
    text = text.replace("\0", "").replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").strip()
    # Undo the apostrophe that our own CSV puts before what looks like a formula.
    return unicodedata.normalize("NFC", text[1:] if text.startswith("'") and FORMULA.match(text) else text)


def is_missing_number(text: str) -> bool:
    return text.lower() in _MISSING_NUMBER


def is_plain_gap(text: str) -> bool:
    """Whether the text can mean nothing but a missing value among numbers, and so needs no note."""
    return text.lower() in _PLAIN_GAPS


def is_padded(text: str) -> bool:
    return text.isdecimal() and len(text) > 1 and text[0] == "0"


def is_code(text: str) -> bool:
    """Digits that a float would spoil: a leading zero, or too many."""
    return is_padded(text) or (text.isdecimal() and len(text) > 15)


def number(text: str, mark: str) -> float | None:
    if len(text) > _LONGEST_NUMBER or not (text.isascii() or all(c.isdecimal() for c in text if c.isdigit())):
        return None  # the normal form of 10² would be 102
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if match := re.fullmatch(r"\((.*)\)|(.*\d)-", text):
        text = "-" + (match[1] or match[2] or "")
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return float("-inf" if text[0] == "-" else "inf")
    if not _NUMBER[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))


def without_unit(texts: Sequence[str]) -> list[str]:
    """Drop a currency, a percent sign or a short unit, if every cell that has one has the same."""
    matches = [_AFFIXED.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None for text in texts]
    affixes = {(match[2], match[4].strip()) for match in matches if match} - {("", "")}
    if len(affixes) != 1:
        return list(texts)
    return [match[1] + match[3] if match else text for match, text in zip(matches, texts, strict=True)]


def _dates(texts: Sequence[str], pattern: str | None) -> Times | None:
    try:
        moments = [datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text) for text in texts]
    except ValueError:
        return None
    offsets = {moment.utcoffset() for moment in moments}
    zone = "" if offsets == {None} else units.offset_name(offsets.pop()) if len(offsets) == 1 else "UTC"
    return Times(Attribute("", "date", unit=zone), [units.milliseconds_of(moment) for moment in moments])


def _is_season(text: str) -> bool:
    """Such as 2010-11, from one year into the next."""
    return text[5:] == f"{(int(text[:4]) + 1) % 100:02}"


def time_readings(texts: Sequence[str], known: Attribute | None) -> list[Times]:
    """Every different way to read all the texts as dates, times or durations. Two ways mean that they are ambiguous."""
    if not all(len(text) <= 40 for text in texts):
        return []
    for unit, read in ((units.CLOCK, units.clock_seconds), (units.DURATION, units.written_duration)):
        if (known is None or known.unit in (units.CLOCK, units.DURATION)) and all(
            read(text) is not None for text in texts
        ):
            return [Times(Attribute("", "numeric", unit=unit), [read(text) or 0.0 for text in texts])]
    if known and known.kind != "date":
        return []
    for unit, pattern in _PERIODS.items():
        if all(map(pattern.fullmatch, texts)) and (known or not all(map(_is_season, texts))):
            attribute = Attribute("", "date", unit=unit)
            return [Times(attribute, [units.value_of(attribute, text) for text in texts])]
    if not known and not all(len(text) >= 6 and re.search(r"\d[-/. ,]", text) for text in texts):
        return []
    readings: list[Times] = []
    for layout in [None, *(day + time for day in _DAYS + _EITHER_WAY for time in _TIMES)]:
        if (reading := _dates(texts, layout)) and reading not in readings:
            readings.append(reading)
    return readings
