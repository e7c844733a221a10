import json
import sys
from argparse import Namespace
from typing import Any

from pyweka_moea import progress
from pyweka_moea.cli.compare import reader
from pyweka_moea.cli.evaluation_text import FIGURES, evaluation_text
from pyweka_moea.cli.main import say
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.naming import entrants_of, note_tables
from pyweka_moea.experiment.explorer import Evaluated, evaluate
from pyweka_moea.experiment.notes import caught_notes
from pyweka_moea.experiment.outcome import prediction_table
from pyweka_moea.experiment.partitions import explorer_partitions
from pyweka_moea.experiment.record import check_labels, labels_of
from pyweka_moea.experiment.subject import Preparation, Subject, label_of
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of, save_table
from pyweka_moea.learners.registry import USUAL_LEARNERS
from pyweka_moea.weka.costs import cost_matrix
from pyweka_moea.weka.jvm import java_errors
from pyweka_moea.weka.splits import Protocol


def _evaluate_each(
    arguments: Namespace, entrants: list[Entrant], subject: Subject, protocol: Protocol
) -> dict[str, Evaluated | str]:
    """Each learner's outcome, or why it failed."""
    costs = cost_matrix(arguments.cost_matrix, len(subject.classes)) if arguments.cost_matrix else None
    with java_errors(arguments.data):
        partitions = explorer_partitions(subject, protocol, arguments.seed)
    for entrant in entrants:
        entrant.key(subject)  # a mistyped learner is refused before any other has run
    outcomes: dict[str, Evaluated | str] = {}
    with progress.bar("evaluating", len(entrants)) as report:
        for entrant in entrants:
            try:
                with java_errors(arguments.data), caught_notes() as notes:
                    outcomes[entrant.name] = evaluate(entrant, subject, partitions, arguments.positive, costs)
            except InputError as error:
                reason = str(error).removeprefix(f"{arguments.data}: ")
                outcomes[entrant.name] = message = f"{entrant.name} failed on {arguments.data}: {reason}"
                if len(entrants) == 1:
                    raise InputError(message) from None
                say(f"error: {message}")
            for note in notes:
                warn(f"{entrant.name}: {note}")
            report(len(outcomes))
    return outcomes


def _row(name: str, outcome: Evaluated | str, with_summary: bool) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {"learner": name, **dict.fromkeys(FIGURES), "error": outcome}
    return {"learner": name} | outcome.figures | ({"summary": outcome.summary} if with_summary else {})


def run(arguments: Namespace) -> int:
    protocol = Protocol.parse(arguments.on)
    if arguments.predictions:
        format_of(arguments.predictions)
        check_writable(arguments.predictions, filter(None, [arguments.data, protocol.path, arguments.cost_matrix]))
    entrants = entrants_of(arguments.learners or USUAL_LEARNERS, arguments.seed)
    preparation = Preparation(arguments.class_name, arguments.filter, arguments.group, reader(arguments))
    subject = preparation.subject(label_of(arguments.data), arguments.data, protocol.path or None)
    check_labels(labels_of(arguments.positive), list(subject.classes))
    note_tables([subject], entrants)
    outcomes = _evaluate_each(arguments, entrants, subject, protocol)
    scored = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Evaluated)}
    if arguments.predictions and scored:
        folds = [(subject.label, name, 1, *fold) for name in scored for fold in enumerate(scored[name].folds, 1)]
        save_table(prediction_table(folds), arguments.predictions)
    rows = [_row(name, outcome, arguments.summary) for name, outcome in outcomes.items()]
    text = json.dumps(rows, indent=1) + "\n" if arguments.json else evaluation_text(arguments, subject, protocol, rows)
    print(text, end="", file=sys.stderr if is_standard_stream(arguments.predictions) else sys.stdout)
    # A baseline that we added ourselves may fail on a table that is fine.
    return int(not scored or (len(scored) < len(rows) and bool(arguments.learners)))
