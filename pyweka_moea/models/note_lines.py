"""The lines that print around any model's rules. `refit` obeys those that are no comment."""

from collections.abc import Sequence

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import value_text
from pyweka_moea.data.values import number_text
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.spelling import commented, spelt

STALE = "These rules were changed by hand, so what they predict is unknown until `refit` counts them on a table."
WEIGHTED = "Counts and rates are the true ones. Predicted probabilities are weighted by class."
EFFECTIVE = "Rows are counted as the independent rows that their weights and subjects are worth."


def role_lines(schema: Schema, family: ScalarFamily) -> list[str]:
    """What is predicted."""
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


def count_lines(schema: Schema, is_stale: bool) -> list[str]:
    """Where the counts are not simply of rows."""
    if is_stale:
        return commented(STALE)
    return [] if schema.weighting in ("", "counts") else commented(EFFECTIVE)


def typical_lines(schema: Schema, typical_texts: dict[int, str]) -> list[str]:
    """Where training had some gaps, `refit` must be told that they were filled, so the line is no comment."""
    lines, never_missing = [], []
    for index, text in typical_texts.items():
        name, profile = spelt(schema.attributes[index].name), schema.profiles.get(index)
        if profile and any(profile.sums[-1]):
            lines.append(f"Typical value of {name}:  {text}  # a missing value counts as this")
        else:
            never_missing.append(f"{name} {text}")
    return lines + (commented(f"A missing value counts as: {'; '.join(never_missing)}.") if never_missing else [])


def code_lines(attribute: Attribute) -> list[str]:
    codes: dict[str, Sequence[str]] = {
        "Special": [value_text(attribute, code) for code in attribute.special],
        "Missing": list(map(spelt, attribute.missing)),
    }
    return [f"{kind} codes of {spelt(attribute.name)}:  {', '.join(texts)}" for kind, texts in codes.items() if texts]


def factor_lines(shrinkage: float, widening: float) -> list[str]:
    lines = []
    if shrinkage != 1:
        lines.append(f"Shrinkage: {shrinkage:g}  # the scores' spread was scaled by this, to hold on new rows")
    if widening != 1:
        lines.append(f"Widening: {widening:g}  # the ranges were scaled by this, to hold on new rows")
    return lines


def class_weight_lines(schema: Schema, class_weights: Sequence[float]) -> list[str]:
    weights = zip(schema.class_names, class_weights, strict=True)
    listed = ", ".join(f"{spelt(name)} {weight / min(class_weights):.6g}" for name, weight in weights)
    return [*commented(WEIGHTED), f"Class weights: {listed}."]
