"""Files with types of their own, written by other libraries, against the same table as CSV."""

import bz2
import datetime
import gzip
import lzma
import pickle
import sqlite3
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyreadstat
import pytest
from helpers import QUICK, rows_of
from pyarrow import parquet

from pyweka_moea import InputError, InputWarning, limits, load
from pyweka_moea.data.bands import band_order
from pyweka_moea.formats import grids
from pyweka_moea.formats.frames import from_table, from_xy

TABLE = pd.DataFrame(
    {
        "dose": [1.234, 2.5, None, 40.0, 0.1, 7.0],
        "visits": [1, 2, 3, 4, 5, 60],
        "seen": pd.to_datetime(["2024-01-31", None, "1999-12-01", "2024-02-29", "2024-03-01", "2024-03-02"]),
        "age": ["18-29", "85+", "30-84", "18-29", None, "30-84"],
        "town": ["Århus", "Bonn", None, "Bonn", "Bonn", "Århus"],
        "bad": [0, 1, 0, 1, 1, 0],
    }
)


def zipped(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


WRITERS = {
    "parquet": lambda path: TABLE.to_parquet(path),
    "parquet with narrow types": lambda path: TABLE.astype({"dose": "float32", "town": "category"}).to_parquet(path),
    "parquet with an index": lambda path: TABLE.set_index("dose").to_parquet(path),
    "parquet with row labels": lambda path: TABLE.set_axis([9, 4, 7, 1, 2, 3]).to_parquet(path),
    "feather": lambda path: TABLE.to_feather(path),
    "stata": lambda path: TABLE.astype({"dose": "float32"}).to_stata(path, write_index=False, version=118),
    "old stata": lambda path: TABLE.to_stata(path, write_index=False, convert_dates={"seen": "td"}),
    "spss": lambda path: pyreadstat.write_sav(TABLE, path),
    "compressed spss": lambda path: pyreadstat.write_sav(TABLE, path, compress=True),
    "sas transport": lambda path: pyreadstat.write_xport(TABLE, path),
    "json lines": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
    "pasted json": lambda path: path.write_text(f"```\n{TABLE.to_json(orient='records', date_format='iso')}\n```"),
    "json": lambda path: TABLE.to_json(path, orient="records", indent=1, date_format="iso"),
    "xlsx": lambda path: TABLE.to_excel(open(path, "wb", buffering=0), index=False),  # noqa: SIM115
    "bzip2": lambda path: path.write_bytes(bz2.compress(TABLE.to_csv(index=False).encode())),
    "xz": lambda path: path.write_bytes(lzma.compress(TABLE.to_csv(index=False).encode())),
    "gzipped parquet": lambda path: path.write_bytes(gzip.compress(TABLE.to_parquet())),
    "zip from a Mac": lambda path: zipped(path, **{"d/t": TABLE.to_parquet(), "__MACOSX/d/._t": "", "README.txt": "x"}),
}


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
@pytest.mark.parametrize("kind", WRITERS)
def test_a_container_reads_as_its_csv_does_whatever_its_name(tmp_path, kind):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    WRITERS[kind](tmp_path / "t")
    found, expected = load(tmp_path / "t"), load(tmp_path / "t.csv")
    assert (found.attributes, rows_of(found)) == (expected.attributes, rows_of(expected))
    assert rows_of(found)[0] == [1.234, 1, 1706659200000, "18-29", "Århus", "0"]


@pytest.mark.parametrize("kind", ["parquet", "feather", "stata", "spss", "json", "xlsx", "xz", "zip from a Mac"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, kind):
    WRITERS[kind](path := tmp_path / "t")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged|cannot read|JSON must"):
        load(path)


def test_value_labels_order_and_declared_missing_codes(tmp_path):
    table = pd.DataFrame({"pain": [3, 1, 2, 9], "hours": [40, 99, 12, -1], "sex": [2, 1, 1, 2]}, dtype=float)
    labels = {"pain": {1: "none", 2: "mild", 3: "bad", 9: "refused"}, "hours": {99: "varies"}, "sex": {1: "m", 2: "f"}}
    pyreadstat.write_sav(
        table,
        tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"pain": [9], "hours": [{"lo": -9, "hi": -1}]},
        variable_measure={"pain": "ordinal"},
    )
    with pytest.warns(InputWarning, match="declares missing, such as '9'; likewise 'hours'"):
        data = load(tmp_path / "t.sav")
    assert rows_of(data) == [["bad", 40, "f"], ["none", 99, "m"], ["mild", 12, "m"], [None, None, "f"]]
    pain, hours, _ = data.attributes
    assert (pain.values, pain.ordered) == (("none", "mild", "bad"), True)
    assert (pain.missing, hours.missing) == (("9", "refused"), ("-1",))
    table = table.astype(object).replace({9: "a", -1: "b"})
    pyreadstat.write_dta(
        table, tmp_path / "t.dta", variable_value_labels=labels, missing_user_values={"pain": ["a"], "hours": ["b"]}
    )
    ordered = load(tmp_path / "t.dta", order={"pain": []})
    assert (rows_of(ordered), ordered.attributes[0].values) == (rows_of(data), pain.values)


@pytest.mark.parametrize(
    ("write", "shown", "value"),
    [
        (pyreadstat.write_dta, "%tm", 123),
        (pyreadstat.write_dta, "%tq", 41),
        (pyreadstat.write_dta, "%tdMon_dd,_CCYY", 3743),
        (pyreadstat.write_xport, "MONYY7.", 3743),
        (pyreadstat.write_xport, "YYMMDDN8.", 3743),
        (pyreadstat.write_xport, "DATETIME16.", 3743 * 86_400),
    ],
)
def test_a_number_that_is_shown_as_a_date_is_one(tmp_path, write, shown, value):
    write(pd.DataFrame({"at": [value, np.nan], "y": ["a", "b"]}), tmp_path / "t", variable_format={"at": shown})
    assert rows_of(load(tmp_path / "t")) == [[pd.Timestamp("1970-04-01").value // 10**6, "a"], [None, "b"]]


def test_arrows_own_types(tmp_path):
    size = pyarrow.DictionaryArray.from_arrays(pyarrow.array([2, None, 0], "int8"), ["S", "M", "L"], ordered=True)
    at = pyarrow.array([0, None, 3_600_000], pyarrow.timestamp("ms", "Asia/Tokyo"))
    kind = pyarrow.array(["b", None, "a"]).dictionary_encode()
    table = pyarrow.table({"size": size, "at": at, "cost": [Decimal("1.15"), None, Decimal(2)], "kind": kind})
    parquet.write_table(table, tmp_path / "t.parquet")
    for data in (from_table(table), load(tmp_path / "t.parquet"), from_xy(table.drop(["kind"]), table["kind"])[0]):
        assert rows_of(data) == [["L", 0, 1.15, "b"], [None] * 4, ["S", 3_600_000, 2, "a"]]
        assert (data.attributes[0].values, data.attributes[0].ordered) == (("S", "M", "L"), True)
        assert data.attributes[1].unit == "Asia/Tokyo"


@pytest.mark.parametrize("names", [pd.CategoricalIndex(["a", "b"]), pd.Index(["a", 7])])
def test_odd_indexes_of_names_are_matched_by_name(names):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=names)
    y = X.iloc[:, 0] > 0
    assert QUICK["rulelist"]().fit(X, y).score(X.iloc[:, ::-1], y) == 1


def test_a_workbooks_numbers_do_not_pass_through_a_decimal_comma(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b", "at"], [1.234, "1,5", datetime.date(1970, 1, 2)], [2, "1.234", datetime.date(1970, 1, 3)]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert rows_of(load(tmp_path / "t.xlsx", decimal=",")) == [[1.234, 1.5, 86_400_000], [2, 1234, 172_800_000]]


def test_a_workbooks_text_follows_the_decimal_mark_of_its_other_text(tmp_path):
    pd.DataFrame({"a": ["1,5", "2,25"], "b": ["1.400", "2"], "y": ["p", "q"]}).to_excel(
        tmp_path / "t.xlsx", index=False
    )
    assert rows_of(load(tmp_path / "t.xlsx"))[0] == [1.5, 1400, "p"]


def test_a_format_that_we_do_not_read_is_named(tmp_path):
    sqlite3.connect(tmp_path / "a").execute("create table t (x)").connection.close()
    (tmp_path / "b").write_bytes(pickle.dumps(TABLE))
    (tmp_path / "c").write_text(TABLE.to_html())
    zipped(tmp_path / "d", a="x\n1", b="y\n2")
    TABLE.to_json(tmp_path / "e", date_format="iso")
    causes = [
        "SQLite",
        "pickle",
        "web page",
        "several files, 'a', 'b'; name one with .*sheet=",
        "an object for each row",
    ]
    for name, cause in zip("abcde", causes, strict=True):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)
    assert load(tmp_path / "d", sheet="b").attributes[0].name == "y"


@pytest.mark.parametrize(
    "bands",
    [
        ["Under 18", "18 to 24", "25-64", "65 and over"],
        ["<$10k", "$10k-$25k", "$25,000 - $99,999", "$100k+"],
        ["(-inf, -1.5]", "(-1.5, 2.0]", "(2.0, 10.0]", "(10.0, inf]"],
        ["6 months", "1 year", "18 months", "2+ years"],
        ["<0", "0<=X<200", ">=200"],
        ["0", "1", "2", "3+"],
    ],
)
def test_bands_find_their_order(bands):
    assert band_order(sorted(bands)) == band_order(bands[::-1]) == tuple(bands)


@pytest.mark.parametrize("labels", [["1-5", "3-9", "10-12"], ["A1", "A2", "B1"], ["1 cat", "2 dogs", "3 birds"]])
def test_other_labels_have_no_order(labels):
    assert band_order(labels) is None


def test_too_many_rows_are_refused_before_they_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5000)
    monkeypatch.setattr(grids, "MANY_ROWS", 10)
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,x\n\n" * 5000))
    assert len(load(path)) == 5000
    path.write_bytes(gzip.compress(b"a,b\n" + b"1,x\n" * 5001))
    with pytest.raises(InputError, match="limit of 5,000 rows"):
        load(path)


@pytest.mark.parametrize("rows_before", [0, 3, 40])
def test_a_long_arff_line_is_refused(tmp_path, monkeypatch, rows_before):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 50)
    (path := tmp_path / "t.arff").write_text(
        "@relation r\n@attribute a string\n@data\n" + "x\n" * rows_before + "y" * 51 + "\n"
    )
    with pytest.raises(InputError, match="a line passes the limit of 50"):
        load(path)
