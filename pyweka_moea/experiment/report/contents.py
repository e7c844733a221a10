"""What a report says."""

from typing import Any

import numpy as np

from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report.document import Block, Figure, Heading, Listing, Paragraph, Table
from pyweka_moea.experiment.report.statistics import corrected_comparison, nemenyi, significance_chain

_ALIASES = {"roc_area": "Weighted_avg_area_under_ROC", "prc_area": "Weighted_avg_area_under_PRC"}
_ALIASES |= {"mcc": "Weighted_avg_matthews_correlation", "rmse": "Root_mean_squared_error"}
_ALIASES |= {"serialized_size": "Serialized_Model_Size", "train_seconds": "Elapsed_Time_training"}
_LOWER_IS_BETTER = ("error", "incorrect", "false", "time", "size", "rules", "conditions", "leaves", "scheme_entropy")


def metric_column(frame: Any, metric: str) -> str:
    known = {name.lower(): name for name in frame.select_dtypes("number").dropna(axis=1, how="all")}
    name = _ALIASES.get(metric.lower(), metric).lower()
    if name not in known:
        raise InputError(f"the results have no measure {metric!r}; {suggestion(metric, [*_ALIASES, *known.values()])}")
    return known[name]


def size_column(frame: Any) -> str | None:
    """The most telling size that every learner has, or failing that, that any has."""
    sizes = [name for name in ("Conditions", "measureNumRules", "Serialized_Model_Size") if name in frame]
    return min(sizes, key=lambda name: frame[name].isna().sum(), default=None)


def _direction(metric: str) -> int:
    return -1 if any(word in metric.lower() for word in _LOWER_IS_BETTER) else 1


def _number(value: float, largest: float) -> str:
    return "-" if np.isnan(value) else f"{value:,.{3 if largest <= 1 else 2 if largest <= 100 else 1}f}"


def _fold_scores(frame: Any, dataset: str, metric: str) -> Any:
    rows, folds = frame[frame["Dataset"] == dataset], [name for name in ("Key_Run", "Key_Fold") if name in frame]
    return rows.groupby([*folds, "Learner"])[metric].mean().unstack().reindex(columns=frame["Learner"].unique())


def _means(frame: Any, metric: str) -> Any:
    means = frame.groupby(["Dataset", "Learner"])[metric].mean().unstack()
    return means.reindex(index=frame["Dataset"].unique(), columns=frame["Learner"].unique())


def _mean_table(frame: Any, metric: str) -> Table:
    means = _means(frame, metric)
    largest = means.max().max()
    return Table(["", *means.columns], [[name, *(_number(v, largest) for v in row)] for name, row in means.iterrows()])


def _t_test_table(frame: Any, metric: str, baseline: str) -> Table:
    means = _means(frame, metric)
    largest, rows, verdicts = means.max().max(), [], {learner: list[int]() for learner in means if learner != baseline}
    for dataset, figures in means.iterrows():
        scores, folds = _fold_scores(frame, dataset, metric), frame[frame["Dataset"] == dataset]
        ratio = folds["Number_of_testing_instances"].sum() / folds["Number_of_training_instances"].sum()
        rows.append([dataset])
        for learner, figure in figures.items():
            verdict = 0
            if learner != baseline and figures[[learner, baseline]].notna().all():
                verdict = _direction(metric) * corrected_comparison(scores, baseline, learner, ratio)
                verdicts[learner].append(verdict)
            rows[-1].append(_number(figure, largest) + ("", " (+)", " (-)")[verdict])
    if len(means) > 1:
        rows.append(["mean", *(_number(value, largest) for value in means.mean(skipna=False))])
    tallies = {name: "/".join(str(found.count(verdict)) for verdict in (1, 0, -1)) for name, found in verdicts.items()}
    return Table(["", *means.columns], [*rows, ["win/tie/loss", *(tallies.get(name, "") for name in means)]])


def summary_blocks(results: Record, metric: str, baseline: str | None) -> list[Block]:
    frame = results.to_pandas()
    metric, learners = metric_column(frame, metric), list(frame["Learner"].unique())
    if baseline is not None and baseline not in learners:
        raise InputError(f"the results have no learner {baseline!r}; {suggestion(baseline, learners)}")
    baseline = baseline or learners[0]
    method = f"{frame['Key_Run'].nunique()} x {frame['Protocol'].iloc[0]}" if "Protocol" in frame else "all folds"
    blocks: list[Block] = [
        Heading(f"{metric.replace('_', ' ')}, held out ({method})"),
        _t_test_table(frame, metric, baseline),
        Paragraph(f"(+) better, (-) worse than {baseline}, by Weka's corrected paired t-test at 0.05."),
    ]
    if "Conditions" in frame and metric != "Conditions" and frame["Conditions"].notna().any():
        blocks += [Heading("Conditions, mean over the folds' models"), _mean_table(frame, "Conditions")]
    if results.failures:
        blocks.append(Heading("Failures"))
        blocks += [Paragraph(f"{learner} on {data}: {why}") for (data, learner), why in results.failures.items()]
    return blocks


def _test_blocks(frame: Any, metric: str) -> list[Block]:
    datasets = frame["Dataset"].unique()
    blocks: list[Block] = [Heading("Tests")]
    if len(datasets) > 2:
        blocks.append(
            Paragraph(" ".join(["Across the data sets:", *significance_chain(_means(frame, metric)).sentences]))
        )
    for dataset in datasets:
        blocks.append(
            Paragraph(" ".join([f"On {dataset}:", *significance_chain(_fold_scores(frame, dataset, metric)).sentences]))
        )
    caution = "Folds share training rows, so tests within one data set are too ready to find a difference."
    return [*blocks, Paragraph(f"{caution} The corrected t-test above allows for that.")]


def _figure_blocks(results: Record, frame: Any, metric: str) -> list[Block]:
    from pyweka_moea.experiment.report import plots

    learners, datasets, figures = list(frame["Learner"].unique()), frame["Dataset"].unique(), {}
    if size := size_column(frame):
        caption = "Held-out figure against model size, each a mean over the folds."
        figures[caption] = plots.accuracy_against_size(frame, metric, size)
    figures["Box plots of the held-out figure over the folds."] = plots.box_plots(frame, metric)
    over = "data sets" if len(datasets) > 1 else "folds"
    scores = (_means(frame, metric) if len(datasets) > 1 else _fold_scores(frame, datasets[0], metric)).dropna(axis=1)
    if min(scores.shape) > 1:
        ranks = scores.rank(axis=1, ascending=_direction(metric) < 0).mean()
        caption = f"Critical difference: mean rank over the {over}, 1 being best. Nemenyi's test cannot tell apart"
        figures[f"{caption} learners that a bar joins."] = plots.critical_difference(ranks, nemenyi(scores))
    if results.fronts:
        caption = "Pareto fronts on the first fold's training rows. A ring marks the chosen model."
        figures[caption] = plots.pareto_fronts(results.fronts, learners)
    if traced := {key: front for key, front in results.fronts.items() if front.hypervolume_steps}:
        caption = "Hypervolume by generation on the first fold. Voting rules and rule lists measure size differently."
        figures[caption] = plots.hypervolumes(traced, learners)
    return [Heading("Figures"), *(Figure(caption, plots.data_uri(figure)) for caption, figure in figures.items())]


def report_blocks(results: Record, metric: str, baseline: str | None, illustrated: bool) -> list[Block]:
    frame = results.to_pandas()
    blocks, metric = summary_blocks(results, metric, baseline), metric_column(frame, metric)
    others = {"Rules": "Rules", "ROC area, held out": _ALIASES["roc_area"], "MCC, held out": _ALIASES["mcc"]}
    others |= {"Serialized size in bytes": _ALIASES["serialized_size"], "Seconds to train": _ALIASES["train_seconds"]}
    for title, column in others.items():
        if column != metric and column in frame and frame[column].notna().any():
            blocks += [Heading(title), _mean_table(frame, column)]
    blocks += _test_blocks(frame, metric)
    if illustrated:
        blocks += _figure_blocks(results, frame, metric)
        blocks += [Heading("Models"), Paragraph("Each learner's model on the first fold.")] if results.models else []
        blocks += [Listing(f"{learner} on {data}", text) for (data, learner), text in results.models.items()]
    return blocks
