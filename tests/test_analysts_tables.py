"""Invented tables with the faults of files from lenders, trials and surveys, each fitted and scored as a user would."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import FIXTURES, QUICK, assert_refused

from pyweka_moea import InputWarning, check, load, load_model

TABLES = FIXTURES / "real-tables"
CARD = "scorecard --validation 0 --n-jobs 1"


@pytest.fixture
def fit(cli, tmp_path):
    """The model, and the notes."""

    def run(name, *flags, options=""):
        ran = cli("fit", TABLES / name, "-l", f"{CARD} {options}", "-o", tmp_path / "m.json", *flags)
        assert ran.status == 0, ran.err
        return load_model(tmp_path / "m.json").model_, ran.err

    return run


@pytest.fixture
def predict(cli, tmp_path):
    def run(name, *flags):
        ran = cli("predict", tmp_path / "m.json", TABLES / name, "--probabilities", "-o", tmp_path / "p.csv", *flags)
        assert ran.status == 0, ran.err
        return pd.read_csv(tmp_path / "p.csv")

    return run


def risks(model, **columns):
    return model.predict_proba(pd.DataFrame(columns))[:, 1]


@pytest.mark.parametrize("trained_on", ["percent.csv", "percent.xlsx"])
def test_a_workbooks_percentages_are_those_that_it_shows(fit, predict, trained_on):
    fit(trained_on)
    typed, shown = predict("percent.csv"), predict("percent.xlsx")
    assert typed["probability_yes"].tolist() == shown["probability_yes"].tolist()
    assert (typed["predicted"] == typed["bad"]).mean() > 0.7


def test_fractions_are_not_scored_as_percentages(cli, fit, tmp_path):
    fit("percent.csv")
    pd.read_excel(TABLES / "percent.xlsx", engine="openpyxl").to_parquet(tmp_path / "fractions.parquet")
    assert_refused(cli("predict", tmp_path / "m.json", tmp_path / "fractions.parquet"), "looks like fractions")


@pytest.mark.parametrize("factor", [1, 100])
def test_a_model_of_bare_numbers_meets_a_workbook_on_its_own_scale(fit, predict, tmp_path, factor):
    table = pd.read_excel(TABLES / "percent.xlsx", engine="openpyxl")
    table["int_rate"] = (table["int_rate"] * factor).round(6).mask(table.index < 3)
    table.to_csv(tmp_path / "bare.csv", index=False)
    model, _ = fit(tmp_path / "bare.csv")
    assert predict("percent.xlsx")["predicted"][3:].tolist() == model.predict(table[3:]).tolist()


def test_a_model_remembers_a_missing_code(cli, fit, predict, tmp_path):
    name = "missing-flag-forgotten.csv"
    model, _ = fit(name, "--missing", "-999")
    raw = pd.read_csv(TABLES / name)
    blanked = raw.replace(-999, np.nan)
    expected = model.predict_proba(blanked)[:, 1]
    assert expected[raw["score"] == -999].mean() == pytest.approx(
        raw["bad"].eq("yes")[raw["score"] == -999].mean(), abs=0.1
    )
    assert predict(name)["probability_yes"].tolist() == pytest.approx(expected)
    assert model.predict_proba(raw)[:, 1].tolist() == expected.tolist()
    plain, flagged = (cli("check", tmp_path / "m.json", TABLES / name, *flags) for flags in ((), ("--missing", "-999")))
    assert (plain.status, plain.out) == (0, flagged.out)
    assert str(check(model, raw[["score"]], raw["bad"])) == str(check(model, blanked[["score"]], raw["bad"]))
    fitted = QUICK["scorecard"]().fit(*load(TABLES / name, missing=[-999]).to_pandas())
    assert np.array_equal(fitted.predict_proba(raw[["score"]]), fitted.predict_proba(blanked[["score"]]))


def test_a_gap_does_not_pose_as_a_bound(fit, predict):
    model, _ = fit("gap-as-bound.csv")
    assert re.search(r"value +any value:.*\n +missing: +\+", str(model))
    assert predict("gap-as-bound-new.csv")["probability_1"][:2].max() < 0.1


@pytest.mark.parametrize(
    ("name", "column", "safer", "riskier", "note"),
    [
        ("lab-above.csv", "egfr", "41", "29", "'>60'"),
        ("lab-above.csv", "egfr", ">60", "20", "'>60'"),
        ("lab-below.csv", "crp", "<0.5", "40", "'<0.5'"),
        ("lab-few.csv", "crp", "<0.2", "40", "'<0.2'"),
        ("stata-missing.csv", "bmi", "22", "40", "'.a', '.b', read as missing"),
        ("accounting.csv", "profit", "$20,000.00", "($20,000.00)", "is read as"),
        ("date-month-year.csv", "issue_d", "Jul-2013", "Jul-2014", ""),
        ("date-sas.csv", "opened", "01JUL2013", "01JUL2014", ""),
    ],
)
def test_numbers_and_dates_in_their_trades_spellings_are_cut(fit, name, column, safer, riskier, note):
    model, notes = fit(name)
    low, high = risks(model, **{column: [safer, riskier], "age": 60})
    assert not model.schema.attributes[0].is_coded
    assert high > low + 0.2
    assert note in notes if note else "note" not in notes


def test_numbers_that_a_frame_holds_as_text_are_numbers():
    table = pd.read_csv(TABLES / "text-numbers.csv")
    numbers = table[["total_charges"]].apply(pd.to_numeric, errors="coerce")
    with pytest.warns(InputWarning, match="is read as numbers"):
        fitted = QUICK["scorecard"]().fit(table[["total_charges"]], table["churn"])
    assert fitted.model_.n_conditions > 0
    assert str(fitted.model_) == str(QUICK["scorecard"]().fit(numbers, table["churn"]).model_)


def test_bands_are_cut_in_their_order(fit):
    model, _ = fit("bands-range.csv")
    bands = sorted(pd.read_csv(TABLES / "bands-range.csv")["fico_range"].unique())
    by_band = risks(model, fico_range=bands)
    assert np.all(np.diff(by_band) <= 0) and by_band[0] > by_band[-1]
    model, _ = fit("bands-years.csv", options="--monotone emp_length=-1")
    by_band = risks(model, emp_length=["< 1 year", "1 year", *(f"{n} years" for n in range(2, 10)), "10+ years"])
    assert np.all(np.diff(by_band) <= 0) and by_band[0] > by_band[-1]


def test_a_flag_gives_any_columns_order(cli, fit):
    model, _ = fit(
        "three-lines.csv",
        "--order",
        "area=" + ",".join(areas := sorted(set(pd.read_csv(TABLES / "three-lines.csv")["area"]))[::-1]),
    )
    assert [(a.values, a.ordered) for a in model.schema.attributes if a.name == "area"] == [(tuple(areas), True)]
    assert_refused(cli("fit", TABLES / "three-lines.csv", "--order", f"area={areas[0]}"), "leaves out", areas[1])


def test_a_column_that_gives_the_class_away_is_noted(fit):
    assert re.search("note: .*'status'.* away", fit("outcome-twice.csv")[1])


def test_a_class_that_comes_first_is_found(fit):
    model, notes = fit("class-first.csv")
    assert (model.schema.target.name, notes.count("--target")) == ("target", 1)


def test_the_sheet_with_the_class_beats_a_codebook(fit):
    model, notes = fit("codebook.xlsx", "--class", "remission")
    assert (len(model.schema.attributes), "--sheet" in notes) == (36, False)


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "dta", "sav", "xpt", "xls", "csv.zip"])
def test_each_container_gives_the_model_of_the_csv(fit, kind):
    (model, notes), (expected, expected_notes) = fit(f"table.{kind}"), fit("table.csv")
    assert (model.schema, model.rules, notes) == (expected.schema, expected.rules, expected_notes)
    assert model.n_conditions > 0


def test_a_surveys_three_header_rows(fit):
    model, notes = fit("qualtrics.csv")
    assert [a.kind for a in model.schema.attributes if a.name in ("StartDate", "Q1")] == ["date", "numeric"]
    assert (model.schema.target.name, len(load(TABLES / "qualtrics.csv"))) == ("Q3", 200)
    assert re.search("line 2: .* line 3 .* left out", notes)


def test_closing_totals_are_left_out(fit, predict):
    assert "line 205: the closing rows" in fit("footer.csv")[1]
    assert len(predict("footer.csv")) == 200


@pytest.mark.parametrize("rows", [["43000,own"], ["43000,own", ",rent", "5000,own", ",own"]])
@pytest.mark.parametrize("units", ["EUR,", "[k$],-", "(per year),tenure", "-,-"])
def test_predict_leaves_out_a_row_of_units(cli, fit, tmp_path, units, rows):
    fit("table.csv")
    (path := tmp_path / "new.csv").write_text("\n".join(["income,home", units, *rows]))
    assert "line 2: the row looks like units" in cli("predict", tmp_path / "m.json", path, "-o", tmp_path / "p.csv").err
    assert len(pd.read_csv(tmp_path / "p.csv")) == len(rows)


def test_scipys_bytes_are_text():
    from scipy.io import arff

    table = pd.DataFrame(arff.loadarff(TABLES / "bytes.arff")[0])
    fitted = QUICK["rulelist"]().fit(table.drop(columns="class"), table["class"])
    X, y = load(TABLES / "bytes.arff").to_pandas()
    assert str(fitted.model_) == str(QUICK["rulelist"]().fit(X, y).model_)
    assert fitted.score(table.drop(columns="class"), table["class"]) == fitted.score(X, y)


def test_a_list_of_dictionaries_and_one_weight_for_all():
    table = pd.read_csv(TABLES / "table.csv")
    X, y = table[["income", "home"]], table["bad"]
    fitted = QUICK["scorecard"]().fit(X.to_dict("records"), y, sample_weight=2)
    assert str(fitted.model_) == str(QUICK["scorecard"]().fit(X, y, sample_weight=np.full(len(y), 2)).model_)
    assert np.array_equal(fitted.predict_proba([{"home": "own", "income": 108000}]), fitted.predict_proba(X[:1]))


def test_a_flag_reads_as_equal_to_one(fit):
    assert re.search(r"male = [01]\b", text := str(fit("flags.csv")[0]))
    assert not re.search(r"(>=|<) 1\b", text)


def test_a_number_after_a_tab_stays_a_number(cli, fit, tmp_path):
    fit("table.csv")
    ran = cli("predict", tmp_path / "m.json", TABLES / "tab-cell.csv", "-o", tmp_path / "p.csv")
    assert pd.read_csv(tmp_path / "p.csv")["income"].tolist() == [43000, 52000]
    assert "43000" not in ran.err


def test_like_notes_become_one_and_those_that_matter_come_first(cli, fit, tmp_path):
    rows = [",".join([f"${n}"] * 9 + [f"00{n % 7}", "ab"[n % 2]]) for n in range(40)]
    (path := tmp_path / "t.csv").write_text("\n".join([",".join([*"abcdefghi", "zip", "y"]), *rows]))
    with pytest.warns(InputWarning) as notes:
        load(path)
    first, second = (str(note.message) for note in notes)
    assert "leading zero" in first
    assert second.endswith("likewise 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i'")


def test_codes_get_lines_of_their_own(fit):
    model, notes = fit("codes-bureau.csv")
    assert all(word in notes for word in ("risk_estimate", "months_since_delq", "-9", "-7"))
    assert re.search(r"risk_estimate .*\n +code -9: +\+", str(model))
    model, notes = fit("codes-nines.csv")
    assert "999999999" in notes
    assert "500000000" not in str(model)


def test_three_bins_take_two_lines(fit):
    model, _ = fit("three-lines.csv")
    assert 0 < sum(rule.attributes == [0] for rule in model.rules) <= 2
