"""Cost as a third objective, on a table whose truth is known: a dear exact measurement, and a cheap noisy copy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from pyweka_moea import InputError, RuleListClassifier, RuleListRegressor, ScorecardClassifier, load_model
from pyweka_moea.learners.registry import learner_text, parse_learner

COSTS = {"exact": 100, "copy": 5, ("sodium", "urea"): 8}
QUICK = {"effort": 0.1, "n_jobs": 1, "max_conditions": 8}


def patients(n_rows, seed):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(n_rows, 4)), columns=["exact", "sodium", "urea", "age"])
    X["copy"] = X.exact + generator.normal(size=n_rows)
    score = 2 * X.exact + 0.8 * X.sodium + 0.8 * X.age
    return X.round(1), score + generator.logistic(size=n_rows) > 0


def used(model):
    return {model.schema.attributes[index].name for index in model.used_attributes}


@pytest.fixture(scope="module")
def card():
    return ScorecardClassifier(costs=COSTS, validation=3, **QUICK).fit(*patients(900, 0))


@pytest.fixture(scope="module")
def risk_list():
    return RuleListClassifier(costs=COSTS, objective="log_loss", validation=0, **QUICK).fit(*patients(900, 0))


@pytest.mark.parametrize("form", ["card", "risk_list"])
def test_the_front_holds_the_dear_model_and_the_cheap_one_and_none_that_is_beaten(form, request):
    fitted = pickle.loads(pickle.dumps(request.getfixturevalue(form)))
    assert "exact" in used(fitted.model_)
    assert used(fitted.choose(max_cost=5).model_) == {"copy", "age"}
    assert used(fitted.choose(max_cost=0).model_) == {"age"}
    small = fitted.choose(max_cost=99, max_conditions=2).model_
    assert "copy" in used(small) and small.n_conditions <= 2
    assert used(fitted.choose("penalised", max_cost=99).model_) == {"copy", "age", "sodium"}
    for model in fitted.front_:
        names = used(model)
        assert model.cost == 100 * ("exact" in names) + 5 * ("copy" in names) + 8 * bool(names & {"sodium", "urea"})
    points = np.array([(model.n_conditions, model.cost, model.training_loss) for model in fitted.front_])
    assert ((points[:, None] <= points).all(axis=2).sum(axis=0) == 1).all()


def test_a_budget_gives_what_excluding_gives(risk_list):
    X, y = patients(900, 0)
    for budget, unpaid in [(0, ["exact", "copy", "sodium", "urea"]), (13, ["exact"]), (113, None)]:
        alone = clone(risk_list).set_params(costs=None, exclude=unpaid).fit(X, y).choose("best").model_
        assert risk_list.choose(max_cost=budget).model_.training_loss <= alone.training_loss + 1e-9
    risk_list.choose("penalised")


def test_the_held_out_figures_are_those_of_the_budget(card):
    X, y = patients(5000, 1)
    for budget in (0, 5, 113):
        stated = card.choose(max_cost=budget).held_out_["roc_area"]
        assert stated == pytest.approx(roc_auc_score(y, card.predict_proba(X)[:, 1]), abs=0.04)
    card.choose("penalised")


def test_show_prints_the_steps_of_spending_and_chooses_by_budget(card, cli, tmp_path):
    card.save(path := tmp_path / "card.json")
    steps = cli("show", path).out.partition("What each step of spending buys")[2]
    assert "held-out ROC area" in steps and "pays for copy" in steps
    assert cli("show", path, "--max-cost", 7, "-o", path).status == 0
    assert load_model(path).model_.cost == 5 and load_model(path).front_ == card.front_
    assert "no model is that small" in cli("show", path, "--max-cost", -1).err


def test_limits_hold_at_every_cost_and_one_attribute_may_be_in_two_items():
    X, _ = patients(200, 0)
    X["grade"] = pd.cut(X.exact, [-9, -1, 0, 1, 9], labels=list("abcd"))
    costs = {("grade", "copy", "sodium"): 1, "grade": 10, "sodium": 3}
    options = {"require": ["sodium"], "monotone": {"grade": 1}, "exclude": ["exact", "urea"], "validation": 0}
    fitted = RuleListRegressor(costs=costs, **options, **QUICK).fit(X, X.exact + X.sodium)
    assert {model.cost for model in fitted.front_} == {4, 14}
    assert all("sodium" in used(model) for model in fitted.front_)


def test_costs_are_spelt_for_the_shell_and_checked():
    settings = parse_learner("scorecard --costs exact=100,sodium+urea=8")
    assert settings.costs == parse_learner(learner_text(settings)).costs == [[["exact"], 100], [["sodium", "urea"], 8]]
    X, y = patients(60, 0)
    for costs, words in [({"exakt": 1}, "did you mean 'exact'"), ({"exact": -1}, "at least 0"), (["exact"], "a cost")]:
        with pytest.raises(InputError, match=words):
            ScorecardClassifier(costs=costs).fit(X, y)
    with pytest.raises(InputError, match="fitted with"):
        ScorecardClassifier(validation=0, **QUICK).fit(X, y).choose(max_cost=3)
