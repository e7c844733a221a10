"""Whole points, and one scale, that lose as little as possible of a real-valued fit."""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.fitting.newton import Design, Fit, Targets, loss_and_shares

SCALES = 40
CLIPPING = 2.0  # at the finest scale the strongest line would want this many times the points that it may have
FINALISTS = 4  # the quadratic model's best, which the true loss then ranks
NATS_PER_POINT = 0.01  # of the largest line: between cards that fit alike, smaller numbers are easier to add
SMALLEST_SCALE = 1e-6


def tied_basis(typed: Array) -> Array | None:
    """A parameter for each line whose entry is NaN, and one for the scale that the others share."""
    free = np.isnan(typed)
    if free.all():
        return None
    basis, shared = np.eye(len(typed))[:, free], np.nan_to_num(typed)
    return np.column_stack([basis, shared / np.abs(shared).max()]) if shared.any() else basis


def _rounded_in_turn(ideal: Array, hessian: Array, lower: Array, upper: Array) -> Array:
    """Babai's rounding, for each row of `ideal`: the lines not yet rounded make up for the error of each that is."""
    order = np.lexsort((-hessian.diagonal(), -np.abs(ideal[0]), lower < upper))
    factor = np.linalg.cholesky(np.linalg.inv(hessian[np.ix_(order, order)]))
    makes_up, wanted = (factor / factor.diagonal()).T, ideal[:, order].T
    for turn, line in enumerate(order):
        error = np.minimum(np.maximum(np.rint(wanted[turn]), lower[line]), upper[line]) - wanted[turn]
        wanted += makes_up[turn, :, None] * error
    return np.rint(wanted[np.argsort(order)].T)


def _descended(points: Array, ideal: Array, hessian: Array, lower: Array, upper: Array) -> Array:
    """Change one line's points at a time, while that helps."""
    cards, stiffness = np.arange(len(points)), hessian.diagonal()
    for _ in range(2 * len(hessian)):
        pull = (ideal - points) @ hessian
        steps = np.minimum(np.maximum(points + np.rint(pull / stiffness), lower), upper) - points
        gains = steps * (pull - steps * stiffness / 2)
        lines = gains.argmax(axis=1)
        helps = gains[cards, lines] > 1e-9
        if not helps.any():
            break
        points[cards, lines] += steps[cards, lines] * helps
    return points


def _scales(log_odds: Array, lower: Array, upper: Array) -> Array:
    strongest, most = max(np.abs(log_odds).max(), SMALLEST_SCALE), max(1.0, np.abs([lower, upper]).max())
    return strongest / np.concatenate([[1.0, most], np.geomspace(np.sqrt(most) / 2, CLIPPING * most, SCALES)])


def whole_points(design: Design, targets: Targets, fitted: Fit, lower: Array, upper: Array) -> tuple[Array, float]:
    """Points within the bounds, and the log-odds of a point.

    With two classes the design's first line is the intercept. It stays real, and has no bounds and no points.
    """
    n_real = len(fitted.log_odds) - len(lower)
    log_odds, hessian = fitted.log_odds[n_real:], (fitted.hessian + fitted.hessian.T) / 2
    if not len(log_odds):
        return np.zeros(0, np.int64), 1.0
    follows = hessian[:n_real, n_real:] / hessian[0, 0]  # how the intercept makes up for a change in each line
    hessian = hessian[n_real:, n_real:] - hessian[n_real:, :n_real] @ follows
    ideal = log_odds / _scales(log_odds, lower, upper)[:, None]
    points = _descended(_rounded_in_turn(ideal, hessian, lower, upper), ideal, hessian, lower, upper)

    pushes = points @ hessian
    scales = (pushes @ log_odds / (pushes * points).sum(axis=1).clip(min=1e-300)).clip(min=SMALLEST_SCALE)
    errors, clutter = scales[:, None] * points - log_odds, NATS_PER_POINT * np.abs(points).max(axis=1)
    finalists = np.unique((errors @ hessian * errors).sum(axis=1) / 2 + clutter, return_index=True)[1][:FINALISTS]
    moved = fitted.log_odds + np.column_stack([-errors[finalists] @ follows.T, errors[finalists]])
    best = finalists[np.argmin([loss_and_shares(design, targets, one)[0] for one in moved] + clutter[finalists])]
    return points[best].astype(np.int64), float(scales[best])
