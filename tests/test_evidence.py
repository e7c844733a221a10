"""Weights, subjects, identifiers and the positive class, against tables whose truth is known."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, arff, dataset
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score

from pyweka_moea import InputError, InputWarning, load
from pyweka_moea.data.evidence import independent_rows, weighted_by
from pyweka_moea.data.identifiers import find_identifiers
from pyweka_moea.metrics.folds import fold_numbers, held_out_counts

X, Y = load(arff("diabetes")).to_pandas()
risk_learners = pytest.mark.parametrize("learner", ["risklist", "scorecard"])


def noise(n_rows, seed=0):
    generator = np.random.default_rng(seed)
    inputs = pd.DataFrame(generator.normal(size=(n_rows, 4)), columns=list("abcd"))
    return inputs, pd.Series(generator.choice(["ill", "well"], n_rows), name="y"), generator


@pytest.mark.parametrize(
    ("weights", "weighting", "size"),
    [
        ([1], "counts", 100),
        ([1, 2, 9], "sampling", 56),
        ([1 / 7], "sampling", 100),
        ([1000, 3000], "sampling", 80),
        ([0, 0.5], "sampling", 50),
    ],
)
def test_weights_are_counts_only_where_they_plainly_are(weights, weighting, size):
    weights = np.resize(weights, 100)
    evidence = independent_rows(dataset(*noise(100)[:2], weights))
    assert evidence.weighting == weighting
    assert evidence.weights.sum() == pytest.approx(size, rel=0.01)
    np.testing.assert_allclose(evidence.weights, weights * evidence.scale)


@pytest.mark.parametrize("factor", [1, 50])
def test_only_a_frequency_table_has_counts(factor):
    inputs, y, generator = noise(3000)
    rows = (inputs > 0).astype(str).assign(y=y)
    merged = rows.value_counts().reset_index()
    assert independent_rows(dataset(merged[[*"abcd"]], merged["y"], factor * merged["count"])).weighting == "counts"
    assert (
        independent_rows(dataset(rows[[*"abcd"]], y, factor * generator.integers(1, 9, 3000))).weighting == "sampling"
    )


@pytest.mark.parametrize("least", [1, 10, 11])
def test_whole_weights_do_not_make_noise_look_certain(least):
    inputs, y, generator = noise(300)
    weights = np.rint(generator.lognormal(4, 0.7, 300))
    fitted = QUICK["scorecard"](validation=5).fit(inputs, y, weights - weights.min() + least)
    assert fitted.model_.n_conditions == 0
    assert fitted.held_out_["roc_area_low"] < 0.52


def test_subjects_count_by_how_alike_their_rows_are():
    inputs, y, _ = noise(2000)
    subjects = np.arange(2000) // 8
    repeated = dataset(inputs.iloc[subjects].assign(who=subjects), y.iloc[subjects])
    assert independent_rows(repeated, group="who").weights.sum() == 250
    assert independent_rows(dataset(inputs.assign(who=subjects // 25), y), group="who").weights.sum() > 1900


@risk_learners
def test_survey_weights_and_repeated_subjects_give_the_plain_model(learner):
    rows = np.repeat(np.arange(400), 8)
    plain = QUICK[learner]().fit(X[:400], Y[:400])
    with pytest.warns(InputWarning, match="sampling weights, worth 400 independent rows"):
        weighted = QUICK[learner]().fit(X[:400], Y[:400], np.full(400, 3500))
    grouped = QUICK[learner](group="who").fit(X.iloc[rows].assign(who=rows), Y.iloc[rows])
    with pytest.warns(InputWarning, match="same 'mrn' are one subject's.*400 independent rows"):
        found = QUICK[learner]().fit(X.iloc[rows].assign(mrn=rows * 7919 % 100_003), Y.iloc[rows])
    for fitted in (weighted, grouped, found):
        assert abs(fitted.model_.n_conditions - plain.model_.n_conditions) <= 3
        loss, plain_loss = (log_loss(Y[400:], model.predict_proba(X[400:])) for model in (fitted, plain))
        assert loss == pytest.approx(plain_loss, abs=0.03)


def test_a_column_can_be_the_weights():
    inputs, y, _ = noise(3)
    data = weighted_by(dataset(inputs.assign(n=[2, 0, 5]), y), "n")
    assert data.weights.tolist() == [2, 0, 5]
    assert [attribute.name for attribute in data.attributes] == [*"abcd", data.class_attribute.name]
    with pytest.raises(InputError, match="row 2: the weight in 'n' is missing"):
        weighted_by(dataset(inputs.assign(n=[2, np.nan, 5]), y), "n")


@pytest.mark.parametrize(
    "column",
    [
        np.arange(300),
        510_000 + 37 * np.arange(300),
        np.arange(900)[np.arange(900) % 9 < 3],
        [f"n{i}" for i in range(300)],
    ],
)
def test_a_serial_number_is_left_out_whatever_its_name(column):
    inputs, y, _ = noise(300)
    inputs = inputs.assign(q=column)
    y = y.sort_values()
    assert find_identifiers(dataset(inputs, y))[:2] == (["q"], None)
    assert "q" not in QUICK["rulelist"]().fit(inputs, y).model_.to_sql()
    assert "q" in QUICK["rulelist"](require=["q"]).fit(inputs, y).model_.to_sql()


@pytest.mark.parametrize("spelt", [int, "p{}".format, lambda number: (number * 7_654_321) % 1_000_003])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_repeated_subjects_are_found_whatever_their_name(spelt, is_sorted):
    inputs, y, generator = noise(1000)
    subjects = np.arange(1000) // 5 if is_sorted else generator.integers(0, 200, 1000)
    y = (y[:200].sort_values() if is_sorted else y).iloc[subjects]
    assert find_identifiers(dataset(inputs.assign(q=list(map(spelt, subjects))), y))[:2] == (["q"], "q")


def test_measurements_stay():
    for seed in range(20):
        inputs, _, generator = noise(400, seed)
        spread = 10 ** generator.uniform(1, 5)
        inputs = inputs.assign(q=generator.normal(10 * spread, spread, 400).round(), r=generator.integers(0, 300, 400))
        y = pd.Series(np.where(inputs["r"] > 150, "a", "b"), name="y")
        rows = np.repeat(np.arange(400), 1 + seed % 3)
        assert find_identifiers(dataset(inputs.iloc[rows], y.iloc[rows])).names == []
    found = {name for path in (ROOT / "arff").glob("*.arff") for name in find_identifiers(load(path)).names}
    assert found <= {"animal"}


def test_an_aggregated_table_keeps_its_columns():
    _, y, generator = noise(200)
    inputs = pd.DataFrame({"job": [f"job {i}" for i in range(200)], "q": np.arange(300, 500)})
    counts = generator.integers(1, 90, 200)
    for name in inputs:
        table = dataset(inputs[[name]].assign(sex=np.arange(200) % 2), y, counts)
        assert find_identifiers(table, weighting="counts").names == []


@pytest.mark.parametrize("weight", [0.01, 1.12, 2, 500])
def test_weights_and_copies_do_not_hide_an_identifier(weight):
    inputs, y, _ = noise(24)
    inputs = inputs.assign(name=[f"person {i}" for i in range(24)])
    rows = np.repeat(np.arange(24), 9)
    assert find_identifiers(dataset(inputs, y, np.full(24, weight))).names == ["name"]
    assert find_identifiers(dataset(inputs.iloc[rows], y.iloc[rows])).names == ["name"]
    assert find_identifiers(dataset(inputs[["name"]].iloc[rows], y.iloc[rows])).names == []


def test_a_note_does_not_repeat_for_each_fold():
    inputs, y, _ = noise(96)
    estimator = QUICK["risklist"]()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cross_val_score(estimator, inputs.assign(id=np.arange(96)), y, cv=3)
        estimator.fit(inputs.assign(id=np.arange(96)), y)
    assert [str(note.message)[:40] for note in caught] == ["the table: left out as identifiers: 'id'"] * 2


@risk_learners
@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes"), (-1, 1)])
def test_the_positive_class_does_not_follow_the_sample(learner, labels):
    inputs, _, _ = noise(200)
    y = np.array(labels)[(inputs["a"] > inputs["a"].quantile(0.49)) * 1]
    fitted = QUICK[learner](monotone={"a": 1}).fit(inputs, y)
    assert fitted.score(inputs, y) > 0.95


def test_monotone_asks_which_of_two_even_classes_is_meant():
    inputs, y, _ = noise(200)
    with pytest.raises(InputError, match="about equally common; name the one that you mean with positive"):
        QUICK["risklist"](monotone={"a": 1}).fit(inputs, y)
    assert QUICK["risklist"](monotone={"a": 1}, positive="ill").fit(inputs, y).model_.schema.positive == 0


def test_the_typical_value_is_the_median_or_mode_of_a_column_with_none_missing():
    inputs = X.assign(blood=["a", "o", "o"] * 256, skin=X["skin"].mask(X["skin"] == 0))
    typical = {a.name: a.typical for a in QUICK["risklist"]().fit(inputs, Y).model_.schema.attributes}
    assert (typical["plas"], typical["blood"], typical["skin"]) == (X["plas"].median(), 1, None)


def test_folds_spread_strata_keep_subjects_and_share_out_counts():
    generator = np.random.default_rng(0)
    strata = (np.arange(200) < 25) * 1
    folds = fold_numbers(strata, 5, generator)
    assert pd.crosstab(strata, folds).to_numpy().tolist() == [[35] * 5, [5] * 5]
    assert np.ptp(fold_numbers(strata, 5, generator, np.arange(200) // 4).reshape(-1, 4), axis=1).max() == 0
    counts = np.resize([1, 7, 0.5, 12], 200)
    held = np.array(list(held_out_counts(strata, counts, 5, generator)))
    np.testing.assert_allclose(held.sum(axis=0), counts)
    assert np.all(np.ptp(held[:, counts % 1 == 0], axis=0) <= 1)


def bureau_table(n_rows=1500):
    """The risk falls with the months, but -7 is safe and -8 is not."""
    generator = np.random.default_rng(0)
    months = np.where(
        generator.random(n_rows) < 0.4, generator.choice([-7, -8], n_rows), generator.integers(0, 80, n_rows)
    )
    risks = np.select([months == -7, months == -8, months < 30], [0.05, 0.8, 0.5], 0.2)
    return pd.DataFrame({"months": months}), (generator.random(n_rows) < risks) * 1


@risk_learners
def test_special_codes_are_found_and_stand_outside_monotone(learner):
    inputs, y = bureau_table()
    with pytest.warns(InputWarning, match="special codes, and not for amounts: -8, -7 in 'months'"):
        found = QUICK[learner](monotone={"months": -1}).fit(inputs, y)
    risks = found.predict_proba(pd.DataFrame({"months": [-7, -8, 10, 60]}))[:, 1]
    np.testing.assert_allclose(risks, [0.05, 0.8, 0.5, 0.2], atol=0.09)
    named = QUICK[learner](monotone={"months": -1}, special={"months": [-7, -8]}).fit(inputs, y)
    assert named.model_ == found.model_
    amounts = QUICK[learner](monotone={"months": -1}, special={}).fit(inputs, y)
    assert np.all(np.diff(amounts.predict_proba(pd.DataFrame({"months": [-8, -7, 10, 60]}))[:, 1]) <= 0)


def test_a_start_rule_about_a_missing_value_is_obeyed_though_training_had_none():
    fitted = QUICK["rulelist"](start="IF plas >= 160 or missing THEN class = tested_positive").fit(X, Y)
    assert set(fitted.predict(X.assign(plas=np.nan))) == {"tested_positive"}
