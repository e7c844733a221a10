"""Gaps that carry the signal, for the learners whose searches have no test for a missing value."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, ROOT, dataset, mixed_table

from pyweka_moea import InputWarning, load_model
from pyweka_moea.encoding.gaps import telling_gaps
from pyweka_moea.encoding.training import prepare

learners = pytest.mark.parametrize("learner", ["hider", "hybrid", "memetic", "sparse"])
TICKS = pd.DataFrame({"tea": [None, "t", None, "t"] * 6, "jam": [None, "t", "t", None] * 6})
SPEND = pd.Categorical(["low", "high"] * 12, ["low", "high"])


@learners
def test_a_column_that_is_ticked_or_blank(learner):
    fitted = QUICK[learner]().fit(TICKS, SPEND)
    assert fitted.score(TICKS, SPEND) == 1
    assert "tea = t" in str(fitted.model_)


@pytest.mark.parametrize("learner", ["enora", "nsga2"])
def test_the_papers_searches_keep_their_imputation(learner):
    with pytest.warns(InputWarning) as notes:
        assert QUICK[learner]().fit(TICKS, SPEND).model_.n_conditions == 0
    assert any("ticked or blank, such as 'tea'" in str(note.message) for note in notes)


@learners
@pytest.mark.parametrize("blank_share", [0.3, 0.7])
def test_a_class_that_is_whether_a_number_is_blank(learner, blank_share, tmp_path):
    generator = np.random.default_rng(0)
    blank = generator.random(200) < blank_share
    X = pd.DataFrame({"T3": np.where(blank, np.nan, generator.normal(size=200)), "age": generator.random(200)})
    QUICK[learner]().fit(X, blank).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json").model_
    np.testing.assert_array_equal(model.predict(X), blank)
    assert model.predict(pd.DataFrame({"T3": [-99, np.nan, 99], "age": 0.5})).tolist() == [False, True, False]
    assert "missing" in str(model)


def test_gaps_at_random_rarely_pass():
    assert sum(bool(telling_gaps(prepare(dataset(*mixed_table(seed, 300, 2)), "mdl"))) for seed in range(40)) <= 2


@pytest.mark.slow
def test_labels_and_gaps_give_the_same_models_with_the_compiler_off(capsys):
    script = """
from helpers import QUICK, mixed_table
X, y = mixed_table(0, 30)
for learner in ("hider", "hybrid"):
    print(QUICK[learner](generations=3, population_size=12).fit(X, X["count"].isna() | (y == "keep")).model_)
print(*QUICK["memetic"](effort=0.001, max_conditions=3, n_jobs=1).fit(X[["soil", "wet"]], y).front_)
"""
    command, environment = [sys.executable, "-c", script], os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.check_output(command, cwd=ROOT / "tests", env=environment, text=True)
    exec(script, {})
    assert plain == capsys.readouterr().out
    assert "soil" in plain
