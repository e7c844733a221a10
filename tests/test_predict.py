"""`predict` in blocks against the same file taken whole, its output formats, and its columns for each family."""

import gc
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from helpers import assert_refused, rows_of

from pyweka_moea import InputError, load, load_model
from pyweka_moea.cli.main import main
from pyweka_moea.formats import containers, grids
from pyweka_moea.formats.arff import reader
from pyweka_moea.formats.frames import from_table
from pyweka_moea.formats.originals import Stack
from pyweka_moea.formats.saving import save_table
from pyweka_moea.formats.sheets import delimited

CARD = ("-l", "scorecard --validation 0 --n-jobs 1 --effort 0.3")


def loans(n_rows=900):
    generator = np.random.default_rng(3)
    table = pd.DataFrame(
        {
            "debt": generator.normal(5, 2, n_rows).round(2),
            "home": generator.choice(["own", "rent", "with, parents"], n_rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(0, 300, n_rows), "D"),
        }
    )
    score = table["debt"] - 5 + 2 * (table["home"] == "rent") + 3 * (table["day"] > "2024-04-01") - 4
    return table.assign(bad=np.where(generator.logistic(size=n_rows) < score, "yes", "no"))


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    loans().to_csv(folder / "loans.csv", index=False)
    assert main(["fit", str(folder / "loans.csv"), *CARD, "-o", str(folder / "card.json")]) == 0
    assert load_model(folder / "card.json").model_.used_attributes == [0, 1, 2]
    return folder / "card.json"


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink():
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 4000)
        monkeypatch.setattr(reader, "BLOCK_CHARACTERS", 5000)
        monkeypatch.setattr(grids, "CELLS_AT_ONCE", 500)
        monkeypatch.setattr(containers, "CELLS_AT_ONCE", 500)

    return shrink


@pytest.mark.parametrize(
    ("kind", "output"),
    [("csv", "csv"), ("csv", "arff"), ("csv", "parquet"), ("arff", "arff"), ("parquet", "parquet"), ("parquet", "csv")],
)
def test_blocks_give_what_the_whole_file_gives(cli, card, tmp_path, small_blocks, kind, output):
    table = loans(2200).assign(late=[*range(2199), 0.5], word=[*range(2199), "x"], rare=[None] * 2199 + ["y"])
    table.loc[::100, ["home", "debt"]] = ["boat", np.nan]
    table.to_csv(tmp_path / "source.csv", index=False)
    save_table(load(tmp_path / "source.csv", nominal="word"), path := tmp_path / f"new.{kind}")
    whole = cli("predict", card, path, "--probabilities", "-o", tmp_path / f"whole.{output}")
    small_blocks()
    in_blocks = cli("predict", card, path, "--probabilities", "-o", tmp_path / f"blocks.{output}")
    assert (whole.status, whole.err) == (0, in_blocks.err)
    assert whole.err.count("(22 of 2200 rows)") == 2
    one, other = (load(tmp_path / f"{name}.{output}", nominal="word") for name in ("whole", "blocks"))
    assert (one.attributes, rows_of(one)) == (other.attributes, rows_of(other))
    assert other.columns[-1].tolist() == load_model(card).predict_proba(table)[:, 1].tolist()


@pytest.mark.parametrize("kind", ["csv", "arff", "parquet"])
def test_no_block_outlives_its_turn(cli, card, tmp_path, small_blocks, monkeypatch, request, kind):
    loans(6000).to_csv(tmp_path / "source.csv", index=False)
    save_table(load(tmp_path / "source.csv"), path := tmp_path / f"new.{kind}")
    small_blocks()
    held, add = [], Stack.add
    monkeypatch.setattr(Stack, "add", lambda *block: held.append(pyarrow.total_allocated_bytes()) or add(*block))
    gc.disable()  # the command collects rarely
    request.addfinalizer(gc.enable)
    assert cli("predict", card, path, "-o", tmp_path / "p.csv").status == 0
    assert len(held) > 5
    assert max(held[3:]) < max(held[:3]) + 20_000


def test_a_late_cell_settles_how_all_blocks_are_read(cli, card, tmp_path, small_blocks):
    rows = ["1,234;own;01/05/2024"] * 1500 + ["7,5;own;31/05/2024"]
    (path := tmp_path / "new.csv").write_text("\n".join(["debt;home;day", *rows]))
    small_blocks()
    assert cli("predict", card, path, "--probabilities", "-o", tmp_path / "p.csv").status == 0
    meant = pd.DataFrame({"debt": [1.234], "home": "own", "day": pd.Timestamp("2024-05-01")})
    assert pd.read_csv(tmp_path / "p.csv")["probability_yes"][0] == pytest.approx(
        load_model(card).predict_proba(meant)[0, 1]
    )


def test_a_fault_in_the_last_block_leaves_no_output(cli, card, tmp_path, small_blocks):
    (path := tmp_path / "new.csv").write_text(loans().to_csv(index=False) + "lots,own,2024-01-01,no\n")
    small_blocks()
    for output in (tmp_path / "p.csv", "-"):
        assert_refused(ran := cli("predict", card, path, "-o", output), "line 902", "'lots'")
        assert (ran.out, list(tmp_path.iterdir())) == ("", [path])


def test_arrow_splits_rows_as_the_careful_reader_does(tmp_path, small_blocks, monkeypatch):
    odd = ['"a,b"', '"x ""y"""', " pad", "'q, r'", '"NA"', "NA", "", '"two\nlines"', "5'", '"a" ', 'b"c', ' "d"', "é"]
    lines = ["", ",,", "# note", "p,q,r", "Total,1,2", "x,y"]
    generator, path = np.random.default_rng(0), tmp_path / "t.csv"
    small_blocks()

    def outcome():
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            try:
                return rows_of(load(path)), [str(note.message) for note in notes]
            except InputError as error:
                return str(error)

    for line in [*(f"{cell},7,{cell}" for cell in odd), *lines]:
        rows = [f"w{n % 3},{n},k" for n in range(1200)]
        for position in (*generator.integers(250, 1200, 2), 1199):
            rows[position] = line
        path.write_text("\n".join(["p,q,r", *rows]) + "\n")
        quick = outcome()
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_is_plain", lambda *_: False)
            assert quick == outcome(), line


def test_parquet_and_xlsx_hold_types_and_inert_text(cli, card, tmp_path):
    header = "id,n,debt,home,day,remark\n"
    (path := tmp_path / "new.csv").write_text(header + "007,3,1.5,own,2024-02-03,=1+1\n008,,9,rent,2024-09-10,#N/A x\n")
    for name in ("p.parquet", "p.xlsx"):
        assert cli("predict", card, path, "-o", tmp_path / name).status == 0
    first = ["007", 3, 1.5, "own", pd.Timestamp("2024-02-03"), "=1+1", "no"]
    frame = pd.read_parquet(tmp_path / "p.parquet", dtype_backend="pyarrow")
    assert (frame.iloc[0].tolist(), frame["n"].dtype) == (first, "int64[pyarrow]")
    cells = openpyxl.load_workbook(tmp_path / "p.xlsx").active[2]
    assert ([cell.value for cell in cells], cells[5].data_type) == (first, "s")
    given = loans(5).astype({"debt": "float32", "home": "category"}).assign(id=2**60 + 1, tags=[[1, 2]] * 5)
    given.to_parquet(tmp_path / "new.parquet")
    for name in ("p.parquet", "p.csv"):
        assert cli("predict", card, tmp_path / "new.parquet", "-o", tmp_path / name).status == 0
    written = pd.read_parquet(tmp_path / "p.parquet").drop(columns="predicted")
    pd.testing.assert_frame_equal(written, pd.read_parquet(tmp_path / "new.parquet"))
    assert pd.read_csv(tmp_path / "p.csv")["id"][0] == 2**60 + 1


def test_a_folder_of_partitions_is_scored_in_blocks(cli, card, tmp_path, small_blocks):
    table = loans(2200).assign(id=range(2200))
    table.to_parquet(tmp_path / "new", partition_cols=["home"])
    small_blocks()
    assert cli("predict", card, tmp_path / "new", "--probabilities", "-o", tmp_path / "p.csv") == (0, "", "")
    written = pd.read_csv(tmp_path / "p.csv").sort_values("id")
    assert written["home"].tolist() == table["home"].tolist()
    assert written["probability_yes"].tolist() == pytest.approx(load_model(card).predict_proba(table)[:, 1])


def test_the_header_that_was_pointed_out_in_training_is_found(cli, card, tmp_path):
    above = "made,by,the,office\nfor,the,year,before\n\nsee,the,notes,below\n"
    (path := tmp_path / "new.csv").write_text(above + loans(300).to_csv(index=False))
    assert cli("predict", card, path, "-o", tmp_path / "p.csv").status == 0
    assert pd.read_csv(tmp_path / "p.csv")["predicted"].tolist() == load_model(card).predict(loans(300)).tolist()
    assert cli("check", card, path).out == cli("check", card, path, "--header", 5).out != ""


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_date_serials_are_refused_with_a_way_out(cli, card, tmp_path, kind):
    save_table(from_table(loans(20).assign(day=45_470)), path := tmp_path / f"new.{kind}")
    assert_refused(cli("predict", card, path), "'day'", "give the column a date format")


@pytest.mark.parametrize("output", ["csv", "arff", "parquet", "xlsx"])
def test_no_rows_give_a_header(cli, card, tmp_path, output):
    (tmp_path / "new.csv").write_text("debt,home,day\n")
    flags = ("--explain", "--reasons", "1", "-o", tmp_path / f"p.{output}")
    assert cli("predict", card, tmp_path / "new.csv", *flags).status == 0
    assert load(tmp_path / f"p.{output}").attributes[-1].name == "reason_1"


def test_reasons_in_the_users_words(cli, card, tmp_path):
    (words := tmp_path / "words.csv").write_text('attribute,reason\ndebt,"Debt is high, for the income"\n')
    data = card.with_name("loans.csv")
    assert cli("predict", card, data, "--reasons", 2, "--wording", words, "-o", tmp_path / "p.csv").status == 0
    written = pd.read_csv(tmp_path / "p.csv")[["reason_1", "reason_2"]].fillna("")
    expected = load_model(card).model_.reasons(loans(), 2, {"debt": "Debt is high, for the income"}).fillna("")
    assert written.to_numpy().tolist() == expected.to_numpy().tolist()
    assert {"Debt is high, for the income", "home"} < set(written["reason_1"])
    (words := tmp_path / "words.json").write_text('{"dept": "Debt"}')
    assert_refused(cli("predict", card, data, "--reasons", 2, "--wording", words), "did you mean 'debt'")


@pytest.mark.parametrize("learner", ["scorecard", "rulelist"])
@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--target", "cost"], ["predicted", "low", "high"]),
        (["--target", "claims", "--exposure", "years"], ["predicted", "rate"]),
        (["--time", "years", "--event", "bad", "--horizon", "2"], ["score", "risk_2"]),
    ],
)
def test_the_columns_of_a_number_a_count_and_a_time(cli, tmp_path, learner, flags, names):
    generator, table = np.random.default_rng(0), loans(300)
    table["years"] = generator.exponential(np.exp(2 - table["debt"] / 4)).round(2) + 0.01
    table["claims"] = generator.poisson(table["years"] * table["debt"].clip(0))
    table["cost"] = table["debt"] * 3 + generator.normal(size=300)
    table.to_csv(data := tmp_path / "t.csv", index=False)
    options = f"{learner} --validation 0 --effort 0.2 --n-jobs 1"
    assert cli("fit", data, "-l", options, *flags, "-o", path := tmp_path / "m.json").status == 0
    assert cli("predict", path, data, "--explain", "-o", tmp_path / "p.csv").status == 0
    written, model = pd.read_csv(tmp_path / "p.csv"), load_model(path).model_
    assert list(written)[table.shape[1] :][: len(names)] == names
    assert written[names[0]].tolist() == pytest.approx(model.predict(table))
    assert written[names[-1]].tolist() == pytest.approx(model.distribution(table)[:, -1])
    later = cli("predict", path, data, "--horizon", "1", "-o", tmp_path / "p.csv")
    if "--time" in flags:
        assert pd.read_csv(tmp_path / "p.csv")["risk_1"].tolist() == pytest.approx(model.predict_risk(table, 1))
    else:
        assert_refused(later, "time to an event")
    if "--exposure" in flags:
        table.drop(columns="years").to_csv(data, index=False)
        assert "only the rate" in cli("predict", path, data, "-o", tmp_path / "p.csv").err
        assert pd.read_csv(tmp_path / "p.csv")["rate"].tolist() == written["rate"].tolist()
