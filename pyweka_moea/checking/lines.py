"""A model's lines as they print, and which of the checked rows meet each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import tilted
from pyweka_moea.models.card import Card
from pyweka_moea.models.card_layout import card_layout
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.rule_list import FirstMatch


@dataclass(frozen=True, eq=False)
class CheckedLine:
    """A list's rule, with the rows that it decides, or a line of points, with the rows that meet it."""

    number: int
    rule: Rule
    conditions: str
    sums: tuple[float, ...]  # of its training rows, if the model records them
    name: str  # by which a reader finds it in the print
    points: float | None = None  # as a card prints them
    is_unless: bool = False  # the points go to the rows that do not meet the rule

    def training_rows(self, model: Model) -> float:
        return float(model.family.rows(np.array(self.sums))) if self.sums else math.nan


def votes_of(model: Model) -> list[tuple[Rule, Array]]:
    """Voting rules as lines of points: each condition, and what each class gains by it."""
    votes = sorted(model.scoring().lines.items(), key=lambda line: [c.attribute for c in line[0]])
    return [(Rule(premise, int(gains.argmax())), gains) for premise, gains in votes if np.ptp(gains)]


def keys_of(model: Model, rows: CheckedRows) -> Array:
    """A whole number for each row, which settles its prediction: its rule, its total, or a hash of its totals."""
    if isinstance(model, FirstMatch):
        keys = np.zeros(len(rows), np.int32)
        for position, rule in reversed(list(enumerate(model.rules))):
            keys += (position - keys) * rows.terms(rule, model.schema)
        return keys
    factors = np.random.default_rng(0).integers(2**48, size=len(model.schema.seen))
    gains: list[tuple[Rule, Any]]
    if not isinstance(model, Card):
        gains = [(rule, gains @ factors) for rule, gains in votes_of(model)]
    elif model.schema.n_scores > 1:
        gains = [(rule, rule.points * factors[rule.label]) for rule in model.rules]
    else:
        gains = [(rule, np.int32(rule.points)) for rule in model.rules]
    keys = np.zeros(len(rows), np.result_type(np.int32, *{gain.dtype for _, gain in gains}))
    for rule, gain in gains:
        keys += gain * rows.terms(rule, model.schema)
    return keys


def true_outputs(model: Model, outputs: Array) -> Array:
    """Without the class weights by which probabilities lean."""
    leans = model.class_weights and model.has_probabilities
    return tilted(outputs, 1 / np.array(model.class_weights)) if leans else outputs


def training_sums(model: Model) -> Array | None:
    """Over all the training rows, if the model knows them."""
    if (bands := model.bands()) is not None:
        return bands.sums.sum(axis=0)
    return next((np.array(rule.counts) for rule in model.rules if rule.counts and not rule.attributes), None)


def lines_of(model: Model) -> list[CheckedLine]:
    if isinstance(model, Card):
        layout = card_layout(model)
        lines = []
        for number, one in enumerate((line for line in layout.lines if line.rule.attributes), 1):
            sums = tuple(layout.sums_of(one)) if one.rule.counts else ()
            lines.append(
                CheckedLine(number, one.rule, layout.premise(one), sums, layout.name(one), one.points, one.is_unless)
            )
        return lines
    if isinstance(model, FirstMatch):
        texts = [model.premise(rule) or "ELSE" for rule in model.rules]
        pairs = enumerate(zip(model.rules, texts, strict=True), 1)
        return [CheckedLine(number, rule, text, rule.counts, f"R{number}: {text}") for number, (rule, text) in pairs]
    rules = [rule for rule, _ in votes_of(model)] if model.rules else []
    return [
        CheckedLine(n, rule, model.premise(rule), (), model.premise(rule) or "always")
        for n, rule in enumerate(rules, 1)
    ]
