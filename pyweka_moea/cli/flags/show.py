from typing import Any

from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    show = add(
        "show", "print a saved model and its front, set its threshold, or export it", "show card.json --recall 0.9"
    )
    show.add_argument("model", metavar="MODEL.json")
    show.add_argument(
        "--plot",
        nargs="?",
        const="",
        metavar="FILE",
        help="draw the front, and a scorecard as a nomogram (default: MODEL.png)",
    )
    show.add_argument("-o", "--output", metavar="MODEL.json", help="save the front with this model and threshold")
    show.add_argument("--front", action="store_true", help="list every model of the front, and not just a few")
    add_choosing(show)

    card = show.add_argument_group("scorecards")
    card.add_argument("--every-total", action="store_true", help="list every total, and not bands of them")
    card.add_argument(
        "--rescale",
        nargs=3,
        type=float,
        metavar=("POINTS", "ODDS", "PDO"),
        help="score so many points at these odds against the positive class, and PDO more when they double",
    )
    card.add_argument("--whole", action="store_true", help="with --rescale: round each bin's points to a whole number")

    threshold = show.add_argument_group("setting the threshold, by one aim")
    aims = threshold.add_mutually_exclusive_group()
    aims.add_argument("--probability", type=float, metavar="P", help="predict the positive class from this probability")
    aims.add_argument("--recall", type=float, metavar="R", help="catch about this share of it")
    aims.add_argument("--precision", type=float, metavar="P", help="be right at least this often in predicting it")
    aims.add_argument("--cost", type=float, metavar="C", help="a miss costs as much as C false alarms")
    aims.add_argument("--no-threshold", action="store_true", help="predict the likeliest class again")
    threshold.add_argument(
        "--positive", metavar="LABEL", help="the class meant, here and in SQL (default: the model's)"
    )

    export = show.add_argument_group("printing the model for another program")
    formats = export.add_mutually_exclusive_group()
    formats.add_argument("--bins", action="store_true", help="as a table of bins, with their weights of evidence")
    formats.add_argument("--sql", action="store_true", help="as a SQL expression")
    formats.add_argument("--pmml", action="store_true", help="as a PMML 4.4 document")
    export.add_argument(
        "--sql-output",
        metavar="WHAT",
        help="predicted (the default), probability, rule, points, total, low, high, rate, risk_365, reason_1 ...",
    )
    export.add_argument("--dialect", metavar="NAME", help="sqlite, duckdb, postgres or mysql (default: plain SQL)")
    export.add_argument("--reasons", type=int, metavar="N", help="a card's first N reasons: SQL columns, or PMML codes")
    export.add_argument("--wording", metavar="FILE.csv", help="your own text for the reasons, as in predict")
