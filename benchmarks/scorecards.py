"""Scorecards against boosting, FastRiskScore, logistic regression and our risk lists, on one core."""

import time
import timeit
import warnings
from functools import cache, partial
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
from common import RISK_NINE, SEVENTEEN, STANDARD_TWENTY, geometric_mean, paths, risk_table, run_parts, show, table
from imodels import FastRiskScoreClassifier
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from scipy.stats import zscore
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from pyweka_moea import RuleListClassifier, ScorecardClassifier, ScorecardRegressor, ScorecardSurvival
from pyweka_moea.drawing.canvas import drawing, save_figure

FIVE_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SAMPLE_ROWS = 600
SAMPLED_FIFTEEN = [*RISK_NINE, "adult", "spambase", "credit-g", "diabetes", "credit-a", "sick"]
CORRELATED_TEN = [
    *("spambase", "credit-default", "online-shoppers", "bank-marketing", "telco-churn", "magic", "adult", "credit-g"),
    *("seismic-bumps", "segment"),
]
SWAYS = (1, -0.5, 0, 0)  # of a known score on each of four classes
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
SCORECARD = ScorecardClassifier(n_jobs=1, random_state=0)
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


class FastRiskScoreWithin(BaseEstimator):
    """Of several shapes of score, the one with the best training loss among those whose totals span at most 10."""

    SHAPES = ((10, 1), (8, 2), (7, 2), (6, 2), (5, 2), (5, 3), (4, 3))  # lines, and the most points of each

    def fit(self, X, y):
        fits = [FastRiskScoreClassifier(k=k, max_points=most).fit(X, y) for k, most in self.SHAPES]
        best = min((fit for fit in fits if np.ptp(fit.total_score(X)) <= 10), key=lambda fit: fit.train_loss_)
        self.classes_, self.predict, self.predict_proba = best.classes_, best.predict, best.predict_proba
        return self


RISK_LEARNERS = {"scorecard": SCORECARD, "validation=0": PLAIN, "boosting": BOOSTING, "logistic": LOGISTIC}
RISK_LEARNERS |= {"risklist": RISK_LIST, "max_total=10": clone(PLAIN).set_params(max_total=10)}
RISK_LEARNERS["FastRiskScore within 10"] = FastRiskScoreWithin()
for size in SIZES:
    RISK_LEARNERS[f"scorecard {size}"] = clone(PLAIN).set_params(max_conditions=size, pick="best")
    RISK_LEARNERS |= {f"FastRiskScore/{n} {size}": FastRiskScoreClassifier(k=size, n_thresholds=n) for n in (9, 99)}


@cache
def _risk_results(folder, titles=tuple(RISK_LEARNERS)):
    for title in titles:
        timed(RISK_LEARNERS[title], *next(risk_folds(folder))[1])  # compiling and loading are not part of a warm fit
    records = []
    for name, train, test in risk_folds(folder):
        for title in titles:
            model, seconds = timed(RISK_LEARNERS[title], *train)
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


def cores(folder):
    """The default card and boosting on one fold of each table: seconds by the clock, the lesser of two fits."""
    tables = {path.stem: risk_table(path) for path in paths(folder, [*RISK_NINE, "diabetes", "credit-g"])}
    learners = {"one core": SCORECARD, "two cores": clone(SCORECARD).set_params(n_jobs=2), "boosting": BOOSTING}
    records = {}
    for name, train, _ in islice(folds(tables), 0, None, FIVE_FOLDS.n_splits):
        fits = {title: partial(clone(learner).fit, *train) for title, learner in learners.items()}
        records[name] = {title: min(timeit.repeat(fit, number=1, repeat=2)) for title, fit in fits.items()}
    frame = pd.DataFrame(records).T
    frame.loc["the risk nine"] = frame.loc[RISK_NINE].mean()
    frame["speed-up"] = frame["one core"] / frame["two cores"]
    frame["over boosting"] = frame["one core"] / frame["boosting"]
    show(frame)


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


def _known_scores(X, generator):
    """From four columns. A number counts by its rank or by its value, and each label has an effect of its own."""
    usable = [name for name in X if X[name].value_counts(normalize=True).iloc[0] < 0.9 and X[name].notna().all()]
    true = generator.choice(usable, 4, replace=False)
    scores = np.zeros(len(X))
    for name in true:
        column = X[name]
        if column.dtype == "category":
            effects = generator.normal(size=len(column.cat.categories))[column.cat.codes]
        else:
            effects = column.rank() if generator.random() < 0.5 else column.clip(*column.quantile([0.02, 0.98]))
        scores += generator.choice([-1, 1]) * generator.uniform(0.5, 0.9) * zscore(np.asarray(effects, float))
    return scores, set(true)


def _drawn(scores, generator):
    """For each family: a learner, and outcomes that are drawn with these scores."""
    n_rows, options = len(scores), {"validation": 0, "random_state": 0}
    latent = scores + generator.logistic(size=n_rows)
    times, ends = generator.exponential(np.exp(-0.7 * scores)), generator.exponential(size=n_rows)
    counts, leanings = generator.poisson(np.exp(scores / 2 - 0.3)), generator.gumbel(size=(n_rows, len(SWAYS)))
    return {
        "two classes": (ScorecardClassifier(**options), latent > 1),
        "ordered classes": (ScorecardClassifier(family="ordinal", **options), np.digitize(latent, [-1, 0.5, 2])),
        "a number": (ScorecardRegressor(**options), scores + 2 * generator.normal(size=n_rows)),
        "a count": (ScorecardRegressor(family="poisson", **options), counts),
        "an amount": (ScorecardRegressor(family="tweedie", **options), generator.gamma(2 * counts)),
        "survival": (ScorecardSurvival(**options), pd.DataFrame({"event": times < ends, "time": times.clip(max=ends)})),
        "four classes": (ScorecardClassifier(**options), (np.outer(scores, SWAYS) + leanings).argmax(axis=1)),
    }


def false_attributes(folder):
    """600 rows of ten real tables' columns, with outcomes drawn from four of them or from none. Ten seeds each."""
    records = []
    for path, seed in product(paths(folder, CORRELATED_TEN), range(100, 110)):
        generator = np.random.default_rng([seed, *path.stem.encode()])
        X = table(path).take(generator.permutation(len(table(path)))[:SAMPLE_ROWS]).to_pandas()[0]
        scores, true = _known_scores(X, generator)
        of_noise = _drawn(np.zeros(len(X)), generator)
        for family, (learner, y) in _drawn(scores, generator).items():
            card = learner.fit(X, y).model_
            used = {card.schema.attributes[index].name for index in card.used_attributes}
            record = {"false": len(used - true), "true": len(used & true), "conditions": card.n_conditions}
            record["noise gets a card, %"] = 100 * bool(learner.fit(X, of_noise[family][1]).model_.n_conditions)
            records.append({"family": family, "table": path.stem, **record})
    by_table = pd.DataFrame(records).groupby(["family", "table"], sort=False).mean()
    families = by_table.groupby("family", sort=False)
    show(families.mean().assign(**{"false, on the worst table": families["false"].max()}))


def _useless_columns(shape, generator):
    words = np.array([f"{letter}x" for letter in ascii_lowercase])
    return {
        "numbers": generator.normal(size=shape),
        "flags": generator.integers(2, size=shape),
        "6 labels": generator.choice(words[:6], shape),
        "26 labels": generator.choice(words, shape),
    }


def noise(folder):
    """The per cent of invented tables of pure noise that get a card: 40 to 1,500 rows of 6 to 20 columns."""
    records = []
    for shape, seed in product(product((40, 80, 200, 600, 1500), (6, 10, 20)), range(100, 110)):
        generator = np.random.default_rng([seed, *shape])
        for kind, X in _useless_columns(shape, generator).items():
            drawn = _drawn(np.zeros(len(X)), generator)
            drawn["max_total=10"] = clone(PLAIN).set_params(max_total=10), drawn["two classes"][1]
            drawn["rare, balanced"] = clone(PLAIN).set_params(class_weight="balanced"), generator.random(len(X)) < 0.06
            for family, (learner, y) in drawn.items():
                has_card = bool(learner.fit(pd.DataFrame(X).add_prefix("x"), y).model_.n_conditions)
                records.append({"family": family, "columns": kind, "rows": len(X), "cards": 100 * has_card})
    for way in ("columns", "rows"):
        show(pd.DataFrame(records).pivot_table("cards", "family", way, margins=True, sort=False), 1)


def samples(folder):
    """Thirty samples of each size from fifteen real tables. Up to 5,000 of the other rows are held out."""
    records = []
    for path, n_rows, seed in product(paths(folder, SAMPLED_FIFTEEN), (SAMPLE_ROWS, 300, 80), range(100, 130)):
        data = table(path)
        X, y = data.take(np.random.default_rng(seed).permutation(len(data))[: n_rows + 5000]).to_pandas()
        n_train, y = min(n_rows, int(0.8 * len(X))), y.astype(str)
        if y[:n_train].nunique() < 2:
            continue
        card, logistic = (
            figures(clone(learner).fit(X[:n_train], y[:n_train]), X[n_train:], y[n_train:])
            for learner in (PLAIN, LOGISTIC)
        )
        card["empty where logistic reaches .65"] = not card["conditions"] and logistic["ROC area"] >= 0.65
        records.append({"rows": n_rows, **card, "logistic's ROC area": logistic["ROC area"]})
    show(pd.DataFrame(records).drop(columns="slope").groupby("rows").mean(), 4)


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
    parts = [risk_nine, picture, cores, small_sets, monotone, false_attributes, noise, samples, many_rows, many_classes]
    with threadpool_limits(1):  # waiting threads would count towards the peers' CPU time
        run_parts(__doc__, {part.__name__: part for part in parts})
