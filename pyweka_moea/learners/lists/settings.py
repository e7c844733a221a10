from dataclasses import dataclass

from pyweka_moea import limits
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter
from pyweka_moea.learners.parameters.outcome import OutcomeSettings
from pyweka_moea.learners.parameters.settings import (
    ClassWeight,
    Codes,
    Costs,
    Directions,
    Names,
    ObjectiveChoice,
)


@dataclass(eq=False, repr=False, kw_only=True)
class RuleListSettings(OutcomeSettings):
    """Ordered IF-THEN rules that give a class (rulelist), a risk (risklist), a number, a rate or a hazard ratio."""

    objective: ObjectiveChoice = shared.objective("log_loss", takes_function=True)
    max_conditions: int | None = parameter(
        None, "whole", "The most conditions that a list may have.", low=0, high=10**6
    )
    max_rules: int | None = parameter(
        None, "whole", "The most rules that a list may have, counting the closing ELSE.", low=1, high=limits.MAX_RULES
    )
    max_conditions_per_rule: int | None = parameter(
        None, "whole", "The most conditions that one rule may have.", low=1, high=10**6
    )
    min_coverage: float = parameter(0.0, "real", "The fewest training rows that each IF rule must decide.", low=0)
    positive: str | None = shared.positive()
    monotone: Directions = shared.monotone()
    require: Names = shared.require()
    start: str | None = shared.start()
    costs: Costs = shared.costs()
    pick: str = shared.pick("penalised")
    effort: float = shared.effort()
    time_limit: float | None = shared.time_limit()
    class_weight: ClassWeight = shared.class_weight()
    discretizer: str = shared.discretizer("fine")
    exclude: Names = shared.exclude()
    group: str | None = shared.group()
    weighting: str = shared.weighting()
    special: Codes = shared.special()
    validation: int | str | None = shared.validation(None)
    random_state: int | None = shared.random_state()
    n_jobs: int | None = shared.n_jobs()
    verbose: bool = shared.verbose()
