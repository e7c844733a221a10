from argparse import Namespace

from pyweka_moea import progress
from pyweka_moea.cli.main import say
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.experiment import Experiment


def run(arguments: Namespace) -> None:
    flags = {name: getattr(arguments, name) for name in ("learners", "on", "runs", "filter", "class_name")}
    given = {name: value for name, value in flags.items() if value is not None}
    plans = [path for path in arguments.data if path.lower().endswith(".toml")]
    if plans and len(arguments.data) > 1:
        raise InputError(f"{plans[0]}: a TOML file names its own data sets, and must stand alone")
    experiment = Experiment.from_toml(plans[0], **given) if plans else Experiment(arguments.data, **given)
    try:
        results = experiment.run(
            arguments.output, n_jobs=arguments.jobs, scheduler=arguments.scheduler, verbose=progress.is_shown()
        )
    except KeyboardInterrupt:
        say("finished folds are kept, and the same command will resume")
        raise
    print(results, end="")
