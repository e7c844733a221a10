"""Tells a file's format from its first bytes, whatever its name, and takes it out of any archive."""

import re
import shutil
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO

from pyweka_moea.errors import InputError, library_errors, listed, option
from pyweka_moea.files import temporary_space
from pyweka_moea.formats.text_files import lines_of, open_binary, open_text

MOST_WRAPPINGS = 3
JSON_REMARK = r"(?m)^(?://|#|```).*"  # no JSON starts a line so, and people paste it between such lines
_BINARY = rb".*[\x00-\x08]"  # after a signature that could as well be a column's name
_SIGNATURES = {
    rb"PAR1" + _BINARY: "parquet",
    rb"ARROW1\0": "feather",
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": "dta",
    rb"\$FL[23]@": "sav",
    rb".{40}ASCII SPSS PORT FILE": "por",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "xpt",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK(?:\x03\x04|\x05\x06)": "zip",
}
_NOT_READ = {
    rb"SQLite format 3": "an SQLite database",
    rb".{8}DUCK[\x00-\x7f]\0": "a DuckDB database",
    rb"\0\x01\0\0Standard (?:Jet|ACE)": "an Access database",
    rb"RD[ABX]\d\n|X\n\0\0\0": "one of R's data files",
    rb"MATLAB \d\.\d MAT": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\xac\xed\0": "a serialized Java object",
    rb"ORC" + _BINARY: "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"\xff{4}|FEA1" + _BINARY: "an old Feather file or an Arrow stream",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file",
    rb"%PDF-": "a PDF document",
    rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)[ >\n])": "a web page",
    rb"(?:\xef\xbb\xbf)?\s*<\?xml": "an XML document",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb"7z\xbc\xaf": "a 7-Zip archive",
    rb"Rar!\x1a": "a RAR archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb".{257}ustar(?:\0|  \0)": "a tar archive",
}
_ZIPPED_KINDS = {"xl/workbook.bin": "workbook", "content.xml": "workbook", "xl/workbook.xml": "xlsx"}
_ZIPPED_NOT_READ = {"word/document.xml": "a Word document", "Index/Document.iwa": "a Numbers or Pages document"}
_NO_TABLE = re.compile(
    r"(?:^|/)(?:\.[^./]|__MACOSX/|(?:readme[^/.]*|licen[cs]e)(?:\.txt|\.rst|\.rtf)?$)|\.(?:pdf|md|docx?|html?|names)$",
    re.IGNORECASE,
)


def _refusal(source: str, what: str) -> InputError:
    return InputError(f"{source}: this is {what}, which we do not read; save the table as CSV or Parquet")


def _kind(path: Path, source: str) -> str:
    with open_binary(path) as stream:
        start = stream.read(512)
    for signature, what in _NOT_READ.items():
        if re.match(signature, start, re.DOTALL):
            raise _refusal(source, what)
    return next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), "text")


def copied(stream: IO[bytes], name: str, files: ExitStack) -> Path:
    """A temporary file, which lasts as long as `files`."""
    copy = Path(files.enter_context(tempfile.TemporaryDirectory()), name)
    with temporary_space(), open(copy, "wb") as written:
        shutil.copyfileobj(stream, written)
    return copy


def _is_named(name: str, wanted: str | None) -> bool:
    return wanted is not None and f"/{PurePosixPath(name)}".endswith(f"/{PurePosixPath(wanted)}")


def _member(names: list[str], source: str, wanted: str | None) -> str:
    for name in _ZIPPED_NOT_READ.keys() & names:
        raise _refusal(source, _ZIPPED_NOT_READ[name])
    if wanted in names:
        return wanted
    files = [name for name in names if not name.endswith("/")]
    tables = [name for name in files if _is_named(name, wanted)] or [f for f in files if not _NO_TABLE.search(f)]
    if len(tables) != 1:
        held = f"several files, {listed(tables)}" if tables else f"no table among {files[:8]}"
        raise InputError(f"{source}: the archive holds {held}; name one with {option('sheet')}")
    return tables[0]


def unpacked(path: Path, source: str, sheet: str | None, files: ExitStack) -> tuple[Path, str, str | None]:
    """The file to read, its kind, and `sheet` unless that named the file. Compressed text is read as it stands."""
    if path.is_dir():
        return path, "parquet", sheet
    name = None
    for _ in range(MOST_WRAPPINGS):
        kind = _kind(path, source)
        with open_binary(path) as stream:
            if kind != "text" and not hasattr(stream, "raw"):  # the other readers need to seek
                path = copied(stream, path.stem, files)
        if name and sheet and kind not in ("zip", "workbook"):
            raise InputError(f"{source}: the archive has no file {sheet!r}; its table is {name!r}")
        if kind != "zip":
            return path, kind, sheet
        with library_errors(source, "a zip archive or an xlsx workbook"), zipfile.ZipFile(path) as archive:
            for part, kind in _ZIPPED_KINDS.items():
                if part in archive.namelist():
                    return path, kind, sheet
            name = _member(archive.namelist(), source, sheet)
            sheet = None if _is_named(name, sheet) else sheet
            with archive.open(name) as stream:
                path = copied(stream, PurePosixPath(name.replace("\\", "/")).name, files)
    raise _refusal(source, "an archive within archives")


def is_json(path: Path) -> bool:
    with open_binary(path) as stream:
        start = stream.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    start = re.sub(JSON_REMARK.encode(), b"", start)
    return bool(re.match(rb'\s*(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:|\s*\[\s*[\[\]]', start))


def is_arff(path: Path, encoding: str, source: str) -> bool:
    with open_text(path, encoding) as stream:
        lines = (line.strip() for line in lines_of(stream, source))
        first = next((line for line in lines if line and not line.startswith("%")), "")
    return path.name.lower().removesuffix(".gz").endswith(".arff") or first.lower().startswith("@relation")
