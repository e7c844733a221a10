"""Learners from scikit-learn and python-weka-wrapper3 in an experiment."""

import numpy as np
import pandas as pd
import pytest
from helpers import arff, mixed_table
from in_process import in_process  # noqa: F401
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pyweka_moea import Experiment, HiderClassifier, InputError, as_weka, load
from pyweka_moea.experiment.entrants.naming import entrants_of
from pyweka_moea.experiment.entrants.scikit_options import resolved_text
from pyweka_moea.weka.classifiers import java_classifier, weka_words
from pyweka_moea.weka.instances import to_instances
from pyweka_moea.weka.sizes import model_size

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), LogisticRegression(class_weight={1: 2})),
        KNeighborsClassifier(2),  # ties
        GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, cv=2, scoring="f1"),
        FixedThresholdClassifier(DecisionTreeClassifier(max_depth=3, random_state=0), threshold=0.2),
        RidgeClassifier(),  # scores, and no probabilities
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_figures_equal_scikit_learns_own(estimator):
    X, y = load(arff("diabetes")).to_pandas()
    y, folds = (y == y.value_counts().idxmin()).astype(int), StratifiedKFold(3, shuffle=True, random_state=4)
    scorers = {"Percent_correct": "accuracy", "Weighted_avg_area_under_ROC": "roc_auc", "Positive_recall": "recall"}
    scorers |= {"Positive_precision": "precision", "Positive_PRC_area": "average_precision"}
    scorers |= {"Matthews_correlation": "matthews_corrcoef"}
    if hasattr(estimator, "predict_proba"):
        scorers |= {"Log_loss": "neg_log_loss", "Brier_score": "neg_brier_score"}
    theirs = cross_validate(estimator, X, y, cv=folds, scoring=scorers)
    ours = Experiment({"d": (X, y)}, [estimator], on=folds).run().to_pandas()
    ours["Percent_correct"] /= 100
    for column in scorers:
        assert ours[column].tolist() == pytest.approx(abs(theirs[f"test_{column}"])), column


def test_predictions_name_the_rows_of_wekas_folds():
    X, y = load(arff("iris")).to_pandas()
    forest = RandomForestClassifier(3, random_state=2)
    results = Experiment({"flowers": arff("iris")}, {"RIPPER": "JRip", "Forest": forest}, on="cv:3", runs=2).run()
    predictions = results.predictions()
    assert list(predictions)[:8] == [
        "Dataset",
        "Learner",
        "Run",
        "Fold",
        "Row",
        "Actual",
        "Predicted",
        "probability_Iris-setosa",
    ]
    assert predictions["Actual"].tolist() == y.iloc[predictions["Row"]].tolist()
    folds = predictions.groupby(["Learner", "Run", "Fold"], sort=False)
    correct = [100 * metrics.accuracy_score(fold["Actual"], fold["Predicted"]) for _, fold in folds]
    assert correct == pytest.approx(results.to_pandas()["Percent_correct"].tolist())
    fold = folds.get_group(("Forest", 2, 3))
    assert fold["Row"].tolist() == folds.get_group(("RIPPER", 2, 3))["Row"].tolist()
    forest.fit(X.drop(fold["Row"]), y.drop(fold["Row"]))
    np.testing.assert_allclose(fold.iloc[:, 7:], forest.predict_proba(X.iloc[fold["Row"]]))


def test_nominal_and_missing_values_reach_every_kind_of_learner():
    X, y = mixed_table(1)
    X["soil"] = X["soil"].astype(object)
    own = make_column_transformer((OneHotEncoder(), make_column_selector(dtype_include=object)))
    learners = {
        "encoded": make_pipeline(StandardScaler(), LogisticRegression()),
        "gaps kept": DecisionTreeClassifier(max_depth=2),
        "boosting": HistGradientBoostingClassifier(max_iter=5),
        "own columns": make_pipeline(own, LogisticRegression()),
        "ours in a search": GridSearchCV(HiderClassifier(generations=5), {"stop_fraction": [0.1]}, cv=2),
    }
    results = Experiment({"garden": (X, y)}, learners, on="split:66", runs=1).run()
    sizes = results.to_pandas().set_index("Learner")[["Rules", "Conditions"]]
    assert list(sizes.index) == list(learners)
    assert sizes.loc["gaps kept"].tolist() == [4, 8]
    assert sizes.loc["ours in a search"].notna().all()
    assert "planted" in results.models["garden", "gaps kept"]


class PlainTree(BaseEstimator):
    """Like ExSTraCS: no tags or `classes_`, only arrays and numbered classes, and no probabilities where unsure."""

    def __init__(self, attributes=np.array([])):  # noqa: B008
        self.attributes = attributes

    def fit(self, X, y):
        if not (isinstance(X, np.ndarray) and set(y) == set(range(len(set(y))))):
            raise Exception("X and y must be fully numeric")
        self.tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
        self.n_rules_ = self.tree.get_n_leaves()

    def predict(self, X):
        return self.tree.predict(X)

    def predict_proba(self, X):
        return self.tree.predict_proba(X) * (np.arange(len(X)) % 2)[:, None]


class DeclaredTree(ClassifierMixin, PlainTree):
    """Like XGBoost, which is a classifier and yet refuses labels."""


class AbstainingTree(PlainTree):
    """Like Ex-Fuzzy, which answers -1 where no rule fires."""

    def predict(self, X):
        return np.r_[-1, super().predict(X)[1:]]


def test_a_learner_that_needs_arrays_and_numbered_classes_enters():
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    learners = {"tree": tree, "plain": PlainTree(), "declared": DeclaredTree(), "abstains": AbstainingTree()}
    X, y = mixed_table(1)
    with pytest.warns(UserWarning, match="but -1, count as unclassified: 1"):
        results = Experiment({"garden": (X[["soil", "wet"]], y)}, learners, on="split:66", runs=1).run()
    figures = results.to_pandas().set_index("Learner")
    assert figures["Number_unclassified"].tolist() == [0, 0, 0, 1]
    assert figures.loc[["tree", "plain", "declared"], ["Number_correct", "Rules"]].nunique().tolist() == [1, 1]
    predicted = results.predictions().pivot(index="Row", columns="Learner", values="Predicted")
    assert (predicted.nunique(axis=1) == 1).all()


def test_learners_by_import_path_name_and_sweep():
    texts = ["Tree=sklearn.tree.DecisionTreeClassifier --max-depth {1,2}", "C4.5 = J48 -M {2,5} -C {0.1,0.2}"]
    texts += ["sklearn.tree.DecisionTreeClassifier(criterion='entropy')", "sklearn.svm.SVC kernel=linear"]
    entrants = entrants_of([*texts, "rulelist --class-weight a=3", "trees.J48"], 1)
    assert [entrant.name for entrant in entrants] == [
        *("Tree 1", "Tree 2", "C4.5 2 0.1", "C4.5 2 0.2", "C4.5 5 0.1", "C4.5 5 0.2"),
        *("DecisionTreeClassifier(criterion='entropy')", "SVC kernel=linear", "rulelist --class-weight a=3"),
        "trees.J48",
    ]
    assert (entrants[1].estimator.max_depth, entrants[4].text) == (2, "J48 -M 5 -C 0.1")
    assert (entrants[6].estimator.criterion, entrants[7].estimator.kernel) == ("entropy", "linear")


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("sklearn.tree.Nothing", "cannot import"),
        ("os.getcwd", "not a scikit-learn estimator"),
        ("sklearn.tree.DecisionTreeClassifier --max-dept 2", "did you mean 'max_depth'"),
        ("sklearn.tree.DecisionTreeClassifier --max-depth deep", "failed on iris: InvalidParameterError"),
        (LinearRegression(), "must hold numbers"),
        (DecisionTreeClassifier, "not the class DecisionTreeClassifier"),
    ],
)
def test_a_bad_learner_is_refused(learner, message):
    with pytest.raises(InputError, match=message):
        Experiment([arff("iris")], [learner], on="split:66", runs=1).run()


def test_a_learners_key_changes_with_whatever_it_would_learn():
    def scaled(factor):
        return resolved_text(make_pipeline(FunctionTransformer(lambda X: X * factor), LogisticRegression()))

    def searched(middle):
        return resolved_text(GridSearchCV(LogisticRegression(), {"C": np.r_[np.ones(900), middle, np.ones(900)]}))

    assert scaled(2) == scaled(2) != scaled(3)
    assert searched(2) == searched(2) != searched(3)


def test_a_wrappers_classifier_equals_its_string():
    as_weka("ZeroR")
    from weka.classifiers import Classifier

    frames = [
        Experiment([arff("iris")], learners, on="cv:2", runs=1).run().to_pandas()
        for learners in (
            [Classifier("weka.classifiers.trees.J48", options=["-M", "9"]), as_weka("hider --generations 5")],
            ["J48 -M 9", "hider --generations 5"],
        )
    ]
    pd.testing.assert_frame_equal(*(frame[["Fold_id", "Percent_correct"]] for frame in frames))


def test_an_unseeded_learner_records_its_seed_and_resumes(tmp_path, in_process):  # noqa: F811
    learners = [HiderClassifier(generations=5, random_state=None), DecisionTreeClassifier(splitter="random")]
    runs = [Experiment([arff("iris")], learners, on="cv:2", runs=1).run(tmp_path / "r.arff") for _ in range(2)]
    assert len(in_process) == 4
    options = runs[1].to_pandas()["Key_Scheme_options"]
    (front,) = runs[1].fronts.values()
    assert options[0].endswith(f"-S {front.options['random_state']}")
    assert "random_state=1" in options[2]


def test_wekas_options_are_split_by_wekas_rules():
    assert weka_words(r"X -C C:\data\my.cost") == ["X", "-C", r"C:\data\my.cost"]
    assert weka_words(r"""X -E "a \'b\' \"c\"" it's""") == ["X", "-E", "a 'b' \"c\"", "it's"]
    assert weka_words(r"X -F 'Remove -R 1\2'") == ["X", "-F", r"Remove -R 1\2"]


def size(learner, weight=1.0):
    data = load(arff("iris"))
    data.weights[:] = weight
    classifier = java_classifier(learner)
    classifier.buildClassifier(to_instances(data))
    return model_size(classifier)


def test_trees_and_wrappers_have_a_size():
    assert size("J48") == (5, 14)
    assert size("REPTree -L 1") == size("RandomTree -depth 1") == (2, 2)
    assert size("DecisionStump") == (3, 3)
    for wrapper in (
        'CostSensitiveClassifier -cost-matrix "[0 1 1; 1 0 1; 1 1 0]" -W J48 -- -M 2',
        "FilteredClassifier -F ReplaceMissingValues -W FilteredClassifier -- -F AllFilter -W trees.J48",
        'MultiScheme -B ZeroR -B "J48 -M 2"',
    ):
        assert size(wrapper) == (5, 14)
    assert size("FilteredClassifier -F AllFilter -W hider -- --generations 5") == size("hider --generations 5")


def test_a_weight_in_scientific_notation_does_not_hide_a_rule():
    for learner in ("J48", "PART"):
        assert size(f"{learner} -U -M 2000000", 1e6) == size(f"{learner} -U -M 200000", 1e5)
