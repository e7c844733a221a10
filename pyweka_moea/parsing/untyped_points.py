"""Points for the lines of a typed scorecard that have none."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.family import Family
from pyweka_moea.families.links import Targets
from pyweka_moea.families.objectives.objective import Objective
from pyweka_moea.models.card import Card, is_tested, most_steps
from pyweka_moea.models.model import Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers.newton import INTERCEPT_RIDGE, RIDGE, Design, fit, scores_of
from pyweka_moea.solvers.whole_points import tied_basis, whole_points

USUAL_MOST_POINTS = 10


def _targets(draft: Card, design: Design, tally: Tally, objective: Objective) -> Targets:
    """A number's variance, a count's dispersion and a baseline hazard are those under the real-valued fit."""
    if not draft.schema.is_scalar:
        return draft.family.targets(tally.sums * objective.class_weights)

    def fitted_scores(family: Family, sums: Array) -> Array:
        fitted = fit(design, family.targets(sums), np.zeros(len(design.terms)))
        return family.natural(scores_of(design, fitted.coefficients, 1)[0])

    settled = tally.settled(np.arange(len(tally.keys)), len(tally.keys), fitted_scores)
    return settled.rows()[2].targets(settled.sums)


def with_points(draft: Card, lacking: Collection[int], tally: Tally, objective: Objective) -> Card:
    """The draft with whole points on the lines at the positions `lacking`. Typed points stay.

    Fitted points are at most 10 in size, or the largest typed. With more than two classes and no typed starting points,
    those are fitted too, as further lines at the end. The tally still serves for `estimate`.
    """
    n_classes = len(draft.schema.seen)
    if not lacking or n_classes == 1:
        return draft
    rules = list(draft.rules)
    typed = [np.nan if line in lacking else float(rule.points) for line, rule in enumerate(rules)]
    n_real = int(draft.schema.n_scores == 1)  # a card with one total has a real intercept
    if n_real:
        subject = draft.schema.positive or 0
        typed = [np.nan, *(n if rule.label == subject else -n for n, rule in zip(typed, rules, strict=True))]
        rules = [Rule((), subject), *(replace(rule, label=subject) for rule in rules)]
    elif all(map(is_tested, rules)):
        rules += [Rule((), label) for label in range(n_classes)]
        typed += [np.nan] * n_classes
    design = Design(
        terms=tally.keys.T[replace(draft, rules=tuple(rules)).key_columns].astype(float),
        labels=np.array([0 if n_real else rule.label for rule in rules]),
        ridges=np.array([RIDGE * most_steps(rule) if is_tested(rule) else INTERCEPT_RIDGE for rule in rules]),
        basis=tied_basis(np.array(typed)),
        link=(tally.family or draft.family).link,
    )
    targets = _targets(draft, design, tally, objective)
    given = np.array(typed[n_real:])
    most = np.nanmax(np.abs(given), initial=USUAL_MOST_POINTS)
    bounds = np.nan_to_num(given, nan=-most), np.nan_to_num(given, nan=most)
    points, _ = whole_points(design, targets, fit(design, targets, np.zeros(len(rules))), *bounds)
    lines = zip(rules[n_real:], points.tolist(), strict=True)
    return replace(draft, rules=tuple(replace(rule, points=gain) for rule, gain in lines))
