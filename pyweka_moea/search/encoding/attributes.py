"""What a model remembers of a training column."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute
from pyweka_moea.data.evidence import is_present


def as_nominal(attribute: Attribute, column: Array) -> tuple[Attribute, Array]:
    """A string attribute's labels are the texts that occur, in order."""
    if attribute.kind == "nominal":
        return attribute, column
    used = sorted(np.unique(column[column != MISSING]).tolist(), key=attribute.values.__getitem__)
    recode = np.full(len(attribute.values) + 1, MISSING, np.int32)
    recode[used] = np.arange(len(used))
    return replace(attribute, kind="nominal", values=tuple(attribute.values[code] for code in used)), recode[column]


def _median(values: Array, weights: Array) -> float:
    """The lower one, so that it is a value that occurs."""
    if weights.min() == weights.max():
        middle = (len(values) - 1) // 2
        return float(np.partition(values, middle)[middle])
    order = values.argsort()
    running = weights[order].cumsum()
    return float(values[order[running.searchsorted(running[-1] * (0.5 - 1e-12))]])


def with_typical(attribute: Attribute, column: Array, weights: Array) -> Attribute:
    """If the column has no missing value, a later one will count as its median, or its commonest label."""
    ordinary = ~np.isin(column, attribute.special) & np.isfinite(column)
    if not (is_present(attribute, column).all() and ordinary.any()):
        return replace(attribute, typical=None)
    if attribute.is_coded and not attribute.ordered:
        totals = np.bincount(column, weights)
        commonest = np.flatnonzero(totals >= totals.max() * (1 - 1e-12)).tolist()
        return replace(attribute, typical=float(min(commonest, key=attribute.values.__getitem__)))
    if not ordinary.all():
        column = column[ordinary]
        weights = weights[ordinary]
    return replace(attribute, typical=_median(column, weights) + 0.0)
