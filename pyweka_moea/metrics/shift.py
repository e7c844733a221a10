"""The population stability index: how far rows have moved between bins."""

import math
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array

Z_999 = 3.090232306167813
EMPTY_BIN_ROWS = 0.5  # stands for a bin that is empty on one side, so that it has a logarithm
SHIFT_LIMITS = {"little": 0.1, "moderate": 0.25, "large": math.inf}  # the usual ones of credit scoring


def chi_squared_quantile(freedom: int, z: float) -> float:
    """At the level of the normal quantile z, by Wilson and Hilferty's approximation."""
    return freedom * (1 - 2 / (9 * freedom) + z * math.sqrt(2 / (9 * freedom))) ** 3


class Shift(NamedTuple):
    shift: float = math.nan
    shift_by_chance: float = math.nan  # its mean for two samples of one population
    moved: float = math.nan  # the share of the rows that would have to change bin
    noise: float = math.nan  # what chance alone passes once in about a thousand times

    @classmethod
    def between(cls, then: Array, now: Array) -> Self:
        """From the independent rows in each bin."""
        if not (then.sum() > 0 and now.sum() > 0):
            return cls()
        used = (then > 0) | (now > 0)
        moved = np.abs(then / then.sum() - now / now.sum()).sum() / 2
        scale = 1 / then.sum() + 1 / now.sum()
        # An empty bin never gets a greater share than the other side has there, which would make up a shift.
        before, after = (
            np.where(own > 0, own / own.sum(), np.minimum(EMPTY_BIN_ROWS / own.sum(), other / other.sum()))[used]
            for own, other in ((then, now), (now, then))
        )
        quantile = chi_squared_quantile(max(int(used.sum()) - 1, 1), Z_999)  # of the index over `scale`
        index = (after - before) @ np.log(after / before)
        return cls(float(index), float((used.sum() - 1) * scale), float(moved), float(quantile * scale))

    @property
    def word(self) -> str:
        """Judged by what is left once chance has had its part."""
        beyond_chance = 0.0 if self.shift <= self.noise else self.shift - self.shift_by_chance
        return next((word for word, limit in SHIFT_LIMITS.items() if beyond_chance < limit), "unknown")

    @property
    def is_notable(self) -> bool:
        return self.word in ("moderate", "large")

    def figures(self) -> dict[str, float]:
        return {"shift": self.shift, "shift_by_chance": self.shift_by_chance, "moved": self.moved}
