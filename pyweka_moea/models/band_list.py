"""A list for a number, a count or the time to an event: each rule is a band with one score."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.model import Rule, require
from pyweka_moea.models.rule_list import FirstMatch
from pyweka_moea.models.tally import Tally
from pyweka_moea.printing.numbers import counted, digits_text
from pyweka_moea.structure.spelling import commented

PRINTED_DIGITS = 12  # a value is already short; this hides only the rounding of exp(log(value))


@dataclass(frozen=True, repr=False)
class BandList(FirstMatch):
    FORM = "band list"
    RULE_FIELDS = ("score", "counts", "details")

    @cached_property
    def _scores(self) -> Array:
        return np.array([rule.score for rule in self.rules])

    @cached_property
    def _details(self) -> Array:
        return np.array([rule.details for rule in self.rules])

    @cached_property
    def _outputs(self) -> Array:
        return self.family.outputs(self._scores[None], self._details)

    def scores(self, keys: Array) -> Array:
        return self._scores[keys]

    def details(self, keys: Array) -> Array:
        return self._details[keys]

    def with_outcomes(self, tally: Tally, objective: Objective) -> Self:
        settled = tally.settled(tally.keys, self.n_rules, lambda family, sums: family.estimate(sums))
        of_row, outcomes, family = settled.rows()
        scores = np.array([family.short(score) for score in family.estimate(settled.sums)])
        family = family.refitted(outcomes, scores[of_row]).stored()
        sums = family.sums(outcomes, of_row, self.n_rules).tolist()
        family, details = family.banded(outcomes, scores[of_row], of_row, self.n_rules)
        bands = zip(self.rules, scores.tolist(), sums, details.tolist(), strict=True)
        rules = tuple(Rule(r.conditions, counts=tuple(n), score=score, details=tuple(d)) for r, score, n, d in bands)
        return replace(self, rules=rules, fitted_family=family)

    def _shrinking(self, factor: float) -> dict[str, Any]:
        family, sums = self.scalar_family, self.bands().sums
        scores = [family.short(score) for score in family.recentred(factor * self._scores, sums)]
        rules = tuple(replace(rule, score=score) for rule, score in zip(self.rules, scores, strict=True))
        return {"rules": rules, "fitted_family": family.for_shrunk(np.array(scores), sums, factor)}

    def _widening(self, factor: float) -> dict[str, Any]:
        details = self.family.widened(self._details, factor).tolist()
        return {"rules": tuple(replace(r, details=tuple(d)) for r, d in zip(self.rules, details, strict=True))}

    def check(self) -> None:
        super().check()
        require(
            self.is_stale or all(len(rule.counts) == self.family.n_statistics for rule in self.rules),
            "a rule lacks its counts",
        )

    def _record(self, position: int) -> dict[str, Any]:
        family = self.scalar_family
        names = [*family.output_names, "covered", "observed"]
        if self.is_stale:
            return dict.fromkeys(names, np.nan)
        sums = np.array(self.rules[position].counts)
        return dict(
            zip(names, [*self._outputs[position], family.rows(sums), float(family.observed(sums))], strict=True)
        )

    def _heading(self) -> list[str]:
        return [f"# The first rule that fits a row gives its {self.scalar_family.NOUN}. Counts are of training rows."]

    def _outcome(self, position: int) -> str:
        family = self.scalar_family
        if self.is_stale:
            return family.NOUN
        return f"{family.NOUN} {digits_text(family.value(self.rules[position].score), PRINTED_DIGITS)}"

    def _evidence(self, position: int) -> str:
        sums = np.array(self.rules[position].counts)
        comments = self.scalar_family.rule_comments(self._outputs[position], sums, self._details[position])
        return "; ".join([*comments, counted(float(self.family.rows(sums)), "row")])

    def _notes(self) -> list[str]:
        formula = [] if self.is_stale else commented(*self.scalar_family.list_formula())
        return formula + super()._notes()
