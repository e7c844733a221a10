"""What `fit` guesses about a table, and says that it guessed."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_refused

from pyweka_moea import load_model

QUICK_LIST = ("-l", "risklist --effort 0.1 --validation 0")
BY_WEIGHT = ("--target", "late", "--weight", "w")


@pytest.fixture
def loans():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": generator.random(400).round(2), "children": generator.poisson(1.2, 400)})
    return frame.assign(late=(generator.random(400) < frame["debt"] ** 2) * 1)


@pytest.fixture
def fit(cli, tmp_path):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "t.csv", index=False)
        ran = cli("fit", tmp_path / "t.csv", "-o", tmp_path / "m.json", *QUICK_LIST, *flags)
        return ran, None if ran.status else load_model(tmp_path / "m.json")

    return run


def test_a_count_in_the_last_column_points_to_the_likely_target_and_to_the_other_families(fit, loans):
    ran, _ = fit(loans[["late", "debt", "children"]])
    assert "if you meant 'late'" in ran.err
    assert "--family poisson" in ran.err
    assert fit(loans[["late", "debt", "children"]], "--target", "late")[0].err == fit(loans)[0].err == ""


def test_a_column_that_gives_the_class_away_is_named(fit, loans):
    ran, _ = fit(loans.assign(status=np.where(loans["late"], "written off", "paid")), "--target", "late")
    assert "'status' alone gives 'late' away" in ran.err


def test_a_column_of_weights_counts_rows_or_gives_their_ratios(fit, loans):
    plain = fit(loans)[1].predict_proba(loans)
    ran, front = fit(loans.assign(w=3500), *BY_WEIGHT)
    assert "sampling weights, worth 400 independent rows" in ran.err
    assert front.options["weight"] == "w"
    np.testing.assert_allclose(front.predict_proba(loans), plain)
    twice = fit(pd.concat([loans, loans]))[1].predict_proba(loans)
    counted = fit(loans.assign(w=2), *BY_WEIGHT, "--weighting", "counts")[1]
    np.testing.assert_allclose(counted.predict_proba(loans), twice)
    sampled = fit(loans.assign(w=2), *BY_WEIGHT, "--weighting", "sampling")[1]
    np.testing.assert_allclose(sampled.predict_proba(loans), plain)
    assert_refused(fit(loans.assign(w=-1), *BY_WEIGHT)[0], "row 1", "'w'", "negative")
