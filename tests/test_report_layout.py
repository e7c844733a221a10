"""The report's page in a real browser: on a desk, on a phone and on paper."""

import base64
import itertools
import re
import subprocess

import numpy as np
import pytest
from browsers import BROWSERS, CUT_TABLES, DESK, PHONE, tab_in
from programs import program
from test_printed_tables import invented

from pyweka_moea.drawing.canvas import PANEL_INCHES
from pyweka_moea.experiment.report import charts
from pyweka_moea.experiment.report.comparison import Comparison
from pyweka_moea.experiment.results import Results

pytestmark = pytest.mark.slow
LEARNERS = ["rulelist --max-conditions 5 --objective mcc", "x" * 40, *(f"learner{n}" for n in range(8))]
DATASETS = ["readmitted_within_30_days_of_discharge_from_any_of_the_hospitals", "糖尿病のデータ"]
OVERFLOW = "() => document.documentElement.scrollWidth - document.documentElement.clientWidth"
FIRST_ROWS = """() => [...document.querySelector("table").rows[1].cells].slice(2)
  .map(cell => [getComputedStyle(cell, "::before").content, cell.innerText, cell.checkVisibility()])"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    Results(invented(LEARNERS, DATASETS)).report(path)
    return path


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request):
    with tab_in(request.param) as tab:
        yield tab


@pytest.mark.parametrize("width", [DESK, 1030, 600, PHONE])
def test_no_table_is_cut(tab, report, width):
    tab.open(report, width)
    assert tab.evaluate(CUT_TABLES) == []
    assert tab.evaluate(OVERFLOW) <= 0


def test_a_phone_shows_every_learner_by_name_and_legible_figures(tab, report):
    tab.open(report, PHONE)
    titles, _, shown = zip(*tab.evaluate(FIRST_ROWS), strict=True)
    assert len(shown) == len(LEARNERS) and all(shown)
    assert all(title in (f'"{name}"', "attr(data-title)") for title, name in zip(titles, LEARNERS, strict=True))
    images = tab.evaluate("() => [...document.images].map(image => [image.src, image.width / image.naturalWidth])")
    texts = [base64.b64decode(source.partition(",")[2]).decode() for source, _ in images]
    for text, (_, scale) in zip(texts, images, strict=True):
        points = min(map(float, re.findall(r"font(?:-size)?: (?:\d00 )?([\d.]+)px", text)))
        assert scale * points * 96 / 72 >= 10
    assert any(f">{DATASETS[1]}<" in text for text in texts)  # as text, which the browser draws in a font that has it


@pytest.mark.parametrize("tab", ["chromium"], indirect=True)
def test_paper_has_margins_every_figure_and_whole_tables(tab, report, tmp_path):
    tab.open(report, PHONE)
    figures = [text.split()[0] for _, text, _ in tab.evaluate(FIRST_ROWS)]
    tab.page.pdf(path=tmp_path / "r.pdf", format="A4")
    command = [program("pdftotext"), "-bbox", tmp_path / "r.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert all(f">{figure}<" in printed for figure in figures)
    corners = np.array(re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)"', printed), float)
    assert corners.min() > 35 and corners[:, 2].max() < 560 and corners[:, 3].max() < 807  # A4 is 595 by 842 points
    for page in printed.split("<page")[1:]:
        assert page.count(">Folds<") <= page.count(">mean<")  # a table's heading has its last row with it


@pytest.mark.parametrize("scale", [1e-7, 1e4])
def test_the_labels_of_prices_and_tiny_rates_stand_apart(scale):
    frame = invented([LEARNERS[0], "b"], ["d"])
    frame["Root_mean_squared_error"] = frame.pop("Percent_correct") * scale
    figure = charts.box_plots(Comparison.of(frame)).figure()
    figure.set_figwidth(PANEL_INCHES)
    figure.draw_without_rendering()
    low, high = figure.axes[0].get_xlim()
    labels = [label for label in figure.axes[0].get_xticklabels() if low <= label.get_position()[0] <= high]
    assert len(labels) > 1
    assert [float(one.get_text().replace(",", "")) for one in labels] == pytest.approx(
        [o.get_position()[0] for o in labels]
    )
    assert all(a.get_window_extent().x1 + 2 < b.get_window_extent().x0 for a, b in itertools.pairwise(labels))
