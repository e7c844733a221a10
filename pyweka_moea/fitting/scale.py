"""What a scorecard's points are worth in log-odds."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.fitting.newton import INTERCEPT_RIDGE, LONGEST_STEP, MOST_STEPS, RIDGE, Design, Targets, fit
from pyweka_moea.fitting.whole_points import SMALLEST_SCALE

DIGITS = 4  # the printed formula is the model, so its numbers are short


def _short(scale: float) -> float:
    """Never below zero, so that more points never mean less risk."""
    return float(f"{max(scale, SMALLEST_SCALE):.{DIGITS}g}")


def scale_and_offset(totals: Array, targets: Targets, points: Array) -> tuple[float, float]:
    """Of two classes. The prior on each line's log-odds is the search's, and keeps the scale finite on clean data."""
    ridges = np.array([INTERCEPT_RIDGE, RIDGE * max(1.0, float(points @ points))])
    design = Design(np.stack([np.ones(len(totals)), totals]), np.zeros(2, int), ridges)
    offset, scale = fit(design, targets, np.zeros(2)).log_odds
    if scale < SMALLEST_SCALE:
        offset = fit(design._replace(basis=np.eye(2, 1)), targets, np.array([0, SMALLEST_SCALE])).log_odds[0]
    return _short(scale), round(float(offset), DIGITS) + 0.0


def shared_scale(totals: Array, targets: Targets, ridge: float, scale: float) -> float:
    """Of more classes, from `totals[class, group]` and a first guess: Newton's method, within a shrinking bracket."""
    leads = totals - totals.max(axis=0)
    observed, low, high = (targets.hits * leads).sum(), 0.0, 4 * LONGEST_STEP
    for _ in range(MOST_STEPS):
        odds = np.exp(scale * leads)
        weighted = odds * leads / odds.sum(axis=0)
        means = weighted.sum(axis=0)
        downhill = observed - targets.weights @ means - ridge * scale
        step = downhill / (targets.weights @ ((weighted * leads).sum(axis=0) - means**2) + ridge + INTERCEPT_RIDGE)
        if abs(step) <= 10.0 ** (-2 * DIGITS) * scale or high < SMALLEST_SCALE:
            break
        low, high = (scale, high) if downhill > 0 else (low, scale)
        scale = scale + step if low < scale + step < high else (low + high) / 2
    return _short(scale)
