"""The one source of counts and probabilities, whether a search or a person wrote the rules."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.model import Model
from pyweka_moea.models.tally import Tally

M = TypeVar("M", bound=Model)


def estimate(draft: M, tally: Tally, objective: Objective) -> M:
    """The draft's rules, with the outcomes and training figures of the tallied rows.

    A search has its tally at hand. For other rows it is `Tally.of(draft.keys(*draft.columns(X)), ...)`.
    """
    model = draft.with_outcomes(tally, objective)
    shares = model.predictions(tally.keys)
    labels = shares.argmax(axis=1)
    leaning = objective.leaning(tally.sums, labels)
    return replace(
        model,
        training_accuracy=float(tally.sums[np.arange(len(labels)), labels].sum() / tally.sums.sum()),
        training_loss=objective.loss(tally.sums, shares),
        objective=objective.NAME,
        class_weights=tuple(leaning.tolist()) if leaning.max() > (1 + 1e-6) * leaning.min() else (),
        threshold=None,
        is_stale=False,
    )
