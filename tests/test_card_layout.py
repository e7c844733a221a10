"""The model card's layout on a desk, a phone and paper, in real browsers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from browsers import A4_TEXT_WIDTH, CUT_TABLES, DESK, PHONE
from helpers import QUICK, arff
from test_monitoring import FAMILIES, model_of, simulated

from pyweka_moea import check, load, refit

pytestmark = pytest.mark.slow

# Text that leaves the page or its cell, lies on other text, is too small to read, or is squeezed into a narrow column.
LAYOUT_FAULTS = """isPrint => {
  const faults = [], boxes = [], width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page is too wide");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, range = document.createRange();
    if (!node.data.trim() || !parent.checkVisibility() || parent.closest("option, details > ul")) continue;
    range.selectNodeContents(node);
    const lines = [...range.getClientRects()].filter(box => box.width > 1);
    const frame = isPrint ? null : parent.closest(".scroll, pre");
    const cell = (parent.closest("th, td, svg") ?? document.body).getBoundingClientRect();
    for (const box of lines) {
      if (box.right > cell.right + 1 || box.left < cell.left - 1) faults.push(`overflows: ${node.data}`);
      if (!frame && box.right > width) faults.push(`off the page: ${node.data}`);
      if (Math.min(box.height, parent.matches("[transform]") ? box.width : 99) < 8) faults.push(`tiny: ${node.data}`);
      if (!frame) boxes.push({box, node});
    }
    if (lines.length > 2 && node.data.length / lines.length < 7) faults.push(`squeezed: ${node.data}`);
  }
  const shared = (a, b, low, high) => Math.min(a[high], b[high]) - Math.max(a[low], b[low]);
  for (const [index, one] of boxes.entries())
    for (const other of boxes.slice(index + 1))
      if (one.node !== other.node && shared(one.box, other.box, "top", "bottom") > 5
          && shared(one.box, other.box, "left", "right") > 1)
        faults.push(`${one.node.data} lies on ${other.node.data}`);
  return faults;
}"""
LONG = "readmitted_within_30_days"


def long_labels(n_classes):
    generator = np.random.default_rng(0)
    wards = [f"WardOfTheUniversityHospitalNumber{number}" for number in range(10)]
    X = pd.DataFrame({f"{LONG}_or_before_it": generator.random(600).round(2), LONG * 2: generator.choice(wards, 600)})
    codes = (X[LONG * 2].map(wards.index) + (X.iloc[:, 0] > 0.7) + (generator.random(600) < 0.1)) % n_classes
    return X, codes.map(lambda code: f"{LONG}_{code}").rename(LONG)


@cache
def report_for_layout(case):
    first, second = case.split()
    if first in QUICK:
        X, y = long_labels(int(second))
        fitted = QUICK[first](max_conditions=12, effort=0.1, validation=2, random_state=1).fit(X, y)
        return check(fitted, X, y, by=LONG * 2)
    if first in FAMILIES:
        return check(model_of(first, second), *simulated(first, 1), by="age")
    X, y = simulated("normal" if first == "prices" else "poisson", 0, 500)
    if first == "prices":
        return check(refit("+1 age >= 50\n+1 smokes = yes", X, 1500 * y + 123456), X, 1500 * y + 123456)
    X = X.assign(years=1e7 * X["years"])
    return check(refit("+1 age >= 50\n+1 smokes = yes", X, y, **FAMILIES["poisson"]), X, y)


LAYOUTS = ["risklist 2", "scorecard 2", "risklist 10", "scorecard 10", "cox card", "normal list"]
LAYOUTS += ["prices card", "rates card"]


@pytest.mark.parametrize("case", LAYOUTS)
def test_nothing_overlaps_or_overflows_on_a_desk_a_phone_or_paper(opened, case):
    with opened(report_for_layout(case)) as page:
        page.locator("#fields select").first.select_option(index=1)
        if page.is_visible("#threshold"):
            page.fill("#threshold", "0")
        for width, media in [(DESK, "screen"), (PHONE, "screen"), (A4_TEXT_WIDTH, "print")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            page.evaluate("() => new Promise(requestAnimationFrame)")  # by then the page has been told of its new size
            faults = page.evaluate(LAYOUT_FAULTS, media == "print") + page.evaluate(CUT_TABLES)
            page.emulate_media(media="null")
            assert faults == [], width
        assert "e+0" not in page.inner_text("main")


@pytest.mark.parametrize("case", LAYOUTS)
def test_firefox_cuts_no_table_on_a_phone(firefox, case, tmp_path):
    report_for_layout(case).save(tmp_path / "card.html")
    firefox.open(tmp_path / "card.html", PHONE)
    assert firefox.evaluate(CUT_TABLES) == [] and firefox.evaluate(LAYOUT_FAULTS, False) == []


def test_the_layout_check_sees_each_kind_of_fault(opened):
    X, y = load(arff("credit-g")).to_pandas()
    fitted = QUICK["rulelist"](objective="log_loss", random_state=1).fit(X, y)
    with opened(check(fitted, X, y)) as page:
        page.add_style_tag(content=".lines { width: 6rem } h1 { margin-top: -1.5rem } #lede { width: 90rem }")
        faults = " ".join(page.evaluate(LAYOUT_FAULTS, False))
        page.add_style_tag(content="#drift td { min-width: 30rem }")
        assert page.evaluate(CUT_TABLES)
    assert "squeezed" in faults and "lies on" in faults and "too wide" in faults
