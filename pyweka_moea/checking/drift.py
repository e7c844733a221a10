"""How far the rows have moved since training, which needs no outcomes."""

import math
from typing import NamedTuple

import numpy as np

from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.evidence import is_present
from pyweka_moea.data.matching import find_columns
from pyweka_moea.data.values import number_text
from pyweka_moea.families.family import Family
from pyweka_moea.metrics.intervals import Interval, differ, wilson_interval
from pyweka_moea.metrics.shift import Shift
from pyweka_moea.models.model import Model
from pyweka_moea.schema.schema import Schema

BINS = 10
MORE_MISSING = 0.02  # of the rows; a smaller rise is shown, and not flagged
NEARLY_ALL = 0.99


def even_bands(weights: Array, n_bands: int = BINS) -> Array:
    """For each of some ordered cells, its band from 0. Bands are as equal in weight as whole cells allow."""
    if len(weights) <= n_bands:
        return np.arange(len(weights))
    bands = (n_bands * (weights.cumsum() - weights / 2) / (weights.sum() or 1)).astype(int)
    return np.unique(bands.clip(max=n_bands - 1), return_inverse=True)[1]


def _share(part: float, rows: float) -> Interval:
    return Interval(part / rows, *wilson_interval(part, rows))


class Drift(NamedTuple):
    """Of one attribute. What a model does not record of training is NaN."""

    shift: Shift
    training_missing: Interval
    missing: Interval  # with the new labels, which count as missing
    new_labels: float  # the share of the rows that have one
    new_label: str  # the commonest

    @property
    def has_more_missing(self) -> bool:
        if math.isnan(self.training_missing.value):
            return self.missing.value >= NEARLY_ALL or self.new_labels >= MORE_MISSING
        rise = self.missing.value - self.training_missing.value
        return rise >= MORE_MISSING and differ(self.training_missing, self.missing)

    @property
    def is_flagged(self) -> bool:
        return self.has_more_missing or self.shift.is_notable

    def record(self) -> dict[str, float]:
        return {
            **self.shift.figures(),
            "training_missing": self.training_missing.value,
            "missing": self.missing.value - self.new_labels,
            "new_labels": self.new_labels,
            "flagged": self.is_flagged,
        }


def _new_labels(schema: Schema, rows: CheckedRows, index: int, is_missing: Array) -> tuple[float, str]:
    (position,) = find_columns(rows.table, [schema.attributes[index]])
    attribute, column = rows.table.attributes[position], rows.table.columns[position]
    is_new = is_missing & is_present(attribute, column)
    if not (schema.attributes[index].is_coded and is_new.any()):
        return 0.0, ""
    values, counts = np.unique(column[is_new], return_counts=True)
    commonest = values[counts.argmax()]
    label = attribute.values[commonest] if attribute.is_coded else number_text(commonest)
    return float(np.average(is_new, weights=rows.table.weights)), label


def _drift(schema: Schema, family: Family, rows: CheckedRows, index: int) -> Drift:
    """A label, a special code and a missing value have a bin each. Other numbers fall in about ten."""
    attribute, column = schema.attributes[index], rows.columns[index]
    weights = rows.table.weights * rows.rows_per_weight
    is_missing = ~is_present(attribute, column)
    missing = _share(float(weights[is_missing].sum()), float(weights.sum()))
    new_labels = _new_labels(schema, rows, index, is_missing)
    profile = schema.profiles.get(index)
    if profile is None:
        return Drift(Shift(), Interval(), missing, *new_labels)
    then = family.rows(np.array(profile.sums))
    now = np.bincount(profile.cells(attribute, column), weights, len(then))
    bins = even_bands(then[: 0 if attribute.is_coded else len(profile.cuts) + 1])
    bins = np.append(bins, BINS + np.arange(len(then) - len(bins)))
    shift = Shift.between(np.bincount(bins, then), np.bincount(bins, now))
    return Drift(shift, _share(float(then[-1]), float(then.sum())), missing, *new_labels)


def drift_of(model: Model, rows: CheckedRows, index: int) -> Drift:
    return rows.remembered(index, lambda: _drift(model.schema, model.family, rows, index))
