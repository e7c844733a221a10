"""`check` for every family, by groups, without outcomes, and its verdict, on simulations with a known truth."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import assert_refused
from sklearn import metrics
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import kaplan_meier_estimator

from pyweka_moea import InputError, check, refit
from pyweka_moea.models.held_out import HeldOut

FAMILIES = {
    "classes": {},
    "normal": {"family": "normal"},
    "poisson": {"family": "poisson", "exposure": "years"},
    "cox": {"horizons": [1, 2]},
    "tweedie": {"family": "tweedie", "exposure": "years"},
    "ordinal": {"family": "ordinal"},
}
NOUNS = {"classes": "risk", "normal": "mean", "poisson": "rate", "cox": "hazard ratio"}
NOUNS |= {"tweedie": "mean", "ordinal": "odds ratio"}
FORMS = ["card", "list"]


def simulated(family, seed, n_rows=1500, strength=1.0, lift=0.0):
    """`lift` is added to the score of the smokers."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"age": generator.integers(20, 80, n_rows), "smokes": generator.choice(["no", "yes"], n_rows)})
    X["sex"] = generator.choice(["f", "m"], n_rows, p=[0.6, 0.4])
    X["years"] = generator.uniform(0.5, 2, n_rows).round(2)
    score = strength * (0.3 * ((X["age"] - 20) // 10).clip(upper=5) + 0.6 * (X["smokes"] == "yes") - 1) - 1
    score = (score + lift * (X["smokes"] == "yes")).to_numpy()
    if family == "cox":
        failure, censoring = generator.exponential(np.exp(-score)), generator.exponential(5, n_rows)
        return X, pd.DataFrame({"died": failure < censoring, "time": np.minimum(failure, censoring).round(2) + 0.01})
    outcomes = {
        "classes": 1 * (generator.logistic(size=n_rows) < score),
        "normal": 100 + 20 * (score + generator.normal(size=n_rows)),
        "poisson": generator.poisson(X["years"] * np.exp(score)),
    }
    outcomes["tweedie"] = (100 * generator.gamma(3 * outcomes["poisson"])).round(2)
    outcomes["ordinal"] = np.digitize(score + generator.logistic(size=n_rows), [-1.5, -0.5, 0.5])
    return X, pd.Series(outcomes[family], name="outcome")


@cache
def _model_of(family, form, seed):
    noun = NOUNS[family]
    texts = {
        "card": "+1 for each 10 of age from 20 to 70\n+2 smokes = yes",
        "list": f"IF smokes = yes AND age >= 50 THEN {noun}\nIF smokes = yes THEN {noun}\nIF age >= 50 THEN {noun}",
    }
    return refit(texts[form], *simulated(family, seed), **FAMILIES[family])


def model_of(family, form, seed=0):
    return replace(_model_of(family, form, seed))


def validated(front, X, y):
    """With these rows' figures as the ones that the fit expected."""
    figures = {name: value for name, value in check(front, X, y).figures.items() if value == value}
    return replace(front, front_=[replace(front.model_, held_out=HeldOut(5, figures))])


@pytest.mark.parametrize("form", FORMS)
def test_figures_of_a_number_and_a_count_equal_scikit_learns_and_statsmodels(form):
    model, (X, y) = model_of("normal", form), simulated("normal", 1)
    figures, means = check(model, X, y).figures, model.predict(X)
    assert figures["r2"] == pytest.approx(metrics.r2_score(y, means))
    assert figures["mae"] == pytest.approx(metrics.mean_absolute_error(y, means))
    assert figures["calibration_slope"] == pytest.approx(sm.OLS(y, sm.add_constant(means)).fit().params.iloc[1])
    model, (X, y) = model_of("poisson", form), simulated("poisson", 1)
    report, counts = check(model, X, y), model.predict(X)
    assert report.figures["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, counts))
    assert report.figures["observed_to_expected"] == pytest.approx(y.sum() / counts.sum())
    assert report.confusion is None and report.decision_curve.empty


@pytest.mark.parametrize("form", FORMS)
def test_figures_and_bands_of_survival_equal_scikit_survivals(form):
    model, (X, y) = model_of("cox", form), simulated("cox", 1)
    report, scores = check(model, X, y), model.predict(X)
    assert report.figures["concordance"] == pytest.approx(concordance_index_censored(y["died"], y["time"], scores)[0])
    slope = sm.PHReg(y["time"], scores, y["died"], ties="efron").fit().params[0]
    assert report.figures["calibration_slope"] == pytest.approx(slope, rel=1e-4)
    lowest = report.calibration.query("horizon == 2").iloc[0]
    rows = np.argsort(scores, kind="stable")[: int(lowest["rows"])]
    times, survival = kaplan_meier_estimator(y["died"][rows], y["time"][rows])
    assert lowest["observed"] == pytest.approx(1 - survival[times <= 2][-1])
    assert lowest["expected"] == pytest.approx(model.model_.predict_risk(X, 2)[rows].mean())
    assert set(report.decision_curve["horizon"]) == {1, 2}


def is_failed(report):
    return "does not hold" in report.verdict


def test_chance_alone_seldom_flags_a_model_on_new_rows():
    cases = product(FAMILIES, FORMS, range(3))
    reports = [check(model_of(family, form, seed), *simulated(family, 100 + seed)) for family, form, seed in cases]
    assert sum(map(is_failed, reports)) <= 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_new_mix_of_rows_is_drift_and_no_rule_fails(family):
    X, y = simulated(family, 1, 8000)
    is_kept = ((X["age"] >= 60) | ((X["smokes"] == "yes") & (X.index % 4 == 0))).to_numpy()
    report = check(model_of(family, "card"), X[is_kept], y[is_kept])
    assert not is_failed(report) and not report.rules["flagged"].any() and report.drift.loc["age", "flagged"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("family", FAMILIES)
def test_a_doubled_effect_is_flagged_and_blamed_on_its_own_rules(family, form):
    changed = check(model_of(family, form), *simulated(family, 1, 2000, lift=np.log(2)))
    smokers = changed.rules["conditions"].str.contains("smokes")
    assert changed.rules["flagged"][smokers].any() and is_failed(changed)
    assert not changed.rules["flagged"][~smokers].any()
    name = "The line `smokes yes` no" if form == "card" else ": smokes = yes"
    assert any(name in flag for flag in changed.flags)
    assert json.loads(changed.json_text())["flags"] == changed.flags


@pytest.mark.parametrize("family", ["classes", "normal", "poisson", "cox"])
def test_a_lines_points_here_are_a_regressions_and_its_expected_rate_is_the_models(family):
    card, (X, y) = model_of(family, "card").model_, simulated(family, 1, lift=-1.0)
    rules = check(card, X, y).rules.set_index("conditions")
    design = pd.DataFrame({"age": ((X["age"] - 20) // 10).clip(upper=5), "smokes": 1.0 * (X["smokes"] == "yes")})
    regressions = {
        "classes": lambda: sm.GLM(y, sm.add_constant(design), sm.families.Binomial()),
        "normal": lambda: sm.OLS(y, sm.add_constant(design)),
        "poisson": lambda: sm.GLM(y, sm.add_constant(design), sm.families.Poisson(), exposure=X["years"].to_numpy()),
        "cox": lambda: sm.PHReg(y["time"], design, y["died"], ties="efron"),
    }
    coefficients = np.asarray(regressions[family]().fit().params)[-2:]
    tolerance = 0.05 if family == "cox" else 1e-3  # the baseline keeps the shape that it had in training
    assert (rules["points_here"] * card.scale).tolist() == pytest.approx(coefficients, rel=tolerance)
    smokers = X[X["smokes"] == "yes"]
    outputs = card.distribution(smokers)[:, {"classes": 1, "cox": 2}.get(family, 0)]
    expected = np.average(outputs, weights=smokers["years"] if family == "poisson" else None)
    assert rules.loc["smokes = yes", "expected"] == pytest.approx(expected)


def test_a_model_that_was_miscalibrated_in_its_fit_too_does_not_hold():
    model = validated(model_of("poisson", "card"), *simulated("poisson", 1, lift=0.4))
    report = check(model, *simulated("poisson", 2, lift=0.4))
    assert report.held_out["observed_to_expected"] > 1.2 and "predictions are too low" in report.flags[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_subgroup_in_which_the_model_fails_is_flagged(family):
    model, (X, y) = model_of(family, "card"), simulated(family, 1, 3000)
    other_X, other_y = simulated(family, 2, 200, strength=-2.0)
    X = pd.concat([X.assign(site=X["sex"]), other_X.assign(site="east")], ignore_index=True)
    report = check(model, X, pd.concat([y, other_y], ignore_index=True), by="site")
    (flag,) = (flag for flag in report.flags if flag.startswith("Where"))
    assert flag.startswith("Where site is east (200 rows), the predictions rank the rows backwards")
    assert is_failed(report) and "PSI" not in str(report).partition("By site")[2]


def test_ranges_that_fail_in_one_group_and_a_class_model_that_ranks_backwards_are_flagged():
    X, y = simulated("normal", 1, 3000)
    is_noisy = (X.index % 8 == 0).astype(int)
    y = y + 50 * is_noisy * np.random.default_rng(0).normal(size=3000)
    report = check(model_of("normal", "card"), X, y, by=is_noisy)
    assert report.verdict == "The model does not hold in every group of these rows."
    assert report.flags[0].startswith("Where group is 1 (375 rows), the ranges are too narrow")
    X, y = simulated("classes", 0, strength=3.0)
    model = refit("IF smokes = yes AND age >= 50 THEN 1\nELSE 0", X, y)
    flags = check(model, X, y.where(X.index % 5 > 0, 1 - y), by=X.index % 5).flags
    assert any(flag.startswith("Where group is 0") and "worse than chance" in flag for flag in flags)


def test_the_verdict_follows_the_figures_whichever_class_is_asked_about():
    model = validated(model_of("classes", "card"), *simulated("classes", 1))
    assert "The fit expected" in str(check(model, *simulated("classes", 2)))
    assert "no held-out figures" in str(check(model_of("classes", "card"), *simulated("classes", 2)))
    weaker = simulated("classes", 2, strength=0.3)
    flags = check(model, *weaker).flags
    assert flags[0].startswith("ROC area") and "the fit expected" in flags[0] and "too extreme" in flags[1]
    other = check(model, *weaker, positive=0)
    assert other.flags == flags and "roc_area" in other.held_out and "sensitivity" not in other.held_out
    X, y = simulated("classes", 2)
    rarer = y.where(np.arange(len(y)) % 3 > 0, 0)
    assert check(model, X, rarer).flags[0].startswith("The predictions are too high")


@pytest.mark.parametrize("family", FAMILIES)
def test_weights_and_subjects_count_as_independent_rows(family):
    model, (X, y) = model_of(family, "list"), simulated(family, 1, 300)
    plain = check(model, X, y)
    rows = np.repeat(np.arange(300), 8)
    surveyed = check(model, X.assign(people=3500), y, weight="people")
    repeated = check(model, X.assign(patient=X.index).iloc[rows], y.iloc[rows], group="patient")
    sizes = {name: plain.figures[name] for name in ("rows", "events") if name in plain.figures}
    values = [name for name in plain.figures if not name.endswith(("_low", "_high"))]
    for report, slack in (surveyed, 1e-6), (repeated, 0.01):  # an interval allows for the subjects' being few
        figures = pd.Series(report.figures | sizes)
        assert figures[values].tolist() == pytest.approx([plain.figures[name] for name in values], nan_ok=True)
        assert figures.to_dict() == pytest.approx(plain.figures, rel=slack, abs=slack, nan_ok=True)
        ends = [one.rules[["low", "high"]].to_numpy() for one in (report, plain)]
        assert ends[0] == pytest.approx(ends[1], rel=3 * slack)
        assert report.drift["shift_by_chance"].tolist() == pytest.approx(plain.drift["shift_by_chance"].tolist())
    assert "sampling weights, and are worth 300 independent rows" in str(surveyed) and "subjects" in str(repeated)
    counted = check(model, X, y, sample_weight=np.full(300, 3500), weighting="counts")
    assert counted.figures["effective_rows"] == pytest.approx(300 * 3500)


def test_class_weights_do_not_count_as_miscalibration():
    model = refit("+1 age >= 50\n+1 smokes = yes\nClass weights: 1 5", *simulated("classes", 0))
    report = check(model, *simulated("classes", 1))
    assert report.flags == [] and 0.9 < report.figures["observed_to_expected"] < 1.1
    at_a_sixth = np.interp(1 / 6, report.decision_curve["threshold"], report.decision_curve["net_benefit"])
    assert report.figures["net_benefit"] == pytest.approx(at_a_sixth, abs=0.005)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_groups_figures_are_those_of_its_rows(family):
    model, (X, y) = model_of(family, "card"), simulated(family, 1, 400)
    model.choose_threshold(probability=0.3 if family == "classes" else None)
    groups = check(model, X, y, by="sex").groups
    assert groups.equals(check(model, X.drop(columns="sex"), y, by=X["sex"].to_numpy()).groups)
    men = (X["sex"] == "m").to_numpy()
    alone = check(model, X[men], y[men]).figures | dict.fromkeys(["shift", "shift_by_chance", "moved"], np.nan)
    assert groups.loc["m", list(alone)].to_dict() == pytest.approx(alone, nan_ok=True)
    output = {"cox": 2, "ordinal": 3}.get(family, 0)
    amounts = model.predict(X) if family == "classes" else model.model_.distribution(X)[:, output]
    assert groups["ratio"].tolist() == pytest.approx([1, amounts[men].mean() / amounts[~men].mean()])
    assert groups.loc["m", "ratio_low"] < groups.loc["m", "ratio"] < groups.loc["m", "ratio_high"]
    assert check(model, X, by="sex").groups["ratio"].tolist() == pytest.approx(groups["ratio"].tolist())


def test_dates_become_periods_and_many_numbers_ranges():
    model, (X, y) = model_of("classes", "card"), simulated("classes", 1, 600)
    opened = pd.Series(pd.date_range("2023-01-01", periods=600, freq="D", tz="Asia/Tokyo")).mask(X.index == 7)
    groups = check(model, X.assign(opened=opened), y, by="opened").groups
    assert groups["shift"].notna().all()
    assert groups["rows"].iloc[[0, 1, -1]].to_dict() == {"2023-01": 30, "2023-02": 28, "(missing)": 1}
    by_age = check(model, X, y, by="age").groups
    assert len(by_age) == 5 and by_age["rows"].iloc[0] == len(X.query(f"age {by_age.index[0]}"))
    for by, words in [("sxe", "did you mean 'sex'"), ([1, 2], "each of the 600"), (X.index.astype(str), "600 values")]:
        with pytest.raises(InputError, match=words):
            check(model, X, y, by=by)


@pytest.mark.parametrize(("family", "form"), list(zip(FAMILIES, FORMS * 3, strict=True)))
def test_rows_without_outcomes_show_their_drift(family, form):
    model, (X, y) = model_of(family, form), simulated(family, 1)
    same = check(model, X)
    assert same.flags == [] and set(same.drift.index) == {"age", "smokes"} and "only drift" in str(same)
    assert same.drift.equals(check(model, X, y).drift)
    older = check(model, X.assign(age=X["age"] + 20))
    assert older.drift["flagged"].to_dict() == {"age": True, "smokes": False} and older.figures["shift"] > 0.25
    vapes = check(model, X.assign(smokes=X["smokes"].where(X.index % 10 > 0, "vapes")))
    assert vapes.drift.loc["smokes", ["new_labels", "missing"]].tolist() == pytest.approx([0.1, 0])
    assert any("such as 'vapes'" in flag for flag in vapes.flags)


def test_a_wholly_missing_attribute_is_flagged_even_in_a_model_of_an_earlier_release():
    model, (X, y) = model_of("classes", "card"), simulated("classes", 1, 60)
    for front in model, model.with_schema(replace(model.model_.schema, profiles={})):
        report = check(front, X.assign(age=np.nan), y)
        assert "'age' is missing in every row" in str(report) and "holds on" not in report.verdict


def test_the_exit_status_tells_a_scheduled_job(cli, tmp_path):
    model, rows = tmp_path / "model.json", tmp_path / "rows.csv"
    model_of("classes", "card").save(model)
    X, y = simulated("classes", 1)
    for table, status in [(X, 0), (X.assign(outcome=y), 0), (X.assign(age=79), 3), (X.assign(outcome=1 - y), 3)]:
        table.to_csv(rows, index=False)
        ran = cli("check", model, rows, "--by", "sex", "--fail-on-flags")
        assert ran.status == status and "By sex" in ran.out
    assert cli("check", model, rows).status == 0
    assert_refused(cli("check", model, rows, "--weight", "sex"), "cannot weight by 'sex'")
    assert cli("check", "--help").out.startswith("Example:\n  pyweka-moea check")
    X[:0].to_csv(rows, index=False)
    assert_refused(cli("check", model, rows), "no rows")
