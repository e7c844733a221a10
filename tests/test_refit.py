import json
import random

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, assert_refused, mixed_table
from written_models import hostile_schema, random_model, random_table

from pyweka_moea import InputError, InputWarning, load, load_model, refit
from pyweka_moea.models.front import Front
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard


@pytest.fixture(scope="module")
def credit():
    return load(arff("credit-g")).to_pandas()


@pytest.mark.parametrize("form", [RuleList, RiskList, Scorecard])
def test_any_models_text_reads_back_to_the_same_predictions(form):
    for seed in range(30):
        chance = random.Random(seed)
        schema = hostile_schema(chance, n_classes := chance.choice([2, 2, 3]))
        data, unseen = random_table(chance, schema, 120), random_table(chance, schema, 100)
        weights = None
        if seed % 2:  # scaled as a fit scales them
            factors, totals = np.array(chance.choices([1, 1.7, 4], k=n_classes)), np.bincount(data.columns[-1])
            weights = list(factors * totals.sum() / (factors @ totals))
        model = random_model(chance, form, schema, data, weights)
        again = refit(str(Front([model], 0, {"best": 0})), data).model_
        assert list(again.predict(unseen)) == list(model.predict(unseen)), str(model)
        assert weights or str(again) == str(model)
        if not (form is RuleList and model.threshold):  # its print gives the decisions, and not each rule's own class
            np.testing.assert_allclose(again.predict_proba(unseen), model.predict_proba(unseen), atol=1e-6)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("rulelist", {}),
        ("rulelist", {"class_weight": "balanced"}),
        ("rulelist", {"objective": "mcc", "positive": True}),
        ("rulelist", {"objective": "log_loss", "class_weight": "balanced"}),
        ("scorecard", {"positive": False}),
        ("scorecard", {"class_weight": {True: 3}}),
    ],
)
def test_every_model_of_a_fitted_front_reads_back(learner, options):
    X, y = mixed_table(3, 200, 2)
    y = (y == "keep").rename("kept")
    for model in QUICK[learner](**options).fit(X, y).front_:
        again = refit(str(model), X, y)
        assert again.predict(X).tolist() == model.predict(X).tolist() and again.classes_.dtype == bool
        np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X), atol=1e-5)


def test_typed_rules_are_counted_as_pandas_counts_them(credit):
    X, y = credit
    weights = np.arange(len(y)) % 3 + 1
    text = "if duration > 24 and checking_status=<0 then bad\nIF age <= 25 THEN good"
    model = refit(text, X, y, sample_weight=weights, weighting="counts")
    first = (X["duration"] > 24) & (X["checking_status"] == "<0")
    second = ~first & (X["age"] <= 25)
    frame = model.model_.to_frame()
    assert frame["conditions"].tolist() == ["duration > 24 AND checking_status = <0", "age <= 25", ""]
    assert frame["covered"].tolist() == [weights[rows].sum() for rows in (first, second, ~first & ~second)]
    assert frame["wrong"][0] == weights[first & (y == "good")].sum()
    assert (model.predict(X) == np.where(first, "bad", "good")).all()
    assert "radio/tv" not in model.json_text()  # the labels of unused columns stay out


def test_typed_points_stay_and_the_rest_are_fitted(credit):
    X, y = credit
    card = refit("+7 duration >= 24\nchecking_status = no checking\nage < 26", X, y).model_
    points = [rule.points for rule in card.shown_rules]
    assert points[0] == 7 and points[1] < 0 < points[2]
    met = [X["duration"] >= 24, X["checking_status"] == "no checking", X["age"] < 26]
    assert (card.points(X) == sum(n * rows for n, rows in zip(points, met, strict=True))).all()
    from_total = refit(f"{card}\nThreshold: bad from a total of 0", X, y)
    assert ((from_total.predict(X) == "bad") == (card.points(X) >= 0)).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("IF age < 5 THEN bad", "line 1: the rule applies to no row"),
        ("+1 age < 26\nage<26", "line 2: the rule has the same conditions as line 1"),
        ("IF age > 50 THEN bad", "line 1: most of the rule's rows are not 'bad'"),
        ("+2 checking_status = no checking", "Points for CLASS"),
        (
            "IF age < 26 THEN risk\nThreshold: bad when its probability is at least 0.9, for a recall of 0.2",
            "stays at 0.9",
        ),
        ("+2 age < 26\nThe log-odds are 1 * total + 0. The card predicts bad from a total of 1.", "from another total"),
    ],
)
def test_surprises_earn_a_note(credit, text, words):
    with pytest.warns(InputWarning, match=words):
        refit(text, *credit)


def test_what_cannot_be_counted_is_refused(credit):
    for text, words in [
        ("# nothing", "no rules"),
        ("IF age < 26 THEN good\nThreshold: bad when its probability is at least 0.1", "line 1: under the threshold"),
        ("IF age < 26 THEN bad\nThreshold: bad from a total of 3", "line 2: only a scorecard"),
        ("IF age < 26 THEN risk\nThreshold: bad for a precision of 0.99", "line 2: no threshold gives"),
        (pd.DataFrame(), "got a DataFrame"),
    ]:
        with pytest.raises(InputError, match=words):
            refit(text, *credit)
    with pytest.raises(InputError, match="need a heading"):
        refit("+1 petalwidth < 1", load(arff("iris")))


def test_the_command_takes_what_fit_printed_and_a_file_edited_by_hand(cli, tmp_path, credit):
    rules, saved, counted = tmp_path / "rules.txt", tmp_path / "model.json", tmp_path / "counted.json"
    printed = cli("fit", arff("credit-g"), "-l", "hider --generations 20").out
    rules.write_text(printed, encoding="utf-16")  # as PowerShell's > writes it
    assert cli("refit", rules, arff("credit-g")).out.split("\n\n")[:2] == printed.split("\n\n")[:2]

    rules.write_text("IF duration >= 45 THEN bad\nELSE good")
    assert cli("refit", rules, arff("credit-g"), "-o", saved).status == 0
    document = json.loads(saved.read_text())
    listed = document["front"][0]["rules"]
    listed[0]["if"][0]["at_least"] = 12
    saved.write_text(json.dumps(document))
    assert "covers" not in cli("show", saved).out
    listed[0]["then"] = "good"
    listed.insert(0, {"if": [{"attribute": "age", "below": 21}], "then": "bad"})
    saved.write_text(json.dumps(document))
    assert cli("refit", saved, arff("credit-g"), "-o", counted).status == 0
    X, frame = credit[0], load_model(counted).model_.to_frame()
    assert frame["class"].tolist() == ["bad", "good", "good"]
    assert frame["covered"].tolist()[:2] == [(X["age"] < 21).sum(), ((X["age"] >= 21) & (X["duration"] >= 12)).sum()]

    rules.write_text("\nIF durration >= 45 THEN bad")
    assert_refused(cli("refit", rules, arff("credit-g")), "rules.txt, line 2", "did you mean 'duration'")
    assert_refused(cli("refit", tmp_path / "none.txt", arff("credit-g")), "none.txt: cannot read")
    assert_refused(cli("refit", rules, arff("credit-g"), "-o", rules), "also an input")


def test_a_file_whose_probabilities_are_no_probabilities_is_refused(credit):
    document = json.loads(refit("ELSE good", *credit).json_text())
    document["front"][0]["rules"][0]["probabilities"] = [7e99, 0.3]
    with pytest.raises(InputError, match=r"damaged: .*<= 1.*rules\[0\].probabilities"):
        refit(json.dumps(document), *credit)
