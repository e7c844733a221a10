"""Sends `compare` SIGTERM, SIGINT or SIGKILL at seeded moments, and checks what is left and that it resumes."""

import argparse
import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from pyweka_moea import load_results

DATA = Path(__file__).resolve().parents[1] / "arff" / "iris.arff"
SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGKILL)
PYTHON_START_SECONDS = 0.3  # before the program's first line, Ctrl-C is the interpreter's to answer


def start(folder):
    """With only this environment's programs on the PATH, as in a slim container."""
    command = [sys.executable, "-m", "pyweka_moea", "compare", DATA, "-l", "J48", "-l", "ZeroR", "--runs", "2"]
    return subprocess.Popen(
        [*command, "--jobs", "2", "-o", "results.arff"],
        cwd=folder,
        env=os.environ | {"PATH": str(Path(sys.executable).parent)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finish(folder):
    process = start(folder)
    errors = process.communicate(timeout=300)[1]
    assert (process.returncode, errors) == (0, ""), errors
    frame = load_results(Path(folder, "results.arff")).to_pandas()
    return frame.drop(columns=[name for name in frame if "time" in name.lower()])


def stored(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/results.arff.store?mode=rw", uri=True)) as db:
        return set(db.execute("SELECT id, measures FROM folds"))
    return set()


def survivors(session):
    def belongs(process):
        with suppress(OSError, psutil.Error):
            return os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 10
    while (left := list(filter(belongs, psutil.process_iter()))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def kill_and_resume(number, seconds, expected):
    """Half the blows fall by the clock, mostly on the start; half when some count of folds is stored."""
    draw, blow = random.Random(number), SIGNALS[number % 3]
    to_group = draw.random() < 0.5  # as from a terminal or a scheduler, or else as from `kill`
    with tempfile.TemporaryDirectory() as folder:
        process = start(folder)
        if number % 2:
            time.sleep(draw.uniform(PYTHON_START_SECONDS, seconds))
        else:
            count = draw.randrange(1, len(expected))
            while len(stored(folder)) < count and process.poll() is None:
                time.sleep(0.01)
        before, sent = stored(folder), time.monotonic()
        with suppress(ProcessLookupError):
            (os.killpg if to_group else os.kill)(process.pid, blow)
        errors = process.communicate(timeout=60)[1]
        took = time.monotonic() - sent
        assert not survivors(process.pid)
        assert not list(Path(folder).glob("hs_err*"))
        finished = Path(folder, "results.arff").exists()
        assert finished or process.returncode == (-blow if blow == signal.SIGKILL else 128 + blow), errors
        assert blow == signal.SIGKILL or all(line.startswith("pyweka-moea: ") for line in errors.splitlines()), errors
        assert finish(folder).equals(expected)
        assert before <= stored(folder)
    target = "group" if to_group else "process"
    return f"{blow.name} to the {target} at {len(before)} folds: status {process.returncode}, all gone in {took:.2f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=20)
    count, began = parser.parse_args().count, time.monotonic()
    with tempfile.TemporaryDirectory() as unbroken:
        expected = finish(unbroken)
    seconds = time.monotonic() - began
    for number in range(count):
        print(kill_and_resume(number, seconds, expected), flush=True)
    print(f"All {count} left no process and no crash log, and resumed to equal results.")
