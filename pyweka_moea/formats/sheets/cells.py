"""Numbers, dates and missing values as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

from pyweka_moea.formats.saving import FORMULA

# "none", "-" and the like are missing only among numbers and dates: elsewhere they are ordinary labels.
MISSING_TEXT = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"}
MISSING_TEXT |= {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
_MISSING_NUMBER = {text.lower() for text in MISSING_TEXT} | {"none", "nil", "missing", "unknown", "n.a.", "nat"}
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


def clean(text: str) -> str:
    text = text.replace("\0", "").replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").strip()
    # Undo the apostrophe that our own CSV puts before what looks like a formula.
    return unicodedata.normalize("NFC", text[1:] if text.startswith("'") and FORMULA.match(text) else text)


def is_missing_number(text: str) -> bool:
    return text.lower() in _MISSING_NUMBER


def is_code(text: str) -> bool:
    """Digits that a float would spoil: a leading zero, or too many."""
    return text.isdecimal() and ((len(text) > 1 and text[0] == "0") or len(text) > 15)


def number(text: str, mark: str) -> float | None:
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
    matches = [_AFFIXED.fullmatch(text) for text in texts]
    units = {(match[2], match[4].strip()) for match in matches if match} - {("", "")}
    if len(units) != 1:
        return list(texts)
    return [match[1] + match[3] if match else text for match, text in zip(matches, texts, strict=True)]


def _instants(texts: Sequence[str], pattern: str | None) -> list[float] | None:
    instants = []
    for text in texts:
        try:
            moment = datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text)
        except ValueError:
            return None
        instants.append(float(round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)))
    return instants


def date_readings(texts: Sequence[str]) -> list[list[float]]:
    """Every different way to read all the texts as dates, in milliseconds. Two ways mean that they are ambiguous."""
    if not all(6 <= len(text) <= 40 and re.search(r"\d[-/. ,]", text) for text in texts):
        return []
    readings: list[list[float]] = []
    for pattern in [None, *(day + time for day in _DAYS + _EITHER_WAY for time in _TIMES)]:
        if (instants := _instants(texts, pattern)) and instants not in readings:
            readings.append(instants)
    return readings
