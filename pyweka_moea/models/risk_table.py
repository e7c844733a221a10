"""A scorecard's printed table from total to risk."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.models.model import amount_text

PAGE_WIDTH = 100
SHORT_TABLE = 8  # up to this many entries stand in one column
GUTTER = "   |   "


def reachable_totals(points: Iterable[int], start: int) -> Array:
    """Every sum of some of the points, in order. No row can have another total."""
    reached = np.ones(1, bool)
    for gain in points:
        wider = np.zeros(len(reached) + abs(gain), bool)
        wider[: len(reached)] = reached
        wider[abs(gain) :] |= reached
        reached, start = wider, start + min(gain, 0)
    return start + np.flatnonzero(reached)


def percent_text(share: float) -> str:
    text = f"{100 * share:.1f}"
    return {"0.0": "< 0.1", "100.0": "> 99.9"}.get(text, text) + " %"


def _span_text(totals: Array, first: int, last: int) -> str:
    if first == last:
        return str(totals[first])
    if first == 0:
        return f"<= {totals[last]}"
    return f">= {totals[first]}" if last == len(totals) - 1 else f"{totals[first]} to {totals[last]}"


def table_lines(totals: Array, risks: Mapping[str, Array], rows: Array | None) -> list[str]:
    """Totals whose risks print alike share an entry. Entries run down each block, and the blocks across the page."""
    printed = np.array([list(map(percent_text, column)) for column in risks.values()]).T
    firsts = np.flatnonzero(np.append(True, (printed[1:] != printed[:-1]).any(axis=1))).tolist()
    entries = [["total", *risks, *([] if rows is None else ["rows"])]]
    for first, end in zip(firsts, [*firsts[1:], len(totals)], strict=True):
        count = [] if rows is None else [amount_text(rows[first:end].sum())]
        entries.append([_span_text(totals, first, end - 1), *printed[first], *count])
    widths = [max(map(len, column)) for column in zip(*entries, strict=True)]
    heading, *texts = ("  ".join(map(str.rjust, entry, widths)) for entry in entries)
    fitting = max(1, (PAGE_WIDTH + len(GUTTER)) // (len(heading) + len(GUTTER)))
    down = math.ceil(len(texts) / min(fitting, math.ceil(len(texts) / SHORT_TABLE)))
    return [GUTTER.join([heading] * len(texts[::down])), *(GUTTER.join(texts[row::down]) for row in range(down))]
