"""Each rule's rows and rate, in training and now, and how far the rows have moved between rules or scores."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from pyweka_moea.checking.figures import ratio
from pyweka_moea.checking.rows import Rows
from pyweka_moea.data.dataset import Array
from pyweka_moea.export.scoring import Premise
from pyweka_moea.metrics.intervals import wilson_interval
from pyweka_moea.models.model import Model, Rule

SCORE_BANDS = 10
EMPTY_BAND_ROWS = 0.5  # added to every band, so that an empty one has a logarithm


class Rate(NamedTuple):
    rows: float = np.nan
    share: float = np.nan  # of all the rows
    rate: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, counts: Array, label: int, n_rows: float) -> Self:
        hits, rows = float(counts[label]), float(counts.sum())
        return cls(rows, ratio(rows, n_rows), ratio(hits, rows), *(wilson_interval(hits, rows) if rows else ()))


@dataclass(frozen=True, eq=False)
class Line:
    """A list's rule, with the rows that it decides, or a line of points, with the rows that meet it."""

    number: int
    premise: Premise
    text: str
    outcome: Array  # each class's probability, or its points
    label: int  # the class whose rate is given
    training: Rate
    now: Rate

    @property
    def is_flagged(self) -> bool:
        """The two intervals do not overlap, which chance alone seldom brings about."""
        return bool(self.now.high < self.training.low or self.now.low > self.training.high)

    def record(self, labels: list[Any]) -> dict[str, Any]:
        training = {f"training_{key}": value for key, value in self.training._asdict().items()}
        own = {"rule": self.number, "conditions": self.text, "class": labels[self.label]}
        return own | training | self.now._asdict() | {"flagged": self.is_flagged}


def training_counts(model: Model) -> Array | None:
    """Each class's training weight, if the model knows it."""
    if model.is_stale:
        return None
    if (bands := model.bands()) is not None:
        return bands.sums.sum(axis=0)
    return next((np.array(rule.counts) for rule in model.rules if rule.counts and not rule.conditions), None)


def lines_of(model: Model, rows: Rows, positive: int | None) -> list[Line]:
    if not model.rules:
        return []
    scoring, trained = model.scoring(), training_counts(model)
    parts: list[tuple[Premise, Array, int, tuple[float, ...]]]
    if scoring.combination == "VOTE":
        votes = sorted(scoring.lines.items(), key=lambda line: [c.attribute for c in line[0]])
        parts = [(premise, gains, int(gains.argmax()), ()) for premise, gains in votes if np.ptp(gains)]
    else:
        parts = [
            (r.conditions, gains, r.label, r.counts) for r, gains in zip(model.rules, scoring.outcomes, strict=True)
        ]
    lines: list[Line] = []
    waiting, n_rows = np.ones(len(rows.labels), bool), rows.weights.sum()
    for premise, outcome, own_label, counts in parts:
        if not (premise or outcome.any()):
            continue
        met, label = rows.meeting(premise) & waiting, own_label if positive is None else positive
        if scoring.is_list:
            waiting &= ~met
        text = model.premise(Rule(premise, label)) or ("ELSE" if scoring.is_list else "always")
        if premise and premise[-1].if_missing and "missing" not in text:  # voting rules leave it to their table
            text += " or missing"
        then = Rate.of(np.array(counts), label, trained.sum()) if counts and trained is not None else Rate()
        lines.append(
            Line(len(lines) + 1, premise, text, outcome, label, then, Rate.of(rows.counts(met), label, n_rows))
        )
    return lines


def _score_bands(model: Model, shares: Array, rows: Rows) -> tuple[Array, Array] | None:
    """The weight in each of up to ten bands of score, cut to be as equal in training as the scores allow."""
    bands = model.bands()
    if bands is None:
        return None
    order = np.argsort(bands.predictions[:, 1])
    levels, weights = bands.predictions[order, 1], bands.sums[order].sum(axis=1)
    tenth = (SCORE_BANDS * (weights.cumsum() - weights / 2) / weights.sum()).astype(int)
    cuts = ((levels[1:] + levels[:-1]) / 2)[np.diff(tenth) > 0]
    then = np.bincount(np.searchsorted(cuts, levels), weights, len(cuts) + 1)
    return then, np.bincount(np.searchsorted(cuts, shares[:, 1]), rows.weights, len(cuts) + 1)


def shift_of(model: Model, lines: list[Line], shares: Array, rows: Rows) -> dict[str, float]:
    """The population stability index, what chance alone gives it on average, and the share of rows that have moved."""
    groups = None
    if training_counts(model) is not None:
        by_rule = np.array([line.training.rows for line in lines]), np.array([line.now.rows for line in lines])
        groups = by_rule if model.scoring().is_list else _score_bands(model, shares, rows)
    if groups is None or not groups[0].any():
        return dict.fromkeys(("shift", "shift_by_chance", "moved"), np.nan)
    then, now = ((group + EMPTY_BAND_ROWS) / (group + EMPTY_BAND_ROWS).sum() for group in groups)
    return {
        "shift": float((now - then) @ np.log(now / then)),
        "shift_by_chance": float((len(now) - 1) * sum(1 / group.sum() for group in groups)),
        "moved": float(np.abs(groups[0] / groups[0].sum() - groups[1] / groups[1].sum()).sum() / 2),
    }
