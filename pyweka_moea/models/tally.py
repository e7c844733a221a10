"""Rows, summed by what a model makes of them."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.family import Family, ScalarFamily
from pyweka_moea.families.outcomes import Outcomes

MOST_TURNS = 40
MOST_REACH = 4.0  # in turns, of one extrapolation: further is quicker where it is right, and may overshoot
SETTLED = 2e-5  # in standard scores


class Bands(NamedTuple):
    """The training rows, in groups that each get one prediction."""

    predictions: Array  # [group, output]
    sums: Array


class _Turn(NamedTuple):
    scores: Array
    change: Array  # about its mean, since a baseline or the cut points take over any common shift


def _extrapolated(earlier: _Turn, last: _Turn) -> Array:
    """Anderson's acceleration. Each turn closes much the same part of the gap, so two show where they are heading."""
    slowing = earlier.change - last.change
    reach = np.clip(last.change @ slowing / max(slowing @ slowing, 1e-300), 0, MOST_REACH)
    return last.scores + reach * (last.scores - earlier.scores)


class Tally(NamedTuple):
    """Rows with one key get one prediction. A key is a rule's position, a card's terms, or each class's votes.

    Classes need only the first two fields. The other families' variance or baseline depends on each row's score.
    """

    keys: Array
    sums: Array  # [key, statistic]
    of_row: Array | None = None  # each row's position among the keys
    outcomes: Outcomes | None = None
    family: Family | None = None

    @classmethod
    def of_outcomes(cls, keys: Array, outcomes: Outcomes, family: Family) -> Self:
        """From each row's key, which may be a whole number or a row of them."""
        columns = keys.reshape(len(keys), -1).T
        order = np.lexsort(columns[::-1])
        is_first = np.ones(len(keys), bool)
        is_first[1:] = np.diff(columns[:, order]).any(axis=0)
        of_row = np.empty(len(keys), np.int64)
        of_row[order] = np.cumsum(is_first) - 1
        return cls(keys[order[is_first]], family.sums(outcomes, of_row, int(is_first.sum())), of_row, outcomes, family)

    @classmethod
    def of(cls, keys: Array, labels: Array, weights: Array, n_classes: int) -> Self:
        return cls.of_outcomes(keys, Outcomes(labels, weights), Classes(n_classes))

    def rows(self) -> tuple[Array, Outcomes, ScalarFamily]:
        assert self.of_row is not None and self.outcomes is not None and isinstance(self.family, ScalarFamily)
        return self.of_row, self.outcomes, self.family

    def settled(self, group_of_key: Array, n_groups: int, scores_of: Callable[[ScalarFamily, Array], Array]) -> Self:
        """Summed by group, under the family that agrees with the scores which `scores_of(family, sums)` gives them.

        Scores and family are fitted in turn. They start from no model, so that the search's last state cannot show.
        """
        of_row, outcomes, family = self.rows()
        groups = group_of_key[of_row]
        scores = np.full(n_groups, family.centre)
        earlier = None
        for _ in range(MOST_TURNS):
            outcomes = outcomes.under(scores[groups])
            family = family.refitted(outcomes, scores[groups])
            sums = family.sums(outcomes, groups, n_groups)
            fitted = scores_of(family, sums)
            if np.ptp(fitted - scores) <= SETTLED * family.spread:
                break
            turn = _Turn(fitted, fitted - scores - np.mean(fitted - scores))
            scores = _extrapolated(earlier, turn) if earlier else fitted
            earlier = turn
        return type(self)(np.arange(n_groups), sums, groups, outcomes, family)
