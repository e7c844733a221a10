"""Fuzzes the ARFF and KEEL reader: python fuzz/arff.py -max_total_time=600"""

import sys
from pathlib import Path

sys.path.append(sys.path.pop(0))  # this file must not hide the library named arff

from tables import FIXTURES, Reading, read_and_write, run  # noqa: E402

from pyweka_moea.formats.arff import reader  # noqa: E402

DATES = b"""@relation r
@attribute a date "EEE, d MMM yyyy h:mm a Z"
@attribute b date yyyyDDD'T'kk.SSSXXX
@attribute c relational
@attribute d real {2}
@end c
@data
'Mon, 4 Mar 2019 12:30 AM +0530',2019123T24.5+01:00,'1\\n2',{3}
"""


def one_input(folder: Path, content: bytes) -> None:
    """The length chooses between Arrow and the tokenizer, and whether the encoding is detected."""
    reader.SMALL_FILE_CHARACTERS = 0 if len(content) % 2 else 1 << 18
    (folder / "table.arff").write_bytes(content)
    read_and_write(folder / "table.arff", Reading(encoding="latin-1" if len(content) % 7 else None))


if __name__ == "__main__":
    files = [*(FIXTURES / "arff-forms").glob("*.arff"), *(FIXTURES / "real-tables").glob("*.dat")]
    run(one_input, [DATES, *(path.read_bytes() for path in files)])
