from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from pyweka_moea.cli.flags.reading import add_reading
from pyweka_moea.cli.flags.shared import LEARNER_HELP, add_heap

EXAMPLE = "pyweka-moea fit loans.csv --target defaulted -l scorecard -o card.json"
_OUTCOME_SETTINGS = ("family", "power", "exposure", "time", "event", "competing", "entry", "origin", "horizons")


class _FamilyNames:
    """Looked up only when one is given or shown, since the registry imports NumPy."""

    def __iter__(self) -> Iterator[str]:
        from pyweka_moea.families.registry import FAMILIES

        return iter(FAMILIES)


def add_outcome(command: Any) -> None:
    group = command.add_argument_group("what is predicted")
    group.add_argument(
        "--family",
        choices=_FamilyNames(),
        metavar="NAME",
        help="one of %(choices)s (default: by the target, --exposure and --time)",
    )
    group.add_argument("--power", type=float, metavar="P", help="for tweedie, from 1 to 2 (default: 1.5)")
    group.add_argument("--exposure", metavar="COLUMN", help="each row's time at risk, for a count or an amount")
    group.add_argument("--time", metavar="COLUMN", help="the time to the event, or to the last sight of the row")
    group.add_argument("--event", metavar="COLUMN", help="the status then, such as 1 for the event and 0 for none")
    group.add_argument(
        "--competing",
        action="append",
        metavar="LABEL",
        help="a status that rules the event out, or none; may be repeated. --positive names the event",
    )
    group.add_argument("--entry", metavar="COLUMN", help="the time at which the row came under observation")
    group.add_argument("--origin", metavar="COLUMN", help="the date from which --time and --entry are counted, in days")
    group.add_argument(
        "--horizon",
        dest="horizons",
        action="append",
        type=float,
        metavar="TIME",
        help="give the risk by this time; may be repeated (default: a few round times)",
    )


def outcome_settings(arguments: Namespace) -> dict[str, Any]:
    """Those flags of `add_outcome` that were given, as a learner's settings."""
    return {name: value for name in _OUTCOME_SETTINGS if (value := getattr(arguments, name)) is not None}


def add_evidence(command: Any, group_use: str = "no rule uses it") -> None:
    command.add_argument("--group", metavar="COLUMN", help=f"the column that names each row's subject; {group_use}")
    command.add_argument("--weight", metavar="COLUMN", help="the column that holds each row's weight; no rule uses it")
    command.add_argument(
        "--weighting",
        choices=["counts", "sampling"],
        help="whether weights count rows, or only their ratios matter (default: counts, in a frequency table)",
    )


def declare(add: Any) -> None:
    fit = add("fit", "learn a front of models from a table", EXAMPLE)
    fit.add_argument("data", metavar="DATA", help="a table: ARFF, CSV, a workbook, Parquet and others")
    fit.add_argument("-l", "--learner", help=f"{LEARNER_HELP}; Weka's go by class name (default: rulelist)")
    fit.add_argument(
        "--positive", metavar="LABEL", help="the class whose risk is given, or the status that is the event"
    )
    add_evidence(fit)
    fit.add_argument("--seed", type=int, default=1, metavar="N", help="the learner's seed (default: 1)")
    fit.add_argument("-o", "--output", metavar="MODEL.json", help="save the front; a name ending .model is for Weka")
    fit.add_argument("--weka-model", metavar="FILE.model", help="also save the chosen model for Weka")
    fit.add_argument("--front", action="store_true", help="list every model of the front, and not just a few")
    add_heap(fit)
    add_outcome(fit)
    add_reading(fit)
