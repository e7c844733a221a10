"""Columns of cells, from a sheet or from a file with types of its own, as a Dataset: whole, or a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow

from pyweka_moea import limits
from pyweka_moea.data import spellings
from pyweka_moea.data.dataset import MISSING, Attribute, Dataset, distinct_names
from pyweka_moea.errors import InputError, no_notes
from pyweka_moea.formats import arrow
from pyweka_moea.formats.cell_columns import CellColumn, unambiguous_among
from pyweka_moea.formats.kinds import note_date_serials, with_target
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.originals import Column
from pyweka_moea.formats.sheets.delimited import RowBlock
from pyweka_moea.formats.text_columns import Origin

CELLS_AT_ONCE = 500_000
MANY_ROWS = 250_000  # a shorter file is not worth a second pass to count its lines


class Grid(NamedTuple):
    """One pass over a file."""

    headings: list[str]
    blocks: Iterator[RowBlock]
    declared: dict[str, Attribute]  # by heading: the labels, order and missing codes that the file itself gives
    lost_line: Callable[[], int | None] = lambda: None


def _joined(blocks: list[RowBlock], width: int) -> RowBlock:
    if not blocks:
        return RowBlock(np.empty(0, int), [arrow.from_texts([])] * width)
    if len(blocks) == 1:
        return blocks[0]
    columns = [pyarrow.chunked_array(parts) for parts in zip(*(block.columns for block in blocks), strict=True)]
    return RowBlock(np.concatenate([block.lines for block in blocks]), columns)


def _is_filled(cells: arrow.Cells) -> bool:
    return cells.type != arrow.TEXT or bool(arrow.matches(arrow.joined(cells), r"\S").any())


@dataclass
class GridTable:
    name: str
    origin: Origin  # it has no lines yet
    reading: Reading
    read: Callable[[bool], Grid]  # its argument says whether all the rows are wanted at once
    count_lines: Callable[[], Iterable[int]] = list  # a quick, running count, with the header
    lost_line: int | None = None
    _unambiguous: dict[int, list[str]] = field(default_factory=dict)

    def whole(self) -> Dataset:
        grid, source = self.read(True), self.origin.source
        blocks: list[RowBlock] = []
        n_rows, width = 0, len(grid.headings)
        for block in grid.blocks:
            if n_rows < MANY_ROWS <= n_rows + len(block.lines):
                for n_lines in self.count_lines():  # so that too long a table is refused before it fills the memory
                    limits.check_table(source, n_lines - 1, width)
            blocks.append(block)
            n_rows += len(block.lines)
            limits.check_table(source, n_rows, width)
        columns = self._columns(grid, _joined(blocks, width), lambda index: [])
        data = self._dataset(columns, n_rows, with_kinds=True)
        columns.clear()
        for attribute, values in zip(data.attributes, data.columns, strict=True):
            if not self.reading.known and attribute.name not in self.reading.numeric:
                note_date_serials(source, attribute, values, self.origin.from_1960)
        return with_target(data, self.reading)

    def parts(self, with_kinds: bool) -> Iterator[tuple[Dataset, list[Column]]]:
        """Unless they are wanted `with_kinds`, columns of text that nothing names are only passed on."""
        grid, n_rows = self.read(False), 0
        for block in self._large_blocks(grid):
            is_whole = n_rows == 0 and len(block.lines) * len(block.columns) < CELLS_AT_ONCE
            columns = self._columns(grid, block, (lambda index: []) if is_whole else self._unambiguous_cell)
            data = replace(self._dataset(columns, len(block.lines), with_kinds), first_row=n_rows)
            n_rows += len(data)
            yield data, list(map(CellColumn.original, columns, data.attributes, data.columns))
            columns.clear()  # they refer to one another, and would otherwise wait for the garbage collector
        self.lost_line = grid.lost_line()

    @staticmethod
    def _large_blocks(grid: Grid) -> Iterator[RowBlock]:
        """There is one at least. A short end goes with the block before it."""
        waiting: list[RowBlock] = []
        width = len(grid.headings)
        for block in grid.blocks:
            if sum(len(b.lines) for b in waiting) * width >= CELLS_AT_ONCE and len(block.lines) > 100:
                yield _joined(waiting, width)
                waiting = []
            waiting.append(block)
        yield _joined(waiting, width)

    def _unambiguous_cell(self, index: int) -> list[str]:
        """A cell from anywhere in a column that shows how to read 1,234 or 01/02/2024, so that all blocks agree."""
        if index not in self._unambiguous:
            with no_notes():
                found = (unambiguous_among(block.columns[index]) for block in self.read(False).blocks)
                self._unambiguous[index] = next(filter(None, found), [])
        return self._unambiguous[index]

    def _columns(self, grid: Grid, block: RowBlock, find_cell: Callable[[int], list[str]]) -> list[CellColumn]:
        names = list(map(spellings.clean, grid.headings))
        kept = [index for index, name in enumerate(names) if name or _is_filled(block.columns[index])]
        if not kept:
            raise InputError(f"{self.origin.source}: the file is empty")
        filled = [name or ("index" if index == 0 else f"column {index + 1}") for index, name in enumerate(names)]
        names = distinct_names([filled[index] for index in kept], self.origin.source)

        @cache
        def shown_mark() -> str | None:
            marks = {column.evident_mark() for column in columns} - {None}
            return marks.pop() if len(marks) == 1 else None

        origin = self.origin._replace(lines=block.lines, shown_mark=shown_mark)
        columns = [
            CellColumn(
                name, grid.headings[i], block.columns[i], origin, self.reading, grid.declared, partial(find_cell, i)
            )
            for i, name in zip(kept, names, strict=True)
        ]
        return columns

    def _dataset(self, columns: list[CellColumn], n_rows: int, with_kinds: bool) -> Dataset:
        reading = self.reading
        flagged = {*reading.nominal, *reading.numeric, *reading.order}
        unread = np.broadcast_to(np.int32(MISSING), n_rows)
        pairs = [
            column.typed()
            if column.needs_kind(with_kinds) or reading.matters(column.known) or column.name in flagged
            else (Attribute(column.name, "string"), unread)
            for column in columns
        ]
        attributes, values = zip(*pairs, strict=True)
        return Dataset(self.name, attributes, values, np.ones(n_rows), source=self.origin.source)
