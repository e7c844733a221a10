"""A model as one SQL expression over a table's columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.export.dialects import Dialect, dialect_named
from pyweka_moea.export.scoring import Premise, Scoring
from pyweka_moea.export.values import note_percentage

OUTPUTS = ("class", "probability", "rule", "points")
_MOST_LOG_ODDS = 600  # EXP fails on overflow in PostgreSQL, DuckDB and MySQL


@dataclass(frozen=True)
class _Writer:
    scoring: Scoring
    dialect: Dialect

    def premise(self, premise: Premise) -> str:
        return " AND ".join(self.dialect.test(c, self.scoring.schema.attributes[c.attribute]) for c in premise)

    def label(self, position: int) -> str:
        return self.dialect.literal(self.scoring.schema.class_labels.tolist()[position])

    def first_match(self, results: list[str]) -> str:
        premises = self.scoring.premises[:-1]
        lines = [f"  WHEN {self.premise(p)} THEN {result}" for p, result in zip(premises, results, strict=False)]
        return "\n".join(["CASE", *(lines or ["  WHEN 1 = 0 THEN NULL"]), f"  ELSE {results[-1]}", "END"])

    def sum(self, lines: dict[Premise, int], start: int = 0) -> str:
        terms = [f"CASE WHEN {self.premise(p)} THEN {points} ELSE 0 END" for p, points in lines.items() if p]
        start += lines.get((), 0)
        return "(\n  " + "\n  + ".join([str(start)] * (start != 0 or not terms) + terms) + "\n)"

    def winner(self, results: list[str]) -> str:
        """Of a model that adds points: the result that belongs to the predicted class."""
        scoring = self.scoring
        if scoring.n_classes == 2:
            label = 1 if scoring.subject is None else scoring.subject
            lead, least = self.sum(scoring.lead(label, 1 - label)), scoring.least_winning_lead(label)
            return f"CASE WHEN {lead} >= {least} THEN {results[label]} ELSE {results[1 - label]} END"
        # The fractions in `start` only let the first of equals win, as CASE does.
        totals = [self.sum(scoring.total(label), int(start)) for label, start in enumerate(np.ceil(scoring.start))]
        branches = [f"WHEN {total} THEN {result}" for total, result in zip(totals, results, strict=True)]
        return "\n".join([f"CASE {self.dialect.highest(totals)}", *branches, "END"])

    def odds(self, label: int, against: int) -> str:
        scoring, literal = self.scoring, self.dialect.literal
        lead, head_start = scoring.lead(against, label), scoring.head_start(label, against)
        log_odds = f"{literal(head_start)} - {self.dialect.real.format(literal(scoring.sharpness))} * {self.sum(lead)}"
        if abs(head_start) + scoring.sharpness * sum(map(abs, lead.values())) > _MOST_LOG_ODDS:
            ends = (
                f"WHEN {log_odds} {sign} {end} THEN {end}"
                for sign, end in ((">", _MOST_LOG_ODDS), ("<", -_MOST_LOG_ODDS))
            )
            log_odds = f"CASE {' '.join(ends)} ELSE {log_odds} END"
        return f"EXP({log_odds})"

    def probability(self, label: int | None) -> str:
        scoring, classes = self.scoring, range(self.scoring.n_classes)
        if scoring.is_list:
            shares = scoring.outcomes.max(axis=1) if label is None else scoring.outcomes[:, label]
            return self.dialect.real.format(self.first_match(list(map(self.dialect.literal, shares.tolist()))))
        if label is None:
            return self.dialect.highest([self.probability(each) for each in classes])
        if not scoring.sharpness or scoring.n_classes == 1:
            return self.dialect.real.format(self.winner([str(int(each == label)) for each in classes]))
        return f"1 / (1 + {' + '.join(self.odds(other, label) for other in classes if other != label)})"

    def points(self, label: int | None) -> str:
        if self.scoring.is_list:
            raise InputError(f"a {self.scoring.form} has no points; ask for its class, probability or rule")
        if self.scoring.combination == "SUM" and self.scoring.schema.positive not in (None, label):
            raise InputError("a scorecard for two classes has points for the positive one alone")
        labels = range(self.scoring.n_classes) if label is None else [label]
        return self.dialect.highest([self.sum(self.scoring.total(each)) for each in labels])

    def rule(self) -> str:
        if not self.scoring.is_list:
            raise InputError("no one rule decides a row in this model; ask for its class, probability or points")
        return self.first_match([str(number + 1) for number in range(len(self.scoring.premises))])

    def predicted_class(self) -> str:
        if self.scoring.is_list:
            return self.first_match([self.label(label) for label in self.scoring.decide(self.scoring.outcomes)])
        return self.winner([self.label(label) for label in range(self.scoring.n_classes)])


def sql_expression(scoring: Scoring, output: str, dialect: str | None, of: Any) -> str:
    if output not in OUTPUTS:
        raise InputError(f"SQL cannot give the output {output!r}; {suggestion(str(output), OUTPUTS)}")
    writer = _Writer(scoring, dialect_named(dialect))
    for index in {condition.attribute for premise in scoring.premises for condition in premise}:
        note_percentage(scoring.schema.attributes[index], "SQL")
    if output in ("class", "rule"):
        if of is not None:
            raise InputError(f"only a probability or points can be of one class, not the {output}")
        return writer.rule() if output == "rule" else writer.predicted_class()
    named = None if of is None else scoring.schema.class_position(of, "of")
    if output == "points":
        return writer.points(scoring.schema.positive if named is None else named)
    return writer.probability(scoring.subject if named is None else named)
