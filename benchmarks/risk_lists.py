"""Risk lists against CART and FIGS, and the default pick under every objective."""

import warnings

import numpy as np
import pandas as pd
from common import (
    RISK_NINE,
    SEVENTEEN,
    STANDARD_TWENTY,
    by_dataset,
    cross_validate,
    geometric_mean,
    in_parallel,
    paths,
    risk_table,
    run_parts,
    show,
    table,
)
from peers import cart, figs
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from pyweka_moea import Experiment, RuleListClassifier

SPLITS = (5, 10, 20)
FIVE_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
ROC_AREA = "Weighted_avg_area_under_ROC"
NOISY_SETTINGS = [
    *({"objective": name} for name in ("accuracy", "balanced_accuracy", "mcc", "roc_area", "rmse", "log_loss")),
    *({"objective": name, "class_weight": "balanced"} for name in ("accuracy", "mcc", "log_loss")),
    {"class_weight": {True: 5}},
]


def _summary(frame):
    means = {name: by_dataset(frame, name).mean() for name in (ROC_AREA, "Log_loss", "Percent_correct")}
    means["Conditions"] = geometric_mean(by_dataset(frame, "Conditions"))
    means["CPU seconds"] = np.exp(np.log(by_dataset(frame, "UserCPU_Time_training").clip(lower=1e-3)).mean())
    show(pd.DataFrame(means), 4)


def risk_nine(folder):
    """Held out, stratified 5-fold. The means of conditions and seconds are geometric."""
    learners = {"risklist": "risklist", "rulelist": "rulelist"}
    learners |= {f"CART {n}": cart(n) for n in SPLITS} | {f"FIGS {n}": figs(n) for n in SPLITS}
    tables = {path.stem: risk_table(path) for path in paths(folder, RISK_NINE)}
    frame = Experiment(tables, learners, on=FIVE_FOLDS).run().to_pandas()
    _summary(frame)
    show(by_dataset(frame, ROC_AREA), 3)


def small_sets(folder):
    """The standard twenty and the seventeen, held out, 3 x 10-fold."""
    frame = cross_validate(paths(folder, STANDARD_TWENTY + SEVENTEEN), {"risklist": "risklist", "CART 20": cart(20)}, 3)
    _summary(frame)
    show(by_dataset(frame, ROC_AREA), 3)


def _size_on_noise(task):
    setting, n_rows, rate, seed = task
    generator = np.random.default_rng(seed)
    X, y = generator.normal(size=(n_rows, 10)), generator.random(n_rows) < rate
    with warnings.catch_warnings(action="ignore"):
        return RuleListClassifier(**NOISY_SETTINGS[setting], validation=0, n_jobs=1).fit(X, y).model_.n_conditions


def noise(folder):
    """Ten tables of ten random columns for each shape: on how many the default pick has more than two conditions."""
    shapes = [(n_rows, rate) for n_rows in (300, 1000, 10_000) for rate in (0.03, 0.3)]
    tasks = [(s, *shape, 100 + seed) for s in range(len(NOISY_SETTINGS)) for shape in shapes for seed in range(10)]
    too_large = np.reshape(in_parallel(_size_on_noise, tasks), (len(NOISY_SETTINGS), len(shapes), 10)) > 2
    show(pd.DataFrame(too_large.sum(axis=2), map(str, NOISY_SETTINGS), list(map(str, shapes))), 0)


def labels(folder):
    """A random column of many labels, added to 20,000 rows: what it changes on a held-out third of them."""
    generator = np.random.default_rng(0)
    rows = []
    for path in paths(folder, ["adult", "credit-default", "magic"]):
        X, y = table(path).take(generator.permutation(len(table(path)))[:20_000]).to_pandas()
        y = y == y.value_counts().idxmin()
        test = np.arange(len(y)) % 3 == 0
        for objective in ("log_loss", "accuracy"):
            for n_labels in (0, 1000, 3000, 10_000):
                town = pd.Categorical(generator.integers(max(n_labels, 1), size=len(y)).astype(str))
                inputs = X.assign(town=town) if n_labels else X
                fitted = RuleListClassifier(objective=objective, validation=0).fit(inputs[~test], y[~test])
                roc_area = roc_auc_score(y[test], fitted.predict_proba(inputs[test])[:, 1])
                correct = 100 * fitted.score(inputs[test], y[test])
                rows.append((path.stem, objective, n_labels, roc_area, correct, fitted.model_.n_conditions))
    show(pd.DataFrame(rows, columns=["Data", "Objective", "Labels", "ROC area", "Correct", "Conditions"]), 4)


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (risk_nine, small_sets, noise, labels)})
