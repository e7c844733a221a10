"""What the settings leave to the table, decided once, so that every fold answers the same question."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Dataset
from pyweka_moea.data.evidence import independent_rows, weighting_of
from pyweka_moea.data.identifiers import Identifiers, find_identifiers
from pyweka_moea.errors import InputError
from pyweka_moea.search.encoding.classes import affirmative_class, positive_class, seen_classes
from pyweka_moea.search.encoding.training import Roles, usable_rows

NEAR_EVEN = (0.05, 0.1)  # from a half: the rarer class's share is always too near, and never too near


class Settlement(NamedTuple):
    settings: Any
    identifiers: Identifiers


def _is_near_even(share: float, n_rows: float) -> bool:
    """Whether another sample might well make the other class the rarer."""
    return bool(abs(share - 0.5) < np.clip(1 / np.sqrt(n_rows), *NEAR_EVEN))


def _positive(data: Dataset, roles: Roles, monotone: dict[str, int] | None) -> str | None:
    seen, labels = seen_classes(data)
    names = [data.class_attribute.values[code] for code in seen]
    totals = np.bincount(labels, data.weights)
    position = positive_class(names, totals)
    if position is None:
        return None
    if monotone and any(monotone.values()) and affirmative_class(names) is None:
        n_rows = independent_rows(data, roles.weighting, roles.group).weights.sum()
        if _is_near_even(totals[position] / totals.sum(), n_rows):
            raise InputError(
                f"{data.source}: monotone is about the risk of one class, and {names[0]!r} and {names[1]!r} are "
                "about equally common; name the one that you mean with positive"
            )
    return names[position]


def settle(data: Dataset, settings: Any) -> Settlement:
    """`settings` must be checked. Those that it lacks are left to each fit."""
    data = usable_rows(data)
    roles = Roles.of(settings)
    identifiers = find_identifiers(data, [*roles.left_out, *(getattr(settings, "require", None) or ())])
    roles = replace(roles, group=roles.group or identifiers.subject, weighting=weighting_of(data, roles.weighting))
    decided = {
        "exclude": [*(roles.exclude or ()), *(name for name in identifiers.names if name != roles.group)] or None,
        "group": roles.group,
        "weighting": roles.weighting,
        "positive": roles.positive or _positive(data, roles, getattr(settings, "monotone", None)),
    }
    known = {field.name for field in fields(settings)}
    return Settlement(replace(settings, **{name: decided[name] for name in decided if name in known}), identifiers)
