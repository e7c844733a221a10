"""Survival tables as people keep them, against what is known to be true of them."""

import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from helpers import FIXTURES, assert_refused
from truths.harness import Case, Trial
from truths.scenarios.survival import NAMES, worst_fifth

from pyweka_moea import InputError, InputWarning, RuleListSurvival, check, load, load_model, refit
from pyweka_moea.models.storage import loads

TABLES = FIXTURES / "real-tables"
QUICK = ("-l", "rulelist --validation 0 --max-conditions 1 --effort 0.05 --n-jobs 1")
STAGES = pd.DataFrame({"stage": ["early", "late"], "age": 60})
BY_STAGE = "IF stage = late THEN hazard ratio\nELSE hazard ratio"


def quick(**options):
    return RuleListSurvival(**{"validation": 0, "max_conditions": 1, "effort": 0.05, "n_jobs": 1} | options)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pyweka_moea.InputWarning")
@pytest.mark.parametrize("form", ["card", "list"])
@pytest.mark.parametrize("scenario", NAMES)
def test_each_fifth_of_the_risks_is_near_the_truth(scenario, form):
    trial = Trial(Case(scenario, "cox", form), validation=0, effort=0.15, max_conditions=8)
    assert worst_fifth(trial, 8000) < 0.05  # the worst of some fifteen, each with a sampling error of up to 0.02


@pytest.mark.slow
def test_waning_effects_give_a_card_no_false_joint_line():
    trial = Trial(Case("waning effects", "cox", "card"), 2, validation=0)
    assert trial.model.family.powers
    assert all(len(rule.attributes) <= 1 for rule in trial.model.rules)


@pytest.mark.parametrize(
    ("command", "refusal", "way_out", "printed"),
    [
        ("censor-flag --time days --event CNSR", "--positive 0", "--positive 0", "Event: CNSR = 0"),
        ("status-1-2 --time days --event status", "--positive 2", "--positive 2", "Event: status = 2"),
        ("coded-labels --time days --event OS_STATUS", None, "", "Event: OS_STATUS = 1:DECEASED"),
        ("duration --time days --event died", None, "", "by 365 days"),
        ("dates --time left --event died", "--origin", "--origin entered", "by 365 days (left)"),
        ("start-stop --time stop --event died", "--entry start", "--entry start", "Entry: start"),
        (
            "three-statuses --time days --event status",
            "--positive Dead with --competing Lost; the rest are censored. If none rules it out, give --competing none",
            "--positive Dead --competing none",
            "Competing: none",
        ),
    ],
)
def test_a_real_table_gives_the_true_risks_or_the_way_to_them(cli, tmp_path, command, refusal, way_out, printed):
    name, *flags = command.split()
    table, saved = TABLES / f"{name}.csv", tmp_path / "m.json"
    fit = ["fit", table, *flags, *QUICK, "--horizon", 365, "-o", saved]
    if refusal:
        assert_refused(cli(*fit), refusal)
    text = cli(*fit, *way_out.split()).out
    assert printed in text
    risks = load_model(saved).predict_risk(STAGES, 365)
    np.testing.assert_allclose(risks, [0.14, 0.45], atol=0.06)
    (tmp_path / "rules.txt").write_text(text, encoding="utf-8")
    for rules in (tmp_path / "rules.txt", saved):
        assert cli("refit", rules, table, "-o", tmp_path / "again.json").status == 0
        np.testing.assert_allclose(load_model(tmp_path / "again.json").predict_risk(STAGES, 365), risks, atol=2e-3)
    figures = check(saved, table).figures
    assert figures["observed_to_expected_at_365"] == pytest.approx(1, abs=0.03)


def test_whole_years_give_the_kaplan_meier_risks():
    rules = "Event: left\nTime: year\nHorizons: 1, 2\nIF plan = monthly THEN hazard ratio\nELSE hazard ratio"
    model = refit(rules, load(TABLES / "tied-times.csv")).model_
    np.testing.assert_allclose(model.predict_risk({"plan": "monthly"}, [1, 2]), [[0.64, 0.86]], atol=0.01)


def test_censored_rows_with_no_time_are_refused_but_a_few_gaps_are_not(cli, patients):
    ran = cli("fit", TABLES / "blank-time.csv", "--time", "days", "--event", "died")
    assert_refused(ran, "223 of the 223 censored rows have no time in 'days'")
    y = patients[["died", "days"]].assign(days=patients["days"].mask(patients.index % 9 == 0))
    with pytest.warns(InputWarning, match="left out: 56"):
        quick().fit(patients[["stage"]], y)


@pytest.fixture(scope="module")
def patients():
    table = pd.read_csv(TABLES / "status-1-2.csv")
    return table.assign(died=table.pop("status") - 1)


def test_python_takes_durations_dates_and_labels_in_either_order(patients):
    X, days = patients[["stage"]], pd.to_timedelta(patients["days"], unit="D")
    plain = refit(BY_STAGE, X, patients[["died", "days"]])
    labels, born = patients["died"].map({0: "home", 1: "relapse"}), pd.Timestamp("2001-01-01") + days[::-1].to_numpy()
    for inputs, y, options in [
        (X, {"time": days, "event": patients["died"] == 1}, {}),
        (X, {"state": labels, "time": patients["days"]}, {"positive": "relapse"}),
        (X, {"time": patients["days"], "censored": 1 - patients["died"]}, {"positive": 0}),
        (X.assign(born=born), {"event": patients["died"], "left": born + days}, {"origin": "born"}),
    ]:
        fitted = quick(**options).fit(inputs, pd.DataFrame(y))
        np.testing.assert_allclose(fitted.predict_risk(STAGES, 365), plain.predict_risk(STAGES, 365))
        assert fitted.score(inputs, pd.DataFrame(y)) == pytest.approx(0.66, abs=0.01)
    with pytest.raises(InputError, match="positive='0' or positive='1'"):
        quick().fit(X, pd.DataFrame({"is_alive": patients["died"] == 0, "time": days}))


def test_under_value_labels_the_event_is_the_one_coded_1(cli, tmp_path, patients):
    labels = {"died": {0: "Stayed", 1: "Moved"}}
    pyreadstat.write_sav(patients.astype({"died": float}), str(tmp_path / "t.sav"), variable_value_labels=labels)
    assert "Event: died = Moved" in cli("fit", tmp_path / "t.sav", "--time", "days", "--event", "died", *QUICK).out


@pytest.mark.parametrize("name", ["time", "event"])
def test_a_predictor_may_have_the_name_of_an_outcome(patients, name):
    X, y = patients[["stage"]].set_axis([name], axis=1), patients[["died", "days"]].set_axis(["event", "time"], axis=1)
    fitted = quick().fit(X, y)
    assert fitted.score(X, y) == check(fitted, X, y).figures["concordance"] == pytest.approx(0.66, abs=0.01)


def test_spells_are_found_by_their_subject_whatever_their_names_and_order():
    spells = pd.read_csv(TABLES / "start-stop.csv").rename(columns={"start": "since"}).sample(frac=1, random_state=0)
    X, y = spells[["id", "stage", "since"]], spells[["died", "stop"]]
    with pytest.raises(InputError, match='give entry="since"$'):
        quick().fit(X, y)
    with pytest.raises(InputError, match="must be on the same clock"):
        quick(entry="since").fit(X.assign(since=X["since"] + 5000), y)
    counts = [rule.counts for rule in quick(entry="since", group="id").fit(X, y).model_.rules]
    np.testing.assert_allclose(np.sum(counts, axis=0)[:2], [len(y), y["died"].sum()])


def test_the_curves_keep_a_large_jump_start_from_1_and_come_from_a_file_too(tmp_path):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"stage": generator.choice(["early", "late"], 3000)})
    times = generator.exponential(1000, 3000)
    times = np.where((times > 730) & (generator.random(3000) < 0.4), 730, times)
    fitted = quick(horizons=[100]).fit(X, pd.DataFrame({"event": times < 1500, "time": times.clip(max=1500)}))
    fitted.save(tmp_path / "m.json")
    at = [0, 1e-6, 729.9, 730, 1500]
    for model in (fitted, load_model(tmp_path / "m.json")):
        (curve,) = model.predict_survival_function(X[:1])
        np.testing.assert_allclose(curve(at), [1, 1, *(np.mean(times > time) for time in at[2:])], atol=0.005)
        np.testing.assert_allclose(1 - curve(at), model.predict_risk(X[:1], at)[0])


@pytest.fixture(scope="module")
def crossing():
    """Surgery kills early and then protects. The stage has one hazard ratio throughout."""
    generator = np.random.default_rng(1)
    X = pd.DataFrame(
        {"arm": generator.choice(["drug", "surgery"], 3000), "stage": generator.choice(STAGES["stage"], 3000)}
    )
    shapes, ratios = np.where(X["arm"] == "surgery", 0.4, 1.6), np.where(X["stage"] == "late", 1.5, 0.5)
    times = 365 * generator.exponential(1 / ratios) ** (1 / shapes)
    true = 1 - np.exp(-ratios[:, None] * (np.array([90, 365, 730]) / 365) ** shapes[:, None])
    return X, pd.DataFrame({"died": times < 1000, "days": times.clip(max=1000)}), true


CROSSING_CARD = "+1 arm = surgery\n+4 stage = late"


@pytest.mark.filterwarnings("ignore:.*reverses over time")
def test_risks_follow_crossing_hazards_and_are_what_the_formula_prints(crossing):
    X, y, true = crossing
    front = refit(CROSSING_CARD, X, y, horizons=[90, 365, 730])
    card, risks = front.model_, front.predict_risk(X, [90, 365, 730])
    np.testing.assert_allclose(risks, true, atol=0.04)
    np.testing.assert_array_equal(loads(front.json_text(), "").model_.distribution(X)[:, 1:], risks)
    np.testing.assert_allclose(refit(str(front), X, y).predict_risk(X, [90, 365, 730]), risks)
    assert (np.diff(front.predict_survival_function(X[:20], return_array=True)) <= 0).all()
    text = str(card).replace("\n# ", " ")
    hazards, powers = np.array(re.findall(r"([\d.]+) \* hazard ratio\^(-?[\d.]+)", text), float).T
    factors = np.array(re.search(r"(\d+\.\d\d), (\d+\.\d\d), (\d+\.\d\d)", text).groups(), float)
    least = card.points(X).argmin()
    terms = factors * hazards * np.exp(card.predict(X)[least]) ** powers
    np.testing.assert_allclose(1 - np.exp(-terms.cumsum()), risks[least])


@pytest.mark.parametrize(
    "rules", [CROSSING_CARD, "IF stage = late THEN hazard ratio\nIF arm = surgery THEN hazard ratio"]
)
def test_only_the_line_that_reverses_is_named(crossing, rules):
    X, y, _ = crossing
    with pytest.warns(InputWarning) as notes:
        front = refit(rules, X, y)
    (note,) = [str(note.message) for note in notes]
    assert "`arm = surgery` reverses over time: it raises the hazard up to" in note
    assert "`arm = surgery` reverses over time" in str(check(front, X, y))


def test_monotone_keeps_one_hazard_ratio_and_so_the_order_of_the_risks(crossing):
    X, y, _ = crossing
    X = (X[["arm"]] == "surgery") * 1.0
    with pytest.warns(InputWarning, match="reverses over time"):
        fitted = quick(monotone={"arm": -1}, require=["arm"], horizons=[90, 730]).fit(X, y)
        again = refit(str(fitted.model_), X, y)
    for model in (fitted, again):
        assert (np.diff(model.predict_risk(pd.DataFrame({"arm": [0, 1]}), [90, 730]), axis=0) <= 0).all()


def test_an_effect_that_cancels_is_named_and_a_list_that_requires_it_follows_it(crossing):
    X, y, true = crossing
    with pytest.warns(InputWarning, match="'arm' reverses over time, and no line uses it"):
        quick().fit(X, y)
    with pytest.warns(InputWarning, match="reverses over time"):
        fitted = quick(require=["arm"], horizons=[90, 365, 730]).fit(X, y)
    errors = pd.DataFrame(fitted.predict_risk(X, [90, 365, 730]) - true).groupby(X["arm"]).mean()
    assert errors.abs().max(axis=None) < 0.03


@pytest.mark.filterwarnings("ignore:.*reverses over time")
def test_shrinkage_draws_each_horizons_risks_together_about_their_mean(crossing):
    X, y, _ = crossing
    card = refit(CROSSING_CARD, X, y, horizons=[90, 365, 730]).model_
    before, after = (model.distribution(X)[:, 1:] for model in (card, card.shrunk(0.4)))
    assert (after.std(axis=0) < 0.9 * before.std(axis=0)).all()
    np.testing.assert_allclose(after.mean(axis=0), before.mean(axis=0), atol=0.04)
