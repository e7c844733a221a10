"""What a model knows of its training table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.matching import matched_columns


@dataclass(frozen=True)
class Schema:
    """Models number their classes by position in `seen`: the declared classes that had training rows."""

    attributes: tuple[Attribute, ...]
    target: Attribute
    seen: tuple[int, ...]
    labels: tuple[Any, ...] | None = None  # the seen classes as numbers or booleans, if that is how `fit` got them
    identifiers: tuple[str, ...] = ()  # columns left out because nearly every row has its own value

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        return tuple(self.target.values[code] for code in self.seen)

    @cached_property
    def class_labels(self) -> Array:
        return np.array(self.class_names, dtype=object) if self.labels is None else np.array(self.labels)

    @cached_property
    def sorted_order(self) -> Array:
        """scikit-learn expects classes, and the columns of probabilities, in sorted order."""
        return np.argsort(self.class_labels)

    def columns(self, table: Any, needed: Sequence[int]) -> tuple[dict[int, Array], int]:
        """The needed columns of a Dataset, DataFrame or array in this schema's terms, and the number of rows."""
        if not isinstance(table, Dataset):
            from pyweka_moea.formats.frames import from_table

            table = from_table(table, [attribute.name for attribute in self.attributes])
        return matched_columns(table, self.attributes, needed), len(table)
