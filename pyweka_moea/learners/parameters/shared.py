"""Parameters that mean the same in several learners."""

from typing import Any

from pyweka_moea.learners.parameters.declaration import parameter

OBJECTIVES = ("accuracy", "balanced_accuracy", "mcc", "roc_area", "rmse")
PICKS = ("auto", "best", "knee", "penalised", "validated")


def objective() -> Any:
    return parameter("accuracy", "choice", "What to trade against size.", choices=OBJECTIVES)


def pick(auto: str) -> Any:
    return parameter("auto", "choice", f"Which model of the front to use; auto is {auto}.", choices=PICKS)


def class_weight() -> Any:
    return parameter(None, "weights", "What mistakes on each class cost: balanced, or a list such as yes=3,no=1.")


def discretizer(default: str) -> Any:
    return parameter(default, "choice", "Where numeric attributes may be cut.", choices=("mdl", "usd", "1r", "fine"))


def exclude() -> Any:
    return parameter(None, "names", "Attributes to leave out, separated by commas.")


def effort() -> Any:
    return parameter(1.0, "real", "Multiplies the memetic search's budget and patience.", low=0.001, high=10_000)


def time_limit() -> Any:
    return parameter(None, "real", "Seconds after which the memetic search stops. Not reproducible.", low=0.001)


def random_state() -> Any:
    return parameter(1, "seed", "The seed. The same seed gives the same model.", low=-(2**31), high=2**32 - 1)


def n_jobs() -> Any:
    return parameter(-1, "whole", "Threads for the memetic search; -1 is every core.", low=-1024, high=1024)


def verbose() -> Any:
    return parameter(False, "switch", "Show a progress bar.")
