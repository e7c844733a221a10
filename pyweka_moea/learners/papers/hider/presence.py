"""No gene can ask for a missing value. So where gaps tell about the class, their presence is a feature of its own."""

from dataclasses import replace

import numpy as np

from pyweka_moea.search.encoding.gaps import telling_gaps
from pyweka_moea.search.encoding.training import Feature, Training

PRESENT, ABSENT = 0, 1
EDGES = np.array([0, 0.6, 1])  # PRESENT is the wider, so that of two equally good rules the one about a value wins


class Presence(Feature):
    """A feature whose two bins say whether its attribute has a value."""


def with_presence(training: Training) -> Training:
    """The features of two or more values, then a `Presence` for each attribute that deserves one."""
    positions, plain = telling_gaps(training), training.without_constants()
    if not positions:
        return plain
    gappy = [training.features[position] for position in positions]
    absent = training.codes[:, positions] == [feature.n_codes for feature in gappy]
    features = (*plain.features, *(Presence(feature.index, 2, EDGES) for feature in gappy))
    return replace(plain, features=features, codes=np.ascontiguousarray(np.hstack([plain.codes, absent])))
