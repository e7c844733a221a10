"""A lender's and a reviewer's figures, against those of optbinning and dcurves. `make.py` stored theirs."""

import json
import runpy

import numpy as np
import pytest
from helpers import FIXTURES

from pyweka_moea import check, refit
from pyweka_moea.metrics.curves import THRESHOLDS, decision_curve
from pyweka_moea.metrics.figures import Predicted

MAKER = runpy.run_path(str(FIXTURES / "references" / "make.py"))
THEIRS = json.loads((FIXTURES / "references" / "figures.json").read_text())
CARD = """
+5 age < 30
-3 age >= 50
+4 home = rent
+1 home = own
+4 months >= 13
-5 months = -7
+1 months is missing
Special codes of months:  -7
"""


@pytest.fixture(scope="module")
def past():
    X = MAKER["loans"](1, 2000)
    return X, X.pop("bad")


def test_weight_of_evidence_and_information_value_equal_optbinnings(past):
    bins = refit(CARD, *past).model_.bins().query("rows > 0")
    ours = sorted(bins[["attribute", "rows", "event_rate", "woe", "iv"]].to_numpy().tolist())
    theirs = sorted(THEIRS["optbinning"]["bins"])
    assert [row[0] for row in ours] == [row[0] for row in theirs]
    np.testing.assert_allclose([row[1:] for row in ours], [row[1:] for row in theirs], rtol=1e-12)


def test_a_risk_gets_the_score_that_optbinning_gives_it(past):
    risks, scores = np.array(THEIRS["optbinning"]["risks_and_scores"]).T
    their_scale = np.polyfit(np.log(risks / (1 - risks)), scores, 1)
    card = refit(CARD, *past).model_.rescaled(points=600, odds=50, pdo=20)
    others, bad = card.predict_proba(past[0]).T
    np.testing.assert_allclose(card.points(past[0]), np.polyval(their_scale, np.log(bad / others)), atol=1e-3)


def test_the_stability_index_equals_optbinnings(past):
    later = MAKER["loans"](2, 800, drift=1.0).drop(columns="bad")
    psi = THEIRS["optbinning"]["psi"]
    assert check(refit(CARD, *past), later).drift.loc["home", "shift"] == pytest.approx(psi["home"])
    by_age = refit("IF age < 30 THEN risk\nIF age >= 50 THEN risk", *past)
    assert check(by_age, later).figures["shift"] == pytest.approx(psi["age"])


@pytest.mark.parametrize("family", ["classes", "cox"])
def test_net_benefit_equals_that_of_dcurves(family):
    risk, time, event, ill = MAKER["cohort"]().to_numpy().T
    predictions = np.column_stack([1 - risk, risk])
    rows = (
        Predicted(ill, None, predictions) if family == "classes" else Predicted(event, time, predictions, horizons=[1])
    )
    curve = decision_curve(np.ones(len(risk)), rows, 1)
    asked = np.isin(THRESHOLDS, MAKER["THRESHOLDS"])
    assert curve["net_benefit"][asked] == pytest.approx(THEIRS["dcurves"][family]["risk"])
    assert curve["treat_all"][asked] == pytest.approx(THEIRS["dcurves"][family]["all"])
