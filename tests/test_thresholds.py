"""An operating point, for every model that has probabilities."""

import pickle

import numpy as np
import pytest
from helpers import QUICK, arff, mixed_table
from sklearn import metrics

from pyweka_moea import InputError, load, load_model

X, Y = load(arff("diabetes")).to_pandas()
SICK = (Y == "tested_positive").to_numpy()
with_probabilities = pytest.mark.parametrize("learner", ["rulelist", "risklist", "hider", "memetic", "scorecard"])


def flagged(model):
    return model.predict(X) == "tested_positive"


@with_probabilities
@pytest.mark.parametrize("aim", [{"recall": 0.9}, {"recall": 0.3}, {"precision": 0.45}, {"precision": 0.6}], ids=str)
def test_with_no_validation_the_threshold_is_the_best_point_of_scikit_learns_curve(learner, aim, tmp_path):
    fitted = QUICK[learner]().fit(X, Y)
    shares = fitted.predict_proba(X)
    precisions, recalls, _ = metrics.precision_recall_curve(SICK, shares[:, 1], drop_intermediate=False)
    precisions, recalls = precisions[:-1], recalls[:-1]
    if "recall" in aim:
        point = np.flatnonzero(recalls >= aim["recall"])[-1]
    else:
        point = np.flatnonzero(precisions >= aim["precision"])[0]
    assert fitted.choose_threshold(**aim) is fitted
    fitted.save(tmp_path / "m.json")
    for model in (fitted, load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(fitted))):
        assert metrics.recall_score(SICK, flagged(model)) == pytest.approx(recalls[point])
        assert metrics.precision_score(SICK, flagged(model)) == pytest.approx(precisions[point])
        assert f"recall is {recalls[point]:.3f} and precision is {precisions[point]:.3f}" in str(model.model_)
        np.testing.assert_array_equal(model.predict_proba(X), shares)


@with_probabilities
def test_a_probability_or_a_cost_sets_it_and_no_aim_clears_it(learner):
    fitted = QUICK[learner]().fit(X, Y)
    plain, risk = flagged(fitted), fitted.predict_proba(X)[:, 1]
    np.testing.assert_array_equal(flagged(fitted.choose_threshold(probability=risk.max())), risk == risk.max())
    np.testing.assert_array_equal(flagged(fitted.choose_threshold(cost=4)), 4 * risk >= 1 - risk)
    np.testing.assert_array_equal(flagged(fitted.choose_threshold()), plain)


def test_a_cost_is_not_counted_twice_under_class_weights():
    fitted = QUICK["risklist"](class_weight={"tested_positive": 9}).fit(X, Y).choose_threshold(cost=2)
    true_risk = fitted.model_.to_frame()["risk"].to_numpy()[fitted.model_.predict_rule(X) - 1]
    np.testing.assert_array_equal(flagged(fitted), true_risk >= 1 / 3)


def test_the_aim_follows_a_change_of_model_and_may_name_the_other_class():
    fitted = QUICK["risklist"]().fit(X, Y).choose_threshold(recall=0.9)
    assert all(metrics.recall_score(SICK, flagged(fitted.choose(index))) >= 0.9 for index in range(len(fitted.front_)))
    assert (
        metrics.recall_score(~SICK, ~flagged(fitted.choose_threshold(recall=0.99, positive="tested_negative"))) >= 0.99
    )


@pytest.mark.parametrize(
    ("learner", "aim", "message"),
    [
        ("rulelist", {"recall": 90}, "between 0 and 1"),
        ("rulelist", {"cost": 0}, "above 0"),
        ("rulelist", {"recall": 0.9, "cost": 2}, "one aim"),
        ("rulelist", {"precision": 0.999}, "the most is 0"),
        ("enora", {"recall": 0.9}, "only 0 and 1"),
    ],
)
def test_an_aim_that_cannot_be_met_is_refused_and_changes_nothing(learner, aim, message):
    fitted = QUICK[learner]().fit(X, Y)
    with pytest.raises(InputError, match=message):
        fitted.choose_threshold(**aim)
    assert fitted.model_.threshold is None


def test_a_threshold_needs_two_classes():
    with pytest.raises(InputError, match="has 3"):
        QUICK["risklist"]().fit(*mixed_table(0)).choose_threshold(recall=0.9)
