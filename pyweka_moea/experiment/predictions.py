"""What is kept of a fold besides its figures: its predictions, and the course of its search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.errors import InputError
from pyweka_moea.models.front import Front


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """A fold's test rows. Where there are `classes`, `actual` and `predicted` are positions in them, or MISSING."""

    classes: Sequence[str]
    output_names: Sequence[str]
    rows: Array  # positions in the table that they came from, from 0
    actual: Array
    predicted: Array
    outputs: Array  # such as each class's probability


@dataclass(frozen=True)
class Search:
    """A front on its training rows, without its models."""

    size_title: str
    sizes: list[int]
    title: str  # of what was optimised
    figures: list[float]
    losses: list[float]  # lower is better
    chosen: int
    hypervolume_steps: list[tuple[int, float]]
    evaluations: int | None

    @classmethod
    def of(cls, front: Front) -> Self:
        size_name, sizes = front.sizes
        title, figures = front.measure
        return cls(
            size_name.title(),
            sizes,
            f"Training {title}{front.model_.measure.unit}",
            list(map(float, figures)),
            [float(model.training_loss) for model in front.front_],
            int(front.chosen),
            front.hypervolume_steps,
            front.evaluations,
        )


def _outcome_column(name: str, parts: Sequence[FoldPredictions]) -> tuple[Attribute, Array]:
    columns = [getattr(part, name.lower()) for part in parts]
    classes = {label: code for code, label in enumerate(dict.fromkeys(c for part in parts for c in part.classes))}
    if not classes:
        return Attribute(name, "numeric"), np.concatenate(columns)
    if not all(part.classes for part in parts):
        raise InputError("the predictions of classes and of numbers cannot share a table; open those results apart")
    codes = [np.array([*(classes[label] for label in part.classes), MISSING]) for part in parts]
    recoded = [recode[column] for recode, column in zip(codes, columns, strict=True)]
    return Attribute(name, "nominal", tuple(classes)), np.concatenate(recoded)


def prediction_table(folds: Iterable[tuple[str, str, int, int, FoldPredictions]]) -> Dataset:
    """Every prediction of some folds, each given with its data set, learner, run and number."""
    datasets, learners, runs, numbers, parts = zip(*folds, strict=True)
    sizes = [len(part.rows) for part in parts]
    table: dict[Attribute, Array] = {}
    for name, labels in (("Dataset", datasets), ("Learner", learners)):
        known = list(dict.fromkeys(labels))
        table[Attribute(name, "nominal", tuple(known))] = np.repeat(list(map(known.index, labels)), sizes)
    table[Attribute("Run", "numeric")] = np.repeat(runs, sizes)
    table[Attribute("Fold", "numeric")] = np.repeat(numbers, sizes)
    table[Attribute("Row", "numeric")] = np.concatenate([part.rows for part in parts])
    table |= dict(_outcome_column(name, parts) for name in ("Actual", "Predicted"))
    places = {name: place for place, name in enumerate(dict.fromkeys(n for part in parts for n in part.output_names))}
    outputs = np.full((sum(sizes), len(places)), np.nan)  # missing for those of other data sets
    for end, part in zip(np.cumsum(sizes), parts, strict=True):
        outputs[end - len(part.rows) : end, [places[name] for name in part.output_names]] = part.outputs
    table |= {Attribute(name, "numeric"): column for name, column in zip(places, outputs.T, strict=True)}
    columns: tuple[Array, ...] = tuple(column.astype(attribute.dtype) for attribute, column in table.items())
    return Dataset("predictions", tuple(table), columns, np.ones(sum(sizes)))
