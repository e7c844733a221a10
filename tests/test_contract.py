"""What every learner promises."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, mixed_table
from joblib import parallel_config
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from pyweka_moea import InputError, load, load_model
from pyweka_moea.learners.archive import knee

every_learner = pytest.mark.parametrize("learner", QUICK)
front_learners = pytest.mark.parametrize("learner", ["rulelist", "risklist", "scorecard", "memetic", "enora"])


def printed(fitted):
    return [str(model) for model in fitted.front_] + [str(fitted.model_)]


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["rulelist", "scorecard", "hider", "memetic"])  # one for each estimator
def test_check_estimator(learner):
    results = check_estimator(QUICK[learner](), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@every_learner
def test_the_seed_decides_and_the_jobs_do_not(learner):
    X, y = mixed_table(0, 300)
    before, estimator = X.copy(), QUICK[learner](random_state=5, n_jobs=1)
    first = printed(estimator.fit(X, y))
    assert printed(estimator.fit(X[:50], y[:50]).set_params(n_jobs=3).fit(X, y)) == first
    if learner != "scorecard":  # its search is thorough enough for seeds to agree
        assert printed(estimator.set_params(random_state=6).fit(X, y)) != first
    pd.testing.assert_frame_equal(X, before)


@every_learner
def test_a_weight_is_a_repeat_and_row_order_is_nothing(learner):
    (X, y), generator = mixed_table(1), np.random.default_rng(0)
    weights = generator.integers(0, 4, len(y))
    rows = generator.permutation(np.repeat(np.arange(len(y)), weights))
    options = {"weighting": "counts"} | ({} if learner in ("hider", "hybrid") else {"pick": "validated"})
    assert printed(QUICK[learner](**options).fit(X, y, weights)) == printed(
        QUICK[learner](**options).fit(X.iloc[rows], y.iloc[rows])
    )


@every_learner
def test_prediction_goes_by_name_and_row_by_row(learner, tmp_path):
    X, y = mixed_table(2)
    fitted = QUICK[learner]().fit(X, y)
    shares = fitted.predict_proba(X)
    assert list(fitted.classes_) == ["cull", "keep", "prune"]
    np.testing.assert_array_equal(fitted.classes_[shares.argmax(axis=1)], fitted.predict(X))
    other = X.iloc[:, ::-1].assign(
        extra=1, soil=X["soil"].cat.reorder_categories(list("zabcde")), wet=X["wet"].astype(object)
    )
    fitted.save(tmp_path / "m.json")
    for model in (fitted, pickle.loads(pickle.dumps(fitted)), load_model(tmp_path / "m.json")):
        np.testing.assert_array_equal(model.predict_proba(other), shares)
        np.testing.assert_array_equal(
            np.vstack([model.predict_proba(other[i : i + 1]) for i in range(20)]), shares[:20]
        )
    assert load_model(tmp_path / "m.json").front_ == fitted.front_
    assert b"pyweka_moea." not in pickle.dumps(fitted)  # so that inner modules may move


@every_learner
def test_awkward_columns_and_classes(learner, tmp_path):
    x = np.linspace(-1, 1, 60)
    X = pd.DataFrame({"x": np.where(abs(x) > 0.9, x * np.inf, x), "constant": 1, "nothing": np.nan})
    X = X.assign(
        name=[f"person {i}" for i in range(60)], patient_id=np.arange(60), flag=pd.array([True, None, False] * 20)
    )
    y = pd.Series(np.where(x > 0, 10, 2), dtype="Int64").mask(np.arange(60) == 7)
    fitted = QUICK[learner]().fit(X, y)
    assert fitted.predict(X.iloc[[0, 20, 40, 59]][["x", "flag"]]).tolist() == [2, 2, 10, 10]
    fitted.save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["identifiers"] == ["name", "patient_id"]
    assert "person" not in (tmp_path / "m.json").read_text()
    assert set(QUICK[learner]().fit(X, ["only"] * 60).predict(X)) == {"only"}
    assert set(QUICK[learner]().fit(X[["constant", "nothing"]], x > -0.5).predict(X)) == {True}


def test_the_knee_is_farthest_below_the_line_between_the_ends():
    assert knee([0, 1, 2, 10], [0.5, 0.4, 0.2, 0.1]) == 2
    assert knee([0, 1, 9, 10], [0.5, 0.15, 0.11, 0.1]) == 1
    assert knee([0, 5, 10], [0.5, 0.45, 0.1]) == 2
    X = pd.DataFrame(np.random.default_rng(0).random((300, 3)))
    fitted = QUICK["rulelist"](pick="knee", effort=1).fit(X, (X[0] > 0.5) ^ (np.arange(300) % 6 == 0))
    assert fitted.model_.n_conditions == 1 < fitted.front_[-1].n_conditions


@front_learners
def test_any_model_can_be_chosen_after_the_fit(learner):
    X, y = mixed_table(3)
    fitted = QUICK[learner](pick="validated").fit(X, y)
    for index, model in enumerate(fitted.front_):
        np.testing.assert_array_equal(fitted.choose(index).predict(X), model.predict(X))
    assert fitted.choose("best").model_ is fitted.front_[-1]
    assert fitted.choose(max_rules=3).model_.n_rules <= 3
    with pytest.raises(InputError, match="no model is that small"):
        fitted.choose(max_rules=0)


@front_learners
@pytest.mark.parametrize(
    "options",
    [{"class_weight": "balanced"}, {"class_weight": {"recurrence-events": 4}}, {"objective": "balanced_accuracy"}],
)
def test_the_rare_class_can_be_favoured(learner, options):
    X, y = load(arff("breast-cancer")).to_pandas()
    if learner == "scorecard" and "objective" in options:
        pytest.skip("a card's objective is always log-loss")
    plain, favoured = (QUICK[learner](**o).fit(X, y).predict(X[y == "recurrence-events"]) for o in ({}, options))
    assert np.mean(favoured == "recurrence-events") > np.mean(plain == "recurrence-events") + 0.1


@pytest.mark.parametrize("learner", ["rulelist", "memetic"])
def test_the_search_stops_by_itself_or_at_its_time_limit(learner):
    X, y = mixed_table(0)
    assert len(QUICK[learner](effort=10_000, time_limit=0.05).fit(X, y).hypervolume_) < 1000
    assert len(QUICK[learner](effort=1).fit(X[["wet"]], y).hypervolume_) < 50


def test_pipelines_and_searches_in_parallel():
    X, y = load(arff("iris")).to_pandas()
    keep = make_column_transformer(("passthrough", ["petalwidth"]), verbose_feature_names_out=False)
    pipeline = make_pipeline(keep, QUICK["rulelist"]()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"rulelistclassifier__max_conditions": [1, 4]}, cv=3, n_jobs=2)
    with parallel_config("threading"):  # the harder case for kernels; pickles have tests of their own
        search.fit(X, y)
        assert cross_val_score(QUICK["memetic"](), X, y, cv=3, n_jobs=2, scoring="roc_auc_ovr").min() > 0.9
    assert search.best_params_ == {"rulelistclassifier__max_conditions": 4}
    assert "petalwidth" in str(search.best_estimator_[-1].model_)


def test_a_notebook_shows_rules_and_front_as_text():
    X = pd.DataFrame({"<script>": [0, 1] * 10})
    assert "RuleListClassifier" in QUICK["rulelist"]()._repr_mimebundle_()["text/html"]
    page = QUICK["rulelist"]().fit(X, X["<script>"])._repr_mimebundle_()["text/html"]
    assert "&lt;script&gt;" in page
    assert "The front" in page
    assert "<script>" not in page


@front_learners
def test_a_group_stays_out_of_the_rules_and_together_in_validation(learner):
    generator = np.random.default_rng(0)
    subjects = np.repeat(np.arange(60), 8)
    X = pd.DataFrame(generator.random((60, 6))[subjects]).add_prefix("x").assign(subject=subjects)
    y = pd.Series(generator.choice(["a", "b"], 60)[subjects], name="y")
    fitted = QUICK[learner](group="subject", pick="validated").fit(X, y)
    assert not any(6 in model.used_attributes for model in fitted.front_)
    assert fitted.held_out_["effective_rows"] == 60
    assert fitted.held_out_["percent_correct"] < 70


def test_with_no_seed_numpys_decides_and_the_model_records_it():
    X, y = mixed_table(0)
    fits = []
    for seed in (1, 1, 2):
        np.random.seed(seed)
        fits.append(QUICK["rulelist"](random_state=None).fit(X, y))
    assert printed(fits[0]) == printed(fits[1]) != printed(fits[2])
    recorded = fits[2]._front.options["random_state"]
    assert printed(QUICK["rulelist"](random_state=recorded).fit(X, y)) == printed(fits[2])


def test_a_card_gives_reasons_and_the_trades_scale_for_any_model_of_its_front():
    X, y = load(arff("diabetes")).to_pandas()
    fitted = QUICK["scorecard"]().fit(X, y)
    assert fitted.rescale(points=600, odds=50, pdo=20) is fitted
    for index in (2, -1):
        safe, ill = fitted.choose(index).predict_proba(X).T
        np.testing.assert_allclose(fitted.model_.points(X), 600 + 20 * np.log2(safe / ill / 50), atol=0.1)
    assert fitted.reasons(X[X["plas"] > 190], n=2)["reason_1"].mode()[0] == "plas"
