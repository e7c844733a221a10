from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    predict = add(
        "predict",
        "give a table back with a model's predictions",
        "predict card.json arff/diabetes.arff --probabilities -o scored.csv",
    )
    predict.add_argument("model", metavar="MODEL.json")
    predict.add_argument(
        "data", metavar="DATA", nargs="+", help="tables, whose rows go to one output; - is standard input"
    )
    predict.add_argument(
        "-o",
        "--output",
        metavar="OUT.csv",
        help=".csv, .tsv, .parquet, .xlsx or .arff (default: ARFF on standard output)",
    )
    predict.add_argument("--probabilities", action="store_true", help="add each class's probability")
    predict.add_argument("--explain", action="store_true", help="add the rule or the points that decided")
    predict.add_argument(
        "--reasons", type=int, metavar="N", help="add the N attributes that count most against each row on a card"
    )
    predict.add_argument(
        "--wording",
        metavar="FILE.csv",
        help="your own text for the reasons: an attribute and its text on each row, or a .json object",
    )
    predict.add_argument(
        "--horizon",
        dest="horizons",
        action="append",
        type=float,
        default=[],
        metavar="TIME",
        help="for a survival model, add the risk by this time too",
    )
    add_choosing(predict)
    add_reading(predict, with_class=False)
