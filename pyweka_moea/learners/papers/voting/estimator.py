from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.papers.voting.settings import VotingSettings


class VotingRulesClassifier(FrontClassifier, VotingSettings):
    """The Pareto front of rules that vote.

    `pyweka-moea learners` and docs/reference/commands-and-python.md describe the parameters.
    """

    __module__ = "pyweka_moea"  # pickles name the public home, so that this module is free to move
