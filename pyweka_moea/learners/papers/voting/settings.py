"""The parameters of the voting rules."""

from dataclasses import dataclass
from typing import Any

from pyweka_moea import limits
from pyweka_moea.errors import InputError
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter, parameters_of
from pyweka_moea.learners.parameters.settings import (
    ClassWeight,
    Codes,
    Names,
    ObjectiveChoice,
    Settings,
)

SPARE_RULES = 10  # beyond one for each class, as in the paper
USUAL_CONDITIONS = 40  # more give a longer front, and spread the search over more sizes
EVOLUTIONARY = ("enora", "nsga2", "moead", "mode")
ALGORITHMS = ("memetic", *EVOLUTIONARY)
TAKEN_BY = {
    "effort": ("memetic",),
    "population_size": EVOLUTIONARY,
    "generations": EVOLUTIONARY,
    "crowding": ("enora", "nsga2"),
    "neighbours": ("moead",),
    "variation": EVOLUTIONARY,
}
OF_DIFFERENTIAL_VARIATION = ("crossover_rate", "scale_factor")


@dataclass(eq=False, repr=False, kw_only=True)
class RuleSetSettings(Settings):
    """What is asked of voting rules, whoever searches for them."""

    objective: ObjectiveChoice = shared.objective(takes_function=True)
    max_rules: int | None = parameter(
        None, "whole", "The most rules; by default ten more than there are classes.", low=1, high=limits.MAX_RULES
    )
    size_objective: str = parameter(
        "auto",
        "choice",
        "What is kept small: the number of rules, or the conditions in all of them, which lets a rule leave "
        "attributes out. auto is conditions if max_conditions is set, and else rules.",
        choices=("auto", "rules", "conditions"),
    )
    max_conditions: int | None = parameter(
        None,
        "whole",
        f"The most conditions in all the rules; by default {USUAL_CONDITIONS} where they are the size, and else any.",
        low=1,
        high=1000,
    )
    pick: str = shared.pick("penalised for memetic, and else best")
    positive: str | None = shared.positive()
    class_weight: ClassWeight = shared.class_weight()
    discretizer: str = shared.discretizer("mdl")
    exclude: Names = shared.exclude()
    group: str | None = shared.group()
    weighting: str = shared.weighting()
    special: Codes = shared.special()
    random_state: int | None = shared.random_state()

    @property
    def follows_paper(self) -> bool:
        """Then every missing value is the mode, probabilities are 0 or 1, and the best model is the one in use."""
        return True

    @property
    def fills_every_gap(self) -> bool:
        return self.follows_paper

    @property
    def is_sparse(self) -> bool:
        """Whether rules may leave attributes out, which they must if their conditions are limited."""
        return self.size_objective == "conditions" or self.max_conditions is not None

    @property
    def by_conditions(self) -> bool:
        return self.is_sparse and self.size_objective != "rules"

    @property
    def most_conditions(self) -> int:
        return self.max_conditions or USUAL_CONDITIONS

    def most_rules(self, n_classes: int) -> int:
        return self.max_rules or n_classes + SPARE_RULES


@dataclass(eq=False, repr=False, kw_only=True)
class VotingSettings(RuleSetSettings):
    """The Pareto front of rules that vote, which is a points table (Jimenez et al., Entropy 20(9), 2018)."""

    algorithm: str = parameter(
        "memetic",
        "choice",
        "The search: ours, the paper's two, or the two that it names as future work.",
        choices=ALGORITHMS,
    )
    population_size: int = parameter(
        50, "whole", "How many rule sets evolve together. Not for memetic.", low=2, high=limits.MAX_POPULATION
    )
    generations: int = parameter(
        20_000, "whole", "How many times the population breeds. Not for memetic.", low=0, high=limits.MAX_GENERATIONS
    )
    crowding: str = parameter(
        "ends",
        "choice",
        "Who counts as least crowded in enora and nsga2: the two ends of each objective, or, as the paper prints it, "
        "all who equal them.",
        choices=("ends", "printed"),
    )
    neighbours: int = parameter(
        20, "whole", "In moead, how many similar subproblems share parents and children.", low=2, high=10**6
    )
    variation: str = parameter(
        "auto",
        "choice",
        "How children are made: by the paper's operators, or by those of differential evolution. auto is differential "
        "for mode, and else paper. Not for memetic.",
        choices=("auto", "paper", "differential"),
    )
    crossover_rate: float = parameter(
        0.1,
        "real",
        "In differential variation, the chance that a child's gene comes from the donor (CR).",
        low=0,
        high=1,
    )
    scale_factor: float = parameter(
        0.5,
        "real",
        "In differential variation, how much a difference between two rule sets changes the donor (F).",
        low=0,
        high=1,
    )
    effort: float = shared.effort()
    time_limit: float | None = shared.time_limit()
    n_jobs: int | None = shared.n_jobs()
    verbose: bool = shared.verbose()

    @property
    def follows_paper(self) -> bool:
        return self.algorithm != "memetic"

    @property
    def is_differential(self) -> bool:
        return self.algorithm == "mode" if self.variation == "auto" else self.variation == "differential"

    def _quick(self) -> dict[str, Any]:
        return {"generations": 1} if self.follows_paper else {"effort": 0.001}

    def _for_folds(self) -> dict[str, Any]:
        return {"generations": self.generations // 5} if self.follows_paper else {"effort": max(self.effort / 5, 0.001)}

    def _check(self) -> None:
        for declared in parameters_of(self):
            name, takers = declared.name, TAKEN_BY.get(declared.name, ALGORITHMS)
            if getattr(self, name) == declared.default:
                continue
            if self.algorithm not in takers:
                raise InputError(f"{name} does nothing in {self.algorithm}; it is for {', '.join(takers)}")
            if name in OF_DIFFERENTIAL_VARIATION and not self.is_differential:
                raise InputError(f"{name} does nothing in {self.algorithm} here; it is for differential variation")
            if name in ("population_size", "neighbours") and self.is_differential and getattr(self, name) < 4:
                raise InputError(f"a differential child comes from four rule sets, so {name} must be at least 4")
