"""Ordinary tables on which a default fit could be confidently wrong, each against its known value."""

import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, dataset
from sklearn.metrics import r2_score

from pyweka_moea import InputError, InputWarning, RuleListRegressor, RuleListSurvival, ScorecardRegressor, check
from pyweka_moea.encoding.outliers import without_impossible
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.models.storage import loads

FAST = {"effort": 0.15, "validation": 0, "n_jobs": 1}


def rows(n=400, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"dose": generator.normal(size=n).round(2), "site": generator.choice(["a", "b", "c"], n)})
    return X, (20 + 2 * X["dose"] + generator.normal(size=n)).round(2).rename("y"), generator


def notes_of(estimator, X, y):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimator.fit(X, y)
    return " ".join(str(note.message) for note in caught)


@pytest.mark.parametrize(("value", "n_rows"), [(9999, 1), (2031.5, 1), (-4000, 2), (-999, 12), (99999, 16), (-1, 20)])
def test_an_impossible_target_is_left_out_with_a_note(value, n_rows):
    X, y, _ = rows()
    fitted, without = ScorecardRegressor(**FAST), ScorecardRegressor(**FAST).fit(X[n_rows:], y[n_rows:])
    spoilt = y.mask(y.index < n_rows, value)
    assert f"{value} cannot be a real value of 'y'" in notes_of(fitted, X, spoilt)
    np.testing.assert_array_equal(fitted.predict(X), without.predict(X))
    assert check(fitted, X, spoilt).figures["rows"] == 400 - n_rows


def test_special_overrules_the_guess_at_impossible_targets():
    X, y, _ = rows()
    kept = ScorecardRegressor(**FAST, special={}).fit(X, y.mask(y.index < 1, 9999))
    assert kept.predict(X).mean() == pytest.approx(45, abs=1)
    assert "left out: 9" in notes_of(ScorecardRegressor(**FAST, special={"y": [0]}), X, y.mask(y.index < 9, 0))


def test_heavy_tails_and_price_points_are_kept():
    for seed in range(40):
        generator = np.random.default_rng(seed)
        tails = generator.pareto(1, 400), generator.lognormal(0, 2, 400), generator.standard_t(2, 400)
        zeros = generator.lognormal(6, 1.5, 400) * (generator.random(400) < 0.1)
        prices = generator.choice([99, 199, 349, 499, 699, 999], 400)
        for y in (*tails, zeros, prices):
            table = dataset(pd.DataFrame({"x": np.zeros(400)}), pd.Series(1.0 * y, name="y"))
            assert without_impossible(table, Roles())[1] == []


@pytest.mark.slow
def test_a_few_large_amounts_get_no_rules_of_their_own():
    def sales(n, seed):
        X, y, generator = rows(n, seed)
        return X, y * np.where(generator.random(n) < 0.03, generator.uniform(20, 60, n), 1)

    fitted = RuleListRegressor(effort=0.3).fit(*sales(600, 0))
    assert fitted.model_.to_frame()["covered"].min() >= 10
    X, y = sales(4000, 1)
    low, high = fitted.predict_range(X).T
    assert 0.72 < np.mean((low <= y) & (y <= high)) < 0.88


@pytest.mark.slow
def test_ranges_say_where_the_spread_is_wider():
    X, y, generator = rows(900)
    assert "too narrow" not in notes_of(ScorecardRegressor(effort=0.15), X, y)
    noise = generator.normal(size=900) * 4 * (X["site"] == "b")
    fitted = ScorecardRegressor(effort=0.15)
    assert "the ranges are too narrow where site = b" in notes_of(fitted, X, y + noise)
    loaded = loads(fitted._front.json_text(), "the file")
    low, high = loaded.predict_range(X).T
    is_within = (low <= y + noise) & (y + noise <= high)
    uneven = loaded.model_.held_out.uneven
    assert (uneven.outside, uneven.inside) == pytest.approx(list(is_within.groupby(X["site"] == "b").mean()), abs=0.06)
    assert "# The ranges are too narrow where site = b: they hold" in str(loaded.model_)


def rising(n=900):
    X, y, _ = rows(n)
    days = np.arange(n)
    return X.assign(issued=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")), y + days / 25


@pytest.mark.slow
def test_rows_in_time_order_are_judged_on_the_latest():
    X, y = rising()
    on_later_rows = ScorecardRegressor(**FAST).fit(X[:594], y[:594]).score(X[594:], y[594:])
    by_default = ScorecardRegressor(effort=0.15).fit(X, y)
    assert on_later_rows < 0 < 0.9 < by_default.held_out_["r2"]
    assert by_default.held_out_["latest_r2"] == pytest.approx(on_later_rows, rel=0.3)
    assert "on those with issued >= 2021-08-17:" in str(loads(by_default._front.json_text(), "the file"))
    by_time = ScorecardRegressor(effort=0.15, validation="time:issued")
    assert "the calibration is off: Observed - expected is" in notes_of(by_time, X[::-1], y[::-1])
    assert by_time.held_out_["rows"] == 306
    assert by_time.held_out_["r2"] == pytest.approx(on_later_rows, rel=0.3)
    unused = ScorecardRegressor(effort=0.15, validation="time:issued=2022-01-01", exclude=["issued"]).fit(X, y)
    assert unused.held_out_["rows"] == 169


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        ("time", "name the column"),
        ("often", "a number of folds, or time:COLUMN"),
        ("time:isued", "did you mean 'issued'"),
        ("time:site", "labels with no order"),
        ("time:issued:100", "between 0 and 100"),
        ("time:issued=2030-01-01", "no later ones"),
    ],
)
def test_a_split_in_time_that_cannot_be_made_is_refused(validation, message):
    with pytest.raises(InputError, match=message):
        ScorecardRegressor(validation=validation).fit(*rising(60))


def test_a_column_that_gives_any_outcome_away_is_named():
    X, y, generator = rows()
    number = RuleListRegressor(**FAST)
    assert "gives" not in notes_of(number, X, y)
    assert "'log' alone gives 'y' away" in notes_of(number, X.assign(log=np.log(y)), y)
    counts = generator.poisson(np.exp(X["dose"]))
    assert "'paid' alone" in notes_of(RuleListRegressor(**FAST, family="poisson"), X.assign(paid=80.0 * counts), counts)
    assert "'level' alone" in notes_of(QUICK["rulelist"](), X.assign(level=y), y > 23)

    times, last_seen = generator.exponential(400 * np.exp(-X["dose"])), generator.uniform(0, 900, 400)
    outcome = pd.DataFrame({"died": times < last_seen, "days": np.ceil(np.minimum(times, last_seen))})
    entered = pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(0, 500, 400), "D")
    survival = RuleListSurvival(**FAST)
    assert "gives" not in notes_of(survival, X.assign(entered=entered), outcome)
    for column, given_away in [
        (outcome["died"].map({True: "dead", False: "alive"}), "died"),
        (outcome["days"] / 30, "days"),
        (entered + pd.to_timedelta(outcome["days"], "D"), "days"),
    ]:
        assert f"'late' alone gives {given_away!r} away" in notes_of(survival, X.assign(late=column), outcome)


def test_a_negative_exposure_is_refused_in_predicting_too():
    X, _, generator = rows()
    fitted = RuleListRegressor(**FAST, exposure="years").fit(X.assign(years=1.0), generator.poisson(2, 400))
    with pytest.raises(InputError, match="row 2: the exposure 'years' is negative"):
        fitted.predict(X[:2].assign(years=[1, -1]))


def test_a_regressors_score_skips_missing_targets():
    X, y, _ = rows()
    fitted = RuleListRegressor(**FAST).fit(X, y)
    with pytest.warns(InputWarning, match="not scored: 3"):
        assert fitted.score(X, y.mask(y.index < 3)) == r2_score(y[3:], fitted.predict(X[3:]))
