"""The user's limits on a search: `monotone`, `require` and `start`, checked against the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Dataset
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.search.encoding.training import Training, training_for, usable_rows
from pyweka_moea.structure.condition import Condition
from pyweka_moea.structure.schema import Schema


@dataclass(frozen=True, eq=False)
class Steering:
    by_attribute: dict[int, int]  # 1 if raising it may never lower the positive class's probability, -1 if never raise
    directions: Array  # the same by feature, with 0 for those that are free
    required: tuple[int, ...]  # the features that must appear, and that no `start` rule has
    start: tuple[Any, ...]  # WrittenRules. `Training.marks[i]` says which rows meet rule i.

    def pushes(self, conditions: tuple[Condition, ...]) -> set[int]:
        """Which way meeting these conditions may move the risk: 1 is up, -1 is down, and both is a conflict."""
        bounds = [(c.attribute, 1) for c in conditions if c.low is not None]
        bounds += [(c.attribute, -1) for c in conditions if c.high is not None]
        return {side * self.by_attribute[attribute] for attribute, side in bounds if attribute in self.by_attribute}


def _attribute(schema: Schema, name: str, option: str, source: str) -> int:
    if name not in schema.positions:
        raise InputError(f"{source}: {option} names {name!r}: no such attribute; {suggestion(name, schema.positions)}")
    return schema.positions[name]


def _directions(schema: Schema, monotone: dict[str, int], source: str) -> dict[int, int]:
    directions = {_attribute(schema, name, "monotone", source): way for name, way in monotone.items()}
    directions = {index: way for index, way in directions.items() if way}
    if directions and len(schema.seen) > 2:
        raise InputError(f"{source}: monotone is about the risk of one class of two, and there are {len(schema.seen)}")
    for attribute in (schema.attributes[index] for index in directions):
        if attribute.is_coded and not attribute.ordered:
            raise InputError(
                f"{source}: monotone needs an order, and the labels of {attribute.name!r} have none; "
                "give it as numbers, or as an ordered categorical"
            )
    return directions


def _written_rules(schema: Schema, settings: Any) -> tuple[Any, ...]:
    from pyweka_moea.text.reader import read_rules

    rules, left_out = read_rules(settings.start, schema, "start"), {*(settings.exclude or ()), settings.group}
    for rule in rules:
        for name in left_out.intersection(schema.attributes[c.attribute].name for c in rule.conditions):
            raise InputError(
                f"start, line {rule.line}: the rule uses {name!r}, which is left out of the inputs"
            )
    return tuple(rules)


def _marks(data: Dataset, schema: Schema, rules: tuple[Any, ...]) -> list[Array]:
    columns, n_rows = schema.columns(data, sorted({c.attribute for rule in rules for c in rule.conditions}))
    everyone = np.ones(n_rows, bool)
    tests = ([everyone, *(c.holds(columns[c.attribute]) for c in rule.conditions)] for rule in rules)
    return [np.logical_and.reduce(met).astype(np.uint8) for met in tests]


def _required(training: Training, names: list[str], start: tuple[Any, ...], source: str) -> tuple[int, ...]:
    positions = {feature.index: position for position, feature in enumerate(training.features)}
    in_start, required = {c.attribute for rule in start for c in rule.conditions}, set()
    for name in names:
        index = _attribute(training.schema, name, "require", source)
        if index in in_start:
            continue
        if index not in positions:
            raise InputError(
                f"{source}: cannot require {name!r}: it is excluded, an identifier, constant, or the discretizer "
                "finds no cut in it"
            )
        required.add(positions[index])
    return tuple(sorted(required))


def steered_training(data: Dataset, settings: Any) -> tuple[Training, Steering]:
    training = training_for(data, settings)
    start: tuple[Any, ...] = ()
    if settings.start:
        # Reading the rules takes the schema, and rows must not be merged across their thresholds: so encode twice.
        start = _written_rules(training.schema, settings)
        training = training_for(data, settings, _marks(usable_rows(data), training.schema, start))
    by_attribute = _directions(training.schema, settings.monotone or {}, data.source)
    directions = np.array([by_attribute.get(feature.index, 0) for feature in training.features], np.int64)
    required = _required(training, settings.require or [], start, data.source)
    steering = Steering(by_attribute, directions, required, start)
    for rule in start:
        if len(steering.pushes(rule.conditions)) > 1:
            raise InputError(f"start, line {rule.line}: under monotone, the rule would both raise and lower the risk")
    size = sum(c.size(training.schema.attributes[c.attribute]) for rule in start for c in rule.conditions)
    if settings.max_conditions is not None and size + len(required) > settings.max_conditions:
        raise InputError(
            f"start and require need at least {size + len(required)} conditions, and max_conditions is "
            f"{settings.max_conditions}"
        )
    return training, steering
