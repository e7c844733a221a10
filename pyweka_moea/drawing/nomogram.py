"""A scorecard as a nomogram: a ruler for each attribute and joint line, and one from the total to the prediction."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator, MultipleLocator

from pyweka_moea.data.values import printable
from pyweka_moea.models.card import Card, is_joint, is_own, is_tested
from pyweka_moea.models.card_layout import CardLayout, ShownLine, card_layout
from pyweka_moea.models.card_tables import own_bins
from pyweka_moea.models.card_text import ALWAYS, points_text
from pyweka_moea.models.model import Rule
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.schema.bins import MOST_LISTED, OTHERWISE, Bin, bin_text
from pyweka_moea.structure.condition import bound_text

RULER_LETTERS = 112  # so many of a label's letters span the axes
LABEL_LETTERS = 40
NAME_LETTERS = 34
LABEL_SIZE = 8
MOST_RULERS = 80
FEW_MARKS = 12  # up to so many, a step whose label does not fit above the ruler has it below
MOST_GRID_LINES = 60
RULER, EXCEPTION, ROWS = "0.15", "C1", "0.8"


class Mark(NamedTuple):
    points: float
    text: str
    is_exception: bool = False  # a special code or a missing value, which stands outside the attribute's order
    is_optional: bool = False  # a slope's inner step, whose label gives way to others


class Ruler(NamedTuple):
    name: str
    marks: list[Mark]  # none in a heading


def shortened(text: str, letters: int) -> str:
    text = printable(text)
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _one_way_runs(bins: list[Bin]) -> Iterator[list[Bin]]:
    """Points that rise and then fall need a ruler for each way. The turning bin stands on both."""
    ways = np.sign(np.diff([one.points for one in bins]))
    turns = [0, *(np.flatnonzero(np.diff(ways)) + 1), len(bins) - 1]
    for first, last in pairwise(turns):
        yield bins[first : last + 1]


def _mark(card: Card, one: Bin) -> Mark:
    index = one.condition.attribute
    return Mark(one.points, bin_text(one.condition, card.schema.attributes[index], card.schema.profiles.get(index)))


def _step_marks(card: Card, bins: list[Bin]) -> list[Mark]:
    """Between the two ends, each step is marked with the value at which it begins."""
    attribute = card.schema.attributes[bins[0].condition.attribute]
    inner = [Mark(one.points, bound_text(one.condition.bounds[0], attribute), is_optional=True) for one in bins[1:-1]]
    return [_mark(card, bins[0]), _mark(card, bins[-1]), *inner]


def _attribute_rulers(card: Card, label: int, index: int) -> list[Ruler]:
    attribute = card.schema.attributes[index]
    bins = own_bins(replace(card, rules=tuple(rule for rule in card.rules if rule.label == label)), index)
    if card.slopes_of(label, index) and not attribute.is_coded:
        runs = [_step_marks(card, run) for run in _one_way_runs(bins.ordinary)]
    else:
        runs = [[_mark(card, one) for one in bins.ordinary]]
        n_labels = [len(one.condition.values or ()) for one in bins.ordinary]
        if max(n_labels, default=0) > MOST_LISTED:
            rest = int(np.argmax(n_labels))
            runs[0][rest] = Mark(runs[0][rest].points, "other known labels")
    for one in bins.exceptions:
        if one.points or not card.knows_its_bins or card.sums_where(one.condition).any():
            runs[-1].append(_mark(card, one)._replace(is_exception=True))
    return [Ruler(attribute.name, marks) for marks in runs]


def _line_ruler(layout: CardLayout, line: ShownLine) -> Ruler:
    """Of a line that joins conditions, or has none."""
    card, rule = layout.card, line.rule
    if not is_tested(rule):
        return Ruler(ALWAYS, [Mark(line.points, points_text(line.points))])
    if rule.slope is None:
        nothing, points = ("yes", "no") if line.is_unless else ("no", "yes")
        return Ruler(card.line_text(rule), [Mark(0, nothing), Mark(line.points, points)])
    attribute = card.schema.attributes[rule.slope.attribute]
    *inner, last = rule.slope.conditions()
    marks = [Mark(line.points * rule.slope.n_steps, bin_text(last, attribute, None))]
    for steps, step in enumerate(inner, 1):
        marks.append(Mark(line.points * steps, bound_text(step.bounds[0], attribute), is_optional=True))
    return Ruler(f"{attribute.name}, if {card.line_text(replace(rule, slope=None))}", [Mark(0, OTHERWISE), *marks])


def rulers_of(model: Card) -> list[Ruler]:
    """In the order of the print. With several totals, each class's stand under a heading."""
    layout = card_layout(model)
    card, has_many_totals = layout.card, model.family.n_scores > 1
    rulers = []
    for label in range(len(card.schema.seen)) if has_many_totals else card.labels:
        lines = [line for line in layout.lines if line.rule.label == label] or [ShownLine(Rule((), label), 0)]
        if has_many_totals:
            rulers.append(Ruler(card.class_text(label), []))
        for index in dict.fromkeys(line.rule.attributes[0] for line in lines if is_own(line.rule)):
            for name, marks in _attribute_rulers(card, label, index):
                rulers.append(Ruler(name, [mark._replace(points=layout.scaled(mark.points)) for mark in marks]))
        # A scale's starting score would stretch the axis, so the title has it.
        rulers += [_line_ruler(layout, n) for n in lines if is_joint(n.rule) or not (n.rule.attributes or layout.base)]
    return rulers or [Ruler(ALWAYS, [Mark(0, "0")])]


def _lanes(marks: list[Mark], span: float) -> Iterator[tuple[Mark, int]]:
    """Each label, with the first lane where it touches no other. Even lanes are above the ruler, and odd ones below."""
    taken: list[tuple[int, float, float]] = []
    for mark in sorted(marks, key=lambda mark: mark.is_optional):
        mark = mark._replace(text=shortened(mark.text, LABEL_LETTERS))
        reach = (len(mark.text) + 1.5) / 2 * span / RULER_LETTERS
        blocked = {lane for lane, at, other in taken if abs(mark.points - at) < reach + other}
        lane = next(lane for lane in range(mark.is_exception, 2 * len(marks) + 2) if lane not in blocked)
        if lane == 0 or not mark.is_optional or (lane == 1 and len(marks) <= FEW_MARKS):
            taken.append((lane, mark.points, reach))
            yield mark, lane


class Sheet:
    """Rulers laid out down a page, on one scale. Heights are in lines of text."""

    def __init__(self, rulers: list[Ruler]) -> None:
        points = [mark.points for ruler in rulers for mark in ruler.marks]
        margin = 0.09 * max(max(points) - min(points), 1)
        self.limits = min(points) - margin, max(points) + margin
        self.height = 0.3
        self.rows = []
        for ruler in rulers:
            labels = list(_lanes(ruler.marks, self.limits[1] - self.limits[0]))
            name = textwrap.wrap(printable(ruler.name), NAME_LETTERS, max_lines=3, placeholder=" …")
            lanes = [lane for _, lane in labels]
            above = max([len(name) / 2, *(lane // 2 + 1.3 for lane in lanes if lane % 2 == 0)])
            below = max([len(name) / 2, *(lane // 2 + 1.3 for lane in lanes if lane % 2)])
            self.rows.append((self.height + above, "\n".join(name), ruler.marks, labels))
            self.height += above + below + 0.5

    def draw(self, axes: Any) -> None:
        for level, _, marks, labels in self.rows:
            ordinary = [mark.points for mark in marks if not mark.is_exception]
            exceptions = [mark.points for mark in marks if mark.is_exception]
            axes.plot(ordinary, [level] * len(ordinary), "|-", color=RULER, linewidth=1.2, markersize=6)
            axes.plot(exceptions, [level] * len(exceptions), "o", color=EXCEPTION, markersize=4)
            for mark, lane in labels:
                y = level + (lane // 2 + 0.85) * (1 if lane % 2 else -1)
                color = EXCEPTION if mark.is_exception else RULER
                axes.text(mark.points, y, mark.text, ha="center", va="center", size=LABEL_SIZE, color=color)
        axes.set_yticks([row[0] for row in self.rows], [row[1] for row in self.rows])
        for label, (_, _, marks, _) in zip(axes.get_yticklabels(), self.rows, strict=True):
            label.set_fontweight("normal" if marks else "bold")
        axes.set(xlim=self.limits, ylim=(self.height, 0))
        axes.tick_params(axis="y", length=0)
        axes.spines[["left", "bottom"]].set_visible(False)


def draw_points(axes: Any, sheet: Sheet, title: str) -> None:
    sheet.draw(axes)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.xaxis.set_major_locator(MaxNLocator(22, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if sheet.limits[1] - sheet.limits[0] <= MOST_GRID_LINES:
        axes.xaxis.set_minor_locator(MultipleLocator(1))
    axes.grid(axis="x", which="both", alpha=0.25)
    axes.set_xlabel(title)


def total_rulers(card: Scorecard) -> list[Ruler]:
    """Round totals, over those that training rows had, and under each the very prediction that it gives."""
    least, most = card.by_total[0][0], card.by_total[-1][0]
    ticks = MaxNLocator(12, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(least, most)
    totals = np.array([least]) if least == most else ticks.astype(int)
    cells = card.cells_at(totals)
    return [
        Ruler(name, [Mark(total, row[name]) for total, row in zip(totals, cells, strict=True)]) for name in cells[0]
    ]


def draw_totals(rows_axes: Any, axes: Any, sheet: Sheet, card: Scorecard) -> None:
    """Above the total's ruler stand the training rows that had each total."""
    trained = np.array(card.by_total)
    rows_axes.bar(trained[:, 0], card.family.rows(trained[:, 1:]), color=ROWS)
    rows_axes.set(xlim=sheet.limits, xticks=[])
    rows_axes.set_yticks([rows_axes.get_ylim()[1] / 2], ["training rows"])
    rows_axes.tick_params(length=0)
    rows_axes.spines[:].set_visible(False)
    sheet.draw(axes)
    axes.set_xticks([])
