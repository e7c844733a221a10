"""Reads a block of plain dense ARFF rows with Arrow's CSV reader. Anything unusual is left to the tokenizer."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow
from pyarrow import csv

from pyweka_moea.data.dataset import Array
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.header import Field


def _as_written(field: Field, cell: str) -> float:
    """A cell that Arrow has left as it stands in the file, quotes and padding included."""
    if not arff_tokens.is_whole_value(cell):
        raise ValueError(cell)
    return field.read(arff_tokens.split(cell)[0])


def _unquoted(field: Field, cell: str) -> float:
    """A cell that Arrow may have taken out of quotes. Some texts would mean another thing if it has not."""
    marks = "\\'\"{}" if field.kind == "nominal" else "\\'\"{}%"
    if not cell or cell in field.missing - {"?"} or cell != cell.strip() or any(mark in cell for mark in marks):
        raise ValueError(cell)
    return field.read(f"'{cell}'")


def _values(column: Any, dtype: type, missing: float) -> Array:
    """Straight from the buffers: Arrow's own conversion would import pandas."""
    validity, content = column.buffers()
    values: Array = np.frombuffer(content, dtype, len(column))
    if not column.null_count:
        return values
    return np.where(
        np.unpackbits(np.frombuffer(validity, np.uint8), count=len(column), bitorder="little"), values, missing
    )


def _parse(
    block: bytes, fields: list[Field], separator: str, quote: Any, read: Callable[[Field, str], float]
) -> list[Array]:
    text = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    types = {str(index): pyarrow.float64() if field.kind == "numeric" else text for index, field in enumerate(fields)}
    table = csv.read_csv(
        pyarrow.BufferReader(block),
        csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(delimiter=separator, quote_char=quote, double_quote=False),
        csv.ConvertOptions(
            column_types=types, null_values=["?", " ?"], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
        pyarrow.system_memory_pool(),
    )
    columns = []
    for field, chunks in zip(fields, table.columns, strict=True):
        (column,) = chunks.chunks
        if field.kind == "numeric":
            columns.append(_values(column, np.float64, np.nan))
        else:
            stored = [*(read(field, cell) for cell in column.dictionary.to_pylist()), field.read("?")]
            columns.append(np.array(stored)[_values(column.indices, np.int32, -1)])
    return columns


def read_plain_block(block: str, fields: list[Field]) -> list[Array] | None:
    """The block's columns, or None if any of its rows needs the tokenizer."""
    first, content = block.lstrip().partition("\n")[0], block.encode("utf-8", "surrogatepass")
    separator = next((mark for mark in ",\t" if first.count(mark) >= len(fields) - 1), " ")
    for quote, read in ((False, _as_written), ("'" if "'" in block else '"', _unquoted)):
        known = [len(field.codes) for field in fields]
        try:
            return _parse(content, fields, separator, quote, read)
        except ValueError:
            for field, count in zip(fields, known, strict=True):
                while len(field.codes) > count:  # forget the strings of the failed attempt
                    field.codes.popitem()
    return None
