"""What happened to each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyweka_moea.data.dataset import Array


@dataclass(frozen=True, eq=False)
class Outcomes:
    values: Array  # a position among the classes, a number, a count, or 1 for an event and 0 for none
    weights: Array
    spans: Array | None = None  # a count's exposure, or the time to the event or to the last sight of the row

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> "Outcomes":
        return Outcomes(self.values[rows], self.weights[rows], None if self.spans is None else self.spans[rows])

    @cached_property
    def spans_or_ones(self) -> Array:
        return np.ones(len(self)) if self.spans is None else self.spans

    @cached_property
    def ranked_spans(self) -> tuple[Array, Array]:
        """The distinct spans in order, and each row's position among them."""
        return np.unique(self.spans_or_ones, return_inverse=True)

    def by_group(self, groups: Array, n_groups: int) -> Iterator[tuple[Array, "Outcomes"]]:
        """Each group's rows, and their outcomes."""
        ends = np.bincount(groups, minlength=n_groups).cumsum()
        for rows in np.split(np.argsort(groups, kind="stable"), ends[:-1]):
            yield rows, self.take(rows)
