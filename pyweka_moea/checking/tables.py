"""A check's tables and cautions as text. The terminal and the page show the same cells, so they cannot disagree."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.checking.departures import judgement_of
from pyweka_moea.checking.findings import FEW_ROWS, Finding
from pyweka_moea.checking.groups import Groups
from pyweka_moea.data.values import printable
from pyweka_moea.metrics.intervals import flattened
from pyweka_moea.metrics.names import AT, Figure, with_interval
from pyweka_moea.models.card import Card
from pyweka_moea.models.card_text import points_text
from pyweka_moea.models.front import UNSEALED, Front
from pyweka_moea.models.reversals import reversal_notes
from pyweka_moea.models.rule_list import FirstMatch
from pyweka_moea.printing.numbers import amount_text, counted

AT_THE_THRESHOLD = (
    *("sensitivity", "specificity", "positive_predictive_value", "negative_predictive_value", "recall", "precision"),
    *("called_positive", "percent_correct", "net_benefit"),
)
NOT_LISTED = ("rows", "effective_rows", "events", "log_loss_gain", "shift", "shift_by_chance", "moved", "ratio")
LEADING = ("roc_area", "r2", "deviance_explained", "concordance")
OF_CALIBRATION = ("calibration_slope", "observed_to_expected", "mean_error", "range_coverage")
OF_GROUPS = (*LEADING, "rmse", *OF_CALIBRATION)
OF_THE_FRONT = (*LEADING, "log_loss", "brier", "rmse", "deviance", "calibration_slope")
OF_PROBABILITIES = ("log_loss", "base_log_loss", "brier", "calibration_", "expected", "observed_to_", "net_benefit")
GROUP_COLUMNS = 4  # figures in one table, so that each has room for its interval
MOST_MATRIX_CLASSES = 12  # with more, only the commonest mistakes are listed
MOST_MISTAKES = 15
MOST_MODELS = 60
MOST_ROWS = 1_000_000  # to be scored for all the models shown
MERGED_ROW = 5  # a distinct pattern of lines and outcome costs as much as so many rows
MOST_RULES = 2000  # of all the models shown, with one more for each class of each
LONGEST_HEADINGS = 32  # in letters; past it, a matrix numbers its classes
ROUND_THRESHOLDS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7)
NET_BENEFIT = (
    "Net benefit is the share of cases that are rightly acted on, less the false alarms at their price. "
    "At a threshold of 20 %, four false alarms cancel one catch. Acting on none gives 0."
)
COMPARED = ("expected", "observed")
SHARE = Figure("", is_share=True)
DECIMAL = Figure("")


class TextTable(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""
    flagged: Sequence[int] = ()  # positions among the rows
    n_words: int = 1  # the first columns, which hold words and not figures


def _cell(finding: Finding, figures: dict[str, float], name: str) -> str:
    return with_interval(figures, name, finding.describe(name)) if name in figures else "-"


def _names(figures: dict[str, float]) -> list[str]:
    """Of two names for one figure, only one."""
    hidden = (*NOT_LISTED, "recall", "precision") if "sensitivity" in figures else NOT_LISTED
    return [name for name in figures if name not in hidden and not name.endswith(("_low", "_high"))]


def _shown(finding: Finding, names: Iterable[str]) -> list[str]:
    return [name for name in names if not (finding.is_only_a_class and name.startswith(OF_PROBABILITIES))]


def _figure_table(finding: Finding, title: str, names: list[str], note: str) -> TextTable:
    names = _shown(finding, names)
    sources = {"These rows": finding.figures}
    if finding.held_out.keys() & names:
        sources["The fit expected"] = finding.held_out
    rows = [[finding.describe(name).title, *(_cell(finding, one, name) for one in sources.values())] for name in names]
    return TextTable(title, ["", *sources], rows, note)


def figure_table(finding: Finding, names: list[str] | None = None) -> TextTable:
    names = names or [name for name in _names(finding.figures) if name not in AT_THE_THRESHOLD]
    note = "In brackets are 95 % intervals. " + (
        "The fit's figures are of rows that it held out."
        if finding.model.held_out
        else "This model has no held-out figures to compare with."
    )
    return _figure_table(finding, f"Figures{_subject(finding)}", names, note if finding.rows.has_outcomes else "")


def deciding_table(finding: Finding) -> TextTable:
    """The few figures that a verdict turns on."""
    model = finding.model
    stems = [model.schema.reporting.leading]
    stems += OF_CALIBRATION if model.is_read_for_risks else ["percent_correct"]
    stems += ["sensitivity", "specificity"] if model.threshold else []
    names = [name for name in _names(finding.figures) if name in stems or name.startswith(f"observed_to_expected{AT}")]
    names.sort(key=lambda name: name != stems[0])
    return figure_table(finding, names if finding.rows.has_outcomes else None)


def _subject(finding: Finding) -> str:
    if finding.positive is not None:
        return f" for {finding.model.class_text(finding.positive)}"
    return ", as means over the classes" if finding.model.family.n_scores > 1 else ""


def decision_table(finding: Finding) -> TextTable:
    names = [name for name in AT_THE_THRESHOLD if name in _names(finding.figures)]
    return _figure_table(finding, f"Decisions{_subject(finding)}", names, "")


def confusion_table(finding: Finding) -> TextTable:
    matrix, names = finding.confusion, list(map(printable, finding.model.schema.class_names))
    if matrix is None:
        return TextTable("", [], [])
    if len(names) > MOST_MATRIX_CLASSES:
        mistakes = matrix * (1 - np.eye(len(names)))
        worst = zip(*np.divmod(np.argsort(-mistakes, None, "stable")[:MOST_MISTAKES], len(names)), strict=True)
        rows = [[names[a], names[b], amount_text(matrix[a, b])] for a, b in worst if mistakes[a, b]]
        return TextTable("The commonest mistakes", ["In truth", "Called", "Rows"], rows, n_words=2)
    headings = names
    if len("".join(names)) > LONGEST_HEADINGS:
        headings = [f"[{number}]" for number in range(1, len(names) + 1)]
        names = list(map(" ".join, zip(headings, names, strict=True)))
    rows = [[name, *map(amount_text, row)] for name, row in zip(names, matrix, strict=True)]
    return TextTable("Rows by their class, and by what they are called", ["In truth \\ called", *headings], rows)


def calibration_table(finding: Finding) -> TextTable:
    rows = []
    for band in finding.calibration:
        name = band["band"] + (f", by {finding.model.schema.time_text(band['horizon'])}" if "horizon" in band else "")
        rows.append([name, amount_text(band["rows"]), *(_cell(finding, band, key) for key in COMPARED)])
    note = (
        "What is observed allows for the rows that were not followed so long." if finding.model.schema.horizons else ""
    )
    noun = "risks" if finding.model.schema.horizons else finding.noun(finding.output)
    return TextTable(f"Calibration of the {noun}", ["Band", "Rows", "Expected", "Observed"], rows, note)


def net_benefit_table(finding: Finding) -> TextTable:
    rows = []
    if finding.has_decision_curve:
        curve = finding.decision_curve(finding.output)
        for threshold, benefit, treating_all in zip(*curve.values(), strict=True):
            if threshold in ROUND_THRESHOLDS and benefit not in (0, treating_all) and not math.isnan(benefit):
                rows.append([f"{100 * threshold:g} %", DECIMAL.text(benefit), DECIMAL.text(treating_all)])
    headings = ["Threshold", "By the model", "Acting on all"]
    return TextTable(f"Net benefit of acting on the {finding.noun(finding.output)}", headings, rows, NET_BENEFIT)


def line_table(finding: Finding) -> TextTable:
    if not finding.rows.has_outcomes:
        return TextTable("", [], [])
    model, lines = finding.model, judgement_of(finding).lines
    is_list, is_card = isinstance(model, FirstMatch), isinstance(model, Card)
    names_classes = model.family.n_scores > 1 and (finding.positive is None or is_card)
    rows = []
    for one in lines:
        text = one.line.name
        if names_classes:
            text += f", for {finding.class_name(one.line.rule.label)}"
        cells = [text, amount_text(one.figures["rows"]), *(_cell(finding, one.figures, key) for key in COMPARED)]
        here = with_interval(flattened({"points": one.points}), "points", Figure("", decimals=1))
        rows.append([*cells, points_text(one.line.points or 0), here] if is_card else cells)
    noun = "chance of its class" if finding.positive is None and names_classes else finding.noun(finding.output)
    headings = ["Rule" if is_list else "Line", "Rows", "Expected", "Observed"]
    note = "Expected is what the model predicts for those same rows."
    if is_card:
        headings += ["Points", "Points here"]
        note += " Points here are what these rows would give each line, with all the lines fitted together."
    if finding.is_only_a_class:
        headings[2], note = "Called so", ""
    flagged = [position for position, one in enumerate(judgement_of(finding.as_validated).lines) if one.is_flagged]
    return TextTable(f"The {noun} under each {headings[0].lower()}", headings, rows, note, flagged)


def drift_table(finding: Finding) -> TextTable:
    shifts = [finding.shift, *(drift.shift for drift in finding.drift.values())]
    gaps = [["", "", ""]]
    for drift in finding.drift.values():
        record = drift.record()
        gaps.append([SHARE.text(record[key]) for key in ("training_missing", "missing", "new_labels")])
    rows = [
        [printable(name), shift.word, DECIMAL.text(shift.shift), DECIMAL.text(shift.shift_by_chance), *cells]
        for name, shift, cells in zip(["(the prediction)", *finding.drift], shifts, gaps, strict=True)
    ]
    flags = [finding.shift.is_notable, *(drift.is_flagged for drift in finding.drift.values())]
    headings = ["", "Shift", "PSI", "By chance", "Missing before", "Missing now", "New labels"]
    note = "PSI is the population stability index. Beyond chance, 0.1 is a moderate shift and 0.25 a large one."
    return TextTable("Drift since training", headings, rows, note, np.flatnonzero(flags).tolist())


def group_tables(finding: Finding, groups: Groups | None) -> list[TextTable]:
    if groups is None:
        return []
    present = _names(groups.figures[0])
    last = f"observed_to_expected{AT}"
    names = [name for name in present if name in OF_GROUPS] + [name for name in present if name.startswith(last)]
    names += [name for name in AT_THE_THRESHOLD[:6] if name in present]
    names = _shown(finding, names)
    compared = "called_positive" if "called_positive" in present else "mean_prediction"
    tables = []
    for part in [
        [compared, "ratio", "shift"],
        *(names[i : i + GROUP_COLUMNS] for i in range(0, len(names), GROUP_COLUMNS)),
    ]:
        part = [name for name in part if any(not math.isnan(one.get(name, math.nan)) for one in groups.figures)]
        rows = [
            [printable(str(label)), amount_text(figures["rows"]), *(_cell(finding, figures, name) for name in part)]
            for label, figures in zip(groups.labels, groups.figures, strict=True)
        ]
        tables.append(
            TextTable("", [printable(groups.name), "Rows", *(finding.describe(name).title for name in part)], rows)
        )
    what = "share called positive" if compared == "called_positive" else f"predicted {finding.noun(finding.output)}"
    note = f"The ratio is a group's {what}, over that of the largest group."
    return [tables[0]._replace(title=f"By {printable(groups.name)}", note=note), *tables[1:]]


def spread_over(each: dict[int, Finding], front: Front, also: int | None = None) -> dict[int, Finding]:
    """Every model, or fewer where there are very many rules or rows. The picks are the last to go."""
    size = sum(finding.model.n_rules + len(finding.model.schema.seen) for finding in each.values())
    chosen = each[front.chosen]
    work = len(chosen.rows) + MERGED_ROW * len(chosen.by_pattern.examples)
    count = min(MOST_MODELS, len(each) * MOST_RULES // size, max(1, MOST_ROWS // work))
    indexes = [index for index in front.within(front.model_.cost) if index in each]
    steps = front.spending_steps() if front.model_.schema.costs else []
    kept = {indexes[position] for position in np.linspace(0, len(indexes) - 1, count).round().astype(int)}
    kept |= {*front.picks.values(), *steps} if work * len(front.picks) <= MOST_ROWS else set()
    return {index: one for index, one in each.items() if index in kept or index in (front.chosen, also)}


def spending_table(each: dict[int, Finding], front: Front) -> TextTable:
    first, steps = each[front.chosen], front.spending_steps() if front.model_.schema.costs else []
    leading = first.model.schema.reporting.leading
    rows, before = [], math.nan
    for index in steps:
        one, paid = each[index], printable(", ".join(front.paid_for(index)) or "nothing")
        expected = one.held_out.get(leading, math.nan)
        gain = "-" if math.isnan(expected - before) else f"{expected - before:+z.3f}"
        figures = _cell(one, one.held_out, leading), gain, _cell(one, one.figures, leading)
        rows.append([paid, amount_text(one.model.cost), str(index), *figures])
        before = expected
    headings = ["Pays for", "Cost", "Model", f"{first.describe(leading).title} expected", "Gain", "These rows"]
    note = "Each is the best model at its cost. What is expected, and the gain, are of rows that the fit held out."
    return TextTable("What each step of spending buys", headings, rows, note)


def front_table(each: dict[int, Finding]) -> TextTable:
    first = next(iter(each.values()))
    model, leading = first.model, first.model.schema.reporting.leading
    columns = {"Model": list(map(str, each)), "Conditions": [str(one.model.n_conditions) for one in each.values()]}
    if model.schema.costs:
        columns["Cost"] = [amount_text(one.model.cost) for one in each.values()]
    if any(leading in one.held_out for one in each.values()):
        expected = [DECIMAL.text(one.held_out.get(leading, math.nan)) for one in each.values()]
        columns[f"{first.describe(leading).title} expected"] = expected
    for name in _shown(first, first.figures):
        if name in OF_THE_FRONT or (name == "percent_correct" and not model.is_read_for_risks):
            columns[first.describe(name).title] = [one.describe(name).text(one.figures[name]) for one in each.values()]
    headings, rows = list(columns), list(map(list, zip(*columns.values(), strict=True)))
    note = "A model that is picked for its figures here will do a little worse on further rows."
    return TextTable("Models of the front on these rows", headings, rows, note)


def cautions_of(finding: Finding, front: Front) -> list[str]:
    """What a reader must know before trusting the figures."""
    model, rows = finding.model, finding.rows
    cautions = [UNSEALED] if front.was_unsealed else []
    if model.held_out and model.held_out.uneven:
        cautions.append(model.held_out.uneven.text())
    if not rows.has_outcomes:
        cautions.append(f"No row has a value for {model.schema.target.name!r}, so only drift is checked.")
    if finding.is_on_training_rows:
        cautions.append("These look like the rows that the model was trained on, so the figures flatter it.")
    independent = counted(round(rows.sample.effective_rows()), "independent row")
    if rows.group is not None:
        cautions.append(f"Rows with the same {rows.group!r} are one subject's. Intervals count subjects, not rows.")
    elif np.any(rows.table.weights != 1):
        kind = "counts of rows" if rows.evidence.weighting == "counts" else "sampling weights"
        cautions.append(f"The weights are taken as {kind}, and are worth {independent}.")
    if finding.confusion is not None:
        if (few := finding.confusion[finding.output].sum()) * rows.evidence.scale < FEW_ROWS:
            name = finding.class_name(finding.output)
            cautions.append(f"The class {name} has only {few:g} of these rows, so its figures are rough.")
        if not model.has_probabilities:
            cautions.append("This model gives each row a class, and no risk.")
        elif model.class_weights:
            cautions.append(
                "The model's probabilities are weighted by class. Log-loss, the Brier score and the threshold are of "
                "those; calibration, risks and rates are of the true ones."
            )
    for horizon in model.schema.horizons if rows.has_outcomes else ():
        if horizon > rows.outcomes.spans_or_ones.max():
            cautions.append(
                f"No row was followed until {model.schema.time_text(horizon)}, so figures by then may be unknown."
            )
    if rows.has_outcomes and model.rules and model is front.model_:  # it takes too long for every size
        reversals = rows.remembered("reversals", lambda: reversal_notes(model, rows.columns, rows.independent_outcomes))
        cautions += [f"On these rows, {note}." for note in reversals]
    return cautions
