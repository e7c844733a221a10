from argparse import Namespace

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.results import load_results
from pyweka_moea.experiment.store import store_path
from pyweka_moea.files import check_writable, is_standard_stream


def run(arguments: Namespace) -> None:
    outputs = [path for path in (arguments.output, arguments.plot, arguments.predictions) if path]
    for path in outputs:
        check_writable(path, [*arguments.results, *map(store_path, arguments.results)])
        if outputs.count(path) > 1:
            raise InputError(f"{path}: each output needs its own file")
    results = load_results(*arguments.results)
    measure = {"metric": arguments.metric, "baseline": arguments.baseline, "positive": arguments.positive}
    measure["better"] = arguments.better
    if arguments.plot:
        results.plot(arguments.plot, **measure)
    if arguments.figures:
        results.save_figures(arguments.figures, alpha=arguments.alpha, **measure)
    if arguments.predictions:
        results.save_predictions(arguments.predictions)
    if arguments.output or not is_standard_stream(arguments.predictions):
        results.report(arguments.output or "-", alpha=arguments.alpha, table=arguments.table, **measure)
