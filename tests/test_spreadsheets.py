import csv

import numpy as np
import openpyxl
import pytest
from helpers import FIXTURES, rows_of

from pyweka_moea import InputError, InputWarning, load
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.formats.saving import save_table

CLEAN = "höhe,soil,fate\n1.5,clay,keep\n2.25,sand,cull\n,clay,keep\n-1234.5,,cull\n4,clay,keep\n5,sand,cull\n"
ROWS = [[1.5, "clay", "keep"], [2.25, "sand", "cull"], [None, "clay", "keep"], [-1234.5, None, "cull"]]
ROWS += [[4.0, "clay", "keep"], [5.0, "sand", "cull"]]
FORMS = {
    "clean": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234").encode(),
    "thousands commas": CLEAN.replace("-1234.5", '"−1,234.5"').encode(),
    "accountant": CLEAN.replace("-1234.5", "(1234.5)").encode(),
    "title": ("Orchard report,,\n,,\n" + CLEAN).encode(),
    "comments": ("# exported today, by hand\n" + CLEAN + "# the end\n").encode(),
    "group names": ("Tree,,Result\n" + CLEAN).encode(),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "empty rows": CLEAN.replace("cull\n", "cull\n\n,,\n  \n").encode(),
    "missing spellings": CLEAN.replace("\n,clay", "\nn/a,clay").replace(",,", ",NA,").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "header repeated": CLEAN.replace("4,clay", "höhe,soil,fate\n4,clay").encode(),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "Windows": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "split accents": CLEAN.replace("ö", "o\u0308").encode(),
}


def loaded(tmp_path, text, **options):
    (path := tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(path, **options)


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_reads_like_the_clean_file(tmp_path, form):
    data = loaded(tmp_path, FORMS[form])
    assert ([a.name for a in data.attributes], rows_of(data)) == (["höhe", "soil", "fate"], ROWS)


def test_a_workbook_reads_like_the_clean_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Trees")
    for row in [["Orchard"], [], ["höhe", "soil", "fate"], *ROWS]:
        sheet.append([None, *row])
    book.save(tmp_path / "a.xlsx")
    assert rows_of(load(tmp_path / "a.xlsx")) == ROWS
    with pytest.raises(InputError, match="did you mean 'Trees'"):
        load(tmp_path / "a.xlsx", sheet="Tres")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN + "Total,,\n", "line 8: the last row looks like totals"),
        (CLEAN.replace("fate\n", "fate\nm,-,-\n").replace("\n,clay", "\n3,clay"), "line 2: the row looks like units"),
        (CLEAN.partition("\n")[2], "line 1: the first row looks like data"),
        ("visit_date,y\n" + "45540,a\n45001,b\n" * 3, "date serials"),
    ],
)
def test_rows_that_are_not_data_or_not_names_are_noted(tmp_path, text, note):
    with pytest.warns(InputWarning, match=note):
        assert len(loaded(tmp_path, text)) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1,234;x\n5,678;y\n", "line 2: '1,234' in column 'a' is 1234 or 1.234; say which with --decimal"),
        (CLEAN.replace("2.25", "about 2"), "line 3: 'about 2' in column 'höhe' is not a number"),
        (CLEAN.replace("2.25,sand,", "2.25,"), "line 3: the row has 2 values, and the header has 3"),
        (CLEAN.replace("2.25", "2,25"), "line 3: the row has 4 values"),
        (CLEAN.replace("2.25,", '2.25,"'), "line 3: .* a quote is left open"),
        (CLEAN.replace("soil", "fate"), "two columns are named 'fate'"),
        ("when,b\n01/02/2024,x\n03/04/2024,y\n", "the day or the month first"),
        ("", "the file is empty"),
        (bytes(range(256)) * 9, "not text"),
        (b"PK\x03\x04 cut short", "not an xlsx workbook"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, text)


def test_options_settle_what_is_ambiguous(tmp_path):
    assert rows_of(loaded(tmp_path, "a;b\n1,234;x\n5,678;y\n", decimal=","))[0] == [1.234, "x"]
    assert rows_of(loaded(tmp_path, CLEAN.replace("2.25", "about 2"), nominal=["höhe"]))[1][0] == "about 2"
    assert loaded(tmp_path, "имя,b\n1,x\n2,y\n".encode("koi8-r"), encoding="koi8-r").attributes[0].name == "имя"


def test_kinds_of_column(tmp_path):
    data = loaded(tmp_path, "zip,when,sign,n,y\n007,31/01/2024,-,1,0\n120,01/02/2024,+,2,1\n120,,-,3,1\n")
    assert [a.kind for a in data.attributes] == ["nominal", "date", "nominal", "numeric", "nominal"]
    assert rows_of(data)[0] == ["007", 1706659200000.0, "-", 1.0, "0"]
    assert rows_of(load(FIXTURES / "arff-forms" / "apostrophe.csv")) == [
        [1.5, "O'Dell", "keep"],
        [2.25, "Marsh", "cull"],
    ]


def test_no_cell_that_we_write_is_a_formula(tmp_path):
    labels = ("=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "'=quoted", "plain")
    columns = (np.arange(6, dtype=np.int32), -np.arange(1.0, 7))
    data = Dataset("t", (Attribute("=name", "nominal", labels), Attribute("n", "numeric")), columns, np.ones(6))
    save_table(data, path := tmp_path / "out.csv")
    cells = list(csv.reader(path.read_text().splitlines()))
    assert not any(row[0][0] in "=+-@" for row in cells)
    assert cells[1][1] == "-1"
    assert rows_of(load(path)) == rows_of(data)
