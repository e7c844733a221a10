"""evaluate, compare, report and reproduce."""

from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import LEARNER_HELP, add_heap, job_count


def _weka(command: Any) -> None:
    help_text = f"{LEARNER_HELP}; Weka's go by class name. Repeat it (default: ours, PART, JRip, OneR and ZeroR)"
    command.add_argument("-l", "--learner", action="append", dest="learners", metavar="LEARNER", help=help_text)
    command.add_argument("--filter", help="a Weka filter, applied to the whole table first")
    add_heap(command)


def declare(add: Any) -> None:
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
    add_reading(evaluate)

    compare = add("compare", "run an experiment: data sets by learners by folds")
    compare.add_argument(
        "data", nargs="+", metavar="DATA", help="tables, or one TOML file that describes the experiment"
    )
    _weka(compare)
    compare.add_argument("--on", help="cv:10 or split:66 (default: cv:10)")
    compare.add_argument("--runs", type=int, metavar="N", help="repetitions (default: 3)")
    compare.add_argument("--class", dest="class_name", metavar="NAME", help="the class attribute (default: the last)")
    compare.add_argument(
        "--jobs", type=job_count, default=-1, metavar="N", help="worker processes (default: every core)"
    )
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
    reproduce.add_argument(
        "--jobs", type=job_count, default=-1, metavar="N", help="worker processes (default: every core)"
    )
    reproduce.add_argument("-o", "--output", metavar="REPORT.html", help=formats)
