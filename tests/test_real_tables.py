"""Small tables with faults seen in public files, from the shell and from Python, and what `predict` gives back."""

import csv
import io
import sys

import pandas as pd
import pytest
from helpers import FIXTURES, QUICK, assert_refused, read_by_weka, rows_of

from pyweka_moea import InputError, InputWarning, load, load_model

TABLES = FIXTURES / "real-tables"
FAST = ("-l", "rulelist --effort 0.15 --n-jobs 1")
# The file, the options of `load`, a text of its note, and texts of which the model prints one.
CASES = [
    ("none-count.csv", {}, "'none', read as missing", ["claims is missing", "claims is not missing"]),
    ("single-quotes.csv", {}, None, ["grade = -1"]),
    ("single-quotes-comma.csv", {}, None, ["Ash, Upper"]),
    ("na-region.csv", {}, "--missing", ["region"]),
    ("na-region.csv", {"nominal": "region"}, None, ["region = NA", "region != NA"]),
    ("padded-numbers.csv", {}, "--numeric", []),
    ("padded-numbers.csv", {"numeric": "amount"}, None, ["amount < 195 ", "amount >= 195 "]),
    ("clock.csv", {}, None, ["at < 12:00 ", "at >= 12:00 "]),
    ("zone.csv", {}, None, ["2024-03-13 +09:00"]),
    ("keel.dat", {}, None, ["height < 13 ", "height >= 13 "]),
    ("twice-named.csv", {}, "the second is renamed 'name_2'", ["lines"]),
    ("surname.csv", {}, None, []),
    ("case-number.csv", {}, "left out as identifiers: 'x1'", []),
]


@pytest.mark.parametrize(("name", "options", "note", "printed"), CASES)
def test_a_real_table_gives_the_right_model_and_note(cli, recwarn, name, options, note, printed):
    ran = cli("fit", TABLES / name, *FAST, *(word for key, value in options.items() for word in (f"--{key}", value)))
    X, y = load(TABLES / name, **options).to_pandas()
    fitted = QUICK["rulelist"](n_jobs=1).fit(X, y)
    in_python = "\n".join(str(given.message) for given in recwarn if given.category is InputWarning)
    assert ran.status == 0
    assert str(fitted.model_) in ran.out
    if note is None:
        assert ran.err == in_python == ""
    else:
        assert note in ran.err
        assert (f"load({note[2:]}=" if note.startswith("--") else note) in in_python
    if printed:
        assert any(text in ran.out for text in printed)
        assert fitted.score(X, y) == 1


def test_a_column_of_many_labels_earns_a_note_if_the_model_uses_it(cli):
    ran = cli("fit", TABLES / "surname.csv", "-l", "rulelist --effort 0.15 --validation 0 --require surname")
    assert ran.err == ""  # the user has spoken
    ran = cli("fit", TABLES / "surname.csv", "-l", "rulelist --effort 0.15 --validation 0 --exclude age --pick best")
    assert "'surname' has many values with few rows each" in ran.err


def test_a_column_that_is_left_out_earns_no_note(cli):
    assert "surname" not in cli("fit", TABLES / "surname.csv", "-l", "hider --exclude surname").err.partition(".csv")[2]


def test_keel_roles_choose_the_inputs_and_the_class(tmp_path):
    header = (
        "@relation r\n@attribute y integer[0,1]\n@attribute a{p,q}\n@attribute b real [0.0, 9.0]\n@attribute c real\n"
    )
    (path := tmp_path / "r.dat").write_text(
        header + "@inputs a, b\n@output Y\n@data\n0, p, <null>, 1\n1, <null>, 2, 1\n"
    )
    with pytest.warns(InputWarning, match="not among the inputs: 'c'"):
        data = load(path)
    assert (data.class_attribute.name, rows_of(data)) == ("y", [["0", "p", None], ["1", None, 2]])
    path.write_text(header + "@outputs z\n@data\n")
    with pytest.raises(InputError, match="line 6: 'z' is not declared"):
        load(path)


def test_evaluate_notes_unseen_labels_and_refuses_to_score_nothing(cli):
    def on(name):
        return cli("evaluate", TABLES / "colour-train.csv", "-l", "ZeroR", "--on", TABLES / name)

    assert on("colour-test.csv").err.count("'colour' has values that training lacked, such as 'Red'") == 1
    for name in ("unlabelled-test.csv", "classless-test.csv"):
        assert_refused(on(name), "no row has a class", "use predict")


@pytest.fixture
def model(cli, tmp_path):
    cli("fit", TABLES / "colour-train.csv", *FAST, "-o", tmp_path / "m.json")
    return tmp_path / "m.json"


def cells_of(path, **dialect):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"), newline=""), **dialect))


AWKWARD = ',colour,region,n,n,when\n007,red,NA,"1,5",about 2,01/02/2024\n1e3,blue,"say ""x""",-0.50,NULL,03/04/2024\n'


def test_predict_gives_back_every_cell_as_typed(cli, model, tmp_path):
    (tmp_path / "awkward.csv").write_text(AWKWARD)
    for path in (TABLES / "long-id.csv", tmp_path / "awkward.csv"):
        ran = cli("predict", model, path, "-o", tmp_path / "out.csv")
        assert ran.status == 0
        assert [row[:-1] for row in cells_of(tmp_path / "out.csv")] == cells_of(path)
    assert "9007199254740995,1.10,TRUE,green,no\n" in cli("predict", model, TABLES / "long-id.csv", "-o", "-").out
    ran = cli("predict", model, tmp_path / "awkward.csv", "-o", tmp_path / "out.arff")
    assert read_by_weka(tmp_path / "out.arff")[1][0] == ["007", "red", "NA", "1,5", "about 2", "01/02/2024", "yes"]


def test_predict_guards_formulas_with_a_note_and_leaves_negative_numbers(cli, model, tmp_path):
    (path := tmp_path / "a.csv").write_text("colour,n\nred,-inf\nred,-$5\nred,-1e-5\nred,=1+1\nred,'=2\n")
    assert "such as '=1+1', get an apostrophe" in cli("predict", model, path, "-o", tmp_path / "o.csv").err
    assert [row[1] for row in cells_of(tmp_path / "o.csv")[1:]] == ["-inf", "-$5", "-1e-5", "'=1+1", "'=2"]


def test_predict_keeps_an_arff_files_numbers_and_weights(cli, model, tmp_path):
    header = "@relation r\n@attribute id numeric\n@attribute colour {blue,red}\n@data\n"
    (path := tmp_path / "new.arff").write_text(header + "9007199254740993,red,{2}\n1.10,blue\n?,red\n{1 red}\n")
    assert cli("predict", model, path, "-o", path).status == 0
    assert path.read_text().endswith("9007199254740993,red,yes,{2}\n1.10,blue,no\n?,red,yes\n0,red,yes\n")


@pytest.mark.parametrize(
    ("name", "content", "loss"),
    [
        ("a.csv", b"Paints\ncolour,n\nred,1\nblue,2\n", "line 1"),
        ("a.csv", b"colour,n\nred,1\nblue,2\nTotal,3\n", "line 4"),
        ("a.csv", b"colour,n\nred,1\nblue,=B2*2\n", "its formulas"),
        ("a.csv", b"colour,\xb0C\nred,1\nblue,2\n", "its encoding"),
        ("a.txt", b"colour,n\nred,1\nblue,2\n", "its format"),
        ("a.arff", b"@relation r\n@attribute colour {red}\n@data\nred % checked\n", "line 4"),
    ],
)
def test_predict_does_not_write_over_what_it_would_lose(cli, model, tmp_path, name, content, loss):
    (path := tmp_path / name).write_bytes(content)
    ran = cli("predict", model, path, "-o", path)
    assert (ran.status, path.read_bytes()) == (1, content)
    assert f"would lose {loss}" in ran.err


def test_predict_adds_to_its_input_where_nothing_is_lost(cli, model, tmp_path):
    (path := tmp_path / "a.csv").write_text("colour;n\nred;1,50\nblue;2\n", encoding="utf-8-sig")
    assert cli("predict", model, path, "-o", path).status == 0
    assert path.read_text(encoding="utf-8") == "\ufeffcolour;n;predicted\nred;1,50;yes\nblue;2;no\n"


def test_predict_takes_several_tables_and_standard_input(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"n,colour\n7,red\n8,pink\n")))
    ran = cli("predict", model, TABLES / "long-id.csv", "-", "--probabilities", "--explain", "-o", tmp_path / "o.csv")
    unknown, typical = ran.err.splitlines()
    assert "standard input: 'colour' has values that training lacked" in unknown
    assert "never missing in training" in typical and typical.endswith("(1 of 6 rows)")
    frame = pd.read_csv(tmp_path / "o.csv")
    assert frame["table"].tolist() == [str(TABLES / "long-id.csv")] * 4 + ["standard input"] * 2
    assert frame["n"].fillna(0).tolist() == [0, 0, 0, 0, 7, 8]
    with pytest.warns(InputWarning):
        assert frame["predicted"].tolist() == load_model(model).predict(frame).tolist()


def test_a_compact_date_is_no_year(cli, tmp_path):
    cli("fit", TABLES / "zone.csv", *FAST, "-o", tmp_path / "m.json")
    (path := tmp_path / "new.csv").write_text("day,n\n20240102,1\n20240402,2\n")
    assert cli("predict", tmp_path / "m.json", path, "-o", tmp_path / "o.csv").status == 0
    assert [row[-1] for row in cells_of(tmp_path / "o.csv")[1:]] == ["old", "new"]
    assert load_model(tmp_path / "m.json").predict(pd.read_csv(path, dtype=str)).tolist() == ["old", "new"]
