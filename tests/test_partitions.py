"""Data from memory, fixed test tables, groups, leave-one-out and splitters."""

import numpy as np
import pandas as pd
import pytest
from helpers import arff
from in_process import in_process  # noqa: F401
from sklearn.model_selection import GroupKFold, KFold, RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from pyweka_moea import Experiment, InputError, InputWarning, RuleListClassifier, load
from pyweka_moea.formats.saving import save_table

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]


def visits():
    """Each patient has one outcome, which only the identifier can tell."""
    generator, patient = np.random.default_rng(0), np.repeat(np.arange(12), 8)
    return pd.DataFrame({"patient id": patient, "noise": generator.random(96), "ill": patient % 4 < 2})


@pytest.mark.parametrize("on", ["cv:3", "split:66", "loo", GroupKFold(2)], ids=str)
def test_a_group_stays_in_one_fold_and_out_of_every_model(on):
    table, learners = visits(), ["hider --generations 5", "J48", DecisionTreeClassifier(max_depth=2)]
    results = Experiment({"visits": table}, learners, on=on, runs=1, group="patient id").run()
    predictions = results.predictions()
    predictions["patient"] = table["patient id"].to_numpy()[predictions["Row"]]
    assert set(predictions.groupby(["Learner", "Fold", "patient"]).size()) == {8}
    assert len(results.models) == 3
    assert not any("patient" in text for text in results.models.values())


def test_a_splitter_that_parts_a_group_is_refused():
    with pytest.raises(InputError, match="trains and tests on rows of one 'patient id'"):
        Experiment([visits()], "J48", on=KFold(5), group="patient id").run()


def test_a_group_that_a_learner_names_holds_for_the_folds():
    table = visits().rename(columns={"patient id": "ward"})
    results = Experiment([table], ["hider --generations 2 --group ward", "ZeroR"], on="split:66", runs=1).run()
    assert set(results.predictions().groupby(["Learner", results.predictions()["Row"] // 8]).size()) == {8}


def test_leaving_one_out_tests_each_row_once():
    results = Experiment([load(arff("iris")).take(slice(45, 55))], "ZeroR", on="loo").run()
    assert results.predictions()["Row"].tolist() == list(range(10))
    assert results.to_pandas()["Percent_correct"].tolist() == [0] * 10


def test_a_repeated_splitter_gives_runs_and_resumes_with_no_seed(tmp_path, in_process):  # noqa: F811
    for _ in range(2):
        splitter = RepeatedStratifiedKFold(n_splits=2, n_repeats=2)
        frame = Experiment([arff("iris")], "OneR", on=splitter).run(tmp_path / "r.arff").to_pandas()
    assert (frame["Key_Run"] + frame["Key_Fold"]).tolist() == ["11", "12", "21", "22"]
    assert len(in_process) == 4


def test_a_test_table_in_each_spelling(tmp_path):
    iris = load(arff("iris"))
    train, test = iris.take(slice(0, None, 2)), iris.take(slice(1, None, 2))
    files = tmp_path / "train.arff", tmp_path / "test.csv"
    for table, path in zip((train, test), files, strict=True):
        save_table(table, path)
    tree = DecisionTreeClassifier(random_state=0)
    expected = tree.fit(*train.to_pandas()).predict(test.to_pandas()[0]).tolist()
    (tmp_path / "plan.toml").write_text('datasets = { iris = ["train.arff", "test.csv"] }')
    arrays = [tuple(part.to_numpy() for part in table.to_pandas()) for table in (train, test)]
    for experiment in (
        Experiment([files[0]], tree, on=str(files[1])),
        Experiment({"iris": files}, tree),
        Experiment({"iris": arrays}, tree),
        Experiment.from_toml(tmp_path / "plan.toml", learners=tree),
    ):
        predictions = experiment.run().predictions()
        assert (predictions["Row"].tolist(), predictions["Predicted"].tolist()) == (list(range(75)), expected)


def test_a_subject_in_both_tables_is_noted():
    with pytest.warns(InputWarning, match="also among the training rows: 4"):
        Experiment([visits()[:60]], "ZeroR", on=visits()[60:], group="patient id").run()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"datasets": 5}, "a data set must be"),
        ({"datasets": None}, "a data set must be"),
        ({"datasets": {"a": (np.eye(3), [1, 2])}}, "y has the shape"),
        ({"datasets": {"a": (np.eye(2), [0.5, 2])}, "family": "classes"}, "continuous"),
        ({"learners": [None]}, "a learner must be"),
        ({"learners": [""]}, "empty string"),
        ({"on": 10}, "not on 10"),
        ({"on": "cv10"}, "not on 'cv10'"),
        ({"on": RepeatedStratifiedKFold(), "runs": 2}, "runs must be 1"),
        ({"exclude": 3}, "exclude must be"),
        ({"exclude": "petal"}, "cannot exclude 'petal'"),
        ({"family": "count"}, "family cannot be"),
        ({"weight": "class"}, "cannot weight by"),
        ({"runs": "3"}, "whole number"),
        ({"filter": 3}, "filter must be text"),
        ({"class_name": 3}, "class_name must be"),
        ({"group": [1, 2]}, "group must be a column's name"),
        ({"group": "petal"}, "cannot group by 'petal'"),
        ({"group": "class"}, "is what is predicted"),
        ({"positive": "Iris"}, "no class 'Iris'"),
    ],
)
def test_a_wrong_argument_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Experiment(**{"datasets": [arff("iris")], "learners": ["ZeroR"]} | arguments).run()


@pytest.mark.parametrize("arguments", [{"output": 3}, {"n_jobs": "2"}, {"n_jobs": 0}, {"scheduler": 8786}])
def test_a_wrong_argument_to_run_is_refused(arguments):
    with pytest.raises(InputError, match=f"{next(iter(arguments))} must be"):
        Experiment([arff("iris")], ["ZeroR"]).run(**arguments)


@pytest.mark.parametrize("depth", [20, 5000])
def test_a_deeply_nested_plan_is_refused(tmp_path, depth):
    (tmp_path / "plan.toml").write_text("datasets = " + "[" * depth + "]" * depth)
    with pytest.raises(InputError, match="plan.toml: "):
        Experiment.from_toml(tmp_path / "plan.toml")


def test_our_learners_see_ordered_labels_as_they_do_in_a_plain_fit():
    grades = pd.Categorical.from_codes(np.arange(120) % 6, list("abcdef"), ordered=True)
    X, y, learner = pd.DataFrame({"grade": grades}), grades > "c", RuleListClassifier(effort=0.05)
    (model,) = Experiment([(X, y)], learner, on=(X, y)).run().models.values()
    assert model.strip() == str(learner.fit(X, y).model_)
