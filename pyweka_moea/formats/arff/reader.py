"""Reads an ARFF file block by block, to the values that Weka's loader gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TextIO

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Dataset, distinct_names
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.blocks import Rows, read_plain_block
from pyweka_moea.formats.arff.header import read_header
from pyweka_moea.formats.arff.keel import with_roles
from pyweka_moea.formats.arff.rows import read_row, row_texts
from pyweka_moea.formats.kinds import with_declared_target
from pyweka_moea.formats.options import Reading
from pyweka_moea.formats.originals import Column
from pyweka_moea.formats.text_files import next_block, next_line

BLOCK_CHARACTERS = 1 << 21
SMALL_FILE_CHARACTERS = 1 << 12


def _is_plain_declaration(tokens: list[str]) -> bool:
    """Whether we would write the header's line again. A date's pattern, a range, a weight or a role is lost."""
    keyword, kind = tokens[0].lower(), [token.lower() for token in tokens[2:]]
    is_nominal = kind[:1] == ["{"] and kind.count("{") == 1 and kind[-1] == "}"
    is_plain = is_nominal or kind in (["numeric"], ["real"], ["integer"], ["string"])
    return keyword in ("@relation", "@data") or (keyword == "@attribute" and is_plain)


class ArffTable:
    def __init__(self, stream: TextIO, source: str, reading: Reading) -> None:
        self.stream = stream
        self.source = source
        self.reading = reading
        self.line = 0
        self.n_rows = 0
        self.lost_line: int | None = None  # the first with something that we would not write again
        with self._placed():
            self.name, self.fields, self.roles, self.first_row = read_header(self._header_lines())
        for field, distinct in zip(self.fields, distinct_names([f.name for f in self.fields], source), strict=True):
            field.name = distinct

    @contextmanager
    def _placed(self) -> Iterator[None]:
        try:
            yield
        except (InputError, UnicodeError):
            raise
        except ValueError as error:
            raise InputError(f"{self.source}, line {max(self.line, 1)}: {error}") from None

    def _lose_line(self, is_lost: bool) -> None:
        if is_lost and self.lost_line is None:
            self.lost_line = self.line

    def _header_lines(self) -> Iterator[list[str]]:
        while line := next_line(self.stream, self.source):
            self.line += 1
            self._lose_line("%" in line and arff_tokens.has_comment(line))
            if tokens := arff_tokens.split(line):
                self._lose_line(not _is_plain_declaration(tokens))
                yield tokens

    def _rows(self, keep_text: bool) -> Iterator[Rows]:
        """There is one block at least."""
        block = " ".join(self.first_row) + "\n" if self.first_row else ""
        self.line -= bool(self.first_row)
        block += next_block(self.stream, BLOCK_CHARACTERS, self.source)
        while True:
            is_large = self.n_rows or len(block) > SMALL_FILE_CHARACTERS
            with self._placed():
                rows = read_plain_block(block, self.fields, keep_text) if is_large else None
                if rows is None:
                    rows = self._tokenized(block.removesuffix("\n").split("\n"), keep_text)
                else:
                    self.line += block.count("\n")
            self.n_rows += len(rows.weights)
            yield rows
            if not (block := next_block(self.stream, BLOCK_CHARACTERS, self.source)):
                return

    def _tokenized(self, lines: list[str], keep_text: bool) -> Rows:
        split, width = list(map(arff_tokens.split, lines)), len(self.fields)
        n_rows = sum(map(bool, split))
        limits.check_table(self.source, n_rows, width)  # a few bytes of sparse rows can stand for a vast table
        table = np.zeros((n_rows, width))
        weights: list[float] = []
        for line, tokens in zip(lines, split, strict=True):
            self.line += 1
            self._lose_line("%" in line and arff_tokens.has_comment(line))
            if tokens:
                weight, surplus = read_row(tokens, self.fields, table[len(weights)])
                weights.append(weight)
                if surplus is not None:
                    self._lose_line(True)
                    place = f"{self.source}, line {self.line}"
                    message = f"{place}: the row has one value too many; {surplus!r} is dropped, as in Weka"
                    warn(message, like=f"{self.source}: surplus", repeats="such rows")
        texts = [row_texts(tokens, width) for tokens in split if tokens and keep_text]
        numeric = [index for index, field in enumerate(self.fields) if field.kind == "numeric" and keep_text]
        typed = {index: arrow.from_texts([row[index] for row in texts]) for index in numeric}
        return Rows(list(table.T), np.array(weights, dtype=float), typed, is_plain=False)

    def _dataset(self, columns: list[Array], weights: Array) -> Dataset:
        for field, column in zip(self.fields, columns, strict=True):
            if field.kind in ("nominal", "string") and not field.codes:
                column[:] = MISSING  # a sparse row's omitted value is the first one, and there is none
        attributes = tuple(field.attribute() for field in self.fields)
        return Dataset(self.name, attributes, tuple(columns), weights, source=self.source)

    def whole(self) -> Dataset:
        dtypes = [field.attribute().dtype for field in self.fields] + [np.float64]
        # A bytearray grows in place, where joining blocks at the end would hold the table twice.
        buffers = [bytearray() for _ in dtypes]
        for rows in self._rows(keep_text=False):
            limits.check_table(self.source, self.n_rows, len(self.fields))
            for buffer, column, dtype in zip(buffers, [*rows.columns, rows.weights], dtypes, strict=True):
                buffer += column.astype(dtype).data
        arrays: list[Array] = [np.frombuffer(buffer, dtype) for buffer, dtype in zip(buffers, dtypes, strict=True)]
        data = self._dataset(arrays[:-1], arrays[-1])
        return (
            with_roles(data, self.roles, self.reading) if any(self.roles) else with_declared_target(data, self.reading)
        )

    def parts(self, with_kinds: bool) -> Iterator[tuple[Dataset, list[Column]]]:
        dtypes = [field.attribute().dtype for field in self.fields]
        for rows in self._rows(keep_text=True):
            data = self._dataset([c.astype(dtype) for c, dtype in zip(rows.columns, dtypes, strict=True)], rows.weights)
            columns = list(map(Column.of, data.attributes, data.columns))
            for index, typed in rows.typed.items():
                columns[index] = replace(columns[index], typed=typed, is_plain=rows.is_plain)
            yield replace(data, first_row=self.n_rows - len(data)), columns
            for field in self.fields:
                # Each block has its own strings, but for the first, which a sparse row may leave out.
                while field.kind == "string" and len(field.codes) > 1:
                    field.codes.popitem()
