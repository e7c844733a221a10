"""CPU time to encode a table for a search, and to predict one row, beside another checkout such as release 0.1.1.

python benchmarks/tables.py [OTHER_CHECKOUT]
"""

import json
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

SHAPES = {
    "1,000 x 20": (1000, 20),
    "1,000,000 x 20": (1_000_000, 20),
    "200 x 20,000": (200, 20_000),
    "200,000 x 5, one with 50,000 labels": (200_000, 5),
}


def table(n_rows, n_columns):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(n_rows, n_columns))).add_prefix("x")
    return X, (X["x0"] + X["x1"] * X["x2"] + generator.normal(size=n_rows) / 2 > 0).to_numpy()


def best_seconds(work, repeats, calls=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append((time.process_time() - start) / calls)
    return min(times)


def encoding(name):
    from pyweka_moea.data.dataset import Attribute, Dataset

    try:
        from pyweka_moea.formats.frames import from_table
        from pyweka_moea.learners.encoding.training import prepare
    except ImportError:  # release 0.1.1
        from pyweka_moea.data.frames import from_table
        from pyweka_moea.learners.training import prepare

    X, y = table(*SHAPES[name])
    if "labels" in name:
        X["x4"] = [f"v{code}" for code in np.random.default_rng(1).integers(0, 50_000, len(X))]

    def encode():
        inputs, target = from_table(X), Attribute("y", "nominal", ("a", "b"))
        prepare(
            Dataset("", (*inputs.attributes, target), (*inputs.columns, y.astype(np.int32)), inputs.weights), "fine"
        )

    seconds = best_seconds(encode, 5 if X.size <= 1e6 else 1)
    tracemalloc.start()
    encode()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {f"encode {name}, ms": 1000 * seconds, f"encode {name}, peak MB": peak / 2**20}


def prediction(n_columns):
    from pyweka_moea import RuleListClassifier

    X, y = table(1000, n_columns)
    X.iloc[:, 20:] = 0.0  # so that the same model is found at each width
    figures = {}
    for kind, rows in (("DataFrame", X), ("array", X.to_numpy())):
        fitted, row = RuleListClassifier(effort=0.1, n_jobs=1).fit(rows, y), rows[:1]
        seconds = best_seconds(lambda fitted=fitted, row=row: fitted.predict(row), 3, 5)
        figures[f"predict one row of {n_columns:,}, {kind}, ms"] = 1000 * seconds
    return figures


def measured_in(checkout):
    environment = os.environ | {"PYTHONPATH": str(Path(checkout).resolve())}
    return json.loads(subprocess.check_output([sys.executable, __file__, "--here"], env=environment))


if __name__ == "__main__":
    if sys.argv[1:] == ["--here"]:
        warnings.simplefilter("ignore")
        parts = [*map(encoding, SHAPES), prediction(20), prediction(2000)]
        print(json.dumps({name: figure for part in parts for name, figure in part.items()}))
    else:
        checkouts = {"this": Path(__file__).parents[1], **{path: path for path in sys.argv[1:]}}
        print(pd.DataFrame({name: measured_in(path) for name, path in checkouts.items()}).round(2).to_string())
