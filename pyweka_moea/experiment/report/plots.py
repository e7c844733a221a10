"""Figures of fronts on their training rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from pyweka_moea.experiment.report.canvas import look, panels, save_figure, size_axis
from pyweka_moea.families.objectives.registry import OBJECTIVES
from pyweka_moea.models.front import Front

__all__ = ["hypervolumes", "pareto_fronts", "save_figure"]
Fronts = Mapping[tuple[str, str], Front]  # by data set and learner


def _objective_label(front: Front) -> str:
    title = front.measure[0]
    return f"Training {title}{OBJECTIVES[front.model_.objective].UNIT}"


def _draw_front(axes: Any, front: Front, style: dict[str, str]) -> None:
    sizes, figures = [model.n_conditions for model in front.front_], front.measure[1]
    axes.plot(sizes, figures, drawstyle="steps-post", markersize=3, linewidth=1, **style)
    axes.plot(sizes[front.chosen], figures[front.chosen], "o", markersize=10, fillstyle="none", color=style["color"])


def _draw_hypervolume(axes: Any, front: Front, style: dict[str, str]) -> None:
    axes.plot(*zip(*front.hypervolume_steps, strict=True), drawstyle="steps-post", color=style["color"])


def _by_dataset(
    fronts: Fronts, learners: Sequence[str], draw_one: Any, x_label: str, y_label: Callable[[Front], str]
) -> Figure:
    """A panel for each data set, and for each thing that is measured on it."""
    groups: dict[tuple[str, str], dict[str, Front]] = {}
    for (dataset, learner), front in fronts.items():
        groups.setdefault((dataset, y_label(front)), {})[learner] = front

    def draw(axes: Any, position: int) -> None:
        key = list(groups)[position]
        for learner, front in groups[key].items():
            draw_one(axes, front, look(learners, learner))
        axes.set_ylabel(key[1])
        size_axis(axes, x_label)

    shown = {learner for _, learner in fronts}
    return panels([name for name, _ in groups], draw, {n: look(learners, n) for n in learners if n in shown})


def pareto_fronts(fronts: Fronts, learners: Sequence[str]) -> Figure:
    """Each front by the objective that it optimised."""
    return _by_dataset(fronts, learners, _draw_front, "Conditions", _objective_label)


def hypervolumes(fronts: Fronts, learners: Sequence[str]) -> Figure:
    return _by_dataset(fronts, learners, _draw_hypervolume, "Generation or round", lambda _: "Training hypervolume")
