"""The model card, in a real browser."""

import json
import random
import re
from argparse import Namespace
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import programs
import pytest
from helpers import QUICK, arff
from playwright.sync_api import sync_playwright
from written_models import FORMS, hostile_schema, random_model, random_table

from pyweka_moea import check, load, refit
from pyweka_moea.cli.inputs import read_front
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import zone_offset

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TYPE_CASES = """cases => cases.map(values => {
  for (const [id, value] of Object.entries(values)) document.getElementById(id).value = value;
  document.getElementById("fields").dispatchEvent(new Event("input"));
  return {...document.querySelector(".answer").dataset};
})"""


@pytest.fixture(scope="module")
def browser():
    path = programs.program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report's card, and afterwards insists that it fetched nothing and had no error."""

    @contextmanager
    def open_card(report, **options):
        path, requests, errors = tmp_path / "card.html", [], []
        report.save(path)
        with browser.new_page(**options) as page:
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda message: errors.append(message.text))
            page.goto(path.as_uri())
            assert errors == []
            yield page
        assert (requests, errors) == ([path.as_uri()], [])

    return open_card


@pytest.fixture(scope="module")
def credit():
    data = load(arff("credit-g"))
    fitted = QUICK["rulelist"](objective="log_loss", random_state=1).fit(*data.take(slice(700)).to_pandas())
    return fitted.choose("best", max_conditions=6).choose_threshold(cost=3), *data.take(slice(700, None)).to_pandas()


def as_typed(attribute, value):
    if value != value or (attribute.is_coded and value < 0):
        return ""
    if attribute.kind != "date" and not attribute.unit:
        return repr(value)
    instant = 1000 * value if attribute.unit == "clock" else value + zone_offset(attribute, value)
    return str(np.datetime64(int(instant), "ms"))[11 if attribute.unit == "clock" else 0 :]


@pytest.mark.parametrize("form", FORMS)
def test_typed_cases_get_pythons_predictions_whatever_the_names_hold(opened, form):
    for seed in range(3):
        chance = random.Random(seed)
        schema = hostile_schema(chance, 2 + (seed == 2))
        more = Attribute("<img src=x.png>", "date", unit="Europe/Berlin"), Attribute("<!--", "numeric", unit="clock")
        schema = replace(schema, attributes=(*schema.attributes, *more))
        data = random_table(chance, schema, 60)
        model = random_model(chance, form, schema, data, [1.0, 2.0] if seed == 1 else None)
        with opened(check(model, data)) as page:
            ids = {index: f"field-{index}" for index in model.used_attributes}
            cases = [
                {id: as_typed(schema.attributes[index], data.columns[index][row].item()) for index, id in ids.items()}
                for row in range(len(data))
            ]
            for id in (id for id in ids.values() if page.get_attribute(f"#{id}", "type") == "date"):
                cases = [case | {id: case[id][:10]} for case in cases]
            answers, shares = page.evaluate(TYPE_CASES, cases), model.distribution(data)
            np.testing.assert_allclose([json.loads(answer["shares"]) for answer in answers], shares, atol=1e-12)
            assert [int(answer["class"]) for answer in answers] == model.decide(shares).tolist()
            assert page.locator("img").count() == 0
            assert not re.search("NaN|undefined|null", page.inner_text("body"))


def caught_and_alarms(page):
    cells = [int(text.split()[0]) for text in page.locator("#confusion td").all_inner_texts()]
    return cells[0], cells[2]


def test_the_keyboard_moves_along_the_front_and_moves_the_threshold(opened, credit):
    fitted, X, y = credit
    report, chosen = check(fitted, X, y), fitted.front_.index(fitted.model_)

    def tab_to(id):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == id:
                return
        pytest.fail(f"the keyboard cannot reach {id}")

    with opened(report) as page:
        assert caught_and_alarms(page) == tuple(report.confusion["bad"]) and page.is_visible("#signatures")
        tab_to("threshold")
        page.keyboard.press("ArrowRight")
        least = float(re.search(r"--probability (\S+)", page.inner_text("#unsigned"))[1])
        called = fitted.predict_proba(X)[:, 0] >= least
        assert caught_and_alarms(page) == (sum(called & (y == "bad")), sum(called & (y == "good")))
        assert caught_and_alarms(page) != tuple(report.confusion["bad"]) and not page.is_visible("#signatures")
        tab_to("size-again")
        page.keyboard.press("ArrowRight")
        assert f"{report.front['roc_area'][chosen + 1]:.3f}" in page.inner_text("#glance")
        assert page.locator(".lines tbody tr").count() == fitted.front_[chosen + 1].n_rules
        for key in ("End", "Home"):
            page.keyboard.press(key)
            assert not re.search("NaN|undefined|null", page.inner_html("main"))
        tab_to("reset")
        page.keyboard.press("Enter")
        assert caught_and_alarms(page) == tuple(report.confusion["bad"]) and page.is_visible("#signatures")


def test_a_case_is_typed_on_a_phone_and_the_card_prints(opened, credit):
    _, X, y = credit
    card = refit("+3 duration >= 24\n-4 checking_status = no checking\n+2 age < 26", X, y)
    with opened(check(card, X, y), viewport={"width": 375, "height": 700}) as page:
        page.get_by_label("duration").fill("24")
        page.get_by_label("checking_status").select_option(label="no checking")
        risk = card.predict_proba(X[:1].assign(duration=24, checking_status="no checking", age=np.nan))[0, 0]
        verdict = page.inner_text("#verdict")
        assert f"{100 * risk:.1f}" in verdict and "Total: −1" in verdict and page.locator("#verdict li").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 4


def test_without_scripts_the_model_and_its_figures_still_show(opened, credit):
    report = check(*credit)
    with opened(report, java_script_enabled=False) as page:
        assert str(credit[0].model_) in (text := page.inner_text("noscript pre")) and str(report) in text


def test_a_weka_classifier_has_a_card_too(opened, cli, tmp_path):
    model, data = tmp_path / "jrip.model", load(arff("iris"))
    assert cli("fit", arff("iris"), "-l", "JRip", "-o", model).status == 0
    assert "ROC area" in cli("check", model, arff("iris")).out
    front = read_front(Namespace(model=str(model), pick=None, max_rules=None, max_conditions=None))
    report, (_, y) = check(front, data), data.to_pandas()
    assert report.figures["percent_correct"] == pytest.approx(100 * np.mean(front.predict(data) == y))
    with opened(report) as page:
        assert "JRIP rules" in page.inner_text("#model") and page.locator("#plots svg").count() == 3


def test_the_card_holds_no_rows(credit, tmp_path):
    fitted, X, y = credit
    X = X.assign(name="Ada Lovelace", credit_amount=X["credit_amount"] + 0.4321)
    for name, copies in (("once.html", 1), ("often.html", 20)):
        rows = np.tile(np.arange(len(X)), copies)
        check(fitted, X.iloc[rows], y.iloc[rows]).save(tmp_path / name)
    once, often = ((tmp_path / name).read_text(encoding="utf-8") for name in ("once.html", "often.html"))
    assert "Lovelace" not in once and not re.search(r"\d{3}\.4321", once) and len(often) < 1.02 * len(once)
