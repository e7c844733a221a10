"""A user's table as it was typed, a block of rows at a time, to be given back with more columns."""

import pickle
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow
from pyarrow import compute

from pyweka_moea.data import spellings
from pyweka_moea.data.dataset import Array, Attribute, Dataset, unused_name
from pyweka_moea.data.units import DURATION, has_zone, iso_text, value_text
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import warn
from pyweka_moea.files import temporary_space
from pyweka_moea.formats import arrow
from pyweka_moea.formats.arrow import Cells

BYTES_IN_MEMORY = 1 << 24
MICROSECOND, MILLISECOND = 10**3, 10**6
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|Infinity)", re.ASCII)


def _spelt(attribute: Attribute, values: Array) -> Cells:
    """Numbers or dates as cells from which the reader gets them back."""
    is_number = attribute.kind == "numeric" and attribute.unit in ("", DURATION)
    coded = arrow.from_numpy(values).dictionary_encode()
    numbers = arrow.to_numpy(coded.dictionary, np.float64, np.nan)
    # Within these sizes Arrow writes a number as Python does, and far sooner.
    is_slow = ~((np.abs(numbers) >= 1e-4) & (np.abs(numbers) < 1e10) & is_number)
    spell = iso_text if has_zone(attribute) or is_number else value_text
    others = ["" if number != number else spell(attribute, number) for number in numbers[is_slow].tolist()]
    return arrow.replaced(coded.dictionary.cast(arrow.TEXT), is_slow, arrow.from_texts(others)).take(coded.indices)


@dataclass(frozen=True)
class Column:
    """`attribute.values` are the labels that were declared, if any."""

    attribute: Attribute
    heading: str
    numbers: Array | None = None  # for numbers and dates
    typed: Cells = None  # the texts, which numbers and dates need not have
    is_plain: bool = False  # each finite number was typed as any program reads it
    stored: Cells = None  # as a file with types of its own held it
    tick: int = MILLISECOND  # in a Stack, the nanoseconds that divide all the column's dates

    @classmethod
    def of(cls, attribute: Attribute, values: Array) -> Self:
        heading = spellings.literal(attribute.name)
        if not attribute.is_coded:
            return cls(attribute, heading, values, is_plain=True)
        return cls(attribute, heading, typed=arrow.spread(list(map(spellings.literal, attribute.values)), values))

    def texts(self) -> Cells:
        """A missing value may be an empty cell."""
        if self.typed is None and self.numbers is not None:
            return _spelt(self.attribute, self.numbers)
        return self.typed

    def nanoseconds(self) -> Array:
        """For dates, what each cell has beyond its millisecond, which is where `numbers` stop."""
        if self.attribute.kind != "date" or self.typed is None or b"." not in bytes(arrow.content(self.typed)):
            return np.zeros(1, np.int64)
        digits = compute.extract_regex(self.typed, r":\d\d\.\d{3}(?P<digits>\d{1,6})").flatten()[0]
        return arrow.to_numpy(compute.ascii_rpad(digits, 6, "0").cast(pyarrow.int64()), np.int64, 0)

    def number_texts(self, missing: str, source: str) -> Cells:
        """Each number as typed, where other programs read that as the same number, and otherwise as its value."""
        assert self.numbers is not None
        texts = self.texts()
        needs_check = ~np.isfinite(self.numbers) if self.is_plain else np.ones(len(texts), bool)
        unchecked, codes = arrow.distinct(arrow.where(texts, needs_check))
        numbers = np.empty(len(unchecked))
        numbers[codes] = self.numbers[needs_check]
        respelt = []
        for typed, number in zip(unchecked, numbers.tolist(), strict=True):
            text = typed.strip()
            if not _PLAIN_NUMBER.fullmatch(text) or (number == number and float(text) != number):
                if text not in spellings.BLANKS:
                    message = f"{source}: the output cannot hold numbers such as {text!r} as typed; a .csv can"
                    warn(message, like="numbers respelt", routine=True)
                text = missing if number != number else number_text(number)
            respelt.append(text)
        return arrow.replaced(texts, needs_check, arrow.spread(respelt, codes))


class _Merged:
    """What the blocks of one column have in common."""

    def __init__(self, first: Column) -> None:
        self.first = first.attribute
        self.heading = first.heading
        self.kinds: dict[tuple[str, str], None] = {}
        self.labels: dict[str, None] = {}
        self.stored_types: set[Any] = set()
        self.tick = MILLISECOND

    def add(self, column: Column) -> None:
        attribute = column.attribute
        self.stored_types.add(None if column.stored is None else column.stored.type)
        self.tick = int(np.gcd.reduce(column.nanoseconds(), initial=self.tick))
        if attribute.kind == "nominal":
            self.labels.update(dict.fromkeys(attribute.values))
        if column.numbers is None or not np.isnan(column.numbers).all():  # an empty block suits any kind
            self.kinds[attribute.kind, attribute.unit] = None

    def attribute(self, name: str) -> Attribute:
        kind, unit = next(iter(self.kinds), (self.first.kind, self.first.unit))
        if len(self.kinds) > 1:
            kind, unit = ("date", "UTC") if {kind for kind, _ in self.kinds} == {"date"} else ("nominal", "")
        return replace(self.first, name=name, kind=kind, unit=unit, values=tuple(self.labels))  # type: ignore[arg-type]


class Stack:
    """Blocks of rows from one table or several, matched by column name. All but the smallest wait on disk.

    ARFF and Parquet must declare each column's kind before its first row, and only the last block settles that.
    """

    def __init__(self) -> None:
        self.name = ""
        self.source = ""
        self.n_rows = 0
        self.has_weights = False
        self._n_blocks = 0
        self._merged: dict[tuple[bool, str], _Merged] = {}  # by whether we added it, and its name
        self._file = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def add(self, data: Dataset, given: Sequence[Column], added: Sequence[Column]) -> None:
        """The rows of `data`. `given` are the user's columns, and `added` are ours."""
        weights = data.weights
        self.name = self.name or data.name
        self.source = data.source if self.source in ("", data.source) else "the tables"
        block = {(False, c.attribute.name): c for c in given} | {(True, c.attribute.name): c for c in added}
        for key, column in block.items():
            self._merged.setdefault(key, _Merged(column)).add(column)
        with temporary_space():
            pickle.dump((block, weights), self._file, pickle.HIGHEST_PROTOCOL)
        self._n_blocks += 1
        self.n_rows += len(weights)
        self.has_weights |= bool(np.any(weights != 1))

    def add_table(self, data: Dataset, rows_at_once: int = 100_000) -> None:
        for start in range(0, max(len(data), 1), rows_at_once):
            part = data.take(slice(start, start + rows_at_once))
            self.add(part, [], list(map(Column.of, part.attributes, part.columns)))

    @property
    def n_given(self) -> int:
        return sum(not is_added for is_added, _ in self._merged)

    def blocks(self) -> Iterator[tuple[list[Column], Array]]:
        """The rows and their weights. Every block has all the columns, and each column one attribute throughout."""
        keys = sorted(self._merged, key=lambda key: key[0])
        attributes: dict[str, Attribute] = {}
        for key in keys:
            name = unused_name(key[1], attributes)
            attributes[name] = self._merged[key].attribute(name)
        self._file.seek(0)
        for _ in range(self._n_blocks):
            block, weights = pickle.load(self._file)
            pairs = zip(keys, attributes.values(), strict=True)
            yield [self._in_line(key, block.get(key), attribute, len(weights)) for key, attribute in pairs], weights

    def _in_line(self, key: tuple[bool, str], column: Column | None, attribute: Attribute, n_rows: int) -> Column:
        merged = self._merged[key]
        column = column or Column.of(Attribute("", "numeric"), np.full(n_rows, np.nan))
        if attribute.is_coded:
            column = replace(column, typed=column.texts(), numbers=None)
        heading = merged.heading if attribute.name == key[1] else spellings.literal(attribute.name)
        stored = column.stored if len(merged.stored_types) == 1 else None
        return replace(column, attribute=attribute, heading=heading, stored=stored, tick=merged.tick)


def label_of(text: str) -> str | None:
    """A cell's text as a label for a format that has types."""
    return None if text.strip() in spellings.BLANKS else spellings.clean(text)
