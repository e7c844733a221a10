"""A scorecard with one total in print: its heading, its table of totals and its formula."""

from typing import TYPE_CHECKING

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.models.card_text import MOST_BANDS, band_firsts, span_of_totals, table_lines
from pyweka_moea.structure.spelling import commented, spelt

if TYPE_CHECKING:
    from pyweka_moea.models.scorecard import Scorecard

ROUNDED = "The table places each training row by its score before the points were rounded."


def _lasts(firsts: Array, n_totals: int) -> dict[int, int]:
    """From the position of each band's first total to that of its last."""
    return dict(zip(firsts.tolist(), [*(firsts[1:] - 1).tolist(), n_totals - 1], strict=True))


def _line_text(scale: float, offset: float) -> str:
    return f"{number_text(scale)} * total {'-' if offset < 0 else '+'} {number_text(abs(offset))}"


def cells_at(card: "Scorecard", totals: Array) -> list[dict[str, str]]:
    """Each total as it prints, and what it gives, as texts by heading."""
    rows = []
    at_totals = zip(totals, card.true_outputs_at(totals), card.details_at(totals), strict=True)
    for total, outputs, details in at_totals:
        cells = card.family.predicted_cells(outputs, outputs, details)
        if card.schema.positive is not None:
            cells = {f"risk of {card.schema.class_names[card.schema.positive]}": cells["risk"]}
        rows.append({_total_name(card): number_text(float(card.scaled(total)))} | cells)
    return rows


def _total_name(card: "Scorecard") -> str:
    return "total" if card.rescaling is None else "score"


def table_of_totals(card: "Scorecard", every_total: bool = False) -> list[dict[str, str]]:
    """The printed table: each band's cells by heading."""
    totals = card.totals()
    sums, printed = card.sums_at(totals), card.scaled(totals)
    stored = np.append(0, np.searchsorted(totals, card.band_starts)).astype(int)
    if every_total or len(totals) <= MOST_BANDS + 1:
        firsts = np.arange(len(totals))
    else:
        firsts = stored if card.schema.is_scalar else band_firsts(totals, card.family.rows(sums), card.cut_off())
    lasts = _lasts(firsts, len(totals))
    # What the details show of the rows is known only for the stored bands, and stands on each one's first line.
    observed_lasts = _lasts(stored, len(totals)) if any(card.band_details) else lasts
    outputs, weighted, details = card.true_outputs_at(totals), card.outputs_at(totals), card.details_at(totals)
    bands, observed = [], {}
    for first, last in lasts.items():
        cells = {_total_name(card): span_of_totals(printed, first, last)}
        cells |= card.family.predicted_cells(outputs[first], outputs[last], details[first])
        if card.class_weights:
            cells["weighted"] = card.family.predicted_cells(weighted[first], weighted[last], details[first])["risk"]
        if first in observed_lasts:
            end = observed_lasts[first]
            observed = {} if observed_lasts == lasts else {"in band": span_of_totals(printed, first, end)}
            observed |= card.family.observed_cells(sums[first : end + 1].sum(axis=0), details[first])
        bands.append(cells | (observed if first in observed_lasts else dict.fromkeys(observed, "")))
    return bands


def formula(card: "Scorecard") -> list[str]:
    """Sentences that give the very prediction from the printed total."""
    sentences = card.family.formula(_line_text(card.scale, card.offset))
    if card.schema.positive is None:
        return sentences
    odds = sentences[0].replace("log-odds", "weighted log-odds") if card.class_weights else sentences[0]
    name, cut_off = spelt(card.schema.class_names[card.schema.positive]), card.cut_off()
    if card.rescaling:
        points, at_points, pdo = map(number_text, vars(card.rescaling).values())
        odds = f"The odds against {name} are {at_points} * 2 ^ ((score - {points}) / {pdo})."
    if cut_off is None or cut_off == card.totals()[0]:
        when = f"at {'no' if cut_off is None else 'every'} {_total_name(card)}"
    else:
        when = f"{'up to' if card.rescaling else 'from'} a {_total_name(card)} of "
        when += number_text(float(card.scaled(np.array(cut_off))))
    return [f"{odds} The card predicts {name} {when}."]


def _heading(card: "Scorecard") -> list[str]:
    if card.schema.is_scalar:
        return []
    positive, unit = card.class_text(card.schema.positive or 0), card.layout.unit
    if card.layout.card is card:
        return [f"Points for {positive}:"]
    return [f"Points against {positive}{'' if unit == 1 else f', in units of {number_text(unit)}'}:"]


def printed_lines(card: "Scorecard", every_total: bool) -> list[str]:
    noun, layout = card.scalar_family.NOUN if card.schema.is_scalar else "risk", card.layout
    aim = f"The total gives its {noun}." if layout.card is card else "That is its score, and higher is safer."
    lines = [*layout.card.instructions(aim), "", *_heading(card), *layout.text_lines(card.schema.positive or 0)]
    lines += layout.label_notes()
    if card.is_stale:
        return lines
    lines += ["", *table_lines(table_of_totals(card, every_total)), *commented(*formula(card))]
    return lines + commented(ROUNDED) if card.rescaling and layout.unit == 1 else lines
