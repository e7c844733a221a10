"""Risk sets with ties, entries and competing events, against other libraries and slow twins."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator

from pyweka_moea import refit
from pyweka_moea.metrics.hazards import cox_slope, partial_nats
from pyweka_moea.metrics.ranking import concordance
from pyweka_moea.metrics.survival import COMPETING, LifeTable

CARD = "+2 a = yes\n+1 b = yes"
LIST = "IF a = yes THEN hazard ratio\nIF b = yes THEN hazard ratio\nELSE hazard ratio"


def cohort(n, seed=0, level=1.0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.choice(["no", "yes"], (n, 2)), columns=["a", "b"])
    totals = (X == "yes").to_numpy() @ [2.0, 1.0]
    return X, totals, generator.exponential(np.exp(0.75 - 0.5 * totals) / level), generator


def tangled(n=60):
    """Ties, entries, competing events and weights, all at once."""
    generator = np.random.default_rng(4)
    entries = generator.integers(-3, 4, n).clip(0).astype(float)
    times = entries + generator.integers(1, 7, n)
    return (
        generator.integers(0, 5, n) / 2,
        times,
        generator.choice([COMPETING, 0, 1], n),
        generator.uniform(1, 2, n),
        entries,
    )


def risk_set(time, times, statuses, weights, entries):
    """Each row's share in it, as Geskus has it."""

    def followed(at):
        return weights[(entries < at) & (times >= at)].sum()

    def cohort_at(at):
        ends = np.unique(times[(statuses != 0) & (times < at)])
        return followed(at) / np.prod([1 - weights[(times == t) & (statuses != 0)].sum() / followed(t) for t in ends])

    carried = [
        (s == COMPETING and t < time) * cohort_at(time) / cohort_at(t) for s, t in zip(statuses, times, strict=True)
    ]
    return ((entries < time) & (times >= time)) + np.array(carried)


def test_risk_sets_and_harrells_c_equal_their_slow_twins():
    scores, times, statuses, weights, entries = tangled()
    table = LifeTable.of(times, statuses, weights, entries)
    shares = np.array([risk_set(time, times, statuses, weights, entries) for time in table.times])
    np.testing.assert_allclose(table.at_risk(scores), shares @ (weights * scores), atol=1e-9)
    np.testing.assert_allclose(table.while_at_risk(table.times), table.times @ shares)
    is_tie = (statuses == 1) & (times == times[:, None])
    pairs = (weights * (statuses == 1))[:, None] * shares[table.exits] * weights * ~is_tie
    right = (np.sign(scores[:, None] - scores) + 1) / 2
    assert concordance(scores, times, statuses, weights, entries).value == pytest.approx(
        (pairs * right).sum() / pairs.sum()
    )


@pytest.mark.parametrize(
    ("figure", "has_competing", "tolerance"),
    [
        (lambda scores, *rows: LifeTable.of(*rows).risk(5), True, 1e-6),
        (concordance, False, 1e-6),
        (
            lambda scores, *rows: cox_slope(LifeTable.of(*rows), scores),
            False,
            2e-3,
        ),  # a weight also changes a tie's size
    ],
)
def test_a_rows_influence_is_the_derivative_by_its_weight(figure, has_competing, tolerance):
    scores, times, statuses, weights, entries = tangled()
    statuses = statuses if has_competing else statuses.clip(0)
    found = figure(scores, times, statuses, weights, entries)
    moved = [figure(scores, times, statuses, weights + 1e-5 * row, entries).value for row in np.eye(len(times))[:15]]
    np.testing.assert_allclose(found.influence[:15], (np.array(moved) - found.value) / 1e-5, atol=tolerance)


def test_the_slope_is_where_the_likelihood_is_greatest():
    scores, *rows = tangled()
    table = LifeTable.of(*rows)
    slope = cox_slope(table, scores).value
    below, best, above = (partial_nats(table, (slope + step) * scores) for step in (-0.01, 0, 0.01))
    assert best < min(below, above)
    assert below == pytest.approx(above, abs=1e-4)


def test_whole_years_agree_with_the_complementary_log_log_model():
    X, totals, times, _ = cohort(3000)
    years = np.ceil(times).clip(max=4)
    y = pd.DataFrame({"event": times <= 4, "year": years})
    row, year = np.nonzero(np.arange(1, 5) <= years[:, None])
    has_event = y["event"].to_numpy()[row] & (years[row] == year + 1)
    design = np.column_stack([np.eye(4)[year], totals[row]])
    theirs = sm.GLM(has_event, design, sm.families.Binomial(sm.families.links.CLogLog())).fit().params
    card = refit(CARD, X, y, horizons=[1, 2]).model_
    assert card.scale == pytest.approx(theirs[-1], rel=5e-3)
    expected = 1 - np.exp(-np.outer(np.exp(theirs[-1] * totals), np.exp(theirs[:2]).cumsum()))
    np.testing.assert_allclose(card.predict_risk(X, [1, 2]), expected, atol=2e-3)


def test_if_every_row_fails_at_one_time_the_risk_is_nearly_certain():
    X = cohort(200)[0]
    model = refit(LIST, X, pd.DataFrame({"event": np.ones(200), "time": 5.0}))
    assert model.predict_risk(X, 5).min() > 0.98
    assert model.predict_risk(X, 4.9).max() == 0


@pytest.mark.parametrize("has_spells", [False, True])
def test_entries_and_spells_agree_with_statsmodels(has_spells):
    X, totals, times, generator = cohort(1500)
    entries = generator.uniform(-0.5, 1.5, 1500).clip(0)
    rows = X.assign(total=totals, start=entries, stop=times.clip(max=3), died=times < 3, id=range(1500))[
        times > entries
    ]
    if has_spells:
        cuts = (rows["start"] + rows["stop"]) / 2
        rows = pd.concat([rows.assign(stop=cuts, died=False), rows.assign(start=cuts)])
    inputs, y, options = rows[["a", "b", "start", "id"]], rows[["died", "stop"]], {"entry": "start", "group": "id"}

    def coefficients(terms):
        return sm.PHReg(rows["stop"], np.array(terms, float), rows["died"], entry=rows["start"]).fit().params

    assert refit(CARD, inputs, y, **options).model_.scale == pytest.approx(coefficients(rows[["total"]])[0], rel=5e-3)
    rules = refit(LIST, inputs, y, horizons=[1], **options).model_.rules
    first, second = rows["a"] == "yes", (rows["a"] == "no") & (rows["b"] == "yes")
    ours = [rule.score - rules[-1].score for rule in rules[:2]]
    np.testing.assert_allclose(ours, coefficients(np.column_stack([first, second])), atol=5e-3)
    at, lasting = kaplan_meier_estimator(rows["died"][first], rows["stop"][first], rows["start"][first])
    assert rules[0].details[0] == pytest.approx(1 - lasting[at <= 1][-1])


def test_competing_events_give_fine_and_grays_slope_and_scikit_survivals_incidence():
    X, totals, _, generator = cohort(4000)
    ratios, draws = np.exp(0.5 * totals), generator.random(4000)
    has_event = draws < 1 - 0.85**ratios  # Fine and Gray's own simulation
    with np.errstate(invalid="ignore"):
        times = np.where(
            has_event, -np.log1p(-(1 - (1 - draws) ** (1 / ratios)) / 0.15), generator.exponential(size=4000)
        )
    last_seen = generator.uniform(0, 4, 4000)
    statuses, times = np.where(times < last_seen, np.where(has_event, 1, 2), 0), np.minimum(times, last_seen).round(2)
    y, options = pd.DataFrame({"status": statuses, "time": times}), {"positive": 1, "competing": [2], "horizons": [1]}
    card = refit(CARD, X, y, **options).model_
    assert card.scale == pytest.approx(0.5, abs=0.05)
    np.testing.assert_allclose(card.predict_risk(X, 1), 1 - (1 - 0.15 * (1 - np.exp(-1))) ** ratios, atol=0.025)
    first = (X["a"] == "yes").to_numpy()
    at, incidence = cumulative_incidence_competing_risks(statuses[first], times[first])
    model = refit(LIST, X, y, **options).model_
    assert model.rules[0].details[0] == pytest.approx(incidence[1][at <= 1][-1])
    assert "Aalen-Johansen" in str(model)
