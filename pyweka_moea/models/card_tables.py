"""What a lender reads from a card with one total: the table of bins, the reasons for a score, and the trade's scale."""

import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.export.scoring import Reason, checked_n_reasons, worded
from pyweka_moea.models.card import Card, is_own, most_steps
from pyweka_moea.models.card_layout import CardLayout, card_layout
from pyweka_moea.models.card_text import ALWAYS
from pyweka_moea.printing.numbers import ratios
from pyweka_moea.schema.bins import OTHERWISE, Bin, Bins, bin_text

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
                wanted = "a number" if name == "points" else "a number above 0"
                raise InputError(f"the scale's {name} must be {wanted}, not {value!r}")

    def line(self, scale: float, offset: float) -> tuple[float, float]:
        """The score at a total of 0, and what each point adds to it, for log-odds of `scale * total + offset`."""
        factor = self.pdo / math.log(2)
        base = self.points - factor * (math.log(self.odds) + offset)
        return round(base, SCORE_DECIMALS), float(f"{-factor * scale:.6g}")


def own_bins(card: Card, index: int) -> Bins:
    """The points that one attribute gives alone, with a bin for each step of a slope."""
    rules = (rule for rule in card.rules if is_own(rule) and rule.attributes == [index])
    lines = [Bin(step, r.points) for r in rules for step in (r.slope.conditions() if r.slope else r.conditions)]
    return Bins.of(index, card.schema.attributes[index], lines)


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


def _bin_groups(layout: CardLayout) -> Iterator[tuple[str, list[tuple[str, str, Array, float]]]]:
    """A name, and bins of which every row falls in one. Each has its text, its condition, its sums and its points."""
    card, schema = layout.card, layout.card.schema
    for index in card.own_attributes(card.labels[0]):
        attribute, bins = schema.attributes[index], own_bins(card, index)
        rows = [
            (
                bin_text(c, attribute, schema.profiles[index]),
                card.condition_text(c),
                card.sums_where(c),
                layout.scaled(n),
            )
            for c, n in (*bins.ordinary, *bins.special, bins.missing)
        ]
        yield attribute.name, rows
    for line in (line for line in layout.lines if not is_own(line.rule)):
        premise, sums = layout.premise(line), layout.sums_of(line)
        rows = [(premise, premise, sums, line.points)]
        if line.rule.attributes:
            rows.append((OTHERWISE, OTHERWISE, np.array(card.training_sums) - sums, 0))
        yield " and ".join(schema.attributes[index].name for index in line.rule.attributes) or ALWAYS, rows


def bin_records(card: Card) -> list[dict[str, Any]]:
    """With the points that the card prints."""
    layout = card_layout(card)
    if card.used_attributes and not card.knows_its_bins:
        raise InputError("an earlier release stored this card, without the rows of each bin; `refit` counts them")
    records = []
    for name, rows in _bin_groups(layout):
        texts, conditions, sums, points = zip(*rows, strict=True)
        columns: dict[str, Any] = {"attribute": [name] * len(rows), "bin": texts, "condition": conditions}
        columns |= _evidence_columns(card, np.array(sums)) | {"points": points}
        if card.family.HAS_RELATIVITIES:
            columns["relativity"] = list(map(layout.relativity, points))
        records += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return records


def bins_frame(card: Card) -> Any:
    import pandas as pd

    records = bin_records(card)
    return pd.DataFrame(records) if records else pd.DataFrame(columns=["attribute", "bin", "points"])


def _least_points(card: Card, index: int) -> int:
    """The best of an attribute's bins, among those that training rows fell in."""
    bins = own_bins(card, index).every
    return min(one.points for one in bins if not card.knows_its_bins or card.sums_where(one.condition).any())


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
