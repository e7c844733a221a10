"""Rule lists against JRip, PART, J48, FIGS and CART."""

import resource
import warnings

import numpy as np
import pandas as pd
from common import (
    STANDARD_TWENTY,
    by_dataset,
    cross_validate,
    folds_of,
    geometric_mean,
    in_parallel,
    paths,
    run_parts,
    show,
    table,
    timed_fit,
    weka_fold,
)

from pyweka_moea import Experiment
from pyweka_moea.data.dataset import Attribute, Dataset

CAPS = (5, 10, 20)
RUNS = 3
FEW_ROWS = (60, 150, 400)
SAMPLED_SETS = ["adult", "car", "credit-g", "diabetes", "kr-vs-kp", "letter", "nursery", "segment", "sick", "vehicle"]


def _compare(files, learners, runs):
    frame = cross_validate(files, learners, runs)
    correct, size = by_dataset(frame, "Percent_correct"), by_dataset(frame, "Conditions")
    correct.loc["mean"], size.loc["mean"] = correct.mean(), geometric_mean(size)
    show(correct.join(size, lsuffix=" %", rsuffix=" conditions"))


def twenty(folder):
    """Held-out accuracy and conditions, 3 x 10-fold. The mean of conditions is geometric."""
    _compare(paths(folder, STANDARD_TWENTY), ["rulelist", "JRip", "PART", "J48"], RUNS)


def others(folder):
    """Held-out accuracy and conditions on small sets that played no part in choosing the defaults, 3 x 10-fold."""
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


def tic_tac_toe(folder):
    """Held-out accuracy and size over 3 x 10 folds."""
    frame = cross_validate(paths(folder, ["tic-tac-toe"]), ["rulelist", "rulelist --max-rules 9"], RUNS)
    show(frame.groupby("Learner")[["Percent_correct", "Rules", "Conditions"]].agg(["min", "mean", "max"]))


def _trees(task):
    from imodels import FIGSClassifier
    from sklearn.tree import DecisionTreeClassifier

    (train, labels), (test, truth) = (part.to_pandas() for part in weka_fold(*task))
    train, test = (pd.get_dummies(part, dtype=float) for part in (train, test))
    train, test = (part.fillna(train.median()).fillna(0).to_numpy() for part in (train, test))
    rows = []
    with warnings.catch_warnings(action="ignore"):
        for cap in CAPS:
            peers = {"FIGS": FIGSClassifier(max_rules=cap), "CART": DecisionTreeClassifier(max_leaf_nodes=cap + 1)}
            for name, peer in peers.items():
                predicted = peer.set_params(random_state=1).fit(train, labels.cat.codes.to_numpy()).predict(test)
                rows.append((cap, name, 100 * np.mean(predicted == truth.cat.codes.to_numpy())))
    return rows


def capped(folder):
    """Mean held-out accuracy on the standard twenty, 3 x 10-fold. A tree's split counts as one condition."""
    files = paths(folder, STANDARD_TWENTY)
    rows = [row for rows in in_parallel(_trees, folds_of(files, RUNS)) for row in rows]
    means = pd.DataFrame(rows, columns=["conditions", "learner", "%"]).pivot_table("%", "conditions", "learner")
    for cap in CAPS:
        frame = cross_validate(files, [f"rulelist --max-conditions {cap}"], RUNS)
        means.loc[cap, "rulelist"] = frame["Percent_correct"].mean()
    show(means)


def large(folder):
    """Seconds on one core and held-out accuracy, on one 66 % split."""
    experiment = Experiment(paths(folder, ["nursery", "letter", "adult"]), ["rulelist", "JRip"], on="split:66", runs=1)
    frame = experiment.run(n_jobs=1).to_pandas().set_index(["Dataset", "Learner"])
    show(frame[["Elapsed_Time_training", "Percent_correct", "Conditions"]])


def million(folder):
    """A million rows of 20 numeric attributes: a planted list of three rules, and a tenth of the labels flipped."""
    generator = np.random.default_rng(1)
    x = [generator.random(1_000_000) for _ in range(20)]
    planted = ((x[0] > 0.7) & (x[1] < 0.5)) | ((x[2] < 0.2) & (x[3] > 0.3)) | (x[4] > 0.9)
    labels = (planted ^ (generator.random(len(planted)) < 0.1)).astype(np.int32)
    attributes = (*(Attribute(f"x{i}", "numeric") for i in range(20)), Attribute("y", "nominal", ("no", "yes")))
    front, seconds = timed_fit(Dataset("planted", attributes, (*x, labels), np.ones(len(labels))), "rulelist")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{seconds:.0f} s, peak memory {peak:.2f} GB, {front.model_!r}\n")


def small_times(folder):
    """The slowest default fit on the sets of up to 1,000 rows."""
    tables = [data for data in map(table, paths(folder, STANDARD_TWENTY)) if len(data) <= 1000]
    times = {
        (learner, jobs): max(timed_fit(data, learner, n_jobs=jobs)[1] for data in tables)
        for learner in ("rulelist", "memetic")
        for jobs in (1, 2)
    }
    show(pd.Series(times).unstack().rename(columns="{} cores".format))


if __name__ == "__main__":
    parts = (million, small_times, large, twenty, others, few_rows, tic_tac_toe, capped)
    run_parts(__doc__, {part.__name__: part for part in parts})
