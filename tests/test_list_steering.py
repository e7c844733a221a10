"""`monotone`, `require` and `start` for rule lists and risk lists."""

import itertools

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, mixed_table

from pyweka_moea import InputError

lists = pytest.mark.parametrize("learner", ["rulelist", "risklist"])


def wavy(seed, n_rows=500):
    """Risk rises with debt and falls with age, but for bumps that a free list would follow."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.random((n_rows, 4)).round(2), columns=["debt", "age", "term", "noise"])
    odds = 4 * X["debt"] - 3 * X["age"] + 2 * np.sin(12 * X["debt"]) + 3 * abs(X["term"] - 0.5) - 2
    y = np.where(generator.logistic(size=n_rows) < odds, "bad", "good")
    return X.mask(generator.random(X.shape) < 0.05), y


def violations(model):
    steps = np.linspace(-0.1, 1.1, 25)
    grid = pd.DataFrame(itertools.product(steps, steps, [0.1, 0.5, 0.9, np.nan], [0.2, 0.8]))
    risk = model.predict_proba(grid.set_axis(["debt", "age", "term", "noise"], axis=1))[:, 0].reshape(25, 25, -1)
    return (np.diff(risk, axis=0) < 0).sum() + (np.diff(risk, axis=1) > 0).sum()


@lists
@pytest.mark.parametrize(
    ("seed", "options"),
    [
        *enumerate(
            [
                {},
                {"class_weight": "balanced", "min_coverage": 10},
                {"require": ["noise", "age"], "pick": "validated"},
                {"start": "IF debt >= 0.555 AND age < 0.1 THEN class = bad"},
            ]
        )
    ],
)
def test_no_model_of_the_front_breaks_its_directions_on_unseen_rows(learner, seed, options):
    X, y = wavy(seed)
    front = QUICK[learner](positive="bad", monotone={"debt": 1, "age": -1}, **options).fit(X, y).front_
    assert len(front) > 3
    assert [violations(model) for model in front] == [0] * len(front)
    assert violations(QUICK[learner]().fit(X, y).front_[-1]) > 0


@lists
def test_a_direction_against_the_data_leaves_the_attribute_unused(learner):
    X = pd.DataFrame({"debt": np.arange(100.0)})
    fitted = QUICK[learner](positive=True, monotone={"debt": -1}).fit(X, X["debt"] > 60)
    assert [model.n_conditions for model in fitted.front_] == [0]


@lists
@pytest.mark.parametrize("signal", [True, False])
def test_required_attributes_appear_in_every_model(learner, signal):
    X, y = wavy(0)
    front = QUICK[learner](require=["noise", "term"], max_conditions=6).fit(X, y if signal else np.sort(y)).front_
    assert 2 <= front[0].n_conditions <= 3
    assert all("noise" in str(model) and "term" in str(model) and model.n_conditions <= 6 for model in front)


@lists
def test_the_users_rules_stay_first_as_written_with_true_counts(learner):
    X, y = wavy(1)
    start = "IF noise >= 0.9051 THEN class = bad\nIF term < 0.033 AND debt is not missing THEN class = good"
    fitted = QUICK[learner](start=start, max_conditions=8, max_rules=6, pick="validated").fit(X, y)
    assert fitted.front_[0].n_conditions == 3 < fitted.model_.n_conditions
    for model in fitted.front_:
        table = model.to_frame()
        assert table["conditions"][:2].tolist() == ["noise >= 0.9051", "term < 0.033 AND debt is not missing"]
        assert learner == "risklist" or table["class"][:2].tolist() == ["bad", "good"]
        assert table["covered"].tolist() == np.bincount(model.predict_rule(X) - 1).tolist()
        assert model.n_conditions <= 8
        assert model.n_rules <= 6
    everything = QUICK[learner](start="IF debt is missing THEN class = bad\nIF debt is not missing THEN class = good")
    assert everything.fit(X, y).model_.n_rules == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"hieght": 1}}, "did you mean 'height'"),
        ({"monotone": {"height": 2}}, "1 or -1"),
        ({"monotone": {"soil": 1}}, "labels of 'soil' have none"),
        ({"require": ["soil"], "exclude": ["soil"]}, "cannot require 'soil'"),
        ({"require": ["soil", "wet"], "max_conditions": 1}, "at least 2 conditions"),
        ({"require": ["soil"], "max_rules": 1}, "no list was found that keeps to require"),
        ({"start": "IF height < 1 THEN fate = keep", "max_rules": 1}, "max_rules is 1"),
        (
            {"start": "IF 0 <= height < 1 THEN fate = keep", "monotone": {"height": 1}, "positive": "keep"},
            "both raise and lower",
        ),
        ({"start": "IF height < 1 THEN fate = keep", "exclude": ["height"]}, "line 1"),
        ({"positive": "kep"}, "did you mean 'keep'"),
    ],
)
def test_limits_that_conflict_get_a_message(options, message):
    with pytest.raises(InputError, match=message):
        QUICK["rulelist"](**options).fit(*mixed_table(0, n_classes=2))


def test_monotone_needs_two_classes():
    with pytest.raises(InputError, match="there are 3"):
        QUICK["rulelist"](monotone={"height": 1}).fit(*mixed_table(0))
