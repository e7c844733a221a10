from dataclasses import dataclass
from typing import Any

from pyweka_moea import limits
from pyweka_moea.errors import InputError
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter
from pyweka_moea.learners.parameters.settings import (
    Codes,
    Names,
    Settings,
)


@dataclass(eq=False, repr=False, kw_only=True)
class HiderSettings(Settings):
    """HIDER*: an ordered rule list, one evolutionary run a rule (Aguilar-Ruiz et al., IEEE TEVC 11(4), 2007)."""

    encoding: str = parameter(
        "natural",
        "choice",
        "How a rule is written as genes: the paper's way, or the original HIDER's.",
        choices=("natural", "hybrid"),
    )
    population_size: int = parameter(
        100,
        "whole",
        "How many candidates evolve together in the search for each rule.",
        low=2,
        high=limits.MAX_POPULATION,
    )
    generations: int = parameter(100, "whole", "How many times they breed.", low=0, high=limits.MAX_GENERATIONS)
    error_penalty: float = parameter(
        2.0, "real", "What a rule loses for a row that it gets wrong; a right one earns 1.", low=0, high=10**6
    )
    relaxing_coefficient: float = parameter(
        0.0, "real", "The share of the rows that a rule covers which may be wrong at no cost.", low=0, high=1
    )
    mutation_rate: float = parameter(
        0.5, "real", "The chance that one of a candidate's conditions is changed.", low=0, high=1
    )
    open_rate: float = parameter(0.05, "real", "The share of those changes that drop the condition.", low=0, high=1)
    replication: float = parameter(
        0.2, "real", "The share of each generation that is copied and not bred.", low=0, high=1
    )
    stop_fraction: float = parameter(
        0.05, "real", "No more rules are added once only this share of the rows is left.", low=0, high=1
    )
    discretizer: str = shared.discretizer("usd")
    exclude: Names = shared.exclude()
    group: str | None = shared.group()
    weighting: str = shared.weighting()
    special: Codes = shared.special()
    random_state: int | None = shared.random_state()
    n_jobs: int | None = parameter(
        1, "whole", "The most threads. HIDER* uses one, as each rule waits for the one before.", low=-1024, high=1024
    )
    verbose: bool = shared.verbose()

    def _quick(self) -> dict[str, Any]:
        return {"generations": 1}

    def _check(self) -> None:
        if self.encoding == "hybrid" and self.discretizer != HiderSettings.discretizer:
            raise InputError("discretizer does nothing in the hybrid encoding, which may cut between any two values")
