"""The parser of the whole command line."""

import argparse
from typing import Any, NoReturn

from pyweka_moea.cli.flags import check, comparison, fit, predict, refit, show
from pyweka_moea.version import __version__


class _Parser(argparse.ArgumentParser):
    example = "fit arff/diabetes.arff -l scorecard -o card.json"

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def format_help(self) -> str:
        return f"Example:\n  pyweka-moea {self.example.removeprefix('pyweka-moea ')}\n\n{super().format_help()}"

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pyweka-moea: error: {message}; see {self.prog} --help\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pyweka-moea",
        description="Scorecards and rule lists that a person can read, for classes, numbers and times to an event.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, example: str = "") -> Any:
        """`example` is a whole command line, with or without the program's name."""
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        command.example = example
        return command

    for flags in (fit, show, predict, refit, check, comparison):
        flags.declare(add)
    learners = add("learners", "list our learners and their options", "learners")
    learners.add_argument("--markdown", action="store_true", help="as the manual's page of parameters")
    package = add("weka-package", "build the package that puts our learners in Weka's Explorer", "weka-package")
    package.add_argument("-o", "--output", default="pyweka-moea.zip", metavar="FILE.zip", help="default: %(default)s")
    return parser
