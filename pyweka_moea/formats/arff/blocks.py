"""Reads a block of plain dense ARFF rows with Arrow's CSV reader. Anything unusual is left to the tokenizer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow
from pyarrow import compute, csv

from pyweka_moea.data.dataset import Array
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.header import Field


class Rows(NamedTuple):
    columns: list[Array]
    weights: Array
    typed: dict[int, arrow.Cells]  # the numeric columns' texts, if they are wanted
    is_plain: bool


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


def _numbers(cells: arrow.Cells) -> tuple[Array, arrow.Cells]:
    """The values, and their texts."""
    if b" " in bytes(arrow.content(cells)):
        cells = compute.ascii_trim_whitespace(cells)
    return arrow.to_numbers(cells, []), cells.fill_null(arrow.text("")) if cells.null_count else cells


def _parse(
    block: bytes, fields: list[Field], separator: str, quote: Any, read: Callable[[Field, str], float], keep_text: bool
) -> Rows:
    text = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    number = arrow.TEXT if keep_text else pyarrow.float64()
    types = {str(index): number if field.kind == "numeric" else text for index, field in enumerate(fields)}
    table = csv.read_csv(
        pyarrow.BufferReader(block),
        csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(block) + 1),
        csv.ParseOptions(delimiter=separator, quote_char=quote, double_quote=False),
        csv.ConvertOptions(
            column_types=types, null_values=["?", " ?"], strings_can_be_null=True, quoted_strings_can_be_null=False
        ),
        pyarrow.system_memory_pool(),
    )
    columns, typed = [], {}
    for index, (field, chunks) in enumerate(zip(fields, table.columns, strict=True)):
        (cells,) = chunks.chunks
        if field.kind != "numeric":
            stored = [*(read(field, cell) for cell in cells.dictionary.to_pylist()), field.read("?")]
            values = np.array(stored)[arrow.to_numpy(cells.indices, np.int32, -1)]
        elif keep_text:
            values, typed[index] = _numbers(cells)
        else:
            values = arrow.to_numpy(cells, np.float64, np.nan)
        columns.append(values)
    return Rows(columns, np.ones(table.num_rows), typed, is_plain=True)


def read_plain_block(block: str, fields: list[Field], keep_text: bool = False) -> Rows | None:
    """The block's rows, or None if any of them needs the tokenizer."""
    first, content = block.lstrip().partition("\n")[0], block.encode("utf-8", "surrogatepass")
    separator = next((mark for mark in ",\t" if first.count(mark) >= len(fields) - 1), " ")
    for quote, read in ((False, _as_written), ("'" if "'" in block else '"', _unquoted)):
        known = [len(field.codes) for field in fields]
        try:
            return _parse(content, fields, separator, quote, read, keep_text)
        except ValueError:
            for field, count in zip(fields, known, strict=True):
                while len(field.codes) > count:  # forget the strings of the failed attempt
                    field.codes.popitem()
    return None
