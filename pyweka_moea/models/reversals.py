"""The lines of a survival model whose effect turns round over time, which no single hazard ratio can show."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import option
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.metrics.hazards import Reversal, reversal
from pyweka_moea.metrics.survival import LifeTable
from pyweka_moea.models.card import Card, is_tested
from pyweka_moea.models.model import Model

MOST_TRIED = 100  # attributes that no line uses; each takes three passes over the rows


def _reversal(model: Model, position: int, keys: Array, columns: dict[int, Array], table: LifeTable) -> Reversal | None:
    """A line's effect is against what its rows would get without it."""
    if isinstance(model, Card):
        terms = keys[:, model.key_columns[position]].astype(float)
        return reversal(table, model.scores(keys) - model.scale * model.rules[position].points * terms, terms)
    without = replace(model, rules=model.rules[:position] + model.rules[position + 1 :])
    reaching = replace(table, weights=table.weights * (keys >= position))
    return reversal(reaching, without.scores(without.keys(columns, len(keys))), 1.0 * (keys == position))


def reversal_notes(model: Model, columns: dict[int, Array], outcomes: Outcomes) -> list[str]:
    """A sentence for each. The weights count independent rows. Other families have no time, and so none."""
    if model.schema.timing is None:
        return []
    notes, keys = [], model.keys(columns, len(outcomes))
    for position, rule in enumerate(model.rules):
        if is_tested(rule) and (turn := _reversal(model, position, keys, columns, outcomes.life_table)):
            early, late = ("raises", "lowers") if turn.raises_first else ("lowers", "raises")
            time = model.schema.time_text(float(f"{turn.time:.3g}"))
            notes.append(
                f"the effect of `{model.premise(rule)}` reverses over time: it {early} the hazard up to about {time}, "
                f"and {late} it later"
            )
    return notes


def cancelling_notes(
    model: Model, columns: dict[int, Array], outcomes: Outcomes, groupings: Mapping[str, Array]
) -> Iterator[str]:
    """An effect whose two parts cancel earns no line. `groupings` part the rows by each usable attribute."""
    used = {model.schema.attributes[index].name for index in model.used_attributes}
    scores = model.scores(model.keys(columns, len(outcomes)))
    for name in [name for name in groupings if name not in used][:MOST_TRIED]:
        if reversal(outcomes.life_table, scores, groupings[name].astype(float)):
            yield (
                f"the effect of {name!r} reverses over time, and no line uses it; for risks that follow it, "
                f"give a list {option('require', name)}"
            )
