from dataclasses import dataclass
from typing import Any

from pyweka_moea import limits
from pyweka_moea.errors import InputError
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter

USUAL_CONDITIONS = 40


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
        "auto",
        "choice",
        "What the front's size counts; auto is conditions if max_conditions is set (memetic only), and else rules.",
        choices=("auto", "rules", "conditions"),
    )
    max_conditions: int | None = parameter(
        None,
        "whole",
        f"The most conditions (memetic only); by default {USUAL_CONDITIONS} where they are the size, and else any.",
        low=1,
        high=1000,
    )
    pick: str = shared.pick("best for enora and nsga2, and penalised for memetic")
    population_size: int = parameter(50, "whole", "Individuals in enora and nsga2.", low=2, high=limits.MAX_POPULATION)
    generations: int = parameter(20_000, "whole", "Generations of enora and nsga2.", low=0, high=limits.MAX_GENERATIONS)
    crowding: str = parameter(
        "ends",
        "choice",
        "Whose crowding is infinite in enora and nsga2: an objective's two ends, or all who equal them, as printed.",
        choices=("ends", "printed"),
    )
    effort: float = shared.effort()
    time_limit: float | None = shared.time_limit()
    class_weight: Any = shared.class_weight()
    discretizer: str = shared.discretizer("mdl")
    exclude: Any = shared.exclude()
    group: str | None = shared.group()
    random_state: Any = shared.random_state()
    n_jobs: int | None = shared.n_jobs()
    verbose: bool = shared.verbose()

    @property
    def is_sparse(self) -> bool:
        """Whether rules may leave attributes out, which they must if their conditions are limited."""
        return self.algorithm == "memetic" and (self.size_objective == "conditions" or self.max_conditions is not None)

    @property
    def fills_every_gap(self) -> bool:
        return self.algorithm != "memetic"

    @property
    def by_conditions(self) -> bool:
        return self.is_sparse and self.size_objective != "rules"

    @property
    def most_conditions(self) -> int:
        return self.max_conditions or USUAL_CONDITIONS

    def _check(self) -> None:
        if self.algorithm == "memetic" and self.crowding != "ends":
            raise InputError("memetic has no crowding: that option needs enora or nsga2")
        if self.algorithm != "memetic" and (self.size_objective == "conditions" or self.time_limit):
            raise InputError(f"{self.algorithm} is the paper's search: size_objective and time_limit need memetic")

    def _unused(self) -> dict[str, str]:
        names = ("population_size", "generations") if self.algorithm == "memetic" else ("max_conditions", "effort")
        return dict.fromkeys(names, self.algorithm)
