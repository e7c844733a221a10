"""Reads one ARFF row, dense or sparse, from its tokens."""

import math

from pyweka_moea.data.dataset import Array
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.header import Field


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


def row_texts(tokens: list[str], width: int) -> list[str]:
    """The values of a row that has been read without error, as they were typed."""
    if tokens[0] != "{":
        return ["" if token == "?" else token.strip("'\"") for token in tokens[:width]]
    end, row = tokens.index("}"), ["0"] * width
    for index, token in zip(tokens[1:end:2], tokens[2:end:2], strict=True):
        row[int(arff_tokens.text_of(index))] = token
    return row_texts(row, width)
