"""What a report says."""

from dataclasses import replace
from typing import Any

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.metrics import METRICS, is_held_out, metric_column, title_of
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report import tables
from pyweka_moea.experiment.report.blocks import Block, Figure, Heading, Listing, Paragraph
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import significance_chain

PAIRS = "pairs"
_FURTHER = (
    *("rules", "roc_area", "prc_area", "mcc", "log_loss", "brier"),
    *("positive_recall", "positive_precision", "positive_prc_area", "serialized_size", "train_seconds", "cpu_seconds"),
)


def _others(comparison: Comparison, metrics: tuple[str, ...]) -> list[Comparison]:
    """The comparisons by those of these metrics that the results have."""
    frame, columns = comparison.frame, [METRICS[name].column for name in metrics]
    present = [name for name in columns if name != comparison.column and name in frame and frame[name].notna().any()]
    return [replace(comparison, column=name) for name in present]


def _method(frame: Any) -> str:
    if "Protocol" not in frame or frame["Protocol"].nunique() > 1:
        return "all folds"
    protocol, runs = frame["Protocol"].iloc[0], frame["Key_Run"].nunique()
    groups = f", by {frame['Group'].iloc[0]}" if "Group" in frame and frame["Group"].nunique() == 1 else ""
    return (f"{runs} x {protocol}" if protocol.startswith(("cv:", "split:")) else protocol) + groups


def _measure_blocks(comparison: Comparison, tested: bool) -> list[Block]:
    frame, title = comparison.frame, title_of(comparison.column)
    title += ", held out" if is_held_out(comparison.column) else ""
    blocks: list[Block] = [Heading(f"{title} ({_method(frame)})" if tested else title)]
    blocks += tables.measure_table(comparison, tested)
    if comparison.column.startswith("Positive_"):
        classes = frame.dropna(subset=comparison.column).drop_duplicates("Dataset").itertuples()
        blocks.append(Paragraph(f"Positive: {'; '.join(f'{r.Positive_class} in {r.Dataset}' for r in classes)}."))
    if tested:
        legend = "Mean ± standard deviation over the folds; the best is bold or starred."
        if len(comparison.learners) > 1:
            legend += f" (+) better, (-) worse than {comparison.baseline}, by Weka's corrected paired t-test"
            legend += f" at {comparison.alpha:g}."
        if len(comparison.learners) > 1 and min(map(len, comparison.scores.values())) == 1:
            legend += " One fold allows no test, and counts as a tie."
        if (frame["Number_of_testing_instances"] == 1).all():
            legend += " A fold of one row has no meaningful rates, areas or kappa: pool the predictions for those."
        blocks.append(Paragraph(legend))
    return blocks


def _pair_blocks(comparison: Comparison) -> list[Block]:
    legend = "Data sets on which the row's learner wins/ties/loses against the column's, by the corrected t-test at"
    return [
        Heading(f"All pairs: {title_of(comparison.column)}"),
        tables.pairs_table(comparison),
        Paragraph(f"{legend} {comparison.alpha:g}, with no allowance for the number of pairs."),
    ]


def summary_blocks(record: Record, comparison: Comparison) -> list[Block]:
    blocks = _measure_blocks(comparison, tested=True)
    for sizes in _others(comparison, ("conditions",)):
        blocks += _measure_blocks(sizes, tested=False)
    if record.failures:
        blocks.append(Heading("Failures"))
        blocks += [Paragraph(f"{learner} on {data}: {why}") for (data, learner), why in record.failures.items()]
    return blocks


def _test_blocks(comparison: Comparison) -> list[Block]:
    samples = {"Across the data sets:": comparison.means} if len(comparison.scores) > 2 else {}
    samples |= {f"On {dataset}:": scores for dataset, scores in comparison.scores.items()}
    caution = "Folds share training rows, so tests within one data set are too ready to find a difference."
    return [
        Heading("Tests"),
        *(Paragraph(" ".join([on, *significance_chain(s, comparison.alpha).sentences])) for on, s in samples.items()),
        Paragraph(f"{caution} The corrected t-test above allows for that."),
    ]


def _illustration_blocks(record: Record, comparison: Comparison) -> list[Block]:
    from pyweka_moea.experiment.report.canvas import data_uri
    from pyweka_moea.experiment.report.figures import report_figures

    figures = report_figures(record, comparison).values()
    blocks: list[Block] = [Heading("Figures"), *(Figure(caption, data_uri(figure)) for caption, figure in figures)]
    blocks += [Heading("Models"), Paragraph("Each learner's model on the first fold.")] if record.models else []
    return blocks + [Listing(f"{learner} on {data}", text) for (data, learner), text in record.models.items()]


def report_blocks(record: Record, comparison: Comparison, illustrated: bool) -> list[Block]:
    blocks = summary_blocks(record, comparison)
    blocks += _pair_blocks(comparison) if len(comparison.learners) > 2 else []
    blocks += [block for other in _others(comparison, _FURTHER) for block in _measure_blocks(other, tested=False)]
    return blocks + _test_blocks(comparison) + (_illustration_blocks(record, comparison) if illustrated else [])


def _named(comparison: Comparison, table: str) -> Comparison:
    if table != PAIRS:
        return replace(comparison, column=metric_column(comparison.frame, table))
    if len(comparison.learners) < 2:
        raise InputError("a table of pairs needs at least two learners")
    return comparison


def table_blocks(comparison: Comparison, table: str) -> list[Block]:
    """One table alone: `pairs`, or a metric's."""
    named = _named(comparison, table)
    return _pair_blocks(named) if table == PAIRS else _measure_blocks(named, tested=True)


def table_records(comparison: Comparison, table: str | None) -> list[dict[str, Any]]:
    """The figures of one table, or of every metric's, as rows of plain values."""
    if table == PAIRS:
        return tables.pair_records(_named(comparison, table))
    shown = [_named(comparison, table)] if table else [comparison, *_others(comparison, ("conditions", *_FURTHER))]
    return [record for each in shown for record in tables.measure_records(each)]
