import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from pyweka_moea import progress
from pyweka_moea.cli.flags.fit import outcome_settings
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.given_tables import Reader
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of
from pyweka_moea.learners.notes import guessed_family_notes

_PLAN_FLAGS = ("learners", "on", "runs", "filter", "class_name", "group", "positive", "exclude", "weight", "weighting")


def reader(arguments: Namespace, roles: Roles) -> Reader:
    """Reads as the flags say. The class and the roles may come from a plan file instead."""

    def read(path: str, known: Sequence[Attribute], class_name: str | None) -> Dataset:
        data = read_table(Namespace(**vars(arguments) | {"class_name": class_name}), path, known)
        is_named = data.class_attribute.name in (*arguments.nominal, *arguments.numeric)
        is_declared = is_named or ".arff" in Path(path).suffixes
        if roles.family == "auto" and not (known or is_declared or roles.given):
            for note in guessed_family_notes(data):
                warn(f"{data.source}: {note}")
        return data

    return read


def _experiment(arguments: Namespace) -> Experiment:
    given = {name: value for name in _PLAN_FLAGS if (value := getattr(arguments, name)) is not None}
    given |= outcome_settings(arguments)
    plans = [path for path in arguments.data if path.lower().endswith(".toml")]
    if plans and (len(arguments.data) > 1 or arguments.tests):
        raise InputError(f"{plans[0]}: a TOML file names its own data sets, and must stand alone")
    if plans:
        return Experiment.from_toml(plans[0], **given)
    if arguments.tests and len(arguments.tests) != len(arguments.data):
        raise InputError(f"give --test once for each of the {len(arguments.data)} tables, in their order")
    pairs = list(zip(arguments.data, arguments.tests, strict=False))
    return Experiment(pairs or arguments.data, **given)


def run(arguments: Namespace) -> None:
    experiment = _experiment(arguments)
    experiment._read_with(reader(arguments, experiment._preparation.roles))
    if arguments.predictions:
        format_of(arguments.predictions)
        check_writable(arguments.predictions, [*arguments.data, *experiment._paths()])
        if arguments.predictions == arguments.output:
            raise InputError(f"{arguments.output}: the results and the predictions each need their own file")
    try:
        results = experiment.run(
            arguments.output, n_jobs=arguments.jobs, scheduler=arguments.scheduler, verbose=progress.is_shown()
        )
    except KeyboardInterrupt:
        if not is_standard_stream(arguments.output):
            say("finished folds are kept, and the same command will resume")
        raise
    if arguments.predictions:
        results.save_predictions(arguments.predictions)
    is_taken = is_standard_stream(arguments.output) or is_standard_stream(arguments.predictions)
    print(results, end="", file=sys.stderr if is_taken else sys.stdout)
