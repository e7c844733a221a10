"""Tables and figures for a paper, from stored or invented results."""

import itertools
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, arff, assert_refused
from programs import program
from scipy import stats
from sklearn import metrics

from pyweka_moea import HiderClassifier, InputError, RuleListClassifier, load, load_results
from pyweka_moea.drawing import canvas
from pyweka_moea.experiment.columns import WEKAS_MEANS
from pyweka_moea.experiment.predictions import Search
from pyweka_moea.experiment.report import charts, plots
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.report.statistics import significance_chain
from pyweka_moea.experiment.results import Results

RESULTS = FIXTURES / "formats" / "results-2.arff"


def invented(learners, datasets, n_folds=6):
    keys = [datasets, learners, [str(n) for n in range(n_folds)]]
    frame = pd.MultiIndex.from_product(keys, names=["Dataset", "Learner", "Key_Fold"]).to_frame(index=False)
    generator = np.random.default_rng(0)
    return frame.assign(
        Key_Run="1",
        Number_of_training_instances=90,
        Number_of_testing_instances=10,
        Percent_correct=generator.uniform(90, 100, len(frame)) - 9 * (frame["Learner"] == learners[-1]),
        Weighted_avg_matthews_correlation=generator.uniform(-1, 1, len(frame)),
        Serialized_Model_Size=generator.uniform(1e6, 9e7, len(frame)),
        Conditions=generator.uniform(11.2, 11.8, len(frame)),
    )


def table(results, tmp_path, **options):
    results.report(tmp_path / "t.csv", **options)
    return pd.read_csv(tmp_path / "t.csv")


@pytest.mark.slow
@pytest.mark.parametrize("options", [None, "12pt"])
def test_latex_fits_the_page_alone_or_in_a_paper(tmp_path, options):
    learners = ["JRip", "W" * 40, "rulelist --max-conditions 5 --objective mcc", "a_b & 5% {x}", *"ABCDEFG"]
    frame = invented(learners, ["M" * 60, *(f"table {n}" for n in range(2 if options else 22))], 2)
    more = (
        ["Rules", "Log_loss", "Brier_score", "Gini", "Correlation_coefficient", "R2"] if options else []
    )  # many floats
    Results(frame.assign(**dict.fromkeys(more, frame["Conditions"]))).report(tmp_path / "r.tex")
    shutil.copy(tmp_path / "r.tex", tmp_path / "paper.tex")
    if options:
        paper = r"\documentclass[%s]{article}\begin{document}\input{r}\typeout{went on}\end{document}"
        (tmp_path / "paper.tex").write_text(paper % options)
    ran = subprocess.run([program("pdflatex"), "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert ran.returncode == 0
    assert b"Overfull" not in ran.stdout
    assert (b"went on" in ran.stdout) == bool(options)
    latex = (tmp_path / "r.tex").read_text(encoding="utf-8")
    labels = re.findall(r"\\label\{(.*?)\}", latex)
    assert len(set(labels)) == latex.count(r"\caption") == latex.count(r"\begin{table}")
    assert "--max-conditions".replace("--", "-{}-") + r"\\" in latex  # a header breaks between words only


def test_means_spreads_and_tests_are_plain_numbers_in_a_csv(tmp_path):
    frame = invented(["a", "=b"], ["d"])
    one, other = (frame["Percent_correct"][frame["Learner"] == name].to_numpy() for name in ("a", "=b"))
    t = (other - one).mean() / np.sqrt((1 / 6 + 10 / 90) * (other - one).var(ddof=1))
    p = 2 * stats.t.sf(abs(t), 5)
    for alpha, verdict in ((p * 1.01, "worse"), (p * 0.99, "tie")):
        row = table(Results(frame), tmp_path, table="percent_correct", alpha=alpha).iloc[1]
        assert row[["Mean", "SD", "Folds", "p"]].tolist() == pytest.approx([other.mean(), other.std(ddof=1), 6, p])
        assert (row["Learner"], row["Verdict"]) == ("'=b", verdict)
    pairs = table(Results(frame), tmp_path, table="pairs", alpha=p * 1.01)
    assert pairs[["Wins", "Ties", "Losses"]].to_numpy().tolist() == [[1, 0, 0], [0, 0, 1]]


def test_no_learner_is_best_on_folds_of_its_own(tmp_path):
    """As in the Experimenter's own results, which have no MCC where a class is never predicted."""
    frame = invented(["a", "b"], ["d"])
    frame[WEKAS_MEANS["mcc"]] = [np.nan, 0.1, 0.2, 0.3, 0.4, 0.5, 0.9, np.nan, np.nan, 0.5, 0.6, 0.7]
    Results(frame).report(tmp_path / "t.md", table="mcc")
    text = (tmp_path / "t.md").read_text(encoding="utf-8")
    assert re.search(r"\| +3 \| +0.400 ± 0.100 \| +0.600 ± 0.100", text)
    assert "a has 5 of 6. On d, b has 4 of 6." in text
    assert text.count("##") == 1


def test_wekas_own_counts_of_rules_are_read_and_a_learner_with_none_is_named(tmp_path):
    frame = invented(["Bayes", "JRip", "PART"], ["d"])
    frame["measureNumRules"] = frame["Learner"].map({"JRip": 3, "PART": 15}) + frame["Key_Fold"].astype(int) % 2
    frame.loc[frame["Learner"] == "PART", "Serialized_Model_Size"] = np.nan
    shown = table(Results(frame), tmp_path, table="rules").set_index("Learner")
    assert shown.loc["PART", ["Mean", "Baseline", "Verdict"]].tolist() == [15.5, "JRip", "worse"]
    with pytest.raises(InputError, match="the baseline 'Bayes' has no Rules"):
        table(Results(frame), tmp_path, table="rules", baseline="Bayes")
    Results(frame).report(tmp_path / "r.txt")
    assert "no such figure for PART." in (tmp_path / "r.txt").read_text(encoding="utf-8").split("Serialized size")[1]


def test_a_measure_has_its_direction_or_is_asked_for_one(tmp_path):
    frame = invented(["dear", "cheap"], ["d"])
    frame["Average_cost"] = frame["Regret"] = frame["Percent_correct"]
    for options in ({"metric": "Average_cost"}, {"metric": "Regret", "better": "lower"}):
        Results(frame).report(tmp_path / "t.txt", **options)
        assert (tmp_path / "t.txt").read_text(encoding="utf-8").startswith("cheap is best on d")
    with pytest.raises(InputError, match="which way Regret is better"):
        Results(frame).report(tmp_path / "t.txt", metric="Regret")


def test_wilcoxons_p_with_few_ties_is_by_every_choice_of_signs():
    differences = np.array([1, 1, 2, 3, 0, -1, 40, 2, 2])
    ranks = stats.rankdata(abs(differences[differences != 0]))
    sums = np.array(list(itertools.product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(abs(sums) >= ranks @ np.sign(differences[differences != 0]))
    assert significance_chain(pd.DataFrame({"a": 50 + differences, "b": 50})).p == pytest.approx(expected)


def test_wilcoxon_ranks_equal_differences_alike():
    generator = np.random.default_rng(3)
    for _ in range(10):
        correct = generator.choice([9, 10, 28, 29], size=(30, 1)) + generator.integers(-3, 2, size=(30, 2))
        chain = significance_chain(pd.DataFrame(100 * correct / 31, columns=["a", "b"]))
        assert chain.p == pytest.approx(stats.wilcoxon(correct[:, 0] - correct[:, 1]).pvalue)


def test_friedman_on_few_data_sets_has_its_caveat():
    few, many = (pd.DataFrame(np.random.default_rng(1).random((n, 4)) ** 9, columns=list("abcd")) for n in (4, 20))
    assert "Friedman's test gives only an approximate p-value" in significance_chain(few).sentences[-1]
    assert "Caution" not in " ".join(significance_chain(many).sentences)


def test_another_positive_class_comes_from_the_store(cli, tmp_path):
    results, label = load_results(RESULTS), "Iris-virginica"
    folds = results.predictions().query("Dataset == 'iris' and Learner == 'RIPPER'").groupby("Fold")
    expected = np.mean([metrics.recall_score(f["Actual"] == label, f["Predicted"] == label) for _, f in folds])
    shown = table(results, tmp_path, table="positive_recall", positive=label).set_index(["Dataset", "Learner"])
    assert shown.loc[("iris", "RIPPER"), "Mean"] == pytest.approx(expected)
    out = cli("report", RESULTS, "--positive", label, "--metric", "kappa").out
    for part in ("Kappa", "PRC area, held out", "Log-loss", "Brier score", f"{label} in iris; tested_positive in"):
        assert part in out
    assert_refused(cli("report", RESULTS, "--positive", "Iris"), "no class 'Iris'")
    assert_refused(cli("report", shutil.copy(RESULTS, tmp_path), "--positive", label), "store")
    assert_refused(cli("report", RESULTS, "--alpha", "5"), "between 0 and 1")


def test_the_held_out_curve_uses_each_folds_largest_model_within_a_size():
    models = pd.DataFrame({"Run": 1, "Fold": [1, 1, 1, 2, 2], "Conditions": [0, 2, 5, 1, 3], "y": [50, 80, 70, 60, 90]})
    assert charts.held_out_curve(models, "y").dropna().to_dict() == {1: 55, 2: 70, 3: 85, 5: 80}


@pytest.mark.slow
def test_figures_are_pdfs_with_curves_points_and_lines(cli, tmp_path):
    assert cli("report", RESULTS, "--figures", tmp_path, "--table", "pairs").out.startswith("All pairs")
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"%PDF"] * 5
    results = load_results(RESULTS)
    lines = charts.against_size(results, Comparison.of(results.to_pandas(), "roc_area")).figure().axes[0].lines
    assert [(line.get_linestyle(), len(line.get_xdata()) > 1) for line in lines] == [
        *(("-", True), ("-", False)),  # our front, and its chosen model
        *(("-", False), ("--", True)),  # JRip, and a learner with no size
    ]


def test_labels_differ_and_a_narrow_axis_has_ticks():
    names = [f"{'x' * 100} {n} {'y' * 100}" for n in range(2)] + [f"{'z ' * 100}{n}" for n in range(2)]
    assert len(set(canvas.labels_for(names).values())) == 4
    results = Results(invented(["a", "b"], ["d"]))
    figure = charts.against_size(results, Comparison.of(results.to_pandas(), "percent_correct")).figure()
    low, high = figure.axes[0].get_xlim()
    assert sum(low <= t.get_position()[0] <= high and t.get_text() != "" for t in figure.axes[0].get_xticklabels()) > 1


def test_a_fronts_plot_shows_what_was_optimised():
    X, y = load(arff("breast-cancer")).to_pandas()
    weighted, plain = RuleListClassifier(class_weight="balanced", effort=0.05), HiderClassifier(generations=5)
    fronts = {("d", "weighted"): weighted.fit(X, y)._front, ("d", "plain"): plain.fit(X, y)._front}
    first, second = (
        plots.first_fronts({key: [Search.of(front)] for key, front in fronts.items()}, ["weighted", "plain"])
        .figure()
        .axes
    )
    assert (first.get_ylabel(), second.get_ylabel()) == ("Training weighted accuracy %", "Training accuracy %")
    expected = [100 * metrics.balanced_accuracy_score(y, model.predict(X)) for model in weighted.front_]
    assert first.lines[0].get_ydata() == pytest.approx(expected)
