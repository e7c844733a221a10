from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.papers.hider.settings import HiderSettings


class HiderClassifier(FrontClassifier, HiderSettings):
    """HIDER*: an ordered rule list learnt by sequential covering.

    `pyweka-moea learners` and docs/reference/commands-and-python.md describe the parameters.
    """

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move
