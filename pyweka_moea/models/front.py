"""The result of a fit: every model on the Pareto front, and which one is in use."""

import html
import numbers
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.files import PathLike, write_text
from pyweka_moea.migrations.version_1 import from_version_1
from pyweka_moea.models import entries
from pyweka_moea.models.document import FORMAT, VERSION, Document
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import checked_aim, operating_point
from pyweka_moea.structure.schema import Schema
from pyweka_moea.version import __version__

UNSEALED = "Release 0.1 stored these counts unsealed: they hold only if the file's rules were never edited."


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
    source: str = ""  # the training file's name, without its folder
    was_unsealed: bool = False  # it came from a version 1 file, which cannot show whether it was edited
    evaluations: int | None = None  # of rule sets, by a search that counts them

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "was_unsealed" not in state:  # pickled by release 0.1
            self.front_, self.was_unsealed = from_version_1(self.front_, self.options), False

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

    def choose_threshold(
        self,
        *,
        probability: float | None = None,
        recall: float | None = None,
        precision: float | None = None,
        cost: float | None = None,
        positive: Any = None,
    ) -> Self:
        """Predict the positive class from a threshold on its probability, set by one aim; with none, by the likeliest.

        `recall` and `precision` are the least wanted on the training rows; `cost` is that of a miss, in false alarms.
        Every model of the front takes the same aim.
        """
        aim = checked_aim(probability=probability, recall=recall, precision=precision, cost=cost)
        if aim is None:
            self.front_ = [replace(model, threshold=None) for model in self.front_]
            return self
        schema = self.model_.schema
        if len(schema.seen) != 2:
            raise InputError(f"a threshold needs two classes, and this model has {len(schema.seen)}")
        if not self.model_.has_probabilities:
            raise InputError("a threshold needs probabilities, and this model gives only 0 and 1")
        label = schema.positive if positive is None else schema.class_position(positive)
        if label is None:
            raise InputError("this model does not record which class is the rarer; name the positive class")
        points = [operating_point(None if m.is_stale else m.bands(), m.class_weights, label, *aim) for m in self.front_]
        if points[self.chosen].falls_short:
            best = points[self.chosen].precision
            raise InputError(f"no threshold gives a precision of {precision} on training; the most is {best:.3f}")
        self.front_ = [replace(model, threshold=point) for model, point in zip(self.front_, points, strict=True)]
        return self

    def predict(self, X: Any) -> Array:
        return self.model_.predict(X)

    def predict_proba(self, X: Any) -> Array:
        return self.model_.predict_proba(X)

    def explain(self, X: Any) -> list[str]:
        return self.model_.explain(X)

    def save(self, path: PathLike) -> None:
        """Write the whole front, and which model is chosen, as JSON."""
        write_text(path, self.json_text())

    def json_text(self) -> str:
        document = Document(
            format=FORMAT,
            format_version=VERSION,
            package_version=self.version,
            was_unsealed=self.was_unsealed,
            learner=self.learner,
            source=self.source,
            options=self.options,
            **entries.schema_entries(self.model_.schema),
            chosen=self.chosen,
            picks=self.picks,
            front=list(map(entries.model_entry, self.front_)),
            hypervolume=self.hypervolume_steps,
            evaluations=self.evaluations,
        )
        return entries.json_text(document)

    def with_schema(self, schema: Schema) -> "Front":
        return replace(self, front_=[replace(model, schema=schema) for model in self.front_])

    @property
    def measure(self) -> tuple[str, list[float]]:
        """The name of what the search optimised, and each model's training figure."""
        title = "weighted " * bool(self.options.get("class_weight")) + self.model_.measure.title
        return title, [model.measure.figure for model in self.front_]

    def table(self) -> str:
        (title, figures), unit = self.measure, self.model_.measure.unit
        heading = f"training {title}"
        lines = [f"  model  rules  conditions  {heading}"]
        for index, (model, figure) in enumerate(zip(self.front_, figures, strict=True)):
            names = ", ".join(name for name, position in self.picks.items() if position == index)
            shown = "unknown" if model.is_stale else f"{figure:.{2 if unit else 4}f}{unit}"
            cells = f"{index:5}  {model.n_rules:5}  {model.n_conditions:10}  {shown:>{len(heading)}}"
            lines.append(f"{'>' if index == self.chosen else ' '} {cells}  {names}".rstrip())
        return "\n".join(lines)

    def __str__(self) -> str:
        lines = ["The front (> marks the model above):", *self.table().splitlines(), *[UNSEALED] * self.was_unsealed]
        return "\n".join([str(self.model_), "", *(f"# {line}" for line in lines)])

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
