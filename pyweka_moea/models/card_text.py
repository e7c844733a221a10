"""A scorecard in print: its entries by attribute, and the table from total to prediction."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.printing.tables import aligned
from pyweka_moea.schema.bins import MOST_LISTED, OTHERWISE, Bin, Bins, interval_text, labels_text
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.spelling import spelt

ALWAYS = "always"  # the premise of a line with no conditions
LONGEST_NAME = 26  # a longer one stands on a line of its own
ALIGNED_WIDTH = 56  # a longer entry does not push the others' points out
PAGE_WIDTH = 100
SHORT_TABLE = 6  # up to this many bands stand in one block
GUTTER = "   |   "
MOST_BANDS = 20
BAND_WIDTHS = (1, 2, 3, 4, 5)  # and these times any power of ten
TAIL = 0.01  # the share of training rows that an open band at either end may take in


class Entry(NamedTuple):
    name: str | None  # the attribute of a block's first bin; None in its further bins; "" outside a block
    text: str
    points: str  # "" where the text holds them
    comment: str


def points_text(points: int) -> str:
    return f"{points:+d}" if points else "0"


def _block(schema: Schema, index: int, ordinary: list[Bin]) -> list[tuple[Bin, str]]:
    """The bins in the order of print, each with its text."""
    attribute = schema.attributes[index]
    if not attribute.is_coded:
        return [(one, interval_text(one.condition, attribute, schema.profiles[index].is_whole)) for one in ordinary]
    largest = max(ordinary, key=lambda one: len(one.condition.values or ()))
    is_rest = len(largest.condition.values or ()) > MOST_LISTED
    listed = [(one, labels_text(one.condition, attribute)) for one in ordinary if not (is_rest and one is largest)]
    return listed + [(largest, OTHERWISE)] * is_rest


def bin_entries(
    schema: Schema, index: int, bins: Bins, evidence: Callable[[Array], str], with_zeros: bool
) -> list[Entry]:
    """A block of bins, and then special codes and a missing value. Without zeros, each bin is a plain condition."""
    attribute, profile = schema.attributes[index], schema.profiles[index]

    def entry(name: str | None, text: str, one: Bin) -> Entry:
        return Entry(name, text, points_text(one.points), evidence(profile.sums_where(one.condition, attribute)))

    is_yes_or_no = profile.is_flag or (attribute.is_coded and sum(one.points != 0 for one in bins.ordinary) == 1)
    has_block = with_zeros and len(bins.ordinary) > 1 and not is_yes_or_no
    entries: list[Entry] = []
    for one, text in _block(schema, index, bins.ordinary) if has_block else ():
        entries.append(entry(None if entries else spelt(attribute.name), text, one))
    plain = [one for one in bins.ordinary if one.points and not has_block]
    for one in bins.exceptions:
        if one.points or (with_zeros and profile.sums_where(one.condition, attribute).any()):
            plain.append(one)
    return entries + [entry("", schema.condition_text(one.condition), one) for one in plain]


def entry_lines(entries: Sequence[Entry]) -> list[str]:
    """Two spaces always part a name from its bin, and a colon from the points: no unquoted name holds two."""
    indent = 2 + max((len(e.name) for e in entries if e.name and len(e.name) <= LONGEST_NAME), default=0)
    digits = max(len(entry.points) for entry in entries)
    rows: list[tuple[str, str, str]] = []
    for name, text, points, comment in entries:
        if name and len(name) > LONGEST_NAME:
            rows.append((f"{name}:", "", ""))
            name = None
        margin = "" if name == "" else (name or "").ljust(indent)
        rows.append((margin + text + ":" * bool(points), points, comment))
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
    if len(totals) <= MOST_BANDS:
        return np.arange(len(totals))
    low, high = totals[np.searchsorted(rows.cumsum(), np.array([TAIL, 1 - TAIL]) * rows.sum())].tolist()
    anchor = low if cut_off is None else cut_off
    widths = (width * 10**power for power in range(9) for width in BAND_WIDTHS)
    width = next(width for width in widths if (high - low) / width <= MOST_BANDS - 3)
    bands = (totals.clip(low, high) - anchor) // width * 2 + (totals >= anchor) * (cut_off is not None)
    return np.flatnonzero(np.diff(bands, prepend=bands[0] - 1))


def span_of_totals(totals: Array, first: int, last: int) -> str:
    if first == last:
        return str(totals[first])
    if first == 0 and last < len(totals) - 1:
        return f"<= {totals[last]}"
    return f">= {totals[first]}" if first and last == len(totals) - 1 else f"{totals[first]} to {totals[last]}"


def table_lines(bands: list[dict[str, str]]) -> list[str]:
    """From each band's cells by heading. Bands run down each block, and the blocks across the page."""
    heading, *texts = aligned([list(bands[0]), *(list(band.values()) for band in bands)])
    fitting = max(1, (PAGE_WIDTH + len(GUTTER)) // (len(heading) + len(GUTTER)))
    down = math.ceil(len(texts) / min(fitting, math.ceil(len(texts) / SHORT_TABLE)))
    rows = [[heading] * len(texts[::down]), *(texts[row::down] for row in range(down))]
    return [f"# {GUTTER.join(row)}" for row in rows]
