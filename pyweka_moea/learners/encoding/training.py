"""Turns a Dataset into what searches work on: small integer codes, with equal rows merged, in one canonical order."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, require_nominal_class
from pyweka_moea.data.discretize import DISCRETIZERS, class_counts
from pyweka_moea.data.thresholds import round_date_threshold, round_threshold
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.models.schema import Schema

IDENTIFIER_MIN_VALUES = 20
IDENTIFIER_SHARE = 0.9
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^id[\W_]|^(index|row|row.?(no|number))$)|[a-z]I[Dd]$")


@dataclass(frozen=True, eq=False)
class Feature:
    """An attribute that a search may use. A numeric one's bin i is [edges[i], edges[i + 1]), open at both far ends."""

    index: int
    n_codes: int
    edges: Array | None = None


@dataclass(frozen=True, eq=False)
class Training:
    """Distinct rows, sorted by class. A feature's code for a missing value is its `n_codes`."""

    schema: Schema
    features: tuple[Feature, ...]
    codes: Array
    labels: Array  # indexes into schema.seen
    weights: Array
    class_weights: Array

    @property
    def n_classes(self) -> int:
        return len(self.schema.seen)

    @property
    def costs(self) -> Array:
        """What each row counts for in the objective."""
        return self.weights * self.class_weights[self.labels]

    @property
    def class_costs(self) -> Array:
        return np.bincount(self.labels, self.costs, self.n_classes)

    def reweighted(self, weights: Array) -> "Training":
        kept = weights > 0
        return replace(self, codes=self.codes[kept], labels=self.labels[kept], weights=weights[kept])

    def confusion(self, predicted: Array) -> Array:
        return class_counts(self.labels, predicted, self.costs, self.n_classes, self.n_classes)


def merge_rows(columns: Iterable[Array], weights: Array) -> tuple[Array, Array]:
    """One row of each distinct kind, in lexicographic order, and each kind's weight. Columns hold codes from 0."""
    key, span = np.zeros(len(weights), np.int64), 1
    for column in columns:
        width = int(column.max()) + 1
        if span * width >= 2**62:
            kinds, key = np.unique(key, return_inverse=True)
            span = len(kinds)
            if span == len(weights):
                break
        key, span = key * width + column, span * width
    order = np.lexsort((weights, key))  # by weight too, since a sum of floats depends on its order
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    return order[starts], np.add.reduceat(weights[order], starts)


def _ranked(attribute: Attribute, column: Array) -> tuple[Attribute, Array, Array]:
    """The attribute as the model knows it, its values in order, and each row's rank among them (missing is last)."""
    if attribute.is_coded:
        if attribute.kind == "string":
            used = sorted(np.unique(column[column != MISSING]), key=attribute.values.__getitem__)
            recode = np.full(len(attribute.values) + 1, MISSING, np.int32)
            recode[used] = np.arange(len(used))
            attribute = Attribute(attribute.name, "nominal", tuple(attribute.values[code] for code in used))
            column = recode[column]
        n_values = len(attribute.values)
        return attribute, np.arange(n_values), np.where(column == MISSING, n_values, column).astype(np.int32)
    finite = column[np.isfinite(column)]
    if len(finite) == 0:
        return attribute, finite, np.zeros(len(column), np.int32)
    # Infinities join the outermost values, since no finite cut could be said to lie midway to them.
    values, ranks = np.unique(column.clip(finite.min(), finite.max()), return_inverse=True)
    return attribute, values[~np.isnan(values)] + 0.0, ranks.astype(np.int32)


def _is_identifier(attribute: Attribute, values: Array, ranks: Array, weights: Array) -> bool:
    present = ranks < len(values)
    n_seen = np.count_nonzero(np.bincount(ranks[present]))
    if n_seen <= IDENTIFIER_MIN_VALUES or n_seen < IDENTIFIER_SHARE * weights[present].sum():
        return False
    named_so = attribute.kind == "numeric" and bool(_IDENTIFIER_NAME.search(attribute.name))
    return attribute.is_coded or (named_so and bool(np.all(values == np.round(values))))


def _class_weights(choice: str | dict[str, float] | None, names: Sequence[str], seen: Array, totals: Array) -> Array:
    if choice is None:
        return np.ones(len(seen))
    if isinstance(choice, dict):
        for name in choice.keys() - set(names):
            raise InputError(f"class_weight names {name!r}, which is not a class; {suggestion(name, names)}")
        factors = np.array([choice.get(names[code], 1.0) for code in seen])
    else:
        factors = 1 / totals
    return factors * totals.sum() / (factors @ totals)


def _edges(attribute: Attribute, values: Array, positions: Array) -> Array:
    choose = round_date_threshold if attribute.kind == "date" else round_threshold
    cuts = map(choose, values[positions - 1].tolist(), values[positions].tolist())
    return np.array([values[0], *cuts, values[-1]])


def _usable_rows(data: Dataset) -> Dataset:
    bad = ~np.isfinite(data.weights) | (data.weights < 0)
    if bad.any():
        row = int(bad.argmax())
        raise InputError(f"{data.source}, row {row + 1}: the weight {data.weights[row]} is negative or not finite")
    require_nominal_class(data)
    usable = (data.columns[data.class_index] != MISSING) & (data.weights > 0)
    return data if usable.all() else data.take(usable)


def prepare(
    data: Dataset,
    discretizer: str | None,
    exclude: Sequence[str] = (),
    class_weight: str | dict[str, float] | None = None,
) -> Training:
    """Encode the rows that have a class. With no discretizer, each distinct number has a bin of its own."""
    data = _usable_rows(data)
    inputs = [index for index in range(len(data.attributes)) if index != data.class_index]
    names = [data.attributes[index].name for index in inputs]
    for name in exclude:
        if name not in names:
            raise InputError(f"{data.source}: cannot exclude {name!r}: no such attribute; {suggestion(name, names)}")
    seen, labels = np.unique(data.columns[data.class_index], return_inverse=True)
    if len(seen) > limits.MAX_CLASSES:
        raise InputError(
            f"{data.source}: the class {data.class_attribute.name!r} has {len(seen):,} values, past the limit of "
            f"{limits.MAX_CLASSES:,}; name another attribute with --class"
        )
    ranked = [_ranked(data.attributes[index], data.columns[index]) for index in inputs]
    rows, weights = merge_rows([labels, *(ranks for a, _, ranks in ranked if a.name not in exclude)], data.weights)
    labels = labels[rows]
    # Weights count rows. Shares that sum to one, as boosting gives, would make any table look too small to learn from.
    weights = weights / min(1.0, weights.mean())

    attributes, features, columns, identifiers = [], [], [], []
    for index, (attribute, values, ranks) in enumerate(ranked):
        ranks = ranks[rows]
        present = ranks < len(values)
        feature = None
        if attribute.name in exclude or not present.any():
            pass
        elif _is_identifier(attribute, values, ranks, weights):
            identifiers.append(attribute.name)
        elif attribute.is_coded:
            feature = Feature(index, len(values))
        else:
            positions = np.arange(1, len(values))
            if discretizer:
                counts = class_counts(ranks[present], labels[present], weights[present], len(values), len(seen))
                positions = DISCRETIZERS[discretizer](counts)
            feature = Feature(index, len(positions) + 1, _edges(attribute, values, positions))
            ranks = np.searchsorted(np.append(positions, len(values)), np.arange(len(values) + 1), side="right")[ranks]
        if feature and feature.n_codes > limits.MAX_VALUES:
            raise InputError(
                f"{data.source}: {attribute.name!r} has {feature.n_codes:,} values or intervals, past the limit of "
                f"{limits.MAX_VALUES:,}; leave it out with --exclude" + ("" if attribute.is_coded else ", or use mdl")
            )
        if feature and feature.n_codes > 1:
            features.append(feature)
            columns.append(ranks.astype(np.uint16))
        # The labels of an unused column may be people's names: they stay out of the model.
        attributes.append(attribute if feature else replace(attribute, values=()))

    rows, weights = merge_rows([labels, *columns], weights)
    codes = np.empty((len(rows), len(columns)), np.uint16)
    for position, column in enumerate(columns):
        codes[:, position] = column[rows]
    labels = labels[rows].astype(np.uint16)
    target = data.class_attribute
    return Training(
        Schema(tuple(attributes), target, tuple(seen.tolist()), identifiers=tuple(identifiers)),
        tuple(features),
        codes,
        labels,
        weights,
        _class_weights(class_weight, target.values, seen, np.bincount(labels, weights)),
    )
