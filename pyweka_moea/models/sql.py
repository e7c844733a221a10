"""A rule list as SQL. Names and labels are always quoted."""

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
    if condition.values is not None:
        # Never NOT IN: a value that training did not know must satisfy no condition.
        labels = [_literal(attribute.values[code]) for code in condition.values]
        return f"{name} = {labels[0]}" if len(labels) == 1 else f"{name} IN ({', '.join(labels)})"
    return " AND ".join(
        f"{name} {sign} {_literal(date_text(bound)) if attribute.kind == 'date' else number_text(bound)}"
        for sign, bound in ((">=", condition.low), ("<", condition.high))
        if bound is not None
    )


def case_expression(model: Model) -> str:
    labels = [_literal(label) for label in model.schema.class_labels.tolist()]
    *rules, default = model.rules
    lines = [
        f"  WHEN {' AND '.join(_test(c, model.schema.attributes[c.attribute]) for c in rule.conditions)}"
        f" THEN {labels[rule.label]}"
        for rule in rules
    ]
    return "\n".join(["CASE", *(lines or ["  WHEN 1 = 0 THEN NULL"]), f"  ELSE {labels[default.label]}", "END"])
