"""Whether a model holds on the rows, in a headline and a sentence for each flag."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pyweka_moea.checking.departures import (
    LEVEL_ALARMS,
    LEVEL_TOLERANCE,
    OTHER_ALARMS,
    PART_TOLERANCE,
    Judgement,
    judgement_of,
)
from pyweka_moea.checking.findings import FEW_ROWS, Finding
from pyweka_moea.checking.groups import Groups
from pyweka_moea.checking.residuals import critical_z
from pyweka_moea.data.values import printable
from pyweka_moea.families.ranges import COVERAGE
from pyweka_moea.metrics.intervals import Z_95, Interval, differ
from pyweka_moea.metrics.names import BY_CHANCE, at_horizon, with_interval
from pyweka_moea.models.card_text import points_text
from pyweka_moea.models.rule_list import FirstMatch
from pyweka_moea.printing.numbers import counted, percent_text

# With very many rows any difference is beyond chance, so a flag also needs one of this size.
LEAST_FALL = 0.02  # of the leading figure
LEAST_FALL_OF_A_RATE = 0.05  # sensitivity, specificity, or the share of rows within their ranges
MOST_NAMED = 3


class Verdict(NamedTuple):
    headline: str
    flags: list[str]


class Fault(NamedTuple):
    strength: float  # by which the worst are named first
    text: str  # it follows "the"
    ranks_worse: bool = False


def _stated(finding: Finding, figures: dict[str, float], name: str) -> str:
    return f"{finding.describe(name).title} is {with_interval(figures, name)}"


def _against_expected(finding: Finding, figures: dict[str, float], output: int) -> str:
    """It goes on from a sentence's first clause. A risk by a time is unknown if no row was followed so long."""
    if math.isnan(figures["observed"]):
        return "."
    figure = finding.describe("observed")
    observed, expected = with_interval(figures, "observed", figure), figure.text(figures["expected"])
    return f": the observed {finding.noun(output)} is {observed}, where the model expected {expected}."


def _spread_text(finding: Finding, figures: dict[str, float], output: int, z: float) -> str:
    fault = "are too extreme" if z < 0 else "differ too little"
    if finding.model.family.n_scores > 1:
        return f"predictions of {finding.class_name(output)} {fault}."
    fault = "rank the rows backwards" if figures["calibration_slope"] < 0 else fault
    return f"predictions {fault}: the calibration slope is {with_interval(figures, 'calibration_slope')}, and not 1."


def _faults(judgement: Judgement, figures: dict[str, float], tolerance: float, n_sets: int = 1) -> Iterator[Fault]:
    """Of one of so many sets of rows. A model that is read for its classes promises only its level and its ranking."""
    finding, model = judgement.finding, judgement.finding.model

    def level(z: float, output: int) -> Fault:
        compared = _against_expected(finding, finding.compared(judgement.rows, output), output)
        return Fault(abs(z), f"predictions are too {'low' if z > 0 else 'high'}{compared}")

    leading = model.schema.reporting.leading
    if not model.is_read_for_risks and figures[f"{leading}_high"] < BY_CHANCE[leading] - LEAST_FALL:
        yield Fault(math.inf, f"{_stated(finding, figures, leading)}, which is worse than chance.")
    if not (model.is_read_for_risks or (model.rules and model.has_probabilities and n_sets == 1)):
        return
    outputs = range(len(model.schema.seen)) if model.family.n_scores > 1 else [finding.output]
    for output in outputs:
        residuals, n_tests = judgement.residuals(output), n_sets * len(outputs)
        if is_level_off := abs(z := residuals.level_z(tolerance)) > critical_z(LEVEL_ALARMS, n_tests):
            yield level(z, output)
        if model.is_read_for_risks and abs(z := residuals.spread_z(PART_TOLERANCE)) > critical_z(OTHER_ALARMS, n_tests):
            yield Fault(abs(z), _spread_text(finding, figures, output, z), ranks_worse=z < 0)
    # A model also promises what its score does not give: a number's range, and how a risk grows with time.
    reach = critical_z(OTHER_ALARMS, n_sets * len(finding.outputs)) * math.sqrt(1 + judgement.mean_new_per_trained)
    value, _, high = Interval.named(figures, "range_coverage")
    if COVERAGE - value > math.hypot(LEAST_FALL_OF_A_RATE, reach * (high - value) / Z_95):
        yield Fault(0.0, f"ranges are too narrow: they hold {with_interval(figures, 'range_coverage')} of the rows.")
    for output, horizon in enumerate(() if is_level_off else model.schema.horizons, 1):
        value, low, _ = Interval.named(figures, at_horizon("observed_to_expected", horizon))
        if low > 0 and abs(math.log(value)) > math.hypot(3 * tolerance, reach * math.log(value / low) / Z_95):
            yield level(math.log(value), output)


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


def _of_the_whole(finding: Finding) -> list[str]:
    faults = sorted(_faults(judgement_of(finding), finding.figures, LEVEL_TOLERANCE), reverse=True)[:MOST_NAMED]
    shifts = finding.shift, *(drift.shift for drift in finding.drift.values())
    if finding.model.is_read_for_risks:
        is_no_matter_of_mix = any(fault.ranks_worse for fault in faults)
    else:
        is_no_matter_of_mix = not any(shift.shift > shift.noise for shift in shifts)
    return [*(_falls(finding) if is_no_matter_of_mix else ()), *(f"The {fault.text}" for fault in faults)]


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
    for label, rows, figures in zip(groups.labels, groups.rows, groups.figures, strict=True):
        own = _faults(Judgement(finding, rows), figures, PART_TOLERANCE, max(2, len(groups.labels)))
        if figures["effective_rows"] >= FEW_ROWS and (worst := max(own, default=None)):
            where = f"Where {printable(groups.name)} is {printable(str(label))} ({counted(figures['rows'], 'row')})"
            faults.append(worst._replace(text=f"{where}, the {worst.text}"))
    yield from (fault.text for fault in sorted(faults, reverse=True)[:MOST_NAMED])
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
