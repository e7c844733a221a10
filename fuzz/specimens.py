"""A small table with every kind of column, and a model of each form over it, for the fuzzers to start from."""

import datetime
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from pyweka_moea import InputWarning, refit
from pyweka_moea.formats.frames import from_xy
from pyweka_moea.models.model import Rule
from pyweka_moea.models.voting_rules import VotingRules

warnings.simplefilter("ignore", InputWarning)
warnings.simplefilter("error", RuntimeWarning)

_rows = np.arange(48)
_X = pd.DataFrame(
    {
        "age": np.where(_rows % 7 == 0, np.nan, _rows + 18),
        "bank": np.array(["<0", "no checking", "a, b", None])[_rows % 4],
        "grade": pd.Categorical.from_codes(_rows % 3, ["low", "mid", "high"], ordered=True),
        "opened": pd.date_range("2024-03-20", periods=48, tz="Europe/Berlin"),
        "time": [datetime.time(row % 24, 30) for row in _rows],
        "visits": _rows % 6,
        "days": 3 + _rows * 7 % 31,
        "died": _rows % 3 // 2,
        "smoker": _rows % 5 == 0,
    }
)
TABLES = [from_xy(_X, np.array(["bad", "good", "good", last, "good"])[_rows // 2 % 5])[0] for last in ("bad", "odd")]
TEXTS = [
    "IF 20 <= age < 30 AND (bank = <0 or missing) THEN bad\nif grade > low and smoker = true then good\nELSE bad",
    "IF opened < 2024-04-01 THEN risk\nIF time >= 08:30 AND bank not in {'a, b'} THEN risk\nClass weights: bad 2",
    "Points for bad:\n+3 age <= 40\nbank is missing  # fitted\n-1 always",
    "Points for bad:\n+1 for each 5 of age from 20 to 50\ngrade  low:  0\n  otherwise:  +2"
    "\ndays  under 9:  -1\n  9 to 20:"
    "\ndied = 1\nvisits = 5:  +3\nSpecial codes of visits:  5\nMissing codes of days:  3\nShrinkage: 0.8",
]
OTHER_TEXTS = [
    "Number: days\nfor each 1 of grade from low to high AND smoker = true\nage < 30\nWidening: 1.2",
    "Count: visits\nExposure: days\nIF age < 30 THEN rate",
    "Event: died\nTime: days\nHorizons: 10, 20\n+2 bank = <0\nfor each 7d of opened from 2024-04-04 to 2024-04-25",
]
THRESHOLDS = [
    "Threshold: bad for a recall of 0.9",
    "Threshold: bad for a cost of 2",
    "Threshold: bad from a total of 1",
]


def fronts():
    made = [refit(text, table) for text in TEXTS for table in TABLES]
    made += [refit(f"{text}\n{line}", TABLES[0]) for text, line in zip(TEXTS[1:3], THRESHOLDS[1:], strict=True)]
    made += [refit(text, TABLES[0]) for text in OTHER_TEXTS]
    for front in made[:2]:
        rules = tuple(Rule(rule.conditions, rule.label) for rule in front.model_.rules[:-1])
        draft = VotingRules(front.model_.schema, rules, sharpness=1.0)
        made.append(refit(replace(front, front_=[draft]), TABLES[len(draft.schema.seen) - 2]))
    return made
