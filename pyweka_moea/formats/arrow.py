"""Between Arrow's arrays and NumPy's or Python's, by their buffers. Arrow's own way imports pandas, which is slow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow
from pyarrow import compute

from pyweka_moea.data.dataset import MISSING, Array

Cells = Any  # an Arrow array
TEXT = pyarrow.string()


def from_texts(texts: Sequence[str]) -> Cells:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pyarrow.py_buffer(offsets), pyarrow.py_buffer(b"".join(encoded))]
    return pyarrow.Array.from_buffers(pyarrow.large_string(), len(encoded), buffers).cast(TEXT)


def text(value: str) -> Any:
    return from_texts([value])[0]


def from_numpy(values: Array) -> Cells:
    kind = pyarrow.from_numpy_dtype(values.dtype)
    content = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pyarrow.Array.from_buffers(kind, len(values), [None, pyarrow.py_buffer(content)])


def to_mask(cells: Cells) -> Array:
    return to_numpy(cells.cast(pyarrow.uint8()), np.uint8, 0).view(bool)


def to_numpy(cells: Cells, dtype: Any, missing: float) -> Array:
    """`dtype` is the one that the cells have."""
    if not len(cells):
        return np.empty(0, dtype)
    values: Array = np.frombuffer(cells.buffers()[1], dtype, cells.offset + len(cells))[cells.offset :]
    return np.where(to_mask(cells.is_null()), dtype(missing), values) if cells.null_count else values


def joined(cells: Cells) -> Cells:
    """One array, from one that may come in chunks."""
    if not isinstance(cells, pyarrow.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def content(cells: Cells) -> memoryview:
    """The bytes of all the texts, end to end."""
    if not len(cells):
        return memoryview(b"")
    _, offsets, characters = cells.buffers()
    first, last = np.frombuffer(offsets, np.int32, cells.offset + len(cells) + 1)[[cells.offset, -1]]
    return memoryview(characters or b"")[first:last]


def distinct(cells: Cells) -> tuple[list[Any], Array]:
    """The different values, and which of them each row has. A null is MISSING."""
    coded = joined(cells.dictionary_encode())
    return coded.dictionary.to_pylist(), to_numpy(coded.indices.cast(pyarrow.int32()), np.int32, MISSING)


def spread(texts: Sequence[str], codes: Array, missing: str = "") -> Cells:
    """The inverse of `distinct`."""
    return from_texts([*texts, missing]).take(from_numpy(np.where(codes == MISSING, len(texts), codes)))


def mapped(cells: Cells, change: Callable[[str], str]) -> Cells:
    """`change` is called once for each different text."""
    texts, codes = distinct(cells)
    return spread(list(map(change, texts)), codes)


def matches(cells: Cells, pattern: str) -> Array:
    """Which texts hold this pattern, in RE2's syntax."""
    return to_mask(compute.match_substring_regex(cells, pattern))


def where(cells: Cells, mask: Array) -> Cells:
    return cells.filter(from_numpy(mask))


def replaced(cells: Cells, mask: Array, others: Cells) -> Cells:
    return compute.replace_with_mask(cells, from_numpy(mask), others) if len(others) else cells


def to_numbers(cells: Cells, blanks: Sequence[str]) -> Array:
    """Texts such as 1.5e3 as numbers, and the blanks as NaN. Any other text is a ValueError."""
    is_blank = compute.is_in(cells, value_set=from_texts(blanks))
    if is_blank.true_count:
        cells = compute.if_else(is_blank, pyarrow.nulls(1, TEXT)[0], cells)
    return to_numpy(cells.cast(pyarrow.float64()), np.float64, np.nan)


def lines(columns: Sequence[Cells], separator: str, ending: str) -> memoryview:
    """The rows as the bytes of a text file."""
    last = compute.binary_join_element_wise(columns[-1], text(ending), text(""))
    return content(compute.binary_join_element_wise(*columns[:-1], last, text(separator)))
