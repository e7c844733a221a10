"""Scorecards against boosting, FastRiskScore, logistic regression and our rule lists, on one core."""

import resource
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import RISK_NINE, SEVENTEEN, STANDARD_TWENTY, geometric_mean, paths, risk_table, run_parts, show, table
from imodels import FastRiskScoreClassifier
from matplotlib.figure import Figure
from peers import cart
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from pyweka_moea import RuleListClassifier, ScorecardClassifier
from pyweka_moea.drawing.canvas import drawing, save_figure

FIVE_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SIZES = (5, 10, 20)
CURVE_SIZES = (3, 5, 7, 10, 15, 20, 30, 40)
PICTURE = Path(__file__).parents[1] / "docs" / "roc-against-size.png"
BOOSTING = HistGradientBoostingClassifier(
    learning_rate=0.06,
    max_leaf_nodes=16,
    l2_regularization=1,
    max_features=0.5,
    min_samples_leaf=10,
    early_stopping=False,
    random_state=0,
)
SCORECARD, RISK_LIST = ScorecardClassifier(n_jobs=1), RuleListClassifier(objective="log_loss", n_jobs=1)
NUMBERS, LABELS = make_column_selector(dtype_include="number"), make_column_selector(dtype_exclude="number")


def on_one_hot(learner):
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((numbers, NUMBERS), (labels, LABELS)), learner)


LOGISTIC = on_one_hot(LogisticRegression(max_iter=1000))


def folds(tables):
    for name, data in tables.items():
        X, y = data.to_pandas()
        y = y.astype(str)
        for train, test in FIVE_FOLDS.split(X, y):
            yield name, (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])


def risk_folds(folder):
    return folds({path.stem: risk_table(path) for path in paths(folder, RISK_NINE)})


def timed(learner, X, y):
    start = time.process_time()
    return clone(learner).fit(X, y), time.process_time() - start


def figures(model, X, y):
    """With more than two classes, the ROC area is each one's against the rest, weighted by its rows."""
    shares, truth = model.predict_proba(X), y.to_numpy()[:, None] == np.asarray(model.classes_)
    present = truth.any(axis=0)
    result = {
        "ROC area": roc_auc_score(truth[:, present], shares[:, present], average="weighted"),
        "log-loss": -np.log((shares * truth).sum(axis=1).clip(min=1e-15)).mean(),
        "accuracy %": 100 * np.mean(model.predict(X) == y.to_numpy()),
        "conditions": getattr(getattr(model, "model_", None), "n_conditions", np.nan),
    }
    if len(model.classes_) == 2:
        log_odds = np.diff(np.log(shares.clip(min=1e-15)))
        result["slope"] = LogisticRegression(C=1e9).fit(log_odds, truth[:, 1]).coef_[0, 0]
    return result


def by_set(records):
    return pd.DataFrame(records).groupby(["learner", "set"], sort=False).mean()


def summary(frame):
    means = frame.groupby("learner", sort=False).mean()
    means["conditions, geometric"] = geometric_mean(frame["conditions"].unstack("learner"))
    return means.assign(slope=frame["slope"].groupby("learner").median())


@cache
def _risk_results(folder):
    learners = {"scorecard": SCORECARD, "boosting": BOOSTING, "logistic": LOGISTIC, "risklist": RISK_LIST}
    learners |= {f"scorecard {size}": clone(SCORECARD).set_params(max_conditions=size, pick="best") for size in SIZES}
    for size in SIZES:
        learners |= {f"FastRiskScore/{n} {size}": FastRiskScoreClassifier(k=size, n_thresholds=n) for n in (9, 99)}
    learners |= {f"CART {size}": on_one_hot(cart(size)) for size in CURVE_SIZES}
    for learner in learners.values():
        timed(learner, *next(risk_folds(folder))[1])  # compiling and loading are not part of a warm fit
    records = []
    for name, train, test in risk_folds(folder):
        for title, learner in learners.items():
            model, seconds = timed(learner, *train)
            records.append({"learner": title, "set": name, **figures(model, *test), "CPU seconds": seconds})
            for size in CURVE_SIZES if title in ("scorecard", "risklist") else ():
                within = figures(model.choose("penalised", max_conditions=size), *test)
                records.append({"learner": f"{title} front {size}", "set": name, **within})
    return by_set(records)


def risk_nine(folder):
    """Held out, stratified 5-fold. The calibration slope is the median over the sets; the rest are means."""
    frame = _risk_results(folder)
    show(summary(frame), 4)
    ours, theirs = frame.loc["scorecard"], frame.loc["boosting"]
    show(ours.join(theirs[["ROC area", "log-loss"]].add_suffix(", boosting")), 3)


def picture(folder):
    """Held-out ROC area against size (ours: the default pick, held to it), written to docs/roc-against-size.png."""
    areas = summary(_risk_results(folder))["ROC area"]
    best_peer = [max(areas[f"FastRiskScore/{n} {size}"] for n in (9, 99)) for size in SIZES]
    curves = {
        "scorecard": (CURVE_SIZES, [areas[f"scorecard front {size}"] for size in CURVE_SIZES]),
        "risklist": (CURVE_SIZES, [areas[f"risklist front {size}"] for size in CURVE_SIZES]),
        "FastRiskScore": (SIZES, best_peer),
        "CART (splits)": (CURVE_SIZES, [areas[f"CART {size}"] for size in CURVE_SIZES]),
    }
    with drawing():
        figure = Figure((6.4, 3.8), layout="constrained")
        axes = figure.subplots()
        for (name, curve), marker in zip(curves.items(), "osD^", strict=True):
            axes.plot(*curve, marker=marker, markersize=4, linewidth=2.2 if name == "scorecard" else 1.2, label=name)
        for name, title, style in (("boosting", "gradient boosting", "--"), ("logistic", "logistic regression", ":")):
            axes.axhline(areas[name], color="0.35", linestyle=style, linewidth=1, label=title)
        axes.set(xscale="log", xlabel="most conditions allowed", ylabel="held-out ROC area, mean of nine risk tables")
        axes.set_xticks(CURVE_SIZES, map(str, CURVE_SIZES))
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="lower right", ncols=2)
    save_figure(figure, PICTURE)


def small_sets(folder):
    """The standard twenty, and then the seventeen: held out, stratified 5-fold."""
    learners = {"scorecard": SCORECARD, "logistic": LOGISTIC, "rulelist": RuleListClassifier(n_jobs=1)}
    for names in (STANDARD_TWENTY, SEVENTEEN):
        frame = by_set(
            {"learner": title, "set": name, **figures(clone(learner).fit(*train), *test)}
            for name, train, test in folds({path.stem: table(path) for path in paths(folder, names)})
            for title, learner in learners.items()
        )
        show(summary(frame).drop(columns="slope"), 4)
        show(frame[["ROC area", "accuracy %", "conditions"]].unstack("learner"), 3)


def _directions(X, y):
    """The sign of each numeric attribute in a plain logistic fit, towards the rarer class."""
    logistic = clone(LOGISTIC).fit(X, y)
    towards = 1 if y.value_counts().idxmin() == logistic.classes_[1] else -1
    return {name: int(towards * np.sign(slope)) for name, slope in zip(NUMBERS(X), logistic[-1].coef_[0], strict=False)}


def monotone(folder):
    """The risk nine, held out, with every numeric attribute limited to its direction in the fold's logistic fit."""
    records = []
    for name, train, test in risk_folds(folder):
        limits = _directions(*train)
        for title, learner in (("scorecard", SCORECARD), ("risklist", RISK_LIST)):
            for kind, given in (("free", None), ("monotone", limits)):
                model = clone(learner).set_params(monotone=given).fit(*train)
                records.append({"learner": f"{title}, {kind}", "set": name, **figures(model, *test)})
    show(summary(by_set(records)), 4)
    show(by_set(records)["ROC area"].unstack("learner"), 3)


def noise(folder):
    """Of ten tables of 20 random columns: on how many the default pick has more than two conditions."""
    records = []
    for n_rows, rate, seed in ((n, r, s) for n in (300, 1000, 10_000) for r in (0.03, 0.3) for s in range(10)):
        generator = np.random.default_rng([n_rows, round(100 * rate), seed])
        X, y = generator.normal(size=(n_rows, 20)), generator.random(n_rows) < rate
        for weights in (None, "balanced"):
            size = clone(SCORECARD).set_params(class_weight=weights).fit(X, y).model_.n_conditions
            records.append({"rows": n_rows, "positives": rate, "class_weight": str(weights), "too large": size > 2})
    show(pd.DataFrame(records).pivot_table("too large", ["rows", "positives"], "class_weight", "sum"), 0)


def many_rows(folder):
    """Invented rows of 20 numbers. Run this part alone: the peak is the whole process's, the table included."""
    records = {}
    for n_rows in (1000, 10_000, 100_000, 1_000_000):
        generator = np.random.default_rng(0)
        X = generator.normal(size=(n_rows, 20))
        y = X[:, :8] @ np.linspace(1, 0.2, 8) + X[:, 8] * X[:, 9] + generator.logistic(size=n_rows) > 2
        model, seconds = timed(SCORECARD, X, y)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        records[n_rows] = {"CPU seconds": seconds, "peak GB": peak, "conditions": model.model_.n_conditions}
    show(pd.DataFrame(records).T)


if __name__ == "__main__":
    warnings.showwarning = lambda *notice: None  # the peers have much to say, and some reset the filters
    parts = (risk_nine, picture, small_sets, monotone, noise, many_rows)
    with threadpool_limits(1):  # waiting threads would count towards the peers' CPU time
        run_parts(__doc__, {part.__name__: part for part in parts})
