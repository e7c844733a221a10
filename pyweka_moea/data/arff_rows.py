"""Reads ARFF rows: plain dense blocks through NumPy's C reader, and any other row token by token."""

import math
import re

import numpy as np

from pyweka_moea.data import arff_tokens
from pyweka_moea.data.arff_header import Field
from pyweka_moea.data.dataset import Array

# NumPy reads this as NaN, and no real label is spelt so.
_MISSING = "-nAn"
_BARE_QUESTION_MARK = re.compile(r"\?(?<![^,\s]\?)(?![^,\s])")
_QUOTED_RUN = re.compile(r"""('[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*")""")
_SEPARATOR_STAND_IN = "\ufdd0"  # a code point that Unicode keeps for a program's inner use


class _FieldCache(dict[str, float]):
    """Raw field to stored number. A repeated field costs one dictionary look-up, with no Python frame."""

    def __init__(self, field: Field, separator: str) -> None:
        self.field, self.separator = field, separator

    def __missing__(self, raw: str) -> float:
        text = raw.replace(_MISSING, "?").replace(_SEPARATOR_STAND_IN, self.separator)
        if not arff_tokens.is_whole_value(text):
            raise ValueError(raw)
        self[raw] = self.field.read(arff_tokens.split(text)[0])
        return self[raw]


def _load(block: str, fields: list[Field], separator: str) -> Array | None:
    converters = {
        index: _FieldCache(field, separator).__getitem__
        for index, field in enumerate(fields)
        if field.kind != "numeric"
    }
    try:
        table = np.loadtxt(block.split("\n"), delimiter=separator, converters=converters, comments=None, ndmin=2)
    except ValueError:
        return None
    return table if table.shape[1] == len(fields) else None


def read_plain_block(block: str, fields: list[Field]) -> Array | None:
    """The block as a matrix, or None if any of its rows needs the tokenizer."""
    if not block.strip() or _MISSING in block or _SEPARATOR_STAND_IN in block:
        return None
    first = _QUOTED_RUN.sub("", block.lstrip().partition("\n")[0])
    separator = "," if "," in first else "\t" if "\t" in first else " "
    block = _BARE_QUESTION_MARK.sub(_MISSING, block)
    table = _load(block, fields, separator)
    if table is None and ("'" in block or '"' in block):
        pieces = _QUOTED_RUN.split(block)
        pieces[1::2] = [piece.replace(separator, _SEPARATOR_STAND_IN) for piece in pieces[1::2]]
        table = _load("".join(pieces), fields, separator)
    return table


def _read_sparse(tokens: list[str], fields: list[Field], row: Array) -> list[str]:
    if "}" not in tokens:
        raise ValueError("the sparse row has no closing brace")
    end, previous = tokens.index("}"), -1
    if end % 2 == 0:
        raise ValueError("a sparse row holds pairs of an index and a value")
    for index_token, token in zip(tokens[1:end:2], tokens[2:end:2], strict=True):
        text = arff_tokens.text_of(index_token)
        if not text.removeprefix("+").isdecimal() or not previous < int(text) < len(fields):
            raise ValueError(f"the sparse index {text!r} is not a rising whole number below {len(fields)}")
        previous = int(text)
        row[previous] = fields[previous].read(token)
    return tokens[end + 1 :]


def read_row(tokens: list[str], fields: list[Field], row: Array) -> tuple[float, str | None]:
    """Fill `row`, which starts as zeros. Returns its weight, and the one surplus value that Weka would drop."""
    if tokens[0] == "{":
        rest = _read_sparse(tokens, fields, row)
    elif len(tokens) < len(fields):
        raise ValueError(f"the row has {len(tokens)} values for {len(fields)} attributes; write ? for a missing value")
    else:
        row[:] = [field.read(token) for field, token in zip(fields, tokens, strict=False)]
        rest = tokens[len(fields) :]
    if len(rest) == 3 and rest[0] == "{" and rest[2] == "}":
        weight = arff_tokens.number_of(arff_tokens.text_of(rest[1]))
        if math.isnan(weight):
            raise ValueError("the row's weight is not a number")
        return weight, None
    if len(rest) > 1:
        raise ValueError(f"the row has {len(rest)} more values than the {len(fields)} attributes")
    return 1.0, rest[0] if rest else None
