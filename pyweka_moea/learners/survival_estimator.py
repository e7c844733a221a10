"""The face of a learner for the time to an event, as scikit-survival has it."""

from typing import Any, Self

from pyweka_moea.formats.outcomes import with_times
from pyweka_moea.learners.estimator import FrontEstimator
from pyweka_moea.metrics.ranking import concordance
from pyweka_moea.models.given import table_of
from pyweka_moea.models.survival_curves import SurvivalCurves


class FrontSurvival(FrontEstimator, SurvivalCurves):
    _NOT_PARAMETERS = ("objective", "class_weight", "family", "power", "exposure", "time", "event")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the front. `y` has the status and the time: a DataFrame, or scikit-survival's structured array."""
        table = self._table(X, y)
        data = with_times(table, y, sample_weight, widen=False)
        return self._install(self._learnt(data, time=data.attributes[-2].name), table)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance index, on the rows that have an outcome."""
        data = table_of(self._fitted, X, y, sample_weight, by_position=not hasattr(self, "feature_names_in_"))
        outcomes, is_known = self.model_.schema.outcomes(data)
        known, scores = outcomes.take(is_known), self.predict(X)[is_known]
        return float(concordance(scores, known.spans_or_ones, known.values, known.weights, known.entries).value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
