"""`load`: any supported file to a Dataset."""

import codecs
import zlib
from collections.abc import Sequence
from pathlib import Path

from pyweka_moea.data.arff_reader import read_arff
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.text_files import open_binary, read_text
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike


def example_folder() -> Path:
    """The data sets that ship with the package: inside a wheel, or arff/ in a checkout."""
    packaged = Path(__file__).with_name("examples")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "arff"


def _locate(path: Path) -> Path:
    example = example_folder() / path.name
    return example if path.parent == Path("arff") and not path.parent.exists() and example.is_file() else path


def _is_arff(path: Path, start: bytes) -> bool:
    lines = (line.strip().lower() for line in start.removeprefix(codecs.BOM_UTF8).splitlines())
    first = next((line for line in lines if line and not line.startswith(b"%")), b"")
    return path.name.lower().removesuffix(".gz").endswith(".arff") or first.startswith(b"@relation")


def load(
    path: PathLike,
    class_name: str | None = None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """Read an ARFF, CSV, TSV or xlsx file; text files may be gzipped.

    The class is the last attribute unless `class_name` names another. `encoding`, `decimal` ("." or ",") and
    `sheet` are detected, and need to be given only when a message asks for them.
    """
    return load_like(path, (), class_name, encoding=encoding, decimal=decimal, sheet=sheet)


def load_like(
    path: PathLike,
    known: Sequence[Attribute],
    class_name: str | None = None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Dataset:
    """`load`, where columns of a file that declares no types take the kinds of the `known` attributes."""
    source, file = str(path), _locate(Path(path))
    if decimal not in (None, ".", ","):
        raise InputError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    try:
        with open_binary(file) as stream:
            start = stream.read(1 << 16)
        if _is_arff(file, start):
            data, guess = read_text(file, encoding, lambda text: read_arff(text, source))
        else:
            from pyweka_moea.data.spreadsheets import read_spreadsheet

            data, guess = read_spreadsheet(file, source, start, known, class_name, encoding, decimal, sheet)
    except UnicodeError as error:
        raise InputError(f"{source}: cannot decode the text ({error}); name its encoding with --encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{source}: cannot read: {getattr(error, 'strerror', None) or error}") from None
    except LookupError as error:
        if isinstance(error, KeyError | IndexError):
            raise
        raise InputError(f"{source}: {error}") from None
    if guess:
        warn(f"{source}: the text is not UTF-8 and was read as {guess}; if names look wrong, give --encoding")
    return data if class_name is None else data.with_class(class_name)
