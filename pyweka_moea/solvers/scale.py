"""What one point of a scorecard adds to the score."""

import math

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import LOGISTIC, SOFTMAX, Link, Targets
from pyweka_moea.minimising import minimum
from pyweka_moea.solvers.newton import INTERCEPT_RIDGE, RIDGE, Design, Fit, fit
from pyweka_moea.solvers.whole_points import SMALLEST_SCALE

DIGITS = 4  # the printed formula is the model, so its numbers are short


def short_scale(scale: float) -> float:
    """Never below zero, so that more points never mean less risk."""
    return float(f"{max(scale, SMALLEST_SCALE):.{DIGITS}g}")


def scale_and_offset(
    totals: Array, targets: Targets, points: Array, link: Link = LOGISTIC, near: tuple[float, float] = (0.0, 0.0)
) -> tuple[float, float]:
    """Of a card with one score, whose standard form is `scale * total + offset`.

    The prior on each line's coefficient, `scale * points`, keeps the scale finite on clean data.
    """
    ridges = np.array([INTERCEPT_RIDGE, RIDGE * max(1.0, float(points @ points))])
    design = Design(np.stack([np.ones(len(totals)), totals]), np.zeros(2, int), ridges, link=link)
    offset, scale = fit(design, targets, np.array(near[::-1])).coefficients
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
    """Of many classes, from `totals[kind, group]` and a first guess.

    A kind is `n_alike[kind]` classes that have the same points.
    """
    leads = totals - totals.max(axis=0)
    starts = np.log(n_alike)[:, None]

    def at(scales: Array) -> Fit:
        by_group = SOFTMAX.derivatives(targets, scales * leads + starts)
        expected_leads = (by_group.gradients + targets.hits) * leads
        spread = (expected_leads * leads).sum() - (expected_leads.sum(axis=0) ** 2 / targets.weights.clip(1e-300)).sum()
        gradient = (by_group.gradients * leads).sum() + ridge * scales
        hessian = np.array([[spread + ridge + INTERCEPT_RIDGE]])
        return Fit(scales, by_group.loss + ridge * scales[0] ** 2 / 2, gradient, hessian, by_group)

    return short_scale(minimum(at, np.array([scale])).coefficients[0])
