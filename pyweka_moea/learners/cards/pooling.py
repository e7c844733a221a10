"""Which class each score stands for. Of very many classes, the rarer share one score, so that the search stays quick.

Classes with no lines keep their proportions in every row. So they act on the others exactly as one class would.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.classes import Classes

POOL = -1  # in place of a class, for the first score
FEWEST_OWN_SCORES = 40


class ClassScores(NamedTuple):
    labels: list[int]  # by score: the label of its rules, or POOL
    pooled: dict[int, float]  # the log of each pooled class's share of the pool

    @property
    def offsets(self) -> Array:
        """By score: what turns it into a class's. The pool's becomes that of its commonest class."""
        return max(self.pooled.values(), default=0.0) * (np.array(self.labels) == POOL)

    def starts(self, points: list[int], scale: float) -> dict[int, int]:
        """Each class's starting points, from those of the scores with their `offsets`."""
        starts = dict(zip(self.labels, points, strict=True))
        pool, offset = starts.pop(POOL, 0), self.offsets[0]
        return starts | {label: pool + round((share - offset) / scale) for label, share in self.pooled.items()}

    def pooled_training(self, training: Training) -> Training:
        """With scores for labels. Its classes have no weights, since the pool has no single one."""
        of_class = np.zeros(training.n_classes, training.labels.dtype)
        of_class[self.labels[1:]] = range(1, len(self.labels))
        labels = of_class[training.labels]
        n_scores = len(self.labels)
        return replace(
            training, family=Classes(n_scores), labels=labels, values=labels, class_weights=np.ones(n_scores)
        )


def scores_for(training: Training, max_conditions: int, written_labels: Iterable[int]) -> ClassScores:
    """The commonest classes keep their own scores: at least as many as a card could give lines to."""
    n_classes = len(training.schema.seen)
    if training.family.n_scores == 1:
        return ClassScores([training.schema.positive or 0], {})
    costs = training.class_costs
    commonest = np.argsort(-costs, kind="stable")[: max(FEWEST_OWN_SCORES, max_conditions)]
    own = sorted({*commonest.tolist(), *written_labels})
    rest = np.setdiff1d(np.arange(n_classes), own)
    if len(rest) < 2:
        return ClassScores(list(range(n_classes)), {})
    costs = costs[rest].clip(min=1e-300)
    return ClassScores([POOL, *own], dict(zip(rest.tolist(), np.log(costs / costs.sum()).tolist(), strict=True)))
