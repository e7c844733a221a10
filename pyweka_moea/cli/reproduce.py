import tempfile
from argparse import Namespace
from pathlib import Path

from pyweka_moea.cli.main import say
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.report.document import render, style_of
from pyweka_moea.experiment.reproduce import Reproduction
from pyweka_moea.experiment.reproduce_runs import Runner
from pyweka_moea.files import check_writable, is_standard_stream, write_text


def run(arguments: Namespace) -> None:
    output = arguments.output or "-"
    check_writable(output)
    data = Path(arguments.data) if arguments.data else None
    if data and not any(data.glob("*.arff")):
        raise InputError(f"{data}: there is no ARFF file in it")
    is_kept = not (is_standard_stream(output) or Path(output).is_char_device() or Path(output).is_fifo())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(f"{output}.runs" if is_kept else scratch)
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot make the folder for finished runs: {error.strerror}") from None
        try:
            blocks = Reproduction(Runner(arguments.generations, arguments.jobs, folder), data).blocks(arguments.only)
        except KeyboardInterrupt:
            say("finished runs are kept, and the same command will resume" if is_kept else "give -o to keep the runs")
            raise
    write_text(output, render(blocks, style_of(output)))
