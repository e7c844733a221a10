"""The rows on which a card is fitted: their lines' terms, and their targets under the family as it was last fitted."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.links import Targets
from pyweka_moea.learners.cards.vocabulary import Test, Vocabulary
from pyweka_moea.solvers import newton
from pyweka_moea.structure.slope import Slope

# The prior on a line's coefficient is worth so many average rows. More suits weak effects, and less strong ones.
PRIOR_ROWS = 28
LEAST_RIDGE = 4.0  # a row tells little of a rare event, but its log-odds ratios are no larger for that
FULL_PRIOR_ROWS = 150  # on fewer rows the prior is weaker in proportion, or it would outweigh plain evidence
KEPT_CELLS = 2**24  # of the terms that were last used: it trades memory for time


class CardRows:
    """In a sample, a row counts in the loss for all the rows that it `stands_for`, and its weight is its own."""

    def __init__(self, training: Training, vocabulary: Vocabulary, stands_for: Array | float = 1.0) -> None:
        self.training = training
        self.vocabulary = vocabulary
        self.stands_for = stands_for
        self.family = training.family
        self._outcomes = replace(training.outcomes, weights=training.costs * stands_for)
        self._total_weight = float(self._outcomes.weights.sum())
        self._columns = np.ascontiguousarray(training.codes.T)
        self.terms = lru_cache(1 + KEPT_CELLS // len(self))(self._terms)
        self.steps = cache(self._steps)
        self.refit_family(np.zeros(len(self)))
        self.is_family_fitted = self.family is not training.family  # whether it has a part that depends on the card
        self.n_scores = self.family.link.n_scores(self.targets)
        self.luck = self._luck()
        self._prior_part = min(1.0, float(training.weights.sum()) / FULL_PRIOR_ROWS)
        self.least_ridge = self._prior_part * self.luck * LEAST_RIDGE

    def __len__(self) -> int:
        return len(self.training.labels)

    def _luck(self) -> float:
        """How many times as much a line gains by luck as it would if no class or row counted for more than it is."""
        link = self.family.link
        scores = newton.intercepts(link, self.targets).coefficients[:, None].repeat(len(self), axis=1)
        _, gradients, hessians, _ = link.derivatives(self.targets, scores)
        return max(1.0, float((gradients**2 / self.training.weights).sum() / (hessians.sum() + 1e-9)))

    @cached_property
    def statistics(self) -> Array:
        return self.training.family.statistics(self.training.outcomes)

    def refit_family(self, standard_scores: Array, is_robust: bool = True) -> None:
        """Fit the variance, dispersion or baseline hazard. That changes every loss, so earlier ones no longer hold."""
        scores = self.family.natural(standard_scores.astype(np.float64))
        outcomes = self.family.winsorised(self._outcomes, scores) if is_robust else self._outcomes.under(scores)
        self.family = self.family.refitted(outcomes, scores)
        targets = self.family.targets(self.family.statistics(outcomes))
        self.targets = Targets(*(np.ascontiguousarray(array, np.float32) for array in targets))
        # The Hessian of the empty card: the rows, times the variance of an outcome.
        self.information = float(newton.intercepts(self.family.link, targets).by_group.hessians.mean())

    @property
    def ridge(self) -> float:
        return max(self.least_ridge, self._prior_part * PRIOR_ROWS * self.information / self._total_weight)

    def _terms(self, tests: tuple[Test, ...]) -> Array:
        if len(tests) == 1:
            return self.vocabulary.heights(tests[0]).take(self._columns[tests[0].feature])
        return self.terms(tests[:1]) * self.terms(tests[1:]) if tests else np.ones(len(self), np.float32)

    def _steps(self, position: int, slope: Slope) -> Array:
        """How many of the slope's steps each row reaches on that feature."""
        steps = np.zeros(len(self), np.uint8)
        for threshold in slope.thresholds:
            steps += self.training.numbers[position] >= threshold
        return steps
