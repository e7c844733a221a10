import json
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyweka_moea import progress
from pyweka_moea.bridge.classifiers import java_classifier
from pyweka_moea.bridge.evaluation import RATES, evaluate
from pyweka_moea.bridge.instances import filtered, to_instances
from pyweka_moea.bridge.jvm import java_errors
from pyweka_moea.bridge.splits import Protocol
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import require_nominal_class
from pyweka_moea.data.matching import aligned
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.report.document import Block, Heading, Listing, Paragraph, Table, render
from pyweka_moea.learners.registry import USUAL_LEARNERS, warm_up

_RATE_TITLES = ("TP", "FP", "Prec", "Recall", "F", "MCC", "ROC", "PRC")
_COLUMNS = {
    "percent_correct": ("Correct %", ".2f"),
    "rules": ("Rules", "d"),
    "conditions": ("Conds", "d"),
    **{name: (title, ".3f") for name, title in zip(RATES, _RATE_TITLES, strict=True)},
    "rmse": ("RMSE", ".3f"),
    "serialized_size": ("Bytes", "d"),
    "train_seconds": ("Secs", ".2f"),
}


def _cells(figures: dict[str, Any], names: Any) -> list[str]:
    return ["-" if figures.get(name) is None else format(figures[name], _COLUMNS[name][1]) for name in names]


def _details(row: dict[str, Any]) -> list[Block]:
    labels = list(row["per_class"])
    confusion = zip(labels, row["confusion_matrix"], strict=True)
    return [
        Heading(row["learner"]),
        Listing("The model fitted on all the rows:", row["model"].strip()),
        Table(["Class", *_RATE_TITLES], [[label, *_cells(rates, RATES)] for label, rates in row["per_class"].items()]),
        Table(["Actual \\ predicted", *labels], [[label, *(f"{n:g}" for n in counts)] for label, counts in confusion]),
    ]


@contextmanager
def _abrupt_ctrl_c() -> Iterator[None]:
    """Python cannot raise KeyboardInterrupt inside Weka's learners, and this command has no output file to lose."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _tables(arguments: Namespace, protocol: Protocol) -> list[Any]:
    tables = [read_table(arguments, arguments.data)]
    if protocol.kind == "file":
        test = aligned(read_table(arguments, protocol.path, tables[0].attributes), tables[0])
        if not len(test):
            raise InputError(f"{test.source}: there are no rows to test on")
        tables.append(test)
    if arguments.filter:
        tables = filtered(arguments.filter, *tables)
    require_nominal_class(tables[0])
    protocol.check_rows(arguments.data, len(tables[0]))
    with java_errors(arguments.data):
        return [*map(to_instances, tables), None]


def run(arguments: Namespace) -> int:
    protocol, learners, rows = Protocol.parse(arguments.on), arguments.learners or USUAL_LEARNERS, []
    data, test, *_ = _tables(arguments, protocol)
    templates = [java_classifier(learner, random_state=arguments.seed) for learner in learners]
    with _abrupt_ctrl_c(), progress.bar("evaluating", len(learners)) as report:
        for learner, template in zip(learners, templates, strict=True):
            try:
                warm_up(learner)
                with java_errors(f"{learner} failed on {arguments.data}"):
                    rows.append({"learner": learner} | evaluate(template, data, protocol, test, arguments.seed))
            except InputError as error:
                if len(learners) == 1:
                    raise
                say(f"error: {error}")
                rows.append({"learner": learner, **dict.fromkeys(_COLUMNS), "error": str(error)})
            report(len(rows))
    scored = [row for row in rows if "error" not in row]
    if arguments.json:
        print(json.dumps(rows, indent=1))
    else:
        kind = "training figures" if protocol.kind == "training" else f"held-out figures ({protocol})"
        blocks: list[Block] = [
            Paragraph(f"{arguments.data}: {kind}. Size and time are of a fit on all {data.size()} rows."),
            Table(
                ["Learner", *(t for t, _ in _COLUMNS.values())], [[r["learner"], *_cells(r, _COLUMNS)] for r in rows]
            ),
        ]
        print(render(blocks + [b for row in scored if arguments.details for b in _details(row)], "text"), end="")
    # A baseline that we added ourselves may fail on a table that is fine.
    return int(not scored or (len(scored) < len(rows) and bool(arguments.learners)))
