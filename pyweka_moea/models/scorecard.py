"""A scorecard: each line that a row meets adds whole points, and the total gives the risk."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.families.objectives.objective import Objective, tilted
from pyweka_moea.fitting.newton import RIDGE, Targets
from pyweka_moea.fitting.scale import scale_and_offset, shared_scale
from pyweka_moea.models.model import Arithmetic, Model, Rule, amount_text, rule_from_json
from pyweka_moea.models.risk_table import percent_text, reachable_totals, table_lines
from pyweka_moea.models.tally import Bands, Tally
from pyweka_moea.structure import json_checks as checks
from pyweka_moea.structure.schema import Schema
from pyweka_moea.structure.spelling import spelt

MOST_POINTS = 10_000  # on one line; the table of totals grows with them
ALWAYS = "always"  # the premise of a line with no conditions
TIE_BREAK = 1e-9  # in log-odds, falling from class to class, so that the first of equal totals is the likeliest
ALIGNED_WIDTH = 72  # a longer premise does not push the other lines' points out
BLOCK_ROWS = 65_536


def _blocks(rows: Array) -> list[slice]:
    return [slice(first, first + BLOCK_ROWS) for first in range(0, max(1, len(rows)), BLOCK_ROWS)]


@dataclass(frozen=True, repr=False)
class Scorecard(Model):
    """A row's key says which lines it meets: a first column for all that have no conditions, then one for each other.

    A line's `counts` are of the training rows that meet it.
    With two classes every line's `label` is the positive class, whose log-odds are `scale * total + offset`. With more,
    the probabilities are the softmax of `scale` times the classes' totals. At least one line has no conditions.
    """

    FORM = "scorecard"

    scale: float = 1.0
    offset: float = 0.0
    by_total: tuple[tuple[int, float, float], ...] = ()  # of two classes: a total, and each class's training weight

    @cached_property
    def _gains(self) -> Array:
        """`[line, class]`: the points."""
        gains = np.zeros((len(self.rules), len(self.schema.seen)))
        gains[np.arange(len(gains)), [rule.label for rule in self.rules]] = [rule.points for rule in self.rules]
        return gains

    @cached_property
    def _tested(self) -> list[int]:
        return [line for line, rule in enumerate(self.rules) if rule.conditions]

    @cached_property
    def _start(self) -> Array:
        return np.delete(self._gains, self._tested, axis=0).sum(axis=0)

    def keys(self, columns: dict[int, Array], n_rows: int) -> Array:
        met = np.ones((1 + len(self._tested), n_rows), bool)
        for rows, line in zip(met[1:], self._tested, strict=True):
            for condition in self.rules[line].conditions:
                rows &= condition.holds(columns[condition.attribute])
        return met.T

    @cached_property
    def key_columns(self) -> Array:
        """For each line, the column of the keys that says who meets it."""
        has_conditions = np.array([bool(rule.conditions) for rule in self.rules], bool)
        return has_conditions.cumsum() * has_conditions

    def _totals(self, keys: Array) -> Array:
        """`[class, row]`. A block at a time, since the product turns each of a key's bits into eight bytes."""
        gains = np.vstack([self._start, self._gains[self._tested]]).T
        return np.hstack([gains @ keys[block].T.astype(float) for block in _blocks(keys)])

    def _shares_of(self, totals: Array) -> Array:
        scores = self.scale * (totals + self.arithmetic().start[:, None])
        odds = np.exp(scores - scores.max(axis=0))
        return (odds / sum(odds)).T  # summed class by class, so that the number of rows cannot change the order

    def predictions(self, keys: Array) -> Array:
        return self._shares_of(self._totals(keys))

    def probabilities_at(self, totals: Array) -> Array:
        """Of two classes: the probabilities at these totals."""
        return self._shares_of(np.outer(np.arange(2) == self.schema.positive, totals))

    def risks_at(self, totals: Array) -> Array:
        """Of two classes: the positive one's probability at these totals, without class weights."""
        return tilted(self.probabilities_at(totals), 1 / np.array(self.class_weights or 1.0))[:, self.schema.positive]

    def points(self, X: Any) -> Array:
        """Each row's total. With more than two classes, a total for each, in the order of `classes_`."""
        totals = self._totals(self.keys(*self.columns(X))).astype(np.int64)
        return totals[self.schema.sorted_order].T if len(totals) > 2 else totals.sum(axis=0)

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        """The points stay. A draft's lines for the other of two classes are turned round."""
        positive, sums = self.schema.positive, tally.sums
        counts = np.sum([tally.keys[block].T.astype(float) @ sums[block] for block in _blocks(sums)], axis=0).tolist()
        columns = zip(self.rules, self.key_columns, strict=True)
        rules = [Rule(rule.conditions, rule.label, tuple(counts[key]), points=rule.points) for rule, key in columns]
        if positive is not None:
            rules = [r if r.label == positive else replace(r, label=positive, points=-r.points) for r in rules]
        if all(rule.conditions for rule in rules):
            rules.append(Rule((), positive or 0, tuple(counts[0])))
        card = replace(self, rules=tuple(rules))
        totals, points = card._totals(tally.keys), np.array([rule.points for rule in rules if rule.conditions], float)
        if positive is None:
            targets = Targets.of(sums * objective.class_weights, None)
            return replace(card, scale=shared_scale(totals, targets, RIDGE * points @ points, self.scale))
        least = totals[positive].min()
        sums = np.column_stack([np.bincount((totals[positive] - least).astype(int), column) for column in sums.T])
        reached = np.flatnonzero(sums.any(axis=1))
        totals, sums = reached + int(least), sums[reached]
        scale, offset = scale_and_offset(totals, Targets.of(sums * objective.class_weights, positive), points)
        by_total = tuple(zip(totals.tolist(), *sums.T.tolist(), strict=True))
        return replace(card, scale=scale, offset=offset, by_total=by_total)

    def bands(self) -> Bands | None:
        if not self.by_total:
            return None
        table = np.array(self.by_total)
        return Bands(self.probabilities_at(table[:, 0]), table[:, 1:])

    def arithmetic(self) -> Arithmetic:
        classes = np.arange(len(self.schema.seen))
        start = self.offset * (classes == self.schema.positive) - TIE_BREAK * classes
        return Arithmetic("SUM", self._gains, start / self.scale, self.scale)

    def line_text(self, rule: Rule) -> str:
        return self.premise(rule) or ALWAYS

    @property
    def shown_rules(self) -> list[Rule]:
        """All but a line that gives every row nothing, unless the card has no other."""
        return [rule for rule in self.rules if rule.conditions or rule.points] or [self.rules[0]]

    def explain(self, X: Any) -> list[str]:
        """For each row: its total, and the lines that it meets, those with the most points first."""
        keys, names, positive = self.keys(*self.columns(X)), self.schema.class_names, self.schema.positive
        order = sorted((i for i, r in enumerate(self.rules) if r.points), key=lambda i: -self.rules[i].points)
        rules, totals = [self.rules[line] for line in order], self._totals(keys).astype(int)
        if positive is None:
            reasons = [f"{rule.points:+d} for {names[rule.label]}: {self.line_text(rule)}" for rule in rules]
            leaders = np.argsort(-totals, axis=0, kind="stable")[:2].T
            verdicts = [", ".join(f"{names[k]} {totals[k, row]}" for k in pair) for row, pair in enumerate(leaders)]
        else:
            reasons = [f"{rule.points:+d} {self.line_text(rule)}" for rule in rules]
            outcomes = zip(totals[positive], self.risks_at(totals[positive]), strict=True)
            verdicts = [f"total {total}, risk of {names[positive]} {percent_text(risk)}" for total, risk in outcomes]
        met = (
            "; ".join(reasons[line] for line in np.flatnonzero(key)) or "no line is met"
            for key in keys[:, self.key_columns[order]]
        )
        return [f"{verdict}: {lines}" for verdict, lines in zip(verdicts, met, strict=True)]

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        """With more than two classes, the winner's total."""
        points = self.points(X)
        return {"points": points if points.ndim == 1 else points.max(axis=1)}

    def to_frame(self) -> Any:
        """A row for each line, with the training weight that meets it and the rate of its class there."""
        import pandas as pd

        records = []
        for rule in self.shown_rules:
            covered = np.nan if self.is_stale else sum(rule.counts)
            rate = rule.counts[rule.label] / covered if covered else np.nan
            records.append((self.line_text(rule), self.schema.class_labels[rule.label], rule.points, covered, rate))
        return pd.DataFrame(records, columns=["conditions", "class", "points", "covered", "rate"])

    def to_json(self) -> checks.Json:
        rules = [self._rule_json(rule) | {"points": rule.points, "counts": rule.counts} for rule in self.rules]
        return checks.present(scale=self.scale, offset=self.offset, by_total=self.by_total) | {"rules": rules}

    @classmethod
    def from_json(cls, entry: checks.Json, schema: Schema) -> Self:
        scale, offset, rules = checks.number(entry["scale"]), checks.number(entry["offset"]), []
        checks.require(1e-100 < scale < 1e100 and abs(offset) < 1e100, "the scale or the offset is out of range")
        for stored in entry["rules"]:
            rule, points = rule_from_json(stored, schema), checks.number(stored["points"])
            checks.require(points % 1 == 0 and abs(points) <= MOST_POINTS, f"{points:g} is no whole number of points")
            is_towards_positive = len(schema.seen) != 2 or rule.label == schema.positive
            checks.require(is_towards_positive, "a line's points do not count towards the positive class")
            rules.append(replace(rule, points=int(points), counts=checks.amounts(stored["counts"], len(schema.seen))))
        by_total: Any = [(int(checks.number(n)), *checks.amounts(sums, 2)) for n, *sums in entry.get("by_total", ())]
        checks.require(not by_total or len(schema.seen) == 2, "only a card for two classes has counts by total")
        return cls(schema, tuple(rules), scale=scale, offset=offset, by_total=tuple(by_total))

    def totals(self) -> Array:
        """Of two classes: every total that a row could reach."""
        start = sum(rule.points for rule in self.rules if not rule.conditions)
        return reachable_totals((rule.points for rule in self.rules if rule.conditions), start)

    def rows_at(self, totals: Array) -> Array | None:
        """Of two classes: the training weight at these totals, if it is known."""
        rows = {total: first + second for total, first, second in self.by_total}
        return None if self.is_stale else np.array([rows.get(total, 0.0) for total in totals.tolist()])

    def _evidence(self, rule: Rule) -> str:
        rows = sum(rule.counts)
        rate = f", {100 * rule.counts[rule.label] / rows:.0f} %" if rows else ""
        return "" if self.is_stale else f"  ({amount_text(rows)} {'row' if rows == 1 else 'rows'}{rate})"

    def _risk_lines(self, positive: int) -> list[str]:
        totals = self.totals()
        shares, risks = self.probabilities_at(totals), {"risk": self.risks_at(totals)}
        if self.class_weights:
            risks["weighted"] = shares[:, positive]
        flagged = totals[self.decide(shares) == positive]
        when = "at no total" if not len(flagged) else f"from a total of {flagged[0]}"
        when = "at every total" if len(flagged) == len(totals) else when
        log_odds = (
            f"{number_text(self.scale)} * total {'-' if self.offset < 0 else '+'} {number_text(abs(self.offset))}"
        )
        return [
            *table_lines(totals, risks, self.rows_at(totals)),
            "",
            f"The {'weighted ' if self.class_weights else ''}log-odds are {log_odds}. "
            f"The card predicts {spelt(self.schema.class_names[positive])} {when}.",
        ]

    def _card_lines(self, label: int) -> list[str]:
        rules = self.shown_rules
        digits = max(len(f"{rule.points:+d}") for rule in rules)
        width = max((len(text) for text in map(self.line_text, rules) if len(text) <= ALIGNED_WIDTH), default=0)
        lines = [
            f"{rule.points:+{digits}d}  {self.line_text(rule):{width}}{self._evidence(rule)}".rstrip(" ")
            for rule in rules
            if rule.label == label
        ]
        return ["", f"Points for {self.class_text(label)}:", *lines] if lines else []

    def _lines(self) -> list[str]:
        positive = self.schema.positive
        aim = "The highest total wins." if positive is None else "The total gives its risk."
        lines = [f"Add up the points of the lines that a row meets. {aim}"]
        if not self.is_stale:
            lines.append("In brackets: the training rows that meet the line, and the share of them in that class.")
        if positive is not None:
            return [*lines, *self._card_lines(positive), "", *self._risk_lines(positive)]
        lines += [line for label in range(len(self.schema.seen)) for line in self._card_lines(label)]
        order = ", ".join(map(spelt, self.schema.class_names))
        odds = f"Each class's probability is in proportion to exp({number_text(self.scale)} * its total)."
        return [*lines, "", odds, f"Of equal totals, the first in this order wins: {order}."]
