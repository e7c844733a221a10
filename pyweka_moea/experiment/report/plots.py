"""Figures of searches on their training rows: fronts, attainment surfaces and convergence."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator

from pyweka_moea.data.dataset import Array
from pyweka_moea.drawing.canvas import Panels, look, size_axis
from pyweka_moea.experiment.front_quality import Boxes
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.printing.numbers import digits_text

Runs = Mapping[tuple[str, str], Sequence[Search]]  # each run's search, by data set and learner
Labels = Callable[[Search], tuple[str, str]]  # of the two axes
Draw = Callable[[Any, Sequence[Search], dict[str, str]], None]  # on some axes, in a style
CURVE_POINTS = 200  # enough for a smooth line; more would only swell the page


def figure_axis(axis: Any, most_ticks: int) -> None:
    """Prices and tiny rates are written out, so there is room for only a few."""
    axis.set_major_locator(MaxNLocator(most_ticks - 1, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if abs(value) >= 1e4 else digits_text(value, 6))


def _by_dataset(runs: Runs, learners: Sequence[str], draw_runs: Draw, labels_of: Labels, boxes: Boxes) -> Panels:
    """A panel for each data set, and on it for each pair of things that are measured, and for each of any `boxes`."""
    groups: dict[tuple[str, str, str, str | None], dict[str, Sequence[Search]]] = {}
    for (dataset, learner), searches in runs.items():
        groups.setdefault((dataset, *labels_of(searches[0]), boxes.get((dataset, learner))), {})[learner] = searches

    def draw(axes: Any, position: int) -> None:
        key = list(groups)[position]
        for learner, searches in groups[key].items():
            draw_runs(axes, searches, look(learners, learner))
        axes.set_ylabel(key[2])
        figure_axis(axes.yaxis, 7)
        if axes.get_xscale() == "log":
            axes.set_xlabel(key[1])
        else:
            size_axis(axes, key[1])

    shown = {learner for _, learner in runs}
    return Panels([key[0] for key in groups], draw, {name: look(learners, name) for name in learners if name in shown})


def _front_labels(search: Search) -> tuple[str, str]:
    return search.size_title, search.title


def first_fronts(runs: Runs, learners: Sequence[str]) -> Panels:
    """The first run's front by the objective that it optimised, with a ring on its chosen model."""

    def draw(axes: Any, searches: Sequence[Search], style: dict[str, str]) -> None:
        first = searches[0]
        axes.plot(first.sizes, first.figures, drawstyle="steps-post", markersize=3, linewidth=1, **style)
        chosen = first.sizes[first.chosen], first.figures[first.chosen]
        axes.plot(*chosen, "o", markersize=10, mfc="none", color=style["color"])

    return _by_dataset(runs, learners, draw, _front_labels, {})


def attained(searches: Sequence[Search]) -> tuple[Array, Array]:
    """Sizes, and `[3, size]`: the figure within that size that one run reaches, that half do, and that all do."""
    sizes = np.unique([size for search in searches for size in search.sizes])
    # Each fold scales its losses in its own way, so runs are ordered by their figures. Losses only say which way is up.
    is_rising = any(s.figures[np.argmin(s.losses)] > s.figures[np.argmax(s.losses)] for s in searches)
    sign = -1 if is_rising else 1
    reached = np.full((len(searches), len(sizes)), np.nan)  # where a run has no model so small
    for run, search in enumerate(searches):
        for size, figure in zip(search.sizes, search.figures, strict=True):
            reached[run, sizes >= size] = np.fmin(reached[run, sizes >= size], sign * figure)
    return sizes, sign * np.sort(reached, axis=0)[[0, (len(searches) - 1) // 2, -1]]


def attainment_surfaces(runs: Runs, learners: Sequence[str]) -> Panels:
    def draw(axes: Any, searches: Sequence[Search], style: dict[str, str]) -> None:
        sizes, (best, median, worst) = attained(searches)
        axes.fill_between(sizes, best, worst, step="post", color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(sizes, median, drawstyle="steps-post", markersize=3, linewidth=1.2, **style)

    return _by_dataset(runs, learners, draw, _front_labels, {})


def hypervolume_quartiles(searches: Sequence[Search]) -> tuple[Array, Array]:
    """Amounts of work, and `[3, amount]`: the quartiles of the runs' hypervolumes by then.

    Work is in evaluations where the search counts them, and else in rounds. A run that has ended keeps its last value.
    """
    curves = []
    for search in searches:
        generations, volumes = np.array(search.hypervolume_steps).T
        n_generations = generations[-1] + 1
        curves.append(((generations + 1) * (search.evaluations or n_generations) / n_generations, volumes))
    amounts = np.geomspace(max(work[0] for work, _ in curves), max(work[-1] for work, _ in curves), CURVE_POINTS)
    reached = [volumes[np.searchsorted(work, amounts * (1 + 1e-9)) - 1] for work, volumes in curves]
    return amounts, np.quantile(reached, [0.25, 0.5, 0.75], axis=0)


def convergence(runs: Runs, learners: Sequence[str], boxes: Boxes) -> Panels:
    def draw(axes: Any, searches: Sequence[Search], style: dict[str, str]) -> None:
        amounts, (low, median, high) = hypervolume_quartiles(searches)
        axes.fill_between(amounts, low, high, step="post", color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(amounts, median, drawstyle="steps-post", markevery=[-1], markersize=4, **style)
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if amounts[-1] < 100 else (1,), numticks=5))
        axes.xaxis.set_major_formatter(lambda amount, _: f"{amount:,.0f}")
        axes.xaxis.set_minor_formatter("")

    def labels(search: Search) -> tuple[str, str]:
        return "Evaluations" if search.evaluations else "Generations or rounds", "Training hypervolume"

    return _by_dataset(runs, learners, draw, labels, boxes)
