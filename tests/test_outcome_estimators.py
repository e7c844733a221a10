"""The estimators and the command for a number, a count and the time to an event."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import arff, assert_refused
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator
from sksurv.metrics import concordance_index_censored, integrated_brier_score
from sksurv.util import Surv

import pyweka_moea
from pyweka_moea import InputError, load, load_model

forms = pytest.mark.parametrize("form", ["RuleList", "Scorecard"])


def quick(name, **options):
    return getattr(pyweka_moea, name)(**{"effort": 0.15, "max_conditions": 15, "n_jobs": 1} | options)


def inputs(n_rows, seed):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(n_rows, 6)).round(2), columns=list("abcdef"))
    return X, 0.8 * (X["a"] > 0) + 0.4 * X["b"].clip(-1, 1), generator


def numbers(n_rows, seed):
    X, score, generator = inputs(n_rows, seed)
    return X, (score + generator.gamma(2, 0.4, n_rows)).rename("y")


def times(n_rows, seed):
    X, score, generator = inputs(n_rows, seed)
    event_times, last_seen = generator.exponential(np.exp(-score)), generator.uniform(0, 3, n_rows)
    return X, Surv.from_arrays(event_times < last_seen, np.minimum(event_times, last_seen)), score


@pytest.mark.slow
@forms
def test_check_estimator(form):
    results = check_estimator(quick(f"{form}Regressor", validation=0, max_conditions=6), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.slow
@forms
def test_a_numbers_ranges_and_stated_figures_hold_on_new_rows(form):
    new_X, new_y = numbers(5000, 9)
    found = []
    for seed in range(4):
        fitted = quick(f"{form}Regressor").fit(*numbers(300, seed))
        low, high = fitted.predict_range(new_X).T
        found.append([new_y.between(low, high).mean(), fitted.held_out_["r2"] - r2_score(new_y, fitted.predict(new_X))])
    coverage, optimism = np.mean(found, axis=0)
    assert 0.77 < coverage < 0.84
    assert abs(optimism) < 0.06


@forms
def test_the_model_does_not_depend_on_the_targets_unit_nor_on_the_order_of_rows(form):
    X, y = numbers(200, 0)
    plain = quick(f"{form}Regressor").fit(X, y)
    scaled = quick(f"{form}Regressor", n_jobs=2).fit(X[::-1], 1000 * y[::-1] + 5e4)
    assert scaled.model_.structure == plain.model_.structure
    np.testing.assert_allclose((scaled.predict(X) - 5e4) / 1000, plain.predict(X), atol=0.01)


@forms
def test_a_count_is_its_rate_times_its_exposure(form):
    X, y = load(arff("claims")).to_pandas()
    fitted = quick(f"{form}Regressor", family="poisson", exposure="years").fit(X, y)
    true = 0.1 * X["years"] * (1 + (X["area"] == "city")) * (1 + 2 * ((X["age"] < 30) & (X["power"] >= 120)))
    assert np.average(abs(fitted.predict(X) / true - 1)) < 0.15
    np.testing.assert_allclose(fitted.predict(X.assign(years=2 * X["years"])), 2 * fitted.predict(X))
    assert fitted.held_out_["deviance"] < fitted.held_out_["base_deviance"]


@forms
def test_survival_follows_scikit_survival(form):
    X, y, _ = times(600, 0)
    new_X, new_y, score = times(1500, 1)
    fitted = pickle.loads(pickle.dumps(quick(f"{form}Survival", horizons=[0.5, 1]).fit(X, y)))
    index = concordance_index_censored(new_y["event"], new_y["time"], fitted.predict(new_X))[0]
    assert fitted.score(new_X, new_y) == pytest.approx(index)
    assert fitted.held_out_["concordance_low"] < index < fitted.held_out_["concordance_high"]
    assert np.abs(fitted.predict_risk(new_X, 1) - (1 - np.exp(-np.exp(score)))).mean() < 0.07
    curves = fitted.predict_survival_function(new_X[:200])
    lasting = np.array([curve([0.5, 1]) for curve in curves])
    np.testing.assert_allclose(1 - lasting, fitted.predict_risk(new_X[:200], [0.5, 1]))
    assert integrated_brier_score(new_y, new_y[:200], lasting, [0.5, 1]) < 0.25
    search = GridSearchCV(clone(fitted).set_params(validation=0), {"max_conditions": [0, 3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"max_conditions": 3}


def test_help_lists_the_parameters_that_apply():
    assert "horizons : list of float" in pyweka_moea.ScorecardSurvival.__doc__
    assert "max_points : int, default=" in pyweka_moea.ScorecardClassifier.__doc__
    assert "horizons" not in pyweka_moea.ScorecardClassifier.__doc__
    assert "class_weight" not in pyweka_moea.RuleListRegressor().get_params()


TIMES = ("--time", "t", "--event", "y")
BAD_INPUT = [
    ({"t": -1}, TIMES, "row 1: the time 't' is negative"),
    ({"y": 2}, TIMES, "--positive 1 with --competing 2"),
    ({}, (*TIMES, "--horizon", "99"), "the horizon 99 must be above 0 and within the follow-up"),
    ({"y": -1}, ("--exposure", "t"), "row 1: the count 'y' is negative"),
    ({"t": 0, "y": 1}, ("--exposure", "t"), "row 1: the exposure 't' is zero"),
    ({}, (*TIMES, "-l", "hider"), "hider predicts only classes"),
    ({}, ("--target", "t", "-l", "enora"), "enora predicts only classes"),
]


@pytest.fixture
def cohort():
    X, y, _ = times(80, 0)
    return X.assign(t=y["time"], y=y["event"] * 1)


@pytest.mark.parametrize(("first_row", "flags", "message"), BAD_INPUT)
def test_bad_outcomes_get_one_clear_message(cli, tmp_path, cohort, first_row, flags, message):
    cohort.loc[0, list(first_row)] = list(first_row.values())
    cohort.to_csv(tmp_path / "t.csv", index=False)
    assert_refused(cli("fit", tmp_path / "t.csv", *flags), message)


def test_no_events_are_refused(cohort):
    with pytest.raises(InputError, match="no row has the event"):
        quick("RuleListSurvival").fit(cohort[["a"]], cohort[["y", "t"]].assign(y=0))


def test_the_shell_and_python_give_one_model_and_the_time_is_no_input(cli, tmp_path, cohort):
    cohort.to_csv(tmp_path / "t.csv", index=False)
    assert cli("fit", tmp_path / "t.csv", *TIMES, "-o", tmp_path / "m.json").err == ""
    with pytest.warns(pyweka_moea.InputWarning, match="in X is the same as in y"):
        fitted = pyweka_moea.RuleListSurvival().fit(cohort, cohort[["y", "t"]])
    inputs_alone = cohort.drop(columns=["t", "y"])
    np.testing.assert_allclose(load_model(tmp_path / "m.json").predict(inputs_alone), fitted.predict(inputs_alone))
