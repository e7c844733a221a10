"""The model card, in a real browser."""

import json
import random
import re
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import programs
import pytest
from export_cases import by_period
from helpers import QUICK, arff
from test_monitoring import FAMILIES, model_of, simulated
from written_models import FORMS, hostile_schema, random_model, random_table

from pyweka_moea import check, load, load_model, refit
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.units import zone_offset
from pyweka_moea.learners.registry import BY_NAME

pytestmark = pytest.mark.slow

TYPE_CASES = """cases => cases.map(values => {
  for (const [id, value] of Object.entries(values)) document.getElementById(id).value = value;
  document.getElementById("fields").dispatchEvent(new Event("input"));
  return {...document.querySelector(".answer").dataset};
})"""
FIGURES = """() => Object.fromEntries(
  [...document.querySelectorAll("#figures tbody tr, #decisions tbody tr")].map(row =>
    [row.firstChild.textContent, [...row.querySelectorAll("td span")].map(cell => cell.textContent)]))"""


@pytest.fixture(scope="module")
def credit():
    data = load(arff("credit-g"))
    fitted = QUICK["rulelist"](objective="log_loss", random_state=1).fit(*data.take(slice(700)).to_pandas())
    return fitted.choose("best", max_conditions=4).choose_threshold(cost=3), *data.take(slice(700, None)).to_pandas()


def as_typed(attribute, value):
    if value != value or (attribute.is_coded and value < 0):
        return ""
    if attribute.kind != "date" and not attribute.unit:
        return repr(value)
    instant = 1000 * value if attribute.unit == "clock" else value + zone_offset(attribute, value)
    return str(np.datetime64(int(instant), "ms"))[11 if attribute.unit == "clock" else 0 :]


@pytest.mark.parametrize("form", FORMS)
def test_typed_cases_get_pythons_predictions_whatever_the_names_hold(opened, form):
    for seed in 1, 2:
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
            np.testing.assert_allclose([json.loads(answer["outputs"]) for answer in answers], shares, atol=1e-12)
            assert [int(answer["class"]) for answer in answers] == model.decide(shares).tolist()
            assert page.locator("img").count() == 0


@pytest.mark.parametrize(("family", "form"), [*product(FAMILIES, ["card", "list"]), ("cox", "card by periods")])
def test_typed_cases_get_pythons_outputs_in_every_family(opened, family, form):
    model, (X, y) = model_of(family, form.split()[0]), simulated(family, 1, 200)
    if "periods" in form:
        model = replace(model, front_=[by_period(model.model_)[1]])
    X = X.mask(np.random.default_rng(0).random(X.shape) < [0.1, 0.1, 0, 0])
    labels = model.model_.schema.attributes[1].values
    ages, smoking = (
        X["age"].astype(str).fillna("").replace("nan", ""),
        X["smokes"].map(labels.index, na_action="ignore"),
    )
    cases = [
        {"field-0": age, "field-1": "" if code != code else int(code)} for age, code in zip(ages, smoking, strict=True)
    ]
    with opened(check(model, X, y)) as page:
        outputs = [json.loads(answer["outputs"]) for answer in page.evaluate(TYPE_CASES, cases[:60])]
        np.testing.assert_allclose(outputs, model.model_.distribution(X[:60]), rtol=1e-12)
        assert ("Survival by band" in page.inner_text("#figures")) == (family == "cox")


def words_in_bash(command):
    """As a terminal would read it, where `!` recalls history."""
    script = f"set -H -o history\nprintf '%s\\0' {command}\n"
    return subprocess.run([programs.program("bash")], input=script, capture_output=True, text=True).stdout.split("\0")[
        :-1
    ]


def quick_options(learner):
    if "generations" in BY_NAME[learner].settings.__dataclass_fields__ and learner != "memetic":
        return f"{learner} --generations 20"
    return f"{learner} --effort 0.1" + " --max-conditions 4 --validation 2" * (learner != "memetic")


FITS = [
    *((learner, "classes", ()) for learner in ("scorecard", "risklist", "enora")),
    ("rulelist", "normal", ()),
    ("scorecard", "poisson", ("--exposure", "years")),
    ("scorecard", "cox", ("--time", "time", "--event", "died")),
]


@pytest.mark.parametrize(("learner", "family", "flags"), FITS)
def test_the_pages_command_saves_a_model_with_the_pages_figures(
    opened, cli, tmp_path, monkeypatch, learner, family, flags
):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["past.csv", "new.csv"]):
        X, y = simulated(family, seed, 400, strength=2.5)
        X.join(y.map({0: "well", 1: "-ill!! $now"}) if family == "classes" else y).to_csv(name, index=False)
    assert cli("fit", "past.csv", "-l", quick_options(learner), *flags, "-o", "my model.json").status == 0
    front = load_model("my model.json")
    others = [index for index in range(len(front.front_)) if index != front.chosen]
    for pick in [None, *others[-1:]] if learner == "risklist" else [None]:
        assert (
            "wrote"
            in cli("check", "my model.json", "new.csv", "-o", "card.html", *["--pick", pick] * (pick is not None)).err
        )
        with opened(None) as page:
            assert page.is_visible("#signatures") == (pick is None) != page.is_visible("#record .notice")
            model = front.front_[front.chosen if pick is None else pick]
            assert page.is_visible("#threshold") == model.has_probabilities
            if pick is None and others:
                page.click(f"#front-table tbody tr >> nth={others[-1]} >> td >> nth=0")
                model = front.front_[others[-1]]
            if model.has_probabilities:
                page.fill("#threshold", "1" if page.input_value("#threshold") == "0" else "0")
                page.press("#threshold", "ArrowRight" if model.n_conditions > 1 else "Shift")
            if page.is_visible("#signatures"):
                continue
            program, *arguments = words_in_bash(page.inner_text("#record .notice code"))
            assert page.inner_text("#attributes") == str(len(model.used_attributes))
            shown = page.evaluate(FIGURES)
        assert program == "pyweka-moea" and cli(*arguments).status == 0
        assert load_model("chosen.json").model_.rules == model.rules
        with opened(check("chosen.json", "new.csv")) as page:
            saved = page.evaluate(FIGURES)
            assert len(shown) > 6 and shown == {name: saved[name][: len(cells)] for name, cells in shown.items()}


def is_in_view_and_uncovered(page):
    return page.evaluate("""() => {
      const box = document.activeElement.getBoundingClientRect();
      const top = Math.max(box.top, 0), bottom = Math.min(box.bottom, innerHeight);
      return document.activeElement.contains(document.elementFromPoint(box.x + 5, (top + bottom) / 2));
    }""")


def test_the_keyboard_moves_along_the_front_and_moves_the_threshold(opened, credit):
    fitted, X, y = credit
    report, chosen = check(fitted, X, y), fitted.front_.index(fitted.model_)

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            assert is_in_view_and_uncovered(page), page.evaluate("document.activeElement.outerHTML")[:80]
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"the keyboard cannot reach {selector}")

    def called_bad():
        figures = page.evaluate(FIGURES)
        return int(figures["bad"][1]), int(figures["good"][1])

    own = tuple(report.confusion["bad"])
    with opened(report, width=390) as page:
        column = fitted.model_.schema.class_names.index("bad")
        assert column == 1 and called_bad() == own and page.is_visible("#signatures")
        tab_to("#threshold")
        page.keyboard.press("ArrowRight")
        command = page.locator("#the-decisions .notice code")
        assert 0 < command.bounding_box()["y"] - page.locator("#threshold").bounding_box()["y"] < 250
        called = fitted.predict_proba(X)[:, 0] >= float(re.search(r"--probability (\S+)", command.inner_text())[1])
        assert own != called_bad() == (sum(called & (y == "bad")), sum(called & (y == "good")))
        tab_to("button")
        page.keyboard.press("Enter")
        assert page.evaluate("document.activeElement.id") == "threshold" and is_in_view_and_uncovered(page)
        assert called_bad() == own
        tab_to("[type=radio]")
        page.keyboard.press("ArrowUp")
        assert f"{report.front['roc_area'][chosen - 1]:.3f}" in page.inner_text("#verdict")
        assert page.locator(".lines tbody tr").count() == fitted.front_[chosen - 1].n_rules
        tab_to("button")
        page.keyboard.press("Enter")
        assert is_in_view_and_uncovered(page) and called_bad() == own and page.is_visible("#signatures")


def test_a_case_reads_a_comma_refuses_what_is_unclear_and_prints(opened):
    X = pd.DataFrame(
        {"dose": np.resize([0.2, 0.4, 2, 3, -7], 200), "at": pd.to_datetime(np.arange(200) * 400, unit="s").time}
    )
    y = pd.Series(np.where((X["dose"] > 1) ^ (X.index % 7 == 0), "bad", "good"), name="end")
    card = refit("+3 dose >= 1\n-1 dose < 0.35\n+2 dose = -7\n+1 at >= 12:00\nSpecial codes of dose:  -7", X, y)
    with opened(check(card, X, y, positive="good"), width=390) as page:
        assert "Points for bad" in page.inner_text(".lines") and "Chance of end = good" in page.inner_text("h1")
        page.get_by_label("at", exact=True).fill("17:59")
        for typed, total in [("0,3", 0), ("-7", 3), (" 1.5 ", 4)]:
            page.get_by_label("dose").fill("")
            page.get_by_label("dose").press_sequentially(typed)
            assert f"Total: {total}." in page.inner_text("#answer")
        chance = card.predict_proba(X[199:].assign(dose=1.5))[0, 1]
        assert f"Chance of good: {100 * chance:.1f}" in page.inner_text("#answer")
        printed = subprocess.run(
            [programs.program("pdftotext"), "-", "-"], input=page.pdf(format="A4"), capture_output=True
        ).stdout.decode()
        assert "17:59" in printed and "Approved by" in printed and "more cases called" not in printed
        for typed in "1,234", "3 mg":
            page.get_by_label("dose").fill(typed)
            assert "dose cannot be read" in page.inner_text("#answer") and "Chance" not in page.inner_text("#answer")
        for typed, is_outside in ("-3", True), ("-7", False), ("3", False), ("30", True):
            page.get_by_label("dose").fill(typed)
            assert ("outside what training saw, which was 0.2 to 3." in page.inner_text("#answer")) == is_outside
        assert "Training: 0.2 to 3" in page.inner_text("#fields")


@pytest.fixture(scope="module")
def many_sizes(tmp_path_factory):
    """The path of a card with a front."""
    path, (X, y) = tmp_path_factory.mktemp("page") / "card.html", load(arff("diabetes")).to_pandas()
    fitted = QUICK["scorecard"](max_conditions=12, validation=0, random_state=1).fit(X[:500], y[:500])
    check(fitted.choose("best", max_conditions=8), X[500:], y[500:], by="age").save(path)
    (path.parent / "other.html").write_text("<p>Another page")
    return path


def text_of(browser, selector):
    return browser.evaluate("selector => document.querySelector(selector).innerText", selector)


def focus(browser, selector):
    browser.evaluate("selector => [...document.querySelectorAll(selector)].at(-1).focus()", selector)


SHOWN_FIELDS = "#fields > :not([hidden]) input"


def test_back_brings_back_the_case_the_size_and_the_threshold(browser, many_sizes):
    browser.open(many_sizes)
    at_first = text_of(browser, "main")
    focus(browser, SHOWN_FIELDS)
    browser.press("3", "1")
    focus(browser, "#threshold")
    browser.press(*["ArrowLeft"] * 3)
    threshold = text_of(browser, "#threshold-text")
    focus(browser, "#size")
    browser.press("ArrowRight")
    assert text_of(browser, "#threshold-text") == threshold and threshold not in at_first
    state = (
        "() => [document.querySelector('main').innerText, [...document.querySelectorAll('input')].map(i => i.value)]"
    )
    before = browser.evaluate(state)
    browser.open(many_sizes.parent / "other.html")
    browser.back()
    assert browser.evaluate(state) == before and "31" in before[1]


def test_after_typing_the_first_click_and_tab_both_reach_the_lines_met(browser, many_sizes):
    browser.open(many_sizes.parent / "other.html")
    browser.open(many_sizes)
    focus(browser, SHOWN_FIELDS)
    browser.press("5", "0")
    browser.click("#met summary")
    assert browser.evaluate("() => document.getElementById('met').open")
    focus(browser, SHOWN_FIELDS)
    browser.press("1", "Tab")
    assert browser.evaluate("() => document.activeElement.id") == "met-count"


def test_going_up_the_front_keeps_the_chosen_row_in_view(browser, many_sizes):
    browser.open(many_sizes)
    browser.evaluate("() => { document.querySelector('#front-table .scroll').style.maxHeight = '9rem' }")
    focus(browser, "#front-table input")
    browser.press(" ")
    is_clear = """() => {
      const [row, head, frame] = ["tr:has(:checked)", "thead tr", ".scroll"].map(
        selector => document.querySelector("#front-table " + selector).getBoundingClientRect());
      return row.top >= head.bottom - 1 && row.bottom <= frame.bottom + 1;
    }"""
    assert browser.evaluate("() => document.querySelector('#front-table .scroll').scrollTop") > 0
    for _ in range(browser.evaluate("() => document.querySelectorAll('#front-table input').length") - 1):
        browser.press("ArrowUp")
        assert browser.evaluate(is_clear)


def test_a_model_with_no_probabilities_shows_no_risk(opened):
    X, y = simulated("classes", 0, 300, strength=2.5)
    with opened(check(QUICK["enora"]().fit(X, y), X, y)) as page:
        assert "Called" in page.inner_text(".answer")
        assert not re.search("Risk of|Calibration|Log-loss|Decision curve", page.inner_text("body"))


def test_a_case_gives_an_expected_count_a_unit_of_time_and_the_named_class(opened):
    model, (X, y) = model_of("poisson", "card"), simulated("poisson", 1, 200)
    with opened(check(model, X, y)) as page:
        page.get_by_label("age").fill("50")
        page.get_by_label("smokes").select_option("yes")
        page.get_by_label("years").fill("2.5")
        (count,) = model.predict(X[:1].assign(age=50, smokes="yes", years=2.5))
        assert page.inner_text(".answer") == f"Expected outcome: {count:.4g}"
        page.get_by_label("years").fill("-1")
        assert "cannot be negative" in page.inner_text("#answer") and not page.is_visible(".answer")
    X, y = simulated("cox", 1, 200)
    y = y.assign(time=y["time"].clip(upper=1.5), died=y["time"] < 1.5)
    with opened(check(model_of("cox", "card"), X, y)) as page:
        answer, titles = page.inner_text("#answer"), " ".join(page.locator("figure h3").all_inner_texts())
        assert "Risk by\xa02 (time): " in answer and "against a case with a total of" in answer
        assert "by 1 (time)" in titles and "by 2" not in titles
    X, y = load(arff("iris")).to_pandas()
    model = refit("IF petallength < 2 THEN risk\nIF petalwidth < 1.7 THEN risk", X, y)
    with opened(check(model, X, y, positive="Iris-virginica")) as page:
        page.get_by_label("petallength").fill("1.5")
        chance = model.predict_proba(X[:1])[0, 2]
        assert page.inner_text(".answer") == f"Chance of Iris-virginica: {100 * chance:.1f}\xa0%"


def test_the_page_has_the_lines_and_points_that_print_even_on_a_lenders_scale(opened, credit):
    _, X, y = credit
    text = "+3 duration >= 24\n+2 housing = rent\n-2 age >= 30 AND checking_status = no checking\n+4 always"
    card = refit(text, X, y).model_
    for model in card, card.rescaled():
        with opened(check(model, X, y)) as page:
            shown = [float(text.replace("−", "-")) for text in page.locator(".lines td").all_inner_texts()]
            assert shown == pytest.approx([line.points for line in model.layout.lines])
            page.get_by_label("duration").fill("30")
            page.get_by_label("age").fill("25")
            page.get_by_label("housing").select_option("own")
            (total,) = model.points(X[:1].assign(duration=30, age=25, housing="own"))
            met = page.locator("#met li").all_text_contents()
            assert sum(float(text.partition(":")[0].replace("−", "-")) for text in met) == pytest.approx(total)
            assert float(re.search(r"(Total|Score): (\S+)\.", page.inner_text("#answer"))[2]) == pytest.approx(total)
            assert "age and checking_status" in page.inner_text("#rules")


def test_the_dot_on_the_decision_curve_is_the_net_benefit_at_the_threshold(opened, credit):
    report = check(*credit)
    with opened(report) as page:
        dot = page.evaluate("() => dotOn({}, currentView(), currentView().model.steps.own)")
        assert dot == pytest.approx([0.25, report.figures["net_benefit"]])
        assert page.locator("figure:has-text('Decision curve') .here").count() == 1
        assert "Net benefit of acting" in page.inner_text("#decisions") and "Treat" not in page.inner_text("main")


def test_the_page_shows_what_each_step_of_spending_buys(opened):
    X, y = load(arff("diabetes")).to_pandas()
    fitted = QUICK["scorecard"](costs={"plas": 25}, max_conditions=4, validation=2, random_state=1).fit(X, y)
    with opened(check(fitted, X, y)) as page:
        free, paid = (text.split("\t") for text in page.locator("#spending tbody tr").all_inner_texts())
        assert free[:2] == ["nothing", "0"] and paid[:2] == ["plas", "25"]
        areas = [fitted.front_[int(row[2])].held_out.figures["roc_area"] for row in (free, paid)]
        assert float(paid[4]) == pytest.approx(areas[1] - areas[0], abs=1e-3) and float(paid[4]) > 0.03


def test_every_total_can_be_decided_on_paper_and_halves_round_as_in_python(opened, credit):
    _, X, y = credit
    card = refit("+1 for each 100 of credit_amount from 0 to 15000\n-41 checking_status = no checking", X, y)
    card.choose_threshold(cost=3)
    with opened(check(card, X, y)) as page:
        cut_off = card.model_.cut_off()
        assert f"From a total of {cut_off}, a case is called bad".replace("-", "−") in page.inner_text("#cut-off")
        assert any(text.startswith(f"{cut_off} to") for text in page.locator("#totals tbody th").all_inner_texts())
        shares = (np.arange(401) / 400).tolist()
        assert page.evaluate("shares => shares.map(percent)", shares) == [f"{100 * s:.1f}\xa0%" for s in shares]


def test_the_page_of_very_many_classes_grows_with_its_rules_alone(opened):
    X = pd.DataFrame({"x": np.arange(900) % 300})
    y = pd.Series([f"c{code}" for code in np.append(X["x"][:-1], 0)], name="y")
    report = check(refit("\n".join(f"IF x < {code + 1} THEN y = c{code}" for code in range(299)), X, y), X, y)
    assert len(report.html_text()) < 250_000
    with opened(report) as page:
        page.get_by_label("x", exact=True).fill("123")
        assert "Called c123" in page.inner_text("#answer") and "commonest mistakes" in page.inner_text("#decisions")


def test_without_outcomes_the_page_shows_the_drift(opened, credit):
    fitted, X, _ = credit
    with opened(check(fitted, X.assign(checking_status="<0"), by="housing")) as page:
        assert "differ from those of training" in page.inner_text("#verdict") and not page.is_visible("#threshold")
        assert "checking_status" in page.inner_text("#drift .flagged >> nth=1")


def test_without_scripts_the_model_and_its_figures_still_show(tab, credit, tmp_path):
    report = check(*credit)
    report.save(tmp_path / "card.html")
    with tab.context.browser.new_page(java_script_enabled=False) as page:
        page.goto((tmp_path / "card.html").as_uri())
        text = page.inner_text("noscript pre")
    assert str(credit[0].model_) in text and report.text(details=True).partition("\n\nModels of the front")[0] in text


def test_a_weka_classifier_has_a_card_too(opened, cli, tmp_path):
    model = tmp_path / "weka.model"
    assert cli("fit", arff("diabetes"), "-l", "JRip", "-o", model).status == 0
    figures = json.loads(cli("check", model, arff("diabetes"), "--json", "-o", tmp_path / "card.html").out)["figures"]
    assert cli("predict", model, arff("diabetes"), "-o", tmp_path / "out.csv").status == 0
    predicted, (_, y) = pd.read_csv(tmp_path / "out.csv").iloc[:, -1], load(arff("diabetes")).to_pandas()
    assert figures["percent_correct"] == pytest.approx(100 * np.mean(predicted == y.astype(str)))
    with opened(None) as page:
        assert "JRIP rules" in page.inner_text("#model") and page.locator("#decisions figure").count() >= 2
        assert not page.is_visible("#threshold")


def test_a_weka_model_of_a_number_has_a_card_too(opened, cli, tmp_path):
    model = tmp_path / "weka.model"
    assert cli("fit", arff("auto-mpg"), "-l", "M5Rules", "-o", model).status == 0
    figures = json.loads(cli("check", model, arff("auto-mpg"), "--json", "-o", tmp_path / "card.html").out)["figures"]
    assert cli("predict", model, arff("auto-mpg"), "-o", tmp_path / "out.csv").status == 0
    rows = pd.read_csv(tmp_path / "out.csv")
    assert figures["mae"] == pytest.approx((rows["predicted"] - rows["mpg"]).abs().mean(), rel=1e-4)
    with opened(None) as page:
        assert "Calibration" in page.inner_text("#figures figure")


def test_the_card_holds_no_rows(credit, tmp_path):
    fitted, X, y = credit
    X = X.assign(name="Ada Lovelace", credit_amount=X["credit_amount"] + 0.4321)
    for name, copies in (("once.html", 1), ("often.html", 20)):
        rows = np.tile(np.arange(len(X)), copies)
        check(fitted, X.iloc[rows], y.iloc[rows]).save(tmp_path / name)
    once, often = ((tmp_path / name).read_text(encoding="utf-8") for name in ("once.html", "often.html"))
    assert "Lovelace" not in once and not re.search(r"\d{3}\.4321", once) and len(often) < 1.02 * len(once)
