"""Conditions as SQL tests, in each database's own terms. Names and labels are always quoted.

A model does not know the types of a database's columns, so each template must be right for all that could hold the
attribute: a number may be a 32-bit float or text, a label a decimal or a boolean, and a date may have a zone or none.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.data.units import missing_values
from pyweka_moea.data.values import date_text, number_text
from pyweka_moea.errors import InputError, option, suggestion
from pyweka_moea.export.scoring import typical_steps
from pyweka_moea.export.values import TRUTHS, float32_bound, is_exact_by_division, label_numbers, signs_and_bounds
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope

ALWAYS, NEVER = "1 = 1", "1 = 0"
_DATE_RANGE = (-62_135_596_800_000, 253_402_300_800_000)
_EXACT_DIGITS = 15  # a decimal literal with more may become another double than Python's


@dataclass(frozen=True)
class Dialect:
    """With no name, the plain SQL that SQLite, DuckDB and PostgreSQL all run. Templates take the column as `{0}`."""

    name: str = ""
    # DuckDB and PostgreSQL rank NaN above every number, and SQLite ranks text there.
    number: str = "CASE WHEN {0} = CAST({0} AS DOUBLE PRECISION) THEN NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN') END"
    # COALESCE gives its first argument the column's type, and a 32-bit float cannot hold this one.
    is_float32: str = "CAST(COALESCE(16777217, {0}) AS BIGINT) = 16777216"
    real: str = "CAST({0} AS DOUBLE PRECISION)"
    text: str = "CAST({0} AS TEXT)"
    label: str = "{0}"
    without_zeros: str = "RTRIM(RTRIM({0}, '0'), '.')"
    bit: str = ""  # how a BIT column's 0 or 1 reads as text
    instant: str = ""  # in UTC if it has a zone, and as written if it has none
    instant_literal: str = "TIMESTAMP '{0}'"
    seconds: str = ""  # of a time of day or a duration, either of which may pass 24 hours
    greatest: str = ""
    least: str = ""
    nth_highest: str = ""  # of a list, where a subquery would be slow
    uncached: str = ""  # ends a subquery's ORDER BY
    floor: str = "CAST(FLOOR({0}) AS INTEGER)"  # of a number that is not negative
    nul: str = " || CHAR(0) || "  # in a literal it would end the statement early in a C client

    def column(self, attribute: Attribute) -> str:
        if "\0" in attribute.name:
            raise InputError(f"SQL cannot name the column {attribute.name!r}")
        return self.identifier(attribute.name)

    def identifier(self, name: str) -> str:
        # SQLite reads a double-quoted name that it cannot find as text, and says nothing.
        return exp.to_identifier(name, quoted=True).sql("mysql" if self.name == "sqlite" else self.name)

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return self.nul.join(exp.Literal.string(part).sql(self.name) for part in value.split("\0"))
        if isinstance(value, float):
            text = number_text(value)
            return text + "e0" if significant_digits(value) > _EXACT_DIGITS and "e" not in text else text
        return str(value).upper()

    def highest(self, values: list[str]) -> str:
        if not self.greatest and len(values) > 1:
            raise InputError(f"databases spell the highest of several totals in different ways: {_name_one()}")
        return values[0] if len(values) == 1 else f"{self.greatest}({', '.join(values)})"

    def clip(self, value: str, least: str, most: str) -> str:
        if self.greatest:
            return f"{self.greatest}({least}, {self.least}({most}, {value}))"
        return f"CASE WHEN {value} < {least} THEN {least} WHEN {value} > {most} THEN {most} ELSE {value} END"

    def _among_numbers(self, attribute: Attribute, numbers: list[str]) -> str:
        """A decimal column writes 3 as 3.00, and a boolean one 1 as true."""
        text = self.text.format(self.column(attribute))
        shortest = f"CASE WHEN {text} LIKE '%._%' THEN {self.without_zeros.format(text)} ELSE LOWER({text}) END"
        truths = [number for number in numbers if number in TRUTHS]
        spellings = [self.literal(spelling) for spelling in (*numbers, *map(TRUTHS.get, truths))]
        return _one_of(self.label.format(shortest), spellings + [self.bit.format(n) for n in truths if self.bit])

    def among(self, attribute: Attribute, codes: Iterable[int]) -> str:
        """Whether the column holds one of these labels."""
        numbers, column = label_numbers(attribute), self.column(attribute)
        labels = {code: attribute.values[code] for code in codes}
        as_numbers = [numbers[code] for code in labels if code in numbers]
        as_texts = [
            self.literal(label)
            for code, label in labels.items()
            if code not in numbers or label.lower() not in (numbers[code], TRUTHS.get(numbers[code]))
        ]
        tests = [self._among_numbers(attribute, as_numbers)] if as_numbers else []
        if as_texts:
            tests.append(_one_of(self.label.format(self.text.format(column) if numbers else column), as_texts))
        return any_of(tests)

    def _label_test(self, condition: Condition, attribute: Attribute, is_known: bool) -> str:
        """A label that training lacked is missing, so the test lists the labels that do not go as a missing value."""
        codes = condition.codes(attribute)
        others = sorted(set(range(len(attribute.values))) - set(codes))
        if not (len(others) < len(codes) if is_known else condition.if_missing):
            return self.among(attribute, codes)
        return f"({self.among(attribute, others)}) IS NOT TRUE" if others else ALWAYS

    def _bound(self, attribute: Attribute, sign: str, bound: float) -> str:
        if attribute.kind == "date":
            if not _DATE_RANGE[0] <= bound < _DATE_RANGE[1]:
                raise InputError(f"SQL's dates are of the years 1 to 9999, and a bound on {attribute.name!r} is not")
            return self.instant_literal.format(date_text(bound))
        literal, narrow = self.literal(float(bound)), float32_bound(sign, bound)
        if narrow is None or attribute.unit or not self.is_float32:
            return literal
        is_float32 = self.is_float32.format(self.column(attribute))
        return f"CASE WHEN {is_float32} THEN {self.literal(narrow)} ELSE {literal} END"

    def value(self, attribute: Attribute) -> str:
        """A number, a date or a time, which is NULL wherever Python would find it missing."""
        column = self.column(attribute)
        text = self.text.format(column)
        template = self.instant if attribute.kind == "date" else self.seconds if attribute.unit else self.number
        if not template:
            raise InputError(
                f"databases read dates and times, as in {attribute.name!r}, in different ways: {_name_one()}"
            )
        value = template.format(f"REPLACE({text}, '%', '')" if attribute.percent and self.name else column)
        for code in missing_values(attribute):
            value = f"NULLIF({value}, {self._bound(attribute, '=', code)})"
        words = [word for word in attribute.missing if not missing_values(replace(attribute, missing=(word,)))]
        if words:  # a cast would fail on them
            value = f"CASE WHEN NOT {_one_of(text, list(map(self.literal, words)))} THEN {value} END"
        return value

    def test(self, condition: Condition, attribute: Attribute, is_known: bool = False) -> str:
        """True where the condition holds; false or NULL elsewhere. `is_known`: the row has one of training's labels."""
        if attribute.is_coded:
            return self._label_test(condition, attribute, is_known)
        value = self.value(attribute)
        if condition.allows_no_value:
            return f"{value} IS NULL"
        if condition.special:
            present = _one_of(value, [self._bound(attribute, "=", code) for code in condition.special])
        else:
            bounds = signs_and_bounds(condition, attribute)
            tests = [f"{value} {sign} {self._bound(attribute, sign, bound)}" for sign, bound in bounds]
            present = " AND ".join(tests) or f"{value} IS NOT NULL"
        return f"({present}) IS NOT FALSE" if condition.if_missing else present

    def slope_cases(self, slope: Slope, attribute: Attribute) -> list[tuple[str, str]]:
        """Tests on a number, a date or a time, each with its steps. The first that holds decides, or there are none."""
        value = self.value(attribute)
        cases = [(f"{value} IS NULL", str(typical_steps(slope, attribute)))]
        is_plain_number = attribute.kind == "numeric" and not (attribute.unit or attribute.percent)
        if is_plain_number:  # past the test for a missing value, a cast is enough
            value = self.real.format(self.column(attribute))
        if attribute.special:
            cases.append((_one_of(value, [self._bound(attribute, "=", code) for code in attribute.special]), "0"))
        sign = "<" if slope.falls else ">="
        reached = [f"{value} {sign} {self._bound(attribute, sign, step.bounds[0])}" for step in slope.conditions()]
        if is_plain_number and slope.n_steps > 2 and is_exact_by_division(slope):
            above_low = f"{value} {'+' if slope.low < 0 else '-'} {self.literal(abs(float(slope.low)))}"
            quotient = self.floor.format(f"({above_low}) / {self.literal(float(slope.step))}")
            if slope.falls:
                quotient = f"{slope.n_steps} - {quotient}"
            return [*cases, (reached[-1], str(slope.n_steps)), (reached[0], quotient)]
        return cases + [(reached[steps - 1], str(steps)) for steps in range(slope.n_steps, 0, -1)]


def _name_one() -> str:
    return f"name a dialect, with {option('dialect')}: sqlite, duckdb, postgres or mysql"


def _one_of(value: str, literals: list[str]) -> str:
    return f"{value} = {literals[0]}" if len(literals) == 1 else f"{value} IN ({', '.join(literals)})"


def any_of(tests: list[str]) -> str:
    return f"({' OR '.join(tests)})" if len(tests) > 1 else tests[0] if tests else NEVER


def _utc_instant(has_zone: str) -> str:
    """A cast between the timestamps with a zone and without would follow the connection's zone."""
    zoned = has_zone.format("CAST({0} AS TEXT)", "':[0-9. ]+[-+A-Z]'")
    return f"CASE WHEN {zoned} THEN CAST({{0}} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' ELSE CAST({{0}} AS TIMESTAMP) END"


_TYPED = Dialect(
    number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
    seconds="EXTRACT(EPOCH FROM CAST(CAST({0} AS TEXT) AS INTERVAL))",
    greatest="GREATEST",
    least="LEAST",
    nul=" || CHR(0) || ",
)
_SQLITE_NUMBER = "WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL)"
_MYSQL_NUMBER = "WHEN {0} <> 0 OR CAST({0} AS CHAR) RLIKE '[0-9[:cntrl:]]' THEN {0} + 0e0"  # it takes 'NA' for 0
DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        number=f"CASE {_SQLITE_NUMBER} END",
        is_float32="",
        label="{0} COLLATE BINARY",
        instant="JULIANDAY({0})",
        instant_literal="JULIANDAY('{0}')",
        seconds=f"CASE {_SQLITE_NUMBER} WHEN {{0}} LIKE '%:%' THEN 3600 * CAST({{0}} AS INTEGER)"
        " + 60 * SUBSTR({0}, INSTR({0}, ':') + 1, 2) + SUBSTR({0}, INSTR({0}, ':') + 4) END",
        greatest="MAX",
        least="MIN",
        floor="CAST({0} AS INTEGER)",
    ),
    "duckdb": replace(
        _TYPED,
        name="duckdb",
        nth_highest="LIST_REVERSE_SORT([{0}])[{1}]",
        is_float32="TYPEOF({0}) = 'FLOAT'",
        instant=_utc_instant("REGEXP_MATCHES({}, {})"),
    ),
    "postgres": replace(
        _TYPED, name="postgres", is_float32="PG_TYPEOF({0}) = 'real'::REGTYPE", instant=_utc_instant("{} ~ {}")
    ),
    "mysql": Dialect(
        "mysql",
        number=f"CASE {_MYSQL_NUMBER} END",
        is_float32="CAST({0} AS CHAR) + 0 <> {0}",  # only a FLOAT loses digits as text
        real="CAST({0} AS DOUBLE)",
        text="CAST({0} AS CHAR)",
        label="CAST(CAST({0} AS CHAR) AS BINARY)",  # its usual collations ignore case, accents and trailing spaces
        without_zeros="TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {0}))",
        bit="0x0{0}",
        instant="CASE WHEN {0} RLIKE ':.*[-+]' THEN CONVERT_TZ(LEFT({0}, LENGTH({0}) - 6), RIGHT({0}, 6), '+00:00')"
        " ELSE CAST({0} AS DATETIME(6)) END",
        instant_literal="CAST('{0}' AS DATETIME(6))",
        seconds=f"CASE WHEN {{0}} LIKE '%:%' THEN TIME_TO_SEC({{0}}) {_MYSQL_NUMBER} END",
        greatest="GREATEST",
        least="LEAST",
        uncached=", RAND()",  # or MariaDB gives the label 'a' the answer that it found for 'A'
        floor="FLOOR({0})",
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
