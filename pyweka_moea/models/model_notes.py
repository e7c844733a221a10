"""The lines that every form prints around its rules: what it predicts, and how its values and figures are meant."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import value_text
from pyweka_moea.data.values import number_text
from pyweka_moea.structure.spelling import commented, spelt

if TYPE_CHECKING:
    from pyweka_moea.models.model import Model

STALE = "These rules were changed by hand, so what they predict is unknown until `refit` counts them on a table."
WEIGHTED = "Counts and rates are the true ones. Predicted probabilities are weighted by class."
EFFECTIVE = "Rows are counted as the independent rows that their weights and subjects are worth."


def _code_lines(attribute: Attribute) -> list[str]:
    codes: dict[str, Sequence[str]] = {
        "Special": [value_text(attribute, code) for code in attribute.special],
        "Missing": list(map(spelt, attribute.missing)),
    }
    return [f"{kind} codes of {spelt(attribute.name)}:  {', '.join(texts)}" for kind, texts in codes.items() if texts]


def role_lines(model: "Model") -> list[str]:
    """What is predicted, if it is not a class."""
    schema, family = model.schema, model.fitted_family
    if family is None:
        return []
    if schema.timing:
        return schema.timing.lines(schema.horizons, schema.is_proportional)
    lines = [f"{family.TARGET_ROLE}: {spelt(schema.target.name)}"]
    if schema.span:
        lines.append(f"{family.SPAN_ROLE}: {spelt(schema.span.name)}")
    if schema.has_classes:
        lines.append(f"Order: {', '.join(map(spelt, schema.target.values))}")
    if schema.power:
        lines.append(f"Power: {number_text(schema.power)}")
    return lines


def _typical_lines(model: "Model") -> list[str]:
    """Where training had some gaps, `refit` must be told that they were filled, so the line is no comment."""
    lines, never_missing = [], []
    for index, text in model.typical_texts.items():
        name, profile = spelt(model.schema.attributes[index].name), model.schema.profiles.get(index)
        if profile and any(profile.sums[-1]):
            lines.append(f"Typical value of {name}:  {text}  # a missing value counts as this")
        else:
            never_missing.append(f"{name} {text}")
    return lines + (commented(f"A missing value counts as: {'; '.join(never_missing)}.") if never_missing else [])


def closing_notes(model: "Model") -> list[str]:
    lines = commented(STALE) if model.is_stale else []
    if model.schema.weighting not in ("", "counts") and not model.is_stale:
        lines += commented(EFFECTIVE)
    if model.held_out and model.held_out.uneven:
        lines += commented(model.held_out.uneven.text())
    lines += _typical_lines(model)
    lines += [line for index in model.used_attributes for line in _code_lines(model.schema.attributes[index])]
    if model.shrinkage != 1:
        lines.append(f"Shrinkage: {model.shrinkage:g}  # the scores' spread was scaled by this, to hold on new rows")
    if model.widening != 1:
        lines.append(f"Widening: {model.widening:g}  # the ranges were scaled by this, to hold on new rows")
    if model.class_weights and model.has_probabilities:
        weights = zip(model.schema.class_names, model.class_weights, strict=True)
        listed = ", ".join(f"{spelt(name)} {weight / min(model.class_weights):.6g}" for name, weight in weights)
        lines += [*commented(WEIGHTED), f"Class weights: {listed}."]
    if model.threshold:
        lines.append(model.threshold.text(model.class_text(model.threshold.positive), model.held_out))
    return lines
