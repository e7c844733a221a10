"""A check as text for a terminal."""

import math
from collections.abc import Sequence
from typing import Any

from pyweka_moea.checking.findings import Findings
from pyweka_moea.checking.lines import Rate
from pyweka_moea.checking.stability import SAMPLE_SHARE, Stability
from pyweka_moea.data.values import printable
from pyweka_moea.families.wording import amount_text
from pyweka_moea.structure.spelling import spelt

SHIFT_LIMITS = ((0.1, "little"), (0.25, "moderate"), (math.inf, "large"))  # the usual ones of credit scoring
MOST_ATTRIBUTES = 20


def shift_word(figures: dict[str, float]) -> str:
    """Judged by what is left once chance has had its part."""
    beyond_chance = figures["shift"] - figures["shift_by_chance"]
    return next((word for limit, word in SHIFT_LIMITS if beyond_chance < limit), "unknown")


def _number(value: float, digits: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}f}"


def _percent(share: float, digits: int = 1) -> str:
    return "-" if math.isnan(share) else f"{100 * share:.{digits}f} %"


def _table(rows: Sequence[Sequence[Any]], n_left: int = 0) -> list[str]:
    """Columns stand to the right, but for the first `n_left`, and for the last if it has no heading."""
    cells = [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if index < n_left else str.rjust for index in range(len(widths))]
    pads[-1] = str.ljust if not cells[0][-1] else pads[-1]
    return ["  " + "  ".join(pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)).rstrip() for row in cells]


def _figures(findings: Findings) -> list[str]:
    model, figures = findings.chosen.model, findings.chosen.figures
    interval = f"95 % interval {_number(figures['roc_area_low'])} to {_number(figures['roc_area_high'])}"
    rows = [
        ("ROC area", _number(figures["roc_area"]), "" if math.isnan(figures["roc_area_low"]) else interval),
        ("PRC area", _number(figures["prc_area"]), ""),
        ("Log-loss", _number(figures["log_loss"]), ""),
        ("Brier score", _number(figures["brier"]), ""),
        ("Recall", _number(figures["recall"]), ""),
        ("Precision", _number(figures["precision"]), ""),
        ("Correct", _percent(figures["percent_correct"] / 100), ""),
    ]
    subject = "means over the classes" if findings.positive is None else f"of {model.class_text(findings.positive)}"
    where = f" of {printable(findings.source)}" if findings.source else ""
    heading = f"Model {findings.front.chosen} ({findings.fingerprint}) on {amount_text(figures['rows'])} rows{where}."
    return [
        f"{heading}\nAreas, recall and precision are {subject}.",
        "",
        *("  " + f"{a:12} {b:8} {c}".rstrip() for a, b, c in rows),
    ]


def _confusion(findings: Findings) -> list[str]:
    model = findings.chosen.model
    names = list(map(spelt, model.schema.class_names))
    rows = [[name, *map(amount_text, row)] for name, row in zip(names, findings.chosen.confusion, strict=True)]
    rule = model.threshold.text(model.class_text(model.threshold.positive)) if model.threshold else None
    return [
        rule or "With no threshold, each row gets its likeliest class.",
        "",
        *_table([["actual \\ predicted", *names], *rows], 1),
    ]


def _rate(rate: Rate) -> list[str]:
    interval = "-" if math.isnan(rate.low) else f"{100 * rate.low:.0f} to {100 * rate.high:.0f}"
    return ["-" if math.isnan(rate.rows) else amount_text(rate.rows), _percent(rate.rate), interval]


def _rules(findings: Findings) -> list[str]:
    model, lines, figures = findings.chosen.model, findings.chosen.lines, findings.chosen.figures
    if not lines:
        return []
    rows = [["", "rule", "in training", "rate", "interval", "now", "rate", "interval", ""]]
    for line in lines:
        whose = f"  ({model.class_text(line.label)})" if findings.positive is None else ""
        rows.append(
            ["!" * line.is_flagged, str(line.number), *_rate(line.training), *_rate(line.now), line.text + whose]
        )
    subject = "its class" if findings.positive is None else model.class_text(findings.positive)
    flagged = sum(line.is_flagged for line in lines)
    text = [f"Each rule's rows, and the rate of {subject} among them, with its 95 % interval:", "", *_table(rows), ""]
    if all(math.isnan(line.training.rows) for line in lines):
        return [*text, "The model has no true training counts for its rules, so none can be flagged."] + _shift(figures)
    verdict = f"! marks the rules that no longer hold, {flagged} of {len(lines)}: their intervals do not overlap."
    return [*text, verdict if flagged else "Every rule holds: its two intervals overlap.", *_shift(figures)]


def _shift(figures: dict[str, float]) -> list[str]:
    if math.isnan(figures["shift"]):
        return []
    return [
        f"Shift between rules or scores: {shift_word(figures)}. {_percent(figures['moved'])} of the rows have moved; "
        f"PSI {figures['shift']:.3f}, and about {figures['shift_by_chance']:.3f} by chance."
    ]


def _front(findings: Findings) -> list[str]:
    if len(findings.each) == 1:
        return []
    rows = [["", "model", "rules", "conditions", "ROC area", "PRC area", "log-loss", "Brier", "correct", ""]]
    for r in findings.front_records():
        figures = [_number(r[name]) for name in ("roc_area", "prc_area", "log_loss", "brier")]
        sizes = [r["model"], r["rules"], r["conditions"]]
        rows.append([">" * r["chosen"], *sizes, *figures, _percent(r["percent_correct"] / 100), r["picks"]])
    return ["The front on these rows. To choose by these figures is to train on them.", "", *_table(rows)]


def _stability(stability: Stability | None) -> list[str]:
    if stability is None:
        return []
    attributes = [(_percent(share, 0), spelt(name)) for name, share in stability.attributes.items()][:MOST_ATTRIBUTES]
    conditions = [(_percent(share, 0), text) for text, share in stability.conditions.items()]
    return [
        f"Stability: {stability.n_refits} searches, each on {_percent(SAMPLE_SHARE, 0)} of these rows.",
        f"They decide {_percent(stability.agreement)} of the rows as this model does (at worst "
        f"{_percent(stability.lowest_agreement)}), and {_percent(stability.mutual_agreement)} as each other do.",
        *["", "How often each attribute is used:", *(f"  {share:>5}  {name}" for share, name in attributes)],
        *[
            "",
            "How often each of this model's conditions returns:",
            *(f"  {share:>5}  {text}" for share, text in conditions),
        ],
    ]


def report_text(findings: Findings) -> str:
    cautions = [f"Caution: {printable(caution)}" for caution in findings.cautions]
    parts = [
        _figures(findings),
        cautions,
        _confusion(findings),
        _rules(findings),
        _front(findings),
        _stability(findings.stability),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)
