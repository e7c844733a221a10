"""The figures, against scikit-learn, statsmodels, scikit-survival, optbinning, and simulations with a known truth."""

from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn import metrics
from sksurv import metrics as survival_metrics
from sksurv.util import Surv
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.rates import confint_poisson

from pyweka_moea.families.outcomes import Outcomes
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.metrics.figures import beats_base_rate, count_rate
from pyweka_moea.metrics.intervals import Z_95, Sample, t_95
from pyweka_moea.metrics.names import describe
from pyweka_moea.metrics.reporting import figures_of
from pyweka_moea.metrics.shift import Shift
from pyweka_moea.metrics.survival import LifeTable

KINDS = ["two", "many", "normal", "poisson", "cox"]


def simulated(kind, n=400, seed=0, slope=0.7):
    """Outcomes, and predictions with ties, which are too extreme unless `slope` is 1."""
    generator = np.random.default_rng(seed)
    score = generator.normal(size=n).round(1)
    case = SimpleNamespace(family=kind, spans=None, options={}, score=score)
    if kind == "two":
        risk = 1 / (1 + np.exp(1 - score))
        case.values = (generator.logistic(size=n) < slope * score - 1).astype(int)
        case.predictions = np.column_stack([1 - risk, risk])
        case.family = "classes"
        case.options = {"positive": 1}
    elif kind == "many":
        scores = np.column_stack([score, -score, generator.normal(size=n)])
        case.values = (slope * scores + generator.gumbel(size=(n, 3))).argmax(axis=1)
        case.predictions = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        case.family = "classes"
    elif kind == "normal":
        case.values = 5 + slope * score + generator.normal(size=n)
        case.predictions = 5 + score[:, None] + [0, -1.28, 1.28]
    elif kind == "poisson":
        case.spans = generator.uniform(0.2, 2, n)
        case.values = generator.poisson(case.spans * np.exp(slope * score))
        case.predictions = np.exp(score)[:, None]
    else:
        failure = generator.exponential(np.exp(-slope * score))
        censoring = generator.exponential(2, n)
        case.spans = np.minimum(failure, censoring)
        case.values = (failure <= censoring).astype(int)
        case.predictions = np.column_stack([score, 1 - np.exp(-np.exp(score))])
        case.options = {"horizons": [1]}
    return case


def figures(case, weights=None, rows=None, **options):
    rows = np.arange(len(case.values)) if rows is None else rows
    spans = None if case.spans is None else case.spans[rows]
    weights = np.ones(len(rows)) if weights is None else weights
    outcomes = Outcomes(case.values[rows], weights, spans)
    return figures_of(
        FAMILIES[case.family](*[2] * (case.family == "classes")).reporting,
        outcomes,
        case.predictions[rows],
        **case.options | options,
    )


def interval(found, name):
    return [found[name], found[f"{name}_low"], found[f"{name}_high"]]


def last_coefficient(fit, tolerance=1e-5):
    return pytest.approx([fit.params[-1], *fit.conf_int()[-1]], abs=tolerance)


def test_two_classes_agree_with_scikit_learn():
    case = simulated("two")
    y, risk = case.values, case.predictions[:, 1]
    weights = np.random.default_rng(1).uniform(0.5, 3, len(y))
    called = risk >= 0.3
    found = figures(case, weights, decisions=called.astype(int), threshold=0.3)
    alarmed, caught, _ = metrics.roc_curve(y, risk, sample_weight=weights)
    (_, false_alarms), (_, hits) = metrics.confusion_matrix(y, called, sample_weight=weights, normalize="all")
    expected = {
        "roc_area": metrics.roc_auc_score(y, risk, sample_weight=weights),
        "gini": 2 * metrics.auc(alarmed, caught) - 1,
        "ks": np.abs(caught - alarmed).max(),
        "prc_area": metrics.average_precision_score(y, risk, sample_weight=weights),
        "log_loss": metrics.log_loss(y, risk, sample_weight=weights),
        "base_log_loss": metrics.log_loss(y, np.full(len(y), np.average(y, weights=weights)), sample_weight=weights),
        "brier": metrics.brier_score_loss(y, risk, sample_weight=weights),
        "sensitivity": metrics.recall_score(y, called, sample_weight=weights),
        "specificity": metrics.recall_score(y, called, sample_weight=weights, pos_label=0),
        "positive_predictive_value": metrics.precision_score(y, called, sample_weight=weights),
        "negative_predictive_value": metrics.precision_score(y, called, sample_weight=weights, pos_label=0),
        "observed_to_expected": weights @ y / (weights @ risk),
        "net_benefit": hits - false_alarms * 3 / 7,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_calibration_and_rates_agree_with_statsmodels():
    case = simulated("two")
    y, logit = case.values, case.score - 1
    subjects = np.arange(len(y)) // 4
    for ours, theirs in [
        ({}, {"cov_type": "HC0"}),
        ({"subjects": subjects}, {"cov_type": "cluster", "cov_kwds": {"groups": subjects}, "use_t": True}),
    ]:
        found = figures(case, **ours)
        slope = sm.GLM(y, sm.add_constant(logit), sm.families.Binomial()).fit(**theirs)
        intercept = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=logit).fit(**theirs)
        assert interval(found, "calibration_slope") == last_coefficient(
            slope, 1e-3 if ours else 1e-5
        )  # it also counts coefficients
        assert interval(found, "calibration_intercept") == last_coefficient(intercept)
    wilson = proportion_confint((y * (logit > 0)).sum(), y.sum(), method="wilson")
    assert interval(figures(case), "sensitivity")[1:] == pytest.approx(wilson)


def test_the_roc_interval_is_delongs():
    case = simulated("two")
    wins = np.sign(case.score[case.values == 1, None] - case.score[case.values == 0]) / 2 + 0.5
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    assert figures(case)["roc_area_high"] == pytest.approx(wins.mean() + Z_95 * variance**0.5)


def test_many_classes_agree_with_scikit_learn_and_a_conditional_logit():
    case = simulated("many", 120)
    found = figures(case)
    area = metrics.roc_auc_score(case.values, case.predictions, multi_class="ovr", average="weighted")
    precision = metrics.precision_score(case.values, case.predictions.argmax(axis=1), average="weighted")
    assert [found["roc_area"], found["precision"]] == pytest.approx([area, precision])
    chosen = np.eye(3)[case.values].ravel()
    logit = sm.ConditionalLogit(chosen, np.log(case.predictions).reshape(-1, 1), groups=np.arange(360) // 3)
    assert found["calibration_slope"] == pytest.approx(logit.fit(method="newton").params[0], abs=1e-5)


def test_numbers_agree_with_scikit_learn_and_statsmodels():
    case = simulated("normal")
    y, mean, found = case.values, case.predictions[:, 0], figures(case)
    scores = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    assert [found["rmse"], found["mae"], found["r2"]] == pytest.approx([score(y, mean) for score in scores])
    assert found["range_coverage"] == pytest.approx(np.mean(abs(y - mean) <= 1.28))
    assert interval(found, "calibration_slope") == last_coefficient(
        sm.OLS(y, sm.add_constant(mean)).fit(cov_type="HC0"), tolerance=0.005
    )


def test_counts_agree_with_scikit_learn_and_statsmodels():
    case = simulated("poisson")
    y, found = case.values, figures(case)
    assert found["deviance"] == pytest.approx(metrics.mean_poisson_deviance(y, case.predictions[:, 0] * case.spans))
    fit = sm.GLM(y, sm.add_constant(case.score), sm.families.Poisson(), exposure=case.spans).fit(cov_type="HC0")
    assert interval(found, "calibration_slope") == last_coefficient(fit, tolerance=0.02)  # ours allows for a long tail
    assert found["base_deviance"] == pytest.approx(fit.null_deviance / len(y))
    for counts in np.zeros(5), np.ones(5):
        ours = count_rate(Sample.of(np.ones(5)), counts, np.full(5, 2.0))
        assert ours[1:] == pytest.approx(confint_poisson(counts.sum(), 10, method="score"), abs=1e-9)


@pytest.mark.parametrize("with_ties", [False, True])
def test_survival_agrees_with_scikit_survival_and_statsmodels(with_ties):
    case = simulated("cox")
    case.spans = np.ceil(case.spans * 4) / 4 if with_ties else case.spans
    found, is_event = figures(case), case.values == 1
    harrell = survival_metrics.concordance_index_censored(is_event, case.spans, case.score)[0]
    assert found["concordance"] == pytest.approx(harrell)
    cox = sm.PHReg(case.spans, case.score, case.values, ties="efron").fit()
    assert found["calibration_slope"] == pytest.approx(cox.params[0], rel=0.05 if with_ties else 1e-6)
    curve = sm.SurvfuncRight(case.spans, case.values)
    last = np.searchsorted(curve.surv_times, 1, "right") - 1
    table = LifeTable.of(case.spans, case.values, np.ones(400))
    assert found["observed_at_1"] == pytest.approx(1 - curve.surv_prob[last])
    assert np.linalg.norm(table.risk(1).influence) == pytest.approx(curve.surv_prob_se[last])
    assert [known.mean() for known in table.known_by(1)] == pytest.approx(
        [1 - curve.surv_prob[last], curve.surv_prob[last]]
    )
    if not with_ties:  # scikit-survival lets a row be censored just before an event of the same time
        y, risk = Surv.from_arrays(is_event, case.spans), case.predictions[:, 1]
        assert found["brier_at_1"] == pytest.approx(survival_metrics.brier_score(y, y, 1 - risk, 1)[1][0])
        assert found["roc_area_at_1"] == pytest.approx(survival_metrics.cumulative_dynamic_auc(y, y, risk, 1)[1])


@pytest.mark.parametrize("kind", KINDS)
def test_evidence_is_counted_in_independent_rows(kind):
    case = simulated(kind, 150)
    counts = np.random.default_rng(2).integers(0, 4, 150)
    repeated = figures(case, rows=np.repeat(np.arange(150), counts))
    assert figures(case, counts.astype(float)) == pytest.approx(repeated, nan_ok=True)
    plain = figures(case)
    eightfold = np.repeat(np.arange(150), 8)
    sizes = {name: plain[name] for name in ("rows", "events") if name in plain}
    assert figures(case, np.full(150, 3500.0), sampling=True) | sizes == pytest.approx(plain, nan_ok=True)
    by_subject = figures(case, rows=eightfold, subjects=eightfold)
    assert by_subject | sizes == pytest.approx(plain, nan_ok=True, abs=0.01, rel=0.01)  # by Student's t


def test_students_point_is_scipys():
    degrees = np.array([2, 3, 4, 10, 100])
    assert t_95(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=0.01)


def drawn(kind, n, generator):
    """Outcomes that are hard on an interval, their true means, and their subjects."""
    means, subjects = generator.lognormal(0, 0.7, n), None
    if kind == "skewed":
        values = means * generator.lognormal(-0.32, 0.8, n)
    elif kind == "overdispersed":
        values = generator.poisson(means * generator.gamma(0.3, 1 / 0.3, n))
    else:
        subjects = np.arange(n) // 120
        values = means + generator.normal(size=n) + generator.normal(0, 0.5, n)[subjects]
    reporting = FAMILIES["poisson" if kind == "overdispersed" else "normal"]().reporting
    return figures_of(reporting, Outcomes(values, np.ones(n)), means, subjects=subjects)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("skewed", ["r2", "rmse"]),
        ("overdispersed", ["deviance_explained", "deviance"]),
        ("five subjects", ["r2", "rmse"]),
    ],
)
def test_intervals_cover_under_long_tails_and_with_few_subjects(kind, names):
    generator = np.random.default_rng(0)
    truth = drawn(kind, 300_000, generator)
    samples = [drawn(kind, 600, generator) for _ in range(200)]
    covered = [[found[f"{name}_low"] <= truth[name] <= found[f"{name}_high"] for name in names] for found in samples]
    assert 0.9 <= np.mean(covered) < 0.985


def test_the_unit_of_exposure_changes_no_calibration():
    case = simulated("poisson")
    in_years = figures(case)
    case.spans, case.predictions = case.spans * 3.15e18, case.predictions / 3.15e18
    names = ["calibration_slope", "calibration_intercept", "deviance"]
    assert [figures(case)[name] for name in names] == pytest.approx([in_years[name] for name in names])


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_cover_the_truth_under_sampling_weights(kind):
    truth = figures(simulated(kind, 20_000, seed=1000))
    names = [name for name in truth if f"{name}_low" in truth]
    covered = []
    for seed in range(60):
        found = figures(simulated(kind, seed=seed), np.random.default_rng(seed).uniform(1, 9, 400), sampling=True)
        covered.append([found[f"{name}_low"] <= truth[name] <= found[f"{name}_high"] for name in names])
    coverage = dict(zip(names, np.mean(covered, axis=0), strict=True))
    assert min(coverage.values()) >= 0.83 and np.mean(covered) < 0.985, coverage


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_tiny_and_constant_samples_give_nan_and_every_figure_has_a_title(kind):
    case = simulated(kind)
    assert beats_base_rate(figures(simulated(kind, slope=1))) and not beats_base_rate(figures(simulated(kind, slope=0)))
    for rows in [0], [1, 2], np.flatnonzero(case.values == case.values.min()):
        found = figures(case, rows=np.array(rows))
        assert all(describe(name).title for name in found if not name.endswith(("_low", "_high")))
    case.predictions[:] = case.predictions[0]
    assert np.isnan(figures(case)["calibration_slope"])


def test_scores_that_separate_the_classes_have_no_slope():
    case = simulated("two")
    case.values = (case.score > 0).astype(int)
    assert np.isnan(figures(case)["calibration_slope"])


def test_chance_alone_is_little_shift_even_in_few_rows():
    generator = np.random.default_rng(0)
    words = [Shift.between(*generator.multinomial([500, 40], np.full(10, 0.1))).word for _ in range(300)]
    assert words.count("little") >= 297
    assert Shift.between(np.array([500.0, 500]), np.array([200.0, 0])).word == "large"
