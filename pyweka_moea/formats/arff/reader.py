"""Reads an ARFF file block by block, to the values that Weka's loader gives."""

from collections.abc import Iterator
from typing import TextIO

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, Dataset, distinct_names
from pyweka_moea.errors import InputError, warn
from pyweka_moea.formats.arff import tokens as arff_tokens
from pyweka_moea.formats.arff.header import Field, Roles, read_header
from pyweka_moea.formats.arff.rows import read_row
from pyweka_moea.formats.text_files import next_line

BLOCK_CHARACTERS = 1 << 20
SMALL_FILE_CHARACTERS = 1 << 18


class _Reader:
    def __init__(self, stream: TextIO, source: str) -> None:
        self.stream, self.source = stream, source
        self.line = 0
        self.n_rows = 0
        self.surplus: list[tuple[int, str]] = []

    def header_lines(self) -> Iterator[list[str]]:
        while line := next_line(self.stream, self.source):
            self.line += 1
            if tokens := arff_tokens.split(line):
                yield tokens

    def blocks(self, fields: list[Field], first_row: list[str]) -> Iterator[tuple[list[Array], Array]]:
        if first_row:
            self.line -= 1
            yield self.tokenized(" ".join(first_row), fields)
        while block := self.stream.read(BLOCK_CHARACTERS):
            block, columns = block + next_line(self.stream, self.source), None
            # A small file is read before Arrow would have been imported.
            if self.n_rows or len(block) >= SMALL_FILE_CHARACTERS:
                from pyweka_moea.formats.arff.blocks import read_plain_block

                columns = read_plain_block(block, fields)
            if columns is None:
                yield self.tokenized(block.removesuffix("\n"), fields)
            else:
                self.line += block.count("\n")
                yield columns, np.ones(len(columns[0]))

    def tokenized(self, block: str, fields: list[Field]) -> tuple[list[Array], Array]:
        lines = [arff_tokens.split(line) for line in block.split("\n")]
        n_rows = sum(map(bool, lines))
        # A few bytes of sparse rows can stand for a vast table.
        limits.check_table(self.source, self.n_rows + n_rows, len(fields))
        table = np.zeros((n_rows, len(fields)))
        weights: list[float] = []
        for tokens in lines:
            self.line += 1
            if tokens:
                weight, surplus = read_row(tokens, fields, table[len(weights)])
                weights.append(weight)
                if surplus is not None:
                    self.surplus.append((self.line, surplus))
        return list(table.T), np.array(weights, dtype=float)

    def dataset(self) -> tuple[Dataset, Roles]:
        name, fields, roles, first_row = read_header(self.header_lines())
        for field, distinct in zip(fields, distinct_names([f.name for f in fields], self.source), strict=True):
            field.name = distinct
        dtypes = [field.attribute().dtype for field in fields] + [np.float64]
        # A bytearray grows in place, where joining blocks at the end would hold the table twice.
        buffers = [bytearray() for _ in dtypes]
        for columns, weights in self.blocks(fields, first_row):
            self.n_rows += len(weights)
            limits.check_table(self.source, self.n_rows, len(fields))
            for buffer, column, dtype in zip(buffers, [*columns, weights], dtypes, strict=True):
                buffer += column.astype(dtype).data
        *columns, weights = (np.frombuffer(buffer, dtype) for buffer, dtype in zip(buffers, dtypes, strict=True))
        for field, column in zip(fields, columns, strict=True):
            if field.kind in ("nominal", "string") and not field.codes:
                column[:] = -1  # a sparse row's omitted value is the first one, and there is none
        attributes = tuple(field.attribute() for field in fields)
        return Dataset(name, attributes, tuple(columns), weights, source=self.source), roles


def read_arff(stream: TextIO, source: str) -> tuple[Dataset, Roles]:
    reader = _Reader(stream, source)
    try:
        data, roles = reader.dataset()
    except (InputError, UnicodeError):
        raise
    except ValueError as error:
        raise InputError(f"{source}, line {max(reader.line, 1)}: {error}") from None
    if reader.surplus:
        line, token = reader.surplus[0]
        warn(
            f"{source}, line {line}: the row has one value too many; {token!r} is dropped, as in Weka "
            f"({len(reader.surplus)} such rows)"
        )
    return data, roles
