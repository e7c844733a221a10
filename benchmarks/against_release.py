"""Default fits of this checkout beside those of another, such as release 0.1.1's. Each runs in a process of its own."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEVENTEEN, STANDARD_TWENTY, by_dataset, geometric_mean, parser, paths, show, table

import pyweka_moea as moea

LEARNERS = {
    "rulelist": lambda: moea.RuleListClassifier(n_jobs=1),
    "hider": moea.HiderClassifier,
    **{
        name: lambda n=name: moea.VotingRulesClassifier(algorithm=n, n_jobs=1) for name in ("memetic", "enora", "nsga2")
    },
}
PAPER_SETS = ["breast-cancer", "car", "diabetes", "tic-tac-toe", "vote"]
TURNS = 3  # the checkouts take turns, and the median counts, since a shared machine's speed drifts


def seconds(learner, X, y, clock=time.process_time):
    start = clock()
    learner.fit(X, y)
    return clock() - start


def planted(n_rows, n_columns):
    """Three rules over five of the columns, and a tenth of the labels flipped."""
    generator = np.random.default_rng(1)
    x = generator.random((n_columns, n_rows))
    rules = ((x[0] > 0.7) & (x[1] < 0.5)) | ((x[2] < 0.2) & (x[3] > 0.3)) | (x[4] > 0.9)
    return pd.DataFrame(x.T, copy=False).add_prefix("x"), rules ^ (generator.random(n_rows) < 0.1)


def small(folder):
    figures = {}
    for name, new in LEARNERS.items():
        files = paths(folder, STANDARD_TWENTY + SEVENTEEN if name in ("rulelist", "hider") else PAPER_SETS)
        new().fit(*table(files[0]).to_pandas())
        times = [seconds(new(), *table(path).to_pandas()) for path in files]
        figures[f"{name}, CPU s, geometric mean of {len(files)} sets"] = np.exp(np.log(times).mean())
    return figures


def shapes(folder):
    moea.RuleListClassifier().fit(*planted(100, 5))
    fitted = moea.RuleListClassifier(n_jobs=2)
    figures = {"a million by 20, wall s on two cores": seconds(fitted, *planted(10**6, 20), time.perf_counter)}
    figures["its training accuracy, %"] = 100 * fitted.model_.training_accuracy
    figures["its peak memory, GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    figures["200 by 20,000, CPU s"] = seconds(LEARNERS["rulelist"](), *planted(200, 20_000))
    X, y = planted(20_000, 5)
    figures["20,000 by 5, CPU s"] = seconds(LEARNERS["rulelist"](), X, y)
    X["town"] = np.random.default_rng(2).integers(5000, size=len(y)).astype(str)
    figures["the same with a column of 5,000 labels, CPU s"] = seconds(LEARNERS["rulelist"](), X, y)
    return figures


def held_out(folder):
    """3 x 10-fold. It resumes from the temporary folder: after changing a learner, delete the results there."""
    output = Path(tempfile.gettempdir(), f"rulelist-{moea.__version__}.arff")
    frame = moea.Experiment(paths(folder, STANDARD_TWENTY + SEVENTEEN), ["rulelist"]).run(output).to_pandas()
    correct, size = (by_dataset(frame, measure)["rulelist"] for measure in ("Percent_correct", "Conditions"))
    figures = {"twenty, %": correct[STANDARD_TWENTY].mean(), "seventeen, %": correct[SEVENTEEN].mean()}
    return figures | {"all 37, %": correct.mean(), "all 37, conditions": geometric_mean(size)}


PARTS = {part.__name__: part for part in (small, shapes, held_out)}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("other", help="the other checkout's folder, or - to measure only the package that imports")
    arguments.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    chosen = arguments.parse_args()
    warnings.simplefilter("ignore")
    for part in chosen.parts or PARTS:
        if chosen.other == "-":
            print(json.dumps(PARTS[part](chosen.data)))
            continue
        runs, command = {"this": [], "other": []}, [sys.executable, __file__, chosen.data, "-", part]
        for _ in range(1 if part == "held_out" else TURNS):
            for title, checkout in (("this", Path(__file__).parents[1]), ("other", chosen.other)):
                printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(checkout)})
                runs[title].append(json.loads(printed))
        medians = {title: pd.DataFrame(figures).median() for title, figures in runs.items()}
        show(pd.DataFrame(medians).eval("ratio = this / other"), 3)
