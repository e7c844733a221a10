"""Figures of an experiment's results on its test rows, and the list of all a report's figures."""

from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from pyweka_moea.drawing.canvas import Panels, drawing, labels_for, look, size_axis
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.columns import metric_in, with_every_fold
from pyweka_moea.experiment.front_quality import boxes
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report import plots
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import critical_difference, nemenyi
from pyweka_moea.experiment.report.tables import can_rank

_SIZES = ("Conditions", "Rules", "Serialized_Model_Size")  # the most telling first


def _size_column(frame: Any) -> str | None:
    return next((name for name in _SIZES if name in frame and frame[name].notna().any()), None)


def _axis_label(comparison: Comparison) -> str:
    return comparison.title.replace(" (", "\n(")


def _height_for(labels: list[str]) -> float:
    """Of a panel that has a row for each."""
    return 1 + len(labels) * (0.15 + 0.13 * max(len(label.splitlines()) for label in labels))


def held_out_curve(models: Any, column: str) -> Any:
    """By number of conditions: the mean figure when each fold uses the largest model of its front within that number.

    The choice rests on training alone. The curve is NaN where a fold has no model so small, or no figure for it.
    """
    last_of_size = models.drop_duplicates(["Run", "Fold", "Conditions"], keep="last").reset_index(drop=True)
    places = last_of_size.reset_index().pivot(index="Conditions", columns=["Run", "Fold"], values="index").ffill()
    return places.apply(lambda fold: fold.map(last_of_size[column])).mean(axis=1, skipna=False)


def against_size(record: Record, comparison: Comparison) -> Panels:
    """Each learner's chosen model as a point, our fronts as curves, and a learner with no size as a dashed line."""
    column = comparison.metric.column
    learners = comparison.learners
    if not (size := _size_column(comparison.frame)):
        raise InputError("the results have no model sizes to plot")
    sizes = comparison.frame.groupby(["Dataset", "Learner"])[size].mean().dropna()
    fronts = with_every_fold(record.held_out_fronts())
    has_curves = size == "Conditions" and column in fronts and comparison.metric.of == "rows"
    by_learner = dict(list(fronts.groupby(["Dataset", "Learner"]))) if has_curves else {}
    datasets = list(comparison.scores)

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
        axes.set_ylabel(_axis_label(comparison))
        plots.figure_axis(axes.yaxis, 7)
        size_axis(axes, metric_in(size).title)

    legend = {learner: look(learners, learner) for learner in comparison.means.dropna(axis=1, how="all")}
    for learner, style in legend.items():
        if learner not in sizes.index.get_level_values("Learner"):
            style |= {"marker": "", "linestyle": "--"}
        elif any(name == learner and models["Model"].any() for (_, name), models in by_learner.items()):
            style |= {"linestyle": "-"}
    return Panels(datasets, draw, legend)


def box_plots(comparison: Comparison) -> Panels:
    learners = comparison.learners
    datasets = list(comparison.scores)
    labels = list(labels_for(learners).values())

    def draw(axes: Any, position: int) -> None:
        for place, (learner, folds) in enumerate(comparison.scores[datasets[position]].items()):
            fill = {"facecolor": look(learners, learner)["color"], "alpha": 0.8}
            style = {"patch_artist": True, "boxprops": fill, "medianprops": {"color": "k"}}
            axes.boxplot(folds.dropna(), positions=[-place], widths=0.6, orientation="horizontal", **style)
        axes.set_yticks(range(0, -len(learners), -1), labels)
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())
        axes.set_xlabel(_axis_label(comparison))
        plots.figure_axis(axes.xaxis, 4)

    return Panels(datasets, draw, height=_height_for(labels))


@dataclass(frozen=True)
class CriticalDifference:
    """Mean ranks. A file has the usual diagram; a page has a row for each learner, which also fits a phone."""

    comparison: Comparison

    def figure(self) -> Figure:
        import scikit_posthocs

        comparison = self.comparison
        labels = labels_for(comparison.learners)
        ranks = comparison.mean_ranks
        colours = {labels[name]: look(comparison.learners, name)["color"] for name in ranks.index}
        p_values = nemenyi(comparison.ranked_scores[1].rename(columns=labels))
        alike = (p_values >= comparison.alpha).astype(float)  # as p-values of 1 and 0, which suit any level
        lines = max(len(label.splitlines()) for label in labels.values())
        with drawing():
            figure = Figure((8, 1.2 + 0.16 * lines * len(ranks)), layout="constrained")
            axes = figure.add_subplot()
            scikit_posthocs.critical_difference_diagram(ranks.rename(labels), alike, ax=axes, color_palette=colours)
        return figure

    def images(self) -> list[tuple[str, int]]:
        comparison = self.comparison
        over, scores = comparison.ranked_scores
        ranks = comparison.mean_ranks.sort_values(ascending=False)
        reach = critical_difference(len(ranks), len(scores), comparison.alpha) / 2
        labels = list(labels_for(list(ranks.index)).values())

        def draw(axes: Any, position: int) -> None:
            for place, (learner, rank) in enumerate(ranks.items()):
                axes.errorbar(rank, place, xerr=reach, capsize=3, **look(comparison.learners, learner))
            axes.set_yticks(range(len(ranks)), labels)
            axes.set_xlabel("Mean rank")

        return Panels([f"{len(scores)} {over}"], draw, height=_height_for(labels)).images()


def report_figures(record: Record, comparison: Comparison) -> dict[str, tuple[str, Panels | CriticalDifference]]:
    """Each figure that these results allow, with its caption, by a name for its file."""
    figures: dict[str, tuple[str, Panels | CriticalDifference]] = {}
    learners = comparison.learners
    unit = comparison.unit_of_runs
    if _size_column(comparison.frame) and comparison.metric.of != "search":
        caption = f"The figure against model size, each a mean over the {unit}. A point is a learner's chosen model,"
        caption += " a curve is its whole front, and a dashed line is a learner with no such size."
        figures["against-size"] = caption, against_size(record, comparison)
    figures["box-plots"] = f"Box plots of the figure over the {unit}.", box_plots(comparison)
    if can_rank(comparison):
        caption = f"Critical difference: mean rank over the {comparison.ranked_scores[0]}, 1 being best."
        caption += " Nemenyi's test tells two learners apart only if their bars do not overlap."
        figures["critical-difference"] = caption, CriticalDifference(comparison)
    if runs := record._searches():
        caption = "Pareto fronts on the first fold's training rows. A ring marks the chosen model."
        figures["training-fronts"] = caption, plots.first_fronts(runs, learners)
    if repeated := {
        key: found for key, found in runs.items() if len(found) > 1 and any(each.sizes[1:] for each in found)
    }:
        caption = f"Attainment surfaces on the training rows. The line is what half of the {unit} reach within each"
        caption += " size, and the band runs from the best to the worst."
        figures["attainment"] = caption, plots.attainment_surfaces(repeated, learners)
    if traced := {key: found for key, found in runs.items() if all(search.hypervolume_steps for search in found)}:
        caption = f"Hypervolume as the search goes on: the median over the {unit}, in a band between the quartiles."
        caption += " Searches share a panel only if they have the same objective and limits."
        figures["hypervolumes"] = caption, plots.convergence(traced, learners, boxes(comparison.frame))
    return figures
