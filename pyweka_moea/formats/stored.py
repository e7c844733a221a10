"""A column of a file with types of its own, as text with every digit, which the floats that a model reads may lack."""

import json
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow
from pyarrow import compute, types

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arrow import Cells
from pyweka_moea.formats.originals import Column

_TOO_MANY_DIGITS = r"^-?\d{16}|[1-9](?:\.?\d){14,}\.?[1-9]"  # a float is sure of 15


def _timestamp_texts(cells: Cells, attribute: Attribute, milliseconds: Array) -> Cells:
    per_second = int(np.timedelta64(1, "s") / np.timedelta64(1, cells.type.unit))
    fractions = arrow.to_numpy(cells.cast(pyarrow.int64()), np.int64, 0) % per_second
    is_fine = fractions * 1000 % per_second != 0
    # Such a moment is spelt with one millisecond past its second, and its own fraction then takes that place.
    texts = Column.of(attribute, np.where(is_fine, milliseconds // 1000 * 1000 + 1, milliseconds)).texts()
    pairs = zip(arrow.where(texts, is_fine).to_pylist(), (fractions[is_fine] + per_second).tolist(), strict=True)
    return arrow.replaced(texts, is_fine, arrow.from_texts([t.replace(".001", f".{str(f)[1:]}") for t, f in pairs]))


def stored_column(cells: Cells, attribute: Attribute, values: Array) -> Column:
    """`attribute` and `values` are what was read from the cells."""
    column, kind = Column.of(attribute, values), cells.type

    def as_labels(texts: Cells) -> Column:
        return Column(Attribute(attribute.name, "nominal"), column.heading, typed=texts)

    if types.is_timestamp(kind):
        return replace(column, typed=_timestamp_texts(cells, attribute, values))
    if types.is_duration(kind):
        spans = [str(span).replace("NaT", "") for span in cells.to_pandas()]  # such as 2 days 01:30:00
        return replace(column, typed=arrow.from_texts(spans))
    if types.is_nested(kind):
        as_json = partial(json.dumps, ensure_ascii=False, default=str)
        return as_labels(arrow.from_texts(["" if cell is None else as_json(cell) for cell in cells.to_pylist()]))
    if not (types.is_integer(kind) or types.is_decimal(kind) or types.is_time(kind)):
        return column
    texts = cells.cast(arrow.TEXT).fill_null(arrow.text(""))
    if types.is_time(kind):
        return replace(column, typed=compute.replace_substring_regex(texts, r"\.0+$", ""))
    has_exponent = arrow.matches(texts, "E")
    written_out = arrow.mapped(arrow.where(texts, has_exponent), lambda text: f"{Decimal(text):f}")
    texts = arrow.replaced(texts, has_exponent, written_out)
    return as_labels(texts) if arrow.matches(texts, _TOO_MANY_DIGITS).any() else replace(column, typed=texts)
