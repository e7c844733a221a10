"""The user's limits on a search: `monotone`, `require` and `start`, checked against the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.encoding.roles import Roles, question_of
from pyweka_moea.encoding.training import Training, training_for
from pyweka_moea.errors import InputError, option, suggestion
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.slope import SIZE as SLOPE_SIZE
from pyweka_moea.structure.slope import Slope

if TYPE_CHECKING:
    from pyweka_moea.parsing.reader import WrittenRule


@dataclass(frozen=True, eq=False)
class Steering:
    by_attribute: dict[int, int]  # 1 if raising it may never lower the positive class's probability, -1 if never raise
    directions: Array  # the same by feature, with 0 for those that are free
    required: tuple[int, ...]  # the features that must appear, and that no `start` rule has
    start: tuple["WrittenRule", ...]  # `Training.marks[i]` is each row's term: 0, 1, or a slope's steps.

    def pushes(self, conditions: tuple[Condition, ...], slope: Slope | None = None) -> set[int]:
        """Which way meeting these conditions may move the risk: 1 is up, -1 is down, and both is a conflict."""
        bounds = [(c.attribute, 1) for c in conditions if c.low is not None]
        bounds += [(c.attribute, -1) for c in conditions if c.high is not None]
        bounds += [(slope.attribute, -1 if slope.falls else 1)] if slope else []
        return {side * self.by_attribute[attribute] for attribute, side in bounds if attribute in self.by_attribute}


def _attribute(schema: Schema, name: str, option: str, source: str) -> int:
    if name not in schema.positions:
        raise InputError(f"{source}: {option} names {name!r}: no such attribute; {suggestion(name, schema.positions)}")
    return schema.positions[name]


def _directions(schema: Schema, monotone: Mapping[str, int], source: str) -> dict[int, int]:
    directions = {_attribute(schema, name, "monotone", source): way for name, way in monotone.items()}
    directions = {index: way for index, way in directions.items() if way}
    if directions and schema.n_scores > 1:
        raise InputError(
            f"{source}: monotone is about the risk of one class of two, and there are {len(schema.seen)}; "
            f"if they have an order, give {option('family', 'ordinal')}"
        )
    for attribute in (schema.attributes[index] for index in directions):
        if attribute.is_coded and not attribute.ordered:
            raise InputError(
                f"{source}: monotone needs an order, and the labels of {attribute.name!r} have none; "
                "give it as numbers, or as an ordered categorical"
            )
    return directions


def _attributes_in(*rules: "WrittenRule") -> set[int]:
    return {part.attribute for rule in rules for part in (*rule.conditions, rule.slope) if part}


def _written_rules(schema: Schema, settings: Settings, data: Dataset) -> tuple["WrittenRule", ...]:
    from pyweka_moea.parsing.reader import read_rules

    rules, left_out = read_rules(settings.start or "", schema, "start", data), Roles.of(settings).left_out
    for rule in rules:
        for name in left_out.intersection(schema.attributes[index].name for index in _attributes_in(rule)):
            raise InputError(f"start, line {rule.line}: the rule uses {name!r}, which is left out of the inputs")
    return tuple(rules)


def _marks(data: Dataset, schema: Schema, rules: tuple["WrittenRule", ...]) -> list[Array]:
    columns, n_rows = schema.columns(data, sorted(_attributes_in(*rules)))
    marks = []
    for rule in rules:
        terms = np.ones(n_rows, np.uint8)
        if slope := rule.slope:
            terms = slope.terms(columns[slope.attribute], schema.attributes[slope.attribute])
        for condition in rule.conditions:
            terms = terms * schema.resolved(condition).holds(columns[condition.attribute])
        marks.append(terms)
    return marks


def _without_typical(training: Training, rules: tuple["WrittenRule", ...]) -> Training:
    """Where the user's rules say what a missing value does, it does not count as a typical one."""
    spoken_for = {c.attribute for rule in rules for c in rule.conditions if c.speaks_of_missing}
    attributes = (replace(a, typical=None) if i in spoken_for else a for i, a in enumerate(training.schema.attributes))
    return replace(training, schema=replace(training.schema, attributes=tuple(attributes)))


def _required(
    training: Training, names: Sequence[str], start: tuple["WrittenRule", ...], source: str
) -> tuple[int, ...]:
    positions = {feature.index: position for position, feature in reversed(list(enumerate(training.features)))}
    in_start = _attributes_in(*start)
    required = set()
    for name in names:
        index = _attribute(training.schema, name, "require", source)
        if index in in_start:
            continue
        if index not in positions:
            raise InputError(
                f"{source}: cannot require {name!r}: it is excluded, constant, or the discretizer finds no cut in it"
            )
        required.add(positions[index])
    return tuple(sorted(required))


def steered_training(data: Dataset, settings: Settings) -> tuple[Training, Steering]:
    fillable = {attribute.name for attribute in data.attributes}
    training = training_for(data, settings, fillable=fillable)
    start: tuple[WrittenRule, ...] = ()
    if settings.start:
        # Reading the rules takes the schema, and rows must not be merged across their thresholds: so encode twice.
        start = _written_rules(training.schema, settings, data)
        schema = _without_typical(training, start).schema
        fillable = {attribute.name for attribute in schema.attributes if attribute.typical is not None}
        marks = _marks(question_of(data, Roles.of(settings)).data, schema, start)
        training = _without_typical(training_for(data, settings, marks, fillable=fillable), start)
    by_attribute = _directions(training.schema, settings.monotone or {}, data.source)
    directions = np.array([0 if f.special else by_attribute.get(f.index, 0) for f in training.features], np.int64)
    required = _required(training, settings.require or [], start, data.source)
    steering = Steering(by_attribute, directions, required, start)
    for rule in start:
        if len(steering.pushes(rule.conditions, rule.slope)) > 1:
            raise InputError(f"start, line {rule.line}: under monotone, the rule would both raise and lower the risk")
    size = sum(c.size(training.schema.attributes[c.attribute]) for rule in start for c in rule.conditions)
    size += SLOPE_SIZE * sum(rule.slope is not None for rule in start)
    if settings.max_conditions is not None and size + len(required) > settings.max_conditions:
        raise InputError(
            f"start and require need at least {size + len(required)} conditions, and max_conditions is "
            f"{settings.max_conditions}"
        )
    return training, steering
