"""Reads dense ARFF files of 100 MB with our reader and with Weka's loader, each in a fresh process."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import show

OURS = """
import sys, time
from pyweka_moea import load
def peak(): return int(next(l for l in open("/proc/self/status") if l.startswith("VmHWM")).split()[1]) / 1024
start = time.perf_counter()
data = load(sys.argv[1])
print(time.perf_counter() - start, peak(), sum(c.nbytes for c in (*data.columns, data.weights)) / 2**20)
"""
WEKAS = """
import sys, time
from pyweka_moea.weka.jvm import java
loader = java("weka.core.converters.ArffLoader")()
start = time.perf_counter()
loader.setSource(java("java.io.File")(sys.argv[1]))
loader.getDataSet()
print(time.perf_counter() - start)
"""
LABELS = ["low", "medium", "'very high'", "'low, falling'"]


def write(path, n_numeric, n_nominal, labels):
    generator = np.random.default_rng(1)
    with open(path, "w") as file:
        file.write("@relation r\n" + "".join(f"@attribute x{i} numeric\n" for i in range(n_numeric)))
        file.write("".join(f"@attribute n{i} {{{','.join(labels)}}}\n" for i in range(n_nominal)) + "@data\n")
        while file.tell() < 100e6:
            numbers = generator.normal(0, 100, (20_000, n_numeric)).round(4).astype(str)
            cells = np.hstack([numbers, generator.choice(labels, (20_000, n_nominal))])
            cells[generator.random(cells.shape) < 0.01] = "?"
            file.writelines(",".join(row) + "\n" for row in cells.tolist())


def figures(script, path):
    runs = [subprocess.check_output([sys.executable, "-c", script, path], text=True).split() for _ in range(3)]
    return np.median(np.array(runs, float), axis=0)


if __name__ == "__main__":
    shapes = {"numeric": (20, 1, LABELS[:2]), "mixed": (10, 10, LABELS[:3]), "nominal": (0, 20, LABELS[:3])}
    shapes["mixed, commas in labels"] = (10, 10, LABELS)
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in shapes.items():
            write(path := Path(folder, "table.arff"), *shape)
            rows[name] = [*figures(OURS, path), *figures(WEKAS, path)]
    show(pd.DataFrame(rows, ["seconds", "peak MB of the process", "table MB", "Weka's seconds"]).T)
