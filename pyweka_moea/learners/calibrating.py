"""From validation's folds to each model's held-out figures, its shrinkage, and the `validated` pick.

Whatever is chosen on held-out rows is chosen again without each fold before that fold is scored, so that the figures
do not flatter the choice.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from threadpoolctl import ThreadpoolController

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.evidence import weighting_of
from pyweka_moea.encoding.classes import class_weights
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.families.family import weighted_quantiles
from pyweka_moea.families.objectives.objective import Objective, tilted
from pyweka_moea.families.objectives.registry import objective_named
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.ranges import COVERAGE
from pyweka_moea.learners.validation import Fold, Search, run_folds
from pyweka_moea.metrics.figures import Predicted
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample, flattened
from pyweka_moea.metrics.ranking import ScoreLevels, concordance
from pyweka_moea.metrics.reporting import figures_in
from pyweka_moea.models.front import Front
from pyweka_moea.models.held_out import HeldOut, stored_figures
from pyweka_moea.models.model import Model

SLOPE_DOUBT = 0.3  # the standard deviation, about 1, of the calibration slope before any held-out row is seen
LEAST_SHRINKAGE = 0.2  # so that rows keep their order
WIDENINGS = (0.5, 4.0)
INFLATION = 2.5  # on public risk tables, bands' intervals then hold over nine times in ten, at under twice the width
GAIN_STEPS = 50
Positions = tuple[int, ...]  # of one model in each fold's front


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _shrinkage(slope: float, variance: float) -> float:
    """The slope, pulled towards 1 as far as it is unsure."""
    if not math.isfinite(slope + variance):
        return 1.0
    return min(max(1 + (slope - 1) / (1 + variance / SLOPE_DOUBT**2), LEAST_SHRINKAGE), 1.0)


def _mid_ranks(scores: Array, weights: Array) -> Array:
    """From 0 to 1."""
    level_of_row = np.unique(scores, return_inverse=True)[1]
    shares = np.bincount(level_of_row, weights) / weights.sum()
    return (shares.cumsum() - shares / 2).round(9)[level_of_row]


def _gains(levels: ScoreLevels, n_hits: float) -> tuple[float, ...]:
    """A cut at the j-th of n held-out positives catches j / (n + 1) of new ones, on average."""
    has_hits = levels.hits > 0
    if not has_hits.any():
        return ()
    called = (levels.hits + levels.others).cumsum()
    shares = (called / called[-1])[has_hits]
    recalls = (levels.hits.cumsum() / levels.hits.sum())[has_hits] * n_hits / (n_hits + 1)
    inner = shares < 1
    curve = np.interp(np.linspace(0, 1, GAIN_STEPS + 1), [0, *recalls[inner], 1], [0, *shares[inner], 1])
    return tuple(curve.round(5).tolist())


class _Corrected(NamedTuple):
    models: list[Model]  # the folds' own
    rows: Predicted
    shrinkage: float  # for the model that was learnt from all the rows
    widening: float


class _HeldOutRows:
    """Every fold's rows, end to end."""

    def __init__(self, folds: Sequence[Fold], question: Question, settings: Any) -> None:
        self.folds = folds
        self.question = question
        self.schema = question.schema
        self.settings = settings
        parts = [fold.outcomes for fold in folds]
        self.outcomes = Outcomes.joined(parts)
        weights = self.outcomes.weights
        self.fold_of_row = np.repeat(np.arange(len(folds)), list(map(len, parts)))
        subjects = [fold.subjects for fold in folds if fold.subjects is not None]
        is_sampled = weighting_of(question.data, Roles.of(settings).weighting) == "sampling"
        self.sample = Sample.of(weights, np.concatenate(subjects) if subjects else None, is_sampled)
        self._known: dict[tuple[Positions, Positions], tuple[float, float, HeldOut]] = {}  # like sizes share them

    def like(self, model: Model) -> Positions:
        return tuple(fold.like(model) for fold in self.folds)

    def _models(self, positions: Positions) -> list[Model]:
        return [fold.front.front_[position] for fold, position in zip(self.folds, positions, strict=True)]

    def _with_every_class(self, model: Model, probabilities: Array) -> Array:
        """A class that only the held-out rows have is as likely as half a row."""
        if len(model.schema.seen) == len(self.schema.seen):
            return probabilities
        full = np.full((len(probabilities), len(self.schema.seen)), 0.5 / self.sample.effective_rows())
        full[:, np.searchsorted(self.schema.seen, model.schema.seen)] = probabilities
        return full / full.sum(axis=1, keepdims=True)

    def _predicted(self, models: Sequence[Model], positions: Positions) -> Predicted:
        """The probabilities are without class weights, which show only in the decisions."""
        outputs, decisions = [], []
        for fold, model, position in zip(self.folds, models, positions, strict=True):
            own = model.predictions(fold.keys(position))
            decisions.append(self._with_every_class(model, own).argmax(axis=1))
            own = tilted(own, 1 / np.array(model.class_weights)) if model.class_weights else own
            outputs.append(self._with_every_class(model, own))
        observed = self.outcomes.values, self.outcomes.spans
        decided = np.concatenate(decisions)
        return Predicted(
            *observed,
            np.vstack(outputs),
            self.schema.positive,
            decided,
            None,
            self.schema.horizons,
            self.outcomes.entries,
        )

    def _others(self) -> list[Array]:
        """The rows by which a factor is chosen: all for the model itself, then all but each fold's own."""
        everyone = np.ones(len(self.outcomes), bool)
        if len(self.folds) == 1:
            return [everyone, everyone]  # one number, from thousands of rows
        return [everyone, *(self.fold_of_row != number for number in range(len(self.folds)))]

    def shrinkages(self, positions: Positions) -> list[float]:
        """The slope without some rows follows from each row's influence, so it is fitted only once."""
        weights = self.outcomes.weights
        slope = self.schema.reporting.calibration_slope(self._predicted(self._models(positions), positions), weights)
        variance = self.sample.variance(slope.influence)
        # A fold that found no rule at all tells nothing of the slope, but speaks against any rule.
        most = 1 - np.mean([not fold.front.front_[-1].n_conditions for fold in self.folds]) / 2
        factors = []
        for rows in self._others():
            share = weights[rows].sum() / weights.sum()
            factors.append(_shrinkage(slope.value + weights[rows] @ slope.influence[rows] / share, variance / share))
        return [min(factor, float(most)) for factor in factors]

    def widenings(self, outputs: Array) -> list[float]:
        """What it takes for the ranges to hold their share of the rows."""
        needed = self.question.family.widening_needed(self.outcomes.values, outputs)  # type: ignore[attr-defined]
        level = [COVERAGE]
        factors = (weighted_quantiles(needed[rows], self.outcomes.weights[rows], level)[0] for rows in self._others())
        return [math.ceil(100 * np.clip(factor, *WIDENINGS) - 1e-6) / 100 for factor in factors]

    def _ranks(self, scores: Array) -> Array:
        """Within each fold, since the folds' models do not share one scale."""
        members = (self.fold_of_row == number for number in range(len(self.folds)))
        return np.concatenate([_mid_ranks(scores[own], self.outcomes.weights[own]) for own in members])

    def _levels(self, rows: Predicted, label: int) -> ScoreLevels:
        is_hit = rows.values == label
        return ScoreLevels.of(self._ranks(rows.predictions[:, label]), is_hit, ~is_hit, self.outcomes.weights)

    def _ranking(self, rows: Predicted) -> tuple[dict[str, Interval], tuple[float, ...]]:
        """The leading figure of rank, if the family has one, and the gains."""
        sample, weights = self.sample, self.outcomes.weights
        if self.schema.horizons:
            index = concordance(
                self._ranks(rows.predictions[:, 0]),
                self.outcomes.spans_or_ones,
                rows.values,
                weights,
                self.outcomes.entries,
            )
            return {"concordance": sample.interval(index, 0, 1)}, ()
        if not self.schema.has_classes:
            return {}, ()
        if self.schema.positive is None:
            shares = np.bincount(rows.values, weights) / weights.sum()
            labels = np.flatnonzero(shares).tolist()
            areas = [self._levels(rows, label).roc_area().scaled(shares[label]) for label in labels]
            mean = Influenced(sum(area.value for area in areas), np.sum([area.influence for area in areas], axis=0))
            return {"roc_area": sample.interval(mean, 0, 1)}, ()
        levels = self._levels(rows, self.schema.positive)
        n_hits = sample.effective_rows(levels.row_hits)
        area = sample.interval(levels.roc_area(n_hits, sample.effective_rows(levels.row_others)), 0, 1)
        return {"roc_area": area, "gini": Interval(*(2 * end - 1 for end in area))}, _gains(levels, n_hits)

    @cached_property
    def _objective(self) -> Objective:
        outcomes, schema = self.question.outcomes, self.schema
        totals = np.bincount(outcomes.values, outcomes.weights)
        factors = class_weights(Roles.of(self.settings).class_weight, schema.target, np.array(schema.seen), totals)
        named = getattr(self.settings, "objective", self.folds[0].front.model_.objective)
        named = "log_loss" if schema.is_scalar else named
        return objective_named(named)(factors, schema.positive)

    def _loss(self, number: int, model: Model, position: int) -> float:
        """What the search made small, on one fold."""
        fold = self.folds[number]
        keys = fold.keys(position)
        if not self.schema.has_classes:
            return self.question.family.loss(fold.outcomes, model.scores(keys))  # type: ignore[attr-defined]
        sums = self.question.family.statistics(fold.outcomes)
        return self._objective.loss(sums, self._with_every_class(model, model.predictions(keys)))

    def picks(self, front: Front) -> list[int]:
        """The model whose size did best: on all the folds, and then on all but each one."""
        losses = np.zeros((len(front.front_), len(self.folds)))
        for index, model in enumerate(front.front_):
            positions = self.like(model)
            models = self._corrected(positions, positions).models
            losses[index] = list(map(self._loss, range(len(models)), models, positions))
        losses = (losses * np.bincount(self.fold_of_row, self.outcomes.weights)).round(9)
        return [int(losses[:, np.unique(self.fold_of_row[rows])].sum(axis=1).argmin()) for rows in self._others()]

    def _corrected(self, positions: Positions, of_size: Positions) -> _Corrected:
        """The folds' models, shrunk by what those of the model's own size showed."""
        shrinkage, *factors = self.shrinkages(of_size)
        models = [model.shrunk(factor) for model, factor in zip(self._models(positions), factors, strict=True)]
        rows = self._predicted(models, positions)
        widening = 1.0
        if self.question.family.has_ranges:
            widening, *factors = self.widenings(rows.predictions)
            models = [model.widened(factor) for model, factor in zip(models, factors, strict=True)]
            rows = self._predicted(models, positions)
        return _Corrected(models, rows, shrinkage, widening)

    def _measure(self, model: Model, rows: Predicted, figures: dict[str, float]) -> float:
        """The held-out twin of `Model.measure`. A partial likelihood has none, since it grows with the rows."""
        if self.schema.is_scalar:
            return figures.get(model.measure.title.lower().replace("-", "_"), math.nan)
        if model.objective == "log_loss":
            outputs = tilted(rows.predictions, self._objective.class_weights)
        else:
            outputs = np.eye(len(self.schema.seen))[rows.decisions]
        return self._objective.figure(self._objective.loss(self.question.family.statistics(self.outcomes), outputs))

    def corrected(self, model: Model, positions: Positions) -> Model:
        """The model, calibrated for new rows, with the figures of the folds' models at those positions."""
        key = positions, self.like(model)
        if key not in self._known:
            corrected = self._corrected(*key)
            ranking, gains = self._ranking(corrected.rows)
            figures = figures_in(self.schema.reporting, self.sample, corrected.rows) | flattened(ranking)
            (measure,) = stored_figures({"measure": self._measure(model, corrected.rows, figures)}).values()
            held_out = HeldOut(len(self.folds), stored_figures(figures), measure, INFLATION, gains)
            self._known[key] = corrected.shrinkage, corrected.widening, held_out
        shrinkage, widening, held_out = self._known[key]
        if not model.n_conditions:
            shrinkage = 1.0
            held_out = structs.replace(held_out, inflation=1.0)
        return replace(model.shrunk(shrinkage).widened(widening), held_out=held_out)


def validated(front: Front, question: Question, settings: Any, search: Search, n_folds: int) -> Front:
    """The front with its models calibrated and their held-out figures; as it was, if no fold can be learnt from."""
    # The order of a threaded product's sums, and so the model, would depend on the number of threads.
    with _libraries().limit(limits=1, user_api="blas"):
        folds = run_folds(question, settings, search, n_folds)
        if not folds:
            return front
        rows = _HeldOutRows(folds, question, settings)
        picked = tuple(fold.front.chosen for fold in folds)
        if getattr(settings, "pick", None) == "validated":
            chosen, *others = rows.picks(front)
            front = replace(front, chosen=chosen, picks=front.picks | {"validated": chosen})
            picked = tuple(fold.like(front.front_[index]) for fold, index in zip(folds, others, strict=True))
        models = [
            rows.corrected(model, picked if model is front.model_ and model.n_conditions else rows.like(model))
            for model in front.front_
        ]
    return replace(front, front_=models)
