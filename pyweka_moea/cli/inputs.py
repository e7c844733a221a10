"""The tables and models that a command's flags name."""

from argparse import Namespace
from collections.abc import Sequence

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.loading import load_like
from pyweka_moea.models.front import Front
from pyweka_moea.models.storage import load_model


def read_table(arguments: Namespace, path: str, known: Sequence[Attribute] = ()) -> Dataset:
    class_name = None if known else getattr(arguments, "class_name", None)
    return load_like(path, known, class_name, arguments.nominal, arguments.encoding, arguments.decimal, arguments.sheet)


def read_front(arguments: Namespace) -> Front:
    front, pick = load_model(arguments.model), arguments.pick
    if (pick, arguments.max_rules, arguments.max_conditions) != (None, None, None):
        pick = int(pick) if pick and pick.removeprefix("-").isdecimal() else pick
        front.choose(
            "best" if pick is None else pick, max_rules=arguments.max_rules, max_conditions=arguments.max_conditions
        )
    return front
