"""The one source of counts and predictions, whether a search or a person wrote the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.models.model import Model
from pyweka_moea.models.tally import Tally
from pyweka_moea.schema.profile import Profile, tenths

M = TypeVar("M", bound=Model)
MOST_PROFILED_CLASSES = 30  # with more, a profile counts only rows


def estimate(draft: M, tally: Tally, objective: Objective | None = None) -> M:
    """The draft's rules, with the outcomes and training figures of the tallied rows.

    A search has its tally at hand. For other rows it is `Tally.of_outcomes(draft.keys(*draft.columns(X)), ...)`.
    Only classes have an objective, and it is the log-loss unless another is given.
    """
    objective = objective or LogLoss(np.ones(len(draft.schema.seen)))
    model = draft.with_outcomes(tally, objective)
    model = replace(model, threshold=None, held_out=None, shrinkage=1.0, widening=1.0, is_stale=False)
    if model.schema.is_scalar:
        of_row, outcomes, _ = tally.rows()
        loss = model.scalar_family.loss(outcomes, model.scores(tally.keys)[of_row])
        return replace(model, training_loss=loss, training_accuracy=0.0, objective=model.schema.family)
    probabilities, sums = model.tallied(tally)
    labels = probabilities.argmax(axis=1)
    weights = objective.leaning(sums, labels)
    return replace(
        model,
        training_accuracy=float(sums[np.arange(len(labels)), labels].sum() / sums.sum()),
        training_loss=objective.loss(sums, probabilities),
        objective=objective.NAME,
        class_weights=tuple(weights.tolist()) if weights.max() > (1 + 1e-6) * weights.min() else (),
    )


def with_profiles(models: Sequence[M], data: Dataset, outcomes: Outcomes) -> list[M]:
    """The models of one front, knowing how their training rows were spread over each attribute that they use."""
    schema = models[0].schema
    bounds: dict[int, set[float]] = {index: set() for model in models for index in model.used_attributes}
    for rule in {rule for model in models for rule in model.structure}:
        for condition in rule.conditions + tuple(rule.slope.conditions() if rule.slope else ()):
            bounds[condition.attribute].update(condition.bounds)
    family = schema.family_of(outcomes)
    if schema.n_scores > MOST_PROFILED_CLASSES:
        family = Classes(1)
        outcomes = Outcomes(np.zeros(len(outcomes), int), outcomes.weights)
    columns, _ = schema.columns(data, sorted(bounds))
    for index, cuts in tenths(schema.attributes, columns, outcomes.weights).items():
        bounds[index].update(cuts)
    profiles = {i: Profile.of(schema.attributes[i], columns[i], bounds[i], family, outcomes) for i in sorted(bounds)}
    schema = replace(schema, profiles=profiles)
    return [replace(model, schema=schema) for model in models]
