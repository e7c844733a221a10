"""What `evaluate` prints."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from pyweka_moea.experiment.report.document import Block, Heading, Listing, Paragraph, Table, render
from pyweka_moea.experiment.task import Task
from pyweka_moea.metrics.names import AT, FIGURES, Figure, describe
from pyweka_moea.printing.numbers import amount_text
from pyweka_moea.weka.protocol import Protocol
from pyweka_moea.weka.scoring import RATES

_OF_CLASSES = ("percent_correct", "rules", "conditions", *RATES, "rmse", "serialized_size", "train_seconds")
_OF_THE_POSITIVE = ("positive_recall", "positive_precision", "positive_prc_area", "log_loss", "brier")
_OF_THE_MODEL = ("rules", "conditions", "train_seconds")


def figure_names(task: Task) -> list[str]:
    """Those that a learner which failed is shown to lack."""
    return [*((*_OF_CLASSES, *_OF_THE_POSITIVE, "kappa") if task.classes else _OF_THE_MODEL), "cpu_seconds"]


def _titles(names: Sequence[str]) -> list[str]:
    """Without any horizon, which stands above the table."""
    figures = [FIGURES[name.partition(AT)[0]] for name in names]
    return [figure.brief or figure.title for figure in figures]


def _cell(figure: Figure, value: float | None) -> str:
    if value is None:
        return "-"
    return format(value, figure.brief_format) if figure.brief_format else figure.text(value)


def _cells(row: dict[str, Any], names: Sequence[str]) -> list[str]:
    return [_cell(describe(name), row.get(name)) for name in names]


def _table(rows: list[dict[str, Any]], names: Sequence[str]) -> Table:
    return Table(["Learner", *_titles(names)], [[row["learner"], *_cells(row, names)] for row in rows])


def _known(rows: list[dict[str, Any]]) -> list[str]:
    """The figures of the test rows that some learner has."""
    names = (name for name, figure in FIGURES.items() if figure.of == "rows")
    return [name for name in names if any(row.get(name) is not None for row in rows)]


def _scalar_blocks(task: Task, rows: list[dict[str, Any]]) -> list[Block]:
    blocks: list[Block] = [_table(rows, [*_known(rows), *_OF_THE_MODEL])]
    known = dict.fromkeys(name for row in rows for name, value in row.items() if value is not None)
    for horizon in dict.fromkeys(name.partition(AT)[2] for name in known if AT in name):
        names = [name for name in known if name.endswith(AT + horizon)]
        blocks += [Paragraph(f"The risk by {task.schema.time_text(float(horizon))}:"), _table(rows, names)]
    return blocks


def _positive_blocks(task: Task, rows: list[dict[str, Any]], is_asked: bool) -> list[Block]:
    label = task.positive
    code = task.classes.index(label)
    share = task.class_weights[code] / task.class_weights.sum()
    lines = []
    for row in rows:
        outcomes = row["confusion_matrix"][code]
        caught = f"{amount_text(outcomes[code])} of {amount_text(sum(outcomes))}"
        lines.append([row["learner"], caught, *_cells(row, _OF_THE_POSITIVE)])
    is_rare = not is_asked and share < 0.5
    return [
        Paragraph(f"The {'rare' if is_rare else 'positive'} class, {label} ({100 * share:.1f} % of the rows), alone:"),
        Table(["Learner", "Caught", *_titles(_OF_THE_POSITIVE)], lines),
    ]


def _class_blocks(arguments: Namespace, task: Task, rows: list[dict[str, Any]]) -> list[Block]:
    blocks: list[Block] = [_table(rows, _OF_CLASSES)]
    scored = [row for row in rows if "error" not in row]
    totals = task.class_weights[task.class_weights > 0]
    if scored and (arguments.positive is not None or 2 * totals.min() < totals.max()):
        blocks += _positive_blocks(task, scored, arguments.positive is not None)
    # Such as the costs, or the figures of ordered classes.
    further = [name for name in _known(rows) if name not in (*_OF_CLASSES, *_OF_THE_POSITIVE, "kappa")]
    return [*blocks, _table(rows, further)] if further else blocks


def _details(row: dict[str, Any]) -> list[Block]:
    blocks: list[Block] = [Listing("The model fitted on all the rows:", row["model"].strip())]
    if "per_class" not in row:
        return blocks
    labels = list(row["per_class"])
    confusion = zip(labels, row["confusion_matrix"], strict=True)
    return [
        *blocks,
        Table(["Class", *_titles(RATES)], [[label, *_cells(own, RATES)] for label, own in row["per_class"].items()]),
        Table(["Actual \\ predicted", *labels], [[label, *map(amount_text, counts)] for label, counts in confusion]),
    ]


def evaluation_text(arguments: Namespace, task: Task, protocol: Protocol, rows: list[dict[str, Any]]) -> str:
    method = f"{protocol}, by {task.roles.group}" if task.roles.group and protocol.deals_rows else protocol
    kind = "training figures" if protocol.kind == "training" else f"held-out figures ({method})"
    sizes = f"Size and time are of a fit on all {task.n_training} rows."
    blocks: list[Block] = [Paragraph(f"{arguments.data}: {kind}. {sizes} {task.schema.reporting.legend}")]
    blocks += _class_blocks(arguments, task, rows) if task.classes else _scalar_blocks(task, rows)
    for row in rows if arguments.details or arguments.summary else ():
        if "error" not in row:
            blocks += [Heading(row["learner"]), *(_details(row) if arguments.details else ())]
            blocks += [Listing("Weka's summary:", row["summary"].rstrip())] if row.get("summary") else []
    return render(blocks, "text")
