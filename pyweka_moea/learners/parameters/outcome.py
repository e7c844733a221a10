"""The parameters that say what is predicted, for the learners that take any family."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyweka_moea.families.registry import FAMILIES, FAMILY_HELP
from pyweka_moea.learners.parameters.declaration import parameter


@dataclass(eq=False, repr=False, kw_only=True)
class OutcomeSettings:
    family: str = parameter(
        "auto",
        "choice",
        f"What is predicted: {FAMILY_HELP}. auto goes by the target, and by exposure and time.",
        choices=("auto", *FAMILIES),
    )
    power: float | None = parameter(
        None, "real", "For tweedie, the power of the mean with which the variance grows; by default 1.5.", low=1, high=2
    )
    exposure: str | None = parameter(
        None, "name", "For a count or an amount, the column that says how long each row was at risk."
    )
    time: str | None = parameter(
        None, "name", "The column of times to the event, or to the last sight of a row that had none."
    )
    event: str | None = parameter(
        None, "name", "With time, the column that says whether the event happened; by default the target."
    )
    horizons: Sequence[float] | None = parameter(
        None, "reals", "The times by which to give the risk of the event; by default a few round ones."
    )
