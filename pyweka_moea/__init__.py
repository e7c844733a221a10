"""Scorecards and rule lists with the whole trade-off between quality and size, for Python and Weka."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pyweka_moea.migrations.pickles import find_moved_modules
from pyweka_moea.version import __version__

if TYPE_CHECKING:
    from pyweka_moea.checking.report import check
    from pyweka_moea.data.dataset import Dataset
    from pyweka_moea.errors import InputError, InputWarning
    from pyweka_moea.experiment.experiment import Experiment
    from pyweka_moea.experiment.results import load_results
    from pyweka_moea.formats.loading import load
    from pyweka_moea.learners.cards.estimator import ScorecardClassifier, ScorecardRegressor, ScorecardSurvival
    from pyweka_moea.learners.lists.estimator import RuleListClassifier, RuleListRegressor, RuleListSurvival
    from pyweka_moea.learners.papers.estimators import HiderClassifier, VotingRulesClassifier
    from pyweka_moea.learners.papers.voting.problem import RuleProblem, RuleSearchClassifier  # noqa: F401
    from pyweka_moea.learners.papers.voting.pymoo_selection import EnoraSelection, EnoraSurvival  # noqa: F401
    from pyweka_moea.learners.papers.voting.pymoo_variation import RuleCrossover, RuleMutation, RuleSampling  # noqa: F401
    from pyweka_moea.models.storage import load_model
    from pyweka_moea.refitting.refit import refit
    from pyweka_moea.weka.classifiers import as_weka
    from pyweka_moea.weka.jvm import start_weka

__all__ = [
    "Dataset",
    "Experiment",
    "HiderClassifier",
    "InputError",
    "InputWarning",
    "RuleListClassifier",
    "RuleListRegressor",
    "RuleListSurvival",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "ScorecardSurvival",
    "VotingRulesClassifier",
    "__version__",
    "as_weka",
    "check",
    "load",
    "load_model",
    "load_results",
    "refit",
    "start_weka",
]

find_moved_modules()

# Each name is imported on first use, so that the command line starts without scikit-learn, Numba or JPype.
_HOMES = {
    "Dataset": "data.dataset",
    "Experiment": "experiment.experiment",
    "HiderClassifier": "learners.papers.estimators",
    "InputError": "errors",
    "InputWarning": "errors",
    "RuleListClassifier": "learners.lists.estimator",
    "RuleListRegressor": "learners.lists.estimator",
    "RuleListSurvival": "learners.lists.estimator",
    # These need pymoo, which importing * must not, so they stay out of __all__.
    "EnoraSelection": "learners.papers.voting.pymoo_selection",
    "EnoraSurvival": "learners.papers.voting.pymoo_selection",
    "RuleCrossover": "learners.papers.voting.pymoo_variation",
    "RuleMutation": "learners.papers.voting.pymoo_variation",
    "RuleSampling": "learners.papers.voting.pymoo_variation",
    "RuleProblem": "learners.papers.voting.problem",
    "RuleSearchClassifier": "learners.papers.voting.problem",
    "ScorecardClassifier": "learners.cards.estimator",
    "ScorecardRegressor": "learners.cards.estimator",
    "ScorecardSurvival": "learners.cards.estimator",
    "VotingRulesClassifier": "learners.papers.estimators",
    "as_weka": "weka.classifiers",
    "check": "checking.report",
    "load": "formats.loading",
    "load_model": "models.storage",
    "load_results": "experiment.results",
    "refit": "refitting.refit",
    "start_weka": "weka.jvm",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] == "pymoo":
            raise ImportError(f"{name} needs pymoo: pip install 'pyweka-moea[pymoo]'") from None
        raise


def __dir__() -> list[str]:
    return __all__
