"""A learner's parameters, declared once as dataclass fields.

The estimator's arguments, the command-line flags, the Weka options and the Explorer's editors all come from these.
"""

import csv
import io
import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from pyweka_moea.data.time_order import TimeSplit
from pyweka_moea.data.values import label_text, number_text
from pyweka_moea.errors import InputError, suggestion

Kind = Literal[
    "whole", "real", "reals", "boolean", "choice", "name", "names", "text", "weights", "directions", "codes", "seed",
    "switch", "costs", "folds",
]  # fmt: skip
BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _split(text: str, delimiter: str = ",") -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), []) if text else []


def _join(items: Iterable[str], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(items)
    return line.getvalue().removesuffix("\r\n")


def function_name(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    kind: Kind
    help: str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    takes_function: bool = False  # in Python, in place of a choice

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def full_help(self) -> str:
        return f"{self.help} One of {', '.join(self.choices)}." if self.choices else self.help

    def _refuse(self, value: Any, expected: str) -> InputError:
        return InputError(f"{self.name} must be {expected}, not {value!r}")

    def _number(self, value: Any) -> Any:
        whole = self.kind in ("whole", "seed", "folds")
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not abs(value) < 1e300 or (whole and value != int(value)):
            raise self._refuse(value, "a whole number" if whole else "a number")
        if value < self.low:
            raise self._refuse(value, f"at least {number_text(self.low)}")
        if value > self.high:
            raise self._refuse(value, f"at most the limit of {self.high:,}")
        return int(value) if whole else float(value)

    def _numbers(self, value: Any) -> list[float]:
        several = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return sorted({self._number(number) for number in several})

    def _costs(self, value: Any) -> list[list[Any]]:
        """Pairs of the names that come together and their cost, since JSON has no tuple for a key."""
        try:
            given = value.items() if hasattr(value, "items") else value
            pairs = [([names] if isinstance(names, str) else list(map(str, names)), cost) for names, cost in given]
        except (TypeError, ValueError):
            raise self._refuse(value, "a cost for some attributes (troponin=25,sodium+urea=8)") from None
        return [[names, self._number(cost)] for names, cost in pairs]

    def checked(self, value: Any) -> Any:
        """The value as plain data, or a message that says what is allowed."""
        if value is None and (self.default is None or self.kind == "seed" or self.name == "n_jobs"):
            return None
        if self.kind == "seed" and isinstance(value, np.random.RandomState | np.random.Generator):
            return int.from_bytes(value.bytes(4), "little") >> 1
        if self.kind == "switch":
            return bool(value)
        if self.takes_function and callable(value):
            return value
        if self.kind == "boolean":
            if not isinstance(value, bool | np.bool_):
                raise self._refuse(value, "true or false")
            return bool(value)
        if self.kind == "reals":
            return self._numbers(value)
        if self.kind == "folds" and isinstance(value, str):
            if not value.startswith("time"):
                raise self._refuse(value, "a number of folds, or time:COLUMN")
            TimeSplit.parse(value)
            return value
        if self.kind == "costs":
            return self._costs(value)
        if self.kind == "codes":
            if not isinstance(value, dict):
                raise self._refuse(value, "some codes for some attributes (months=-7,months=-8,income=999), or none")
            return {str(name): self._numbers(codes) for name, codes in value.items()}
        if self.kind == "choice":
            if not isinstance(value, str) or value not in self.choices:
                raise InputError(f"{self.name} cannot be {value!r}; {suggestion(str(value), self.choices)}")
            return value
        if self.kind == "name":
            return label_text(value)
        if self.kind == "text":
            if not isinstance(value, str):
                raise self._refuse(value, "text")
            return value
        if self.kind == "directions":
            if not isinstance(value, dict) or not all(np.isscalar(d) and d in (-1, 0, 1) for d in value.values()):
                raise self._refuse(value, "a direction of 1 or -1 for some attributes (debt=1,age=-1)")
            return {str(name): int(direction) for name, direction in value.items()}
        if self.kind == "names":
            if not isinstance(value, Iterable):
                raise self._refuse(value, "a list of attribute names")
            return [value] if isinstance(value, str) else [str(name) for name in value]
        if self.kind == "weights":
            if isinstance(value, str) and value == "balanced":
                return value
            factors = value.values() if isinstance(value, dict) else [None]
            if not all(isinstance(factor, numbers.Real) and 0 <= float(factor) < math.inf for factor in factors):
                raise self._refuse(value, "'balanced', or a weight of zero or more for some classes (yes=3,no=1)")
            return {label_text(label): float(factor) for label, factor in value.items()}
        return self._number(value)

    def parse(self, text: str) -> Any:
        value: Any = text
        try:
            if self.kind == "codes" and text.lower() == "none":
                value = {}
            elif text == "" or (text.lower() == "none" and self.kind not in ("name", "names")):
                value = None
            elif self.kind == "names":
                value = _split(text)
            elif self.kind == "boolean":
                value = BOOLEANS.get(text.lower(), text)
            elif self.kind == "reals":
                value = [float(item) for item in _split(text)]
            elif self.kind == "codes":
                codes: dict[str, list[float]] = {}
                for name, code in (item.rsplit("=", 1) for item in _split(text)):
                    codes.setdefault(name, []).extend([float(code)] if code else [])
                value = codes
            elif self.kind == "costs":
                pairs = (item.rsplit("=", 1) for item in _split(text))
                value = [(_split(names, "+"), float(cost)) for names, cost in pairs]
            elif self.kind in ("weights", "directions"):
                value = {name: float(factor) for name, factor in (item.rsplit("=", 1) for item in _split(text))}
            elif self.kind not in ("choice", "name", "text"):
                value = int(text) if text.lstrip("-").isdecimal() else float(text)
        except (ValueError, csv.Error):
            pass  # the text stays text, and `checked` says what was expected
        return self.checked(value)

    def spell(self, value: Any) -> str:
        """The inverse of `parse`."""
        if callable(value):
            return function_name(value)
        if isinstance(value, bool):
            return str(value).lower()
        if self.kind == "costs" and value is not None:
            return _join(f"{_join(names, '+')}={number_text(cost)}" for names, cost in value)
        if self.kind == "codes" and value is not None:
            texts = {name: list(map(number_text, codes)) or [""] for name, codes in value.items()}
            return _join(f"{name}={text}" for name in texts for text in texts[name]) or "none"
        if isinstance(value, dict):
            return _join(f"{name}={number_text(factor)}" for name, factor in value.items())
        return "" if value is None else _join(map(label_text, value)) if isinstance(value, list) else label_text(value)


def parameter(default: Any, kind: Kind, help: str, **bounds: Any) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help, **bounds})


def parameters_of(settings: Any, switches: bool = False) -> list[Parameter]:
    """Only Python callers use the switches."""
    declared = [Parameter(f.name, f.default, **f.metadata) for f in fields(settings)]
    return [p for p in declared if switches or p.kind != "switch"]


def checked_options(settings: Any) -> dict[str, Any]:
    options = {p.name: p.checked(getattr(settings, p.name)) for p in parameters_of(settings)}
    if options.get("n_jobs") == 0:
        raise InputError("n_jobs cannot be 0; use -1 for every core")
    return options
