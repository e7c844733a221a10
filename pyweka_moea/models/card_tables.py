"""What a lender reads from a card with one total: the table of bins, the reasons for a score, and the trade's scale."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array, Attribute
from pyweka_moea.errors import InputError
from pyweka_moea.export.scoring import Reason, checked_n_reasons, worded
from pyweka_moea.models.card import Card, is_own, most_steps
from pyweka_moea.models.model import Rule
from pyweka_moea.printing.numbers import ratios
from pyweka_moea.schema.bins import Bin, Bins, interval_text, labels_text

SCORE_DECIMALS = 4


@dataclass(frozen=True)
class Rescaling:
    """So many points at these odds against the positive class, and `pdo` more points each time that they double."""

    points: float
    odds: float
    pdo: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            is_number = isinstance(value, numbers.Real) and abs(float(value)) < 1e9
            if not is_number or (name != "points" and value < 1e-9):
                raise InputError(f"the scale's {name} must be a number{' above 0' * (name != 'points')}, not {value!r}")

    def line(self, scale: float, offset: float) -> tuple[float, float]:
        """The score at a total of 0, and what each point adds to it, for log-odds of `scale * total + offset`."""
        factor = self.pdo / math.log(2)
        base = self.points - factor * (math.log(self.odds) + offset)
        return round(base, SCORE_DECIMALS), float(f"{-factor * scale:.6g}")


def own_bins(card: Card, index: int, parting: bool = False) -> Bins:
    """The points that one attribute gives alone, with a bin for each step of a slope.

    With `parting`, bins also part wherever a line that it shares with other attributes tests it.
    """
    rules = (rule for rule in card.rules if index in rule.attributes and (parting or is_own(rule)))
    uncounted = tuple(Rule(rule.conditions, points=rule.points, slope=rule.slope) for rule in rules)
    return _bins(index, card.schema.attributes[index], uncounted)


@lru_cache(maxsize=256)  # the print, the totals and the reasons all ask, and the cards of a front have much in common
def _bins(index: int, attribute: Attribute, rules: tuple[Rule, ...]) -> Bins:
    lines, apart = [], []
    for rule in rules:
        steps = rule.slope.conditions() if rule.slope else []
        if is_own(rule) and rule.attributes == [index]:
            lines += [Bin(condition, rule.points) for condition in steps or rule.conditions]
        else:
            apart += [condition for condition in (*steps, *rule.conditions) if condition.attribute == index]
    return Bins.of(index, attribute, lines, apart)


def bin_text(card: Card, one: Bin) -> str:
    condition, attribute = one.condition, card.schema.attributes[one.condition.attribute]
    profile = card.schema.profiles.get(condition.attribute)
    if condition.allows_no_value or condition.allows_any_value:
        return "missing" if condition.allows_no_value else "any value"
    if condition.special or (profile and profile.is_flag):
        return card.condition_text(condition).rpartition(" ")[2]
    if attribute.is_coded:
        return labels_text(condition, attribute)
    return interval_text(condition, attribute, profile is not None and profile.is_whole)


def _evidence_columns(card: Card, sums: Array) -> dict[str, Array]:
    rows = card.family.rows(sums)
    columns = {"rows": rows, "share": rows / rows.sum()}
    if card.schema.is_scalar:
        return columns | {"observed": card.family.observed(sums)}
    events = sums[:, card.schema.positive]
    event_shares, other_shares = events / events.sum(), (rows - events) / (rows - events).sum()
    is_mixed = (events > 0) & (rows > events)  # elsewhere the weight of evidence is infinite, and is given as 0
    woe = np.log(np.where(is_mixed, ratios(other_shares, event_shares), 1.0))
    iv = (other_shares - event_shares) * woe
    return columns | {"events": events, "event_rate": card.family.observed(sums), "woe": woe, "iv": iv}


def bin_records(card: Card, score_line: tuple[float, float] | None) -> list[dict[str, Any]]:
    """On the trade's scale, the score at a total of 0 is shared equally among the attributes."""
    if any(index not in card.schema.profiles for index in card.used_attributes):
        raise InputError("an earlier release stored this card, without the rows of each bin; `refit` counts them")
    base, per_point = score_line or (0, 1)
    if score_line:
        base += per_point * sum(rule.points for rule in card.rules if not rule.attributes)
        base /= max(1, len(card.used_attributes))
    records = []
    for index in card.printed_attributes:
        attribute, bins = card.schema.attributes[index], own_bins(card, index, parting=True)
        listed = [*bins.ordinary, *bins.special, bins.missing]
        sums = np.array([card.schema.profiles[index].sums_where(one.condition, attribute) for one in listed])
        names = {
            "attribute": [attribute.name] * len(listed),
            "bin": [bin_text(card, one) for one in listed],
            "condition": [card.condition_text(one.condition) for one in listed],
        }
        points = [base + per_point * one.points for one in listed]
        columns: dict[str, Any] = names | _evidence_columns(card, sums) | {"points": points}
        records += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return records


def bins_frame(card: Card, score_line: tuple[float, float] | None) -> Any:
    import pandas as pd

    records = bin_records(card, score_line)
    return pd.DataFrame(records) if records else pd.DataFrame(columns=["attribute", "bin", "points"])


def _least_points(card: Card, index: int) -> int:
    """The best of an attribute's bins, among those that training rows fell in."""
    attribute, profile = card.schema.attributes[index], card.schema.profiles.get(index)
    bins = own_bins(card, index).every
    return min(one.points for one in bins if profile is None or profile.sums_where(one.condition, attribute).any())


def reason_shares(card: Card) -> tuple[list[int], Array, Array, int]:
    """The attributes, `weights[attribute, line]`, each attribute's least sum of weighted points, and their unit.

    A line on several attributes is shared equally among them. Sums are in parts of a point, so that they are whole.
    """
    attributes = card.printed_attributes
    unit = math.lcm(*(len(rule.attributes) for rule in card.rules if rule.attributes))
    weights = np.array(
        [[unit // len(r.attributes) if i in r.attributes else 0 for r in card.rules] for i in attributes]
    )
    weights = weights.reshape(len(attributes), len(card.rules)).astype(np.int64)
    least_shared = [0 if is_own(rule) else min(0, rule.points * most_steps(rule)) for rule in card.rules]
    least = weights @ least_shared + unit * np.array([_least_points(card, index) for index in attributes], np.int64)
    return attributes, weights, least, unit


def exported_reasons(card: Card) -> list[Reason]:
    attributes, weights, least, unit = reason_shares(card)
    weights = np.repeat(weights * [r.points for r in card.rules], [most_steps(r) for r in card.rules], axis=1)
    return [Reason(index, weights[row], int(least[row]), unit) for row, index in enumerate(attributes)]


def reasons_frame(card: Card, X: Any, n: int, wording: Mapping[str, str] | None) -> Any:
    import pandas as pd

    n = checked_n_reasons(n)
    attributes, weights, least, unit = reason_shares(card)
    shares = zip(attributes, weights * [rule.points for rule in card.rules], least, strict=True)
    reasons = worded(card.schema, [Reason(*share, unit) for share in shares], wording)
    texts = np.array([*reasons, None], object)
    terms = card.keys(*card.columns(X))[:, card.key_columns].astype(float)
    lost = np.zeros((len(terms), max(n, len(reasons))))
    for column, reason in enumerate(reasons.values()):
        lost[:, column] = terms @ reason.points - reason.least
    ranked = np.argsort(-lost, axis=1, kind="stable")[:, :n]
    chosen = texts[np.where(np.take_along_axis(lost, ranked, axis=1) > 0, ranked, -1)]
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(chosen, index, [f"reason_{number + 1}" for number in range(n)], dtype=object)
