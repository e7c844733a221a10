"""A rule list as SQL. Names and labels are always quoted."""

from dataclasses import replace
from typing import Any

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.values import date_text, number_text
from pyweka_moea.models.condition import Condition
from pyweka_moea.models.model import Model


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).upper()
    # A NUL would end the statement early in a C client.
    return " || CHAR(0) || ".join("'" + part.replace("'", "''") + "'" for part in value.split("\0"))


def _test(condition: Condition, attribute: Attribute) -> str:
    name = '"' + attribute.name.replace('"', '""') + '"'
    if condition.if_missing:
        present = _test(Condition.not_missing(condition.attribute), attribute)
        absent = f"{name} IS NULL" + (f" OR NOT {present}" if attribute.is_coded else "")
        inside = "" if condition.allows_no_value else f"{_test(replace(condition, if_missing=False), attribute)} OR "
        return f"({inside}{absent})"
    if condition.allows_any_value and not attribute.is_coded:
        return f"{name} IS NOT NULL"
    if attribute.is_coded:
        # Never NOT IN: a value that training did not know must satisfy no condition.
        labels = [_literal(attribute.values[code]) for code in condition.codes(attribute)]
        return f"{name} = {labels[0]}" if len(labels) == 1 else f"{name} IN ({', '.join(labels)})"
    return " AND ".join(
        f"{name} {sign} {_literal(date_text(bound)) if attribute.kind == 'date' else number_text(bound)}"
        for sign, bound in ((">=", condition.low), ("<", condition.high))
        if bound is not None
    )


def case_expression(model: Model, decisions: list[int]) -> str:
    labels = [_literal(label) for label in model.schema.class_labels.tolist()]
    lines = [
        f"  WHEN {' AND '.join(_test(c, model.schema.attributes[c.attribute]) for c in rule.conditions)}"
        f" THEN {labels[label]}"
        for rule, label in zip(model.rules[:-1], decisions, strict=False)
    ]
    return "\n".join(["CASE", *(lines or ["  WHEN 1 = 0 THEN NULL"]), f"  ELSE {labels[decisions[-1]]}", "END"])
