"""Splits a line of ARFF as Weka's tokenizer does.

Commas are white space, a quote ends a bare word, and an unclosed quote runs to the end of the line. Tokens keep
their quotes, so that a quoted '?' or '{' stays apart from a bare one.
"""

import math
import re

_TOKEN = re.compile(r"""[^\x00-\x20,%'"{}]+|'(?:[^'\\\n]|\\.)*'?|"(?:[^"\\\n]|\\.)*"?|[{}]|%.*""")
_QUOTED = re.compile(r"""(['"])((?:(?!\1)[^\\]|\\.)*)(\1?)""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.)")
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fFdD]", re.ASCII)
_HEXADECIMAL = re.compile(r"([+-]?0[xX][0-9a-fA-F.]+[pP][+-]?\d+)[fFdD]?")


def split(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    if tokens and tokens[-1][0] == "%":
        tokens.pop()
    return tokens


def has_comment(line: str) -> bool:
    return any(token[0] == "%" for token in _TOKEN.findall(line))


def is_whole_value(field: str) -> bool:
    """Whether a field between two separators is exactly one value, with its quote closed."""
    tokens = _TOKEN.findall(field)
    if len(tokens) != 1 or tokens[0][0] in "%{}":
        return False
    quoted = _QUOTED.match(tokens[0])
    return not quoted or bool(quoted[3])


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, code)


def text_of(token: str) -> str:
    quoted = _QUOTED.match(token)
    return _ESCAPE.sub(_unescape, quoted[2]) if quoted else token


def number_of(text: str) -> float:
    """A number in any form that Java reads."""
    try:
        if "_" not in text:
            return float(text)
    except ValueError:
        if _DECIMAL.fullmatch(text.strip()):
            return float(text.strip()[:-1])
        if match := _HEXADECIMAL.fullmatch(text.strip()):
            try:
                return float.fromhex(match[1])
            except OverflowError:
                return -math.inf if match[1][0] == "-" else math.inf
    raise ValueError(f"{text!r} is not a number")
