"""Experiments on the optimiser: seeds, hypervolumes, a user's own method, and the tables of tests."""

import numpy as np
import pandas as pd
import pytest
from helpers import arff
from in_process import in_process  # noqa: F401
from scipy import stats
from statsmodels.stats.multitest import multipletests
from test_printed_tables import invented, table

from pyweka_moea import Experiment, RuleListClassifier, VotingRulesClassifier, load
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.experiment.report import plots
from pyweka_moea.experiment.report.statistics import critical_difference
from pyweka_moea.experiment.results import Results

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.mark.slow
def test_seeds_repeat_on_the_training_rows_as_plain_fits_do(tmp_path):
    X, y = load(arff("monk2")).to_pandas()
    learners = {name: VotingRulesClassifier(algorithm=name, generations=20) for name in ("enora", "nsga2")}
    results = Experiment([arff("monk2")], learners | {"tree": "RandomTree"}, on="training", runs=3).run()
    frame = results.to_pandas()
    fits = [VotingRulesClassifier(algorithm="enora", generations=20, random_state=n).fit(X, y) for n in (1, 2, 3)]
    expected = [[fit.hypervolume_[-1], fit.evaluations_, len(fit.front_)] for fit in fits]
    assert frame[["Hypervolume", "Evaluations", "Front_size"]][:3].to_numpy() == pytest.approx(np.array(expected))
    assert frame["Rules"][6:].nunique() > 1
    p = stats.ttest_rel(frame["Hypervolume"][:3], frame["Hypervolume"][3:6]).pvalue
    assert table(results, tmp_path, table="hypervolume")["p"][1] == pytest.approx(p)
    assert "on the training rows (training, 3 seeds)" in str(results)
    results.save_figures(tmp_path / "figures", metric="hypervolume")
    assert {"attainment", "hypervolumes"} < {path.stem for path in (tmp_path / "figures").iterdir()}


def error_rate(confusion):
    return 1 - np.trace(confusion) / confusion.sum()


def test_a_users_objective_and_search_have_their_fronts_held_out():
    from pyweka_moea import RuleSearchClassifier

    def at_random(problem, seed):
        return np.random.default_rng(seed).integers(problem.xl, problem.xu + 1, (200, problem.n_var))

    learners = [RuleListClassifier(objective=error_rate, effort=0.05), RuleSearchClassifier(search=at_random)]
    results = Experiment([arff("breast-cancer")], learners, on="cv:2", runs=1).run()
    fronts, frame = results.held_out_fronts(), results.to_pandas()
    assert frame["Learner"][0] == "rulelist error_rate"
    assert len(fronts) == frame["Front_size"].sum() > 4
    assert fronts.query("Chosen")["Percent_correct"].tolist() == pytest.approx(frame["Percent_correct"].tolist())


def search(sizes=(), losses=(), steps=(), evaluations=None):
    return Search("Rules", list(sizes), "", [1 - loss for loss in losses], list(losses), 0, list(steps), evaluations)


def test_attainment_and_convergence_on_worked_examples():
    runs = [search([1, 3], [0.5, 0.1]), search([1, 2], [0.4, 0.3]), search([2], [0.2])]
    sizes, surfaces = plots.attained(runs)
    assert sizes.tolist() == [1, 2, 3]
    np.testing.assert_allclose(surfaces, [[0.6, 0.8, 0.9], [0.5, 0.7, 0.8], [np.nan, 0.5, 0.7]])
    runs = [
        search(steps=[(0, start), (9, end)], evaluations=500) for start, end in ((0.1, 0.9), (0.2, 0.5), (0.3, 0.7))
    ]
    amounts, quartiles = plots.hypervolume_quartiles(runs)
    assert amounts[[0, -1]] == pytest.approx([50, 500])
    assert quartiles[:, [0, -2, -1]] == pytest.approx(np.array([[0.15, 0.15, 0.6], [0.2, 0.2, 0.7], [0.25, 0.25, 0.8]]))


def test_ranks_nemenyi_and_holm_follow_their_formulas(tmp_path):
    learners, n_sets = list("abcd"), 9
    frame = invented(learners, [f"set {n}" for n in range(n_sets)])
    means = frame.pivot_table("Percent_correct", "Dataset", "Learner")
    ranks = pd.Series(stats.rankdata(-means, axis=1).mean(axis=0), learners)
    error = np.sqrt(4 * 5 / (6 * n_sets))
    shown = {name: table(Results(frame), tmp_path, table=name) for name in ("ranks", "nemenyi", "holm")}
    assert shown["ranks"].set_index("Learner")["Mean rank"].to_dict() == pytest.approx(ranks.to_dict())
    for row in shown["nemenyi"].itertuples():
        distance = abs(ranks[row.Learner] - ranks[row.Against]) / error
        assert row.p == pytest.approx(stats.studentized_range.sf(distance * np.sqrt(2), 4, np.inf))
    assert critical_difference(4, 14, 0.05) == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=0.001)
    adjusted = multipletests(2 * stats.norm.sf(abs(ranks[1:] - ranks["a"]) / error), method="holm")[1]
    holm = shown["holm"].set_index("Learner").loc[learners[1:]]
    assert holm["Holm's p"].tolist() == pytest.approx(adjusted)
    assert holm["Verdict"].tolist() == ["tie", "tie", "worse"]
