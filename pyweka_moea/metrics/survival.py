"""What censored times say of the risk by a horizon."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.metrics.intervals import Influenced, undefined
from pyweka_moea.metrics.ranking import sums_from


class LifeTable(NamedTuple):
    """The weight that fails, that is censored and that is at risk, at each distinct time. Failures come first."""

    times: Array
    failed: Array
    censored: Array
    at_risk: Array
    time_of_row: Array
    is_event: Array

    @classmethod
    def of(cls, times: Array, events: Array, weights: Array) -> Self:
        distinct, time_of_row = np.unique(times, return_inverse=True)
        return cls._counted(distinct, time_of_row, events != 0, weights)

    @classmethod
    def _counted(cls, times: Array, time_of_row: Array, is_event: Array, weights: Array) -> Self:
        failed = np.bincount(time_of_row, weights * is_event)
        censored = np.bincount(time_of_row, weights * ~is_event)
        return cls(times[: len(failed)], failed, censored, sums_from(failed + censored), time_of_row, is_event)

    def of_first(self, weights: Array) -> Self:
        """The table of as many of the first rows as there are weights, with no new sorting."""
        return self._counted(self.times, self.time_of_row[: len(weights)], self.is_event[: len(weights)], weights)

    def hazards(self) -> Array:
        return np.divide(self.failed, self.at_risk, out=np.zeros(len(self.times)), where=self.failed > 0)

    def risks(self, at: Sequence[float] | Array) -> Array:
        """One minus Kaplan and Meier's estimate by each of these times, or NaN past the follow-up."""
        risks = np.append(0.0, 1 - np.cumprod(1 - self.hazards()))[np.searchsorted(self.times, at, side="right")]
        return np.where([self.reaches(time) for time in at], risks, np.nan)

    def reaches(self, horizon: float) -> bool:
        """Some row was followed to the horizon, or the last of them failed before it."""
        return len(self.times) > 0 and bool(self.times[-1] >= horizon or not self.censored[-1])

    def risk(self, horizon: float) -> Influenced:
        """With counts for weights, its variance is Greenwood's."""
        survival = 1 - self.risks([horizon])[0]
        if np.isnan(survival):
            return undefined(len(self.is_event))
        hazard = (self.times <= horizon) * self.hazards()
        if survival <= 0:
            return Influenced(1.0, np.zeros(len(self.is_event)))
        per_survivor = (hazard > 0) / (self.at_risk * (1 - hazard))
        own_failure = self.is_event * per_survivor[self.time_of_row]
        return Influenced(
            float(1 - survival), survival * (own_failure - (hazard * per_survivor).cumsum()[self.time_of_row])
        )

    def known_by(self, horizon: float) -> tuple[Array, Array]:
        """How many rows each row stands for, as one that has failed by the horizon, and as one that has not.

        A row censored earlier stands for none, and the others for one over their chance of being followed so long.
        """
        exposed = self.at_risk - self.failed
        lost = np.divide(self.censored, exposed, out=np.zeros(len(exposed)), where=self.censored > 0)
        followed_to = np.concatenate([[1], np.cumprod(1 - lost)]).clip(np.finfo(float).tiny)
        times = self.times[self.time_of_row]
        has_failed = self.is_event & (times <= horizon)
        has_lasted = ~has_failed & (times >= horizon)
        return has_failed / followed_to[self.time_of_row], has_lasted / followed_to[self.times.searchsorted(horizon)]
