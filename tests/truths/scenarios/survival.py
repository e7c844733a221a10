"""Times to an event, as registries, trials and firms record them."""

import numpy as np
import pandas as pd

from truths.tables import HORIZON, scenario

YEAR = HORIZON
HORIZONS = [YEAR / 5, YEAR, 2 * YEAR]
NAMES = [
    "tied times",
    "anniversary",
    "competing deaths",
    "delayed entry",
    "spells",
    "waning effects",
    "crossing hazards",
]


def worst_fifth(trial, n_rows):
    """On new rows: the greatest error of a fifth of the risks, by any horizon or by the second anniversary."""
    table, times = trial.new_table(n_rows), [*trial.model.schema.horizons, 2 * YEAR]
    errors = []
    for time, risks in zip(times, trial.model.predict_risk(table.dataset(), times).T, strict=True):
        fifths = np.ceil(5 * pd.Series(risks).rank(pct=True, method="first"))
        errors.append(pd.Series(risks - table.risk_by(time)).groupby(fifths).mean().abs().max())
    return max(errors)


def _recorded(table, times, risk_by, statuses=1.0, horizons=HORIZONS):
    """Follow-up ends at random. `table.risk_by(time)` is then the truth at any time."""
    last_seen = table.rng.uniform(0, 6 * YEAR, table.n)
    table.y = {"days": np.ceil(np.minimum(times, last_seen)), "y": np.where(times <= last_seen, statuses, 0.0)}
    table.risk_by, table.mean = risk_by, risk_by(HORIZON)
    table.options |= {"time": "days", "horizons": horizons}


def _steady(table, level):
    hazards = np.exp(table.score + level) / YEAR
    return table.rng.exponential(1 / hazards), lambda time: 1 - np.exp(-hazards * time)


@scenario("cox", rows=4000)
def tied_times(table):
    """Times in whole years, with half the events in the first"""
    times, risk_by = _steady(table, -1)
    _recorded(table, times, risk_by, horizons=[YEAR, 2 * YEAR])
    years, last_year = np.ceil(times / YEAR), table.rng.integers(1, 5, table.n)
    table.y = {"days": YEAR * np.minimum(years, last_year), "y": 1.0 * (years <= last_year)}


@scenario("cox", rows=4000)
def anniversary(table):
    """Lapses on any day, and many more on the second anniversary"""
    ratios = np.exp(table.score - 1.8)

    def risk_by(time):
        return 1 - np.exp(-ratios * (time / YEAR + 1.5 * (time >= 2 * YEAR)))

    met = table.rng.exponential(1 / ratios)
    times = YEAR * np.where(met < 2, met, np.maximum(met - 1.5, 2))
    _recorded(table, times, risk_by, horizons=[YEAR, 3 * YEAR])


@scenario("cox", rows=4000)
def competing_deaths(table):
    """Many die of something else first, the old above all"""
    own, other = np.exp(table.score - 2) / YEAR, np.where(table.X["age"] >= 50, 0.8, 0.3) / YEAR
    share = own / (own + other)
    statuses = np.where(table.rng.random(table.n) < share, 1.0, 2.0)
    times = table.rng.exponential(1 / (own + other))
    _recorded(table, times, lambda time: share * (1 - np.exp(-(own + other) * time)), statuses)
    table.options |= {"positive": "1", "competing": ["2"]}


@scenario("cox", rows=6000)
def delayed_entry(table):
    """Rows come under observation late, and only if they have lasted"""
    _recorded(table, *_steady(table, -1.5))
    table.X["start"] = np.floor(table.rng.uniform(-YEAR / 2, 2 * YEAR, table.n).clip(0))
    table.weights = 1.0 * (table.y["days"] > table.X["start"])  # about 4,000
    table.X["start"] *= table.weights
    table.options |= {"entry": "start"}


@scenario("cox", rows=4500)
def spells(table):
    """A row for each of a subject's two spells, between which the exposure may change"""
    firsts = np.arange(table.n) // 2 * 2
    is_first = firsts == np.arange(table.n)
    lasting = 0.5 * table.X["dose"].to_numpy() + 0.7 * (table.X["age"].to_numpy() >= 50)
    table.score = table.score - lasting + lasting[firsts]
    table.X = table.X.iloc[firsts].reset_index(drop=True).assign(exposed=table.X["exposed"])
    times, risk_by = _steady(table, -1.5)
    _recorded(table, times, risk_by)
    change = table.rng.integers(30, 2 * YEAR, table.n)[firsts]
    starts, ends = np.where(is_first, 0.0, change), np.where(is_first, change, change + 2 * YEAR)
    has_event = starts + times <= ends
    table.y = {"days": np.ceil(np.minimum(starts + times, ends)), "y": 1.0 * has_event}
    table.weights = 1.0 * (is_first | ~has_event[firsts])  # about 4,000
    table.X["start"], table.X["subject"] = starts, firsts / 2
    table.options |= {"entry": "start", "group": "subject"}


@scenario("cox", rows=4000)
def waning_effects(table):
    """Effects that are strong for ten weeks, and weak afterwards"""
    centred = table.score - 0.7
    early, late = 0.15 * np.exp(1.8 * centred), 0.4 * np.exp(0.3 * centred) / YEAR
    turn = YEAR / 5

    def risk_by(time):
        return 1 - np.exp(-early * min(time / turn, 1) - late * max(time - turn, 0))

    met = table.rng.exponential(size=table.n)
    _recorded(table, np.where(met < early, turn * met / early, turn + (met - early) / late), risk_by)


@scenario("cox", rows=4000)
def crossing_hazards(table):
    """The exposed have more events early, and fewer late"""
    is_exposed = (table.X["exposed"] == "yes").to_numpy()
    shapes = np.where(is_exposed, 0.5, 1.5)
    ratios = np.exp(table.score - 1.3)
    times = YEAR * table.rng.exponential(1 / ratios) ** (1 / shapes)
    _recorded(table, times, lambda time: 1 - np.exp(-ratios * (time / YEAR) ** shapes))
