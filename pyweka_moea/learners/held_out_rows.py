"""Every fold's rows end to end, and the figures of what the folds' models predict for them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.classes import class_weights
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import no_notes
from pyweka_moea.families.objectives.objective import Objective, tilted
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.learners.validation import Fold
from pyweka_moea.metrics.figures import Figures, Predicted
from pyweka_moea.metrics.intervals import Influenced, Interval, Sample, flattened
from pyweka_moea.metrics.ranking import ScoreLevels, concordance
from pyweka_moea.metrics.reporting import figures_in
from pyweka_moea.models.held_out import HeldOut, stored_figures
from pyweka_moea.models.model import Model

GAIN_STEPS = 50  # of recall; more would lengthen the model file, and hardly move a threshold


class StandIn(NamedTuple):
    """The model of one fold that stands in for a model of all the rows, and what its rules make of the fold's rows."""

    model: Model
    keys: Array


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


class HeldOutRows:
    def __init__(
        self, folds: Sequence[Fold], question: Question, roles: Roles, objective: type[Objective] | None
    ) -> None:
        self.folds = folds
        self.question = question
        self.schema = question.schema
        self.outcomes = Outcomes.joined([fold.outcomes for fold in folds])
        self.fold_of_row = np.repeat(np.arange(len(folds)), [len(fold.outcomes) for fold in folds])
        subjects = np.concatenate([fold.subjects for fold in folds]) if roles.group else None  # type: ignore[misc]
        self.sample = Sample.of(self.outcomes.weights, subjects, roles.weighting == "sampling")
        self._roles = roles
        self._objective_type = objective

    @cached_property
    def table(self) -> Dataset:
        columns = zip(*(fold.table.columns for fold in self.folds), strict=True)
        return replace(self.folds[0].table, columns=tuple(map(np.concatenate, columns)), weights=self.outcomes.weights)

    def stand_ins(self, positions: Sequence[int]) -> list[StandIn]:
        """From a position in each fold's front."""
        pairs = zip(self.folds, positions, strict=True)
        return [StandIn(fold.front.front_[position], fold.keys(position)) for fold, position in pairs]

    def _with_every_class(self, model: Model, probabilities: Array) -> Array:
        """A class that only the held-out rows have is as likely as half a row."""
        if len(model.schema.seen) == len(self.schema.seen):
            return probabilities
        full = np.full((len(probabilities), len(self.schema.seen)), 0.5 / self.sample.effective_rows())
        full[:, [self.schema.seen.index(code) for code in model.schema.seen]] = probabilities
        return full / full.sum(axis=1, keepdims=True)

    def predicted(self, stand_ins: Sequence[StandIn]) -> Predicted:
        """The probabilities are without class weights, which show only in the decisions."""
        outputs, decisions = [], []
        for model, keys in stand_ins:
            own = model.predictions(keys)
            decisions.append(self._with_every_class(model, own).argmax(axis=1))
            if model.class_weights:
                own = tilted(own, 1 / np.array(model.class_weights))
            outputs.append(self._with_every_class(model, own))
        outcomes, schema = self.outcomes, self.schema
        predicted = Predicted(outcomes.values, outcomes.spans, np.vstack(outputs), schema.positive)
        return predicted._replace(
            decisions=np.concatenate(decisions), horizons=schema.horizons, entries=outcomes.entries
        )

    def _ranks(self, scores: Array) -> Array:
        """From 0 to 1 within each fold. Between folds, scores differ by the luck of the deal, which is no ranking."""
        distinct, levels = np.unique(scores, return_inverse=True)
        cells = self.fold_of_row * len(distinct) + levels
        sums = np.bincount(cells, self.outcomes.weights, len(self.folds) * len(distinct)).reshape(len(self.folds), -1)
        shares = sums / sums.sum(axis=1, keepdims=True)
        return (shares.cumsum(axis=1) - shares / 2).round(9).ravel()[cells]

    def _levels(self, rows: Predicted, label: int) -> ScoreLevels:
        is_hit = rows.values == label
        return ScoreLevels.of(self._ranks(rows.predictions[:, label]), is_hit, ~is_hit, self.outcomes.weights)

    def _ranking(self, rows: Predicted) -> tuple[Figures, tuple[float, ...]]:
        """The leading figure again, from ranks within folds, if it is one of rank. Then the gains of two classes."""
        sample, weights = self.sample, self.outcomes.weights
        if rows.horizons:
            ranks = self._ranks(rows.predictions[:, 0])
            index = concordance(ranks, self.outcomes.spans_or_ones, rows.values, weights, rows.entries)
            return {"concordance": sample.interval(index, 0, 1)}, ()
        if self.schema.reporting.leading != "roc_area":
            return {}, ()
        if rows.positive is None:
            shares = np.bincount(rows.values, weights) / weights.sum()
            labels = np.flatnonzero(shares).tolist()
            areas = [self._levels(rows, label).roc_area().scaled(shares[label]) for label in labels]
            mean = Influenced(sum(area.value for area in areas), np.sum([area.influence for area in areas], axis=0))
            return {"roc_area": sample.interval(mean, 0, 1)}, ()
        levels = self._levels(rows, rows.positive)
        n_hits = sample.effective_rows(levels.row_hits)
        area = sample.interval(levels.roc_area(n_hits, sample.effective_rows(levels.row_others)), 0, 1)
        return {"roc_area": area, "gini": Interval(*(2 * end - 1 for end in area))}, _gains(levels, n_hits)

    @cached_property
    def _objective(self) -> Objective:
        assert self._objective_type is not None
        outcomes, schema = self.question.outcomes, self.schema
        totals = np.bincount(outcomes.values, outcomes.weights)
        factors = class_weights(self._roles.class_weight, schema.target, np.array(schema.seen), totals)
        return self._objective_type(factors, schema.positive)

    def loss(self, fold: Fold, stand_in: StandIn) -> float:
        """What the search made small, on one fold, times that fold's weight."""
        model, keys = stand_in
        if self.schema.is_scalar:
            loss = self.question.family.loss(fold.outcomes, model.scores(keys))  # type: ignore[attr-defined]
        else:
            sums = self.question.family.statistics(fold.outcomes)
            loss = self._objective.loss(sums, self._with_every_class(model, model.predictions(keys)))
        return loss * float(fold.outcomes.weights.sum())

    def _measure(self, model: Model, rows: Predicted, figures: dict[str, float]) -> float:
        """The held-out twin of `Model.measure`. A partial likelihood has none, since it grows with the rows."""
        if self.schema.is_scalar:
            return figures.get(model.measure.title.lower().replace("-", "_"), math.nan)
        if model.objective == "log_loss":
            outputs = tilted(rows.predictions, self._objective.class_weights)
        else:
            outputs = np.eye(len(self.schema.seen))[rows.decisions]
        return self._objective.figure(self._objective.loss(self.question.family.statistics(self.outcomes), outputs))

    def figures_on_all(self, model: Model) -> dict[str, float]:
        """Of one fold's model, on every fold's rows. They flatter it, but no more than they do the others."""
        with no_notes():
            stand_in = StandIn(model, model.keys(*model.columns(self.table)))
        return figures_in(self.schema.reporting, self.sample, self.predicted([stand_in]))

    def held_out(self, model: Model, rows: Predicted) -> HeldOut:
        """The figures of the model for which these predictions stand."""
        ranking, gains = self._ranking(rows)
        figures = figures_in(self.schema.reporting, self.sample, rows) | flattened(ranking)
        (measure,) = stored_figures({"measure": self._measure(model, rows, figures)}).values()
        n_fits = len({id(fold.front) for fold in self.folds})
        return HeldOut(n_fits, stored_figures(figures), measure, gains=gains)
