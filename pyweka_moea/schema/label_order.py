"""The order that labels have by their names alone, as grades from A1 to G5 do."""

import re
from dataclasses import replace

from pyweka_moea.data.dataset import Attribute

MANY_LABELS = 7  # with fewer, each can earn points of its own, and an order of names may follow the risk by chance


def _name_key(label: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,18})", label.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], label


def in_name_order(attribute: Attribute) -> Attribute:
    """Digits count as numbers, so that 9 comes before 10."""
    return replace(attribute, values=tuple(sorted(attribute.values, key=_name_key)), ordered=True, typical=None)
