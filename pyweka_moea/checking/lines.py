"""A model's lines as they print, and which of the checked rows meet each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import Array
from pyweka_moea.families.objectives.objective import tilted
from pyweka_moea.models.card import Card
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.rule_list import FirstMatch


@dataclass(frozen=True, eq=False)
class Line:
    """A list's rule, with the rows that it decides, or a line of points, with the rows that meet it."""

    number: int
    rule: Rule
    text: str
    name: str  # by which a reader finds it in the print
    training_rows: float  # NaN if the model does not record them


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


def _counts(card: Card, rule: Rule) -> Array | tuple[float, ...]:
    """A bin may stand for several of the rules that were counted."""
    if rule.counts:
        return rule.counts
    (condition,) = rule.conditions
    index = condition.attribute
    return card.schema.profiles[index].sums_where(condition, card.schema.attributes[index])


def lines_of(model: Model) -> list[Line]:
    if isinstance(model, FirstMatch):
        rules = [(rule, rule.counts) for rule in model.rules]
    elif isinstance(model, Card):
        has_bins = all(index in model.schema.profiles for index in model.used_attributes)
        printed = model.as_printed.rules if has_bins else model.shown_rules
        rules = [(rule, _counts(model, rule)) for rule in printed if rule.attributes]
    else:
        rules = [(rule, ()) for rule, _ in votes_of(model)] if model.rules else []
    lines = []
    for number, (rule, counts) in enumerate(rules, 1):
        text = model.premise(rule) or ("ELSE" if isinstance(model, FirstMatch) else "always")
        name = f"R{number} ({text})" if isinstance(model, FirstMatch) else f'The line "{text}"'
        rows = float(model.family.rows(np.array(counts))) if len(counts) else math.nan
        lines.append(Line(number, rule, text, name, rows))
    return lines
