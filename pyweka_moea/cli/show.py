from argparse import Namespace
from pathlib import Path

from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_wording
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError
from pyweka_moea.export.scoring import OF_A_CLASS
from pyweka_moea.files import check_writable
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import AIMS
from pyweka_moea.printing.numbers import amount_text, digits_text


def _figure_text(figure: float) -> str:
    return amount_text(figure) if abs(figure) >= 100 else digits_text(figure, 4)


def _bins_text(front: Front) -> str:
    bins = front.model_.bins().drop(columns="condition", errors="ignore")
    return bins.to_string(
        index=False, formatters={"points": number_text}, float_format=_figure_text, na_rep="-", max_colwidth=60
    )


def _export(model: Model, arguments: Namespace) -> str | None:
    """The SQL or PMML, if the flags ask for one."""
    is_sql = arguments.sql or arguments.sql_output or arguments.dialect
    wording = read_wording(arguments.wording) if arguments.wording else None
    if is_sql and arguments.pmml:
        raise InputError("--sql-output and --dialect are for SQL, not for --pmml")
    if arguments.pmml:
        return model.to_pmml(reasons=arguments.reasons, wording=wording)
    if not is_sql:
        if arguments.reasons is not None or arguments.wording:
            raise InputError("--reasons and --wording need --sql or --pmml; predict gives each row's reasons")
        return None
    if arguments.reasons is None:
        of = arguments.positive if arguments.sql_output in OF_A_CLASS else None
        return model.to_sql(arguments.sql_output or "predicted", arguments.dialect, of=of, wording=wording)
    if arguments.sql_output not in (None, "reasons"):
        raise InputError(f"--reasons gives the reasons' columns, and not {arguments.sql_output!r}; ask for one of them")
    return model.to_sql("reasons", arguments.dialect, reasons=arguments.reasons, wording=wording)


def _text(front: Front, arguments: Namespace) -> str:
    aims = {aim: getattr(arguments, aim) for aim in AIMS if getattr(arguments, aim) is not None}
    if arguments.positive is not None and not (aims or arguments.sql_output in OF_A_CLASS):
        raise InputError("--positive needs --probability, --recall, --precision or --cost, or SQL of one class")
    if aims or arguments.no_threshold:
        front.choose_threshold(**aims, positive=arguments.positive)
    if arguments.rescale:
        front.rescale(*arguments.rescale, whole=arguments.whole)
    elif arguments.whole:
        raise InputError("--whole rounds the points of a lender's scale, so it needs --rescale")
    if arguments.bins:
        return _bins_text(front)
    return _export(front.model_, arguments) or front.text(whole=arguments.front, every_total=arguments.every_total)


def run(arguments: Namespace) -> None:
    if arguments.output:
        if Path(arguments.output).suffix.lower() in (".sql", ".pmml", ".xml"):
            raise InputError(f"-o saves the model as JSON; for SQL or PMML, redirect the output: > {arguments.output}")
        if Path(arguments.output).suffix.lower() == ".model":
            raise InputError(f"-o saves the model as JSON; only fit writes a Weka model such as {arguments.output}")
        check_writable(arguments.output)
    front = read_front(arguments)
    text = _text(front, arguments)
    if arguments.plot is not None:
        from pyweka_moea.drawing.canvas import save_figure
        from pyweka_moea.drawing.model_picture import model_figure

        model = Path(arguments.model)
        path = arguments.plot or model.with_suffix(".png")
        save_figure(model_figure(front, model.stem), path)
        say(f"wrote {path}")
    if arguments.output:
        front.save(arguments.output)
    if arguments.output != "-":
        print(text)
