"""`evaluate`, `fit` and model files, as a user of Weka's command line would use them."""

import io
import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, arff, assert_refused, read_by_weka
from sklearn import metrics

from pyweka_moea import load, load_model
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java
from pyweka_moea.weka.scoring import cost_matrix

pytestmark = pytest.mark.slow
CANCER, RARE, HIDER = arff("breast-cancer"), "recurrence-events", "hider --generations 5"


def figures(cli, *arguments):
    ran = cli("evaluate", *arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


@pytest.mark.parametrize("learner", ["JRip", "NaiveBayes"])
def test_the_summary_and_costs_are_wekas_own(cli, tmp_path, learner):
    (tmp_path / "my.cost").write_text("% Rows Columns\n2 2\n0 1\n5 0\n")
    data = to_instances(load(CANCER))
    wekas = java("weka.classifiers.Evaluation")(data, cost_matrix("[0 1; 5 0]", 2))
    wekas.crossValidateModel(java_classifier(learner), data, 4, java("java.util.Random")(7))
    flags = "--on", "cv:4", "--seed", 7, "--summary", "--cost-matrix", tmp_path / "my.cost"
    (row,) = figures(cli, CANCER, "-l", learner, *flags)
    for part in (wekas.toSummaryString("", False), wekas.toClassDetailsString(), wekas.toMatrixString()):
        assert part in row["summary"]
    assert row["total_cost"] == (np.array(row["confusion_matrix"]) * [[0, 1], [5, 0]]).sum()


@pytest.mark.parametrize("learner", ["NaiveBayes", "sklearn.tree.DecisionTreeClassifier --max-depth 3"])
def test_the_positive_classs_figures_follow_from_the_predictions(cli, tmp_path, learner):
    (row,) = figures(cli, CANCER, "-l", learner, "--on", "cv:3", "--predictions", tmp_path / "p.arff")
    names, rows, _ = read_by_weka(tmp_path / "p.arff")
    table = pd.DataFrame(rows, columns=names).sort_values("Row")
    assert table["Actual"].tolist() == load(CANCER).to_pandas()[1].tolist()
    actual, predicted, risk = table["Actual"] == RARE, table["Predicted"] == RARE, table[f"probability_{RARE}"]
    expected = {
        "positive_recall": metrics.recall_score(actual, predicted),
        "positive_precision": metrics.precision_score(actual, predicted),
        "positive_prc_area": metrics.average_precision_score(actual, risk),
        "log_loss": metrics.log_loss(actual, risk),
        "brier": metrics.brier_score_loss(actual, risk),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_a_rare_class_is_shown_unasked(cli):
    out = cli("evaluate", CANCER, "-l", "ZeroR").out
    assert f"The rare class, {RARE} (29.7 %" in out
    assert "0 of 85" in out
    assert "Caught" not in cli("evaluate", arff("iris"), "-l", "ZeroR").out
    assert "50 of 50" in cli("evaluate", arff("iris"), "-l", "OneR", "--positive", "Iris-setosa").out


def test_a_group_cannot_flatter_the_figures(cli, tmp_path):
    generator, patient = np.random.default_rng(0), np.repeat(np.arange(40), 6)
    table = pd.DataFrame({"patient": patient, "trait": generator.random(40)[patient]})
    table.assign(fate=generator.choice(["lived", "died"], 40)[patient]).to_csv(path := tmp_path / "v.csv", index=False)
    (leaky,), (honest,) = (figures(cli, path, "-l", "IBk", *more) for more in (("--group", ""), ("--group", "patient")))
    assert leaky["percent_correct"] == 100
    assert honest["percent_correct"] < 70
    assert "patient" in cli("fit", path, "-l", "J48").out
    for learner in (HIDER, "J48"):
        assert "patient" not in cli("fit", path, "-l", learner, "--group", "patient").out


def test_wekas_learner_is_saved_shown_and_used(cli, tmp_path):
    model = tmp_path / "m.model"
    printed = cli("fit", CANCER, "-l", "JRip", "-o", model).out
    assert "JRIP rules" in printed
    assert cli("show", model).out == printed
    X, y = load(CANCER).to_pandas()
    X.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    assert cli("predict", model, tmp_path / "new.csv", "-o", tmp_path / "out.arff").status == 0
    in_weka = java("weka.core.SerializationHelper").read(str(model))
    expected = [y.cat.categories[int(in_weka.classifyInstance(row))] for row in to_instances(load(CANCER))]
    assert [row[-1] for row in read_by_weka(tmp_path / "out.arff")[1]] == expected
    (trained,) = figures(cli, CANCER, "-l", "JRip", "--on", "training")
    checked = json.loads(cli("check", model, CANCER, "--json").out)["figures"]
    for name in ("percent_correct", "roc_area", "log_loss", "brier"):
        assert checked[name] == pytest.approx(trained[name])
    for more in (["--sql"], ["--pick", "knee"], ["-o", tmp_path / "m.json"], ["--plot"]):
        assert_refused(cli("show", model, *more), "m.model", "JSON")


@pytest.mark.parametrize(("name", "data"), [("rule-list-1", "diabetes"), ("voting-1", "breast-cancer")])
def test_our_model_file_predicts_as_its_json_does(cli, tmp_path, name, data):
    stored = FIXTURES / "formats" / name
    model = load_model(f"{stored}.json").model_
    load(arff(data)).to_pandas()[0].iloc[:, model.used_attributes].to_csv(tmp_path / "few.csv", index=False)
    one, other = (cli("predict", f"{stored}.{kind}", tmp_path / "few.csv") for kind in ("json", "model"))
    assert one.out.split("@data")[1] == other.out.split("@data")[1]


def test_a_model_of_text_reads_new_texts(cli, tmp_path):
    header = "@relation r\n@attribute note string\n@attribute y {a,b}\n@data\n"
    for name, rows in {"t": "'good day',a\n'bad day',b\n" * 5, "u": "'so good',?\n", "v": "'so bad',?\n"}.items():
        (tmp_path / f"{name}.arff").write_text(header + rows)
    cli("fit", tmp_path / "t.arff", "-l", "FilteredClassifier -F StringToWordVector -W J48", "-o", tmp_path / "m.model")
    out = cli("predict", tmp_path / "m.model", tmp_path / "u.arff", tmp_path / "v.arff").out
    assert [line[-1] for line in out.split("@data\n")[1].splitlines()] == ["a", "b"]


def test_a_model_file_remembers_how_its_columns_are_written(cli, tmp_path):
    (tmp_path / "t.csv").write_text("at,y\n" + "".join(f"{hour:02}:30,{'ab'[hour > 11]}\n" for hour in range(24)))
    cli("fit", tmp_path / "t.csv", "-l", "J48", "-o", tmp_path / "m.model")
    assert cli("predict", tmp_path / "m.model", tmp_path / "t.csv", "-o", tmp_path / "p.csv").status == 0
    assert "".join(pd.read_csv(tmp_path / "p.csv")["predicted"]) == "a" * 12 + "b" * 12


def test_a_damaged_model_file_is_refused(cli, tmp_path):
    (tmp_path / "cut.model").write_bytes((FIXTURES / "formats" / "voting-1.model").read_bytes()[:200])
    assert_refused(cli("show", tmp_path / "cut.model"), "cut.model", "cannot open it as a Weka model")
    java("weka.core.SerializationHelper").write(str(tmp_path / "bare.model"), java_classifier("ZeroR"))
    assert_refused(cli("show", tmp_path / "bare.model"), "no training header")


def test_a_dash_is_a_standard_stream(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted = cli("fit", shutil.copy(CANCER, "c.arff"), "-l", HIDER, "-o", "-")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(fitted.out.encode())))
    assert cli("show", "-").out == fitted.err
    assert cli("evaluate", "c.arff", "-l", "ZeroR", "--predictions", "-").out.startswith("@relation predictions")
    assert [path.name for path in tmp_path.iterdir()] == ["c.arff"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--positive", "recurrence"], ["did you mean 'recurrence-events'"]),
        (["--group", "ages"], ["did you mean 'age'"]),
        (["--group", "breast"], ["at least 10 groups", "'breast' has 2"]),
        (["--cost-matrix", "[0 1 1; 1 0 1; 1 1 0]"], ["for 3 classes, and there are 2"]),
        (["--cost-matrix", "[0 1; 5]"], ["as many costs"]),
        (["--cost-matrix", "[0 x; 5 0]"], ["must be a number, not 'x'"]),
        (["--cost-matrix", "none.cost"], ["none.cost", "cannot read"]),
        (["--cost-matrix", CANCER], ["not a cost matrix"]),
        (["--predictions", CANCER], ["also an input"]),
        (["--on", "split:99.9"], ["none to test"]),
        (["-l", "Bagging -W J49"], ["did you mean 'J48'"]),
        (["-l", 'J48 -C "0.1'], ["cannot read"]),
    ],
)
def test_bad_flags_get_one_line(cli, flags, words):
    assert_refused(cli("evaluate", CANCER, "-l", "ZeroR", *flags), *words)
