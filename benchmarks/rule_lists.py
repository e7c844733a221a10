"""Rule lists against JRip, PART, J48, FIGS and CART."""

import time

import numpy as np
import pandas as pd
from common import (
    SEVENTEEN,
    STANDARD_TWENTY,
    by_dataset,
    cross_validate,
    geometric_mean,
    paths,
    run_parts,
    show,
    table,
)
from peers import figs
from sklearn.tree import DecisionTreeClassifier

from pyweka_moea import Experiment
from pyweka_moea.learners.registry import learn, parse_learner
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances

CAPS = (5, 10, 20)
RUNS = 3


def _compare(files, learners, runs):
    frame = cross_validate(files, learners, runs)
    correct, size = by_dataset(frame, "Percent_correct"), by_dataset(frame, "Conditions")
    correct.loc["mean"], size.loc["mean"] = correct.mean(), geometric_mean(size)
    show(correct.add_suffix(" %").join(size.add_suffix(" conditions")))


def twenty(folder):
    """Held-out accuracy and conditions, 3 x 10-fold. The mean of conditions is geometric."""
    _compare(paths(folder, STANDARD_TWENTY), ["rulelist", "JRip", "PART", "J48"], RUNS)


def seventeen(folder):
    """The same on the seventeen."""
    _compare(paths(folder, SEVENTEEN), ["rulelist", "JRip", "PART", "J48"], RUNS)


def capped(folder):
    """Mean held-out accuracy on the standard twenty, 3 x 10-fold. A tree's split counts as one condition."""
    learners = {}
    for cap in CAPS:
        learners[f"{cap} CART"], learners[f"{cap} FIGS"] = DecisionTreeClassifier(max_leaf_nodes=cap + 1), figs(cap)
        learners[f"{cap} rulelist"] = f"rulelist --max-conditions {cap}"
    show(by_dataset(cross_validate(paths(folder, STANDARD_TWENTY), learners, RUNS), "Percent_correct").mean())


def large(folder):
    """CPU seconds, held-out accuracy and conditions on a 66 % split."""
    files = paths(folder, ["nursery", "letter", "adult"])
    frame = Experiment(files, ["rulelist", "JRip"], on="split:66", runs=1).run(n_jobs=1).to_pandas()
    show(frame[["Dataset", "Learner", "UserCPU_Time_training", "Percent_correct", "Conditions"]])


def speed(folder):
    """CPU milliseconds of a warm fit on all the rows, in turns: the median of three seeds, and the geometric mean."""
    tables = {path.stem: table(path) for path in paths(folder, STANDARD_TWENTY + SEVENTEEN)}
    instances = {name: to_instances(data) for name, data in tables.items()}
    for rows in 3 * list(instances.values()):  # until Java has compiled JRip
        java_classifier("JRip").buildClassifier(rows)
    learn(tables["iris"], parse_learner("rulelist"), figures=False)
    times = []
    for name, data in tables.items():
        for seed in range(1, RUNS + 1):
            jrip = java_classifier(f"JRip -S {seed}")
            started = time.thread_time()  # which spares JRip the cost of Java's other threads
            jrip.buildClassifier(instances[name])
            jrip_seconds = time.thread_time() - started
            started = time.process_time()
            learn(data, parse_learner("rulelist", n_jobs=1, random_state=seed), figures=False)
            times.append((name, 1000 * (time.process_time() - started), 1000 * jrip_seconds))
    medians = pd.DataFrame(times, columns=["Data", "rulelist", "JRip"]).groupby("Data", sort=False).median()
    medians.loc["mean"] = np.exp(np.log(medians).mean())
    show(medians.assign(ratio=medians["rulelist"] / medians["JRip"]))


if __name__ == "__main__":
    parts = (speed, large, twenty, seventeen, capped)
    run_parts(__doc__, {part.__name__: part for part in parts})
