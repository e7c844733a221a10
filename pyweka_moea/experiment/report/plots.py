"""Figures. None of them touches pyplot's state or needs a screen."""

import base64
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, SymmetricalLogLocator

from pyweka_moea.data.values import printable
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, replacing
from pyweka_moea.models.front import Front

MARKERS = "osD^vP*X<>h"
PANELS_ACROSS = 3
# With maths off, a name with dollar signs stays a name.
_STYLE = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "font.size": 9}


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "svg.hashsalt": "pyweka-moea"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def _short(name: str) -> str:
    return "\n".join(textwrap.wrap(printable(name), 36, max_lines=3))


def _look(learners: Sequence[str], learner: str) -> dict[str, str]:
    index = list(learners).index(learner)
    return {"color": f"C{index % 10}", "marker": MARKERS[index % len(MARKERS)]}


def _size_axis(axes: Any, label: str) -> None:
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.margins(x=0.08)
    axes.autoscale_view()
    low, high = axes.get_xlim()
    steps = [1, 2, 5] if high < 80 else [1, 3] if high < 900 else [1]
    axes.xaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=steps))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: f"{size:g}" if size >= 0 and size % 1 == 0 else ""))
    axes.set_xlim(max(low, -0.5), high)
    axes.set_xlabel(label)


def _panels(names: Sequence[str], draw: Callable[[Any, str], None], learners: Sequence[str], shown: Any) -> Figure:
    across = min(PANELS_ACROSS, len(names))
    down = math.ceil(len(names) / across)
    with _drawing():
        figure = Figure((max(3.4 * across, 5) + 1.2, 2.9 * down + 0.2), layout="constrained")
        for position, name in enumerate(names, 1):
            axes = figure.add_subplot(down, across, position, title=_short(name))
            axes.grid(alpha=0.25)
            draw(axes, name)
        if listed := [learner for learner in learners if learner in shown]:
            handles = [Line2D([], [], linestyle="", **_look(learners, learner)) for learner in listed]
            figure.legend(handles, [" " + _short(name) for name in listed], loc="outside right upper", frameon=False)
    return figure


def accuracy_against_size(frame: Any, metric: str, size: str) -> Figure:
    means = frame.groupby(["Dataset", "Learner"], sort=False)[[size, metric]].mean()
    learners = list(frame["Learner"].unique())

    def draw(axes: Any, dataset: str) -> None:
        for learner, (x, y) in means.loc[dataset].iterrows():
            axes.plot(x, y, markersize=7, alpha=0.85, **_look(learners, learner))
        axes.set_ylabel(f"{metric.replace('_', ' ')}, held out")
        _size_axis(axes, size.replace("_", " "))

    return _panels(list(frame["Dataset"].unique()), draw, learners, set(means.dropna().index.get_level_values(1)))


def box_plots(frame: Any, metric: str) -> Figure:
    learners = list(frame["Learner"].unique())

    def draw(axes: Any, dataset: str) -> None:
        for position, learner in enumerate(learners):
            folds = frame[(frame["Dataset"] == dataset) & (frame["Learner"] == learner)][metric].dropna()
            fill = {"facecolor": _look(learners, learner)["color"], "alpha": 0.8}
            axes.boxplot(
                folds, positions=[position], widths=0.6, patch_artist=True, boxprops=fill, medianprops={"color": "k"}
            )
        axes.set_xticks(range(len(learners)), [printable(name)[:14] for name in learners], rotation=45, ha="right")
        axes.set_ylabel(f"{metric.replace('_', ' ')}, held out")

    return _panels(list(frame["Dataset"].unique()), draw, learners, learners)


def _draw_front(axes: Any, front: Front, look: dict[str, str]) -> None:
    sizes, accuracies = [m.n_conditions for m in front.front_], [100 * m.training_accuracy for m in front.front_]
    axes.plot(sizes, accuracies, drawstyle="steps-post", markersize=3, linewidth=1, **look)
    axes.plot(sizes[front.chosen], accuracies[front.chosen], "o", markersize=10, fillstyle="none", color=look["color"])
    axes.set_ylabel("Percent correct, training")
    _size_axis(axes, "Conditions")


def _draw_hypervolume(axes: Any, front: Front, look: dict[str, str]) -> None:
    axes.plot(*zip(*front.hypervolume_steps, strict=True), drawstyle="steps-post", color=look["color"])
    axes.set_ylabel("Hypervolume, training")
    _size_axis(axes, "Generation or round")


def _by_dataset(fronts: Mapping[tuple[str, str], Front], learners: Sequence[str], draw_one: Any) -> Figure:
    def draw(axes: Any, dataset: str) -> None:
        for (name, learner), front in fronts.items():
            if name == dataset:
                axes.set_autoscalex_on(True)
                draw_one(axes, front, _look(learners, learner))

    return _panels(list(dict.fromkeys(name for name, _ in fronts)), draw, learners, {learner for _, learner in fronts})


def pareto_fronts(fronts: Mapping[tuple[str, str], Front], learners: Sequence[str]) -> Figure:
    return _by_dataset(fronts, learners, _draw_front)


def hypervolumes(fronts: Mapping[tuple[str, str], Front], learners: Sequence[str]) -> Figure:
    return _by_dataset(fronts, learners, _draw_hypervolume)


def critical_difference(ranks: Any, p_values: Any) -> Figure:
    import scikit_posthocs

    with _drawing():
        figure = Figure((8, 1.2 + 0.16 * len(ranks)), layout="constrained")
        colours = {name: _look(list(ranks.index), name)["color"] for name in ranks.index}
        scikit_posthocs.critical_difference_diagram(ranks, p_values, ax=figure.add_subplot(), color_palette=colours)
    return figure


def data_uri(figure: Figure) -> str:
    image = io.BytesIO()
    with _drawing():
        figure.savefig(image, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def save_figure(figure: Figure, path: PathLike) -> None:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: plots are written as .png, .svg or .pdf")
    with _drawing(), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=130, bbox_inches="tight")
