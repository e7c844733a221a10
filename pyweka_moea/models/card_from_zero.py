"""A card's lines, rewritten so that each attribute's safest bin gives 0 and no reader subtracts.

Every row's total moves by the same amount, so no prediction changes. With one total the offset takes that back, and
with many classes every class gets it.
"""

from collections.abc import Collection
from dataclasses import replace

from pyweka_moea.models.card import Card, is_joint, is_tested, most_steps
from pyweka_moea.models.model import Rule
from pyweka_moea.schema.bins import Bin, Bins
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE


def _attribute_from_zero(card: Card, label: int, index: int, most_tabled: int) -> tuple[list[Rule], int]:
    """The attribute's new lines, and what they add to every total."""
    attribute = card.schema.attributes[index]
    lines = [Bin(rule.conditions[0], rule.points) for rule in card.steps_of(label, index)]
    off_the_slope = [Condition(index, special=attribute.special)] if attribute.special else []
    if attribute.typical is None:
        off_the_slope.append(Condition.missing(index))
    slopes, lift = [], 0
    for rule in card.slopes_of(label, index):
        assert rule.slope is not None
        if rule.slope.n_steps <= most_tabled:
            lines += [Bin(step, rule.points) for step in rule.slope.conditions()]
        elif rule.points >= 0:
            slopes.append(rule)
        else:
            # Counted from its other end, it gives every value `span` more. So must the values that it leaves out.
            span = -rule.points * rule.slope.n_steps
            slopes.append(Rule((), label, points=-rule.points, slope=replace(rule.slope, falls=not rule.slope.falls)))
            lines += [Bin(condition, span) for condition in off_the_slope]
            lift += span
    least = min(one.points for one in Bins.of(index, attribute, lines).every)
    bins = Bins.of(index, attribute, lines, start=-least)
    return slopes + [Rule((c,), label, points=points) for c, points in bins.every if points], lift - least


def rules_from_zero(card: Card, kept: Collection[int] = (), most_tabled: int = SLOPE_SIZE) -> tuple[list[Rule], int]:
    """Of lines that all count towards one total: the new lines, and what they add to it. The last tests nothing.

    The attributes in `kept` keep their lines. A slope of at most `most_tabled` steps becomes bins.
    """
    label = card.rules[0].label
    rules = [rule for rule in card.rules if rule.attributes and not is_joint(rule) and rule.attributes[0] in kept]
    shift = 0
    for index in card.own_attributes(label):
        if index not in kept:
            own, lift = _attribute_from_zero(card, label, index, most_tabled)
            rules += own
            shift += lift
    # A joint line cannot be turned round. Every row gets what it may take away, and the two print as `unless`.
    joint = list(filter(is_joint, card.rules))
    start = sum(max(0, -rule.points) * most_steps(rule) for rule in joint)
    return [*rules, *joint, Rule((), label, card.training_sums, points=start)], shift + start - card.start_of(label)


def _class_from_zero(card: Card, label: int, own: list[Rule], kept: Collection[int]) -> tuple[list[Rule], int]:
    start = Rule((), label, card.training_sums)
    if not any(map(is_tested, own)):  # as most of very many classes are
        return [start], -sum(rule.points for rule in own)
    return rules_from_zero(replace(card, rules=(start, *own)), kept, most_tabled=1)


def classes_from_zero(card: Card, kept: Collection[int] = ()) -> list[Rule]:
    """Of a card for many classes. Each starts with the points that keep its lead, and these are as few as can be."""
    by_class: list[list[Rule]] = [[] for _ in card.schema.seen]
    for rule in card.rules:
        by_class[rule.label].append(rule)
    rewritten = [_class_from_zero(card, label, own, kept) for label, own in enumerate(by_class)]
    most = max(shift for _, shift in rewritten)
    rules = []
    for (*lines, start), shift in rewritten:
        rules += [*lines, replace(start, points=start.points + most - shift)]
    return [rule for rule in rules if rule.attributes or rule.points or rule.label == 0]
