from argparse import Namespace
from pathlib import Path

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.main import say


def run(arguments: Namespace) -> None:
    front = read_front(arguments)
    text = str(front)
    if arguments.sql:
        text = front.model_.to_sql()
    if arguments.plot is not None:
        from pyweka_moea.experiment.report.plots import pareto_fronts, save_figure

        model = Path(arguments.model)
        path = arguments.plot or model.with_suffix(".png")
        save_figure(pareto_fronts({(model.stem, front.learner): front}, [front.learner]), path)
        say(f"wrote {path}")
    if arguments.output:
        front.save(arguments.output)
    print(text)
