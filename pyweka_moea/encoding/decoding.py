"""Tests on codes, as conditions in the data's own units."""

import math
from collections.abc import Iterable

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.encoding.training import Feature
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition


def interval_condition(feature: Feature, first: int, last: int, or_missing: bool = False) -> Condition:
    """The bins from first to last, of which there may be none."""
    assert feature.edges is not None
    if first > last:
        return Condition.missing(feature.index)
    low = float(feature.edges[first]) if first > 0 else None
    high = float(feature.edges[last + 1]) if last < feature.n_codes - 1 else None
    return Condition(feature.index, low, high, if_missing=or_missing)


def set_condition(feature: Feature, codes: Iterable[int], or_missing: bool = False) -> Condition:
    values = tuple(sorted(codes))
    if not values:
        return Condition.missing(feature.index)
    if len(values) == feature.n_codes:
        return Condition.not_missing(feature.index)
    if feature.special:
        assert 0 not in values  # no condition says "an ordinary value"
        return Condition(feature.index, special=tuple(feature.special[c - 1] for c in values), if_missing=or_missing)
    return Condition(feature.index, values=values, if_missing=or_missing)


def ordinary_condition(feature: Feature, schema: Schema, data: Dataset) -> Condition:
    """Any value but the special codes. Only a bound leaves those out, so it stands at a code beyond the values."""
    name = schema.attributes[feature.index].name
    column = data.columns[[attribute.name for attribute in data.attributes].index(name)]
    ordinary = column[np.isfinite(column) & ~np.isin(column, feature.special)]
    if below := [code for code in feature.special if code < ordinary.min(initial=np.inf)]:
        is_never_negative = max(below) < 0 <= ordinary.min(initial=0)
        return Condition(feature.index, low=0.0 if is_never_negative else math.nextafter(max(below), math.inf))
    if above := [code for code in feature.special if code > ordinary.max()]:
        return Condition(feature.index, high=min(above))
    return Condition(feature.index, low=float(ordinary.min()))
