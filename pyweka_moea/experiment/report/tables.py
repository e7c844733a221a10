"""A comparison as tables to read, each with the same figures as plain numbers for a spreadsheet."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.errors import InputError, option
from pyweka_moea.experiment.columns import WEKAS_MEANS, name_in
from pyweka_moea.experiment.report.blocks import Cell, Estimate, Table
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import friedman_p, holm_against, nemenyi, p_text

MOST_REMARKS = 8  # more would bury the table that they stand under
Records = list[dict[str, Any]]


def decimals_of(comparison: Comparison, dataset: str | None = None) -> int:
    """One number of decimals for the whole table, unless each data set has its own unit."""
    if comparison.has_unit and dataset is not None:
        largest = comparison.means.loc[dataset].abs().max()
        return max(0, 3 - math.floor(math.log10(largest))) if 0 < largest < math.inf else 0
    largest = np.nanmax(np.abs(comparison.means.to_numpy()), initial=0)
    if largest > 1000:
        return 0
    if largest > 100 or not comparison.metric.decimals:  # the mean of a count
        return 1
    return max(3, comparison.metric.decimals) if largest <= 5 else 2


def figure_text(value: float, decimals: int) -> str:
    return "-" if np.isnan(value) else f"{value:z,.{decimals}f}"


def p_cell(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else figure_text(p, 4)


def best_of(means: Any, direction: int, decimals: int) -> list[str]:
    """The learners that print as the best one does."""
    if means.count() < 2 or not direction:
        return []
    best = figure_text(means.max() if direction > 0 else means.min(), decimals)
    return [learner for learner, mean in means.items() if figure_text(mean, decimals) == best]


def _row(comparison: Comparison, dataset: str, learners: list[str], tested: bool) -> list[Cell]:
    scores = comparison.scores[dataset]
    decimals = decimals_of(comparison, dataset)
    best = best_of(scores.mean(), comparison.metric.direction, decimals) if comparison.is_whole(dataset) else []
    cells: list[Cell] = [dataset, str(len(scores))]
    for learner, folds in scores[learners].items():
        spread = figure_text(folds.std(), decimals) if folds.count() > 1 else ""
        verdict = comparison.verdict(dataset, learner, comparison.baseline) if tested else None
        cells.append(Estimate(figure_text(folds.mean(), decimals), spread, verdict or 0, learner in best))
    return cells


def _mean_row(comparison: Comparison, learners: list[str]) -> list[Cell]:
    if comparison.has_unit:
        title, means, direction, decimals = "mean rank", comparison.mean_ranks.reindex(learners), -1, 2
    else:
        title, means = "mean", comparison.means.mean(skipna=False)
        direction, decimals = comparison.metric.direction, decimals_of(comparison)
    best = best_of(means, direction, decimals) if all(map(comparison.is_whole, comparison.scores)) else []
    return [title, "", *(Estimate(figure_text(means[name], decimals), is_best=name in best) for name in learners)]


def _method(frame: Any) -> str:
    if "Protocol" not in frame or frame["Protocol"].nunique() > 1:
        return "all folds"
    protocol = frame["Protocol"].iloc[0]
    runs = frame["Key_Run"].nunique()
    if "Repeats" in frame and frame["Repeats"].iloc[0]:
        protocol += f", {runs} seeds"
    elif protocol.startswith(("cv:", "split:")):
        protocol = f"{runs} x {protocol}"
    for column, word in (("Group", "by"), ("Filter", "with")):
        values = set(frame.get(column, ()))
        protocol += f", {word} {min(values)}" if len(values) == 1 and min(values) else ""
    return protocol


def _test_name(comparison: Comparison) -> str:
    return "a paired t-test" if comparison.unit_of_runs == "seeds" else "Weka's corrected paired t-test"


def _legend(comparison: Comparison) -> Iterator[str]:
    yield f"Mean ± standard deviation over the {comparison.unit_of_runs}; the best is bold or starred."
    if len(comparison.learners) > 1:
        yield f"(+) better, (-) worse than {comparison.baseline}, by {_test_name(comparison)} at {comparison.alpha:g}."
        if min(map(len, comparison.scores.values())) == 1:
            yield "One fold allows no test, and counts as a tie."
    if comparison.unit_of_runs == "seeds":
        yield "Every run has the same rows, so the test says nothing of other samples."
    if (comparison.frame["Number_of_testing_instances"] == 1).all():
        yield "A fold of one row has no meaningful rates, areas or kappa: pool the predictions for those."


def _measure_notes(comparison: Comparison) -> Iterator[str]:
    yield from comparison.notes
    column = comparison.metric.column
    if column.startswith("Positive_"):
        classes = comparison.frame.dropna(subset=column).drop_duplicates("Dataset").itertuples()
        yield f"Positive: {'; '.join(f'{row.Positive_class} in {row.Dataset}' for row in classes)}."
    if name_in(comparison.metric.column) in WEKAS_MEANS and "Testing_rows" in comparison.frame:
        yield "A class that a learner never predicts in a fold counts as 0 there."
    if without := list(comparison.means.columns[comparison.means.isna().all()]):
        yield f"The results have no such figure for {', '.join(without)}."
    lacking = [
        f"On {dataset}, {learner} has {count} of {len(scores)}."
        for dataset, scores in comparison.all_scores.items()
        for learner, count in scores.count().items()
        if 0 < count < len(scores)
    ]
    if lacking:
        rule = "Where a learner has no figure for a fold, that fold is left out for all, and none is marked best."
        yield " ".join([rule, *(lacking if len(lacking) <= MOST_REMARKS else ())])


def measure_table(comparison: Comparison, tested: bool = True) -> Table:
    """Means and standard deviations over the folds; if `tested`, with the t-test against the baseline."""
    learners = comparison.learners if tested else list(comparison.means.dropna(axis=1, how="all"))
    totals = [_mean_row(comparison, learners)] if len(comparison.scores) > 1 else []
    if tested and len(learners) > 1:
        totals.append(["win/tie/loss", "", *(_tally(comparison, name, comparison.baseline) for name in learners)])
    return Table(
        ["", comparison.unit_of_runs.capitalize(), *learners],
        [_row(comparison, dataset, learners, tested) for dataset in comparison.scores] + totals,
        f"{comparison.title} ({_method(comparison.frame)})" if tested else comparison.title,
        [*_measure_notes(comparison), *([" ".join(_legend(comparison))] if tested else [])],
        name_in(comparison.metric.column),
        len(totals),
    )


def measure_records(comparison: Comparison) -> Records:
    baseline = comparison.baseline
    verdicts = {1: "better", 0: "tie", -1: "worse", None: None}
    return [
        {"Metric": name_in(comparison.metric.column), "Dataset": dataset, "Learner": learner}
        | {"Mean": folds.mean(), "SD": folds.std(), "Folds": folds.count(), "Baseline": baseline}
        | {"p": np.nan if learner == baseline else comparison.p_value(dataset, learner, baseline)}
        | {"Verdict": verdicts[comparison.verdict(dataset, learner, baseline)]}
        for dataset, scores in comparison.scores.items()
        for learner, folds in scores.items()
    ]


def _tally(comparison: Comparison, learner: str, other: str) -> str:
    return "" if learner == other else "/".join(map(str, comparison.tally(learner, other)))


def _statistic_table(comparison: Comparison, name: str, title: str, cells: list[list[Cell]], note: str) -> Table:
    label = f"{name}-{name_in(comparison.metric.column)}"
    return Table(list(map(str, cells[0])), cells[1:], f"{title}: {comparison.title}", [note], label)


def _pair_records(comparison: Comparison) -> Records:
    if len(comparison.learners) < 2:
        raise InputError("a table of pairs needs at least two learners")
    names = "Learner", "Against", "Wins", "Ties", "Losses"
    pairs = itertools.permutations(comparison.learners, 2)
    return [dict(zip(names, (*pair, *comparison.tally(*pair)), strict=True)) for pair in pairs]


def _pairs_table(comparison: Comparison) -> Table:
    learners = comparison.learners
    records = _pair_records(comparison)
    tallies = {(row["Learner"], row["Against"]): "{Wins}/{Ties}/{Losses}".format(**row) for row in records}
    rows: list[list[Cell]] = [[name, *(tallies.get((name, other), "") for other in learners)] for name in learners]
    note = (
        f"Data sets on which the row's learner wins/ties/loses against the column's, by {_test_name(comparison)} at "
        f"{comparison.alpha:g}, with no allowance for the number of pairs."
    )
    return _statistic_table(comparison, "pairs", "All pairs", [["", *learners], *rows], note)


def can_rank(comparison: Comparison) -> bool:
    return min(comparison.ranked_scores[1].shape) > 1


def _ranked(comparison: Comparison) -> tuple[str, Any]:
    """Such as `over 6 data sets`, and the figures."""
    over, scores = comparison.ranked_scores
    if not can_rank(comparison):
        raise InputError(f"ranks need at least two learners that have a figure for each of two or more {over}")
    return f"over {len(scores)} {over}", scores


def _rank_records(comparison: Comparison) -> Records:
    _ranked(comparison)
    ranks = comparison.mean_ranks.sort_values(kind="stable")
    return [{"Learner": learner, "Mean rank": rank} for learner, rank in ranks.items()]


def _ranks_table(comparison: Comparison) -> Table:
    over, scores = _ranked(comparison)
    rows = [[row["Learner"], figure_text(row["Mean rank"], 2)] for row in _rank_records(comparison)]
    test = f" Friedman's test gives {p_text(friedman_p(scores))}." if len(rows) > 2 else ""
    note = f"Ranks {over}, where 1 is the best.{test}"
    return _statistic_table(comparison, "ranks", "Mean ranks", [["", "Mean rank"], *rows], note)


def _nemenyi_records(comparison: Comparison) -> Records:
    p_values = nemenyi(_ranked(comparison)[1])
    pairs = itertools.permutations(p_values, 2)
    return [{"Learner": one, "Against": other, "p": p_values.loc[one, other]} for one, other in pairs]


def nemenyi_table(comparison: Comparison) -> Table:
    over, scores = _ranked(comparison)
    p_values = nemenyi(scores).to_numpy()
    learners = list(scores)
    cells: list[list[Cell]] = [["", *learners[:-1]]]
    for row, learner in enumerate(learners[1:], 1):
        marked = [Estimate(p_cell(p), is_best=p < comparison.alpha) for p in p_values[row, :row]]
        cells.append([learner, *marked, *[""] * (len(learners) - 1 - row)])
    note = f"By the ranks {over}. A pair that differs at {comparison.alpha:g} is bold or starred."
    return _statistic_table(comparison, "nemenyi", "Nemenyi's p-values", cells, note)


def _holm_records(comparison: Comparison) -> Records:
    control = comparison.baseline
    scores = _ranked(comparison)[1]
    if control not in scores:
        raise InputError(f"the control, {control}, lacks some figures; name another with {option('baseline')}")
    ranks = comparison.mean_ranks
    return [
        {"Learner": learner, "Control": control, "Mean rank": ranks[learner], **test}
        | {"Verdict": "tie" if test["Holm's p"] >= comparison.alpha else "better" if test["z"] < 0 else "worse"}
        for learner, test in holm_against(ranks, len(scores), control).to_dict("index").items()
    ]


def _holm_table(comparison: Comparison) -> Table:
    cells: list[list[Cell]] = [["", "Mean rank", "z", "p", "Holm's p", "Verdict"]]
    for row in _holm_records(comparison):
        figures = figure_text(row["Mean rank"], 2), figure_text(row["z"], 2), p_cell(row["p"]), p_cell(row["Holm's p"])
        cells.append([row["Learner"], *figures, row["Verdict"]])
    note = (
        f"Each learner's mean rank {_ranked(comparison)[0]} is tested at {comparison.alpha:g} against that of "
        f"{comparison.baseline}, which is {comparison.mean_ranks[comparison.baseline]:.2f}."
    )
    return _statistic_table(comparison, "holm", f"Holm's test against {comparison.baseline}", cells, note)


class TableKind(NamedTuple):
    table: Callable[[Comparison], Table]
    records: Callable[[Comparison], Records]


MEASURE = TableKind(measure_table, measure_records)
STATISTICS = {
    "pairs": TableKind(_pairs_table, _pair_records),
    "ranks": TableKind(_ranks_table, _rank_records),
    "nemenyi": TableKind(nemenyi_table, _nemenyi_records),
    "holm": TableKind(_holm_table, _holm_records),
}
