"""The tables that a command's flags name."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import Any

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.formats.loading import read_file
from pyweka_moea.formats.options import Reading

_OPTIONS = ("nominal", "numeric", "missing", "encoding", "decimal", "sheet", "header", "order")


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """The reading flags, as the keywords of `load`."""
    return {name: getattr(arguments, name) for name in _OPTIONS}


def reading_of(arguments: Namespace, known: Sequence[Attribute] = (), needed: Collection[str] | None = None) -> Reading:
    class_name = None if known else getattr(arguments, "class_name", None)
    return Reading(class_name, known=known, needed=needed, **reading_options(arguments))


def read_table(arguments: Namespace, path: str, known: Sequence[Attribute] = ()) -> Dataset:
    """With `known` attributes, columns of their names take their kinds, and other columns are not looked at closely."""
    return read_file(path, reading_of(arguments, known, {attribute.name for attribute in known} if known else None))
