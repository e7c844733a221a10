from typing import Self

from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.estimator import FrontClassifier, FrontRegressor
from pyweka_moea.learners.survival_estimator import FrontSurvival


class ScorecardClassifier(FrontClassifier, ScorecardSettings):
    """A card whose lines add whole points, and whose total gives each class's probability: the best of each size."""

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move

    def rescale(self, points: float = 600, odds: float = 50, pdo: float = 20, *, whole: bool = False) -> Self:
        """Give `points` to odds of `odds` to 1 against the positive class, and `pdo` more to twice those odds.

        With `whole`, each bin's points are rounded, and the risks follow the rounded scores.
        """
        self._fitted.rescale(points=points, odds=odds, pdo=pdo, whole=whole)
        return self


class ScorecardRegressor(FrontRegressor, ScorecardSettings):
    """A card whose total of whole points gives a number's mean, or a count's rate: the best of each size."""

    __module__ = "pyweka_moea"


class ScorecardSurvival(FrontSurvival, ScorecardSettings):
    """A card whose total of whole points gives the risk of an event by each horizon: the best of each size."""

    __module__ = "pyweka_moea"
