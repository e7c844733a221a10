"""A scorecard as a model: what it prints, stores and predicts, whoever wrote its lines."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import arff
from sklearn.linear_model import LogisticRegression

from pyweka_moea import load, load_model
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.wording import percent_text
from pyweka_moea.fitting import newton
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.search.encoding.training import prepare
from pyweka_moea.structure.condition import Condition
from pyweka_moea.text.untyped_points import with_points

GLUCOSE, MASS, AGE, PETAL_WIDTH = 1, 5, 7, 3
DIABETES = [
    (Condition(GLUCOSE, low=100),),
    (Condition(GLUCOSE, low=155),),
    (Condition(MASS, high=27),),
    (Condition(GLUCOSE, low=125), Condition(AGE, low=30)),
]


def typed(name, lines, labels, points):
    """A card with these points; None asks for them to be fitted."""
    data = load(arff(name))
    schema = prepare(data, "mdl").schema
    draft = new_card(schema, tuple(Rule(c, k, points=n or 0) for c, k, n in zip(lines, labels, points, strict=True)))
    n_classes, lacking = len(schema.seen), [line for line, n in enumerate(points) if n is None]
    tally = Tally.of(draft.keys(*draft.columns(data)), data.columns[-1], data.weights, n_classes)
    objective = LogLoss(np.ones(n_classes))
    return estimate(with_points(draft, lacking, tally, objective), tally, objective), *data.to_pandas()


def risk_in_table(text, total):
    for span, risk in re.findall(
        r"((?:[<>]= |-?\d+ to )?-?\d+) +((?:[<>] )?[\d.]+ %)", text[text.index(" risk  rows") :]
    ):
        numbers = list(map(int, re.findall(r"-?\d+", span)))
        if (span[0] == "<" or numbers[0] <= total) and (span[0] == ">" or total <= numbers[-1]):
            return risk
    return None


@pytest.mark.parametrize("points", [[3, 4, -5, 2], [30, 41, -500, 1], [-3, -4, 5, 0]])
def test_the_print_gives_the_very_total_and_risk(points):
    card, X, _ = typed("diabetes", DIABETES, [1] * 4, points)
    lines = re.findall(r"^ *([+-]\d+)  (.*?)  +\((\d+) rows", str(card), re.MULTILINE)
    met = [X.eval(premise.replace("AND", "and")) for _, premise, _ in lines]
    assert [int(rows) for _, _, rows in lines] == [rows.sum() for rows in met]
    totals = np.array(met).T @ [int(n) for n, _, _ in lines]
    np.testing.assert_array_equal(card.points(X), totals)
    for total, risk in set(zip(totals, card.predict_proba(X)[:, 1], strict=True)):
        assert risk_in_table(str(card), total) == percent_text(risk)
    assert card.scale > 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_newton_agrees_with_scikit_learn(n_classes):
    generator = np.random.default_rng(n_classes)
    X = generator.random((300, 5)) < 0.4
    y = (X[:, :n_classes] + generator.random((300, n_classes)) * 2).argmax(axis=1)
    targets = newton.Targets.of(np.eye(n_classes)[y], 1 if n_classes == 2 else None)
    n_scored = len(targets.hits)
    met, ridges = np.tile(np.vstack([np.ones(300), X.T]), (n_scored, 1)), np.tile([1e-6, 2, 2, 2, 2, 2], n_scored)
    fitted = newton.fit(newton.Design(met, np.arange(n_scored).repeat(6), ridges), targets, np.zeros(len(met)))
    expected = LogisticRegression(C=0.5, tol=1e-10).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fitted.means.T, expected[:, -n_scored:], atol=1e-4)


def test_missing_points_are_fitted_and_typed_ones_stay():
    free, _, _ = typed("diabetes", DIABETES, [1] * 4, [None] * 4)
    points = np.array([rule.points for rule in free.rules[:4]])
    assert np.sign(points).tolist() == [1, 1, -1, 1]
    for change in np.vstack([np.eye(4, dtype=int), -np.eye(4, dtype=int)]):
        other, _, _ = typed("diabetes", DIABETES, [1] * 4, (points + change).tolist())
        assert other.training_loss > free.training_loss - 2e-4
    partly, _, _ = typed("diabetes", DIABETES, [1, 1, 0, 1], [None, 40, 50, None])
    assert [rule.points for rule in partly.rules[1:3]] == [40, -50]
    assert partly.training_loss < free.training_loss + 0.002


def test_the_highest_total_wins_among_more_classes():
    lines = [(Condition(PETAL_WIDTH, high=0.8),), (Condition(PETAL_WIDTH, low=1.75),)]
    card, X, y = typed("iris", lines, [0, 2], [None, None])
    np.testing.assert_array_equal(card.classes_[card.points(X).argmax(axis=1)], card.predict(X))
    assert np.mean(card.predict(X) == y) == card.training_accuracy == 0.96
    odds = np.exp(float(re.search(r"exp\((\S+)", str(card))[1]) * card.points(X))
    np.testing.assert_allclose(card.predict_proba(X), odds / odds.sum(axis=1, keepdims=True), atol=1e-8)


def test_explain_gives_the_largest_reason_first():
    card, X, _ = typed("diabetes", DIABETES, [1] * 4, [3, 4, -5, 2])
    verdict, reasons = card.explain(X[:1].assign(plas=160, mass=20, age=40))[0].split(": ")
    assert verdict.startswith("total 4, risk of tested_positive")
    assert reasons == "+7 plas >= 155; +2 plas >= 125 AND age >= 30; -5 mass < 27"


def test_a_file_keeps_the_card_and_an_edited_one_hides_its_counts(tmp_path):
    card, X, y = typed("diabetes", DIABETES, [1] * 4, [3, 4, -5, 2])
    front, path = Front([card], 0, {"best": 0}).choose_threshold(recall=0.9), tmp_path / "m.json"
    assert front.model_.threshold.recall == np.mean(front.predict(X[y == "tested_positive"]) == "tested_positive")
    front.save(path)
    assert load_model(path).model_ == front.model_
    document = json.loads(path.read_text())
    document["front"][0]["rules"][0]["points"] = 9
    path.write_text(json.dumps(document))
    edited = load_model(path).model_
    assert "rows" not in str(replace(edited, threshold=None))
    assert edited.to_frame()["covered"].isna().all()
