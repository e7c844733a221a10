"""A scorecard as a model: what it prints, stores and predicts, whoever wrote its lines."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from card_reader import points_by_hand
from helpers import arff
from sklearn.linear_model import LogisticRegression

from pyweka_moea import InputError, InputWarning, load, load_model, refit
from pyweka_moea.encoding.training import prepare
from pyweka_moea.families.classes import Classes
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.forms import new_card
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Rule
from pyweka_moea.models.tally import Tally
from pyweka_moea.parsing.untyped_points import with_points
from pyweka_moea.printing.numbers import percent_text
from pyweka_moea.solvers import newton
from pyweka_moea.structure.condition import Condition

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


def band_in_table(text, total):
    """The risks at its ends, its rows and its observed rate."""
    for cells in re.findall(r"((?:[<>]= |-?\d+ to )?-?\d+)  +(.+? %) +(\d+) +(\d+ %|-)", text.partition("observed")[2]):
        ends = list(map(int, re.findall(r"-?\d+", cells[0])))
        if (cells[0][0] == "<" or ends[0] <= total) and (cells[0][0] == ">" or total <= ends[-1]):
            return cells
    return None


@pytest.mark.parametrize("points", [(3, 4, -5, 2, 1), (30, 41, -500, 1, 7), (3, -4, 5, 0, 2)])
def test_the_print_gives_the_very_total_and_risk(points):
    X, y = load(arff("diabetes")).to_pandas()
    lines = [
        "plas >= 100",
        "plas >= 155",
        "mass < 27.5",
        "plas >= 125 AND age >= 30",
        "for each 5 of age from 25 to 50",
    ]
    card = refit("\n".join(f"{n:+d} {line}" for n, line in zip(points, lines, strict=True)), X, y).model_
    text, totals = str(card), card.points(X)
    assert "100 to 154:" in text and card.n_conditions == 7
    assert [points_by_hand(text, row) for row in X.to_dict("records")] == totals.tolist()
    scale, offset = re.search(r"log-odds are (\S+) \* total (. \S+)\. ", text).groups()
    risks = 1 / (1 + np.exp(-float(scale) * totals - float(offset.replace(" ", ""))))
    np.testing.assert_allclose(card.predict_proba(X)[:, 1], risks, atol=1e-8)
    bands = pd.DataFrame(
        {"band": [band_in_table(text, total) for total in totals], "is_positive": y == "tested_positive"}
    )
    bands["predicted"] = card.predict(X)
    assert len(card.table()) <= 20
    for (_, _, rows, observed), members in bands.groupby("band"):
        assert (int(rows), observed) == (len(members), f"{100 * members.is_positive.mean():.0f} %")
        assert members.predicted.nunique() == 1
    for total, risk in set(zip(totals, risks, strict=True)):
        assert band_in_table(card.text(every_total=True), total)[1] == percent_text(risk)


def test_lines_say_what_they_mean():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"male": generator.integers(0, 2, 400), "months": generator.choice([-9, 1, 5, 20, np.nan], 400)})
    text = "+2 male >= 0.5\n+1 months < 10\n+3 months = -9\nSpecial codes of months: -9"
    card = refit(text, X, generator.random(400) < 0.2 + 0.3 * X.male).model_
    lines = [" ".join(line.partition("#")[0].split()) for line in str(card).splitlines()]
    for line in ["male = 1: +2", "months under 10: +1", "10 or more: 0", "code -9: +3", "missing: 0"]:
        assert line in lines
    new = pd.DataFrame({"male": [1, np.nan, 0], "months": [-9, -8, np.nan]})
    with pytest.warns(InputWarning, match="'male' was never missing.*1 of 3 rows"):
        assert card.points(new).tolist() == [5, 1 + 2 * (X.male.median() == 1), 0]


def test_bins_reasons_and_the_trades_scale_follow_their_definitions():
    X, y = load(arff("credit-g")).to_pandas()
    text = "+1 for each 12 of duration from 0 to 36\n-6 checking_status = no checking\n+4 age < 26 AND duration >= 24"
    card, is_bad = refit(text, X, y).model_, y == "bad"
    bins = card.bins().set_index("condition")
    rows = (X.duration >= 12) & (X.duration < 24)
    shares = (rows & ~is_bad).sum() / 700, (rows & is_bad).sum() / 300
    woe = np.log(shares[0] / shares[1])
    expected = [rows.sum(), rows.mean(), is_bad[rows].mean(), woe, woe * (shares[0] - shares[1]), 1]
    figures = bins.loc["12 <= duration < 24", ["rows", "share", "event_rate", "woe", "iv", "points"]]
    assert figures.tolist() == pytest.approx(expected)
    assert (bins.groupby("attribute").rows.sum() == 1000).all()
    assert bins.loc["age < 26 AND duration >= 24", "points"] == 4

    joint = 2 * ((X.age < 26) & (X.duration >= 24))
    lost = {
        "checking_status": 6 * (X.checking_status != "no checking"),
        "duration": X.duration.clip(0, 36) // 12 + joint,
    }
    lost = pd.DataFrame(lost | {"age": joint})
    ranked = [[name for name in (-row).sort_values(kind="stable").index if row[name]] for _, row in lost.iterrows()]
    reasons = card.reasons(X, 4, {"age": "Too young"}).replace("Too young", "age")
    assert [row.dropna().tolist() for _, row in reasons.iterrows()] == ranked
    with pytest.raises(InputError, match="did you mean 'age'"):
        card.reasons(X, wording={"agee": "Too young"})

    for model in (card, refit(f"{text}\nClass weights: bad 5", X, y).model_):
        odds = model.predict_proba(X)[:, 1] / model.predict_proba(X)[:, 0] * (5 if model.class_weights else 1)
        scaled = model.rescaled(600, 50, 20)
        np.testing.assert_allclose(scaled.points(X), 600 + 20 * np.log2(odds / 50), atol=1e-3)
        np.testing.assert_array_equal(scaled.predict_proba(X), model.predict_proba(X))
        np.testing.assert_allclose(refit(str(scaled), X, y).model_.points(X), scaled.points(X), atol=0.02)
    with pytest.raises(InputError, match="odds must be a number above 0"):
        card.rescaled(odds=0)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_newton_agrees_with_scikit_learn(n_classes):
    generator = np.random.default_rng(n_classes)
    X = generator.random((300, 5)) < 0.4
    y = (X[:, :n_classes] + generator.random((300, n_classes)) * 2).argmax(axis=1)
    family = Classes(n_classes, 1 if n_classes == 2 else None)
    targets = family.targets(np.eye(n_classes)[y])
    n_scored = len(targets.hits)
    met, ridges = np.tile(np.vstack([np.ones(300), X.T]), (n_scored, 1)), np.tile([1e-6, 2, 2, 2, 2, 2], n_scored)
    design = newton.Design(met, np.arange(n_scored).repeat(6), ridges, link=family.link)
    means = newton.fit(design, targets, np.zeros(len(met))).by_group.gradients + targets.hits
    expected = LogisticRegression(C=0.5, tol=1e-10).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(means.T, expected[:, -n_scored:], atol=1e-4)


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
    assert "rows" not in str(edited) and "plas >= 100" in str(edited)
    assert edited.to_frame()["covered"].isna().all()


def test_show_gives_every_total_the_bins_and_the_trades_scale(cli, tmp_path):
    X, y = load(arff("diabetes")).to_pandas()
    refit("+1 for each 5 of plas from 60 to 200", X, y).save(path := tmp_path / "card.json")
    assert all(band_in_table(cli("show", path, "--every-total").out, n)[0] == str(n) for n in (3, 17))
    assert re.search(rf"plas +100 to 104 +{X.plas.between(100, 104).sum()} ", cli("show", path, "--bins").out)
    assert cli("show", path, "--rescale", 500, 20, 40, "-o", path).status == 0
    assert load_model(path).model_ == refit(path, X, y).rescale(500, 20, 40).model_
    assert "Scale: 500 points at odds of 20 to 1, and 40 to double them." in str(load_model(path))
