"""`load`: any supported file to a Dataset."""

import codecs
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike
from pyweka_moea.formats.arff.reader import read_arff
from pyweka_moea.formats.sheets.reader import SheetReader, as_labels
from pyweka_moea.formats.text_files import open_binary, read_text


def example_folder() -> Path:
    """The data sets that ship with the package: inside a wheel, or arff/ in a checkout."""
    packaged = Path(__file__).with_name("examples")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "arff"


def _locate(path: Path) -> Path:
    example = example_folder() / path.name
    return example if path.parent == Path("arff") and not path.parent.exists() and example.is_file() else path


@contextmanager
def _seekable(path: Path) -> Iterator[Path]:
    """Detection reads a file more than once, so a pipe is copied first."""
    if not path.is_fifo():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        with open(path, "rb") as pipe, open(Path(folder, path.name), "wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield Path(folder, path.name)


def _is_arff(path: Path, start: bytes) -> bool:
    lines = (line.strip().lower() for line in start.removeprefix(codecs.BOM_UTF8).splitlines())
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return path.name.lower().removesuffix(".gz").endswith(".arff") or first.startswith(b"@relation")


def load(
    path: PathLike,
    class_name: str | None = None,
    *,
    nominal: Sequence[str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read an ARFF, CSV, TSV or xlsx file; text files may be gzipped.

    The class is the last attribute unless `class_name` names another. `nominal` names columns to read as labels.
    `encoding`, `decimal` ("." or ",") and `sheet` are detected, and are needed only when a message asks for them.
    """
    return load_like(path, (), class_name, nominal, encoding, decimal, sheet)


def _read(reader: SheetReader, encoding: str | None, sheet: str | None) -> Dataset:
    with open_binary(reader.path) as stream:
        start = stream.read(1 << 16)
    if start.startswith(b"PK\x03\x04"):
        return reader.read_workbook(sheet)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{reader.source}: this is an old or encrypted Excel file; save it as xlsx or CSV")
    read = partial(read_arff, source=reader.source) if _is_arff(reader.path, start) else reader.read_delimited
    data, guess = read_text(reader.path, encoding, read)
    if guess:
        warn(f"{reader.source}: the text is not UTF-8 and was read as {guess}; if names look wrong, give --encoding")
    return data


def _with_nominal(data: Dataset, name: str) -> Dataset:
    index = data.with_class(name).class_index
    attributes, columns = list(data.attributes), list(data.columns)
    if attributes[index].is_coded:
        attributes[index] = replace(attributes[index], kind="nominal")
    else:
        attributes[index], columns[index] = as_labels(attributes[index], columns[index])
    return replace(data, attributes=tuple(attributes), columns=tuple(columns))


def load_like(
    path: PathLike,
    known: Sequence[Attribute],
    class_name: str | None = None,
    nominal: Sequence[str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """`load`, where the columns of a file that declares no types take the kinds of the `known` attributes."""
    nominal = [nominal] if isinstance(nominal, str) else nominal
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no text encoding {encoding!r}") from None
    known = [*known, *(Attribute(name, "nominal") for name in nominal)]
    try:
        with _seekable(_locate(Path(path))) as file:
            data = _read(SheetReader(file, str(path), known, class_name, decimal), encoding, sheet)
    except UnicodeError as error:
        raise InputError(f"{path}: cannot decode the text ({error}); name its encoding with --encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot read: {getattr(error, 'strerror', None) or error}") from None
    for name in nominal:
        data = _with_nominal(data, name)
    return data if class_name is None else data.with_class(class_name)
