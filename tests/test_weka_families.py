"""Numbers and counts in Weka, and all that a model holds, in Java."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import arff
from test_weka import plain_weka
from typed_models import CASES, many_labels, new_rows, quietly, table, typed

from pyweka_moea import InputError, load
from pyweka_moea.formats.saving import save_table
from pyweka_moea.learners.registry import learn, parse_learner
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java, java_errors
from pyweka_moea.weka.locations import JAR
from pyweka_moea.weka.messages import model_reply
from pyweka_moea.weka.model_file import read_weka_model, weka_model_bytes
from pyweka_moea.weka.sizes import model_size

pytestmark = pytest.mark.slow


def in_java(model, class_index):
    classifier = java_classifier("scorecard")
    classifier.install(model_reply(model, class_index))
    return java("weka.classifiers.AbstractClassifier").makeCopy(classifier)


@pytest.mark.parametrize(("family", "form"), [case for case in CASES if case[0] != "cox"])
def test_java_predicts_as_python_does(family, form):
    model, rows = typed(family, form).model_, new_rows(family)
    classifier = in_java(model, rows.class_index)
    theirs = np.array([classifier.distributionForInstance(row) for row in to_instances(rows)])
    ours = quietly(model.distribution, rows) if family == "classes" else quietly(model.predict, rows)[:, None]
    np.testing.assert_allclose(theirs, ours, rtol=1e-12)
    assert model_size(classifier) == (model.n_rules, model.n_conditions)
    opened = read_weka_model(weka_model_bytes(model, parse_learner("scorecard"), table(family)), "m.model").model_
    assert list(quietly(opened.predict, rows)) == pytest.approx(list(quietly(model.predict, rows)), nan_ok=True)


@pytest.mark.parametrize("learner", ["scorecard", "rulelist"])
@pytest.mark.parametrize(("name", "options"), [("auto-mpg", ""), ("claims", "--exposure years")])
def test_a_numeric_class_trains_in_weka_as_in_python(learner, name, options):
    data = load(arff(name)).take(slice(400))
    settings = parse_learner(f"{learner} --effort 0.05 --max-conditions 6 --validation 0 --seed 3 {options}")
    classifier, instances = java_classifier(settings), to_instances(data)
    classifier.buildClassifier(instances)
    model = learn(data, settings).model_
    assert model.n_conditions > 0 and classifier.toString().strip() == str(model)
    np.testing.assert_allclose([classifier.classifyInstance(row) for row in instances], model.predict(data), rtol=1e-12)


def test_ordered_classes_have_the_same_figures_in_wekas_evaluation():
    data = load(arff("car")).take(slice(None, None, 5))
    settings = parse_learner("scorecard --family ordinal --effort 0.1 --max-conditions 6 --validation 0")
    classifier, instances = java_classifier(settings), to_instances(data)
    classifier.buildClassifier(instances)
    evaluation = java("weka.classifiers.Evaluation")(instances)
    evaluation.evaluateModel(classifier, instances)
    model = learn(data, settings).model_
    errors = model.distribution(data) - np.eye(4)[data.columns[-1]]
    assert model.schema.family == "ordinal"
    assert evaluation.rootMeanSquaredError() == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert evaluation.correct() == np.sum(model.predict(data) == data.to_pandas()[1]) > 0.7 * len(data)


def test_a_number_is_predicted_in_plain_java(tmp_path):
    model, data = typed("normal", "card").model_, table("normal")
    (tmp_path / "m.model").write_bytes(weka_model_bytes(model, parse_learner("scorecard"), data))
    save_table(data, tmp_path / "t.arff")
    command = ("weka.classifiers.rules.Scorecard", "-l", tmp_path / "m.model", "-T", tmp_path / "t.arff")
    error = re.search(r"Mean absolute error +(\S+)", plain_weka(*command, jars=[JAR], PATH=""))
    assert float(error[1]) == pytest.approx(np.abs(model.predict(data) - data.columns[-1]).mean(), abs=1e-4)


def test_wekas_model_of_a_number_predicts_with_no_range(cli, tmp_path):
    cli("fit", arff("auto-mpg"), "-l", "ZeroR", "-o", tmp_path / "m.model")
    assert cli("predict", tmp_path / "m.model", arff("auto-mpg"), "-o", tmp_path / "p.csv").status == 0
    predicted = pd.read_csv(tmp_path / "p.csv")
    assert predicted.columns[-1] == "predicted"
    np.testing.assert_allclose(predicted["predicted"], predicted["mpg"].mean())


def test_a_model_file_remembers_the_codes_for_a_missing_value(cli, tmp_path):
    rows = [f"{x},{'ab'[x > 9]}" for x in range(20)] + ["-999,b", "none,b"] * 5
    (tmp_path / "t.csv").write_text("x,y\n" + "\n".join(rows))
    reading = ("--missing", "-999", "--missing", "none")
    cli("fit", tmp_path / "t.csv", "-l", "OneR -B 2", *reading, "-o", tmp_path / "m.model")
    assert cli("predict", tmp_path / "m.model", tmp_path / "t.csv").out.count(",b,b\n") == 20


def test_a_file_holds_many_labels_once():
    (one, _), (six, rows) = many_labels(True, 1), many_labels(True)
    classifier, size = in_java(six, 2), java("pywekamoea.Tables").serializedSize
    assert size(classifier) < 1.3 * size(in_java(one, 2))
    theirs = [classifier.distributionForInstance(row)[:] for row in to_instances(rows)]
    np.testing.assert_allclose(theirs, quietly(six.distribution, rows))


def test_what_weka_cannot_hold_is_refused():
    with pytest.raises(InputError, match="no class for the time to an event"):
        model_reply(typed("cox", "card").model_, 6)
    with pytest.raises(InputError, match="needs a numeric class"), java_errors("iris"):
        java_classifier("rulelist --family poisson").buildClassifier(to_instances(load(arff("iris"))))
    with pytest.raises(InputError, match="Cannot handle numeric class"), java_errors("table"):
        java_classifier("hider").buildClassifier(to_instances(table("normal")))


def test_wekas_general_options_work_or_are_refused():
    classifier, system = java_classifier("hider --generations 2"), java("java.lang.System")
    with pytest.raises(InputError, match="does not apply"), java_errors("hider"):
        classifier.setOptions(["-num-decimal-places", "4"])
    classifier.setOptions(["-generations", "2", "-output-debug-info"])
    usual, said = system.err, java("java.io.ByteArrayOutputStream")()
    system.setErr(java("java.io.PrintStream")(said))
    try:
        classifier.buildClassifier(to_instances(load(arff("iris"))))
    finally:
        system.setErr(usual)
    assert re.search(r"Hider .*-generations 2.*: \d+ rules and \d+ conditions from 150 rows", str(said.toString()))
