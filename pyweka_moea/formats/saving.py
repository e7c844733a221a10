"""Writes a Dataset in the format that a file's name asks for."""

import csv
import gzip
import re
from pathlib import Path
from typing import TextIO

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.values import date_text, number_text
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, replacing
from pyweka_moea.formats.arff.writer import arff_lines

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=@＝＠]|\s*[+\-＋－](?![\d.]*$))")


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and shows one behind an apostrophe as text."""
    return "'" + text if FORMULA.match(text) else text


def _csv_cells(attribute: Attribute, column: Array) -> list[str]:
    if attribute.is_coded:
        labels = [*map(inert, attribute.values), ""]
        return [labels[code] for code in column.tolist()]
    spell = date_text if attribute.kind == "date" else number_text
    return ["" if value != value else spell(value) for value in column.tolist()]


def _write_csv(data: Dataset, stream: TextIO, separator: str) -> None:
    writer = csv.writer(stream, delimiter=separator)
    writer.writerow(inert(attribute.name) for attribute in data.attributes)
    writer.writerows(zip(*map(_csv_cells, data.attributes, data.columns), strict=True))


def format_of(path: PathLike) -> str:
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xls", ".json"):
        raise InputError(f"{path}: tables are written as .arff, .csv or .tsv")
    return suffix


def save_table(data: Dataset, path: PathLike) -> None:
    separator = _SEPARATORS.get(format_of(path))
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as stream:
        if separator:
            _write_csv(data, stream, separator)  # type: ignore[arg-type]
        else:
            stream.writelines(arff_lines(data))
