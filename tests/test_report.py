import base64
import html
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from pyweka_moea import load_results
from pyweka_moea.experiment.report.statistics import mauchly_p, nemenyi, significance_chain

RESULTS = FIXTURES / "formats" / "results-1.arff"


def scores(shifts, seed=1):
    generator = np.random.default_rng(seed)
    figures = generator.normal(size=(30, len(shifts))) + generator.normal(size=(30, 1)) + shifts
    return pd.DataFrame(figures, columns=list("abc")[: len(shifts)])


def test_normal_figures_get_an_anova():
    figures = scores([0, 0, 1])
    chain = significance_chain(figures)
    anova = AnovaRM(figures.reset_index().melt("index"), "value", "index", ["variable"]).fit().anova_table
    assert (chain.test, chain.p) == ("Repeated-measures ANOVA", pytest.approx(anova["Pr > F"].iloc[0]))
    assert "c is higher than a" in chain.sentences[-1]


def test_skewed_or_unspherical_figures_get_friedman():
    unspherical = scores([0, 0, 2])
    unspherical["b"] = unspherical["a"] + 0.05 * unspherical["b"]
    for figures, reason in ((np.exp(2 * scores([0, 0, 2])), "rejects normality"), (unspherical, "rejects sphericity")):
        chain = significance_chain(figures)
        assert chain.p == pytest.approx(stats.friedmanchisquare(*figures.to_numpy().T).pvalue)
        assert reason in " ".join(chain.sentences)
        assert "Nemenyi's test, c is higher" in chain.sentences[-1]


@pytest.mark.parametrize(("shape", "pingouins"), [((30, 3), 0.98411), ((12, 5), 0.17437), ((8, 4), 0.012605)])
def test_mauchlys_p_is_that_of_pingouin(shape, pingouins):
    figures = np.random.default_rng(1).normal(size=shape) * np.arange(1, shape[1] + 1) ** 0.5
    assert mauchly_p(pd.DataFrame(figures)) == pytest.approx(pingouins, rel=0.005)


@pytest.mark.slow
def test_nemenyis_p_is_that_of_scikit_posthocs():
    from scikit_posthocs import posthoc_nemenyi_friedman

    figures = scores([0, 0.3, 1]).round()
    np.testing.assert_allclose(nemenyi(figures), posthoc_nemenyi_friedman(figures.to_numpy()))


def test_degenerate_figures_get_a_sentence():
    assert "same figures" in significance_chain(scores([0, 0]).assign(b=lambda f: f["a"])).sentences[0]
    assert "at least two learners" in significance_chain(scores([0])).sentences[0]
    assert "no difference" in significance_chain(scores([0, 0]) ** 3).sentences[-1]


@pytest.mark.slow
def test_the_page_is_whole_and_self_contained(cli, tmp_path):
    assert cli("report", RESULTS, "-o", tmp_path / "r.html", "--plot", tmp_path / "p.svg").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for part in (
        "win/tie/loss",
        "against model size",
        "Box plots",
        "Critical difference",
        "Pareto fronts",
        "Hypervolume",
        "R1: IF",
    ):
        assert part in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert (tmp_path / "p.svg").stat().st_size > 1000


def test_the_arff_alone_still_gives_tables(cli, tmp_path):
    alone = shutil.copy(RESULTS, tmp_path)
    assert cli("report", alone).out == cli("report", RESULTS).out
    assert "worse than JRip" in cli("report", alone, "--baseline", "JRip", "--metric", "rmse").out
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.slow
def test_a_report_needs_no_java(tmp_path):
    script = "import sys; from pyweka_moea.cli.main import main; sys.exit(main(sys.argv[1:]) or 'jpype' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "report", RESULTS, "-o", tmp_path / "r.md"], check=True)
    assert "win/tie/loss" in (tmp_path / "r.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_users_text_stays_text(tmp_path):
    name, results = r"<script>x</script> $\bad$ 5%|a_b & \input{x}", load_results(RESULTS)
    first = results._frame["Dataset"][0]
    results._frame = results._frame.query("Dataset == @first").replace({"JRip": name, first: name})
    results.models, results.fronts = {(name, name): name}, {}
    for suffix in ("html", "tex", "md"):
        results.report(tmp_path / f"r.{suffix}")
    page, latex, markdown = ((tmp_path / f"r.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "tex", "md"))
    assert "<script" not in page
    assert name in html.unescape(page)
    assert not any(b"<script" in base64.b64decode(image) for image in re.findall(r'base64,([^"]*)', page))
    latex = re.sub(r"\\allowbreak\{\}", "", latex)
    assert r"\$\textbackslash{}bad\$ 5\%\textbar{}a\_b \& \textbackslash{}input\{x\}" in latex
    assert r"\input" not in latex
    assert r"\<script\>x\</script\> \$\\bad\$ 5%\|a\_b" in markdown
