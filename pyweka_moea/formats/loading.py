"""`load`: any supported file to a Dataset."""

import codecs
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.errors import InputError, merged_notes, option
from pyweka_moea.files import PathLike, is_standard_stream
from pyweka_moea.formats import containers, statistical
from pyweka_moea.formats.arff.reader import ArffTable
from pyweka_moea.formats.grids import Grid, GridTable
from pyweka_moea.formats.kinds import as_asked
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.originals import Column
from pyweka_moea.formats.recognition import copied, is_arff, is_json, unpacked
from pyweka_moea.formats.sheets.delimited import delimited_rows
from pyweka_moea.formats.sheets.layout import Layout
from pyweka_moea.formats.sheets.workbook import other_workbook_rows, xlsx_rows
from pyweka_moea.formats.text_columns import Origin
from pyweka_moea.formats.text_files import count_lines, encoding_of, is_utf8, open_binary, open_text
from pyweka_moea.formats.wrapper import is_instances, read_instances

_WORKBOOKS = {"xlsx": xlsx_rows, "workbook": other_workbook_rows}
_CONTAINERS: dict[str, Callable[[Path, str, Reading, bool], Grid]] = {
    "parquet": containers.read_parquet,
    "feather": containers.read_feather,
    "json": containers.read_json,
    "dta": partial(statistical.read_statistical, "read_dta", "a Stata file", statistical.STATA),
    "sav": partial(statistical.read_statistical, "read_sav", "an SPSS file", statistical.SPSS),
    "por": partial(statistical.read_statistical, "read_por", "an SPSS portable file", statistical.SPSS),
    "sas7bdat": partial(statistical.read_statistical, "read_sas7bdat", "a SAS file", statistical.SAS),
    "xpt": partial(statistical.read_statistical, "read_xport", "a SAS transport file", statistical.SAS),
}
_FROM_1960 = ("dta", "sas7bdat", "xpt")


@dataclass(frozen=True)
class Opened:
    """A file's rows, which can be taken once, and what is needed to write it again as it was."""

    table: ArffTable | GridTable
    loss: str | None = None  # what writing over the file would lose, whatever its rows
    separator: str | None = None
    has_byte_order_mark: bool = False

    def parts(self, with_kinds: bool) -> Iterator[tuple[Dataset, list[Column]]]:
        """Blocks of rows, as read and as typed. Columns that nothing needs are read only `with_kinds`."""
        for data, columns in self.table.parts(with_kinds):
            yield as_asked(data, self.table.reading), columns

    def lost(self) -> str | None:
        """What writing over the file would lose. It is known once the rows have been taken."""
        return self.loss or (f"line {self.table.lost_line} as it stands" if self.table.lost_line else None)


def example_folder() -> Path:
    """The data sets that ship with the package: inside a wheel, or arff/ in a checkout."""
    packaged = Path(__file__).with_name("examples")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "arff"


def _locate(path: Path) -> Path:
    example = example_folder() / path.name
    return example if path.parent == Path("arff") and not path.parent.exists() and example.is_file() else path


def _seekable(path: PathLike, files: ExitStack) -> Path:
    """A file is read more than once, so standard input or a pipe is copied first."""
    if is_standard_stream(path):
        if sys.stdin is None:
            raise InputError("standard input is closed")
        return copied(sys.stdin.buffer, "table", files)
    if Path(path).is_char_device():
        raise InputError(f"{path}: cannot read: it is a device; for standard input, give -")
    if Path(path).is_fifo():
        with open(path, "rb") as pipe:
            return copied(pipe, Path(path).name, files)
    return _locate(Path(path))


def _sheet(layout: Layout) -> Grid:
    return Grid(layout.header, layout.blocks(), {}, lambda: layout.lost_line)


def _text_table(path: Path, name: str, source: str, reading: Reading, files: ExitStack) -> Opened:
    encoding = reading.encoding or encoding_of(path, source)
    loss = None if is_utf8(encoding) else f"its encoding, {encoding}"
    if is_arff(path, encoding, source):
        return Opened(ArffTable(files.enter_context(open_text(path, encoding)), source, reading), loss)

    def read(at_once: bool) -> Grid:
        rows = delimited_rows(files.enter_context(open_text(path, encoding)), source)[1]
        return _sheet(Layout(rows, source, False, reading))

    with open_text(path, encoding) as stream, open_binary(path) as start:
        separator, has_mark = delimited_rows(stream, source)[0], start.read(3) == codecs.BOM_UTF8
    origin = Origin(source, line_word="line", native_mark="." if separator == "," else None)
    count = partial(count_lines, path, encoding)
    return Opened(GridTable(name, origin, reading, read, count), loss, separator, has_mark)


def _open(path: Path, source: str, reading: Reading, files: ExitStack) -> Opened:
    file, kind, sheet = unpacked(path, source, reading.sheet, files)
    reading = replace(reading, sheet=sheet)
    name = Path(file.name.removesuffix(".gz")).stem
    if kind == "text" and is_json(file):
        kind = "json"
    if kind in _WORKBOOKS:

        def read(at_once: bool) -> Grid:
            return _sheet(Layout(_WORKBOOKS[kind](file, source, reading), source, True, reading))

        return Opened(GridTable(name, Origin(source, line_word="line", has_marks=True), reading, read), "the workbook")
    if kind in _CONTAINERS:
        origin = Origin(source, is_stored=kind != "json", has_marks=kind == "json", from_1960=kind in _FROM_1960)
        return Opened(GridTable(name, origin, reading, partial(_CONTAINERS[kind], file, source, reading)), "its format")
    table = _text_table(file, name, source, reading, files)
    return table if file == path else Opened(table.table, "the archive")


@contextmanager
def opened(path: PathLike, reading: Reading) -> Iterator[Opened]:
    source = "standard input" if is_standard_stream(path) else str(path)
    try:
        with merged_notes(), ExitStack() as files:
            yield _open(_seekable(path, files), source, reading, files)
    except UnicodeError as error:
        remedy = f"name its encoding with {option('encoding')}"
        raise InputError(f"{source}: cannot decode the text ({error}); {remedy}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{source}: cannot read: {getattr(error, 'strerror', None) or error}") from None


def read_file(path: PathLike, reading: Reading) -> Dataset:
    if is_instances(path):
        return as_asked(read_instances(path, reading), reading)
    with opened(path, reading) as file:
        return as_asked(file.table.whole(), reading)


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
    order: Mapping[str, Sequence[str]] | None = None,
) -> Dataset:
    """Read a table: CSV, TSV, ARFF, KEEL, a workbook, Parquet, Feather, JSON lines, Stata, SPSS or SAS.

    The file may be compressed, and "-" is standard input. `path` may also be python-weka-wrapper3's Instances, which
    keep their weights and class. Otherwise the class is the last column, unless `class_name` names another.
    `nominal` and `numeric` name columns to read as labels and as numbers, and `order` gives a column's labels
    from lowest to highest. `missing` lists further texts that stand for a missing value; a model remembers them.
    `encoding`, `decimal` ("." or ","), `sheet` and `header` (its line, or 0 for none) are detected, and are needed only
    when a message asks for them.
    """
    return read_file(
        path, Reading(class_name, nominal, numeric, missing or (), encoding, decimal, sheet, header, order or {})
    )


def load_like(path: PathLike, known: Sequence[Attribute], class_name: str | None = None, **options: Any) -> Dataset:
    """`load`, where the columns of a file that declares no types take the kinds of the `known` attributes."""
    return read_file(path, Reading(class_name, known=known, **options))
