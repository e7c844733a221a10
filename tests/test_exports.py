"""SQL, run by real databases, against Python's predictions on every row; and the commands that export."""

import json
import math
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import duckdb
import numpy as np
import pandas as pd
import programs
import pytest
from export_cases import (
    BERLIN,
    BOOLEAN_LABELS,
    DECIMALS,
    HOURS,
    LABEL_NUMBERS,
    MOMENT_CUTS,
    MOMENTS,
    NARROW,
    NARROW_CUTS,
    NUMBER,
    NUMBER_LABELS,
    SECONDS,
    SLOPES,
    around,
    as_text,
    by_period,
    case,
    cuts,
    kind_of,
    label_tests,
    slope_card,
    typed_model,
)
from helpers import arff, assert_refused
from typed_models import ATTRIBUTES, CASES, WORDING, expected_outputs, many_labels, new_rows, quietly, records, typed
from written_models import FORMS

from pyweka_moea import InputError, InputWarning, load_model
from pyweka_moea.data.dataset import Attribute
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.structure.condition import Condition

pytestmark = pytest.mark.slow

TYPES = {
    "sqlite": {"number": "REAL", "date": "TEXT", "zoned": "TEXT", "clock": "TEXT", "boolean": "INTEGER"},
    "duckdb": {"number": "DOUBLE", "date": "TIMESTAMP", "zoned": "TIMESTAMPTZ", "clock": "TIME"},
    "postgres": {"number": "FLOAT8", "date": "TIMESTAMP", "zoned": "TIMESTAMPTZ", "clock": "TIME"},
    "mysql": {"number": "DOUBLE", "date": "DATETIME(3)", "zoned": "DATETIME(3)", "clock": "TIME(3)"},
}


@pytest.fixture(scope="module", params=list(TYPES))
def database(request):
    opened = {
        "sqlite": lambda: closing(sqlite3.connect(":memory:")),
        "duckdb": lambda: duckdb.connect(config={"threads": 1}),
        "postgres": programs.postgres,
        "mysql": programs.mariadb,
    }
    with opened[request.param]() as connection:
        yield request.param, connection.cursor()


def fill(database, attributes, rows, types=None):
    name, cursor = database
    quote = "`" if name == "mysql" else '"'
    mark = "?" if name in ("sqlite", "duckdb") else "%s"
    types = types or [TYPES[name].get(kind_of(a), kind_of(a)) for a in attributes]
    columns = [f"{quote}{a.name.replace(quote, quote * 2)}{quote} {t}" for a, t in zip(attributes, types, strict=True)]

    def stored(value, number):
        if name == "mysql" and isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).replace(tzinfo=None)
        return as_text(value, number) if name == "sqlite" else value

    cursor.execute("DROP TABLE IF EXISTS t")
    cursor.execute(f"CREATE TABLE t (n INTEGER, {', '.join(columns)})")
    values = ", ".join([f"({', '.join([mark] * (len(columns) + 1))})"] * len(rows))
    cells = [stored(value, n) for n, row in enumerate(rows) for value in [n, *row]]
    cursor.execute(f"INSERT INTO t VALUES {values}", cells)


def select(database, expression):
    database[1].execute(f"SELECT {expression} FROM t ORDER BY n")
    return [value for (value,) in database[1].fetchall()]


@pytest.mark.parametrize("form", FORMS)
def test_sql_agrees_with_python(database, form):
    for seed in range(9 if database[0] == "sqlite" else 3):  # three seeds have every kind of case
        is_plain = seed % 3 == 1 and database[0] != "mysql"
        model, data, rows = case(seed, form, has_dates=not is_plain)
        dialect, shares = None if is_plain else database[0], model.distribution(data)
        fill(database, model.schema.attributes, rows)
        assert select(database, model.to_sql(dialect=dialect)) == list(model.predict(data))
        subject = model.threshold.positive if model.threshold else model.schema.positive
        expected = shares.max(axis=1) if subject is None else shares[:, subject]
        assert select(database, model.to_sql("probability", dialect)) == pytest.approx(expected, abs=1e-12)
        named = model.to_sql("probability", dialect, of=model.schema.class_names[1])
        assert select(database, named) == pytest.approx(shares[:, 1], abs=1e-12)
        for name, numbers in model.explaining_numbers(data).items():
            assert select(database, model.to_sql(name, dialect)) == numbers.tolist()


def assert_as_in_python(database, attribute, conditions, kind, stored, in_python, is_portable=True):
    """For each condition alone: a column of this type that holds `stored` gives what Python gives for `in_python`."""
    fill(database, [attribute], [[value] for value in stored], [kind])
    dialects = [database[0], None] if is_portable and database[0] != "mysql" else [database[0]]
    for condition in conditions:
        model = typed_model(RuleList, attribute, condition)
        expected = model.predict(pd.DataFrame({"x": in_python})).tolist()
        for dialect in dialects:
            assert select(database, model.to_sql(dialect=dialect)) == expected, (kind, dialect, condition)


def test_sql_reads_a_32_bit_float_as_its_decimal_and_a_double_as_itself(database):
    widened = NARROW.astype(float).tolist()
    if database[0] != "sqlite":  # which has only doubles
        kind = "FLOAT" if database[0] == "mysql" else "REAL"
        assert_as_in_python(database, NUMBER, NARROW_CUTS, kind, widened, NARROW)
    doubles = [*DECIMALS, *widened, 0.7 + 0.1]
    assert_as_in_python(database, NUMBER, NARROW_CUTS + cuts(0.8), "DOUBLE PRECISION", doubles, doubles)
    assert_as_in_python(database, NUMBER, cuts(0.1, 1.8), "DECIMAL(20, 6)", DECIMALS, DECIMALS)


def test_sql_takes_nan_words_and_named_codes_for_missing(database):
    attribute = Attribute("x", "numeric", missing=("-999", "none"))
    strays = {"sqlite": ["", "NA"], "mysql": []}.get(database[0], [math.nan])
    numbers = [5.0, 0.0, -999.0, None]
    in_python = numbers + [None] * len(strays)
    assert_as_in_python(database, attribute, cuts(0.0), "DOUBLE PRECISION", numbers + strays, in_python)
    texts = ["5", "0.0", "-999", "none", "10.50"] + ["NA", ""] * (database[0] in ("sqlite", "mysql"))
    in_python = [5, 0, -999, None, 10.5, None, None][: len(texts)]
    assert_as_in_python(database, attribute, cuts(0.0, 6.0), "TEXT", texts, in_python, database[0] == "sqlite")


def test_sql_takes_a_percentage_as_it_was_written(database):
    attribute = Attribute("x", "numeric", percent=True)
    with pytest.warns(InputWarning, match="15.2 for 15.2%"):
        assert_as_in_python(database, attribute, cuts(15.2), "TEXT", ["15.2%", "9%", None], [15.2, 9, None], False)
        assert_as_in_python(database, attribute, cuts(15.2), "DECIMAL(4, 1)", [15.2, 9.0], [15.2, 9])


def test_sql_finds_a_label_whatever_type_holds_it(database):
    for labels in BOOLEAN_LABELS:
        attribute = Attribute("x", "nominal", labels)
        for kind in ["BOOLEAN", "REAL", "DECIMAL(3, 2)"] + ["BIT(1)"] * (database[0] == "mysql"):
            stored = [True, False, None] if kind == "BOOLEAN" else [1, 0, None]
            assert_as_in_python(database, attribute, label_tests(attribute), kind, stored, [True, False, None])
    for labels in NUMBER_LABELS:
        attribute = Attribute("x", "nominal", labels)
        for kind in ("DOUBLE PRECISION", "DECIMAL(12, 3)"):
            assert_as_in_python(database, attribute, label_tests(attribute), kind, LABEL_NUMBERS, LABEL_NUMBERS)
    for labels in [*BOOLEAN_LABELS, *NUMBER_LABELS, ("250.1", "250.10"), ("a", "A", "a ", "á")]:
        attribute, texts = Attribute("x", "nominal", labels), [*labels, "a.0", None]
        assert_as_in_python(database, attribute, label_tests(attribute), "TEXT", texts, texts)


LOCAL_WAYS = {
    "duckdb": (["SET TimeZone = 'Asia/Tokyo'"], "RESET TimeZone"),
    "postgres": (["SET TimeZone = 'Asia/Tokyo'", "SET DateStyle = 'SQL, DMY'"], "RESET ALL"),
    "mysql": (["SET time_zone = '+09:00'"], "SET time_zone = DEFAULT"),
    "sqlite": ([], "SELECT 1"),
}


@pytest.mark.parametrize("zone", ["", BERLIN.key])
def test_sql_reads_dates_whatever_the_connections_zone_and_style(database, zone):
    attribute = Attribute("x", "date", unit=zone, missing=("2024-02-01",) * (not zone))
    plain = [None if pd.isna(moment) else moment.isoformat() for moment in MOMENTS]
    zoned = [moment and pd.Timestamp(moment, tz="UTC").tz_convert(BERLIN).isoformat() for moment in plain]
    columns = [(TYPES[database[0]]["date"], plain), ("TEXT", plain), ("TEXT", zoned)]
    columns += [("TIMESTAMPTZ", zoned)] * (database[0] != "mysql")
    settings, reset = LOCAL_WAYS[database[0]]
    try:
        for setting in settings:
            database[1].execute(setting)
        for kind, stored in columns:
            assert_as_in_python(database, attribute, MOMENT_CUTS, kind, stored, MOMENTS, is_portable=False)
    finally:
        database[1].execute(reset)


@pytest.mark.parametrize("unit", ["clock", "duration"])
def test_sql_reads_times_past_24_hours(database, unit):
    attribute, conditions = Attribute("x", "numeric", unit=unit), cuts(*SECONDS[:4])
    own_type = {"sqlite": "TEXT", "mysql": "TIME(3)"}.get(database[0], "INTERVAL")
    for kind, stored in [("TEXT", HOURS), (own_type, HOURS), ("DECIMAL(9, 1)", SECONDS)]:
        assert_as_in_python(database, attribute, conditions, kind, stored, pd.to_timedelta(SECONDS, "s"), False)


def test_sql_does_not_overflow(database):
    fill(database, [NUMBER], [[5.0], [None], [-5.0]])
    card = typed_model(Scorecard, NUMBER, Condition(0, low=1.0))
    assert select(database, card.to_sql("probability", database[0])) == pytest.approx([1, 0.5, 0.5])


def test_sqlite_names_a_column_that_it_lacks():
    model, _, _ = case(0, RuleList)
    with (
        closing(sqlite3.connect(":memory:")) as database,
        pytest.raises(sqlite3.OperationalError, match="no such column"),
    ):
        database.execute(f"SELECT {model.to_sql(dialect='sqlite')}")


def dialects_of(database):
    return [database[0]] if database[0] == "mysql" else [database[0], None]


def numbers(database, expression):
    return np.array(select(database, expression), float)


@pytest.mark.parametrize(("family", "form"), CASES)
def test_sql_gives_every_output_of_every_family(database, family, form):
    model, rows = typed(family, form).model_, new_rows(family)
    model = model.rescaled() if (family, form) == ("classes", "card") else model
    fill(database, rows.attributes[:-1], records(rows))
    for dialect in dialects_of(database):
        for name, expected in expected_outputs(model, rows).items():
            if name == "predicted" and family == "classes":
                assert select(database, model.to_sql(dialect=dialect)) == list(expected)
            else:
                theirs = numbers(database, model.to_sql(name, dialect))
                np.testing.assert_allclose(theirs, expected, rtol=1e-12, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("wording", [None, WORDING])
def test_sql_gives_pythons_reasons(database, wording):
    model, rows = typed("classes", "card").model_, new_rows("classes")
    fill(database, rows.attributes[:-1], records(rows))
    expected = quietly(model.reasons, rows, 6, wording)
    assert expected["reason_4"].isna().any() and expected["reason_4"].notna().any()
    for dialect in dialects_of(database):
        database[1].execute(f"SELECT {model.to_sql('reasons', dialect, reasons=6, wording=wording)} FROM t ORDER BY n")
        assert [column[0] for column in database[1].description] == list(expected)
        assert list(map(list, database[1].fetchall())) == expected.to_numpy().tolist()
    assert select(database, model.to_sql("reason_2", database[0], wording=wording)) == list(expected["reason_2"])


def test_sql_tells_labels_apart_by_case_in_its_subqueries(database):
    model, rows = typed("normal", "card").model_, [[20.0, 0.4, None, label, "shop 1", 1.0] for label in ("S", "s")]
    fill(database, ATTRIBUTES, rows, ["REAL", "DECIMAL(2, 1)", "REAL", "VARCHAR(9)", "VARCHAR(9)", "REAL"])
    frame = pd.DataFrame(rows, columns=[attribute.name for attribute in ATTRIBUTES]).astype({"months": float})
    assert select(database, model.to_sql("reason_1", database[0])) == ["months", "size"]
    assert select(database, model.to_sql("high", database[0])) == pytest.approx(
        quietly(model.distribution, frame)[:, 2]
    )


@pytest.mark.parametrize("ends", SLOPES)
def test_sql_counts_a_slopes_steps_exactly(database, ends):
    card = slope_card(NUMBER, *ends)
    kinds = {np.float64: "DOUBLE PRECISION", np.float32: "FLOAT" if database[0] == "mysql" else "REAL"}
    for dtype, kind in list(kinds.items())[: 1 if database[0] == "sqlite" else 2]:
        values = around(card, dtype)
        fill(database, [NUMBER], [[value] for value in values.tolist()], [kind])
        for dialect in dialects_of(database):
            expected = card.points(pd.DataFrame({"x": values})).tolist()
            assert select(database, card.to_sql("points", dialect)) == expected, (kind, dialect)


def test_sql_counts_steps_of_dates_and_times(database):
    start = MOMENTS[0].timestamp() * 1000
    card = slope_card(Attribute("x", "date"), start, start + 36_000_000, 3_600_000)
    fill(database, card.schema.attributes, [[None if pd.isna(at) else at.to_pydatetime()] for at in MOMENTS])
    assert select(database, card.to_sql("points", database[0])) == [0, 3, 27, 30, 0]
    card = slope_card(Attribute("x", "numeric", unit="clock"), 1800, 91_800, 3600)
    fill(database, card.schema.attributes, [[text] for text in HOURS], ["TEXT"])
    assert select(database, card.to_sql("points", database[0])) == [24, 69, 75, 75, 0]


def test_a_slope_of_whole_steps_is_short():
    assert len(slope_card(Attribute("x", "numeric"), 0, 1000, 5).to_sql("points", "postgres")) < 300


@pytest.mark.parametrize("has_gaps", [False, True])
def test_sql_lists_many_labels_at_most_once(database, has_gaps):
    model, rows = many_labels(has_gaps)
    fill(database, rows.attributes[:-1], records(rows))
    expression = model.to_sql("probability", database[0])
    assert expression.count("'s999'") == has_gaps
    np.testing.assert_allclose(numbers(database, expression), quietly(model.distribution, rows)[:, 1])


@pytest.mark.parametrize("family", ["poisson", "cox"])
def test_sql_does_not_overflow_in_any_link(database, family):
    card, rows = replace(typed(family, "card").model_, scale=90.0), new_rows(family)
    fill(database, rows.attributes[:-1], records(rows))
    with np.errstate(over="ignore"):
        expected = quietly(card.distribution, rows)[:, -1]
    theirs = numbers(database, card.to_sql(card.family.output_names[-1], database[0]))
    np.testing.assert_allclose(theirs.clip(max=1e200), expected.clip(max=1e200), atol=1e-12)


@pytest.mark.parametrize("scale", [0.1, 90.0])
def test_sql_gives_risks_that_are_fitted_for_each_horizon(database, scale):
    rows = new_rows("cox")
    fill(database, rows.attributes[:-1], records(rows))
    for card in by_period(replace(typed("cox", "card").model_, scale=scale)):
        theirs = numbers(database, card.to_sql("risk_1", database[0]))
        np.testing.assert_allclose(theirs, quietly(card.predict_risk, rows, 1), atol=1e-12)


def test_what_cannot_be_exported_is_refused():
    listed = case(0, RuleList, has_dates=False)[0]
    card = case(0, Scorecard, has_dates=False)[0]
    three = case(2, Scorecard, has_dates=False)[0]
    dated = typed_model(RuleList, Attribute("x", "date"), Condition(0, high=1e301))
    control = replace(listed, schema=replace(listed.schema, target=replace(listed.schema.target, name="bell\a")))
    for export, words in [
        (lambda: listed.to_sql("points"), "has no points"),
        (lambda: card.to_sql("rule"), "no one rule"),
        (lambda: listed.to_sql("probabilty"), "did you mean 'probability'"),
        (lambda: listed.to_sql(dialect="postgress"), "did you mean 'postgres'"),
        (lambda: dated.to_sql(dialect="duckdb"), "years 1 to 9999"),
        (dated.to_sql, "read dates and times.* name a dialect"),
        (three.to_sql, "name a dialect"),
        (lambda: listed.to_sql("reason_1"), "need a scorecard with one total"),
        (lambda: three.to_pmml(reasons=2), "need a scorecard with one total"),
        (lambda: card.to_sql("reason_0"), "from 1 to 100"),
        (lambda: card.to_sql(wording={}), "a wording is for reasons"),
        (lambda: card.to_pmml(wording={"nothing": "x"}), "no such attribute"),
        (lambda: typed("cox", "card").model_.to_sql("risk_2"), "did you mean 'risk_"),
        (
            lambda: typed("normal", "list").model_.to_sql("probability"),
            "'predicted', 'low', 'high'|predicted, low, high",
        ),
        (control.to_pmml, "control characters"),
    ]:
        with pytest.raises(InputError, match=words):
            export()


def test_show_sets_stores_and_exports_a_threshold(cli, tmp_path):
    model, chosen = tmp_path / "model.json", tmp_path / "chosen.json"
    cli("fit", arff("diabetes"), "-l", "hider --generations 20", "-o", model)
    shown = cli("show", model, "--recall", "0.95", "-o", chosen)
    assert "for a recall of 0.95" in shown.out and cli("show", chosen).out == shown.out
    assert load_model(chosen).model_.threshold.recall >= 0.95
    assert (
        cli("show", chosen, "--sql").out
        == cli("show", model, "--recall", "0.95", "--sql").out
        != cli("show", model, "--sql").out
    )
    assert cli("show", chosen, "--no-threshold").out == cli("show", model).out
    assert cli("show", chosen, "--pmml").out == load_model(chosen).model_.to_pmml() + "\n"
    sql = cli("show", model, "--sql-output", "probability", "--dialect", "mysql", "--positive", "tested_negative").out
    assert sql == load_model(model).model_.to_sql("probability", "mysql", of="tested_negative") + "\n"
    assert_refused(cli("show", model, "--recall", "90"), "between 0 and 1")
    assert_refused(cli("show", model, "--recall", "0.9", "--cost", "2"), "not allowed with")
    assert_refused(cli("show", model, "--positive", "tested_negative"), "--positive needs")
    assert_refused(cli("show", model, "--sql", "-o", tmp_path / "model.sql"), "redirect")
    assert_refused(cli("show", model, "-o", tmp_path / "m.model"), "only fit writes")


def test_show_exports_reasons_in_the_users_wording(cli, tmp_path):
    front = typed("classes", "card")
    front.save(path := tmp_path / "card.json")
    (tmp_path / "wording.csv").write_text("age,Too young\n")
    flags, wording = ("--reasons", "2", "--wording", tmp_path / "wording.csv"), {"age": "Too young"}
    assert cli("show", path, "--sql", *flags).out == front.model_.to_sql("reasons", reasons=2, wording=wording) + "\n"
    assert cli("show", path, "--pmml", *flags).out == front.model_.to_pmml(reasons=2, wording=wording) + "\n"
    assert_refused(cli("show", path, *flags), "need --sql or --pmml")
    assert_refused(cli("show", path, "--sql-output", "points", *flags), "not 'points'")


def test_a_model_edited_by_hand_is_not_exported(cli, tmp_path):
    document = json.loads(typed("classes", "list").json_text())
    document["front"][0]["rules"][2]["if"][0]["at_least"] += 10
    (tmp_path / "m.json").write_text(json.dumps(document))
    for flag in ("--sql", "--pmml"):
        ran = cli("show", tmp_path / "m.json", flag)
        assert ran.status != 0 and not ran.out and "refit" in ran.err
