"""The report's page in a real browser: on a desk, on a phone and on paper."""

import base64
import re
import subprocess

import pytest
from playwright.sync_api import sync_playwright
from programs import program
from test_card import QUIET
from test_printed_tables import invented

from pyweka_moea.experiment.results import Results

pytestmark = pytest.mark.slow
LEARNERS = ["rulelist --max-conditions 5 --objective mcc", "x" * 40, *(f"learner{n}" for n in range(8))]
DATASETS = ["readmitted_within_30_days_of_discharge_from_any_of_the_hospitals", "糖尿病のデータ"]
BOXES = """selector => [...document.querySelectorAll(selector)].filter(element => element.offsetParent)
  .map(element => ({...element.getBoundingClientRect().toJSON(), spill: element.scrollWidth - element.clientWidth}))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "r.html"
    Results(invented(LEARNERS, DATASETS).drop(columns="Serialized_Model_Size")).report(path)
    return path


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as launched:
        yield launched


@pytest.fixture
def opened(browser, report):
    with browser.new_page() as page:
        page.goto(report.as_uri())
        yield page


@pytest.mark.parametrize("width", [1280, 390])
def test_nothing_overflows_and_rows_keep_their_names(opened, width):
    opened.set_viewport_size({"width": width, "height": 800})
    assert re.match(r".+ (is|tie for) best over the 2 data sets", opened.inner_text("h1 + p"))
    assert opened.evaluate("document.documentElement.scrollWidth") <= width
    assert all(box["spill"] <= 1 for box in opened.evaluate(BOXES, "th, td"))
    assert opened.evaluate(BOXES, "td:nth-child(3)")[0]["right"] <= width  # the first learner's figure is in view
    opened.evaluate("document.querySelectorAll('.scroll').forEach(table => table.scrollLeft = 1e6)")
    assert all(0 <= box["left"] < box["right"] < 0.6 * width for box in opened.evaluate(BOXES, "tbody th"))
    assert all(box["right"] <= width for box in opened.evaluate(BOXES, "td:last-child"))


def test_figures_are_legible_on_a_phone(opened):
    opened.set_viewport_size({"width": 390, "height": 800})
    images = opened.evaluate("[...document.images].map(image => [image.src, image.width / image.naturalWidth])")
    texts = [base64.b64decode(source.partition(",")[2]).decode() for source, _ in images]
    for text, (_, scale) in zip(texts, images, strict=True):
        points = min(map(float, re.findall(r"font(?:-size)?: (?:\d00 )?([\d.]+)px", text)))
        assert scale * points * 96 / 72 >= 10
    assert all(box["right"] <= 390 for box in opened.evaluate(BOXES, "img"))
    assert any(f">{DATASETS[1]}<" in text for text in texts)  # as text, which the browser draws in a font that has it


def test_paper_has_every_learners_figures(opened, tmp_path):
    shown = opened.locator("tbody").first.locator("tr").first.locator("td").all_inner_texts()[1:]
    opened.emulate_media(media="print")
    opened.set_viewport_size({"width": 680, "height": 800})  # A4, less its margins
    assert all(box["right"] <= 680 and box["spill"] <= 1 for box in opened.evaluate(BOXES, "th, td, img"))
    opened.pdf(path=tmp_path / "r.pdf", format="A4", margin=dict.fromkeys(["left", "right"], "15mm"))
    printed = subprocess.run([program("pdftotext"), tmp_path / "r.pdf", "-"], capture_output=True, check=True).stdout
    assert len(shown) == len(LEARNERS)
    assert all(cell.split()[0].encode() in printed for cell in shown)
