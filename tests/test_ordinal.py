"""Ordered classes: against statsmodels' proportional odds, scikit-learn's kappa and a known truth."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import somersd
from sklearn.metrics import cohen_kappa_score, log_loss
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pyweka_moea import (
    HiderClassifier,
    InputError,
    InputWarning,
    RuleListClassifier,
    ScorecardClassifier,
    ScorecardRegressor,
    check,
    refit,
)
from pyweka_moea.families.ordinal import Ordinal
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers.newton import Design, fit

GRADES = ["low", "medium", "high", "grave"]


def table(n_rows=1500, strength=1.0, spread=1.0, seed=0):
    """Smokers' grades are `spread` times as scattered, which no one score can say."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(20, 85, n_rows), "smoker": rng.choice(["no", "yes"], n_rows)})
    terms = np.column_stack([(X.age.clip(30, 70) - 30) // 10, X.smoker == "yes"]).astype(float)
    noise = rng.logistic(size=n_rows) * np.where(X.smoker == "yes", spread, 1)
    codes = np.searchsorted(strength * np.array([0.3, 1.5, 2.6]), strength * terms @ [0.4, 0.8] + noise)
    return X, pd.Series(pd.Categorical.from_codes(codes, GRADES, ordered=True), name="grade"), terms


def reference(y, terms):
    return OrderedModel(y.cat.codes.to_numpy(), terms, distr="logit").fit(method="bfgs", disp=False, gtol=1e-7)


@pytest.mark.parametrize("strength", [1, 4])
def test_unpenalised_coefficients_and_cuts_equal_statsmodels(strength):
    _, y, terms = table(strength=strength)
    outcomes = Outcomes(y.cat.codes.to_numpy(), np.ones(len(y)))
    tally = Tally.of_outcomes(terms, outcomes, Ordinal(class_names=tuple(GRADES)).fitted_to(outcomes))
    lines = np.vstack([np.ones(len(tally.keys)), tally.keys.T])

    def coefficients(family, sums):
        design = Design(lines, np.zeros(3, int), np.full(3, 1e-9), link=family.link)
        return fit(design, family.targets(sums), np.zeros(3)).coefficients

    settled = tally.settled(np.arange(len(tally.keys)), len(tally.keys), lambda *given: coefficients(*given) @ lines)
    intercept, *slopes = coefficients(settled.family, settled.sums)
    expected = reference(y, terms)
    np.testing.assert_allclose(slopes, expected.params[:2], rtol=2e-3)
    cuts = expected.model.transform_threshold_params(expected.params)[1:-1]
    np.testing.assert_allclose(np.array(settled.family.cuts) - intercept, cuts, rtol=2e-3, atol=2e-3)


def test_a_cards_probabilities_and_figures_equal_the_references():
    X, y, terms = table()
    front = refit("+1 for each 10 of age from 30 to 70\n+2 smoker = yes", X, y)
    totals, codes = terms @ [1, 2], y.cat.codes.to_numpy()
    probabilities = front.model_.distribution(X)
    np.testing.assert_allclose(probabilities, reference(y, totals[:, None]).predict(), atol=2e-3)
    assert front.classes_.tolist() == sorted(GRADES)
    np.testing.assert_array_equal(front.predict_proba(X), probabilities[:, np.argsort(GRADES)])

    figures = check(front, X, y).figures
    squares = (probabilities.cumsum(axis=1) - np.eye(4)[codes].cumsum(axis=1)) ** 2
    assert figures["ranked_probability_score"] == pytest.approx(squares.sum(axis=1).mean() / 3)
    assert figures["log_loss"] == pytest.approx(log_loss(codes, probabilities))
    assert figures["concordance"] == pytest.approx((somersd(codes, totals).statistic + 1) / 2)
    kappa = cohen_kappa_score(codes, probabilities.argmax(axis=1), labels=range(4), weights="quadratic")
    assert figures["quadratic_kappa"] == pytest.approx(kappa)
    assert figures["calibration_slope"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("learner", [ScorecardClassifier, RuleListClassifier])
def test_odds_that_are_not_proportional_are_named_and_others_are_not(learner):
    for spread in (1, 3):
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always", InputWarning)
            fitted = learner(validation=0).fit(*table(spread=spread)[:2])
        said = [str(note.message) for note in notes if "not proportional" in str(note.message)]
        assert fitted.model_.schema.family == "ordinal"
        assert len(said) == (spread > 1)
    assert "'smoker'" in said[0] and 'family="classes"' in said[0]


def test_only_a_declared_order_of_three_classes_or_more_is_the_default():
    X, y, _ = table(200)

    def family(y, learner=ScorecardClassifier, **options):
        return learner(validation=0, **options).fit(X, y).model_.schema.family

    assert family(y.cat.as_unordered()) == family(y, class_weight="balanced") == "classes"
    assert family(y, RuleListClassifier, objective="mcc") == "classes"
    assert HiderClassifier(generations=2).fit(X, y).model_.schema.family == "classes"
    assert family(y.cat.codes, family="ordinal") == family(y.cat.as_unordered(), family="ordinal") == "ordinal"
    two = y.where(y < "high", "medium")
    assert family(two) == "classes"
    assert "Points for grade = medium" in str(ScorecardClassifier(family="ordinal", validation=0).fit(X, two).model_)
    with pytest.raises(InputError, match="the order of 'grave', 'high', 'low', 'medium' is not known.*ordered categ"):
        family(y.astype(str), family="ordinal")
    with pytest.raises(InputError, match="needs a classifier"):
        family(y.cat.codes, ScorecardRegressor, family="ordinal")
    with pytest.raises(InputError, match="needs a regressor"):
        family(y.cat.codes, family="normal")


@pytest.mark.parametrize("learner", [ScorecardClassifier, RuleListClassifier])
def test_shrinking_keeps_each_class_its_share_and_a_class_may_be_very_rare(learner):
    X, y, _ = table(300)
    y[(y == "grave") & (y.index != y.idxmax())] = "high"
    y[(y == "low") & (y.index != y.idxmin())] = "medium"
    model = learner().fit(X, y).front_[-1].shrunk(0.5)
    np.testing.assert_allclose(model.distribution(X).mean(axis=0), y.value_counts(True, sort=False), atol=0.01)


def test_the_shell_takes_an_order_and_the_print_keeps_it(cli, tmp_path):
    X, y, _ = table(400)
    X.assign(grade=y).to_csv(path := tmp_path / "t.csv", index=False)
    ran = cli("fit", path, "--order", "grade=" + ",".join(GRADES), "-l", "scorecard --validation 0")
    assert "Ordered classes: grade\nOrder: low, medium, high, grave\n" in ran.out
    (tmp_path / "card.txt").write_text(ran.out)
    assert cli("refit", tmp_path / "card.txt", path).out.split("\n\n")[:3] == ran.out.split("\n\n")[:3]
    assert "--order grade=" in cli("fit", path, "--family", "ordinal").err
