"""The parameters that say what is predicted, for the learners that take any family."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyweka_moea.families.registry import FAMILIES, FAMILY_HELP
from pyweka_moea.learners.parameters.declaration import parameter
from pyweka_moea.learners.parameters.settings import (
    Settings,
)


@dataclass(eq=False, repr=False, kw_only=True)
class OutcomeSettings(Settings):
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
        None, "name", "With time, the column of statuses, which says whether the event happened; by default the target."
    )
    competing: Sequence[str] | None = parameter(
        None, "names", "The statuses that rule the event out, or none. The other statuses are censored."
    )
    entry: str | None = parameter(
        None, "name", "The column of times at which rows come under observation, as at the start of a spell."
    )
    origin: str | None = parameter(None, "name", "The column of dates from which time and entry are counted, in days.")
    horizons: Sequence[float] | None = parameter(
        None, "reals", "The times by which to give the risk of the event; by default a few round ones."
    )
