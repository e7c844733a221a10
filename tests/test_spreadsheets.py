import csv
import datetime
import re
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import FIXTURES, NASTY, ROOT, rows_of

from pyweka_moea import InputError, InputWarning, limits, load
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
    "missing spellings": CLEAN.replace("\n,clay", "\nn/a,clay").replace(",,", ",?,").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "header repeated": CLEAN.replace("4,clay", "höhe,soil,fate\n4,clay").encode(),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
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
        (CLEAN + "Total funded,12,\nMean,3,\n", "line 8: the closing rows"),
        (CLEAN + "\nTotal amount: 1,234\nSource: a survey\n", "line 9: the closing rows"),
        (CLEAN.replace("4,clay", "Trees outside the orchard\n4,clay"), "line 6: .* is a remark"),
        (CLEAN.partition("\n")[2], "line 1: the first row looks like data"),
        (CLEAN.replace("soil", "fate"), "two columns are named 'fate'; the second is renamed 'fate_2'"),
        ("soil,by\nsoil,colour,fate\n" + "clay,red,keep\nsand,grey,cull\n" * 3, "line 2: .* rows above it.*header="),
        ('"a" "y"\n' + "".join(f'"{n}" 2.5 "x"\n' for n in range(1, 7)), "a value more than the header"),
        ("visit_date,y\n" + "45540,a\n45001,b\n" * 3, "date serials"),
    ],
)
def test_rows_that_are_not_data_or_not_names_are_noted(tmp_path, text, note):
    with pytest.warns(InputWarning, match=note):
        assert len(loaded(tmp_path, text)) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1,234;x\n5,678;y\n", "line 2: '1,234' in column 'a' is 1234 or 1.234; .*decimal="),
        (CLEAN.replace("2.25", "about 2"), "line 3: 'about 2' in column 'höhe' is not a number"),
        (CLEAN.replace("2.25,sand,", "2.25,"), "line 3: the row has 2 values, and the header has 3"),
        (CLEAN.replace("2.25", "2,25"), "line 3: the row has 4 values"),
        (CLEAN.replace("2.25,", '2.25,"'), "line 3: a quote is left open"),
        ('a,b\n1,"x\n2,y\n3,"z\n4,y\n', "line 2: a quote is left open"),
        ("when,b\n01/02/2024,x\n03/04/2024,y\n", "the day or the month first"),
        ("", "the file is empty"),
        (bytes(range(256)) * 9, "not text"),
        (b"PK\x03\x04\x14\0\0\0 cut short", "not a zip archive or an xlsx workbook, or a damaged"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, text)


def test_options_settle_what_is_ambiguous(tmp_path):
    assert rows_of(loaded(tmp_path, "a;b\n1,234;x\n5,678;y\n", decimal=","))[0] == [1.234, "x"]
    assert rows_of(loaded(tmp_path, CLEAN.replace("2.25", "about 2"), nominal=["höhe"]))[1][0] == "about 2"
    assert loaded(tmp_path, "имя,b\n1,x\n2,y\n".encode("koi8-r"), encoding="koi8-r").attributes[0].name == "имя"


def test_a_label_that_starts_with_total_is_data(tmp_path):
    assert len(loaded(tmp_path, "surgery,age,y\nBypass,60,a\nStent,50,b\nTotal knee replacement,70,a\n")) == 3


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


def first_column(tmp_path, cells, beside="x", separator=",", **options):
    text = f"a{separator}b{separator}y\n" + "".join(f"{c}{separator}{beside}{separator}k\n" for c in cells)
    return [row[0] for row in rows_of(loaded(tmp_path, text, **options))]


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["'a, b'", r"'it\'s'", "'O''Dell'", "'?'", "?"], {}, ["a, b", "it's", "O'Dell", "?", None]),
        (["'90s", "5'", '"Big" Joe', r'"a \"b\""', "\"'c'\""], {}, ["'90s", "5'", '"Big" Joe', 'a "b"', "'c'"]),
        (["\"one\n'two',\"", '"x" '], {}, ["one\n'two',", "x"]),
        (['"NA"', "EU", '""'], {}, ["NA", "EU", None]),
        (['"NA"', '"1.5"', "NA"], {}, [None, 1.5, None]),
        (["NA", "EU", "?"], {"nominal": ["a"]}, ["NA", "EU", None]),
        (["NA", "EU", "?", ""], {"missing": ["EU", "NA"]}, [None, None, None, None]),
        (["-999", "-999.0", "none", "2"], {"missing": ["-999", "none"]}, [None, None, None, 2]),
        (["1", "2-", "2", "3-"], {}, ["1", "2-", "2", "3-"]),
        (["007", "010"], {"numeric": ["a"]}, [7, 10]),
        (["TRUE", "FALSE"], {}, ["TRUE", "FALSE"]),
        (["TRUE", "FALSE"], {"numeric": ["a"]}, [1, 0]),
        (["8:30", "1:15 PM", "25:00:30"], {}, [30_600, 47_700, 90_030]),
        (["0 days 01:30:00", "2 days"], {}, [5400, 172_800]),
        (["1970-02", "1970-03"], {}, [31 * 86_400_000, 59 * 86_400_000]),
        (["2010-11", "2011-12"], {}, ["2010-11", "2011-12"]),
        (["Feb-1970", "March 1970", "1970/04", "1970m5"], {}, [n * 86_400_000 for n in (31, 59, 90, 120)]),
        (["02JAN1970", "3jan70", "01JAN1970:00:00:05"], {}, [86_400_000, 172_800_000, 5000]),
        (["None", "1-2", "3-5", "6+"], {}, ["None", "1-2", "3-5", "6+"]),
        (["10²", "10³"], {}, ["10²", "10³"]),
    ],
)
def test_cells_that_leave_no_doubt_need_no_note(tmp_path, cells, options, values):
    assert first_column(tmp_path, cells, **options) == values


@pytest.mark.parametrize(
    ("cells", "options", "values", "note"),
    [
        (["NA", "EU", "null"], {}, [None, "EU", None], "'NA', 'null', read as missing.*missing="),
        (["none", "1", "#DIV/0!"], {}, [None, 1, None], "'#DIV/0!', 'none', read as missing; .*nominal="),
        (["1.234", "2.500"], {"beside": '"1,2"'}, [1.234, 2.5], "is read as 1.234, not 1234; .*decimal="),
        (["1.234", "2"], {"beside": "1,2", "separator": ";"}, [1234, 2], "is read as 1234, not 1.234; .*decimal="),
        (['"1,2"', "3"], {}, [1.2, 3], "'1,2' in column 'a' is read with a decimal comma"),
        (['"1,234"', "3"], {}, [1234, 3], "is read as 1234, not 1.234"),
        (["12.50-", "3"], {}, [-12.5, 3], "'12.50-' in column 'a' is read as -12.5"),
        ([f"{n} kg" for n in range(12)], {}, list(range(12)), "'0 kg' in column 'a' is read as 0; .*nominal="),
        (["250.1", "250.10", "4"], {}, [250.1, 250.1, 4], "'250.1' and '250.10', which are read as one number"),
        (["<0.5", "0.5", "≥60"], {}, [np.nextafter(0.5, 0), 0.5, 60], "a number at that limit"),
        (["($6.00)", "$(7)", "-$8", "$ -"], {}, [-6, -7, -8, 0], "is read as -6"),
        ([".R", "Not recorded", "2"], {}, [None, None, 2], "'.R', 'Not recorded', read as missing"),
        (["1-Jan-65", "1-Jan-70"], {}, [2_997_993_600_000, 0], "is read as 2065-01-01"),
        (days := [f"2019-02-{n}" for n in range(10, 30)], {}, days, "'2019-02-29' in column 'a' is no date"),
        (["007", "120"], {}, ["007", "120"], "leading zero.*numeric="),
        (["TRUE", "true", "False"], {}, ["true", "true", "false"], "read as true and false"),
    ],
)
def test_a_value_is_never_changed_without_a_note(tmp_path, cells, options, values, note):
    with pytest.warns(InputWarning) as notes:
        assert first_column(tmp_path, cells, **options) == values
    assert any(re.search(note, str(given.message)) for given in notes)


def test_apostrophes_are_no_quotes_where_the_row_would_be_short(tmp_path):
    assert rows_of(loaded(tmp_path, "a,b\nx,y\n'tis,dogs'\n")) == [["x", "y"], ["'tis", "dogs'"]]


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
def test_a_given_header_ends_the_guessing(tmp_path):
    assert rows_of(loaded(tmp_path, "a,b\n2019,2020\n1,x\nTotal,y\n", header=2)) == [["1", "x"], ["Total", "y"]]
    assert rows_of(loaded(tmp_path, "a,b\nc,d\n", header=0)) == [["a", "b"], ["c", "d"]]
    with pytest.raises(InputError, match="line 2: there is no header"):
        loaded(tmp_path, "a,b\n\nc,d\n", header=2)


WESTERN = ["°C", "µg", "€", "höhe", "Größe", "ação", "Île", "£", "m²", "‘x’ – y", "plain"]
OTHER_SCRIPTS = {
    "cp1251": "имя,город\nИванов,Москва\nПетрова,Казань\n",
    "cp1253": "όνομα,πόλη\nΓιώργος,Αθήνα\nΜαρία,Θεσσαλονίκη\n",
    "cp932": "名前,都市\n田中さん,東京\n鈴木,大阪\n",
    "gb18030": "姓名,城市\n张三,北京\n李四,上海\n这个,学习\n",
    "cp949": "이름,도시\n김철수,서울\n이영희,부산\n",
    "big5": "姓名,城市\n張三,台北\n李四,高雄\n",
}


def names_and_rows(tmp_path, content):
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        data = loaded(tmp_path, content)
    about_encoding = [str(note.message) for note in notes if "load(encoding=...)" in str(note.message)]
    return ([attribute.name for attribute in data.attributes], rows_of(data)), about_encoding


@pytest.mark.parametrize("word", WESTERN)
def test_unicode_and_windows_1252_are_read_rightly_and_only_the_latter_is_noted(tmp_path, word):
    for text in (CLEAN.replace("höhe", word), "a,b\n" + f"{word},1\nx,2\n" * 40, "a,b\n" + "x,2\n" * 900 + f"{word},1"):
        expected, _ = names_and_rows(tmp_path, text)
        assert word in str(expected)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"):
            found, notes = names_and_rows(tmp_path, text.encode(encoding))
            assert found == expected, encoding
            assert ["cp1252" in note for note in notes] == [True] * (encoding == "cp1252" and not text.isascii())


@pytest.mark.parametrize("encoding", OTHER_SCRIPTS)
def test_another_code_page_is_read_with_a_note_that_names_it(tmp_path, encoding):
    header, _, rows = OTHER_SCRIPTS[encoding].partition("\n")
    found, (note,) = names_and_rows(tmp_path, f"{header}\n{rows * 9}".encode(encoding))
    assert (found[0], encoding in note) == (header.split(","), True)


def test_a_code_page_that_we_cannot_tell_earns_a_note(tmp_path):
    content = "town,n\nŁódź,1\nKraków,2\n".encode("cp1250")
    assert len(names_and_rows(tmp_path, content)[1]) == 1
    assert rows_of(loaded(tmp_path, content, encoding="cp1250"))[0][0] == "Łódź"


def test_a_workbooks_times_and_unsolved_formulas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["at", "took", "twice", "ok"])
    for hour in range(3):
        book.active.append([datetime.time(hour), datetime.timedelta(hours=20 * hour), "=A2*2", hour > 0])
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(InputWarning, match="formulas with no stored value, such as cell C2's, are read as missing: 3"):
        assert rows_of(load(tmp_path / "a.xlsx"))[2] == [7200, 144_000, None, "TRUE"]


def test_a_long_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 50)
    with pytest.raises(InputError, match="a line passes the limit of 50 characters"):
        loaded(tmp_path, "a,b\n1,x\n2," + "y" * 60 + ",3,z\n")


def test_our_own_csv_reads_back(tmp_path):
    labels = ("NA", "'a'", "-", "-1,5", *(label for label in NASTY if label not in ("?", " pad ")))
    n = len(labels)
    attributes = [Attribute("a", "nominal", labels), Attribute("at", "numeric", unit="clock")]
    attributes += [Attribute("day", "date", unit="+09:00"), Attribute("y", "nominal", labels)]
    codes = np.arange(n, dtype=np.int32)
    data = Dataset("t", tuple(attributes), (codes, 90.0 * codes, 1e7 * codes, codes - 1), np.ones(n))
    save_table(data, path := tmp_path / "out.csv")
    assert (rows_of(load(path)), load(path).attributes[1:3]) == (rows_of(data), data.attributes[1:3])


def saved_by_weka(arff_path, csv_path):
    from pyweka_moea.weka.jvm import java

    saver = java("weka.core.converters.CSVSaver")()
    saver.setInstances(java("weka.core.Instances")(java("java.io.FileReader")(str(arff_path))))
    saver.setFile(java("java.io.File")(str(csv_path)))
    saver.writeBatch()
    return load(csv_path)


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
@pytest.mark.slow
def test_what_wekas_csv_saver_writes_gives_the_same_table(tmp_path):
    labels = (*NASTY, "'(-inf-5.5]'", "-1")
    attributes = (Attribute("it's a", "nominal", labels), Attribute("y", "nominal", labels))
    codes = np.arange(len(labels), dtype=np.int32)
    save_table(Dataset("t", attributes, (codes, codes - 1), np.ones(len(labels))), tmp_path / "nasty.arff")
    for path in [tmp_path / "nasty.arff", *sorted((ROOT / "arff").glob("*.arff"))]:
        ours, theirs = load(path), saved_by_weka(path, tmp_path / f"{path.stem}.csv")
        assert [a.name for a in theirs.attributes] == [a.name for a in ours.attributes]
        # CSV cannot say that the digits 1, 2 and 3 are labels.
        digits = [a.name for a in ours.attributes if a.is_coded and all(label.isdecimal() for label in a.values)]
        # Nor can it say that a target of a few whole numbers is no class.
        few = {"breast-gbsg": ["event"], "claims": ["claims"]}.get(path.stem, [])
        assert [a.name for a, b in zip(ours.attributes, theirs.attributes, strict=True) if a.kind != b.kind] == [
            name for name in digits if name != ours.class_attribute.name
        ] + few
        assert rows_of(load(tmp_path / f"{path.stem}.csv", nominal=digits, numeric=few)) == rows_of(ours), path.name


@pytest.mark.filterwarnings("error::pyweka_moea.InputWarning")
@pytest.mark.parametrize(
    "comments",
    [
        "# Age, sex, town, and outcome, of each, in order\n",
        "# Age, sex, outcome\n",
        '# He said, "see below\n#\n\n#units=years;none;none\n',
        "# one more remark; of many\n" * 300,
    ],
    ids=["wider", "as wide", "quotes", "many"],
)
@pytest.mark.parametrize("header", ["age,sex,y", "#age,sex,y"])
def test_comments_above_the_header_are_skipped(tmp_path, comments, header):
    (path := tmp_path / "t.csv").write_text(f"{comments}{header}\n" + "31,f,a\n45,m,b\n52,f,b\n60,m,a\n")
    expected = pd.read_csv(path, skiprows=lambda line: line < comments.count("\n"), quoting=3)
    data = load(path)
    assert ([a.name for a in data.attributes], rows_of(data)) == (list(expected), expected.to_numpy().tolist())


def test_rows_that_start_with_a_hash_are_no_comments(tmp_path):
    (path := tmp_path / "t.csv").write_text("# of shade,y\n#ff0000,a\n#00ff00,b\nnone,a\n")
    assert rows_of(load(path)) == [["#ff0000", "a"], ["#00ff00", "b"], ["none", "a"]]
