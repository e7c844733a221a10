"""Wall time of whole commands, with an empty cache and a warm one, beside those of another checkout.

Where the other checkout lacks a learner, its columns time its default learner.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from pyweka_moea.learners.registry import BY_NAME

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "arff" / "breast-cancer.arff"
TURNS = 5  # the checkouts take turns, and the median counts, since a shared machine's speed drifts


def timed(checkout, *arguments, **environment):
    """Seconds and output, or None for a command that this checkout refuses."""
    command, began = [sys.executable, "-m", "pyweka_moea", *arguments], time.perf_counter()
    variables = os.environ | {"PYTHONPATH": str(checkout)} | environment
    ran = subprocess.run(command, cwd=checkout, capture_output=True, env=variables, check=checkout == ROOT)
    return None if ran.returncode else (time.perf_counter() - began, ran.stdout)


def first_and_warm(checkout, *arguments):
    with tempfile.TemporaryDirectory() as cache:
        runs = [timed(checkout, *arguments, NUMBA_CACHE_DIR=cache) for _ in ("first", "warm")]
    if None in runs and "-l" in arguments:
        return first_and_warm(checkout, *arguments[: arguments.index("-l")])
    return [run and run[0] for run in runs]


def medians(checkouts, arguments):
    """The first and the warm seconds of each checkout."""
    turns = [
        [seconds for checkout in checkouts for seconds in first_and_warm(checkout, *arguments)]
        for _ in range(1 if "evaluate" in arguments else TURNS)
    ]
    return [None if None in column else statistics.median(column) for column in zip(*turns, strict=True)]


def table_9():
    timed(ROOT, "fit", DATA, "-l", "enora")
    (one, table), (two, other) = (timed(ROOT, "reproduce", "--only", "9", "--jobs", jobs) for jobs in "12")
    print(f"Table 9: {one:.0f} s with one worker, {two:.0f} s with two ({one / two:.2f} x); equal: {table == other}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="the folder of another checkout, such as a release's")
    parser.add_argument("--only", help="run only the commands that hold this text, such as `hider` or `Table 9`")
    options = parser.parse_args()
    checkouts = {"": ROOT} | ({"Other, ": options.other.resolve()} if options.other else {})
    commands = {"--help": ["--help"]} | {f"fit -l {name}": ["fit", DATA, "-l", name] for name in BY_NAME}
    commands["evaluate"] = ["evaluate", DATA]
    rows = [
        [title, *medians(checkouts.values(), arguments)]
        for title, arguments in commands.items()
        if (options.only or "") in title
    ]
    headers = ["Seconds", *(f"{prefix}{state}".capitalize() for prefix in checkouts for state in ("first", "warm"))]
    print(tabulate(rows, headers, "github", floatfmt=".2f", missingval="-"), flush=True)
    if (options.only or "") in "Table 9":
        table_9()
