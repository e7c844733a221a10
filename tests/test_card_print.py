"""What prints is the model: random cards are scored from their text, on rows with gaps, codes and new labels."""

import random
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from card_reader import Reader

from pyweka_moea import InputError, refit
from pyweka_moea.models.storage import loads

pytestmark = pytest.mark.filterwarnings("ignore::pyweka_moea.InputWarning")

GRADES = ["ga", "gb", "gc", "gd", "ge", "gf", "gg"]
VALUES = {
    "age": list(range(15, 95, 5)) + [44, 61],
    "ratio": [-0.4, -0.3, -0.05, 0, 0.1, 0.15, 0.3, 0.4, 0.7],
    "months": [-7, 98, 0, 5, 6, 12, 18, 24, 36],
    "male": [0, 1],
    "smoker": ["no", "yes"],
    "home": ["own", "rent", "family"],
    "shop": [f"shop_number_{number}" for number in range(9)],
    "grade": GRADES,
}
SLOPES = ["10 of age from 40 to 80", "0.1 of ratio from -0.3 to 0.4", "6 of months from 0 to 24"]
SLOPES += ["1 of grade from gb to gf", "20 of age from 20 to 60"]
CODES = "Special codes of months: -7, 98"


def rows(chance, n_rows, gappy, new_labels=()):
    columns = {}
    for name, values in VALUES.items():
        strays = [None] * (name in gappy) + list(new_labels if isinstance(values[0], str) else ())
        columns[name] = (values + chance.choices(values + strays, k=n_rows))[:n_rows]
    table = pd.DataFrame(columns)
    return table.assign(grade=pd.Categorical(table.grade, [*GRADES, *new_labels], ordered=True))


def condition(chance, name):
    values = VALUES[name]
    if name == "male":
        return f"male = {chance.choice(values)}"
    if name in ("smoker", "home", "shop"):
        return f"{name} in {{{', '.join(chance.sample(values, chance.randint(1, len(values) - 1)))}}}"
    return f"{name} {chance.choice(['<', '>='])} {chance.choice(values[3:])}"


def random_lines(chance, gappy):
    lines = [condition(chance, name) for name in chance.choices(list(VALUES), k=5)]
    lines += [f"for each {slope}" for slope in chance.sample(SLOPES, 2)]
    lines += [" AND ".join(condition(chance, name) for name in chance.sample(list(VALUES), 2)) for _ in range(2)]
    lines += [f"{gappy[0]} is missing", "months = -7"][: chance.randint(0, 2)]
    return "\n".join(f"{chance.choice([-3, -2, -1, 1, 2, 4]):+d} {line}" for line in lines)


def random_card(seed):
    chance = random.Random(seed)
    gappy = chance.sample(list(VALUES), 3)
    X = rows(chance, 150, gappy)
    text = f"Points for y = 1:\n{random_lines(chance, gappy)}\n{CODES}"
    totals = refit(text, X, pd.Series(np.arange(len(X)) % 2, name="y")).model_.points(X)
    noise = np.random.default_rng(seed).logistic(size=len(X))
    y = pd.Series((totals - totals.mean()) / totals.std() + noise > 0, name="y").astype(int)
    return refit(text, X, y), X, y, rows(chance, 80, VALUES, ["never_seen"])


def assert_read_alike(card, new):
    reader = Reader(str(card))
    by_hand = [reader.points(row) for row in new.to_dict("records")]
    np.testing.assert_allclose(by_hand, card.points(new), rtol=0, atol=1e-8, err_msg=str(card))


def printed_points(card):
    return [float(points) for points in re.findall(r"^[^#\n]*:  +([-+]?[\d.]+)  #", str(card), re.MULTILINE)]


@pytest.mark.parametrize("seed", range(12))
def test_a_reader_gets_the_very_total_as_typed_from_zero_and_on_a_lenders_scale(seed):
    front, X, y, new = random_card(seed)
    typed = front.model_
    from_zero = typed.from_zero()
    scaled = from_zero.rescaled(600, 50, 20)
    whole = scaled.in_whole_scores()
    for card in (typed, from_zero, scaled, whole):
        assert_read_alike(card, new)
    for card in (from_zero, scaled, whole):
        assert min(printed_points(card)) >= 0
    for table in Reader(str(from_zero)).tables.values():
        assert any("for each" in text or points == 0 for text, points in table)
    np.testing.assert_allclose(from_zero.predict_proba(new), typed.predict_proba(new), atol=1e-9)

    # Whole scores are within their rounding of the exact ones, and the scale gives their very risk.
    scores = whole.points(new)
    assert (scores % 1 == 0).all()
    assert np.abs(scores - scaled.points(new)).max() <= 0.5 * (typed.n_rules + 1)
    np.testing.assert_allclose(whole.predict_proba(new)[:, 1], 1 / (1 + 50 * 2 ** ((scores - 600) / 20)), atol=1e-6)
    assert sum(float(band["rows"]) for band in whole.table()) == len(X)

    if seed % 3 == 0:
        again = refit(str(from_zero), X, y).model_
        assert again.points(new).tolist() == from_zero.points(new).tolist()
        np.testing.assert_allclose(again.predict_proba(new), typed.predict_proba(new), atol=0.02)
        assert str(refit(str(again.rescaled()), X, y).model_) == str(again.rescaled())
        assert np.abs(refit(str(whole), X, y).model_.points(new) - scores).max() <= 0.05 * np.ptp(scores)
        assert loads(front.rescale(whole=True).json_text(), "whole").model_ == front.model_


@pytest.mark.parametrize("seed", range(8))
def test_a_card_for_many_classes_is_read_from_zero_too(seed):
    chance = random.Random(seed)
    gappy, names = chance.sample(list(VALUES), 3), ["a", "b", "c", "d"]
    X, new = rows(chance, 200, gappy), rows(chance, 60, VALUES, ["never_seen"])
    text = "".join(f"Points for y = {name}:\n{random_lines(chance, gappy)}\n" for name in names[:3]) + CODES
    totals = refit(text, X, pd.Series(names * 50, name="y")).model_.points(X)
    winners = (totals / totals.std() + np.random.default_rng(seed).gumbel(size=totals.shape)).argmax(axis=1)
    y = pd.Series(names + [names[winner] for winner in winners[4:]], name="y")
    typed = refit(text, X, y).model_
    from_zero = typed.from_zero()
    for card in (typed, from_zero):
        readers = [Reader(str(card), name) for name in names]
        by_hand = [[reader.points(row) for reader in readers] for row in new.to_dict("records")]
        assert by_hand == card.points(new).tolist(), str(card)
    assert min(printed_points(typed)) < 0 <= min(printed_points(from_zero))
    assert str(from_zero).count("always:") < len(names)
    np.testing.assert_allclose(from_zero.predict_proba(new), typed.predict_proba(new), atol=1e-9)
    assert refit(str(from_zero), X, y).model_.points(new).tolist() == from_zero.points(new).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_the_table_of_bins_and_the_explanation_add_up_to_the_printed_total(seed):
    front, X, _, new = random_card(seed)
    for card in (front.model_.from_zero(), front.model_.rescaled()):
        bins = card.bins()
        assert (bins.rows * bins.points).sum() == pytest.approx(card.points(X).sum())
        for explanation, total in zip(card.explain(new), card.points(new), strict=True):
            verdict, lines = explanation.split(": ")
            assert float(verdict.split()[1].rstrip(",")) == total
            assert sum(float(line.split()[0]) for line in lines.split("; ")) == pytest.approx(total)


def lines_of(text, X, y):
    with warnings.catch_warnings(action="ignore"):
        card = refit(text, X, y).model_.from_zero()
    return card, [" ".join(line.partition("#")[0].split()) for line in str(card).splitlines()]


def test_otherwise_stands_only_where_a_new_label_gets_its_points():
    X = pd.DataFrame({"job": ["clerk"] * 30 + ["cook", "nurse", "pilot", "smith", "vet"] * 6})
    y = np.arange(60) % 3 == 0
    card, lines = lines_of("+3 job = clerk", X, y)
    assert {"job cook, nurse, pilot, smith, vet: 0", "clerk: +3"} <= set(lines)
    assert card.points(pd.DataFrame({"job": ["mason"]})).tolist() == [3]
    assert {"job vet: 0", "otherwise: +3"} <= set(lines_of("-3 job = vet", X, y)[1])
    assert "job = vet: +3" in lines_of("+3 job = vet", X, y)[1]


def test_bands_and_few_labels_read_plainly():
    sizes = pd.Categorical(["<=20", "20-35", "35-50", ">50"] * 30, ["<=20", "20-35", "35-50", ">50"], ordered=True)
    X = pd.DataFrame({"size": sizes, "outcome": ["lived", "died", "put down"] * 40, "age": np.arange(120)})
    y = np.arange(120) % 4 == 3
    text = "+4 for each 1 of size from <=20 to >50\n+2 size >= >50 AND outcome != died\n+1 size < >50 AND age < 9"
    card, lines = lines_of(text, X, y)
    assert "size for each level from '<=20' to '>50': +4" in lines
    assert {"size = '>50' AND outcome in {lived, put down}: +2", "size <= 35-50 AND age < 9: +1"} <= set(lines)
    assert refit(str(card), X, y).model_.structure == card.structure


def test_labels_in_the_order_of_their_names_are_read_back_in_it():
    X = pd.DataFrame({"grade": [f"A{number}" for number in (10, 2, 9, 1, 3, 11, 5, 4)] * 20})
    y = X.grade.str[1:].astype(int) + np.arange(160) % 7 > 8
    card = refit("Labels are in the order of their names for grade\n+2 grade >= A5", X, y).model_
    assert card.points(X[:8]).tolist() == [2, 0, 2, 0, 0, 2, 2, 0]
    assert "A5 to A11:" in str(card) and refit(str(card), X, y).model_.rules[0].counts == card.rules[0].counts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("+1 for each 5 of age from 80 down to 40", "write `for each 5 or part`"),
        ("Points against y = 1, in units of 2.5:\nage < 40:  +4", "no multiple of the heading's unit"),
        ("Points against y = 1:\nage < 40:  +4\nThreshold: 1 from a total of 3", "by its probability or its aim"),
    ],
)
def test_what_would_be_misread_is_refused(text, words):
    X = pd.DataFrame({"age": np.arange(90)})
    with pytest.raises(InputError, match=words):
        refit(text, X, (X.age > 50).astype(int).rename("y"))


def test_an_amounts_factors_multiply_to_its_mean():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"age": generator.integers(20, 60, 400), "home": generator.choice(["own", "rent"], 400)})
    y = generator.gamma(4, 25 * np.exp(X.age // 10 * 0.1 + 0.3 * (X.home == "rent")))
    card = refit("+1 for each 10 of age from 20 to 50\n+3 home = rent", X, y, family="gamma").model_
    step, rent = (float(re.search(rf"{words}: .*# x ([\d.]+);", str(card))[1]) for words in ("20 to 50", "rent"))
    means = card.predict(pd.DataFrame({"age": [20, 45], "home": ["own", "rent"]}))
    by_bin = card.bins().set_index("bin").relativity
    assert by_bin["40 to 49"] * by_bin["rent"] == pytest.approx(means[1] / means[0])
    assert step**2 * rent == pytest.approx(means[1] / means[0], rel=0.002)
