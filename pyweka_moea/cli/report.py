from argparse import Namespace

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.report.contents import metric_column, report_blocks, size_column
from pyweka_moea.experiment.report.document import render
from pyweka_moea.experiment.results import load_results
from pyweka_moea.experiment.store import store_path
from pyweka_moea.files import check_writable


def run(arguments: Namespace) -> None:
    for path in filter(None, (arguments.output, arguments.plot)):
        check_writable(path, [arguments.results, store_path(arguments.results)])
    results = load_results(arguments.results)
    if arguments.plot:
        from pyweka_moea.experiment.report.plots import accuracy_against_size, save_figure

        frame = results.to_pandas()
        if not (size := size_column(frame)):
            raise InputError(f"{arguments.results}: there are no model sizes to plot")
        save_figure(accuracy_against_size(frame, metric_column(frame, arguments.metric), size), arguments.plot)
    if arguments.output:
        results.report(arguments.output, metric=arguments.metric, baseline=arguments.baseline)
    else:
        print(render(report_blocks(results, arguments.metric, arguments.baseline, illustrated=False), "text"), end="")
