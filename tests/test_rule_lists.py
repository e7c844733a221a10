import itertools
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, NASTY, QUICK, arff, mixed_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from pyweka_moea import RuleListClassifier, load
from pyweka_moea.learners.lists.screening import labels_tell


def simpler_lists(model):
    """The model with one rule, gene or bound taken away."""
    for index, rule in enumerate(model.rules[:-1]):
        before, after = model.rules[:index], model.rules[index + 1 :]
        yield replace(model, rules=before + after)
        for position, test in enumerate(rule.conditions):
            others = rule.conditions[:position] + rule.conditions[position + 1 :]
            halves = (
                [(replace(test, low=None),), (replace(test, high=None),)] if None not in (test.low, test.high) else []
            )
            for kept in [(), *halves]:
                yield replace(model, rules=(*before, replace(rule, conditions=others + kept), *after))


@pytest.mark.parametrize("seed", range(3))
def test_no_rule_or_condition_is_idle(seed):
    X, y = mixed_table(seed, 100)
    front = QUICK["rulelist"]().fit(X, y).front_
    assert front[0].n_conditions == 0
    assert all(np.diff([model.n_conditions for model in front]) > 0)
    for model in [*front[:6], front[-1]]:
        right = (model.predict(X) == y).sum()
        assert right == round(100 * model.training_accuracy)
        assert all((simpler.predict(X) == y).sum() < right for simpler in simpler_lists(model))


@pytest.mark.parametrize("seed", range(4))
def test_moving_thresholds_leaves_no_condition_idle(seed):
    data = load(arff("diabetes")).take(slice(300))
    X, y = data.to_pandas()
    for model in QUICK["rulelist"](random_state=seed, effort=0.1).fit(X, y).front_:
        right = (model.predict(data) == y).sum()
        assert all((simpler.predict(data) == y).sum() < right for simpler in simpler_lists(model))


def test_the_users_limits_hold_on_the_whole_front():
    X, y = mixed_table(5, 400)
    limits = {"max_rules": 5, "max_conditions": 7, "max_conditions_per_rule": 2, "min_coverage": 25}
    front = QUICK["rulelist"](exclude=["soil"], **limits).fit(X, y).front_
    assert len(front) > 2
    for model in front:
        assert model.n_rules <= 5
        assert model.n_conditions <= 7
        assert all(replace(model, rules=(rule,)).n_conditions <= 2 for rule in model.rules)
        assert all(np.bincount(model.predict_rule(X), minlength=model.n_rules)[1 : model.n_rules] >= 25)
        assert "soil" not in str(model)


def test_tic_tac_toe_is_perfect_held_out_with_nine_rules():
    X, y = load(arff("tic-tac-toe")).to_pandas()
    test = np.arange(len(y)) % 10 == 0
    fitted = RuleListClassifier(max_rules=9).fit(X[~test], y[~test])
    assert fitted.score(X[test], y[test]) == 1


def test_quinlans_fourteen_days_of_weather_earn_their_rules():
    days = {"outlook": "ssorrrossrsoor", "heat": "hhhmcccmcmmmhm", "humid": "yyyynnnynnnyny", "wind": "nynnnyynnnyyny"}
    X, y = pd.DataFrame({name: list(values) for name, values in days.items()}), list("nnyyynynyyyyyn")
    model = QUICK["rulelist"]().fit(X, y).model_
    assert (model.n_conditions, model.training_accuracy) == (4, 1)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(100, 2), (100, 3), (60, 6), (60, 10)])
def test_noise_earns_no_rule(n_rows, n_classes):
    generator = np.random.default_rng(0)
    X, y = generator.random((n_rows, 8)), generator.integers(n_classes, size=n_rows)
    assert QUICK["rulelist"]().fit(X, y).model_.n_conditions == 0


def test_a_planted_threshold_prints_round():
    x = np.random.default_rng(0).random(400) * 1000
    x = x[abs(x - 400) > 25]
    assert "dose < 400 " in str(QUICK["rulelist"]().fit(pd.DataFrame({"dose": x}), x > 400).model_).replace(">=", "<")


def test_a_missing_or_unknown_value_satisfies_no_condition():
    X = pd.DataFrame({"soil": list("abcde") * 20})
    model = QUICK["rulelist"]().fit(X, X["soil"] == "a").model_
    assert model.predict_rule(pd.DataFrame({"soil": [None, "peat"]})).tolist() == [2, 2]
    assert model.explain(pd.DataFrame({"soil": [None]}))[0].startswith("R2: ELSE")


@pytest.mark.parametrize("learner", ["rulelist", "hider"])
def test_sql_predicts_as_the_model_does(learner):
    X, y = mixed_table(6, 300)
    X["soil"] = X["soil"].cat.rename_categories(NASTY[:6])
    X, y = X.rename(columns={"soil": 'so"il; --'}), y.cat.rename_categories(["", "x'); DROP TABLE t; --", "'", "ok"])
    fitted = QUICK[learner]().fit(X, y)
    X['so"il; --'] = X['so"il; --'].astype(object).where(np.arange(300) % 7 > 0, "never seen")
    database = sqlite3.connect(":memory:")
    X.to_sql("t", database)
    for model in fitted.front_:
        assert [label for (label,) in database.execute(f"SELECT {model.to_sql(dialect='sqlite')} FROM t")] == list(
            model.predict(X)
        )


def test_effort_acts_at_every_value():
    X, y = load(arff("car")).to_pandas()
    fronts = [list(map(str, QUICK["rulelist"](effort=e).fit(X, y).front_)) for e in (0.001, 0.004, 0.03, 0.15, 0.2)]
    assert all(one != other for one, other in itertools.pairwise(fronts))


def test_the_front_rarely_has_a_gap_among_small_sizes():
    """The search is random, so one seed would prove little."""
    X, y = load(arff("kr-vs-kp")).to_pandas()
    fronts = [RuleListClassifier(objective="log_loss", random_state=seed).fit(X, y).front_ for seed in range(8)]
    gaps = [len(set(range(6)) - {model.n_conditions for model in front}) for front in fronts]
    assert sum(gaps) <= 1


def test_the_telling_columns_of_a_very_wide_table_are_found():
    X = pd.DataFrame(np.random.default_rng(0).random((120, 1500)).round(1)).add_prefix("x")
    y = (X["x1400"] > 0.45) & (X["x3"] < 0.65)
    model = RuleListClassifier(require=["x1499"]).fit(X, y).model_
    assert (model.used_attributes, model.training_accuracy) == ([3, 1400, 1499], 1)


@pytest.mark.parametrize("seed", range(5))
def test_of_two_lists_with_as_many_mistakes_the_purer_is_kept(seed):
    """Either column makes 20 mistakes. `pure` makes them all on one side, and `mixed` ten on each."""
    rows = np.arange(200)
    X = pd.DataFrame({"mixed": (rows >= 10) & (rows < 110), "pure": rows < 80})
    model = RuleListClassifier(max_conditions=1, effort=4, random_state=seed).fit(X, rows < 100).model_
    assert model.training_accuracy == 0.9
    assert "pure" in str(model)


def town_table(seed, n_towns, n_rows=3000):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.random((n_rows, 3)).round(2)).add_prefix("x")
    X["town"] = pd.Categorical(generator.integers(n_towns, size=n_rows).astype(str))
    return X, pd.Series(generator.random(n_rows) < 0.05 + 0.5 * (X["x0"] > 0.6) * X["x1"])


@pytest.mark.parametrize(("learner", "n_towns"), [("rulelist", 200), ("risklist", 200), ("risklist", 1000)])
def test_a_useless_column_of_many_labels_changes_nothing(learner, n_towns):
    X, y = town_table(n_towns, n_towns)
    with_towns, without = (QUICK[learner](validation=0).fit(table, y).front_ for table in (X, X.drop(columns="town")))
    assert [model.rules for model in with_towns] == [model.rules for model in without]


def test_a_column_of_many_labels_is_used_where_one_label_tells():
    X, y = town_table(0, 150)
    assert "town = 7 " in str(QUICK["risklist"](validation=0).fit(X, y | (X["town"] == "7")).model_)


def test_labels_that_each_tell_a_little_are_told_from_noise():
    generator = np.random.default_rng(0)
    one_rule = np.zeros(3000, int)
    for _ in range(20):
        towns = generator.integers(600, size=3000)
        assert labels_tell(towns, one_rule, generator.random(3000) < 0.2 + 0.5 * (towns % 2), np.ones(3000))
        assert not labels_tell(towns, one_rule, generator.random(3000) < 0.05, np.ones(3000))
        assert not labels_tell(towns, one_rule, generator.integers(5, size=3000), np.ones(3000))


def worst_miss_rate(confusion):
    return 1 - (confusion.diagonal() / confusion.sum(axis=1)).min()


def false_alarms_at_high_recall(confusion):
    (passed, false_alarms), (missed, found) = confusion
    return false_alarms / (passed + false_alarms) if found >= 0.9 * (missed + found) else 1 + missed


@pytest.mark.parametrize("loss", [worst_miss_rate, false_alarms_at_high_recall])
def test_a_users_objective_with_a_kink_or_a_step_does_as_well_as_a_tuned_logistic_regression(loss):
    X, y = load(arff("diabetes")).to_pandas()
    y = y == "tested_positive"
    risks = LogisticRegression(max_iter=1000).fit(X, y).predict_proba(X)[:, 1]
    tuned = min(loss(np.bincount(2 * y + (risks >= cut), minlength=4).reshape(2, 2)) for cut in risks)
    model = RuleListClassifier(objective=loss, max_conditions=12, pick="best").fit(X, y).model_
    assert model.training_loss == pytest.approx(loss(confusion_matrix(y, model.predict(X))))
    assert model.training_loss < tuned + 0.02


@pytest.mark.parametrize("learner", ["rulelist", "risklist"])
def test_a_gap_is_not_written_as_a_bound(learner):
    folder = FIXTURES / "real-tables"
    fitted = QUICK[learner](effort=1).fit(*load(folder / "gap-as-bound.csv").to_pandas())
    below, above, blank = fitted.predict_proba(pd.read_csv(folder / "gap-as-bound-new.csv"))[:, 1]
    assert below == above < 0.1 < 0.7 < blank


@pytest.mark.parametrize("learner", ["rulelist", "risklist"])
def test_special_codes_are_never_taken_for_amounts(learner):
    """Risk falls with the months. Of the codes, which lie below them all, one is safe and one is not."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"months": np.r_[generator.integers(100, size=600), [-7] * 100, [-8] * 100]})
    is_risky = X["months"].between(0, 29) | (X["months"] == -8)
    y = is_risky ^ (generator.random(len(X)) < 0.05)
    fitted = QUICK[learner](effort=1, special={"months": [-7, -8]}, monotone={"months": -1}).fit(X, y)
    assert (fitted.predict(X) == is_risky).all()
    assert fitted.model_.n_conditions == 2
    assert all(bound >= 0 for m in fitted.front_ for rule in m.rules for c in rule.conditions for bound in c.bounds)


def test_a_gap_that_training_lacked_counts_as_the_typical_value_in_every_list():
    X, y = load(arff("diabetes")).to_pandas()
    front = QUICK["risklist"]().fit(X, y).front_
    assert "plas" in str(front[1])
    for model in front:
        assert (
            model.predict_rule(X.assign(plas=np.nan)) == model.predict_rule(X.assign(plas=X["plas"].median()))
        ).all()
