"""What the page's scripts are given: the models, and sums over the rows. No row is among them."""

from typing import Any

import numpy as np

from pyweka_moea.checking.figures import Ranking
from pyweka_moea.checking.findings import Finding, Findings
from pyweka_moea.checking.lines import Line
from pyweka_moea.checking.page.words import condition_entry, field_entry
from pyweka_moea.checking.printing import shift_word
from pyweka_moea.data.thresholds import round_threshold
from pyweka_moea.data.values import printable
from pyweka_moea.export.scoring import Scoring
from pyweka_moea.models.card_text import reachable_totals
from pyweka_moea.models.model import Model

MOST_LEVELS = 200
MOST_TOTALS = 120


def _levels(ranking: Ranking) -> list[dict[str, float]]:
    """Rows by probability, highest first, each group with a round threshold that takes it in. Many are merged."""
    firsts = np.unique(np.linspace(0, len(ranking.levels), MOST_LEVELS, endpoint=False).astype(int))
    lasts = np.append(firsts[1:], len(ranking.levels)) - 1
    weights, levels = ranking.hits + ranking.others, ranking.levels.tolist()
    hits, others, mass = (
        np.add.reduceat(sums, firsts) for sums in (ranking.hits, ranking.others, weights * ranking.levels)
    )
    cuts = [round_threshold(levels[last + 1], levels[last]) if last + 1 < len(levels) else 0.0 for last in lasts]
    columns = {"probability": mass / (hits + others), "hits": hits, "others": others, "cut": np.array(cuts)}
    return [dict(zip(columns, level, strict=True)) for level in np.column_stack(list(columns.values())).tolist()]


def _line(line: Line, model: Model) -> dict[str, Any]:
    return {
        "tests": [condition_entry(c, model.schema.attributes[c.attribute]) for c in line.premise],
        "outcome": line.outcome.tolist(),
        "label": line.label,
        "training": line.training._asdict(),
        "now": line.now._asdict(),
        "flagged": line.is_flagged,
    }


def _arithmetic(scoring: Scoring) -> dict[str, Any]:
    entry = {"isList": scoring.is_list, "start": scoring.start.tolist(), "sharpness": scoring.sharpness}
    if scoring.is_list or scoring.n_classes != 2:
        return entry
    towards = 1 if scoring.schema.positive is None else scoring.schema.positive
    lead = scoring.lead(towards, 1 - towards)
    totals = reachable_totals([0, points] if premise else [points] for premise, points in lead.items())
    step = -(-len(totals) // MOST_TOTALS)
    return entry | {"towards": towards, "totals": totals[::step].tolist(), "hasEveryTotal": step == 1}


def _model(finding: Finding) -> dict[str, Any]:
    model, threshold = finding.model, finding.model.threshold
    return {
        "form": model.FORM,
        "conditions": model.n_conditions,
        "text": str(model),
        "arithmetic": _arithmetic(model.scoring()) if model.rules else None,
        "classWeights": model.class_weights if model.has_probabilities else (),
        "threshold": threshold
        and {key: getattr(threshold, key) for key in ("positive", "probability", "aim", "asked")},
        "lines": [_line(line, model) for line in finding.lines],
        "figures": finding.figures,
        "shift": shift_word(finding.figures),
        "confusion": finding.confusion.tolist(),
        "levels": _levels(finding.ranking),
    }


def contents_of(findings: Findings) -> dict[str, Any]:
    front, schema = findings.front, findings.front.model_.schema
    conditions: dict[int, list[Any]] = {}
    for condition in (c for model in front.front_ for rule in model.rules for c in rule.conditions):
        conditions.setdefault(condition.attribute, []).append(condition)
    return {
        "classes": list(map(printable, schema.class_names)),
        "positive": findings.positive,
        "focus": findings.focus,
        "chosen": front.chosen,
        "fields": {index: field_entry(schema.attributes[index], tests) for index, tests in sorted(conditions.items())},
        "models": list(map(_model, findings.each)),
    }
