from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.scorecard.settings import ScorecardSettings


class ScorecardClassifier(FrontClassifier, ScorecardSettings):
    """The Pareto front of scorecards: short lines, each worth whole points.

    `pyweka-moea learners` and docs/reference.md describe the parameters.
    """

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move
