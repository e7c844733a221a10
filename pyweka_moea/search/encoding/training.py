"""Turns a Dataset into what searches work on: small integer codes, with equal rows merged, in one canonical order."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset, checked_weights, require_nominal_class
from pyweka_moea.data.discretize import class_counts
from pyweka_moea.data.evidence import independent_rows
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.search.encoding.attributes import as_nominal, with_typical
from pyweka_moea.search.encoding.binning import Binner, Bins, edges_of
from pyweka_moea.search.encoding.classes import class_weights, seen_classes, with_positive
from pyweka_moea.search.encoding.merging import merge_rows
from pyweka_moea.structure.schema import Schema


@dataclass(frozen=True)
class Roles:
    """The settings that say what a table's columns, classes and weights stand for."""

    exclude: Sequence[str] | None = None
    class_weight: str | dict[str, float] | None = None
    group: str | None = None
    positive: str | None = None
    weighting: str = "auto"

    @classmethod
    def of(cls, settings: Any) -> Self:
        """A learner need not have them all."""
        return cls(**{f.name: getattr(settings, f.name) for f in fields(cls) if hasattr(settings, f.name)})

    @property
    def left_out(self) -> set[str]:
        """The columns that no rule may use."""
        return {name for name in (*(self.exclude or ()), self.group) if name is not None}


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
        codes, labels, marks = self.codes[kept], self.labels[kept], tuple(mark[kept] for mark in self.marks)
        return replace(self, codes=codes, labels=labels, weights=weights[kept], groups=groups, marks=marks)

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


def usable_rows(data: Dataset) -> Dataset:
    """The rows that have a class and some weight."""
    data = checked_weights(data, note=False)
    require_nominal_class(data)
    usable = (data.columns[data.class_index] != MISSING) & (data.weights > 0)
    return data if usable.all() else data.take(usable)


def _check_names(source: str, names: list[str], exclude: Sequence[str]) -> None:
    for name in set(exclude).difference(names):
        raise InputError(f"{source}: cannot exclude {name!r}: no such attribute; {suggestion(name, names)}")


def _check_codes(source: str, attribute: Attribute, n_codes: int) -> None:
    if n_codes > limits.MAX_VALUES:
        raise InputError(
            f"{source}: {attribute.name!r} has {n_codes:,} values or intervals, past the limit of "
            f"{limits.MAX_VALUES:,}; leave it out with --exclude" + ("" if attribute.is_coded else ", or use mdl")
        )


def _encoded(
    data: Dataset, inputs: list[int], left_out: set[str], binner: Binner, weights: Array
) -> tuple[list[Attribute], list[Feature], list[Array]]:
    """The attributes as the model knows them, those that a search may use, and a column of codes for each of these."""
    attributes, columns = [], {}
    binned: dict[int, Bins] = {}
    for index, position in enumerate(inputs):
        attribute, column = data.attributes[position], data.columns[position]
        if attribute.name in left_out or (attribute.is_coded and column.max() == MISSING):
            # The labels of an unused column may be people's names: they stay out of the model.
            attribute = Attribute(attribute.name, "nominal") if attribute.is_coded else attribute
        elif not attribute.is_coded:
            bins, codes = binner.cut(column)
            _check_codes(data.source, attribute, bins.n_codes)
            if bins.n_codes > 1 or (bins.n_codes == 1 and codes.any()):
                binned[index], columns[index] = bins, codes
        else:
            attribute, column = as_nominal(attribute, column)
            _check_codes(data.source, attribute, len(attribute.values))
            if len(attribute.values) > 1 or column.min() == MISSING:
                columns[index] = np.minimum(column.astype(np.uint16), len(attribute.values))  # MISSING wraps to the top
        attributes.append(with_typical(attribute, column, weights) if index in columns else attribute)
    edges = dict(zip(binned, edges_of([attributes[index] for index in binned], list(binned.values())), strict=True))
    features = []
    for index in columns:
        n_codes = binned[index].n_codes if index in binned else len(attributes[index].values)
        features.append(
            Feature(index, n_codes, np.arange(n_codes + 1.0) if attributes[index].ordered else edges.get(index))
        )
    return attributes, features, list(columns.values())


def training_for(data: Dataset, settings: Any, marks: Sequence[Array] = (), **changes: Any) -> Training:
    """The table as these settings would have it encoded, but for any `changes` to them."""
    return prepare(data, marks=marks, **{"discretizer": settings.discretizer} | vars(Roles.of(settings)) | changes)


def prepare(data: Dataset, discretizer: str | None, *given: Any, marks: Sequence[Array] = (), **named: Any) -> Training:
    """Encode the rows that have a class. With no discretizer, each distinct number has a bin of its own.

    The further arguments are `Roles`. `marks` are columns over `usable_rows(data)`, and rows that differ in one are
    not merged.
    """
    roles = Roles(*given, **named)
    data = usable_rows(data)
    inputs = [index for index in range(len(data.attributes)) if index != data.class_index]
    _check_names(data.source, [data.attributes[index].name for index in inputs], roles.exclude or ())
    seen, labels = seen_classes(data)
    weights, subjects, _, _ = independent_rows(data, roles.weighting, roles.group)
    groups = [] if subjects is None else [subjects]
    binner = Binner(discretizer, labels, len(seen), weights)
    attributes, features, columns = _encoded(data, inputs, roles.left_out, binner, weights)

    rows, weights = merge_rows([labels, *columns, *groups, *marks], weights)
    codes = np.empty((len(rows), len(columns)), np.uint16)
    for position, column in enumerate(columns):
        codes[:, position] = column.take(rows)
    labels = labels[rows]
    target, totals = data.class_attribute, np.bincount(labels, weights)
    schema = Schema(tuple(attributes), target, tuple(seen.tolist()))
    return Training(
        with_positive(schema, roles.positive, totals, data.source),
        tuple(features),
        codes,
        labels,
        weights,
        class_weights(roles.class_weight, target, seen, totals),
        groups[0][rows] if groups else None,
        tuple(mark[rows] for mark in marks),
    )
