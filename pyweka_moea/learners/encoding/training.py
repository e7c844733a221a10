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
from pyweka_moea.models.schema import Schema, rarer_class

IDENTIFIER_MIN_VALUES = 20
IDENTIFIER_SHARE = 0.9
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^id[\W_]|^(index|row|row.?(no|number))$)|[a-z]I[Dd]$")


@dataclass(frozen=True, eq=False)
class Feature:
    """An attribute that a search may use. A numeric one's bin i is [edges[i], edges[i + 1]), open at both far ends.

    An ordered nominal attribute is numeric here, with its codes for numbers. A feature with one code has gaps.
    """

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
    groups: Array | None = None  # rows of one group stay together in validation
    marks: tuple[Array, ...] = ()  # columns of small whole numbers that the caller had carried along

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
        groups = None if self.groups is None else self.groups[kept]
        rows = {"codes": self.codes[kept], "labels": self.labels[kept], "weights": weights[kept]}
        return replace(self, **rows, groups=groups, marks=tuple(mark[kept] for mark in self.marks))

    def without_constants(self) -> "Training":
        """Without the features of one value, for searches that cannot speak of their gaps."""
        kept = [position for position, feature in enumerate(self.features) if feature.n_codes > 1]
        if len(kept) == len(self.features):
            return self
        codes = np.ascontiguousarray(self.codes[:, kept])
        return replace(self, features=tuple(self.features[position] for position in kept), codes=codes)

    def sums(self, keys: Array, n_keys: int) -> Array:
        """`[key, class]`: the weight of the rows that have each key."""
        return class_counts(keys, self.labels, self.weights, n_keys, self.n_classes)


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
    if np.isinf(column).any():
        # Stand-ins beyond all the finite values, so that a finite threshold can fall on either side of an infinity.
        finite = np.abs(column[np.isfinite(column)])
        beyond = min(3 * float(finite.max(initial=1.0)), np.finfo(float).max)
        column = column.clip(-beyond, beyond)
    values, ranks = np.unique(column, return_inverse=True)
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


def _groups(values: Array, ranks: Array) -> Array:
    """A row with no group is a group of its own."""
    return ranks + np.cumsum(ranks == len(values)) * (ranks == len(values))


def with_positive(schema: Schema, positive: str | None, totals: Array, source: str) -> Schema:
    if positive is None:
        return replace(schema, positive=rarer_class(schema.class_names, totals))
    if len(totals) > 2:
        raise InputError(f"{source}: positive names one of two classes, and there are {len(totals)}")
    position = schema.class_position(positive)
    return replace(schema, positive=position if len(totals) == 2 else None)


def usable_rows(data: Dataset) -> Dataset:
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
    group: str | None = None,
    positive: str | None = None,
    marks: Sequence[Array] = (),
) -> Training:
    """Encode the rows that have a class. With no discretizer, each distinct number has a bin of its own.

    `marks` are columns over `usable_rows(data)`. Rows that differ in one are not merged.
    """
    data = usable_rows(data)
    inputs = [index for index in range(len(data.attributes)) if index != data.class_index]
    names = [data.attributes[index].name for index in inputs]
    for name in exclude:
        if name not in names:
            raise InputError(f"{data.source}: cannot exclude {name!r}: no such attribute; {suggestion(name, names)}")
    if group is not None and group not in names:
        raise InputError(f"{data.source}: cannot group by {group!r}: no such attribute; {suggestion(group, names)}")
    seen, labels = np.unique(data.columns[data.class_index], return_inverse=True)
    if len(seen) > limits.MAX_CLASSES:
        raise InputError(
            f"{data.source}: the class {data.class_attribute.name!r} has {len(seen):,} values, past the limit of "
            f"{limits.MAX_CLASSES:,}; name another attribute with --class"
        )
    ranked = [_ranked(data.attributes[index], data.columns[index]) for index in inputs]
    groups = [] if group is None else [_groups(*ranked[names.index(group)][1:])]
    exclude = exclude if group is None else [*exclude, group]
    used = (ranks for attribute, _, ranks in ranked if attribute.name not in exclude)
    rows, weights = merge_rows([labels, *used, *groups, *marks], data.weights)
    labels, groups = labels[rows], [column[rows] for column in groups]
    marks = [mark[rows] for mark in marks]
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
        elif attribute.ordered:
            feature = Feature(index, len(values), np.arange(len(values) + 1.0))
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
        if feature and (feature.n_codes > 1 or not present.all()):
            features.append(feature)
            columns.append(ranks.astype(np.uint16))
        # The labels of an unused column may be people's names: they stay out of the model.
        attributes.append(attribute if feature else replace(attribute, values=()))

    rows, weights = merge_rows([labels, *columns, *groups, *marks], weights)
    codes = np.empty((len(rows), len(columns)), np.uint16)
    for position, column in enumerate(columns):
        codes[:, position] = column[rows]
    labels = labels[rows].astype(np.uint16)
    target, totals = data.class_attribute, np.bincount(labels, weights)
    schema = Schema(tuple(attributes), target, tuple(seen.tolist()), identifiers=tuple(identifiers))
    return Training(
        with_positive(schema, positive, totals, data.source),
        tuple(features),
        codes,
        labels,
        weights,
        _class_weights(class_weight, target.values, seen, totals),
        groups[0][rows] if groups else None,
        tuple(mark[rows] for mark in marks),
    )
