"""Whether a model holds on the rows, in a headline and a sentence for each flag."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pyweka_moea.checking.departures import (
    LEVEL_TOLERANCE,
    OTHER_ALARMS,
    PART_TOLERANCE,
    Departure,
    Judgement,
    judgement_of,
)
from pyweka_moea.checking.findings import FEW_ROWS, Finding
from pyweka_moea.checking.groups import Groups
from pyweka_moea.checking.residuals import critical_z
from pyweka_moea.data.values import printable
from pyweka_moea.metrics.intervals import Z_95, Interval, differ
from pyweka_moea.metrics.names import BY_CHANCE, at_horizon, with_interval
from pyweka_moea.models.card_text import points_text
from pyweka_moea.models.rule_list import FirstMatch
from pyweka_moea.printing.numbers import amount_text, counted, percent_text

# With very many rows any difference is beyond chance, so a flag also needs one of this size.
LEAST_FALL = 0.02  # of the leading figure
LEAST_FALL_OF_A_RATE = 0.05  # sensitivity, specificity, or the share of rows within their ranges
MOST_NAMED = 3


class Verdict(NamedTuple):
    headline: str
    flags: list[str]


def _stated(finding: Finding, figures: dict[str, float], name: str) -> str:
    return f"{finding.describe(name).title} is {with_interval(figures, name)}"


def _against_expected(finding: Finding, figures: dict[str, float], output: int) -> str:
    """It goes on from a sentence's first clause. A risk by a time is unknown if no row was followed so long."""
    if math.isnan(figures["observed"]):
        return "."
    figure = finding.describe("observed")
    observed, expected = with_interval(figures, "observed", figure), figure.text(figures["expected"])
    return f": the observed {finding.noun(output)} is {observed}, where the model expected {expected}."


def _departure_text(judgement: Judgement, departure: Departure, figures: dict[str, float]) -> str:
    finding, (output, is_of_spread, z) = judgement.finding, departure
    if not is_of_spread:
        compared = _against_expected(finding, finding.compared(judgement.rows, output), output)
        return f"predictions are too {'low' if z > 0 else 'high'}{compared}"
    slope = figures["calibration_slope"]
    fault = "differ too little" if z > 0 else "rank the rows backwards" if slope < 0 else "are too extreme"
    if finding.model.family.n_scores > 1:
        return f"predictions of {finding.class_name(output)} {fault}."
    return (
        f"predictions {fault}: the calibration slope is {with_interval(figures, 'calibration_slope')}, and should be 1."
    )


def _worse_than_chance(finding: Finding, figures: dict[str, float]) -> Iterator[str]:
    leading = finding.model.schema.reporting.leading
    if figures[f"{leading}_high"] < BY_CHANCE[leading] - LEAST_FALL:
        yield f"{_stated(finding, figures, leading)}, which is worse than giving every row the same prediction."


def _falls(finding: Finding) -> Iterator[str]:
    """These figures also move with the mix of the rows, so the caller must know that the mix is not the cause."""
    leasts = {finding.model.schema.reporting.leading: LEAST_FALL}
    if finding.model.threshold:
        leasts |= dict.fromkeys(("sensitivity", "specificity"), LEAST_FALL_OF_A_RATE)
    for name, least in leasts.items():
        now, expected = Interval.named(finding.figures, name), Interval.named(finding.held_out, name)
        if expected.value - now.value >= least and differ(now, expected):
            stated = _stated(finding, finding.figures, name)
            yield f"{stated}, and the fit expected {with_interval(finding.held_out, name)}."


def _beyond_the_score(judgement: Judgement, is_level_off: bool) -> Iterator[str]:
    """A model also promises what its score does not give: a number's range, and how a risk grows with time."""
    finding, figures = judgement.finding, judgement.finding.figures
    reach = critical_z(OTHER_ALARMS, len(finding.outputs)) * math.sqrt(1 + judgement.mean_new_per_trained)
    value, _, high = Interval.named(figures, "range_coverage")
    ideal = finding.describe("range_coverage").ideal
    if ideal and ideal - value > math.hypot(LEAST_FALL_OF_A_RATE, reach * (high - value) / Z_95):
        yield f"The ranges are too narrow: they hold {with_interval(figures, 'range_coverage')} of the rows."
    for output, horizon in () if is_level_off else finding.outputs.items():
        value, low, _ = Interval.named(figures, at_horizon("observed_to_expected", **horizon) if horizon else "")
        if low > 0 and abs(math.log(value)) > math.hypot(3 * LEVEL_TOLERANCE, reach * math.log(value / low) / Z_95):
            compared = _against_expected(finding, finding.compared(judgement.rows, output), output)
            yield f"The predictions are too {'low' if value > 1 else 'high'}{compared}"


def _of_the_whole(finding: Finding) -> list[str]:
    model, judgement = finding.model, judgement_of(finding)
    departures = []
    if model.is_read_for_risks or (model.rules and model.has_probabilities):
        departures = sorted(judgement.departures(LEVEL_TOLERANCE), key=lambda one: -abs(one.z))[:MOST_NAMED]
    faults = [f"The {_departure_text(judgement, one, finding.figures)}" for one in departures]
    if model.is_read_for_risks:
        is_weaker = any(one.is_of_spread and one.z < 0 for one in departures)
        faults += _beyond_the_score(judgement, not all(one.is_of_spread for one in departures))
    else:
        is_weaker = not any(
            one.shift > one.noise for one in (finding.shift, *(d.shift for d in finding.drift.values()))
        )
    if is_weaker or not model.is_read_for_risks:
        faults = [*_worse_than_chance(finding, finding.figures), *faults]
    return list(dict.fromkeys([*_falls(finding), *faults] if is_weaker else faults))


def _broken_lines(finding: Finding) -> Iterator[str]:
    broken = sorted((one for one in judgement_of(finding).lines if one.is_flagged), key=lambda one: -abs(one.z))
    noun = "rule" if isinstance(finding.model, FirstMatch) else "line"
    for one in broken[:MOST_NAMED]:
        line = one.line
        if line.points is None or not (line.points < one.points.low or line.points > one.points.high):
            yield f"The {noun} `{line.name}` no longer holds{_against_expected(finding, one.figures, one.output)}"
        else:
            here = f"{one.points.value:+.1f} ({one.points.low:+.1f} to {one.points.high:+.1f})"
            points = points_text(line.points)
            if finding.model.family.n_scores > 1:
                points += f" for {finding.class_name(line.rule.label)}"
            yield f"The {noun} `{line.name}` no longer holds: it gives {points}, and these rows would give it {here}."
    if len(broken) > MOST_NAMED:
        yield f"In all, {len(broken)} of the {counted(len(finding.lines), noun)} no longer hold."


def _failing_groups(finding: Finding, groups: Groups) -> Iterator[str]:
    """A group is judged as it would be alone, but for the greater number of tests."""
    faults = []
    for position, (label, rows) in enumerate(zip(groups.labels, groups.rows, strict=True)):
        if rows.sample.effective_rows() < FEW_ROWS:
            continue
        where = f"Where {groups.name} is {printable(str(label))} ({amount_text(rows.sample.weights.sum())} rows),"
        figures, judgement = groups.figures[position], Judgement(finding, rows)
        if not finding.model.is_read_for_risks:
            faults += [(0.0, f"{where} the {fault}") for fault in _worse_than_chance(finding, figures)]
        elif departures := list(judgement.departures(PART_TOLERANCE, len(groups.labels))):
            worst = max(departures, key=lambda one: abs(one.z))
            faults.append((-abs(worst.z), f"{where} the {_departure_text(judgement, worst, figures)}"))
    yield from (text for _, text in sorted(faults)[:MOST_NAMED])
    if len(faults) > MOST_NAMED:
        yield f"In all, the model fails in {len(faults)} of the {len(groups.labels)} groups."


def _drifts(finding: Finding) -> Iterator[str]:
    if finding.shift.is_notable:
        yield f"The predictions show a {finding.shift.word} shift (PSI {finding.shift.shift:.3f})."
    for name, drift in finding.drift.items():
        if drift.has_more_missing:
            share = "every row" if drift.missing.value == 1 else f"{percent_text(drift.missing.value)} of the rows"
            fault = f"is missing or has a new label, such as {drift.new_label!r}," if drift.new_labels else "is missing"
            then = drift.training_missing.value
            before = "" if math.isnan(then) else f", against {percent_text(then) if then else 'none'} in training"
            yield f"{name!r} {fault} in {share}{before}."
        elif drift.is_flagged:
            yield f"{name!r} shows a {drift.shift.word} shift (PSI {drift.shift.shift:.3f})."


def verdict_of(finding: Finding, groups: Groups | None = None) -> Verdict:
    finding = finding.as_validated
    drifts = list(_drifts(finding))
    if not finding.rows.has_outcomes:
        if drifts:
            return Verdict("These rows differ from those of training.", drifts)
        if not finding.model.schema.profiles and math.isnan(finding.shift.shift):
            return Verdict("This model does not record its training rows, so their drift is unknown.", [])
        return Verdict("These rows are like those of training.", [])
    has_enough = finding.figures["effective_rows"] >= FEW_ROWS  # with fewer, a figure's interval is itself unsure
    faults = _of_the_whole(finding) if has_enough else []
    failing = list(_failing_groups(finding, groups)) if groups else []
    if faults := [*faults, *_broken_lines(finding)]:
        return Verdict("The model does not hold on these rows.", faults + failing + drifts)
    if failing:
        return Verdict("The model does not hold in every group of these rows.", failing + drifts)
    if drifts:
        return Verdict("No figure is clearly worse than expected, but these rows differ from training's.", drifts)
    leading = finding.model.schema.reporting.leading
    if not has_enough:
        return Verdict("These rows are too few to show whether the model holds.", [])
    if not finding.figures[f"{leading}_low"] > BY_CHANCE[leading]:
        return Verdict("These rows do not show that the model is better than chance.", [])
    if finding.is_on_training_rows:
        return Verdict("Only new rows can show whether the model holds.", [])
    if not (finding.model.is_read_for_risks or finding.held_out or (finding.lines and finding.model.has_probabilities)):
        return Verdict("The model is better than chance, but records nothing more to hold it to.", [])
    return Verdict("The model holds on these rows.", [])
