"""What happened to each row."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.survival import LifeTable


@dataclass(frozen=True, eq=False)
class Outcomes:
    values: Array  # a position among the classes, a number, a count, or a status as `LifeTable` takes it
    weights: Array
    spans: Array | None = None  # a count's exposure, or the time to the event or to the last sight of the row
    entries: Array | None = None  # the time at which each row came under observation
    scores: Array | None = None  # a model's, if `under` gave them

    def __len__(self) -> int:
        return len(self.values)

    @property
    def _columns(self) -> tuple[Array | None, ...]:
        return self.spans, self.entries, self.scores

    def take(self, rows: Array | slice) -> "Outcomes":
        others = (None if column is None else column[rows] for column in self._columns)
        return Outcomes(self.values[rows], self.weights[rows], *others)

    @staticmethod
    def joined(parts: Sequence["Outcomes"]) -> "Outcomes":
        """End to end."""
        columns = zip(*((part.values, part.weights, *part._columns) for part in parts), strict=True)
        return Outcomes(*(None if own[0] is None else np.concatenate(own) for own in columns))  # type: ignore[arg-type]

    def under(self, scores: Array) -> "Outcomes":
        """With a model's scores, from which a family fills in what was not seen, such as the order of tied times."""
        known = copy(self)  # it keeps what is cached
        object.__setattr__(known, "scores", scores)
        return known

    @property
    def measurements(self) -> list[Array]:
        """The columns in which rows of one outcome agree."""
        return [column for column in (self.values, self.spans, self.entries) if column is not None]

    @cached_property
    def spans_or_ones(self) -> Array:
        return np.ones(len(self)) if self.spans is None else self.spans

    @cached_property
    def life_table(self) -> LifeTable:
        return LifeTable.of(self.spans_or_ones, self.values, self.weights, self.entries)

    def by_group(self, groups: Array, n_groups: int) -> Iterator[tuple[Array, "Outcomes"]]:
        """Each group's rows, and their outcomes."""
        ends = np.bincount(groups, minlength=n_groups).cumsum()
        for rows in np.split(np.argsort(groups, kind="stable"), ends[:-1]):
            yield rows, self.take(rows)
