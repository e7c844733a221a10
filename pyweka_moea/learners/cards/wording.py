"""Lines of tests as the rules that a card prints, in the order in which it prints them."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.decoding import interval_condition, set_condition
from pyweka_moea.learners.cards.rows import CardRows
from pyweka_moea.learners.cards.vocabulary import NEGATED, OR_MISSING, VARIANTS
from pyweka_moea.models.model import Rule
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope


class PrintedLine(NamedTuple):
    rule: Rule
    terms: Array  # by row


class CardDecoder:
    def __init__(self, rows: CardRows) -> None:
        self.training = rows.training
        self.vocabulary = rows.vocabulary
        self._known: dict[tuple[int, ...], tuple[Condition, ...]] = {}  # the cards of a front share most of their lines

    def _condition(self, position: int, tests: list[int]) -> Condition:
        """What these tests on one feature say together."""
        feature = self.training.features[position]
        codes = np.arange(feature.n_codes + 1)
        allowed = np.ones(len(codes), bool)
        for test in tests:
            code = test // VARIANTS - self.vocabulary.first_bins[position]
            met = codes <= code if self.vocabulary.is_ordered[position] and code < feature.n_codes else codes == code
            if test & NEGATED:
                met = np.append(~met[:-1], False)
            met[-1] |= bool(test & OR_MISSING)
            allowed &= met
        values = np.flatnonzero(allowed[:-1])
        or_missing = bool(allowed[-1])
        if feature.edges is not None:
            return interval_condition(feature, values.min(initial=feature.n_codes), values.max(initial=0), or_missing)
        if 1 < len(values) <= feature.n_codes / 2:  # these print, so none may be a label that training lacked
            values = values[np.isin(values, self.training.codes[:, position])]
        return set_condition(feature, values.tolist(), or_missing)

    def conditions(self, tests: tuple[int, ...]) -> tuple[Condition, ...]:
        if tests not in self._known:
            by_feature: dict[int, list[int]] = {}
            for test in tests:
                by_feature.setdefault(int(self.vocabulary.tests.features[test]), []).append(test)
            self._known[tests] = tuple(self._condition(*group) for group in by_feature.items())
        return self._known[tests]


def _as_one(first: Rule, second: Rule, schema: Schema, most_conditions: int) -> Rule | None:
    """Two lines as one with a set of labels, if they differ only in which labels they name."""
    own = set(first.conditions) - set(second.conditions)
    other = set(second.conditions) - set(first.conditions)
    if len(own) != 1 or len(other) != 1 or first.slope or second.slope:
        return None
    one = own.pop()
    two = other.pop()
    if one.attribute != two.attribute or not one.values or not two.values or one.if_missing or two.if_missing:
        return None
    values = tuple(sorted({*one.values, *two.values}))
    conditions = tuple(replace(one, values=values) if c == one else c for c in first.conditions)
    is_short = sum(c.size(schema.attributes[c.attribute]) for c in conditions) <= most_conditions
    is_plain = len(one.values) + len(two.values) == len(values) <= len(schema.attributes[one.attribute].values) / 2
    return replace(first, conditions=conditions) if is_short and is_plain else None


def with_sets(entries: list[PrintedLine], schema: Schema, most_conditions: int) -> list[PrintedLine]:
    by_outcome: dict[tuple[int, int], list[PrintedLine]] = {}
    for entry in entries:
        alike = by_outcome.setdefault((entry.rule.label, entry.rule.points), [])
        for position, earlier in enumerate(alike if any(c.values for c in entry.rule.conditions) else ()):
            if rule := _as_one(earlier.rule, entry.rule, schema, most_conditions):
                alike[position] = PrintedLine(rule, earlier.terms | entry.terms)
                break
        else:
            alike.append(entry)
    return [entry for alike in by_outcome.values() for entry in alike]


def in_reading_order(entries: list[PrintedLine]) -> list[PrintedLine]:
    """Attributes with the most points first. Under each: its slope, its steps as they rise, and the lines it opens."""
    points_on: Counter[int] = Counter()
    for rule, _ in entries:
        span = abs(rule.points) * (rule.slope.n_steps if rule.slope else 1)
        for part in filter(None, (rule.slope, *rule.conditions)):
            points_on[part.attribute] += span

    def rank(part: Condition | Slope) -> tuple[int, int]:
        return -points_on[part.attribute], part.attribute

    def step(condition: Condition) -> tuple[bool, tuple[float, ...], float, tuple[int, ...]]:
        bound = condition.high if condition.low is None else condition.low
        is_about_missing = condition.allows_no_value or condition.allows_any_value
        return is_about_missing, condition.special, bound or 0.0, condition.values or ()

    def place(entry: PrintedLine) -> tuple[object, ...]:
        rule = entry.rule
        ranks = [rank(part) for part in (rule.slope, *rule.conditions) if part]
        steps = list(map(step, rule.conditions))
        return rule.label, not ranks, ranks[:1], len(ranks) > 1, steps, rule.slope.low if rule.slope else 0.0

    def opened(rule: Rule) -> Rule:
        return Rule(tuple(sorted(rule.conditions, key=rank)), rule.label, points=rule.points, slope=rule.slope)

    return sorted((PrintedLine(opened(rule), terms) for rule, terms in entries), key=place)
