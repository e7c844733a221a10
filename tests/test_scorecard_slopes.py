"""Learnt slopes, special codes, and cards for a number, a count and a time to an event."""

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES
from sksurv.util import Surv

from pyweka_moea import ScorecardClassifier, ScorecardRegressor, ScorecardSurvival, load

QUICK = {"validation": 0, "effort": 0.3, "max_conditions": 12}
FAMILIES = ["classes", "normal", "poisson", "cox"]
every_family = pytest.mark.parametrize("family", FAMILIES)


def card_for(family, X, scores, weights=None, unit=1.0, repeats=slice(None), **options):
    """Fitted to outcomes that are drawn with these scores."""
    generator = np.random.default_rng(0)
    scores = np.asarray(scores, float)
    options = QUICK | options
    if family == "classes":
        learner = ScorecardClassifier(positive=True, **options)
        y = scores + generator.logistic(size=len(X)) > 0
    elif family == "normal":
        learner = ScorecardRegressor(**options)
        y = unit * (scores + generator.normal(size=len(X)))
    elif family == "poisson":
        learner = ScorecardRegressor(family="poisson", exposure="years", **options)
        years = generator.uniform(0.2, 2, len(X))
        X = X.assign(years=unit * years)
        y = generator.poisson(years * np.exp(scores - 1))
    else:
        learner = ScorecardSurvival(**options)
        times, ends = generator.exponential(np.exp(-scores)), generator.exponential(2, len(X))
        y = Surv.from_arrays(times < ends, unit * np.minimum(times, ends))
    return learner.fit(X.iloc[repeats], y[repeats], sample_weight=weights)


def patients(n_rows=2000):
    generator = np.random.default_rng(1)
    X = pd.DataFrame({"age": generator.integers(20, 91, n_rows), "noise": generator.normal(size=n_rows)})
    X["smoker"] = pd.Categorical(generator.choice(["no", "yes"], n_rows))
    return X, 0.05 * (X.age - 55) + 1.0 * (X.smoker == "yes") - 0.5


def slopes_of(card):
    return [rule for rule in card.rules if rule.slope]


@every_family
def test_a_smooth_effect_becomes_one_round_slope_of_the_true_size(family):
    card = card_for(family, *patients()).model_
    (rule,) = slopes_of(card)
    assert card.used_attributes == [0, 2] and card.n_conditions <= 4
    assert rule.slope.step in (1, 2, 3, 4, 5, 10) and rule.slope.low % rule.slope.step == 0
    assert rule.slope.low <= 40 and 80 <= rule.slope.high <= 90
    assert card.scale * rule.points / rule.slope.step == pytest.approx(0.05, rel=0.15)


@every_family
def test_a_bedside_score_keeps_its_total_and_its_limits(family):
    X, scores = patients(800)
    options = {"max_total": 7, "max_points": 4, "require": ["noise"], "monotone": {"age": 1}}
    fitted = card_for(family, X, scores, **options)
    noises = np.arange(-50, 51) / 10
    grid = pd.MultiIndex.from_product([noises, ["no", "yes"], range(10, 100)], names=["noise", "smoker", "age"])
    for card in fitted.front_:
        totals = card.points(grid.to_frame(index=False)).reshape(len(noises), 2, -1)
        assert 0 == totals.min() < totals.max() <= 7
        assert np.ptp(totals, axis=0).min() >= 1 and np.ptp(totals, axis=2).max() <= 4 and np.diff(totals).min() >= 0
        assert all(len(rule.conditions) <= 1 and not rule.slope for rule in card.rules)
    assert np.corrcoef(fitted.model_.points(X), scores)[0, 1] > 0.85


def test_a_table_that_turns_takes_only_its_own_range_of_the_total():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"pulse": generator.integers(40, 140, 4000), "fever": generator.integers(2, size=4000)})
    truth = 1 * ((X["pulse"] < 60) | (X["pulse"] >= 110)) + X["fever"]
    card = card_for("classes", X, 1.5 * truth - 1.5, max_total=2).model_
    np.testing.assert_array_equal(card.points(X), truth)


@every_family
def test_echoes_of_a_true_column_stay_off_the_card(family):
    generator = np.random.default_rng(5)
    true = generator.normal(size=(600, 2))
    X = pd.DataFrame(np.hstack([true, np.tile(true, 12) + generator.normal(size=(600, 24))])).add_prefix("x")
    used = card_for(family, X, true @ [0.9, -0.7], max_conditions=40).model_.used_attributes
    assert used[:2] == [0, 1] and len(used) <= 4


@every_family
def test_slopes_false_gives_steps_alone(family):
    front = card_for(family, *patients(600), slopes=False).front_
    assert front[-1].n_conditions > 3
    assert not any(map(slopes_of, front))


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_the_card_does_not_depend_on_the_unit(family):
    one, other = (card_for(family, *patients(500), unit=unit) for unit in (1.0, 1e-5))
    assert [card.structure for card in one.front_] == [card.structure for card in other.front_]
    assert [rule.points for rule in one.model_.rules] == [rule.points for rule in other.model_.rules]


@every_family
def test_a_count_of_two_is_a_repeated_row(family):
    X, scores = patients(300)
    counts = 1 + np.arange(300) % 2
    weighted = card_for(family, X, scores, weights=counts, weighting="counts").model_
    repeated = card_for(family, X, scores, repeats=np.arange(300).repeat(counts)[::-1]).model_
    assert weighted.n_conditions > 1
    np.testing.assert_allclose(weighted.distribution(X), repeated.distribution(X))


@every_family
def test_monotone_require_and_start_hold_with_missing_values_and_codes(family):
    X, scores = patients(1200)
    X["debt"] = np.random.default_rng(2).uniform(0, 100, len(X))
    scores += X.debt / 40 - 1.5 * X.debt.between(50, 70) - 1
    is_code, is_missing = np.arange(len(X)) % 10 == 0, np.arange(len(X)) % 10 == 1
    X["debt"] = X.debt.mask(is_code, -7).mask(is_missing)
    start = "for each 10 of age from 30 to 80"
    options = {"monotone": {"debt": 1}, "special": {"debt": [-7]}, "require": ["noise"], "start": start}
    fitted = card_for(family, X, np.where(is_code, 2.5, scores), **options)
    grid = X.iloc[[0] * 115].assign(debt=[-7, *range(-6, 108)])
    for card in fitted.front_:
        assert card.premise(card.rules[0]) == start and card.rules[0].points > 0
        assert 1 in card.used_attributes
        assert np.diff(card.points(grid)[1:]).min() >= 0
    totals = fitted.model_.points(grid)
    assert totals[0] > totals[1] < totals[-1]
    assert any(c.special == (-7,) for rule in fitted.model_.rules for c in rule.conditions)


@every_family
def test_a_missing_value_that_alone_matters_gets_no_bound(family):
    X, _ = patients(800)
    X["age"] = X.age.mask(X.smoker == "yes")
    card = card_for(family, X.drop(columns="smoker"), 2.0 * X.age.isna() - 1).model_
    missing, *present = card.points(X.iloc[[0] * 72].assign(age=[np.nan, *range(20, 91)]))
    assert card.used_attributes == [0] and np.ptp(present) < (missing - np.median(present)) / 4


def test_slopes_step_by_whole_days_and_by_ordered_labels():
    generator = np.random.default_rng(3)
    days, grades = generator.uniform(0, 200, 1500), generator.integers(0, 7, 1500)
    X = pd.DataFrame({"seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D").round("s")})
    X["grade"] = pd.Categorical.from_codes(grades, list("abcdefg"), ordered=True)
    card = card_for("normal", X, days / 40 + 0.6 * grades).model_
    seen, grade = sorted((rule.slope for rule in slopes_of(card)), key=lambda slope: slope.attribute)
    assert seen.step % 86_400_000 == 0 == seen.low % 86_400_000
    assert (grade.low, grade.high, grade.step) == (0, 6, 1)
    assert "from a to g" in str(card)


@pytest.mark.parametrize(
    ("labels", "is_ordered"),
    [("A1 A2 B1 B2 C1 C2 D1 D2", True), ("A B C D E F G H", True), ("art boat car debt farm gift home land", False)],
)
def test_only_grades_take_the_order_of_their_names(labels, is_ordered):
    codes = np.random.default_rng(0).integers(8, size=1500)
    card = card_for("classes", pd.DataFrame({"kind": np.array(labels.split())[codes]}), codes / 3 - 1).model_
    assert card.n_conditions and card.schema.attributes[0].ordered == is_ordered


def test_extreme_numbers_and_overdispersed_counts_buy_no_lines():
    generator = np.random.default_rng(4)
    sizes = []
    for _ in range(3):
        X = generator.normal(size=(500, 10))
        means = np.exp(1.5 * generator.normal(size=500))
        sizes.append(ScorecardRegressor(**QUICK).fit(X, means).model_.n_conditions)
        counts = generator.poisson(generator.gamma(0.5, 10, 500))
        sizes.append(ScorecardRegressor(family="poisson", **QUICK).fit(X, counts).model_.n_conditions)
    assert sum(sizes) <= 2


def test_a_code_gets_its_own_line_so_that_the_slope_can_be_whole():
    X, y = load(FIXTURES / "real-tables" / "codes-bureau.csv").to_pandas()
    card = ScorecardClassifier(validation=0).fit(X, y).model_
    premises = [card.premise(rule) for rule in card.rules]
    (rule,) = slopes_of(card)
    assert rule.slope.low < 55 and rule.slope.high > 85
    assert any(text.endswith("= -9") for text in premises)
    assert not any(text.startswith(("risk_estimate <", "risk_estimate >")) for text in premises)
