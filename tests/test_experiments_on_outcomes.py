"""Comparisons on a number, a count and a time to an event."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import arff, assert_refused
from in_process import in_process  # noqa: F401
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import KFold, cross_validate

from pyweka_moea import Experiment, InputError, InputWarning, RuleListSurvival, as_weka, load, load_results
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]
CARS, CLAIMS, CANCER = arff("auto-mpg"), arff("claims"), arff("breast-gbsg")
OURS = ["scorecard --effort 0.2 --validation 0", "rulelist --effort 0.1 --validation 0"]


@pytest.mark.parametrize("learner", ["M5P", "LinearRegression", OURS[0]])
def test_evaluate_gives_wekas_figures_for_a_number(cli, learner):
    data = to_instances(load(CARS))
    wekas = java("weka.classifiers.Evaluation")(data)
    wekas.crossValidateModel(java_classifier(learner), data, 3, java("java.util.Random")(1))
    (row,) = json.loads(cli("evaluate", CARS, "-l", learner, "--on", "cv:3", "--json", "--summary").out)
    names = "correlation", "mae", "rmse", "relative_absolute_error", "root_relative_squared_error"
    expected = [wekas.correlationCoefficient(), wekas.meanAbsoluteError(), wekas.rootMeanSquaredError()]
    expected += [wekas.relativeAbsoluteError(), wekas.rootRelativeSquaredError()]
    assert [row[name] for name in names] == pytest.approx(expected)
    assert wekas.toSummaryString("", False) in row["summary"]


def test_every_fold_equals_wekas_own_regression_experiment(tmp_path, capfd):
    learners, output = ["ZeroR", "LinearRegression", "REPTree"], str(tmp_path / "weka.arff")
    classifiers = list(map(as_weka, learners))
    from weka.experiments import SimpleCrossValidationExperiment

    wekas = SimpleCrossValidationExperiment(
        [str(CARS)], classifiers, classification=False, runs=1, folds=3, result=output
    )
    wekas.setup()
    wekas.run()
    capfd.readouterr()
    theirs, ours = load_results(output), Experiment([CARS], learners, on="cv:3", runs=1).run(tmp_path / "r.arff")
    assert not capfd.readouterr().err
    columns = [name for name in theirs.to_pandas().dropna(axis=1) if "time" not in name.lower() and name != "Summary"]
    columns.remove("Dataset")
    assert {"Key_Scheme_options", "Correlation_coefficient", "Relative_absolute_error"} < set(columns)
    frames = (each.to_pandas().sort_values(["Learner", "Key_Fold"], ignore_index=True) for each in (ours, theirs))
    pd.testing.assert_frame_equal(*(frame[columns] for frame in frames), atol=1e-5)
    table = java("weka.core.Instances")(java("java.io.FileReader")(str(tmp_path / "r.arff")))
    assert table.attribute("Root_mean_squared_error").isNumeric()
    best = theirs.to_pandas().groupby("Learner")["Root_mean_squared_error"].mean().idxmin()
    assert str(ours).startswith(f"{best} is best on auto-mpg")


def test_a_regressor_has_scikit_learns_figures(tmp_path):
    X, y = load(CARS).to_pandas()
    X, folds = X.select_dtypes("number"), KFold(3, shuffle=True, random_state=0)
    scorers = {"R2": "r2", "Mean_absolute_error": "neg_mean_absolute_error"}
    theirs = cross_validate(Ridge(), X, y, cv=folds, scoring=scorers)
    results = Experiment({"cars": (X, y)}, [Ridge()], on=folds).run(tmp_path / "r.arff")
    for column in scorers:
        assert results.to_pandas()[column].tolist() == pytest.approx(abs(theirs[f"test_{column}"]))
    rows = load_results(tmp_path / "r.arff").predictions()
    assert rows["Actual"].tolist() == y[rows["Row"]].tolist()


@pytest.mark.slow
def test_our_fronts_for_a_number_are_held_out_and_reported(tmp_path):
    results = Experiment([CARS], [*OURS, "ZeroR"], on="cv:2", runs=1).run()
    chosen = results.held_out_fronts().query("Chosen")["Root_mean_squared_error"]
    assert chosen.tolist() == pytest.approx(results.to_pandas()["Root_mean_squared_error"][:4].tolist())
    rows = results.predictions().query("Learner == @OURS[0] and Fold == 1")
    assert results.to_pandas()["Range_coverage"][0] == rows["Actual"].between(rows["low"], rows["high"]).mean()
    results.report(tmp_path / "r.html")
    assert "RMSE, held out" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("learner", ["ZeroR", PoissonRegressor(alpha=0, solver="newton-cholesky"), *OURS], ids=str)
def test_a_count_is_judged_by_its_deviance(learner):
    X, y = load(CLAIMS).to_pandas()
    X = X.select_dtypes("number")
    results = Experiment([(X, y)], [learner], on="split:66", runs=1, exposure="years").run()
    rows = results.predictions()
    assert results.to_pandas()["Serialized_Model_Size"][0] > 0
    assert rows["Exposure"].tolist() == X["years"][rows["Row"]].tolist()
    assert results.to_pandas()["Deviance"][0] == pytest.approx(
        metrics.mean_poisson_deviance(rows["Actual"], rows["Predicted"])
    )
    assert rows["Predicted"].sum() == pytest.approx(rows["Actual"].sum(), rel=0.15)
    if learner == "ZeroR":
        assert rows["rate"].tolist() == pytest.approx(
            [y.drop(rows["Row"]).sum() / X["years"].drop(rows["Row"]).sum()] * len(rows)
        )


@pytest.mark.parametrize("learner", ["sksurv.linear_model.CoxPHSurvivalAnalysis", *OURS])
def test_survival_is_judged_as_scikit_survival_does(learner):
    from sksurv.metrics import concordance_index_censored

    results = Experiment([CANCER], [learner], on="split:66", runs=1, time="time", event="event", horizons=[730]).run()
    rows, (figures,) = results.predictions(), results.to_pandas().itertuples()
    assert figures.Concordance == pytest.approx(
        concordance_index_censored(rows["Actual"] > 0, rows["Time"], rows["Predicted"])[0]
    )
    assert 0.55 < figures.Concordance < 0.8  # more, and the time would have been an input
    assert figures.Observed_to_expected_at_730 == pytest.approx(1, abs=0.3)
    assert "Harrell's C, held out" in str(results)


def test_a_structured_y_is_a_time_to_an_event():
    X, event = load(CANCER).to_pandas()
    y = np.rec.fromarrays([event > 0, X.pop("time")], names="died,days")
    with pytest.warns(InputWarning, match="JRip failed on table: Weka's learners cannot learn a time to an event"):
        results = Experiment([(X, y)], ["JRip", "sksurv.tree.SurvivalTree --max-depth 2"], on="cv:2", runs=1).run()
    assert results.to_pandas()["Concordance"].between(0.55, 0.8).all()


def test_entry_times_and_competing_events_reach_our_learners_and_the_figures():
    X, event = load(CANCER).to_pandas()
    generator = np.random.default_rng(0)
    status = np.where(event > 0, generator.choice(["relapse", "died"], len(X), p=[0.7, 0.3]), "well")
    y = pd.DataFrame({"status": status, "time": X.pop("time")})
    X["start"] = np.floor(y["time"] * generator.uniform(0, 0.5, len(X)))
    train, test = (
        (X[rows].reset_index(drop=True), y[rows].reset_index(drop=True)) for rows in (X.index < 400, X.index >= 400)
    )
    ours = RuleListSurvival(effort=0.1, validation=0, positive="relapse", random_state=1)
    outcome = {"competing": ["died"], "entry": "start", "horizons": [730]}
    with pytest.warns(InputWarning, match="it cannot take entry times"):
        results = Experiment([train], [ours, "sksurv.tree.SurvivalTree"], on=test, **outcome).run()
    rows, fitted = results.predictions(), ours.set_params(**outcome).fit(*train)
    assert rows["Entry"].tolist() == test[0]["start"].tolist()
    np.testing.assert_allclose(rows.iloc[:, 7], np.ravel(fitted.predict_risk(test[0], 730)))
    assert results.to_pandas()["Concordance"][0] == pytest.approx(fitted.score(*test))


@pytest.mark.parametrize(
    ("table", "outcome", "peer"),
    [
        (CANCER, {"time": "time", "event": "event"}, "sksurv.linear_model.CoxPHSurvivalAnalysis --alpha 1e-6"),
        (CLAIMS, {"exposure": "years"}, "LinearRegression -S 1"),
    ],
)
def test_a_filter_leaves_times_and_exposures_alone(table, outcome, peer):
    """A linear model is the same on standardized inputs, and ours then has its cuts among small numbers."""
    plain, filtered = (
        Experiment([table], [peer, OURS[1]], on="split:66", runs=1, filter=text, **outcome).run()
        for text in (None, "Standardize")
    )
    figure = "Concordance" if "time" in outcome else "Deviance"
    assert filtered.to_pandas()[figure][0] == pytest.approx(plain.to_pandas()[figure][0], rel=1e-3)
    assert filtered.to_pandas()[figure][1] == pytest.approx(plain.to_pandas()[figure][1], rel=0.1)
    assert list(filtered.models.values())[1] != list(plain.models.values())[1]


def test_ordered_classes_have_their_own_figures_for_every_learner(cli, tmp_path):
    generator = np.random.default_rng(0)
    x = generator.normal(size=300)
    codes = np.digitize(x + generator.normal(size=300), [-1, 0, 1])
    grades = pd.Categorical.from_codes(codes + (codes > 1), ["poor", "fair", "unused", "good", "best"], ordered=True)
    learners = [OURS[0], f"{OURS[1]} --objective mcc", "hider --generations 5", "NaiveBayes", LogisticRegression()]
    results = Experiment([pd.DataFrame({"x": x, "grade": grades})], learners, on="split:66", runs=1).run()
    assert [front.model_.schema.family for front in results.fronts.values()] == ["ordinal", "classes", "classes"]
    frame, rows = results.to_pandas(), results.predictions().groupby("Learner", sort=False)
    seen = ["poor", "fair", "good", "best"]
    for (_, own), fold in zip(rows, frame.itertuples(), strict=True):
        below = own[[f"probability_{label}" for label in seen]].cumsum(axis=1).to_numpy()
        was_below = own["Actual"].astype(str).map(seen.index).to_numpy()[:, None] <= np.arange(4)
        assert fold.Ranked_probability_score == pytest.approx(np.mean((below - was_below)[:, :3] ** 2))
    assert frame["Serialized_Model_Size"].notna().all()
    assert results.held_out_fronts()["Ranked_probability_score"].notna().all()
    results.report(tmp_path / "r.txt")
    assert "Ranked probability score" in (tmp_path / "r.txt").read_text(encoding="utf-8")
    pd.DataFrame({"x": x, "y": np.array(["low", "medium", "medium", "high"])[codes]}).to_csv(
        tmp_path / "t.csv", index=False
    )
    flags = tmp_path / "t.csv", "-l", OURS[0], "-l", "NaiveBayes", "--order", "y=low,medium,high", "--on", "split:66"
    assert all(row["concordance"] > 0.7 for row in json.loads(cli("evaluate", *flags, "--json").out))
    assert "RPS" in cli("evaluate", *flags).out


def test_an_impossible_target_is_left_out_for_every_learner():
    X, y = load(CARS).to_pandas()
    with pytest.warns(InputWarning, match="9999"):
        results = Experiment([(X, y.mask(y.index % 80 == 0, 9999))], "LinearRegression", on="cv:2", runs=1).run()
    assert results.to_pandas()["Root_mean_squared_error"].max() < 5


def test_a_number_and_an_amount_share_an_experiment_and_a_regressor_does_not_decide_between_them():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"x": generator.normal(size=300)})
    y = X["x"] + generator.normal(size=300)
    learners = {"ours": OURS[1], "power": f"{OURS[1]} --power 1.2", "ridge": Ridge()}
    with pytest.warns(InputWarning, match="learnt as an amount"), pytest.warns(InputWarning, match="power failed"):
        results = Experiment({"plain": (X, y), "skewed": (X, np.exp(y))}, learners, on="split:66", runs=1).run()
    schemas = [front.model_.schema for front in results.fronts.values()]
    assert [(schema.family, schema.power) for schema in schemas] == [
        ("normal", None),
        ("tweedie", None),
        ("tweedie", 1.2),
    ]
    assert "RMSE, held out" in str(results)


@pytest.mark.parametrize(
    ("table", "arguments", "table_id"),
    [
        (CARS, {}, "t712a034dbd85"),
        (CLAIMS, {"exposure": "years"}, "t4d35fbadacf7"),
        (CANCER, {"time": "time", "event": "event"}, "tff4a1d2dfa19"),
        (arff("car"), {"exclude": "doors"}, "te09ba1078e49"),
    ],
)
def test_a_table_is_known_by_the_hash_that_release_0_3_gave_it(table, arguments, table_id):
    assert next(Experiment([table], "ZeroR", **arguments)._plan())[1]["Table_id"] == table_id


def test_what_cannot_be_compared_is_refused(cli):
    assert_refused(cli("evaluate", CARS, "-l", "hider"), "hider", "only classes")
    assert_refused(cli("evaluate", CARS, "--cost-matrix", "[0 1; 1 0]"), "a cost matrix is for classes")
    assert_refused(cli("evaluate", CLAIMS, "--exposure", "years", "-l", OURS[1], "--filter", "Randomize"), "'years'")
    with pytest.raises(InputError, match="no argument 'entri'; did you mean 'entry'"):
        Experiment([CANCER], entri="start")
    with pytest.raises(InputError, match="one kind of target"):
        Experiment([CARS, arff("iris")], "ZeroR").run()
