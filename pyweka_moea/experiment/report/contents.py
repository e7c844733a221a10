"""What a report says."""

from collections.abc import Sequence

from pyweka_moea.experiment.columns import METRICS, metric_in
from pyweka_moea.experiment.record import Record
from pyweka_moea.experiment.report import tables
from pyweka_moea.experiment.report.blocks import Block, Heading, Illustration, Listing, Paragraph
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import significance_chain
from pyweka_moea.metrics.names import AT

# Weka gives these for classes too. A report shows them only when asked, since they add little to the others.
_ON_REQUEST_FOR_CLASSES = (
    *("percent_correct", "kappa", "tp_rate", "fp_rate", "precision", "recall", "f_measure", "total_cost"),
    *("average_cost", "mae", "rmse", "relative_absolute_error", "root_relative_squared_error"),
)


def _others(comparison: Comparison, columns: Sequence[str]) -> list[Comparison]:
    """The comparisons by those of these columns that the results have. A study of searches wants none of them."""
    if comparison.metric.of == "search":
        return []
    frame = comparison.frame
    present = [column for column in columns if column in frame and frame[column].notna().any()]
    return [comparison.by(metric_in(column)) for column in present if column != comparison.metric.column]


def _further(comparison: Comparison) -> list[Comparison]:
    """By every other figure of the test rows, and then of the model. The summary has the conditions."""
    left_out = ["conditions", *(_ON_REQUEST_FOR_CLASSES if "Percent_correct" in comparison.frame else ())]
    metrics = [metric for name, metric in METRICS.items() if name not in left_out]
    of_rows, of_model = ([metric.column for metric in metrics if metric.of == of] for of in ("rows", "model"))
    return _others(comparison, [*of_rows, *(column for column in comparison.frame if AT in column), *of_model])


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _winner_on_one(comparison: Comparison, dataset: str) -> str:
    means = comparison.means.loc[dataset].dropna()
    decimals = tables.decimals_of(comparison, dataset)
    winners = tables.best_of(means, comparison.metric.direction, decimals)
    rest = [learner for learner in means.index if learner not in winners]
    verb = "is best" if len(winners) == 1 else "tie for best"
    figure = tables.figure_text(means[winners[0]], decimals)
    sentence = f"{_listed(winners)} {verb} on {dataset}, at {figure} ({comparison.title})."
    if len(comparison.scores[dataset]) < 2 or not rest:
        return sentence
    close = [learner for learner in rest if comparison.verdict(dataset, winners[0], learner) != 1]
    if not close:
        return f"{sentence} The lead over every other learner is significant."
    return f"{sentence} The lead over {_listed(close)} may be chance."


def _winner_on_several(comparison: Comparison) -> str:
    ranks = comparison.mean_ranks.sort_values(kind="stable")
    winners = tables.best_of(ranks, -1, 2)
    verb = "is best" if len(winners) == 1 else "tie for best"
    first, second = ranks.index[:2]
    wins, _, losses = comparison.tally(first, second)
    sentence = (
        f"{_listed(winners)} {verb} over the {len(comparison.ranked_scores[1])} data sets, with a mean rank of "
        f"{ranks[first]:.2f} ({comparison.title})."
    )
    if not wins and not losses:
        return f"{sentence} On each of them, the difference between {first} and {second} may be chance."
    return f"{sentence} Against {second}, {first} is significantly better on {wins} and worse on {losses}."


def _winner_blocks(comparison: Comparison) -> list[Block]:
    if len(comparison.learners) < 2:
        return []
    if not all(map(comparison.is_whole, comparison.scores)) or len(comparison.mean_ranks.dropna()) < 2:
        return [Paragraph(f"No learner can be called best, since some lack figures ({comparison.title}).")]
    first, *others = comparison.scores
    return [Paragraph(_winner_on_several(comparison) if others else _winner_on_one(comparison, first))]


def summary_blocks(record: Record, comparison: Comparison) -> list[Block]:
    blocks = [*_winner_blocks(comparison), tables.measure_table(comparison)]
    blocks += [tables.measure_table(sizes, tested=False) for sizes in _others(comparison, ["Conditions"])]
    if record.failures:
        blocks.append(Heading("Failures"))
        blocks += [Paragraph(f"{learner} on {data}: {why}") for (data, learner), why in record.failures.items()]
    return blocks


def _test_blocks(comparison: Comparison) -> list[Block]:
    blocks: list[Block] = [Heading("Tests")]
    if len(comparison.scores) > 2:
        means = comparison.means
        # Where each data set has its own unit, figures are compared as shares of its mean.
        means = means.div(means.mean(axis=1), axis=0) if comparison.has_unit else means
        samples = {"Across the data sets:": means}
    else:
        samples = {}
    samples |= {f"On {dataset}:": scores for dataset, scores in comparison.scores.items()}
    for where, scores in samples.items():
        blocks.append(Paragraph(" ".join([where, *significance_chain(scores, comparison.alpha).sentences])))
    if comparison.unit_of_runs == "folds":
        caution = "Folds share training rows, so tests within one data set are too ready to find a difference."
        blocks.append(Paragraph(f"{caution} The corrected t-test above allows for that."))
    return blocks


def _statistic_blocks(comparison: Comparison) -> list[Block]:
    names = ["pairs"] if len(comparison.learners) > 2 else []
    if names and tables.can_rank(comparison):
        names += ["ranks", "nemenyi", *(["holm"] if comparison.baseline in comparison.mean_ranks else [])]
    return [tables.STATISTICS[name].table(comparison) for name in names]


def _illustration_blocks(record: Record, comparison: Comparison) -> list[Block]:
    from pyweka_moea.experiment.report.charts import report_figures

    figures = report_figures(record, comparison).values()
    blocks: list[Block] = [Heading("Figures"), *(Illustration(caption, panels.images()) for caption, panels in figures)]
    if not record.models:
        return blocks
    blocks += [Heading("Models"), Paragraph("Each learner's model on the first fold.")]
    return blocks + [Listing(f"{learner} on {data}", text) for (data, learner), text in record.models.items()]


def report_blocks(record: Record, comparison: Comparison, illustrated: bool) -> list[Block]:
    blocks = summary_blocks(record, comparison) + _statistic_blocks(comparison)
    blocks += [tables.measure_table(other, tested=False) for other in _further(comparison)]
    return blocks + _test_blocks(comparison) + (_illustration_blocks(record, comparison) if illustrated else [])


def report_records(comparison: Comparison) -> tables.Records:
    """The figures of every metric's table, as rows of plain values."""
    shown = [comparison, *_others(comparison, ["Conditions"]), *_further(comparison)]
    return [record for each in shown for record in tables.measure_records(each)]
