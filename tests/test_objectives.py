"""Every objective, its pick, and what is printed of it."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, arff, mixed_table
from scipy.stats import binomtest
from sklearn import metrics

from pyweka_moea import InputWarning, load, load_model
from pyweka_moea.families.objectives.registry import LABEL_OBJECTIVES, OBJECTIVES

WITH_CLASSES = [path for path in sorted((ROOT / "arff").glob("*.arff")) if load(path).class_attribute.is_coded]


@pytest.mark.parametrize("path", WITH_CLASSES, ids=lambda path: path.stem)
def test_every_objective_of_every_learner_ends_on_every_shipped_set(path):
    X, y = load(path).to_pandas()
    learners = [QUICK["rulelist"](objective=name, effort=0.02) for name in OBJECTIVES]
    for name in LABEL_OBJECTIVES:
        learners += [QUICK["memetic"](objective=name, effort=0.005)]
        learners += [QUICK[algorithm](objective=name, generations=10) for algorithm in ("enora", "nsga2")]
    for learner in learners:
        losses = [model.training_loss for model in learner.fit(X, y).front_]
        assert np.isfinite(losses).all()
        assert all(np.diff(losses) < 0), learner


@pytest.mark.parametrize("seed", range(3))
def test_mcc_ends_on_clean_tables_of_many_classes(seed):
    X = pd.DataFrame(np.random.default_rng(seed).integers(2, size=(100, 12)))
    y = X[0] + 2 * X[1] + 4 * (X[2] & X[3])
    assert QUICK["rulelist"](objective="mcc", effort=1, pick="best").fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(("n_rows", "rate"), [(300, 0.03), (300, 0.3), (1000, 0.03)])
@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced"},
        {"class_weight": {True: 5}},
        {"objective": "balanced_accuracy"},
        {"objective": "mcc"},
        {"objective": "log_loss"},
        {"objective": "log_loss", "class_weight": "balanced"},
    ],
    ids=str,
)
def test_noise_earns_next_to_nothing_under_any_objective(options, n_rows, rate):
    for generator in map(np.random.default_rng, range(3)):
        X, y = generator.normal(size=(n_rows, 10)), generator.random(n_rows) < rate
        assert QUICK["rulelist"](effort=1, **options).fit(X, y).model_.n_conditions <= 2


def rare_outcome(n_rows=3000):
    """2 % die, or 20 % of the old: the likeliest class is the same everywhere."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"age": generator.integers(20, 90, n_rows), "noise": generator.random(n_rows)})
    return X, np.where(generator.random(n_rows) < np.where(X["age"] >= 70, 0.2, 0.02), "dies", "lives")


def test_a_risk_list_separates_risks_that_share_a_likeliest_class_and_a_note_points_to_it():
    X, y = rare_outcome()
    with pytest.warns(InputWarning, match="0 % of the training rows of class 'dies'.*risklist or scorecard") as notes:
        QUICK["rulelist"]().fit(X, y)
    assert len(notes) == 1
    with warnings.catch_warnings(action="error"):
        model = QUICK["risklist"]().fit(X, y).model_
    assert re.search(r"IF age (>=|<) (69|70|71) THEN risk", str(model))
    assert (model.n_conditions, set(model.predict(X))) == (1, {"lives"})


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_risk_list_prints_true_rates_with_wilsons_interval(class_weight):
    X, y = rare_outcome()
    model = QUICK["risklist"](class_weight=class_weight).fit(X, y).model_
    bands = re.findall(r"risk ([\d.]+) %  # (\d+) of (\d+); ([\d.]+) to ([\d.]+) %", str(model))
    assert len(bands) == model.n_rules
    for number, band in enumerate(bands, 1):
        died = y[model.predict_rule(X) == number] == "dies"
        interval = binomtest(int(died.sum()), len(died)).proportion_ci(method="wilson")
        truth = [100 * died.mean(), died.sum(), len(died), 100 * interval.low, 100 * interval.high]
        assert list(map(float, band)) == pytest.approx(truth, abs=0.1)
    assert ("probabilities are weighted" in str(model)) == bool(class_weight)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_risk_lists_loss_is_scikit_learns(n_classes):
    (X, y), weights = mixed_table(2, 300, n_classes), np.random.default_rng(0).random(300) + 1
    for model in QUICK["risklist"]().fit(X, y, weights).front_:
        expected = metrics.log_loss(y.astype(str), model.predict_proba(X), sample_weight=weights)
        assert model.training_loss == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "heading", "score"),
    [
        ("--class-weight balanced", "weighted accuracy", lambda y, p: 100 * metrics.balanced_accuracy_score(y, p)),
        ("--objective mcc", "MCC", metrics.matthews_corrcoef),
    ],
)
def test_the_front_shows_what_was_optimised(cli, tmp_path, options, heading, score):
    ran = cli("fit", arff("diabetes"), "-l", f"rulelist --effort 0.1 {options}", "--front", "-o", tmp_path / "m.json")
    X, y = load(arff("diabetes")).to_pandas()
    shown = re.findall(r"^# [ >] +\d+ +\d+ +\d+ +([\d.]+)", ran.out.partition(f"training {heading}")[2], re.MULTILINE)
    truth = [score(y, model.predict(X)) for model in load_model(tmp_path / "m.json").front_]
    assert list(map(float, shown)) == pytest.approx(truth, abs=0.006)
