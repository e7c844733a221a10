"""Users' names, labels and bounds as they stand in a printed model, which must read back as the same model."""

import math
import re
import textwrap

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.thresholds import significant_digits

SIGN = r"<=|>=|!=|<>|==|[<>=≤≥≠]"
_COUNTS = r"covers [0-9.]+,|no rows\)|[0-9.]+ of [0-9.]+ = [0-9.]+ %,|[0-9.]+ rows?[,)]"
_ALONE = r"(?<![^ \t}])(?:%s)(?![^ \t])"

# What the grammar of rule text gives a meaning to, in any case. A name that holds any of it is printed in quotes.
RESERVED = {
    "AND": _ALONE % "and",
    "THEN": _ALONE % "then",
    "OR_MISSING": _ALONE % r"or[ \t]+missing\)?",
    "IS_MISSING": _ALONE % r"is[ \t]+(?:not[ \t]+)?missing",
    "RISK": r"(?<![^ \t])risk[ \t]+[0-9.]+[ \t]*%.*",
    "COUNTS": rf"(?<![^ \t])\((?:{_COUNTS})(?:(?<=\))|[^()]*\)?)",
    "COMMENT": r"(?<![^ \t])#.*",
}
_AMBIGUOUS = re.compile(
    "|".join(
        [
            *RESERVED.values(),
            _ALONE % SIGN,
            r"[,{}]|^ | $|^$|  ",
            r"(?:^\(?|[ <>=≤≥≠])['\"]",  # would open a quotation
            rf"^\((?: |$)|^(?:{_COUNTS})",  # would be misread at a bracket
            r"\(covers|\([0-9.]+ rows?$",  # would be taken for counts before a comma
            r"(?:^| )not$",  # would negate a following `in`
            r"^(?:if|else|unless|(?:plus )?for each|[a-z][0-9]+:)(?: |$)",  # would open a line
        ]
    ),
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(?:[\\'\"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")
_ROUND_DIGITS = 12
COMMENT_WIDTH = 104


def spelt(name: str) -> str:
    """As it is wherever that is unambiguous, and otherwise quoted and escaped as in Python."""
    is_plain = name.replace("\xa0", "").isprintable() and not _AMBIGUOUS.search(name)
    return name if is_plain else repr(name)


def commented(*paragraphs: str) -> list[str]:
    """Lines that `refit` passes over."""
    wrapper = textwrap.TextWrapper(COMMENT_WIDTH, "# ", "# ", break_long_words=False, break_on_hyphens=False)
    return [line for paragraph in paragraphs for line in wrapper.wrap(paragraph)]


def unquoted(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text[1:-1])


def just_above(bound: float, attribute: Attribute) -> float:
    """The least value above the bound, since a condition holds `x > t` as `x >= just_above(t)`."""
    return math.nextafter(bound, math.inf) if attribute.kind == "numeric" else bound + 1


def comparisons(low: float | None, high: float | None, attribute: Attribute) -> list[tuple[str, float]]:
    """`low <= x < high` as signs and bounds, with `>` and `<=` where a bound is just above a round value."""

    def compared(bound: float, usual: str, other: str) -> tuple[str, float]:
        if attribute.kind == "date":
            return (other, bound - 1) if bound % 1000 == 1 else (usual, bound)
        below = math.nextafter(bound, -math.inf) + 0.0
        is_just_above = below == 0 or significant_digits(below) <= _ROUND_DIGITS < significant_digits(bound)
        return (other, below) if is_just_above else (usual, bound)

    if attribute.is_coded:  # both bounds name labels that meet the condition
        return [(sign, b) for sign, b in ((">=", low), ("<=", None if high is None else high - 1)) if b is not None]
    sides = ((low, ">=", ">"), (high, "<", "<="))
    return [compared(bound, usual, other) for bound, usual, other in sides if bound is not None]
