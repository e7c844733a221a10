"""The result of a fit: every model on the Pareto front, and which one is in use."""

import html
import numbers
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.files import PathLike
from pyweka_moea.models.model import Model
from pyweka_moea.models.schema import Schema
from pyweka_moea.version import __version__


@dataclass(repr=False)
class Front:
    """What `load_model` returns. It predicts with `model_`; `front_` lists the models, smallest first."""

    front_: list[Model]
    chosen: int
    picks: dict[str, int]
    hypervolume_steps: list[tuple[int, float]] = field(default_factory=list)  # the generations at which it changed
    learner: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    version: str = __version__

    @property
    def model_(self) -> Model:
        return self.front_[self.chosen]

    @property
    def classes_(self) -> Array:
        return self.model_.classes_

    @property
    def hypervolume_(self) -> Array:
        """The hypervolume after each generation, the initial population being generation 0."""
        if not self.hypervolume_steps:
            return np.zeros(0)
        generations, volumes = zip(*self.hypervolume_steps, strict=True)
        return np.repeat(volumes, np.diff(generations, append=generations[-1] + 1))

    def choose(
        self, pick: int | str = "best", *, max_rules: int | None = None, max_conditions: int | None = None
    ) -> Self:
        """Use another model, with no new search: a position in `front_`, or a named pick.

        If that model is past `max_rules` or `max_conditions`, the best on training within them is used.
        """
        if isinstance(pick, numbers.Integral):
            if not -len(self.front_) <= int(pick) < len(self.front_):
                raise InputError(f"there is no model {pick}: the front has models 0 to {len(self.front_) - 1}")
            index = int(pick) % len(self.front_)
        elif pick in self.picks:
            index = self.picks[str(pick)]
        elif pick == "validated":
            raise InputError("the validated pick needs an inner validation: fit again with pick set to 'validated'")
        else:
            raise InputError(f"there is no pick {pick!r}; {suggestion(str(pick), self.picks)}")
        allowed = [
            position
            for position, model in enumerate(self.front_)
            if (max_rules is None or model.n_rules <= max_rules)
            and (max_conditions is None or model.n_conditions <= max_conditions)
        ]
        if not allowed:
            smallest = self.front_[0]
            raise InputError(
                f"no model is that small: the smallest has {smallest.n_rules} rules and "
                f"{smallest.n_conditions} conditions"
            )
        self.chosen = index if index in allowed else allowed[-1]
        return self

    def predict(self, X: Any) -> Array:
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> Array:
        return self.model_.predict_proba(X)

    def explain(self, X: Any) -> list[str]:
        return self.model_.explain(X)

    def save(self, path: PathLike) -> None:
        """Write the whole front, and which model is chosen, as JSON."""
        from pyweka_moea.models.storage import save_front

        save_front(self, path)

    def with_schema(self, schema: Schema) -> "Front":
        return replace(self, front_=[replace(model, schema=schema) for model in self.front_])

    def table(self) -> str:
        lines = ["  model  rules  conditions  training accuracy"]
        for index, model in enumerate(self.front_):
            names = ", ".join(name for name, position in self.picks.items() if position == index)
            figures = f"{index:5}  {model.n_rules:5}  {model.n_conditions:10}  {100 * model.training_accuracy:15.2f} %"
            lines.append(f"{'>' if index == self.chosen else ' '} {figures}  {names}".rstrip())
        return "\n".join(lines)

    def __str__(self) -> str:
        return f"{self.model_}\n\nThe front (> marks the model above):\n{self.table()}"

    def __repr__(self) -> str:
        return f"Front({self.learner!r}, {len(self.front_)} models, chosen={self.model_!r})"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'


def steps_of(volumes: Array) -> list[tuple[int, float]]:
    """A curve as the points at which it changes, and its last. Empty where the hypervolume is undefined."""
    if np.isnan(volumes).any():
        return []
    changes = np.union1d(np.flatnonzero(np.diff(volumes, prepend=-1)), [len(volumes) - 1])
    return [(int(generation), float(volumes[generation])) for generation in changes]
