"""evaluate, compare, report and reproduce."""

from typing import Any

from pyweka_moea.cli.flags.fit import add_evidence, add_outcome
from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import LEARNER_HELP, add_heap, job_count

_ON_HELP = (
    "cv:10, split:66, loo, training or a test file (default: cv:10). time:COLUMN trains on the earliest 66%% of the "
    "rows and tests on the rest; time:COLUMN:80 and time:COLUMN=2024-01-01 move that boundary"
)


def _learning(command: Any) -> None:
    help_text = (
        f"{LEARNER_HELP}; Weka's go by class name, and scikit-learn's by import path. NAME= before it gives a display "
        "name, and {1,2} sweeps a value. Repeat it (default: ours, and Weka's baselines for the target)"
    )
    command.add_argument("-l", "--learner", action="append", dest="learners", metavar="LEARNER", help=help_text)
    command.add_argument("--filter", help="a Weka filter, which is fitted on each fold's training rows")
    add_evidence(command, "its rows stay in one fold (default: a repeated identifier, if there is one; '' for none)")
    command.add_argument("--exclude", action="append", metavar="COLUMN", help="hide this column from every learner")
    _add_predictions(command)
    add_heap(command)
    add_outcome(command)
    add_reading(command)


def _add_predictions(command: Any) -> None:
    command.add_argument("--predictions", metavar="OUT.arff", help="also write every test row's prediction")


def _add_positive_labels(command: Any) -> None:
    help_text = (
        "the positive class (default: 1, true or yes, or else the rarest); repeat it for data sets with other labels"
    )
    command.add_argument("--positive", action="append", metavar="LABEL", help=help_text)


def _evaluate(evaluate: Any) -> None:
    evaluate.add_argument("data", metavar="DATA")
    _learning(evaluate)
    evaluate.add_argument("--on", default="cv:10", help=_ON_HELP)
    evaluate.add_argument(
        "--seed", type=int, default=1, metavar="N", help="for the folds and our learners (default: 1)"
    )
    evaluate.add_argument("--positive", metavar="LABEL", help="the positive class, whose own figures are added")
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
    compare.add_argument("--on", help=_ON_HELP)
    compare.add_argument(
        "--test", action="append", default=[], dest="tests", metavar="FILE", help="a test file, once for each table"
    )
    compare.add_argument(
        "--runs", type=int, metavar="N", help="repetitions: new folds for cv and split (default: 3), or else new seeds"
    )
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
    report.add_argument(
        "--metric", help="the measure to test (default: percent_correct, rmse, deviance or concordance)"
    )
    report.add_argument("--better", choices=["higher", "lower"], help="which way is better, for an unknown measure")
    report.add_argument("--baseline", metavar="LEARNER", help="the learner to test against (default: the first)")
    report.add_argument(
        "--alpha", type=float, default=0.05, metavar="LEVEL", help="the significance level (default: 0.05)"
    )
    _add_positive_labels(report)
    report.add_argument(
        "--table", metavar="NAME", help="one table alone: a metric's name, pairs, ranks, nemenyi or holm"
    )
    report.add_argument(
        "--plot",
        metavar="FILE",
        help="also draw the held-out fronts and the other learners against size: .png, .svg or .pdf",
    )
    report.add_argument("--figures", metavar="FOLDER", help="also write every figure there, as PDF")
    _add_predictions(report)


def declare(add: Any) -> None:
    example = "evaluate arff/diabetes.arff -l scorecard -l JRip --on cv:10"
    _evaluate(add("evaluate", "compare learners on one table, as Weka's Explorer does", example))
    example = "compare arff/iris.arff arff/diabetes.arff -l rulelist -l JRip -o results.arff"
    _compare(add("compare", "run an experiment: data sets by learners by folds", example))
    example = "report results.arff --metric roc_area --baseline JRip -o report.html"
    _report(add("report", "tables, tests and figures from an experiment's results", example))
    _reproduce(add("reproduce", "rerun the experiments of both papers", "reproduce --only 5 9 -o tables.html"))


def _reproduce(reproduce: Any) -> None:
    formats = ".html, .md, .tex or .txt (default: text on standard output); only .html shows the figures"
    formats += ". Finished runs are kept beside it, and a rerun resumes"
    parts = ["figures", "4", "5", "6", "7", "8", "9", "10", "15", "appendix", "black-boxes", "lengths", "encodings"]
    help_text = (
        "the first paper's figures, its tables 4 to 10 and 15, its appendix or its black-boxes; the second's lengths "
        "or encodings"
    )
    reproduce.add_argument("--only", nargs="+", default=[], choices=parts, metavar="PART", help=help_text)
    reproduce.add_argument(
        "--data", metavar="FOLDER", help="ARFF files on which to compare the encodings and their lengths"
    )
    generations_help = "for the searches of both papers (default: their own, 20,000 and 100)"
    reproduce.add_argument("--generations", type=int, metavar="N", help=generations_help)
    _add_jobs(reproduce)
    reproduce.add_argument("-o", "--output", metavar="REPORT.html", help=formats)
