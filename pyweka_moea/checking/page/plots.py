"""The page's plots, as points and titles. `plots.js` draws them."""

from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.checking.findings import Finding
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import printable
from pyweka_moea.families.cox import Cox
from pyweka_moea.metrics.curves import life_table
from pyweka_moea.metrics.ranking import ScoreLevels

MOST_STEPS = 100
CURVE_POINTS = 60
DIGITS = 4
Plot = dict[str, Any]


class Steps(NamedTuple):
    """The thresholds on offer, from the highest: the rows of the class and of others that each calls positive."""

    hits: list[float]
    others: list[float]
    cuts: list[float | None]  # None if no probability is high enough to call no row
    own: int  # the model's
    bounds: list[list[float]]  # any threshold between the two calls the same rows as the step's cut


def steps_of(finding: Finding) -> Steps:
    sample, predicted, _ = finding.whole
    is_hit = predicted.values == finding.output
    levels = ScoreLevels.of(predicted.predictions[:, finding.output], is_hit, ~is_hit, sample.weights)
    own = int(levels.level_of_row[predicted.decisions == finding.output].max(initial=-1)) + 1
    ends = np.union1d(np.linspace(0, len(levels.levels), MOST_STEPS).round().astype(int), [own])
    above, below = np.append(1.0, levels.levels)[ends[:-1]], levels.levels[ends[:-1]]
    cuts = [cut if low < cut else None for cut, low in zip(round_threshold(below, above).tolist(), below, strict=True)]
    bounds = np.column_stack([np.append(below, -1), np.append(above, levels.levels[-1])]).round(DIGITS + 1).tolist()
    hits, others = (np.append(0, sums.cumsum())[ends].tolist() for sums in (levels.hits, levels.others))
    return Steps(hits, others, [*cuts, 0.0], int(np.searchsorted(ends, own)), bounds)


def _points(across: Any, up: Any) -> list[list[float]]:
    pairs = np.column_stack([across, up]).astype(float)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    scales = 10.0 ** (DIGITS - np.floor(np.log10(np.ptp(pairs, axis=0).clip(1e-9)))) if len(pairs) else 1.0
    return (np.round(pairs * scales) / scales).tolist()


def _series(style: str, across: Any, up: Any, name: str = "") -> dict[str, Any]:
    return {"style": style, "points": _points(across, up), "name": name}


def _plot(title: str, caption: str, across: str, up: str, *series: dict[str, Any], **more: Any) -> Plot:
    """An axis whose title ends in % shows shares."""
    return {"title": title, "caption": caption, "across": across, "up": up, "series": series, **more}


def ranking_plots(steps: Steps) -> list[Plot]:
    """`follows` is the position, among the steps, of the last series' first point."""
    hits, others = np.array(steps.hits), np.array(steps.others)
    if not (hits[-1] and others[-1]):
        return []
    caught = hits / hits[-1]
    precision = hits[1:] / (hits + others)[1:]
    caption = "The nearer the top left corner, the better. The dashed line is chance."
    series = _series("guide", [0, 1], [0, 1]), _series("line", others / others[-1], caught)
    roc = _plot("ROC curve", caption, "False alarms, of the other rows, %", "Caught (recall), %", *series, follows=0)
    caption = "To catch more, one must accept more false alarms. The dashed line is chance."
    series = _series("guide", [0, 1], precision[[-1, -1]]), _series("line", caught[1:], precision)
    return [roc, _plot("Precision and recall", caption, "Caught (recall), %", "Precision, %", *series, follows=1)]


def _by(finding: Finding, horizon: dict[str, float]) -> str:
    return "".join(f" by {printable(finding.model.schema.time_text(time))}" for time in horizon.values())


def decision_plot(finding: Finding, output: int) -> Plot | None:
    thresholds, benefits, treating_all = finding.decision_curve(output).values()
    if np.isnan(treating_all).all():  # no row was followed so long
        return None
    shown = slice(int(np.flatnonzero(np.nan_to_num(benefits)).max(initial=0)) + 2)
    floor = -0.2 * max(np.nan_to_num(benefits).max(), 1e-3)

    def curve(style: str, heights: Array, name: str) -> dict[str, Any]:
        return _series(style, thresholds[shown], np.where(heights >= floor, heights, np.nan)[shown], name)

    series = [curve("guide", 0 * thresholds, "Act on none"), curve("other", treating_all, "Act on all")]
    caption = (
        "What one gains by acting on each case whose risk reaches a threshold, such as by treating or refusing it. "
        "The model is of use where it lies above both other lines."
    )
    title = f"Decision curve{_by(finding, finding.outputs[output])}"
    return _plot(title, caption, "Threshold, %", "Net benefit", *series, curve("line", benefits, "The model"))


def calibration_plots(finding: Finding) -> list[Plot]:
    plots = []
    for horizon in finding.outputs.values() if finding.bands else ():
        keys = ("expected", "observed", "observed_low", "observed_high")
        bands = np.array(
            [[band[key] for key in keys] for band in finding.calibration if horizon.items() <= band.items()]
        )
        if np.isnan(bands[:, 1]).all():  # no row was followed so long
            continue
        ends = [np.nanmin(bands), np.nanmax(bands)]
        intervals = [_series("other", band[[0, 0]], band[2:]) for band in bands]
        series = _series("guide", ends, ends), *intervals, _series("dots", bands[:, 0], bands[:, 1])
        title = f"Calibration{_by(finding, horizon)}"
        caption = "Honest predictions lie on the dashed line. Each dot is a band of rows, with its 95\xa0% interval."
        unit = ", %" if finding.gives_risks else ""
        noun = "risk" if horizon else finding.noun(finding.output)
        plots.append(_plot(title, caption, f"Expected {noun}{unit}", f"Observed{unit}", *series))
    return plots


def survival_plots(finding: Finding) -> list[Plot]:
    """The curves are read at even times, so that they show no row's own."""
    model, family, timing = finding.model, finding.model.family, finding.model.schema.timing
    if not isinstance(family, Cox) or timing is None:
        return []
    times = np.linspace(family.start, min(family.follow_up, finding.rows.outcomes.spans_or_ones.max()), CURVE_POINTS)
    level_of_row, keys = finding.levels
    risks = family.risks(model.scores(keys), times, model.details(keys))
    series = []
    for number, (name, (sample, predicted, examples)) in enumerate(finding.bands):
        weights = np.bincount(level_of_row[examples], sample.weights, len(risks))
        expected = np.average(risks, axis=0, weights=weights)
        series.append(_series(f"guide band-{number}", times, 1 - expected))
        series.append(_series(f"steps band-{number}", times, 1 - life_table(sample, predicted).risks(times), name))
    caption = f"Solid lines are {family.estimate_name} estimates on these rows. Dashed lines are the model's."
    across = printable(f"Time {timing.unit}" if timing.unit.startswith("(") else f"Time, in {timing.unit}")
    return [_plot("Survival by band", caption, across, "Without the event, %", *series)]


def front_plot(each: dict[int, Finding]) -> Plot | None:
    first = next(iter(each.values()))
    name = first.model.schema.reporting.leading
    sizes = [finding.model.n_conditions for finding in each.values()]
    figures = [finding.figures.get(name, np.nan) for finding in each.values()]
    if not np.isfinite(np.array([sizes, figures], float)).all():
        return None
    expected = _series("other", sizes, [one.held_out.get(name, np.nan) for one in each.values()], "The fit expected")
    series = [expected, _series("line", sizes, figures, "These rows")]
    if first.model.schema.costs:  # models of one size then differ, and a line would zigzag
        series = [_series("dots", sizes, figures)]
    up = first.describe(name).title
    return _plot("What size buys", "The large dot is the model shown.", "Conditions", up, *series)
