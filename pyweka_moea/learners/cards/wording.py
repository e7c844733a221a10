"""Lines of tests as the rules that a card prints, in the order in which it prints them."""

from collections import Counter
from typing import NamedTuple

from pyweka_moea.data.dataset import Array
from pyweka_moea.models.model import Rule
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import Slope


class PrintedLine(NamedTuple):
    rule: Rule
    terms: Array  # by row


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
