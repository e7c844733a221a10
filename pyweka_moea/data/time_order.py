"""Splits a table into earlier and later rows, as `time:COLUMN`, `time:COLUMN:80` or `time:COLUMN=2024-01-01` says."""

import re
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.evidence import column_position, is_present
from pyweka_moea.data.matching import converted
from pyweka_moea.errors import InputError, warn

PREFIX = "time:"


class TimeSplit(NamedTuple):
    column: str
    percent: float = 66.0  # of the rows are the earlier ones
    start: str = ""  # or else the later ones begin here

    @classmethod
    def parse(cls, text: str) -> Self:
        if dated := re.fullmatch(rf"{PREFIX}(.+)=(.+)", text):
            return cls(dated[1], start=dated[2])
        found = re.fullmatch(rf"{PREFIX}(.+?)(?::(\d+\.?\d*))?", text)
        if not found:
            raise InputError(f"{text}: name the column that says which rows are earlier, as in time:issued")
        split = cls(found[1], float(found[2])) if found[2] else cls(found[1])
        if not 0 < split.percent < 100:
            raise InputError(f"{text}: a split needs a percentage to train on, between 0 and 100")
        return split

    def sides(self, data: Dataset, counts: Array | None = None) -> tuple[Array, Array]:
        """Which rows are earlier, and which are later. Rows of one time stay on one side."""
        position = column_position(data, self.column, "order the rows by")
        attribute, times = data.attributes[position], data.columns[position]
        if attribute.is_coded and not attribute.ordered:
            raise InputError(f"{data.source}: {attribute.name!r} holds labels with no order, and not dates or numbers")
        is_dated = is_present(attribute, times)
        if n_undated := np.count_nonzero(~is_dated):
            warn(f"{data.source}: rows with no {attribute.name!r} neither train nor test in the split: {n_undated}")
        if self.start:
            typed = Attribute(attribute.name, "nominal", (self.start,))
            (start,) = converted(f"{PREFIX}{self.column}={self.start}", typed, np.zeros(1, np.int32), attribute)
        else:
            distinct, ranks = np.unique(times[is_dated], return_inverse=True)
            rows = np.bincount(ranks, None if counts is None else counts[is_dated])
            misses = np.abs(np.cumsum(rows)[:-1] - rows.sum() * self.percent / 100)
            start = distinct[1 + misses.argmin()] if len(misses) else np.inf
        return is_dated & (times < start), is_dated & (times >= start)
