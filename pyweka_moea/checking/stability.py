"""How much of a model comes back when its search is repeated on other samples."""

import warnings
from collections import Counter
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from pyweka_moea import progress
from pyweka_moea.checking.rows import Rows
from pyweka_moea.data.dataset import MISSING, Array, Dataset
from pyweka_moea.data.matching import convert, find_columns
from pyweka_moea.errors import InputError, InputWarning, warn
from pyweka_moea.learners.registry import BY_NAME, learn
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import operating_point
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema

# Without replacement, since a search takes a repeated row for more evidence, and would grow its models.
SAMPLE_SHARE = 0.8
LEAST_LIKENESS = 0.8  # the correlation, of either sign, at which two conditions on one attribute count as one


@dataclass(frozen=True)
class Stability:
    """Shares of the refits. `agreement` is the mean share of rows on which a refit decides as the model does."""

    n_refits: int
    attributes: dict[str, float]  # the model's, and all that a refit used
    conditions: dict[str, float]  # the model's, a bound at a time
    agreement: float
    lowest_agreement: float
    mutual_agreement: float  # between two refits


def _training_table(schema: Schema, rows: Rows) -> Dataset:
    """The columns that training had, and no others, which might give the class away."""
    found = dict(zip(schema.attributes, find_columns(rows.table, schema.attributes), strict=True))
    if lacking := [attribute.name for attribute, index in found.items() if index == MISSING]:
        warn(f"{rows.table.source}: the refits lack {len(lacking)} of training's columns, such as {lacking[0]!r}")
    attributes, columns = [], []
    for attribute, index in found.items():
        if index != MISSING:
            attributes.append(attribute)  # one that training left out has no labels, so it is all missing
            columns.append(convert(rows.table, index, attribute))
    target = replace(schema.target, values=schema.class_names)
    return Dataset(
        "table", (*attributes, target), (*columns, rows.labels.astype(np.int32)), rows.weights, source=rows.table.source
    )


def _sample(rows: Rows, group: str | None, generator: np.random.Generator) -> Array:
    """That share of each class's rows, or of the subjects if rows come in groups."""

    def some(members: Array) -> Array:
        return generator.permutation(members)[: max(1, round(SAMPLE_SHARE * len(members)))]

    columns = {a.name: column for a, column in zip(rows.table.attributes, rows.table.columns, strict=True)}
    if group in columns:
        subjects = np.unique(columns[group], return_inverse=True)[1]
        return np.flatnonzero(np.isin(subjects, some(np.unique(subjects))))
    return np.concatenate([some(np.flatnonzero(rows.labels == label)) for label in np.unique(rows.labels)])


def _bounds(model: Model) -> list[Condition]:
    """Its conditions, with an interval as two."""
    parts = []
    for c in (condition for rule in model.rules for condition in rule.conditions):
        parts += [c] if c.low is None or c.high is None else [replace(c, high=None), replace(c, low=None)]
    return list(dict.fromkeys(parts))


def _splits(model: Model, table: Dataset) -> list[tuple[str, Array]]:
    columns, _ = model.columns(table)
    return [(model.schema.attributes[c.attribute].name, c.holds(columns[c.attribute])) for c in _bounds(model)]


def _is_alike(one: Array, other: Array) -> bool:
    if not (np.ptp(one.view(np.uint8)) and np.ptp(other.view(np.uint8))):
        return bool((one == other).all())
    return bool(abs(np.corrcoef(one, other)[0, 1]) >= LEAST_LIKENESS)


def _like(model: Model, front: Front) -> Model:
    """The refitted model of no greater size, with a threshold of the same aim."""
    twin = front.choose("best", max_conditions=max(model.n_conditions, front.front_[0].n_conditions)).model_
    if (old := model.threshold) and twin.schema.class_names == model.schema.class_names:
        return replace(
            twin, threshold=operating_point(twin.bands(), twin.class_weights, old.positive, old.aim, old.asked)
        )
    return twin


def _settings(front: Front) -> Any:
    if front.learner not in BY_NAME:
        raise InputError(
            "stability repeats the search that found a model, and no search of ours is on record for this one"
        )
    kind = BY_NAME[front.learner].settings
    known = {field.name for field in fields(kind)}
    return kind(**{name: value for name, value in front.options.items() if name in known})


def stability_of(front: Front, rows: Rows, n_refits: int, seed: int) -> Stability:
    model, settings, generator = front.model_, _settings(front), np.random.default_rng(seed % 2**32)
    table, names = _training_table(model.schema, rows), model.schema.class_names
    own_splits, own = _splits(model, table), model.decide(model.distribution(table))
    attributes = Counter({name: 0 for name, _ in own_splits})
    returned, votes, agreements = np.zeros(len(own_splits)), np.zeros((len(table), len(names))), []
    with progress.bar("refitting", n_refits) as advance, progress.shown(False), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # each would repeat a note on the whole table
        for done in range(n_refits):
            sample = table.take(_sample(rows, front.options.get("group"), generator))
            twin = _like(model, learn(sample, replace(settings, random_state=int(generator.integers(2**31)))))
            splits = _splits(twin, table)
            attributes.update({name for name, _ in splits})
            returned += [any(a == b and _is_alike(x, y) for b, y in splits) for a, x in own_splits]
            decisions = np.array(twin.schema.seen)[twin.decide(twin.distribution(table))]
            votes[np.arange(len(table)), decisions] += 1
            agreements.append(float(np.average(decisions == own, weights=rows.weights)))
            advance(done + 1)
    pairs = (votes * (votes - 1)).sum(axis=1) / (n_refits * (n_refits - 1))
    texts = [c.text(model.schema.attributes[c.attribute]) for c in _bounds(model)]
    return Stability(
        n_refits,
        {name: count / n_refits for name, count in sorted(attributes.items(), key=lambda item: (-item[1], item[0]))},
        dict(zip(texts, (returned / n_refits).tolist(), strict=True)),
        float(np.mean(agreements)),
        min(agreements),
        float(np.average(pairs, weights=rows.weights)),
    )
