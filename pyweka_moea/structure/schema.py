"""What a model knows of its training table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute, Dataset
from pyweka_moea.data.matching import label_codes, matched_columns
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError, suggestion


def rarer_class(names: Sequence[str], totals: Array) -> int | None:
    """The default positive class of two. Of equals it is the later in sorted order, as in scikit-learn."""
    if len(names) != 2:
        return None
    return int(names[1] > names[0]) if np.isclose(totals[0], totals[1], rtol=1e-12) else int(totals.argmin())


@dataclass(frozen=True)
class Schema:
    """Models number their classes by position in `seen`: the declared classes that had training rows."""

    attributes: tuple[Attribute, ...]
    target: Attribute
    seen: tuple[int, ...]
    labels: tuple[Any, ...] | None = None  # the seen classes as numbers or booleans, if that is how `fit` got them
    identifiers: tuple[str, ...] = ()  # columns left out because nearly every row has its own value
    positive: int | None = None  # of two classes

    @cached_property
    def positions(self) -> dict[str, int]:
        return {attribute.name: index for index, attribute in enumerate(self.attributes)}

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

    def class_position(self, label: Any, what: str = "positive") -> int:
        """Where a class that the user names stands among those seen."""
        name = label_text(label)
        (code,) = label_codes([name], self.target)
        if code not in self.seen:
            raise InputError(f"{what} names {name!r}, which is not a class; {suggestion(name, self.class_names)}")
        return self.seen.index(code)

    def columns(self, table: Any, needed: Sequence[int]) -> tuple[dict[int, Array], int]:
        """The needed columns of a Dataset, DataFrame or array in this schema's terms, and the number of rows."""
        if isinstance(table, Dataset):
            return matched_columns(table, self.attributes, needed), len(table)
        from pyweka_moea.formats.frames import needed_columns

        return needed_columns(table, self.attributes, self.positions, needed)
