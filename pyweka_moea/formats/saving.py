"""Writes a Dataset in the format that a file's name asks for."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, replacing
from pyweka_moea.formats.arff.writer import arff_lines
from pyweka_moea.formats.sheets.cells import literal
from pyweka_moea.formats.sheets.writer import cell_texts, csv_lines

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def format_of(path: PathLike) -> str:
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if suffix in (".xlsx", ".xls", ".json"):
        raise InputError(f"{path}: tables are written as .arff, .csv or .tsv")
    return suffix


def save_lines(lines: Iterable[str], path: PathLike) -> None:
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as stream:
        stream.writelines(lines)


def save_table(data: Dataset, path: PathLike) -> None:
    if separator := SEPARATORS.get(format_of(path)):
        columns = list(map(cell_texts, data.attributes, data.columns))
        save_lines(csv_lines([literal(attribute.name) for attribute in data.attributes], columns, separator), path)
    else:
        save_lines(arff_lines(data), path)
