"""What `evaluate` prints."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from pyweka_moea.experiment.metrics import is_unbalanced
from pyweka_moea.experiment.report.document import Block, Heading, Listing, Paragraph, Table, render
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.families.wording import amount_text
from pyweka_moea.weka.scoring import RATES
from pyweka_moea.weka.splits import Protocol

_RATE_TITLES = ("TP", "FP", "Prec", "Recall", "F", "MCC", "ROC", "PRC")
_MAIN = {
    "percent_correct": ("Correct %", ".2f"),
    "rules": ("Rules", "d"),
    "conditions": ("Conds", "d"),
    **{name: (title, ".3f") for name, title in zip(RATES, _RATE_TITLES, strict=True)},
    "rmse": ("RMSE", ".3f"),
    "serialized_size": ("Bytes", "d"),
    "train_seconds": ("Secs", ".2f"),
}
_POSITIVE = {
    "positive_recall": ("Recall", ".3f"),
    "positive_precision": ("Precision", ".3f"),
    "positive_prc_area": ("PRC area", ".3f"),
    "log_loss": ("Log-loss", ".3f"),
    "brier": ("Brier score", ".3f"),
}
_COSTS = {"total_cost": ("Total cost", ",.2f"), "average_cost": ("Average cost", ".4f")}
_COLUMNS = _MAIN | _POSITIVE | _COSTS
FIGURES = (*_MAIN, *_POSITIVE, "kappa", "cpu_seconds")


def _cells(figures: dict[str, Any], names: Iterable[str]) -> list[str]:
    return ["-" if figures.get(name) is None else format(figures[name], _COLUMNS[name][1]) for name in names]


def _table(rows: list[dict[str, Any]], names: Iterable[str]) -> Table:
    return Table(["Learner", *(_COLUMNS[n][0] for n in names)], [[row["learner"], *_cells(row, names)] for row in rows])


def _positive_blocks(subject: Subject, rows: list[dict[str, Any]], is_asked: bool) -> list[Block]:
    label = rows[0]["positive"]
    code = subject.classes.index(label)
    share = subject.class_weights[code] / subject.class_weights.sum()
    lines = []
    for row in rows:
        outcomes = row["confusion_matrix"][code]
        caught = f"{amount_text(outcomes[code])} of {amount_text(sum(outcomes))}"
        lines.append([row["learner"], caught, *_cells(row, _POSITIVE)])
    return [
        Paragraph(f"The {'positive' if is_asked else 'rare'} class, {label} ({100 * share:.1f} % of the rows):"),
        Table(["Learner", "Caught", *(title for title, _ in _POSITIVE.values())], lines),
    ]


def _details(row: dict[str, Any]) -> list[Block]:
    labels = list(row["per_class"])
    confusion = zip(labels, row["confusion_matrix"], strict=True)
    return [
        Listing("The model fitted on all the rows:", row["model"].strip()),
        Table(["Class", *_RATE_TITLES], [[label, *_cells(rates, RATES)] for label, rates in row["per_class"].items()]),
        Table(["Actual \\ predicted", *labels], [[label, *map(amount_text, counts)] for label, counts in confusion]),
    ]


def evaluation_text(arguments: Namespace, subject: Subject, protocol: Protocol, rows: list[dict[str, Any]]) -> str:
    scored = [row for row in rows if "error" not in row]
    method = f"{protocol}, by {subject.group}" if subject.group and protocol.kind != "file" else protocol
    kind = "training figures" if protocol.kind == "training" else f"held-out figures ({method})"
    blocks: list[Block] = [
        Paragraph(
            f"{arguments.data}: {kind}. Size and time are of a fit on all {subject.n_training} rows. "
            "Rates are averages over the classes, weighted by their rows."
        ),
        _table(rows, _MAIN),
    ]
    if scored and (arguments.positive is not None or is_unbalanced(subject.class_weights)):
        blocks += _positive_blocks(subject, scored, arguments.positive is not None)
    if arguments.cost_matrix:
        blocks.append(_table(rows, _COSTS))
    for row in scored if arguments.details or arguments.summary else ():
        blocks += [Heading(row["learner"]), *(_details(row) if arguments.details else ())]
        blocks += [Listing("Weka's summary:", row["summary"].rstrip())] if arguments.summary else []
    return render(blocks, "text")
