"""Parameters that mean the same in several learners."""

from typing import Any

from pyweka_moea.data.evidence import WEIGHTINGS
from pyweka_moea.families.objectives.registry import LABEL_OBJECTIVES
from pyweka_moea.learners.parameters.declaration import parameter

PICKS = ("auto", "best", "knee", "penalised", "validated")


def objective(*others: str, takes_function: bool = False) -> Any:
    choices = (*LABEL_OBJECTIVES, *others)
    return parameter(
        "accuracy",
        "choice",
        "What makes one model better than another of the same size.",
        choices=choices,
        takes_function=takes_function,
    )


def pick(auto: str) -> Any:
    return parameter("auto", "choice", f"Which model of the front predicts; auto is {auto}.", choices=PICKS)


def class_weight() -> Any:
    text = "How much each class counts in the search: balanced, or a weight for each, such as yes=3,no=1."
    return parameter(None, "weights", text)


def discretizer(default: str, *others: str) -> Any:
    text = "How the places are chosen at which a rule may cut a numeric attribute."
    return parameter(default, "choice", text, choices=(*others, "mdl", "usd", "1r", "fine"))


def exclude() -> Any:
    return parameter(None, "names", "Attributes that no rule may use.")


def group() -> Any:
    return parameter(
        None,
        "name",
        "The column that names each row's subject. No rule uses it, and a subject's rows are not taken as independent.",
    )


def weighting() -> Any:
    text = "Whether row weights count rows, or only their ratios matter; auto sees counts only in a frequency table."
    return parameter("auto", "choice", text, choices=WEIGHTINGS)


def special() -> Any:
    text = (
        "Numbers that are codes and not amounts, such as months=-7,months=-8. Each gets a bin of its own. "
        "Plain codes in other columns, and impossible values of a numeric target, are found too, unless this is none."
    )
    return parameter(None, "codes", text)


def validation(default: int | None = 5) -> Any:
    text = (
        "The folds in which the whole fit is tried on held-out rows, to give figures and to shrink; 0 turns it off. "
        "time:COLUMN holds out the latest third of the rows instead."
    )
    auto = " By default 5, but none for an objective of hard labels except in the fit command."
    return parameter(default, "folds", text + (auto if default is None else ""), low=0, high=100)


def positive() -> Any:
    text = "Of two classes, the one whose risk is given; by default 1, true or yes, and otherwise the rarer."
    return parameter(None, "name", text)


def monotone() -> Any:
    text = "Attributes that may only raise (1) or lower (-1) the prediction, such as debt=1,age=-1."
    return parameter(None, "directions", text)


def require() -> Any:
    return parameter(None, "names", "Attributes that must appear in the rules, even if they look like identifiers.")


def start() -> Any:
    return parameter(None, "text", "Rules of your own, written as a model prints. They stay first, as written.")


def costs() -> Any:
    text = "What it costs to learn attributes, such as troponin=25,sodium+urea=8. The front then trades cost too."
    return parameter(None, "costs", text, low=0, high=10**15)


def effort() -> Any:
    return parameter(1.0, "real", "How hard to search: 2 takes about twice as long as 1.", low=0.001, high=10_000)


def time_limit() -> Any:
    return parameter(
        None, "real", "Seconds after which the fit stops. The model then depends on the machine.", low=0.001
    )


def random_state() -> Any:
    return parameter(1, "seed", "The seed. The same seed gives the same model.", low=-(2**31), high=2**32 - 1)


def n_jobs() -> Any:
    return parameter(
        -1, "whole", "How many threads to use; -1 is every core. It never changes the model.", low=-1024, high=1024
    )


def verbose() -> Any:
    return parameter(False, "switch", "Show a progress bar.")
