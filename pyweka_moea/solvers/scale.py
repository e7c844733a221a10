"""What one point of a scorecard adds to the score."""

import math

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import LOGISTIC, Link, Targets
from pyweka_moea.solvers.newton import INTERCEPT_RIDGE, LONGEST_STEP, MOST_ITERATIONS, RIDGE, Design, fit
from pyweka_moea.solvers.whole_points import SMALLEST_SCALE

DIGITS = 4  # the printed formula is the model, so its numbers are short


def short_scale(scale: float) -> float:
    """Never below zero, so that more points never mean less risk."""
    return float(f"{max(scale, SMALLEST_SCALE):.{DIGITS}g}")


def scale_and_offset(totals: Array, targets: Targets, points: Array, link: Link = LOGISTIC) -> tuple[float, float]:
    """Of a card with one score, whose standard form is `scale * total + offset`.

    The prior on each line's coefficient, `scale * points`, keeps the scale finite on clean data.
    """
    ridges = np.array([INTERCEPT_RIDGE, RIDGE * max(1.0, float(points @ points))])
    design = Design(np.stack([np.ones(len(totals)), totals]), np.zeros(2, int), ridges, link=link)
    offset, scale = fit(design, targets, np.zeros(2)).coefficients
    if scale < SMALLEST_SCALE:
        only_offset = design._replace(basis=np.eye(2, 1))
        offset = fit(only_offset, targets, np.array([0, SMALLEST_SCALE])).coefficients[0]
    return max(float(scale), SMALLEST_SCALE), float(offset)


def natural_line(scale: float, offset: float, family: Family) -> tuple[float, float]:
    """From standard scores to the target's own unit, with few digits."""
    decimals = DIGITS - math.floor(math.log10(family.spread))
    scale = max(scale, SMALLEST_SCALE) * family.spread
    return float(f"{scale:.{DIGITS}g}"), round(family.centre + family.spread * offset, decimals) + 0.0


def shared_scale(totals: Array, targets: Targets, ridge: float, scale: float, n_alike: Array) -> float:
    """Of many classes, from `totals[kind, group]` and a first guess: Newton's method, within a shrinking bracket.

    A kind is `n_alike[kind]` classes that have the same points.
    """
    leads = totals - totals.max(axis=0)
    observed = (targets.hits * leads).sum()
    low = 0.0
    high = 4 * LONGEST_STEP
    for _ in range(MOST_ITERATIONS):
        odds = n_alike[:, None] * np.exp(scale * leads)
        weighted_leads = odds * leads / odds.sum(axis=0)
        mean_leads = weighted_leads.sum(axis=0)
        variances = (weighted_leads * leads).sum(axis=0) - mean_leads**2
        gradient = targets.weights @ mean_leads - observed + ridge * scale
        step = -gradient / (targets.weights @ variances + ridge + INTERCEPT_RIDGE)
        if abs(step) <= 10.0 ** (-2 * DIGITS) * scale or high < SMALLEST_SCALE:
            break
        if gradient < 0:
            low = scale
        else:
            high = scale
        scale = scale + step if low < scale + step < high else (low + high) / 2
    return short_scale(scale)
