import json
import os
import signal
import subprocess
import sys
import time

import pytest
from helpers import FIXTURES, arff, assert_refused, read_by_weka, rows_of

from pyweka_moea import InputError, load, load_model
from pyweka_moea.formats.saving import save_table

FORMS = FIXTURES / "arff-forms"
FAST = ("-l", "rulelist --effort 0.15")


@pytest.mark.slow
def test_table_5s_baselines(cli):
    options = ("--on", "training", "--filter", "ReplaceMissingValues", "--json")
    rows = {row["learner"]: row for row in json.loads(cli("evaluate", arff("breast-cancer"), *options).out)}
    assert list(rows) == [
        "rulelist",
        "risklist",
        "scorecard",
        "hider",
        "memetic",
        "enora",
        "nsga2",
        "PART",
        "JRip",
        "OneR",
        "ZeroR",
    ]
    expected = {
        "PART": (78.32, 0.442, 0.777, 0.793),
        "JRip": (76.92, 0.389, 0.650, 0.680),
        "OneR": (72.73, 0.241, 0.582, 0.629),
        "ZeroR": (70.28, None, 0.5, 0.582),
    }
    for name, (percent, *areas) in expected.items():
        assert round(rows[name]["percent_correct"], 2) == percent
        assert [rows[name][key] and round(rows[name][key], 3) for key in ("mcc", "roc_area", "prc_area")] == areas
    assert (rows["PART"]["rules"], rows["JRip"]["rules"], rows["ZeroR"]["serialized_size"]) == (15, 3, 915)


def test_cross_validation_and_split_are_the_explorers(cli):
    for on, percent in (("cv:10", 96.0), ("split:66", 96.08)):
        (row,) = json.loads(cli("evaluate", arff("iris"), "-l", "J48", "--on", on, "--json").out)
        assert round(row["percent_correct"], 2) == percent
    assert (
        "Actual \\ predicted" in cli("evaluate", arff("iris"), "-l", "weka.classifiers.trees.J48 -U", "--details").out
    )


def test_a_test_file_may_have_another_column_and_value_order(cli, tmp_path):
    X, y = load(arff("car")).to_pandas()
    X.assign(**{"class": y}).iloc[::-1, ::-1].to_csv(tmp_path / "test.csv", index=False)
    figures = [
        json.loads(cli("evaluate", arff("car"), "-l", "J48", "--on", on, "--json").out)
        for on in ("training", tmp_path / "test.csv")
    ]
    assert figures[0][0]["confusion_matrix"] == figures[1][0]["confusion_matrix"]


@pytest.mark.slow
def test_fit_show_and_predict(cli, tmp_path):
    model, output, data = tmp_path / "m.json", tmp_path / "out.arff", load(arff("iris"))
    assert cli("fit", arff("iris"), *FAST, "-o", model).out == cli("show", model).out
    assert cli("predict", model, arff("iris"), "--probabilities", "--explain", "-o", output).status == 0
    names, rows, _ = read_by_weka(output)
    assert names[5:] == ["predicted", *(f"probability_{c}" for c in data.class_attribute.values), "rule", "explanation"]
    assert [row[:5] for row in rows] == rows_of(data)
    assert [row[5] for row in rows] == list(load_model(model).predict(data))
    assert cli("predict", model, arff("iris"), "--pick", "0").out.count(",Iris-setosa\n") == 150
    assert cli("show", model, "--max-rules", "2", "-o", model, "--sql", "--plot").out.count("\n  WHEN") == 1
    assert load_model(model).model_.n_rules == 2
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")


def test_a_csv_gives_the_model_of_its_arff(cli, tmp_path):
    save_table(load(arff("iris")), tmp_path / "iris.csv")
    assert cli("fit", tmp_path / "iris.csv", *FAST).out == cli("fit", arff("iris"), *FAST).out


def test_labels_that_look_like_numbers_survive_a_csv(cli, tmp_path):
    (tmp_path / "a.arff").write_text(
        "@relation r\n@attribute a {01,2}\n@attribute y {0,1}\n@data\n" + "01,0\n2,1\n" * 9
    )
    (tmp_path / "new.csv").write_text("note,a\nfirst,2\nsecond,01\nthird,7\n")
    cli("fit", tmp_path / "a.arff", *FAST, "-o", tmp_path / "m.json")
    ran = cli("predict", tmp_path / "m.json", tmp_path / "new.csv")
    assert "first,2,1\nsecond,01,0\n" in ran.out
    assert "such as '7'" in ran.err


@pytest.mark.parametrize("form", sorted(path.stem for path in FORMS.glob("*.json") if path.stem != "header-only"))
def test_every_form_fits_and_predicts(cli, tmp_path, form):
    assert cli("fit", FORMS / f"{form}.arff", "-l", "hider", "-o", tmp_path / "m.json").status == 0
    assert cli("predict", tmp_path / "m.json", FORMS / f"{form}.arff", "-o", tmp_path / "out.arff").status == 0
    assert [row[:-1] for row in read_by_weka(tmp_path / "out.arff")[1]] == rows_of(load(FORMS / f"{form}.arff"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "nowhere.arff"], ["nowhere.arff", "No such file"]),
        (["fit", FORMS / "header-only.arff"], ["header-only.arff", "no rows"]),
        (["fit", arff("iris"), "--class", "petalwidth", "-l", "hider"], ["only classes", "numeric", "--target"]),
        (["fit", arff("iris"), "--class", "Clas"], ["did you mean 'class'"]),
        (["fit", arff("iris"), "-l", "enora --max-rule 3"], ["did you mean '--max-rules'"]),
        (["fit", arff("iris"), "-l", "enora --generations many"], ["whole number", "many"]),
        (["fit", arff("iris"), "-l", "enora --algorithm memetic"], ["always means"]),
        (["fit", arff("iris"), "-l", "rulelist --exclude petal"], ["cannot exclude 'petal'"]),
        (["fit", arff("iris"), "-l", "JRip", "-o", "m.json"], ["end the name with .model"]),
        (["fit", arff("iris"), "-o", "no/folder/m.json"], ["no folder"]),
        (["fit", arff("iris"), "--bogus"], ["--bogus"]),
        (["show", arff("iris")], ["iris.arff", "not a model file"]),
        (["evaluate", arff("iris"), "-l", "Jrip"], ["did you mean 'JRip'"]),
        (["evaluate", arff("iris"), "-l", "J48 -bogus"], ["J48", "-bogus"]),
        (["evaluate", arff("iris"), "-l", "LinearRegression"], ["LinearRegression", "nominal class"]),
        (["evaluate", arff("iris"), "--on", "cv:1"], ["at least 2"]),
        (["evaluate", arff("iris"), "--on", "cv:200"], ["needs at least 200 rows"]),
        (["evaluate", arff("iris"), "--filter", "Discretize"], ["supervised"]),
        (["report", arff("iris")], ["not an experiment's results"]),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words):
    assert_refused(cli(*arguments), *words)


def test_a_class_that_looks_like_an_identifier_is_noted(cli, tmp_path):
    (tmp_path / "a.csv").write_text("x,name\n" + "".join(f"{i % 3},person {i}\n" for i in range(30)))
    assert "'name' has 30 values" in cli("fit", tmp_path / "a.csv", "-l", "hider").err


def test_a_failure_leaves_the_old_output_and_no_scraps(cli, tmp_path):
    cli("fit", arff("iris"), *FAST, "-o", tmp_path / "m.json")
    (tmp_path / "out.arff").write_text("earlier work")
    assert_refused(cli("predict", tmp_path / "m.json", arff("car"), "-o", tmp_path / "out.arff"), "needs the column")
    assert_refused(cli("fit", tmp_path / "out.arff", "-o", tmp_path / "out.arff"), "also an input")
    assert (tmp_path / "out.arff").read_text() == "earlier work"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "out.arff"]


def test_a_way_out_is_in_the_callers_own_terms(cli, tmp_path):
    (path := tmp_path / "t.csv").write_text("a;b\n1,234;x\n5,678;y\n")
    assert_refused(cli("fit", path), "say which with --decimal")
    with pytest.raises(InputError, match=r"say which with load\(decimal=\.\.\.\)$"):
        load(path)


def heavy_imports(*arguments):
    script = "import sys; from pyweka_moea.cli.main import main\ntry: main(sys.argv[1:])\nfinally: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stdout.split()
    return {"numpy", "numba", "pandas", "sklearn", "jpype", "matplotlib"}.intersection(loaded)


@pytest.mark.slow
def test_a_command_imports_only_what_it_needs(tmp_path):
    assert heavy_imports("--help") == set()
    assert heavy_imports("fit", arff("iris"), "-l", "hider", "-o", tmp_path / "m.json") == {"numpy", "numba"}
    assert heavy_imports("predict", tmp_path / "m.json", arff("iris")) == {"numpy"}


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("learner", ["enora --generations 10000000", "rulelist --effort 10000"])
@pytest.mark.slow
def test_ctrl_c_ends_a_long_search_quietly(tmp_path, learner):
    script = (
        "import sys, signal; from pyweka_moea.cli.main import main; from pyweka_moea.learners.registry import warm_up\n"
    )
    script += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += f"warm_up({learner!r}); print(flush=True); sys.exit(main(sys.argv[1:]))"
    command = [sys.executable, "-c", script, "fit", arff("car"), "-l", learner, "-o", tmp_path / "m.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == ("pyweka-moea: interrupted\n", 130)
    assert not list(tmp_path.iterdir())
