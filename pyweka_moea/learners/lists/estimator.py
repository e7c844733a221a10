from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.lists.settings import RuleListSettings


class RuleListClassifier(FrontClassifier, RuleListSettings):
    """The Pareto front of ordered IF-THEN rule lists.

    `pyweka-moea learners` and docs/reference/commands-and-python.md describe the parameters.
    """

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move
