"""The figure of `show --plot`: the front, and above it the chosen model if its form registers a way to draw it."""

import textwrap
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pyweka_moea.data.values import printable
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.experiment.report.canvas import drawing, size_axis
from pyweka_moea.experiment.report.plots import first_fronts
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.scorecard import Scorecard

LINE_LETTERS, MOST_LINES = 80, 120
LINE_INCHES, PANEL_INCHES = 0.22, 2.8
RAISES, LOWERS, MUTED = "C1", "C0", "0.8"


def model_figure(front: Front, name: str) -> Figure:
    return _figure(front.model_, front, name)


@singledispatch
def _figure(model: Model, front: Front, name: str) -> Figure:
    return first_fronts({(name, front.learner): [Search.of(front)]}, [front.learner]).figure()


def _short(text: str) -> str:
    return textwrap.shorten(printable(text), LINE_LETTERS, placeholder=" …") if len(text) > LINE_LETTERS else text


def _draw_lines(axes: Any, card: Scorecard) -> None:
    schema, rules = card.schema, card.shown_rules[:MOST_LINES]
    points, texts = [rule.points for rule in rules], [_short(card.line_text(rule)) for rule in rules]
    if schema.positive is None:
        texts = [
            f"{text}  →  {_short(printable(schema.class_names[r.label]))}" for text, r in zip(texts, rules, strict=True)
        ]
    bars = axes.barh(range(len(rules)), points, color=[RAISES if gain > 0 else LOWERS for gain in points])
    axes.bar_label(bars, [f"{gain:+d}" for gain in points], padding=3)
    axes.set_yticks(range(len(rules)), texts)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    reach = 1.25 * max(1, *map(abs, points))
    aim = "the class named" if schema.positive is None else _short(card.class_text(schema.positive))
    left_out = f" (the first {len(rules)} lines)" if len(rules) < len(card.shown_rules) else ""
    axes.set(xlim=(-reach, reach), ylim=(len(rules) - 0.4, -0.6), xlabel=f"points for {aim}{left_out}")


def _draw_risk(axes: Any, card: Scorecard, positive: int) -> None:
    totals = card.totals()
    if (rows := card.rows_at(totals)) is not None and rows.any():
        # Totals that no row comes near would squeeze the curve into the middle.
        seen, behind = np.array(card.by_total), axes.twinx()
        totals, weights = np.arange(seen[0, 0], seen[-1, 0] + 1), seen[:, 1:].sum(axis=1)
        behind.bar(seen[:, 0], weights, color=MUTED)
        behind.set(ylim=(0, 2 * weights.max()), ylabel="training rows (bars)")
        behind.spines["right"].set_visible(True)
        axes.set_zorder(1)
        axes.patch.set_visible(False)
        axes.plot(seen[:, 0], seen[:, 1 + positive] / weights, ".", color="0.25", label="rate in training")
    axes.plot(totals, card.risks_at(totals), color=RAISES, marker="_" if len(totals) == 1 else "", label="the card")
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="total", ylabel="risk", ylim=(-0.02, 1.02))
    axes.legend(frameon=False, loc="upper left")


def _draw_front(axes: Any, front: Front) -> None:
    (title, figures), sizes = front.measure, [model.n_conditions for model in front.front_]
    axes.plot(sizes, figures, ".-", color=LOWERS, drawstyle="steps-post")
    axes.plot(sizes[front.chosen], figures[front.chosen], "o", color=RAISES, label="this card")
    axes.set_ylabel(f"training {title}")
    size_axis(axes, "conditions")
    axes.legend(frameon=False, loc="upper right")


@_figure.register
def _card_figure(card: Scorecard, front: Front, name: str) -> Figure:
    heights = 1 + LINE_INCHES * len(card.shown_rules[:MOST_LINES]), PANEL_INCHES
    with drawing():
        figure = Figure((9, sum(heights)), layout="constrained")
        figure.suptitle(_short(printable(name)))
        above, below = figure.subfigures(2, height_ratios=heights)
        _draw_lines(above.subplots(), card)
        if card.schema.positive is None:
            _draw_front(below.subplots(), front)
        else:
            risk, trade_off = below.subplots(1, 2, width_ratios=(3, 2))
            _draw_risk(risk, card, card.schema.positive)
            _draw_front(trade_off, front)
    return figure
