"""What the two table fuzzers share. A file must be read and written back, or be refused with an InputError."""

import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyweka_moea"]):
    from pyweka_moea import limits
    from pyweka_moea.errors import InputError, InputWarning
    from pyweka_moea.formats.arff import blocks  # noqa: F401  (the reader imports it late)
    from pyweka_moea.formats.loading import opened
    from pyweka_moea.formats.options import Reading
    from pyweka_moea.formats.originals import original_of

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
limits.MAX_CELLS = 1_000_000  # a few sparse rows can stand for a table that takes minutes


def read_and_write(path: Path, reading: Reading) -> None:
    try:
        with opened(path, reading) as table:
            original = original_of(table)
    except InputError:
        return
    assert all(len(column) == len(table.data) for column in table.data.columns)
    ("".join(original.arff_lines()) + "".join(original.csv_lines(","))).encode()


def run(one_input: Callable[[Path, bytes], None], seeds: list[bytes]) -> None:
    """Arguments go to libFuzzer, such as -max_total_time=600."""
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", InputWarning)
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    (folder / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (folder / "corpus" / str(number)).write_bytes(seed)
    arguments = [sys.argv[0], "-max_len=600", "-timeout=30", *sys.argv[1:]]
    is_replay = any(not argument.startswith("-") for argument in sys.argv[1:])
    atheris.Setup(arguments + [str(folder / "corpus")] * (not is_replay), lambda content: one_input(folder, content))
    try:
        atheris.Fuzz()
    finally:
        shutil.rmtree(folder)
