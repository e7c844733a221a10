import gzip
import json

import numpy as np
import pytest
from helpers import FIXTURES, NASTY, arff, read_by_weka, rows_of

from pyweka_moea import InputError, InputWarning, limits, load
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.formats.arff import blocks as arff_blocks
from pyweka_moea.formats.arff import reader as arff_reader
from pyweka_moea.formats.arff.header import Field
from pyweka_moea.formats.saving import save_table

FORMS = FIXTURES / "arff-forms"
DATES = {
    "yyyy-MM-dd": ["2019-03-04", "1969-12-31", "2020-2-9"],
    "dd/MM/yy HH:mm": ["04/03/19 08:30", "31/12/99 23:59"],
    "yyyyMMddHHmmss": ["20190304083001"],
    "EEE, d MMM yyyy h:mm a Z": ["Mon, 4 Mar 2019 12:30 AM +0530", "Tue, 5 March 2019 1:05 PM -0800"],
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX": ["2019-03-04T08:30:00.125Z", "2019-03-04T08:30:00.5+01:00"],
}


@pytest.fixture(params=["tokenizer", "arrow"], autouse=True)
def reader(request, monkeypatch):
    if request.param == "arrow":
        monkeypatch.setattr(arff_reader, "SMALL_FILE_CHARACTERS", 0)
        monkeypatch.setattr(arff_reader, "BLOCK_CHARACTERS", 60)


@pytest.mark.parametrize("reading", sorted(FORMS.glob("*.json")), ids=lambda path: path.stem)
def test_each_form_gives_its_reading(reading):
    expected, data = json.loads(reading.read_text(encoding="utf-8")), load(reading.with_suffix(".arff"))
    found = [(a.name, a.kind, list(a.values) if a.kind == "nominal" else None) for a in data.attributes]
    assert found == [(a["name"], a["type"], a["values"]) for a in expected["attributes"]]
    assert (rows_of(data), data.weights.tolist()) == (expected["rows"], expected["weights"])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("duplicate-label", "line 3: 'soil' declares the value 'clay' twice"),
        ("empty-field", "line 6: the row has 2 values for 3"),
        ("short-row", "line 7: the row has 2 values for 3"),
        ("undeclared-label", "line 7: 'peat' is not among"),
        ("unknown-type", "line 3: 'soil' has the unknown type"),
    ],
)
def test_a_malformed_form_names_its_line_and_cause(name, message):
    with pytest.raises(InputError, match=f"{name}.arff, {message}"):
        load(FORMS / f"{name}.arff")


def random_arff(generator):
    def one_of(*options):
        return options[generator.integers(len(options))]

    def spelt(text):
        if text.isalnum() and generator.random() < 0.7:
            return text
        quote = one_of("'", "'", '"')
        escaped = text.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", one_of("\\n", "\\012"))
        return quote + escaped + quote

    labels = ["a", "B2", "wet sand", *generator.choice(NASTY, 3, replace=False)][: one_of(2, 3, 6)]
    pattern, tidy = one_of(*DATES), generator.random() < 0.6
    kinds = {
        one_of("numeric", "REAL", "Integer"): lambda: one_of(
            "1", "-.5", "+2.", "1e-3", "0.1", "7d", "NaN", "-Infinity", "0x1.8p1", "-0x1p9999"
        ),
        "real": lambda: repr(generator.normal()),
        "{" + one_of(",", " , ", " ").join(map(spelt, labels)) + "}": lambda: spelt(one_of(*labels)),
        "string": lambda: spelt(one_of("", *labels)),
        f'date "{pattern}"': lambda: spelt(one_of(*DATES[pattern])),
    }
    declared = [one_of(*kinds) for _ in range(generator.integers(1, 5))]
    lines = ["% a comment", f"@RELATION {spelt('a b')}"]
    lines += [f"@attribute\t{spelt(f'{one_of(*labels)}{i}')} {kind} % note" for i, kind in enumerate(declared)]
    lines.append(one_of("@data", "@DATA"))
    separator = one_of(",", ",", ", ", "\t", " ")
    for number in range(12):
        cells = ["?" if number and generator.random() < 0.15 else kinds[kind]() for kind in declared]
        if number and not tidy and generator.random() < 0.3:
            lines.append("{" + ",".join(f"{i} {c}" for i, c in enumerate(cells) if generator.random() < 0.6) + "}")
        else:
            lines.append(separator.join(cells))
        lines[-1] += "" if tidy else one_of("", "", ",{2.5}", " % why, then", "\n", ",")
    return one_of("\n", "\r\n").join(lines) + one_of("", "\n")


@pytest.mark.slow
def test_random_files_read_as_weka_reads_them(tmp_path):
    for seed in range(250):
        path = tmp_path / f"{seed}.arff"
        path.write_bytes(random_arff(np.random.default_rng(seed)).encode())
        data = load(path)
        assert ([a.name for a in data.attributes], rows_of(data), data.weights.tolist()) == read_by_weka(path), seed


@pytest.mark.slow
def test_weka_reads_back_what_we_write(tmp_path):
    texts = (*NASTY, "", "\x01\x1a", "@data", "\r", "a\u2028b")
    n = len(texts)
    attributes = [Attribute(text + "!", "nominal", texts) for text in texts]
    attributes += [Attribute("?", "string", texts), Attribute("{n}", "numeric"), Attribute("when", "date")]
    numbers = np.resize([0.1, 1e-300, 1e22, np.inf, -np.inf, np.nan, 1 / 3], n)
    columns = [*(np.arange(n, dtype=np.int32) - index % 2 for index in range(n + 1)), numbers]
    columns.append(np.resize([0.0, -1.0, 1551688200125.0, np.nan], n))
    data = Dataset("it's 100%", tuple(attributes), tuple(columns), np.arange(n) / 2)
    save_table(data, path := tmp_path / "out.arff")
    assert read_by_weka(path) == ([a.name for a in attributes], rows_of(data), data.weights.tolist())
    assert (load(path).name, rows_of(load(path))) == (data.name, rows_of(data))


def test_gzip_and_utf16_read_like_the_plain_file(tmp_path):
    text = (FORMS / "utf8.arff").read_text(encoding="utf-8")
    (tmp_path / "a.arff.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "b.arff").write_bytes(text.encode("utf-16"))
    assert (
        rows_of(load(tmp_path / "a.arff.gz"))
        == rows_of(load(tmp_path / "b.arff"))
        == rows_of(load(FORMS / "utf8.arff"))
    )
    (tmp_path / "cut.arff.gz").write_bytes(gzip.compress(text.encode())[:-12])
    with pytest.raises(InputError, match="cut.arff.gz: cannot read"):
        load(tmp_path / "cut.arff.gz")


def test_a_fault_far_into_a_file_names_its_line(tmp_path):
    lines = arff("iris").read_text().splitlines()
    lines[120] = "5.1,x,1.4,0.2,Iris-setosa"
    (tmp_path / "a.arff").write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 121: attribute 'sepalwidth': 'x' is not a number"):
        load(tmp_path / "a.arff")


@pytest.mark.slow
def test_one_surplus_value_is_dropped_as_in_weka_but_not_silently(tmp_path):
    (path := tmp_path / "a.arff").write_text("@relation r\n@attribute a real\n@data\n1\n2,3\n")
    with pytest.warns(InputWarning, match="line 5"):
        assert rows_of(load(path)) == read_by_weka(path)[1] == [[1.0], [2.0]]


def test_plain_rows_do_take_the_quick_path():
    fields = [Field("x", "numeric"), Field("y", "nominal", ("a", "b, c"))]
    numbers, codes = arff_blocks.read_plain_block("1.5,a\n?,'b, c'\n2,?\n", fields).columns
    np.testing.assert_array_equal([numbers, codes], [[1.5, np.nan, 2], [0, 1, -1]])


def test_a_table_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="limit of 100 cells"):
        load(arff("iris"))
