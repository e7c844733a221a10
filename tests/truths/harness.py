"""Fits one scenario with the defaults, and compares the model with the truth."""

import importlib
import pkgutil
import warnings
import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyweka_moea import InputWarning, check
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.learners.registry import learn, parse_learner
from truths import scenarios
from truths.tables import EFFECT, OUTCOMES, SCENARIOS

for module in pkgutil.iter_modules(scenarios.__path__):
    importlib.import_module(f"{scenarios.__name__}.{module.name}")

FORMS = ("card", "list")
POPULATION_ROWS = 12_000  # their figures stand for the true ones
CHECKED_ROWS = 2000
N_BANDS = 5
NEAR = 0.25  # standard deviations of the true predictions


class Case(NamedTuple):
    scenario: str
    family: str
    form: str

    def __str__(self):
        return ", ".join(self)


def cases():
    return [
        Case(name, family, form)
        for name, scenario in SCENARIOS.items()
        for family in scenario.families or FAMILIES
        for form in FORMS
    ]


def quick_cases():
    return [Case(name, *words.split()) for name, scenario in SCENARIOS.items() for words in scenario.quick]


class Trial:
    """One case, fitted to the training table of one seed."""

    def __init__(self, case, seed=0, **options):
        self.case = case
        self.scenario = SCENARIOS[case.scenario]
        self.rng = np.random.default_rng([seed, zlib.crc32(str(case).encode())])
        self.training = self.scenario.table(case.family, self.scenario.rows, self.rng, is_training=True)
        learner = "scorecard" if case.form == "card" else "risklist"
        settings = parse_learner(learner, n_jobs=1, **self.training.options | options)
        self.front = learn(self.training.dataset(), settings)
        self.model = self.front.model_

    def new_table(self, n, effect=EFFECT):
        return self.scenario.table(self.case.family, n, self.rng, effect=effect)

    def check(self, data):
        """Of the chosen model alone."""
        return check(replace(self.front, front_=[self.model], chosen=0, picks={}), data)

    def is_flagged(self, data):
        return "does not hold" in self.check(data).verdict

    def _errors(self, table, predicted):
        """How far the mean prediction is from the truth, in standard deviations of the true predictions."""
        errors = pd.Series((predicted - table.mean) / np.std(table.mean))
        bands = np.ceil(N_BANDS * pd.Series(predicted).rank(pct=True))
        is_old = table.X["age"] >= 50
        return {
            "band error": errors.groupby(bands).mean().abs().max(),
            "group error": errors.groupby(table.X[self.scenario.groups]).mean().abs().max(),
            "error of the old": errors[is_old].groupby(bands[is_old]).mean().abs().max(),
            "total": predicted.mean() / np.mean(table.mean),
        }

    def _intervals(self, table, data):
        """Whether each interval that the fit prints holds the population's figure."""
        stated, true = self.front.held_out_, self.check(data).figures
        names = [name for name in self.model.held_out.shown() if np.isfinite(stated[f"{name}_low"] + true[name])]
        covers = [(name, stated[f"{name}_low"] <= true[name] <= stated[f"{name}_high"]) for name in names]
        if self.model.FORM == "risk list" and len(self.model.classes_) == 2:
            for number, risk in pd.Series(table.mean).groupby(self.model.predict_rule(data)).mean().items():
                low, high = self.model.interval(number - 1)
                covers.append(("a rule's risk", low <= risk <= high))
        return {"covers": [(name.partition("_at_")[0], bool(is_covered)) for name, is_covered in covers]}

    def _ranges(self, table, data):
        if not self.model.family.has_ranges:
            return {}
        low, high = self.model.predict_range(data).T
        is_within = pd.Series((low <= table.y["y"]) & (table.y["y"] <= high))
        by_group = is_within.groupby(table.X[self.scenario.groups]).mean()
        return {
            "in range": is_within.mean(),
            "in range, worst group": by_group.min(),
            "says so": bool(self.model.held_out.uneven),
        }

    def _verdicts(self, error_of_the_old):
        """A flag on the old alone is false only if the model is near the truth for them."""
        sound = self.new_table(CHECKED_ROWS)
        data = sound.dataset()
        verdicts = {
            "flags new rows": self.is_flagged(data),
            "flags a subset": self.is_flagged(data.take((sound.X["site"] != "north").to_numpy())),
            "flags a doubled effect": self.is_flagged(self.new_table(CHECKED_ROWS, 2 * EFFECT).dataset()),
        }
        if error_of_the_old < NEAR:
            verdicts["flags a new mix"] = self.is_flagged(data.take((sound.X["age"] >= 50).to_numpy()))
        return verdicts

    def answers(self):
        table = self.new_table(max(POPULATION_ROWS, 10 * self.scenario.rows))
        data = table.dataset()
        errors = self._errors(table, OUTCOMES[self.case.family].predicted(self.model, data))
        found = errors | self._intervals(table, data) | self._ranges(table, data)
        return found | self._verdicts(errors["error of the old"]) | {"conditions": self.model.n_conditions}


def answers(case, seed=0):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return Trial(case, seed).answers()
