"""How much of a model comes back when its search is repeated on other samples."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pyweka_moea import progress
from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.lines import true_outputs
from pyweka_moea.checking.searches import Searches
from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import no_notes
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.structure.condition import Condition

LEAST_LIKENESS = 0.8  # the correlation, of either sign, at which two conditions on one attribute count as one


@dataclass(frozen=True)
class Stability:
    """Shares of the refits. Two models' agreement is the share of rows that get one class, or else a correlation."""

    n_refits: int
    attributes: dict[str, float]  # the model's, and all that a refit used
    conditions: dict[str, float]  # the model's, a bound at a time
    agreement: float
    lowest_agreement: float
    mutual_agreement: float  # between two refits
    difference: float  # between a row's risk, or its other prediction, by this model and by a refit, on average
    greatest_difference: float
    mutual_difference: float


class Answers(NamedTuple):
    decisions: Array  # each row's class, as a code of the target, or else its first output
    predictions: Array  # [row, class], or the one output that is plotted


def _bounds(model: Model) -> list[Condition]:
    """Its conditions, with an interval as two, and a slope as its middle step."""
    parts = []
    for c in (condition for rule in model.rules for condition in rule.conditions):
        parts += [c] if c.low is None or c.high is None else [replace(c, high=None), replace(c, low=None)]
    for slope in (rule.slope for rule in model.rules if rule.slope):
        parts.append(slope.conditions()[slope.n_steps // 2])
    return list(dict.fromkeys(parts))


def _splits(model: Model, table: Dataset) -> list[tuple[str, Array]]:
    columns, _ = model.columns(table)
    tests = map(model.schema.resolved, _bounds(model))
    return [(model.schema.attributes[c.attribute].name, c.holds(columns[c.attribute])) for c in tests]


def _is_alike(one: Array, other: Array) -> bool:
    if not (np.ptp(one.view(np.uint8)) and np.ptp(other.view(np.uint8))):
        return bool((one == other).all())
    return bool(abs(np.corrcoef(one, other)[0, 1]) >= LEAST_LIKENESS)


def _answers(model: Model, table: Dataset, finding: Finding) -> Answers:
    outputs = model.distribution(table)
    if not model.schema.has_classes:
        return Answers(outputs[:, 0], outputs[:, [finding.output]])
    seen = np.array(model.schema.seen)  # a sample may lack a class
    risks = np.zeros((len(table), len(model.schema.target.values)))
    risks[:, seen] = true_outputs(model, outputs)
    return Answers(seen[model.decide(outputs)], risks)


def _agreement(one: Array, other: Array, weights: Array) -> float:
    if one.dtype.kind == "i":
        return float(np.average(one == other, weights=weights))
    if not (np.ptp(one) and np.ptp(other)):
        return float(np.ptp(one) == np.ptp(other))
    covariances = np.cov(one, other, aweights=weights)
    return min(1.0, float(covariances[0, 1] / np.sqrt(covariances[0, 0] * covariances[1, 1])))


def _compared(one: Answers, other: Answers, weights: Array) -> tuple[float, float]:
    """Their agreement, and the mean over the rows of the greatest difference between their predictions."""
    differences = np.abs(one.predictions - other.predictions).max(axis=1)
    return _agreement(one.decisions, other.decisions, weights), float(np.average(differences, weights=weights))


def stability_of(front: Front, finding: Finding, n_refits: int, seed: int) -> Stability:
    searches = Searches.of(front, finding.rows, seed, "its stability")
    model, table = searches.model, searches.table
    answers = []
    used: list[str] = []
    with progress.bar("refitting", n_refits) as advance, progress.shown(False), no_notes():
        own_splits = _splits(model, table)
        own = _answers(model, table, finding)
        returned = np.zeros(len(own_splits))
        for done in range(n_refits):
            twin = searches.twin(searches.dealt() != 0).model_
            splits = _splits(twin, table)
            used += {name for name, _ in splits}
            returned += [any(a == b and _is_alike(x, y) for b, y in splits) for a, x in own_splits]
            answers.append(_answers(twin, table, finding))
            advance(done + 1)
    attributes = {name: 0 for name, _ in own_splits} | Counter(used)
    agreements, differences = np.transpose([_compared(own, other, table.weights) for other in answers])
    mutual = np.mean([_compared(one, other, table.weights) for one, other in combinations(answers, 2)], axis=0)
    return Stability(
        n_refits,
        {name: count / n_refits for name, count in sorted(attributes.items(), key=lambda item: (-item[1], item[0]))},
        dict(zip(map(model.condition_text, _bounds(model)), (returned / n_refits).tolist(), strict=True)),
        *map(float, (agreements.mean(), agreements.min(), mutual[0], differences.mean(), differences.max(), mutual[1])),
    )
