"""The models that a command's flags name."""

from argparse import Namespace

from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import load_model


def read_front(arguments: Namespace) -> Front:
    front, pick = load_model(arguments.model), arguments.pick
    if (pick, arguments.max_rules, arguments.max_conditions) != (None, None, None):
        pick = int(pick) if pick and pick.removeprefix("-").isdecimal() else pick
        front.choose(
            "best" if pick is None else pick, max_rules=arguments.max_rules, max_conditions=arguments.max_conditions
        )
    return front
