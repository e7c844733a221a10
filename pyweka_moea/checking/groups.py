"""A model's figures in each subgroup or period."""

from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.checking.drift import even_bands
from pyweka_moea.checking.findings import Finding, Merged
from pyweka_moea.checking.rows import CheckedRows, numbered
from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.data.evidence import column_position, is_present
from pyweka_moea.data.thresholds import round_threshold, round_time_threshold
from pyweka_moea.data.units import PERIOD_MONTHS, has_zone, value_text, zone_offset
from pyweka_moea.errors import InputError
from pyweka_moea.metrics.intervals import Influenced, Sample, flattened
from pyweka_moea.metrics.shift import Shift

MOST_GROUPS = 500
MOST_NUMBERS = 40  # a number with more values is cut into fifths, and a date with more into periods
NUMBER_BANDS = 5
MISSING_GROUP = "(missing)"
QUARTER_HOUR = 900_000  # no clock changes its offset within one


class Groups(NamedTuple):
    """Among the figures, `ratio` is the share called positive, or the mean prediction, over the largest group's."""

    name: str
    labels: list[Any]
    figures: list[dict[str, float]]
    rows: list[Merged]


def _periods(attribute: Attribute, stamps: Array) -> tuple[list[Any], Array]:
    """The finest of days, months, quarters and years that gives few groups."""
    if has_zone(attribute):
        slots, slot_of_row = np.unique(stamps // QUARTER_HOUR, return_inverse=True)
        stamps = stamps + np.array([zone_offset(attribute, slot * QUARTER_HOUR) for slot in slots])[slot_of_row]
    days = stamps.astype("datetime64[ms]").astype("datetime64[D]")
    starts, codes = np.unique(days, return_inverse=True)
    unit = "" if has_zone(attribute) else attribute.unit
    for coarser in ("month", "quarter", "year"):
        if len(starts) > MOST_NUMBERS:
            months = days.astype("datetime64[M]")
            starts, codes = np.unique(months - months.astype(int) % PERIOD_MONTHS[coarser], return_inverse=True)
            unit = coarser
    period = Attribute(attribute.name, "date", unit=unit)
    return [value_text(period, start) for start in starts.astype("datetime64[ms]").astype(float)], codes


def _ranges(attribute: Attribute, numbers: Array) -> tuple[list[Any], Array]:
    values, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    if len(values) <= MOST_NUMBERS:
        if attribute.unit:
            return [value_text(attribute, value) for value in values], codes
        return [int(value) if value.is_integer() else value for value in values.tolist()], codes
    bands = even_bands(counts, NUMBER_BANDS)
    pairs = ((values[last], values[last + 1]) for last in np.flatnonzero(np.diff(bands)))
    cuts = (round_time_threshold(attribute, *pair) if attribute.unit else round_threshold(*pair) for pair in pairs)
    ends = [value_text(attribute, cut) for cut in cuts]
    inner = (f"{low} to < {high}" for low, high in zip(ends, ends[1:], strict=False))
    return [f"< {ends[0]}", *inner, f">= {ends[-1]}"], bands[codes]


def _column(rows: CheckedRows, by: Any) -> tuple[Attribute, Array]:
    if isinstance(by, str):
        position = column_position(rows.table, by, "check by")
        return rows.table.attributes[position], rows.table.columns[position]
    import pandas as pd

    from pyweka_moea.formats.series import from_series

    if np.ndim(by) != 1 or len(by) != len(rows.kept):
        raise InputError(f"by must be a column's name, or a value for each of the {len(rows.kept)} rows")
    attribute, column = from_series(str(getattr(by, "name", None) or "group"), pd.Series(by))
    return attribute, column[rows.kept]


def _grouping(rows: CheckedRows, by: Any) -> tuple[Attribute, list[Any], Array]:
    """The column, its groups in order, and each row's position among them."""
    attribute, column = _column(rows, by)
    present = is_present(attribute, column)
    if attribute.is_coded:
        used, known = np.unique(column[present], return_inverse=True)
        labels: list[Any] = [attribute.values[code] for code in used]
    else:
        labels, known = (_periods if attribute.kind == "date" else _ranges)(attribute, column[present])
    if len(labels) > MOST_GROUPS:
        raise InputError(
            f"{rows.table.source}: cannot check by {attribute.name!r}: it has {len(labels)} values, "
            f"and the most is {MOST_GROUPS}"
        )
    codes = np.full(len(column), len(labels))
    codes[present] = known
    return attribute, labels if present.all() else [*labels, MISSING_GROUP], codes


def _ratio(sample: Sample, own: Influenced, reference: Influenced) -> Any:
    ratio = own.over(reference)
    return sample.positive_interval(ratio) if ratio.value >= 0 else sample.interval(ratio)


def groups_of(finding: Finding, by: Any) -> Groups:
    attribute, labels, codes = _grouping(finding.rows, by)
    merged = finding.merged(numbered(finding.patterns * len(labels) + codes)[1])
    sample, predicted, examples = merged
    amounts = finding.unweighted(predicted).predictions[:, finding.output]
    if finding.positive is not None:
        amounts = predicted.is_called
    members = [codes[examples] == code for code in range(codes.max() + 1)]
    means = [sample.mean(amounts * is_member, is_member) for is_member in members]
    reference = means[int(np.bincount(codes, finding.rows.table.weights).argmax())]
    compared = "mean_prediction" if finding.positive is None else "called_positive"
    ratios = (flattened({compared: mean.value, "ratio": _ratio(sample, mean, reference)}) for mean in means)
    rows = list(map(merged.take, members))
    # A period may drift from training. A subgroup always differs from the whole, and training has no record of it.
    no_shift = {} if attribute.kind == "date" else Shift().figures()
    figures = [finding.figures_of(own) | no_shift | ratio for own, ratio in zip(rows, ratios, strict=True)]
    return Groups(attribute.name, labels, figures, rows)
