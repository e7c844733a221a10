"""What is kept of a fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A fold's test rows. Classes are positions in `classes`, or MISSING."""

    classes: Sequence[str]
    rows: Array  # positions in the table that they came from, from 0
    actual: Array
    predicted: Array
    probabilities: Array


@dataclass(frozen=True)
class Outcome:
    measures: dict[str, Any]
    model: str
    front: str | None  # a model file's text, for our learners
    held_out: HeldOut
    figures: dict[str, Any]  # `per_class` rates, and under `front` the held-out figures of each of its models
    notes: list[str]


def prediction_table(folds: Iterable[tuple[str, str, int, int, HeldOut]]) -> Dataset:
    """Every prediction of some folds, each given with its data set, learner, run and number."""
    datasets, learners, runs, numbers, parts = zip(*folds, strict=True)
    sizes = [len(part.rows) for part in parts]
    classes = {label: code for code, label in enumerate(dict.fromkeys(c for part in parts for c in part.classes))}
    codes = [np.array([*(classes[label] for label in part.classes), MISSING], np.int32) for part in parts]
    table: dict[Attribute, Array] = {}
    for name, labels in (("Dataset", datasets), ("Learner", learners)):
        known = list(dict.fromkeys(labels))
        table[Attribute(name, "nominal", tuple(known))] = np.repeat(list(map(known.index, labels)), sizes)
    table[Attribute("Run", "numeric")] = np.repeat(runs, sizes)
    table[Attribute("Fold", "numeric")] = np.repeat(numbers, sizes)
    table[Attribute("Row", "numeric")] = np.concatenate([part.rows for part in parts])
    for name in ("Actual", "Predicted"):
        recoded = [recode[getattr(part, name.lower())] for recode, part in zip(codes, parts, strict=True)]
        table[Attribute(name, "nominal", tuple(classes))] = np.concatenate(recoded)
    probabilities = np.full((sum(sizes), len(classes)), np.nan)  # missing for the classes of other data sets
    for end, recode, part in zip(np.cumsum(sizes), codes, parts, strict=True):
        probabilities[end - len(part.rows) : end, recode[:-1]] = part.probabilities
    for label, column in zip(classes, probabilities.T, strict=True):
        table[Attribute(f"probability_{label}", "numeric")] = column
    columns: tuple[Array, ...] = tuple(column.astype(attribute.dtype) for attribute, column in table.items())
    return Dataset("predictions", tuple(table), columns, np.ones(sum(sizes)))
