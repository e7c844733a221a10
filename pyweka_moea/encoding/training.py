"""Turns a Dataset into what searches work on: small integer codes, with equal rows merged, in one canonical order."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyweka_moea import limits
from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.data.evidence import column_position, independent_rows
from pyweka_moea.encoding.attributes import as_nominal, filled, with_typical
from pyweka_moea.encoding.binning import Binner, BinRanges, edges_of
from pyweka_moea.encoding.classes import class_weights
from pyweka_moea.encoding.merging import merge_rows
from pyweka_moea.encoding.roles import Question, Roles, question_of, usable_rows  # noqa: F401
from pyweka_moea.errors import InputError, option
from pyweka_moea.families.family import Family
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.schema.schema import Schema


@dataclass(frozen=True, eq=False)
class Feature:
    """An attribute that a search may use. A numeric one's bin i is [edges[i], edges[i + 1]), open at both far ends.

    An ordered nominal attribute is numeric here, with its codes for numbers. With one code, some value is missing.

    An attribute with special codes gives two features. In the ordered one they count as missing, so no test may accept
    its missing values. Its companion, which follows it, is nominal: 0 is an ordinary value, and then come the codes.
    """

    index: int
    n_codes: int
    edges: Array | None = None
    tests_missing: bool = True
    special: tuple[float, ...] = ()  # of a companion


@dataclass(frozen=True, eq=False)
class Training:
    """Distinct rows, sorted by label. A feature's code for a missing value is its `n_codes`."""

    schema: Schema
    family: Family  # fitted to these rows with no model
    features: tuple[Feature, ...]
    codes: Array
    labels: Array  # positions in schema.seen; or the family's strata, if it has no classes
    weights: Array  # in independent rows
    class_weights: Array
    values: Array  # with `weights`, `spans` and `entries`, the outcomes
    spans: Array | None = None
    entries: Array | None = None
    groups: Array | None = None  # each row's subject
    marks: tuple[Array, ...] = ()  # columns of small whole numbers that the caller had carried along
    numbers: dict[int, Array] = field(default_factory=dict)  # ordered features' own values by position, if asked for

    @property
    def n_classes(self) -> int:
        return len(self.class_weights)

    @cached_property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.values, self.weights, self.spans, self.entries)

    @property
    def costs(self) -> Array:
        """What each row counts for in the objective."""
        return self.weights * self.class_weights[self.labels]

    @property
    def class_costs(self) -> Array:
        return np.bincount(self.labels, self.costs, self.n_classes)

    def reweighted(self, weights: Array) -> "Training":
        """The rows that keep some weight. The family stays as it is."""
        kept = weights > 0
        return replace(
            self,
            codes=self.codes[kept],
            labels=self.labels[kept],
            weights=weights[kept],
            values=self.values[kept],
            spans=None if self.spans is None else self.spans[kept],
            entries=None if self.entries is None else self.entries[kept],
            groups=None if self.groups is None else self.groups[kept],
            marks=tuple(mark[kept] for mark in self.marks),
            numbers={position: column[kept] for position, column in self.numbers.items()},
        )

    def without_constants(self) -> "Training":
        """Without the features of one value, for searches that cannot speak of their missing values."""
        kept = [position for position, feature in enumerate(self.features) if feature.n_codes > 1]
        if len(kept) == len(self.features):
            return self
        codes = np.ascontiguousarray(self.codes[:, kept])
        return replace(self, features=tuple(self.features[position] for position in kept), codes=codes, numbers={})

    def sums(self, keys: Array, n_keys: int) -> Array:
        """`[key, statistic]`, over the rows that have each key. For classes, the weight of each."""
        return self.family.sums(self.outcomes, keys, n_keys)


def _check_codes(source: str, attribute: Attribute, n_codes: int) -> None:
    if n_codes > limits.MAX_VALUES:
        raise InputError(
            f"{source}: {attribute.name!r} has {n_codes:,} values or intervals, past the limit of "
            f"{limits.MAX_VALUES:,}; leave it out with {option('exclude')}"
            + ("" if attribute.is_coded else ", or use mdl")
        )


class _Encoder:
    """Collects the attributes as a model knows them, the features that a search may use, and their columns."""

    def __init__(self, source: str, binner: Binner, weights: Array) -> None:
        self.source = source
        self.binner = binner
        self.weights = weights
        self.attributes: list[Attribute] = []
        self.features: list[Feature] = []
        self.codes: list[Array] = []
        self.numbers: dict[int, Array] = {}
        self._bins: dict[int, BinRanges] = {}

    def leave_out(self, attribute: Attribute) -> None:
        """The labels of an unused column may be people's names: they stay out of the model."""
        self.attributes.append(Attribute(attribute.name, "nominal") if attribute.is_coded else attribute)

    def _add_feature(self, codes: Array, n_codes: int, **details: Any) -> None:
        self.features.append(Feature(len(self.attributes), n_codes, **details))
        self.codes.append(codes)

    def _add_labels(self, attribute: Attribute, column: Array) -> None:
        n_codes = len(attribute.values)
        _check_codes(self.source, attribute, n_codes)
        if n_codes > 1 or column.min() == MISSING:
            if attribute.ordered:
                self.numbers[len(self.features)] = np.where(column == MISSING, np.nan, column)
            codes = np.minimum(column.astype(np.uint16), n_codes)  # MISSING wraps to the top
            self._add_feature(codes, n_codes, edges=np.arange(n_codes + 1.0) if attribute.ordered else None)

    def _add_numbers(self, attribute: Attribute, column: Array) -> None:
        special = attribute.special
        ordinary = np.where(np.isin(column, special), np.nan, column) if special else column
        bins, codes = self.binner.cut(ordinary)
        _check_codes(self.source, attribute, bins.n_codes)
        if bins.n_codes > 1 or (bins.n_codes == 1 and codes.any() and not special):
            self._bins[len(self.features)] = bins
            self.numbers[len(self.features)] = ordinary
            self._add_feature(codes, bins.n_codes, tests_missing=not special)
        if special:
            kinds = np.select([*(column == code for code in special), np.isnan(column)], range(1, len(special) + 2))
            self._add_feature(kinds.astype(np.uint16), len(special) + 1, special=special)

    def add(self, attribute: Attribute, column: Array, fills_gaps: bool) -> None:
        if attribute.is_coded:
            attribute, column = as_nominal(attribute, column)
        attribute = with_typical(attribute, column, self.weights, self.binner.labels if fills_gaps else None)
        n_features = len(self.features)
        if attribute.is_coded:
            self._add_labels(attribute, filled(attribute, column))
        else:
            self._add_numbers(attribute, filled(attribute, column))
        is_usable = len(self.features) > n_features
        self.attributes.append(attribute if is_usable else replace(attribute, typical=None))

    def features_with_edges(self) -> tuple[Feature, ...]:
        binned = [self.attributes[self.features[position].index] for position in self._bins]
        edges = dict(zip(self._bins, edges_of(binned, list(self._bins.values())), strict=True))
        return tuple(replace(f, edges=edges[p]) if p in edges else f for p, f in enumerate(self.features))


def _encoded(question: Question, roles: Roles, binner: Binner, weights: Array, fillable: Container[str]) -> _Encoder:
    data = question.data
    columns = {attribute.name: column for attribute, column in zip(data.attributes, data.columns, strict=True)}
    special = roles.special or {}
    left_out = roles.left_out
    for name in left_out.difference(columns).union(left_out.intersection([data.class_attribute.name])):
        column_position(data, name, "exclude")
    for name in special:
        if data.attributes[column_position(data, name, "give special codes to")].kind != "numeric" and special[name]:
            raise InputError(f"{data.source}: special codes stand among numbers, and {name!r} holds labels or dates")
    encoder = _Encoder(data.source, binner, weights)
    for attribute in question.schema.attributes:
        column = columns[attribute.name]
        if attribute.name in left_out or (attribute.is_coded and column.max() == MISSING):
            encoder.leave_out(attribute)
        else:
            encoder.add(
                replace(attribute, special=tuple(special.get(attribute.name, ()))), column, attribute.name in fillable
            )
    return encoder


def _weighting_text(question: Question, roles: Roles, weighting: str) -> str:
    """What a model's counts are of, if not of plain rows."""
    if roles.group is not None:
        return "subjects"
    return weighting if np.any(question.data.weights != 1) else ""


def training_for(data: Dataset, settings: Any, marks: Sequence[Array] = (), **changes: Any) -> Training:
    """The table as these settings would have it encoded, but for any `changes` to them."""
    options = {"discretizer": settings.discretizer, "keeps_numbers": getattr(settings, "slopes", False)}
    return prepare(data, marks=marks, **options | vars(Roles.of(settings)) | changes)


def prepare(
    data: Dataset,
    discretizer: str | None,
    *given: Any,
    marks: Sequence[Array] = (),
    keeps_numbers: bool = False,
    fillable: Container[str] = (),
    **named: Any,
) -> Training:
    """Encode the rows that have an outcome. With no discretizer, each distinct number has a bin of its own.

    The further arguments are `Roles`. `marks` are columns over the rows that have an outcome. Rows that differ in a
    mark are not merged, nor with `keeps_numbers` are those that differ within a bin. In the `fillable` attributes,
    gaps that are too few to tell anything count as the typical value.
    """
    roles = Roles(*given, **named)
    question = question_of(data, roles)
    data, schema, outcomes, _ = question
    labels = question.strata.astype(np.uint16)
    n_labels = int(labels.max()) + 1
    weights, subjects, weighting, _ = independent_rows(data, roles.weighting, roles.group)
    binner = Binner(discretizer, labels, n_labels, weights, are_strata=not schema.has_classes)
    encoder = _encoded(question, roles, binner, weights, fillable)
    numbers = encoder.numbers if keeps_numbers else {}

    def keys() -> Iterator[Array]:
        """Ranks take a sort, which is spared once the rows are all told apart."""
        yield from (labels, *encoder.codes, *([] if subjects is None else [subjects]), *marks)
        measured = [] if schema.has_classes else outcomes.measurements
        yield from (np.unique(column, return_inverse=True)[1] for column in (*measured, *numbers.values()))

    rows, weights = merge_rows(keys(), weights)
    codes = np.empty((len(rows), len(encoder.codes)), np.uint16)
    for position, column in enumerate(encoder.codes):
        codes[:, position] = column.take(rows)
    labels = labels[rows]
    outcomes = replace(outcomes.take(rows), weights=weights)
    schema = replace(
        schema, attributes=tuple(encoder.attributes), weighting=_weighting_text(question, roles, weighting)
    )
    seen = np.array(schema.seen or range(n_labels))
    return Training(
        schema,
        schema.family_of(outcomes),
        encoder.features_with_edges(),
        codes,
        labels,
        weights,
        class_weights(roles.class_weight, schema.target, seen, np.bincount(labels, weights)),
        outcomes.values,
        outcomes.spans,
        outcomes.entries,
        None if subjects is None else subjects[rows],
        tuple(mark[rows] for mark in marks),
        {position: column.take(rows) for position, column in numbers.items()},
    )
