from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    check = add("check", "score a saved model on new rows, and write its model card")
    check.add_argument("model", metavar="MODEL.json")
    check.add_argument("data", metavar="DATA", help="rows with their classes, which training did not see")
    check.add_argument("--positive", metavar="LABEL", help="the class to give figures for (default: the model's)")
    check.add_argument("--stability", type=int, default=0, metavar="N", help="repeat the search on N samples of DATA")
    check.add_argument("--seed", type=int, default=1, metavar="N", help="for those samples (default: 1)")
    check.add_argument("--json", action="store_true", help="print the report as JSON")
    check.add_argument("-o", "--output", metavar="CARD.html", help="write the model card; a .json name gets the report")
    add_choosing(check)
    add_reading(check, with_class=False)
