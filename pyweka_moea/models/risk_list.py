"""A rule list that is read for its probabilities: each rule is a band of risk."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import tilted
from pyweka_moea.metrics.intervals import wilson_interval
from pyweka_moea.models.model import amount_text
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.structure.spelling import spelt

LEAST_SHOWN = 0.05  # with more than two classes, less likely ones are left out of the print


@dataclass(frozen=True, repr=False)
class RiskList(RuleList):
    FORM = "risk list"

    @cached_property
    def _risks(self) -> Array:
        """The probabilities without their class weights."""
        return tilted(self._probabilities, 1 / np.array(self.class_weights or 1.0))

    def _subject(self, position: int) -> int:
        """The class whose rate is given: the positive one, or among several the likeliest."""
        return int(self._risks[position].argmax()) if self.schema.positive is None else self.schema.positive

    def _record(self, position: int) -> dict[str, Any]:
        counts, label = self.rules[position].counts, self._subject(position)
        rate = counts[label] / sum(counts) if any(counts) else np.nan
        low, high = wilson_interval(counts[label], sum(counts))
        figures = {"rate": rate, "rate_low": low, "rate_high": high}
        risk = {"risk_of": self.schema.class_labels[label], "risk": self._risks[position, label]}
        return super()._record(position) | risk | (dict.fromkeys(figures, np.nan) if self.is_stale else figures)

    def _heading(self) -> str:
        subject = "each class" if self.schema.positive is None else self.class_text(self.schema.positive)
        heading = f"The first rule that fits a row gives its risk of {subject}."
        counted = "\nIn brackets: the rate among its training rows, and that rate's 95 % interval."
        return heading if self.is_stale else heading + counted

    def _outcome(self, position: int) -> str:
        risks = self._risks[position]
        if self.schema.positive is not None:
            return f"risk {100 * risks[self.schema.positive]:.1f} %"
        shown = [label for label in np.argsort(-risks, kind="stable") if risks[label] >= min(LEAST_SHOWN, risks.max())]
        return "risk " + ", ".join(f"{100 * risks[k]:.1f} % {spelt(self.schema.class_names[k])}" for k in shown)

    def _evidence(self, position: int) -> str:
        counts = self.rules[position].counts
        hits, rows = counts[self._subject(position)], sum(counts)
        if rows == 0:
            return "no rows"
        low, high = wilson_interval(hits, rows)
        interval = f"{100 * low:.1f} to {100 * high:.1f}"
        return f"{amount_text(hits)} of {amount_text(rows)} = {100 * hits / rows:.1f} %, {interval}"
