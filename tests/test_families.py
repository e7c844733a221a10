"""On a fixed set of lines, each family's fit equals that of statsmodels or scikit-survival."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from pyweka_moea import InputError, load_model, refit
from pyweka_moea.families.links import EXPONENTIAL, IDENTITY, LOGISTIC, Targets
from pyweka_moea.families.ordinal import CumulativeLogit
from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import SCALAR_FAMILIES
from pyweka_moea.families.tweedie import TweedieLink
from pyweka_moea.models.tally import Tally
from pyweka_moea.solvers.newton import Design, fit

CARD = "+2 for each 10 of age from 30 to 70\n+3 smoker = yes\n-2 dose < 4 AND age >= 50"
LIST = "IF age >= 60 THEN {0}\nIF smoker = yes THEN {0}\nELSE {0}"
ORDERED = CumulativeLogit((-0.5, 1.0))
NOUNS = {"normal": "mean", "poisson": "rate", "cox": "hazard ratio"}


def cohort(n_rows=3000):
    generator = np.random.default_rng(3)
    X = pd.DataFrame({"age": generator.integers(20, 85, n_rows), "dose": generator.integers(0, 9, n_rows)})
    X["smoker"] = generator.choice(["no", "yes"], n_rows)
    X["years"] = generator.uniform(0.2, 3, n_rows)
    terms = np.column_stack([(X.age.clip(30, 70) - 30) // 10, X.smoker == "yes", (X.dose < 4) & (X.age >= 50)])
    totals = terms @ [2, 3, -2]
    times, ends = generator.exponential(40 * np.exp(-0.15 * totals)), generator.uniform(1, 50, n_rows)
    outcomes = {
        "normal": 100 + 4 * totals + generator.normal(0, 1 + totals.clip(0), n_rows),
        "poisson": generator.poisson(X.years * np.exp(0.15 * totals - 1)),
        "cox": Surv.from_arrays(times <= ends, np.minimum(times, ends)),
    }
    return X, outcomes, terms.astype(float), totals.astype(float)


X, Y, TERMS, TOTALS = cohort()


def refitted(text, family, rows=slice(None), **options):
    exposure = "years" if family == "poisson" else None
    return refit(text, X[rows], Y[family][rows], family=family, exposure=exposure, **options)


def reference(family, terms):
    """The coefficients, without the intercept, and each row's prediction."""
    if family == "cox":
        cox = CoxPHSurvivalAnalysis(ties="breslow").fit(terms, Y["cox"])
        return cox.coef_, 1 - np.array([curve(12) for curve in cox.predict_survival_function(terms)])
    options = {"family": sm.families.Poisson(), "exposure": X.years} if family == "poisson" else {}
    fitted = sm.GLM(Y[family], sm.add_constant(terms), **options).fit()
    return np.asarray(fitted.params)[1:], np.asarray(fitted.fittedvalues)


@pytest.mark.parametrize("link", [LOGISTIC, IDENTITY, EXPONENTIAL, *map(TweedieLink, (1, 1.3, 2)), ORDERED])
def test_a_links_derivatives_are_those_of_its_loss(link):
    hits = np.array([[1.5], [0.5], [2.0]])
    targets, step = Targets(hits if link is ORDERED else hits[:1], np.array([4.0])), 1e-3
    losses = [link.loss(targets, np.array([[0.3 + k * step]])) for k in (-1, 0, 1)]
    _, gradients, hessians, _ = link.derivatives(targets, np.array([[0.3]]))
    assert (losses[2] - losses[0]) / (2 * step) == pytest.approx(gradients.item(), rel=1e-4)
    assert np.diff(losses, 2)[0] / step**2 == pytest.approx(hessians.item(), rel=1e-4)
    assert link.derivatives(targets, link.best_scores(targets)[None]).gradients.item() == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("family", NOUNS)
def test_each_lines_coefficient_equals_the_references(family):
    spans = {"normal": None, "poisson": X.years.to_numpy(), "cox": Y["cox"]["time"]}[family]
    values = Y["cox"]["event"] if family == "cox" else Y[family]
    outcomes = Outcomes(np.asarray(values, float), np.ones(len(X)), spans)
    tally = Tally.of_outcomes(TERMS, outcomes, SCALAR_FAMILIES[family]().fitted_to(outcomes))
    design = Design(sm.add_constant(tally.keys).T, np.zeros(4, int), np.full(4, 1e-9), link=tally.family.link)

    def coefficients(family, sums):
        return family.spread * fit(design, family.targets(sums), np.zeros(4)).coefficients

    groups = np.arange(len(tally.keys))
    settled = tally.settled(groups, len(groups), lambda f, sums: f.centre + coefficients(f, sums) @ design.terms)
    np.testing.assert_allclose(coefficients(settled.family, settled.sums)[1:], reference(family, TERMS)[0], rtol=1e-3)


@pytest.mark.parametrize("family", NOUNS)
def test_a_cards_scale_and_predictions_equal_the_references(family):
    card = refitted(CARD, family).model_
    (scale,), expected = reference(family, TOTALS[:, None])
    np.testing.assert_array_equal(card.points(X), TOTALS)
    assert card.scale == pytest.approx(scale, rel=2e-3)
    np.testing.assert_allclose(card.predict_risk(X, 12) if family == "cox" else card.predict(X), expected, rtol=5e-3)


@pytest.mark.parametrize("family", NOUNS)
def test_a_lists_bands_equal_the_references(family):
    model = refitted(LIST.format(NOUNS[family]), family).model_
    _, expected = reference(family, np.column_stack([X.age >= 60, (X.age < 60) & (X.smoker == "yes")]).astype(float))
    np.testing.assert_allclose(model.predict_risk(X, 12) if family == "cox" else model.predict(X), expected, rtol=1e-2)


def test_a_bands_kaplan_meier_estimate_and_range_are_those_of_its_rows():
    first = (X.age >= 60).to_numpy()
    survival = refitted(LIST.format("hazard ratio"), "cox", horizons=[5, 20]).model_
    times, surviving = kaplan_meier_estimator(Y["cox"]["event"][first], Y["cox"]["time"][first])
    np.testing.assert_allclose(survival.rules[0].details, 1 - surviving[np.searchsorted(times, [5, 20], "right") - 1])
    _, low, high = refitted(CARD, "normal").model_.distribution(X).T
    is_inside = (low <= Y["normal"]) & (Y["normal"] <= high)
    for rows in (TOTALS <= 2, TOTALS >= 8):  # the spread grows with the total
        assert is_inside[rows].mean() == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("family", NOUNS)
@pytest.mark.parametrize("text", [CARD.replace("+3 ", "").replace("+2 ", ""), LIST])
def test_a_model_of_any_family_prints_saves_and_counts_weights_as_rows(tmp_path, family, text):
    text, few = text.format(NOUNS[family]), np.arange(len(X)) < 400
    front = refitted(text, family, few)
    plain = front.model_
    front.front_ = [model := plain.shrunk(0.8).widened(1.2)]
    assert np.ptp(model.scores(keys := model.keys(*model.columns(X)))) == pytest.approx(
        0.8 * np.ptp(plain.scores(keys)), rel=0.01
    )
    assert str(refitted(str(model), family, few).model_) == str(model)
    front.save(tmp_path / "m.json")
    assert load_model(tmp_path / "m.json").model_ == model
    np.testing.assert_array_equal(refit(tmp_path / "m.json", X[few], Y[family][few]).predict(X), model.predict(X))

    counts = np.arange(400) % 3 + 1
    repeated = np.arange(400).repeat(counts)
    options = {"family": family, "exposure": "years" if family == "poisson" else None}
    as_rows = refit(text, X.iloc[repeated], np.asarray(Y[family])[repeated], **options)
    np.testing.assert_allclose(
        refitted(text, family, few, sample_weight=counts, weighting="counts").predict(X), as_rows.predict(X)
    )


def test_a_numbers_unit_changes_no_points():
    text = "for each 10 of age from 30 to 70\nsmoker = yes\ndose < 4 AND age >= 50"
    model, in_millionths = (refit(text, X, Y["normal"] * unit).model_ for unit in (1, 1e-6))
    np.testing.assert_array_equal(model.points(X), in_millionths.points(X))
    np.testing.assert_allclose(model.predict(X) * 1e-6, in_millionths.predict(X))


def test_what_a_family_does_not_give_is_refused():
    number, survival = refitted(CARD, "normal").model_, refitted(CARD, "cox").model_
    for call, words in [
        (lambda: number.predict_proba(X), "no classes"),
        (lambda: number.predict_risk(X, 3), "time to an event"),
        (number.rescaled, "two classes"),
        (lambda: survival.predict_risk(X, 500), "follow-up"),
        (lambda: refitted("IF age > 3 THEN rate", "normal"), "line 1: a rule for this target ends `THEN mean`"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
