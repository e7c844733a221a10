"""What a fitted estimator and a loaded front both give for the time to an event, as scikit-survival has it."""

from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError
from pyweka_moea.families.cox import Cox
from pyweka_moea.models.model import Model


class SurvivalCurves:
    @property
    def model_(self) -> Model:
        raise NotImplementedError

    def _checked(self, X: Any) -> Any:
        return X

    def predict_risk(self, X: Any, time: Any) -> Array:
        """The probability of the event by that time. For several times, there is a column for each."""
        return self.model_.predict_risk(self._checked(X), time)

    @property
    def _baseline(self) -> Cox:
        if not isinstance(family := self.model_.family, Cox):
            raise InputError("only a model of the time to an event gives curves over time")
        return family

    @property
    def unique_times_(self) -> Array:
        """The start, the times at which the baseline hazard rises, and the end of the follow-up."""
        return np.unique([0.0, *self._baseline.times, self._baseline.follow_up])

    def _curves(self, values: Array, return_array: bool) -> Array:
        if return_array:
            return values
        from sksurv.functions import StepFunction  # only scikit-survival's users ask for these

        times = self.unique_times_
        return np.array([StepFunction(times, row) for row in values])

    def predict_cumulative_hazard_function(self, X: Any, return_array: bool = False) -> Array:
        """Each row's step function, or an array with a column for each of `unique_times_`."""
        family, model = self._baseline, self.model_
        keys = model.keys(*model.columns(self._checked(X)))
        return self._curves(
            family.hazards_by(self.unique_times_, model.scores(keys), model.details(keys)), return_array
        )

    def predict_survival_function(self, X: Any, return_array: bool = False) -> Array:
        """One minus the risk, in the same two forms."""
        return self._curves(np.exp(-self.predict_cumulative_hazard_function(X, return_array=True)), return_array)
