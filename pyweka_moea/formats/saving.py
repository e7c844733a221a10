"""Writes a table in the format that a file's name asks for."""

import codecs
import gzip
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.data.units import has_zone
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike, replacing
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arff.writer import write_arff
from pyweka_moea.formats.originals import MICROSECOND, MILLISECOND, Column, Stack, label_of
from pyweka_moea.formats.sheets.writer import write_csv, write_workbook

SEPARATORS = {".csv": ",", ".tsv": "\t"}
BINARY = (".parquet", ".xlsx")
_NOT_WRITTEN = (".xls", ".xlsb", ".ods", ".json", ".jsonl", ".feather", ".dta", ".sav", ".xpt", ".sas7bdat")
_NOT_PACKED = (".zip", ".bz2", ".xz", ".parquet.gz", ".xlsx.gz")


def format_of(path: PathLike) -> str:
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in _NOT_WRITTEN or name.endswith(_NOT_PACKED):
        raise InputError(f"{path}: tables are written as .arff, .csv, .tsv, .parquet or .xlsx")
    return suffix


def _parquet_cells(column: Column, source: str) -> arrow.Cells:
    attribute = column.attribute
    if column.stored is not None:
        return column.stored
    if column.numbers is None or (attribute.kind == "numeric" and attribute.unit) or column.tick % MICROSECOND:
        texts, codes = arrow.distinct(column.texts())
        return pyarrow.array(map(label_of, texts), arrow.TEXT).take(codes)
    if attribute.kind == "date":
        unit, stamps = "ms", np.nan_to_num(column.numbers).astype(np.int64)
        if column.tick < MILLISECOND:
            unit, stamps = "us", 1000 * stamps + column.nanoseconds() // MICROSECOND
        kind = pyarrow.timestamp(unit, attribute.unit if has_zone(attribute) else None)
        return pyarrow.array(stamps, kind, mask=np.isnan(column.numbers))
    if column.typed is None:
        return pyarrow.array(column.numbers, from_pandas=True)
    texts = column.number_texts("", source)
    texts = arrow.compute.if_else(arrow.compute.equal(texts, ""), None, texts)
    with suppress(ValueError):
        texts[:100].cast(pyarrow.int64())  # Arrow is slow to fail on a whole column
        return texts.cast(pyarrow.int64())
    return texts.cast(pyarrow.float64())


def _write_parquet(stack: Stack, path: Path) -> None:
    from pyarrow import parquet

    def tables() -> Any:
        for columns, _ in stack.blocks():
            yield pyarrow.table({c.attribute.name: _parquet_cells(c, stack.source) for c in columns})

    # A column of whole numbers may meet its first fraction in the last block.
    kinds: dict[str, Any] = {}
    for table in tables():
        for name, cells in zip(table.column_names, table.columns, strict=True):
            if name not in kinds or (kinds[name] == pyarrow.int64() and cells.null_count < len(cells)):
                kinds[name] = cells.type
    schema = pyarrow.schema(kinds)
    with parquet.ParquetWriter(path, schema) as writer:
        for table in tables():
            writer.write_table(table.cast(schema, safe=False))


def save_stack(stack: Stack, path: PathLike, separator: str | None = None, byte_order_mark: bool = False) -> None:
    """A name with no known ending gets ARFF, unless a separator is given."""
    suffix = format_of(path)
    separator = separator or SEPARATORS.get(suffix)
    if stack.has_weights and stack.n_given and (separator or suffix in BINARY):
        warn(f"{path}: the rows' weights were left out, since only ARFF has a place for them")
    with replacing(path) as scratch:
        if suffix == ".parquet":
            try:
                _write_parquet(stack, scratch)
            except pyarrow.ArrowNotImplementedError as error:
                raise InputError(f"{path}: Parquet cannot hold a column ({error}); a .csv can") from None
        elif suffix == ".xlsx":
            write_workbook(stack, scratch, str(path))
        else:
            opener: Any = gzip.open if str(path).lower().endswith(".gz") else open
            with opener(scratch, "wb") as stream:
                stream.write(codecs.BOM_UTF8 if byte_order_mark else b"")
                if separator:
                    write_csv(stack, stream, separator)
                else:
                    write_arff(stack, stream)


def save_table(data: Dataset, path: PathLike) -> None:
    with closing(Stack()) as stack:
        stack.add_table(data)
        save_stack(stack, path)
