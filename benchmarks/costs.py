"""One fit with costs, against a fit for every subset of the costly attributes."""

import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from common import RISK_NINE, paths, risk_table, run_parts, show, table
from sklearn.metrics import roc_auc_score

from pyweka_moea import InputWarning, RuleListClassifier, ScorecardClassifier

TABLES = ["diabetes", "heart-statlog", "credit-a", "credit-g", "colic", "telco-churn", "compas", "bank-marketing"]
PRICES = [1, 2, 5, 10, 20, 50]
MOST_ROWS = 1000


def sample(path):
    data = table(path)
    X, y = data.take(np.sort(np.random.default_rng(0).permutation(len(data))[:MOST_ROWS])).to_pandas()
    return X, np.asarray(y == y.iloc[0])


def costs_for(X, y, seed):
    """The six attributes that say most on their own get the six prices, in a random order."""

    def strength(name):
        is_number = pd.api.types.is_numeric_dtype(X[name])
        groups = pd.qcut(X[name], 5, duplicates="drop") if is_number and X[name].nunique() > 5 else X[name]
        return pd.Series(y).groupby(groups.astype(str).to_numpy()).transform("mean").var()

    names = sorted(X.columns, key=strength, reverse=True)[: len(PRICES)]
    return dict(zip(names, np.random.default_rng(seed).permutation(PRICES).tolist(), strict=False))


def against_every_subset(learner, X, y, costs):
    """At each budget that some subset costs: the training ROC area of the best subset, less ours."""

    def area(fitted):
        return roc_auc_score(y, fitted.predict_proba(X)[:, 1])

    learner().fit(X[:50], y[:50])
    subsets = []
    for unpaid in (names for n in range(len(costs) + 1) for names in combinations(costs, n)):
        start = time.process_time()
        fitted = learner(exclude=list(unpaid)).fit(X, y)
        own = {"seconds": time.process_time() - start, "cost": sum(costs[n] for n in costs if n not in unpaid)}
        subsets.append(own | {"default": area(fitted), "best": area(fitted.choose("best"))})
    subsets = pd.DataFrame(subsets)
    start = time.process_time()
    ours = learner(costs=costs).fit(X, y)
    figures = {"time": (time.process_time() - start) / subsets.seconds.sum()}
    areas = {budget: area(ours.choose(max_cost=budget)) for budget in subsets.cost}
    for pick in ("default", "best"):
        short = np.array([subsets[pick][subsets.cost <= budget].max() - areas[budget] for budget in areas])
        figures |= {
            f"{pick}: mean": short.mean(),
            f"{pick}: worst": short.max(),
            f"{pick}: within .003": np.mean(short <= 0.003),
        }
    return figures


def compared(folder, learner, names=TABLES):
    rows = {}
    for seed, path in enumerate(paths(folder, names)):
        X, y = sample(path)
        rows[path.stem] = against_every_subset(learner, X, y, costs_for(X, y, seed))
    frame = pd.DataFrame(rows).T
    frame.loc["mean"] = frame.mean()
    show(frame, 4)


def cards(folder):
    """The share of the subsets' CPU time, and how far a budget's choice falls short of their default and best cards."""
    compared(folder, lambda **options: ScorecardClassifier(validation=0, n_jobs=1, **options))


def lists(folder):
    """The same for risk lists of at most 10 conditions."""
    fixed = {"objective": "log_loss", "max_conditions": 10, "validation": 0, "n_jobs": 1}
    compared(folder, lambda **options: RuleListClassifier(**fixed, **options), TABLES[::3])


def held_out(folder):
    """Cards chosen by budget on 600 rows: the stated ROC area less that on the table's other rows, and its cover."""
    rows = []
    for seed, path in enumerate(paths(folder, RISK_NINE)):
        X, y = risk_table(path).to_pandas()
        y = np.asarray(y == y.iloc[0])
        is_training = np.random.default_rng(seed).permutation(len(y)) < 600
        costs = dict(list(costs_for(X[is_training], y[is_training], seed).items())[:3])
        card = ScorecardClassifier(costs=costs, n_jobs=1).fit(X[is_training], y[is_training])
        for cost in {model.cost for model in card.front_}:
            stated = card.choose(max_cost=cost).held_out_
            area = roc_auc_score(y[~is_training], card.predict_proba(X[~is_training])[:, 1])
            covers = stated["roc_area_low"] <= area <= stated["roc_area_high"]
            rows.append({"table": path.stem, "stated less found": stated["roc_area"] - area, "cover": covers})
    frame = pd.DataFrame(rows).groupby("table").mean()
    frame.loc["mean"] = frame.mean()
    show(frame, 3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", InputWarning)
    run_parts(__doc__, {"cards": cards, "lists": lists, "held_out": held_out})
