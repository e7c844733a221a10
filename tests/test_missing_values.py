"""Missing values and special codes can carry the signal, and rule lists say so in print."""

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, dataset

from pyweka_moea import as_weka, load, load_model, refit
from pyweka_moea.weka.instances import to_instances

lists = pytest.mark.parametrize("learner", ["rulelist", "risklist"])


def incomplete(n_rows=400):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"dose": generator.random(n_rows).round(2), "soil": generator.choice(list("abcde"), n_rows)})
    return X.mask(generator.random(X.shape) < 0.3)


@pytest.mark.slow
@lists
@pytest.mark.parametrize(
    ("truth", "texts", "size"),
    [
        (lambda X: X["dose"].isna(), ["dose is missing", "dose is not missing"], 1),
        (lambda X: X["soil"].notna() & X["dose"].isna(), ["soil is not missing", "soil is missing"], 2),
        (lambda X: ~(X["dose"] < 0.7) & (X["soil"] == "a"), ["dose >= 0.71 or missing", "dose < 0.71"], 3),
    ],
)
def test_a_class_that_hangs_on_a_missing_value_is_learnt_stored_and_predicted_in_java(
    learner, truth, texts, size, tmp_path
):
    X = incomplete()
    y = truth(X).map({True: "yes", False: "no"}).rename("y")
    fitted = QUICK[learner](effort=1).fit(X, y)
    assert fitted.score(X, y) == 1
    assert fitted.model_.n_conditions <= size
    assert any(text in str(fitted.model_) for text in texts)
    fitted.save(tmp_path / "m.json")
    assert load_model(tmp_path / "m.json").front_ == fitted.front_
    classifier, instances = as_weka(fitted).jobject, to_instances(dataset(X, y))
    classifier.buildClassifier(instances)
    assert all(classifier.classifyInstance(row) == row.classValue() for row in instances)


def test_a_ticked_column_prints_as_its_tick():
    X = pd.DataFrame({"tea": ["t", None] * 12, "jam": ["t", "t", None] * 8})
    for seed in range(6):
        assert "IF tea = t THEN class = high" in str(
            QUICK["rulelist"](random_state=seed).fit(X, ["high", "low"] * 12).model_
        )


def test_a_bound_that_only_means_measured_says_so():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {"T3": np.where(np.arange(600) % 2, generator.random(600) + 1, np.nan), "age": generator.random(600)}
    )
    y = X["T3"].notna() & (X["age"] > 0.5)
    y[X["T3"][y].idxmin()] = False  # so that a bound just above this row gains one over the plain test
    assert "T3 is" in str(QUICK["rulelist"](effort=1).fit(X, y).model_)


@lists
@pytest.mark.parametrize("pair", [(1, np.inf), (-np.inf, 1), (-np.inf, np.inf), (1e308, np.inf)])
def test_an_infinity_is_a_value_beyond_every_threshold(learner, pair):
    X = pd.DataFrame({"x": pair * 20})
    assert QUICK[learner]().fit(X, ["a", "b"] * 20).score(X, ["a", "b"] * 20) == 1


@lists
@pytest.mark.parametrize("seed", range(3))
def test_noise_with_missing_values_earns_nothing(learner, seed):
    generator = np.random.default_rng(seed)
    X = np.where(generator.random((400, 8)) < 0.3, np.nan, generator.random((400, 8)))
    assert QUICK[learner](effort=1).fit(X, generator.integers(2, size=400)).model_.n_conditions == 0


@lists
def test_a_value_above_all_those_seen_is_not_taken_for_a_missing_one(learner):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"value": generator.uniform(0, 400, 2000).round()}).mask(generator.random((2000, 1)) < 0.2)
    y = generator.random(2000) < np.where(X["value"].isna(), 0.75, 0.04)
    model = QUICK[learner](effort=1, validation=0).fit(X, y).model_
    assert model.n_conditions == 1
    assert "value is " in str(model)
    assert (model.predict_proba(pd.DataFrame({"value": [-10, 410]}))[:, 1] < 0.06).all()


@lists
def test_special_codes_have_rules_of_their_own_and_stand_outside_bounds(learner):
    generator = np.random.default_rng(0)
    kind = generator.integers(6, size=900)
    X = pd.DataFrame({"months": np.select([kind == 0, kind == 1, kind == 2], [-7, -8, np.nan], np.arange(900) % 60)})
    y = (X["months"] == -8) | X["months"].between(0, 11)
    options = {"special": {"months": [-7, -8]}, "monotone": {"months": -1}, "positive": True, "validation": 0}
    fitted = QUICK[learner](effort=1, **options).fit(X, y)
    assert fitted.score(X, y) == 1
    assert fitted.model_.n_conditions <= 3
    assert "months = -" in str(fitted.model_)
    for model in fitted.front_:
        assert model.to_frame()["covered"].tolist() == np.bincount(model.predict_rule(X) - 1).tolist()


@pytest.mark.parametrize("learner", ["scorecard", "risklist"])
@pytest.mark.parametrize("n_blank", [1, 12])
def test_a_few_blank_cells_do_not_decide_later_ones(learner, n_blank):
    X, y = load(arff("diabetes")).to_pandas()
    X["plas"] = X["plas"].mask(X.index < n_blank)
    fitted = QUICK[learner]().fit(X, y)
    as_typical = fitted.predict_proba(X.assign(plas=X["plas"].quantile(0.5, interpolation="lower")))
    for model in (fitted, refit(str(fitted.model_), X, y)):
        np.testing.assert_allclose(model.predict_proba(X.assign(plas=np.nan)), as_typical)


def test_a_few_blank_cells_count_if_their_outcomes_plainly_differ():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"dose": generator.random(500)}).mask(np.arange(500)[:, None] < 12)
    y = X["dose"].isna() | (generator.random(500) < 0.1)
    assert QUICK["risklist"]().fit(X, y).predict_proba(X[:1])[0, 1] > 0.8
