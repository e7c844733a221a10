from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    summary = "say whether a saved model holds on new rows, and write its model card"
    check = add("check", summary, "check card.json new.csv --by region -o card.html")
    check.add_argument("model", metavar="MODEL.json")
    check.add_argument(
        "data", metavar="DATA", help="rows that training did not see; with no outcomes, only their drift"
    )
    check.add_argument(
        "--by", metavar="COLUMN", help="also give the figures for each subgroup or period of this column"
    )
    check.add_argument("--positive", metavar="LABEL", help="the class to give figures for (default: the model's)")
    check.add_argument("--stability", type=int, default=0, metavar="N", help="repeat the search on N samples of DATA")
    check.add_argument(
        "--alternatives", action="store_true", help="search again without each attribute, to see what it is worth"
    )
    check.add_argument("--seed", type=int, default=1, metavar="N", help="for those samples (default: 1)")
    check.add_argument(
        "--fail-on-flags", action="store_true", help="exit with 3 if the model no longer holds or the rows have drifted"
    )
    check.add_argument("--details", action="store_true", help="print every figure and table, and the whole front")
    check.add_argument("--json", action="store_true", help="print the report as JSON")
    check.add_argument("-o", "--output", metavar="CARD.html", help="write the model card; a .json name gets the report")

    evidence = check.add_argument_group("counting the evidence")
    evidence.add_argument("--weight", metavar="COLUMN", help="the column of weights (default: the fit's)")
    evidence.add_argument(
        "--weighting",
        choices=["auto", "counts", "sampling"],
        default="auto",
        help="whether weights count rows, or only their ratios matter (default: as in the fit)",
    )
    evidence.add_argument(
        "--group", metavar="COLUMN", help="the column that names a row's subject (default: the fit's)"
    )
    add_choosing(check)
    add_reading(check, with_class=False)
