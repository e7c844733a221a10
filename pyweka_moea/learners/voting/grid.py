"""The training rows as voting rules see them: no missing values, one contiguous column for each attribute."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.learners.encoding.training import Training


def modes(training: Training) -> list[int]:
    """Each feature's heaviest code; the first of equals, as in Weka's ReplaceMissingValues."""
    return [
        int(np.bincount(training.codes[:, position], training.weights, feature.n_codes)[: feature.n_codes].argmax())
        for position, feature in enumerate(training.features)
    ]


def filled_columns(training: Training, fill: list[int]) -> Array:
    """`codes[attribute, row]` with each missing value replaced."""
    columns = np.ascontiguousarray(training.codes.T).copy()
    for column, feature, mode in zip(columns, training.features, fill, strict=True):
        column[column == feature.n_codes] = mode
    return columns
