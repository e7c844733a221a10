"""Conditions as SQL tests, in each database's own terms. Names and labels are always quoted."""

from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.data.units import CLOCK, DURATION, has_zone, iso_text
from pyweka_moea.data.values import DAY_MS, date_text, number_text
from pyweka_moea.errors import InputError, suggestion, warn
from pyweka_moea.export.scoring import is_boolean
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import comparisons

_DATE_RANGE = (-62_135_596_800_000, 253_402_300_800_000)
_EXACT_DIGITS = 15  # a decimal literal with more may become another double than Python's


@dataclass(frozen=True)
class Dialect:
    """With no name, the plain SQL that SQLite, DuckDB and PostgreSQL all run. Templates take the column."""

    name: str = ""
    number: str = "{}"
    label: str = "{}"
    as_text: str = "CAST({} AS VARCHAR(40))"
    instant: str = ""  # for both sides of a comparison, as are the next two
    zoned_instant: str = ""
    clock: str = "{}"
    seconds: str = ""
    real: str = "CAST({} AS DOUBLE PRECISION)"
    greatest: str = ""
    nul: str = " || CHAR(0) || "  # in a literal it would end the statement early in a C client

    def column(self, attribute: Attribute) -> str:
        if "\0" in attribute.name:
            raise InputError(f"SQL cannot name the column {attribute.name!r}")
        # SQLite reads a double-quoted name that it cannot find as text, and says nothing.
        return exp.to_identifier(attribute.name, quoted=True).sql("mysql" if self.name == "sqlite" else self.name)

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return self.nul.join(exp.Literal.string(part).sql(self.name) for part in value.split("\0"))
        if isinstance(value, float):
            text = number_text(value)
            return text + "e0" if significant_digits(value) > _EXACT_DIGITS and "e" not in text else text
        return str(value).upper()

    def _among(self, attribute: Attribute, codes: list[int], is_negated: bool = False) -> str:
        column, labels = self.label.format(self.column(attribute)), [attribute.values[code] for code in codes]
        if is_boolean(attribute):  # held as a boolean, as 0 and 1, or as text
            column = f"LOWER({self.as_text.format(self.column(attribute))})"
            labels = [text for label in labels for text in (label.lower(), "01"[label.lower() == "true"])]
        if len(labels) == 1:
            return f"{column} {'<>' if is_negated else '='} {self.literal(labels[0])}"
        return f"{column} {'NOT IN' if is_negated else 'IN'} ({', '.join(map(self.literal, labels))})"

    def _label_test(self, condition: Condition, attribute: Attribute) -> str:
        """A value that training did not know is missing, so the test lists the known values that pass, or that fail."""
        codes = list(condition.codes(attribute))
        if not condition.if_missing:
            return self._among(attribute, codes) if codes else "1 = 0"
        others = sorted(set(range(len(attribute.values))) - set(codes))
        return f"({self.column(attribute)} IS NULL OR {self._among(attribute, others, True)})" if others else "1 = 1"

    def _date_sides(self, attribute: Attribute, bound: float) -> tuple[str, str]:
        if not _DATE_RANGE[0] <= bound < _DATE_RANGE[1]:
            raise InputError(f"SQL's dates are of the years 1 to 9999, and a bound on {attribute.name!r} is not")
        column, text = self.column(attribute), date_text(bound)
        if has_zone(attribute) and self.zoned_instant:
            return self.zoned_instant.format(column), self.zoned_instant.format(f"'{iso_text(attribute, bound)}'")
        if self.instant:
            return self.instant.format(column), self.instant.format(f"'{text}'")
        if has_zone(attribute):
            warn(f"{attribute.name!r} has a time zone, which SQLite heeds only if the dialect is named")
            return column, f"'{iso_text(attribute, bound)}'"
        if bound % DAY_MS == 0:
            return column, f"'{text}'"
        # As text, with or without a T. The bound drops its trailing zeros, since the column's values may have too.
        text = text.rstrip("0") if bound % 1000 else text.removesuffix(":00")
        return f"REPLACE({self.as_text.format(column)}, 'T', ' ')", f"'{text}'"

    def _comparisons(self, condition: Condition, attribute: Attribute) -> list[str]:
        column = self.column(attribute)
        # A database may hold finer times than Python's milliseconds, so dates keep their bounds as they are held.
        held = [(sign, bound) for sign, bound in ((">=", condition.low), ("<", condition.high)) if bound is not None]
        tests = []
        for sign, bound in held if attribute.kind == "date" else comparisons(condition.low, condition.high, attribute):
            if attribute.kind == "date":
                left, right = self._date_sides(attribute, bound)
            elif attribute.unit == CLOCK:
                left, right = self.clock.format(column), self.clock.format(f"'{iso_text(attribute, bound)}'")
            else:
                left, right = self._value(attribute), self.literal(float(bound))
            tests.append(f"{left} {sign} {right}")
        return tests

    def _value(self, attribute: Attribute) -> str:
        column = self.column(attribute)
        if attribute.unit == DURATION and not self.seconds:
            warn(f"the SQL takes {attribute.name!r} to be a number of seconds")
        if attribute.unit == DURATION:
            return (self.seconds or "{}").format(column)
        return column if attribute.kind == "date" or attribute.unit else self.number.format(column)

    def test(self, condition: Condition, attribute: Attribute) -> str:
        """True where the condition holds; false or NULL elsewhere."""
        if attribute.is_coded:
            return self._label_test(condition, attribute)
        if condition.allows_no_value:
            return f"{self._value(attribute)} IS NULL"
        present = " AND ".join(self._comparisons(condition, attribute)) or f"{self._value(attribute)} IS NOT NULL"
        return f"({present} OR {self._value(attribute)} IS NULL)" if condition.if_missing else present


_TYPED = Dialect(
    number="NULLIF(CAST({} AS DOUBLE PRECISION), 'NaN')",  # these two rank NaN above every number
    instant="CAST({} AS TIMESTAMP)",
    zoned_instant="CAST({} AS TIMESTAMPTZ)",
    clock="CAST({} AS TIME)",
    seconds="EXTRACT(EPOCH FROM {})",
    greatest="GREATEST",
    nul=" || CHR(0) || ",
)
DIALECTS = {
    "sqlite": Dialect(
        "sqlite", instant="JULIANDAY({})", zoned_instant="JULIANDAY({})", clock="JULIANDAY({})", greatest="MAX"
    ),
    "duckdb": replace(_TYPED, name="duckdb"),
    "postgres": replace(_TYPED, name="postgres"),
    "mysql": Dialect(
        "mysql",
        label="CAST(CAST({} AS CHAR) AS BINARY)",  # its usual collations ignore case, accents and trailing spaces
        as_text="CAST({} AS CHAR)",
        instant="CAST({} AS DATETIME(6))",
        clock="CAST({} AS TIME(6))",
        real="CAST({} AS DOUBLE)",
        greatest="GREATEST",
        nul=" '\\0' ",
    ),
}


def dialect_named(name: str | None) -> Dialect:
    if name is None:
        return Dialect()
    key = {"postgresql": "postgres", "mariadb": "mysql"}.get(str(name).lower(), str(name).lower())
    if key not in DIALECTS:
        raise InputError(f"there is no SQL dialect {name!r}; {suggestion(key, DIALECTS)}")
    return DIALECTS[key]
