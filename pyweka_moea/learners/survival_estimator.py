"""The face of a learner for the time to an event, as scikit-survival has it."""

from typing import Any, Self, cast

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.families.cox import Cox
from pyweka_moea.formats.outcomes import with_times
from pyweka_moea.learners.estimator import FrontEstimator
from pyweka_moea.metrics.ranking import concordance


class FrontSurvival(FrontEstimator):
    _NOT_PARAMETERS = ("objective", "positive", "class_weight", "family", "power", "exposure", "time", "event")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the front. `y` is as in scikit-survival: a structured array of the event and the time."""
        table = self._table(X, y)
        data = with_times(table, y, sample_weight, widen=False)
        return self._install(self._learnt(data, time=data.attributes[-2].name), table)

    def predict_risk(self, X: Any, time: Any) -> Array:
        """The probability of the event by that time. For several times, there is a column for each."""
        return self._fitted.predict_risk(self._checked(X), time)

    @property
    def _baseline(self) -> Cox:
        return cast(Cox, self.model_.family)

    @property
    def unique_times_(self) -> Array:
        """The times at which the baseline hazard rises."""
        return np.array(self._baseline.times)

    def _curves(self, values: Array, return_array: bool) -> Array:
        if return_array:
            return values
        from sksurv.functions import StepFunction  # only scikit-survival's users ask for these

        domain = (0, self._baseline.follow_up)
        return np.array([StepFunction(self.unique_times_, row, domain=domain) for row in values])

    def predict_cumulative_hazard_function(self, X: Any, return_array: bool = False) -> Array:
        """As in scikit-survival: each row's step function, or an array with a column for each of `unique_times_`."""
        return self._curves(np.outer(np.exp(self.predict(X)), self._baseline.hazards), return_array)

    def predict_survival_function(self, X: Any, return_array: bool = False) -> Array:
        """The probability of no event so far, in the same two forms."""
        return self._curves(np.exp(-self.predict_cumulative_hazard_function(X, return_array=True)), return_array)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance index, on the rows that have an outcome."""
        data = with_times(X, y, sample_weight)
        times, events = data.columns[-2:]
        known = ~np.isnan(events + times) & (data.weights > 0)
        return float(concordance(self.predict(X)[known], times[known], events[known], data.weights[known]).value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
