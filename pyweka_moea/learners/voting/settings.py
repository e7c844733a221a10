from dataclasses import dataclass
from typing import Any

from pyweka_moea import limits
from pyweka_moea.errors import InputError
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter


@dataclass(eq=False, repr=False, kw_only=True)
class VotingSettings:
    """The Pareto front of rules that vote, which is a points table (Jimenez et al., Entropy 20(9), 2018)."""

    algorithm: str = parameter(
        "memetic", "choice", "Our search, or one of the paper's two.", choices=("memetic", "enora", "nsga2")
    )
    objective: str = shared.objective()
    max_rules: int | None = parameter(
        None, "whole", "The most rules; by default ten more than the classes.", low=1, high=limits.MAX_RULES
    )
    size_objective: str = parameter(
        "rules",
        "choice",
        "With conditions, rules may leave attributes out (memetic only).",
        choices=("rules", "conditions"),
    )
    max_conditions: int = parameter(40, "whole", "The most conditions, where they are the size.", low=2, high=1000)
    pick: str = shared.pick("best for enora and nsga2, and penalised for memetic")
    population_size: int = parameter(50, "whole", "Individuals in enora and nsga2.", low=2, high=limits.MAX_POPULATION)
    generations: int = parameter(20_000, "whole", "Generations of enora and nsga2.", low=0, high=limits.MAX_GENERATIONS)
    effort: float = shared.effort()
    time_limit: float | None = shared.time_limit()
    class_weight: Any = shared.class_weight()
    discretizer: str = shared.discretizer("mdl")
    exclude: Any = shared.exclude()
    group: str | None = shared.group()
    random_state: Any = shared.random_state()
    n_jobs: int | None = shared.n_jobs()
    verbose: bool = shared.verbose()

    def _check(self) -> None:
        if self.algorithm != "memetic" and (self.size_objective != "rules" or self.time_limit):
            raise InputError(f"{self.algorithm} is the paper's search: size_objective and time_limit need memetic")
