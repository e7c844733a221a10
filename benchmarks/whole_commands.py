"""Wall time of whole commands: start-up, the first compilation, and the first paper's Table 9."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

DATA = "arff/breast-cancer.arff"


def seconds(*arguments, repeats=1, **environment):
    times = []
    for _ in range(repeats):
        start, command = time.perf_counter(), [sys.executable, "-m", "pyweka_moea", *arguments]
        output = subprocess.run(command, check=True, capture_output=True, env=os.environ | environment).stdout
        times.append(time.perf_counter() - start)
    return np.median(times), output


if __name__ == "__main__":
    print(f"--help: {seconds('--help', repeats=5)[0]:.2f} s")
    for learner in ("rulelist", "memetic", "enora", "hider"):
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (seconds("fit", DATA, "-l", learner, repeats=n, NUMBA_CACHE_DIR=cache)[0] for n in (1, 3))
        print(f"fit -l {learner}: {cold:.1f} s the first time, then {warm:.2f} s", flush=True)
    seconds("fit", DATA, "-l", "enora")
    (one, table), (two, other) = (seconds("reproduce", "--only", "9", "--jobs", jobs) for jobs in "12")
    print(f"Table 9: {one:.0f} s with one worker, {two:.0f} s with two ({one / two:.2f} x); equal: {table == other}")
