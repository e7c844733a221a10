"""Runs pyweka-moea from a clone, setting up .venv the first time.

python3 run.py evaluate arff/iris.arff    any pyweka-moea command
python3 run.py test                       the tests; further arguments go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(for_tests: bool) -> None:
    """A stamp records what was installed, so that later runs start at once."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-tests" if for_tests else "installed")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up .venv; this happens once.", file=sys.stderr, flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    # An older wheel serves better than the newest source, which may need a compiler and LLVM.
    command = [str(PYTHON), "-m", "pip", "install", "--prefer-binary", "--editable", ".[test]" if for_tests else "."]
    pip = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if pip.returncode:
        sys.exit(f"{pip.stdout[-3000:]}\npip could not install the project.")
    stamp.write_text(wanted)
    (ENVIRONMENT / "installed").write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pyweka-moea needs Python 3.11 or later.")
    testing = arguments[:1] == ["test"]
    install(testing)
    if testing:
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest", "-n", "2", *arguments[1:]] if testing else ["pyweka_moea", *arguments])]
    return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
