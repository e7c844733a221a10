"""What stands in for a missing value in voting rules. A feature's fill is a code; `n_codes` keeps it missing."""

from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.search.encoding.gaps import telling_gaps
from pyweka_moea.search.encoding.training import Training


def modes(training: Training) -> list[int]:
    """Each feature's heaviest code; the first of equals, as in Weka's ReplaceMissingValues."""
    return [
        int(np.bincount(training.codes[:, position], training.weights, feature.n_codes)[: feature.n_codes].argmax())
        for position, feature in enumerate(training.features)
    ]


def with_fill(training: Training, keep_telling_gaps: bool) -> tuple[Training, list[int]]:
    """The features that still have two values once their gaps are filled, and their fills."""
    features, fill = training.features, modes(training)
    for position in telling_gaps(training) if keep_telling_gaps else ():
        fill[position] = features[position].n_codes
    kept = [position for position, feature in enumerate(features) if feature.n_codes > 1 or fill[position] > 0]
    if len(kept) < len(features):
        training = replace(training, features=tuple(features[p] for p in kept), codes=training.codes[:, kept])
    return training, [fill[position] for position in kept]


def filled_columns(training: Training, fill: list[int]) -> Array:
    """`codes[attribute, row]` with each missing value replaced."""
    columns = training.codes.T.copy()
    for column, feature, code in zip(columns, training.features, fill, strict=True):
        column[column == feature.n_codes] = code
    return columns
