"""The commands and their flags."""

import argparse
from typing import Any, NoReturn

from pyweka_moea.version import __version__

LEARNER_HELP = 'a name, then its options, such as "enora --max-rules 7"; `pyweka-moea learners` lists ours'


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pyweka-moea: error: {message}; see {self.prog} --help\n")


def _jobs(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or not 0 < abs(int(text)) <= 1024:
        raise argparse.ArgumentTypeError(f"expected a number of workers up to 1024, or -1 for every core, not {text!r}")
    return int(text)


def _reading(command: Any, with_class: bool = True) -> None:
    group = command.add_argument_group("reading the table")
    if with_class:
        group.add_argument("--class", dest="class_name", metavar="NAME", help="the class attribute (default: the last)")
    group.add_argument("--nominal", action="append", default=[], metavar="NAME", help="read this column as labels")
    group.add_argument("--encoding", help="the text encoding (default: detected)")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the largest table)")


def _choosing(command: Any) -> None:
    group = command.add_argument_group("using another model of the front")
    group.add_argument("--pick", help="a model's number in the front, or best, knee, penalised or validated")
    group.add_argument("--max-rules", type=int, metavar="N", help="the best on training with at most N rules")
    group.add_argument("--max-conditions", type=int, metavar="N", help="the best on training with at most N conditions")


def _weka(command: Any) -> None:
    help_text = f"{LEARNER_HELP}; Weka's go by class name. Repeat it (default: ours, PART, JRip, OneR and ZeroR)"
    command.add_argument("-l", "--learner", action="append", dest="learners", metavar="LEARNER", help=help_text)
    command.add_argument("--filter", help="a Weka filter, applied to the whole table first")
    _heap(command)


def _heap(command: Any) -> None:
    command.add_argument("--heap", metavar="SIZE", help="the JVM's heap, such as 4g")


def _model_commands(add: Any) -> None:
    fit = add("fit", "learn a front of models from a table")
    fit.add_argument("data", metavar="DATA", help="an ARFF, CSV, TSV or xlsx file")
    fit.add_argument("-l", "--learner", help=f"{LEARNER_HELP} (default: rulelist)")
    fit.add_argument("--seed", type=int, default=1, metavar="N", help="the learner's seed (default: 1)")
    fit.add_argument("-o", "--output", metavar="MODEL.json", help="save the front; a name ending .model is for Weka")
    fit.add_argument("--weka-model", metavar="FILE.model", help="also save the chosen model for Weka")
    _heap(fit)
    _reading(fit)

    show = add("show", "print a saved model and its front")
    show.add_argument("model", metavar="MODEL.json")
    show.add_argument("--sql", action="store_true", help="print a rule list as a SQL CASE expression")
    show.add_argument("--plot", nargs="?", const="", metavar="FILE", help="draw the front (default: MODEL.png)")
    show.add_argument("-o", "--output", metavar="MODEL.json", help="save the front with this model chosen")
    _choosing(show)

    predict = add("predict", "add the column `predicted` to a table")
    predict.add_argument("model", metavar="MODEL.json")
    predict.add_argument("data", metavar="DATA")
    predict.add_argument(
        "-o", "--output", metavar="OUT.arff", help=".arff, .csv or .tsv (default: ARFF on standard output)"
    )
    predict.add_argument("--probabilities", action="store_true", help="add each class's probability")
    predict.add_argument("--explain", action="store_true", help="add the rule or the points that decided")
    _choosing(predict)
    _reading(predict, with_class=False)


def _comparison_commands(add: Any) -> None:
    evaluate = add("evaluate", "compare learners on one table, by Weka's Evaluation")
    evaluate.add_argument("data", metavar="DATA")
    _weka(evaluate)
    evaluate.add_argument("--on", default="cv:10", help="training, cv:10, split:66 or a test file (default: cv:10)")
    evaluate.add_argument(
        "--seed", type=int, default=1, metavar="N", help="for the folds and our learners (default: 1)"
    )
    evaluate.add_argument(
        "--details", action="store_true", help="add the models, per-class figures and confusion matrices"
    )
    evaluate.add_argument("--json", action="store_true", help="print JSON, with all details")
    _reading(evaluate)

    compare = add("compare", "run an experiment: data sets by learners by folds")
    compare.add_argument(
        "data", nargs="+", metavar="DATA", help="tables, or one TOML file that describes the experiment"
    )
    _weka(compare)
    compare.add_argument("--on", help="cv:10 or split:66 (default: cv:10)")
    compare.add_argument("--runs", type=int, metavar="N", help="repetitions (default: 3)")
    compare.add_argument("--class", dest="class_name", metavar="NAME", help="the class attribute (default: the last)")
    compare.add_argument("--jobs", type=_jobs, default=-1, metavar="N", help="worker processes (default: every core)")
    compare.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    compare.add_argument("-o", "--output", required=True, metavar="RESULTS.arff", help=".arff or .csv; a rerun resumes")

    formats = ".html, .md, .tex or .txt (default: text on standard output)"
    report = add("report", "tables, tests and figures from an experiment's results")
    report.add_argument("results", metavar="RESULTS.arff")
    report.add_argument("-o", "--output", metavar="REPORT.html", help=formats)
    report.add_argument("--metric", default="Percent_correct", help="the measure to test (default: Percent_correct)")
    report.add_argument("--baseline", metavar="LEARNER", help="the learner to test against (default: the first)")
    report.add_argument("--plot", metavar="FILE", help="also draw the measure against size: .png, .svg or .pdf")

    reproduce = add("reproduce", "rerun the experiments of both papers")
    parts = ["4", "5", "6", "7", "8", "9", "10", "15", "encodings"]
    reproduce.add_argument("--only", nargs="+", default=[], choices=parts, metavar="PART", help=", ".join(parts))
    reproduce.add_argument("--data", metavar="FOLDER", help="ARFF files on which to compare the encodings")
    reproduce.add_argument("--generations", type=int, default=20_000, metavar="N", help="default: the paper's 20,000")
    reproduce.add_argument("--jobs", type=_jobs, default=-1, metavar="N", help="worker processes (default: every core)")
    reproduce.add_argument("-o", "--output", metavar="REPORT.html", help=formats)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pyweka-moea", description="Readable rule classifiers, compared with Weka's by Weka itself.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> Any:
        return commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")

    _model_commands(add)
    _comparison_commands(add)
    add("learners", "list our learners and their options")
    package = add("weka-package", "build the package that puts our learners in Weka's Explorer")
    package.add_argument("-o", "--output", default="pyweka-moea.zip", metavar="FILE.zip", help="default: %(default)s")
    return parser
