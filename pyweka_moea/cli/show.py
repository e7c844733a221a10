from argparse import Namespace
from pathlib import Path

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.main import say
from pyweka_moea.errors import InputError
from pyweka_moea.files import check_writable
from pyweka_moea.models.front import Front
from pyweka_moea.models.operating_point import AIMS


def _bins_text(front: Front) -> str:
    bins = front.model_.bins().drop(columns="condition", errors="ignore")
    return bins.to_string(index=False, float_format="{:.6g}".format, na_rep="-", max_colwidth=40)


def _text(front: Front, arguments: Namespace) -> str:
    aims = {aim: getattr(arguments, aim) for aim in AIMS if getattr(arguments, aim) is not None}
    is_of_a_class = arguments.sql_output in ("probability", "points")
    if arguments.positive is not None and not (aims or is_of_a_class):
        raise InputError("--positive needs --probability, --recall, --precision or --cost, or SQL of one class")
    if aims or arguments.no_threshold:
        front.choose_threshold(**aims, positive=arguments.positive)
    if arguments.rescale:
        front.rescale(*arguments.rescale)
    if arguments.bins:
        return _bins_text(front)
    if arguments.sql or arguments.sql_output or arguments.dialect:
        if arguments.pmml:
            raise InputError("--sql-output and --dialect are for SQL, not for --pmml")
        of = arguments.positive if is_of_a_class else None
        return front.model_.to_sql(arguments.sql_output or "class", arguments.dialect, of=of)
    return (
        front.model_.to_pmml()
        if arguments.pmml
        else front.text(whole=arguments.front, every_total=arguments.every_total)
    )


def run(arguments: Namespace) -> None:
    if arguments.output:
        if Path(arguments.output).suffix.lower() in (".sql", ".pmml", ".xml"):
            raise InputError(f"-o saves the model as JSON; for SQL or PMML, redirect the output: > {arguments.output}")
        check_writable(arguments.output)
    front = read_front(arguments)
    text = _text(front, arguments)
    if arguments.plot is not None:
        from pyweka_moea.experiment.report.canvas import save_figure
        from pyweka_moea.experiment.report.model_figure import model_figure

        model = Path(arguments.model)
        path = arguments.plot or model.with_suffix(".png")
        save_figure(model_figure(front, model.stem), path)
        say(f"wrote {path}")
    if arguments.output:
        front.save(arguments.output)
    if arguments.output != "-":
        print(text)
