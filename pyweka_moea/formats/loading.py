"""`load`: any supported file to a Dataset."""

import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike, is_standard_stream
from pyweka_moea.formats.arff.keel import with_roles
from pyweka_moea.formats.arff.reader import read_arff
from pyweka_moea.formats.kinds import as_asked
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.sheets.delimited import delimited_rows
from pyweka_moea.formats.sheets.layout import Sheet, find_table
from pyweka_moea.formats.sheets.reader import read_sheet
from pyweka_moea.formats.sheets.workbook import workbook_rows
from pyweka_moea.formats.text_files import encoding_of, lines_of, open_text


@dataclass(frozen=True)
class Opened:
    """A table, and what is needed to give it back as it was typed. `path` lasts only while the file is open."""

    path: Path
    data: Dataset
    whole: Dataset  # before any option changed or dropped a column
    encoding: str | None = None  # a workbook has none
    sheet: Sheet | None = None  # ARFF has none
    separator: str | None = None


def example_folder() -> Path:
    """The data sets that ship with the package: inside a wheel, or arff/ in a checkout."""
    packaged = Path(__file__).with_name("examples")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "arff"


def _locate(path: Path) -> Path:
    example = example_folder() / path.name
    return example if path.parent == Path("arff") and not path.parent.exists() and example.is_file() else path


@contextmanager
def _seekable(path: PathLike) -> Iterator[Path]:
    """A file is read more than once, so standard input or a pipe is copied first."""
    if Path(path).is_char_device():
        raise InputError(f"{path}: cannot read: it is a device; for standard input, give -")
    if not is_standard_stream(path) and not Path(path).is_fifo():
        yield _locate(Path(path))
        return
    if is_standard_stream(path) and sys.stdin is None:
        raise InputError("standard input is closed")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table" if is_standard_stream(path) else Path(path).name)
        with (
            nullcontext(sys.stdin.buffer) if is_standard_stream(path) else open(path, "rb") as pipe,
            open(copy, "wb") as stream,
        ):
            shutil.copyfileobj(pipe, stream)
        yield copy


def _is_arff(path: Path, encoding: str, source: str) -> bool:
    with open_text(path, encoding) as stream:
        lines = (line.strip() for line in lines_of(stream, source))
        first = next((line for line in lines if line and not line.startswith("%")), "")
    return path.name.lower().removesuffix(".gz").endswith(".arff") or first.lower().startswith("@relation")


def _read(path: Path, source: str, reading: Reading) -> Opened:
    name = Path(path.name.removesuffix(".gz")).stem
    if zipfile.is_zipfile(path):
        sheet = find_table(workbook_rows(path, source, reading.sheet), source, True, reading.header)
        data = read_sheet(sheet, name, source, reading, native_mark=".")
        return Opened(path, data, data, sheet=sheet)
    encoding = reading.encoding or encoding_of(path, source)
    with open_text(path, encoding) as stream:
        if _is_arff(path, encoding, source):
            whole, roles = read_arff(stream, source)
            return Opened(path, with_roles(whole, roles, reading), whole, encoding)
        separator, rows = delimited_rows(stream, source)
        sheet = find_table(rows, source, False, reading.header)
    data = read_sheet(sheet, name, source, reading, native_mark="." if separator == "," else None)
    return Opened(path, data, data, encoding, sheet, separator)


@contextmanager
def opened(path: PathLike, reading: Reading) -> Iterator[Opened]:
    source = "standard input" if is_standard_stream(path) else str(path)
    try:
        with _seekable(path) as file:
            table = _read(file, source, reading)
            yield replace(table, data=as_asked(table.data, reading))
    except UnicodeError as error:
        raise InputError(f"{source}: cannot decode the text ({error}); name its encoding with --encoding") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{source}: cannot read: {getattr(error, 'strerror', None) or error}") from None


def read_file(path: PathLike, reading: Reading) -> Dataset:
    with opened(path, reading) as table:
        return table.data


def load(
    path: PathLike,
    class_name: str | None = None,
    *,
    nominal: Sequence[str] = (),
    numeric: Sequence[str] = (),
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
) -> Dataset:
    """Read an ARFF, KEEL, CSV, TSV or xlsx file; text files may be gzipped, and "-" is standard input.

    The class is the last attribute unless `class_name` names another. `nominal` and `numeric` name columns to read as
    labels and as numbers. `missing` lists the texts that stand for a missing value, in place of the usual ones.
    `encoding`, `decimal` ("." or ","), `sheet` and `header` (its line, or 0 for none) are detected, and are needed only
    when a message asks for them.
    """
    return read_file(path, Reading(class_name, nominal, numeric, missing, encoding, decimal, sheet, header))


def load_like(path: PathLike, known: Sequence[Attribute], class_name: str | None = None, **options: Any) -> Dataset:
    """`load`, where the columns of a file that declares no types take the kinds of the `known` attributes."""
    return read_file(path, Reading(class_name, known=known, **options))
