"""A rule list that is read for its probabilities: each rule is a band of risk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import tilted
from pyweka_moea.models.held_out import band_interval
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.printing.numbers import amount_text
from pyweka_moea.structure.spelling import spelt

LEAST_SHOWN = 0.05  # with more than two classes, less likely ones are left out of the print
MOST_RESCALINGS = 50


def _shrunk_risks(risks: Array, rows: Array, factor: float) -> Array:
    """The log-odds times the factor, with each class's then moved by Newton's method until its total is as it was."""
    wanted = rows @ risks
    shrunk = tilted(risks**factor, np.ones(len(wanted)))
    for _ in range(MOST_RESCALINGS):
        expected = rows @ shrunk
        hessian = np.diag(expected) - (rows * shrunk.T) @ shrunk
        # Adding to every class's score changes nothing, so a little on the diagonal pins the step down.
        step = np.linalg.solve(hessian + np.diag(1e-6 * expected), wanted - expected).clip(-1, 1)
        shrunk = tilted(shrunk, np.exp(step))
        if np.ptp(step) < 1e-3:
            break
    return shrunk


@dataclass(frozen=True, repr=False)
class RiskList(RuleList):
    FORM = "risk list"

    @cached_property
    def risks(self) -> Array:
        """`[rule, class]`: the probabilities without their class weights."""
        return tilted(self._outputs, 1 / np.array(self.class_weights or 1.0))

    def _shrinking(self, factor: float) -> dict[str, Any]:
        sums = self.bands().sums
        risks = _shrunk_risks(self.risks, sums.sum(axis=1), factor)
        return {"rules": self._rules_with(sums, tilted(risks, np.array(self.class_weights or 1.0)))}

    def _subject(self, position: int) -> int:
        """The class whose rate is given: the positive one, or among several the likeliest."""
        return int(self.risks[position].argmax()) if self.schema.positive is None else self.schema.positive

    def interval(self, position: int) -> tuple[float, float]:
        """Where the rule's rate on new rows should lie."""
        counts, label = self.rules[position].counts, self._subject(position)
        return band_interval(float(self.risks[position, label]), sum(counts), self.held_out)

    def _record(self, position: int) -> dict[str, Any]:
        counts, label = self.rules[position].counts, self._subject(position)
        figures = [np.nan] * 4
        if not self.is_stale:
            rate = counts[label] / sum(counts) if any(counts) else np.nan
            figures = [self.risks[position, label], rate, *self.interval(position)]
        named = dict(zip(("risk", "rate", "rate_low", "rate_high"), figures, strict=True))
        return super()._record(position) | {"risk_of": self.schema.class_labels[label]} | named

    def _heading(self) -> list[str]:
        positive = self.schema.positive
        lines = [f"# The first rule that fits a row gives its {'risk of each class' if positive is None else 'risk'}."]
        if not self.is_stale:
            lines.append("# After each rule: its training rows, and a 95 % interval for the rate on new rows.")
        return lines if positive is None else [*lines, f"Risk of {self.class_text(positive)}:"]

    def _outcome(self, position: int) -> str:
        risks = self.risks[position]
        if self.is_stale:
            return "risk"
        if self.schema.positive is not None:
            return f"risk {100 * risks[self.schema.positive]:.1f} %"
        shown = [label for label in np.argsort(-risks, kind="stable") if risks[label] >= min(LEAST_SHOWN, risks.max())]
        return "risk " + ", ".join(f"{100 * risks[k]:.1f} % {spelt(self.schema.class_names[k])}" for k in shown)

    def _evidence(self, position: int) -> str:
        counts = self.rules[position].counts
        if not any(counts):
            return "no rows"
        low, high = self.interval(position)
        hits = amount_text(counts[self._subject(position)])
        return f"{hits} of {amount_text(sum(counts))}; {100 * low:.1f} to {100 * high:.1f} %"
