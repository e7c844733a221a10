"""The tables that a command's flags name."""

import codecs
from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pyweka_moea.data.dataset import MISSING, Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.formats.loading import read_file
from pyweka_moea.formats.options import Reading

_OPTIONS = ("nominal", "numeric", "missing", "encoding", "decimal", "sheet", "header", "order")
_WORDING_HEADINGS = ("attribute", "column", "name", "variable", "feature", "characteristic")


def reading_options(arguments: Namespace) -> dict[str, Any]:
    """The reading flags, as the keywords of `load`."""
    return {name: getattr(arguments, name) for name in _OPTIONS}


def reading_of(arguments: Namespace, known: Sequence[Attribute] = (), needed: Collection[str] | None = None) -> Reading:
    class_name = None if known else getattr(arguments, "class_name", None)
    return Reading(class_name, known=known, needed=needed, **reading_options(arguments))


def read_table(arguments: Namespace, path: str, known: Sequence[Attribute] = ()) -> Dataset:
    """With `known` attributes, columns of their names take their kinds, and other columns are not looked at closely."""
    return read_file(path, reading_of(arguments, known, {attribute.name for attribute in known} if known else None))


def read_wording(path: str | None) -> dict[str, str]:
    """The text of each attribute's reason, from one JSON object, or a table of two columns that may have a header."""
    if path is None:
        return {}
    if path.lower().endswith(".json"):
        try:
            return msgspec.json.decode(Path(path).read_bytes().removeprefix(codecs.BOM_UTF8), type=dict[str, str])
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise InputError(f"{path}: expected one object with a text for each attribute's name ({error})") from None
    names = ["x0", "x1"]
    data = read_file(path, Reading(header=0, known=[Attribute(name, "nominal") for name in names]))
    if len(data.attributes) != 2 or any(np.any(column == MISSING) for column in data.columns):
        raise InputError(f"{path}: each row must have an attribute's name, and then the text of its reason")
    texts = [[a.values[code] for code in column] for a, column in zip(data.attributes, data.columns, strict=True)]
    rows = list(zip(*texts, strict=True))
    has_header = bool(rows) and rows[0][0].lower() in _WORDING_HEADINGS
    return dict(rows[has_header:])
