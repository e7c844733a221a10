"""A model as one SQL expression over a table's columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, unused_name
from pyweka_moea.errors import InputError, listed, suggestion
from pyweka_moea.export.dialects import ALWAYS, NEVER, Dialect, dialect_named
from pyweka_moea.export.links import Language, linked
from pyweka_moea.export.scoring import OF_A_CLASS, Lines, Premise, Reason, Scoring, Term, checked_n_reasons
from pyweka_moea.export.values import note_percentage
from pyweka_moea.structure.condition import Condition

MANY_LABELS = 20
_REASON = re.compile(r"reason_([0-9]{1,9})")


@dataclass(frozen=True)
class _SqlWriter(Language[str]):
    scoring: Scoring
    dialect: Dialect
    is_known: Mapping[int, bool] = field(default_factory=dict)  # by attribute: whether the row's label is training's

    def test(self, condition: Condition) -> str:
        is_known = self.is_known.get(condition.attribute)
        if is_known is False:
            return ALWAYS if condition.if_missing else NEVER
        return self.dialect.test(condition, self.scoring.schema.attributes[condition.attribute], bool(is_known))

    def premise(self, premise: Premise) -> str:
        return " AND ".join(map(self.test, premise))

    def first_match(self, results: list[str]) -> str:
        premises = self.scoring.premises[:-1]
        lines = [f"  WHEN {self.premise(p)} THEN {result}" for p, result in zip(premises, results, strict=False)]
        return "\n".join(["CASE", *(lines or ["  WHEN 1 = 0 THEN NULL"]), f"  ELSE {results[-1]}", "END"])

    def term(self, term: Term, points: int) -> str:
        gain = str(points)
        if slope := term.slope:
            attribute = self.scoring.schema.attributes[slope.attribute]
            if attribute.is_coded:
                cases = [(self.test(rung), str(steps)) for rung, steps in term.rungs(self.scoring.schema)]
            else:
                cases = self.dialect.slope_cases(slope, attribute)
            gain = f"{points} * CASE {' '.join(f'WHEN {test} THEN {steps}' for test, steps in cases)} ELSE 0 END"
        return f"CASE WHEN {self.premise(term.premise)} THEN {gain} ELSE 0 END" if term.premise else gain

    def points(self, lines: Lines, start: int = 0) -> str:
        terms = [self.term(term, points) for term, points in lines.items() if term != Term(())]
        start += lines.get(Term(()), 0)
        terms = [str(start), *terms] if start or not terms else terms
        return "(\n  " + "\n  + ".join(terms) + "\n)"

    def winner(self, results: list[str]) -> str:
        """Of a model that adds points: the result that belongs to the predicted class."""
        scoring = self.scoring
        if scoring.schema.is_scalar:
            (lowest, _), *higher = scoring.class_starts
            branches = [f"WHEN {self.total()} >= {least} THEN {results[label]}" for label, least in reversed(higher)]
            return "\n".join(["CASE", *branches, f"ELSE {results[lowest]} END"]) if higher else results[lowest]
        if scoring.n_classes == 2:
            label = 1 if scoring.subject is None else scoring.subject
            least = scoring.least_winning_lead(label)
            lead = self.lead(label, 1 - label)
            return f"CASE WHEN {lead} >= {least} THEN {results[label]} ELSE {results[1 - label]} END"
        # The fractions in `start` only let the first of equals win, as CASE does.
        totals = [self.points(scoring.total(label), int(start)) for label, start in enumerate(np.ceil(scoring.start))]
        branches = [f"WHEN {total} THEN {result}" for total, result in zip(totals, results, strict=True)]
        return "\n".join([f"CASE {self.dialect.highest(totals)}", *branches, "END"])

    def total(self) -> str:
        return self.points(self.scoring.total(0))

    def lead(self, label: int, other: int) -> str:
        return self.points(self.scoring.lead(label, other))

    def wins(self, label: int) -> str:
        results = [str(int(each == label)) for each in range(self.scoring.n_classes)]
        return self.dialect.real.format(self.winner(results))

    def own_name(self, wanted: str) -> str:
        """A subquery's column must not hide one of the table's."""
        taken = {attribute.name.lower() for attribute in self.scoring.schema.attributes}
        return self.dialect.identifier(unused_name(wanted, taken))

    def by_band(self, values: Sequence[float]) -> str:
        """As a subquery, since CASE would repeat the total for each band."""
        start = self.own_name("band_start")
        margin = self.own_name("band_margin")
        first, *others = (self.dialect.real.format(self.number(value)) for value in values)
        rows = [f"SELECT {least}, {value}" for least, value in zip(self.scoring.band_starts, others, strict=True)]
        bands = "\n  UNION ALL ".join([f"SELECT {-(2**31) + 1} AS {start}, {first} AS {margin}", *rows])
        last_reached = f"WHERE {start} <= {self.total()} ORDER BY {start} DESC{self.dialect.uncached} LIMIT 1"
        return f"(SELECT {margin} FROM (\n  {bands}\n) AS bands {last_reached})"

    def number(self, value: float) -> str:
        return self.dialect.literal(value)

    def line(self, scale: float, x: str, offset: float) -> str:
        text = f"{self.dialect.real.format(self.number(scale))} * {x}"
        return f"({text} {'-' if offset < 0 else '+'} {self.number(abs(offset))})" if offset else f"({text})"

    def sum(self, parts: Sequence[str]) -> str:
        return f"({' + '.join(parts)})"

    def product(self, x: str, y: str) -> str:
        return f"({x} * {y})"

    def reciprocal(self, x: str) -> str:
        return f"1 / {x}"

    def exp(self, x: str) -> str:
        return f"EXP({x})"

    def clip(self, x: str, least: float, most: float) -> str:
        return self.dialect.clip(x, self.number(least), self.number(most))

    def by_rule(self, values: Array) -> str:
        return self.dialect.real.format(self.first_match(list(map(self.dialect.literal, values.tolist()))))

    def output(self, position: int) -> str:
        """One column of `Model.distribution`."""
        return self.by_rule(self.scoring.outcomes[:, position]) if self.scoring.is_list else linked(self, position)

    def probability(self, label: int | None) -> str:
        if label is not None:
            return self.output(label)
        if self.scoring.is_list:
            return self.by_rule(self.scoring.outcomes.max(axis=1))
        return self.dialect.highest([self.output(each) for each in range(self.scoring.n_classes)])

    def highest_total(self, label: int | None) -> str:
        labels = range(len(self.scoring.start)) if label is None else [label]
        return self.dialect.highest([self.points(self.scoring.total(each)) for each in labels])

    def rescaled(self, total: str) -> str:
        line = self.scoring.score_line
        return total if line is None else self.line(line[1], total, line[0])

    def rule(self) -> str:
        return self.first_match([str(number + 1) for number in range(len(self.scoring.premises))])

    def predicted(self) -> str:
        scoring = self.scoring
        schema = scoring.schema
        if schema.exposure is not None:
            return f"{self.output(0)} * {self.dialect.value(schema.attributes[schema.exposure])}"
        if not schema.has_classes:
            return self.output(0)
        labels = list(map(self.dialect.literal, schema.class_labels.tolist()))
        if scoring.is_list:
            return self.first_match([labels[label] for label in scoring.decide(scoring.outcomes)])
        return self.winner(labels)

    def nth_highest(self, keys: list[str], rank: int) -> str:
        if self.dialect.nth_highest:
            return self.dialect.nth_highest.format(",\n".join(keys), rank)
        place = self.own_name("place")
        choices = [f"WHEN {number} THEN {key}" for number, key in enumerate(keys)]
        places = " UNION ALL SELECT ".join([f"SELECT 0 AS {place}", *map(str, range(1, len(keys)))])
        ranking = f"FROM ({places}) AS places ORDER BY 1 DESC{self.dialect.uncached} LIMIT 1 OFFSET {rank - 1}"
        return "\n".join([f"(SELECT CASE {place}", *choices, f"END {ranking})"])

    def reason(self, rank: int, reasons: dict[str, Reason]) -> str:
        """Reasons are sorted by `code + base * lost`, so of equal losses the one with the highest code is first.

        Spare keys lose nothing and have the highest code of all. They stand for no reason.
        """
        if rank > len(reasons):
            return self.dialect.text.format("NULL")
        base = len(reasons) + 1
        keys, texts = [], []
        for code, (text, reason) in enumerate(reversed(reasons.items())):
            keys.append(f"{code} + {base} * {self.points(self.scoring.lost(reason), -reason.least)}")
            texts.append(f"  WHEN {code} THEN {self.dialect.literal(text)}")
        ranked = self.nth_highest(keys + [str(base - 1)] * rank, rank)
        return "\n".join([f"CASE {ranked} % {base}", *texts, "END"])


def _shortest(writer: _SqlWriter, write: Callable[[_SqlWriter], str]) -> str:
    """A label that training lacked is missing, so `not in {a, b}` may have to list all the others.

    Where it is shorter, the expression asks once whether a label is known, and each test lists only its own.
    """
    attributes = writer.scoring.schema.attributes
    text = write(writer)
    for index in writer.scoring.used_attributes:
        attribute = attributes[index]
        if len(attribute.values) < MANY_LABELS or index <= max(writer.is_known, default=-1):
            continue
        known, unknown = (replace(writer, is_known={**writer.is_known, index: answer}) for answer in (True, False))
        test = writer.dialect.among(attribute, range(len(attribute.values)))
        if len(test) + len(write(known)) + len(write(unknown)) < len(text):
            return f"CASE WHEN {test}\nTHEN {_shortest(known, write)}\nELSE {_shortest(unknown, write)}\nEND"
    return text


def _writers(scoring: Scoring, label: int | None) -> dict[str, Callable[[_SqlWriter], str]]:
    """How to write each output that this model has, but for its reasons."""
    schema = scoring.schema
    writers: dict[str, Callable[[_SqlWriter], str]] = {"predicted": _SqlWriter.predicted}
    if schema.has_classes:
        writers["class"] = _SqlWriter.predicted
        writers["probability"] = lambda writer: writer.probability(scoring.subject if label is None else label)
    for position, name in enumerate(scoring.output_names):
        writers[name] = partial(_SqlWriter.output, position=position)
    if scoring.is_list:
        return writers | {"rule": _SqlWriter.rule}
    total = partial(_SqlWriter.highest_total, label=schema.positive if label is None else label)
    return writers | {"points": lambda writer: writer.rescaled(total(writer)), "total": total}


def _refuse(scoring: Scoring, output: str, known: list[str]) -> None:
    if output in ("points", "total"):
        raise InputError(f"a {scoring.form} has no points; ask for {listed(known)}")
    if output == "rule":
        raise InputError(f"no one rule decides a row in this model; ask for {listed(known)}")
    known = [*known, "reason_1", "reasons"] if scoring.has_reasons else known
    raise InputError(f"SQL cannot give the output {output!r} of this model; {suggestion(output, known)}")


def sql_expression(
    scoring: Scoring, output: str, dialect: str | None, of: Any, n_reasons: int, wording: Mapping[str, str] | None
) -> str:
    writer = _SqlWriter(scoring, dialect_named(dialect))
    for index in scoring.used_attributes:
        note_percentage(scoring.schema.attributes[index], "SQL")
    of_a_class = OF_A_CLASS[:1] if scoring.schema.is_scalar else OF_A_CLASS  # ordered classes share one total
    if of is not None and not (output in of_a_class and scoring.schema.has_classes):
        raise InputError(f"only a class's probability or points can be of one class, not the output {output!r}")

    def reason(rank: int) -> str:
        return _shortest(writer, partial(_SqlWriter.reason, rank=rank, reasons=scoring.worded_reasons(wording)))

    if output == "reasons":
        return ",\n".join(f"{reason(rank)} AS reason_{rank}" for rank in range(1, checked_n_reasons(n_reasons) + 1))
    if match := _REASON.fullmatch(output):
        return reason(checked_n_reasons(int(match[1])))
    if wording is not None:
        raise InputError(f"a wording is for reasons, and not for the output {output!r}")
    label = None if of is None else scoring.schema.class_position(of, "of")
    writers = _writers(scoring, label)
    if output not in writers:
        _refuse(scoring, output, list(writers))
    is_for_other_class = label is not None and scoring.schema.positive not in (None, label)
    if output != "probability" and scoring.combination == "SUM" and is_for_other_class:
        raise InputError("a scorecard for two classes has points for the positive one alone")
    return _shortest(writer, writers[output])
