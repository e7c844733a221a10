"""A column that the model does not use leaves `predict` as it came, whatever its Arrow type. DuckDB is the judge."""

import json
from decimal import Context, Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

import arff
from pyweka_moea.cli.main import main

N_ROWS = 40
UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
TEXTS = ["007", "1.50", "NA", "", "?", " pad ", "2024-01-31", "1e5", "a,b", 'say "x"', "two\nlines", "Århus", "15%"]


def drawn_columns():
    """By name: the cells, and the SQL type in which their text is to be read."""
    generator = np.random.default_rng(0)

    def whole(low, high, dtype=np.int64):
        return [low, high, *generator.integers(low, high, N_ROWS - 3, dtype).tolist(), None]

    def ticks(kind, low, high, per_second):
        counts = [*whole(low * per_second, high * per_second)[:-3], 0, per_second + 1, None]
        return pa.array(counts, f"int{kind.bit_width}").cast(kind)

    columns = {}
    for name in ("int8", "int32", "int64", "uint16", "uint64"):
        columns[name] = pa.array(whole(int(np.iinfo(name).min), int(np.iinfo(name).max), name), name), "HUGEINT"
    for name, sql in (("float32", "FLOAT"), ("float64", "DOUBLE")):
        numbers = generator.normal(size=N_ROWS) * 10.0 ** generator.integers(-20, 20, N_ROWS)
        columns[name] = pa.array(numbers.astype(name)), sql
    for digits, scale in ((38, 0), (38, 18), (18, 10), (9, 2)):
        counts = [0, 1, *(n * 10 ** max(digits - 19, 0) + 1 for n in whole(-(10 ** min(digits - 1, 18)), 10**8)[2:-1])]
        values = [Decimal(count).scaleb(-scale, Context(38)) for count in counts]
        columns[f"decimal {digits} {scale}"] = (
            pa.array([*values, None], pa.decimal128(digits, scale)),
            f"DECIMAL({digits},{scale})",
        )
    for unit, per_second in UNITS.items():
        columns[f"moment {unit}"] = ticks(pa.timestamp(unit), -(10**9), 4 * 10**9, per_second), "TIMESTAMP_NS"
        time = pa.time32(unit) if per_second <= 1000 else pa.time64(unit)
        columns[f"time {unit}"] = ticks(time, 0, 86_399, per_second), "TIME_NS"
        columns[f"duration {unit}"] = ticks(pa.duration(unit), -(10**8), 10**8, per_second), None
    columns["zoned"] = ticks(pa.timestamp("us", "Europe/Berlin"), 0, 2 * 10**9, 10**6), "TIMESTAMPTZ"
    columns["day"] = pa.array(whole(-100_000, 2_932_896), "int32").cast(pa.date32()), "DATE"
    columns["flag"] = pa.array([n and n > 0 for n in [*whole(1, 9)[:-2], False, None]], "bool"), "BOOLEAN"
    texts = [*generator.choice(TEXTS, N_ROWS - len(TEXTS) - 1).tolist(), *TEXTS, None]
    for kind in (pa.string(), pa.large_string()):
        columns[str(kind)] = pa.array(texts, kind), "VARCHAR"
    columns["category"] = pa.array(texts).dictionary_encode(), "VARCHAR"
    columns["numerals"] = pa.array([f"{n}.50" for n in range(N_ROWS)]), "VARCHAR"
    columns["null"] = pa.nulls(N_ROWS), "VARCHAR"
    columns["list"] = pa.array([[n / 7, None] * 3 for n in range(N_ROWS)]), None
    columns["struct"] = pa.array([{"a": n, "b": "é"} for n in whole(0, 2**62)]), None
    return columns


COLUMNS = drawn_columns()
TABLE = pa.table({"x": np.arange(N_ROWS), **{name: cells for name, (cells, _) in COLUMNS.items()}})


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passed")
    pd.DataFrame({"x": range(N_ROWS), "y": np.repeat(["a", "b"], N_ROWS / 2)}).to_csv(folder / "t.csv", index=False)
    learner = "rulelist --validation 0 --effort 0.1 --n-jobs 1"
    assert main(["fit", str(folder / "t.csv"), "-l", learner, "-o", str(folder / "m.json")]) == 0

    def predict(path, kind):
        assert main(["predict", str(folder / "m.json"), str(path), "-o", str(folder / f"p.{kind}")]) == 0
        return folder / f"p.{kind}"

    return predict


def cell_texts(path):
    """Each column's cells, as another library reads them."""
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
    elif path.suffix == ".arff":  # every attribute is read as text, so that no digit is lost here
        header, _, data = path.read_text(encoding="utf-8").partition("@data\n")
        names = [line.split("'")[1] if line[11] == "'" else line.split()[1] for line in header.splitlines()[2:-1]]
        declared = "".join(f"@attribute a{number} string\n" for number in range(len(names)))
        rows = arff.loads(f"@relation t\n{declared}@data\n{data}")["data"]
    elif path.suffix == ".csv":
        read = duckdb.sql(
            f"FROM read_csv('{path}', all_varchar=true, allow_quoted_nulls=false, quote='\"', escape='\"')"
        )
        names, rows = read.columns, read.fetchall()
    else:
        read = duckdb.sql(f"SELECT COLUMNS(*)::VARCHAR FROM '{path}'")
        names, rows = read.columns, read.fetchall()
    return {name: [None if row[i] is None else str(row[i]) for row in rows] for i, name in enumerate(names)}


def assert_same(name, texts, path):
    cells, sql = COLUMNS[name]
    if pa.types.is_duration(cells.type):
        assert pd.to_timedelta([t and t.lstrip("'") for t in texts]).tolist() == cells.to_pandas().tolist(), name
    elif pa.types.is_nested(cells.type):
        assert list(map(json.loads, texts)) == cells.to_pylist(), name
    else:
        if path.suffix == ".xlsx" and sql == "VARCHAR":  # a workbook has no empty text
            cells = pa.array([text or None for text in cells.to_pylist()], pa.string())
        if path.suffix == ".arff" and sql == "TIMESTAMP_NS":
            texts = [text and text.removesuffix("Z") for text in texts]
        pairs = pa.table({"given": cells, "written": pa.array(texts, pa.string())})
        query = f"SELECT written FROM pairs WHERE given::{sql} IS DISTINCT FROM written::{sql}"
        assert duckdb.from_arrow(pairs).query("pairs", query).fetchall() == [], name


@pytest.mark.parametrize("output", ["csv", "xlsx", "arff"])
@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_every_type_keeps_its_values_as_cells(predicted, tmp_path, write, output):
    write(TABLE, tmp_path / "t")
    written = cell_texts(path := predicted(tmp_path / "t", output))
    for name in COLUMNS:
        assert_same(name, written[name], path)


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_every_type_stays_itself_in_parquet(predicted, tmp_path, write):
    write(TABLE, tmp_path / "t")
    parquet.write_table(TABLE, tmp_path / "direct.parquet")
    written = duckdb.sql(f"SELECT * EXCLUDE predicted FROM '{predicted(tmp_path / 't', 'parquet')}'")
    direct = duckdb.sql(f"FROM '{tmp_path}/direct.parquet'")
    assert (written.types, written.except_(direct).aggregate("count(*)").fetchall()) == (direct.types, [(0,)])


def test_types_that_parquet_may_lack_pass_through(predicted, tmp_path):
    view = pa.array(["007", None], pa.string_view())
    mixed = pa.UnionArray.from_sparse(pa.array([0, 1], "int8"), [pa.array([1, 2]), pa.array(["a", "b"])])
    feather.write_feather(pa.table({"x": [1, 2], "mixed": mixed, "view": view}), tmp_path / "t")
    written = cell_texts(predicted(tmp_path / "t", "csv"))
    assert (list(map(json.loads, written["mixed"])), written["view"]) == ([1, "b"], ["007", None])


@pytest.mark.parametrize("output", ["parquet", "xlsx", "arff"])
def test_typed_numbers_and_moments_keep_their_digits(predicted, tmp_path, output):
    names = [
        "int64",
        "uint64",
        "decimal 38 0",
        "decimal 9 2",
        "moment ms",
        "moment us",
        "moment ns",
        "zoned",
        "time ns",
    ]
    parquet.write_table(TABLE.select(["x", *names]), tmp_path / "t")
    predicted(tmp_path / "t", "csv").rename(tmp_path / "t.csv")
    written = cell_texts(path := predicted(tmp_path / "t.csv", output))
    for name in names:
        assert_same(name, written[name], path)
    assert output != "parquet" or parquet.read_schema(path).field("moment us").type == pa.timestamp("us")
