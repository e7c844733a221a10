"""Writes CSV and TSV in which text stays text."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.units import DURATION, has_zone, iso_text, value_text
from pyweka_moea.formats.sheets.cells import FORMULA, LITERAL, literal

TEXT = np.dtypes.StringDType()
ROWS_AT_ONCE = 10_000


def inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and shows one behind an apostrophe as text."""
    return "'" + text if FORMULA.match(text) else text


def cell_texts(attribute: Attribute, column: Array) -> Array:
    """A column as a sheet's cells, from which the reader gets it back. A missing value is an empty cell."""
    if attribute.is_coded:
        labels = (label.encode(errors="backslashreplace").decode() for label in attribute.values)
        return np.array([*map(literal, labels), ""], dtype=TEXT)[column]
    spell = iso_text if has_zone(attribute) or attribute.unit == DURATION else value_text
    return np.array(["" if value != value else spell(attribute, value) for value in column.tolist()], dtype=TEXT)


def is_live(cell: str) -> bool:
    """Whether a spreadsheet would run the cell."""
    return bool(FORMULA.match(cell.removeprefix(LITERAL))) and not cell.removeprefix(LITERAL).startswith("'")


def csv_lines(headings: Sequence[str], columns: Sequence[Array], separator: str) -> Iterator[str]:
    """Python's writer cannot be told to quote one cell, as the label NA must be."""
    needs_care = re.compile(rf"""^[\s{LITERAL}'=@+\-＝＠＋－]|["\r\n{re.escape(separator)}]""").search
    needs_quotes = re.compile(rf"""^[\s']|["\r\n{re.escape(separator)}]""").search

    def field(cell: str) -> str:
        is_literal = cell.startswith(LITERAL)
        text = inert(cell.removeprefix(LITERAL)) if is_literal or is_live(cell) else cell
        return '"' + text.replace('"', '""') + '"' if is_literal or needs_quotes(text) else text

    yield separator.join(map(field, headings)) + "\r\n"
    for start in range(0, len(columns[0]), ROWS_AT_ONCE):
        block = [
            [field(c) if needs_care(c) else c for c in part[start : start + ROWS_AT_ONCE].tolist()] for part in columns
        ]
        yield "".join((separator.join(row) or '""') + "\r\n" for row in zip(*block, strict=True))
