"""What a fit states about new rows, against simulations whose truth is known."""

import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, dataset, mixed_table
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from pyweka_moea import InputError, check, load, load_model, refit
from pyweka_moea.encoding.roles import Roles, question_of
from pyweka_moea.learners.dealing import deal
from pyweka_moea.learners.registry import learn, parse_learner
from pyweka_moea.models.held_out import NO_BETTER, NO_FIGURES

VALIDATED = {name: partial(QUICK[name], validation=5, n_jobs=1) for name in ("risklist", "scorecard")}
risk_learners = pytest.mark.parametrize("learner", ["risklist", "scorecard"])


def table(n_rows, seed, strength=0.7):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(n_rows, 10)).round(2)).add_prefix("x")
    is_hit = generator.logistic(size=n_rows) < strength * X.iloc[:, :4].sum(axis=1) - 0.8
    return X, (is_hit * 1).rename("y")


NEW_X, NEW_Y = table(8000, 100)


@cache
def fits(learner, validation=5):
    return [VALIDATED[learner](validation=validation).fit(*table(400, seed)) for seed in range(6)]


def risks(fitted):
    return fitted.predict_proba(NEW_X)[:, 1]


def slope(fitted):
    return LogisticRegression(C=1e9).fit(logit(risks(fitted))[:, None], NEW_Y).coef_[0, 0]


def folds_of(X, y, weights=None, **roles):
    roles = Roles(**roles)
    return deal(question_of(dataset(X, y.astype(str), weights), roles), roles, 5, np.random.default_rng(0))


@risk_learners
def test_the_stated_figures_hold_on_new_rows(learner):
    stated = pd.DataFrame([fitted.held_out_ for fitted in fits(learner)])
    areas = np.array([metrics.roc_auc_score(NEW_Y, risks(fitted)) for fitted in fits(learner)])
    losses = np.array([metrics.log_loss(NEW_Y, risks(fitted)) for fitted in fits(learner)])
    assert -0.035 < np.mean(stated["roc_area"] - areas) < 0.015
    assert abs(np.mean(stated["log_loss"] - losses)) < 0.025
    assert np.sum((stated["roc_area_low"] < areas) & (areas < stated["roc_area_high"])) >= 5
    assert NO_BETTER not in str(fits(learner)[0]._front)


@risk_learners
def test_shrinking_calibrates_and_keeps_the_rules(learner):
    shrunk, plain = fits(learner), fits(learner, 0)
    assert [fitted.model_.structure for fitted in shrunk] == [fitted.model_.structure for fitted in plain]
    assert np.median(list(map(slope, plain))) < np.median(list(map(slope, shrunk)))
    assert 0.85 < np.median(list(map(slope, shrunk))) < 1.15
    with_it, without = (np.mean([metrics.log_loss(NEW_Y, risks(one)) for one in ones]) for ones in (shrunk, plain))
    assert with_it < without + 0.002


@risk_learners
def test_noise_is_called_noise(learner):
    fronts = [VALIDATED[learner](pick="best").fit(*table(200, seed, 0))._front for seed in range(5)]
    assert np.mean([front.held_out_["roc_area"] for front in fronts]) == pytest.approx(0.5, abs=0.05)
    assert sum(NO_BETTER in str(front) for front in fronts) >= 4
    shrinkages = [front.model_.shrinkage for front in fronts if front.model_.n_conditions]
    assert np.median(shrinkages) < 0.75
    assert fronts[0].choose(0).held_out_["roc_area"] == 0.5


@pytest.mark.parametrize("positive", [1, 0])
def test_a_threshold_gives_its_recall_on_new_rows(positive):
    found = []
    for fitted in map(pickle.loads, map(pickle.dumps, fits("scorecard"))):
        before = fitted.held_out_
        stated = fitted.choose_threshold(recall=0.9, positive=positive).held_out_
        precision, recall, *_ = metrics.precision_recall_fscore_support(NEW_Y, fitted.predict(NEW_X))
        found.append([recall[positive], stated["recall"], precision[positive], stated["precision"]])
        assert stated["recall_low"] < 0.9 < stated["recall_high"]
        assert f"expect a recall of {100 * stated['recall']:.1f} % (" in str(fitted.model_)
        assert fitted.choose_threshold().held_out_ == before
    recall, stated_recall, precision, stated_precision = np.mean(found, axis=0)
    assert 0.885 < recall < 0.935
    assert (stated_recall, stated_precision) == pytest.approx((recall, precision), abs=0.04)


def test_a_precision_that_only_training_rows_give_is_refused():
    fitted = VALIDATED["risklist"](pick="best").fit(*table(200, 0, 0))
    with pytest.raises(InputError, match="precision of 0.6 on held-out rows"):
        fitted.choose_threshold(precision=0.6)
    VALIDATED["risklist"](pick="best", validation=0).fit(*table(200, 0, 0)).choose_threshold(precision=0.6)


def test_bands_intervals_hold_the_rate_on_new_rows():
    covered, flagged = [], []
    for fitted in fits("risklist"):
        rates = NEW_Y.groupby(fitted.model_.predict_rule(NEW_X) - 1).mean()
        bands = fitted.model_.to_frame().iloc[rates.index]
        covered += list((bands["rate_low"].to_numpy() <= rates) & (rates <= bands["rate_high"].to_numpy()))
        flagged += list(check(fitted, NEW_X, NEW_Y).rules["flagged"])
    assert np.mean(covered) >= 0.9
    assert np.mean(flagged) <= 0.05


def test_the_figures_are_saved_and_a_refit_has_none(tmp_path):
    fitted = fits("risklist")[0]
    fitted.save(tmp_path / "m.json")
    front = load_model(tmp_path / "m.json")
    assert front.held_out_ == fitted.held_out_
    assert str(front).startswith("# Expected on new rows, from 5 folds")
    assert set(front.held_out_) >= {"roc_area_low", "base_log_loss", "calibration_slope_high", "percent_correct"}
    assert front.choose(1).held_out_["roc_area"] != fitted.held_out_["roc_area"]
    for unvalidated in (refit(str(front), *table(400, 0)), fits("risklist", 0)[0]._front):
        assert unvalidated.held_out_ == {}
        assert NO_FIGURES in str(unvalidated)


def test_the_fit_command_validates_a_rule_list_and_leaves_it_as_it_is(cli, tmp_path):
    ran = cli("fit", arff("diabetes"), "-o", tmp_path / "m.json")
    front, plain = load_model(tmp_path / "m.json"), learn(load(arff("diabetes")), parse_learner("rulelist"))
    assert list(map(str, front.front_)) == list(map(str, plain.front_))
    assert plain.held_out_ == {}
    assert 70 < front.held_out_["percent_correct"] == pytest.approx(front.model_.held_out.measure)
    assert front.front_[-1].held_out.measure < 80 < 100 * front.front_[-1].training_accuracy
    assert f"These are 7 of its {len(front.front_)} models" in ran.out
    assert front.table().splitlines()[1 + front.chosen] in ran.out
    assert len(front.table().splitlines()) == 1 + len(front.front_)


def test_folds_share_out_all_the_weight_and_a_large_table_has_one():
    X, y = table(200, 0)
    dealt = folds_of(X, y, np.resize([1, 7, 2, 12], 200), weighting="counts")
    np.testing.assert_array_equal(np.sum(dealt.held, axis=0), dealt.table.weights)
    assert np.ptp(dealt.held, axis=0).max() == 1
    sampled = folds_of(X, y, np.resize([100, 700], 200))
    assert np.all(np.count_nonzero(sampled.held, axis=0) == 1)
    X, y = table(25_000, 0)
    assert [held.sum() for held in folds_of(X, y).held] == [5000]
    assert len(folds_of(X, y * (X["x9"] > 2)).held) == 5


@risk_learners
def test_a_subjects_rows_are_held_out_together(learner):
    """Each subject's rows are alike, so only folds that keep them together can see that the table is noise."""
    X, y = table(80, 0, 0)
    rows = np.repeat(np.arange(80), 8)
    X, y = X.iloc[rows].assign(who=rows), y.iloc[rows]
    dealt = folds_of(X, y, group="who")
    assert all(np.isin(np.bincount(dealt.subjects, held), [0, 8]).all() for held in dealt.held)
    honest = VALIDATED[learner](group="who", pick="best").fit(X, y).held_out_
    leaky = VALIDATED[learner](exclude=["who"], pick="best").fit(X, y).held_out_
    assert honest["roc_area"] < 0.65 < 0.8 < leaky["roc_area"]
    assert honest["effective_rows"] == 80


@risk_learners
def test_awkward_tables_are_validated_as_far_as_they_can_be(learner):
    X, y = mixed_table(0)
    y = y.astype(str).mask(np.arange(len(y)) == 0, "unique")
    fitted = VALIDATED[learner]().fit(X, y)
    assert fitted.held_out_["log_loss"] < fitted.held_out_["base_log_loss"] + 0.05  # no class is ever impossible
    assert fitted.choose(0).held_out_["roc_area"] == 0.5
    assert VALIDATED[learner]().fit(X[:12], y[:12]).held_out_ == {}
    X, y = table(300, 0)
    weighted = VALIDATED[learner](class_weight={1: 8}).fit(X, y).held_out_
    assert weighted["log_loss"] < weighted["base_log_loss"] + 0.03  # weighted risks would lose far more
    assert weighted["recall"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [({"validation": 1}, "at least 2"), ({"validation": 0, "pick": "validated"}, "needs validation")],
)
def test_too_few_folds_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        VALIDATED["risklist"](**options).fit(*table(50, 0))


@risk_learners
def test_the_number_of_threads_changes_no_figure(learner):
    assert VALIDATED[learner](n_jobs=3).fit(*table(400, 0))._front.json_text() == fits(learner)[0]._front.json_text()


def test_each_size_has_its_own_figures_while_conditions_still_pay():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.integers(0, 2, (3000, 8))).add_prefix("x")
    y = (generator.logistic(size=3000) < X.sum(axis=1) - 4) * 1
    front = VALIDATED["scorecard"](max_conditions=8, slopes=False).fit(X, y).front_
    assert len(front) >= 7
    assert all(-0.002 < model.held_out.measure - model.training_loss < 0.015 for model in front)
