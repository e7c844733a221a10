"""What the benchmarks share: their data sets, their arguments, and Weka's folds."""

import argparse
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from pyweka_moea import Experiment, load
from pyweka_moea.experiment.workers import Failure, run_tasks
from pyweka_moea.learners.registry import learn, parse_learner, warm_up

PAPER_SIX = ["breast-cancer", "monk2", "tic-tac-toe", "car", "kr-vs-kp", "nursery"]
STANDARD_TWENTY = [
    *("breast-cancer", "breast-w", "car", "colic", "credit-g", "diabetes", "heart-c", "hepatitis", "iris", "kr-vs-kp"),
    *("mushroom", "segment", "sick", "sonar", "soybean", "tic-tac-toe", "vehicle", "vote", "wine", "zoo"),
]
SEVENTEEN = [
    *("anneal", "autos", "balance-scale", "cmc", "credit-a", "dermatology", "ecoli", "glass", "haberman"),
    *("heart-statlog", "hypothyroid", "ionosphere", "labor", "lymph", "page-blocks", "spambase", "splice"),
]
RISK_NINE = [
    *("bank-marketing", "compas", "credit-default", "magic", "mammography", "online-shoppers", "phoneme"),
    *("seismic-bumps", "telco-churn"),
]
RISK_ROWS = 8000


@cache
def table(path):
    return load(path)


def risk_table(path, seed=0):
    """A seeded sample, where the table is larger."""
    data = table(path)
    return data.take(np.sort(np.random.default_rng(seed).permutation(len(data))[:RISK_ROWS]))


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder with the data sets as NAME.arff, in it or below it")
    return arguments


def run_parts(description, parts):
    """Run the named functions, each of which takes the data folder."""
    arguments = parser(description)
    arguments.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    chosen = arguments.parse_args()
    for name in chosen.parts or parts:
        print(f"## {name}\n\n{parts[name].__doc__}\n", flush=True)
        parts[name](chosen.data)


def show(frame, digits=2):
    print(frame.to_markdown(floatfmt=f",.{digits}f"), end="\n\n", flush=True)


def paths(folder, names):
    return [next(folder.rglob(f"{name}.arff"), folder / f"{name}.arff") for name in names]


def timed_fit(data, learner, **options):
    """The front and the seconds that a warm fit takes."""
    warm_up(learner)
    start = time.perf_counter()
    front = learn(data, parse_learner(learner, **options))
    return front, time.perf_counter() - start


def accuracy(model, data):
    return 100 * np.mean(model.predict(data) == np.array(data.class_attribute.values)[data.columns[data.class_index]])


def in_parallel(work, tasks):
    outcomes = dict(run_tasks(work, tasks, -1))
    for task, outcome in outcomes.items():
        if isinstance(outcome, Failure):
            raise RuntimeError(f"{task}: {outcome.message}")
    return [outcomes[task] for task in tasks]


def weka_fold(path, run, fold):
    """The Experimenter's training and test rows, for learners that run outside Weka."""
    from pyweka_moea.weka.folds import split
    from pyweka_moea.weka.instances import from_instances, to_instances
    from pyweka_moea.weka.protocol import Protocol

    parts = split(to_instances(table(path)), Protocol.parse("cv:10"), run, fold)
    return [from_instances(part, str(path)) for part in parts]


def folds_of(files, runs):
    return [(path, run, fold) for path in files for run in range(1, runs + 1) for fold in range(1, 11)]


def cross_validate(files, learners, runs):
    return Experiment(files, learners, runs=runs).run(verbose=True).to_pandas()


def by_dataset(frame, measure):
    return pd.pivot_table(frame, measure, "Dataset", "Learner", sort=False)


def geometric_mean(frame):
    """Sizes below one count as one."""
    return np.exp(np.log(frame.clip(lower=1)).mean())
