from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    predict = add("predict", "add the column `predicted` to a table")
    predict.add_argument("model", metavar="MODEL.json")
    predict.add_argument(
        "data", metavar="DATA", nargs="+", help="tables, whose rows go to one output; - is standard input"
    )
    predict.add_argument(
        "-o", "--output", metavar="OUT.arff", help=".arff, .csv or .tsv (default: -, which is ARFF on standard output)"
    )
    predict.add_argument("--probabilities", action="store_true", help="add each class's probability")
    predict.add_argument("--explain", action="store_true", help="add the rule or the points that decided")
    add_choosing(predict)
    add_reading(predict, with_class=False)
