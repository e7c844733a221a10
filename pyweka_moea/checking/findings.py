"""What the rows show of each model of a front."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea.checking.figures import Ranking, confusion_of, figures_of
from pyweka_moea.checking.lines import Line, lines_of, shift_of, training_counts
from pyweka_moea.checking.rows import Rows
from pyweka_moea.checking.stability import Stability
from pyweka_moea.data.dataset import Array
from pyweka_moea.models.front import UNSEALED, Front
from pyweka_moea.models.model import STALE, Model

FEW_ROWS = 30


def with_nulls(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: with_nulls(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(with_nulls, value))
    return None if isinstance(value, float) and not np.isfinite(value) else value


@dataclass(frozen=True, eq=False)
class Finding:
    model: Model
    figures: dict[str, float]
    confusion: Array
    lines: list[Line]
    ranking: Ranking  # by the probability of the class in focus


def finding_of(model: Model, rows: Rows, positive: int | None, focus: int) -> Finding:
    # A classifier of Weka's has no rules of ours, and may need the table's own texts.
    shares = (
        model.predictions(model.keys(rows.columns, len(rows.labels))) if model.rules else model.distribution(rows.table)
    )
    confusion, lines = confusion_of(model.decide(shares), rows), lines_of(model, rows, positive)
    figures = figures_of(shares, confusion, rows, positive) | shift_of(model, lines, shares, rows)
    return Finding(model, figures, confusion, lines, Ranking.of(shares, rows, focus))


@dataclass(frozen=True, eq=False)
class Findings:
    """Sums alone: it keeps no row."""

    front: Front
    source: str
    positive: int | None
    focus: int  # the class of the plots: the positive one, or else the rarest here
    each: list[Finding]
    stability: Stability | None

    @property
    def chosen(self) -> Finding:
        return self.each[self.front.chosen]

    @property
    def counts(self) -> Array:
        return self.chosen.confusion.sum(axis=1)

    @property
    def fingerprint(self) -> str:
        """Ties a signed card to a model file."""
        return hashlib.sha256(str(self.chosen.model).encode(errors="replace")).hexdigest()[:12]

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        model, trained, names = (
            self.chosen.model,
            training_counts(self.chosen.model),
            self.front.model_.schema.class_names,
        )
        cautions = [STALE.replace("`", "")] if model.is_stale and model.rules else []
        cautions += [UNSEALED] * self.front.was_unsealed
        rows = [(line.training.rows, line.now.rows) for line in self.chosen.lines if np.isfinite(line.training.rows)]
        if trained is not None and np.allclose(trained, self.counts) and all(np.isclose(*pair) for pair in rows):
            cautions.append("These look like the rows that the model was trained on, so the figures flatter it.")
        if self.counts[self.focus] < FEW_ROWS:
            few = f"{self.counts[self.focus]:g}"
            cautions.append(f"The class {names[self.focus]} has only {few} of these rows, so its figures are rough.")
        if not model.has_probabilities:
            cautions.append("This model gives no probabilities but 0 and 1, so its log-loss says little.")
        elif model.class_weights:
            cautions.append(
                "The model's probabilities are weighted by class. Log-loss, the Brier score and the threshold are of "
                "those; risks and rates are the true ones."
            )
        return cautions

    def front_records(self) -> list[dict[str, Any]]:
        return [
            {
                "model": index,
                "chosen": index == self.front.chosen,
                "picks": ", ".join(name for name, position in self.front.picks.items() if position == index),
                "rules": finding.model.n_rules,
                "conditions": finding.model.n_conditions,
                **finding.figures,
            }
            for index, finding in enumerate(self.each)
        ]
