"""Files with types of their own, written by other libraries, against the same table as CSV."""

import bz2
import datetime
import gzip
import lzma
import pickle
import re
import sqlite3
import tempfile
import zipfile
from decimal import Decimal

import duckdb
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
from pyweka_moea.formats.sheets import layout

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

SPSS_APRIL_1970 = (datetime.date(1970, 4, 1) - datetime.date(1582, 10, 14)).total_seconds()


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
        *((pyreadstat.write_xport, shown, 3743) for shown in ("JULIAN7.", "NLDATE20.", "WEEKDATX29.", "YYQ6.")),
        *((pyreadstat.write_xport, shown, 3743 * 86_400) for shown in ("DATETIME16.", "DTDATE9.", "E8601DN10.")),
        *((pyreadstat.write_sav, shown, SPSS_APRIL_1970) for shown in ("MOYR8", "QYR8", "WKYR10", "EDATE10")),
    ],
)
def test_a_number_that_is_shown_as_a_date_is_one(tmp_path, write, shown, value):
    write(pd.DataFrame({"at": [value, np.nan], "y": ["a", "b"]}), tmp_path / "t", variable_format={"at": shown})
    assert rows_of(load(tmp_path / "t")) == [[pd.Timestamp("1970-04-01").value // 10**6, "a"], [None, "b"]]


@pytest.mark.parametrize(
    ("write", "shown", "hours", "unit"),
    [
        (pyreadstat.write_sav, "TIME8", [30, 49, -1.5], "duration"),
        (pyreadstat.write_sav, "DTIME11", [3, 4, 1.5], "duration"),
        (pyreadstat.write_sav, "TIME8", [3, 23, 1.5], "clock"),
        (pyreadstat.write_xport, "TIME8.", [30, 49, 1.5], "duration"),
        (pyreadstat.write_xport, "HHMM5.", [3, 23, 1.5], "clock"),
    ],
)
def test_a_duration_does_not_wrap_at_a_day(tmp_path, write, shown, hours, unit):
    seconds = [*(3600.0 * n for n in hours), None]
    write(pd.DataFrame({"at": seconds, "y": list("abab")}), tmp_path / "t", variable_format={"at": shown})
    data = load(tmp_path / "t")
    assert (data.attributes[0].unit, [row[0] for row in rows_of(data)]) == (unit, seconds)


def test_spss_keeps_a_moments_milliseconds(tmp_path):
    moments = pd.Timestamp("2024-05-06 07:08:09") + pd.to_timedelta(range(1000), "ms")
    seconds = (moments - pd.Timestamp("1970-04-01")).total_seconds() + SPSS_APRIL_1970
    pyreadstat.write_sav(
        pd.DataFrame({"at": seconds, "y": "a"}), tmp_path / "t", variable_format={"at": "DATETIME24.3"}
    )
    assert load(tmp_path / "t").to_pandas()[0]["at"].tolist() == moments.tolist()


def test_durations_in_opendocument(tmp_path):
    stored = ["PT30H00M00S", "PT01H30M00S", "-PT02H00M00S", "PT49H00M00.5S"]
    cells = ['office:value-type="string" office:string-value="wait"']
    cells += [f'office:value-type="time" office:time-value="{text}"' for text in stored]
    rows = "".join(f"<table:table-row><table:table-cell {cell}/></table:table-row>" for cell in cells)
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="t">{rows}</table:table></office:spreadsheet>',
    }
    zipped(tmp_path / "t.ods", **parts)
    data = load(tmp_path / "t.ods")
    assert (data.attributes[0].unit, data.columns[0].tolist()) == ("duration", [108_000, 5400, -7200, 176_400.5])


def test_a_duration_loads_alike_from_every_source(tmp_path):
    table = pd.DataFrame({"stay": pd.to_timedelta(["565 days", "2 days 01:30:00", None, "5h"]), "y": list("abab")})
    table.to_csv(tmp_path / "pandas.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "python.csv").write_text('stay,y\n"565 days, 0:00:00",a\n"2 days, 1:30:00",b\n,a\n5:00:00,b\n')
    for data in (from_table(table), *map(load, tmp_path.iterdir())):
        assert data.attributes[0].unit == "duration"
        np.testing.assert_array_equal(data.columns[0], table["stay"].dt.total_seconds())


def test_an_unformatted_sas_date_is_counted_from_1960(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"start": [23_406.0, 23_500.0], "y": ["a", "b"]}), tmp_path / "t.xpt")
    day = datetime.date(1960, 1, 1) + datetime.timedelta(23_406)
    with pytest.warns(InputWarning, match=f"days since 1960, where 23406 is {day}"):
        load(tmp_path / "t.xpt")


def test_a_labelled_scale_is_its_codes_where_a_number_is_wanted(cli, tmp_path):
    table = pd.DataFrame({"age": np.arange(60.0), "mood": np.repeat([1.0, 2, 5], 20)})
    labels = {"mood": {1: "low", 2: "fair", 5: "high"}}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels)
    table.to_csv(tmp_path / "t.csv", index=False)
    labelled, plain = (
        cli("fit", tmp_path / name, "--family", "normal", "-l", "rulelist --validation 0 --effort 0.1 --n-jobs 1")
        for name in ("t.sav", "t.csv")
    )
    assert (labelled.status, labelled.out) == (0, plain.out)
    assert load(tmp_path / "t.sav").class_attribute.values == ("low", "fair", "high")


def test_sparks_dates_do_not_wrap(tmp_path):
    ends = pyarrow.array([datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)])
    path = tmp_path / "t.parquet"
    parquet.write_table(pyarrow.table({"until": ends, "y": ["a", "b"]}), path, use_deprecated_int96_timestamps=True)
    assert load(path).columns[0].tolist() == [
        ms for (ms,) in duckdb.sql(f"SELECT epoch_ms(until) FROM '{path}'").fetchall()
    ]


def test_a_folder_of_partitions_is_one_table(tmp_path):
    keys = "id % 2 + 2023 AS year, ['007', NULL, 'a/b'][id % 3 + 1] AS shop"
    rows = f"SELECT {keys}, id, 'y' || id % 2 AS y FROM range(12) t(id)"
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path}/t' (FORMAT parquet, PARTITION_BY (year, shop))")
    (tmp_path / "t" / "_SUCCESS").touch()
    expected = duckdb.sql(f"SELECT year, shop, id, y FROM '{tmp_path}/t/*/*/*.parquet' ORDER BY id").fetchall()
    assert sorted(map(tuple, rows_of(load(tmp_path / "t"))), key=lambda row: row[2]) == expected
    pd.DataFrame({"id": [0.5], "late": ["x"]}).to_parquet(tmp_path / "t" / "year=2024" / "shop=007" / "z.parquet")
    assert [2024, "007", 0.5, None, "x"] in rows_of(load(tmp_path / "t"))
    (tmp_path / "t" / "_delta_log").mkdir()
    (tmp_path / "empty").mkdir()
    for name, cause in (("t", "Delta table"), ("empty", "no Parquet files")):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)


def test_the_file_that_is_named_is_read_from_an_archive(tmp_path):
    def first_name(sheet=None, **members):
        zipped(tmp_path / "t.zip", **members)
        return load(tmp_path / "t.zip", sheet=sheet).attributes[0].name

    both = {"licenses.csv": "holder,y\n1,a", "d/codes.csv": "code,y\n1,a", "LICENSE.txt": "Free."}
    assert [first_name(name, **both) for name in ("licenses.csv", "codes.csv")] == ["holder", "code"]
    for name in ("licenses.csv", "./t.csv", "readmeasures.csv"):
        assert first_name(**{name: "holder,y\n1,a", "README": "Read.", ".DS_Store": ""}) == "holder"
    WRITERS["xlsx"](tmp_path / "w")
    book = {"w.xlsx": (tmp_path / "w").read_bytes()}
    assert first_name("w.xlsx", **book, **both) == first_name("Sheet1", **book) == "dose"
    with pytest.raises(InputError, match="several files"):
        first_name(**both)
    with pytest.raises(InputError, match="no file 'other.csv'"):
        first_name("other.csv", **{"t.csv": "a,y\n1,a"})


@pytest.mark.parametrize("name", ["PAR1", "ORC", "FEA1"])
def test_a_columns_name_is_no_signature(tmp_path, name):
    (tmp_path / "t.tsv").write_text(f"{name}\ty\n1\ta\n2\tb\n")
    assert load(tmp_path / "t.tsv").attributes[0].name == name


def test_a_full_disk_is_not_blamed_on_the_archive(tmp_path):
    resource = pytest.importorskip("resource")
    zipped(tmp_path / "t.zip", t="a,b\n" + "1,x\n" * 2_000_000)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, usual[1]))
    try:
        with pytest.raises(InputError, match=re.escape(tempfile.gettempdir()) + ": cannot write: .*TMPDIR"):
            load(tmp_path / "t.zip")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_json_that_would_fill_the_memory_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HARMLESS_BYTES", 1000)
    monkeypatch.setattr(limits, "_memory_quotas", lambda: [100_000])
    cut_short = gzip.compress(b'{"a": 1, "b": "x"}\n' * 100_000)[:-20]
    (tmp_path / "t.json.gz").write_bytes(cut_short)
    with pytest.raises(InputError, match="past the limit .* save it as CSV or Parquet"):
        load(tmp_path / "t.json.gz", encoding="utf-8")


def test_a_time_of_day_keeps_its_nanoseconds(tmp_path):
    table = pyarrow.table({"at": pyarrow.array([3600 * 10**9 + 1, None], pyarrow.time64("ns")), "y": ["a", "b"]})
    parquet.write_table(table, tmp_path / "t.parquet")
    for data in (from_table(table), load(tmp_path / "t.parquet")):
        assert (data.attributes[0].unit, rows_of(data)) == ("clock", [[3600.000000001, "a"], [None, "b"]])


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
    monkeypatch.setattr(layout, "CELLS_AT_ONCE", 100)
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1,x\n\n" * 5000))
    assert len(load(path)) == 5000
    path.write_bytes(gzip.compress(b"a,b\n" + b"1,x\n" * 300 + b"1,x,too many\n" * 4701))  # never parsed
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
