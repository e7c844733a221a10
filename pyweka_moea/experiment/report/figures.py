"""Figures of an experiment's held-out results."""

from typing import Any

from matplotlib.figure import Figure

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.metrics import direction, is_held_out, title_of
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report.canvas import drawing, labels_for, look, panels, size_axis
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.plots import hypervolumes, pareto_fronts
from pyweka_moea.experiment.report.statistics import nemenyi, without_noise

_SIZES = ("Conditions", "measureNumRules", "Serialized_Model_Size")  # the most telling first


def _size_column(frame: Any) -> str | None:
    return next((name for name in _SIZES if name in frame and frame[name].notna().any()), None)


def _axis_label(column: str) -> str:
    return title_of(column) + (", held out" if is_held_out(column) else "")


def held_out_curve(models: Any, column: str) -> Any:
    """By number of conditions: the mean figure when each fold uses the largest model of its front within that number.

    The choice rests on training alone. The curve is NaN where a fold has no model so small, or no figure for it.
    """
    last_of_size = models.drop_duplicates(["Run", "Fold", "Conditions"], keep="last").reset_index(drop=True)
    places = last_of_size.reset_index().pivot(index="Conditions", columns=["Run", "Fold"], values="index").ffill()
    return places.apply(lambda fold: fold.map(last_of_size[column])).mean(axis=1, skipna=False)


def against_size(record: Record, comparison: Comparison) -> Figure:
    """Each learner's chosen model as a point, our fronts as curves, and a learner with no size as a dashed line."""
    frame, column, learners = comparison.frame, comparison.column, comparison.learners
    if not (size := _size_column(frame)):
        raise InputError("the results have no model sizes to plot")
    sizes, fronts = frame.groupby(["Dataset", "Learner"])[size].mean().dropna(), record.held_out_fronts()
    has_curves = size == "Conditions" and column in fronts and is_held_out(column)
    by_learner = dict(list(fronts.groupby(["Dataset", "Learner"]))) if has_curves else {}
    datasets, legend = list(comparison.scores), dict[str, dict[str, str]]()

    def draw(axes: Any, position: int) -> None:
        dataset = datasets[position]
        for learner, figure in comparison.means.loc[dataset].dropna().items():
            style = look(learners, learner)
            if (dataset, learner) not in sizes:
                axes.axhline(figure, color=style["color"], linestyle="--", linewidth=1)
                continue
            if (dataset, learner) in by_learner and by_learner[dataset, learner]["Model"].any():
                curve = held_out_curve(by_learner[dataset, learner], column)
                axes.plot(curve.index, curve, ".-", markersize=3, color=style["color"], linewidth=1.2)
            axes.plot(sizes[dataset, learner], figure, markersize=7, markeredgecolor="white", zorder=3, **style)
        axes.autoscale(axis="y")
        axes.set_ylabel(_axis_label(column))
        size_axis(axes, title_of(size))

    for learner in comparison.means.dropna(axis=1, how="all"):
        legend[learner] = look(learners, learner)
        if learner not in sizes.index.get_level_values("Learner"):
            legend[learner] |= {"marker": "", "linestyle": "--"}
        elif any(name == learner and models["Model"].any() for (_, name), models in by_learner.items()):
            legend[learner] |= {"linestyle": "-"}
    return panels(datasets, draw, legend)


def box_plots(comparison: Comparison) -> Figure:
    learners, datasets = comparison.learners, list(comparison.scores)
    labels = list(labels_for(learners).values())

    def draw(axes: Any, position: int) -> None:
        for place, (learner, folds) in enumerate(comparison.paired(datasets[position]).items()):
            fill = {"facecolor": look(learners, learner)["color"], "alpha": 0.8}
            style = {"patch_artist": True, "boxprops": fill, "medianprops": {"color": "k"}}
            axes.boxplot(folds.dropna(), positions=[-place], widths=0.6, orientation="horizontal", **style)
        axes.set_yticks(range(0, -len(learners), -1), labels)
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())
        axes.set_xlabel(_axis_label(comparison.column))

    lines = max(len(label.splitlines()) for label in labels)
    return panels(datasets, draw, {}, height=1 + len(learners) * (0.15 + 0.13 * lines))


def critical_difference(scores: Any, comparison: Comparison) -> Figure:
    import scikit_posthocs

    labels = labels_for(comparison.learners)
    colours = {labels[name]: look(comparison.learners, name)["color"] for name in scores}
    scores = without_noise(scores).rename(columns=labels)
    ranks = scores.rank(axis=1, ascending=direction(comparison.column) < 0).mean()
    alike = (nemenyi(scores) >= comparison.alpha).astype(float)  # as p-values of 1 and 0, which suit any level
    lines = max(len(label.splitlines()) for label in labels.values())
    with drawing():
        figure = Figure((8, 1.2 + 0.16 * lines * len(ranks)), layout="constrained")
        scikit_posthocs.critical_difference_diagram(ranks, alike, ax=figure.add_subplot(), color_palette=colours)
    return figure


def report_figures(record: Record, comparison: Comparison) -> dict[str, tuple[str, Figure]]:
    """Each figure that these results allow, with its caption, by a name for its file."""
    figures, learners = {}, comparison.learners
    if _size_column(comparison.frame):
        caption = "Held-out figure against model size, each a mean over the folds. A point is a learner's chosen model,"
        caption += " a curve is its whole front, and a dashed line is a learner with no such size."
        figures["against-size"] = caption, against_size(record, comparison)
    figures["box-plots"] = "Box plots of the held-out figure over the folds.", box_plots(comparison)
    first, *others = comparison.scores.values()
    over, scores = ("data sets", comparison.means.dropna(axis=1)) if others else ("folds", first.dropna(axis=1))
    if min(scores.shape) > 1:
        caption = f"Critical difference: mean rank over the {over}, 1 being best. Nemenyi's test cannot tell apart"
        figures["critical-difference"] = (
            f"{caption} learners that a bar joins.",
            critical_difference(scores, comparison),
        )
    if record.fronts:
        caption = "Pareto fronts on the first fold's training rows. A ring marks the chosen model."
        figures["training-fronts"] = caption, pareto_fronts(record.fronts, learners)
    if traced := {key: front for key, front in record.fronts.items() if front.hypervolume_steps}:
        caption = "Hypervolume by generation on the first fold. Voting rules and rule lists measure size differently."
        figures["hypervolumes"] = caption, hypervolumes(traced, learners)
    return figures
