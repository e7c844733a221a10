"""A validated fit: each model of the front is corrected by what held-out rows show, and gets their figures.

The folds have fronts of their own. In each, one model *stands in* for a model of all the rows: the fold's own pick for
the pick, and the nearest in size for any other. From the stand-ins' held-out predictions come two corrections:

    shrinkage = 1 + (b - 1) / (1 + variance of b / PRIOR_SD ** 2)      where b is the calibration slope
    widening = the least factor by which the ranges hold 80 % of the rows

A fold's stand-in is corrected by the other folds alone before it is scored, so that no figure flatters a correction.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec import structs

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.time_order import TimeSplit
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import InputError, no_notes
from pyweka_moea.families.family import weighted_quantiles
from pyweka_moea.families.objectives.registry import objective_named
from pyweka_moea.families.ranges import COVERAGE, RangedFamily
from pyweka_moea.learners.dealing import deal, deal_by_time
from pyweka_moea.learners.held_out_rows import HeldOutRows, StandIn
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.threads import one_blas_thread
from pyweka_moea.learners.uneven_spread import uneven_spread, worst_group
from pyweka_moea.learners.validation import Fold, Search, run_folds
from pyweka_moea.metrics.figures import Predicted
from pyweka_moea.models.front import Front
from pyweka_moea.models.held_out import HeldOut
from pyweka_moea.models.model import Model

PRIOR_SD = 0.3  # of the calibration slope about 1: less shrinks too little, and more follows the noise of few rows
LEAST_SHRINKAGE = 0.2  # so that rows keep their order
WIDENINGS = (0.5, 4.0)  # ranges that need more than these are wrong in another way
INFLATION = 2.5  # a list's band was chosen for its extreme rate: less gives narrower intervals, which miss more often

Positions = tuple[int, ...]  # of one stand-in in each fold's front


class Calibration(NamedTuple):
    """What the held-out rows show of one model."""

    shrinkage: float
    widening: float
    stand_ins: list[StandIn]  # each corrected by the other folds
    predicted: Predicted  # by those


def _shrinkages(rows: HeldOutRows, predicted: Predicted) -> tuple[float, list[float]]:
    """From all the folds, and from all but each one. Rows' influences give the latter, so the slope is fitted once."""
    weights = rows.outcomes.weights
    to_rows = rows.sample.effective_rows() / weights.sum()  # tied times are counted by weight
    slope = rows.schema.reporting.calibration_slope(predicted, to_rows * weights)
    influence = to_rows * slope.influence
    variance = rows.sample.variance(influence)
    if not math.isfinite(slope.value + variance):
        return 1.0, [1.0] * len(rows.folds)

    def shrinkage(value: float, share_of_rows: float) -> float:
        return min(max(1 + (value - 1) / (1 + variance / share_of_rows / PRIOR_SD**2), LEAST_SHRINKAGE), 1.0)

    shares = 1 - np.bincount(rows.fold_of_row, weights) / weights.sum()
    slopes = slope.value - np.bincount(rows.fold_of_row, weights * influence) / shares
    return shrinkage(slope.value, 1.0), list(map(shrinkage, slopes.tolist(), shares.tolist()))


def _widenings(rows: HeldOutRows, family: RangedFamily, predicted: Predicted) -> tuple[float, list[float]]:
    """From all the folds, and from all but each one."""
    needed = family.widening_needed(predicted.values, predicted.predictions)

    def widening(among: Array | slice) -> float:
        (factor,) = weighted_quantiles(needed[among], rows.outcomes.weights[among], [COVERAGE])
        return math.ceil(100 * np.clip(factor, *WIDENINGS) - 1e-6) / 100  # up, to the digits that print

    return widening(slice(None)), [widening(rows.fold_of_row != number) for number in range(len(rows.folds))]


def _calibration(rows: HeldOutRows, positions: Positions, of_size: Positions) -> Calibration:
    stand_ins = rows.stand_ins(positions)
    predicted = rows.predicted(stand_ins)
    own = predicted if of_size == positions else rows.predicted(rows.stand_ins(of_size))
    shrinkage, factors = _shrinkages(rows, own)
    if min(factors) < 1:
        stand_ins = [StandIn(model.shrunk(f), keys) for (model, keys), f in zip(stand_ins, factors, strict=True)]
        predicted = rows.predicted(stand_ins)
    widening = 1.0
    if isinstance(rows.question.family, RangedFamily) and rows.question.family.has_ranges:
        widening, factors = _widenings(rows, rows.question.family, predicted)
        stand_ins = [StandIn(model.widened(f), keys) for (model, keys), f in zip(stand_ins, factors, strict=True)]
        predicted = rows.predicted(stand_ins)
    return Calibration(shrinkage, widening, stand_ins, predicted)


def _validated_picks(rows: HeldOutRows, calibrations: Sequence[Calibration]) -> tuple[int, list[int]]:
    """The model that did best on all the folds, and on all but each one."""
    losses = np.array([list(map(rows.loss, rows.folds, one.stand_ins)) for one in calibrations])  # [model, fold]
    totals = losses.sum(axis=1, keepdims=True)
    return int(totals.round(9).argmin()), (totals - losses).round(9).argmin(axis=0).tolist()


def _is_within(predicted: Predicted) -> Array:
    return (predicted.predictions[:, 1] <= predicted.values) & (predicted.values <= predicted.predictions[:, 2])


def _positions(front: Front, folds: Sequence[Fold]) -> list[Positions]:
    return [tuple(fold.like(model) for fold in folds) for model in front.front_]


def calibrated(front: Front, rows: HeldOutRows, settings: Settings, latest: str = "") -> Front:
    """The front with each model corrected, and knowing its held-out figures."""
    calibration = cache(partial(_calibration, rows))  # models of like sizes share their stand-ins
    by_size = _positions(front, rows.folds)
    picked = tuple(fold.front.chosen for fold in rows.folds)
    if settings.pick == "validated":
        chosen, others = _validated_picks(rows, [calibration(own, own) for own in by_size])
        front = replace(front, chosen=chosen, picks=front.picks | {"validated": chosen})
        picked = tuple(by_size[other][number] for number, other in enumerate(others))
    group = None
    if rows.question.family.has_ranges:
        of_pick = calibration(by_size[front.chosen], by_size[front.chosen])
        group = worst_group(rows, _is_within(of_pick.predicted), Roles.of(settings).left_out)

    @cache
    def held_out_of(positions: Positions, of_size: Positions) -> HeldOut:
        predicted = calibration(positions, of_size).predicted
        uneven = group and uneven_spread(rows.sample, _is_within(predicted), group)
        return structs.replace(rows.held_out(front.model_, predicted), rows=latest, uneven=uneven)

    models = []
    for model, of_size in zip(front.front_, by_size, strict=True):
        # The pick's size was chosen on these rows too, so the folds' own picks stand in for it.
        positions = picked if model is front.model_ and model.n_conditions else of_size
        held_out = held_out_of(positions, of_size)
        if model is front.model_ and model.n_conditions:
            refits = calibration(picked, of_size).stand_ins
            held_out = held_out.allowing_for([rows.figures_on_all(refit.model) for refit in refits])
        if model.n_conditions:
            model = model.shrunk(calibration(positions, of_size).shrinkage)
            held_out = structs.replace(held_out, inflation=INFLATION)
        models.append(replace(model.widened(calibration(positions, of_size).widening), held_out=held_out))
    return replace(front, front_=models)


def _held_out_rows(folds: list[Fold], question: Question, settings: Settings) -> HeldOutRows:
    objective = None
    if not question.schema.is_scalar:
        objective = objective_named(getattr(settings, "objective", folds[0].front.model_.objective))
    return HeldOutRows(folds, question, Roles.of(settings), objective)


def _dates_in(model: Model) -> list[str]:
    used = (model.schema.attributes[index] for index in model.used_attributes)
    return [attribute.name for attribute in used if attribute.kind == "date"]


def _with_latest(
    front: Front, question: Question, settings: Settings, search: Search, generator: np.random.Generator
) -> Front:
    """Random folds only fill in between the dates that a model has seen, so it is also tried on later rows."""
    dates = [name for model in (front.model_, *front.front_) for name in _dates_in(model)]
    if not dates:
        return front
    try:
        with no_notes():
            dealt = deal_by_time(question, Roles.of(settings), TimeSplit(dates[0]))
    except InputError:  # the date has one value, or is missing
        return front
    _, folds = run_folds(dealt, settings, search, generator)
    if not folds:
        return front
    rows = _held_out_rows(folds, question, settings)
    models = []
    for model, positions in zip(front.front_, _positions(front, folds), strict=True):
        if model.held_out and dates[0] in _dates_in(model):
            latest = rows.held_out(model, rows.predicted(rows.stand_ins(positions)))
            latest = HeldOut(latest.folds, latest.figures, rows=dealt.latest)
            model = replace(model, held_out=structs.replace(model.held_out, latest=latest))
        models.append(model)
    return replace(front, front_=models)


def validated_fit(question: Question, settings: Settings, search: Search, validation: int | str) -> Front:
    """By so many folds, or by a split in time. The front has no held-out figures if no fold can be learnt from."""
    own_fit = partial(search, question.data, settings, np.random.default_rng(settings.seed))
    dealer, searcher = np.random.default_rng(settings.seed).spawn(2)
    if isinstance(validation, str):
        dealt = deal_by_time(question, Roles.of(settings), TimeSplit.parse(validation))
    else:
        dealt = deal(question, Roles.of(settings), validation, dealer)
    if not dealt.held:
        return own_fit()
    with one_blas_thread():
        front, folds = run_folds(dealt, settings, search, searcher, beside=own_fit)
        if len(folds) < 2:
            return front
        front = calibrated(front, _held_out_rows(folds, question, settings), settings, dealt.latest)
        return front if dealt.latest else _with_latest(front, question, settings, search, searcher)
