"""The values of a numeric target that the other rows make impossible: codes such as -999, and slips of the keyboard.

A heavy tail is no such thing. In any tail, the logarithms of the distances from the median thin out steadily, and the
j-th widest gap between them times j has about the same size for every j. That size is Hill's index of the tail. A value
is impossible only if the gap before it is far more than the index of the values behind it.
"""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.data.values import number_text
from pyweka_moea.encoding.attributes import FAR, is_long_code, special_codes
from pyweka_moea.encoding.roles import Roles, question_of

TAIL_ROWS = 20  # from which the index is taken: more would be steadier, but reach into the body of the distribution
LEAST_GAP = 12.0  # in tail indices; a real tail has such a gap once in 10,000 tables
LEAST_RATIO = 10.0  # to the next distance: a slip of one digit
ROWS_TO_A_SLIP = 1000  # more far values than one in so many, or than two, are a kind of row and no accident


def _slips(values: Array, centre: float) -> Array:
    """Among the values above the centre."""
    furthest = np.sort(values[values > centre])[::-1]
    gaps = -np.diff(np.log(furthest - centre))
    for n_slips in range(min(max(2, len(values) // ROWS_TO_A_SLIP), len(gaps) - TAIL_ROWS), 0, -1):
        index = np.mean(np.arange(1, TAIL_ROWS + 1) * gaps[n_slips : n_slips + TAIL_ROWS])
        if gaps[n_slips - 1] > max(LEAST_GAP * index, np.log(LEAST_RATIO)):
            return furthest[:n_slips]
    return furthest[:0]


def _impossible_values(data: Dataset, has_exposure: bool) -> list[float]:
    column = data.columns[data.class_index]
    values = column[np.isfinite(column) & (data.weights > 0)]
    if len(values) < TAIL_ROWS:
        return []
    codes = special_codes(data.class_attribute, values, np.ones(len(values)))
    codes += [float(end) for end in (values.min(), values.max()) if is_long_code(end)]  # once is enough in a target
    rest = values[~np.isin(values, codes)]
    if len(rest) < TAIL_ROWS or not np.ptp(rest):
        return []
    # A price of 999 may well be common, so a code must also be far off, or be negative where nothing else is.
    distances = np.maximum(np.array(codes) - rest.max(), rest.min() - np.array(codes))
    found = {
        code for code, far in zip(codes, distances >= FAR * np.ptp(rest), strict=True) if far or code < 0 <= rest.min()
    }
    if not has_exposure:  # a long exposure may explain any total
        rest = values[~np.isin(values, list(found))]
        centre = float(np.median(rest))
        found |= {*_slips(rest, centre).tolist(), *(-_slips(-rest, -centre)).tolist()}
    return sorted(found)


def without_impossible(data: Dataset, roles: Roles) -> tuple[Dataset, list[float]]:
    """The table with those values of its target missing, and the values. `special` may name them, or say none."""
    if roles.time or roles.event or roles.special == {}:
        return data, []
    if data.class_attribute.is_coded and (roles.exposure or roles.family != "auto"):
        data = question_of(data, roles).data  # a few whole numbers were read as labels
    target = data.class_attribute
    if target.kind != "numeric":
        return data, []
    named = (roles.special or {}).get(target.name)
    impossible = _impossible_values(data, bool(roles.exposure)) if named is None else named
    if not impossible:
        return data, []
    attributes, columns = list(data.attributes), list(data.columns)
    attributes[data.class_index] = replace(target, missing=(*target.missing, *map(number_text, impossible)))
    columns[data.class_index] = np.where(
        np.isin(columns[data.class_index], impossible), np.nan, columns[data.class_index]
    )
    return replace(data, attributes=tuple(attributes), columns=tuple(columns)), impossible
