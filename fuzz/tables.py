"""What the two table fuzzers share. A file must be read and written back, or be refused with an InputError."""

import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyweka_moea"]):
    from pyweka_moea import limits
    from pyweka_moea.errors import InputError, InputWarning
    from pyweka_moea.formats.loading import opened, read_file
    from pyweka_moea.formats.options import Reading
    from pyweka_moea.formats.originals import Stack
    from pyweka_moea.formats.saving import save_stack

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
limits.MAX_CELLS = 1_000_000  # a few sparse rows can stand for a table that takes minutes


def read_and_write(path: Path, reading: Reading) -> None:
    with suppress(InputError), closing(Stack()) as stack:
        data = read_file(path, reading)
        assert all(len(column) == len(data) for column in data.columns)
        with opened(path, reading) as file:
            for part, columns in file.parts(with_kinds=True):
                stack.add(part, columns, [])
        assert stack.n_rows == len(data)
        for suffix in (".arff", ".csv", ".parquet"):
            save_stack(stack, path.with_name("written" + suffix))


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
