"""The tables that a command's flags name."""

from argparse import Namespace
from collections.abc import Sequence

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.formats.loading import load_like


def read_table(arguments: Namespace, path: str, known: Sequence[Attribute] = ()) -> Dataset:
    class_name = None if known else getattr(arguments, "class_name", None)
    return load_like(path, known, class_name, arguments.nominal, arguments.encoding, arguments.decimal, arguments.sheet)
