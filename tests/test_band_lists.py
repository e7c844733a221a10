"""Lists for a number, a count and a time to an event, on simulated tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import dataset, mixed_table

from pyweka_moea import InputError, RuleListRegressor, RuleListSurvival
from pyweka_moea.encoding.training import prepare
from pyweka_moea.formats.given import labelled
from pyweka_moea.learners.lists.boosting import Node, best_split
from pyweka_moea.learners.lists.rows import new_rows
from pyweka_moea.learners.registry import learn, parse_learner

every_family = pytest.mark.parametrize("family", ["normal", "poisson", "cox"])


def fitted(family, X, y, weights=None, **options):
    options = {"effort": 0.3, "validation": 0} | options
    if family == "cox":
        return RuleListSurvival(**options).fit(X, y, weights)
    exposure = "years" if family == "poisson" else None
    return RuleListRegressor(family=family, exposure=exposure, **options).fit(X, y, weights)


def inputs(n_rows, generator):
    X = pd.DataFrame(generator.integers(100, size=(n_rows, 4)), columns=["age", "dose", "noise", "more"])
    return X.assign(years=generator.choice([0.5, 1, 3], n_rows))


def outcomes(family, X, scores, generator):
    if family == "normal":
        return np.asarray(scores + generator.normal(size=len(X)))
    if family == "poisson":
        return generator.poisson(np.exp(scores) * X["years"]).astype(float)
    times, last_seen = generator.exponential(np.exp(-scores)), generator.exponential(2, len(X))
    return np.rec.fromarrays([times < last_seen, np.minimum(times, last_seen).round(2)], names=["event", "time"])


def planted(family, n_rows=800, seed=0):
    generator = np.random.default_rng(seed)
    X = inputs(n_rows, generator)
    scores = np.select([(X["age"] >= 60) & (X["dose"] < 50), X["age"] < 20], [1.5, -1.5], 0.0)
    return X, outcomes(family, X, scores, generator), scores


def structures(estimator):
    return [[rule.conditions for rule in model.rules] for model in estimator.front_]


@every_family
def test_planted_rules_are_found_and_nothing_else(family):
    X, y, scores = planted(family)
    estimator = fitted(family, X, y, effort=1)
    assert estimator.model_.n_conditions == 3
    assert pd.crosstab(estimator.model_.predict_rule(X), scores).max(axis=1).sum() > 0.98 * len(X)
    assert estimator.front_[0].n_conditions == 0
    assert all(np.diff([model.training_loss for model in estimator.front_]) < 0)


@every_family
def test_each_rules_value_is_the_regressions_on_its_rows(family):
    """Within what smoothing by two rows, or two events, can move it."""
    X, y, _ = planted(family, 3000)
    estimator = fitted(family, X, y, max_conditions=3)
    bands = pd.get_dummies(estimator.model_.predict_rule(X)).to_numpy(float)
    predicted = estimator.predict(X)
    if family == "cox":
        expected = bands[:, 1:] @ sm.PHReg(y["time"], bands[:, 1:], y["event"]).fit().params
        np.testing.assert_allclose(predicted, expected - expected.mean(), atol=0.02)
    elif family == "poisson":
        regression = sm.GLM(y, bands, sm.families.Poisson(), exposure=X["years"]).fit()
        np.testing.assert_allclose(predicted, regression.fittedvalues, rtol=0.02)
    else:
        np.testing.assert_allclose(predicted, sm.OLS(y, bands).fit().fittedvalues, atol=0.01)


@pytest.mark.parametrize(
    ("family", "spread"), [("normal", 0), ("normal", 1.2), ("poisson", 0), ("poisson", 1.2), ("cox", 0)]
)
def test_noise_earns_next_to_no_rule(family, spread):
    """With a spread, the number has a long tail, and the count is overdispersed."""
    sizes = []
    for seed in range(6):
        generator = np.random.default_rng(seed)
        X = inputs(500, generator)
        y = outcomes(family, X, spread * generator.normal(size=len(X)), generator)
        sizes.append(fitted(family, X, np.exp(y) if spread and family == "normal" else y).model_.n_conditions)
    assert np.mean(sizes) < 1


@pytest.mark.parametrize(("factor", "shift"), [(1e-7, 0), (2.54, 0), (1.8, 32), (1e12, 0)])
def test_a_numbers_unit_changes_no_rule(factor, shift):
    X, y, _ = planted("normal")
    plain, converted = fitted("normal", X, y), fitted("normal", X, factor * y + shift)
    assert structures(plain) == structures(converted)
    np.testing.assert_allclose((converted.predict(X) - shift) / factor, plain.predict(X), atol=2e-3)


def test_the_unit_of_time_changes_no_rule():
    X, y, _ = planted("poisson")
    in_days = X.assign(years=365.25 * X["years"])
    assert structures(fitted("poisson", X, y)) == structures(fitted("poisson", in_days, y))
    X, y, _ = planted("cox")
    in_days = np.rec.fromarrays([y["event"], 365.25 * y["time"]], names=["event", "time"])
    assert structures(fitted("cox", X, y)) == structures(fitted("cox", X, in_days))


@every_family
def test_evidence_is_counted_in_independent_rows(family):
    X, y, _ = planted(family, 300)
    weights = 1 + np.arange(len(X)) % 3
    repeats = np.random.default_rng(0).permutation(np.arange(len(X)).repeat(weights))
    assert structures(fitted(family, X, y, weights, weighting="counts")) == structures(
        fitted(family, X.iloc[repeats], y[repeats])
    )
    plain = fitted(family, X, y).model_
    assert fitted(family, X, y, np.full(len(X), 3500.0)).model_.n_conditions == plain.n_conditions
    visits = np.arange(len(X)).repeat(8)
    grouped = fitted(family, X.iloc[visits].assign(patient=visits), y[visits], group="patient")
    assert grouped.model_.n_conditions == plain.n_conditions


@every_family
def test_gaps_and_special_codes_get_rules_of_their_own(family):
    generator = np.random.default_rng(0)
    X = inputs(900, generator).astype(float)
    X.loc[:149, "dose"] = np.nan
    X.loc[150:299, "age"] = -7
    X.loc[300:449, "age"] = -8
    y = outcomes(family, X, 1.5 * X["dose"].isna() - 1.5 * (X["age"] == -7), generator)
    model = fitted(family, X, y, special={"age": [-7, -8]}, max_conditions=2).model_
    assert sorted(model.to_frame()["conditions"].str.replace(" not", "")) == ["", "age = -7", "dose is missing"]


@every_family
def test_the_users_limits_hold_on_the_whole_front(family):
    generator = np.random.default_rng(1)
    X = inputs(800, generator)
    y = outcomes(family, X, X["age"] / 50 + np.sin(X["age"] / 8) - X["dose"] / 80, generator)
    grid = pd.MultiIndex.from_product([range(0, 100, 3), range(0, 100, 9), [1, 50, 99], [1, 50], [1]], names=X.columns)
    grid = grid.to_frame(index=False)

    def falls_with_age(model):
        return np.diff(model.predict(grid).reshape(34, -1), axis=0).min() < 0

    assert falls_with_age(fitted(family, X, y).model_)
    noun = {"normal": "mean", "poisson": "rate", "cox": "hazard ratio"}[family]
    limits = {"monotone": {"age": 1}, "require": ["noise"], "min_coverage": 15, "max_conditions": 9}
    front = fitted(family, X, y, start=f"IF dose >= 90.5 THEN {noun}", **limits).front_
    assert len(front) > 3
    for model in front:
        assert not falls_with_age(model)
        table = model.to_frame()
        assert table["conditions"][0] == "dose >= 90.5"
        assert table["conditions"].str.contains("noise").any()
        assert table["covered"].tolist() == np.bincount(model.predict_rule(X) - 1).tolist()
        assert table["covered"][:-1].min() >= 15
        assert model.n_conditions <= 9


@every_family
def test_threads_change_nothing(family):
    X, y, _ = planted(family, 300)
    assert structures(fitted(family, X, y, n_jobs=1)) == structures(fitted(family, X, y, n_jobs=3))


@pytest.mark.parametrize("y", [[5.0] * 6, [0, 0, 0, 9, 9, 9], [1e-300, 0, 0, 0, 0, 0]])
def test_a_number_with_little_to_learn(y):
    X = pd.DataFrame({"dose": range(6), "same": 1})
    assert np.abs(fitted("normal", X, y).predict(X) - y).max() <= np.ptp(y) / 100 + 1e-12


def test_an_objective_of_classes_is_refused_for_a_number():
    with pytest.raises(InputError, match="objective is for the family classes"):
        learn(labelled(*planted("normal")[:2], None, "numbers").data, parse_learner("rulelist --objective mcc"))


def test_boostings_best_split_is_the_best_of_all():
    rows = new_rows(prepare(dataset(*mixed_table(0)), "fine"))
    generator = np.random.default_rng(0)
    n_rows = len(rows.weights)
    for _ in range(10):
        members = np.flatnonzero(generator.random(n_rows) < 0.6)
        node = Node(members, generator.normal(size=n_rows), generator.random(n_rows), 2.0)

        def gained(part, node=node):
            return node.gradients[part].sum() ** 2 / (node.hessians[part].sum() + node.ridge) / 2

        gains = {}
        for feature, codes in enumerate(rows.codes[members].T):
            for code in range(rows.n_codes[feature] + 1):
                passes = codes <= code if rows.is_numeric[feature] else codes == code
                gains[feature, code] = gained(members[passes]) + gained(members[~passes]) - gained(members)
        gain, *test = best_split(rows, node, np.zeros((rows.first_code[-1], 2)))
        assert gain == pytest.approx(max(gains.values())) == gains[tuple(test)]
