"""Finds the group of rows whose ranges are the most plainly too narrow, since a range follows only the prediction."""

import math
from collections.abc import Collection, Iterator
from statistics import NormalDist

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.ranges import COVERAGE
from pyweka_moea.learners.held_out_rows import HeldOutRows
from pyweka_moea.metrics.intervals import Sample
from pyweka_moea.models.held_out import UnevenSpread
from pyweka_moea.structure.condition import Condition

CUT_LEVELS = (0.1, 0.25, 0.5, 0.75, 0.9)
LEAST_SHARE = 0.05  # of the rows; a rarer label may be a person's name
MOST_COVERAGE = 0.7  # a group that is better served than this is not worth a reader's time
FALSE_ALARMS = 0.01  # the share of tables with an even spread in which some group is named


def _groups(rows: HeldOutRows, left_out: Collection[str]) -> Iterator[tuple[str, Array]]:
    """Each common label, and each side of a few cuts."""
    inputs = {attribute.name for attribute in rows.schema.attributes}.difference(left_out)
    for index, (attribute, column) in enumerate(zip(rows.table.attributes, rows.table.columns, strict=True)):
        if attribute.name not in inputs:
            continue
        if attribute.is_coded:
            common = np.flatnonzero(np.bincount(column + 1)[1:] >= LEAST_SHARE * len(column)).tolist()
            conditions = [Condition(index, values=(code,)) for code in sorted(common, key=attribute.values.__getitem__)]
        else:
            ordered = np.sort(column[np.isfinite(column)])
            cuts = sorted({float(ordered[int(level * len(ordered))]) for level in CUT_LEVELS if len(ordered)})
            conditions = [side for cut in cuts for side in (Condition(index, low=cut), Condition(index, high=cut))]
        for condition in conditions:
            yield condition.text(attribute), condition.holds(column)


def worst_group(rows: HeldOutRows, is_within: Array, left_out: Collection[str]) -> tuple[str, Array] | None:
    """Its condition and its rows, if its ranges miss more often than chance allows among so many groups."""
    sample = rows.sample
    overall = sample.mean(is_within).value
    worst, most_errors, n_groups = None, 0.0, 0
    for text, is_member in _groups(rows, left_out):
        n_groups += 1
        weights = sample.weights * is_member
        share = weights.sum() / sample.weights.sum()
        if not LEAST_SHARE <= share < 1 or weights @ is_within > MOST_COVERAGE * weights.sum():
            continue
        standard_error = math.sqrt(COVERAGE * (1 - COVERAGE) * (1 - share) / sample.effective_rows(is_member))
        errors = (overall - weights @ is_within / weights.sum()) / standard_error
        if errors > most_errors + 1e-9:
            worst, most_errors = (text, is_member), errors
    return worst if worst and most_errors > NormalDist().inv_cdf(1 - FALSE_ALARMS / n_groups) else None


def uneven_spread(sample: Sample, is_within: Array, group: tuple[str, Array]) -> UnevenSpread | None:
    """What one model's ranges hold in the group and outside it, unless they serve it well enough."""
    text, is_member = group
    inside, outside = (round(sample.mean(is_within & among, among).value, 3) for among in (is_member, ~is_member))
    return UnevenSpread(text, inside, outside) if inside <= MOST_COVERAGE else None
