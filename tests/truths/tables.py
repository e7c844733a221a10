"""The usual table, each family's usual outcome, and the registry of scenarios."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from pyweka_moea.formats.frames import from_table

EFFECT = 0.8  # of being exposed, on the score: an odds ratio, a rate ratio or a hazard ratio of 2.2
HORIZON = 365


class Table:
    """Rows of one population. A scenario may change any field, before or after it calls `draw`.

    `X` has `dose` and `age`, which move the score smoothly and by a step; `exposed`, whose effect the harness doubles
    to see whether `check` notices; and `site` and `noise`, which do nothing.
    """

    def __init__(self, family, n, rng, is_training, effect=EFFECT):
        self.family = family
        self.n = n
        self.rng = rng
        self.is_training = is_training
        self.X = pd.DataFrame(
            {
                "dose": rng.normal(size=n).round(2),
                "age": rng.integers(20, 80, n).astype(float),
                "exposed": rng.choice(["no", "yes"], n, p=[0.6, 0.4]),
                "site": rng.choice(["north", "south", "west"], n),
                "noise": rng.normal(size=n).round(2),
            }
        )
        # The truth, on the scale of the family's link.
        self.score = (0.5 * self.X["dose"] + 0.7 * (self.X["age"] >= 50) + effect * (self.X["exposed"] == "yes")).values
        self.weights = np.ones(n)
        self.options = {}  # for the learner, such as `exposure`
        self.y = {}  # the outcome's columns by name, with the target last
        self.mean = None  # what a perfect model would predict for each row

    def draw(self):
        """The family's usual outcome, from the score as it now stands."""
        OUTCOMES[self.family].draw(self)

    def dataset(self):
        frame = self.X.assign(**self.y)
        data = from_table(frame)
        return type(data)("truth", data.attributes, data.columns, np.asarray(self.weights, float))


@dataclass(frozen=True)
class Outcome:
    draw: Callable  # sets a table's `y`, `mean` and `options`
    predicted: Callable  # from a model and a Dataset, what is compared with `mean`


@dataclass(frozen=True)
class Scenario:
    name: str
    change: Callable
    families: tuple[str, ...]  # none means every one
    rows: int
    quick: tuple[str, ...]  # what the tests run of it, such as "normal card"
    groups: str  # the column in whose groups predictions and ranges must also be right

    def table(self, family, n, rng, is_training=False, effect=EFFECT):
        table = Table(family, n, rng, is_training, effect)
        self.change(table)
        if not table.y:
            table.draw()
        return table


OUTCOMES = {}
SCENARIOS = {}


def outcome(family, predicted=lambda model, data: model.distribution(data)[:, 0]):
    """Registers the function that draws a family's usual outcome."""

    def register(draw):
        OUTCOMES[family] = Outcome(draw, predicted)
        return draw

    return register


def scenario(*families, rows=600, quick=(), groups="site"):
    """Registers a function that changes a `Table`. The first line of its docstring is its title in the benchmark."""

    def register(change):
        name = change.__name__.replace("_", " ")
        SCENARIOS[name] = Scenario(name, change, families, rows, tuple(quick), groups)
        return change

    return register


@outcome("classes", predicted=lambda model, data: model.predict_proba(data)[:, 1])
def two_classes(table):
    table.mean = expit(table.score - 1.5)
    table.y = {"y": np.where(table.rng.random(table.n) < table.mean, "yes", "no")}


@outcome("normal")
def number(table):
    table.mean = 20 + 2 * table.score
    table.y = {"y": table.rng.normal(table.mean, 2).round(2)}


@outcome("poisson")
def count(table):
    table.mean = np.exp(table.score - 1)
    table.X["years"] = table.rng.uniform(0.5, 1.5, table.n).round(2)
    table.y = {"y": table.rng.poisson(table.mean * table.X["years"]).astype(float)}
    table.options |= {"exposure": "years"}


@outcome("cox", predicted=lambda model, data: model.predict_risk(data, HORIZON))
def time_to_event(table):
    hazards = np.exp(table.score - 1.5) / HORIZON
    table.mean = 1 - np.exp(-hazards * HORIZON)
    times, last_seen = table.rng.exponential(1 / hazards), table.rng.uniform(0, 4 * HORIZON, table.n)
    table.y = {"days": np.ceil(np.minimum(times, last_seen)), "y": 1.0 * (times <= last_seen)}
    table.options |= {"time": "days", "horizons": [HORIZON]}
