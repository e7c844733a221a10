from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import LEARNER_HELP, add_heap


def declare(add: Any) -> None:
    fit = add("fit", "learn a front of models from a table")
    fit.add_argument("data", metavar="DATA", help="an ARFF, CSV, TSV or xlsx file")
    fit.add_argument("-l", "--learner", help=f"{LEARNER_HELP}; Weka's go by class name (default: rulelist)")
    fit.add_argument("--group", metavar="COLUMN", help="the column that names each row's subject; no rule uses it")
    fit.add_argument("--seed", type=int, default=1, metavar="N", help="the learner's seed (default: 1)")
    fit.add_argument("-o", "--output", metavar="MODEL.json", help="save the front; a name ending .model is for Weka")
    fit.add_argument("--weka-model", metavar="FILE.model", help="also save the chosen model for Weka")
    add_heap(fit)
    add_reading(fit)
