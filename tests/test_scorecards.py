"""What the scorecard learner promises beyond the shared contract."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, arff, mixed_table
from sklearn.metrics import log_loss, roc_auc_score

from pyweka_moea import InputError, ScorecardClassifier, load, load_model, refit
from pyweka_moea.data.thresholds import significant_digits
from pyweka_moea.learners.cards import learn

scorecard = QUICK["scorecard"]


def lines_of(model):
    return [rule for rule in model.rules if rule.conditions or rule.slope]


def risky_table(seed, n_rows=1500):
    """Risk rises with debt but for a dip, falls with age, and has one interaction."""
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.uniform(0, 100, (n_rows, 3)), columns=["debt", "age", "noise"])
    X["grade"] = pd.Categorical.from_codes(generator.choice([0, 1, 3, 4], n_rows), list("edcba"), ordered=True)
    X["town"] = pd.Categorical.from_codes(generator.integers(0, 3, n_rows), list("pqrs"))
    log_odds = X.debt / 30 - 2 * X.debt.between(50, 70) - X.age / 40 + 0.4 * X.grade.cat.codes - 2
    log_odds += 2 * ((X.town == "p") & (X.age < 30))
    y = pd.Series(np.where(log_odds + generator.logistic(size=n_rows) > 0, "bad", "good"), name="class")
    return X.assign(age=X.age.mask(generator.random(n_rows) < 0.1)), y


@pytest.mark.parametrize(("n_classes", "per_line", "most_points"), [(2, 1, 3), (2, 3, 10), (4, 2, 5), (5, 3, 1)])
def test_every_card_keeps_its_limits_and_tells_the_truth(n_classes, per_line, most_points):
    X, y = mixed_table(n_classes, 400, n_classes)
    front = scorecard(max_conditions_per_rule=per_line, max_points=most_points, min_coverage=15).fit(X, y).front_
    assert front[0].n_conditions == 0 < 2 < front[-1].n_conditions <= 15
    assert all(
        a.n_conditions < b.n_conditions and a.training_loss > b.training_loss for a, b in itertools.pairwise(front)
    )
    for card in front:
        assert card.training_loss == pytest.approx(log_loss(y.astype(str), card.predict_proba(X)))
        met = card.keys(*card.columns(X))[:, 1:].T
        assert len({(rule.label, rows.tobytes()) for rule, rows in zip(lines_of(card), met, strict=True)}) == len(met)
        for rule, rows in zip(lines_of(card), met, strict=True):
            assert 0 < abs(rule.points) <= most_points
            size = sum(c.size(card.schema.attributes[c.attribute]) for c in rule.conditions) + 2 * bool(rule.slope)
            assert size <= per_line or (len(rule.conditions) == 1 and not rule.slope)  # a bin may have two bounds
            assert 15 <= np.count_nonzero(rows) == sum(rule.counts) <= len(y) - 15
    np.testing.assert_allclose(refit(str(front[-1]), X, y).predict_proba(X), front[-1].predict_proba(X), atol=1e-3)


def test_a_card_reads_as_round_steps_and_finds_the_interaction():
    X, y = risky_table(0, 4000)
    card = ScorecardClassifier(slopes=False, validation=0).fit(X, y).model_
    assert not any(rule.slope for rule in card.rules)
    premises = [card.premise(rule) for rule in lines_of(card)]
    assert any("town = p" in text and "age < 30" in text for text in premises)
    assert not any(words in text for text in premises for words in ("grade in", "grade = c", "= c AND", "town = s"))
    bounds = [b for rule in card.rules for c in rule.conditions for b in (c.low, c.high) if b is not None]
    assert np.mean([significant_digits(bound) <= 2 for bound in bounds]) > 0.9
    risks = card.predict_proba(X.iloc[[0] * 3].assign(debt=[45, 60, 75]))[:, 0]
    assert risks[0] > risks[1] < risks[2]  # so many rows are overwhelming evidence of the dip


def points_along(card, row, name, values):
    return card.points(row.iloc[[0] * len(values)].assign(**{name: values}))


@pytest.mark.parametrize(("name", "most_points"), [("diabetes", 3), ("diabetes", 12), ("credit-g", 5)])
def test_each_attribute_has_one_table_from_0_to_max_points_that_turns_once_at_most(name, most_points):
    X, y = load(arff(name)).to_pandas()
    X = X.assign(age=X.age.mask((y == y[0]) & (X.index % 4 == 0)))
    front = scorecard(max_points=most_points, max_conditions=25, max_conditions_per_rule=2).fit(X, y).front_
    for card in front[1::2]:
        assert card.points(X).min() >= 0
        alone = replace(card, rules=tuple(rule for rule in card.rules if len(rule.attributes) == 1))
        for index in alone.used_attributes:
            column, own = X.iloc[:, index], [rule for rule in alone.rules if rule.attributes == [index]]
            table = replace(card, rules=tuple(own))
            points = points_along(table, X, column.name, column.drop_duplicates().sort_values().array)
            assert 0 == points.min() < points.max() <= most_points
            if column.dtype.kind == "f":
                rises = np.diff(points[: column.nunique()])
                assert np.count_nonzero(np.diff(np.sign(rises[rises != 0]))) <= 1
                assert sum(bool(rule.slope or rule.conditions[0].bounds) for rule in own) == 1 or not any(
                    rule.slope for rule in own
                )


@pytest.mark.parametrize(("n_classes", "most_points"), [(4, 3), (4, 30), (35, 30)])
def test_a_card_for_many_classes_never_subtracts(n_classes, most_points, tmp_path):
    generator = np.random.default_rng(0)
    y = np.arange(700) % n_classes
    X = pd.DataFrame(2 * generator.normal(size=(n_classes, 3))[y] + generator.normal(size=(700, 3))).add_prefix("x")
    X = X.assign(x0=X.x0.mask((y == 0) & (X.index < 400)), x1=pd.qcut(X.x1, 4, labels=list("qspr")).astype(str))
    fitted = scorecard(max_points=most_points).fit(X, y)
    for card in fitted.front_[1::3]:
        assert not re.search(r":  +-\d", str(card))
        assert card.training_loss == pytest.approx(log_loss(y, card.predict_proba(X)))
        assert card.to_frame().covered.min() > 0
        for label, index in {(rule.label, *rule.attributes) for rule in card.rules if len(rule.attributes) == 1}:
            own = tuple(rule for rule in card.rules if (rule.label, rule.attributes) == (label, [index]))
            points = replace(card, rules=own).points(X)[:, label]
            assert 0 == points.min() < points.max() <= most_points
    fitted.save(tmp_path / "card.json")
    assert load_model(tmp_path / "card.json").model_ == fitted.model_


@pytest.mark.parametrize("are_names_in_order", [True, False])
def test_many_labels_are_grouped_by_their_risk_or_follow_their_names(are_names_in_order):
    generator = np.random.default_rng(0)
    names = np.array([f"grade {number}" for number in range(1, 36)])
    places = generator.integers(35, size=12_000)
    log_odds = np.linspace(-4.6, -0.95, 35)[places]
    y = log_odds + generator.logistic(size=len(places)) > 0
    X = pd.DataFrame({"grade": (names if are_names_in_order else generator.permutation(names))[places]})
    card = ScorecardClassifier(validation=0).fit(X[:3000], y[:3000]).model_
    lost = roc_auc_score(y[3000:], log_odds[3000:]) - roc_auc_score(y[3000:], card.points(X[3000:]))
    assert card.schema.attributes[0].ordered == are_names_in_order
    assert lost < (0.01 if are_names_in_order else 0.07)
    assert card.n_conditions <= 3 if are_names_in_order else len(lines_of(card)) <= 3
    np.testing.assert_array_equal(refit(str(card), X[:3000], y[:3000]).model_.points(X), card.points(X))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "debt >= 50"}, "cannot be kept on lines from start"),
        ({"require": ["debt", "age", "noise"]}, "a total of at least 3"),
    ],
)
def test_what_a_total_cannot_hold_is_named(options, words):
    with pytest.raises(InputError, match=words):
        scorecard(max_total=2, **options).fit(*risky_table(0, 200))
    with pytest.raises(InputError, match="there are 3 classes"):
        scorecard(max_total=2).fit(*mixed_table(0, 100, 3))


def test_lines_speak_of_missing_values():
    ticks = pd.DataFrame({"tea": pd.Categorical(["t", None] * 20), "jam": pd.Categorical(["t", "t", None, None] * 10)})
    fitted = scorecard().fit(ticks, ticks.tea.notna())
    assert fitted.score(ticks, ticks.tea.notna()) == 1 == fitted.model_.n_conditions
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (600, 2)), columns=["x", "z"]).astype(float)
    X = X.assign(x=X.x.mask(np.arange(600) % 3 == 0))
    y = (~(X.x < 5) & (X.z < 5)) ^ (np.arange(600) % 7 == 0)  # with noise, two lines that add up fit worse
    assert "x >= 5 or missing" in str(ScorecardClassifier().fit(X, y).model_)


@pytest.mark.parametrize("seed", range(4))
def test_monotone_cards_hold_on_a_grid_of_unseen_rows(seed):
    X, y = risky_table(seed)
    limits = {"debt": 1, "age": (-1, 1)[seed % 2], "grade": 1}
    more = [{}, {"require": ["age", "noise"]}, {"start": "debt >= 55\n-2  age >= 40"}, {"class_weight": "balanced"}][
        seed
    ]
    axes = {"debt": np.arange(-5, 110, 4.0), "age": [*np.arange(-5, 110, 8.0), np.nan], "noise": [10.0, 80.0]}
    axes |= {"grade": list("edcba"), "town": list("pq")}
    grid = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    for card in scorecard(monotone=limits, positive="bad", **more).fit(X, y).front_:
        risks = card.predict_proba(grid)[:, 0].reshape([len(values) for values in axes.values()])
        assert np.diff(risks, axis=0).min() >= 0 <= np.diff(risks, axis=3).min()
        assert (limits["age"] * np.diff(risks[:, :-1], axis=1)).min() >= 0
    assert np.diff(risks, axis=0).max() > 0


def test_every_card_has_what_is_required_and_starts_as_written():
    X, y = risky_table(1)
    start = "+3  debt >= 71.5\ntown = p AND age < 33\n-12  grade < d"
    front = scorecard(start=start, require=["noise"], positive="bad").fit(X, y).front_
    assert len(front) > 4
    for card in front:
        points = {card.premise(rule): rule.points for rule in card.rules}
        assert (points["debt >= 71.5"], points["grade = e"]) == (3, -12) and points["town = p AND age < 33"] > 0
        assert any(rule.points and "noise" in card.premise(rule) for rule in card.rules)
        assert card.training_loss == pytest.approx(log_loss(y, card.predict_proba(X)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "-2  debt >= 50", "monotone": {"debt": 1}}, "monotone forbids"),
        ({"start": "IF debt >= 50 THEN bad\nELSE good"}, "line 2: a scorecard has no ELSE"),
        ({"require": ["debt", "age"], "max_conditions": 1}, "at least 2 conditions"),
    ],
)
def test_limits_that_conflict_are_named(options, words):
    with pytest.raises(InputError, match=words):
        scorecard(positive="bad", **options).fit(*risky_table(0, 200))


def test_a_sample_and_threads_leave_the_counts_whole(monkeypatch):
    monkeypatch.setattr(learn, "MOST_ROWS", 2000)
    X, y = risky_table(2, 6000)
    one, three = (scorecard(n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 3))
    assert one.front_ == three.front_
    assert one.model_.bands().sums.sum() == 6000
    assert one.model_.training_loss == pytest.approx(log_loss(y, one.predict_proba(X)))


def test_effort_and_time_limit_set_the_steps():
    X, y = risky_table(3, 400)
    steps = [len(scorecard(effort=effort).fit(X, y).hypervolume_) for effort in (0.01, 1, 4)]
    assert steps == sorted(set(steps))
    hurried = scorecard(effort=10_000, time_limit=0.001).fit(X, y)
    assert len(hurried.hypervolume_) <= 4 and hurried.model_.n_conditions > 0


def test_a_clean_edge_gets_one_line_at_that_very_gap():
    X = np.random.default_rng(0).random((1000, 3))
    fitted = scorecard().fit(X, X[:, 0] > 0.537)
    assert fitted.score(X, X[:, 0] > 0.537) == 1 == fitted.model_.n_conditions


def test_of_very_many_classes_the_commonest_get_the_lines(monkeypatch):
    """Pooling the others changes the search's arithmetic, and not what it can find."""
    generator = np.random.default_rng(0)
    y = np.repeat(np.arange(30), [80] * 3 + [4] * 20 + [16] * 7)
    X = generator.normal(size=(len(y), 3)) + 4 * (y[:, None] == np.arange(3))
    options = {"max_conditions": 3, "pick": "best", "slopes": False}
    whole = scorecard(**options).fit(X, y).model_
    monkeypatch.setattr("pyweka_moea.learners.cards.pooling.FEWEST_OWN_SCORES", 3)
    pooled = scorecard(**options).fit(X, y).model_
    assert [(rule.label, rule.attributes) for rule in lines_of(pooled)] == [(0, [0]), (1, [1]), (2, [2])]
    assert pooled.training_loss == pytest.approx(log_loss(y, pooled.predict_proba(X)))
    assert pooled.training_loss == pytest.approx(whole.training_loss, rel=0.02)
