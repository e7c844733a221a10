"""Fuzzes the CSV and TSV reader, whose layout and typing workbooks share: python fuzz/sheets.py -max_total_time=600"""

import sys
from pathlib import Path

sys.path.append(sys.path.pop(0))  # arff.py here must not hide the library of that name

from tables import FIXTURES, Reading, read_and_write, run  # noqa: E402

from pyweka_moea.data.dataset import Attribute  # noqa: E402

KNOWN = [Attribute("a", "numeric", unit="clock"), Attribute("b", "date"), Attribute("c", "nominal", ("NA", "x"))]
READINGS = [
    Reading(),
    Reading(encoding="utf-8"),
    Reading(encoding="utf-8", decimal=",", missing=["?", "-9"]),
    Reading(encoding="utf-8", nominal=["b"], numeric=["a"], header=1),
    Reading(encoding="utf-8", known=KNOWN, needed={"a", "b"}),
    Reading(encoding="latin-1", class_name="x0", header=0),
]
SEEDS = [
    'sep=;\nTitle;;\na;b;c\nkg;-;-\n1.234,5;31.01.2024;NA\n(2);01.02.2024;\'x\'\n3-;;"y"""\n4;none;=1\nTotal;;\n',
    'a,b,c,d\n8:30 PM,2024Q1,1 days 02:00:00,€ 5\n25:00:01.5,2024Q2,-1 days,"1,234"\n# note\n',
    'a b c\n"1" 2024-03 2024-01-02T03:04:05+09:00 TRUE\n"2" 2024-05 0001-01-01 true\n"3" ? 9999-12-31 inf\n',
]


def one_input(folder: Path, content: bytes) -> None:
    """The first byte chooses the options."""
    (folder / "table.csv").write_bytes(content[1:])
    read_and_write(folder / "table.csv", READINGS[sum(content[:1]) % len(READINGS)])


if __name__ == "__main__":
    files = [path.read_bytes()[:200].rpartition(b"\n")[0] for path in (FIXTURES / "real-tables").glob("*.csv")]
    typed = [bytes([choice]) + text.encode() for text in SEEDS for choice in range(len(READINGS))]
    run(one_input, typed + [b"\1" + content for content in files])
