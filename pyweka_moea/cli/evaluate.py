import json
import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from pyweka_moea import progress
from pyweka_moea.cli.compare import reader
from pyweka_moea.cli.evaluation_text import evaluation_text, figure_names
from pyweka_moea.cli.flags.fit import outcome_settings
from pyweka_moea.cli.main import say
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.entrants.base import Entrant
from pyweka_moea.experiment.entrants.naming import entrants_of, usual_entrants
from pyweka_moea.experiment.explorer import LearnerEvaluation, evaluate
from pyweka_moea.experiment.fold import caught_notes
from pyweka_moea.experiment.given_tables import label_of
from pyweka_moea.experiment.partitions import explorer_partitions
from pyweka_moea.experiment.predictions import prediction_table
from pyweka_moea.experiment.preparation import Preparation, checked_roles
from pyweka_moea.experiment.record import check_labels, labels_of
from pyweka_moea.experiment.task import Task
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of, save_table
from pyweka_moea.weka.jvm import java_errors
from pyweka_moea.weka.protocol import Protocol
from pyweka_moea.weka.scoring import cost_matrix


def _evaluate_each(
    arguments: Namespace, entrants: list[Entrant], task: Task, protocol: Protocol
) -> dict[str, LearnerEvaluation | str]:
    """Each learner's outcome, or why it failed."""
    if arguments.cost_matrix and not task.classes:
        raise InputError(f"{arguments.data}: a cost matrix is for classes, and {task.schema.target.name!r} has none")
    costs = cost_matrix(arguments.cost_matrix, len(task.classes)) if arguments.cost_matrix else None
    with java_errors(arguments.data):
        partitions = explorer_partitions(task, protocol, arguments.seed)
    for entrant in entrants:
        entrant.key(task)  # a mistyped learner is refused before any other has run
    outcomes: dict[str, LearnerEvaluation | str] = {}
    with progress.bar("evaluating", len(entrants)) as report:
        for entrant in entrants:
            try:
                with java_errors(arguments.data), caught_notes() as notes:
                    outcomes[entrant.name] = evaluate(entrant, task, partitions, costs)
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


def _row(task: Task, name: str, outcome: LearnerEvaluation | str, with_summary: bool) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {"learner": name, **dict.fromkeys(figure_names(task)), "error": outcome}
    return {"learner": name} | outcome.figures | ({"summary": outcome.summary} if with_summary else {})


def _task(arguments: Namespace, entrants: list[Entrant], protocol: Protocol) -> Task:
    roles = checked_roles(
        arguments.exclude, arguments.group, arguments.weighting or "auto", outcome_settings(arguments)
    )
    positives = labels_of(arguments.positive)
    preparation = Preparation(arguments.class_name, roles, positives, arguments.weight, arguments.filter)
    preparation = preparation.for_learners(entrants)
    preparation = replace(preparation, read=reader(arguments, preparation.roles))
    task = preparation.task(label_of(arguments.data), arguments.data, protocol, protocol.path or None)
    if not task.roles.time:
        check_labels(positives, task.classes)
    return task


def run(arguments: Namespace) -> int:
    protocol = Protocol.parse(arguments.on)
    if arguments.predictions:
        format_of(arguments.predictions)
        check_writable(arguments.predictions, filter(None, [arguments.data, protocol.path, arguments.cost_matrix]))
    entrants = entrants_of(arguments.learners or [], arguments.seed)
    task = _task(arguments, entrants, protocol)
    entrants = entrants or usual_entrants(task, arguments.seed)
    outcomes = _evaluate_each(arguments, entrants, task, protocol)
    scored = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, LearnerEvaluation)}
    if arguments.predictions and scored:
        folds = [(task.label, name, 1, *fold) for name in scored for fold in enumerate(scored[name].folds, 1)]
        save_table(prediction_table(folds), arguments.predictions)
    rows = [_row(task, name, outcome, arguments.summary) for name, outcome in outcomes.items()]
    text = json.dumps(rows, indent=1) + "\n" if arguments.json else evaluation_text(arguments, task, protocol, rows)
    print(text, end="", file=sys.stderr if is_standard_stream(arguments.predictions) else sys.stdout)
    # A baseline that we added ourselves may fail on a table that is fine.
    return int(not scored or (len(scored) < len(rows) and bool(arguments.learners)))
