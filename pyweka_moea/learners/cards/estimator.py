from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.estimator import FrontClassifier


class ScorecardClassifier(FrontClassifier, ScorecardSettings):
    """The Pareto front of scorecards: short lines, each worth whole points.

    `pyweka-moea learners` and docs/reference/commands-and-python.md describe the parameters.
    """

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move
