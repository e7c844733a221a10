"""A scorecard in print: its entries by attribute, and the table from total to prediction."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.printing.numbers import span_text
from pyweka_moea.printing.tables import aligned

ALWAYS = "always"  # the premise of a line with no conditions
UNLESS = "unless"  # before a joint line whose points go to the rows that do not meet it
PLUS = "plus"  # before a slope whose points add to those of a bin
BY_NAME = "Labels are in the order of their names for"
LONGEST_NAME = 26  # a longer one stands on a line of its own
ALIGNED_WIDTH = 66  # a longer entry does not push the others' points out
PAGE_WIDTH = 100
SHORT_TABLE = 6  # up to this many bands stand in one block
GUTTER = "   |   "
MOST_BANDS = 20  # more would be a longer table than the card
BAND_WIDTHS = (1, 2, 3, 4, 5)  # and these times any power of ten
TAIL = 0.01  # the share of training rows that an open band at either end may take in


class PrintedRow(NamedTuple):
    name: str | None  # the attribute of a block's first bin; None in its further bins; "" outside a block
    text: str
    points: str
    comment: str


def points_text(points: float) -> str:
    return f"{'+' if points > 0 else ''}{number_text(float(points) + 0.0)}"


def entry_lines(entries: Sequence[PrintedRow]) -> list[str]:
    """Two spaces always part a name from its bin, and a colon from the points: no unquoted name holds two."""
    indent = 2 + max((len(e.name) for e in entries if e.name and len(e.name) <= LONGEST_NAME), default=0)
    digits = max(len(entry.points) for entry in entries)
    rows: list[tuple[str, str, str]] = []
    for name, text, points, comment in entries:
        if name and len(name) > LONGEST_NAME:
            rows.append((f"{name}:", "", ""))
            name = None
        margin = "" if name == "" else (name or "").ljust(indent)
        *above, last = (margin + text).replace("\n", "\n" + " " * indent).split("\n")
        rows += [*((line, "", "") for line in above), (f"{last}:", points, comment)]
    width = max((len(text) for text, points, _ in rows if points and len(text) <= ALIGNED_WIDTH), default=0)
    lefts = [f"{text:{width}}  {points:>{digits}}" if points else text for text, points, _ in rows]
    width = max((len(left) for left in lefts if len(left) <= ALIGNED_WIDTH + 2 + digits), default=0)
    return [f"{left:{width}}  # {row[2]}" if row[2] else left for left, row in zip(lefts, rows, strict=True)]


def reachable_totals(choices: Iterable[Iterable[int]]) -> Array:
    """Every sum of one of each set of points, in order."""
    least = 0
    reached = np.ones(1, bool)
    for choice in choices:
        points = sorted(set(choice))
        wider = np.zeros(len(reached) + points[-1] - points[0], bool)
        for gain in points:
            wider[gain - points[0] :][: len(reached)] |= reached
        least += points[0]
        reached = wider
    return least + np.flatnonzero(reached)


def band_firsts(totals: Array, rows: Array, cut_off: int | None) -> Array:
    """The positions among the totals at which bands of equal width begin. One begins at the cut-off."""
    low, high = totals[np.searchsorted(rows.cumsum(), np.array([TAIL, 1 - TAIL]) * rows.sum())].tolist()
    anchor = low if cut_off is None else cut_off
    widths = (width * 10**power for power in range(9) for width in BAND_WIDTHS)
    width = next(width for width in widths if (high - low) / width <= MOST_BANDS - 3)
    bands = (totals.clip(low, high) - anchor) // width * 2
    if cut_off is not None:
        bands += totals >= cut_off
    return np.flatnonzero(np.diff(bands, prepend=bands[0] - 1))


def span_of_totals(totals: Array, first: int, last: int) -> str:
    """The totals rise, or on a lender's scale they fall. The bands at the two ends are open."""
    least, most = sorted(totals[[first, last]].tolist())
    is_lowest, is_highest = least == totals.min(), most == totals.max()
    if first != last and is_lowest != is_highest:
        return f"<= {number_text(most)}" if is_lowest else f">= {number_text(least)}"
    return span_text(least, most, number_text)


def table_lines(bands: list[dict[str, str]]) -> list[str]:
    """From each band's cells by heading. Bands run down each block, and the blocks across the page."""
    heading, *texts = aligned([list(bands[0]), *(list(band.values()) for band in bands)])
    texts = [text.ljust(len(heading)) for text in texts]
    fitting = max(1, (PAGE_WIDTH + len(GUTTER)) // (len(heading) + len(GUTTER)))
    down = math.ceil(len(texts) / min(fitting, math.ceil(len(texts) / SHORT_TABLE)))
    rows = [[heading] * len(texts[::down]), *(texts[row::down] for row in range(down))]
    return [f"# {GUTTER.join(row)}".rstrip() for row in rows]
