"""Numbers and missing values as people type them."""

import math
import re
import string
import unicodedata
from decimal import Decimal

# Marks that stand before a cell's text. Unicode keeps these characters for such inner use.
LITERAL = "\ufdd0"  # its quotes say that it is a label, exactly as it is
STORED = "\ufdd1"  # the file holds it as a number, so its point is a decimal point
FRACTION = "\ufdd2"  # the same, and a workbook shows it as a percentage

_AMOUNT = r"(?:[\d.,$€£% ]*(?:[eE][+-]?\d+)?|[iI]nf(?:inity)?)$"
FORMULA = re.compile(rf"'*(?:[\t\r](?!\s*[+-]?{_AMOUNT})|\s*[=@＝＠]|\s*[+\-＋－](?!{_AMOUNT}))")

BLANKS = {"", "?"}
_USUAL_MISSING = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "#N/A"}
MISSING_WORDS = _USUAL_MISSING | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
_PLAINLY_MISSING = {text.lower() for text in BLANKS | _USUAL_MISSING} | {"nat"}
# These are missing only among numbers and dates: elsewhere they are ordinary labels.
_MISSING_NUMBER = {
    *_PLAINLY_MISSING,
    *(text.lower() for text in MISSING_WORDS),
    *("none", "nil", "missing", "unknown", "n.a.", "-", "--", "–", "—", ".", ".."),
    *(f"not {word}" for word in ("available", "applicable", "recorded", "stated", "known", "reported", "done")),
    *("refused", "don't know", "no answer", "prefer not to say", "0000-00-00", "0000-00-00 00:00:00"),
    *(f".{letter}" for letter in string.ascii_lowercase + "_"),  # Stata's and SAS's
}

_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_NEGATIVE = re.compile(r"\((.*)\)|(.*\d)-")
# A laboratory's limit, and the side of it on which the value lies.
_LIMIT = re.compile(r"([<>]=?|[≤≥]) ?(.+)|(.*\d)\+")
_SIDES = {"<": -math.inf, ">": math.inf}
CURRENCY = r"[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF"
_AFFIXED = re.compile(
    rf"(?P<opening>(?:[<>≤≥]=? ?)?[-−(]?) ?(?P<currency>{CURRENCY}|) *(?P<digits>.*?\d[)+]?|(?<=[$€£ ])-)"
    r"(?P<unit> ?[%$€£]| [^\W\d_][^\s\d]{0,6}|) ?(?P<closing>[)+-]?)"
)
_NO_UNITS = ("", "CR", "DR", "Cr", "Dr")  # a ledger's credit and debit are signs, and books differ on which
_LONGEST_NUMBER = 400


def literal(label: str) -> str:
    """A label as a cell, marked if it would otherwise be read as something else."""
    return LITERAL + label if label in BLANKS or label in MISSING_WORDS or clean(label) != label else label


def clean(text: str) -> str:
    """A cell's text without its mark, its padding and invisible characters."""
    if text.isalnum() and text.isascii():
        return text
    if text.startswith((LITERAL, STORED)):
        return text[1:]
    if text.startswith(FRACTION):
        return f"{Decimal(f'{float(text[1:]):.15g}').scaleb(2):f}%"  # a spreadsheet works to 15 digits
    text = text.replace("\0", "").replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").strip()
    # Undo the apostrophe that our own CSV puts before what looks like a formula.
    return unicodedata.normalize("NFC", text[1:].strip() if text.startswith("'") and FORMULA.match(text) else text)


def unmarked(text: str) -> str:
    """A workbook's number as it is shown. Any other cell stays as it was typed."""
    return clean(text) if text.startswith((STORED, FRACTION)) else text


def is_missing_number(text: str) -> bool:
    return text.lower() in _MISSING_NUMBER


def is_plainly_missing(text: str) -> bool:
    """Whether the text can mean nothing but a missing value among numbers, and so needs no note."""
    return text.lower() in _PLAINLY_MISSING


def is_padded(text: str) -> bool:
    return text.isdecimal() and len(text) > 1 and text[0] == "0"


def is_code(text: str) -> bool:
    """Digits that a float would spoil: a leading zero, or too many."""
    return is_padded(text) or (len(digits := text.removeprefix("-")) > 15 and digits.isdecimal())


def is_limit(text: str) -> bool:
    return bool(_LIMIT.fullmatch(text))


def number(text: str, mark: str) -> float | None:
    """The value under this decimal mark. `<0.5` is the nearest float below 0.5, so that a cut at 0.5 parts the two."""
    if len(text) > _LONGEST_NUMBER or not (text.isascii() or all(c.isdecimal() for c in text if c.isdigit())):
        return None  # the normal form of 10² would be 102
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    side = None
    if limit := _LIMIT.fullmatch(text):
        side = _SIDES.get(limit[1])
        text = limit[2] or limit[3]
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2] or "")
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return -math.inf if text[0] == "-" else math.inf
    if not _NUMBER[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
    return value if side is None else math.nextafter(value, side)


def split_unit(text: str) -> tuple[str, str]:
    """A number's text, and the currency, percent sign or short unit that stood with it."""
    match = _AFFIXED.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    unit = match["currency"] + match["unit"].strip() if match else ""
    if not match or unit in _NO_UNITS:
        return text, ""
    digits = "0" if match["digits"] == "-" else match["digits"]  # an accountant's zero
    return match["opening"] + digits + match["closing"], unit.removesuffix("s") or unit


def is_number(text: str) -> bool:
    bare, unit = split_unit(text)
    return not unit.isalpha() and any(number(bare, mark) is not None for mark in ".,")
