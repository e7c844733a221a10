"""Whether an attribute's gaps tell about the class, for searches that cannot find that out for themselves."""

import math

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Feature, Training
from pyweka_moea.families.objectives.objective import surprise


def tells_class(sums: Array, n_tried: int) -> bool:
    """Whether the groups of `sums[group, class]` shorten the description of the classes by more than they cost.

    Each further class share costs half the logarithm of the rows, as in the BIC, and naming this grouping among
    those tried costs the logarithm of their number. So noise rarely passes, however many groupings are tried.
    """
    sums = sums[sums.any(axis=1)]
    by_class, rows = sums.sum(axis=0), sums.sum()
    saved = surprise(by_class, by_class / rows) - surprise(sums, sums / sums.sum(axis=1, keepdims=True))
    n_shares = (len(sums) - 1) * (np.count_nonzero(by_class) - 1)
    return bool(n_shares > 0 and saved > n_shares * math.log(rows) / 2 + math.log(n_tried))


def _is_tick(training: Training, feature: Feature, present: Array) -> bool:
    """Whether the attribute has one value or none, like a box that is ticked or blank."""
    if feature.edges is None or training.schema.attributes[feature.index].is_coded:
        return bool(present.min() == present.max())
    return bool(feature.edges[0] == feature.edges[-1])


def telling_gaps(training: Training) -> list[int]:
    """The positions of the features whose gaps clearly tell about the class, or are all that they have to tell."""
    has_gaps = training.codes.max(axis=0) == [feature.n_codes for feature in training.features]
    gappy, telling = np.flatnonzero(has_gaps).tolist(), []
    for position in gappy:
        feature, column = training.features[position], training.codes[:, position]
        absent = column == feature.n_codes
        if _is_tick(training, feature, column[~absent]) or tells_class(training.sums(absent * 1, 2), len(gappy)):
            telling.append(position)
    return telling
