"""The README's first command in a fresh clone with empty caches, beside pip installing the same. POSIX only."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
PYTHON = os.path.realpath(sys.executable)  # outside any environment


def seconds(folder, *commands):
    """Wall and CPU time, with nothing on the path but the system's own programs."""
    caches = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "NUMBA_CACHE_DIR": "numba"}
    variables = {name: str(folder / "caches" / cache) for name, cache in caches.items()}
    variables |= {"PATH": "/usr/bin:/bin", "HOME": str(Path.home())}
    began, before = time.perf_counter(), os.times()
    for command in commands:
        subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - began, used


def clone(folder):
    subprocess.run(["git", "clone", "--quiet", ROOT, folder], check=True)
    return folder


if __name__ == "__main__":
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    first = shlex.split(re.search(r"^python3 run\.py (.*)", readme, re.MULTILINE)[1])
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = clone(Path(scratch, "ours")), clone(Path(scratch, "pip"))
        rows = [["run.py, first time", *seconds(ours, [PYTHON, "run.py", *first])]]
        rows.append(["run.py, second time", *seconds(ours, [PYTHON, "run.py", *first])])
        with_pip = [
            [PYTHON, "-m", "venv", ".venv"],
            [".venv/bin/python", "-m", "pip", "install", "--prefer-binary", "--editable", "."],
            [".venv/bin/python", "-m", "pyweka_moea", *first],
        ]
        rows.append(["pip, then the command", *seconds(theirs, *with_pip)])
    print(tabulate(rows, ["", "Seconds", "CPU seconds"], "github", floatfmt=".1f"))
