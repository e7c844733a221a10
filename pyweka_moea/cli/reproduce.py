from argparse import Namespace
from pathlib import Path

from pyweka_moea.errors import InputError
from pyweka_moea.experiment.report.document import render, style_of
from pyweka_moea.experiment.reproduce import Reproduction
from pyweka_moea.files import check_writable, write_text


def run(arguments: Namespace) -> None:
    if arguments.output:
        check_writable(arguments.output)
    folder = Path(arguments.data) if arguments.data else None
    if folder and not any(folder.glob("*.arff")):
        raise InputError(f"{folder}: there is no ARFF file in it")
    blocks = Reproduction(arguments.generations, arguments.jobs, folder).blocks(arguments.only)
    if arguments.output:
        write_text(arguments.output, render(blocks, style_of(arguments.output)))
    else:
        print(render(blocks, "text"), end="")
