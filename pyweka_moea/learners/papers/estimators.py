"""The papers' learners as scikit-learn classifiers. Pickles name their public home, so this module is free to move."""

from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.papers.hider.settings import HiderSettings
from pyweka_moea.learners.papers.voting.settings import VotingSettings


class HiderClassifier(FrontClassifier, HiderSettings):
    """HIDER*: an ordered rule list, learnt one rule at a time."""

    __module__ = "pyweka_moea"


class VotingRulesClassifier(FrontClassifier, VotingSettings):
    """The Pareto front of rules that vote."""

    __module__ = "pyweka_moea"
