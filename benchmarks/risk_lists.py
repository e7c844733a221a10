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
from sklearn.metrics import balanced_accuracy_score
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
        return RuleListClassifier(**NOISY_SETTINGS[setting], n_jobs=1).fit(X, y).model_.n_conditions


def noise(folder):
    """Ten tables of ten random columns for each shape: on how many the default pick has more than two conditions."""
    shapes = [(n_rows, rate) for n_rows in (300, 1000, 10_000) for rate in (0.03, 0.3)]
    tasks = [(s, *shape, 100 + seed) for s in range(len(NOISY_SETTINGS)) for shape in shapes for seed in range(10)]
    too_large = np.reshape(in_parallel(_size_on_noise, tasks), (len(NOISY_SETTINGS), len(shapes), 10)) > 2
    show(pd.DataFrame(too_large.sum(axis=2), map(str, NOISY_SETTINGS), list(map(str, shapes))), 0)


def balanced(folder):
    """Held-out balanced accuracy under balanced weights, 5-fold: the default pick, and the best size in hindsight."""
    for path in paths(folder, ["mammography", "seismic-bumps"]):
        (X, y), scores = table(path).to_pandas(), []
        for train, test in FIVE_FOLDS.split(X, y):
            fitted = RuleListClassifier(class_weight="balanced").fit(X.iloc[train], y.iloc[train])
            models = [fitted.model_, *(fitted.choose(max_conditions=size).model_ for size in range(1, 51))]
            scores.append([100 * balanced_accuracy_score(y.iloc[test], m.predict(X.iloc[test])) for m in models])
        picked, *by_size = np.mean(scores, axis=0)
        print(f"{path.stem}: pick {picked:.1f} %; best size {np.argmax(by_size) + 1}, {max(by_size):.1f} %\n")


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (risk_nine, small_sets, noise, balanced)})
