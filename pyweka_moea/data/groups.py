"""The rows in a few groups by each input, for a rough look at a table."""

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset

LEAST_LABEL_ROWS = 10  # on average, or a column's labels would explain the noise too


def coarse_groups(data: Dataset, n_groups: int) -> dict[str, Array]:
    """Each row's group, from 0, by each attribute's name: its label, or its part of the numbers in order."""
    groups = {}
    for attribute, column in zip(data.attributes, data.columns, strict=True):
        if attribute is data.class_attribute:
            continue
        if attribute.is_coded:
            if len(np.unique(column)) * LEAST_LABEL_ROWS <= len(column):
                groups[attribute.name] = column + 1
        elif (is_known := np.isfinite(column)).any():
            levels = np.arange(1, n_groups) / n_groups
            cuts = np.quantile(column[is_known], levels, weights=data.weights[is_known], method="inverted_cdf")
            groups[attribute.name] = np.where(is_known, np.searchsorted(cuts, column), n_groups)
    return groups
