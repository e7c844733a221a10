"""The memetic search for voting rules: quality, speed, scaling and the choice of a pick."""

import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
from common import (
    PAPER_SIX,
    STANDARD_TWENTY,
    accuracy,
    by_dataset,
    cross_validate,
    folds_of,
    in_parallel,
    paths,
    run_parts,
    show,
    table,
    timed_fit,
    weka_fold,
)
from sklearn.metrics import balanced_accuracy_score

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.learners.papers.voting.filling import filled_columns, with_fill
from pyweka_moea.learners.papers.voting.memetic import ROUNDS, MemeticSearch
from pyweka_moea.learners.papers.voting.settings import VotingSettings
from pyweka_moea.search.encoding.training import prepare

RULES = {"breast-cancer": [2, 12], "monk2": [7], "tic-tac-toe": [2], "car": [14], "kr-vs-kp": [10], "nursery": [15]}


def _training_accuracies(task):
    path, seed = task
    front, _ = timed_fit(table(path), "memetic", random_state=seed, n_jobs=1)
    return [(path.stem, n, 100 * front.choose(max_rules=n).model_.training_accuracy) for n in RULES[path.stem]]


def fronts(folder):
    """Training accuracy at no more than the given rules, over 10 seeds."""
    tasks = [(path, seed) for path in paths(folder, PAPER_SIX) for seed in range(1, 11)]
    rows = [row for rows in in_parallel(_training_accuracies, tasks) for row in rows]
    grouped = pd.DataFrame(rows, columns=["data", "rules", "%"]).groupby(["data", "rules"], sort=False)
    show(grouped["%"].agg(["min", "median", "max"]))


def held_out(folder):
    """Held-out accuracy, 10-fold, of the best on training within the paper's number of rules."""
    for name in PAPER_SIX[2:]:
        frame = cross_validate(paths(folder, [name]), [f"memetic --max-rules {RULES[name][0]} --pick best"], 1)
        show(by_dataset(frame, "Percent_correct"))


def _seconds_to_reach(data, volume, seed):
    """CPU time, encoding included, until the default search's hypervolume reaches the given one."""
    start, training = time.process_time(), prepare(data, "mdl")
    training, fill = with_fill(training, keep_telling_gaps=True)
    columns, generator = filled_columns(training, fill), np.random.default_rng(seed)
    search = MemeticSearch(training, columns, VotingSettings(), training.n_classes + 10, generator)
    for number in range(ROUNDS):
        for task in search.propose(number):
            search.archive.offer(task(np.zeros(1, np.uint8)))
        if search.archive.hypervolume() > volume - 1e-9:
            return time.process_time() - start
    return np.inf


def against_enora(folder):
    """Medians of 5 seeds, on training data."""
    rows = []
    for path in paths(folder, PAPER_SIX):
        timed_fit(table(path), "memetic --effort 0.001")
        for seed in range(1, 6):
            timed_fit(table(path), "enora --generations 1")
            start = time.process_time()
            volume = timed_fit(table(path), "enora", random_state=seed)[0].hypervolume_[-1]
            theirs = time.process_time() - start
            ours = _seconds_to_reach(table(path), volume, seed)
            rows.append((path.stem, volume, theirs, ours, ours / theirs))
    columns = ["data", "enora's hypervolume", "enora's CPU seconds", "CPU seconds to reach it", "ratio"]
    show(pd.DataFrame(rows, columns=columns).groupby("data", sort=False).median(), 3)


def cores(folder):
    """Seconds for a default fit on nursery."""
    seconds = {jobs: timed_fit(table(*paths(folder, ["nursery"])), "memetic", n_jobs=jobs)[1] for jobs in (1, 2)}
    show(pd.DataFrame([{"one core": seconds[1], "two cores": seconds[2], "ratio": seconds[1] / seconds[2]}]))


def scaling(folder):
    """Copies of nursery, made distinct by two more attributes of ten values each. Memory is the fit's peak."""
    nursery, rows = table(*paths(folder, ["nursery"])), {}
    for copies in (1, 10, 100):
        data = nursery.take(np.tile(np.arange(len(nursery)), copies))
        copy = (np.arange(len(data)) // len(nursery) + np.arange(len(data)) % len(nursery)).astype(np.int32)
        digits = [Attribute(name, "nominal", tuple("0123456789")) for name in ("tens", "units")]
        columns = (copy // 10 % 10, copy % 10, *data.columns)
        data = replace(data, attributes=(*digits, *data.attributes), columns=columns, class_index=-1)
        timed_fit(nursery, "memetic --effort 0.001")
        tracemalloc.start()
        front, seconds = timed_fit(data, "memetic")
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        rows[len(data)] = {"seconds": seconds, "MB": peak, "training %": 100 * front.front_[-1].training_accuracy}
    show(pd.DataFrame(rows).T)


def _score_picks(task):
    train, test = weka_fold(*task)
    front, _ = timed_fit(train, "memetic", n_jobs=1)
    return [(pick, accuracy(front.choose(pick), test), front.model_.n_rules) for pick in front.picks]


def picks(folder):
    """Each pick's mean held-out accuracy on the standard twenty, 10-fold, from the same fronts."""
    rows = [row for rows in in_parallel(_score_picks, folds_of(paths(folder, STANDARD_TWENTY), 1)) for row in rows]
    show(pd.DataFrame(rows, columns=["pick", "%", "rules"]).groupby("pick").mean())


def _held_out_sizes(task):
    train, test = weka_fold(*task)
    front, _ = timed_fit(train, "memetic --class-weight balanced", n_jobs=1)
    actual = np.array(test.class_attribute.values)[test.columns[test.class_index]]

    def score(model):
        return 100 * balanced_accuracy_score(actual, model.predict(test))

    picked = {"default pick": score(front.model_), "its rules": front.model_.n_rules}
    return picked | {f"{n} rules": score(front.choose(max_rules=n).model_) for n in range(2, 13)}


def rare_classes(folder):
    """Held-out balanced accuracy under balanced weights, 10-fold: the default pick against the best fixed size."""
    rows = {}
    for path in paths(folder, ["mammography", "seismic-bumps"]):
        means = pd.DataFrame(in_parallel(_held_out_sizes, folds_of([path], 1))).mean()
        fixed = means.drop(["default pick", "its rules"])
        rows[path.stem] = {**means.drop(fixed.index), "best fixed size": fixed.max(), "which is": fixed.idxmax()}
    show(pd.DataFrame(rows).T)


if __name__ == "__main__":
    run_parts(__doc__, {f.__name__: f for f in (against_enora, cores, scaling, fronts, held_out, picks, rare_classes)})
