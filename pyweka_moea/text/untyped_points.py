"""Points for the lines of a typed scorecard that have none."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.fitting.newton import INTERCEPT_RIDGE, RIDGE, Design, Targets, fit
from pyweka_moea.fitting.whole_points import tied_basis, whole_points
from pyweka_moea.models.model import Rule
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.tally import Tally

USUAL_MOST_POINTS = 10


def with_points(draft: Scorecard, lacking: Collection[int], tally: Tally, objective: Objective) -> Scorecard:
    """The draft with whole points on the lines at the positions `lacking`. Typed points stay.

    Fitted points are at most 10 in size, or the largest typed. With more than two classes and no typed starting points,
    those are fitted too, as further lines at the end. The tally still serves for `refit`.
    """
    positive, n_classes = draft.schema.positive, len(draft.schema.seen)
    if not lacking or n_classes == 1:
        return draft
    rules = list(draft.rules)
    typed = [np.nan if line in lacking else float(rule.points) for line, rule in enumerate(rules)]
    if positive is not None:
        typed = [np.nan, *(n if rule.label == positive else -n for n, rule in zip(typed, rules, strict=True))]
        rules = [Rule((), positive), *(replace(rule, label=positive) for rule in rules)]
    elif all(rule.conditions for rule in rules):
        rules, typed = rules + [Rule((), label) for label in range(n_classes)], typed + [np.nan] * n_classes
    n_real = int(positive is not None)
    met = tally.keys.T[replace(draft, rules=tuple(rules)).key_columns].astype(float)
    labels = np.array([0 if n_real else rule.label for rule in rules])
    ridges = np.array([RIDGE if rule.conditions else INTERCEPT_RIDGE for rule in rules])
    design = Design(met, labels, ridges, tied_basis(np.array(typed)))
    targets = Targets.of(tally.sums * objective.class_weights, positive)
    given = np.array(typed[n_real:])
    most = np.nanmax(np.abs(given), initial=USUAL_MOST_POINTS)
    bounds = np.nan_to_num(given, nan=-most), np.nan_to_num(given, nan=most)
    points, _ = whole_points(design, targets, fit(design, targets, np.zeros(len(rules))), *bounds)
    return replace(
        draft, rules=tuple(replace(r, points=n) for r, n in zip(rules[n_real:], points.tolist(), strict=True))
    )
