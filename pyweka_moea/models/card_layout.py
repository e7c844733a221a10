"""A card as its reader sees it: a table for each attribute, and then the joint lines."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.models.card import Card, is_joint, is_own, is_step, most_steps
from pyweka_moea.models.card_text import ALWAYS, BY_NAME, PLUS, UNLESS, PrintedRow, entry_lines, points_text
from pyweka_moea.models.model import Rule
from pyweka_moea.printing.numbers import counted
from pyweka_moea.schema.bins import MOST_LISTED, Bin, Bins, bin_text, label_rows
from pyweka_moea.schema.label_order import MANY_LABELS, in_name_order
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.spelling import commented, spelt

MOST_NAMED_LABELS = 60  # a note that named more would be longer than the card
RELATIVITY_DECIMALS = 3  # a slope's step is often under 2 %
DECIMALS = 9  # of scaled points: more than they have, and fewer than rounding disturbs


class ShownLine(NamedTuple):
    """A row gets `points` for each step of the rule that it meets; of an `unless`, where it does not meet the rule."""

    rule: Rule
    points: float
    is_unless: bool = False


@dataclass(frozen=True)
class CardLayout:
    """On a lender's scale, `card` is turned round, a point of it is worth `unit`, and every score starts at `base`."""

    card: Card
    unit: float = 1
    base: float = 0

    def scaled(self, points: float) -> float:
        return round(self.unit * points, DECIMALS)

    @cached_property
    def lines(self) -> list[ShownLine]:
        """Those that give points, in the order of print. Their rules do not overlap, and have their training counts."""
        card, lines = self.card.as_printed, []
        for label in card.labels:
            rules = [rule for rule in card.rules if rule.label == label and rule.attributes]
            taking = [rule for rule in rules if is_joint(rule) and rule.points < 0 and not rule.slope]
            start = card.start_of(label) + sum(rule.points for rule in taking)
            if start < 0:
                taking, start = [], card.start_of(label)
            lines += [ShownLine(r, self.scaled(-r.points if r in taking else r.points), r in taking) for r in rules]
            if points := round(self.base + self.scaled(start), DECIMALS):
                lines.append(ShownLine(Rule((), label, self.card.training_sums), points))
        return lines

    def gains(self, columns: dict[int, Array], n_rows: int) -> Array:
        """`[row, line]`: the points that each row gets."""
        card = replace(self.card, rules=tuple(line.rule for line in self.lines))
        terms = card.keys(columns, n_rows)[:, card.key_columns].astype(int)
        is_unless = np.array([line.is_unless for line in self.lines], bool)
        return (np.where(is_unless, 1 - terms, terms) * [line.points for line in self.lines]).round(DECIMALS)

    def premise(self, line: ShownLine) -> str:
        text = self.card.line_text(line.rule)
        return f"{UNLESS} {text}" if line.is_unless else text

    def name(self, line: ShownLine) -> str:
        """The words by which a reader finds the line on the card."""
        if not is_step(line.rule) or not self.card.knows_its_bins:
            return self.premise(line)
        (condition,), schema = line.rule.conditions, self.card.schema
        if self._is_one_line(line.rule.label, condition.attribute):
            return self.premise(line)
        attribute = schema.attributes[condition.attribute]
        return f"{spelt(attribute.name)} {bin_text(condition, attribute, schema.profiles.get(condition.attribute))}"

    def met_lines(self, columns: dict[int, Array], n_rows: int) -> list[str]:
        """For each row: the lines that give it points, the most first."""
        patterns, of_row = np.unique(self.gains(columns, n_rows), axis=0, return_inverse=True)
        texts = []
        for line in self.lines:
            towards = f"for {self.card.schema.class_names[line.rule.label]}: " if self.card.family.n_scores > 1 else ""
            text = self.premise(line)
            texts.append(towards + (f"(at {points_text(line.points)} {text})" if line.rule.slope else text))
        listings = []
        for gains in patterns:
            met = [f"{points_text(gains[i])} {texts[i]}" for i in np.argsort(-gains, kind="stable") if gains[i]]
            listings.append("; ".join(met) or "no line is met")
        return [listings[pattern] for pattern in of_row.ravel()]

    def sums_of(self, line: ShownLine) -> Array:
        """Of the training rows that get points from it."""
        counts = np.array(line.rule.counts)
        return np.array(self.card.training_sums) - counts if line.is_unless else counts

    def relativity(self, points: float) -> float:
        """The factor by which so many points multiply the prediction, where the link is a logarithm."""
        return math.exp(self.card.scale * points)

    def _comment(self, points: float, text: str) -> str:
        if not self.card.family.HAS_RELATIVITIES or self.card.is_stale:
            return text
        return f"x {self.relativity(points):.{RELATIVITY_DECIMALS}f}; {text}"

    def _evidence(self, sums: Array, label: int) -> str:
        card = self.card
        rows = float(card.family.rows(sums))
        if not rows or len(sums) < len(card.schema.seen):
            return counted(rows, "row")
        return f"{counted(rows, 'row')}, {card.schema.family_for(label, card.family).observed_text(sums)}"

    def _entry(self, line: ShownLine) -> PrintedRow:
        comment = ""
        if line.rule.slope:
            comment = f"0 to {points_text(round(line.points * most_steps(line.rule), DECIMALS))} in all"
        elif line.rule.counts and not self.card.is_stale:
            comment = self._evidence(self.sums_of(line), line.rule.label)
        return PrintedRow("", self.premise(line), points_text(line.points), self._comment(line.points, comment))

    def _hides_new_labels(self, condition: Condition) -> bool:
        """Whether a reader must know all the labels to apply it. A new label is missing, and may meet `x = a`."""
        attribute = self.card.schema.attributes[condition.attribute]
        is_met_by_missing = self.card.schema.resolved(condition).if_missing
        return attribute.is_coded and (is_met_by_missing or not condition.lists_its_labels(attribute))

    def _exceptions(self, bins: Bins) -> list[Bin]:
        """The special codes and the missing value, but for those that have neither points nor rows."""
        return [one for one in bins.exceptions if one.points or self.card.sums_where(one.condition).any()]

    def _is_one_line(self, label: int, index: int) -> bool:
        """Whether one line says it all, as in `smoker = yes`."""
        bins, slopes = self.card.bins_of(label, index), self.card.slopes_of(label, index)
        if self.card.family.n_scores > 1:  # such a card would be too long with all its bins of no points
            return len(slopes) + sum(one.points != 0 for one in bins.every) <= 1
        attribute, giving = self.card.schema.attributes[index], [one.condition for one in bins.ordinary if one.points]
        if len(giving) != 1 or self._exceptions(bins) or slopes:
            return False
        if attribute.is_coded:
            return len(giving[0].codes(attribute)) == 1 and not self._hides_new_labels(giving[0])
        return self.card.schema.profiles[index].is_flag

    def _table(self, label: int, index: int) -> Iterator[PrintedRow]:
        card, bins = self.card, self.card.bins_of(label, index)
        attribute, profile = card.schema.attributes[index], card.schema.profiles[index]

        def row(text: str, one: Bin) -> PrintedRow:
            evidence = self._evidence(card.sums_where(one.condition), label)
            return PrintedRow(None, text, points_text(self.scaled(one.points)), self._comment(one.points, evidence))

        levels = {one.points for one in bins.ordinary}
        if len(levels) > 1 and attribute.is_coded:
            yield from (row(text, one) for text, one in label_rows(bins, attribute))
        elif len(levels) > 1:
            yield from (row(bin_text(one.condition, attribute, profile), one) for one in bins.ordinary)
        elif levels != {0} or not card.slopes_of(label, index):
            any_value = Condition(index, low=0.0 if attribute.is_coded else -np.inf)  # it leaves special codes out
            yield row(bin_text(Condition(index), attribute, profile), Bin(any_value, bins.ordinary[0].points))
        for rule in card.slopes_of(label, index):
            assert rule.slope is not None
            text = rule.slope.text(attribute, in_table=True, is_whole=profile.is_whole)
            entry = self._entry(ShownLine(rule, self.scaled(rule.points)))
            yield entry._replace(name=None, text=text if levels == {0} else f"{PLUS} {text}")
        yield from (row(bin_text(one.condition, attribute, profile), one) for one in self._exceptions(bins))

    def _tabled(self, label: int) -> list[int]:
        own = self.card.own_attributes(label) if self.card.knows_its_bins else []
        return [index for index in own if not self._is_one_line(label, index)]

    def _loose_lines(self, label: int) -> list[ShownLine]:
        """Those that stand in no table."""
        tabled = [[index] for index in self._tabled(label)]
        own = (line for line in self.lines if line.rule.label == label)
        return [line for line in own if is_joint(line.rule) or line.rule.attributes not in tabled]

    def text_lines(self, label: int) -> list[str]:
        entries: list[PrintedRow] = []
        loose, tabled = self._loose_lines(label), self._tabled(label)
        for index in self.card.own_attributes(label):
            if index in tabled:
                first, *others = self._table(label, index)
                entries += [first._replace(name=spelt(self.card.schema.attributes[index].name)), *others]
            entries += (self._entry(line) for line in loose if is_own(line.rule) and line.rule.attributes == [index])
        entries += (self._entry(line) for line in loose if not is_own(line.rule))
        return entry_lines(entries or [PrintedRow("", ALWAYS, "0", "")])

    def label_notes(self) -> list[str]:
        """What a reader must know of the labels, where the card itself does not show them all."""
        card, attributes = self.card, self.card.schema.attributes
        if not any(attributes[index].is_coded for index in card.used_attributes):
            return []
        loose = [line.rule for label in card.labels for line in self._loose_lines(label)]
        hidden = {c.attribute for rule in loose for c in rule.conditions if self._hides_new_labels(c)}
        hidden.update(rule.slope.attribute for rule in card.rules if rule.slope)
        for label in card.labels:
            for index in (index for index in self._tabled(label) if attributes[index].is_coded):
                bins = card.bins_of(label, index).ordinary
                longest = max(len(one.condition.codes(attributes[index])) for one in bins)
                if len(bins) == 1 or (attributes[index].ordered and longest > MOST_LISTED):
                    hidden.add(index)
        notes, by_name = [], []
        for attribute in (attributes[index] for index in sorted(hidden) if attributes[index].is_coded):
            name, labels = spelt(attribute.name), ", ".join(map(spelt, attribute.values))
            if len(attribute.values) > MOST_NAMED_LABELS:
                labels = f"the {len(attribute.values):,} that training had"
            notes.append(f"The labels of {name}{', in order,' if attribute.ordered else ''} are {labels}.")
        for attribute in (attributes[index] for index in card.used_attributes):
            if len(attribute.values) >= MANY_LABELS and in_name_order(attribute) == replace(attribute, typical=None):
                by_name.append(f"{BY_NAME} {spelt(attribute.name)}")  # a table need not know that order
        return by_name + commented(*notes, "A label that the card does not name counts as missing.")


def card_layout(card: Card) -> CardLayout:
    return CardLayout(*card.on_scale())
