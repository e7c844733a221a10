import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, assert_refused, mixed_table
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.proportion import proportion_confint

from pyweka_moea import InputError, as_weka, check, load, refit

CARD = "+3 duration >= 24\n-4 checking_status = no checking\n+2 age < 26\n+2 savings_status = <100"
RISKS = "IF checking_status = no checking THEN risk\nIF duration >= 24 THEN risk"


@pytest.fixture(scope="module")
def credit():
    data = load(arff("credit-g"))
    return data.take(slice(600)).to_pandas(), data.take(slice(600, None)).to_pandas()


@pytest.mark.parametrize("text", [CARD, RISKS, RISKS + "\nClass weights: bad 5"])
@pytest.mark.parametrize("positive", [None, "good"])
def test_figures_of_two_classes_equal_scikit_learns(credit, text, positive):
    training, (X, y) = credit
    model, weights = refit(text, *training).choose_threshold(recall=0.8), np.arange(len(y)) % 4 + 0.5
    report, label = check(model, X, y, sample_weight=weights, positive=positive), positive or "bad"
    risk, predicted = model.predict_proba(X)[:, list(model.classes_).index(label)], model.predict(X)
    scores = {
        "roc_area": (metrics.roc_auc_score, risk),
        "prc_area": (metrics.average_precision_score, risk),
        "log_loss": (metrics.log_loss, risk),
        "brier": (metrics.brier_score_loss, risk),
        "recall": (metrics.recall_score, predicted == label),
        "precision": (metrics.precision_score, predicted == label),
    }
    for name, (score, guess) in scores.items():
        assert report.figures[name] == pytest.approx(score(y == label, guess, sample_weight=weights), abs=1e-12)
    np.testing.assert_allclose(report.confusion, metrics.confusion_matrix(y, predicted, sample_weight=weights))


@pytest.mark.parametrize("learner", ["rulelist", "memetic"])
def test_figures_of_every_model_for_three_classes_equal_scikit_learns(learner):
    fitted, (X, y) = QUICK[learner]().fit(*mixed_table(0)), mixed_table(1)
    front, y = check(fitted, X, y).front, y.astype(str)
    for model, (_, figures) in zip(fitted.front_, front.iterrows(), strict=True):
        shares, truth = model.predict_proba(X), pd.get_dummies(y).to_numpy()
        assert figures["roc_area"] == pytest.approx(metrics.roc_auc_score(truth, shares, average="weighted"))
        assert figures["prc_area"] == pytest.approx(metrics.average_precision_score(truth, shares, average="weighted"))
        assert figures["log_loss"] == pytest.approx(metrics.log_loss(y, shares))
        assert figures["brier"] == pytest.approx(((shares - truth) ** 2).sum(axis=1).mean())
        assert figures["percent_correct"] == pytest.approx(100 * np.mean(model.predict(X) == y))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["credit-g", "iris"])
def test_figures_equal_wekas(name):
    from pyweka_moea.weka.instances import to_instances
    from pyweka_moea.weka.jvm import java

    data = load(arff(name))
    training, test = data.take(slice(0, None, 2)), data.take(slice(1, None, 2))
    estimator = QUICK["rulelist"](objective="log_loss", random_state=1)
    classifier = as_weka(estimator).jobject
    classifier.buildClassifier(to_instances(training))
    evaluation = java("weka.classifiers.Evaluation")(to_instances(training))
    evaluation.evaluateModel(classifier, to_instances(test))
    figures, is_two = check(estimator.fit(*training.to_pandas()), test).figures, name == "credit-g"
    wekas = {
        "roc_area": evaluation.areaUnderROC(1) if is_two else evaluation.weightedAreaUnderROC(),
        "prc_area": evaluation.areaUnderPRC(1) if is_two else evaluation.weightedAreaUnderPRC(),
        "recall": evaluation.recall(1) if is_two else evaluation.weightedRecall(),
        "precision": evaluation.precision(1) if is_two else evaluation.weightedPrecision(),
        "log_loss": evaluation.SFMeanSchemeEntropy() * np.log(2),
        "brier": evaluation.rootMeanSquaredError() ** 2 * (1 if is_two else 3),
        "percent_correct": evaluation.pctCorrect(),
    }
    assert {key: figures[key] for key in wekas} == pytest.approx(wekas, abs=1e-9)


def test_the_roc_areas_interval_is_delongs(credit):
    training, (X, y) = credit
    model = refit(CARD, *training)
    risk, figures = model.predict_proba(X)[:, 0], check(model, X, y).figures
    wins = (np.sign(risk[y == "bad", None] - risk[y == "good"]) + 1) / 2
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    assert figures["roc_area_high"] - figures["roc_area"] == pytest.approx(1.959964 * variance**0.5)


@pytest.mark.parametrize(
    ("text", "broken"), [(CARD, "checking_status = no checking"), (RISKS, "checking_status = no checking")]
)
def test_a_rule_that_no_longer_holds_is_flagged(credit, text, broken):
    training, (X, y) = credit
    model, met = refit(text, *training), X["checking_status"] == "no checking"
    rules = check(model, X, y).rules.set_index("conditions")
    hits = (y[met] == "bad").sum()
    assert not rules["flagged"].any()
    assert rules.loc[broken, ["rows", "rate"]].tolist() == [met.sum(), hits / met.sum()]
    assert rules.loc[broken, ["low", "high"]].tolist() == pytest.approx(
        proportion_confint(hits, met.sum(), method="wilson")
    )
    assert rules.loc[broken, "training_rows"] == (training[0]["checking_status"] == "no checking").sum()
    report = check(model, X, y.where(~met, "bad"))
    assert report.rules.set_index("conditions").loc[broken, "flagged"] and "no longer holds" in str(report)


@pytest.mark.parametrize("text", [CARD, RISKS])
def test_shift_tells_other_rows_from_the_same(credit, text):
    training, (X, y) = credit
    model = refit(text, *training)
    same = check(model, *training)
    assert same.figures["shift"] == pytest.approx(0, abs=1e-12) and "rows that the model was trained on" in str(same)
    assert "little" in check(model, X, y).text(details=True) and "trained on" not in str(check(model, X, y))
    moved = check(model, X.assign(checking_status="<0"), y)
    assert moved.figures["shift"] > 0.25 and "large" in str(moved)
    if text == RISKS:
        assert moved.figures["moved"] == pytest.approx(
            (moved.rules["share"] - moved.rules["training_share"]).abs().sum() / 2
        )


def test_stability_tells_signal_from_noise():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.random((400, 4)).round(2), columns=list("abcd"))
    y = (X["a"] > 0.5) ^ (generator.random(400) < 0.15)
    fitted = QUICK["rulelist"](random_state=1).fit(X, y).choose("best", max_conditions=10)
    stability = check(fitted, X.assign(leak=y), y, stability=6).stability
    assert stability == check(fitted, X, y, stability=6).stability
    assert stability.attributes["a"] == 1 and "leak" not in stability.attributes
    assert max(stability.conditions.values()) == 1 > min(stability.conditions.values())
    assert 0.8 < stability.lowest_agreement <= stability.agreement < 1 and 0.8 < stability.mutual_agreement < 1
    for asked in {"stability": 3}, {"alternatives": True}:
        with pytest.raises(InputError, match="no search"):
            check(refit("IF a > 0.5 THEN True", X, y), X, y, **asked)


def test_the_stability_of_a_card_that_calls_nobody_is_that_of_its_risks():
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(1500, 3)).round(1), columns=list("abc"))
    y = generator.logistic(size=1500) < 0.6 * X["a"].clip(-2, 2) - 3
    fitted = QUICK["scorecard"](random_state=1).fit(X, y)
    report = check(fitted, X, y, stability=3)
    stability, risks = report.stability, fitted.predict_proba(X)[:, 1]
    assert not fitted.predict(X).any() and "decided alike" not in str(report) and "Risks differ by" in str(report)
    assert 0 < stability.difference <= stability.greatest_difference < np.abs(risks - risks.mean()).mean()


@pytest.mark.slow
def test_alternatives_name_a_noisy_copy_an_essential_attribute_and_a_proxy():
    generator, n = np.random.default_rng(0), 1500
    level, is_male = generator.normal(size=n), generator.random(n) < 0.5
    X = pd.DataFrame({"exact": level, "copy": level + 0.6 * generator.normal(size=n)})
    X = X.assign(age=generator.uniform(20, 80, n), height=165 + 13 * is_male + 5 * generator.normal(size=n))
    X = X.assign(noise=generator.normal(size=n)).round(1).assign(sex=np.where(is_male, "m", "f"))
    y = generator.logistic(size=n) < 1.5 * level + 0.05 * (X["age"] - 50) + 1.5 * is_male - 1
    fitted = QUICK["scorecard"](exclude=["sex"], max_conditions=6, random_state=1).fit(X, y)
    report = check(fitted, X, y, alternatives=True)
    found = report.alternatives
    assert found["stand_ins"].to_dict() == {"exact": ["copy"], "age": [], "height": []}
    assert found.loc[["exact", "age"], "role"].tolist() == ["partly replaceable", "essential"]
    assert found["stands_in_for"].to_dict() == {"exact": [], "age": [], "height": ["sex"]}

    def area_without(name):
        """Of a logistic regression, which has the truth's form."""
        inputs = X.drop(columns=["sex", name])
        return metrics.roc_auc_score(y, LogisticRegression().fit(inputs, y).decision_function(inputs))

    for name, row in found.iterrows():
        assert row["quality_lost_low"] < area_without("noise") - area_without(name) < row["quality_lost_high"]
    assert "height largely stands in for sex" in str(report) and "largely stands in" in report.html_text()
    assert json.loads(report.json_text())["alternatives"][0]["attribute"] == found.index[0]
    assert check(fitted, X, y).alternatives is None


def test_the_print_has_what_decides_the_verdict_and_the_rest_is_in_the_details(credit):
    training, (X, y) = credit
    report = check(QUICK["scorecard"](max_conditions=4, random_state=1).fit(*training), X, y)
    brief, whole = str(report), report.text(details=True)
    assert "ROC area" in brief and "Calibration slope" in brief and len(brief.splitlines()) < 25
    for words in "Models of the front", "Percent correct", "Net benefit", "Drift":
        assert words in whole and words not in brief


def test_arrays_one_class_and_stale_models(credit, tmp_path):
    X, y = load(arff("iris")).to_pandas()
    fitted = QUICK["rulelist"]().fit(X.to_numpy(), y.cat.codes.to_numpy())
    assert check(fitted, X, y.cat.codes).figures["percent_correct"] == pytest.approx(100 * fitted.score(X, y.cat.codes))
    training, (X, y) = credit
    model = refit(RISKS, *training)
    report = check(model, X[y == "good"], y[y == "good"])
    assert json.loads(report.json_text())["figures"]["roc_area"] is None and "only 0 of these rows" in str(report)
    (tmp_path / "edited.json").write_text(model.json_text().replace('"at_least": 24.0', '"at_least": 12.0'))
    with pytest.raises(InputError, match="changed by hand.*refit"):
        check(tmp_path / "edited.json", X, y)


def test_the_tables_of_a_card_with_no_lines_keep_their_columns(credit):
    training, new = credit
    empty = check(QUICK["scorecard"](max_conditions=0).fit(*training), *new, alternatives=True)
    full = check(refit(CARD, *training), *new)
    assert not empty.rules["flagged"].any() and empty.alternatives["stand_ins"].empty
    assert set(empty.rules) <= set(full.rules) and set(empty.drift) <= set(full.drift)


@pytest.mark.slow
def test_the_command_needs_no_java(cli, credit, tmp_path):
    model, card = tmp_path / "model.json", tmp_path / "card.html"
    refit(CARD, *credit[0]).save(model)
    script = (
        "import sys; from pyweka_moea.cli.main import main; main(); assert not {'jpype', 'numba'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "check", model, arff("credit-g"), "--json", "-o", card]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed["figures"] == check(model, arff("credit-g")).figures and card.exists()
    assert_refused(cli("check", model, arff("iris")), "iris.arff")
    assert_refused(cli("check", model, arff("credit-g"), "--positive", "baad"), "did you mean 'bad'")
    assert_refused(cli("check", model, arff("credit-g"), "-o", tmp_path / "card.pdf"), "ends in .html")
    assert_refused(cli("check", model, arff("credit-g"), "--stability", "1"), "at least 2")
