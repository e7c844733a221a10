"""Scorecards against boosting, FastRiskScore, logistic regression and our risk lists, on one core."""

import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import RISK_NINE, SEVENTEEN, STANDARD_TWENTY, geometric_mean, paths, risk_table, run_parts, show, table
from imodels import FastRiskScoreClassifier
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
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
SIZES = (5, 10)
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
SCORECARD = ScorecardClassifier(n_jobs=1)
PLAIN = clone(SCORECARD).set_params(validation=0)  # the same lines and points, with a scale that is not shrunk
RISK_LIST = RuleListClassifier(objective="log_loss", validation=0, n_jobs=1)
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
    learners = {"scorecard": SCORECARD, "validation=0": PLAIN, "boosting": BOOSTING, "logistic": LOGISTIC}
    learners["risklist"] = RISK_LIST
    for size in SIZES:
        learners[f"scorecard {size}"] = clone(PLAIN).set_params(max_conditions=size, pick="best")
        learners |= {f"FastRiskScore/{n} {size}": FastRiskScoreClassifier(k=size, n_thresholds=n) for n in (9, 99)}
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
    }
    with drawing():
        figure = Figure((6.4, 3.8), layout="constrained")
        axes = figure.subplots()
        for (name, curve), marker in zip(curves.items(), "osD", strict=True):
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
    learners = {"scorecard": PLAIN, "logistic": LOGISTIC}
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
        model = clone(PLAIN).set_params(monotone=_directions(*train)).fit(*train)
        records.append({"learner": "monotone", "set": name, **figures(model, *test)})
    show(summary(by_set(records)), 4)
    show(by_set(records), 3)


def _noise_columns(fitted):
    model = fitted.model_
    return sum(model.schema.attributes[index].name.startswith("noise") for index in model.used_attributes)


def _with_noise(X, n_columns, generator):
    return X.assign(**{f"noise{number}": generator.normal(size=len(X)) for number in range(n_columns)})


def noise(folder):
    """Means of ten seeds. The log-loss is on 10,000 new rows. Only the first table's fits are validated."""
    records = []
    for seed in range(100, 110):
        generator = np.random.default_rng(seed)
        X = _with_noise(pd.DataFrame({"x": generator.normal(size=10_600)}), 20, generator)
        y = 1.2 * X["x"] - 2.8 + generator.logistic(size=len(X)) > 0
        fits = {"one real column and 20 of noise": clone(SCORECARD).fit(X[:600], y[:600])}
        loss = figures(*fits.values(), X[600:], y[600:])["log-loss"]
        fits["only noise"] = clone(PLAIN).fit(X[:600].drop(columns="x"), y[:600])
        for path in paths(folder, ["diabetes", "credit-g"]):
            X, y = table(path).to_pandas()
            fits[f"{path.stem} and 10 of noise"] = clone(PLAIN).fit(_with_noise(X, 10, generator), y)
        for title, fitted in fits.items():
            sizes = {"noise columns used": _noise_columns(fitted), "conditions": fitted.model_.n_conditions}
            records.append({"table": title, **sizes})
        records[-len(fits)]["log-loss"] = loss
    show(pd.DataFrame(records).groupby("table", sort=False).mean(), 3)


def many_rows(folder):
    """500,000 invented rows of 20 numbers, with default settings and LightGBM's 100 trees. 50,000 more are held out."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(550_000, 20))).add_prefix("x")
    y = X.iloc[:, :8] @ np.linspace(1, 0.2, 8) + X["x8"] * X["x9"] + generator.logistic(size=len(X)) > 2
    records = {}
    for title, learner in (("scorecard", SCORECARD), ("LightGBM", LGBMClassifier(n_jobs=1, verbose=-1))):
        timed(learner, X[:500], y[:500])
        model, seconds = timed(learner, X[:500_000], y[:500_000])
        records[title] = figures(model, X[500_000:], y[500_000:]) | {"CPU seconds": seconds}
    show(pd.DataFrame(records).T, 3)


def many_classes(folder):
    """5,000 invented rows of 10 numbers, each near the centre of its class."""
    records = {}
    for n_classes in (10, 10, 100, 1000):  # the first fit loads the kernels
        generator = np.random.default_rng(0)
        y = generator.integers(n_classes, size=5000)
        X = 3 * generator.normal(size=(n_classes, 10))[y] + generator.normal(size=(5000, 10))
        model, seconds = timed(PLAIN, X, y)
        records[n_classes] = {"CPU seconds": seconds, "conditions": model.model_.n_conditions}
    show(pd.DataFrame(records).T)


if __name__ == "__main__":
    warnings.showwarning = lambda *notice: None  # the peers have much to say, and some reset the filters
    parts = (risk_nine, picture, small_sets, monotone, noise, many_rows, many_classes)
    with threadpool_limits(1):  # waiting threads would count towards the peers' CPU time
        run_parts(__doc__, {part.__name__: part for part in parts})
