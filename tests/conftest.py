import os
import tempfile
from typing import NamedTuple

import pytest

from pyweka_moea.cli.main import main

pytest_plugins = ["page_fixtures"]

# Weka would otherwise read and write the user's own wekafiles.
_weka_home = tempfile.TemporaryDirectory()
os.environ["WEKA_HOME"] = _weka_home.name


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return Ran(status, out, "".join(line for line in err.splitlines(True) if "compiling" not in line))

    return run
