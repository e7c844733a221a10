"""Tweedie and gamma: against statsmodels and scikit-learn, and on tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import d2_tweedie_score, mean_tweedie_deviance

from pyweka_moea import InputError, InputWarning, RuleListRegressor, ScorecardRegressor, check, refit

CARD = "+2 for each 10 of age from 30 to 70\n+4 smoker = yes"


def table(kind, n_rows=3000, seed=0):
    """X, the amounts, and their true means."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(20, 85, n_rows), "smoker": rng.choice(["no", "yes"], n_rows)})
    X["noise"] = rng.normal(size=n_rows)
    means = 200 * np.exp(0.3 * ((X.age.clip(30, 70) - 30) // 10) + 0.6 * (X.smoker == "yes")).to_numpy()
    if kind == "gamma":
        return X, rng.gamma(3, means / 3), means
    if kind == "claims":
        X["years"] = rng.uniform(0.2, 2, n_rows)
        means = means * X["years"].to_numpy()
    return X, rng.gamma(2 * rng.poisson(means / 1200), 600), means


@pytest.mark.parametrize(("kind", "power"), [("zeros", 1), ("zeros", 1.2), ("claims", 1.5), ("gamma", 2)])
def test_a_card_and_its_deviance_equal_the_references(kind, power):
    X, y, _ = table(kind)
    exposure = X["years"] if kind == "claims" else np.ones(len(X))
    front = refit(CARD, X, y, power=power, exposure="years" if kind == "claims" else None)
    card = front.model_
    terms = sm.add_constant(card.points(X).astype(float))
    with np.errstate(all="ignore"):  # it takes the log of a zero before it sets that aside
        reference = sm.GLM(y / exposure, terms, sm.families.Tweedie(var_power=power), var_weights=exposure).fit()
    assert card.scale == pytest.approx(np.asarray(reference.params)[1], rel=0.01)
    assert card.predict(X).sum() == pytest.approx(y.sum(), rel=1e-3)

    rates = y / exposure, card.predict(X) / exposure
    figures = check(front, X, y).figures
    options = {"power": power, "sample_weight": exposure}
    assert figures["deviance_explained"] == pytest.approx(d2_tweedie_score(*rates, **options))
    assert figures["deviance"] == pytest.approx(mean_tweedie_deviance(*rates, **options) * exposure.mean())
    assert card.measure.figure == pytest.approx(figures["deviance"])
    assert str(refit(str(card), X, y).model_) == str(card)


@pytest.mark.parametrize("learner", [ScorecardRegressor, RuleListRegressor])
@pytest.mark.parametrize("kind", ["gamma", "zeros", "claims"])
def test_the_default_finds_an_amount_and_keeps_the_total(learner, kind):
    X, y, means = table(kind)
    with pytest.warns(InputWarning, match="learnt as an amount"):
        fitted = learner(exposure="years" if kind == "claims" else None, validation=0).fit(X, y * means.sum() / y.sum())
    X, y, means = table(kind, 20_000, seed=1)
    predicted = fitted.predict(X)
    assert fitted.model_.schema.family == "tweedie"
    assert predicted.sum() == pytest.approx(means.sum(), rel=0.03)
    assert np.corrcoef(predicted, means)[0, 1] > 0.85
    if kind != "claims":
        low, high = fitted.predict_range(X).T
        assert ((low >= 0) & (low <= predicted) & (predicted <= high)).all()
        for rows in (means < np.median(means), means >= np.median(means)):
            assert ((low <= y) & (y <= high))[rows].mean() == pytest.approx(0.81, abs=0.05)


def test_a_skew_that_added_causes_explain_stays_a_number_and_never_falls_below_zero():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"rare": 1.0 * (rng.random(800) < 0.2), "a": rng.random(800), "b": rng.random(800)})
    X = X[(X.a + X.b > 0.7)]
    y = 30 * X.rare + 8 * (X.a + X.b) - 5 + rng.uniform(-0.5, 0.5, len(X))
    fitted = ScorecardRegressor(validation=0).fit(X, y)
    unseen = pd.DataFrame({"rare": [0.0], "a": [0.0], "b": [0.0]})
    assert fitted.model_.schema.family == "normal"
    assert fitted.predict(unseen)[0] == y.min() > 0
    assert fitted.predict_range(unseen)[0, 0] == y.min()


def test_an_amounts_unit_changes_no_points():
    X, y, _ = table("zeros", 1000)
    cards = [ScorecardRegressor(validation=0, max_conditions=4).fit(X, y * unit).model_ for unit in (1, 1e-9)]
    np.testing.assert_array_equal(cards[0].points(X), cards[1].points(X))


@pytest.mark.parametrize(
    ("options", "shift", "words"),
    [
        ({"family": "tweedie"}, -0.5, 'row 1: the amount .* is negative.*family="normal"'),
        ({"family": "gamma"}, 0, "is zero, which needs the family tweedie"),
        ({"family": "gamma", "power": 1.5}, 1, "power is for the family tweedie"),
        ({"power": 3}, 1, "power"),
    ],
)
def test_what_cannot_be_an_amount_is_refused(options, shift, words):
    X, y, _ = table("zeros", 100)
    y[0] = 0
    with pytest.raises(InputError, match=words):
        ScorecardRegressor(**options).fit(X, y + shift)
