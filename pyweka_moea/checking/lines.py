"""A model's rules on the checked rows: which rows meet each, and whether its rate is still that of training."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import Family
from pyweka_moea.families.objectives.objective import tilted
from pyweka_moea.metrics.intervals import Interval, differ, ratio
from pyweka_moea.models.card import Card
from pyweka_moea.models.held_out import band_centre
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.rule_list import FirstMatch


class Rate(NamedTuple):
    """Of some rows: the rate of a class or of a count, the mean of a number, or the hazard ratio."""

    rows: float = math.nan
    share: float = math.nan  # of all the rows
    rate: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True, eq=False)
class Line:
    """A list's rule, with the rows that it decides, or a line of points, with the rows that meet it."""

    number: int
    rule: Rule
    text: str
    label: int  # the class whose rate is given
    training: Rate  # its interval is the one that prints, and allows for the search
    expected: float  # what a list gives the rule's rows, or else their rate in training
    now: Rate

    @property
    def is_flagged(self) -> bool:
        return differ(
            Interval(band_centre(self.expected, self.training.rate), *self.training[3:]), Interval(*self.now[2:])
        )

    def record(self, labels: list[Any]) -> dict[str, Any]:
        own = {"rule": self.number, "conditions": self.text} | ({"class": labels[self.label]} if labels else {})
        training = {f"training_{key}": value for key, value in self.training._asdict().items()}
        return own | training | {"expected": self.expected} | self.now._asdict() | {"flagged": self.is_flagged}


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
    elif len(model.schema.seen) > 2:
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


def _rate(family: Family, sums: Array, n_rows: float, worth: float, predicted: float | None = None) -> Rate:
    rows = float(family.rows(sums))
    rate = float(family.observed(sums))
    centre = rate if predicted is None else band_centre(predicted, rate)
    ends = () if math.isnan(rate) else family.interval(centre, sums, worth)
    return Rate(rows, ratio(rows, n_rows), rate, *ends)


def _promise(model: Model, position: int, label: int) -> float | None:
    """The rate that a list gives a rule's rows. A list that is read for its classes gives none."""
    if not isinstance(model, FirstMatch) or model.FORM == "rule list":
        return None
    if model.fitted_family:
        return model.fitted_family.value(model.rules[position].score)
    return float(true_outputs(model, model.predictions(np.array([position])))[0, label])


def _sums_meeting(model: Model, rows: CheckedRows, rules: list[Rule]) -> list[Array]:
    family = model.family
    if not model.schema.has_classes:
        statistics = family.statistics(rows.outcomes)
        return [(rows.terms(rule, model.schema) > 0) @ statistics for rule in rules]

    def by_class(rule: Rule) -> Array:
        """With many classes, a row of statistics for each row would be too large."""
        return family.sums(rows.outcomes, (rows.terms(rule, model.schema) > 0).astype(int), 2)[1]

    return [rows.remembered(("sums", rule.conditions, rule.slope), partial(by_class, rule)) for rule in rules]


def lines_of(model: Model, rows: CheckedRows, keys: Array, positive: int | None) -> list[Line]:
    if not model.rules:
        return []
    if isinstance(model, FirstMatch):
        rules = list(model.rules)
        sums = list(model.family.sums(rows.outcomes, keys, len(rules)))
    else:
        rules = model.shown_rules if isinstance(model, Card) else [rule for rule, _ in votes_of(model)]
        sums = _sums_meeting(model, rows, rules)
    trained = training_sums(model)
    inflation = model.held_out.inflation if model.held_out else 1.0
    lines = []
    for position, (rule, own_sums) in enumerate(zip(rules, sums, strict=True)):
        label = rule.label if positive is None else positive
        family = model.schema.family_for(label, model.family)
        promise = _promise(model, position, label)
        then = Rate()
        if rule.counts and trained is not None:
            then = _rate(family, np.array(rule.counts), float(family.rows(trained)), 1 / inflation, promise)
        now = _rate(family, own_sums, rows.table.weights.sum(), rows.evidence.scale)
        text = model.premise(rule) or ("ELSE" if isinstance(model, FirstMatch) else "always")
        expected = then.rate if promise is None else promise
        lines.append(
            Line(position + 1, rule, text, label, then, expected, now if rows.has_outcomes else Rate(*now[:2]))
        )
    return lines
