"""Whole points, and one scale, that lose as little as possible of a real-valued fit.

Near the fitted coefficients, points lose `error @ hessian @ error / 2`, where `error = scale * points - coefficients`.
Arrays of points have a row for each scale that is tried.
"""

from collections.abc import Sequence

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.links import Targets
from pyweka_moea.solvers.newton import Design, Fit, loss_of

SCALES = 40  # that are tried: more fit a little better, and take longer
NEARBY_SCALES = np.geomspace(0.8, 1.25, 9)  # of one that already suits the slopes' steps
CLIPPING = 2.0  # at the finest scale the strongest line would want this many times the points that it may have
FINALISTS = 4  # the quadratic model's best, which the true loss then ranks
NATS_PER_POINT = 0.01  # of the largest line: between cards that fit alike, smaller numbers are easier to add
SMALLEST_SCALE = 1e-6


def tied_basis(typed: Array) -> Array | None:
    """A parameter for each line whose entry is NaN, and one for the scale that the others share."""
    is_free = np.isnan(typed)
    if is_free.all():
        return None
    basis = np.eye(len(typed))[:, is_free]
    shared = np.nan_to_num(typed)
    return np.column_stack([basis, shared / np.abs(shared).max()]) if shared.any() else basis


def _widest(cells: Array, points: Array) -> float:
    """The most by which two cells can differ, if each line has anything from 0 to these points."""
    levels = cells * points[:, None]
    return float((levels[:, :, None] - levels[:, None, :]).clip(min=0).sum(axis=0).max())


def shares_of_a_range(cells: Array, coefficients: Array, most: int) -> Array:
    """The most points of each line of a table, so that its range is at most `most`. `cells` is `[line, cell]`."""
    cells = cells[:, np.append(True, np.diff(cells).any(axis=0))]
    ideal = np.abs(coefficients) * most / max(_widest(cells, coefficients), SMALLEST_SCALE)
    shares = np.floor(ideal)
    for line in np.argsort(shares - ideal, kind="stable"):
        shares[line] += 1
        if _widest(cells, np.copysign(shares, coefficients)) > most + 1e-6:
            shares[line] -= 1
    return shares


def _rounded_in_turn(ideal: Array, hessian: Array, lower: Array, upper: Array, n_intercepts: int) -> Array:
    """Babai's rounding: the lines not yet rounded make up for the error of each that is.

    Typed lines go first. Intercepts go last, since they can make up for any line.
    """
    is_intercept = np.arange(len(hessian)) < n_intercepts
    order = np.lexsort((-hessian.diagonal(), -np.abs(ideal[0]), is_intercept, lower < upper))
    factor = np.linalg.cholesky(np.linalg.inv(hessian[np.ix_(order, order)]))
    makes_up = (factor / factor.diagonal()).T
    wanted = ideal[:, order].T
    for turn, line in enumerate(order):
        whole = np.minimum(np.maximum(np.rint(wanted[turn]), lower[line]), upper[line])
        wanted += makes_up[turn, :, None] * (whole - wanted[turn])
    return np.rint(wanted[np.argsort(order)].T)


def _descended(points: Array, ideal: Array, hessian: Array, lower: Array, upper: Array) -> Array:
    """Change one line's points at a time, while that helps."""
    cards = np.arange(len(points))
    diagonal = hessian.diagonal()
    for _ in range(2 * len(hessian)):
        gradients = (points - ideal) @ hessian
        steps = np.minimum(np.maximum(points - np.rint(gradients / diagonal), lower), upper) - points
        gains = -steps * (gradients + steps * diagonal / 2)
        lines = gains.argmax(axis=1)
        helps = gains[cards, lines] > 1e-9
        if not helps.any():
            break
        points[cards, lines] += steps[cards, lines] * helps
    return points


def _scales(coefficients: Array, lower: Array, upper: Array) -> Array:
    strongest = max(np.abs(coefficients).max(), SMALLEST_SCALE)
    most = max(1.0, np.abs([lower, upper]).max())
    return strongest / np.concatenate([[1.0, most], np.geomspace(np.sqrt(most) / 2, CLIPPING * most, SCALES)])


def whole_points(
    design: Design,
    targets: Targets,
    fitted: Fit,
    lower: Array,
    upper: Array,
    near: float | None = None,
    nats_per_point: float = NATS_PER_POINT,
    origins: Sequence[float] = (),
) -> tuple[Array, float]:
    """Points within the bounds, and the scale of a point, which may be held `near` a given one.

    On a card with one score the design's first line is the intercept. It stays real, and has no bounds and no points.
    With many scores the first lines may be intercepts whose points count from these `origins`.
    """
    n_real = len(fitted.coefficients) - len(lower)
    coefficients = fitted.coefficients[n_real:].copy()
    coefficients[: len(origins)] -= origins
    if not len(coefficients):
        return np.zeros(0, np.int64), 1.0
    hessian = (fitted.hessian + fitted.hessian.T) / 2
    follows = hessian[:n_real, n_real:] / hessian[0, 0]  # how the intercept makes up for a change in each line
    hessian = hessian[n_real:, n_real:] - hessian[n_real:, :n_real] @ follows
    tried = _scales(coefficients, lower, upper) if near is None else near * NEARBY_SCALES
    ideal = coefficients / tried[:, None]
    points = _rounded_in_turn(ideal, hessian, lower, upper, len(origins))
    points = _descended(points, ideal, hessian, lower, upper)

    products = points @ hessian
    best_scales = products @ coefficients / (products * points).sum(axis=1).clip(min=1e-300)
    scales = best_scales.clip(min=SMALLEST_SCALE)
    errors = scales[:, None] * points - coefficients
    clutter = nats_per_point * np.abs(points).max(axis=1)
    finalists = np.unique((errors @ hessian * errors).sum(axis=1) / 2 + clutter, return_index=True)[1][:FINALISTS]
    rounded = fitted.coefficients + np.column_stack([-errors[finalists] @ follows.T, errors[finalists]])
    losses = [loss_of(design, targets, one) for one in rounded]
    best = finalists[np.argmin(losses + clutter[finalists])]
    return points[best].astype(np.int64), float(scales[best])
