"""What `evaluate` prints."""

from argparse import Namespace
from typing import Any

from pyweka_moea.experiment.report.document import Block, Heading, Listing, Paragraph, Table, render
from pyweka_moea.experiment.task import Task
from pyweka_moea.metrics.names import AT, describe
from pyweka_moea.printing.numbers import amount_text
from pyweka_moea.weka.protocol import Protocol
from pyweka_moea.weka.scoring import RATES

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
_SIZES = {name: _MAIN[name] for name in ("rules", "conditions", "train_seconds")}
_OF_OTHER_FAMILIES = {
    "correlation": ("Correlation", ".4f"),
    "mae": ("MAE", ".5g"),
    "rmse": ("RMSE", ".5g"),
    "relative_absolute_error": ("RAE %", ".2f"),
    "root_relative_squared_error": ("RRSE %", ".2f"),
    "r2": ("R2", "z.3f"),
    "range_coverage": ("In range", ".1%"),
    "deviance": ("Deviance", ".4f"),
    "deviance_explained": ("Explained", "z.1%"),
    "observed_to_expected": ("Observed / expected", ".3f"),
    "concordance": ("Harrell's C", ".3f"),
}
Columns = dict[str, tuple[str, str]]  # each figure's title and format


def figure_names(task: Task) -> list[str]:
    """Those that a learner which failed is shown to lack."""
    return [*(_MAIN | _POSITIVE if task.classes else _SIZES), *(["kappa"] if task.classes else []), "cpu_seconds"]


def _cells(figures: dict[str, Any], columns: Columns) -> list[str]:
    return ["-" if figures.get(name) is None else format(figures[name], form) for name, (_, form) in columns.items()]


def _table(rows: list[dict[str, Any]], columns: Columns) -> Table:
    titles = [title for title, _ in columns.values()]
    return Table(["Learner", *titles], [[row["learner"], *_cells(row, columns)] for row in rows])


def _scalar_blocks(rows: list[dict[str, Any]]) -> list[Block]:
    names = dict.fromkeys(name for row in rows for name, value in row.items() if value is not None)
    blocks: list[Block] = [_table(rows, {n: c for n, c in _OF_OTHER_FAMILIES.items() if n in names} | _SIZES)]
    horizons: dict[str, Columns] = {}
    for name in names:
        stem, _, horizon = name.partition(AT)
        if horizon:
            horizons.setdefault(horizon, {})[name] = describe(stem).title, ".3f"
    for horizon, columns in horizons.items():
        blocks += [Paragraph(f"The risk by time {horizon}:"), _table(rows, columns)]
    return blocks


def _positive_blocks(task: Task, rows: list[dict[str, Any]], is_asked: bool) -> list[Block]:
    label = task.positive
    code = task.classes.index(label)
    share = task.class_weights[code] / task.class_weights.sum()
    lines = []
    for row in rows:
        outcomes = row["confusion_matrix"][code]
        caught = f"{amount_text(outcomes[code])} of {amount_text(sum(outcomes))}"
        lines.append([row["learner"], caught, *_cells(row, _POSITIVE)])
    is_rare = not is_asked and share < 0.5
    return [
        Paragraph(f"The {'rare' if is_rare else 'positive'} class, {label} ({100 * share:.1f} % of the rows), alone:"),
        Table(["Learner", "Caught", *(title for title, _ in _POSITIVE.values())], lines),
    ]


def _class_blocks(arguments: Namespace, task: Task, rows: list[dict[str, Any]]) -> list[Block]:
    blocks: list[Block] = [_table(rows, _MAIN)]
    scored = [row for row in rows if "error" not in row]
    totals = task.class_weights[task.class_weights > 0]
    if scored and (arguments.positive is not None or 2 * totals.min() < totals.max()):
        blocks += _positive_blocks(task, scored, arguments.positive is not None)
    return blocks + ([_table(rows, _COSTS)] if arguments.cost_matrix else [])


def _details(row: dict[str, Any]) -> list[Block]:
    blocks: list[Block] = [Listing("The model fitted on all the rows:", row["model"].strip())]
    if "per_class" not in row:
        return blocks
    labels = list(row["per_class"])
    rates = {name: _MAIN[name] for name in RATES}
    confusion = zip(labels, row["confusion_matrix"], strict=True)
    return [
        *blocks,
        Table(["Class", *_RATE_TITLES], [[label, *_cells(own, rates)] for label, own in row["per_class"].items()]),
        Table(["Actual \\ predicted", *labels], [[label, *map(amount_text, counts)] for label, counts in confusion]),
    ]


def evaluation_text(arguments: Namespace, task: Task, protocol: Protocol, rows: list[dict[str, Any]]) -> str:
    method = f"{protocol}, by {task.roles.group}" if task.roles.group and protocol.deals_rows else protocol
    kind = "training figures" if protocol.kind == "training" else f"held-out figures ({method})"
    sizes = f"Size and time are of a fit on all {task.n_training} rows."
    blocks: list[Block] = [Paragraph(f"{arguments.data}: {kind}. {sizes} {task.schema.reporting.legend}")]
    blocks += _class_blocks(arguments, task, rows) if task.classes else _scalar_blocks(rows)
    for row in rows if arguments.details or arguments.summary else ():
        if "error" not in row:
            blocks += [Heading(row["learner"]), *(_details(row) if arguments.details else ())]
            blocks += [Listing("Weka's summary:", row["summary"].rstrip())] if row.get("summary") else []
    return render(blocks, "text")
