"""A scorecard for many classes: each has its own lines and total, and the highest total wins."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.families.links import softmax
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.card import MOST_POINTS, TIE_BREAK, Card, blocks, is_joint, is_own, is_tested, most_steps
from pyweka_moea.models.card_from_zero import classes_from_zero
from pyweka_moea.models.card_layout import CardLayout
from pyweka_moea.models.model import Rule, require
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers.newton import RIDGE
from pyweka_moea.solvers.scale import shared_scale, short_scale
from pyweka_moea.structure.spelling import commented, spelt


@dataclass(frozen=True, repr=False)
class ClassScorecard(Card):
    """The probabilities are the softmax of `scale` times the classes' totals."""

    @cached_property
    def _gains(self) -> Array:
        """`[class, column of the keys]`: the points."""
        gains = np.zeros((len(self.schema.seen), 1 + self.key_columns.max()))
        for rule, column in zip(self.rules, self.key_columns, strict=True):
            gains[rule.label, column] += rule.points
        return gains

    @property
    def _start(self) -> Array:
        return -TIE_BREAK * np.arange(len(self.schema.seen)) / self.scale

    def totals_of(self, keys: Array) -> Array:
        """`[class, row]`."""
        return np.hstack([self._gains @ keys[block].T.astype(float) for block in blocks(keys)])

    def predictions(self, keys: Array) -> Array:
        return softmax(self.scale * (self.totals_of(keys) + self._start[:, None])).T

    def points(self, X: Any) -> Array:
        """Each row's total for each class, in the order of `classes_`."""
        totals = self.totals_of(self.keys(*self.columns(X))).astype(np.int64)
        return totals[self.schema.sorted_order].T if len(totals) > 1 else totals[0]

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        card = self._counted(tally, 0)
        gains, kinds, n_alike = np.unique(card._gains, axis=0, return_inverse=True, return_counts=True)
        costs = tally.sums @ ((kinds[:, None] == np.arange(len(gains))) * objective.class_weights[:, None])
        totals = np.hstack([gains @ tally.keys[block].T.astype(float) for block in blocks(tally.keys)])
        ridge = RIDGE * float(np.sum(card.prior_points**2))
        return replace(card, scale=shared_scale(totals, self.family.targets(costs), ridge, self.scale, n_alike))

    def lifted(self, kept: Collection[int] = (), most_start: int = MOST_POINTS) -> Self:
        """The starts that lag too far are raised: those of rare pooled classes, or one that rounding has moved."""
        printed, starts = self.from_zero(kept), [0] * len(self.schema.seen)
        for rule in printed.rules:
            if not is_tested(rule) or (is_joint(rule) and rule.points < 0):  # that part prints with `unless`
                starts[rule.label] += rule.points * most_steps(rule)
        least = max(starts) - most_start
        raises = (Rule((), label, points=least - start) for label, start in enumerate(starts) if start < least)
        return replace(self, rules=(*self.rules, *raises), given_prior=tuple(printed.prior_points.tolist()))

    def from_zero(self, kept: Collection[int] = ()) -> Self:
        return replace(self, rules=tuple(classes_from_zero(self, kept)), given_prior=None)

    def _shrinking(self, factor: float) -> dict[str, Any]:
        return {"scale": short_scale(self.scale * factor)}

    def bands(self) -> None:
        return None

    def check(self) -> None:
        super().check()
        is_counted = all(
            len(rule.counts) == len(self.schema.seen) or (is_own(rule) and len(rule.counts) == 1) for rule in self.rules
        )
        require(self.is_stale or is_counted, "a line lacks a count for each class")

    def _arithmetic(self) -> dict[str, Any]:
        premises, rules = zip(*self._expanded(), strict=True)
        gains = np.zeros((len(rules), len(self.schema.seen)))
        gains[np.arange(len(rules)), [rule.label for rule in rules]] = [rule.points for rule in rules]
        lines = {"premises": list(premises), "combination": "SUM", "outcomes": gains}
        return lines | {"start": self._start, "sharpness": self.scale}

    def explain(self, X: Any) -> list[str]:
        """For each row: the two highest totals, and the lines that it meets, those with the most points first."""
        columns, n_rows = self.columns(X)
        totals = self.totals_of(self.keys(columns, n_rows)).astype(int)
        leaders = np.argsort(-totals, axis=0, kind="stable")[:2].T
        names = self.schema.class_names
        verdicts = [", ".join(f"{names[k]} {totals[k, row]}" for k in pair) for row, pair in enumerate(leaders)]
        return list(map(": ".join, zip(verdicts, CardLayout(self).met_lines(columns, n_rows), strict=True)))

    def explaining_numbers(self, X: Any) -> dict[str, Array]:
        """The winner's total."""
        points = self.points(X)
        return {"points": points if points.ndim == 1 else points.max(axis=1)}

    def _lines(self, every_total: bool) -> list[str]:
        lines, layout = self.instructions("The highest total wins."), CardLayout(self)
        for label in self.labels:
            lines += ["", f"Points for {self.class_text(label)}:", *layout.text_lines(label)]
        lines += layout.label_notes()
        if self.is_stale:
            return lines
        odds = f"Each class's probability is in proportion to exp({number_text(self.scale)} * its total)."
        order = f"Of equal totals, the first in this order wins: {', '.join(map(spelt, self.schema.class_names))}."
        return [*lines, "", *commented(odds, order)]
