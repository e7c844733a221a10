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
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.learners.registry import learn, parse_learner
from pyweka_moea.weka.classifiers import java_classifier
from pyweka_moea.weka.instances import to_instances

CAPS = (5, 10, 20)
RUNS = 3
FEW_ROWS = (60, 150, 400)
SAMPLED_SETS = ["adult", "car", "credit-g", "diabetes", "kr-vs-kp", "letter", "nursery", "segment", "sick", "vehicle"]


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


def others(folder):
    """Held-out accuracy and conditions on four more sets, 3 x 10-fold."""
    from sklearn import datasets

    tables = paths(folder, ["bupa", "monk2"])
    for name, bunch in (("wdbc", datasets.load_breast_cancer()), ("digits", datasets.load_digits())):
        target = Attribute("class", "nominal", tuple(map(str, bunch.target_names)))
        attributes = (*(Attribute(str(feature), "numeric") for feature in bunch.feature_names), target)
        columns = (*bunch.data.T, bunch.target.astype(np.int32))
        tables.append(Dataset(name, attributes, columns, np.ones(len(bunch.target))))
    _compare(tables, ["rulelist", "JRip", "PART", "J48"], RUNS)


def few_rows(folder):
    """Ten samples of each size from each of ten sets, tested on the other rows. The mean of conditions is geometric."""
    means = {}
    for n_rows in FEW_ROWS:
        frame = pd.concat(
            Experiment([path], ["rulelist", "JRip", "PART"], on=f"split:{100 * n_rows / len(table(path))}", runs=10)
            .run()
            .to_pandas()
            for path in paths(folder, SAMPLED_SETS)
        )
        correct, size = by_dataset(frame, "Percent_correct").mean(), geometric_mean(by_dataset(frame, "Conditions"))
        means[n_rows] = pd.concat([correct.add_suffix(" %"), size.add_suffix(" conditions")])
    show(pd.DataFrame(means).T)


def capped(folder):
    """Mean held-out accuracy on the standard twenty, 3 x 10-fold. A tree's split counts as one condition."""
    learners = {}
    for cap in CAPS:
        learners[f"{cap} CART"], learners[f"{cap} FIGS"] = DecisionTreeClassifier(max_leaf_nodes=cap + 1), figs(cap)
        learners[f"{cap} rulelist"] = f"rulelist --max-conditions {cap}"
    show(by_dataset(cross_validate(paths(folder, STANDARD_TWENTY), learners, RUNS), "Percent_correct").mean())


def large(folder):
    """CPU seconds and held-out accuracy, means of three 66 % splits; then CPU seconds on all the rows."""
    files, learners = paths(folder, ["nursery", "letter", "adult"]), ["rulelist", "JRip"]
    frame = Experiment(files, learners, on="split:66", runs=RUNS).run().to_pandas()
    means = frame.groupby(["Dataset", "Learner"], sort=False)[
        ["UserCPU_Time_training", "Percent_correct", "Conditions"]
    ]
    whole = Experiment({path.stem: (path, path) for path in files}, learners).run().to_pandas()
    show(means.mean().join(whole.set_index(["Dataset", "Learner"])["UserCPU_Time_training"].rename("all rows")))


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
    parts = (speed, large, twenty, seventeen, others, few_rows, capped)
    run_parts(__doc__, {part.__name__: part for part in parts})
