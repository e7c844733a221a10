from typing import Any

from pyweka_moea.cli.flags.fit import add_evidence, add_outcome
from pyweka_moea.cli.flags.reading import add_reading

EXAMPLE = "refit rules.txt loans.csv -o card.json"


def declare(add: Any) -> None:
    refit = add("refit", "count rules that were edited or typed, and make a model of them", EXAMPLE)
    refit.add_argument("rules", metavar="RULES.txt", help="rule text, or a model file that was edited; - is stdin")
    refit.add_argument("data", metavar="DATA", help="the table on which to count them")
    refit.add_argument("--positive", metavar="LABEL", help="the class at risk (default: the text's, or as in fit)")
    refit.add_argument("-o", "--output", metavar="MODEL.json", help="save the model")
    add_evidence(refit)
    add_outcome(refit)
    add_reading(refit)
