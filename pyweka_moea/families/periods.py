"""Where one hazard ratio does not serve at all times: the hazard of each period, fitted to the bands' own.

In a period, a row's hazard is the baseline's times `level * exp(score) ** power`, and times its band's `factor` if that
line too misses the bands. The factors are drawn towards 1 as far as they could be chance.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.survival import LifeTable, quotients

Z_DEPARTURE = 2.3  # about one table in fifty with proportional hazards then prints the longer formula
RIDGE = 0.1  # on the log of a level, and on a power: it only settles a period that has almost no events
FEWEST_EXPECTED = 1.0  # events: a band with fewer in a period is no degree of freedom
NEWTON_STEPS = 12
MOST_HAZARD = 30.0  # at one time; with more, nobody lasts


class Experience(NamedTuple):
    """Of a band in each period, as a count of events that is as sure as the band's own estimate of its hazard."""

    observed: Array
    expected: Array  # under proportional hazards
    scores: Array  # the log of the mean hazard ratio of the rows at risk


def experience(table: LifeTable, scores: Array, baseline: Array, ends: Array) -> Experience:
    """`baseline` is the hazard at each of the table's times, among which are the periods' `ends`."""
    at_risk = table.at_risk()
    hazards = baseline * quotients(table.at_risk(np.exp(scores)), at_risk)
    own = np.log((at_risk + 0.5) / ((at_risk - table.failed).clip(0) + 0.5))  # Nelson and Aalen's, allowing for ties
    variances = quotients(np.expm1(hazards.clip(max=MOST_HAZARD)), at_risk)
    periods = np.searchsorted(ends, table.times)
    observed, expected, variance, seen = (
        np.bincount(periods, values, len(ends) + 1)[:-1]
        for values in (own, hazards, variances, baseline * (at_risk > 0))
    )
    evidence = quotients(expected, variance)
    ratios = quotients(expected, seen)
    return Experience(evidence * observed, evidence * expected, np.log(np.where(ratios > 0, ratios, 1.0)))


def _line(observed: Array, expected: Array, scores: Array) -> Array:
    """The log of the level, and the power less 1, by Poisson regression."""
    design, line = np.column_stack([np.ones(len(scores)), scores]), np.zeros(2)
    for _ in range(NEWTON_STEPS):
        means = expected * np.exp(design @ line)
        step = np.linalg.solve(
            design.T * means @ design + RIDGE * np.eye(2), (observed - means) @ design - RIDGE * line
        )
        change = np.abs(design @ step).max()
        line += step / max(1.0, change)
        if change < 1e-4:
            break
    return line


def _deviances(observed: Array, expected: Array) -> Array:
    """For each period."""
    ratios = np.divide(observed, expected, out=np.ones_like(expected), where=(observed > 0) & (expected > 0))
    return 2 * (observed * np.log(ratios) - observed + expected).sum(axis=1)


def _is_beyond_chance(deviance: float, freedom: float) -> bool:
    """By Fisher's approximation to the chi-squared distribution."""
    return np.sqrt(2 * max(deviance, 0)) - np.sqrt(2 * max(freedom, 1) - 1) > Z_DEPARTURE


class Periods(NamedTuple):
    levels: Array
    powers: Array
    factors: Array  # [band, period]; it has no columns where the lines serve


def fitted_periods(bands: list[Experience]) -> Periods | None:
    """None where the bands agree with proportional hazards, within chance."""
    observed, expected, scores = np.transpose(bands, (1, 2, 0))
    log_levels, slopes = np.transpose(list(map(_line, observed, expected, scores)))
    on_lines = expected * np.exp(log_levels[:, None] + slopes[:, None] * scores)
    left = _deviances(observed, on_lines)
    n_bands = np.count_nonzero(expected >= FEWEST_EXPECTED, axis=1)
    freedom = np.maximum(n_bands - 2, 0)
    needs_factors = _is_beyond_chance(left.sum(), freedom.sum())
    gain = (_deviances(observed, expected) - left).sum()
    if not (needs_factors or _is_beyond_chance(gain, (n_bands > 1).sum() - 1)):
        return None
    variances = quotients((left - freedom).clip(0), on_lines.sum(axis=1))[:, None]  # of the true factors
    factors = (1 + variances * observed) / (1 + variances * on_lines)
    return Periods(np.exp(log_levels), 1 + slopes, factors.T if needs_factors else np.zeros((len(bands), 0)))
