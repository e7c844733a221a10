from dataclasses import dataclass

from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter
from pyweka_moea.learners.parameters.outcome import OutcomeSettings
from pyweka_moea.learners.parameters.settings import (
    ClassWeight,
    Codes,
    Costs,
    Directions,
    Names,
)

DISCRETIZERS = ("round", "mdl", "usd", "1r", "fine")


@dataclass(eq=False, repr=False, kw_only=True)
class ScorecardSettings(OutcomeSettings):
    """Scorecards, whose lines add whole points: the best that the search finds of each size."""

    _MOST_FOLD_ROWS = 60_000  # the search takes a sample anyway

    max_conditions: int = parameter(60, "whole", "The most conditions on the whole card.", low=0, high=500)
    max_conditions_per_rule: int = parameter(
        3, "whole", "The most conditions in one line. A slope counts two, so 1 gives plain steps alone.", low=1, high=20
    )
    max_points: int = parameter(
        30,
        "whole",
        "The most points from an attribute, a joint line or a class's starting total.",
        low=1,
        high=1000,
    )
    max_total: int | None = parameter(
        None,
        "whole",
        "The greatest total. The card then runs from 0 to at most this, in plain steps.",
        low=1,
        high=1000,
    )
    slopes: bool = parameter(
        True, "boolean", "Whether a line may give points by steps, such as +1 for each 5 of age from 40 to 80."
    )
    min_coverage: float | None = parameter(
        None, "real", "The fewest training rows that may meet a line, or miss it; 10, or less on small tables.", low=0
    )
    positive: str | None = shared.positive()
    monotone: Directions = shared.monotone()
    require: Names = shared.require()
    start: str | None = shared.start()
    costs: Costs = shared.costs()
    pick: str = shared.pick("penalised")
    validation: int | str = shared.validation()
    effort: float = shared.effort()
    time_limit: float | None = shared.time_limit()
    class_weight: ClassWeight = shared.class_weight()
    discretizer: str = parameter(
        "round", "choice", "Where numbers may be cut; round offers a few dozen round numbers.", choices=DISCRETIZERS
    )
    special: Codes = shared.special()
    exclude: Names = shared.exclude()
    group: str | None = shared.group()
    weighting: str = shared.weighting()
    random_state: int | None = shared.random_state()
    n_jobs: int | None = shared.n_jobs()
    verbose: bool = shared.verbose()
