"""The best clause on one feature, given what the rows with each of its codes would gain.

Each function writes conditions to `out`. It returns the gain of the codes that they allow, less their price, and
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
from pyweka_moea.learners.lists.rows import ListRows, copy_words

ANY = -1


class ClauseRequest(NamedTuple):
    feature: int
    price: float  # of one condition
    room: int  # the most conditions
    keep: int  # a code that the clause must allow, or ANY
    side: int  # 1 allows only a lower bound, -1 only an upper bound, and 0 both


@inner
def _best_interval(gains: Array, request: ClauseRequest, out: Array) -> tuple[float, int]:
    """One pass over the bins, remembering the cheapest place so far to start."""
    n_bins = len(gains)
    latest_start = n_bins if request.keep == ANY else request.keep
    second_bound = request.price if request.room > 1 else np.inf
    best = -np.inf
    first = last = start = 0
    running = 0.0
    least_before = np.inf  # the least gain of the bins before a start
    for code in range(n_bins - 1):
        running += gains[code]
        if code >= request.keep and request.side <= 0:
            if running > best:
                best = running
                first = 0
                last = code
            if running - least_before - second_bound > best:
                best = running - least_before - second_bound
                first = start
                last = code
        if running < least_before and code < latest_start and request.side >= 0:
            least_before = running
            start = code + 1
    if running + gains[n_bins - 1] - least_before > best:
        best = running + gains[n_bins - 1] - least_before
        first = start
        last = n_bins - 1
    length = 0
    if first > 0:
        out[length] = packed(request.feature, signed(AT_LEAST), signed(first))
        length += 1
    if last < n_bins - 1:
        out[length] = packed(request.feature, signed(BELOW), last + 1)
        length += 1
    return best - request.price, length


@inner
def _best_labels(gains: Array, request: ClauseRequest, kind: int, is_special: bool, out: Array) -> tuple[float, int]:
    """List the labels to allow (IS) or exclude (IS_NOT): the best one, and any others that pay for themselves."""
    first = signed(is_special)  # the first that a condition can name
    sign = 1.0 if kind == IS else -1.0
    value = 0.0
    lead = request.keep
    if request.keep == ANY or kind == IS_NOT:
        most = -np.inf
        for code in range(first, len(gains)):
            value += gains[code] * (kind == IS_NOT)
            if sign * gains[code] > most and code != request.keep:
                lead = code
                most = sign * gains[code]
    out[0] = packed(request.feature, kind, lead)
    length = 1
    room = min(request.room, len(gains) if is_special else len(gains) // 2)
    for code in range(first, len(gains) if room > 1 else 0):
        if sign * gains[code] > request.price and code != lead and code != request.keep:
            # Insert it behind the better ones; the worst falls off the end of a full list.
            index = length
            while index > 1 and sign * gains[out[index - 1] & CODE_MASK] < sign * gains[code]:
                out[index] = out[index - 1]
                index -= 1
            out[index] = packed(request.feature, kind, code)
            length = min(length + 1, room)
    for index in range(length):
        value += sign * gains[out[index] & CODE_MASK] - request.price
    return value, length


@inlined
def _best_set(gains: Array, request: ClauseRequest, is_special: bool, out: Array) -> tuple[float, int]:
    best, length = _best_labels(gains, request, signed(IS), is_special, out)
    if len(gains) > 2 and not is_special:
        rival = out[MOST_CONDITIONS + 1 :]
        value, rival_length = _best_labels(gains, request, signed(IS_NOT), is_special, rival)
        if value > best:
            best = value
            length = rival_length
            copy_words(rival[:length], out)
    return best, length


@inner
def best_clause(rows: ListRows, gains: Array, request: ClauseRequest, out: Array) -> tuple[float, int]:
    """`gains` ends with the missing value's. `out` has room for three rules."""
    feature = request.feature
    price = request.price
    n_codes = len(gains) - 1
    keeps_missing = request.keep == n_codes
    if keeps_missing and not rows.has_missing[feature]:
        return -np.inf, 0
    or_missing = keeps_missing or (rows.has_missing[feature] and gains[n_codes] > price and request.room > 1)
    keep = ANY if keeps_missing else request.keep
    of_values = ClauseRequest(feature, price, request.room - or_missing, keep, request.side)
    best = -np.inf
    length = 0
    if n_codes > 1 and of_values.room > 0 and not (rows.is_special[feature] and keep == 0):
        if rows.is_numeric[feature]:
            best, length = _best_interval(gains[:n_codes], of_values, out)
        else:
            best, length = _best_set(gains[:n_codes], of_values, rows.is_special[feature], out)
        if or_missing:
            out[length] = packed(feature, signed(MISSING), signed(0))
            best = best + gains[n_codes] - price
            length += 1
    if rows.has_missing[feature]:
        present = total_gain(gains[:n_codes])
        if not keeps_missing and present - price >= best:
            out[0] = packed(feature, signed(PRESENT), signed(0))
            best = present - price
            length = 1
        if keep == ANY and gains[n_codes] - price >= best:
            out[0] = packed(feature, signed(MISSING), signed(0))
            best = gains[n_codes] - price
            length = 1
    return best, length


@inlined
def total_gain(gains: Array) -> float:
    total = 0.0
    for code in range(len(gains)):
        total += gains[code]
    return total


@inlined
def gain_bound(gains: Array, is_numeric: bool) -> float:
    """A bound on what any clause allows. With no branches it is quick, and it rules out most features."""
    best = running = least_before = 0.0
    if is_numeric:
        for code in range(len(gains) - 1):
            running += gains[code]
            least_before = running if running < least_before else least_before
            best = running - least_before if running - least_before > best else best
    else:
        for code in range(len(gains) - 1):
            best += gains[code] if gains[code] > 0 else 0.0
    return best + max(gains[len(gains) - 1], 0.0)
