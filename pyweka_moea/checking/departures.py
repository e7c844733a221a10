"""Where the outcomes depart from a model's predictions: in all the rows, in a group, or under a line.

Each kind of test has its own share of the false alarms, so that few sound models are flagged by any.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.checking.findings import Finding, Merged
from pyweka_moea.checking.lines import CheckedLine, training_sums
from pyweka_moea.checking.residuals import Residuals, critical_z
from pyweka_moea.data.dataset import Array
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.family import Family, ScalarFamily
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.intervals import Z_95, Interval, flattened, ratio
from pyweka_moea.metrics.shift import chi_squared_quantile
from pyweka_moea.models.card import Card
from pyweka_moea.models.card_layout import card_layout
from pyweka_moea.models.rule_list import FirstMatch

# More false alarms would find smaller faults, and flag more sound models.
LEVEL_ALARMS = 0.012  # most changes in the world move the level
LINE_ALARMS = 0.015  # a bound, which tests that overlap and have a tolerance stay far below
OTHER_ALARMS = 0.002  # for the spread, the ranges and the horizons
# No model is exact. However many rows there are, a flag needs a fault of about three times its tolerance.
LEVEL_TOLERANCE = 0.035  # of the log of the odds or of the rate, or in a number's usual errors
PART_TOLERANCE = 0.07  # the same for a line's or a group's rows, and for the calibration slope
ROUNDING = 1 / math.sqrt(12)  # the standard deviation of what rounding takes from a whole number of points
LEAST_PROBABILITY = 1e-6  # so that a sure prediction has log-odds


@dataclass(frozen=True)
class JudgedLine:
    line: CheckedLine
    output: int  # the column of the predictions that is compared
    figures: dict[str, float]  # its rows, and what they had against what was expected
    points: Interval  # on a card: what these rows would give it
    z: float
    is_flagged: bool = False

    def record(self, finding: Finding) -> dict[str, Any]:
        line, schema, figures = self.line, finding.model.schema, self.figures
        n_met = line.training_rows(finding.model)
        trained = training_sums(finding.model)
        n_trained = math.nan if trained is None else float(finding.model.family.rows(trained))
        record: dict[str, Any] = {"rule": line.number, "conditions": line.conditions}
        if schema.has_classes:
            record["class"] = schema.class_labels.tolist()[self.output]
        record |= {
            "training_rows": n_met,
            "training_share": ratio(n_met, n_trained),
            "training_rate": math.nan,
            "expected": figures["expected"],
            "rows": figures["rows"],
            "share": figures["rows"] / finding.figures["rows"],
        }
        if line.sums and not schema.horizons:  # a risk by a time does not follow from sums
            family = Classes(len(schema.seen), self.output) if schema.has_classes else finding.model.family
            record["training_rate"] = float(family.observed(np.array(line.sums)))
        record |= zip(("rate", "low", "high"), Interval.named(figures, "observed"), strict=True)
        if line.points is not None:
            record |= flattened({"points": line.points, "points_here": self.points})
        return record | {"flagged": self.is_flagged}


def _score_of_a_point(card: Card, label: int) -> float:
    """Printed points count towards the positive class of two, or on a lender's scale against it."""
    layout = card_layout(card)
    is_other_class = card.fitted_family is None and card.schema.positive not in (None, label)
    is_turned = layout.card is not card
    return card.scale / layout.unit * (1 if is_other_class == is_turned else -1)


def _scored(finding: Finding) -> tuple[ScalarFamily, Array, Array]:
    """The family, and each checked row's score and statistics. A row's exposure may depend on all the others."""
    model, rows = finding.model, finding.rows
    family, outcomes = model.scalar_family, rows.independent_outcomes
    level_of_row, keys = finding.levels
    if model.rules:
        scores = model.scores(keys)[level_of_row]
        statistics = family.checked_statistics(outcomes, scores, model.details(keys)[level_of_row])
    else:  # a model of Weka's, which does not record the size of its errors
        scores = keys[level_of_row, 0]
        family = family.refitted(outcomes, scores)
        statistics = family.statistics(outcomes)
    return family, scores, statistics / outcomes.weights[:, None]


@dataclass(frozen=True, eq=False)
class Judgement:
    """Of some rows, which have been merged no further than by their patterns."""

    finding: Finding
    rows: Merged

    @cached_property
    def _new_per_trained(self) -> Array:
        """Rows are alike if they meet a line, or fail to. The side of a line that has grown most decides for a row."""
        finding, model = self.finding, self.finding.model
        trained = training_sums(model)
        if trained is None:
            return np.ones(len(self.rows.examples))  # as if training had as many
        n_trained = float(model.family.rows(trained))
        weights = self.rows.sample.weights * finding.rows.evidence.scale
        ratios = np.full(len(weights), weights.sum() / n_trained)
        for line in finding.lines:
            is_met, n_met = finding.terms(line, self.rows) > 0, line.training_rows(model)
            for side, n_then in (is_met, n_met), (~is_met, n_trained - n_met):
                ratios[side] = np.fmax(ratios[side], weights[side].sum() / np.maximum(n_then, 1.0))
        return ratios

    @property
    def mean_new_per_trained(self) -> float:
        return float(np.average(self._new_per_trained, weights=self.rows.sample.weights))

    def residuals(self, label: int) -> Residuals:
        """Under the model's own family if it has one score, and otherwise of this class against the rest."""
        finding, (sample, predicted, examples) = self.finding, self.rows
        family: Family
        if finding.model.fitted_family is None:
            risks = finding.unweighted(predicted).predictions[:, label].clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
            family, unit, scores = Classes(2, 1), 1.0, np.log(risks / (1 - risks))
            statistics = family.statistics(Outcomes((predicted.values == label).astype(int), np.ones(len(examples))))
        else:
            family, scores, statistics = finding.rows.remembered((finding, "scored"), lambda: _scored(finding))
            scores, statistics, unit = scores[examples], statistics[examples], 1 / math.sqrt(family.weight_of_a_row())
        targets = family.targets(statistics)
        return Residuals(family, targets, family.standard(scores), sample, self._new_per_trained, unit)

    def _label(self, line: CheckedLine) -> int:
        """The class by which a line is judged."""
        return line.rule.label if self.finding.model.family.n_scores > 1 else self.finding.output

    def _described(self, line: CheckedLine, z: float = 0.0) -> JudgedLine:
        finding = self.finding
        output = self._label(line) if finding.positive is None else finding.positive
        figures = finding.compared(self.rows.take(finding.terms(line, self.rows) > 0), output)
        return JudgedLine(line, output, figures, Interval(), z)

    def _rules(self) -> list[JudgedLine]:
        """A list's rules share no row, so their tests also add up to one, which sees a fault that many share."""
        lines, terms = self.finding.lines, self.finding.terms
        residuals = {label: self.residuals(label) for label in set(map(self._label, lines))}
        zs = np.array([residuals[self._label(one)].level_z(PART_TOLERANCE, terms(one, self.rows)) for one in lines])
        n_tests = max(1, int(np.count_nonzero(zs)))
        least = critical_z(LINE_ALARMS, n_tests)
        if zs @ zs > chi_squared_quantile(n_tests, critical_z(LINE_ALARMS, 1)):
            least = min(least, float(np.abs(zs).max()))
        return [
            replace(self._described(one, z), is_flagged=abs(z) >= least)
            for one, z in zip(lines, zs.tolist(), strict=True)
        ]

    def _points(self, card: Card, label: int) -> Iterator[JudgedLine]:
        """A card's lines share their rows. So a line is blamed only if it is wrong even with the others left free."""
        lines = [line for line in self.finding.lines if self._label(line) == label]
        residuals = self.residuals(label)
        terms = [self.finding.terms(line, self.rows) for line in lines]
        design = np.array([*terms, np.ones(len(residuals.scores))])
        rounding = ROUNDING * card.scale / residuals.family.spread
        tolerance = math.hypot(PART_TOLERANCE, rounding / residuals.unit / 2)
        least = critical_z(LINE_ALARMS, 3 * len(self.finding.lines))  # its points, its rows and the other rows
        of_rows = [abs(residuals.level_z(tolerance, own > 0)) for own in terms]
        # Where no line is wrong by itself, the one whose rows are furthest off is blamed, unless all rows are as far.
        worst = max(*of_rows, abs(residuals.level_z(tolerance)))
        per_point = _score_of_a_point(card, label)
        parts = zip(lines, terms, of_rows, residuals.own_parts(design), residuals.corrections(design), strict=False)
        for line, own_terms, of_own_rows, own_part, correction in parts:
            steps = max(1, int(own_terms.max()))
            z = abs(residuals.z(own_part, math.hypot(PART_TOLERANCE * residuals.unit / steps, rounding)))
            is_off = max(z, of_own_rows, abs(residuals.level_z(tolerance, own_terms == 0))) > least
            is_flagged = card.is_read_for_risks and ((is_off and z > Z_95) or least < of_own_rows == worst)
            value, *ends = ((line.points or 0) + each / per_point for each in correction)
            yield replace(self._described(line, z), points=Interval(value, *sorted(ends)), is_flagged=is_flagged)

    @cached_property
    def lines(self) -> list[JudgedLine]:
        finding, model = self.finding, self.finding.model
        if finding.rows.has_outcomes and isinstance(model, FirstMatch):
            return self._rules()
        if finding.rows.has_outcomes and isinstance(model, Card):
            return [one for label in sorted(set(map(self._label, finding.lines))) for one in self._points(model, label)]
        return list(map(self._described, finding.lines))


def judgement_of(finding: Finding) -> Judgement:
    """Of all the rows. The verdict, the table of lines and the page share it."""
    return finding.rows.remembered(finding, lambda: Judgement(finding, finding.by_pattern))
