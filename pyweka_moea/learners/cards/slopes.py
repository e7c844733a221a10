"""Slopes as the search sees them, and as a card prints them.

The search fits a *ramp*, which rises evenly from 0 at one knot to 1 at another. A knot is a bin, and a row counts as
the median of its bin. Only when the scale of a point is known does a ramp become a `Slope` of round steps.
"""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.units import PERIOD_MONTHS, zone_offset
from pyweka_moea.encoding.training import Training
from pyweka_moea.learners.cards import pricing
from pyweka_moea.structure.slope import Slope

KNOTS = 12  # at which a ramp may end: the scan's time goes by their square
LEAST_SPAN = 1e-9  # of a ramp, as a part of its ends' size: floats could not tell finer steps apart
LARGEST_END = 1e15  # past which floats skip whole numbers
QUANTILES = 400  # that stand for an attribute's values while its steps are chosen
MOST_SORTED_ROWS = 50_000  # more would hardly move a median
MOST_STEPS = 50  # finer ones gain nothing that a reader would add up
# The first digits of a step, and what each costs, in conditions: people add fives more readily than threes.
ROUND_STEPS = {"1": 0.0, "1.5": 1.0, "2": 0.0, "2.5": 0.3, "3": 0.6, "4": 0.6, "5": 0.0}
PRICE_PER_POINT = 0.015  # for each that a slope spans, so that it is no finer than the rows can tell
SECONDS = (86_400, 3600, 60, 1)  # in the units by which a time may step
LEAST_UNITS = 4  # that a ramp must span to step by that unit
SCALES = 48  # that are tried: more fit a little better, and take longer


class Ramps(NamedTuple):
    """Of one feature."""

    medians: Array  # by bin, in the attribute's unit
    ends: Array  # [ramp, end]: two codes, in rising order of the first and then of the second
    costs: Array


class Staircases(NamedTuple):
    """The ways to print one ramp."""

    slopes: list[Slope]
    n_steps: Array
    rises: Array  # how far the ramp rises for each step
    misfits: Array  # the part of the ramp's variance that the steps miss
    costs: Array  # in conditions


def _quantiles(values: Array, weights: Array, levels: Array) -> Array:
    order = values.argsort()
    running = weights[order].cumsum()
    return values[order[np.searchsorted(running, levels * running[-1]).clip(max=len(order) - 1)]]


def _ordinary(training: Training, position: int) -> tuple[Array, Array]:
    """The feature's values and their weights, without the missing ones. Of many rows, an even sample."""
    values = training.numbers[position]
    present = np.flatnonzero(values == values)
    present = present[:: 1 + len(present) // MOST_SORTED_ROWS]
    return values[present], training.weights[present]


def ramps_of(training: Training, position: int, bin_weights: Array, least_rows: float) -> Ramps:
    """Each end has at least `least_rows` rows at it or beyond."""
    attribute = training.schema.attributes[training.features[position].index]
    running = bin_weights.cumsum()
    rows_above = running[-1] - running + bin_weights
    usable = np.flatnonzero((bin_weights > 0) & (running >= least_rows) & (rows_above >= least_rows))
    if position not in training.numbers or attribute.unit in PERIOD_MONTHS or len(usable) < 3:
        return Ramps(np.zeros(len(bin_weights) + 1), np.zeros((0, 2), np.int64), np.zeros(0))
    medians = _quantiles(*_ordinary(training, position), (running - bin_weights / 2) / running[-1])
    medians = np.append(medians, 0.0).clip(*medians[usable[[0, -1]]].clip(-LARGEST_END, LARGEST_END))
    turns = np.unique(np.linspace(0, len(usable) - 1, KNOTS).round().astype(int))
    lows, highs = np.nonzero(turns[:, None] + 2 <= turns)
    ends = usable[np.column_stack([turns[lows], turns[highs]])]
    sizes = np.abs(medians[ends]).max(axis=1)
    spans = medians[ends[:, 1]] - medians[ends[:, 0]]
    ends = ends[(sizes < LARGEST_END) & (spans > np.maximum(LEAST_SPAN * sizes, 1 / LARGEST_END))]
    return Ramps(medians, ends, pricing.PER_INNER_END * (ends != usable[[0, -1]]).sum(axis=1))


def _step_unit(attribute: Attribute, span: float) -> int:
    """For a time, the day, hour, minute or second of which a step is a round number."""
    if attribute.kind != "date" and not attribute.unit:
        return 1
    second = 1000 if attribute.kind == "date" else 1
    return next((second * seconds for seconds in SECONDS if span >= LEAST_UNITS * second * seconds), 1)


def _round_steps(values: Array, span: float, unit: int) -> dict[Decimal, float]:
    """With their costs. A step is no finer than the values: whole numbers never step by 2.5."""
    largest = math.floor(math.log10(span / unit))
    exponents = range(largest - 2, largest + 1)
    offsets = (values - values[0]) / unit
    grain = Decimal(1) if unit > 1 else Decimal(0)
    for exponent in range(largest - 3, min(math.floor(math.log10(span / unit / 2)), 0) + 1):
        multiples = offsets / 10.0**exponent
        if np.abs(multiples - np.rint(multiples)).max() < 1e-6:
            grain = max(grain, Decimal(10) ** exponent)
    steps = {Decimal(digits).scaleb(exponent): cost for exponent in exponents for digits, cost in ROUND_STEPS.items()}
    return {step * unit: cost for step, cost in steps.items() if not grain or step % grain == 0}


def value_sample(training: Training, position: int) -> Array:
    return _quantiles(*_ordinary(training, position), (np.arange(QUANTILES) + 0.5) / QUANTILES)


def staircases(attribute: Attribute, index: int, sample: Array, low: float, high: float) -> Staircases:
    """Slopes that follow the ramp from `low` to `high`, with ends that are multiples of their steps."""
    values = np.concatenate([[low], sample.clip(low, high), [high]])
    origin = -round(zone_offset(attribute, low))  # so that days begin at the attribute's own midnight
    slopes = []
    costs = []
    for step, cost in _round_steps(values, high - low, _step_unit(attribute, high - low)).items():
        first, last = (math.floor((Decimal(repr(end)) - origin) / step) for end in (low, high))
        if 2 <= last - first <= MOST_STEPS:
            slopes.append(Slope(index, float(first * step + origin), float(last * step + origin), float(step)))
            costs.append(cost)
    lows, highs, steps = np.array([(slope.low, slope.high, slope.step) for slope in slopes]).T
    terms = np.floor((values - lows[:, None]) / steps[:, None] + 1e-6)
    terms -= terms.mean(axis=1, keepdims=True)
    ramp = (values - values.mean()) / (high - low)
    rises = terms @ ramp / (terms * terms).sum(axis=1)
    misfits = 1 - rises * (terms @ ramp) / (ramp @ ramp)
    return Staircases(slopes, np.rint((highs - lows) / steps), rises, misfits, np.array(costs))


def chosen_slopes(
    choices: Sequence[Staircases], lines: Array, is_ramp: Array, price: float, finest: float = 0.0
) -> tuple[list[Slope], float]:
    """A slope for each ramp, and the scale, from `finest` up, at which they give every line nearly whole points.

    `lines` has a row for each: its coefficient's size, its Hessian about its mean, and the most points that it may
    span. Missing the coefficient by e loses about hessian * e * e / 2.
    """
    coarsest = max(lines[:, 0].max(), finest, 1e-9)
    most_of_strongest = min(lines[:, 2].max(), coarsest / finest if finest else math.inf)
    scales = coarsest / np.geomspace(1, max(1, most_of_strongest), SCALES)[:, None]
    coefficients, hessians, most_points = lines[~is_ramp].T
    errors = scales * np.rint(coefficients / scales).clip(max=most_points) - coefficients
    losses = errors**2 @ hessians / 2
    best = []
    for (_, n_steps, rises, misfits, costs), (coefficient, hessian, most) in zip(choices, lines[is_ramp], strict=True):
        points = np.minimum(np.rint(coefficient * rises / scales), most // n_steps).clip(min=1)
        squared_errors = (scales * points / rises - coefficient) ** 2 + coefficient**2 * misfits
        own_losses = hessian * squared_errors / 2 + price * (costs + PRICE_PER_POINT * points * n_steps)
        own_losses[:, n_steps > max(most, n_steps.min())] = np.inf
        losses += own_losses.min(axis=1)
        best.append(own_losses.argmin(axis=1))
    winner = losses.argmin()
    chosen = [choice.slopes[by_scale[winner]] for choice, by_scale in zip(choices, best, strict=True)]
    return chosen, float(scales[winner, 0])
