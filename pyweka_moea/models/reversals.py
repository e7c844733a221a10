"""The lines of a survival model whose effect turns round over time, which no single hazard ratio can show."""

from collections.abc import Iterator

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.hazards import reversal
from pyweka_moea.models.card import Card, is_tested
from pyweka_moea.models.model import Model, Rule


def _lines(model: Model, keys: Array, weights: Array) -> Iterator[tuple[Rule, Array, Array]]:
    """Each with its rows' terms, and the scores without it. A list's rule is set against the average of the rest."""
    scores = model.scores(keys)
    for position, rule in enumerate(model.rules):
        if not is_tested(rule):
            continue
        if isinstance(model, Card):
            terms = keys[:, model.key_columns[position]].astype(float)
            yield rule, terms, scores - model.scale * rule.points * terms
        elif not (is_met := keys == position).all():
            yield rule, 1.0 * is_met, np.where(is_met, np.average(scores[~is_met], weights=weights[~is_met]), scores)


def reversal_notes(model: Model, columns: dict[int, Array], outcomes: Outcomes) -> list[str]:
    """A sentence for each. The weights count independent rows. Other families have no time, and so none."""
    if model.schema.timing is None:
        return []
    notes = []
    for rule, terms, other_scores in _lines(model, model.keys(columns, len(outcomes)), outcomes.weights):
        if turn := reversal(outcomes.life_table, other_scores, terms):
            early, late = ("raises", "lowers") if turn.raises_first else ("lowers", "raises")
            time = model.schema.time_text(float(f"{turn.time:.3g}"))
            notes.append(
                f"the effect of `{model.premise(rule)}` reverses over time: it {early} the hazard up to about {time}, "
                f"and {late} it later"
            )
    return notes
