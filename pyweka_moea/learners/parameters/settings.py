"""What the code that is shared by all learners may ask of their settings."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, replace
from typing import Any, ClassVar, Self

from pyweka_moea.learners.parameters.declaration import parameters_of

Names = Sequence[str] | None
Directions = Mapping[str, int] | None
Codes = Mapping[str, Sequence[float]] | None
ClassWeight = str | Mapping[Any, float] | None
# As a user gives them. Once they are checked, they are pairs of some names and their cost.
Costs = Mapping[str | tuple[str, ...], float] | Sequence[tuple[Sequence[str], float]] | None
ObjectiveChoice = str | Callable[..., float]


class Settings:
    """Each learner's subclass is a dataclass, whose fields are its parameters."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _MOST_FOLD_ROWS: ClassVar[float] = math.inf

    # Every learner has these.
    discretizer: str
    exclude: Names
    group: str | None
    weighting: str
    special: Codes
    random_state: int | None

    # A learner that lacks one of these acts as if it had this value.
    require: Names = None
    monotone: Directions = None
    start: str | None = None
    costs: Costs = None
    max_conditions: int | None = None
    pick: str = "auto"
    validation: int | str | None = None
    effort: float = 1.0
    time_limit: float | None = None
    n_jobs: int | None = 1

    @property
    def seed(self) -> int:
        """As NumPy takes it. A fit draws a `random_state` before it asks."""
        assert self.random_state is not None
        return self.random_state % 2**32

    @property
    def cost_pairs(self) -> tuple[tuple[tuple[str, ...], float], ...]:
        """Some names that come together, and their cost."""
        pairs = self.costs.items() if isinstance(self.costs, Mapping) else self.costs or ()
        return tuple(((names,) if isinstance(names, str) else tuple(names), cost) for names, cost in pairs)

    @property
    def fills_every_gap(self) -> bool:
        return False

    def takes(self, name: str) -> bool:
        return any(parameter.name == name for parameter in parameters_of(self))

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[misc]

    def _check(self) -> None:
        """Refuse parameters that conflict, as far as that can be told without a table."""

    def _quick(self) -> dict[str, Any]:
        """The changes that give the shortest search."""
        return {"effort": 0.001}

    def _for_folds(self) -> dict[str, Any]:
        """The changes for a fold of the validation, besides its lower effort."""
        return {}
