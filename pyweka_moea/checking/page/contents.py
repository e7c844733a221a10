"""What the page's scripts are given of one model: its arithmetic, and sums over the rows. No row is among them."""

from itertools import islice
from typing import Any

import numpy as np

from pyweka_moea.checking import tables
from pyweka_moea.checking.findings import Finding
from pyweka_moea.checking.groups import Groups
from pyweka_moea.checking.lines import true_outputs, votes_of
from pyweka_moea.checking.page import plots
from pyweka_moea.checking.page.words import reading_notes, rule_words
from pyweka_moea.checking.tables import TextTable
from pyweka_moea.checking.verdict import verdict_of
from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text, printable
from pyweka_moea.export.scoring import Premise, Scoring
from pyweka_moea.families.normal import Normal
from pyweka_moea.metrics.names import describe, with_interval
from pyweka_moea.models.card import Card, most_steps
from pyweka_moea.models.card_layout import card_layout
from pyweka_moea.models.card_tables import bin_records
from pyweka_moea.models.card_text import reachable_totals
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.printing.numbers import amount_text, counted, percent_text
from pyweka_moea.structure.condition import Condition

MOST_TOTALS = 48  # with more, the table gathers them into bands
MOST_OUTPUTS = 12  # with more classes, a list's rule keeps only its likeliest, which is all that the page shows
BIN_FIGURES = {
    "rows": ("Rows", amount_text),
    "share": ("Share", tables.SHARE.text),
    "event_rate": ("Event rate", tables.SHARE.text),
    "observed": ("Observed", describe("observed").text),
    "relativity": ("Relativity", tables.DECIMAL.text),
    "woe": ("WoE", tables.DECIMAL.text),
    "iv": ("IV", tables.DECIMAL.text),
    "points": ("Points", number_text),
}
Tests = dict[Condition, int]  # the page's conditions, each with its number


def _parts(model: Model, scoring: Scoring) -> list[tuple[Rule, list[Premise], Array]]:
    """Each line, the premises that it stands for, and what meeting one of them gives."""
    if scoring.combination == "VOTE":
        return [(rule, [rule.conditions], gains) for rule, gains in votes_of(model)]
    pairs = zip(scoring.premises, scoring.outcomes, strict=True)
    parts = []
    for rule in model.rules:
        premises, outcomes = zip(*islice(pairs, most_steps(rule)), strict=True)
        parts.append((rule, list(premises), outcomes[0]))
    return parts


def _lines(model: Model, scoring: Scoring, tests: Tests, named: int | None) -> list[dict[str, Any]]:
    lines = []
    for rule, premises, outcome in _parts(model, scoring):
        columns = np.flatnonzero(outcome)
        if scoring.is_list and scoring.n_classes > MOST_OUTPUTS and not model.class_weights:
            columns = np.union1d([outcome.argmax()], [] if named is None else [named]).astype(int)
        if scoring.is_list or len(columns):
            numbers = [[tests.setdefault(condition, len(tests)) for condition in premise] for premise in premises]
            gains = dict(zip(columns.tolist(), outcome[columns].tolist(), strict=True))
            lines.append({"words": rule_words(rule, model.schema), "premises": numbers, "outcome": gains})
    return lines


def _printed_lines(card: Card, tests: Tests) -> list[dict[str, Any]]:
    """As the card prints them, which may be on a lender's scale, or for the rows that fail a test."""
    lines = []
    for rule, points, is_unless in card_layout(card).lines:
        steps = [(step,) for step in rule.slope.conditions()] if rule.slope else [()]
        premises = [map(card.schema.resolved, step + rule.conditions) for step in steps]
        numbers = [[tests.setdefault(condition, len(tests)) for condition in premise] for premise in premises]
        words = rule_words(rule, card.schema)
        words[0] = f"Unless {words[0]}" if is_unless else words[0]
        label = rule.label if card.family.n_scores > 1 else card.schema.positive or 0
        lines.append({"words": words, "premises": numbers, "outcome": {label: points}, "isUnless": is_unless})
    return lines


def _arithmetic(scoring: Scoring) -> dict[str, Any]:
    family = scoring.family
    return {
        "link": family.LINK_NAME,
        "isList": scoring.is_list,
        "start": scoring.start.tolist(),
        "sharpness": scoring.sharpness,
        "offset": scoring.offset,
        "bandStarts": scoring.band_starts,
        "bandDetails": scoring.band_details,
        "scoreLine": scoring.score_line,
        "cuts": getattr(family, "cuts", None),
        "meanBounds": family.mean_bounds,
        "range": (family.least, family.greatest) if isinstance(family, Normal) else None,
        "hazards": scoring.hazard_terms,
    }


def _totals(finding: Finding, scoring: Scoring) -> tuple[list[int], TextTable | None]:
    """Every total that a case can have, and what each gives, where there is one total."""
    model = finding.model
    towards = model.schema.positive or 0
    formula = ""
    if isinstance(model, Scorecard):
        totals = model.totals()
        bands = model.table(every_total=model.schema.has_classes and len(totals) <= MOST_TOTALS)
        said = " ".join(model.formula()).partition(" The card predicts")[0]  # the page says that for its own threshold
        formula = " ".join([said.replace(" * ", " × "), "Rows and what was observed are training's."])
    elif scoring.n_classes == 2 and not scoring.is_list:
        totals = reachable_totals([0, lead] for lead in scoring.lead(towards, 1 - towards).values())
        risks = true_outputs(model, np.array([scoring.probabilities_at(towards, total) for total in totals]))
        cells = zip(totals, risks[:, towards], strict=True)
        bands = [{"total": str(total), "risk": percent_text(risk)} for total, risk in cells if model.has_probabilities]
    else:
        return [], None
    if not bands:
        return totals.tolist(), None
    gives = f"the risk of {finding.class_name(towards)}" if scoring.n_classes == 2 else "the prediction"
    headings = [heading[0].upper() + heading[1:] for heading in bands[0]]
    return totals.tolist(), TextTable(
        f"From the {headings[0].lower()} to {gives}", headings, [list(b.values()) for b in bands], formula
    )


def _bin_table(model: Model) -> TextTable | None:
    if not isinstance(model, Scorecard) or not model.used_attributes or not model.schema.profiles:
        return None
    records = bin_records(model)
    # The sums of a time to an event give no risk, and no hazard ratio with the other lines held fixed.
    keys = [key for key in BIN_FIGURES if key in records[0] and not (key == "observed" and model.schema.horizons)]
    rows = [
        [printable(one["attribute"]), one["bin"], *(BIN_FIGURES[key][1](one[key]) for key in keys)]
        for one in records
        if one["rows"] or one["points"]
    ]
    for row, before in reversed(list(zip(rows[1:], rows, strict=False))):
        row[0] = "" if row[0] == before[0] else row[0]
    note = "Of training rows. A case falls in one bin of each block, and its points are their sum."
    if "observed" in keys and model.schema.has_classes:
        note += " What is observed is the mean place of the rows' classes in their order, from 1."
    if "woe" in keys:
        note += " WoE is the weight of evidence, and IV the information value."
    return TextTable("The bins", ["Attribute", "Bin", *(BIN_FIGURES[key][0] for key in keys)], rows, note, n_words=2)


def _reference(model: Model) -> str:
    """Whose score is 0, and so whose hazard ratio is 1."""
    if isinstance(model, Scorecard) and model.used_attributes:
        return f"a case with a total of {-model.offset / model.scale:z.1f}"
    return "the average training row"


def _rules(finding: Finding, tests: Tests) -> dict[str, Any]:
    """A card is shown as it prints, by bins that do not overlap."""
    model = finding.model
    if not model.rules:
        return {"arithmetic": None, "lines": [], "totals": [], "kind": "A model of Weka's"}
    printed = model.as_printed if isinstance(model, Card) and model.as_printed.rules else model
    scoring = printed.scoring()
    totals, table = _totals(finding, scoring)
    form = f"A set of {model.FORM}" if model.FORM.endswith("s") else f"A {model.FORM}"
    cost = f", at a cost of {amount_text(model.cost)}" if model.schema.costs else ""
    return {
        "arithmetic": _arithmetic(scoring),
        "lines": _lines(printed, scoring, tests, finding.positive),
        "printed": _printed_lines(model, tests) if isinstance(model, Card) else None,
        "notes": reading_notes(model),
        "reference": _reference(model),
        "totals": totals,
        "totalsTable": table_entry(table),
        "kind": f"{form} with {counted(model.n_conditions, 'condition')}{cost}",
    }


def table_entry(table: TextTable | None) -> dict[str, Any] | None:
    return table._asdict() if table and table.rows else None


def _on_outcomes(finding: Finding) -> dict[str, Any]:
    if not finding.rows.has_outcomes:
        return {}
    name = finding.model.schema.reporting.leading
    leading = f"{finding.describe(name).title} {with_interval(finding.figures, name)}"
    expected = with_interval(finding.held_out, name) if name in finding.held_out else None
    curves = (plots.decision_plot(finding, output) for output in finding.outputs if finding.has_decision_curve)
    entry: dict[str, Any] = {
        "leading": leading,
        "expected": f"The fit expected {expected}." if expected else "There is no held-out figure to compare with.",
        "figurePlots": plots.survival_plots(finding) + plots.calibration_plots(finding),
        "decisionPlots": list(filter(None, curves)),
        "benefits": table_entry(tables.net_benefit_table(finding)),
    }
    if finding.model.schema.has_classes:
        steps = plots.steps_of(finding)
        entry["steps"] = steps._asdict()
        entry["decisionPlots"] = plots.ranking_plots(steps) + entry["decisionPlots"]
    return entry


def model_entry(number: int, finding: Finding, front: Front, groups: Groups | None, tests: Tests) -> dict[str, Any]:
    model, point = finding.model, finding.model.threshold
    return {
        "number": number,
        "text": finding.text,
        "fingerprint": finding.fingerprint,
        "attributes": model.used_attributes,
        "hasProbabilities": model.has_probabilities,
        "classWeights": model.class_weights if model.has_probabilities else (),
        "threshold": point and {key: getattr(point, key) for key in ("positive", "probability", "aim", "asked")},
        "takesThreshold": bool(model.rules) and model.has_probabilities and len(model.schema.seen) == 2,
        "verdict": verdict_of(finding, groups if number == front.chosen else None)._asdict(),
        "cautions": list(map(printable, tables.cautions_of(finding, front))),
        "figures": table_entry(tables.figure_table(finding)),
        "calibration": table_entry(tables.calibration_table(finding)),
        "decisions": table_entry(tables.decision_table(finding)),
        "confusion": table_entry(tables.confusion_table(finding)),
        "rates": table_entry(tables.line_table(finding)),
        "bins": table_entry(_bin_table(model)) if number == front.chosen else None,
        "drift": table_entry(tables.drift_table(finding)),
        **_rules(finding, tests),
        **_on_outcomes(finding),
    }
