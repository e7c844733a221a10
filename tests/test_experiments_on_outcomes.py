"""Comparisons on a number, a count and a time to an event."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import arff, assert_refused
from in_process import in_process  # noqa: F401
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import KFold, cross_validate

from pyweka_moea import Experiment, InputError, InputWarning, as_weka, load, load_results
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java

pytestmark = pytest.mark.usefixtures("in_process")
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


def test_what_cannot_be_compared_is_refused(cli):
    assert_refused(cli("evaluate", CARS, "-l", "hider"), "hider", "only classes")
    assert_refused(cli("evaluate", CARS, "--cost-matrix", "[0 1; 1 0]"), "a cost matrix is for classes")
    assert_refused(cli("evaluate", CLAIMS, "--exposure", "years", "--filter", "Normalize"), "exposure")
    with pytest.raises(InputError, match="one kind of target"):
        Experiment([CARS, arff("iris")], "ZeroR").run()
