"""A comparison as a table to read, or as plain numbers for a spreadsheet."""

import itertools
from typing import Any

import numpy as np

from pyweka_moea.experiment.metrics import METRICS, direction
from pyweka_moea.experiment.report.blocks import Block, Cell, Estimate, Paragraph, Table
from pyweka_moea.experiment.report.comparison import Comparison

MOST_REMARKS = 8


def _number(value: float, comparison: Comparison) -> str:
    largest = comparison.largest
    is_count = any(word in comparison.column.lower() for word in ("rules", "conditions"))
    is_share = largest <= 1 or "loss" in comparison.column
    digits = 0 if largest > 1000 else 1 if is_count or largest > 100 else 3 if is_share else 2
    return "-" if np.isnan(value) else f"{value:,.{digits}f}"


def _best(means: Any, comparison: Comparison) -> set[str]:
    """Those that print as the best figure does."""
    if means.count() < 2:
        return set()
    best = _number(means.max() if direction(comparison.column) > 0 else means.min(), comparison)
    return {learner for learner, mean in means.items() if _number(mean, comparison) == best}


def _row(comparison: Comparison, dataset: str, learners: list[str], tested: bool) -> list[Cell]:
    scores, best = comparison.paired(dataset), _best(comparison.means.loc[dataset], comparison)
    n_folds = int(scores.count().max())
    cells: list[Cell] = [dataset, str(n_folds)]
    for learner, folds in scores[learners].items():
        spread = _number(folds.std(), comparison) if folds.count() > 1 else ""
        verdict = comparison.verdict(dataset, learner, comparison.baseline) if tested else None
        count = int(folds.count()) if 0 < folds.count() < n_folds else None
        cells.append(Estimate(_number(folds.mean(), comparison), spread, verdict or 0, count, learner in best))
    return cells


def _undefined_folds(comparison: Comparison) -> list[Block]:
    remarks, baseline = [], comparison.baseline
    for dataset, scores in comparison.scores.items():
        paired = comparison.paired(dataset)
        if len(paired) < len(scores):
            remarks.append(f"On {dataset}, {baseline} has {len(paired)} of {len(scores)}.")
        for learner, folds in paired.items():
            if 0 < folds.count() < len(paired):
                base = paired[baseline][folds.notna()].mean()
                beside = "" if np.isnan(base) else f", where {baseline} has a mean of {_number(base, comparison)}"
                remarks.append(f"On {dataset}, {learner} has {folds.count()}{beside}.")
    if not remarks:
        return []
    rule = (
        f"Some folds have no figure. A mean is over those that it shares with {baseline}, counted in brackets if fewer."
    )
    return [Paragraph(" ".join([rule, *(remarks if len(remarks) <= MOST_REMARKS else ())]))]


def measure_table(comparison: Comparison, tested: bool) -> list[Block]:
    """Means and standard deviations over the folds; if `tested`, with the t-test against the baseline."""
    learners = comparison.learners if tested else list(comparison.means.dropna(axis=1, how="all"))
    totals: list[list[Cell]] = []
    if len(comparison.scores) > 1:
        means = comparison.means.mean(skipna=False)
        best = _best(means, comparison)
        totals.append(["mean", "", *(Estimate(_number(means[n], comparison), is_best=n in best) for n in learners)])
    if tested and len(learners) > 1:
        totals.append(["win/tie/loss", "", *(_tally(comparison, name, comparison.baseline) for name in learners)])
    rows = [_row(comparison, dataset, learners, tested) for dataset in comparison.scores]
    return [Table(["", "Folds", *learners], rows + totals, len(totals)), *_undefined_folds(comparison)]


def _tally(comparison: Comparison, learner: str, other: str) -> str:
    return "" if learner == other else "/".join(map(str, comparison.tally(learner, other)))


def pairs_table(comparison: Comparison) -> Table:
    learners = comparison.learners
    return Table(
        ["", *learners], [[name, *(_tally(comparison, name, other) for other in learners)] for name in learners]
    )


def measure_records(comparison: Comparison) -> list[dict[str, Any]]:
    metric = next((name for name in METRICS if METRICS[name].column == comparison.column), comparison.column)
    baseline, verdicts = comparison.baseline, {1: "better", 0: "tie", -1: "worse", None: None}
    return [
        {"Metric": metric, "Dataset": dataset, "Learner": learner}
        | {"Mean": folds.mean(), "SD": folds.std(), "Folds": folds.count(), "Baseline": baseline}
        | {"p": np.nan if learner == baseline else comparison.p_value(dataset, learner, baseline)}
        | {"Verdict": verdicts[comparison.verdict(dataset, learner, baseline)]}
        for dataset in comparison.scores
        for learner, folds in comparison.paired(dataset).items()
    ]


def pair_records(comparison: Comparison) -> list[dict[str, Any]]:
    names = "Learner", "Against", "Wins", "Ties", "Losses"
    pairs = itertools.permutations(comparison.learners, 2)
    return [dict(zip(names, (*pair, *comparison.tally(*pair)), strict=True)) for pair in pairs]
