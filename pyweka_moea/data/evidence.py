"""How many independent rows a table is worth, given its weights and its repeated subjects.

Everything that prices a condition or gives an interval counts rows, so it takes its weights from here.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import MISSING, Array, Attribute, Dataset
from pyweka_moea.errors import InputError, option, suggestion

WEIGHTINGS = ("auto", "counts", "sampling")
FEWEST_SAMPLED = 30  # a table with fewer rows is a tabulation: nobody weights so small a survey
REPEATS_BY_CHANCE = 5  # if so many are expected and there is none, equal rows were merged; chance does it 1 time in 150
MOST_ATTRIBUTES_COMPARED = 100


class Evidence(NamedTuple):
    weights: Array  # the table's own times `scale`; they sum to the number of independent rows
    subjects: Array | None  # a number for each row, if rows come in groups
    weighting: str  # "counts" or "sampling"
    scale: float


def column_position(data: Dataset, name: str, role: str) -> int:
    """Where the column stands that the user has named for a role, such as "group by"."""
    names = [attribute.name for attribute in data.attributes]
    if name not in names:
        raise InputError(f"{data.source}: cannot {role} {name!r}: no such attribute; {suggestion(name, names)}")
    if name == data.class_attribute.name:
        raise InputError(
            f"{data.source}: cannot {role} {name!r}: it is what is predicted; name another with {option('target')}"
        )
    return names.index(name)


def is_present(attribute: Attribute, column: Array) -> Array:
    return column != MISSING if attribute.is_coded else ~np.isnan(column)


def ranks_of(attribute: Attribute, column: Array) -> Array:
    """Each value's place among the column's, with missing values last. Labels go by text, since files vary."""
    if attribute.is_coded:
        by_text = sorted(range(len(attribute.values)), key=attribute.values.__getitem__)
        return np.append(np.argsort(by_text), len(by_text)).astype(np.int64)[column]
    return np.unique(column, return_inverse=True)[1]


def without(data: Dataset, name: str | None) -> Dataset:
    kept = [index for index, attribute in enumerate(data.attributes) if attribute.name != name]
    return replace(
        data,
        attributes=tuple(data.attributes[index] for index in kept),
        columns=tuple(data.columns[index] for index in kept),
        class_index=kept.index(data.class_index),
    )


def weighted_by(data: Dataset, name: str) -> Dataset:
    """The table with that column as its weights, and no longer among its attributes."""
    position = column_position(data, name, "weight by")
    attribute = data.attributes[position]
    column = data.columns[position]
    if attribute.kind != "numeric":
        raise InputError(f"{data.source}: cannot weight by {name!r}: it holds labels or dates, and not numbers")
    for row in np.flatnonzero(~np.isfinite(column) | (column < 0)):
        raise InputError(f"{data.source}, row {row + 1}: the weight in {name!r} is missing, negative or infinite")
    return replace(without(data, name), weights=data.weights * column)


def _n_pairs(groups: Array) -> float:
    sizes = np.bincount(groups).astype(float)
    return float(sizes @ (sizes - 1) / 2)


def _is_frequency_table(data: Dataset) -> bool:
    """Whether equal rows were plainly merged: many rows share their inputs, and yet none shares its outcome too."""
    outcomes = ranks_of(data.class_attribute, data.columns[data.class_index])
    inputs = np.zeros(len(data), np.int64)
    for index, (attribute, column) in enumerate(zip(data.attributes, data.columns, strict=True)):
        if index != data.class_index and _n_pairs(inputs):
            inputs = np.unique(ranks_of(attribute, column) * len(data) + inputs, return_inverse=True)[1]
    chance_of_one_outcome = _n_pairs(outcomes) / _n_pairs(np.zeros(len(data), int))
    is_any_repeated = len(np.unique(outcomes * len(data) + inputs)) < len(data)
    return not is_any_repeated and _n_pairs(inputs) * chance_of_one_outcome >= REPEATS_BY_CHANCE


def weighting_of(data: Dataset, weighting: str = "auto") -> str:
    """Weights are counts only where the table bears that out, since false counts would make noise look certain."""
    if weighting not in WEIGHTINGS:
        raise InputError(f"weighting cannot be {weighting!r}; {suggestion(str(weighting), WEIGHTINGS)}")
    if weighting != "auto":
        return weighting
    weights = data.weights[data.weights > 0]
    if np.any(weights != np.rint(weights)):
        return "sampling"
    if np.all(weights == 1) or len(weights) < FEWEST_SAMPLED or _is_frequency_table(data.take(data.weights > 0)):
        return "counts"
    return "sampling"


def subject_numbers(data: Dataset, group: str) -> Array:
    """A number from 0 for each row's subject. A row with no subject is a subject of its own."""
    position = column_position(data, group, "group by")
    attribute = data.attributes[position]
    column = data.columns[position]
    absent = ~is_present(attribute, column)
    return np.unique(ranks_of(attribute, column) + absent * np.cumsum(absent), return_inverse=True)[1]


def likeness(attribute: Attribute, column: Array, subjects: Array, counts: Array) -> float:
    """The intraclass correlation: 1 if a subject's rows always agree on this column, 0 if no more than any two rows.

    It is one less the ratio of the variance within subjects to the whole variance. Numbers count by their ranks.
    """
    ranks = ranks_of(attribute, column)
    sizes = np.bincount(subjects, counts)
    n_rows = sizes.sum()
    n_repeats = n_rows - np.count_nonzero(sizes)
    if n_repeats <= 0 or ranks.min() == ranks.max():
        return 0.0
    if attribute.is_coded:
        width = ranks.max() + 1
        cells, cell_of_row = np.unique(subjects * width + ranks, return_inverse=True)
        within = n_rows - np.sum(np.bincount(cell_of_row, counts) ** 2 / sizes[cells // width].clip(min=1))
        whole = n_rows - np.sum(np.bincount(ranks, counts) ** 2) / n_rows
    else:
        centred = ranks - np.average(ranks, weights=counts)
        whole = counts @ centred**2
        within = whole - np.sum(np.bincount(subjects, counts * centred) ** 2 / sizes.clip(min=1))
    ratio = (within / n_repeats) / max(whole / (n_rows - 1), 1e-300)
    return round(float(np.clip(1 - ratio, 0, 1)), 4)  # rounded, so that the order of the rows cannot show


def input_likenesses(data: Dataset, subjects: Array, counts: Array, skipped: str) -> list[float]:
    """Of the inputs that vary."""
    inputs = [
        (attribute, column)
        for attribute, column in zip(data.attributes, data.columns, strict=True)
        if attribute.name not in (skipped, data.class_attribute.name) and np.any(column != column[0])
    ]
    return [likeness(*pair, subjects, counts) for pair in inputs[:MOST_ATTRIBUTES_COMPARED]]


def _correlation(data: Dataset, group: str, subjects: Array, counts: Array) -> float:
    """How far a subject's further row repeats what the first says about a rule.

    As in Moulton's factor it is the outcome's likeness times the inputs', so that the rows of one hospital, which
    have little in common, still count nearly in full.
    """
    outcomes = ranks_of(data.class_attribute, data.columns[data.class_index])
    if np.bincount(subjects, counts * (outcomes != np.bincount(outcomes, counts).argmax())).max() <= 1:
        return 0.0  # as with spells, no subject has an event twice
    of_outcome = likeness(data.class_attribute, data.columns[data.class_index], subjects, counts)
    of_inputs = float(np.quantile(input_likenesses(data, subjects, counts, group) or [0.0], 0.75))
    return of_outcome * max(of_outcome, of_inputs)


def independent_rows(data: Dataset, weighting: str = "auto", group: str | None = None) -> Evidence:
    """The weights, divided by the design effect. Their ratios stay, so no rate changes.

    A count of 2 is two rows. Sampling weights are worth Kish's effective size, `sum(w)**2 / sum(w**2)`. With subjects,
    `sum(w**2)` moves towards the sum of the subjects' squared totals, as far as their rows are correlated.
    """
    weighting = weighting_of(data, weighting)
    subjects = None if group is None else subject_numbers(data, group)
    if not data.weights.any() or (weighting == "counts" and group is None):
        return Evidence(data.weights, subjects, weighting, 1.0)
    unit = 1.0 if weighting == "counts" else float(data.weights.max())
    weights = data.weights / unit
    squares = weights.sum() if weighting == "counts" else weights @ weights
    if group is not None and subjects is not None:
        counts = weights if weighting == "counts" else 1.0 * (weights > 0)
        correlation = _correlation(data, group, subjects, counts)
        squares += correlation * max(0.0, np.sum(np.bincount(subjects, weights) ** 2) - squares)
    design_effect = float(f"{squares / weights.sum():.10g}")  # rounded, so that the order of the rows cannot show
    return Evidence(weights / design_effect, subjects, weighting, 1 / (unit * design_effect))
