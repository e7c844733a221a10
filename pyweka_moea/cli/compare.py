import sys
from argparse import Namespace
from collections.abc import Sequence

from pyweka_moea import progress
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.experiment import Experiment
from pyweka_moea.experiment.subject import Reader
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.formats.saving import format_of

_PLAN_FLAGS = ("learners", "on", "runs", "filter", "class_name", "group", "positive")


def reader(arguments: Namespace) -> Reader:
    """Reads as the flags say. The class may come from a plan file instead."""

    def read(path: str, known: Sequence[Attribute], class_name: str | None) -> Dataset:
        return read_table(Namespace(**vars(arguments) | {"class_name": class_name}), path, known)

    return read


def _experiment(arguments: Namespace) -> Experiment:
    given = {name: value for name in _PLAN_FLAGS if (value := getattr(arguments, name)) is not None}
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
    experiment._read_with(reader(arguments))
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
