from pyweka_moea.learners.estimator import FrontClassifier, FrontRegressor
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.survival_estimator import FrontSurvival


class RuleListClassifier(FrontClassifier, RuleListSettings):
    """Ordered IF-THEN rules that give a class, or with `objective="log_loss"` its risk: the best list of each size."""

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move


class RuleListRegressor(FrontRegressor, RuleListSettings):
    """Ordered IF-THEN rules that give a number's mean, or a count's rate: the best list of each size."""

    __module__ = "pyweka_moea"


class RuleListSurvival(FrontSurvival, RuleListSettings):
    """Ordered IF-THEN rules that give the risk of an event by each horizon: the best list of each size."""

    __module__ = "pyweka_moea"
