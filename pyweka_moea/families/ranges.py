"""Ranges that hold 80 % of the numbers, for any family that predicts a mean.

A family says what an *error* is, such as the number less its mean, or their ratio less one. A band's *margins* are
the 10 % and 90 % points of its rows' errors, and a row's range runs from its mean by those margins.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import ScalarFamily, weighted_quantiles
from pyweka_moea.families.outcomes import Outcomes

COVERAGE = 0.8
LEVELS = (0.1, 0.9)
POOLED_ROWS = 10  # a band's margins lean to the whole table's as if by so many rows: steadier, but less its own


@dataclass(frozen=True, kw_only=True)
class RangedFamily(ScalarFamily):
    """Its outputs are the mean and the two ends of a range. A band's details are its two margins."""

    @property
    def has_ranges(self) -> bool:
        return True

    @abstractmethod
    def means(self, scores: Array) -> Array: ...

    @abstractmethod
    def errors(self, values: Array, means: Array) -> Array:
        """Finite, rising with the value, and zero at the mean."""

    @abstractmethod
    def ends(self, means: Array, margins: Array) -> Array:
        """The values that have these errors."""

    @property
    def output_names(self) -> tuple[str, ...]:
        return "predicted", "low", "high"

    def outputs(self, scores: Array, details: Array | None = None) -> Array:
        means = self.means(scores[0])[:, None]
        return np.hstack([means, self.ends(means, np.full(2, np.nan) if details is None else details)])

    def band_details(self, outcomes: Outcomes, scores: Array, bands: Array, n_bands: int) -> Array:
        errors = self.errors(outcomes.values, self.means(scores))
        margins = np.tile(weighted_quantiles(errors, outcomes.weights, LEVELS), (n_bands, 1))
        for band, (rows, own) in enumerate(outcomes.by_group(bands, n_bands)):
            if weight := own.weights.sum():
                own_margins = weighted_quantiles(errors[rows], own.weights, LEVELS)
                margins[band] += (own_margins - margins[band]) * weight / (weight + POOLED_ROWS)
        return _holding_the_mean(margins)

    def widened(self, details: Array, factor: float) -> Array:
        middles = details.mean(axis=1, keepdims=True)
        return _holding_the_mean(middles + factor * (details - middles))

    def widening_needed(self, values: Array, outputs: Array) -> Array:
        """For each row, the least factor for `widened` by which its range would hold its value."""
        means = outputs[:, 0]
        low, high = self.errors(outputs[:, 1], means), self.errors(outputs[:, 2], means)
        distances = np.abs(2 * self.errors(values, means) - low - high)
        return np.divide(distances, high - low, out=np.where(distances > 0, np.inf, 1.0), where=high > low)


def _holding_the_mean(margins: Array) -> Array:
    """Under a long tail, nine rows in ten may lie below the mean. A range still holds it."""
    return margins.clip([-np.inf, 0], [0, np.inf])
