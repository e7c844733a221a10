from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import add_choosing


def declare(add: Any) -> None:
    refit = add("refit", "count rules that were edited or typed, and make a model of them")
    refit.add_argument("rules", metavar="RULES.txt", help="rule text, or a model file that was edited; - is stdin")
    refit.add_argument("data", metavar="DATA", help="the table on which to count them")
    refit.add_argument("--positive", metavar="LABEL", help="the class at risk (default: the text's, or the rarer)")
    refit.add_argument("-o", "--output", metavar="MODEL.json", help="save the model")
    add_reading(refit)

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
