import os
import subprocess
import sys
import zipfile
from functools import partial

import numpy as np
import programs
import pytest
from helpers import NASTY, QUICK, ROOT, arff, dataset, mixed_table
from in_process import in_process  # noqa: F401

from pyweka_moea import Experiment, InputError, as_weka, load
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.registry import LEARNERS, learn
from pyweka_moea.weka import build_jar, serve
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java, java_errors, start_weka
from pyweka_moea.weka.locations import JAR, java_home, weka_jars
from pyweka_moea.weka.sizes import model_size

pytestmark = pytest.mark.slow


def plain_weka(*arguments, jars=(), **environment):
    class_path = os.pathsep.join(map(str, [*weka_jars(), *jars]))
    command = [
        java_home() / "bin" / "java",
        "-XX:TieredStopAtLevel=1",  # so short a run gains nothing from the optimising compiler
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-Dweka.packageManager.offline=true",
        "-cp",
        class_path,
        *arguments,
    ]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)
    return ran.stdout + ran.stderr


# Java knows forms and not searches, so each form meets two, three and four classes.
FORMS = [("rulelist", "risklist", "hider"), ("scorecard",) * 3, ("memetic", "enora", "sparse")]


@pytest.mark.parametrize(("seed", "learner"), [*(case for form in FORMS for case in enumerate(form)), (1, "hybrid")])
def test_java_and_python_agree_on_every_row(learner, seed):
    table = dataset(*mixed_table(seed, 300, 2 + seed), np.random.default_rng(seed).integers(1, 4, 300))
    *inputs, target = table.attributes
    inputs[2] = Attribute("so'il", ["nominal", "string"][seed % 2], tuple(NASTY[:6]))
    data = Dataset("t", (target, *inputs), (table.columns[-1], *table.columns[:-1]), table.weights, 0)
    training = data.take(np.flatnonzero(data.columns[3][:150] != 2))
    classifier = as_weka(QUICK[learner](random_state=seed)).jobject
    classifier.buildClassifier(to_instances(training))
    model = learn(training, QUICK[learner](random_state=seed)).model_
    shares = np.array([classifier.distributionForInstance(row) for row in to_instances(data)])
    np.testing.assert_allclose(shares[:, [target.values.index(c) for c in model.classes_]], model.predict_proba(data))
    assert [target.values[int(classifier.classifyInstance(row))] for row in to_instances(data)] == list(
        model.predict(data)
    )
    assert (classifier.toString().strip(), model_size(classifier)) == (str(model), (model.n_rules, model.n_conditions))


@pytest.mark.parametrize("objective", ["accuracy", "rmse", "roc_area", "mcc"])
def test_the_kernels_objectives_are_wekas(objective):
    data, learner = load(arff("iris")), QUICK["enora"](objective=objective, generations=8)
    classifier, instances = as_weka(learner).jobject, to_instances(data)
    classifier.buildClassifier(instances)
    judge = java("weka.classifiers.Evaluation")(instances)
    judge.evaluateModel(classifier, instances)
    theirs = {"accuracy": judge.errorRate(), "rmse": judge.rootMeanSquaredError()}
    theirs |= {"roc_area": 1 - judge.weightedAreaUnderROC(), "mcc": (1 - judge.weightedMatthewsCorrelation()) / 2}
    assert learn(data, learner).model_.training_loss == pytest.approx(theirs[objective])


@pytest.mark.parametrize(
    "learner",
    [
        "FilteredClassifier -W weka.classifiers.rules.VotingRules -- -effort 0.02",
        "Bagging -I 3 -num-slots 2 -W weka.classifiers.rules.ParetoRuleList -- -effort 0.02",
        "AdaBoostM1 -I 3 -W weka.classifiers.rules.ParetoRuleList -- -effort 0.02 -max-conditions 2",
        "CVParameterSelection -X 2 -P 'max-rules 2 3 2' -W weka.classifiers.rules.ParetoRuleList -- -effort 0.02",
    ],
)
def test_it_works_in_the_wrappers_evaluation_and_in_meta_learners(learner):
    classifier = as_weka(learner)
    from weka.classifiers import Evaluation
    from weka.core.classes import Random
    from weka.core.converters import load_any_file

    data = load_any_file(str(arff("iris")), class_index="last")
    evaluation = Evaluation(data)
    evaluation.crossvalidate_model(type(classifier).make_copy(classifier), data, 2, Random(1))
    assert evaluation.percent_correct > 88


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.java_name)
def test_wekas_own_option_check_passes(learner):
    check = java("weka.core.CheckOptionHandler")()
    check.setOptionHandler(java_classifier(learner.java_class))
    check.setUserOptions(["-exclude", "a b,c", "-discretizer", "1r", "-S", "7"])
    check.setSilent(True)
    check.doTests()
    assert check.getSuccess()


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.java_name)
def test_the_explorer_finds_an_editable_property_with_help_for_each_parameter(learner):
    classifier = java_classifier(learner.java_class)
    properties = java("java.beans.Introspector").getBeanInfo(classifier.getClass()).getPropertyDescriptors()
    helps = {
        getattr(classifier, f"{p.getName()}TipText")()
        for p in properties
        if p.getWriteMethod() and p.getName() != "options"
    }
    assert {p.full_help for p in parameters_of(learner.settings) if p.kind != "seed"} <= helps


def test_two_rules_serialize_smaller_than_jrip():
    classifier = java_classifier(QUICK["enora"](max_rules=2))
    classifier.buildClassifier(to_instances(load(arff("breast-cancer"))))
    assert java("pywekamoea.Tables").serializedSize(classifier) < 7664


def test_a_python_error_reaches_the_caller_with_its_message(monkeypatch):
    instances = to_instances(load(arff("car")))
    with pytest.raises(InputError, match="at least the number of classes"), java_errors("car"):
        java_classifier("enora --max-rules 2").buildClassifier(instances)
    monkeypatch.setattr(serve, "learn", lambda *_, **__: 1 / 0)
    with pytest.raises(Exception, match="ZeroDivisionError: division by zero"):
        java_classifier("hider").buildClassifier(instances)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("breast-cancer", {"JRip": (3, 4), "PART": (20, 42), "J48": (4, 7), "OneR": (13, 13), "ZeroR": (1, 0)}),
        (
            "diabetes",
            {"JRip": (4, 9), "PART": (13, 37), "J48": (20, 111), "OneR": (10, 10), "NaiveBayes": (None, None)},
        ),
    ],
)
def test_sizes_of_wekas_learners(name, sizes):
    for learner, expected in sizes.items():
        classifier = java_classifier(learner)
        classifier.buildClassifier(to_instances(load(arff(name))))
        assert model_size(classifier) == expected


def test_a_saved_model_predicts_in_plain_weka_without_python(cli, tmp_path):
    ran = cli("fit", arff("iris"), "-l", "rulelist --max-conditions 2", "--weka-model", tmp_path / "m.model")
    assert "96.00 %" in ran.out
    output = plain_weka(
        "weka.classifiers.rules.ParetoRuleList", "-l", tmp_path / "m.model", "-T", arff("iris"), jars=[JAR], PATH=""
    )
    assert "Correctly Classified Instances         144" in output


def test_the_weka_package_installs_and_trains_from_wekas_command_line(cli, tmp_path):
    assert cli("weka-package", "-o", tmp_path / "p.zip").status == 0
    home = {"WEKA_HOME": str(tmp_path)}
    plain_weka("weka.core.WekaPackageManager", "-offline", "-install-package", tmp_path / "p.zip", **home)
    run = ("weka.Run", "-no-scan", "weka.classifiers.rules.Hider", "-t", arff("iris"), "-x", "2", "-generations", "20")
    output = plain_weka(*run, **home)
    assert "R1: IF" in output
    assert "Stratified cross-validation" in output
    assert "is missing or lacks it" in plain_weka(*run, **home, PYWEKA_MOEA_PYTHON=str(tmp_path / "gone"))


def test_the_wrappers_own_examples_run_in_a_jvm_that_the_user_started(tmp_path):
    command = [sys.executable, ROOT / "tests" / "wrapper_examples.py", arff("iris"), tmp_path]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"JAVA_HOME": str(java_home())})
    assert ran.returncode == 0, ran.stderr
    assert "(1/0/0)" in ran.stdout  # Hider beats ZeroR


def test_an_experiment_takes_instances_with_their_weights_and_class(in_process):  # noqa: F811
    start_weka()
    from weka.classifiers import Classifier, Evaluation
    from weka.core.converters import load_any_file

    data = load_any_file(str(arff("breast-cancer")), class_index="first")
    for row in range(0, len(data), 3):
        data.get_instance(row).weight = 4
    classifier, evaluation = Classifier("weka.classifiers.bayes.NaiveBayes"), Evaluation(data)
    classifier.build_classifier(data)
    evaluation.test_model(classifier, data)
    for experiment in (Experiment([data], "NaiveBayes", on="training"), Experiment(data, "NaiveBayes", on=data)):
        (fold,) = experiment.run().to_pandas().itertuples()
        assert (fold.Dataset, fold.Number_correct) == (data.relationname, evaluation.correct)


def test_a_function_as_the_objective_is_refused_with_a_way_out():
    with pytest.raises(InputError, match="cannot hold the function trace as the objective; give the estimator itself"):
        as_weka(QUICK["rulelist"](objective=np.trace))


def test_the_serialized_size_is_the_same_when_weka_hosts_python(monkeypatch, in_process):  # noqa: F811
    """There the front is printed below the model."""
    monkeypatch.setattr(serve, "train", partial(serve.train, with_front=True))
    learners = ["enora --generations 20", "scorecard --effort 0.1 --max-conditions 4"]
    sizes = Experiment([arff("breast-cancer")], learners, on="training").run().to_pandas()["Serialized_Model_Size"]
    for learner, size in zip(learners, sizes, strict=True):
        classifier = java("weka.classifiers.AbstractClassifier").makeCopy(java_classifier(learner))
        classifier.buildClassifier(to_instances(load(arff("breast-cancer"))))
        assert "The front" in str(classifier)
        assert java("pywekamoea.Tables").serializedSize(classifier) == size


def test_the_jar_was_built_from_these_sources():
    assert zipfile.ZipFile(JAR).read(build_jar.SOURCE_HASH).decode() == build_jar.source_hash()


def test_the_sources_compile_to_the_jar(tmp_path):
    programs.program("javac")
    build_jar.build(tmp_path / "new.jar")
    old, new = zipfile.ZipFile(JAR), zipfile.ZipFile(tmp_path / "new.jar")
    assert old.namelist() == new.namelist()
    if old.read(build_jar.COMPILER) == new.read(build_jar.COMPILER):
        assert all(old.read(name) == new.read(name) for name in old.namelist())
