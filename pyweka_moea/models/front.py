"""The result of a fit: every model on the Pareto front, and which one is in use."""

import html
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.data.values import number_text
from pyweka_moea.errors import InputError, option, suggestion
from pyweka_moea.files import PathLike, write_text
from pyweka_moea.metrics.names import describe
from pyweka_moea.migrations.version_1 import from_version_1
from pyweka_moea.models import entries
from pyweka_moea.models.document import FORMAT, VERSION, Document
from pyweka_moea.models.held_out import NO_FIGURES
from pyweka_moea.models.model import Model
from pyweka_moea.models.operating_point import checked_aim, operating_point, training_confusions
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.survival_curves import SurvivalCurves
from pyweka_moea.printing.tables import aligned
from pyweka_moea.schema.schema import Schema
from pyweka_moea.structure.spelling import spelt
from pyweka_moea.version import __version__

SHORT_TABLE = 7  # models
UNSEALED = "Release 0.1 stored these counts unsealed: they hold only if the file's rules were never edited."


def _without_threshold(model: Model) -> Model:
    return replace(model, threshold=None, held_out=model.held_out and model.held_out.with_threshold(None))


def _with_threshold(model: Model, positive: int, aim: str, asked: float) -> Model:
    """Set on held-out scores, if there are any."""
    bands = None if model.is_stale else model.bands()
    if bands is None or model.held_out is None or not model.held_out.gains:
        return replace(model, threshold=operating_point(bands, model.class_weights, positive, aim, asked))
    expected = partial(model.held_out.expected, is_positive=positive == model.schema.positive)
    point = operating_point(bands, model.class_weights, positive, aim, asked, expected)
    (confusion,) = expected(training_confusions(bands, positive, np.array([point.probability])))
    return replace(model, threshold=point, held_out=model.held_out.with_threshold(confusion, point.probability))


def _with_same_aim(model: Model) -> Model:
    point = model.threshold
    return _with_threshold(model, point.positive, point.aim, point.asked) if point else model


@dataclass(repr=False)
class Front(SurvivalCurves):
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
    spending: tuple[int, ...] = ()  # with costs: the position of the penalised pick at each step of a rising budget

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
    def held_out_(self) -> dict[str, float]:
        """The figures to expect of `model_` on new rows, most with `_low` and `_high`. Empty with no validation."""
        return self.model_.held_out.named() if self.model_.held_out else {}

    @property
    def hypervolume_(self) -> Array:
        """The hypervolume after each generation, the initial population being generation 0."""
        if not self.hypervolume_steps:
            return np.zeros(0)
        generations, volumes = zip(*self.hypervolume_steps, strict=True)
        return np.repeat(volumes, np.diff(generations, append=generations[-1] + 1))

    def within(self, max_cost: float) -> list[int]:
        """The positions of the front that a budget leaves, smallest first: each has less loss than those before."""
        affordable = [position for position, model in enumerate(self.front_) if model.cost <= max_cost]
        if not any(model.cost for model in self.front_):
            return affordable
        best: dict[int, int] = {}  # by size
        least_loss = math.inf
        for position in affordable:
            model = self.front_[position]
            if model.training_loss < least_loss:
                best[model.n_conditions], least_loss = position, model.training_loss
        return list(best.values())

    def choose(
        self,
        pick: int | str = "best",
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_cost: float | None = None,
    ) -> Self:
        """Use another model, with no new search: a position in `front_`, or a named pick.

        If that model is past a limit, the best on training within the limits is used. But past `max_cost`, any pick
        other than `best` first gives way to the penalised pick for that budget.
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
        if max_cost is not None and not self.model_.schema.costs:
            raise InputError(f"a budget needs a front that was fitted with {option('costs')}")
        allowed = [
            position
            for position, model in enumerate(self.front_)
            if (max_rules is None or model.n_rules <= max_rules)
            and (max_conditions is None or model.n_conditions <= max_conditions)
            and (max_cost is None or model.cost <= max_cost)
        ]
        if not allowed:
            smallest = self.front_[0]
            cost = "" if max_cost is None else f", and costs {number_text(smallest.cost)}"
            raise InputError(
                f"no model is that small: the smallest has {smallest.n_rules} rules and "
                f"{smallest.n_conditions} conditions{cost}"
            )
        if pick != "best" and max_cost is not None and self.front_[index].cost > max_cost:
            index = next((step for step in reversed(self.spending) if self.front_[step].cost <= max_cost), index)
        self.chosen = index if index in allowed else min(reversed(allowed), key=lambda p: self.front_[p].training_loss)
        return self

    def spending_steps(self) -> list[int]:
        """The positions of the steps of spending and of this model, cheapest first."""
        return sorted({self.chosen, *self.spending}, key=lambda position: (self.front_[position].cost, position))

    def paid_for(self, position: int) -> list[str]:
        """The attributes with a cost that this model uses."""
        model = self.front_[position]
        return [model.schema.attributes[i].name for i in model.used_attributes if model.schema.cost_of([i])]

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

        `recall` and `precision` are those wanted on new rows, or with no validation on the training rows.
        `cost` is that of a miss, in false alarms. Every model of the front takes the same aim.
        """
        aim = checked_aim(probability=probability, recall=recall, precision=precision, cost=cost)
        if aim is None:
            self.front_ = [_without_threshold(model) for model in self.front_]
            return self
        schema = self.model_.schema
        if len(schema.seen) != 2:
            raise InputError(f"a threshold needs two classes, and this model has {len(schema.seen)}")
        if not self.model_.has_probabilities:
            raise InputError("a threshold needs probabilities, and this model gives only 0 and 1")
        label = schema.positive if positive is None else schema.class_position(positive)
        if label is None:
            raise InputError("this model does not record which class is the rarer; name the positive class")
        models = [_with_threshold(model, label, *aim) for model in self.front_]
        point, held_out = models[self.chosen].threshold, models[self.chosen].held_out
        best = (held_out.at_threshold if held_out else {}).get("precision", point and point.precision) or 0.0
        if precision is not None and best < precision - 1e-5:
            rows = "held-out" if held_out else "training"
            raise InputError(f"no threshold gives a precision of {precision} on {rows} rows; the most is {best:.3f}")
        self.front_ = models
        return self

    def rescale(self, points: float = 600, odds: float = 50, pdo: float = 20, *, whole: bool = False) -> Self:
        """Give `points` to odds of `odds` to 1 against the positive class, and `pdo` more to twice those odds.

        With `whole`, each bin's points are rounded, and the risks follow the rounded scores.
        """
        models = [model.rescaled(points, odds, pdo) for model in self.front_]
        if whole:
            models = [_with_same_aim(model.in_whole_scores()) for model in models if isinstance(model, Scorecard)]
            order = sorted(range(len(models)), key=lambda p: models[p].n_conditions)  # slopes have become bins
            models, self.chosen = [models[position] for position in order], order.index(self.chosen)
            self.picks = {name: order.index(position) for name, position in self.picks.items()}
            self.spending = tuple(map(order.index, self.spending))
        self.front_ = models
        return self

    def reasons(self, X: Any, n: int = 4, wording: Mapping[str, str] | None = None) -> Any:
        return self.model_.reasons(X, n, wording)

    def predict_range(self, X: Any) -> Array:
        return self.model_.predict_range(X)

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
            spending=self.spending,
        )
        return entries.json_text(document)

    def with_schema(self, schema: Schema) -> "Front":
        return replace(self, front_=[replace(model, schema=schema) for model in self.front_])

    @property
    def measure(self) -> tuple[str, list[float]]:
        """The name of what the search optimised, and each model's training figure."""
        title = ("weighted " if self.options.get("class_weight") else "") + self.model_.measure.title
        return title, [model.measure.figure for model in self.front_]

    @property
    def sizes(self) -> tuple[str, list[int]]:
        """What the search counted as a model's size, and each model's."""
        size = self.options.get("size_objective")
        if size == "rules" or (size == "auto" and not self.options.get("max_conditions")):
            return "rules", [model.n_rules for model in self.front_]
        return "conditions", [model.n_conditions for model in self.front_]

    def _shown(self) -> list[int]:
        """The positions of the picks and of a few more models, of spread sizes; or those of the steps of spending."""
        if self.model_.schema.costs:
            return self.spending_steps()
        shown = {0, self.chosen, len(self.front_) - 1, *self.picks.values()}
        sizes = np.sqrt([model.n_conditions for model in self.front_])
        while len(shown) < min(SHORT_TABLE, len(sizes)):
            distances = {i: np.abs(sizes[list(shown)] - size).min() for i, size in enumerate(sizes) if i not in shown}
            shown.add(max(distances, key=distances.__getitem__))
        return sorted(shown)

    def _figure_columns(self) -> dict[str, list[str]]:
        title, figures = self.measure
        unit = self.model_.measure.unit
        decimals = 2 if unit else int(np.clip(4 - np.floor(np.log10(np.nanmax([1.0, *figures]))), 0, 4))

        def text(figure: float | None) -> str:
            return "unknown" if figure is None or np.isnan(figure) else f"{figure:.{decimals}f}{unit}"

        columns = {f"training {title}": list(map(text, figures))}
        tests = [model.held_out for model in self.front_]
        if any(test and test.measure is not None for test in tests):
            columns["held-out"] = [text(test.measure if test else None) for test in tests]
        if any(tests):
            name = self.model_.schema.reporting.leading
            leading = [test.named().get(name, np.nan) if test else np.nan for test in tests]
            columns[f"held-out {describe(name).title}"] = list(map(describe(name).text, leading))
        return columns

    def table(self, whole: bool = True) -> str:
        """A line for each model, or for a few. The marked one is in use."""
        columns = {
            "model": [str(index) for index in range(len(self.front_))],
            "rules": [str(model.n_rules) for model in self.front_],
            "conditions": [str(model.n_conditions) for model in self.front_],
        }
        if self.model_.schema.costs:
            columns["cost"] = [number_text(model.cost) for model in self.front_]
        columns |= self._figure_columns()
        heading, *rows = aligned([list(columns), *zip(*columns.values(), strict=True)])
        lines = [f"  {heading}"]
        for index in range(len(self.front_)) if whole else self._shown():
            names = ", ".join(name for name, position in self.picks.items() if position == index)
            if paid := self.paid_for(index):
                names = f"{names}; pays for {', '.join(map(spelt, paid))}".removeprefix("; ")
            lines.append(f"{'>' if index == self.chosen else ' '} {rows[index]}  {names}".rstrip())
        return "\n".join(lines)

    def text(self, whole: bool = False, every_total: bool = False) -> str:
        """What to expect of the model, the model, and the front: a few of its models, unless it is wanted `whole`."""
        model = self.model_
        every_total |= bool(self.options.get("max_total"))
        before = model.held_out_lines()
        table = self.table(whole).splitlines()
        title = "What each step of spending buys" if model.schema.costs and not whole else "The front"
        after = [f"{title} (> marks the model above):", *table] if len(self.front_) > 1 else []
        if len(table) <= len(self.front_):
            after.append(f"These are {len(table) - 1} of its {len(self.front_)} models; `show --front` lists them all.")
        if model.held_out is None:
            after.append(NO_FIGURES)
        if self.was_unsealed:
            after.append(UNSEALED)
        before_text, after_text = ("\n".join(f"# {line}" for line in lines) for lines in (before, after))
        return "\n\n".join(part for part in (before_text, model.text(every_total), after_text) if part)

    def __str__(self) -> str:
        return self.text()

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
