"""The speed and memory of `predict`, and of loading Parquet, beside pyarrow's own. Linux only.

python benchmarks/tables.py [--rows 500000] [--memory-rows 10000000]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

import numpy as np
import pyarrow
from pyarrow import csv, parquet
from tabulate import tabulate

from pyweka_moea import load
from pyweka_moea.formats.saving import save_table

TURNS = 3
COPY = """
import sys, pyarrow, pyarrow.csv as csv
pyarrow.set_cpu_count(1)
csv.write_csv(csv.read_csv(sys.argv[1], csv.ReadOptions(use_threads=False)), sys.argv[2])
"""
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def applicants(n_rows):
    """Ten measurements, five counts, five columns of labels and a class. One cell in fifty is missing."""
    generator = np.random.default_rng(1)
    columns = {f"x{i}": generator.normal(0, 100, n_rows).round(2) for i in range(10)}
    columns |= {f"n{i}": generator.poisson(10 * i + 2, n_rows) for i in range(5)}
    columns |= {f"c{i}": generator.choice(["own", "rent", "with parents", "other"], n_rows) for i in range(5)}
    score = sum(columns[f"x{i}"] for i in range(4)) / 150 + (columns["n0"] > 2) + (columns["c0"] == "rent") - 2
    table = {name: pyarrow.array(values, mask=generator.random(n_rows) < 0.02) for name, values in columns.items()}
    return pyarrow.table(table | {"bad": np.where(generator.logistic(size=n_rows) < score, "yes", "no")})


def measured(*arguments):
    """The CPU seconds and peak megabytes of a whole Python process."""
    command = [sys.executable, "-c", MEASURE, sys.executable, *arguments]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def predict(data, output):
    return measured("-m", "pyweka_moea", "predict", "card.json", data, "--probabilities", "-o", output)


def scoring_speed(table):
    csv.write_csv(table, "quoted.csv")
    save_table(load("quoted.csv"), "table.csv")
    save_table(load("table.csv"), "table.arff")
    parquet.write_table(table, "table.parquet")
    jobs = [("table.csv", "out.csv"), ("quoted.csv", "out.csv"), ("table.arff", "out.arff"), ("table.csv", "out.arff")]
    jobs.append(("table.parquet", "out.parquet"))
    turns = [
        [measured("-c", COPY, "table.csv", "out.csv")[0], *(predict(*job)[0] for job in jobs)] for _ in range(TURNS)
    ]
    seconds = np.median(turns, axis=0)
    names = ["pyarrow's copy", *(f"{data} to {output}" for data, output in jobs)]
    rows = zip(names, seconds, seconds / seconds[0], strict=True)
    print(tabulate(rows, [f"{len(table):,} rows", "CPU seconds", "Ratio"], "github", floatfmt=".2f"), flush=True)


def scoring_memory(n_rows, n_written):
    with open("table.csv", "rb") as rows, open("long.csv", "wb") as long:
        long.write(header := rows.readline())
        for _ in range(n_rows // n_written):
            rows.seek(len(header))
            shutil.copyfileobj(rows, long)
    for name, count in (("table.csv", n_written), ("long.csv", n_rows)):
        seconds, peak = predict(name, "out.csv")
        print(f"predict, {count:,} rows: {peak:.0f} MB at the peak, {seconds:.0f} CPU seconds", flush=True)


def loading_speed(n_rows):
    parquet.write_table(applicants(n_rows), "million.parquet")

    def seconds(read):
        began = time.process_time()
        read("million.parquet")
        return time.process_time() - began

    turns = [(seconds(parquet.read_table), seconds(load)) for _ in range(TURNS + 2)]
    theirs, ours = map(statistics.median, zip(*turns, strict=True))
    print(f"Parquet, {n_rows:,} rows: pyarrow {theirs:.2f} s, load {ours:.2f} s, ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--memory-rows", type=int, default=10_000_000, help="0 leaves this part out")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    pyarrow.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        csv.write_csv(applicants(5000), "training.csv")
        measured("-m", "pyweka_moea", "fit", "training.csv", "-l", "scorecard", "-o", "card.json")
        loading_speed(2 * options.rows)
        scoring_speed(applicants(options.rows))
        if options.memory_rows:
            scoring_memory(options.memory_rows, options.rows)
