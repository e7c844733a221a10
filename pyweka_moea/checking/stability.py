"""How much of a model comes back when its search is repeated on other samples."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from pyweka_moea import progress
from pyweka_moea.checking.rows import CheckedRows
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.matching import convert, find_columns
from pyweka_moea.errors import InputError, no_notes, warn
from pyweka_moea.families.objectives.registry import CUSTOM
from pyweka_moea.learners.registry import BY_NAME, learn
from pyweka_moea.metrics.folds import fold_numbers
from pyweka_moea.models.front import Front
from pyweka_moea.models.given import known_attributes
from pyweka_moea.models.model import Model
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition

# Without replacement, since a search takes a repeated row for more evidence, and would grow its models.
FOLDS = 5  # a sample leaves one out
SAMPLE_SHARE = 1 - 1 / FOLDS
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


def _training_table(schema: Schema, rows: CheckedRows) -> Dataset:
    """The columns that training had, and no others, which might give the outcome away."""
    table = rows.table
    known = [attribute for attribute in known_attributes(schema) if attribute.name != rows.group]
    found = dict(zip(known, find_columns(table, known), strict=True))
    if lacking := [attribute.name for attribute, index in found.items() if index == MISSING]:
        warn(f"{table.source}: the refits lack {len(lacking)} of training's columns, such as {lacking[0]!r}")
    # One that training left out has no labels, so it is all missing.
    columns = {attribute: convert(table, index, attribute) for attribute, index in found.items() if index != MISSING}
    if rows.group is not None and rows.evidence.subjects is not None:
        columns[Attribute(rows.group, "numeric")] = rows.evidence.subjects.astype(float)
    class_index = list(columns).index(schema.target)
    return Dataset("table", tuple(columns), tuple(columns.values()), table.weights, class_index, table.source)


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


def _like(model: Model, front: Front) -> Model:
    """The refitted model of no greater size, with a threshold of the same aim."""
    front.choose("best", max_conditions=max(model.n_conditions, front.front_[0].n_conditions))
    if (old := model.threshold) and front.model_.schema.class_names == model.schema.class_names:
        with suppress(InputError):  # no threshold reaches that precision in this sample
            front.choose_threshold(**{old.aim: old.asked}, positive=model.schema.class_names[old.positive])
    return front.model_


def _settings(front: Front, rows: CheckedRows) -> Any:
    if front.learner not in BY_NAME:
        raise InputError(
            "stability repeats the search that found a model, and no search of ours is on record for this one"
        )
    if front.model_.objective.startswith(CUSTOM):
        raise InputError("stability repeats the search, whose objective was a function that the model does not hold")
    if not rows.has_outcomes:
        raise InputError(f"{rows.table.source}: stability repeats the search, which needs rows with their outcomes")
    kind = BY_NAME[front.learner].settings
    options = front.options | {"validation": 0, "group": rows.group, "weighting": rows.evidence.weighting}
    return kind(**{field.name: options[field.name] for field in fields(kind) if field.name in options})


def _answers(model: Model, table: Dataset) -> Array:
    """Each row's class, as a code of the target, or else its first output."""
    outputs = model.distribution(table)
    return np.array(model.schema.seen)[model.decide(outputs)] if model.schema.has_classes else outputs[:, 0]


def _agreement(one: Array, other: Array, weights: Array) -> float:
    if one.dtype.kind == "i":
        return float(np.average(one == other, weights=weights))
    if not (np.ptp(one) and np.ptp(other)):
        return float(np.ptp(one) == np.ptp(other))
    covariances = np.cov(one, other, aweights=weights)
    return min(1.0, float(covariances[0, 1] / np.sqrt(covariances[0, 0] * covariances[1, 1])))


def stability_of(front: Front, rows: CheckedRows, n_refits: int, seed: int) -> Stability:
    model = front.model_
    settings = _settings(front, rows)
    generator = np.random.default_rng(seed % 2**32)
    table = _training_table(model.schema, rows)
    strata = model.family.strata(rows.outcomes)
    answers = []
    used: list[str] = []
    with progress.bar("refitting", n_refits) as advance, progress.shown(False), no_notes():
        own_splits = _splits(model, table)
        own = _answers(model, table)
        returned = np.zeros(len(own_splits))
        for done in range(n_refits):
            sample = table.take(fold_numbers(strata, FOLDS, generator, rows.evidence.subjects) != 0)
            twin = _like(model, learn(sample, replace(settings, random_state=int(generator.integers(2**31))), False))
            splits = _splits(twin, table)
            used += {name for name, _ in splits}
            returned += [any(a == b and _is_alike(x, y) for b, y in splits) for a, x in own_splits]
            answers.append(_answers(twin, table))
            advance(done + 1)
    attributes = {name: 0 for name, _ in own_splits} | Counter(used)
    agreements = [_agreement(own, other, table.weights) for other in answers]
    return Stability(
        n_refits,
        {name: count / n_refits for name, count in sorted(attributes.items(), key=lambda item: (-item[1], item[0]))},
        dict(zip(map(model.condition_text, _bounds(model)), (returned / n_refits).tolist(), strict=True)),
        float(np.mean(agreements)),
        min(agreements),
        float(np.mean([_agreement(*pair, table.weights) for pair in combinations(answers, 2)])),
    )
