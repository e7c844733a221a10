"""The figure of `show --plot`: the front, and above it the chosen model if its form registers a way to draw it."""

import textwrap
from collections.abc import Callable
from functools import partial, singledispatch
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pyweka_moea.data.values import number_text
from pyweka_moea.drawing.canvas import drawing, size_axis
from pyweka_moea.drawing.nomogram import (
    MOST_RULERS,
    Sheet,
    draw_points,
    draw_totals,
    rulers_of,
    shortened,
    total_rulers,
)
from pyweka_moea.models.card import Card
from pyweka_moea.models.card_layout import card_layout
from pyweka_moea.models.front import Front
from pyweka_moea.models.held_out import NO_FIGURES
from pyweka_moea.models.model import Model
from pyweka_moea.models.scorecard import Scorecard

WIDTH_INCHES = 9.5
TITLE_INCHES = 0.3
AXIS_INCHES = 0.7
LINE_INCHES = 0.16
FRONT_INCHES = 2.7
TITLE_LETTERS = 80
NOTE_LETTERS = 64
BARS_LINES = 3
Part = tuple[float, Callable[[Any], None]]  # its height in inches, and how to draw it in a subfigure


def model_figure(front: Front, name: str) -> Figure:
    """A front of one model with no held-out figures is left out, if the model itself can be drawn."""
    model = front.model_
    parts = _parts(model)
    if len(front.front_) > 1 or model.held_out or not parts:
        parts.append((FRONT_INCHES, partial(_draw_front_and_figures, front)))
    heights = [inches for inches, _ in parts]
    with drawing():
        figure = Figure((WIDTH_INCHES, TITLE_INCHES + sum(heights)), layout="constrained")
        figure.suptitle(shortened(name, TITLE_LETTERS), weight="bold")
        places = figure.subfigures(len(parts), height_ratios=heights, squeeze=False)[:, 0]
        for (_, draw), place in zip(parts, places, strict=True):
            draw(place)
    return figure


@singledispatch
def _parts(model: Model) -> list[Part]:
    return []


@_parts.register
def _nomogram(card: Card) -> list[Part]:
    rulers = rulers_of(card)
    points = Sheet(rulers[:MOST_RULERS])
    totals = Sheet(total_rulers(card)) if isinstance(card, Scorecard) and not card.is_stale else None
    lines = [points.height, BARS_LINES, totals.height] if totals else [points.height]

    def draw(place: Any) -> None:
        axes = place.subplots(len(lines), height_ratios=lines, squeeze=False)[:, 0]
        draw_points(axes[0], points, _points_title(card, len(rulers)))
        if totals and isinstance(card, Scorecard):
            draw_totals(axes[1], axes[2], totals, card)

    return [(AXIS_INCHES + LINE_INCHES * sum(lines), draw)]


def _points_title(card: Card, n_rulers: int) -> str:
    title = "points; the class with the highest total wins" if card.family.n_scores > 1 else "points"
    if card.schema.positive is not None:
        layout, positive = card_layout(card), shortened(card.class_text(card.schema.positive), TITLE_LETTERS)
        start = sum(line.points for line in layout.lines if not line.rule.attributes)
        title += f" against {positive}, added to {number_text(start)}" if layout.base else f" for {positive}"
    return f"{title} (the first {MOST_RULERS} rows of {n_rulers})" if n_rulers > MOST_RULERS else title


def _draw_front_and_figures(front: Front, place: Any) -> None:
    curves, figures = place.subplots(1, 2)
    _draw_front(curves, front)
    _write_held_out(figures, front.model_)


def _draw_front(axes: Any, front: Front) -> None:
    title, training = front.measure
    size_name, sizes = front.sizes
    held_out = [model.held_out.measure if model.held_out else None for model in front.front_]
    shown = front.within(front.model_.cost)
    for label, figures in (("training", np.array(training, float)), ("held-out", np.array(held_out, float))):
        if not np.isnan(figures).all():
            axes.plot(np.array(sizes)[shown], figures[shown], ".-", linewidth=1, label=label)
    axes.axvline(sizes[front.chosen], color="0.4", linestyle=":", label="this model")
    axes.set_ylabel(title + front.model_.measure.unit)
    axes.grid(alpha=0.25)
    size_axis(axes, size_name)
    axes.legend(frameon=False)


def _write_held_out(axes: Any, model: Model) -> None:
    lines = model.held_out_lines() or [NO_FIGURES]
    texts = (" ".join(line.split()).replace(" %", "\N{NO-BREAK SPACE}%") for line in lines)
    wrapped = [textwrap.fill(text, NOTE_LETTERS) for text in texts]
    axes.text(0.03, 1, "\n".join(wrapped), va="top", linespacing=1.5)
    axes.set_axis_off()
