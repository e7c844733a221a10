"""The shape of one line. A name may hold spaces and signs, so the grammar finds phrases, and the schema their sense."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from pyweka_moea.errors import InputError
from pyweka_moea.structure.spelling import RESERVED, SIGN, unquoted

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_QUOTATION_OR_COMMENT = re.compile(rf"(?:(?<![^ \t<>=≤≥≠{{,])|(?<=^\()|(?<= \())(?:{QUOTED})|(?<![^ \t])#")
_GRAMMAR = rf"""
line: _NUMBERING? (_IF premise _THEN outcome | _ELSE outcome | POINTS? premise)
premise: test (_AND test)*
test: OPEN? (comparison | membership | absence) OR_MISSING?
comparison: phrase
membership: phrase IN phrase ("," phrase)* "}}"
absence: phrase IS_MISSING
outcome: RISK | phrase
phrases: phrase ("," phrase)*
phrase: (WORD | SIGN | QUOTED)+

_NUMBERING.3: /^([a-z][0-9]+:(?=[ \t])|[0-9]+[.:)](?=[ \t]+(if|else)[ \t]))/i
_IF.3: /(else[ \t]+)?if(?=[ \t])/i
_ELSE.2: /else(?![^ \t])/i
POINTS.2: /([+-][0-9.]+[ \t]|[0-9.]+(\t|[ ][ ]))(?![ \t]*({SIGN})[ \t])/
_AND.2: /{RESERVED["AND"]}/i
_THEN.2: /{RESERVED["THEN"]}/i
OR_MISSING.2: /{RESERVED["OR_MISSING"]}/i
IS_MISSING.2: /{RESERVED["IS_MISSING"]}/i
IN.2: /(?<![^ \t])(not[ \t]+)?in[ \t]*\{{/i
RISK.2: /{RESERVED["RISK"]}/i
OPEN.1: "("
SIGN.1: /{SIGN}/
QUOTED.1: /{QUOTED}/
WORD: /(?!['"])([^ \t,{{}}<>=!≤≥≠]|!(?!=))+/

COUNTS.4: /{RESERVED["COUNTS"]}/i
COMMENT.4: /{RESERVED["COMMENT"]}/
%ignore COUNTS
%ignore COMMENT
%ignore /[ \t]+/
"""
_SHAPES = "a rule reads `IF condition AND condition THEN class`, `ELSE class` or `+2 condition`"


@dataclass(frozen=True)
class Phrase:
    """A run of words, signs and quotations, with the line from which they came."""

    line: str
    tokens: Sequence[Any]

    @property
    def source(self) -> str:
        return self.line[self.tokens[0].start_pos : self.tokens[-1].end_pos] if self.tokens else ""

    @property
    def text(self) -> str:
        return unquoted(self.source) if [token.type for token in self.tokens] == ["QUOTED"] else self.source

    def part(self, start: int, stop: int | None = None) -> "Phrase":
        return Phrase(self.line, self.tokens[start:stop])

    def is_spaced(self, position: int) -> bool:
        token = self.tokens[position]
        around = self.line[token.start_pos - 1 : token.start_pos] + self.line[token.end_pos : token.end_pos + 1]
        return not around.strip(" \t")

    def signs(self) -> list[int]:
        """Where its signs stand. Those with a space on both sides come first: a printed name holds none of them."""
        positions = [position for position, token in enumerate(self.tokens) if token.type == "SIGN"]
        return sorted(positions, key=lambda position: not self.is_spaced(position))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["line", "phrases"])


def _complaint(error: UnexpectedCharacters | UnexpectedToken, line: str) -> str:
    expected = error.allowed if isinstance(error, UnexpectedCharacters) else error.accepts or ()
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        wanted = "a closing }" if "RBRACE" in expected else "THEN" if "_THEN" in expected else None
        return f"{wanted} is missing" if wanted else f"the line ends too soon; {_SHAPES}"
    rest = line[error.pos_in_stream :]
    if isinstance(error, UnexpectedCharacters) and rest[:1] in "'\"":
        return f"the quotation {rest[:30]} is never closed"
    hint = "a name with a comma needs quotes, and a number a decimal point" if rest[:1] == "," else _SHAPES
    return f"cannot read on from {rest[:30]!r}; {hint}"


def parsed(line: str, start: str = "line") -> Tree[Token]:
    try:
        return _parser().parse(line, start=start)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        raise InputError(_complaint(error, line)) from None


def phrases(text: str) -> list[Phrase]:
    """A list with commas between its members."""
    members: Any = parsed(text, "phrases").children
    return [Phrase(text, member.children) for member in members]


def without_comment(line: str) -> str:
    starts = (match.start() for match in _QUOTATION_OR_COMMENT.finditer(line) if match[0] == "#")
    return line[: next(starts, None)].rstrip(" \t")


def name_in(text: str) -> str:
    return unquoted(text) if re.fullmatch(QUOTED, text) else text
