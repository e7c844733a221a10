"""Reads an ARFF header into one value reader for each attribute."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Attribute, Kind
from pyweka_moea.data.matching import find_names
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.java_dates import DEFAULT_PATTERN, DateFormat


class KeelRoles(NamedTuple):
    """The names on KEEL's @inputs and @outputs lines."""

    inputs: list[str]
    outputs: list[str]


class Field:
    """One declared attribute, which turns tokens into the numbers that its column stores."""

    def __init__(self, name: str, kind: Kind, labels: tuple[str, ...] = (), pattern: str = DEFAULT_PATTERN) -> None:
        self.name, self.kind = name, kind
        self.codes = {label: code for code, label in enumerate(labels)}
        self.missing = {"?"}
        self._dates = DateFormat(pattern) if kind == "date" else None

    def attribute(self) -> Attribute:
        return Attribute(self.name, self.kind, tuple(self.codes), unit=self._dates.zone if self._dates else "")

    def read(self, token: str) -> float:
        if token in self.missing:
            return MISSING if self.kind in ("nominal", "string") else math.nan
        if token in ("{", "}"):
            raise ValueError(f"expected a value for {self.name!r}, found {token!r}")
        text = arff_tokens.text_of(token)
        if self.kind == "string":
            return self.codes.setdefault(text, len(self.codes))
        if self.kind == "nominal":
            if text not in self.codes:
                raise ValueError(f"{text!r} is not among the values declared for {self.name!r}")
            return self.codes[text]
        try:
            return self._dates.milliseconds(text) if self._dates else arff_tokens.number_of(text)
        except ValueError as error:
            raise ValueError(f"attribute {self.name!r}: {error}") from None


def _labels(name: str, tokens: list[str]) -> tuple[str, ...]:
    if "}" not in tokens:
        raise ValueError(f"the values of {name!r} have no closing brace on this line")
    labels = tuple(map(arff_tokens.text_of, tokens[1 : tokens.index("}")]))
    if len(set(labels)) < len(labels):
        raise ValueError(f"{name!r} declares the value {Counter(labels).most_common(1)[0][0]!r} twice")
    return labels


def _skip_nested(name: str, lines: Iterator[list[str]]) -> None:
    for tokens in lines:
        if tokens[0].lower() == "@end" and [arff_tokens.text_of(t).lower() for t in tokens[1:2]] == [name.lower()]:
            return
    raise ValueError(f"the relational attribute {name!r} has no @end")


def _field(tokens: list[str], lines: Iterator[list[str]]) -> Field:
    if len(tokens) < 3:
        raise ValueError("@attribute needs a name and a type")
    name, kind = arff_tokens.text_of(tokens[1]), arff_tokens.text_of(tokens[2]).lower()
    if tokens[2] == "{":
        return Field(name, "nominal", _labels(name, tokens[2:]))
    if kind.partition("[")[0] in ("numeric", "real", "integer"):  # KEEL adds a range
        return Field(name, "numeric")
    if kind == "date":
        has_pattern = len(tokens) > 3 and tokens[3] != "{"
        return Field(name, "date", pattern=arff_tokens.text_of(tokens[3]) if has_pattern else DEFAULT_PATTERN)
    if kind == "relational":
        _skip_nested(name, lines)
    elif kind != "string":
        raise ValueError(f"{name!r} has the unknown type {tokens[2]!r}; use numeric, string, date or {{a,b,...}}")
    return Field(name, "string")


def _declared(tokens: list[str], fields: list[Field]) -> list[str]:
    declared, wanted = [field.name for field in fields], [arff_tokens.text_of(token) for token in tokens]
    found = find_names(declared, wanted, set(wanted))
    if MISSING in found:
        raise ValueError(f"{wanted[found.index(MISSING)]!r} is not declared as an attribute")
    return [declared[index] for index in found]


def read_header(lines: Iterator[list[str]]) -> tuple[str, list[Field], KeelRoles, list[str]]:
    """The relation's name, its fields and roles, and any tokens after @data. `lines` gives each line's tokens."""
    first = next(lines, None)
    if first is None:
        raise ValueError("the file is empty: an ARFF file starts with @relation")
    if first[0].lower() != "@relation":
        raise ValueError(f"expected @relation, found {first[0][:40]!r}")
    if len(first) < 2:
        raise ValueError("@relation needs a name")
    fields: list[Field] = []
    roles = KeelRoles([], [])
    for tokens in lines:
        keyword = tokens[0].lower()
        if keyword == "@data":
            if not fields:
                raise ValueError("no attribute is declared before @data")
            for field in fields if roles.inputs or roles.outputs else ():
                field.missing.add("<null>")
            return " ".join(map(arff_tokens.text_of, first[1:])), fields, roles, tokens[1:]
        if keyword in ("@inputs", "@input", "@outputs", "@output"):
            (roles.inputs if keyword.startswith("@input") else roles.outputs).extend(_declared(tokens[1:], fields))
        elif keyword == "@attribute":
            fields.append(_field(tokens, lines))
        else:
            raise ValueError(f"expected @attribute or @data, found {tokens[0][:40]!r}")
        if len(fields) > limits.MAX_ATTRIBUTES:
            raise ValueError(f"the table has more than the limit of {limits.MAX_ATTRIBUTES:,} attributes")
    raise ValueError("the file ends before @data")
