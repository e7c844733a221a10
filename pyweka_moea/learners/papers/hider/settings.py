from dataclasses import dataclass
from typing import Any

from pyweka_moea import limits
from pyweka_moea.learners.parameters import shared
from pyweka_moea.learners.parameters.declaration import parameter


@dataclass(eq=False, repr=False, kw_only=True)
class HiderSettings:
    """HIDER*: an ordered rule list, one evolutionary run a rule (Aguilar-Ruiz et al., IEEE TEVC 11(4), 2007)."""

    encoding: str = parameter(
        "natural", "choice", "The paper's encoding, or the original HIDER's.", choices=("natural", "hybrid")
    )
    population_size: int = parameter(100, "whole", "Individuals in each run.", low=2, high=limits.MAX_POPULATION)
    generations: int = parameter(100, "whole", "Generations of each run.", low=0, high=limits.MAX_GENERATIONS)
    error_penalty: float = parameter(2.0, "real", "What a wrongly covered row costs in the fitness.", low=0, high=10**6)
    relaxing_coefficient: float = parameter(
        0.0, "real", "The share of the rows that a rule covers which may be wrong at no cost.", low=0, high=1
    )
    mutation_rate: float = parameter(0.5, "real", "The chance that an individual has a gene mutated.", low=0, high=1)
    open_rate: float = parameter(0.05, "real", "The share of mutations that open a gene wholly.", low=0, high=1)
    replication: float = parameter(0.2, "real", "The share of a generation copied, not bred.", low=0, high=1)
    stop_fraction: float = parameter(0.05, "real", "Covering stops when this share of rows is left.", low=0, high=1)
    discretizer: str = shared.discretizer("usd")
    exclude: Any = shared.exclude()
    group: str | None = shared.group()
    random_state: Any = shared.random_state()
    n_jobs: int | None = parameter(1, "whole", "Unused: each rule waits for the one before.", low=-1024, high=1024)
    verbose: bool = shared.verbose()

    def _check(self) -> None:
        """Every combination is valid."""

    def _unused(self) -> dict[str, str]:
        return {"discretizer": "hider's hybrid encoding"} if self.encoding == "hybrid" else {}
