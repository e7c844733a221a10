"""No figure of a comparison is flattered by a filter, a repeated subject, a weight or a lost fold."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import arff, assert_refused
from in_process import in_process  # noqa: F401
from sklearn import metrics
from sklearn.model_selection import KFold

from pyweka_moea import Experiment, InputWarning, load, load_results
from pyweka_moea.experiment import fold
from pyweka_moea.experiment.entrants import own
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.jvm import java

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("in_process"),
    pytest.mark.filterwarnings("ignore::pyweka_moea.InputWarning"),
]
HIDER, NEAREST = "hider --generations 5", "sklearn.neighbors.KNeighborsClassifier --n-neighbors 1"


def evaluated(cli, *arguments):
    ran = cli("evaluate", *arguments, "--json")
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def saved(table, folder):
    table.to_csv(folder / "t.csv", index=False)
    return folder / "t.csv"


def noise(n_rows, n_columns):
    generator = np.random.default_rng(1)
    table = pd.DataFrame(generator.normal(size=(n_rows, n_columns))).add_prefix("x")
    return table.assign(y=generator.choice(["a", "b"], n_rows))


def visits():
    """A patient's visits are alike, and the outcome is pure chance."""
    return noise(60, 4).assign(mrn=range(5000, 5060)).loc[np.repeat(range(60), 4), ["mrn", "x0", "x1", "x2", "x3", "y"]]


@pytest.mark.parametrize(
    "weka_filter", ["supervised.instance.Resample -Z 200", "supervised.attribute.Discretize", "AttributeSelection"]
)
def test_a_filter_gives_the_figures_of_wekas_filtered_classifier(cli, weka_filter):
    data = to_instances(load(arff("iris")))
    rows = evaluated(cli, arff("iris"), "-l", "RandomTree", "-l", HIDER, "--filter", weka_filter, "--on", "cv:3")
    for row, inner in zip(rows, ["RandomTree", "hider -- --generations 5"], strict=True):
        wekas = java("weka.classifiers.Evaluation")(data)
        wrapped = java_classifier(f'FilteredClassifier -F "{weka_filter}" -W {inner}')
        wekas.crossValidateModel(wrapped, data, 3, java("java.util.Random")(1))
        assert row["confusion_matrix"] == np.array(wekas.confusionMatrix()).tolist()
        assert row["rmse"] == pytest.approx(wekas.rootMeanSquaredError())


def test_a_filter_finds_nothing_in_noise():
    learners, resample = ["IBk", NEAREST], "supervised.instance.Resample -Z 300"
    frame = Experiment([noise(200, 3)], learners, on="cv:3", runs=1, filter=resample).run().to_pandas()
    assert frame.groupby("Learner")["Weighted_avg_area_under_ROC"].mean().between(0.4, 0.6).all()
    assert frame["Number_of_testing_instances"].sum() == 2 * 200


def test_a_filter_counts_columns_as_the_table_has_them():
    learners = ["IBk", "Logistic", HIDER, "sklearn.tree.DecisionTreeClassifier"]
    results = Experiment([visits()], learners, on="cv:2", runs=1, filter="Remove -R 2-4", group="mrn").run()
    assert not results.failures
    for text in list(results.models.values())[1:]:
        assert set(re.findall(r"^\W*(?:R\d+: IF )?(mrn|x\d)", text, re.MULTILINE)) <= {"x3"}
    assert "x3" in results.models["table", "Logistic"]


def test_a_filter_that_changes_the_question_is_applied_first(cli):
    ran = cli("evaluate", arff("iris"), "-l", "ZeroR", "--filter", "RemoveWithValues -L 1", "--json")
    assert "applied to the whole table first" in ran.err
    assert np.sum(json.loads(ran.out)[0]["confusion_matrix"]) == 100


def test_no_fold_is_lost_where_a_class_is_never_predicted(tmp_path):
    results = Experiment([arff("iris")], ["ZeroR", "DecisionStump", "J48"], on="cv:3", runs=1).run(tmp_path / "r.arff")
    assert results.to_pandas()["Weighted_avg_matthews_correlation"].isna().sum() == 6  # as in Weka

    def mean_mcc(rows):
        shares = rows["Actual"].value_counts(normalize=True)
        return sum(
            shares[c] * metrics.matthews_corrcoef(rows["Actual"] == c, rows["Predicted"] == c) for c in shares.index
        )

    folds = results.predictions().groupby(["Learner", "Fold"], sort=False)[["Actual", "Predicted"]]
    (tmp_path / "r.arff.store").unlink()
    load_results(tmp_path / "r.arff").report(tmp_path / "mcc.csv", table="mcc")
    shown = pd.read_csv(tmp_path / "mcc.csv")
    assert shown["Folds"].tolist() == [3, 3, 3]
    assert shown["Mean"].tolist() == pytest.approx(folds.apply(mean_mcc).groupby("Learner", sort=False).mean().tolist())


def test_a_repeated_subject_stays_in_one_fold_unasked(cli, tmp_path):
    path = saved(visits(), tmp_path)
    ran = cli("evaluate", path, "-l", "IBk", "-l", NEAREST, "--json")
    assert "rows with the same 'mrn' are one subject's" in ran.err
    assert all(row["percent_correct"] < 65 for row in json.loads(ran.out))
    assert evaluated(cli, path, "-l", "IBk", "--group", "")[0]["percent_correct"] == 100
    with pytest.warns(InputWarning, match="these folds may part them"):
        Experiment([path], "ZeroR", on=KFold(2)).run()


def test_each_run_deals_subjects_anew():
    predictions = Experiment([visits()], "ZeroR", on="split:75", runs=2).run().predictions()
    first, second = (set(rows["Row"] // 4) for _, rows in predictions.groupby("Run"))
    assert len(first) == len(second) == 15
    assert first != second


def test_the_note_on_identifiers_is_true_of_each_learner(cli, tmp_path):
    path = saved(noise(200, 2).sort_values("y").assign(serial=range(7000, 7200))[["serial", "x0", "x1", "y"]], tmp_path)
    ours, wekas = (cli("evaluate", path, "-l", learner, "--on", "cv:3", "--json") for learner in (HIDER, "J48"))
    assert "left out as identifiers: 'serial'" in ours.err
    assert json.loads(ours.out)[0]["percent_correct"] < 65
    assert "left out" not in wekas.err
    assert "are given 'serial'" in wekas.err
    assert evaluated(cli, path, "-l", "J48", "--exclude", "serial")[0]["percent_correct"] < 65


def test_only_the_ratios_of_sampling_weights_matter(tmp_path):
    table = load(arff("diabetes")).to_pandas()
    weights = np.random.default_rng(0).uniform(0.5, 2, 768)
    shown = []
    for scale in (1, 4096):
        weighted = table[0].assign(w=scale * weights, y=table[1])
        results = Experiment([weighted], ["ZeroR", "J48", "risklist --effort 0.1"], on="cv:3", runs=1, weight="w").run()
        results.report(tmp_path / "t.csv", table="log_loss")
        shown.append(pd.read_csv(tmp_path / "t.csv"))
        assert not any(re.search(r"\bw\b", text) for text in results.models.values())
    pd.testing.assert_frame_equal(*shown)


def test_the_t_test_counts_rows_and_not_their_weights(tmp_path):
    p_values = []
    for weight in (1, 1024):
        data = load(arff("iris"))
        data.weights[:] = weight
        Experiment([data], ["ZeroR", "DecisionStump"], on="cv:4", runs=1).run().report(tmp_path / "t.csv", table="rmse")
        p_values.append(pd.read_csv(tmp_path / "t.csv")["p"][1])
    assert p_values[1] == pytest.approx(p_values[0], rel=0.5)


@pytest.mark.parametrize(("labels", "named"), [(["no", "yes"], None), (["a", "b"], "b")])
def test_every_fold_has_the_same_positive_class(labels, named):
    """The classes are so near even that either is the rarer in some fold."""
    generator = np.random.default_rng(2)
    x = generator.normal(size=300)
    is_event = np.argsort(np.argsort(x + generator.normal(size=300))) >= 149
    table = pd.DataFrame({"x": x, "y": np.array(labels)[is_event.astype(int)]})
    learner = "risklist --effort 0.1 --monotone x=1"
    frame = Experiment([table], learner, on=KFold(4), positive=named).run().to_pandas()
    assert set(frame["Positive_class"]) == {labels[1]}
    assert frame["Weighted_avg_area_under_ROC"].min() > 0.7


def test_a_time_split_tests_only_later_rows(cli, tmp_path):
    table = noise(100, 1)
    table.insert(0, "issued", pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(100) * 7 % 10 * 31, "D"))
    path, output = saved(table, tmp_path), tmp_path / "p.csv"
    for on, start in (("time:issued", "2023-08"), ("time:issued:50", "2023-06"), ("time:issued=2023-10-01", "2023-10")):
        (row,) = evaluated(cli, path, "-l", "Logistic", "--on", on, "--predictions", output)
        assert pd.read_csv(output)["Row"].tolist() == table.index[table["issued"] >= start].tolist()
        assert "issued" not in row["model"]
    assert_refused(cli("evaluate", path, "--on", "time:issue"), "did you mean 'issued'")
    assert_refused(cli("evaluate", path, "--on", "time:issued=2031-01-01"), "none to test")
    assert_refused(cli("evaluate", arff("car"), "--on", "time:safety"), "no order")


def test_a_fit_that_compiled_is_timed_again(monkeypatch):
    fits = []

    def learn(*arguments, learn=own.learn, **options):
        fits.append(arguments)
        return learn(*arguments, **options)

    monkeypatch.setattr(own, "learn", learn)
    monkeypatch.setattr(fold, "kernels_loaded", lambda: min(len(fits), 1))
    Experiment([arff("iris")], HIDER, on="cv:3", runs=1).run()
    assert len(fits) == 4
