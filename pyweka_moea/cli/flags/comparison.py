"""evaluate, compare, report and reproduce."""

from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import LEARNER_HELP, add_heap, job_count


def _learning(command: Any) -> None:
    help_text = (
        f"{LEARNER_HELP}; Weka's go by class name, and scikit-learn's by import path. NAME= before it gives a display "
        "name, and {1,2} sweeps a value. Repeat it (default: ours, PART, JRip, OneR and ZeroR)"
    )
    command.add_argument("-l", "--learner", action="append", dest="learners", metavar="LEARNER", help=help_text)
    command.add_argument("--filter", help="a Weka filter, applied to the whole table first")
    command.add_argument(
        "--group", metavar="COLUMN", help="keep each subject's rows in one fold, and out of the models"
    )
    _add_predictions(command)
    add_heap(command)
    add_reading(command)


def _add_predictions(command: Any) -> None:
    command.add_argument("--predictions", metavar="OUT.arff", help="also write every test row's prediction")


def _add_positive_labels(command: Any) -> None:
    help_text = "the class to report on (default: the rarest); repeat it for data sets with other labels"
    command.add_argument("--positive", action="append", metavar="LABEL", help=help_text)


def _evaluate(evaluate: Any) -> None:
    evaluate.add_argument("data", metavar="DATA")
    _learning(evaluate)
    evaluate.add_argument(
        "--on", default="cv:10", help="training, cv:10, split:66, loo or a test file (default: cv:10)"
    )
    evaluate.add_argument(
        "--seed", type=int, default=1, metavar="N", help="for the folds and our learners (default: 1)"
    )
    evaluate.add_argument("--positive", metavar="LABEL", help="add this class's figures, log-loss and Brier score")
    evaluate.add_argument(
        "--cost-matrix", metavar="FILE", help='add costs, by a Weka file or text such as "[0 1; 5 0]"'
    )
    evaluate.add_argument(
        "--details", action="store_true", help="add the models, per-class figures and confusion matrices"
    )
    evaluate.add_argument("--summary", action="store_true", help="add Weka's own summary text")
    evaluate.add_argument("--json", action="store_true", help="print JSON, with all details")


def _compare(compare: Any) -> None:
    compare.add_argument(
        "data", nargs="+", metavar="DATA", help="tables, or one TOML file that describes the experiment"
    )
    _learning(compare)
    compare.add_argument("--on", help="cv:10, split:66, loo or a test file (default: cv:10)")
    compare.add_argument(
        "--test", action="append", default=[], dest="tests", metavar="FILE", help="a test file, once for each table"
    )
    compare.add_argument("--runs", type=int, metavar="N", help="repetitions of cv or split (default: 3)")
    _add_positive_labels(compare)
    _add_jobs(compare)
    compare.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    compare.add_argument("-o", "--output", required=True, metavar="RESULTS.arff", help=".arff or .csv; a rerun resumes")


def _add_jobs(command: Any) -> None:
    command.add_argument(
        "--jobs", type=job_count, default=-1, metavar="N", help="worker processes (default: every core)"
    )


def _report(report: Any) -> None:
    report.add_argument("results", nargs="+", metavar="RESULTS.arff", help="several files are merged")
    report.add_argument(
        "-o",
        "--output",
        metavar="REPORT.html",
        help=".html, .md, .tex, .csv or .txt (default: text on standard output)",
    )
    report.add_argument("--metric", default="percent_correct", help="the measure to test (default: percent_correct)")
    report.add_argument("--baseline", metavar="LEARNER", help="the learner to test against (default: the first)")
    report.add_argument(
        "--alpha", type=float, default=0.05, metavar="LEVEL", help="the significance level (default: 0.05)"
    )
    _add_positive_labels(report)
    report.add_argument("--table", metavar="NAME", help="one table alone: a metric's name, or pairs")
    report.add_argument(
        "--plot",
        metavar="FILE",
        help="also draw the held-out fronts and the other learners against size: .png, .svg or .pdf",
    )
    report.add_argument("--figures", metavar="FOLDER", help="also write every figure there, as PDF")
    _add_predictions(report)


def declare(add: Any) -> None:
    _evaluate(add("evaluate", "compare learners on one table, by Weka's Evaluation"))
    _compare(add("compare", "run an experiment: data sets by learners by folds"))
    _report(add("report", "tables, tests and figures from an experiment's results"))

    formats = ".html, .md, .tex or .txt (default: text on standard output)"
    reproduce = add("reproduce", "rerun the experiments of both papers")
    parts = ["4", "5", "6", "7", "8", "9", "10", "15", "lengths", "encodings"]
    reproduce.add_argument("--only", nargs="+", default=[], choices=parts, metavar="PART", help=", ".join(parts))
    reproduce.add_argument(
        "--data", metavar="FOLDER", help="ARFF files on which to compare the encodings and their lengths"
    )
    reproduce.add_argument("--generations", type=int, default=20_000, metavar="N", help="default: the paper's 20,000")
    _add_jobs(reproduce)
    reproduce.add_argument("-o", "--output", metavar="REPORT.html", help=formats)
