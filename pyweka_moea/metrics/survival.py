"""Who is at risk when, and what that says of the risk by a horizon.

One idea serves censoring, delayed entry, spells and competing events: a *risk set* with weights. A row is at risk after
its entry and up to its exit. After a competing event it stays on, as in Fine and Gray's model, with Geskus's weight:
the chance that it would still be followed. One hazard then gives the cumulative incidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined

COMPETING = -1.0  # a row's status, beside 1 for the event and 0 for censoring
LATEST_START = 0.2  # of the way to a horizon: rows that all enter later miss too much of the risk by then
ROUNDING = 1e-10  # of the whole weight: what sums that cancel may leave behind


def sums_from(values: Array) -> Array:
    """The sum of each value and all that follow it."""
    return values[::-1].cumsum()[::-1]


def quotients(parts: Array, wholes: Array) -> Array:
    """0 where there is no whole."""
    return np.divide(parts, wholes, out=np.zeros(len(wholes)), where=wholes > 0)


@dataclass(frozen=True, eq=False)
class LifeTable:
    """Rows by the distinct times at which they enter and leave. At one time, events come before censoring."""

    times: Array
    exits: Array  # each row's position among the times
    entries: Array | None  # likewise, unless every row is followed from the start
    statuses: Array
    weights: Array

    @classmethod
    def of(
        cls, times: Array, statuses: Array, weights: Array, entries: Array | None = None, also: Sequence[float] = ()
    ) -> Self:
        """`also` are further times to list. Risks count from the first of all the times."""
        every = np.concatenate([times, [] if entries is None else entries, also])
        distinct, positions = np.unique(every, return_inverse=True)
        entered = None if entries is None else positions[len(times) : 2 * len(times)]
        return cls(distinct, positions[: len(times)], entered, statuses, weights)

    @cached_property
    def is_event(self) -> Array:
        return self.statuses > 0

    @cached_property
    def competes(self) -> Array:
        return self.statuses == COMPETING

    def leaving(self, values: Array | float) -> Array:
        """At each time, the weighted sum over the rows that leave then."""
        return np.bincount(self.exits, self.weights * values, len(self.times))

    @cached_property
    def failed(self) -> Array:
        return self.leaving(self.is_event)

    @cached_property
    def _ended(self) -> Array:
        """By the event, or by a competing one."""
        return self.leaving(self.statuses != 0)

    def _among_followed(self, values: Array | float) -> Array:
        sums = sums_from(self.leaving(values))
        if self.entries is None:
            return sums
        return sums - sums_from(np.bincount(self.entries, self.weights * values, len(self.times)))

    def _while_followed(self, amounts: Array) -> Array:
        totals = amounts.cumsum()
        return totals[self.exits] if self.entries is None else totals[self.exits] - totals[self.entries]

    @cached_property
    def followed(self) -> Array:
        """The weight that is under observation at each time, with nothing having happened to it yet."""
        weights = self._among_followed(1.0)
        return np.where(weights > ROUNDING * self.weights.sum(), weights, 0.0)

    @cached_property
    def _lasting(self) -> Array:
        """Of those followed at each time, the share to which nothing happens then."""
        shares = 1 - quotients(self._ended, self.followed)
        return np.where(shares > ROUNDING, shares, 0.0)

    @cached_property
    def cohort(self) -> Array:
        """How large a cohort at the start would leave as many as are followed at each time."""
        shares = np.where(self._lasting > 0, self._lasting, 0.5)  # rows that enter later show that some did last
        return quotients(self.followed, np.append(1.0, shares[:-1].cumprod()).clip(1e-200))

    def at_risk(self, values: Array | float = 1.0) -> Array:
        """At each time, the weighted sum over the risk set."""
        sums = self._among_followed(values) * (self.followed > 0)
        if not self.competes.any():
            return sums
        shares = quotients(self.leaving(values * self.competes), self.cohort)
        return sums + self.cohort * np.append(0.0, shares[:-1].cumsum())

    def while_at_risk(self, amounts: Array) -> Array:
        """For each row, the sum of an amount at each time, as far as the row is in that time's risk set."""
        sums = self._while_followed(amounts)
        if not self.competes.any():
            return sums
        later = np.append(sums_from(amounts * self.cohort)[1:], 0.0)
        return sums + self.competes * quotients(later, self.cohort)[self.exits]

    @cached_property
    def _event_free(self) -> Array:
        """Just before each time."""
        return np.append(1.0, self._lasting[:-1].cumprod())

    @cached_property
    def _incidence(self) -> Array:
        return np.minimum(np.cumsum(self._event_free * quotients(self.failed, self.followed)), 1.0)

    def risks(self, at: Sequence[float] | Array) -> Array:
        """Aalen and Johansen's estimate by each of these times, or NaN where the rows cannot tell.

        With no competing event it is one minus Kaplan and Meier's.
        """
        risks = np.append(0.0, self._incidence)[np.searchsorted(self.times, at, side="right")]
        return np.where([self.reaches(time) for time in at], risks, np.nan)

    def reaches(self, horizon: float) -> bool:
        """Rows were followed from about the start, and to the horizon or until none was left."""
        seen = np.flatnonzero(self.followed)
        if not len(seen):
            return False
        start = self.times[0]
        is_late = self.entries is not None and self.times[seen[0] - 1] > start + LATEST_START * (horizon - start)
        return bool(self.times[seen[-1]] >= horizon or not self._lasting[seen[-1]]) and not is_late

    def risk(self, horizon: float) -> Influenced:
        """With counts for weights and no competing event, its variance is Greenwood's."""
        (risk,) = self.risks([horizon])
        if np.isnan(risk):
            return undefined(len(self.exits))
        per_row = quotients(self.times <= horizon, self.followed)
        # What one more event adds at each time, and what one more end of any kind takes from the later times.
        gain = per_row * self._event_free
        loss = per_row * quotients(risk - self._incidence, self._lasting)
        own = self.is_event * gain[self.exits] - (self.statuses != 0) * loss[self.exits]
        expected = self._while_followed(per_row * (gain * self.failed - loss * self._ended))
        return Influenced(float(risk), own - expected)

    def known_by(self, horizon: float) -> tuple[Array, Array]:
        """How many rows each row stands for, as one that has had the event by the horizon, and as one that has not.

        A row censored earlier stands for none, and the others for one over their chance of being followed then.
        """
        end = np.searchsorted(self.times, horizon)
        has_failed = self.is_event & (self.times[self.exits] <= horizon)
        is_followed = self._while_followed(np.arange(len(self.times)) == end) > 0
        is_spared = ~has_failed & (is_followed | (self.competes & (self.exits < end)))
        stands_for = quotients(np.ones(len(self.times)), self.cohort)[np.minimum(self.exits, end)] * self.weights.sum()
        return has_failed * stands_for, is_spared * stands_for
