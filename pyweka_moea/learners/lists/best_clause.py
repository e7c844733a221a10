"""The best clause on one feature, given what the rows with each of its codes are worth.

Each function writes conditions to `out`. It returns the worth of the codes that they allow, less their price, and
their number.
"""

from typing import NamedTuple

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.jit.bits import signed
from pyweka_moea.jit.decorators import inlined, inner
from pyweka_moea.learners.lists.conditions import (
    AT_LEAST,
    BELOW,
    CODE_MASK,
    IS,
    IS_NOT,
    MISSING,
    MOST_CONDITIONS,
    PRESENT,
    packed,
)
from pyweka_moea.learners.lists.rows import Rows

ANY = -1


class Terms(NamedTuple):
    feature: int
    price: float  # of one condition
    room: int  # the most conditions
    keep: int  # a code that the clause must allow, or ANY
    side: int  # 1 allows only a lower bound, -1 only an upper bound, and 0 both


@inner
def _best_interval(worth: Array, terms: Terms, out: Array) -> tuple[float, int]:
    """One pass over the bins, remembering the cheapest place so far to start."""
    n_bins = len(worth)
    latest_start, earliest_end = (n_bins, 0) if terms.keep == ANY else (terms.keep, terms.keep)
    best, first, last = -np.inf, 0, 0
    running, least_before, start = 0.0, np.inf, 0
    second_bound = terms.price if terms.room > 1 else np.inf
    for code in range(n_bins - 1):
        running += worth[code]
        if code >= earliest_end and terms.side <= 0:
            if running > best:
                best, first, last = running, 0, code
            if running - least_before - second_bound > best:
                best, first, last = running - least_before - second_bound, start, code
        if running < least_before and code < latest_start and terms.side >= 0:
            least_before, start = running, code + 1
    if running + worth[n_bins - 1] - least_before > best:
        best, first, last = running + worth[n_bins - 1] - least_before, start, n_bins - 1
    length = 0
    if first > 0:
        out[length] = packed(terms.feature, signed(AT_LEAST), signed(first))
        length += 1
    if last < n_bins - 1:
        out[length] = packed(terms.feature, signed(BELOW), last + 1)
        length += 1
    return best - terms.price, length


@inner
def _best_labels(worth: Array, terms: Terms, kind: int, out: Array) -> tuple[float, int]:
    """List the labels to allow (IS) or exclude (IS_NOT): the best one, and any others that pay for themselves."""
    sign, value = 1.0 if kind == IS else -1.0, 0.0
    lead, most = terms.keep, -np.inf
    if terms.keep == ANY or kind == IS_NOT:
        for code in range(len(worth)):
            value += worth[code] * (kind == IS_NOT)
            if sign * worth[code] > most and code != terms.keep:
                lead, most = code, sign * worth[code]
    out[0], length, room = packed(terms.feature, kind, lead), 1, min(terms.room, len(worth) // 2)
    for code in range(len(worth) if room > 1 else 0):
        if sign * worth[code] > terms.price and code != lead and code != terms.keep:
            # Insert it behind the better ones; the worst falls off the end of a full list.
            index = length
            while index > 1 and sign * worth[out[index - 1] & CODE_MASK] < sign * worth[code]:
                out[index] = out[index - 1]
                index -= 1
            out[index], length = packed(terms.feature, kind, code), min(length + 1, room)
    for index in range(length):
        value += sign * worth[out[index] & CODE_MASK] - terms.price
    return value, length


@inner
def best_clause(rows: Rows, worth: Array, terms: Terms, out: Array) -> tuple[float, int]:
    """`worth` ends with the missing value's. `out` has room for three rules."""
    feature, price, n_codes = terms.feature, terms.price, len(worth) - 1
    keeps_gaps = terms.keep == n_codes
    or_missing = keeps_gaps or (worth[n_codes] > price and terms.room > 1)
    value_terms = Terms(feature, price, terms.room - or_missing, ANY if keeps_gaps else terms.keep, terms.side)
    best, length = -np.inf, 0
    if n_codes > 1 and value_terms.room > 0:
        if rows.is_numeric[feature]:
            best, length = _best_interval(worth[:n_codes], value_terms, out)
        else:
            best, length = _best_labels(worth[:n_codes], value_terms, signed(IS), out)
            if n_codes > 2:
                rival = out[MOST_CONDITIONS + 1 :]
                value, rival_length = _best_labels(worth[:n_codes], value_terms, signed(IS_NOT), rival)
                if value > best:
                    best, length = value, rival_length
                    for index in range(length):
                        out[index] = rival[index]
        if or_missing:
            out[length] = packed(feature, signed(MISSING), signed(0))
            best, length = best + worth[n_codes] - price, length + 1
    if rows.has_gaps[feature]:
        present = 0.0
        for code in range(n_codes):
            present += worth[code]
        if not keeps_gaps and present - price >= best:
            best, length, out[0] = present - price, 1, packed(feature, signed(PRESENT), signed(0))
        if (keeps_gaps or terms.keep == ANY) and worth[n_codes] - price >= best:
            best, length, out[0] = worth[n_codes] - price, 1, packed(feature, signed(MISSING), signed(0))
    return best, length


@inlined
def most_worth(worth: Array, is_numeric: bool) -> float:
    """A bound on what any clause allows. With no branches it is quick, and it rules out most features."""
    best, running, least_before = 0.0, 0.0, 0.0
    if is_numeric:
        for code in range(len(worth) - 1):
            running += worth[code]
            least_before = running if running < least_before else least_before
            best = running - least_before if running - least_before > best else best
    else:
        for code in range(len(worth) - 1):
            best += worth[code] if worth[code] > 0 else 0.0
    return best + max(worth[len(worth) - 1], 0.0)
