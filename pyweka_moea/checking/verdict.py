"""Whether a model holds on the rows: its figures against those that the fit expected, its lines, and the drift."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pyweka_moea.checking.findings import FEW_ROWS, Finding
from pyweka_moea.metrics.intervals import Interval, differ
from pyweka_moea.metrics.names import AT, BY_CHANCE, with_interval
from pyweka_moea.printing.numbers import percent_text

# With very many rows any difference is beyond chance, so a flag also needs one of this size.
FALLS = {"roc_area": 0.02, "concordance": 0.02, "r2": 0.03, "deviance_explained": 0.02}
FALLS_AT_A_THRESHOLD = {"sensitivity": 0.05, "specificity": 0.05}
MISCALIBRATIONS = {"calibration_slope": 0.2, "observed_to_expected": 0.1, "range_coverage": 0.05}
MEAN_ERROR = 0.15  # of the RMSE
MOST_NAMED = 3


class Verdict(NamedTuple):
    headline: str
    flags: list[str]


def _stated(finding: Finding, name: str) -> str:
    return f"{finding.describe(name).title} is {with_interval(finding.figures, name)}"


def _falls(finding: Finding) -> Iterator[str]:
    leading = finding.model.schema.reporting.leading
    if finding.figures[f"{leading}_high"] < BY_CHANCE[leading] - FALLS[leading]:
        yield f"{_stated(finding, leading)}, which is worse than giving every row the same prediction."
        return
    for name, least in ({leading: FALLS[leading]} | (FALLS_AT_A_THRESHOLD if finding.model.threshold else {})).items():
        now = Interval.named(finding.figures, name)
        expected = Interval.named(finding.held_out, name)
        if expected.value - now.value >= least and differ(now, expected):
            yield f"{_stated(finding, name)}, and the fit expected {with_interval(finding.held_out, name)}."


def _miscalibrations(finding: Finding) -> Iterator[str]:
    """A figure must be far from its ideal, and further than the fit expected, allowing for the fit's own few rows."""
    if not finding.promises_calibration:
        return
    tolerances = MISCALIBRATIONS | {"mean_error": MEAN_ERROR * finding.figures.get("rmse", math.nan)}
    for name in finding.figures:
        tolerance = tolerances.get(name.partition(AT)[0])
        if tolerance is None or name.endswith(("_low", "_high")):
            continue
        figure = finding.describe(name)
        assert figure.ideal is not None
        now = Interval.named(finding.figures, name)
        expected = Interval.named(finding.held_out, name)
        if math.isnan(expected.low):
            expected = Interval(figure.ideal, figure.ideal, figure.ideal)
        nearest = (min if now.value < figure.ideal else max)(expected.value, figure.ideal)
        allowed = Interval(*(end + nearest - expected.value for end in expected))
        if abs(now.value - figure.ideal) >= max(tolerance, abs(nearest - figure.ideal)) and differ(now, allowed):
            yield f"{_stated(finding, name)}, and should be near {figure.text(figure.ideal)}."


def _broken_lines(finding: Finding) -> Iterator[str]:
    broken = [line for line in finding.lines if line.is_flagged]
    for line in broken[:MOST_NAMED]:
        text = finding.rate_figure.text
        found = f"the {finding.rate_noun(line.label)} is {text(line.now.rate)}, and {text(line.expected)} was expected"
        yield f"Rule {line.number} ({line.text}) no longer holds: {found}."
    if len(broken) > MOST_NAMED:
        yield f"In all, {len(broken)} of the {len(finding.lines)} rules no longer hold."


def _drifts(finding: Finding) -> Iterator[str]:
    if finding.shift.is_notable:
        yield f"The predictions show a {finding.shift.word} shift (PSI {finding.shift.shift:.3f})."
    for name, drift in finding.drift.items():
        if drift.has_more_missing:
            share = "every row" if drift.missing.value == 1 else f"{percent_text(drift.missing.value)} of the rows"
            fault = f"is missing or has a new label, such as {drift.new_label!r}," if drift.new_labels else "is missing"
            then = drift.training_missing.value
            before = f", against {percent_text(then) if then else 'none'} in training" * (not math.isnan(then))
            yield f"{name!r} {fault} in {share}{before}."
        elif drift.is_flagged:
            yield f"{name!r} shows a {drift.shift.word} shift (PSI {drift.shift.shift:.3f})."


def verdict_of(finding: Finding) -> Verdict:
    finding = finding.as_validated
    drifts = list(_drifts(finding))
    if not finding.rows.has_outcomes:
        if drifts:
            return Verdict("These rows differ from those of training.", drifts)
        if not finding.model.schema.profiles and math.isnan(finding.shift.shift):
            return Verdict("This model does not record its training rows, so their drift is unknown.", [])
        return Verdict("These rows are like those of training.", [])
    has_enough = finding.figures["effective_rows"] >= FEW_ROWS  # with fewer, a figure's interval is itself unsure
    faults = [*_falls(finding), *_miscalibrations(finding)] if has_enough else []
    if faults := [*faults, *_broken_lines(finding)]:
        return Verdict("The model does not hold on these rows.", faults + drifts)
    if drifts:
        return Verdict("No figure is clearly worse than expected, but these rows differ from training's.", drifts)
    leading = finding.model.schema.reporting.leading
    if not has_enough:
        return Verdict("These rows are too few to show whether the model holds.", [])
    if not finding.figures[f"{leading}_low"] > BY_CHANCE[leading]:
        return Verdict("These rows do not show that the model is better than chance.", [])
    if finding.is_on_training_rows:
        return Verdict("Only new rows can show whether the model holds.", [])
    if not finding.promises_calibration and all(math.isnan(line.expected) for line in finding.lines):
        return Verdict("The model is better than chance, but records nothing more to hold it to.", [])
    return Verdict("The model holds on these rows.", [])
